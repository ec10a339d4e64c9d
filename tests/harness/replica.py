"""One operator process."""

import contextlib
import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import web
from harness.api import Json
from harness.processes import Process
from harness.prometheus import parse_exposition, value_of
from harness.waiting import until

_INHERITED = re.compile(r"PATH|LD_LIBRARY_PATH|[A-Z]+SAN_(OPTIONS|SYMBOLIZER_PATH)|GCOV_.*|LLVM_PROFILE_FILE")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: ")
_COMPLAINT = re.compile(r"[WEF]\d{4}")


def inherited() -> dict[str, str]:
    """The few variables that the binary gets from the tests' own."""
    return {key: value for key, value in os.environ.items() if _INHERITED.fullmatch(key)}


class Replica:
    """`folder` is its home and working directory, and holds its settings file and log."""

    def __init__(self, name: str, folder: Path, port: int, command: Sequence[str], env: Mapping[str, str]) -> None:
        self.name = name
        self.folder = folder
        self.port = port
        self.in_service = False
        self._ended_on_purpose = False
        self.process = Process(command, folder / "log", {**inherited(), "HOME": str(folder), **env})

    def get(self, path: str) -> web.Reply:
        self.process.require_alive()
        return web.request(self.port, "GET", path)

    def status(self, path: str = "/") -> Json:
        reply = self.get(path)
        assert reply.status == 200, reply
        return reply.json()

    def metrics(self) -> list[str]:
        return self.get("/metrics").text.splitlines()

    def metric(self, name: str, /, **labels: str) -> float | None:
        """The value of the one series of `kuberhealthy_<name>` that has these labels, if there is one."""
        return value_of(parse_exposition(self.get("/metrics").text), name, **labels)

    def kernel_status(self, name: str) -> int:
        """A number of /proc/PID/status, where memory is in KiB."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))

    def await_metric(self, name: str, value: float, /, seconds: float = 15, **labels: str) -> None:
        until(f"{name}{labels} is {value}", lambda: self.metric(name, **labels) == value, seconds)

    @contextlib.contextmanager
    def reloading(self) -> Iterator[None]:
        """Change its settings file inside this. Leaving it waits until they are in force."""
        before = len(self.lines("] reloaded "))
        yield
        until(f"{self.name} reloads its settings", lambda: len(self.lines("] reloaded ")) > before, 10)

    def await_listening(self) -> None:
        until(f"{self.name} listens", lambda: self.get("/healthz").status == 200, 30)

    def await_ready(self, seconds: float = 30) -> None:
        """From then on it is sent checker pods' reports, as an endpoint of the Service would be."""
        until(f"{self.name} is ready", lambda: self.get("/readyz").status == 200, seconds)
        self.in_service = True

    def await_master(self, name: str) -> None:
        until(f"{self.name} names {name} as master", lambda: self.status()["CurrentMaster"] == name)

    def log(self) -> str:
        return self.process.output()

    def lines(self, *words: str) -> list[str]:
        """The lines of its log that contain every word."""
        return [line for line in self.log().splitlines() if all(word in line for word in words)]

    def complaints(self, *words: str) -> list[str]:
        """As `lines`, but only warnings and errors."""
        return [line for line in self.lines(*words) if _COMPLAINT.match(line)]

    def await_exit(self) -> int:
        """For a process that should leave by itself. Dying of a signal is never that."""
        self._leave_service()
        code = self.process.wait()
        assert code >= 0, f"{self.name} died of {signal.Signals(-code).name}"
        return code

    def stop(self, number: signal.Signals = signal.SIGTERM) -> None:
        self._leave_service()
        self.process.require_alive()
        self.process.send(number)
        code = self.await_exit()
        assert code == 0, f"{self.name} exited with {code} on {number.name}"

    def kill(self) -> None:
        self._leave_service()
        self.process.require_alive()
        self.process.kill()

    def _leave_service(self) -> None:
        self.in_service = False
        self._ended_on_purpose = True

    def require_sound(self) -> None:
        if not self._ended_on_purpose:
            self.process.require_alive()
        assert not SANITIZER_REPORT.search(self.log()), f"{self.name} printed a sanitizer report"

    def close(self) -> None:
        if not self._ended_on_purpose:
            self.stop()
        self.require_sound()
