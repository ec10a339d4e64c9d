"""The kuberhealthy.io/ annotations of a check, on the CRDs that v2's users already have."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from harness import scripts
from harness.ageing import age
from harness.lab import annotated
from harness.waiting import duration, stretched, throughout, until

pytestmark = pytest.mark.v2_cluster


def daily(**ago):
    """The schedule whose latest time was that long ago."""
    return f"{datetime.now(UTC) - timedelta(**ago):%M %H} * * *"


@pytest.fixture(scope="module", autouse=True)
def cron_time(shared_lab):
    """Schedules a check for the next whole minute. The last test looks at it, so the others fill the wait."""
    shared_lab.start(env={"TZ": "XXX-5:30"})
    shared_lab.await_mastery()
    due = (time.time() + stretched(2)) // 60 * 60 + 60
    schedule = f"{datetime.fromtimestamp(due, UTC):%M %H} * * *"
    shared_lab.add_check("cron", metadata=annotated({"schedule": schedule}), runInterval="1s")
    return due


def test_a_restart_makes_up_only_for_a_cron_time_that_was_just_missed(lab):
    replica = lab.start()
    schedules = {"one-at-night": daily(hours=11), "just-missed": daily(minutes=10)}
    for name, schedule in schedules.items():
        lab.add_check(name, metadata=annotated({"schedule": schedule, "run-now": "first"}))
        lab.await_result(name)
    until("both have ended", lambda: all(pod.exited_at for pod in lab.node.pods))
    replica.stop()
    for name in schedules:
        for plural in ("khchecks", "khstates"):
            age(lab, plural, name, 20 * 3600)
    lab.start()

    lab.await_pod("just-missed", 2)
    throughout("nothing else runs", lambda: [len(lab.pods(name)) for name in schedules] == [1, 2])


def test_suspend_stops_new_runs_until_it_is_lifted(lab):
    replica = lab.start()
    lab.add_check("never", metadata=annotated({"suspend": "true"}))
    pod = lab.open_run("paused", runInterval=duration(0.5))
    lab.annotate("paused", "suspend", "true")
    lab.await_caches()
    pod.report()
    pod.exit()

    throughout("neither runs", lambda: lab.pods("paused") == [pod] and not lab.pods("never"))
    assert lab.shown(replica, "paused")["OK"]
    lab.annotate("paused", "suspend", None)
    lab.await_pod("paused", 2)


def test_a_failure_is_shown_only_at_the_threshold(lab):
    replica = lab.start()
    lab.add_check("flaky", scripts.reports("down"), metadata=annotated({"failure-threshold": "3"}))
    lab.await_result("flaky")

    def shown_after(in_a_row):
        replica.await_metric("check_consecutive_failures", in_a_row)
        return replica.status()["Errors"], lab.shown(replica, "flaky")["OK"], replica.metric("check")

    assert not lab.shown(replica, "flaky") and replica.metric("check") is None, "it has never passed"
    lab.run_again("flaky")
    assert shown_after(0) == ([], True, 1)
    lab.run_again("flaky", scripts.reports("down"))
    assert shown_after(1) == ([], True, 1)
    assert lab.run_again("flaky", scripts.reports("down"))["Errors"] == ["down"], "the khstate has the true result"
    assert shown_after(2) == ([], True, 1)
    lab.run_again("flaky", scripts.reports("down"))
    assert shown_after(3) == (["down"], False, 0)
    lab.run_again("flaky")
    assert shown_after(0) == ([], True, 1)
    lab.run_again("flaky", scripts.reports("down"))
    assert shown_after(1) == ([], True, 1)


def test_each_new_run_now_value_starts_one_run_even_with_no_master(lab):
    replica = lab.start()
    pod = lab.open_run("dns")
    lab.node.scripts[lab.namespace, "dns"] = scripts.passes
    lab.annotate("dns", "run-now", "1")
    throughout("the open run goes on alone", lambda: lab.pods("dns") == [pod] and not pod.deleted.is_set(), 0.7)
    pod.report()
    pod.exit()
    second = lab.await_pod("dns", 2)
    until("it ends", lambda: second.exited_at)

    replica.stop()
    replica = lab.start()
    lab.await_mastery()
    throughout("an old value starts nothing", lambda: len(lab.pods("dns")) == 2, 0.7)
    replica.stop()
    lab.annotate("dns", "run-now", "2")
    lab.start()
    lab.await_pod("dns", 3)
    throughout("a new one starts one run", lambda: len(lab.pods("dns")) == 3, 0.7)


def test_a_check_judged_by_exit_code_needs_no_report(lab):
    replica = lab.start()
    endings = {"zero": (0, ""), "message": (1, "curl: (7) refused\n"), "mute": (22, "")}
    for name, (code, message) in endings.items():
        lab.add_check(name, scripts.silent, metadata=annotated({"result-from": "exit-code"}))
        lab.await_running(name).exit(code, message=message)

    assert lab.await_result("zero").items() >= {"OK": True, "Errors": [], "Node": "node-1"}.items()
    assert lab.await_result("message")["Errors"] == ["curl: (7) refused"]
    [error] = lab.await_result("mute")["Errors"]
    assert "exit code 22" in error and error.endswith(f"kuberhealthy logs --failed {lab.namespace}/mute")
    # With any other policy, the kubelet would make the log's end the termination message.
    assert lab.pods("mute")[0].manifest["spec"]["containers"][0]["terminationMessagePolicy"] == "File"
    replica.await_metric("check_execution_error", 0, check=f"{lab.namespace}/message")


def test_a_bad_annotation_is_shown_on_its_check_which_goes_on_by_its_interval(lab):
    replica = lab.start()
    bad = {"schedule": "61 * * * *", "suspend": "maybe", "failure-threshold": "0", "result-from": "logs"}
    for key, value in bad.items():
        lab.add_check(key, metadata=annotated({key: value}), runInterval=duration(1))

    for key, value in bad.items():
        lab.await_pod(key, 2)
        details = lab.shown(replica, key)
        [error] = details["Errors"]
        assert not details["OK"] and f"kuberhealthy.io/{key}" in error and value in error
        until("its failure is logged", lambda key=key: replica.complaints("is failing", f"kuberhealthy.io/{key}"))
        assert len(replica.complaints(f"kuberhealthy.io/{key}")) == 2, "once as it is read, and once as a failure"
    lab.annotate("suspend", "suspend", "false")
    until("the mended check passes", lambda: lab.shown(replica, "suspend")["OK"])


def test_a_cron_check_runs_at_its_time_in_utc_and_not_before(shared_lab, cron_time):
    assert shared_lab.await_pod("cron", seconds=75).created_at >= cron_time
    throughout("the interval is not used", lambda: len(shared_lab.pods("cron")) == 1, 2)
