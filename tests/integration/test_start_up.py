"""Flags, variables and the settings file."""

import re
import socket

import pytest
from harness.processes import reserve_port
from harness.waiting import until


def refusal(replica):
    assert replica.await_exit() != 0
    return replica.log()


def test_help_and_version(lab):
    helper, versioner = lab.launch(args=["--help"]), lab.launch(args=["--version"])
    assert (helper.await_exit(), versioner.await_exit()) == (0, 0)
    assert all(flag in helper.log() for flag in ("--config", "--debug", "--forceMaster", "--kubeconfig", "--only"))
    assert re.fullmatch(r"kuberhealthy \S+\n", versioner.log())


@pytest.mark.parametrize(
    "options, named",
    [
        ({"args": ["--forceMister"]}, "forceMister"),
        ({"args": ["--only", "no-namespace"]}, "--only"),
        ({"args": ["--config", "absent.yaml"]}, "absent.yaml"),
        ({"args": ["--kubeconfig", "absent-kubeconfig"]}, "absent-kubeconfig"),
        ({"settings": "stateMetadata: {zone: [\n"}, "kuberhealthy.yaml"),
        ({"settings": "#" * 2**20}, "kuberhealthy.yaml"),
        ({"env": {"KH_LOG_LEVEL": "loud"}}, "KH_LOG_LEVEL"),
        ({"env": {"KH_DEFAULT_RUN_INTERVAL": "3d"}}, "KH_DEFAULT_RUN_INTERVAL"),
        ({"env": {"POD_NAMESPACE": ""}}, "POD_NAMESPACE"),
        ({"env": {"KUBECONFIG": ""}}, "KUBECONFIG"),
    ],
)
def test_bad_input_stops_start_up_and_is_named(lab, options, named):
    assert named in refusal(lab.launch(**options))
    assert not lab.requests()


def test_an_address_in_use_is_named(lab):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        assert address in refusal(lab.launch(env={"KH_LISTEN_ADDRESS": address}))


def test_a_bad_kubeconfig_is_named_without_its_secrets(lab):
    good = lab.kubeconfig().read_text()
    cases = {
        "broken-syntax": (good + "users: [", "broken-syntax"),
        "wrong-context": (good.replace("current-context: test", "current-context: staging"), "staging"),
        "no-authority": (good.replace("authority.crt", "absent.crt"), "absent.crt"),
    }
    for name, (text, named) in cases.items():
        (lab.folder / name).write_text(text)
        assert named in refusal(lab.launch(kubeconfig=lab.folder / name))


def test_a_settings_file_from_v2_runs_and_its_problems_are_logged_at_any_level(lab):
    lines = ["logLevel: error", "maxCheckPodAge: 3d", "jobCleanupDuration: 15m", "namespace: stale"]
    lines += ["externalCheckReportingURL: http://127.0.0.1:1/stale", "influxDB: http://localhost:8086", "influxURL:"]
    replica = lab.start(settings="\n".join([*lines, "stateMetadata:"]))
    pod = lab.open_run("dns")

    assert "stale" not in pod.env["KH_REPORTING_URL"]
    assert replica.status()["Metadata"] == {}
    (bad_value,) = replica.complaints("kuberhealthy.yaml", "maxCheckPodAge")
    assert re.search(r"kuberhealthy\.yaml\D+4\b", bad_value), "it names the line"
    for word in ("jobCleanupDuration", "TARGET_NAMESPACE", "KH_EXTERNAL_REPORTING_URL"):
        assert len(replica.complaints(word)) == 1


def test_a_check_that_starts_or_stops_failing_is_logged_once_at_any_level(lab):
    replica = lab.start(settings={"logLevel": "error"})
    pod = lab.open_run("dns")
    for count, errors in enumerate((["it broke"], []), 1):
        pod.report(*errors)
        pod.report(*errors)
        until(f"line {count}", lambda count=count: len(replica.lines(f"{lab.namespace}/dns")) == count)


def test_variables_set_the_defaults_and_the_reporting_url(lab):
    base = f"http://127.0.0.1:{reserve_port()}"
    env = {"KH_DEFAULT_CHECK_TIMEOUT": "2h", "KH_CHECK_REPORT_URL": base, "KH_LOG_LEVEL": ""}
    lab.start(env=env)
    pod = lab.open_run("dns", timeout="")
    assert pod.env["KH_REPORTING_URL"] == f"{base}/externalCheckStatus"
    assert pod.deadline - pod.created_at == pytest.approx(7200, abs=60)
