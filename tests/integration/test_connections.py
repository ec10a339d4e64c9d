"""Connections that are idle or go silent, and a change of token or of address family."""

import contextlib
import time

from harness import web
from harness.api import Api, path_of
from harness.faults import (
    RECOVERY_SECONDS,
    require_no_failure,
    start_behind_relay,
    start_capped,
)
from harness.overlap import overlapped
from harness.waiting import stretched, until


@overlapped
def test_an_idle_connection_is_closed_after_120_s(lab):
    with contextlib.closing(web.connect(start_capped(lab).port)) as connection:
        asked = time.monotonic()
        connection.request("GET", "/healthz")
        assert web.read_reply(connection).status == 200
        connection.sock.settimeout(120 + stretched(15))
        notice = connection.sock.makefile("rb").read().decode()

    assert time.monotonic() - asked >= 120
    assert notice.startswith("HTTP/1.1 408") and "idle" in notice and "2m" in notice


@overlapped
def test_a_watch_that_goes_silent_is_replaced(lab):
    replica, relay = start_behind_relay(lab)
    lab.await_mastery()
    # A request that meets the silence first would have the watches replaced, with no outage to log.
    lab.await_caches()
    until("no request is under way", lambda: not any("requests_in_flight{" in line for line in replica.metrics()))
    relay.silence()
    lab.add_check("new")

    lab.await_pod("new", seconds=RECOVERY_SECONDS)
    require_no_failure(lab, replica, "new")
    assert replica.complaints("cannot use the API server")


@overlapped
def test_a_report_is_stored_though_its_connection_goes_silent(lab):
    replica, relay = start_behind_relay(lab)
    pod = lab.open_run("dns")
    relay.silence()

    pod.report()
    assert lab.result("dns")["OK"] and lab.pods("dns") == [pod]
    lab.add_check("new")
    lab.await_pod("new", seconds=RECOVERY_SECONDS)
    require_no_failure(lab, replica, "dns")


@overlapped
def test_a_rotated_token_is_picked_up(lab):
    secret = lab.api.create("secrets", {"metadata": {"name": "binding", "namespace": lab.home}})["metadata"]
    bound = {
        "spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": "binding", "uid": secret["uid"]}}
    }
    old = lab.api.call("POST", path_of("serviceaccounts", lab.home, "kuberhealthy/token"), bound)["status"]["token"]
    lab.secrets.append(old)
    (lab.folder / "token").write_text(old)
    replica = lab.start(kubeconfig=lab.kubeconfig({"tokenFile": "token"}), args=["--debug"])
    pod = lab.open_run("under-way")

    (lab.folder / "next").write_text(lab.identity.token)
    (lab.folder / "next").rename(lab.folder / "token")
    lab.api.delete("secrets", lab.home, "binding")
    holder = Api(lab.plane.port, lab.plane.authority.certificate, old)
    until("the old token is void", lambda: not holder.attempt("GET", path_of("pods", lab.home), tolerate=(401,)), 30)

    pod.report()
    lab.add_check("new")
    require_no_failure(lab, replica, "under-way", "new")


@overlapped
def test_an_api_server_at_an_ipv6_address(lab):
    relay, _ = lab.relay()
    relay.open(ipv6=True)
    lab.add_check("dns")
    lab.start(kubeconfig=lab.kubeconfig(cluster={"server": f"https://[::1]:{relay.port}"}))
    assert lab.await_result("dns")["OK"]
