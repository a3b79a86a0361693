"""What a pull request's body and commits tell."""

from oa_tui.core.tasks.task import Task
from oa_tui.core.work.pulls import wording
from oa_tui.core.work.pulls.wording import Opening, Told
from tests.core.review.steps.agent import AtWork
from tests.core.review.steps.conftest import no_recorder  # noqa: F401
from tests.core.review.test_accepting import accept
from tests.core.work.pulls.steps import another_round
from tests.forges.github import git


def test_it_tells_the_steps_and_flags_of_the_review_but_no_command(shop, hub, no_recorder):  # noqa: F811
    (agent := AtWork(shop)).plan(">fix check")
    agent.edit("cart.py", "1\n2\n")
    agent.says_it_ran("TOKEN=secret pytest", failed=True)
    agent.plan("+fix >check")
    agent.plan("+fix +check")
    agent.hand_in()
    accept(shop)
    body = hub.pulls[0].body
    assert "Steps\n\n- [x] fix (+2 -0, tests fail)\n- [x] check\n" in body and "secret" not in body
    assert '"check" was ticked with no change' in body and "last test run failed" in body


def test_a_step_that_was_given_up_says_so_and_keeps_its_lines(shop, hub, no_recorder):  # noqa: F811
    (agent := AtWork(shop, "opencode")).plan(">try fix later")
    agent.edit("cart.py", "1\n")
    agent.plan("-try >fix")
    agent.edit("card.py", "1\n")
    agent.plan("-try +fix")
    agent.hand_in()
    accept(shop)
    told = "- [ ] try (cancelled, +1 -0)\n- [x] fix (+1 -0)\n- [ ] later (dropped)\n"
    assert told in hub.pulls[0].body


def test_a_later_round_is_added_to_it_unless_someone_has_edited_it(shop, pull):
    another_round(shop, mine="1")
    shop.oa("review", "a", "--accept")
    assert "> Did it" in pull.body and "> Did more" in pull.body
    pull.body += " My own words."
    edited = pull.body
    another_round(shop, mine="2")
    shop.oa("review", "a", "--accept")
    assert pull.body == edited


def test_the_longest_is_one_that_github_takes():
    long = "*\n" * 50_000
    task = Task.model_validate(
        {"id": "a", "title": "", "description": long, "acceptanceCriteria": long}
    )
    opening = Opening(task, long, steps=[Told(long, "pending")] * 1000, flags=[long] * 1000)
    assert len(wording.body(opening, [])) < 65_536


def test_the_commit_has_the_rounds_result_or_the_persons_own_message(shop, hub, pull):
    assert git(hub.bare, "log", "-1", "--format=%b", "task/a") == "Did it\n\nTask: a"
    another_round(shop, mine="1")
    shop.oa("review", "a", "--accept", "--message", "Fixes #7")
    assert git(hub.bare, "log", "-1", "--format=%B", "task/a") == "Fixes #7"


def test_accepting_what_was_merged_meanwhile_notes_that_on_the_task(shop, hub, pull):
    hub.merge(pull)
    task = shop.oa("review", "a", "--accept")
    assert (task["status"], task["pullRequest"]["state"]) == ("closed", "merged")
