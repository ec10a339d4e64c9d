"""The CRDs and permissions that a cluster can have: this project's, or those that Kuberhealthy v2 leaves behind."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.api import Json
from harness.tools import ROOT

GROUP = "comcast.github.io"
KINDS = {"khchecks": "KuberhealthyCheck", "khjobs": "KuberhealthyJob", "khstates": "KuberhealthyState"}


@dataclass(frozen=True)
class Install:
    name: str
    crds: list[Json]
    rules: list[Json]


def read_manifests(*files: Path) -> list[Json]:
    return [document for file in files for document in yaml.safe_load_all(file.read_text()) if document]


def resource(plural: str, namespace: str, name: str, spec: Json, metadata: Json | None = None) -> Json:
    identity = {"name": name, "namespace": namespace}
    return {"apiVersion": f"{GROUP}/v1", "kind": KINDS[plural], "metadata": identity | (metadata or {}), "spec": spec}


def project_install() -> Install:
    crds = read_manifests(*sorted((ROOT / "deploy/crds").glob("*.yaml")))
    roles = [each for each in read_manifests(ROOT / "deploy/rbac.yaml") if each["kind"] == "ClusterRole"]
    return Install("project", [each for each in crds if each["kind"] == "CustomResourceDefinition"], roles[0]["rules"])


def _closed_crd(plural: str, required: Json, optional: Json) -> Json:
    spec = {"type": "object", "properties": required | optional, "required": list(required)}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "names": {"plural": plural, "kind": KINDS[plural]},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def v2_install() -> Install:
    """The API server drops `spec` fields that these CRDs do not name. Events, logs and Leases are not granted."""
    string = {"type": "string"}
    string_map = {"type": "object", "additionalProperties": string}
    workload = {"timeout": string, "podSpec": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    extras = {"extraLabels": string_map, "extraAnnotations": string_map}
    result = dict.fromkeys(("RunDuration", "Namespace", "Node", "AuthoritativePod", "uuid"), string)
    result |= {"OK": {"type": "boolean"}, "Errors": {"type": "array", "items": string}}
    nullable = {"type": "string", "nullable": True}
    crds = [
        _closed_crd("khchecks", workload | {"runInterval": string}, extras),
        _closed_crd("khjobs", workload, extras | {"phase": string}),
        _closed_crd("khstates", result, {"LastRun": nullable | {"format": "date-time"}, "khWorkload": nullable}),
    ]
    read = ["get", "list", "watch"]
    write = ["create", "update", "patch", "delete", "deletecollection"]
    rules = [
        {"apiGroups": [GROUP], "resources": list(KINDS), "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["pods"], "verbs": read + write},
        {"apiGroups": [""], "resources": ["pods/eviction"], "verbs": ["create"]},
        {"apiGroups": [""], "resources": ["nodes", "namespaces", "componentstatuses"], "verbs": read},
    ]
    return Install("v2", crds, rules)
