"""For tests that mostly wait: those of one file run at the same time, each in a lab of its own."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from harness.control_plane import ControlPlane
from harness.installs import project_install
from harness.lab import Lab

Scenario = Callable[[Lab], None]
Outcomes = dict[Scenario, Future[None]]
_scenarios: dict[object, Scenario] = {}


def overlapped(scenario: Scenario) -> Callable[[Outcomes], None]:
    """Marks a test that takes only `lab`, and leaves the control plane and its CRDs alone."""

    def test(outcomes: Outcomes) -> None:
        outcomes[scenario].result()

    _scenarios[test] = scenario
    return test


def _play(scenario: Scenario, lab: Lab) -> None:
    try:
        with lab:
            scenario(lab)
    except Exception as failure:
        for replica in lab.replicas:
            failure.add_note("\n".join([f"log of {replica.name} ({replica.folder})", *replica.lines()[-40:]]))
        raise


@pytest.fixture(scope="module")
def outcomes(
    request: pytest.FixtureRequest, plane: ControlPlane, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Outcomes]:
    """Starts the file's overlapped tests, as far as they are selected."""
    tests = [getattr(item, "function", None) for item in request.session.items if item.path == request.path]
    scenarios = [_scenarios[test] for test in tests if test in _scenarios]
    install = project_install()
    with ThreadPoolExecutor(len(scenarios)) as pool:
        yield {
            each: pool.submit(_play, each, Lab(plane, install, tmp_path_factory.mktemp("lab"))) for each in scenarios
        }
