"""Objects in the style of those that Kuberhealthy v2's chart installs, for the namespace `kuberhealthy`."""

from harness.api import Json
from harness.installs import v2_install

APP = {"app": "kuberhealthy"}
RBAC = "rbac.authorization.k8s.io/v1"
SETTINGS = """\
listenAddress: ":8080"
logLevel: error
influxDB: "http://localhost:8086"
enableInflux: false
maxCheckPodAge: 72h
maxCompletedPodCount: 4
stateMetadata:
"""


def named(version: str, kind: str, **fields: object) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "kuberhealthy"}} | fields


def _deployment() -> Json:
    probe = {"tcpSocket": {"port": 8080}, "initialDelaySeconds": 2, "periodSeconds": 4}
    fields = {"POD_NAME": "metadata.name", "POD_NAMESPACE": "metadata.namespace"}
    container = {
        "name": "kuberhealthy",
        # It cannot be pulled here. A test writes what it would have left.
        "image": "localhost/kuberhealthy-v2:absent",
        "command": ["/app/kuberhealthy"],
        "env": [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in fields.items()],
        "ports": [{"name": "http", "containerPort": 8080}],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "securityContext": {"runAsNonRoot": True, "runAsUser": 999, "readOnlyRootFilesystem": True},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/config/"}],
    }
    container["env"].append({"name": "TARGET_NAMESPACE", "value": ""})
    volumes = [{"name": "config", "configMap": {"name": "kuberhealthy"}}]
    pod = {"serviceAccountName": "kuberhealthy", "containers": [container], "volumes": volumes}
    template = {"metadata": {"labels": APP}, "spec": pod}
    return named("apps/v1", "Deployment", spec={"replicas": 2, "selector": {"matchLabels": APP}, "template": template})


def v2_objects() -> list[Json]:
    account = {"kind": "ServiceAccount", "name": "kuberhealthy", "namespace": "kuberhealthy"}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "kuberhealthy"}
    return [
        named("v1", "ServiceAccount"),
        named(RBAC, "ClusterRole", rules=v2_install().rules),
        named(RBAC, "ClusterRoleBinding", roleRef=role, subjects=[account]),
        named("v1", "ConfigMap", data={"kuberhealthy.yaml": SETTINGS}),
        named("v1", "Service", spec={"selector": APP, "ports": [{"name": "http", "port": 80, "targetPort": "http"}]}),
        _deployment(),
    ]
