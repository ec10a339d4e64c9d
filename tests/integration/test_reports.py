"""POST /externalCheckStatus. A master and a standby serve it alike."""

import json
import uuid

import pytest
from harness import web
from harness.checker_pod import report_body
from harness.waiting import until

ROUTE = "/externalCheckStatus"


@pytest.fixture(scope="module")
def lab(shared_lab):
    shared_lab.start("kh-a")
    shared_lab.start("kh-b")
    return shared_lab


@pytest.fixture(params=[0, 1], ids=["master", "standby"])
def replica(request, lab):
    return lab.replicas[request.param]


@pytest.fixture
def pod(lab):
    return lab.open_run(f"check-{len(lab.node.pods)}")


def stored(lab, pod):
    result = lab.result(pod.check)
    return result["OK"], result["Errors"]


def test_each_form_of_report_is_stored_before_the_answer_and_the_last_wins(lab, replica, pod):
    awkward = 'pod "x" failed\nat C:\\dir, a=b <b>é 😀\\'
    for body, errors in [
        (b'{"OK": true, "Errors": []}', []),
        (b'{"ok": false, "errors": ["lower case"]}', ["lower case"]),
        (b'{"OK": true}\n', []),
        (b'{"Ok": false, "ERRORS": ["a", "b"], "extra": {"x": 1}}', ["a", "b"]),
        (b'{"OK": true, "Errors": null}', []),
        (b'{"OK": true, "Errors": ["an error outweighs OK"]}', ["an error outweighs OK"]),
        (report_body(awkward), [awkward]),
    ]:
        assert pod.post(body, to=replica).status == 200, body
        assert stored(lab, pod) == (not errors, errors), body


def test_a_blank_error_does_not_fail_a_passing_report(lab, pod):
    assert pod.post(b'{"OK": true, "Errors": [""]}').status == 200
    assert lab.result(pod.check)["OK"]


def test_the_last_report_wins_across_replicas(lab, pod):
    for number in range(6):
        pod.report(f"report {number}", to=lab.replicas[number % 2])
        assert stored(lab, pod) == (False, [f"report {number}"])
    for each in lab.replicas:
        until("the page shows the last", lambda each=each: lab.shown(each, pod.check).get("Errors") == ["report 5"])


def test_bad_reports_get_a_reason_and_change_nothing(lab, replica, pod):
    before = lab.state(pod.check)
    for body in [
        b"",
        b"{",
        b"[]",
        b"{}",
        b'{"OK": "yes"}',
        b'{"OK": false}',
        b'{"OK": false, "Errors": []}',
        b'{"OK": false, "Errors": ["real", ""]}',
        b'{"OK": false, "Errors": "text"}',
        b'{"OK": false, "Errors": [3]}',
        b'{"OK": true, "extra": ' + b"[" * 100 + b"]" * 100 + b"}",
    ]:
        reply = pod.post(body, to=replica)
        assert reply.status == 400 and reply.text.strip(), body
    assert lab.state(pod.check) == before
    pod.report(to=replica)


def test_any_content_type_address_and_trailing_slash_will_do(lab, replica, pod):
    headers = {"KH-Run-UUID": pod.uuid, "Content-Type": "application/x-www-form-urlencoded"}
    assert web.request(replica.port, "POST", f"{ROUTE}/", report_body("a=b&c+d"), headers).status == 200
    assert stored(lab, pod) == (False, ["a=b&c+d"])


def test_a_probe_is_answered_and_changes_nothing(lab, replica, pod):
    before = lab.state(pod.check)
    assert replica.get(ROUTE).status == 200
    assert web.request(replica.port, "GET", ROUTE, None, {"kh-run-uuid": pod.uuid}, pod.ip).status == 200
    assert lab.state(pod.check) == before


def test_with_no_header_the_source_address_names_the_run(lab, replica, pod):
    other = lab.open_run(f"beside-{pod.check}")
    assert other.post(report_body("from the other"), {}, replica).status == 200
    assert stored(lab, other) == (False, ["from the other"])
    assert not lab.result(pod.check)


