"""Every way in which a run can end, and the result that it leaves."""

import re
import time

import pytest
from harness import scripts, web
from harness.checker_pod import report_body, running, terminated, waiting
from harness.lab import pod_spec
from harness.waiting import duration, stretched, throughout, unix_seconds, until

WITH_INIT = pod_spec(initContainers=[{"name": "init", "image": "setup"}])


@pytest.fixture(scope="module")
def lab(shared_lab):
    shared_lab.start_settled()
    return shared_lab


def test_a_report_is_the_result(lab):
    before = time.time()
    lab.add_check("timed", scripts.by_hand, podSpec=pod_spec(nodeName=None))
    pod = lab.await_pod("timed")
    pod.schedule("node-7")
    pod.start()
    throughout("there is no result before the report", lambda: not lab.result("timed"))
    least = time.time() - pod.created_at
    pod.report()

    result = lab.result("timed")
    expected = {"OK": True, "Errors": [], "Namespace": lab.namespace, "Node": "node-7", "AuthoritativePod": "kh-a"}
    assert result.items() >= (expected | {"uuid": pod.uuid}).items()
    assert least - 0.01 <= float(result["RunDuration"].removesuffix("s")) <= time.time() - before
    assert int(pod.created_at + least) <= unix_seconds(result["LastRun"]) <= time.time()


def test_a_reported_failure_is_stored_as_it_came(lab):
    lab.add_check("broken", scripts.reports("no such host", "and more"))
    result = lab.await_result("broken")
    assert (result["OK"], result["Errors"]) == (False, ["no such host", "and more"])


def test_at_the_deadline_a_run_fails_and_its_pod_is_deleted(lab):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes fit"}
    lab.add_check("mute", scripts.silent, timeout=duration(3))
    lab.add_check(
        "homeless",
        lambda pod: pod.set_status({"conditions": [condition]}),
        timeout=duration(3),
        podSpec=pod_spec(nodeName=None),
    )

    assert lab.await_execution_error("mute").startswith("timed out waiting for checker pod to report in")
    assert time.time() >= lab.pods("mute")[0].deadline
    error = lab.await_execution_error("homeless")
    assert error.startswith("failed to see pod running within timeout") and "0/3 nodes fit" in error
    for check in ("mute", "homeless"):
        (pod,) = lab.pods(check)
        pod.await_deletion()


def test_a_report_just_past_the_deadline_counts(lab):
    pod = lab.open_run("just-late", timeout=duration(5))
    until("the deadline passes", lambda: time.time() > pod.deadline + 0.2)
    pod.report()
    pod.await_deletion()
    throughout("the report stands", lambda: lab.result("just-late")["OK"], 2.5)


@pytest.mark.parametrize("container", ["main", "init"])
def test_an_image_that_cannot_be_pulled_fails_at_once(lab, container):
    stuck = {container: waiting("ErrImagePull", "manifest unknown")}
    name = f"typo-in-{container}"
    lab.add_check(name, lambda pod: pod.show("Pending", waiting("PodInitializing"), **stuck), podSpec=WITH_INIT)

    error = lab.await_execution_error(name)
    assert error.startswith("error when waiting for pod to start: ErrImagePull") and "manifest unknown" in error
    lab.pods(name)[0].await_deletion()


@pytest.mark.parametrize(
    "name, spec, message",
    [
        ("invalid", pod_spec(containers=[{"name": "Not_A_Name", "image": "check"}]), '"Not_A_Name"'),
        ("forbidden", pod_spec(serviceAccountName="absent"), 'serviceaccount "absent" not found'),
    ],
    ids=["invalid", "forbidden"],
)
def test_a_refused_pod_gives_the_api_servers_message(lab, name, spec, message):
    lab.add_check(name, podSpec=spec)
    error = lab.await_execution_error(name)
    assert error.startswith("failed to create pod for checker: ") and message in error


