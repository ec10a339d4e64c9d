"""A release of the last released chart is upgraded as the manual says, and rolled back, while checks run.

KH_RELEASED_BINARY is the operator that the old release runs. Without it, today's operator stands in, and the test
warns of that.
"""

import concurrent.futures
import contextlib
import http.client
import itertools
import json
import os
import threading
import warnings

import pytest
from e2e.checks import check, report
from e2e.cluster import NAMESPACE, WAIT_SECONDS, Operator, running_cluster
from harness.chart import IMAGE
from harness.pages import block
from harness.released import RELEASED_CHART
from harness.tools import ROOT, operator_binary
from harness.waiting import POLL_SECONDS, until
from harness.web import request

OLD_IMAGE = "localhost/kuberhealthy:released"
NO_RELEASED_BINARY = (
    "KH_RELEASED_BINARY is not set, so this upgrade starts from the last release's chart with TODAY'S operator. "
    "`make test-upgrade` starts from that release's own operator."
)
# The record keeps 30 runs, which then span far more than this test.
INTERVAL = "20s"
TRUTH = {"steady": [], "broken": ["it broke"], "dns-status-internal": []}
VALUES = {
    "imageURL": OLD_IMAGE,
    "builtinChecks": True,
    "checkReaper": {"logLevel": "info"},
    "settings": {"masterSettlePeriod": "2s"},
    "check": {"daemonset": {"enabled": False}, "deployment": {"enabled": False}},
}


@pytest.fixture
def old_cluster(needs_root):
    released_binary = os.environ.get("KH_RELEASED_BINARY")
    if not released_binary:
        warnings.warn(NO_RELEASED_BINARY, stacklevel=1)
    with running_cluster() as cluster:
        cluster.call("image", released_binary or operator_binary())
        cluster.call("run", "ctr", "--namespace=k8s.io", "images", "tag", IMAGE, OLD_IMAGE)
        cluster.call("image", operator_binary())
        cluster.restrict()
        chart = str(RELEASED_CHART)
        cluster.call("run", "helm", "install", "kuberhealthy", chart, "--wait", "--values=-", stdin=json.dumps(VALUES))
        yield cluster


@contextlib.contextmanager
def reading_the_page(operator):
    """Gives the list of what it has shown so far: each check's errors, by name."""
    seen, done = [], threading.Event()

    def read():
        while not done.wait(4 * POLL_SECONDS):
            # A replica that stops may cut a connection.
            with contextlib.suppress(OSError, http.client.HTTPException):
                details = request(operator.port, "GET", "/").json()["CheckDetails"]
                seen.append({key.partition("/")[2]: each["Errors"] for key, each in details.items()})

    with concurrent.futures.ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        try:
            yield seen
        finally:
            done.set()
        reader.result()


def record(cluster, name):
    return json.loads(cluster.get("khstate", name)["metadata"]["annotations"]["kuberhealthy.io/record"])


def history(cluster, name):
    """The runs before the stored one, each as its second, its duration and its outcome."""
    runs = [run.split(",") for run in record(cluster, name).get("history", "").partition(";")[0].split()]
    seconds = itertools.accumulate(int(run[0]) for run in runs)
    return [(second, *run[1:]) for second, run in zip(seconds, runs, strict=True)]


def await_replicas(cluster, operator, image):
    cluster.kubectl("rollout", "status", "deployment/kuberhealthy", f"--timeout={WAIT_SECONDS}s")

    def images():
        return [each["spec"]["containers"][0]["image"] for each in operator.replicas()]

    until("the old replicas are gone", lambda: images() == [image, image], WAIT_SECONDS)


def change_with_a_run_open(cluster, operator, name, script, image):
    def pods():
        return [(each["metadata"]["uid"], each["status"]["phase"]) for each in cluster.pods(selector)]

    selector = f"kuberhealthy-check-name={name}"
    waits = f"until nslookup -type=a {name}.{NAMESPACE}.svc.cluster.local; do sleep 1; done"
    cluster.apply(check(name, f"{waits}; {report(name)}"))
    [(pod, _)] = until("it runs", lambda: [each for each in pods() if each[1] == "Running"], WAIT_SECONDS)
    before = {each: history(cluster, each) for each in ("steady", "broken")}

    cluster.call("run", "bash", "-euo", "pipefail", "-c", f'cd "$0" && {script}', str(ROOT))
    await_replicas(cluster, operator, image)
    assert not operator.details(name)
    cluster.kubectl("create", "service", "clusterip", name, "--tcp=80")

    assert operator.result(name)["Errors"] == [name]
    assert [uid for uid, _ in pods()] == [pod]
    for each, runs in before.items():
        now = len(history(cluster, each))
        until(f"{each} runs on", lambda each=each, now=now: len(history(cluster, each)) > now, WAIT_SECONDS)
        assert runs and history(cluster, each)[: len(runs)] == runs


def test_no_result_is_false_and_no_history_is_lost(old_cluster):
    cluster = old_cluster
    operator = Operator(cluster)
    await_replicas(cluster, operator, OLD_IMAGE)
    cluster.apply(check("steady", report(), interval=INTERVAL))
    cluster.apply(check("broken", report("it broke"), interval=INTERVAL))
    assert {name: operator.result(name)["Errors"] for name in TRUTH} == TRUTH
    until("there is history", lambda: history(cluster, "steady") and history(cluster, "broken"), WAIT_SECONDS)
    upgrade = block("installing.md", "Upgrading", "sh").replace("registry.example.com/kuberhealthy:2", IMAGE)

    with reading_the_page(operator) as seen:
        change_with_a_run_open(cluster, operator, "upgraded", upgrade, IMAGE)
        cluster.kubectl("wait", "khcheck/steady", "--for=condition=Healthy", f"--timeout={WAIT_SECONDS}s")
        change_with_a_run_open(cluster, operator, "rolled-back", "helm rollback kuberhealthy", OLD_IMAGE)

    whole_truth = TRUTH | {name: [name] for name in ("upgraded", "rolled-back")}
    assert seen[-1].keys() >= {"upgraded"}
    assert [page for page in seen if not TRUTH.items() <= page.items() <= whole_truth.items()] == []
    steady, broken = record(cluster, "steady"), record(cluster, "broken")
    assert "failures" not in steady and "successes" not in broken
    assert "failures" not in record(cluster, "dns-status-internal")
    assert all(each["status"]["containerStatuses"][0]["restartCount"] == 0 for each in operator.replicas())
