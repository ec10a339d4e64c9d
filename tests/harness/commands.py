"""The binary's commands, run as a user at a terminal would."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.api import Json
from harness.replica import SANITIZER_REPORT, inherited
from harness.servers import Exchange, serving
from harness.tools import find_tool, operator_binary
from harness.waiting import stretched


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


def begin(*args: object, env: Mapping[str, object] | None = None, etc: Path | None = None) -> subprocess.Popen[str]:
    """For this process alone, the files in `etc` stand in for those of /etc. That needs root."""
    variables = inherited() | {key: str(value) for key, value in (env or {}).items()}
    pipe = subprocess.PIPE
    command = [operator_binary(), *map(str, args)]
    if etc:
        mounts = "".join(f"mount --bind {file} /etc/{file.name} && " for file in etc.iterdir())
        command = [find_tool("unshare"), "--mount", "sh", "-c", mounts + 'exec "$@"', "sh", *command]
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


def errors_of(check: str, etc: Path | None = None, **variables: object) -> list[str]:
    """Runs a built-in check."""
    outcome = finish(begin("check", check, env=variables, etc=etc))
    errors = [line.removeprefix("FAILED: ") for line in outcome.out.splitlines() if line != "OK"]
    assert (outcome.code, outcome.out == "OK\n") == ((1, False) if errors else (0, True)), outcome
    return errors


def report_of(check: str, etc: Path | None = None, **variables: object) -> Json:
    """What a built-in check sends to the operator."""
    heard = []

    def hear(exchange: Exchange) -> None:
        heard.append(json.loads(exchange.body))
        exchange.answer(200)

    with serving(hear) as port:
        outcome = finish(
            begin("check", check, env=variables | {"KH_REPORTING_URL": f"http://127.0.0.1:{port}"}, etc=etc)
        )
    assert outcome.code == 0, outcome
    return heard[0] | {"log": outcome.out + outcome.err}
