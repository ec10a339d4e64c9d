"""The harness as pytest fixtures."""

import os
import shutil
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.control_plane import ControlPlane
from harness.influx import Influxd
from harness.installs import project_install, v2_install, v3_install
from harness.lab import Lab
from harness.tools import MissingTool


@pytest.fixture(scope="session")
def plane(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ControlPlane]:
    """One for each worker."""
    folder = tmp_path_factory.mktemp("control-plane")
    with ControlPlane(folder) as started:
        yield started
    shutil.rmtree(folder / "etcd")


@pytest.fixture(scope="session")
def needs_root() -> None:
    if os.geteuid() != 0:
        pytest.skip("containers and chroots need root; run this with sudo")


def _new_lab(request: pytest.FixtureRequest, plane: ControlPlane, folder: Path) -> Lab:
    installs = {"v2_cluster": v2_install, "v3_cluster": v3_install, "open_api": lambda: project_install("open")}
    install = next((make for mark, make in installs.items() if request.node.get_closest_marker(mark)), project_install)
    return Lab(plane, install(), folder)


@pytest.fixture
def lab(request: pytest.FixtureRequest, plane: ControlPlane, tmp_path: Path) -> Iterator[Lab]:
    with _new_lab(request, plane, tmp_path) as new:
        yield new


@pytest.fixture(scope="module")
def shared_lab(
    request: pytest.FixtureRequest, plane: ControlPlane, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Lab]:
    """For a file whose tests share an operator. Each uses checks of its own, and none changes the CRDs."""
    with _new_lab(request, plane, tmp_path_factory.mktemp("shared-lab")) as new:
        yield new


@pytest.fixture(scope="module")
def influxd(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Influxd]:
    with Influxd(tmp_path_factory.mktemp("influxd")) as started:
        yield started


def _labs(item: pytest.Item) -> set[Lab]:
    return {value for value in (getattr(item, "funcargs", None) or {}).values() if isinstance(value, Lab)}


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs after the test's body, so that a shared operator's crash is laid on the test that caused it."""
    for each in _labs(item):
        each.require_sound()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if call.excinfo and call.excinfo.errisinstance(MissingTool) and os.environ.get("CI") != "true":
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] or 0, str(call.excinfo.value))
    if report.failed:
        for replica in (replica for each in _labs(item) for replica in each.replicas):
            last_lines = replica.log().splitlines()[-80:]
            report.sections.append((f"log of {replica.name} ({replica.folder})", "\n".join(last_lines)))
