from harness.fixtures import lab, plane, pytest_runtest_call, pytest_runtest_makereport, shared_lab

__all__ = ["lab", "plane", "pytest_runtest_call", "pytest_runtest_makereport", "shared_lab"]
