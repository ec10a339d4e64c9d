"""The pod that is made for a run."""

import re
import time
import uuid

import pytest
from harness import scripts
from harness.lab import pod_spec
from harness.waiting import until

INJECTED = ["KH_CHECK_RUN_DEADLINE", "KH_POD_NAMESPACE", "KH_REPORTING_URL", "KH_RUN_UUID"]


@pytest.fixture(scope="module")
def lab(shared_lab):
    shared_lab.start()
    return shared_lab


def test_name_labels_annotations_and_owner(lab):
    labels = {"team": "a", "app": "mine", "kuberhealthy-run-id": "mine"}
    annotations = {"note": 'a "b"\nc é', "comcast.github.io/check-name": "mine"}
    before = int(time.time())
    check = lab.add_check("dns", scripts.silent, extraLabels=labels, extraAnnotations=annotations)
    pod = lab.await_pod("dns")
    metadata = pod.manifest["metadata"]

    assert re.fullmatch(r"dns-\d{10}", pod.name)
    assert before <= int(pod.name[-10:]) <= time.time()
    assert metadata["labels"] == {
        "team": "a",
        "app": "kuberhealthy-check",
        "kuberhealthy-check-name": "dns",
        "kuberhealthy-run-id": pod.uuid,
    }
    assert metadata["annotations"].items() >= {"note": 'a "b"\nc é', "comcast.github.io/check-name": "dns"}.items()
    owners = [(each["apiVersion"], each["kind"], each["name"], each["uid"]) for each in metadata["ownerReferences"]]
    assert owners == [("comcast.github.io/v1", "KuberhealthyCheck", "dns", check["metadata"]["uid"])]
    assert uuid.UUID(pod.uuid).version == 4
    assert lab.state("dns")["spec"]["uuid"] == pod.uuid


def test_every_container_gets_the_variables_in_place_of_its_own(lab):
    own = [{"name": name, "value": "mine"} for name in ("KEPT", *INJECTED)]
    containers = [{"name": "own", "image": "check", "env": own}, {"name": "null", "image": "check", "env": None}]
    spec = pod_spec(containers=containers, initContainers=[{"name": "init", "image": "check"}])
    before = int(time.time())
    pod = lab.open_run("variables", timeout="1m30s", podSpec=spec)

    assert before + 90 <= pod.deadline <= time.time() + 91
    assert pod.env["KEPT"] == "mine"
    for container in pod.manifest["spec"]["containers"] + pod.manifest["spec"]["initContainers"]:
        assert sorted(each["name"] for each in container["env"] if each["name"] != "KEPT") == INJECTED
        env = {each["name"]: each for each in container["env"]}
        url = f"http://kuberhealthy.{lab.home}.svc.cluster.local/externalCheckStatus"
        assert env["KH_REPORTING_URL"]["value"] == url
        assert env["KH_RUN_UUID"]["value"] == lab.state("variables")["spec"]["uuid"]
        assert env["KH_CHECK_RUN_DEADLINE"]["value"] == str(pod.deadline)
        assert env["KH_POD_NAMESPACE"]["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace"


def test_the_pod_spec_is_passed_on_but_never_restarts(lab):
    main = {"name": "main", "image": "check", "args": ["a b", "\\"], "resources": {"requests": {"cpu": "10m"}}}
    fields = {"hostUsers": False, "nodeSelector": {"zone": "a"}, "terminationGracePeriodSeconds": 7}
    spec = pod_spec(
        containers=[main | {"restartPolicy": "Always"}],
        initContainers=[{"name": "sidecar", "image": "proxy", "restartPolicy": "Always"}],
        restartPolicy="OnFailure",
        **fields,
    )
    created = lab.open_run("whole", podSpec=spec).manifest["spec"]

    assert {key: created[key] for key in fields} == fields
    assert {key: created["containers"][0][key] for key in main} == main
    assert created["restartPolicy"] == "Never"
    assert "restartPolicy" not in created["containers"][0]
    assert created["initContainers"][0]["restartPolicy"] == "Always"


def test_long_names_get_distinct_labels_that_fit(lab):
    names = ["x" * 99 + "a", "x" * 99 + "b", "y" * 253]
    for name in names:
        lab.add_check(name)

    assert all(lab.await_result(name)["OK"] for name in names)
    labels = {lab.pods(name)[0].manifest["metadata"]["labels"]["kuberhealthy-check-name"] for name in names}
    assert len(labels) == 3


def test_a_name_in_use_gets_a_suffix_and_its_pod_is_left_alone(lab):
    now = int(time.time())
    taken = {f"busy-{second}" for second in range(now, now + 30)}
    for name in taken:
        lab.api.create("pods", {"metadata": {"name": name, "namespace": lab.namespace}, "spec": pod_spec()})
    lab.add_check("busy")

    assert lab.await_result("busy")["OK"]
    assert re.fullmatch(r"busy-\d{10}.+", lab.pods("busy")[0].name)
    pods = [pod["metadata"] for pod in lab.api.items("pods", lab.namespace)]
    assert taken <= {pod["name"] for pod in pods if "deletionTimestamp" not in pod}


@pytest.mark.parametrize("timeout, seconds", [("1.5h", 5400), ("1h30m", 5400), ("90000ms", 90)])
def test_timeouts_are_go_durations(lab, timeout, seconds):
    before = int(time.time())
    assert before + seconds <= lab.open_run(f"lasts-{timeout}", timeout=timeout).deadline <= time.time() + seconds + 1


@pytest.mark.parametrize("timeout", ["3d", "-1s", "0s", "90"])
def test_an_unusable_timeout_is_five_minutes_and_a_warning(lab, timeout):
    name = f"unusable-{len(lab.node.pods)}"
    before = int(time.time())

    assert before + 300 <= lab.open_run(name, timeout=timeout).deadline <= time.time() + 301
    assert len(lab.replicas[0].complaints(name, "timeout", timeout)) == 1


def test_the_pod_goes_with_its_check(lab):
    pod = lab.open_run("owned")
    with lab.plane.controller("garbagecollector"):
        lab.api.delete("khchecks", lab.namespace, "owned")
        until("the pod is gone", lambda: not lab.api.get("pods", pod.namespace, pod.name), 45)
    assert lab.pods("owned") == [pod]
