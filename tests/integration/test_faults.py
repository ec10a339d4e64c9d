"""Faults between the operator and a real API server, and whatever else takes a long wait."""

import contextlib
import time

from harness import scripts, web, webhook
from harness.api import Api, path_of
from harness.checker_pod import running, terminated
from harness.faults import (
    LEASE_ELECTION,
    RECOVERY_SECONDS,
    allow_leases,
    lease,
    require_no_failure,
    start_behind_relay,
    start_capped,
)
from harness.lab import annotated
from harness.overlap import overlapped
from harness.throttle import throttling
from harness.waiting import duration, stretched, throughout, until


def await_stoppage(replica, words, seconds):
    page = until(f"the page says {words!r}", lambda: not (page := replica.status())["OK"] and page, seconds)
    assert any(words in error for error in page["Errors"]), page
    replica.await_metric("running", 0)
    assert replica.metric("cluster_state") == 0
    assert replica.get("/healthz").status == 200


def await_recovery(replica):
    replica.await_ready()
    until("the page is OK again", lambda: replica.status()["OK"], RECOVERY_SECONDS)
    replica.await_metric("running", 1)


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
def test_a_long_outage_is_shown_and_fails_no_check(lab):
    (master, first), (standby, second) = start_behind_relay(lab, "kh-a"), start_behind_relay(lab, "kh-b")
    lab.add_check("often", runInterval=duration(5))
    lab.await_result("often")
    unheard = lab.open_run("unheard", timeout="45s")
    contact = time.monotonic()
    lab.await_caches()
    first.close()
    second.close()
    lab.node.scripts[lab.namespace, "unheard"] = scripts.passes
    lab.add_check("new")

    until("the master asks to be passed over", lambda: master.get("/readyz").status == 503, 35)
    assert time.monotonic() - contact >= 30
    for replica in (master, standby):
        await_stoppage(replica, "no contact with the API server", 35)
        assert time.monotonic() - contact >= 60
        assert lab.shown(replica, "often")["OK"]
    assert standby.get("/readyz").status == 200

    runs = {check: len(lab.pods(check)) for check in ("often", "unheard", "new")}
    first.open()
    second.open()
    until("overdue checks start", lambda: all(len(lab.pods(each)) > runs[each] for each in runs), RECOVERY_SECONDS)
    require_no_failure(lab, master, *runs)
    unheard.await_deletion()
    assert len(lab.pods("unheard")) == 2
    for replica in (master, standby):
        await_recovery(replica)


@overlapped
def test_a_lone_master_stays_ready_through_an_outage(lab):
    replica, relay = start_behind_relay(lab)
    lab.await_mastery()
    relay.close()
    await_stoppage(replica, "no contact with the API server", 65)
    assert replica.get("/readyz").status == 200


@overlapped
def test_having_no_master_is_shown(lab):
    began = time.monotonic()
    replica = lab.start("stranger", pod=False)
    await_stoppage(replica, "no master", 65)
    assert time.monotonic() - began >= 60
    lab.add_operator_pod("stranger")
    await_recovery(replica)


@overlapped
def test_a_watch_that_goes_silent_is_replaced(lab):
    replica, relay = start_behind_relay(lab)
    lab.await_mastery()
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


@overlapped
def test_a_revoked_permission_is_shown_and_outlived(lab):
    replica = lab.start()
    lab.await_mastery()
    lab.api.delete("rolebindings", lab.namespace, lab.home)
    until("it names what it may not read", lambda: replica.complaints("not allowed", "khchecks"), 35)
    lab.add_check("new")
    await_stoppage(replica, "forbidden", 65)
    assert len(replica.complaints("not allowed", "khchecks")) == 1

    lab.identity.grant(lab.namespace)
    lab.await_pod("new", seconds=RECOVERY_SECONDS)
    lab.await_result("new", seconds=RECOVERY_SECONDS)
    await_recovery(replica)
    require_no_failure(lab, replica, "new")


def without_patch_on_khstates(rules):
    for rule in rules:
        for resource in rule["resources"]:
            verbs = [verb for verb in rule["verbs"] if (verb, resource) != ("patch", "khstates")]
            yield rule | {"resources": [resource], "verbs": verbs}


@overlapped
def test_a_master_that_can_start_no_run_is_shown_by_every_replica(lab):
    replicas = lab.start("kh-a"), lab.start("kh-b")
    lab.await_mastery()
    before_due = time.monotonic()
    lab.add_check("dns", runInterval=duration(10))
    lab.await_result("dns")
    lab.api.patch("clusterroles", "", lab.home, {"rules": list(without_patch_on_khstates(lab.install.rules))})

    for replica in replicas:
        replica.await_metric("running", 0, 85)
        await_stoppage(replica, "has started no run", 1)
        assert time.monotonic() - before_due >= 60
        assert "cannot patch" in lab.shown(replica, "dns")["Errors"][0]
    assert len(lab.pods("dns")) == 1

    lab.api.patch("clusterroles", "", lab.home, {"rules": lab.install.rules})
    lab.await_pod("dns", 2, seconds=RECOVERY_SECONDS)
    for replica in replicas:
        await_recovery(replica)
    require_no_failure(lab, replicas[0], "dns")


