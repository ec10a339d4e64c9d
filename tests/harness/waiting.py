"""Waits on conditions. KH_PATIENCE stretches every span given here."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

T = TypeVar("T")
PATIENCE = float(os.environ.get("KH_PATIENCE") or 1)
POLL_SECONDS = 0.05


def stretched(seconds: float) -> float:
    return seconds * PATIENCE


def duration(seconds: float) -> str:
    """A stretched span as a Go duration, for intervals and timeouts that race with the operator."""
    return f"{stretched(seconds):g}s"


def timestamp(seconds_ago: float = 0) -> str:
    return datetime.fromtimestamp(time.time() - seconds_ago, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def unix_seconds(text: str) -> float:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z").timestamp()


def until(what: str, probe: Callable[[], T | None], seconds: float = 15) -> T:
    """Return the probe's first true value. A server that does not listen yet counts as false."""
    __tracebackhide__ = True
    end = time.monotonic() + stretched(seconds)
    while True:
        try:
            if value := probe():
                return value
            seen = repr(value)
        except ConnectionError as error:
            seen = repr(error)
        if time.monotonic() > end:
            raise AssertionError(f"not within {stretched(seconds):g} s: {what} (last seen: {seen})")
        time.sleep(POLL_SECONDS)


def throughout(what: str, probe: Callable[[], object], seconds: float = 1.5) -> None:
    """Fail as soon as the probe is false: the way to show that something does not happen."""
    __tracebackhide__ = True
    start = time.monotonic()
    while probe():
        if time.monotonic() - start > stretched(seconds):
            return
        time.sleep(2 * POLL_SECONDS)
    raise AssertionError(f"untrue after {time.monotonic() - start:.1f} s: {what}")
