import pytest

AGREES = "answer = {'result': 'approve'}"
OBJECTS = "answer = {'result': 'request_changes', 'issues': ['No logout']}"


@pytest.fixture
def shop(shop):
    shop.hire()
    return shop


def test_approving_a_favourable_review_approves_the_work(shop):
    shop.hire_reviewer(AGREES)
    shop.execute()
    assert "+first" in shop.requests[-1]["execution"]["diff"]
    work, review = shop.pending
    shop.approve()
    assert shop.story[1:] == [("execute", "approved"), ("review", "approved")]
    credit = [(e["proposal"], e["proposedBy"], e["approvedBy"]) for e in shop.scratch.ledger[-2:]]
    assert credit == [(work["id"], "bot", "dev"), (review["id"], "critic", "dev")]


def test_an_objection_goes_back_to_the_worker_with_no_person(shop):
    shop.hire_reviewer(f"{AGREES}\nif 'first' in Path('login.py').read_text(): {OBJECTS}")
    shop.execute()
    assert [status for _, status in shop.story[1:]] == ["rejected", "approved", *["pending"] * 2]
    assert (shop.workspace / "login.py").read_text() == "No logout"


def test_after_three_rounds_a_person_decides(shop):
    shop.hire_reviewer(OBJECTS)
    shop.execute()
    assert shop.story.count(("execute", "rejected")) == 3
    assert [proposal["capability"] for proposal in shop.pending] == ["execute", "review"]


def test_with_review_auto_approved_only_the_move_waits(shop):
    shop.configure(autoApprove=["review"])
    shop.hire_reviewer(f"Path('scribble.py').touch()\n{AGREES}")
    shop.execute()
    assert [proposal["capability"] for proposal in shop.pending] == ["propose_move"]
    assert not (shop.workspace / "scribble.py").exists()


def test_a_review_cannot_wave_a_deletion_through(shop):
    shop.configure(autoApprove=["review", "execute"])
    shop.hire(execute="os.remove('README.md')")
    shop.hire_reviewer(AGREES)
    shop.execute()
    assert [proposal["capability"] for proposal in shop.pending] == ["execute", "review"]


def test_deciding_the_work_itself_drops_its_review(crew):
    crew.register("critic", worker_type="review_worker")
    work = crew.propose("execute", summary="Done")
    crew.propose("review", "critic", result="approve")
    crew.reject("No", work)
    assert crew.story == [("execute", "rejected"), ("review", "outdated")]


@pytest.mark.parametrize("reviewer", ["bot", "stranger"])
@pytest.mark.parametrize("result", ["approve", "reject"])
def test_only_another_registered_worker_settles_work_by_review(crew, reviewer, result):
    crew.configure(autoApprove=["review"])
    crew.propose("execute", summary="Done")
    crew.propose("review", reviewer, result=result)
    assert crew.story[0] == ("execute", "pending")
