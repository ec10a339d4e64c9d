"""The cluster administrator's client for the API server."""

import http.client
import json
import queue
import select
import socket
import ssl
import time
from pathlib import Path
from typing import Any

from harness.waiting import stretched

Json = dict[str, Any]

# The server answers 429 while it starts or stops a kind's cache. Like kubectl, the client waits that out.
_MAX_TRIES = 10

_GROUPS = {
    "comcast.github.io/v1": ("khchecks", "khjobs", "khstates"),
    "kuberhealthy.github.io/v2": ("healthchecks",),
    "apps/v1": ("daemonsets",),
    "batch/v1": ("cronjobs", "jobs"),
    "discovery.k8s.io/v1": ("endpointslices",),
    "storage.k8s.io/v1": ("storageclasses",),
    "coordination.k8s.io/v1": ("leases",),
    "apiextensions.k8s.io/v1": ("customresourcedefinitions",),
    "admissionregistration.k8s.io/v1": ("validatingadmissionpolicies", "validatingadmissionpolicybindings"),
    "authorization.k8s.io/v1": ("subjectaccessreviews",),
    "rbac.authorization.k8s.io/v1": ("clusterroles", "clusterrolebindings", "roles", "rolebindings"),
}


def path_of(plural: str, namespace: str = "", name: str = "") -> str:
    """`name` may end in a subresource, as in `dns/status`."""
    root = next((f"/apis/{group}" for group, plurals in _GROUPS.items() if plural in plurals), "/api/v1")
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"{root}{scope}/{plural}/{name}".rstrip("/")


def _has_input(connection: socket.socket) -> bool:
    # Not select(), which refuses descriptors above 1023.
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    return bool(poller.poll(0))


class ApiError(Exception):
    def __init__(self, request: str, code: int, reply: Json) -> None:
        super().__init__(f"{request}: {code} {reply.get('message', '')}")
        self.code = code


class Api:
    """Safe to use from several threads."""

    def __init__(self, port: int, authority: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._idle: queue.LifoQueue[http.client.HTTPSConnection] = queue.LifoQueue()

    def trust(self, authority: Path) -> None:
        self._tls.load_verify_locations(authority)

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=timeout)

    def _borrow(self) -> http.client.HTTPSConnection:
        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            return self._connect(stretched(60))
        if connection.sock and _has_input(connection.sock):
            connection.close()  # The server has hung up. The next request connects again.
        return connection

    def call(self, method: str, path: str, body: Json | None = None, headers: dict[str, str] | None = None) -> Json:
        """Raises ApiError unless the answer is a success."""
        media_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = self._authorization | {"Content-Type": media_type} | (headers or {})
        for _ in range(_MAX_TRIES):
            connection = self._borrow()
            connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            response = connection.getresponse()
            text = response.read()
            self._idle.put(connection)
            if response.status != 429:
                break
            time.sleep(int(response.getheader("Retry-After", "1")))
        reply = json.loads(text) if text.startswith(b"{") else {"message": text.decode()}
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response.status, reply)
        return reply

    def attempt(self, method: str, path: str, body: Json | None = None, tolerate: tuple[int, ...] = (404,)) -> Json:
        """As `call`, but the tolerated status codes give an empty object."""
        try:
            return self.call(method, path, body)
        except ApiError as error:
            if error.code in tolerate:
                return {}
            raise

    def open_stream(self, path: str) -> http.client.HTTPSConnection:
        connection = self._connect(None)
        connection.request("GET", path, headers=self._authorization)
        return connection

    def create(self, plural: str, thing: Json) -> Json:
        return self.call("POST", path_of(plural, thing.get("metadata", {}).get("namespace", "")), thing)

    def get(self, plural: str, namespace: str, name: str) -> Json:
        """Empty if there is no such object."""
        return self.attempt("GET", path_of(plural, namespace, name))

    def items(self, plural: str, namespace: str = "") -> list[Json]:
        return self.call("GET", path_of(plural, namespace))["items"]

    def patch(self, plural: str, namespace: str, name: str, change: Json) -> Json:
        return self.call("PATCH", path_of(plural, namespace, name), change)

    def delete(self, plural: str, namespace: str = "", name: str = "", grace_seconds: int = 0) -> None:
        """With no name, the whole collection. What is already gone is no error."""
        self.attempt("DELETE", path_of(plural, namespace, name), {"gracePeriodSeconds": grace_seconds})
