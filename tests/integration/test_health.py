"""One state for each check, whichever tool is asked."""

import json

from harness.api import path_of
from harness.commands import kuberhealthy
from harness.lab import annotated, pod_spec
from harness.scripts import passes, reports, silent
from harness.waiting import throughout, until


def health(replica, namespace="", name=""):
    given = {"namespace": namespace, "healthcheck": name}
    reply = replica.get("/api/health?" + "&".join(f"{key}={value}" for key, value in given.items() if value))
    return reply.status, reply.json().get("state")


def status_of(lab, name, plural="khchecks"):
    return lab.api.get(plural, lab.namespace, name).get("status", {})


def condition(lab, name, plural="khchecks"):
    found = next(iter(status_of(lab, name, plural).get("conditions", [])), {})
    return found.get("status"), found.get("observedGeneration")


def test_every_tool_tells_the_same_state(lab):
    replica = lab.start(settings={"staleAfterIntervals": 1, "apiAccess": "off"})
    lab.add_check("passing")
    lab.add_check("failing", reports("it broke"))
    lab.add_check("pending", silent)
    lab.add_check("suspended", metadata=annotated({"suspend": "true"}))
    lab.add_check("unconfirmed", metadata=annotated({"failure-threshold": "3"}))
    lab.await_result("unconfirmed")
    lab.run_again("unconfirmed", reports("once"))
    codes = {"passing": 200, "failing": 503, "pending": 503, "suspended": 503, "unconfirmed": 200}
    truths = {"passing": "True", "failing": "False", "unconfirmed": "True"}

    for name, code in codes.items():
        until(f"{name} has its status", lambda name=name: status_of(lab, name).get("state") == name)
        assert condition(lab, name) == (truths.get(name, "Unknown"), 1)
        assert health(replica, lab.namespace, name) == (code, name)
    shown = {check["name"]: check["checkState"] for check in replica.status("/ui/checks")["checks"]}
    assert shown == {name: name for name in codes}
    for source in ([f"http://127.0.0.1:{replica.port}"], ["--kubeconfig", lab.admin_kubeconfig(), "-n", lab.namespace]):
        rows = [line.split() for line in kuberhealthy("status", *source).out.splitlines()[1:6]]
        assert {row[1].partition("/")[2]: row[3] for row in rows} == shown
    assert replica.get(f"/api/health?namespace={lab.namespace}&healthcheck=failing").json()["errors"] == ["it broke"]
    assert status_of(lab, "failing")["conditions"][0]["message"] == "it broke"


def test_a_name_that_matches_nothing_is_never_healthy(lab):
    replica = lab.start()
    lab.add_check("dns")
    until("it passes", lambda: health(replica, lab.namespace, "dns") == (200, "passing"))
    assert health(replica) == health(replica, lab.namespace) == health(replica, "", "dns") == (200, "passing")
    for namespace, name in ((lab.namespace, "dsn"), ("typo", ""), (f"{lab.namespace},typo", ""), ("", "dsn")):
        assert health(replica, namespace, name) == (404, None)
    lab.run_again("dns", reports("no such host"))
    until("all three fail", lambda: health(replica) == health(replica, lab.namespace) == (503, "failing"))


