"""Cluster DNS stops, and checks must still be heard."""

import contextlib

import pytest
from e2e.checks import check, report
from e2e.cluster import WAIT_SECONDS
from harness.waiting import until

VALUES = {"builtinChecks": True, "check": {"dnsInternal": {"enabled": True}}}
DNS_CHECK = "dns-status-internal"


@contextlib.contextmanager
def dns_stopped(cluster):
    coredns = cluster.call("run", "pgrep", "--exact", "coredns").strip()
    cluster.call("run", "kill", "-STOP", coredns)
    try:
        yield
    finally:
        cluster.call("run", "kill", "-CONT", coredns)


def run_again(cluster, operator, name):
    before = operator.result(name)["LastRun"]
    cluster.kubectl("annotate", "--overwrite", "khcheck", name, f"kuberhealthy.io/run-now={before}")
    return until(f"{name} runs", lambda: (now := operator.details(name))["LastRun"] != before and now, WAIT_SECONDS)


def test_the_dns_check_fails_with_its_own_error_and_others_go_on_passing(cluster, operator):
    cluster.apply(check("needs-no-dns", report(with_uuid=False)))
    assert operator.result(DNS_CHECK)["OK"] and operator.result("needs-no-dns")["OK"]

    with dns_stopped(cluster):
        [error] = run_again(cluster, operator, DNS_CHECK)["Errors"]
        assert error.startswith("kubernetes.default does not resolve")
        assert run_again(cluster, operator, "needs-no-dns")["OK"]


@pytest.mark.parametrize("errors", [[], ["é" * 4000, "second"]])
def test_a_report_that_cannot_be_delivered_is_read_from_the_pod(cluster, operator, errors):
    name = f"undelivered-{len(errors)}"
    manifest = check(name, "") | {"spec": cluster.get("khcheck", DNS_CHECK)["spec"] | {"timeout": "25s"}}
    pod = manifest["spec"]["podSpec"]
    pod["hostAliases"] = [{"ip": "127.0.0.1", "hostnames": ["kuberhealthy.kuberhealthy.svc.cluster.local"]}]
    pod["containers"][0]["args"] = ["report", *([f"--error={error}" for error in errors] or ["--ok"])]
    cluster.apply(manifest)

    result = operator.result(name)

    assert result["OK"] == (not errors), result
    assert all(each.startswith("éé") and each.endswith("termination message]") for each in result["Errors"])


def test_the_address_of_a_service_that_was_made_again_mends_itself(cluster, operator):
    old = cluster.get("service", "kuberhealthy")
    network, host = old["spec"]["clusterIP"].rsplit(".", 1)
    address = f"{network}.{251 if host == '250' else 250}"
    metadata = {key: old["metadata"][key] for key in ("name", "labels", "annotations")}
    cluster.kubectl("delete", "service", "kuberhealthy")
    cluster.apply(old | {"metadata": metadata, "spec": old["spec"] | {"clusterIP": address, "clusterIPs": [address]}})
    operator.port = cluster.forward("kuberhealthy")
    until("both replicas know", lambda: operator.log().count(f"at {address}") == 2, WAIT_SECONDS)

    cluster.apply(check("after", report()))

    assert operator.result("after")["OK"]
    assert cluster.pods("kuberhealthy-check-name=after")[0]["spec"]["hostAliases"][0]["ip"] == address
