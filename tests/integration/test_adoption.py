"""Runs that are open when a master comes, or whose khstate someone else changes."""

import re
import signal

import pytest
from harness import scripts, v2
from harness.waiting import duration, stretched, throughout, until


def assert_single_passing_run(lab, check, seconds=1.5):
    throughout(f"{check} passes, run once", lambda: lab.result(check).get("OK") and len(lab.pods(check)) == 1, seconds)


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGKILL"])
def test_an_open_run_is_left_to_the_next_master(lab, ending):
    first = lab.start()
    pod = lab.open_run("long")
    if ending == "SIGKILL":
        first.kill()
    else:
        first.stop(signal.Signals[ending])
    assert not lab.result("long")

    lab.start()
    lab.await_mastery()
    assert not pod.deleted.is_set()
    pod.report()
    pod.exit()
    assert_single_passing_run(lab, "long", 0.5)


def test_adopted_runs_keep_their_deadlines(lab):
    first = lab.start()
    ours = lab.open_run("ours", timeout=duration(9))
    first.stop()
    lab.add_check("theirs", scripts.silent, timeout="1h")
    theirs = v2.start_run(lab, "theirs", stretched(9))
    lab.start()

    for pod in (ours, theirs):
        errors = until(f"{pod.check} fails", lambda pod=pod: lab.errors(pod.check), 20)
        assert "timed out waiting for checker pod to report in" in errors[0]
        pod.await_deletion()
        assert lab.pods(pod.check) == [pod]


def test_what_happened_with_no_master_is_caught_up_without_an_alert(lab):
    first = lab.start()
    unheard, removed, edited = (lab.open_run(name) for name in ("unheard", "removed", "edited"))
    first.stop()
    unheard.exit(1)
    removed.delete(grace_seconds=0)
    lab.edit_check("edited", timeout="20m")
    lab.start()

    for name in ("unheard", "removed", "edited"):
        pod = lab.await_running(name, 2)
        assert not lab.result(name)
        pod.report()
    edited.await_deletion()


def test_a_live_pod_of_v2_is_an_open_run(lab):
    lab.add_check("inherited", scripts.silent)
    pod = v2.start_run(lab, "inherited", 600)
    lab.start()
    lab.await_mastery()

    assert lab.pods("inherited") == [pod] and not pod.deleted.is_set()
    pod.report("found by v2's pod")
    pod.exit()
    assert (lab.errors("inherited"), lab.result("inherited")["uuid"]) == (["found by v2's pod"], pod.uuid)
    throughout("it is not run again", lambda: lab.pods("inherited") == [pod])


def test_a_run_outlives_its_khstate(lab):
    lab.start()
    pod = lab.open_run("stateless")
    lab.api.delete("khstates", lab.namespace, "stateless")

    throughout("the pod is kept", lambda: lab.pods("stateless") == [pod] and not pod.deleted.is_set())
    pod.report()
    pod.exit()
    assert_single_passing_run(lab, "stateless")


def test_pods_are_listed_before_a_claim_replaces_a_deleted_khstate(lab):
    """The khstate may have held an open claim, whose pod a lagging watch has yet to show."""
    lab.start()
    lab.add_check("stateless")
    lab.await_result("stateless")
    until("its pod has ended", lambda: lab.pods("stateless")[0].exited_at)
    lab.await_caches()
    before = len(lab.requests())

    lab.api.delete("khstates", lab.namespace, "stateless")

    lab.await_pod("stateless", 2)
    asked = [(each.verb, each.resource) for each in lab.requests()[before:]]
    assert asked.index(("list", "pods")) < asked.index(("create", "khstates"))


def test_a_report_that_a_v2_standby_took_counts(lab):
    lab.start_settled()
    pod = lab.open_run("shared", timeout=duration(4))
    v2.take_report(lab, "shared", "told to v2")
    pod.exit()

    stands = "v2's result stands, past the deadline"
    throughout(stands, lambda: lab.errors("shared") == ["told to v2"] and lab.pods("shared") == [pod], 7)


def test_checks_go_on_after_a_v2_master_overwrote_the_uuid(lab):
    lab.start()
    pod = lab.open_run("contested", runInterval=duration(2))
    lab.node.scripts[lab.namespace, "contested"] = scripts.passes
    lab.api.patch("khstates", lab.namespace, "contested", {"spec": {"uuid": "5d0c2f0e-31a7-4c59-8f0b-6e1d7a94b3c2"}})
    pod.delete()

    until("it passes again", lambda: lab.result("contested").get("OK"))


def test_a_new_master_repeats_an_unreported_run_only_once(lab):
    lab.add_check("crasher", lambda pod: pod.exit(3))
    lab.start()

    assert re.search(r"\b3\b", lab.await_execution_error("crasher"))
    assert len(lab.pods("crasher")) <= 2


def test_a_run_whose_pod_goes_with_v2s_master_is_made_again_without_a_failure(lab):
    lab.add_check("owned", scripts.silent)
    pod = v2.start_run(lab, "owned", 600)
    replica = lab.start()
    until("it is adopted", lambda: replica.lines("adopted the run"))

    # As the garbage collector does: in the operator's namespace, v2 makes its own pod the owner.
    pod.delete()

    lab.await_running("owned", 2).report()
    assert replica.metric("check_failure_total", check=f"{lab.namespace}/owned") == 0
