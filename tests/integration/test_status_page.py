"""The status page, the probes and the metrics."""

import json
import re

from harness import scripts, v2, web
from harness.waiting import until

PAGE_KEYS = ["OK", "Errors", "CheckDetails", "JobDetails", "CurrentMaster", "Metadata"]
DETAIL_KEYS = ["OK", "Errors", "RunDuration", "Namespace", "Node", "LastRun", "AuthoritativePod", "uuid"]


def test_the_page_of_an_empty_cluster(lab):
    replica = lab.start()
    replica.await_master("kh-a")
    reply = replica.get("/")

    expected = dict(zip(PAGE_KEYS, [True, [], {}, {}, "kh-a", {}], strict=True))
    assert reply.text.rstrip("\n") == json.dumps(expected, indent=2)
    assert reply.headers.get_content_type() == "application/json"
    assert replica.get("/any/other/path").body == reply.body
    assert web.request(replica.port, "POST", "/", b'{"OK": true}').status == 400
    assert replica.get("/healthz").text.strip() == "OK"


def test_results_of_all_namespaces_are_shown_and_can_be_filtered(lab):
    team_a, team_b = lab.add_namespace("a"), lab.add_namespace("b")
    lab.add_check("dns", scripts.reports("it broke", "badly"), team_b)
    lab.add_check("dns", scripts.reports(by_address=True), team_a)
    lab.add_check("api", scripts.passes, team_a)
    settings = {"stateMetadata": {"region": "eu", "shard": 7, "live": True}}
    replica = lab.start(settings=settings, env={"TARGET_NAMESPACE": ""})
    until("three results", lambda: len(replica.status()["CheckDetails"]) == 3)

    text = replica.get("/").text
    page = json.loads(text)
    assert text.rstrip("\n") == json.dumps(page, indent=2)
    assert list(page) == PAGE_KEYS
    assert (page["OK"], page["Errors"], page["JobDetails"]) == (False, ["it broke", "badly"], {})
    assert page["Metadata"] == {"region": "eu", "shard": "7", "live": "true"}
    assert list(page["CheckDetails"]) == [f"{team_a}/api", f"{team_a}/dns", f"{team_b}/dns"]
    for key, details in page["CheckDetails"].items():
        namespace, check = key.split("/")
        assert list(details) == DETAIL_KEYS
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", details["LastRun"])
        assert details.items() >= {"Namespace": namespace, "Node": "node-1", "AuthoritativePod": "kh-a"}.items()
        state = lab.result(check, namespace)
        assert all(details[field] == state[field] for field in DETAIL_KEYS if field != "uuid")

    for query, passing, count in [
        (f"{team_a},,other", True, 2),
        (f"{team_a}%2C{team_b}", False, 3),
        ("other", True, 0),
    ]:
        filtered = replica.status(f"/?namespace={query}")
        assert (filtered["OK"], not filtered["Errors"], len(filtered["CheckDetails"])) == (passing, passing, count)


def test_a_check_is_hidden_until_its_first_result_and_an_open_runs_uuid_always(lab):
    replicas = [lab.start("kh-a"), lab.start("kh-b")]

    def assert_secret(pod):
        lab.await_caches()
        assert not any(pod.uuid in each.get(path).text for each in replicas for path in ("/", "/metrics"))

    first = lab.open_run("dns")
    assert_secret(first)
    assert lab.state("dns")["spec"].items() >= {"OK": True, "Errors": [], "AuthoritativePod": ""}.items()
    assert not any(lab.shown(each, "dns") for each in replicas)

    first.report()
    assert_secret(first)
    assert all(lab.shown(each, "dns")["OK"] for each in replicas)

    first.exit()
    lab.edit_check("dns", timeout="20m")
    assert_secret(lab.await_running("dns", 2))
    assert all(lab.shown(each, "dns")["uuid"] in (first.uuid, "") for each in replicas)


def test_blank_errors_do_not_fail_the_page(lab):
    v2.leave_state(lab, "blank", 1, Errors=["", " "])
    lab.add_check("blank")
    replica = lab.start()
    assert lab.shown(replica, "blank")
    assert replica.status()["OK"]


def test_metrics_follow_the_master_and_the_results(lab):
    replica = lab.start()
    pod = lab.open_run("dns")
    assert 'kuberhealthy_running{current_master="kh-a"} 1' in replica.metrics()
    assert "# TYPE kuberhealthy_cluster_state gauge" in replica.metrics()
    assert replica.get("/metrics").headers.get_content_type() == "text/plain"

    pod.report("it broke")
    until("the cluster is failing", lambda: "kuberhealthy_cluster_state 0" in replica.metrics())
    pod.report()
    until("the cluster is passing", lambda: "kuberhealthy_cluster_state 1" in replica.metrics())
