"""Measurements, on the tests' harness. Run one from tests/ with `python3 -m bench.NAME`."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.control_plane import ControlPlane


@contextlib.contextmanager
def scratch_plane() -> Iterator[ControlPlane]:
    with tempfile.TemporaryDirectory(prefix="kuberhealthy-bench-") as folder, ControlPlane(Path(folder)) as plane:
        yield plane
