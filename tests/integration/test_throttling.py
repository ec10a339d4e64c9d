"""An API server that answers 429."""

import time

from harness.faults import (
    LEASE_ELECTION,
    allow_leases,
    lease,
    require_no_failure,
)
from harness.overlap import overlapped
from harness.throttle import throttling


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
