"""Both replicas lose the API server, while the kubelet and kube-proxy act on their readiness."""

import contextlib

from e2e.checks import check, report
from e2e.cluster import WAIT_SECONDS
from harness.waiting import until


@contextlib.contextmanager
def cut_off(cluster, replicas):
    addresses = ",".join(replica["status"]["podIP"] for replica in replicas)
    rule = ("INPUT", "--source", addresses, "--protocol", "tcp", "--dport", "6443", "--jump", "DROP")
    cluster.call("run", "iptables", "--wait", "--insert", *rule)
    try:
        yield
    finally:
        cluster.call("run", "iptables", "--wait", "--delete", *rule)


def test_the_service_answers_while_both_replicas_are_cut_off(cluster, operator):
    def ready():
        return {
            pod["metadata"]["name"] for pod in operator.replicas() if pod["status"]["containerStatuses"][0]["ready"]
        }

    def stoppage():
        try:
            page = operator.page()
        except ConnectionError as error:
            raise AssertionError("the Service did not answer") from error
        assert page["CheckDetails"]["kuberhealthy/before"]["OK"], page
        return not page["OK"] and page["Errors"]

    cluster.apply(check("before", report()))
    operator.result("before")
    until("both replicas show it", lambda: all(operator.details("before") for _ in range(20)))
    master, standby = sorted(until("both are ready", lambda: len(names := ready()) == 2 and names, WAIT_SECONDS))

    with cut_off(cluster, operator.replicas()):
        cluster.apply(check("meanwhile", report()))
        [error] = until("the page says so", stoppage, WAIT_SECONDS)
        assert "no contact with the API server" in error
        assert ready() == {standby}

    assert operator.result("meanwhile")["OK"]
    until("both are ready again", lambda: ready() == {master, standby}, WAIT_SECONDS)
    until("the page is OK again", lambda: operator.page()["OK"], WAIT_SECONDS)
