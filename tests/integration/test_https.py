"""The HTTPS listener."""

import contextlib
import http.client
import shutil
import socket
import ssl

from harness import web
from harness.checker_pod import report_body
from harness.processes import reserve_port
from harness.waiting import until


def variables(pair, port):
    files = {"KH_TLS_CERT_FILE": str(pair.certificate), "KH_TLS_KEY_FILE": str(pair.key)}
    return files | {"KH_LISTEN_ADDRESS_TLS": f"127.0.0.1:{port}"}


def connect(lab, port):
    trust = ssl.create_default_context(cafile=lab.plane.authority.certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=30)
    connection.connect()
    return contextlib.closing(connection)


def served_name(lab, port):
    with connect(lab, port) as connection:
        return connection.sock.getpeercert()["subject"][0][0][1]


def test_it_serves_every_route_and_follows_a_rotation(lab):
    port = reserve_port()
    pair = lab.plane.authority.issue(lab.folder / "served", "/CN=first")
    replica = lab.start(env=variables(pair, port))
    pod = lab.open_run("dns")
    errors = [f"{number} " + "x" * 4000 for number in range(15)]

    with socket.create_connection(("127.0.0.1", port)) as plain, connect(lab, port) as connection:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
        connection.request("POST", "/check", report_body(*errors), {"kh-run-uuid": pod.uuid})
        assert web.read_reply(connection).status == 200

        renewed = lab.plane.authority.issue(lab.folder / "renewed", "/CN=second")
        shutil.copy(renewed.certificate, pair.certificate)
        until("half a rotation is refused", lambda: replica.complaints("keeping the last good TLS certificate"))
        assert served_name(lab, port) == "first"
        shutil.copy(renewed.key, pair.key)
        until("the new certificate is served", lambda: served_name(lab, port) == "second")

        connection.request("GET", "/")
        assert web.read_reply(connection).json()["Errors"] == errors


def test_an_unusable_certificate_stops_start_up(lab):
    pair = lab.plane.authority.issue(lab.folder / "served", "/CN=first")
    pair.certificate.write_text("not a certificate")

    replica = lab.launch(env=variables(pair, reserve_port()))

    assert replica.await_exit() == 1
    assert replica.complaints("served.crt", "is not a certificate")
