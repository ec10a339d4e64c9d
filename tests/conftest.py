from harness.fixtures import influxd, lab, needs_root, plane, pytest_runtest_call, pytest_runtest_makereport, shared_lab
from harness.overlap import outcomes

__all__ = [
    "influxd",
    "lab",
    "needs_root",
    "outcomes",
    "plane",
    "pytest_runtest_call",
    "pytest_runtest_makereport",
    "shared_lab",
]
