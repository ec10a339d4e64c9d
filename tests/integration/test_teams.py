"""Trouble in one namespace holds up no run in another. The trouble lasts until the other's runs are done."""

import threading
import time

from harness import webhook
from harness.checker_pod import report_body
from harness.scripts import reports, silent
from harness.throttle import throttling
from harness.waiting import until

ALL_NAMESPACES = {"TARGET_NAMESPACE": ""}


def require_runs(lab, replica, namespace):
    lab.add_check("bystander", namespace=namespace, runInterval="1s")
    until("three runs pass", lambda: sum(bool(pod.accepted_at) for pod in lab.pods("bystander", namespace)) >= 3, 20)
    assert lab.shown(replica, "bystander", namespace)["OK"]
    assert not replica.lines("cannot use the API server")


def test_a_dead_webhook_holds_up_only_its_namespace(lab):
    other = lab.add_namespace("other")
    replica = lab.start(env=ALL_NAMESPACES)
    with webhook.admission(lab, None, timeoutSeconds=30):
        for number in range(60):
            lab.add_check(f"stuck-{number}")
        replica.await_metric("namespace_requests_in_flight", 32, namespace=lab.namespace)

        require_runs(lab, replica, other)

        assert replica.metric("namespace_runs_waiting", namespace=other) is None
        assert not [pod for pod in lab.node.pods if pod.namespace == lab.namespace]


def test_a_flood_of_jobs_takes_only_its_turn(lab):
    other = lab.add_namespace("other")
    for number in range(150):
        lab.add_job(f"job-{number}", silent)
    replica = lab.start(env=ALL_NAMESPACES, settings={"maxRunStartsPerSecond": 3})
    until("they wait", lambda: replica.metric("namespace_runs_waiting", namespace=lab.namespace))

    require_runs(lab, replica, other)

    assert replica.metric("namespace_runs_waiting", namespace=lab.namespace) > 0


def test_throttled_events_hold_up_no_run(lab):
    with throttling(lab) as throttle:
        throttle.always = "/events"
        replica = lab.start(kubeconfig=throttle.kubeconfig)
        for number in range(20):
            lab.add_check(f"failing-{number}", reports("no"))
        replica.await_metric("namespace_flows_backing_off", 1, namespace=lab.namespace)

        require_runs(lab, replica, lab.namespace)
        replica.stop()


def test_reports_in_a_loop_are_merged_and_the_last_wins(lab):
    lab.start()
    pod = lab.open_run("chatty")
    before, began = len(lab.requests()), time.monotonic()
    senders = [
        threading.Thread(target=lambda: [pod.post(report_body(f"try {number}")) for number in range(4)])
        for _ in range(30)
    ]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    pod.report("the last")

    assert lab.errors("chatty") == ["the last"]
    writes = [each for each in lab.requests()[before:] if each.resource == "khstates"]
    assert len(writes) <= 2 * (time.monotonic() - began) + 2


def test_a_slow_list_is_waited_for_and_is_no_outage(lab):
    lab.add_check("dns")
    lab.add_operator_pod("kh-a")
    with throttling(lab) as throttle:
        throttle.lists_pass.clear()
        replica = lab.launch(kubeconfig=throttle.kubeconfig)
        # Longer than any other request may take.
        time.sleep(22)
        throttle.lists_pass.set()

        replica.await_ready()
        assert lab.await_result("dns")["OK"]
        assert replica.metric("api_requests_total", verb="list", code="0") is None
        assert not replica.lines("cannot use the API server")
        replica.stop()
