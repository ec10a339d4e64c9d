"""The OpenAPI document says what the server does. A unit test compares its paths with the table of routes."""

import pytest
import yaml
from harness import web
from harness.javascript import run_script
from harness.scripts import reports
from harness.waiting import until


@pytest.fixture(scope="module")
def replica(shared_lab):
    started = shared_lab.start()
    shared_lab.add_check("dns", reports("no such host"))
    shared_lab.add_job("once")
    shared_lab.add_healthcheck("web")
    until("three results", lambda: sum(bool(each["runs"]) for each in started.status("/ui/checks")["checks"]) == 3)
    until("an Event", lambda: shared_lab.events("dns"))
    return started


def test_it_is_valid_and_describes_the_answers(shared_lab, replica):
    document = replica.status("/openapi.json")
    assert document == yaml.safe_load(replica.get("/openapi.yaml").text)
    answers = {path: replica.status(path) for path in ("/", "/json", "/ui/checks")}
    events = f"/api/events?namespace={shared_lab.namespace}&healthcheck=dns"
    answers["/api/history"] = replica.status(events.replace("events", "history"))
    answers["/api/health"] = replica.status(events.replace("events", "health").replace("dns", "once"))
    admin = {"Authorization": f"Bearer {shared_lab.plane.admin_token}"}
    answers["/api/events"] = web.request(replica.port, "GET", events, headers=admin).json()

    run_script("openapi.js", document=document, answers=answers)


def test_each_operation_answers_with_a_status_that_it_lists(replica):
    for path, item in replica.status("/openapi.json")["paths"].items():
        for method in {"get", "post"} & item.keys():
            reply = web.request(replica.port, method.upper(), path.replace("{file}", "app.js"))
            listed = item[method]["responses"]
            assert str(reply.status) in listed or ("default" in listed and reply.status == 400), (method, path)
            assert path == "/" or b'"JobDetails": {' not in reply.body or "openapi" in path, f"{path} is no route"
