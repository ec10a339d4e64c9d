"""An install in the style of Kuberhealthy v2's chart, of which only the image is changed."""

import json
import time
import uuid

import pytest
from e2e.checks import check, report
from e2e.cluster import NAMESPACE, WAIT_SECONDS, Operator, running_cluster
from harness import v2
from harness.chart import IMAGE
from harness.checker_pod import CHECK_NAME
from harness.installs import resource, v2_install
from harness.v2_chart import named, v2_objects
from harness.waiting import timestamp, unix_seconds, until


@pytest.fixture(scope="module")
def v2_cluster(needs_root):
    with running_cluster() as cluster:
        for crd in v2_install().crds:
            cluster.apply(crd)
        cluster.call("run", "timeout", "60", "sh", "-c", "until kubectl get khchecks,khjobs,khstates; do sleep 1; done")
        for manifest in (named("v1", "Namespace"), *v2_objects()):
            cluster.apply(manifest)
        yield cluster


def leave(cluster, manifest, seconds_ago, *errors):
    name = manifest["metadata"]["name"]
    spec = {"OK": not errors, "Errors": list(errors), "RunDuration": "2.5s", "Namespace": NAMESPACE, "Node": "node1"}
    spec |= {"LastRun": timestamp(seconds_ago), "AuthoritativePod": "kuberhealthy-v2", "uuid": str(uuid.uuid4())}
    cluster.apply(manifest)
    cluster.apply(resource("khstates", NAMESPACE, name, spec | {"khWorkload": "KHCheck"}))
    return spec


def leave_open_run(cluster, manifest):
    name, run = manifest["metadata"]["name"], leave(cluster, manifest, 7200)["uuid"]
    variables = {"KH_RUN_UUID": run, "KH_CHECK_RUN_DEADLINE": str(int(time.time()) + 3600)}
    variables["KH_REPORTING_URL"] = f"http://kuberhealthy.{NAMESPACE}.svc.cluster.local/externalCheckStatus"
    spec = manifest["spec"]["podSpec"] | {"restartPolicy": "Never"}
    spec["containers"][0]["env"] = [{"name": key, "value": value} for key, value in variables.items()]
    labels = {"app": "kuberhealthy-check", "kuberhealthy-check-name": name, "kuberhealthy-run-id": run}
    metadata = {"name": f"{name}-by-v2", "labels": labels, "annotations": {CHECK_NAME: name}}
    cluster.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    cluster.kubectl("wait", "pod", metadata["name"], "--for=condition=Ready", f"--timeout={WAIT_SECONDS}s")
    # The master then gets SIGTERM.
    cluster.kubectl("replace", "--filename=-", stdin=json.dumps(v2.stamped(cluster.get("khstates", name), 40)))
    if manifest["kind"] == "KuberhealthyJob":
        cluster.kubectl("patch", "khjobs", name, "--type=merge", '--patch={"spec": {"phase": "Completed"}}')


def test_results_schedules_and_open_runs_go_on(v2_cluster):
    def state(name):
        return cluster.get("khstates", name)

    def claim(name):
        return json.loads(state(name)["metadata"]["annotations"].get("kuberhealthy.io/record", "{}")).get("claim")

    def pods(name):
        return [each["metadata"]["name"] for each in cluster.pods(f"kuberhealthy-check-name={name}")]

    cluster = v2_cluster
    recent = leave(cluster, check("recent", report()), 60, "it broke under v2")
    overdue = leave(cluster, check("overdue", report()), 3700)
    waits = f"until nslookup -type=a go-on.{NAMESPACE}.svc.cluster.local; do sleep 1; done"
    leave_open_run(cluster, check("open", f"{waits}; {report('reported to the new image')}"))
    leave_open_run(cluster, check("killed", "sleep 3600"))
    job = check("crashes", f"{waits}; exit 1") | {"kind": "KuberhealthyJob"}
    del job["spec"]["runInterval"]
    job["spec"]["phase"] = "Running"
    leave_open_run(cluster, job)

    cluster.kubectl("set", "image", "deployment/kuberhealthy", f"kuberhealthy={IMAGE}")
    cluster.kubectl("rollout", "status", "deployment/kuberhealthy", f"--timeout={WAIT_SECONDS}s")
    operator = Operator(cluster)

    assert operator.result("recent") == recent
    due = until("the overdue check runs", lambda: claim("overdue"), WAIT_SECONDS)["due"]
    assert due / 1000 == unix_seconds(overdue["LastRun"]) + 3600
    assert until("the open run is adopted", lambda: claim("open"), WAIT_SECONDS)["pod"] == "open-by-v2"
    assert not operator.details("open") and not operator.page()["JobDetails"]
    cluster.kubectl("delete", "pod", "killed-by-v2", "--grace-period=1")
    until("the check whose pod was deleted runs again", lambda: set(pods("killed")) - {"killed-by-v2"}, WAIT_SECONDS)
    assert not operator.details("killed")
    cluster.kubectl("create", "service", "clusterip", "go-on", "--tcp=80")
    until("it reports", lambda: state("open")["spec"]["Errors"] == ["reported to the new image"], WAIT_SECONDS)
    [error] = until("the job fails", lambda: state("crashes")["spec"]["Errors"], WAIT_SECONDS)
    assert "exit code 1" in error
    assert (pods("open"), pods("recent")) == (["open-by-v2"], [])
    # v2 can take these back: each field has the type and the format that it reads.
    stored = state("open")["spec"]
    assert {key: type(stored[key]) for key in recent} == {key: type(value) for key, value in recent.items()}
    assert unix_seconds(stored["LastRun"]) and stored["RunDuration"].endswith("s") and stored["khWorkload"] == "KHCheck"
