"""Prints what the operator holds over many runs and edits. Every column should level off."""

import argparse
import contextlib
import os
import re
import threading
import time
from pathlib import Path

from harness.api import Api
from harness.checker_pod import CheckerPod, report_body
from harness.installs import project_install
from harness.lab import Lab
from harness.replica import Replica
from harness.scripts import Script

from bench import scratch_plane

CHECKS = 50
ROWS = 20
COLUMNS = ("seconds", "runs", "edits", "pods", "RSS KiB", "threads", "sockets", "watches")
# The watches of single namespaces: the operator's, and two of the API server's own.
_WATCHES = re.compile(r'^apiserver_longrunning_requests\{.*scope="namespace".*verb="WATCH".*\} (\d+)$', re.MULTILINE)


def passes_when(room: threading.Event) -> Script:
    def script(pod: CheckerPod) -> None:
        room.wait()
        # An edit replaces the run under way, whose report is then refused.
        if not pod.deleted.is_set() and pod.post(report_body()).status == 200:
            pod.exit()

    return script


def open_sockets(replica: Replica) -> int:
    count = 0
    for descriptor in Path(f"/proc/{replica.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += os.readlink(descriptor).startswith("socket:")
    return count


def open_watches(api: Api) -> int:
    return sum(map(int, _WATCHES.findall(api.call("GET", "/metrics")["message"])))


def print_row(*cells: object) -> None:
    print("".join(f"{cell:>9}" for cell in cells), flush=True)


def soak(lab: Lab, runs: int, edits: int, most_pods: int) -> None:
    room = threading.Event()
    replica = lab.start(settings={"maxRunStartsPerSecond": 0}, env={"CHECK_REAPER_RUN_INTERVAL": "5s"})
    for number in range(CHECKS):
        lab.add_check(f"check-{number}", passes_when(room), runInterval="1s")
    began, edited, rows = time.monotonic(), 0, 0
    print_row(*COLUMNS)
    while rows <= ROWS:
        started = len(lab.node.pods)
        # A finished pod stays 30 s, and memory follows the number of pods. So the node has a capacity.
        pods = sum(not pod.deleted.is_set() for pod in lab.node.pods)
        (room.set if pods < most_pods else room.clear)()
        while edited < min(edits, started * edits // runs):
            edited += 1
            lab.edit_check(f"check-{edited % CHECKS}", extraLabels={"edit": str(edited)})
        if started >= rows * runs / ROWS:
            rows += 1
            held = (replica.kernel_status("VmRSS"), replica.kernel_status("Threads"), open_sockets(replica))
            print_row(round(time.monotonic() - began), started, edited, pods, *held, open_watches(lab.api))
        replica.process.require_alive()
        replica.get("/metrics")
        replica.get("/")
        time.sleep(1)
    print(f"{len(replica.complaints())} warnings and errors were logged", *replica.complaints()[:10], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--most-pods", type=int, default=1500, help="checks wait while this many pods exist")
    options = parser.parse_args()
    with scratch_plane() as plane, Lab(plane, project_install(), plane.folder) as lab:
        soak(lab, options.runs, options.edits, options.most_pods)


if __name__ == "__main__":
    main()
