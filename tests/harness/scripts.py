"""What the node does with a check's pods. A script is any function of the pod; each pod plays on its own thread."""

import contextlib
import http.client
import json
from collections.abc import Callable

from harness.api import Json
from harness.checker_pod import CheckerPod, report_body

Script = Callable[[CheckerPod], None]


def by_hand(_: CheckerPod) -> None:
    """Leaves the pod Pending, for the test to drive."""


def silent(pod: CheckerPod) -> None:
    """Starts, and never reports or exits."""
    pod.start()


def reports(*errors: str, after: float = 0, by_address: bool = False) -> Script:
    """Works for `after` seconds, reports once and exits. With no errors, it passes."""

    def script(pod: CheckerPod) -> None:
        pod.start()
        if pod.deleted.wait(after):
            return
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            pod.post(report_body(*errors), {} if by_address else None)
        pod.exit(0 if pod.accepted_at else 1)

    return script


def measures(report: Json) -> Script:
    """Sends that report whole, and exits."""

    def script(pod: CheckerPod) -> None:
        pod.start()
        pod.post(json.dumps(report).encode())
        pod.exit(0)

    return script


passes = reports()
