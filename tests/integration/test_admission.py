"""Admission webhooks that change, refuse or hold up a checker pod."""

from harness import webhook
from harness.checker_pod import running, terminated
from harness.faults import (
    RECOVERY_SECONDS,
    require_no_failure,
)
from harness.overlap import overlapped
from harness.waiting import duration, throughout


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
