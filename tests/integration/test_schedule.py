"""When checks run."""

import itertools
import time

import pytest
from harness import scripts, v2
from harness.waiting import duration, stretched, throughout, unix_seconds, until


def starts(lab, check):
    """Seconds, as if unstretched, from the first pod's creation to that of each."""
    pods = lab.pods(check)
    return [(pod.created_at - pods[0].created_at) / stretched(1) for pod in pods]


def test_runs_step_from_the_time_they_were_due(lab):
    lab.start()
    lab.add_check("steady", scripts.reports(after=stretched(1)), runInterval=duration(2))
    claims = {}

    def has_run_four_times():
        claim = lab.claim("steady")
        claims.update({claim["uuid"]: claim} if claim else {})
        return len(claims) == 4

    until("it has run four times", has_run_four_times, 30)

    # Counting from the end of each run would give steps of 3 s.
    steps = [later["due"] - earlier["due"] for earlier, later in itertools.pairwise(claims.values())]
    assert all(step > 0 and step % round(stretched(2000)) == 0 for step in steps)
    assert all(claim["start"] >= claim["due"] for claim in claims.values())
    assert len({pod.uuid for pod in lab.pods("steady")}) == len(lab.pods("steady"))


def test_a_late_run_is_not_overlapped_and_leaves_no_backlog(lab):
    lab.start()
    slow = lab.open_run("late", runInterval=duration(1.5))
    lab.node.scripts[lab.namespace, "late"] = scripts.passes
    throughout("no run starts beside the open one", lambda: lab.pods("late") == [slow], 6)
    slow.report()
    throughout("none starts until its pod ends", lambda: lab.pods("late") == [slow], 0.7)
    slow.exit()

    lab.await_pod("late", 4)
    # Four due times were missed. One run makes up for them, and only the next due time may follow it closely.
    assert starts(lab, "late")[3] - starts(lab, "late")[1] > 1
    assert all(before.exited_at < after.created_at for before, after in itertools.pairwise(lab.pods("late")))


def test_a_restart_keeps_every_schedule(lab):
    first = lab.start()
    lab.add_check("hourly")
    lab.add_check("often", runInterval=duration(7))
    results = [lab.await_result(name) for name in ("hourly", "often")]
    throughout("nothing runs early", lambda: len(lab.node.pods) == 2, 2)
    first.stop()
    lab.start()

    lab.await_pod("often", 2)
    assert starts(lab, "often") == pytest.approx([0, 7], abs=1.4)
    assert len(lab.pods("hourly")) == 1
    assert lab.result("hourly") == results[0]


def test_a_state_left_by_v2_is_due_one_interval_after_its_last_run(lab):
    v2.leave_state(lab, "overdue", 7200)
    recent = v2.leave_state(lab, "recent", 60, OK=False, Errors=["still broken"])["spec"]
    nearly = v2.leave_state(lab, "nearly", 3600 - stretched(5))["spec"]
    for name in ("overdue", "recent", "nearly"):
        lab.add_check(name, runInterval="1h")
    replica = lab.start()

    until("the overdue check is run", lambda: lab.result("overdue")["AuthoritativePod"] == "kh-a")
    assert lab.await_pod("nearly").created_at >= unix_seconds(nearly["LastRun"]) + 3600
    assert not lab.pods("recent")
    assert lab.result("recent") == recent
    assert replica.status()["Errors"] == ["still broken"]


def test_a_new_spec_runs_that_check_again_and_nothing_else_does(lab):
    lab.start()
    for name in ("edited", "labelled", "untouched"):
        lab.add_check(name)
        lab.await_result(name)
    lab.api.patch("khchecks", lab.namespace, "labelled", {"metadata": {"labels": {"team": "a"}}})
    lab.edit_check("edited", extraLabels={"version": "2"})

    assert lab.await_pod("edited", 2).manifest["metadata"]["labels"]["version"] == "2"
    throughout("no other run starts", lambda: len(lab.node.pods) == 4)


def test_an_edit_replaces_the_open_run_without_an_error(lab):
    lab.start()
    old = lab.open_run("edited")
    lab.edit_check("edited", timeout="20m")

    new = lab.await_running("edited", 2)
    old.await_deletion()
    assert old.post(b'{"OK": true}').status == 400
    throughout("there is no result", lambda: not lab.result("edited") and len(lab.pods("edited")) == 2)
    new.report()
    assert lab.result("edited")["uuid"] == new.uuid


def test_a_deleted_check_stops_and_one_made_again_runs_at_once(lab):
    lab.start()
    lab.add_check("dropped", runInterval=duration(1))
    lab.add_check("renewed")
    for name in ("dropped", "renewed"):
        lab.await_result(name)
        lab.api.delete("khchecks", lab.namespace, name)
    lab.add_check("renewed")

    lab.await_pod("renewed", 2)
    count = len(lab.pods("dropped"))
    throughout("the deleted check does not run", lambda: len(lab.pods("dropped")) == count, 2.5)


def test_an_unusable_interval_falls_back_with_a_warning(lab):
    intervals = {"zero": "0s", "negative": "-1s", "wordy": "1 second"}
    for name, interval in intervals.items():
        lab.add_check(name, runInterval=interval)
    v2.leave_state(lab, "nine-minutes-old", 540)
    v2.leave_state(lab, "eleven-minutes-old", 660)
    for name in ("nine-minutes-old", "eleven-minutes-old"):
        lab.add_check(name, runInterval="1d")
    replica = lab.start()

    expected = sorted([*intervals, "eleven-minutes-old"])
    until("those that are due run", lambda: len(lab.node.pods) >= len(expected))
    throughout("each runs once", lambda: sorted(pod.check for pod in lab.node.pods) == expected, 2)
    for name, interval in intervals.items():
        assert len(replica.complaints(name, "runInterval", interval)) == 1


def test_a_pod_that_lingers_after_its_report_makes_way_after_30_seconds(lab):
    lab.start()
    pod = lab.open_run("lingers", runInterval="2s", timeout="1h")
    pod.report()

    pod.await_deletion(45)
    assert time.time() - pod.accepted_at > 28
    assert lab.await_pod("lingers", 2).created_at - pod.accepted_at > 28
    assert lab.result("lingers")["OK"]
