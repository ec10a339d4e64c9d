"""What the tests of faults and failovers share."""

import resource

from harness.api import Json
from harness.chart import of_kind, render
from harness.lab import Lab
from harness.relay import Relay
from harness.replica import Replica
from harness.waiting import PATIENCE, until

# Overdue checks start within this many seconds of a fault's end.
RECOVERY_SECONDS = 30
LEASE_ELECTION = {"KH_LEADER_ELECTION_ENABLED": "true"}
# Four times what the chart requests.
_MEMORY_CAP_BYTES = 128 << 20


def start_behind_relay(lab: Lab, name: str = "kh-a", env: dict[str, str] | None = None) -> tuple[Replica, Relay]:
    relay, kubeconfig = lab.relay()
    relay.open()
    return lab.start(name, env=env, args=["--debug"], kubeconfig=kubeconfig), relay


def start_capped(lab: Lab) -> Replica:
    """Start a replica whose allocations fail past a cap. Slow builds get none: a sanitizer reserves terabytes."""
    replica = lab.start()
    if PATIENCE <= 1:
        resource.prlimit(replica.process.pid, resource.RLIMIT_DATA, (_MEMORY_CAP_BYTES, _MEMORY_CAP_BYTES))
    return replica


def allow_leases(lab: Lab) -> None:
    """Grant the chart's Role in the replicas' namespace."""
    role = of_kind(render({"leaseElection": {"enabled": True}}), "Role")["kuberhealthy-lease"]
    metadata = {"name": "leases", "namespace": lab.home}
    lab.api.create("roles", {"metadata": metadata, "rules": role["rules"]})
    binding = {"roleRef": {"kind": "Role", "name": "leases"}, "subjects": [{"kind": "User", "name": lab.identity.user}]}
    lab.api.create("rolebindings", {"metadata": metadata} | binding)
    access = {"namespace": lab.home, "verb": "list", "group": "coordination.k8s.io", "resource": "leases"}
    review = {"spec": {"user": lab.identity.user, "resourceAttributes": access}}
    until("Leases are allowed", lambda: lab.api.create("subjectaccessreviews", review)["status"]["allowed"])


def lease(lab: Lab) -> Json:
    """The Lease's spec; empty if there is none."""
    return lab.api.get("leases", lab.home, "kuberhealthy-controller").get("spec", {})


def require_no_failure(lab: Lab, replica: Replica, *checks: str) -> None:
    """The counters live in the cluster, so they also tell of a failure that a later result has replaced."""
    for check in checks:
        assert lab.await_result(check)["OK"], lab.result(check)
    lab.await_caches()
    failures = {check: replica.metric("check_failure_total", check=f"{lab.namespace}/{check}") for check in checks}
    assert failures == dict.fromkeys(checks, 0)
