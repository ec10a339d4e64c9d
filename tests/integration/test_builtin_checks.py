"""The built-in checks that need no node, and `kuberhealthy report`. tests/e2e runs all of them as pods."""

import json
import signal
import socket
import threading
import time

import pytest
from harness.certificates import Authority
from harness.commands import begin, errors_of, finish, kuberhealthy, report_of
from harness.lab import pod_spec
from harness.processes import reserve_port
from harness.servers import serving
from harness.waiting import stretched, throughout, timestamp, until


def site(exchange):
    if exchange.path.startswith("/moved"):
        exchange.answer(302, Location="./a/../page?a=1")
    elif exchange.path.startswith("/page"):
        exchange.answer(200, b"x" * 1_000_000 + b"needle " + exchange.command.encode() + exchange.body)
    else:
        exchange.answer(503, b"sorry")


@pytest.mark.parametrize(
    "name, variables, words",
    [
        ("http", {}, "CHECK_URL is not set"),
        ("http", {"CHECK_URL": "shop"}, "CHECK_URL is not an http"),
        ("http", {"CHECK_URL": "http://127.0.0.1:1", "COUNT": "many"}, 'COUNT is "many"'),
        ("http", {"TARGET_URL": "http://127.0.0.1:1"}, "TARGET_STRING is not set"),
        ("dns", {}, "HOSTNAME is not set"),
        ("dns", {"HOSTNAME": socket.gethostname()}, "HOSTNAME is not set to a name"),
        ("dns", {"HOSTNAME": "127.0.0.77"}, "not an address or a URL"),
        ("network-connection", {"CONNECTION_TARGET": "db://me:secret@localhost:1"}, "TARGET is unusable; expected"),
        ("network-connection", {"CONNECTION_TARGET": "tcp://localhost"}, "expected tcp://host:port"),
        ("ssl-expiry", {"DOMAIN_NAME": "localhost", "PORT": "443"}, "DAYS is not set"),
        ("ssl-expiry", {"DOMAIN_NAME": "localhost:443", "PORT": "443"}, "with no port"),
        ("probes", {}, "set one of the variables PROBES and PROBES_FILE"),
        ("probes", {"PROBES_FILE": "/absent"}, "No such file"),
        ("pod-status", {}, "SKIP_DURATION is not set"),
        ("pod-restarts", {}, "found no cluster"),
        ("deployment", {"TOLERATIONS": "a=b:Never"}, "the variable TOLERATIONS"),
        ("daemonset", {"NODE_SELECTOR": "linux"}, "the variable NODE_SELECTOR"),
    ],
)
def test_a_missing_or_odd_variable_is_named(name, variables, words):
    [error] = errors_of(name, **variables)

    assert words in error


def test_http_judges_status_and_content():
    with serving(site) as port:
        url = f"http://127.0.0.1:{port}"
        assert errors_of("http", CHECK_URL=f"{url}/moved", TARGET_STRING="needle GET", TIMEOUT_DURATION="0s") == []
        assert errors_of("http", CHECK_URL=f"{url}/moved", EXPECTED_STATUS_CODE=302) == []
        assert errors_of("http", CHECK_URL=f"{url}/page", REQUEST_TYPE="PUT", TARGET_STRING="PUT{}") == []
        assert errors_of("http", TARGET_URL=url, TARGET_STRING="sorry") == []
        missing = errors_of("http", TARGET_URL=f"{url}/page", TARGET_STRING="pin")
        down = errors_of("http", CHECK_URL=f"http://me:secret@127.0.0.1:{port}/a b?key=secret", COUNT=0)

    assert missing == [f'GET {url}: the body does not contain "pin"']
    assert down == [f"GET {url}: the status is 503, not 200"]


@pytest.mark.parametrize("percent, expected", [(50, []), (75, ["2 of 4 requests failed"])])
def test_http_needs_a_share_of_its_requests(percent, expected):
    statuses = iter([200, 500, 200, 500])
    with serving(lambda exchange: exchange.answer(next(statuses))) as port:
        errors = errors_of("http", CHECK_URL=f"http://127.0.0.1:{port}", COUNT=4, PASSING_PERCENT=percent)

    assert [error.split("(")[1].rstrip(")") for error in errors] == expected


