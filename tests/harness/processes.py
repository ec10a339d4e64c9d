"""Child processes that never outlive this one, and loopback ports for them."""

import random
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.tools import find_tool
from harness.waiting import stretched

# The kernel sends the parent-death signal when the starting *thread* ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(1, "starter")
_reservations: list[socket.socket] = []
# Below the ephemeral range, where an outgoing connection could take a port before its server binds it.
_PORTS = range(20000, 32000)


def reserve_port() -> int:
    """A free loopback port, which no other harness on this machine picks while this process lives."""
    for port in random.sample(_PORTS, 200):
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0kuberhealthy-test-port-{port}")
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port
    raise OSError(f"no free loopback port in {_PORTS}")


class Process:
    """A program with its output in a file. The kernel kills it if the harness dies, even by SIGKILL."""

    def __init__(self, command: Sequence[str], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.name = Path(command[0]).name
        self._log = log
        tied = [find_tool("setpriv"), "--pdeathsig", "KILL", *command]
        with log.open("ab") as output:
            self._child = _starter.submit(
                subprocess.Popen, tied, cwd=log.parent, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            ).result()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def require_alive(self) -> None:
        assert self.exit_code is None, f"{self.name} exited with {self.exit_code}:\n{self.output()[-3000:]}"

    def wait(self, seconds: float = 15) -> int:
        try:
            return self._child.wait(stretched(seconds))
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"{self.name} did not exit within {stretched(seconds):g} s") from None

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
