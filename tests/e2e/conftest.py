"""One cluster and one deployment serve the whole session. Each test names its checks differently."""

import os

import pytest
from e2e.cluster import NAMESPACE, Operator, running_cluster
from harness.tools import ROOT, operator_binary


@pytest.fixture(scope="session")
def cluster():
    if os.geteuid() != 0:
        pytest.skip("a real kubelet and containerd need root; run `sudo make test-e2e`")
    with running_cluster() as started:
        yield started


@pytest.fixture(scope="session")
def deployment(cluster):
    cluster.kubectl("apply", "--filename", str(ROOT / "deploy/namespace.yaml"))
    cluster.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
    cluster.call("deploy", operator_binary())
    return Operator(cluster)


@pytest.fixture
def operator(cluster, deployment):
    """The deployed operator. Afterwards the test's checks are removed, and no replica may have crashed."""
    yield deployment
    print(cluster.kubectl("get", "pods"), deployment.log())  # pytest shows it if the test failed
    cluster.kubectl("delete", "khchecks,khjobs", "--all")
    for replica in deployment.replicas():
        assert all(each["restartCount"] == 0 for each in replica["status"].get("containerStatuses", []))
