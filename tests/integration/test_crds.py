"""The CRDs in deploy/ take what users of Kuberhealthy v2 have, and show it usefully."""

import json

import pytest
from harness import v2
from harness.api import ApiError, path_of
from harness.installs import read_manifests, resource
from harness.lab import pod_spec
from harness.tools import ROOT

CONTAINER = {
    "name": "main",
    "image": "check",
    "restartPolicy": "Never",
    "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
    "resources": {"requests": {"cpu": 1, "memory": "50Mi"}},
    "securityContext": {"readOnlyRootFilesystem": True},
}
WORKLOAD = {
    "timeout": "15m",
    "extraLabels": {"team": "a"},
    "extraAnnotations": {"example.com/note": "x"},
    "podSpec": pod_spec(containers=[CONTAINER], tolerations=[{"operator": "Exists"}], futureField={"a": [1]}),
}
STATE = {
    "OK": False,
    "Errors": ["x"],
    "RunDuration": "",
    "Namespace": "",
    "Node": "",
    "AuthoritativePod": "",
    "uuid": "",
}


def create_strictly(lab, plural, manifest):
    return lab.api.call("POST", path_of(plural, lab.namespace) + "?dryRun=All&fieldValidation=Strict", manifest)


@pytest.mark.parametrize(
    "plural, spec",
    [
        ("khchecks", WORKLOAD | {"runInterval": "2m"}),
        ("khchecks", WORKLOAD | {"runInterval": "every day", "timeout": ""}),
        ("khjobs", WORKLOAD),
        ("khjobs", WORKLOAD | {"phase": ""}),
        ("khjobs", WORKLOAD | {"phase": "Completed"}),
        ("khstates", STATE),
        ("khstates", STATE | {"LastRun": None, "khWorkload": None}),
        ("khstates", STATE | {"LastRun": "2024-01-01T00:00:00Z", "khWorkload": "KHCheck"}),
    ],
)
def test_manifests_in_v2s_style_are_kept_whole(shared_lab, plural, spec):
    assert create_strictly(shared_lab, plural, resource(plural, shared_lab.namespace, "dns", spec))["spec"] == spec


@pytest.mark.parametrize("field", STATE)
def test_a_khstate_needs_each_field_that_v2_reads(shared_lab, field):
    spec = {key: value for key, value in STATE.items() if key != field}
    with pytest.raises(ApiError, match=f"spec.{field}: Required"):
        create_strictly(shared_lab, "khstates", resource("khstates", shared_lab.namespace, "dns", spec))


def test_the_examples_are_valid(shared_lab):
    manifests = read_manifests(*(ROOT / "deploy/examples").glob("*.yaml"))
    checks = [each for each in manifests if each["kind"] == "KuberhealthyCheck"]
    assert checks
    for check in checks:
        check["metadata"]["namespace"] = shared_lab.namespace
        pod = {"metadata": check["metadata"], "spec": create_strictly(shared_lab, "khchecks", check)["spec"]["podSpec"]}
        create_strictly(shared_lab, "pods", pod)


def test_short_names_and_columns(shared_lab):
    served = shared_lab.api.call("GET", "/apis/comcast.github.io/v1")["resources"]
    short_names = {each["name"]: each["shortNames"] for each in served if "/" not in each["name"]}
    assert short_names == {"khchecks": ["khc"], "khjobs": ["khj"], "khstates": ["khs"]}

    v2.leave_state(shared_lab, "dns", 3600 * 5)
    as_table = {"Accept": "application/json;as=Table;g=meta.k8s.io;v=v1"}
    table = shared_lab.api.call("GET", path_of("khstates", shared_lab.namespace), headers=as_table)
    row = dict(zip([column["name"] for column in table["columnDefinitions"]], table["rows"][0]["cells"], strict=True))
    assert (row["OK"], row["Age LastRun"]) == ("true", "5h") and row["Age"]


def test_each_crd_fits_the_annotation_that_kubectl_apply_keeps(shared_lab):
    assert all(len(json.dumps(crd)) < 256 * 1024 for crd in shared_lab.install.crds)
