"""A real Prometheus, its promtool, and a strict reader of the text format."""

import contextlib
import re
import subprocess
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness import web
from harness.api import Json
from harness.processes import Process, reserve_port
from harness.tools import find_tool

_LABEL = r'(\w+)="((?:[^"\\]|\\["\\n])*)"'
_SAMPLE = re.compile(rf"(?P<name>\w+)(?:\{{(?P<labels>(?:{_LABEL},?)*)\}})? (?P<value>\S+)")


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


def _parse_sample(line: str) -> Sample:
    match = _SAMPLE.fullmatch(line)
    assert match, f"not a sample: {line!r}"
    labels = {
        name: re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], value)
        for name, value in re.findall(_LABEL, match["labels"] or "")
    }
    return Sample(match["name"], labels, float(match["value"]))


def parse_exposition(text: str) -> list[Sample]:
    return [_parse_sample(line) for line in text.split("\n") if line and not line.startswith("#")]


def select(samples: list[Sample], name: str, /, **labels: str) -> list[Sample]:
    return [each for each in samples if each.name == f"kuberhealthy_{name}" and each.labels.items() >= labels.items()]


def value_of(samples: list[Sample], name: str, /, **labels: str) -> float | None:
    found = select(samples, name, **labels)
    assert len(found) <= 1, found
    return found[0].value if found else None


def require_promtool_accepts(page: bytes) -> None:
    done = subprocess.run([find_tool("promtool"), "check", "metrics"], input=page, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")


def scrape_job(ports: list[int], endpoint: Json | None = None) -> Json:
    """With a ServiceMonitor's `endpoint`, the targets have the labels that the Prometheus Operator attaches."""
    job = {"job_name": "operator", "static_configs": [{"targets": [f"127.0.0.1:{port}"]} for port in ports]}
    if endpoint is None:
        return job
    assert set(endpoint) <= {"port", "interval", "honorLabels"}, "more than this knows how to translate"
    shared = dict.fromkeys(("namespace", "service", "job", "container"), "kuberhealthy") | {
        "endpoint": endpoint["port"]
    }
    for port, target in zip(ports, job["static_configs"], strict=True):
        target["labels"] = shared | {"pod": f"kuberhealthy-{port}"}
    return job | {"honor_labels": endpoint.get("honorLabels", False)}


@contextlib.contextmanager
def querying(folder: Path, job: Json) -> Iterator[Callable[[str], list[Sample]]]:
    """Runs a Prometheus, and gives a function that evaluates a query, without the labels that Prometheus adds."""
    port = reserve_port()
    settings = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address=127.0.0.1:{port}"]
    process = Process([find_tool("prometheus"), *flags], folder / "prometheus.log")

    def evaluate(query: str) -> list[Sample]:
        process.require_alive()
        reply = web.request(port, "GET", "/api/v1/query?" + urllib.parse.urlencode({"query": query}))
        assert reply.status in (200, 503), reply.text
        samples = []
        for series in reply.json()["data"]["result"] if reply.status == 200 else []:
            labels = {key: value for key, value in series["metric"].items() if key not in ("job", "instance")}
            samples.append(Sample(labels.pop("__name__", ""), labels, float(series["value"][1])))
        return samples

    try:
        yield evaluate
    finally:
        process.kill()


@contextlib.contextmanager
def scraping(folder: Path, target_port: int) -> Iterator[Callable[[], list[Sample]]]:
    """As `querying`, for the latest sample of every series."""
    with querying(folder, scrape_job([target_port])) as evaluate:
        yield lambda: evaluate('{job="operator"}')


# Debian's Alertmanager insists on its templates in /usr/share, and is only unpacked. A webhook needs none.
_TEMPLATES = "/usr/share/prometheus/alertmanager"
_FAKE_TEMPLATES = (
    f"mount -t tmpfs none /usr/share && mkdir -p {_TEMPLATES} && touch {_TEMPLATES}/{{default,email}}.tmpl"
)
WITH_TEMPLATES = ("unshare", "--map-root-user", "--mount", "bash", "-c", _FAKE_TEMPLATES + ' && exec "$@"', "bash")


@contextlib.contextmanager
def alerting(folder: Path, job: Json, rules: object, receiver_url: str) -> Iterator[None]:
    """Runs a Prometheus and an Alertmanager."""
    port = reserve_port()
    files = {
        "rules.yml": rules,
        "prometheus.yml": {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]},
            "scrape_configs": [job],
        },
        "alertmanager.yml": {
            "route": {"receiver": "chat", "group_wait": "1s", "group_interval": "1s"},
            "receivers": [{"name": "chat", "webhook_configs": [{"url": receiver_url}]}],
        },
    }
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content))
    commands = {
        "prometheus-alertmanager": ["alertmanager.yml", port, "--storage.path=alerts", "--cluster.listen-address="],
        "prometheus": ["prometheus.yml", reserve_port(), "--storage.tsdb.path=tsdb", "--rules.alert.resend-delay=1s"],
    }
    with contextlib.ExitStack() as stack:
        for program, (file, listen, *flags) in commands.items():
            command = [find_tool(program), f"--config.file={file}", f"--web.listen-address=127.0.0.1:{listen}", *flags]
            stack.callback(
                Process(
                    [*WITH_TEMPLATES, *command] if "alertmanager" in program else command, folder / f"{program}.log"
                ).kill
            )
        yield
