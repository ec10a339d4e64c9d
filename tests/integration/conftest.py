from harness.fixtures import influxd, lab, plane, pytest_runtest_call, pytest_runtest_makereport, shared_lab

__all__ = ["influxd", "lab", "plane", "pytest_runtest_call", "pytest_runtest_makereport", "shared_lab"]
