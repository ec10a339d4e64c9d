"""Measurements, on the tests' harness. Run one from tests/ with `python3 -m bench.NAME`."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.control_plane import ControlPlane
from harness.replica import Replica


@contextlib.contextmanager
def scratch_plane() -> Iterator[ControlPlane]:
    with tempfile.TemporaryDirectory(prefix="kuberhealthy-bench-") as folder, ControlPlane(Path(folder)) as plane:
        yield plane


def process_figure(replica: Replica, name: str) -> int:
    lines = Path(f"/proc/{replica.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))