@pytest.mark.parametrize("scheme, kind", [("tcp", socket.SOCK_STREAM), ("udp", socket.SOCK_DGRAM)])
def test_a_connection_can_be_required_or_forbidden(scheme, kind):
    def errors(port, unreachable):
        target = f"{scheme}://127.0.0.1:{port}"
        return errors_of("network-connection", CONNECTION_TARGET=target, CONNECTION_TARGET_UNREACHABLE=unreachable)

    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if scheme == "tcp":
            listener.listen()
        opened, closed = listener.getsockname()[1], reserve_port()

        assert (errors(opened, "false"), errors(closed, "true")) == ([], [])
        assert errors(closed, "") == [f"{scheme}://127.0.0.1:{closed} cannot be reached: Connection refused"]
        assert "though CONNECTION_TARGET_UNREACHABLE is true" in errors(opened, "true")[0]


def test_a_connection_can_be_confined_to_one_family_of_addresses():
    with serving(site) as port:
        assert errors_of("network-connection", CONNECTION_TARGET=f"tcp4://127.0.0.1:{port}") == []
        [error] = errors_of("network-connection", CONNECTION_TARGET=f"tcp6://127.0.0.1:{port}")

    assert error.endswith("it has no address of that family")


def test_a_certificate_must_verify_and_last(tmp_path):
    def errors(port, **variables):
        return errors_of("ssl-expiry", **{"DOMAIN_NAME": "localhost", "PORT": port, "DAYS": 1} | variables)

    authority = Authority(tmp_path / "authority")
    with serving(site, authority.issue(tmp_path / "site", "/CN=site", days=10)) as port, serving(site) as plain:
        assert errors(port, SSL_CERT_FILE=authority.certificate) == []
        assert errors(port, INSECURE="true") == []
        assert "does not verify: unable to get local issuer" in errors(port)[0]
        assert errors(port, INSECURE="true", DAYS=10)[0].endswith("in less than 10 days")
        assert errors(plain)[0].startswith(f"localhost:{plain} cannot be reached: the TLS handshake failed")


def test_a_handshake_verifies_against_the_given_authority_alone(tmp_path):
    def errors(**variables):
        return errors_of("ssl-handshake", DOMAIN_NAME="localhost", PORT=port, SELF_SIGNED="true", **variables)

    own, other = Authority(tmp_path / "own"), Authority(tmp_path / "other")
    with serving(site, own.issue(tmp_path / "site", "/CN=site")) as port:
        assert errors(CA_FILE=own.certificate) == errors(SSL_CERT_FILE=own.certificate) == []
        assert "does not verify" in errors()[0]
        assert "does not verify" in errors(CA_FILE=other.certificate, SSL_CERT_FILE=own.certificate)[0]
        assert "no certificate in PEM form" in errors(CA_FILE=tmp_path / "own.key")[0]


def test_checks_report_their_numbers(tmp_path):
    authority = Authority(tmp_path / "authority")
    with serving(site, authority.issue(tmp_path / "site", "/CN=site", days=10)) as port:
        trust = {"SSL_CERT_FILE": authority.certificate}
        http = report_of("http", CHECK_URL=f"https://localhost:{port}/moved", **trust)["Metrics"]
        expiry = report_of("ssl-expiry", DOMAIN_NAME="localhost", PORT=port, DAYS=30, **trust)["Metrics"]
        connection = report_of("network-connection", CONNECTION_TARGET=f"127.0.0.1:{port}")["Metrics"]

    phases = [http[f"{phase}_seconds"] for phase in ("dns", "connect", "tls", "first_byte")]
    assert min(phases) > 0 and sum(phases) < http["duration_seconds"]
    assert (http["status"], http["requests_failed"], http["certificate_days"]) == (200, 0, 9)
    assert expiry["certificate_days"] == 9
    assert connection["duration_seconds"] > 0


def add_pod(lab, name, status, **labels):
    metadata = {"name": name, "namespace": lab.namespace, "labels": labels}
    pod = lab.api.create("pods", {"metadata": metadata, "spec": pod_spec()})
    lab.api.patch("pods", lab.namespace, f"{name}/status", {"status": status})
    return pod


