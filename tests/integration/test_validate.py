"""`kuberhealthy validate`, which needs no cluster."""

import json

import pytest
import yaml
from harness.chart import render
from harness.commands import kuberhealthy
from harness.tools import ROOT

CHECK = """\
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: dns
  annotations:
    kuberhealthy.io/failure-threshold: "3"
spec:
  runInterval: 2m
  timeout: 90s
  podSpec:
    containers:
      - name: main
        image: dns:1
        env:
          - {name: PORT, value: "53"}
"""
SUMMARY = "-: KuberhealthyCheck dns runs every 2m0s, with a timeout of 1m30s\n"


def validate(text, *flags):
    return kuberhealthy("validate", *flags, "-", stdin=text)


def test_what_the_project_ships_is_valid():
    examples = kuberhealthy("validate", "--strict", *sorted((ROOT / "deploy/examples").rglob("*.yaml")))
    chart = validate(yaml.safe_dump_all(render({"check": {"storage": {"enabled": True}}})), "--strict")

    assert (examples.code, chart.code) == (0, 0), examples.out + chart.out
    assert "HealthCheck kuberhealthy/status-page runs" in examples.out and "the settings are usable" in chart.out


@pytest.mark.parametrize(
    "text",
    [
        CHECK,
        "\ufeff" + CHECK.replace("\n", "\r\n"),
        "# a comment\n---\n---\nkind: Namespace\n---\n" + CHECK.replace("2m", "'2m' # often") + "...\n",
        CHECK.replace("  timeout: 90s", "  <<: &usual {timeout: 90s}\n  extraLabels:"),
        yaml.safe_dump({"kind": "List", "items": [yaml.safe_load(CHECK)]}, default_flow_style=True),
    ],
)
def test_messy_files_read_as_the_clean_one(text):
    assert validate(text).out == SUMMARY


@pytest.mark.parametrize(
    "old, new, finding",
    [
        ("github.io/v1", "github.io/v2", "-:1: error: apiVersion must be comcast.github.io/v1"),
        ("KuberhealthyCheck", "KuberHealthyCheck", "-:1: error: kind is"),
        ("name: dns", "name: DNS", "-:4: error: metadata.name"),
        ('"3"', "3", "-:6: error: metadata.annotations.kuberhealthy.io/failure-threshold must be text"),
        ('"3"', "many", "-:6: error: annotation kuberhealthy.io/failure-threshold"),
        ("runInterval", "interval", "-:8: error: spec.interval is not a field"),
        ("90s", "1d", '-:9: error: spec.timeout is "1d"'),
        ("containers", "container", "-:10: error: spec.podSpec.containers"),
        ("image", "picture", "-:12: error: spec.podSpec.containers[0].image is missing"),
        ('"53"', "53", "-:15: error: spec.podSpec.containers[0].env[0].value must be text"),
        ("  timeout: 90s", "  timeout: a: b", "-:9: error: "),
        ("comcast.github.io/v1\nkind: KuberhealthyCheck", "kuberhealthy.github.io/v2\nkind: HealthCheck", "-:10: "),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, finding):
    outcome = validate(CHECK.replace(old, new))

    assert (outcome.code, outcome.out[: len(finding)]) == (1, finding)


@pytest.mark.parametrize("text", ["", "# nothing\n", CHECK.split("\n", 2)[2]])
def test_what_is_empty_or_has_no_kind_fails(text):
    assert validate(text).code == 1


def test_settings_are_judged_alone_and_inside_a_configmap():
    alone = validate("logLevel: info\nmaxCheckPodAge: 3d\n")
    inside = validate("kind: ConfigMap\ndata:\n  kuberhealthy.yaml: |\n    logLevel: info\n    maxCheckPodAge: 3d\n")

    assert (alone.code, inside.code) == (1, 1)
    assert alone.out.startswith("-:2: error: maxCheckPodAge") and inside.out.startswith("-:5: error: maxCheckPodAge")
    assert [validate("maxCheckPods: 4\n", *flags).code for flags in ((), ("--strict",))] == [0, 1]


def test_an_unreadable_file_fails_and_the_others_are_still_read(tmp_path):
    outcome = kuberhealthy("validate", tmp_path / "absent.yaml", "-", stdin=CHECK)

    assert (outcome.code, "No such file" in outcome.out, outcome.out.endswith(SUMMARY)) == (1, True, True)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("runInterval", "runIntervall"),
        ("runInterval", "interval"),
        ("timeout", "timeOut"),
        ("annotations", "anotations"),
        ("containers", "contianers"),
        ("env", "evn"),
        ("value", "vaule"),
        ("KuberhealthyCheck", "KuberHealthyCheck"),
        ("kuberhealthy.io/failure-threshold", "kuberhealthy.io/failure-treshold"),
        ("kuberhealthy.io/failure-threshold", "kuberhealty.io/failure-threshold"),
        ("kuberhealthy.io/failure-threshold", "comcast.github.io/failureThreshold"),
    ],
)
def test_a_slip_is_named_with_the_right_spelling(right, wrong):
    outcome = validate(CHECK.replace(right, wrong), "--strict")
    assert outcome.code == 1
    assert any(wrong in line and line.endswith(f"did you mean {right}?") for line in outcome.out.splitlines()), outcome


@pytest.mark.parametrize("form", ["documents", "list"])
def test_a_file_of_10000_checks(form):
    items = {"kind": "List", "items": [yaml.safe_load(CHECK)] * 10000}
    outcome = validate("---\n".join([CHECK] * 10000) if form == "documents" else json.dumps(items, indent=4))
    assert (outcome.code, outcome.out) == (0, SUMMARY * 10000)
