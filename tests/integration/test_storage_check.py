"""The storage check, against Kubernetes' own Job and volume controllers. The tests play the kubelet."""

import signal
import time

import pytest
from harness.commands import begin, errors_of, finish
from harness.waiting import stretched, timestamp, until

CONTROLLERS = "job,ttl-after-finished,garbagecollector,persistentvolume-binder,pvc-protection,pv-protection"
DEFAULT = "storageclass.kubernetes.io/is-default-class"


@pytest.fixture(scope="module", autouse=True)
def controllers(plane):
    with plane.controller(CONTROLLERS):
        yield


@pytest.fixture
def variables(lab):
    yield {"KUBECONFIG": lab.admin_kubeconfig(), "CHECK_NAMESPACE": lab.namespace, "KH_IMAGE": "ours"}
    lab.api.delete("storageclasses")
    lab.api.delete("persistentvolumes")


def add_volume(lab, storage_class=""):
    spec = {"capacity": {"storage": "1G"}, "accessModes": ["ReadWriteOnce"], "storageClassName": storage_class}
    spec |= {"csi": {"driver": "example.com", "volumeHandle": "a"}, "persistentVolumeReclaimPolicy": "Delete"}
    lab.api.create("persistentvolumes", {"metadata": {"name": lab.namespace}, "spec": spec})


def pod_that(lab, verb):
    def found():
        return [pod for pod in lab.api.items("pods", lab.namespace) if pod["spec"]["containers"][0]["name"] == verb]

    [pod] = until(f"a pod is to {verb}", found, 30)
    return pod


def end_beside_sidecar(lab, verb, **terminated):
    pod = pod_that(lab, verb)
    until("it is bound", lambda: lab.api.items("persistentvolumeclaims", lab.namespace)[0]["spec"].get("volumeName"))
    states = {"proxy": {"running": {}}, verb: {"terminated": terminated}}
    status = {"phase": "Running", "containerStatuses": [{"name": key, "state": state} for key, state in states.items()]}
    lab.api.patch("pods", lab.namespace, pod["metadata"]["name"] + "/status", {"status": status})
    return pod["metadata"]["name"]


@pytest.mark.parametrize("storage_class", ["", "by-hand"])
def test_a_volume_with_no_class_object_passes_beside_a_sidecar(lab, variables, storage_class):
    add_volume(lab, storage_class)
    of_v2s_chart = {"CHECK_STORAGE_PVC_STORAGE_CLASS_NAME": storage_class, "CHECK_STORAGE_JOB_NAME": "job"}
    running = begin("check", "storage", env=variables | of_v2s_chart)

    writer = end_beside_sidecar(lab, "write", exitCode=0)
    until("the writer lets go of the volume", lambda: writer not in lab.names("pods", lab.namespace), 30)
    [claim] = lab.api.items("persistentvolumeclaims", lab.namespace)
    assert "deletionTimestamp" not in claim["metadata"]
    end_beside_sidecar(lab, "read", exitCode=0)
    until("it is released", lambda: not lab.api.items("persistentvolumeclaims", lab.namespace), 30)
    lab.api.delete("persistentvolumes")

    assert finish(running).out == "OK\n"


def test_its_own_containers_failure_counts_beside_a_sidecar(lab, variables):
    add_volume(lab)
    running = begin("check", "storage", env=variables | {"CHECK_STORAGE_INIT_COMMAND_ARGS": "a script"})
    assert pod_that(lab, "write")["spec"]["containers"][0]["terminationMessagePolicy"] == "File"

    end_beside_sidecar(lab, "write", exitCode=3, message="disk full")

    assert finish(running).out.endswith(": container write ended with exit code 3: disk full\n")


def test_a_missing_class_is_named_long_before_the_deadline(lab, variables):
    named = {"CHECK_STORAGE_PVC_STORAGE_CLASS_NAME": "fast", "CHECK_STORAGE_NAME": "other"}
    default, fast = (begin("check", "storage", env=variables | more) for more in ({}, named))

    assert "gets no volume: the cluster has no default StorageClass" in finish(default).out
    assert "gets no volume: there is no StorageClass fast" in finish(fast).out
    assert lab.api.items("persistentvolumeclaims", lab.namespace) == []


def test_of_several_default_classes_the_newest_counts(lab, variables):
    def add_default(name, policy, key=DEFAULT):
        metadata = {"name": name, "annotations": {key: "true"}}
        made = lab.api.create("storageclasses", {"metadata": metadata, "provisioner": "a.b/c", "reclaimPolicy": policy})
        until("the next second", lambda: timestamp() > made["metadata"]["creationTimestamp"])

    add_default("a-old", "Retain")
    add_default("z-new", "Delete")
    running = begin("check", "storage", env=variables)
    [claim] = until("it goes ahead", lambda: lab.api.items("persistentvolumeclaims", lab.namespace))
    running.terminate()
    finish(running)
    assert claim["spec"]["storageClassName"] == "z-new"

    add_default("m-newest", "Retain", "storageclass.beta.kubernetes.io/is-default-class")

    assert errors_of("storage", **variables)[0].startswith("the storage class m-newest has the reclaim policy Retain")


def test_the_claim_expires_after_a_kill(lab, variables):
    running = begin("check", "storage", env=variables | {"KH_CHECK_RUN_DEADLINE": int(time.time() + stretched(8))})
    until("it has a claim", lambda: lab.api.items("persistentvolumeclaims", lab.namespace))

    running.send_signal(signal.SIGKILL)
    running.communicate()

    kinds = ("persistentvolumeclaims", "jobs", "pods")
    until("nothing is left", lambda: not any(lab.api.items(plural, lab.namespace) for plural in kinds), 45)
