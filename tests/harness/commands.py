"""The binary's commands, run as a user at a terminal would."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from harness.replica import SANITIZER_REPORT, inherited
from harness.tools import operator_binary
from harness.waiting import stretched


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


def begin(*args: object, env: Mapping[str, object] | None = None) -> subprocess.Popen[str]:
    variables = inherited() | {key: str(value) for key, value in (env or {}).items()}
    pipe = subprocess.PIPE
    command = [operator_binary(), *map(str, args)]
    return subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def finish(process: subprocess.Popen[str], stdin: str = "") -> Outcome:
    try:
        out, err = process.communicate(stdin, stretched(60))
    finally:
        process.kill()
    assert process.returncode >= 0 and not SANITIZER_REPORT.search(err), err
    return Outcome(process.returncode, out, err)


def kuberhealthy(*args: object, env: Mapping[str, object] | None = None, stdin: str = "") -> Outcome:
    return finish(begin(*args, env=env), stdin)
