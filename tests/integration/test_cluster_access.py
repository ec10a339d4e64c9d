"""Credentials, what is asked of the API server, and what happens when it cannot answer."""

import base64
import collections
import json
import sys

import pytest
from harness import scripts
from harness.certificates import Authority
from harness.lab import pod_spec
from harness.waiting import duration, throughout, until


def assert_runs_a_check(lab, **options):
    lab.add_check("dns")
    lab.start(**options)
    assert lab.await_result("dns")["OK"]


def assert_alive_but_not_ready(replica):
    page = replica.get("/")
    assert (page.status, page.json()["OK"]) == (503, False)
    assert (replica.get("/healthz").status, replica.get("/readyz").status) == (200, 503)


def encoded(file):
    return base64.b64encode(file.read_bytes()).decode()


@pytest.mark.parametrize("form", ["files", "data"])
def test_a_client_certificate(lab, form):
    pair = lab.plane.authority.issue(lab.folder / "client", f"/CN={lab.identity.user}")
    lab.secrets += [pair.key.read_text().splitlines()[1], encoded(pair.key)]
    if form == "files":
        kubeconfig = lab.kubeconfig({"client-certificate": "client.crt", "client-key": "client.key"})
    else:
        user = {"client-certificate-data": encoded(pair.certificate), "client-key-data": encoded(pair.key)}
        trust = {"certificate-authority": "", "certificate-authority-data": encoded(lab.plane.authority.certificate)}
        kubeconfig = lab.kubeconfig(user, trust)
    assert_runs_a_check(lab, kubeconfig=kubeconfig, args=["--debug"])


def test_an_exec_plugin_is_asked_again_only_when_its_token_is_refused(lab):
    calls, version = lab.folder / "calls", "client.authentication.k8s.io/v1"
    program = """
import json, os, pathlib, sys
calls = pathlib.Path(sys.argv[1])
token = os.environ["TOKEN"] if calls.exists() else "an-expired-token"
with calls.open("a") as log:
    log.write(os.environ["KUBERNETES_EXEC_INFO"].strip() + "\\n")
print(json.dumps({"apiVersion": sys.argv[2], "kind": "ExecCredential", "status": {"token": token}}))
"""
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", program, str(calls), version]}
    plugin |= {"env": [{"name": "TOKEN", "value": lab.identity.token}], "interactiveMode": "Never"}
    lab.secrets.append("an-expired-token")

    assert_runs_a_check(lab, kubeconfig=lab.kubeconfig({"exec": plugin}), args=["--debug"])
    assert [json.loads(line)["kind"] for line in calls.read_text().splitlines()] == ["ExecCredential"] * 2


@pytest.mark.parametrize("given", [{}, {"SSL_CERT_FILE": "/etc/company/authorities.pem"}])
def test_an_exec_plugin_trusts_the_authorities_that_the_user_named(lab, given):
    seen, version = lab.folder / "seen", "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": lab.identity.token}})
    script = 'echo "${SSL_CERT_FILE-unset}" >"$1"; echo "$2"'
    plugin = {"apiVersion": version, "command": "/bin/sh", "args": ["-c", script, "sh", str(seen), answer]}
    lab.start(kubeconfig=lab.kubeconfig({"exec": plugin}), env=given)
    assert seen.read_text().strip() == given.get("SSL_CERT_FILE", "unset")


def test_the_kubeconfig_flag_outranks_the_variable(lab):
    (lab.folder / "token").write_text(lab.identity.token + "\n")
    flagged = lab.kubeconfig({"tokenFile": "token"})
    assert_runs_a_check(lab, kubeconfig=lab.kubeconfig({"token": "wrong"}), args=["--kubeconfig", str(flagged)])


def test_refused_credentials_and_an_untrusted_server_are_explained(lab):
    lab.secrets.append("a-mistyped-token")
    stranger = Authority(lab.folder / "stranger").certificate
    refused = lab.launch("kh-a", kubeconfig=lab.kubeconfig({"token": "a-mistyped-token"}))
    distrustful = lab.launch("kh-b", kubeconfig=lab.kubeconfig(cluster={"certificate-authority": str(stranger)}))

    until("the refusal is logged", lambda: refused.complaints("401") or refused.complaints("Unauthorized"))
    until("the certificate is blamed", lambda: distrustful.complaints("certificate"))
    assert_alive_but_not_ready(refused)
    assert_alive_but_not_ready(distrustful)
    assert not lab.requests()


