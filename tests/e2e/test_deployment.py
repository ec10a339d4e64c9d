"""The image and the chart."""

import json
import re

from e2e.checks import check, report
from e2e.cluster import WAIT_SECONDS
from harness.waiting import until


def test_replicas_run_as_user_999_on_a_read_only_root(cluster, operator):
    processes = cluster.call("run", "pgrep", "--full", "^/app/kuberhealthy").split()

    assert len(processes) == 2
    for process in processes:
        assert re.search(r"^Uid:(\t999){4}$", cluster.call("run", "cat", f"/proc/{process}/status"), re.MULTILINE)
        mounts = [line.split() for line in cluster.call("run", "cat", f"/proc/{process}/mounts").splitlines()]
        assert [options.split(",")[0] for _, target, _, options, *_ in mounts if target == "/"] == ["ro"]


def test_deleting_the_master_moves_the_role_and_checks_go_on(cluster, operator):
    def run_id():
        return cluster.get("khstate", "steady")["spec"]["uuid"]

    def first_replica_is_master():
        return operator.page()["CurrentMaster"] == min(each["metadata"]["name"] for each in operator.replicas())

    def has_passed_after(moment):
        details = operator.details("steady")
        assert details["OK"], details
        return details["LastRun"] > moment

    cluster.apply(check("steady", report(), interval="5s"))
    assert operator.result("steady")["OK"]
    old_master = operator.page()["CurrentMaster"]

    cluster.kubectl("delete", "pod", old_master, f"--timeout={WAIT_SECONDS}s")
    last_run_of_old_master = run_id()
    cluster.kubectl("rollout", "status", "deployment/kuberhealthy", f"--timeout={WAIT_SECONDS}s")

    until("the first remaining replica is master", first_replica_is_master, WAIT_SECONDS)
    assert operator.page()["CurrentMaster"] != old_master
    until("the new master starts a run", lambda: run_id() != last_run_of_old_master, WAIT_SECONDS)
    reported = cluster.get("khstate", "steady")["spec"]["LastRun"]
    until("a run of the new master passes", lambda: has_passed_after(reported), WAIT_SECONDS)


def test_an_upgrade_with_a_run_under_way_publishes_no_failure_and_reruns_nothing(cluster, operator):
    def pods():
        return cluster.pods("kuberhealthy-check-name=slow")

    waits = "until nslookup -type=a go-on.kuberhealthy.svc.cluster.local; do sleep 1; done"
    cluster.apply(check("slow", f"{waits}; {report()}"))
    [pod] = until("it runs", lambda: [each for each in pods() if each["status"]["phase"] == "Running"], WAIT_SECONDS)
    old = {replica["metadata"]["name"] for replica in operator.replicas()}

    cluster.call("deploy", "--reuse-values", "--set=deployment.podAnnotations.upgraded=yes")
    until("the old replicas are gone", lambda: not old & {r["metadata"]["name"] for r in operator.replicas()}, 60)
    until("a new master has adopted it", lambda: "is master now" in operator.log(), WAIT_SECONDS)
    cluster.kubectl("create", "service", "clusterip", "go-on", "--tcp=80")

    assert operator.result("slow")["OK"]
    assert [each["metadata"]["uid"] for each in pods()] == [pod["metadata"]["uid"]]
    record = json.loads(cluster.get("khstate", "slow")["metadata"]["annotations"]["kuberhealthy.io/record"])
    assert "failures" not in record and "previous" not in record["claim"]
