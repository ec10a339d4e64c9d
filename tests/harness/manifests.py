"""The manifests in the manual's pages and in deploy/examples."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from harness.api import Json
from harness.chart import render
from harness.tools import ROOT

PLURALS = {"KuberhealthyCheck": "khchecks", "KuberhealthyJob": "khjobs", "HealthCheck": "healthchecks", "Pod": "pods"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted(file for file in (ROOT / "deploy/examples").rglob("*") if file.is_file())

FENCE = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$", re.M | re.S)
HERE_DOCUMENT = re.compile(r"<<-? *['\"]?(\w+)[^\n]*\n(.*?)^\s*\1$", re.M | re.S)
OUR_IMAGE = re.compile(r".*/kuberhealthy:[^/]+")


def yaml_of(page: str) -> Iterator[str]:
    for language, block in FENCE.findall(page):
        if language in ("yaml", "yml"):
            yield textwrap.dedent(block)
        else:
            yield from (textwrap.dedent(body) for _, body in HERE_DOCUMENT.findall(block) if "apiVersion" in body)


def manifests_in(texts: Iterable[str]) -> list[Json]:
    """Those that lead to a pod. The chart's value `checks` stands for what the chart makes of it."""
    found = []
    for document in (each for text in texts for each in yaml.safe_load_all(text) if isinstance(each, dict)):
        if document.get("kind") in PLURALS:
            found.append(document)
        elif "checks" in document:
            objects = render({"checks": document["checks"]})
            found += [o for o in objects if o["kind"] in PLURALS and o["metadata"]["name"] in document["checks"]]
    return found


def manifests_of(file: Path) -> list[Json]:
    return manifests_in(yaml_of(file.read_text()) if file in PAGES else [file.read_text()])


def spec_of(manifest: Json) -> Json:
    spec = manifest["spec"].get("podSpec", manifest["spec"])
    return spec["spec"] if manifest["kind"] == "HealthCheck" else spec
