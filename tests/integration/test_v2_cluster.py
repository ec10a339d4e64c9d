"""An image swap: the cluster keeps the CRDs and the ClusterRole of Kuberhealthy v2."""

import pytest
from harness import scripts, v2
from harness.waiting import duration, throughout, until

pytestmark = pytest.mark.v2_cluster


def test_checks_pass_and_fail_with_no_complaint_about_permissions(lab):
    v2.leave_state(lab, "good", 7200, {"labels": {"team": "a"}}, khWorkload="KHCheck")
    lab.add_check("good", runInterval=duration(1))
    lab.add_check("bad", scripts.reports("it broke", by_address=True))
    replica = lab.start(env={"TARGET_NAMESPACE": ""})

    lab.await_pod("good", 3)
    until("the page shows the failure", lambda: replica.status()["Errors"] == ["it broke"])
    assert lab.shown(replica, "good").items() >= {"OK": True, "AuthoritativePod": "kh-a"}.items()
    assert "khWorkload" not in lab.shown(replica, "good")
    assert lab.state("good")["metadata"]["labels"]["team"] == "a"
    assert len(replica.complaints("forbidden")) <= 1


def test_claims_and_schedules_survive_the_closed_schema(lab):
    first = lab.start()
    lab.add_check("hourly")
    lab.await_result("hourly")
    pod = lab.open_run("long")
    first.kill()
    lab.start()
    lab.await_mastery()

    pod.report()
    pod.exit()
    assert lab.result("long")["OK"]
    throughout("nothing is run again", lambda: len(lab.pods("hourly")) == len(lab.pods("long")) == 1)
