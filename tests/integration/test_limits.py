"""Each limit, on one replica under a memory cap. The 120 s of an idle connection are in test_connections.py."""

import contextlib
import http.client
import json
import os
import resource
import socket
import time
import uuid

import pytest
from harness.checker_pod import report_body
from harness.faults import start_capped
from harness.lab import SETTINGS_FILE
from harness.waiting import stretched, until

KIB, MIB = 2**10, 2**20
# A look at whether its pod is terminating, the write, an Event, and the check's status.
REQUESTS_FOR_A_FAILURE = 4
POST = b"POST /externalCheckStatus HTTP/1.1\r\nHost: kuberhealthy\r\n"


@pytest.fixture(scope="module")
def lab(shared_lab):
    start_capped(shared_lab)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    yield shared_lab
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.fixture
def replica(lab):
    return lab.replicas[0]


@pytest.fixture
def pod(lab):
    return lab.open_run(f"check-{len(lab.node.pods)}")


@pytest.fixture
def send(replica):
    """Opens a connection that lasts until the test ends, and sends as much as the server takes."""
    with contextlib.ExitStack() as connections:

        def connect(*pieces):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", replica.port), stretched(30)))
            with contextlib.suppress(ConnectionError):
                for piece in pieces:
                    connection.sendall(piece)
            return connection

        yield connect


def answer(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()


def assert_refused(reply, status, limit):
    assert reply[0] == status and limit in reply[1], reply


def assert_a_report_gets_in(lab, pod):
    pod.report("heard")
    assert lab.errors(pod.check) == ["heard"]


def test_a_body_of_1_mib(send, pod):
    assert pod.post(report_body().ljust(MIB)).status == 200
    assert_refused(answer(send(POST, b"Content-Length: %d\r\n\r\n" % (MIB + 1))), 413, "1 MiB")


@pytest.mark.parametrize(
    "header, piece",
    [
        (b"Content-Length: %d" % (256 * MIB), b" " * MIB),
        (b"Transfer-Encoding: chunked", b"8000\r\n%32768s\r\n" % b"" * 32),
    ],
    ids=["sized", "chunked"],
)
def test_an_upload_larger_than_memory_is_not_kept(lab, send, pod, header, piece):
    assert_refused(answer(send(POST, header, b"\r\n\r\n", *[piece] * 256)), 413, "1 MiB")
    assert_a_report_gets_in(lab, pod)


def test_unfinished_bodies_larger_than_memory_are_not_kept(lab, send, pod):
    uploads = [send(POST, b"Content-Length: %d\r\n\r\n" % MIB, b" " * (MIB - 1)) for _ in range(200)]
    assert_a_report_gets_in(lab, pod)
    assert any(status == 503 and "16 MiB" in text for status, text in map(answer, uploads))


def test_a_header_of_16_kib(send):
    def request_of(size):
        return b"GET /healthz HTTP/1.1\r\nHost: kuberhealthy\r\nPadding: ".ljust(size - 4, b"x") + b"\r\n\r\n"

    assert answer(send(request_of(16 * KIB)))[0] == 200
    assert_refused(answer(send(request_of(16 * KIB + 1))), 431, "16 KiB")
    assert_refused(answer(send(POST, b"A: b\r\n" * 100_000)), 431, "16 KiB")


def test_json_64_deep(pod):
    def post_nested(depth):
        reply = pod.post(b'{"OK": true, "Extra": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}")
        return reply.status, reply.text

    assert post_nested(64)[0] == 200
    assert_refused(post_nested(65), 400, "64")
    assert_refused(post_nested(500_000), 400, "64")


def test_10_s_to_send_a_request_however_it_trickles(send):
    began = time.monotonic()
    mute, stalled, trickling = send(), send(POST, b"Content-Length: 2\r\n\r\n{"), send(POST, b"Padding: ")
    trickling.settimeout(0.5)

    def is_answered():
        trickling.sendall(b"x")
        with contextlib.suppress(TimeoutError):
            return trickling.recv(1, socket.MSG_PEEK)

    until("the slow request is refused", is_answered, 20)
    assert time.monotonic() - began >= 10
    for connection in (trickling, mute, stalled):
        assert_refused(answer(connection), 408, "10s")


@pytest.mark.parametrize("opening", [b"", POST, b"GET /healthz HTTP/1.1\r\n\r\n"], ids=["mute", "slow", "idle"])
def test_1000_connections_keep_no_report_out_and_cost_the_api_server_nothing(lab, replica, send, pod, opening):
    before = len(lab.requests())
    for _ in range(1000):
        send(opening)
    assert_a_report_gets_in(lab, pod)
    assert replica.get("/readyz").status == 200
    # Lists come by the clock: of finished pods, and of resources that may yet be installed.
    assert len([each for each in lab.requests()[before:] if each.verb != "list"]) <= REQUESTS_FOR_A_FAILURE


def test_past_1024_connections_the_slowest_makes_room(lab, send, pod):
    connections = [send(POST) for _ in range(1100)]
    assert_a_report_gets_in(lab, pod)
    assert_refused(answer(connections[0]), 408, "1024 connections")


def test_a_flood_of_unknown_uuids_keeps_no_report_out_and_spares_the_api_server(lab, send, pod):
    def stranger():
        return send(POST + f"kh-run-uuid: {uuid.uuid4()}\r\nContent-Length: 11\r\n\r\n".encode() + b'{"OK":true}')

    waves = 3
    reasons = {400: "uuid", 503: "256 from unknown runs", 408: "1024 connections"}
    before, began = len(lab.requests()), time.monotonic()
    for wave in range(waves):
        strangers = [stranger() for _ in range(1500)]
        pod.report(f"heard in wave {wave}")
        assert lab.errors(pod.check) == [f"heard in wave {wave}"]
        for connection in strangers:
            with connection:
                status, text = answer(connection)
                assert status in reasons and reasons[status] in text, (status, text)

    # One search a second serves all the strangers together.
    assert len(lab.requests()) - before <= waves * REQUESTS_FOR_A_FAILURE + (time.monotonic() - began) + 1


def test_a_failure_of_1_mib_is_cut_and_stored(lab, pod):
    body = json.dumps({"OK": False, "Errors": ["x" * 5000] * 20 + ["y"] * 180_000}).encode().replace(b"xx", b"\xffx", 1)
    assert pod.post(body).status == 200
    errors = lab.errors(pod.check)
    sizes = [len(error.encode()) for error in errors]
    assert len(sizes) <= 100 and max(sizes) <= 4 * KIB and sum(sizes) <= 64 * KIB
    assert errors[0].startswith("\ufffdx")


def test_a_settings_file_larger_than_memory_is_refused_and_the_last_good_one_stays(lab, replica, pod):
    os.truncate(replica.folder / SETTINGS_FILE, 1024 * MIB)
    until("it names the limit", lambda: replica.complaints("last good settings", f"{MIB} bytes"))
    os.truncate(replica.folder / SETTINGS_FILE, 0)
    assert_a_report_gets_in(lab, pod)