def test_pod_status_names_old_pods_that_are_stuck(lab):
    add_pod(lab, "fine", {"phase": "Running"})
    add_pod(lab, "evicted", {"phase": "Failed", "reason": "Evicted"})
    add_pod(lab, "checker", {"phase": "Failed"}, app="kuberhealthy-check")
    place = {"TARGET_NAMESPACE": lab.namespace, "KUBECONFIG": lab.admin_kubeconfig()}

    assert errors_of("pod-status", SKIP_DURATION="10m", **place) == []
    assert errors_of("pod-status", SKIP_DURATION="0s", **place) == [f"pod {lab.namespace}/evicted is Failed: Evicted"]
    [error] = errors_of("pod-status", SKIP_DURATION="0s", KUBECONFIG=lab.kubeconfig({"token": lab.token_for()}))
    assert error.startswith("cannot list pods: pods is forbidden")


def test_pod_status_quotes_the_kubelet_but_not_what_a_hook_printed(lab):
    for name, reason in (("hook", "PostStartHookError"), ("image", "ErrImagePull")):
        state = {"waiting": {"reason": reason, "message": "words"}}
        add_pod(
            lab, name, {"phase": "Pending", "containerStatuses": [{"name": "main", "image": "check", "state": state}]}
        )

    errors = errors_of(
        "pod-status", SKIP_DURATION="0s", TARGET_NAMESPACE=lab.namespace, KUBECONFIG=lab.admin_kubeconfig()
    )

    assert [error.split(" is Pending: ")[1] for error in errors] == ["PostStartHookError", "ErrImagePull: words"]


def test_pod_restarts_tells_a_loop_from_old_restarts(lab):
    def restarted(times, seconds_ago, ran=30):
        span = {"startedAt": timestamp(seconds_ago + ran), "finishedAt": timestamp(seconds_ago)}
        last = {"terminated": {"exitCode": 3} | span}
        return {"containerStatuses": [{"name": "main", "image": "check", "restartCount": times, "lastState": last}]}

    def back_off(name, uid):
        target = {"kind": "Pod", "namespace": lab.namespace, "name": name, "uid": uid}
        event = {"type": "Warning", "reason": "BackOff", "count": 11, "involvedObject": target}
        lab.api.create("events", {"metadata": {"generateName": "e", "namespace": lab.namespace}} | event)

    add_pod(lab, "looping", restarted(11, 60))
    add_pod(lab, "recovered", restarted(50, 3600))
    add_pod(lab, "rebooted", restarted(50, 60, ran=86400))
    back_off("recovered", "an earlier pod of that name")
    back_off("young", add_pod(lab, "young", restarted(4, 5))["metadata"]["uid"])
    place = {"POD_NAMESPACE": lab.namespace, "KUBECONFIG": lab.admin_kubeconfig()}

    assert [error.removeprefix(f"pod {lab.namespace}/") for error in errors_of("pod-restarts", **place)] == [
        "looping is crash-looping: container main has restarted 11 times, last with exit code 3",
        "young is crash-looping: it has 11 BackOff events",
    ]
    assert errors_of("pod-restarts", MAX_FAILURES_ALLOWED=11, **place) == []


def test_daemonset_expects_a_pod_on_the_nodes_that_it_tolerates(lab):
    def unready(**variables):
        usual = {"KUBECONFIG": lab.admin_kubeconfig(), "POD_NAMESPACE": lab.namespace, "PAUSE_CONTAINER_IMAGE": "pause"}
        usual |= {"NODE_SELECTOR": f"lab={lab.namespace}", "KH_CHECK_RUN_DEADLINE": int(time.time() + stretched(12))}
        [error] = errors_of("daemonset", **usual | variables)
        return [name for name in taints if f"{lab.namespace}-{name} (it has no pod" in error]

    taints = {"plain": [], "gpu": [{"key": "gpu", "value": "a", "effect": "NoSchedule"}]}
    taints["draining"] = [{"key": "node.kubernetes.io/drain", "effect": "NoExecute"}]
    for name, own in taints.items():
        metadata = {"name": f"{lab.namespace}-{name}", "labels": {"lab": lab.namespace}}
        lab.api.create("nodes", {"metadata": metadata, "spec": {"taints": own}})
        lab.api.patch("nodes", "", metadata["name"], {"spec": {"taints": own}})

    assert unready(ALLOWED_TAINTS="node.kubernetes.io/drain:NoExecute") == ["plain", "gpu"]
    assert unready(TOLERATIONS="node.kubernetes.io/drain,gpu=b:NoSchedule") == ["plain", "draining"]
    assert lab.api.call("GET", f"/apis/apps/v1/namespaces/{lab.namespace}/daemonsets")["items"] == []


