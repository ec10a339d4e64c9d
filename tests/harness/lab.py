"""One test's part of a control plane."""

import contextlib
import itertools
import json
import secrets
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from harness.api import Json, path_of
from harness.checker_pod import NODE, CheckerPod
from harness.control_plane import ControlPlane, Request
from harness.identity import Identity
from harness.installs import KINDS, Install, resource
from harness.node import Node
from harness.processes import reserve_port
from harness.relay import Relay
from harness.replica import Replica
from harness.scripts import Script, passes, silent
from harness.tools import operator_binary
from harness.waiting import until

SETTINGS_FILE = "kuberhealthy.yaml"


def pod_spec(**fields: object) -> Json:
    return {"nodeName": NODE, "containers": [{"name": "main", "image": "check"}]} | fields


def annotated(options: Mapping[str, str | None]) -> Json:
    """Metadata with these `kuberhealthy.io/` annotations."""
    return {"annotations": {f"kuberhealthy.io/{key}": value for key, value in options.items()}}


class Lab:
    """A context manager. Replicas live in the namespace `home`, and checks in `namespace` unless told otherwise.

    Leaving it fails if a replica crashed, does not stop cleanly, or logged one of `secrets`. It then removes what it
    made, so that the next lab's operator can watch all namespaces.
    """

    def __init__(self, plane: ControlPlane, install: Install, folder: Path) -> None:
        plane.set_crds(install.crds)
        self.plane = plane
        self.api = plane.api
        self.install = install
        self.folder = folder
        self.binary = operator_binary()
        self.replicas: list[Replica] = []
        self._prefix = f"lab-{secrets.token_hex(3)}-"
        self._turns = itertools.count()
        self._cleanup = contextlib.ExitStack()
        self.home = self._create_namespace("home")
        self.identity = Identity(self.api, self.home, install.rules)
        self.identity.grant(self.home)
        self.namespace = self.add_namespace("checks")
        self.secrets = [self.identity.token]
        self.node = Node(self.api, self._prefix, self._next_endpoint)

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            self.node.stop()
        self.require_sound()

    def require_sound(self) -> None:
        for replica in self.replicas:
            replica.require_sound()
            assert not any(secret in replica.log() for secret in self.secrets), f"{replica.name} logged a secret"
        if self.node.faults:
            raise AssertionError("the scripted node failed") from self.node.faults.pop()

    # Namespaces and access

    def _create_namespace(self, suffix: str) -> str:
        name = self._prefix + suffix
        self.api.create("namespaces", {"metadata": {"name": name}})
        self.api.create("serviceaccounts", {"metadata": {"name": "default", "namespace": name}})
        for plural in ("pods", "healthchecks", *KINDS):
            self._cleanup.callback(self.remove_all, plural, name)
        return name

    def remove_all(self, plural: str, namespace: str) -> None:
        """Also those that a finalizer holds: no controller runs here to let them go."""
        self.api.delete(plural, namespace)
        for held in self.api.attempt("GET", path_of(plural, namespace)).get("items", []):
            path = path_of(plural, namespace, held["metadata"]["name"])
            self.api.attempt("PATCH", path, {"metadata": {"finalizers": None}})

    def add_namespace(self, suffix: str) -> str:
        name = self._create_namespace(suffix)
        self.identity.grant(name)
        return name

    def kubeconfig(self, user: Json | None = None, cluster: Json | None = None) -> Path:
        """Write one into `folder`. By default it has the identity's token."""
        file = self.folder / f"kubeconfig-{secrets.token_hex(3)}"
        file.write_text(yaml.safe_dump(self.plane.kubeconfig(user or {"token": self.identity.token}, cluster)))
        return file

    def admin_kubeconfig(self) -> Path:
        return self.kubeconfig({"token": self.plane.admin_token})

    def token_for(self, *rules: Json) -> str:
        """That of a new user, who has these rules in `namespace`."""
        name = f"user-{secrets.token_hex(3)}"
        listing = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}
        user = Identity(self.api, self.home, [*rules, listing], name)
        user.grant(self.namespace, "configmaps")
        self.secrets.append(user.token)
        return user.token

    def relay(self) -> tuple[Relay, Path]:
        """A relay to the API server, not yet open, and a kubeconfig that goes through it."""
        relay = Relay(self.plane.port)
        self._cleanup.callback(relay.close)
        return relay, self.kubeconfig(cluster={"server": f"https://127.0.0.1:{relay.port}"})

    def requests(self) -> list[Request]:
        """What the replicas have asked of the API server, but for watches, which they renew by the clock."""
        return [each for each in self.plane.requests_of(self.identity.user) if each.verb != "watch"]

    # Replicas

    def add_operator_pod(self, name: str, phase: str = "Running", ready: bool = True, **spec: object) -> None:
        metadata = {"name": name, "namespace": self.home, "labels": {"app": "kuberhealthy"}}
        self.api.create("pods", {"metadata": metadata, "spec": pod_spec(**spec)})
        self.mark_operator_pod(name, phase, ready)

    def mark_operator_pod(self, name: str, phase: str = "Running", ready: bool = True) -> None:
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}
        self.api.patch("pods", self.home, f"{name}/status", {"status": status})

    def launch(
        self,
        name: str = "kh-a",
        settings: Json | str | None = None,
        env: Mapping[str, str] | None = None,
        args: Sequence[str] = (),
        kubeconfig: Path | None = None,
    ) -> Replica:
        """Start a process, with no pod, and wait for nothing. `settings` adds to the file, as keys or as text."""
        folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.folder))
        port = reserve_port()
        keys = {"listenAddress": f"127.0.0.1:{port}", "masterSettlePeriod": "100ms"}
        text = yaml.safe_dump(keys) + settings if isinstance(settings, str) else yaml.safe_dump(keys | (settings or {}))
        (folder / SETTINGS_FILE).write_text(text)
        variables = {"POD_NAME": name, "POD_NAMESPACE": self.home, "TARGET_NAMESPACE": self.namespace, **(env or {})}
        variables.setdefault("KUBECONFIG", str(kubeconfig or self.kubeconfig()))
        if not variables["TARGET_NAMESPACE"]:
            self.identity.grant()
        config = () if "--config" in args else ("--config", str(folder / SETTINGS_FILE))
        replica = Replica(name, folder, port, [self.binary, *config, *args], variables)
        self.replicas.append(replica)
        self._cleanup.callback(replica.close)
        return replica

    def start(self, name: str = "kh-a", *positional: Any, pod: bool = True, **options: Any) -> Replica:
        """As `launch`, but give it a Running pod if it has none, and wait until it is ready."""
        if pod and not self.api.get("pods", self.home, name):
            self.add_operator_pod(name)
        replica = self.launch(name, *positional, **options)
        replica.await_ready()
        return replica

    def reconfigure(self, replica: Replica, settings: Json) -> None:
        """Change these keys in its settings file, and wait until it has read them."""
        file = replica.folder / SETTINGS_FILE
        with replica.reloading():
            file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | settings))

    def start_settled(self) -> Replica:
        """Start a replica, and wait until it is the master, so that it treats no later run as taken over."""
        replica = self.start()
        self.await_mastery()
        return replica

    def await_mastery(self) -> None:
        """Wait until some replica runs checks, which takes a check: CurrentMaster is named before it settles."""
        self.await_result(self._add_marker())

    def await_caches(self) -> None:
        """Wait until every replica in service shows a new run as closed, and so has seen the changes before it."""
        name = self._add_marker()
        serving = [replica for replica in self.replicas if replica.in_service]
        until("each replica catches up", lambda: all(self.shown(each, name).get("uuid") for each in serving))

    def _add_marker(self) -> str:
        name = f"marker-{secrets.token_hex(3)}"
        self.add_check(name)
        return name

    def _next_endpoint(self) -> Replica | None:
        endpoints = [replica for replica in self.replicas if replica.in_service]
        return endpoints[next(self._turns) % len(endpoints)] if endpoints else None

    # Checks and their results

    def add_check(
        self, name: str, script: Script = passes, namespace: str = "", metadata: Json | None = None, **spec: object
    ) -> Json:
        namespace = namespace or self.namespace
        self.node.scripts[namespace, name] = script
        defaults = {"runInterval": "1h", "timeout": "10m", "podSpec": pod_spec()}
        return self.api.create("khchecks", resource("khchecks", namespace, name, defaults | spec, metadata))

    def add_job(
        self, name: str, script: Script = passes, namespace: str = "", metadata: Json | None = None, **spec: object
    ) -> Json:
        namespace = namespace or self.namespace
        self.node.scripts[namespace, name] = script
        defaults = {"timeout": "10m", "podSpec": pod_spec()}
        return self.api.create("khjobs", resource("khjobs", namespace, name, defaults | spec, metadata))

    def add_healthcheck(
        self, name: str, script: Script = passes, namespace: str = "", metadata: Json | None = None, **spec: object
    ) -> Json:
        namespace = namespace or self.namespace
        self.node.scripts[namespace, name] = script
        defaults = {"runInterval": "1h", "timeout": "10m", "podSpec": {"spec": pod_spec()}}
        return self.api.create("healthchecks", resource("healthchecks", namespace, name, defaults | spec, metadata))

    def status_of(self, healthcheck: str) -> Json:
        return self.api.get("healthchecks", self.namespace, healthcheck).get("status", {})

    def await_status(self, healthcheck: str, runs: int = 1) -> Json:
        """Wait until that many runs have a result."""

        def counted() -> Json | None:
            status = self.status_of(healthcheck)
            return status if status.get("successCount", 0) + status.get("failureCount", 0) >= runs else None

        return until(f"result {runs} of {healthcheck}", counted)

    def phase(self, job: str) -> str:
        return self.api.get("khjobs", self.namespace, job)["spec"].get("phase", "")

    def await_phase(self, job: str, phase: str, seconds: float = 15) -> None:
        until(f"{job} is {phase}", lambda: self.phase(job) == phase, seconds)

    def names(self, plural: str, namespace: str = "") -> set[str]:
        return {each["metadata"]["name"] for each in self.api.items(plural, namespace or self.namespace)}

    def events(self, name: str) -> list[Json]:
        return [each for each in self.api.items("events", self.namespace) if each["involvedObject"]["name"] == name]

    def annotate(self, check: str, key: str, value: str | None) -> None:
        self.api.patch("khchecks", self.namespace, check, {"metadata": annotated({key: value})})

    def run_again(self, check: str, script: Script = passes) -> Json:
        """Start one more run of a check that has a result, and return the new result."""
        before = self.result(check)["uuid"]
        self.node.scripts[self.namespace, check] = script
        self.annotate(check, "run-now", secrets.token_hex(4))
        pod = until(f"a run of {check}", lambda: self.result(check)["uuid"] != before and self._current_pod(check))
        until(f"{pod.name} reports", lambda: pod.accepted_at)
        return self.result(check)

    def _current_pod(self, check: str) -> CheckerPod | None:
        run_id = self.result(check)["uuid"]
        return next((pod for pod in self.pods(check) if pod.uuid == run_id), None)

    def edit_check(self, name: str, **spec: object) -> None:
        self.api.patch("khchecks", self.namespace, name, {"spec": spec})

    def open_run(self, name: str, **spec: object) -> CheckerPod:
        """Add a check, and return its pod once that runs. The test reports in its place."""
        self.add_check(name, silent, "", None, **spec)
        return self.await_running(name)

    def pods(self, check: str, namespace: str = "") -> list[CheckerPod]:
        return [pod for pod in self.node.pods if (pod.check, pod.namespace) == (check, namespace or self.namespace)]

    def await_pod(self, check: str, number: int = 1, seconds: float = 15) -> CheckerPod:
        return until(f"pod {number} of {check}", lambda: self.pods(check)[number - 1 :], seconds)[0]

    def await_running(self, check: str, number: int = 1) -> CheckerPod:
        pod = self.await_pod(check, number)
        until(f"{pod.name} runs", lambda: self.api.get("pods", pod.namespace, pod.name)["status"]["phase"] == "Running")
        return pod

    def state(self, check: str, namespace: str = "") -> Json:
        return self.api.get("khstates", namespace or self.namespace, check)

    def claim(self, check: str) -> Json:
        """Its latest, with times in milliseconds by the operator's own clock; empty if there is none."""
        record = self.state(check).get("metadata", {}).get("annotations", {}).get("kuberhealthy.io/record", "{}")
        return json.loads(record).get("claim", {})

    def result(self, check: str, namespace: str = "") -> Json:
        """The khstate's spec; empty until it holds a result."""
        spec = self.state(check, namespace).get("spec", {})
        return spec if spec.get("AuthoritativePod") else {}

    def errors(self, check: str) -> list[str]:
        return self.result(check).get("Errors", [])

    def await_result(self, check: str, namespace: str = "", seconds: float = 15) -> Json:
        return until(f"a result of {check}", lambda: self.result(check, namespace), seconds)

    def await_execution_error(self, check: str, seconds: float = 15) -> str:
        """Its text after the prefix that all of them share."""
        result = self.await_result(check, seconds=seconds)
        prefix = f"Check execution error: {self.namespace}/{check}: "
        assert not result["OK"] and len(result["Errors"]) == 1 and result["Errors"][0].startswith(prefix), result
        return result["Errors"][0].removeprefix(prefix)

    def shown(self, replica: Replica, check: str, namespace: str = "") -> Json:
        """The check's details on the status page; empty if it is not there."""
        return replica.status()["CheckDetails"].get(f"{namespace or self.namespace}/{check}", {})
