"""/metrics, as a real Prometheus and promtool see it."""

from harness import scripts, v2
from harness.ageing import age
from harness.prometheus import parse_exposition, require_promtool_accepts, scraping, select, value_of
from harness.waiting import throughout, until


def test_prometheus_scrapes_every_series(lab, influxd, tmp_path):
    replica = lab.start(settings=influxd.add_database(), env={"CHECK_REAPER_RUN_INTERVAL": "1s"})
    good, bad, broken, job = (f"{lab.namespace}/{name}" for name in ("good", "bad", "broken", "job"))
    with scraping(tmp_path, replica.port) as latest:
        lab.add_check("good", scripts.reports(after=0.3))
        lab.add_check("bad", scripts.reports("first"), metadata={"labels": {"kuberhealthy.io/severity": "page"}})
        lab.add_check("broken", podSpec={})
        lab.add_job("job", scripts.reports(after=0.3))
        for name in ("good", "bad", "broken", "job"):
            lab.await_result(name)
        lab.run_again("bad", scripts.reports('no "A" record', "C:\\dns\nis down"))
        until("all is scraped", lambda: value_of(latest(), "influx_points_written_total") == 10, 40)
        samples = latest()

    failing = {"status": "0", "error": "no 'A' record|C:\\dns\nis down", "severity": "page"}
    exact = [
        ("running", {"current_master": "kh-a"}, 1),
        ("cluster_state", {}, 0),
        ("check", {"check": good, "namespace": lab.namespace, "status": "1"}, 1),
        ("check", {"check": bad} | failing, 0),
        ("job", {"check": job, "namespace": lab.namespace, "status": "1"}, 1),
        ("check_consecutive_failures", {"check": bad, "severity": "page"}, 2),
        ("check_success_total", {"check": good}, 1),
        ("check_failure_total", {"check": bad}, 2),
        ("check_seconds_since_success", {"check": bad}, -1),
        ("check_execution_error", {"check": bad}, 0),
        ("check_execution_error", {"check": broken}, 1),
        ("check_stale", {"check": good}, 0),
        ("controller_leader", {}, 1),
        ("scheduler_due_checks", {}, 0),
        ("check_run_duration_seconds_count", {}, 4),
        ("check_run_duration_seconds_bucket", {"le": "+Inf"}, 4),
        ("api_requests_total", {"verb": "POST", "code": "500"}, None),
        ("influx_points_queued", {}, 0),
        ("influx_points_dropped_total", {}, 0),
        ("influx_write_errors_total", {}, 0),
        *(("reaper_deleted_pods_total", {"reason": why}, 0) for why in ("timeout", "completed", "failed", "expired")),
    ]
    assert [(name, labels, value_of(samples, name, **labels)) for name, labels, _ in exact] == exact
    assert value_of(samples, "check_duration_seconds", check=good) >= 0.3
    assert value_of(samples, "job_duration_seconds", check=job) >= 0.3
    assert value_of(samples, "check_seconds_since_success", check=good) >= 0
    assert value_of(samples, "scheduler_loop_duration_seconds") >= 0
    assert value_of(samples, "reaper_last_sweep_duration_seconds") >= 0
    assert sum(each.value for each in select(samples, "api_requests_total", code="201")) >= 4
    assert not select(samples, "check", check=job) and not select(samples, "job", check=good)

    page = replica.get("/metrics")
    assert {each.name for each in parse_exposition(page.text)} <= {each.name for each in samples}
    require_promtool_accepts(page.body)


def test_counters_are_the_same_on_every_replica_and_after_a_restart(lab):
    master, standby = lab.start("kh-a"), lab.start("kh-b")
    lab.add_check("dns")
    lab.await_result("dns")
    lab.run_again("dns", scripts.reports("down"))
    master.stop()
    master = lab.start("kh-a")
    lab.run_again("dns", scripts.reports("still down"))

    for replica in (master, standby):
        replica.await_metric("check_failure_total", 2)
        assert [replica.metric(f"check_{name}") for name in ("success_total", "consecutive_failures")] == [1, 2]
    assert [replica.metric("controller_leader") for replica in (master, standby)] == [1, 0]


def test_allowed_labels_are_added_and_replace_none_and_a_stale_check_fails(lab):
    labels = {"team.io/name": "payments", "namespace": "mine", "kuberhealthy.io/category": "net", "unlisted": "x"}
    lab.add_check("dns", metadata={"labels": labels}, runInterval="1m")
    v2.leave_state(lab, "dns", 0)
    for plural in ("khchecks", "khstates"):
        age(lab, plural, "dns", 3600)
    lab.add_operator_pod("kh-a")
    env = {"ALLOWLIST": "team.io/name,namespace,category", "DENYLIST": "category", "VALUE_MAX_LENGTH": "3"}
    standby = lab.start("kh-b", env={f"KH_PROM_LABEL_{key}": value for key, value in env.items()})

    [stale] = select(parse_exposition(standby.get("/metrics").text), "check_stale")
    assert stale.labels == {"check": f"{lab.namespace}/dns", "namespace": lab.namespace, "team_io_name": "pay"}
    assert (stale.value, standby.metric("check"), standby.metric("cluster_state")) == (1, 0, 0)


def test_pages_cause_no_api_request(lab):
    replica = lab.start()
    lab.add_job("job")
    lab.await_phase("job", "Completed")
    lab.await_caches()
    until("every pod has ended", lambda: all(pod.exited_at for pod in lab.node.pods))
    throughout("the pages answer", lambda: replica.status()["OK"], 0.5)
    before = lab.requests()

    paths = ("/", "/metrics", f"/?namespace={lab.namespace}", "/healthz", "/readyz")
    throughout("the pages answer", lambda: all(replica.get(path).status == 200 for path in paths))
    assert before and lab.requests() == before
