"""The role moves, by name and by Lease, and the checks do not notice."""

import re
import time

import pytest
from harness.faults import LEASE_ELECTION, allow_leases, lease, require_no_failure, start_behind_relay
from harness.overlap import overlapped
from harness.waiting import duration, stretched, throughout, until

LEASE_SECONDS = 8
RENEW_SECONDS = 6
SETTLE_SECONDS = 2
LEASE = LEASE_ELECTION | {
    "KH_LEADER_ELECTION_LEASE_DURATION": duration(LEASE_SECONDS),
    "KH_LEADER_ELECTION_RENEW_DEADLINE": duration(RENEW_SECONDS),
    "KH_LEADER_ELECTION_RETRY_PERIOD": duration(1),
}
# It outlasts every wait, so only a release can move the role.
LONG_LEASE = LEASE_ELECTION | {"KH_LEADER_ELECTION_LEASE_DURATION": "1h", "KH_LEADER_ELECTION_RENEW_DEADLINE": "30m"}


def await_role(replica):
    replica.await_metric("controller_leader", 1, 30)


def start_pair(lab, names, **options):
    master = lab.start(names[0], **options)
    await_role(master)
    standby = lab.start(names[1], **options)
    standby.await_master(master.name)
    assert standby.metric("master_takeover_duration_seconds") is None
    return master, standby


def fail_over(lab, heir, end_the_master):
    """Returns the takeover's duration as the heir exports it."""
    lab.add_check("finished")
    lab.await_result("finished")
    pod = lab.open_run("under-way")
    lab.add_job("job", lambda each: each.start())
    job = lab.await_running("job")
    began = time.time()
    end_the_master()
    await_role(heir)

    assert began - 1 <= heir.metric("master_last_change_timestamp_seconds") <= time.time() + 1
    until("it logs why", lambda: heir.lines("the master changes") and heir.lines(f"{heir.name} is master now: "))
    lab.add_check("new")
    assert lab.await_result("new")["AuthoritativePod"] == heir.name
    pod.report()
    job.report()
    lab.await_phase("job", "Completed")
    require_no_failure(lab, heir, "finished", "under-way", "new")
    assert [len(lab.pods(name)) for name in ("finished", "under-way", "job", "new")] == [1, 1, 1, 1]
    return heir.metric("master_takeover_duration_seconds")


def remove(lab, replica):
    """As a rolling update does: the pod is terminating, then its process gets SIGTERM."""
    lab.api.delete("pods", lab.home, replica.name, grace_seconds=30)
    replica.stop()
    lab.api.delete("pods", lab.home, replica.name)


@overlapped
def test_by_name_a_killed_master_is_replaced_once_it_is_not_ready(lab):
    master, standby = start_pair(lab, ("kh-a", "kh-b"), settings={"masterSettlePeriod": duration(SETTLE_SECONDS)})

    def crash():
        master.kill()
        lab.mark_operator_pod("kh-a", ready=False)

    assert fail_over(lab, standby, crash) >= stretched(SETTLE_SECONDS)
    assert not lease(lab)


@overlapped
def test_by_name_a_terminating_master_is_replaced(lab):
    master, standby = start_pair(lab, ("kh-a", "kh-b"), settings={"masterSettlePeriod": duration(SETTLE_SECONDS)})
    assert fail_over(lab, standby, lambda: remove(lab, master)) >= stretched(SETTLE_SECONDS)


@overlapped
def test_a_killed_holder_is_replaced_when_its_lease_expires(lab):
    allow_leases(lab)
    master, standby = start_pair(lab, ("kh-z", "kh-a"), env=LEASE)
    before = lease(lab)
    assert (before["holderIdentity"], before["leaseTransitions"]) == ("kh-z", 0)
    assert before["leaseDurationSeconds"] >= stretched(LEASE_SECONDS)
    renewed = until("it is renewed", lambda: (now := lease(lab))["renewTime"] > before["renewTime"] and now)
    assert renewed | {"renewTime": before["renewTime"]} == before

    assert fail_over(lab, standby, master.kill) >= stretched(LEASE_SECONDS)
    after = lease(lab)
    assert (after["holderIdentity"], after["leaseTransitions"]) == ("kh-a", 1)
    assert after["acquireTime"] > renewed["renewTime"]
    assert all(re.fullmatch(r"[-\d]{10}T[:\d]{8}\.\d{6}Z", after[key]) for key in ("acquireTime", "renewTime"))
    assert standby.lines("kh-z did not renew")


