"""Prints what one replica costs while it runs many checks, or while it has nothing to do."""

import argparse
import contextlib
import itertools
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.checker_pod import CheckerPod
from harness.installs import project_install
from harness.lab import Lab
from harness.replica import Replica
from harness.throttle import throttling
from harness.waiting import until

from bench import scratch_plane

SETTINGS = {"logLevel": "error", "maxCompletedPodCount": 1, "maxCheckPodAge": "72h"}
PAGES = ("/", "/json", "/ui/checks", "/metrics")
# The operator keeps a page that it has drawn for half a second.
PAGE_KEPT_SECONDS = 0.6

Measurements = Iterator[tuple[str, float]]


def cpu_seconds(replica: Replica) -> float:
    threads = Path(f"/proc/{replica.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def count_requests(lab: Lab) -> int:
    return len(lab.plane.requests_of(lab.identity.user))


def page_milliseconds(replica: Replica, path: str) -> float:
    began = time.monotonic()
    assert replica.get(path).status == 200
    return (time.monotonic() - began) * 1000


def measure_runs(lab: Lab, replica: Replica, checks: int, interval: int, rounds: int) -> Measurements:
    until("a first run", lambda: lab.node.pods, 600)
    # So that the measurement begins and ends between two rounds, and between two sweeps of the reaper.
    time.sleep(interval * 1.75)
    began, cpu, asked = time.time(), cpu_seconds(replica), count_requests(lab)
    time.sleep(interval * rounds)
    cpu, asked = cpu_seconds(replica) - cpu, count_requests(lab) - asked
    done = sum((pod.accepted_at or 0) > began for pod in lab.node.pods)
    yield "Due runs done (%)", 100 * done / (checks * rounds)
    yield "API requests a run", asked / done
    yield "CPU a run (ms)", 1000 * cpu / done
    yield "Peak memory, start-up included (MiB)", replica.kernel_status("VmHWM") / 1024
    yield "Memory that no file backs (MiB)", replica.kernel_status("RssAnon") / 1024


def measure_new_check(lab: Lab) -> Measurements:
    began = time.time()
    lab.add_check("newcomer")
    pod: CheckerPod = lab.await_pod("newcomer", seconds=600)
    yield "New check to result (s)", until("its report", lambda: pod.accepted_at, 60) - began


def measure_pages(replicas: list[Replica]) -> list[dict[str, float]]:
    """The replicas take turns, so that a round of runs weighs on each alike."""
    times: list[defaultdict[str, list[float]]] = [defaultdict(list) for _ in replicas]
    for _, path, (replica, own) in itertools.product(range(9), PAGES, zip(replicas, times, strict=True)):
        time.sleep(PAGE_KEPT_SECONDS / len(replicas))
        own[f"{path}, drawn afresh (ms)"].append(page_milliseconds(replica, path))
        own[f"{path}, asked for again (ms)"].append(page_milliseconds(replica, path))
    return [
        {name: statistics.median(values) for name, values in own.items()}
        | {"Peak memory, with those pages (MiB)": replica.kernel_status("VmHWM") / 1024}
        for replica, own in zip(replicas, times, strict=True)
    ]


def measure_flood(lab: Lab, replica: Replica, seconds: int = 15) -> Measurements:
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
    yield "Pages a second in a flood", sum(float(rate[0]) for rate in rates)
    yield "Latest run in that flood (ms)", max(lateness)


def measure_idle(replica: Replica, checks: int, seconds: int = 60) -> Measurements:
    time.sleep(5)
    cpu = cpu_seconds(replica)
    time.sleep(seconds)
    yield f"Idle with {checks} checks (% of a core)", 100 * (cpu_seconds(replica) - cpu) / seconds


def start(lab: Lab, options: argparse.Namespace, stack: contextlib.ExitStack) -> Replica:
    add = lab.add_healthcheck if options.healthchecks else lab.add_check
    for number in range(options.checks):
        add(f"check-{number}", runInterval="24h" if options.idle else f"{options.interval}s")
    if not options.latency:
        return lab.start(settings=SETTINGS)
    throttle = stack.enter_context(throttling(lab))
    throttle.write_delay = options.latency / 1000
    replica = lab.start(settings=SETTINGS, kubeconfig=throttle.kubeconfig)
    stack.callback(replica.stop)
    return replica


def measure_background(lab: Lab, replica: Replica, options: argparse.Namespace) -> Measurements:
    if not options.idle:
        return measure_runs(lab, replica, options.checks, options.interval, options.rounds)
    until("all have run", lambda: sum(bool(pod.exited_at) for pod in lab.node.pods) == options.checks, 1200)
    return measure_idle(replica, options.checks, options.interval)


def show(columns: list[dict[str, float]]) -> None:
    for name in columns[0]:
        print(f"{name:<48}" + "".join(f"{column[name]:>12.3f}" for column in columns), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1000)
    parser.add_argument("--interval", type=int, default=60, help="seconds between the runs of one check")
    parser.add_argument("--rounds", type=int, default=2, help="intervals to measure, after a warm-up")
    parser.add_argument("--idle", action="store_true", help="measure between runs: rest, pages and a flood")
    parser.add_argument("--healthchecks", action="store_true", help="use v3's resource")
    parser.add_argument("--latency", type=int, default=0, help="milliseconds to add to each write")
    parser.add_argument("--baseline", type=Path, help="another binary, which runs beside it, for a second column")
    options = parser.parse_args()
    with scratch_plane() as plane, contextlib.ExitStack() as stack, ThreadPoolExecutor() as pool:
        labs = [stack.enter_context(Lab(plane, project_install(), plane.folder))]
        if options.baseline:
            labs.append(stack.enter_context(Lab(plane, project_install(), plane.folder)))
            labs[1].binary = str(options.baseline.resolve())
        replicas = list(pool.map(lambda lab: start(lab, options, stack), labs))
        show(list(pool.map(lambda lab, replica: dict(measure_background(lab, replica, options)), labs, replicas)))
        show(measure_pages(replicas))
        pairs = zip(labs, replicas, strict=True)
        show([dict(measure_flood(lab, replica) if options.idle else measure_new_check(lab)) for lab, replica in pairs])


if __name__ == "__main__":
    main()
