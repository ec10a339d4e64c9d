"""Faults that lie between nodes, and nodes that come and go. Its tests run in order, on a cluster of their own."""

import contextlib
import json

import pytest
from e2e.checks import MADE, check, made, report, variant
from e2e.cluster import WAIT_SECONDS, Operator, running_cluster
from harness.prometheus import parse_exposition, select
from harness.waiting import duration, until
from harness.web import request

CONTROL_PLANE = {"kubernetes.io/hostname": "node1"}
VALUES = {
    "builtinChecks": True,
    "healthChecks": {"enabled": True},
    "settings": {"masterSettlePeriod": "2s"},
    "deployment": {"nodeSelector": CONTROL_PLANE},
    "check": {name: {"enabled": True, "runInterval": "1h"} for name in ("daemonset", "nodeNetwork")},
}


@pytest.fixture(scope="module")
def cluster(needs_root):
    with running_cluster(nodes=3) as started:
        started.restrict()
        yield started


@pytest.fixture(scope="module")
def deployment(cluster):
    cluster.deploy(VALUES)
    return Operator(cluster)


@contextlib.contextmanager
def dropping(cluster, node, *rules):
    """Packets that the node would pass on, to its pods or from them."""
    for rule in rules:
        cluster.call("on", node, *f"iptables --wait --table mangle --append FORWARD {rule} --jump DROP".split())
    try:
        yield
    finally:
        cluster.call("on", node, "iptables", "--wait", "--table", "mangle", "--flush", "FORWARD")


def targets(operator, name):
    def shown():
        samples = parse_exposition(request(operator.port, "GET", "/metrics").text)
        return select(samples, "check_target", check=f"kuberhealthy/{name}")

    return {each.labels["target"]: each.value for each in until("its targets are shown", shown)}


def test_all_is_well_on_every_node(cluster, operator):
    assert [operator.result(name)["Errors"] for name in ("daemonset", "node-network")] == [[], []]
    assert targets(operator, "node-network") == {"node1": 1, "node2": 1, "node3": 1}
    assert made(cluster) == []


LARGE = "--match length --length 1200:65535"
FAULTS = {
    "node": (
        ["--source 10.244.0.0/16 --destination 10.244.0.0/16"],
        "node3 cannot be reached from 2 of 2 nodes",
        [1, 1, 0],
    ),
    "pair": (["--source 10.244.2.0/24"], "node2 and node3 cannot reach each other", [1, 0, 0]),
    "mtu": (
        [LARGE],
        "node3 loses large packets with 2 of 2 nodes, while small ones get through: check the MTU",
        [1, 1, 0],
    ),
    "dns": (["--protocol udp --dport 53"], "cluster DNS cannot be reached from node3: no answer within 6s", [1, 1, 0]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_error_names_the_place(cluster, operator, fault):
    rules, error, results = FAULTS[fault]
    with dropping(cluster, "node3", *rules):
        name = variant(cluster, "node-network", node="node1", CONFIRM_DURATION="0s")
        assert operator.result(name)["Errors"] == [error]

    assert [value for _, value in sorted(targets(operator, name).items())] == results


def test_pods_go_on_sigterm_and_after_a_kill(cluster, operator):
    def daemonsets():
        return {each["metadata"]["uid"] for each in cluster.get("daemonsets", MADE)["items"]}

    def signal(which):
        cluster.call("run", "pkill", f"-{which}", "--full", "^/app/kuberhealthy check node-network")

    name = variant(cluster, "node-network", node="node1", KH_IMAGE="localhost/absent:1")
    left = until("it has made its DaemonSet", daemonsets, WAIT_SECONDS)
    signal("KILL")
    assert "exit code 137" in operator.result(name)["Errors"][0]
    cluster.kubectl("annotate", "khcheck", name, "kuberhealthy.io/run-now=again")
    until("the next run replaces it", lambda: (now := daemonsets()) and not now & left, WAIT_SECONDS)
    signal("TERM")
    until("nothing is left", lambda: not made(cluster), WAIT_SECONDS)


def test_a_dead_node_fails_by_name_and_churn_fails_nothing(cluster, operator):
    cluster.call("stop", "node3")
    hasty = variant(cluster, "daemonset", duration(25), node="node1")
    patient = [variant(cluster, each, node="node1") for each in ("daemonset", "node-network")]
    assert "to start on node3 (" in operator.result(hasty)["Errors"][0]
    assert [operator.details(each) for each in patient] == [None, None]

    cluster.kubectl("drain", "node2", "--ignore-daemonsets", "--delete-emptydir-data")
    cluster.call("remove", "node3")

    assert [operator.result(each)["Errors"] for each in patient] == [[], []]
    cluster.kubectl("uncordon", "node2")
    cluster.call("start", "node3")


@pytest.mark.parametrize("by_lease", [False, True])
def test_the_masters_node_is_lost(cluster, deployment, by_lease):
    def record(name):
        state = cluster.get("khstate", name)
        return json.loads(state["metadata"]["annotations"]["kuberhealthy.io/record"]) | state["spec"]

    def replicas():
        return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in deployment.replicas()}

    def add(name, script, interval):
        manifest = check(name, script, interval=interval)
        manifest["spec"]["podSpec"]["nodeSelector"] = CONTROL_PLANE
        cluster.apply(manifest)

    elsewhere = {"key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["node1"]}
    required = {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [elsewhere]}]}
    }
    cluster.kubectl("delete", "deployment", "kuberhealthy", "--cascade=foreground")
    cluster.deploy(
        {
            "settings": VALUES["settings"],
            "leaseElection": {"enabled": by_lease},
            "deployment": {"podAntiAffinity": "hard", "affinity": {"nodeAffinity": required}},
        }
    )
    steady, slow, go_on = (f"{name}-{int(by_lease)}" for name in ("steady", "slow", "go-on"))
    # As the built-in checks do, they try again: the Service keeps a lost node's pod until Kubernetes notices.
    insist = f"until timeout 2 {report()}; do sleep 1; done"
    add(steady, insist, "3s")
    add(slow, f"until nslookup -type=a {go_on}.kuberhealthy.svc.cluster.local; do sleep 1; done; {insist}", "1h")
    deployment.result(steady)
    [pod] = until("the slow run is open", lambda: cluster.pods(f"kuberhealthy-check-name={slow}"), WAIT_SECONDS)
    master = deployment.page()["CurrentMaster"]
    node = replicas()[master]

    cluster.call("cut", node)
    try:
        cluster.kubectl("create", "service", "clusterip", go_on, "--tcp=80")
        before = record(steady).get("successes", 0)
        until("runs go on", lambda: record(steady).get("successes", 0) > before + 2, 2 * WAIT_SECONDS)
        until("the open run is heard", lambda: record(slow)["AuthoritativePod"], WAIT_SECONDS)
    finally:
        cluster.call("mend", node)

    assert [(record(name)["OK"], record(name).get("failures")) for name in (steady, slow)] == [(True, None)] * 2
    assert record(slow)["claim"]["pod"] == pod["metadata"]["name"]
    cluster.kubectl("delete", "khcheck", steady, slow)
    cluster.kubectl("wait", f"node/{node}", "--for=condition=Ready", f"--timeout={WAIT_SECONDS}s")