def test_a_report_that_names_no_run_is_refused(lab, replica, pod):
    for headers in ({}, {"X-Forwarded-For": pod.ip}, {"kh-run-uuid": str(uuid.uuid4())}, {"kh-run-uuid": "a,b=c"}):
        reply = web.request(replica.port, "POST", ROUTE, report_body(), headers)
        assert reply.status == 400 and reply.text.strip(), headers
    assert not lab.result(pod.check)


def test_an_address_names_a_run_only_when_one_live_pod_has_it(lab, pod):
    twin = lab.open_run(f"twin-of-{pod.check}")
    twin.ip = pod.ip
    twin.start()
    lab.await_caches()
    assert pod.post(report_body(), {}).status == 400

    twin.report()
    twin.exit()
    assert pod.post(report_body("mine"), {}).status == 200
    assert (stored(lab, pod), stored(lab, twin)) == ((False, ["mine"]), (True, []))


def test_the_uuid_of_a_closed_run_cannot_change_its_result(lab, replica, pod):
    pod.report("the truth")
    pod.exit()
    until("the page gives the uuid away", lambda: lab.shown(replica, pod.check).get("uuid") == pod.uuid)

    assert web.request(replica.port, "POST", ROUTE, report_body(), {"kh-run-uuid": pod.uuid}).status == 400
    assert stored(lab, pod) == (False, ["the truth"])


@pytest.mark.parametrize(
    "errors",
    [[f"error {number}" for number in range(500)], ["é" * 5000], ["x" * 4000] * 90],
    ids=["many", "long", "large in all"],
)
def test_long_failures_are_cut_and_say_so(lab, pod, errors):
    pod.report(*errors)
    passed, kept = stored(lab, pod)
    sizes = [len(error.encode()) for error in kept]

    assert not passed and kept[0][:1000] == errors[0][:1000]
    assert len(sizes) <= 100 and max(sizes) <= 4096 and sum(sizes) <= 65536
    assert "\ufffd" not in "".join(kept), "cut inside a character"
    assert not any(error.startswith(kept[-1]) for error in errors), "nothing says that it was cut"


def test_errors_at_the_limits_are_kept_whole(lab, pod):
    errors = ["x" * 4096] + [f"error {number}" for number in range(99)]
    pod.report(*errors)
    assert stored(lab, pod) == (False, errors)


def test_invalid_utf8_is_replaced(lab, replica, pod):
    assert pod.post(b'{"OK": false, "Errors": ["caf\xe9 au lait"]}', to=replica).status == 200
    assert stored(lab, pod) == (False, ["caf\ufffd au lait"])
    until("the page shows it", lambda: "caf\ufffd au lait" in replica.status()["Errors"])


def test_a_body_over_the_limit_is_refused_before_it_is_sent(replica, pod):
    reply = pod.post(b"", {"kh-run-uuid": pod.uuid, "Content-Length": str(2**20 + 1)}, replica)
    assert reply.status == 413


def test_an_error_cannot_forge_a_log_line(lab, pod):
    pod.post(json.dumps({"OK": False, "Errors": ["first\nforged line"]}).encode())
    until("the failure is logged", lambda: any(each.lines(pod.check, "first") for each in lab.replicas))
    assert not any("\nforged line" in each.log() for each in lab.replicas)


def test_labels_annotations_and_owners_of_a_khstate_are_kept(lab, pod):
    owner = lab.api.create("configmaps", {"metadata": {"name": "owner", "namespace": lab.namespace}})["metadata"]
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["uid"]}
    theirs = {"labels": {"team": "a"}, "annotations": {"note": "mine"}, "ownerReferences": [reference]}
    lab.api.patch("khstates", lab.namespace, pod.check, {"metadata": theirs})
    pod.report()
    pod.exit()
    lab.edit_check(pod.check, timeout="20m")
    lab.await_running(pod.check, 2).report("again")

    metadata = lab.state(pod.check)["metadata"]
    assert (metadata["labels"]["team"], metadata["annotations"]["note"]) == ("a", "mine")
    assert reference in metadata["ownerReferences"]