def test_a_checks_objects_are_removed_through_an_outage_and_past_a_refusal(lab):
    def deployments():
        return lab.api.call("GET", f"/apis/apps/v1/namespaces/{lab.namespace}/deployments")["items"]

    verbs = ["create", "get", "list"]
    token = lab.token_for(
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": [*verbs, "delete"]},
        {"apiGroups": [""], "resources": ["services", "pods"], "verbs": verbs},
    )
    relay, _ = lab.relay()
    relay.open()
    kubeconfig = lab.kubeconfig({"token": token}, {"server": f"https://127.0.0.1:{relay.port}"})
    variables = {"KUBECONFIG": kubeconfig, "CHECK_NAMESPACE": lab.namespace, "CHECK_IMAGE": "web"}
    running = begin("check", "deployment", env=variables)
    until("it has made both", lambda: deployments() and lab.names("services"))

    relay.close()
    throughout("it waits for the API server", lambda: running.poll() is None, 8)
    relay.open()
    running.send_signal(signal.SIGTERM)

    assert "cannot delete service" in finish(running).out
    assert deployments() == []


def test_a_name_that_another_check_is_about_to_free_is_waited_for(lab):
    theirs = {"metadata": {"name": "deployment-svc", "namespace": lab.namespace}, "spec": {"ports": [{"port": 80}]}}
    lab.api.create("services", theirs)
    variables = {"KUBECONFIG": lab.admin_kubeconfig(), "CHECK_NAMESPACE": lab.namespace, "CHECK_IMAGE": "web"}
    running = begin("check", "deployment", env=variables)
    until("it has begun", lambda: lab.api.call("GET", f"/apis/apps/v1/namespaces/{lab.namespace}/deployments")["items"])
    throughout("it waits", lambda: running.poll() is None)

    lab.api.delete("services", lab.namespace, "deployment-svc")

    until("it has made its own", lambda: lab.names("services"))
    running.send_signal(signal.SIGTERM)
    assert "did not make" not in finish(running).out


def test_a_result_is_reported_before_the_deadline_and_never_after_sigterm():
    heard, asked, over = [], threading.Event(), threading.Event()

    def hang_or_hear(exchange):
        if exchange.command == "GET":
            asked.set()
            over.wait()
        else:
            heard.append((json.loads(exchange.body), time.time()))
            exchange.answer(200)

    with serving(hang_or_hear) as port:
        variables = dict.fromkeys(("CHECK_URL", "KH_REPORTING_URL"), f"http://127.0.0.1:{port}/")
        stopped = begin("check", "http", env=variables)
        assert asked.wait(stretched(15))
        stopped.send_signal(signal.SIGTERM)
        assert (finish(stopped).code, heard) == (1, [])
        deadline = int(time.time() + stretched(5))
        assert kuberhealthy("check", "http", env=variables | {"KH_CHECK_RUN_DEADLINE": deadline}).code == 0
        over.set()

    [(report, arrived)] = heard
    assert report == {"OK": False, "Errors": [f"timed out while asking http://127.0.0.1:{port}"]}
    assert arrived < deadline + 2


def test_report_retries_until_it_is_stored_or_refused():
    statuses, heard = iter([503, 500, 200, 200, 400]), []

    def hear(exchange):
        heard.append((exchange.path, exchange.headers["kh-run-uuid"], json.loads(exchange.body)))
        exchange.answer(next(statuses), b"the run is over")

    with serving(hear) as port:
        env = {"KH_REPORTING_URL": f"http://127.0.0.1:{port}/check", "KH_RUN_UUID": "run"}
        assert kuberhealthy("report", "--error", 'a "b"\nc', "--error", "[d,e]", env=env).code == 0
        assert kuberhealthy("report", "--ok", env=env).code == 0
        refused = kuberhealthy("report", "--error", "", env=env)
        assert [kuberhealthy("report", *flags, env=env).code for flags in ((), ("--ok", "--error=x"))] == [2, 2]

    assert heard[:3] == [("/check", "run", {"OK": False, "Errors": ['a "b"\nc', "[d,e]"]})] * 3
    assert [report["OK"] for _, _, report in heard[3:]] == [True, False]
    assert (refused.code, "the run is over" in refused.err) == (1, True)
    assert "KH_REPORTING_URL is not set" in kuberhealthy("report", "--ok").err