@overlapped
def test_a_quiet_minute_with_nothing_due_is_no_standstill(lab):
    replica = lab.start()
    lab.add_check("hourly")
    lab.add_check("suspended", metadata=annotated({"suspend": "true"}), runInterval="1s")
    lab.open_run("slow", runInterval="1s")
    lab.await_result("hourly")
    throughout("the page is OK", lambda: replica.status()["OK"], 65)
    assert replica.metric("running") == 1


@overlapped
def test_a_429_is_waited_out_and_costs_no_check_and_no_lease(lab):
    # Longer than the Lease's renew deadline.
    pause = 12
    allow_leases(lab)
    with throttling(lab) as throttle:
        replica = lab.start(env=LEASE_ELECTION, kubeconfig=throttle.kubeconfig)
        pod = lab.open_run("under-way")
        held = lease(lab)
        throttle.retry_after, refused_at = pause, time.time()
        lab.add_check("new")
        replica.await_metric("api_requests_total", 1, code="429")
        pod.report()

        assert not lab.pods("new"), "the report did not wait for another check's 429"
        assert lab.await_pod("new", seconds=30).created_at >= refused_at + pause
        require_no_failure(lab, replica, "under-way", "new")
        assert len(lab.pods("under-way")) == len(lab.pods("new")) == 1
        assert not replica.lines("could not renew") and replica.metric("controller_leader") == 1
        assert lease(lab)["acquireTime"] == held["acquireTime"] and lease(lab)["renewTime"] > held["renewTime"]
        replica.stop()


@overlapped
def test_a_429_on_a_jobs_pod_does_not_come_out_of_its_timeout(lab):
    with throttling(lab) as throttle:
        throttle.retry_after, throttle.path_end = 14, "/pods"
        replica = lab.start(kubeconfig=throttle.kubeconfig)
        lab.add_job("migration", timeout="12s")

        pod = lab.await_pod("migration", seconds=60)

        assert throttle.retry_after == 0 and pod.deadline > pod.created_at
        assert lab.await_result("migration")["OK"]
        replica.stop()


def beside_a_sidecar(reports):
    def script(pod):
        pod.start()
        if reports:
            pod.report()
        pod.show("Running", terminated(0 if reports else 7), proxy=running())

    return script


@overlapped
def test_an_injected_sidecar_that_never_exits_holds_nothing_up(lab):
    replica = lab.start_settled()
    with webhook.admission(lab, webhook.injection({"name": "proxy", "image": "proxy"})):
        lab.add_check("passing", beside_a_sidecar(reports=True), runInterval=duration(3))
        lab.add_check("crashing", beside_a_sidecar(reports=False))

        assert "code 7" in lab.await_execution_error("crashing")
        lab.await_pod("passing", 2, seconds=25)
    for pod in (lab.pods("passing")[0], lab.pods("crashing")[0]):
        assert [each["name"] for each in pod.manifest["spec"]["containers"]] == ["main", "proxy"]
        pod.await_deletion()
    require_no_failure(lab, replica, "passing")


@overlapped
def test_a_webhook_that_refuses_the_pod_is_quoted(lab):
    replica = lab.start()
    with webhook.admission(lab, webhook.refusal("images must be signed")):
        lab.add_check("dns")
        error = lab.await_execution_error("dns")
    assert error.startswith("failed to create pod for checker: ") and "images must be signed" in error
    replica.await_metric("check_failure_total", 1, check=f"{lab.namespace}/dns")


@overlapped
def test_a_required_webhook_that_never_answers_is_named(lab):
    replica = lab.start()
    with webhook.admission(lab, None, failurePolicy="Fail", timeoutSeconds=2):
        lab.add_check("dns")
        error = lab.await_execution_error("dns", seconds=100)
    assert error.startswith("failed to create pod for checker: ") and "policy.example.com" in error
    assert replica.get("/readyz").status == 200


@overlapped
def test_an_optional_webhook_that_never_answers_only_delays_the_run(lab):
    replica = lab.start()
    with webhook.admission(lab, None, failurePolicy="Ignore"):
        lab.add_check("dns")
        lab.await_result("dns", seconds=RECOVERY_SECONDS)
    require_no_failure(lab, replica, "dns")
    throughout("it ran once", lambda: len(lab.pods("dns")) == 1)
