"""The CRDs and permissions that a cluster can have: this project's, or those that Kuberhealthy v2 leaves behind."""

import functools
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.api import Json
from harness.chart import of_kind, render
from harness.tools import ROOT

GROUP = "comcast.github.io"
KINDS = {"khchecks": "KuberhealthyCheck", "khjobs": "KuberhealthyJob", "khstates": "KuberhealthyState"}
V3_GROUP = "kuberhealthy.github.io"


@dataclass(frozen=True)
class Install:
    name: str
    crds: list[Json]
    rules: list[Json]


def read_manifests(*files: Path) -> list[Json]:
    return [document for file in files for document in yaml.safe_load_all(file.read_text()) if document]


def resource(plural: str, namespace: str, name: str, spec: Json, metadata: Json | None = None) -> Json:
    identity = {"name": name, "namespace": namespace}
    version, kind = (f"{V3_GROUP}/v2", "HealthCheck") if plural == "healthchecks" else (f"{GROUP}/v1", KINDS[plural])
    return {"apiVersion": version, "kind": kind, "metadata": identity | (metadata or {}), "spec": spec}


@functools.cache
def project_install(api_access: str = "token") -> Install:
    """What the chart grants, with HealthChecks turned on."""
    objects = render({"healthChecks": {"enabled": True}, "apiAccess": api_access})
    crds = read_manifests(*sorted((ROOT / "deploy/crds").rglob("*.yaml")))
    return Install("project", crds, of_kind(objects, "ClusterRole")["kuberhealthy"]["rules"])


def _closed_crd(plural: str, required: Json, optional: Json) -> Json:
    spec = {"type": "object", "properties": required | optional, "required": list(required)}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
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
        {"apiGroups": ["apps"], "resources": ["daemonsets"], "verbs": read + write},
        {"apiGroups": [""], "resources": ["pods"], "verbs": read + write},
        {"apiGroups": [""], "resources": ["pods/eviction"], "verbs": ["create"]},
        {"apiGroups": [""], "resources": ["nodes", "namespaces", "componentstatuses"], "verbs": read},
    ]
    return Install("v2", crds, rules)


def v3_install() -> Install:
    """HealthChecks alone, with a CRD that drops what it does not name: status fields, and a podSpec in v2's shape."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    spec = dict.fromkeys(("runInterval", "timeout"), {"type": "string"}) | {"singleRunOnly": {"type": "boolean"}}
    spec["podSpec"] = {"type": "object", "properties": {"metadata": {"type": "object"}, "spec": anything}}
    numbers = ("runDuration", "lastRunUnix", "successCount", "failureCount", "lastOKUnix", "lastFailureUnix")
    status = dict.fromkeys(numbers, {"type": "integer"})
    status |= dict.fromkeys(("namespace", "currentUUID", "additionalMetadata"), {"type": "string"})
    status |= {"ok": {"type": "boolean"}, "errors": {"type": "array", "items": {"type": "string"}}}
    parts = {"spec": {"type": "object", "properties": spec}, "status": {"type": "object", "properties": status}}
    version = {"name": "v2", "served": True, "storage": True, "subresources": {"status": {}}}
    crd = {
        "metadata": {"name": f"healthchecks.{V3_GROUP}"},
        "spec": {
            "group": V3_GROUP,
            "names": {"plural": "healthchecks", "kind": "HealthCheck"},
            "scope": "Namespaced",
            "versions": [version | {"schema": {"openAPIV3Schema": {"type": "object", "properties": parts}}}],
        },
    }
    rules = [
        {"apiGroups": [V3_GROUP], "resources": ["healthchecks", "healthchecks/status"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["pods", "pods/log", "events"], "verbs": ["*"]},
    ]
    return Install("v3", [crd], rules)