def test_an_unusable_pod_spec_names_the_field_and_harms_no_other_check(lab):
    main = {"name": "main", "image": "check"}
    cases = {
        "map": ({"containers": main}, "containers"),
        "none": ({}, "containers"),
        "empty": ({"containers": []}, "containers"),
        "words": ({"containers": ["main"]}, "containers"),
        "variables": ({"containers": [main | {"env": {"A": "b"}}]}, "env"),
        "setup": ({"containers": [main], "initContainers": 3}, "initContainers"),
    }
    for name, (spec, _) in cases.items():
        lab.add_check(name, podSpec=spec)
    lab.add_check("bystander")

    for name, (_, field) in cases.items():
        assert field in lab.await_execution_error(name)
    assert lab.await_result("bystander")["OK"]
    lab.edit_check("map", podSpec=pod_spec())
    until("the mended check passes", lambda: lab.result("map")["OK"])


def test_an_exit_without_a_report_gives_code_reason_and_message(lab):
    init_failure = terminated(42, "Error", "no such volume")
    lab.add_check("killed", lambda pod: pod.exit(137, "OOMKilled", "last words"))
    lab.add_check("forgetful", lambda pod: pod.exit(0))
    lab.add_check(
        "early", lambda pod: pod.show("Failed", waiting("PodInitializing"), init=init_failure), podSpec=WITH_INIT
    )

    expected = {"killed": "137 OOMKilled last words", "forgetful": "0 Completed", "early": "42 no such volume"}
    for check, words in expected.items():
        assert set(words.split()) <= set(re.findall(r"\w+", lab.await_execution_error(check)))
        assert len(lab.pods(check)) == 1


def test_a_run_is_open_while_any_of_its_containers_runs(lab):
    pod = lab.open_run("pair", podSpec=pod_spec(containers=[{"name": each, "image": "check"} for each in "ab"]))
    pod.show("Running", running(), a=terminated(0))
    throughout("there is no result", lambda: not lab.result("pair"), 5.5)
    pod.report()
    assert lab.result("pair")["OK"]


def test_a_report_that_was_on_its_way_replaces_the_error_for_not_reporting(lab):
    pod = lab.open_run("overtaken")
    body = report_body()
    connection = web.connect(lab.replicas[0].port, pod.ip)
    connection.request("POST", "/externalCheckStatus", body[:5], {"kh-run-uuid": pod.uuid, "Content-Length": len(body)})
    pod.exit(0)
    lab.await_execution_error("overtaken")

    connection.send(body[5:])
    assert web.read_reply(connection).status == 200
    connection.close()
    throughout("the report stands", lambda: lab.result("overtaken")["OK"])


def test_a_deleted_pod_is_replaced_twice_and_then_fails(lab):
    lab.add_check("drained", scripts.silent)
    lab.await_running("drained", 1).delete()
    lab.await_running("drained", 2).delete(grace_seconds=0)
    third = lab.await_running("drained", 3)
    assert not lab.result("drained")
    assert lab.state("drained")["spec"]["uuid"] == third.uuid

    third.delete()
    assert lab.await_execution_error("drained").startswith("pod deleted unexpectedly")
    throughout("there is no fourth pod", lambda: len(lab.pods("drained")) == 3, 1)
    assert len({pod.uuid for pod in lab.pods("drained")}) == 3


def test_a_pod_that_the_kubelet_evicts_is_replaced_without_an_alert(lab):
    first = lab.open_run("evicted")
    killed = [{"name": "main", "image": "check", "state": terminated(137)}]
    first.set_status({"phase": "Failed", "reason": "Evicted", "message": "low on memory", "containerStatuses": killed})

    second = lab.await_running("evicted", 2)
    assert not lab.result("evicted")
    second.report()
    assert lab.result("evicted")["OK"]


def test_a_failure_from_a_terminating_pod_is_not_stored(lab):
    first = lab.open_run("interrupted")
    first.ignores_sigterm = True
    first.delete()

    assert first.post(report_body("received SIGTERM")).status == 400
    first.finish_deletion()
    lab.await_pod("interrupted", 2)
    assert not lab.result("interrupted")


def test_a_report_stands_whatever_the_pod_does_next(lab):
    pods = {}
    for name in ("lingers", "vanishes", "crashes"):
        pods[name] = lab.open_run(name, timeout=duration(4))
        pods[name].report()
    pods["vanishes"].delete()
    pods["crashes"].exit(1)

    pods["lingers"].await_deletion()
    assert time.time() >= pods["lingers"].deadline
    quiet = (pods["crashes"].deadline + 3 - time.time()) / stretched(1)
    throughout("all pass, unrepeated", lambda: all(lab.result(n)["OK"] and len(lab.pods(n)) == 1 for n in pods), quiet)
