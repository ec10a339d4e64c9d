"""The Helm chart, rendered."""

import json
import subprocess

import yaml

from harness.api import Json
from harness.tools import ROOT, find_tool

CHART = ROOT / "deploy/helm/kuberhealthy"
IMAGE = "localhost/kuberhealthy:dev"


def template(values: Json, namespace: str = "kuberhealthy") -> subprocess.CompletedProcess[str]:
    command = [find_tool("helm"), "template", "release", str(CHART), "--namespace", namespace, "--values=-"]
    return subprocess.run([*command, "--kube-version=1.34.0"], input=json.dumps(values), capture_output=True, text=True)


def render(values: Json, namespace: str = "kuberhealthy") -> list[Json]:
    done = template({"imageURL": IMAGE} | values, namespace)
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def of_kind(objects: list[Json], kind: str) -> dict[str, Json]:
    """By name."""
    return {each["metadata"]["name"]: each for each in objects if each["kind"] == kind}
