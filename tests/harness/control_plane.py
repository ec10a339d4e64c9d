"""A real etcd and kube-apiserver on loopback."""

import contextlib
import json
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.api import Api, Json, path_of
from harness.certificates import Authority
from harness.processes import Process, reserve_port
from harness.tools import find_tool
from harness.waiting import unix_seconds, until

CRDS = "customresourcedefinitions"
# For this long after a CRD is established, the API server delays each creation of its kind by 2 s.
_CRD_WARM_UP_SECONDS = 5
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}, {"level": "None"}],
}


@dataclass(frozen=True)
class Request:
    verb: str
    resource: str
    namespace: str
    name: str

    @classmethod
    def from_audit(cls, event: Json) -> "Request":
        target = event.get("objectRef", {})
        return cls(event["verb"], target.get("resource", ""), target.get("namespace", ""), target.get("name", ""))


def _flags(options: dict[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in options.items()]


def _established_at(crd: Json) -> float | None:
    for condition in crd.get("status", {}).get("conditions") or []:
        if (condition["type"], condition["status"]) == ("Established", "True"):
            return unix_seconds(condition["lastTransitionTime"])
    return None


class ControlPlane:
    """A context manager. It keeps its data and logs in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = reserve_port()
        self.authority = Authority(folder / "authority")
        self._serving = self.authority.issue(folder / "server", "/CN=kube-apiserver")
        self._signing = self._serving
        self.admin_token = secrets.token_hex(16)
        self.api = Api(self.port, self.authority.certificate, self.admin_token)
        self.etcd_url = f"http://127.0.0.1:{reserve_port()}"
        self._processes: dict[str, Process] = {}
        self._crds: dict[str, Json] = {}

    def __enter__(self) -> "ControlPlane":
        (self.folder / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(_AUDIT_POLICY))
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self._start_etcd()
            self.start_api_server()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes.values()):
            process.kill()

    def _spawn(self, tool: str, options: dict[str, object]) -> Process:
        self._processes[tool] = Process([find_tool(tool), *_flags(options)], self.folder / f"{tool}.log")
        return self._processes[tool]

    def _start_etcd(self) -> None:
        options: dict[str, object] = {
            "data-dir": "etcd",
            "listen-client-urls": self.etcd_url,
            "advertise-client-urls": self.etcd_url,
            "listen-peer-urls": f"http://127.0.0.1:{reserve_port()}",
            "unsafe-no-fsync": "true",
        }
        self._spawn("etcd", options)

    def start_api_server(self) -> None:
        options = {
            "etcd-servers": self.etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/24",
            "tls-cert-file": self._serving.certificate,
            "tls-private-key-file": self._serving.key,
            "client-ca-file": self.authority.certificate,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self._signing.certificate,
            "service-account-signing-key-file": self._signing.key,
            "audit-policy-file": "audit-policy.json",
            "audit-log-path": "audit.log",
            "audit-log-maxsize": 10000,
        }
        server = self._spawn("kube-apiserver", options)

        def ready() -> Json:
            self._processes["etcd"].require_alive()
            server.require_alive()
            return self.api.attempt("GET", "/readyz", tolerate=(403, 500, 503))

        until("kube-apiserver is ready", ready, 120)

    def kill_api_server(self) -> None:
        self._processes.pop("kube-apiserver").kill()

    @contextlib.contextmanager
    def stopped(self) -> Iterator[Path]:
        """Gives etcd's data folder, while neither server runs."""
        self.kill_api_server()
        self._processes.pop("etcd").kill()
        yield self.folder / "etcd"
        self._start_etcd()
        self.start_api_server()

    def replace_authority(self) -> None:
        """In the same file, as the kubelet does in a pod."""
        self.kill_api_server()
        self.authority = Authority(self.folder / "authority")
        self._serving = self.authority.issue(self.folder / "new-server", "/CN=kube-apiserver")
        self.api.trust(self.authority.certificate)
        self.start_api_server()

    @contextlib.contextmanager
    def controller(self, name: str) -> Iterator[None]:
        """One of kube-controller-manager's. They are costly, so each runs only where it is asked for."""
        (self.folder / "admin.json").write_text(json.dumps(self.kubeconfig({"token": self.admin_token})))
        options = {"kubeconfig": "admin.json", "controllers": name, "leader-elect": "false"}
        manager = self._spawn("kube-controller-manager", options | {"secure-port": 0, "kube-api-qps": 200})
        try:
            yield
        finally:
            manager.kill()

    def kubeconfig(self, user: Json, cluster: Json | None = None) -> Json:
        direct = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.authority.certificate)}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": direct | (cluster or {})}],
            "users": [{"name": "test", "user": user}],
        }

    def set_crds(self, crds: list[Json]) -> None:
        """Leave exactly these installed. One that differs is deleted, with its objects, and created again."""
        wanted = {crd["metadata"]["name"]: crd for crd in crds}
        for name in [name for name, crd in self._crds.items() if wanted.get(name) != crd]:
            self._remove_crd(name)
        added = [name for name in wanted if name not in self._crds]
        for name in added:
            self.api.create(CRDS, wanted[name])
            self._crds[name] = wanted[name]
        for name in added:
            self._await_crd(name)

    def remove_crds(self) -> None:
        """Whoever installed them."""
        self._crds = {crd["metadata"]["name"]: crd for crd in self.api.items(CRDS)}
        self.set_crds([])

    def _remove_crd(self, name: str) -> None:
        self.api.delete(CRDS, name=name)
        del self._crds[name]
        # The server's own clean-up can miss its turn for minutes, and each lab has deleted its objects.
        self.api.attempt("PATCH", path_of(CRDS, "", name), {"metadata": {"finalizers": None}}, (404, 409))
        until(f"{name} is deleted", lambda: not self.api.get(CRDS, "", name), 30)
        until(f"{name} is not served", lambda: not self.api.attempt("GET", path_of(name.split(".")[0])))

    def _await_crd(self, name: str) -> None:
        since = until(f"{name} is established", lambda: _established_at(self.api.get(CRDS, "", name)), 30)
        until(f"{name} is served", lambda: self.api.attempt("GET", path_of(name.split(".")[0])))
        time.sleep(max(0.0, since + _CRD_WARM_UP_SECONDS - time.time()))

    def requests_of(self, user: str) -> list[Request]:
        """What a service account has asked so far, oldest first."""
        log = self.folder / "audit.log"
        whole_lines = log.read_text().split("\n")[:-1] if log.exists() else []
        events = [json.loads(line) for line in whole_lines if f'"username":"{user}"' in line]
        return [Request.from_audit(event) for event in events]
