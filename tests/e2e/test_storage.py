"""The storage check, with volumes that are folders on the node."""

import threading

import pytest
from e2e.checks import made, variant
from e2e.cluster import WAIT_SECONDS
from harness.waiting import duration, until

VALUES = {"builtinChecks": True, "check": {"storage": {"enabled": True, "storageClass": ["good"], "runInterval": "1h"}}}
CHECK = "storage-check-good"
PROVISIONER = "example.com/folders"
MODES = {"good": "777", "read-only": "555"}


def volumes(cluster):
    return cluster.get("persistentvolumes")["items"]


def provision_once(cluster):
    """As an external provisioner does: a volume for each claim of its classes, deleted once it is released."""
    found = cluster.get("persistentvolumes,persistentvolumeclaims")["items"]
    for each in found:
        meta, spec = each["metadata"], each["spec"]
        name = f"pvc-{meta['uid']}"
        if each["status"]["phase"] == "Released":
            cluster.kubectl("delete", "persistentvolume", meta["name"], "--wait=false", "--ignore-not-found")
        elif "namespace" in meta and spec["storageClassName"] in MODES and name not in str(found):
            cluster.call("run", "mkdir", "-p", "-m", MODES[spec["storageClassName"]], f"/run/{name}")
            claim = {key: meta[key] for key in ("namespace", "name", "uid")}
            volume = {
                "capacity": spec["resources"]["requests"],
                "hostPath": {"path": f"/run/{name}"},
                "claimRef": claim,
            }
            volume |= {key: spec[key] for key in ("accessModes", "storageClassName")}
            metadata = {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER}}
            volume["persistentVolumeReclaimPolicy"] = "Delete"
            cluster.apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": volume})


@pytest.fixture(scope="module", autouse=True)
def provisioner(cluster):
    for name, policy in {"good": "Delete", "read-only": "Delete", "broken": "Delete", "keeps": "Retain"}.items():
        kind = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
        cluster.apply(kind | {"provisioner": PROVISIONER, "reclaimPolicy": policy})
    over = threading.Event()

    def provision():
        while not over.wait(1):
            provision_once(cluster)

    worker = threading.Thread(target=provision)
    worker.start()
    yield
    over.set()
    worker.join()


def of_class(cluster, name, timeout="5m", **variables):
    return variant(cluster, CHECK, timeout, CHECK_STORAGE_PVC_STORAGE_CLASS_NAME=name, **variables)


def test_a_volume_is_made_used_and_removed_and_each_fault_is_named(cluster, operator):
    expected = {
        of_class(cluster, "read-only"): ("cannot write the volume", "on node node1", "Permission denied"),
        of_class(cluster, "broken", duration(30)): ("waiting for the claim", "to get a volume"),
        of_class(cluster, "keeps"): ("reclaim policy Retain",),
    }

    assert operator.result(CHECK)["Errors"] == []
    for name, words in expected.items():
        errors = " ".join(operator.result(name)["Errors"])
        assert all(each in errors for each in words), (name, errors)
    assert made(cluster) == []
    until("no volume is left", lambda: not volumes(cluster), WAIT_SECONDS)


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_no_volume_outlasts_a_signal_even_with_no_further_run(cluster, operator, signal):
    operator.result(CHECK)
    name = of_class(cluster, "good", duration(20), CHECK_STORAGE_IGNORED_CHECK_NODES="node1")
    until("it has a volume", lambda: volumes(cluster), WAIT_SECONDS)

    cluster.call("run", "pkill", f"-{signal}", "--full", "^/app/kuberhealthy check storage")

    until("nothing is left", lambda: not made(cluster) and not volumes(cluster), WAIT_SECONDS)
    assert len(cluster.pods(f"kuberhealthy-check-name={name}")) == 1
