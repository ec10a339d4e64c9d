"""/api/*: whose permissions it acts with, its parameters, and logs."""

import contextlib
import threading

import pytest
from harness import web
from harness.kubelet import serving_logs
from harness.lab import pod_spec
from harness.scripts import by_hand, reports
from harness.waiting import throughout, until

PATCH = {"apiGroups": ["comcast.github.io"], "resources": ["khchecks"], "verbs": ["patch"]}
EVENTS = {"apiGroups": [""], "resources": ["events"], "verbs": ["list"]}
LOGS = {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}


def target(lab, route, check, query=""):
    return f"/api/{route}?namespace={lab.namespace}&healthcheck={check}{query}"


def call(lab, replica, route, check="dns", query="", token=None, **headers):
    token = lab.plane.admin_token if token is None else token
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    method = "POST" if route == "run" else "GET"
    return web.request(replica.port, method, target(lab, route, check, query), headers=headers)


@contextlib.contextmanager
def following(lab, replica, pod):
    with contextlib.closing(web.connect(replica.port)) as connection:
        headers = {"Authorization": f"Bearer {lab.plane.admin_token}"}
        connection.request("GET", target(lab, "logs/stream", pod.check, f"&pod={pod.name}"), headers=headers)
        with connection.getresponse() as response:
            yield response


def test_the_callers_own_permissions_decide(lab):
    lab.start()
    standby = lab.start("kh-b")
    lab.add_check("dns", reports("no such host"))
    until("an Event", lambda: lab.events("dns"))
    lab.await_caches()
    pod = f"&pod={lab.pods('dns')[0].name}"
    nobody = lab.token_for()

    with serving_logs(lab, lambda exchange: exchange.answer(200, b"<b>" + exchange.path.encode())):
        for route, query in (("run", ""), ("events", ""), ("logs", pod), ("logs/stream", pod)):
            codes = [call(lab, standby, route, "dns", query, token).status for token in ("", "wrong", nobody)]
            assert codes == [401, 401, 403], route
        log = call(lab, standby, "logs", "dns", pod, lab.token_for(LOGS))
    assert (log.status, log.headers["Content-Type"]) == (200, "text/plain; charset=utf-8")
    assert log.text == f"<b>/containerLogs/{lab.namespace}/{lab.pods('dns')[0].name}/main"
    [event] = call(lab, standby, "events", token=lab.token_for(EVENTS)).json()
    assert (event["reason"], event["type"], event["message"]) == ("Failing", "Warning", "is failing: no such host")
    assert len(lab.pods("dns")) == 1
    assert call(lab, standby, "run", token=lab.token_for(PATCH)).status == 202
    lab.await_pod("dns", 2)
    assert not standby.complaints("API server"), "a caller's bad token is no outage"


def test_the_operators_certificate_is_not_lent_to_a_caller(lab):
    pair = lab.plane.authority.issue(lab.folder / "root", "/O=system:masters/CN=root")
    user = {"client-certificate": str(pair.certificate), "client-key": str(pair.key)}
    replica = lab.start(kubeconfig=lab.kubeconfig(user))
    lab.add_check("dns")
    lab.await_caches()

    assert [call(lab, replica, "events", token=token).status for token in ("wrong", lab.token_for())] == [401, 403]


def test_what_cannot_be_done_is_refused_by_name(lab):
    replica = lab.start()
    pod = lab.open_run("dns")
    other = lab.open_run("other")
    lab.add_check("unplaced", by_hand, podSpec=pod_spec(nodeName=None))
    lab.add_job("once")
    lab.await_result("once")
    lab.api.create("pods", {"metadata": {"name": "database", "namespace": lab.namespace}, "spec": pod_spec()})

    for route, check, query, status, words in (
        ("run", "dns", "", 409, "already running"),
        ("run", "once", "", 409, "only once"),
        ("run", "absent", "", 404, "no check"),
        ("run", "dns", "&kind=healthcheck", 404, "no check"),
        ("run", "", "", 400, "healthcheck is missing"),
        ("run", "dns", "&kind=pod", 400, "parameter kind"),
        ("events", "dns%2Ctype%3DWarning", "", 400, "parameter healthcheck"),
        ("logs", "dns", "", 400, "pod is missing"),
        ("logs", "dns", "&pod=..%2Fsecrets", 400, "parameter pod"),
        ("logs", "dns", f"&pod={pod.name}&container=a%26previous", 400, "parameter container"),
        ("logs", "dns", f"&pod={other.name}", 403, "does not belong"),
        ("logs/stream", "unplaced", f"&pod={lab.await_pod('unplaced').name}", 400, "no node yet"),
        ("logs", "dns", "&pod=database", 403, "does not belong"),
        ("logs", "dns", "&pod=absent", 404, "not found"),
    ):
        reply = call(lab, replica, route, check, query)
        assert (reply.status, words in reply.text) == (status, True), (route, check, query, reply.text)
    assert call(lab, replica, "run", token=lab.token_for()).status == 403
    assert replica.get(target(lab, "run", "dns")).status == 405
    assert "annotations" not in lab.api.get("khchecks", lab.namespace, "dns")["metadata"]

    lab.reconfigure(replica, {"apiAccess": "off"})
    assert call(lab, replica, "events").status == 403


@pytest.mark.open_api
def test_when_open_anyone_but_another_site_may_start_a_run(lab):
    replica = lab.start(settings={"apiAccess": "open"})
    lab.add_healthcheck("dns")
    lab.await_status("dns")

    for foreign in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert call(lab, replica, "run", token="", **foreign).status == 403
    assert call(lab, replica, "events", token="").json() == []
    assert call(lab, replica, "run", token="", Origin=f"http://127.0.0.1:{replica.port}").status == 202
    lab.await_status("dns", 2)


def test_a_slow_reader_holds_the_log_back_and_loses_none_of_it(lab):
    replica = lab.start()
    pod = lab.open_run("dns")
    piece, pieces = b"x" * 65535 + b"\n", 2048
    written = []

    def write(exchange):
        exchange.send_response(200)
        exchange.end_headers()
        for _ in range(pieces):
            written.append(exchange.wfile.write(piece))

    def stalled():
        count = len(written)
        with contextlib.suppress(AssertionError):
            throughout("no more is taken", lambda: len(written) == count, 1)
            return True

    with serving_logs(lab, write), following(lab, replica, pod) as response:
        until("the source is held back", stalled)
        # What was taken lies in the sockets of three connections.
        assert len(written) < pieces / 2
        assert sum(map(len, iter(lambda: response.read(1 << 20), b""))) == len(piece) * pieces


def test_a_node_that_never_answers_does_not_hold_a_place_for_ever(lab):
    replica = lab.start()
    pod = lab.open_run("dns")

    with serving_logs(lab, lambda exchange: exchange.rfile.read()):
        assert call(lab, replica, "logs/stream", "dns", f"&pod={pod.name}").status == 504


def test_a_reader_that_leaves_closes_the_stream_upstream(lab):
    replica = lab.start()
    pod = lab.open_run("dns")
    closed = threading.Semaphore(0)

    def write_one_line(exchange):
        exchange.send_response(200)
        exchange.end_headers()
        exchange.wfile.write(b"hello\n")
        with contextlib.suppress(OSError):
            exchange.rfile.read()
        closed.release()

    with serving_logs(lab, write_one_line):
        # More than may be open at once, so each must have given its place back.
        for _ in range(40):
            with following(lab, replica, pod) as response:
                assert response.readline() == b"hello\n"
            until("the kubelet is let go", lambda: closed.acquire(timeout=0.05))
        with following(lab, replica, pod) as response:
            response.readline()
            replica.stop()
