"""A reader of the page knows the uuids of closed runs, and must gain nothing by that."""

import contextlib
import socket
import time

from harness import scripts, web
from harness.checker_pod import report_body
from harness.faults import start_behind_relay
from harness.lab import pod_spec
from harness.waiting import until


def fail_and_close(lab, replica):
    """Returns the uuid that the page then shows, and a time at which the run was open."""
    pod = lab.await_running("shop")
    pod.report("it broke")
    was_open = str(int(time.time() * 1000) + 100)
    pod.exit()
    return until("the page shows its uuid", lambda: lab.shown(replica, "shop").get("uuid")), was_open


def test_a_relayed_time_is_believed_from_a_replica_alone(lab):
    replica = lab.start()
    lab.add_check("shop", scripts.silent)
    for name, address, spec in (("kh-b", "127.2.0.1", {}), ("kh-c", "127.2.0.2", {"hostNetwork": True})):
        lab.add_operator_pod(name, **spec)
        lab.api.patch("pods", lab.home, f"{name}/status", {"status": {"podIP": address, "podIPs": [{"ip": address}]}})
    uuid, was_open = fail_and_close(lab, replica)

    def post_from(address):
        headers = {"kh-run-uuid": uuid, "kh-relayed": was_open}
        return web.request(replica.port, "POST", "/externalCheckStatus", report_body(), headers, address).status

    assert post_from("127.0.0.1") == post_from("127.2.0.2") == 400
    assert lab.errors("shop") == ["it broke"]
    assert post_from("127.2.0.1") == 200
    assert lab.result("shop")["OK"]


def test_the_address_of_a_pod_on_the_hosts_network_does_not_name_its_run(lab):
    lab.start()
    pod = lab.open_run("shop", podSpec=pod_spec(hostNetwork=True))

    reply = pod.post(report_body(), headers={})

    assert reply.status == 400 and "kh-run-uuid" in reply.text and not lab.result("shop")
    pod.report("it broke")
    assert lab.errors("shop") == ["it broke"]


def test_a_request_that_began_while_the_run_was_open_cannot_name_it_later(lab):
    replica = lab.start()
    lab.open_run("shop")
    with socket.create_connection(("127.0.0.1", replica.port)) as early:
        early.sendall(b"POST /externalCheckStatus HTTP/1.1\r\n")
        uuid, _ = fail_and_close(lab, replica)
        early.sendall(b"kh-run-uuid: %s\r\nContent-Length: 11\r\n\r\n%s" % (uuid.encode(), b'{"OK":true}'))
        assert early.recv(12) == b"HTTP/1.1 400"
    assert lab.errors("shop") == ["it broke"]


def test_a_replica_that_has_just_started_knows_that_a_run_is_closed(lab):
    first = lab.start()
    lab.open_run("shop")
    uuid, _ = fail_and_close(lab, first)

    reply = web.request(lab.start("kh-b").port, "POST", "/externalCheckStatus", report_body(), {"kh-run-uuid": uuid})

    assert reply.status == 400 and lab.errors("shop") == ["it broke"]


def test_a_body_is_passed_on_as_it_came(lab):
    body = b'{ "ok": true, "Metrics": {"depth": 7} }'
    with socket.create_server(("127.0.0.1", 0)) as service:
        service.settimeout(30)
        url = f"http://127.0.0.1:{service.getsockname()[1]}/externalCheckStatus"
        replica, link = start_behind_relay(lab, env={"KH_EXTERNAL_REPORTING_URL": url})
        pod = lab.open_run("shop")
        link.close()
        with contextlib.closing(web.connect(replica.port)) as checker:
            checker.request("POST", "/externalCheckStatus", body, {"kh-run-uuid": pod.uuid})
            with service.accept()[0] as copy, copy.makefile("rb") as stream:
                while stream.readline().strip():
                    pass
                assert stream.read(len(body)) == body
                copy.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
                assert web.read_reply(checker).status == 200
