"""What an accept is bound to, when it waits for the agent, and what can be tried out."""

import pytest

from oa_tui.core.base import clock
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import accepting
from oa_tui.core.review import work as works
from oa_tui.core.tasks import fieldtimes
from tests.core.git.merges import commit_on
from tests.core.workers.crew import Crew, refusal
from tests.hooks.driver import Hooked


def accept(shop, shown=None, **options):
    return accepting.accept(shop.store("dev", person=True), "a", shown, **options).task


def try_out(shop, key="a"):
    store = shop.store("dev", person=True)
    return accepting.try_out(store, works.find(take_snapshot(store.reader), key))


def handed_in_by_a_hooked_agent(shop):
    (agent := Hooked(shop, cwd=str(shop.prepare("a")))).prompt()
    shop.oa("close", "a", "--session", "s1")
    return agent


def test_what_is_not_drawn_is_refused_by_default(shop):
    shop.hand_in("a", image="\0")
    assert refusal(accept, shop)["check"] == "unseen"
    assert accept(shop, unseen=True).close_reason == "Did it"


@pytest.mark.parametrize("of_another_task", [True, False])
def test_accepting_approves_no_proposal_but_this_tasks_work(shop, of_another_task):
    shop.hand_in("a")
    (crew := Crew(shop)).register(capabilities=["summarize", "propose_move"])
    if of_another_task:
        shop.git("branch", "task/c", shop.git("commit-tree", "-pmain", "-mx", "main^{tree}"))
        proposal = crew.propose(task_id="c", to_stage="integration")
    else:
        proposal = crew.propose("summarize", one_line="One")
    assert refusal(accept, shop, proposal.id)["check"] == "outdated"
    assert len(crew.pending) == 1


def test_an_agent_that_only_finishes_its_turn_does_not_hold_up_an_accept(shop):
    handed_in_by_a_hooked_agent(shop).tool()
    assert accept(shop).closed


@pytest.mark.parametrize(
    ("event", "said"), [("Stop", "Done"), ("Stop", "Which?\n1. A\n2. B"), ("SessionEnd", "")]
)
def test_an_agent_that_was_prompted_again_holds_up_an_accept_until_it_rests(shop, event, said):
    (agent := handed_in_by_a_hooked_agent(shop)).prompt("One more thing")
    shop.oa("update", "a", "--title", "Changed since")
    assert refusal(accept, shop)["check"] == "agent_at_work"
    agent.send(event, **{"last_assistant_message": said} if said else {})
    assert accept(shop).closed


def test_a_prompt_at_the_very_moment_of_handing_in_is_not_a_later_one(shop, monkeypatch):
    agent = handed_in_by_a_hooked_agent(shop)
    handed_in = clock.seconds(fieldtimes.of_task(shop.store().board().task("a"))["status"])
    with monkeypatch.context() as patched:
        patched.setattr("time.time", lambda: handed_in)
        agent.prompt("One more thing")
    assert accept(shop).closed


def test_of_two_proposals_the_one_that_was_shown_is_accepted(shop):
    crew = Crew(shop)
    commits = {name: commit_on(shop, "main", name) for name in ("first", "second")}
    for name, commit in commits.items():
        shop.git("branch", "-f", "task/a", commit)
        crew.register(name)
        shown = crew.propose(by=name, to_stage="integration")
    accept(shop, shown.id)
    assert (shop.on_main("first"), shop.on_main("second")) == ("", "work")


def test_a_task_that_is_not_in_review_is_said_to_be_as_it_is(shop):
    assert "is open," in refusal(accept, shop)["reason"]
    shop.prepare("a")
    assert "is in progress," in refusal(accept, shop)["reason"]


def test_nothing_is_tried_out_without_tests(shop):
    shop.hand_in("a", new="work")
    assert "No tests are set" in refusal(try_out, shop)["reason"]


def test_a_workers_proposal_is_not_tried_out(shop):
    shop.oa("config:set", "testCommands", "true")
    shop.git("branch", "task/a", commit_on(shop, "main", "new"))
    (crew := Crew(shop)).register()
    crew.propose(to_stage="integration")
    assert "in its sandbox" in refusal(try_out, shop)["reason"]


def test_a_trial_commits_under_the_tasks_title_or_else_the_sessions(shop):
    shop.oa("config:set", "testCommands", "git log -1 --format=%B")
    shop.hand_in("a", new="work")
    assert try_out(shop).tests[0].output.startswith("Gadget a\n\nDid it")
    Hooked(shop, session="s2").prompt("Paint the shed")
    (shop.root / "shed").write_text("red")
    assert try_out(shop, "session:s2").tests[0].output.strip() == "Paint the shed"


def test_work_whose_session_is_gone_is_accepted(shop):
    shop.hand_in("a", new="1")
    for path in shop.project.todos.glob("*.json"):
        path.unlink()
    assert accept(shop).closed