def test_an_unreachable_api_server_is_said_once_and_retried(lab):
    relay, kubeconfig = lab.relay()
    lab.add_operator_pod("kh-a")
    lab.add_check("dns")
    replica = lab.launch(kubeconfig=kubeconfig)

    until("it says so", lambda: replica.complaints())
    throughout("it says so once", lambda: len(replica.complaints()) == 1, 3)
    assert replica.complaints(f"127.0.0.1:{relay.port}")
    assert_alive_but_not_ready(replica)

    relay.open()
    replica.await_ready()
    assert lab.await_result("dns")["OK"]
    until("the page shows it", lambda: lab.shown(replica, "dns"))

    relay.close()
    throughout("the page is served from memory", lambda: lab.shown(replica, "dns")["OK"])
    assert replica.get("/healthz").status == 200


def test_a_missing_crd_is_said_once_and_retried(lab):
    crds = {crd["spec"]["names"]["plural"]: crd for crd in lab.install.crds}
    lab.plane.set_crds([crds["khstates"]])
    lab.add_operator_pod("kh-a")
    replica = lab.launch()

    until("it tries again", lambda: sum(request.resource == "khchecks" for request in lab.requests()) >= 3, 30)
    assert len(replica.complaints("khchecks")) == 1
    assert replica.complaints("khchecks", "CRD")

    lab.plane.set_crds([crds["khstates"], crds["khchecks"]])
    lab.add_check("dns")
    replica.await_ready(45)
    assert lab.await_result("dns", seconds=45)["OK"], "checks run though the CRD of jobs is still missing"


def test_a_target_namespace_confines_the_operator(lab):
    lab.identity.grant()
    elsewhere = lab.add_namespace("elsewhere")
    lab.add_check("ignored", namespace=elsewhere)

    assert_runs_a_check(lab)
    assert not lab.state("ignored", elsewhere)
    asked = {request.namespace for request in lab.plane.requests_of(lab.identity.user) if request.resource}
    assert asked == {lab.home, lab.namespace}


def test_a_passing_run_costs_four_requests_at_most_and_a_page_none(lab):
    replica = lab.start()
    lab.await_mastery()
    before = len(lab.requests())
    lab.add_check("often", scripts.reports(after=0.3), runInterval=duration(1))

    def read_pages_and_count_runs():
        for path in ("/", "/metrics", "/healthz", "/readyz"):
            assert replica.get(path).status == 200
        return len(lab.pods("often")) > 5

    until("five runs", read_pages_and_count_runs)
    replica.stop()
    runs = len(lab.pods("often"))
    asked = collections.Counter((request.resource, request.verb) for request in lab.requests()[before:])
    assert asked.pop(("pods", "create")) == runs
    assert asked.pop(("pods", "delete"), 0) <= runs
    assert sum(asked.pop(("khstates", verb), 0) for verb in ("create", "patch")) <= 2 * runs
    assert asked.pop(("khchecks", "patch")) <= 2, "a status for the check and one for the marker, and none for a run"
    assert not asked


def test_the_debug_log_holds_no_secret(lab):
    lab.secrets += ["influx-password", "influx-token", "database-password"]
    container = {"name": "main", "image": "check", "env": [{"name": "PASSWORD", "value": "database-password"}]}
    replica = lab.start(
        settings={"influxPassword": "influx-password"}, env={"KH_INFLUX_TOKEN": "influx-token"}, args=["-d"]
    )
    pod = lab.open_run("database", podSpec=pod_spec(containers=[container]))
    pod.report("it broke")

    until("the run is logged", lambda: replica.lines("database", "it broke"))
    # Whoever knows an open run's uuid can report in its name.
    assert not [secret for secret in (*lab.secrets, pod.uuid) if secret in replica.log()]
