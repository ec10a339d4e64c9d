"""One checker pod: what a scheduler, a kubelet and the check inside it can do."""

import contextlib
import http.client
import json
import threading
import time
import urllib.parse
from collections.abc import Callable

from harness import web
from harness.api import Api, Json, path_of
from harness.replica import Replica
from harness.waiting import timestamp, until

NODE = "node-1"
CHECK_NAME = "comcast.github.io/check-name"


def check_of(pod: Json) -> str:
    """The name of the pod's check, of either generation. Empty for any other pod."""
    annotations = pod["metadata"].get("annotations", {})
    return annotations.get(CHECK_NAME) or annotations.get("kuberhealthyCheckName", "")


def report_body(*errors: str) -> bytes:
    return json.dumps({"OK": not errors, "Errors": errors}).encode()


def terminated(code: int, reason: str = "", message: str = "") -> Json:
    reason = reason or ("Error" if code else "Completed")
    return {"terminated": {"exitCode": code, "reason": reason, "message": message, "finishedAt": timestamp()}}


def running() -> Json:
    return {"running": {"startedAt": timestamp()}}


def waiting(reason: str, message: str = "") -> Json:
    return {"waiting": {"reason": reason, "message": message}}


class CheckerPod:
    """`manifest` is the pod as it was created. `service` picks the replica for a report, if one is ready."""

    def __init__(self, api: Api, manifest: Json, ip: str, service: Callable[[], Replica | None]) -> None:
        self.manifest = manifest
        self.ip = ip
        self.name: str = manifest["metadata"]["name"]
        self.namespace: str = manifest["metadata"]["namespace"]
        self.check = check_of(manifest)
        self.env = {each["name"]: each.get("value", "") for each in manifest["spec"]["containers"][0].get("env", [])}
        # Moments are in unix seconds.
        self.created_at = time.time()
        self.accepted_at: float | None = None
        self.exited_at: float | None = None
        self.phase = "Pending"
        # Set once its deletion is asked for. The node then ends it, unless it ignores SIGTERM.
        self.deleted = threading.Event()
        self.ignores_sigterm = False
        # Set once it is given an `activeDeadlineSeconds` that has passed. The node then ends it, and it stays.
        self.stopped = threading.Event()
        self._api = api
        self._service = service

    def __repr__(self) -> str:
        return f"<pod {self.name} {self.phase}>"

    @property
    def uuid(self) -> str:
        return self.env["KH_RUN_UUID"]

    @property
    def deadline(self) -> int:
        return int(self.env["KH_CHECK_RUN_DEADLINE"])

    def _path(self, subresource: str = "") -> str:
        return path_of("pods", self.namespace, f"{self.name}/{subresource}")

    def schedule(self, node: str) -> None:
        self._api.call("POST", self._path("binding"), {"metadata": {"name": self.name}, "target": {"name": node}})

    def set_status(self, status: Json) -> None:
        """Does nothing once the pod is gone, even if another has taken its name."""
        self.phase = status.get("phase", self.phase)
        change = {"metadata": {"uid": self.manifest["metadata"]["uid"]}, "status": status}
        gone = (404, 409, 422) if self.deleted.is_set() else (404,)
        self._deliver("PATCH", self._path("status"), change, gone)

    def _deliver(self, method: str, path: str, body: Json, tolerate: tuple[int, ...]) -> None:
        """As a kubelet does, it tries again while the API server is down."""

        def answered() -> bool:
            with contextlib.suppress(OSError, http.client.HTTPException):
                self._api.attempt(method, path, body, tolerate)
                return True
            return False

        until(f"the API server takes {method} {path}", answered, 120)

    def show(self, phase: str, state: Json, **by_container: Json) -> None:
        """Give each container this state, but those named. Init containers have completed, unless named."""

        def statuses(field: str, default: Json) -> list[Json]:
            return [
                {"name": each["name"], "image": each["image"], "state": by_container.get(each["name"], default)}
                for each in self.manifest["spec"].get(field, [])
            ]

        status = {"phase": phase, "podIP": self.ip, "podIPs": [{"ip": self.ip}]}
        containers = {"containerStatuses": statuses("containers", state)}
        self.set_status(status | containers | {"initContainerStatuses": statuses("initContainers", terminated(0))})

    def start(self) -> None:
        self.show("Running", running())

    def exit(self, code: int = 0, reason: str = "", message: str = "") -> None:
        self.exited_at = time.time()
        self.show("Failed" if code else "Succeeded", terminated(code, reason, message))

    def delete(self, grace_seconds: int = 30) -> None:
        self._api.delete("pods", self.namespace, self.name, grace_seconds)

    def finish_deletion(self) -> None:
        """As a kubelet does: stop the containers, say so, and only then remove the object."""
        if self.phase == "Running":
            self.exit(143)
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": self.manifest["metadata"]["uid"]}}
        self._deliver("DELETE", self._path(), options, (404, 409))

    def exceed_deadline(self) -> None:
        if self.phase in ("Pending", "Running"):
            self.exit(137, "Error")
            self.set_status({"reason": "DeadlineExceeded"})

    def await_deletion(self, seconds: float = 15) -> None:
        until(f"{self.name} is deleted", self.deleted.is_set, seconds)

    def post(self, body: bytes, headers: dict[str, str] | None = None, to: Replica | None = None) -> web.Reply:
        """Send one report from the pod's own address. `headers` replaces the one that names the run."""
        replica = to or until("a replica is in service", self._service, 30)
        path = urllib.parse.urlparse(self.env["KH_REPORTING_URL"]).path
        headers = {"kh-run-uuid": self.uuid} if headers is None else headers
        reply = web.request(replica.port, "POST", path, body, headers, self.ip)
        if reply.status == 200:
            self.accepted_at = time.time()
        return reply

    def report(self, *errors: str, to: Replica | None = None) -> None:
        """Send a report that must be accepted."""
        reply = self.post(report_body(*errors), to=to)
        assert reply.status == 200, f"the report of {self.name} was answered {reply.status}: {reply.text}"
