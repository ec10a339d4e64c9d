"""Checks as real containers, reporting through cluster DNS and the Service."""

import json

import pytest
from e2e.checks import check, report
from e2e.cluster import WAIT_SECONDS
from harness.tools import ROOT
from harness.waiting import until


@pytest.mark.parametrize("named_by", ["uuid", "address"])
def test_a_passing_report_is_shown(cluster, operator, named_by):
    name = f"by-{named_by}"
    cluster.apply(check(name, report(with_uuid=named_by == "uuid")))

    result = operator.result(name)

    assert (result["OK"], result["Errors"], result["Node"]) == (True, [], "node1")
    assert result["AuthoritativePod"] in {replica["metadata"]["name"] for replica in operator.replicas()}
    assert cluster.get("khstate", name)["spec"]["LastRun"] == result["LastRun"]


def test_a_failing_report_is_shown(cluster, operator):
    cluster.apply(check("failing", report('disk "a" is full', "so is b")))

    result = operator.result("failing")

    assert (result["OK"], result["Errors"]) == (False, ['disk "a" is full', "so is b"])
    until("the page as a whole shows it", lambda: "so is b" in operator.page()["Errors"])


def test_a_crash_shows_its_exit_code_and_message(cluster, operator):
    cluster.apply(check("crashing", "echo out of cheese >/dev/termination-log; exit 42"))

    result = operator.result("crashing")

    assert result["OK"] is False
    [error] = result["Errors"]
    assert error.startswith("Check execution error: kuberhealthy/crashing: ")
    assert "code 42" in error
    assert "out of cheese" in error


def test_an_image_that_cannot_be_pulled_fails_and_leaves_no_pod(cluster, operator):
    cluster.apply(check("no-image", report(), image="localhost/absent:1"))

    result = operator.result("no-image")

    assert result["OK"] is False
    [error] = result["Errors"]
    assert "error when waiting for pod to start: ErrImagePull" in error
    assert "localhost/absent:1" in error
    until("its pod is removed", lambda: not cluster.pods("kuberhealthy-check-name=no-image"), WAIT_SECONDS)


def test_the_examples_do_what_they_say(cluster, operator):
    cluster.kubectl("apply", "--recursive", "--filename", str(ROOT / "deploy/examples"))

    names = [each["metadata"]["name"] for each in cluster.get("khchecks,healthchecks")["items"]]
    errors = {name: operator.result(name)["Errors"] for name in names}

    assert errors == {
        "api-certificate": [],
        "api-reachable": [],
        "dns-resolves": [],
        "missing-service": ["the Service shop.kuberhealthy has no address in DNS"],
        "nightly-volume": [],
        "pod-starts": [],
        "probes": [],
        "status-page": [],
    }
    assert cluster.get("khstate", "dns-resolves")["spec"]["OK"], "its threshold would hide one failure on the page"
    jobs = until("the job is shown", lambda: operator.page()["JobDetails"], WAIT_SECONDS)
    assert jobs["kuberhealthy/after-install"]["OK"]


def test_an_edited_configmap_sends_results_to_influxdb(cluster, operator):
    def points():
        query = 'q=SELECT * FROM "by-exit-code.kuberhealthy"'
        reply = cluster.call("run", "curl", "--silent", "http://127.0.0.1:8086/query?db=kuberhealthy", "--data", query)
        return json.loads(reply)["results"][0].get("series")

    cluster.call("influxdb")
    plain = check("by-exit-code", "echo out of cheese >/dev/termination-log; exit 1", interval="10s")
    plain["metadata"]["annotations"] = {"kuberhealthy.io/result-from": "exit-code"}
    cluster.apply(plain)

    [series] = until("InfluxDB has a point", points, 2 * WAIT_SECONDS)
    assert series["values"][0][1:] == ["out of cheese", "by-exit-code", "kuberhealthy", 0]
