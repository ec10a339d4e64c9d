"""maxConcurrentRuns and maxRunStartsPerSecond."""

import time

from harness import scripts
from harness.waiting import duration, throughout, until


def test_waiting_for_a_slot_does_not_count_against_the_timeout(lab):
    replica = lab.start(settings={"maxConcurrentRuns": 2})
    first, _ = lab.open_run("first"), lab.open_run("second")
    lab.add_check("waiting", scripts.silent, timeout=duration(3))
    lab.add_job("job", scripts.silent)
    replica.await_metric("scheduler_due_checks", 2)

    throughout("both wait, past the timeout", lambda: len(lab.node.pods) == 2 and not lab.result("waiting"), 5.5)
    freed_at = time.time()
    first.report()
    first.exit()
    pod = lab.await_running("waiting")
    assert pod.deadline >= freed_at + 2 and not lab.pods("job")
    pod.report()
    pod.exit()
    assert lab.result("waiting")["OK"]
    lab.await_pod("job")


def test_no_check_starves(lab):
    names = [f"check-{number}" for number in range(4)]
    for name in names:
        lab.add_check(name, runInterval="1ms")
    lab.start(settings={"maxConcurrentRuns": 1})

    pods = until("there were three rounds", lambda: lab.node.pods[12:] and lab.node.pods[:12], 30)
    assert sorted(pod.check for pod in pods) == sorted(names * 3)


def test_adopted_runs_hold_slots_and_a_reload_frees_more(lab):
    replica = lab.start(settings={"maxConcurrentRuns": 1})
    lab.open_run("open")
    replica.stop()
    lab.add_check("another")
    replica = lab.start(settings={"maxConcurrentRuns": 1})

    replica.await_metric("scheduler_due_checks", 1)
    assert not lab.pods("another")
    lab.reconfigure(replica, {"maxConcurrentRuns": 2})
    assert lab.await_result("another")["OK"]


def test_starts_are_spread_out(lab):
    for number in range(9):
        lab.add_check(f"check-{number}", scripts.by_hand)
    launched_at = time.time()
    lab.start(settings={"maxRunStartsPerSecond": 3})

    until("all have started", lambda: len(lab.node.pods) == 9)
    assert all(pod.created_at - launched_at >= number / 3 for number, pod in enumerate(lab.node.pods))