@overlapped
def test_a_holder_releases_its_lease_on_sigterm(lab):
    allow_leases(lab)
    master, standby = start_pair(lab, ("kh-z", "kh-a"), env=LONG_LEASE)
    fail_over(lab, standby, master.stop)
    assert lease(lab).items() >= {"holderIdentity": "kh-a", "leaseTransitions": 1}.items()
    assert standby.lines("released")


@overlapped
def test_a_holder_that_is_cut_off_stops_work_first_and_stands_again(lab):
    allow_leases(lab)
    master, relay = start_behind_relay(lab, "kh-a", LEASE)
    await_role(master)
    standby = lab.start("kh-b", env=LEASE)

    def cut_off():
        master.in_service = False
        relay.close()
        until("the Lease moves", lambda: lease(lab)["holderIdentity"] == "kh-b", 30)
        assert master.lines("no longer master", "could not renew")

    fail_over(lab, standby, cut_off)
    relay.open()
    master.await_master("kh-b")
    assert master.metric("controller_leader") == 0
    standby.stop()
    await_role(master)
    assert lease(lab)["leaseTransitions"] == 2


@overlapped
def test_expiry_is_measured_on_the_observers_clock(lab):
    allow_leases(lab)
    spec = {"holderIdentity": "slow-clock", "leaseDurationSeconds": 5, "renewTime": "2001-01-01T00:00:00.000000Z"}
    metadata = {"name": "kuberhealthy-controller", "namespace": lab.home}
    lab.api.create("leases", {"metadata": metadata, "spec": spec | {"leaseTransitions": 41}})
    began = time.monotonic()
    await_role(lab.start(env=LEASE))
    assert time.monotonic() - began >= 5
    assert lease(lab)["leaseTransitions"] == 42


@overlapped
def test_forbidden_leases_leave_the_election_to_names_until_they_are_allowed(lab):
    second, first = lab.start("kh-b", {"logLevel": "error"}, LEASE), lab.start("kh-a", {"logLevel": "error"}, LEASE)
    await_role(first)
    second.await_metric("controller_leader", 0)
    lab.await_mastery()
    throughout("each warns once", lambda: [len(each.complaints("by name")) for each in (first, second)] == [1, 1])

    allow_leases(lab)
    holder = until("the Lease is taken", lambda: lease(lab).get("holderIdentity"), 30)
    for replica in (first, second):
        replica.await_metric("controller_leader", int(replica.name == holder), 30)


def roll(lab, env):
    interval = stretched(10)
    old = start_pair(lab, ("kh-c", "kh-d"), env=env)
    lab.add_check("hourly")
    lab.add_check("steady", runInterval=f"{interval}s")
    lab.await_result("hourly")
    start = until("it is claimed", lambda: lab.claim("steady"))["due"] / 1000
    pod = lab.open_run("under-way")

    for leaving, name in zip(old, ("kh-b", "kh-a"), strict=True):
        newest = lab.start(name, env=env)
        remove(lab, leaving)
    pod.report()

    def has_run_on_time():
        # A run that falls due between two masters is late. The one after it is not.
        offset = lab.claim("steady")["start"] / 1000 - start
        return len(lab.pods("steady")) > runs and abs(offset - round(offset / interval) * interval) < interval / 10

    runs = len(lab.pods("steady"))
    until("a run starts on the first schedule", has_run_on_time, 35)
    assert len(lab.pods("steady")) <= round((time.time() - start) / interval) + 1
    require_no_failure(lab, newest, "hourly", "steady", "under-way")
    assert (len(lab.pods("hourly")), lab.pods("under-way")) == (1, [pod])


@overlapped
def test_a_rolling_update_by_name_disturbs_nothing(lab):
    roll(lab, {})


@overlapped
def test_a_rolling_update_by_lease_disturbs_nothing(lab):
    allow_leases(lab)
    roll(lab, LONG_LEASE)


@pytest.mark.parametrize(
    "variable, value", [("LEASE_DURATION", "10s"), ("RENEW_DEADLINE", "2400ms"), ("RETRY_PERIOD", "soon")]
)
def test_bad_lease_timing_stops_start_up(lab, variable, value):
    replica = lab.launch(env=LEASE_ELECTION | {f"KH_LEADER_ELECTION_{variable}": value})
    assert replica.await_exit() != 0
    assert replica.lines(f"KH_LEADER_ELECTION_{variable}")
    assert not lab.requests()
