"""Checks as real containers, reporting through cluster DNS and the Service."""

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
    cluster.kubectl("apply", "--filename", str(ROOT / "deploy/examples"))

    names = [each["metadata"]["name"] for each in cluster.get("khchecks")["items"]]
    errors = {name: operator.result(name)["Errors"] for name in names}

    assert errors == {
        "api-reachable": [],
        "missing-service": ["the Service shop.kuberhealthy has no address in DNS"],
        "pod-starts": [],
    }
