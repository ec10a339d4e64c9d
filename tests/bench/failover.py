"""Prints how long a due check waits for a new master, with default settings."""

import argparse
import signal
import statistics
import time
from collections.abc import Callable

from harness.faults import LEASE_ELECTION, allow_leases, lease
from harness.installs import project_install
from harness.lab import Lab
from harness.replica import Replica
from harness.waiting import until

from bench import scratch_plane

# Blank, which undoes the harness's short period.
DEFAULTS = {"masterSettlePeriod": None}


def start_pair(lab: Lab, env: dict[str, str]) -> Replica:
    """Returns the master."""
    master = lab.start("kh-a", DEFAULTS, env)
    master.await_metric("controller_leader", 1, 30)
    lab.start("kh-b", DEFAULTS, env).await_master("kh-a")
    return master


def wait_of_a_due_check(lab: Lab, since: float) -> float:
    """Seconds until its pod exists."""
    lab.add_check("due")
    pod = lab.await_pod("due", seconds=60)
    assert lab.replicas[1].lines("starting pod", pod.name), "the old master started the run"
    return pod.created_at - since


def by_name(lab: Lab) -> float:
    start_pair(lab, {}).kill()
    changed = time.time()
    lab.api.delete("pods", lab.home, "kh-a")
    return wait_of_a_due_check(lab, changed)


def by_lease_after_a_kill(lab: Lab) -> float:
    allow_leases(lab)
    master = start_pair(lab, LEASE_ELECTION)
    before = lease(lab)
    until("a renewal, as the worst time to die is just after one", lambda: lease(lab) != before)
    killed = time.time()
    master.kill()
    return wait_of_a_due_check(lab, killed)


def by_lease_after_sigterm(lab: Lab) -> float:
    allow_leases(lab)
    master = start_pair(lab, LEASE_ELECTION)
    master.in_service = False
    signalled = time.time()
    master.process.send(signal.SIGTERM)
    seconds = wait_of_a_due_check(lab, signalled)
    master.await_exit()
    return seconds


CASES: dict[str, Callable[[Lab], float]] = {
    "by name, from the change of first name": by_name,
    "by Lease, from a kill": by_lease_after_a_kill,
    "by Lease, from SIGTERM": by_lease_after_sigterm,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with scratch_plane() as plane:
        for title, measure in CASES.items():
            times = []
            for _ in range(rounds):
                with Lab(plane, project_install(), plane.folder) as lab:
                    times.append(measure(lab))
            print(f"{title}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s", flush=True)


if __name__ == "__main__":
    main()
