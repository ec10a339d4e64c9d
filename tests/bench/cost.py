"""Prints what one replica costs while it runs many checks, or while it has nothing to do."""

import argparse
import re
import statistics
import subprocess
import time
from pathlib import Path

from harness.checker_pod import CheckerPod
from harness.installs import project_install
from harness.lab import Lab
from harness.replica import Replica
from harness.waiting import until

from bench import process_figure, scratch_plane

SETTINGS = {"logLevel": "error", "maxCompletedPodCount": 1, "maxCheckPodAge": "72h"}
# The operator keeps a page that it has drawn for half a second.
PAGE_KEPT_SECONDS = 0.6


def show(name: str, value: float, unit: str = "") -> None:
    print(f"{name:<44}{value:>10.3f} {unit}", flush=True)


def cpu_seconds(replica: Replica) -> float:
    threads = Path(f"/proc/{replica.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def count_requests(lab: Lab) -> int:
    return len(lab.plane.requests_of(lab.identity.user))


def page_milliseconds(replica: Replica, path: str, pause: float) -> float:
    times = []
    for _ in range(9):
        time.sleep(pause)
        began = time.monotonic()
        assert replica.get(path).status == 200
        times.append(time.monotonic() - began)
    return statistics.median(times) * 1000


def measure_runs(lab: Lab, replica: Replica, checks: int, interval: int, rounds: int) -> None:
    until("a first run", lambda: lab.node.pods, 600)
    # So that the measurement begins and ends between two rounds, and between two sweeps of the reaper.
    time.sleep(interval * 1.75)
    began, cpu, asked = time.time(), cpu_seconds(replica), count_requests(lab)
    time.sleep(interval * rounds)
    cpu, asked = cpu_seconds(replica) - cpu, count_requests(lab) - asked
    done = sum((pod.accepted_at or 0) > began for pod in lab.node.pods)
    show("Due runs done", 100 * done / (checks * rounds), "%")
    show("API requests a run", asked / done)
    show("CPU a run", 1000 * cpu / done, "ms")
    show("Peak memory, start-up included", process_figure(replica, "VmHWM") / 1024, "MiB")


def measure_new_check(lab: Lab) -> None:
    began = time.time()
    lab.add_check("newcomer")
    pod: CheckerPod = lab.await_pod("newcomer")
    show("New check to result", until("its report", lambda: pod.accepted_at) - began, "s")


def measure_pages(replica: Replica) -> None:
    for path in ("/", "/json", "/ui/checks", "/metrics"):
        show(f"{path}, drawn afresh", page_milliseconds(replica, path, PAGE_KEPT_SECONDS), "ms")
        show(f"{path}, asked for again", page_milliseconds(replica, path, 0), "ms")
    show("Peak memory, with those pages", process_figure(replica, "VmHWM") / 1024, "MiB")


def measure_flood(lab: Lab, replica: Replica, seconds: int = 15) -> None:
    """How long after its due time each run of a one-second check is claimed, while 64 readers ask without pause."""
    lab.add_check("punctual", runInterval="1s")
    lab.await_result("punctual")
    floods = [
        subprocess.Popen(
            ["wrk", "-t1", "-c32", f"-d{seconds}s", f"http://127.0.0.1:{replica.port}{path}"],
            stdout=subprocess.PIPE,
            text=True,
        )
        for path in ("/", "/metrics")
    ]
    lateness = [0]
    while any(flood.poll() is None for flood in floods):
        claim = lab.claim("punctual")
        lateness.append(claim["start"] - claim["due"])
        time.sleep(0.4)
    rates = [re.findall(r"Requests/sec:\s+([\d.]+)", flood.communicate()[0]) for flood in floods]
    show("Pages a second in a flood", sum(float(rate[0]) for rate in rates))
    show("Latest run in that flood", max(lateness), "ms")


def measure_idle(replica: Replica, checks: int, seconds: int = 60) -> None:
    time.sleep(5)
    cpu = cpu_seconds(replica)
    time.sleep(seconds)
    show(f"Idle with {checks} checks", 100 * (cpu_seconds(replica) - cpu) / seconds, "% of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1000)
    parser.add_argument("--interval", type=int, default=60, help="seconds between the runs of one check")
    parser.add_argument("--rounds", type=int, default=2, help="intervals to measure, after a warm-up")
    parser.add_argument("--idle", action="store_true", help="measure between runs: rest, pages and a flood")
    parser.add_argument("--healthchecks", action="store_true", help="use v3's resource")
    options = parser.parse_args()
    with scratch_plane() as plane, Lab(plane, project_install(), plane.folder) as lab:
        add = lab.add_healthcheck if options.healthchecks else lab.add_check
        for number in range(options.checks):
            add(f"check-{number}", runInterval="24h" if options.idle else f"{options.interval}s")
        replica = lab.start(settings=SETTINGS)
        if options.idle:
            until("all have run", lambda: sum(bool(pod.exited_at) for pod in lab.node.pods) == options.checks, 600)
            # First, as the flood leaves pods for the reaper.
            measure_idle(replica, options.checks, options.interval)
            measure_pages(replica)
            measure_flood(lab, replica)
            return
        measure_runs(lab, replica, options.checks, options.interval, options.rounds)
        measure_new_check(lab)
        measure_pages(replica)


if __name__ == "__main__":
    main()
