"""Checks that run a shell script in busybox, and meet the "restricted" Pod Security level."""

import json
import shlex

from e2e.cluster import NAMESPACE
from harness.api import Json


def report(*errors: str, with_uuid: bool = True) -> str:
    """The shell command that sends a result."""
    body = shlex.quote(json.dumps({"OK": not errors, "Errors": errors}))
    header = '--header "kh-run-uuid: $KH_RUN_UUID"' if with_uuid else ""
    return f'wget -q -O- {header} --post-data {body} "$KH_REPORTING_URL"'


def check(name: str, script: str, image: str = "busybox:stable", interval: str = "1h") -> Json:
    container = {
        "name": "check",
        "image": image,
        "command": ["sh", "-c", script],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    security = {"runAsNonRoot": True, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}
    return {
        "apiVersion": "comcast.github.io/v1",
        "kind": "KuberhealthyCheck",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "spec": {
            "runInterval": interval,
            # Longer than any test waits, so that no result can come from the timeout.
            "timeout": "1h",
            "podSpec": {"securityContext": security, "containers": [container]},
        },
    }
