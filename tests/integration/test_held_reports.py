"""Reports that arrive while the API server is out of reach. Most clients never send one twice."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.checker_pod import report_body
from harness.waiting import throughout, until


@pytest.fixture
def relay(lab):
    relay, kubeconfig = lab.relay()
    relay.open()
    lab.start(kubeconfig=kubeconfig)
    return relay


def test_a_report_is_held_until_it_can_be_stored(lab, relay):
    pod = lab.open_run("dns")
    relay.close()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(pod.post, report_body())
        throughout("the report is held", lambda: not reply.done())
        relay.open()
        assert reply.result().status == 200
    assert lab.result("dns")["OK"]


def test_a_report_that_was_answered_503_is_still_stored_later(lab, relay):
    pod = lab.open_run("dns")
    relay.close()
    assert pod.post(report_body("it broke")).status == 503

    relay.open()
    until("it is stored", lambda: lab.errors("dns") == ["it broke"], 45)
    assert lab.pods("dns") == [pod]
