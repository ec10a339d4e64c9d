"""The API server is killed and started again."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

from harness import scripts
from harness.api import path_of
from harness.faults import RECOVERY_SECONDS, require_no_failure, start_behind_relay
from harness.waiting import duration, throughout, until


@contextlib.contextmanager
def api_server_down(lab):
    lab.plane.kill_api_server()
    try:
        yield
    finally:
        lab.plane.start_api_server()


def first_event(lab, plural, version):
    path = f"{path_of(plural, lab.namespace)}?watch=1&timeoutSeconds=10&resourceVersion={version}"
    with contextlib.closing(lab.api.open_stream(path)) as watch:
        return json.loads(watch.getresponse().readline())


def test_a_restart_loses_no_report_and_fails_no_check(lab):
    replica = lab.start()
    held, long = lab.open_run("held"), lab.open_run("long")
    first = lab.open_run("due", runInterval=duration(3))
    first.report()
    lab.node.scripts[lab.namespace, "due"] = scripts.by_hand
    first.exit()

    with ThreadPoolExecutor() as pool, api_server_down(lab):
        # Whether it is answered 200 or 503 depends on how long the restart takes. It is stored either way.
        reply = pool.submit(held.post, b'{"OK": true}')
        throughout("the page is served, and the report held", lambda: replica.status()["OK"] and not reply.done(), 3)

    second = lab.await_pod("due", 2, RECOVERY_SECONDS)
    second.start()
    second.report()
    long.report()
    require_no_failure(lab, replica, "held", "long", "due")
    assert (lab.pods("held"), lab.pods("long")) == ([held], [long])


def test_a_watch_that_cannot_resume_catches_up_on_what_it_missed(lab):
    replica, relay = start_behind_relay(lab)
    for name in ("kept", "edited", "deleted", "recreated"):
        version = lab.add_check(name)["metadata"]["resourceVersion"]
    until("their runs end", lambda: [pod.phase for pod in lab.node.pods] == ["Succeeded"] * 4)
    until("the page shows them", lambda: len(replica.status()["CheckDetails"]) == 4)

    relay.close()
    lab.edit_check("edited", timeout="9m")
    lab.api.delete("khchecks", lab.namespace, "deleted")
    lab.api.delete("khchecks", lab.namespace, "recreated")
    lab.add_check("recreated")
    lab.add_check("new")
    # A new API server knows no history, as after a compaction.
    with api_server_down(lab):
        pass
    until("the old version is gone", lambda: first_event(lab, "khchecks", version).get("object", {}).get("code") == 410)
    relay.open()

    runs = {"kept": 1, "edited": 2, "deleted": 1, "recreated": 2, "new": 1}
    until("it catches up", lambda: {check: len(lab.pods(check)) for check in runs} == runs, RECOVERY_SECONDS)
    assert [(each.verb, each.resource) for each in lab.requests()].count(("list", "khchecks")) >= 2
    require_no_failure(lab, replica, "kept", "edited", "recreated", "new")
    assert not lab.shown(replica, "deleted")
    assert {check: len(lab.pods(check)) for check in runs} == runs
