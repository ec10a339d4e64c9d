"""A scripted node: it sees each checker pod appear, and plays it."""

import contextlib
import http.client
import ipaddress
import json
import socket
import threading
from collections.abc import Callable

from harness.api import Api, ApiError, Json
from harness.checker_pod import CheckerPod, check_of
from harness.replica import Replica
from harness.scripts import Script, by_hand

# All of 127/8 is loopback, so each pod can report from an address of its own.
_FIRST_ADDRESS = ipaddress.IPv4Address("127.1.0.1")
_PODS = "/api/v1/pods"


class Node:
    """Plays the pods whose namespace starts with `prefix`. `scripts` is keyed by namespace and check."""

    def __init__(self, api: Api, prefix: str, service: Callable[[], Replica | None]) -> None:
        self.scripts: dict[tuple[str, str], Script] = {}
        self.faults: list[Exception] = []
        self._api = api
        self._prefix = prefix
        self._service = service
        self._pods: dict[str, CheckerPod] = {}
        self._stopped = threading.Event()
        self._stream: socket.socket | None = None
        self._version = api.call("GET", f"{_PODS}?limit=1")["metadata"]["resourceVersion"]
        self._in_background(self._follow)

    @property
    def pods(self) -> list[CheckerPod]:
        """Every checker pod so far, deleted ones included, oldest first."""
        return list(self._pods.values())

    def stop(self) -> None:
        self._stopped.set()
        for pod in self.pods:
            pod.deleted.set()
        self.watch_anew()

    def watch_anew(self) -> None:
        """From every pod there is, as versions mean nothing after a restore."""
        self._version = ""
        if self._stream:
            with contextlib.suppress(OSError):
                self._stream.shutdown(socket.SHUT_RDWR)

    def _in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except (AssertionError, ApiError, OSError, LookupError, ValueError, http.client.HTTPException) as fault:
                if not self._stopped.is_set():
                    self.faults.append(fault)

        threading.Thread(target=guarded, daemon=True).start()

    def _follow(self) -> None:
        while not self._stopped.is_set():
            with contextlib.suppress(OSError, http.client.HTTPException, json.JSONDecodeError):
                self._watch()
            self._stopped.wait(0.2)

    def _watch(self) -> None:
        with contextlib.closing(self._api.open_stream(f"{_PODS}?watch=1&resourceVersion={self._version}")) as watch:
            self._stream = watch.sock
            response = watch.getresponse()
            while response.status == 200 and not self._stopped.is_set() and (line := response.readline()):
                event = json.loads(line)
                # An error has no version, so the next watch starts with every pod there is.
                self._version = event["object"]["metadata"].get("resourceVersion", "")
                if event["type"] != "ERROR":
                    self._see(event["type"], event["object"])

    def _see(self, change: str, manifest: Json) -> None:
        metadata = manifest["metadata"]
        if not metadata["namespace"].startswith(self._prefix) or not check_of(manifest):
            return
        pod = self._pods.get(metadata["uid"]) or self._admit(manifest)
        if manifest["spec"].get("activeDeadlineSeconds") == 1 and not pod.stopped.is_set():
            pod.stopped.set()
            self._in_background(pod.exceed_deadline)
        if pod.deleted.is_set() or not (change == "DELETED" or "deletionTimestamp" in metadata):
            return
        pod.deleted.set()
        if metadata.get("deletionGracePeriodSeconds") and not pod.ignores_sigterm:
            self._in_background(pod.finish_deletion)

    def _admit(self, manifest: Json) -> CheckerPod:
        pod = CheckerPod(self._api, manifest, str(_FIRST_ADDRESS + len(self._pods)), self._service)
        self._pods[manifest["metadata"]["uid"]] = pod
        script = self.scripts.get((pod.namespace, pod.check), by_hand)
        self._in_background(lambda: script(pod))
        return pod
