"""Which replica runs the checks."""

import time

from harness import scripts
from harness.lab import pod_spec
from harness.processes import reserve_port
from harness.waiting import duration, stretched, throughout, until


def test_the_first_running_name_is_master(lab):
    lab.add_operator_pod("kh-0", "Pending")
    lab.add_operator_pod("kh-10")
    lab.api.create("pods", {"metadata": {"name": "another-app", "namespace": lab.home}, "spec": pod_spec()})
    lab.mark_operator_pod("another-app")
    lab.add_check("typo", podSpec={})
    lab.add_check("dns")
    standby = lab.start("kh-9")

    standby.await_master("kh-10")
    throughout("a standby runs nothing", lambda: not lab.node.pods and not lab.state("typo"))
    lab.start("kh-10", env={"POD_NAME": "KH-10"})
    assert lab.await_result("typo")["AuthoritativePod"].lower() == "kh-10"
    until("the standby shows the result", lambda: lab.shown(standby, "dns"))


def test_pods_that_are_not_ready_or_terminating_are_passed_over(lab):
    lab.add_operator_pod("kh-a", ready=False)
    lab.add_operator_pod("kh-b")
    lab.api.delete("pods", lab.home, "kh-b", grace_seconds=600)
    lab.add_check("dns")
    replica = lab.start("kh-c")

    assert lab.await_result("dns")["AuthoritativePod"] == "kh-c"
    assert replica.lines("kh-a") and replica.lines("kh-b")
    lab.mark_operator_pod("kh-c", ready=False)
    replica.await_master("kh-a")


def test_the_role_is_taken_after_the_settle_period_whatever_other_pods_do(lab):
    lab.add_operator_pod("kh-a")
    lab.add_operator_pod("kh-z")
    lab.add_check("dns")
    replica = lab.start("kh-b", {"masterSettlePeriod": duration(3)})
    throughout("a standby runs nothing", lambda: not lab.node.pods, 1)
    changed_at = time.time()
    lab.api.delete("pods", lab.home, "kh-a")

    def flap_and_look():
        for ready in (False, True):
            lab.mark_operator_pod("kh-z", ready=ready)
        return lab.node.pods

    assert until("kh-b runs the check", flap_and_look)[0].created_at - changed_at >= stretched(3)
    assert replica.status()["CurrentMaster"] == "kh-b"


def test_the_role_is_given_up_at_once(lab):
    replica = lab.start("kh-b", {"masterSettlePeriod": duration(2), "logLevel": "error"})
    pod = lab.open_run("long")
    lab.add_operator_pod("kh-a")
    replica.await_master("kh-a")

    lab.add_check("new")
    throughout("the former master starts nothing", lambda: not lab.pods("new") and not pod.deleted.is_set(), 2.5)
    pod.report()
    assert replica.lines("kh-a"), "a change of master is logged at every level"


def test_deleting_the_master_moves_the_role_and_the_checks_go_on(lab):
    first, second = lab.start("kh-a"), lab.start("kh-b")
    pod = lab.open_run("long")
    lab.api.delete("pods", lab.home, "kh-a")
    first.stop()

    second.await_master("kh-b")
    lab.add_check("new")
    assert lab.await_result("new")["AuthoritativePod"] == "kh-b"
    pod.report()
    assert lab.pods("long") == [pod] and lab.result("long")["OK"]


def test_a_replica_with_no_pod_says_so_and_runs_nothing(lab):
    lab.add_check("dns")
    replica = lab.start("stranger", {"logLevel": "error"}, pod=False)
    until("it says so", lambda: replica.complaints("stranger"))
    throughout("it runs nothing", lambda: not lab.node.pods)
    assert len(replica.complaints("stranger")) == 1


def test_force_master_needs_no_pod_and_no_wait(lab):
    url = f"http://127.0.0.1:{reserve_port()}/externalCheckStatus"
    lab.add_check("dns")
    env = {"POD_NAMESPACE": "", "KH_EXTERNAL_REPORTING_URL": url}
    replica = lab.start("laptop", {"masterSettlePeriod": "1h"}, env, ["-forceMaster"], pod=False)

    assert lab.await_result("dns").items() >= {"OK": True, "AuthoritativePod": "laptop"}.items()
    assert lab.pods("dns")[0].env["KH_REPORTING_URL"] == url
    assert replica.status()["CurrentMaster"] == "laptop"


def test_force_master_beside_a_live_master_warns_and_starts_no_run_twice(lab):
    lab.start("kh-a")
    laptop = lab.start("laptop", args=["--forceMaster"], pod=False)
    until("it warns", lambda: laptop.complaints("kh-a"))
    names = [f"check-{number}" for number in range(8)]
    for name in names:
        lab.add_check(name, scripts.reports(after=0.3))

    assert all(lab.await_result(name)["OK"] for name in names)
    throughout("each ran once", lambda: sorted(pod.check for pod in lab.node.pods) == names)


def test_only_runs_one_check_now(lab):
    master = lab.start("kh-a")
    lab.add_check("wanted")
    lab.await_result("wanted")
    master.stop()
    lab.add_check("other")
    lab.start("laptop", args=["--forceMaster", f"--only={lab.namespace}/wanted"], pod=False)

    until("it is run, though not due", lambda: lab.result("wanted")["AuthoritativePod"] == "laptop")
    throughout("nothing else runs", lambda: [pod.check for pod in lab.node.pods] == ["wanted"] * 2)
    assert not lab.state("other")


def test_only_waits_for_a_pod_that_has_reported_but_still_runs(lab):
    lab.start("kh-a")
    pod = lab.open_run("tidy")
    pod.report()
    lab.start("laptop", args=[f"--only={lab.namespace}/tidy"], pod=False)

    throughout("its pod is left alone", lambda: lab.pods("tidy") == [pod] and pod.name in lab.names("pods"))
    pod.exit()
    lab.await_pod("tidy", 2)


def test_only_names_a_check_that_does_not_exist(lab):
    replica = lab.launch("laptop", args=["--forceMaster", "--only", f"{lab.namespace}/absent"])
    until("it says so", lambda: replica.complaints(f"{lab.namespace}/absent"))
