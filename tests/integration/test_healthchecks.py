"""v3's HealthCheck, on this project's CRD."""

import json

import pytest
from harness.checker_pod import report_body
from harness.lab import annotated, pod_spec
from harness.scripts import reports, silent
from harness.waiting import duration, throughout, until


@pytest.fixture(scope="module")
def replica(shared_lab):
    return shared_lab.start_settled()


@pytest.fixture
def lab(shared_lab, replica):
    return shared_lab


def detail(replica, key):
    return replica.status("/json")["CheckDetails"].get(key, {})


def test_a_run_has_v3s_pod_status_and_pages(lab, replica):
    metadata = {"labels": {"team": "a", "tier": "pod"}, "annotations": {"note": "x"}}
    lab.add_healthcheck("web", silent, podSpec={"metadata": metadata, "spec": pod_spec()}, extraLabels={"tier": "x"})
    pod = lab.await_running("web")
    labels = {"team": "a", "tier": "x", "healthcheck": "web", "kh-run-uuid": pod.uuid}
    assert pod.manifest["metadata"]["labels"] == labels
    assert pod.manifest["metadata"]["annotations"]["note"] == "x"
    assert pod.manifest["metadata"]["ownerReferences"][0]["kind"] == "HealthCheck"
    assert pod.env["KH_REPORTING_URL"].endswith(".svc.cluster.local/check")
    assert lab.status_of("web")["currentUUID"] == pod.uuid
    assert (detail(replica, "web")["currentUUID"], detail(replica, "web")["ok"]) == ("running", False)
    assert not replica.status("/json")["OK"], "as in v3, until it has a result"

    pod.report("it broke")

    status = lab.status_of("web")
    expected = {"ok": False, "errors": ["it broke"], "currentUUID": "", "failureCount": 1, "consecutiveFailures": 1}
    assert status.items() >= expected.items()
    assert status["runDuration"] > 0 and status["lastFailureUnix"] >= status["lastRunUnix"] > 0
    assert "additionalMetadata" not in status
    assert detail(replica, "web").items() >= (expected | {"podName": pod.name, "runIntervalSeconds": 3600}).items()
    assert detail(replica, "web")["nextRunUnix"] == status["lastRunUnix"] + 3600
    assert lab.shown(replica, "web")["Errors"] == ["it broke"]
    assert replica.metric("check", check="web", namespace=lab.namespace) == 0
    assert until("an Event", lambda: lab.events("web"))[0]["involvedObject"]["kind"] == "HealthCheck"
    assert not any(pod.uuid in replica.get(path).text for path in ("/", "/json", "/ui/checks", "/metrics"))


def test_check_takes_reports_by_v3s_rules(lab):
    lab.add_healthcheck("strict", silent, timeout=duration(3))
    pod = lab.await_running("strict")
    pod.ignores_sigterm = True

    assert "kh-run-uuid" in pod.post(report_body(), {}).text
    assert pod.post(json.dumps({"ok": True, "errors": ["but"]}).encode()).status == 400
    assert "timed out waiting" in lab.await_status("strict")["errors"][0]
    assert pod.post(report_body()).status == 410
    pod.delete(grace_seconds=0)
    lab.await_caches()
    assert pod.post(report_body()).status == 410


def test_either_route_takes_either_kinds_report(lab):
    lab.add_healthcheck("crossed", silent)
    pod = lab.await_running("crossed")
    pod.env["KH_REPORTING_URL"] = "/externalCheckStatus"
    other = lab.open_run("crossed-v2")
    other.env["KH_REPORTING_URL"] = "/check"

    pod.report()
    other.report()

    assert lab.status_of("crossed")["ok"] and lab.result("crossed-v2")["OK"]


def test_a_single_run_is_repeated_only_when_asked(lab):
    lab.add_healthcheck("once", singleRunOnly=True, runInterval="200ms")
    lab.await_status("once")
    lab.api.patch("healthchecks", lab.namespace, "once", {"spec": {"timeout": "9m"}})
    throughout("it has one pod", lambda: len(lab.pods("once")) == 1)

    lab.api.patch("healthchecks", lab.namespace, "once", {"metadata": annotated({"run-now": "1"})})

    assert lab.await_status("once", 2)["successCount"] == 2


def test_a_single_run_that_loses_its_pod_fails_whatever_its_threshold(lab, replica):
    lab.add_healthcheck("migration", silent, metadata=annotated({"failure-threshold": "2"}), singleRunOnly=True)
    lab.await_running("migration").delete()

    lab.await_status("migration")

    [error] = until("it is shown", lambda: detail(replica, "migration").get("errors"))
    assert error.endswith("pod deleted unexpectedly")
    assert len(lab.pods("migration")) == 1


def test_a_podspec_in_v2s_shape_says_where_its_fields_belong(lab):
    lab.add_healthcheck("misshapen", podSpec=pod_spec())

    assert "belong under spec.podSpec.spec" in lab.await_status("misshapen")["errors"][0]


def test_a_khcheck_of_the_same_name_keeps_its_key_and_its_result(lab, replica):
    def play(pod):
        reports(*["the twin fails"] * ("healthcheck" in pod.manifest["metadata"]["labels"]))(pod)

    lab.add_check("twin", play)
    lab.add_healthcheck("twin", play)
    lab.await_result("twin")
    lab.await_status("twin")
    assert not replica.lines("twin", "was deleted or evicted"), "their pods' names must not collide"

    key = f"{lab.namespace}/twin"
    until("both are shown", lambda: {key, f"{key} (HealthCheck)"} <= replica.status()["CheckDetails"].keys())
    details = replica.status()["CheckDetails"]
    assert (details[key]["OK"], details[f"{key} (HealthCheck)"]["OK"]) == (True, False)
    assert (detail(replica, key)["ok"], detail(replica, f"{key} (HealthCheck)")["ok"]) == (True, False)


def test_deleting_one_removes_v3s_finalizer_and_no_other(lab):
    def finalizers():
        return lab.api.get("healthchecks", lab.namespace, "held")["metadata"]["finalizers"]

    lab.add_healthcheck("held", metadata={"finalizers": ["kuberhealthy.io/healthcheck", "example.com/keep"]})
    lab.await_status("held")
    assert len(finalizers()) == 2

    lab.api.delete("healthchecks", lab.namespace, "held")

    until("one finalizer is left", lambda: finalizers() == ["example.com/keep"])
    lab.api.patch("healthchecks", lab.namespace, "held", {"metadata": {"finalizers": None}})


def test_the_report_of_a_deleted_one_is_refused(lab):
    lab.add_healthcheck("gone", silent)
    pod = lab.await_running("gone")
    lab.api.delete("healthchecks", lab.namespace, "gone")

    reply = pod.post(report_body())

    assert (reply.status, "was deleted" in reply.text) == (400, True)