def test_no_mistake_in_a_gate_s_address_makes_it_pass(lab):
    replica = lab.start()
    lab.add_check("dns")
    lab.add_check("shop", silent)
    until("one passes", lambda: health(replica, lab.namespace, "dns") == (200, "passing"))
    paths = {
        503: ["/api/health/", "//api/health", "/api//health", "/%61pi/health"],
        404: ["/api/helth", "/api/health/shop", "/API/Health", "/kh/api/health", "/aip/health"],
    }
    expected = {f"{path}?healthcheck=shop": code for code, each in paths.items() for path in each}
    expected |= dict.fromkeys(["/api", "/api/", "/API/health", "/api%2Fhealth", "/kh/api/health", "/api/%zz"], 404)
    slips = ["/health?namespace=x", "/ap/health", "/apihealth", "/api-health", "/ap/helth", "/kh/api/helth"]
    expected |= dict.fromkeys(slips, 404)
    queries = ["healthchek=shop", "Healthcheck=shop", "shop", "healthcheck=", "namespace=,", "kind=job?", "%zz=%"]
    queries += ["healthcheck=dns&healthcheck=shop", f"namespace={lab.namespace}&amp;healthcheck=shop"]
    expected |= {f"/api/health?{query}": 400 for query in queries}
    expected |= {"/api/health?kind=khjob": 404, "/api/health?&healthcheck=dns&": 200}

    assert {target: replica.get(target).status for target in expected} == expected
    assert b"did you mean healthcheck?" in replica.get("/api/health?healthchek=shop").body
    for path in ("/status", "/apiary", "/any/other/path", "/health", "/health/", "/_health", "/kuberhealthy/health"):
        assert "CheckDetails" in replica.status(path)


def test_a_replica_that_has_not_read_the_cluster_is_not_healthy(lab):
    _, kubeconfig = lab.relay()
    replica = lab.launch(kubeconfig=kubeconfig)
    replica.await_listening()
    assert health(replica) == health(replica, "any", "name") == (503, "pending")


def test_the_condition_speaks_for_an_edit_only_once_that_has_run(lab):
    lab.start()
    lab.add_check("dns", metadata=annotated({"failure-threshold": "2"}))
    until("it is healthy", lambda: condition(lab, "dns") == ("True", 1))
    lab.node.scripts[lab.namespace, "dns"] = silent
    lab.edit_check("dns", podSpec=pod_spec(hostname="edited"))
    pod = lab.await_running("dns", 2)
    throughout("the pass is the old spec's", lambda: condition(lab, "dns") == ("True", 1), 2)
    pod.report("the edit broke it")
    pod.exit(0)
    until("it is below its threshold", lambda: status_of(lab, "dns")["state"] == "unconfirmed")
    assert condition(lab, "dns") == ("True", 1)
    lab.run_again("dns", reports("and again"))
    until("it fails", lambda: condition(lab, "dns") == ("False", 2))


def test_a_job_is_healthy_at_its_last_generation_and_a_status_is_written_only_on_change(lab):
    lab.start()
    lab.add_job("smoke")
    lab.add_check("often", lambda pod: reports(f"failed in {pod.name}")(pod), runInterval="1s")
    lab.await_phase("smoke", "Completed")
    generation = lab.api.get("khjobs", lab.namespace, "smoke")["metadata"]["generation"]
    until("kubectl wait would return", lambda: condition(lab, "smoke", "khjobs") == ("True", generation))
    lab.api.patch("khjobs", lab.namespace, "smoke", {"spec": {"podSpec": pod_spec(hostname="next-release")}})
    until("the edit is named", lambda: status_of(lab, "smoke", "khjobs")["warnings"])
    assert condition(lab, "smoke", "khjobs") == ("True", generation)
    until("it fails", lambda: condition(lab, "often")[0] == "False")
    written = lab.api.get("khchecks", lab.namespace, "often")["metadata"]["resourceVersion"]
    lab.await_pod("often", len(lab.pods("often")) + 3)
    assert lab.api.get("khchecks", lab.namespace, "often")["metadata"]["resourceVersion"] == written


def test_a_value_that_was_replaced_is_shown_and_the_state_is_the_first_column(lab):
    replica = lab.start()
    lab.add_check("dns", passes, timeout="1d")
    until("it passes", lambda: status_of(lab, "dns").get("state") == "passing")
    [warning] = status_of(lab, "dns")["warnings"]
    assert 'spec.timeout is "1d"' in warning and "using 5m0s" in warning
    assert replica.status("/ui/checks")["checks"][0]["warnings"] == [warning]
    as_table = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
    table = lab.api.call("GET", path_of("khchecks", lab.namespace), headers=as_table)
    assert table["rows"][0]["cells"][:2] == ["dns", "passing"], json.dumps(table)
