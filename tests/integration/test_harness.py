"""Tests share a control plane, so an operator that watches all namespaces would see what an earlier test left."""

from harness.installs import project_install
from harness.lab import Lab


def test_a_lab_removes_even_what_a_finalizer_holds(plane, tmp_path):
    held = {"finalizers": ["example.com/keep"]}
    with Lab(plane, project_install(), tmp_path) as lab:
        lab.add_check("check", metadata=held)
        lab.add_job("job", metadata=held)
        lab.add_healthcheck("healthcheck", metadata=held)

    assert [lab.names(plural) for plural in ("khchecks", "khjobs", "healthchecks")] == [set()] * 3
