"""What a replica of Kuberhealthy v2 writes into a cluster."""

import time
import uuid

from harness.api import Json, path_of
from harness.checker_pod import CHECK_NAME, NODE, CheckerPod
from harness.installs import resource
from harness.lab import Lab, pod_spec
from harness.waiting import timestamp

REPLICA = "kuberhealthy-v2"


def leave_state(lab: Lab, check: str, seconds_ago: float, metadata: Json | None = None, **fields: object) -> Json:
    """A khstate with a result, passing unless `fields` says otherwise, and no claim."""
    spec = {"OK": True, "Errors": [], "RunDuration": "2.5s", "Namespace": lab.namespace, "Node": NODE}
    spec |= {"LastRun": timestamp(seconds_ago), "AuthoritativePod": REPLICA, "uuid": str(uuid.uuid4())}
    return lab.api.create("khstates", resource("khstates", lab.namespace, check, spec | fields, metadata))


def start_run(lab: Lab, check: str, seconds_left: float) -> CheckerPod:
    """A running checker pod, with its uuid in a khstate whose last result is a day old."""
    run_id = leave_state(lab, check, 86400)["spec"]["uuid"]
    variables = {
        "KH_REPORTING_URL": f"http://kuberhealthy.{lab.home}.svc.cluster.local/externalCheckStatus",
        "KH_RUN_UUID": run_id,
        "KH_CHECK_RUN_DEADLINE": str(int(time.time() + seconds_left)),
    }
    container = {"name": "main", "image": "check", "env": [{"name": k, "value": v} for k, v in variables.items()]}
    metadata = {
        "name": f"{check}-{int(time.time())}",
        "namespace": lab.namespace,
        "labels": {"app": "kuberhealthy-check", "kuberhealthy-check-name": check, "kuberhealthy-run-id": run_id},
        "annotations": {CHECK_NAME: check},
    }
    lab.api.create("pods", {"metadata": metadata, "spec": pod_spec(containers=[container], restartPolicy="Never")})
    return lab.await_running(check)


def replaced(state: Json, **fields: object) -> Json:
    """The khstate as v2 writes it: whole, which erases its annotations, and with the time of writing."""
    metadata = state["metadata"]
    spec = state["spec"] | {"LastRun": timestamp(), "AuthoritativePod": REPLICA} | fields
    version = {"resourceVersion": metadata["resourceVersion"]}
    return resource("khstates", metadata["namespace"], metadata["name"], spec, version)


def stamped(state: Json, run_seconds: float) -> Json:
    """What a master that gets SIGTERM makes of an open run's: the result before, no node, and the time so far,
    to the nanosecond, less 10 s."""
    return replaced(state, OK=not state["spec"]["Errors"], Node="", RunDuration=f"{run_seconds - 9.999999877:.9f}s")


def take_report(lab: Lab, check: str, *errors: str) -> None:
    replacement = replaced(lab.state(check), OK=not errors, Errors=errors, Node="")
    lab.api.call("PUT", path_of("khstates", lab.namespace, check), replacement)


def stop(lab: Lab, name: str, run_seconds: float) -> None:
    """Leave an open run as a master does on SIGTERM."""
    lab.api.call("PUT", path_of("khstates", lab.namespace, name), stamped(lab.state(name), run_seconds))
    lab.api.attempt("PATCH", path_of("khjobs", lab.namespace, name), {"spec": {"phase": "Completed"}})
