"""The demo's simulated agents."""

import threading

from oa_tui.core.answering import always
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.ui.demo import project as demo
from oa_tui.ui.demo.askers import Asker
from oa_tui.ui.demo.review import Author
from tests.core.workers.crew import eventually
from tests.support import Scratch


def test_its_work_has_steps_and_a_flag_and_it_answers_a_review(tmp_path):
    shop, stop = Scratch(tmp_path), threading.Event()
    author = Author(demo.seed(shop.root, shop.store("dev", person=True).actor))
    author.do_a_task()
    task_id = shop.oa("review")[0]["taskId"]

    def told():
        review = shop.oa("review", task_id)
        files = [file["path"] for step in review["steps"] for file in step["files"]]
        return files, [flag["kind"] for flag in review["flags"]]

    assert told() == (["address.py", "test_address.py"], ["nothing_done"])
    (thread := threading.Thread(target=author.revise, args=[stop])).start()
    try:
        eventually(author.mailbox.is_dir)
        assert "woken" not in shop.run("review", task_id, "--send-back", "Name it").stderr
        eventually(lambda: shop.tasks[task_id]["status"] == "commit_pending")
    finally:
        stop.set()
        thread.join()
    assert told() == (["address.py", "test_address.py", "REVIEWED.md"], ["nothing_done"])


def test_a_rule_can_be_made_from_its_request(tmp_path):
    shop, stop = Scratch(tmp_path), threading.Event()
    store = demo.seed(shop.root, shop.store("dev", person=True).actor)
    Author(store).do_a_task()

    def asking():
        return [s for s in take_snapshot(store.reader).sessions.values() if s.summary.requests]

    (thread := threading.Thread(target=Asker(store, "opencode", stop).run)).start()
    try:
        eventually(asking)
        [session] = asking()
        deed = always.deed_of(shop.project, store.board(), session, session.summary.requests[0])
    finally:
        stop.set()
        thread.join()
    assert deed.words == "run npm install stripe@17"
