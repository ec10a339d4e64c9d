"""What the khstate, checker pod and khjob reapers delete, and what they leave."""

import pytest
from harness import scripts, v2
from harness.ageing import age
from harness.checker_pod import CHECK_NAME, CheckerPod, terminated, waiting
from harness.lab import annotated, pod_spec
from harness.waiting import throughout, timestamp, until

OFTEN = {"CHECK_REAPER_RUN_INTERVAL": "300ms"}
REASONS = ("timeout", "completed", "failed", "expired")


def leave_pod(lab, name, phase, ended_ago, check="dns", namespace="", in_init=False, app="kuberhealthy-check"):
    """A checker pod that was created a minute before it ended."""
    namespace = namespace or lab.namespace
    labels = {"app": app, "kuberhealthy-check-name": check, "kuberhealthy-run-id": name}
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": {CHECK_NAME: check}}
    spec = pod_spec(restartPolicy="Never", initContainers=[{"name": "setup", "image": "check"}])
    pod = CheckerPod(lab.api, lab.api.create("pods", {"metadata": metadata, "spec": spec}), "127.2.0.1", lambda: None)
    ending = terminated(int(phase == "Failed"))
    ending["terminated"]["finishedAt"] = timestamp(ended_ago)
    if phase == "Running":
        pod.start()
    elif in_init:
        pod.show(phase, waiting("PodInitializing"), setup=ending)
    else:
        pod.show(phase, ending)
    age(lab, "pods", name, ended_ago + 60, namespace)


def await_exactly(lab, plural, names, namespace=""):
    until(f"no more than {names} are left", lambda: lab.names(plural, namespace) <= names)
    throughout(f"{names} stay", lambda: lab.names(plural, namespace) == names, 1)


def await_reaped(replica, **counts):
    for reason in REASONS:
        replica.await_metric("reaper_deleted_pods_total", counts.get(reason, 0), reason=reason)


def test_exactly_the_newest_of_each_kind_stay_for_each_check_and_namespace(lab):
    namespaces = (lab.namespace, lab.add_namespace("other"))
    for namespace in namespaces:
        # Neither the names nor the order of creation give away which is the newest.
        for number, minutes in enumerate((30, 50, 10, 40, 20)):
            leave_pod(lab, f"good-{number}", "Succeeded", minutes * 60, namespace=namespace)
            leave_pod(lab, f"bad-{number}", "Failed", minutes * 60 + 5, namespace=namespace, in_init=number == 1)
        leave_pod(lab, "of-another-check", "Failed", 3600, "dns-2", namespace, in_init=True)
        leave_pod(lab, "not-ours", "Succeeded", 3600, namespace=namespace, app="shop")
    limits = {"maxCompletedPodCount": 1, "maxErrorPodCount": 1, "maxCheckPodAge": "72h"}
    replica = lab.start(settings=limits, env=OFTEN | {"TARGET_NAMESPACE": ""})

    for namespace in namespaces:
        await_exactly(lab, "pods", {"good-2", "bad-2", "of-another-check", "not-ours"}, namespace)
    await_reaped(replica, completed=8, failed=8)

    lab.reconfigure(replica, {"maxCompletedPodCount": 0, "maxErrorPodCount": 0})
    for namespace in namespaces:
        await_exactly(lab, "pods", {"not-ours"}, namespace)
    await_reaped(replica, completed=10, failed=12)
    assert [each.verb for each in lab.requests()].count("delete") == 22


@pytest.mark.parametrize(
    ("settings", "env", "left", "counts"),
    [
        ({"maxCheckPodAge": "1h"}, {}, {"fresh", "recent", "recent-bad"}, {"expired": 1}),
        ({}, {}, {"fresh"}, {"expired": 3}),
        ({"maxCheckPodAge": "1s", "maxCompletedPodCount": 0}, {}, {"fresh"}, {"completed": 2, "expired": 1}),
        ({"maxCheckPodAge": "9h"}, {"KH_ERROR_POD_RETENTION_TIME": "5m"}, {"fresh", "recent", "old"}, {"failed": 1}),
    ],
    ids=["an-hour", "unset", "never-under-30s", "failed-retention"],
)
def test_age_counts_from_a_pods_end(lab, settings, env, left, counts):
    leave_pod(lab, "old", "Succeeded", 3700)
    leave_pod(lab, "recent", "Succeeded", 600)
    leave_pod(lab, "recent-bad", "Failed", 600)
    leave_pod(lab, "fresh", "Succeeded", 2)
    age(lab, "pods", "fresh", 7200)
    replica = lab.start(settings={"maxCompletedPodCount": 9, "maxErrorPodCount": 9} | settings, env=OFTEN | env)

    await_exactly(lab, "pods", left)
    await_reaped(replica, **counts)


def test_old_completed_jobs_go_without_their_pods_and_so_do_overstaying_pods(lab):
    for name, seconds in {"young": 200, "kept": 400}.items():
        lab.add_job(name, phase="Completed", metadata=annotated({"keep": str(name == "kept").lower()}))
        age(lab, "khjobs", name, seconds)
    lab.add_job("running", scripts.silent)
    age(lab, "khjobs", "running", 400)
    leave_pod(lab, "overstaying", "Running", 400, "gone")
    lab.add_job("old")
    settings = {"maxKHJobAge": "1s", "maxCompletedPodCount": 1, "maxCheckPodAge": "1h"}
    replica = lab.start(settings=settings, env=OFTEN)
    lab.await_phase("old", "Completed")

    with lab.plane.controller("garbagecollector"):
        age(lab, "khjobs", "old", 400)
        until("the old job is deleted", lambda: "old" not in lab.names("khjobs"), 40)
        await_exactly(lab, "khjobs", {"young", "kept", "running"})
        await_exactly(lab, "pods", {lab.await_pod(name).name for name in ("old", "running")})
    await_reaped(replica, timeout=1)


def test_a_forced_master_that_cannot_look_for_another_does_not_reap(lab):
    leave_pod(lab, "finished", "Succeeded", 3600)
    env = OFTEN | {"POD_NAMESPACE": "", "KH_EXTERNAL_REPORTING_URL": "http://127.0.0.1:1/externalCheckStatus"}

    laptop = lab.start("laptop", env=env, args=["--forceMaster"], pod=False)

    assert laptop.complaints("no reaper", "POD_NAMESPACE")
    throughout("nothing is reaped", lambda: lab.names("pods") == {"finished"})


def test_only_the_elected_master_reaps_and_khstates_with_an_owner_stay(lab):
    lab.add_operator_pod("kh-a")
    for name in ("orphan", "check", "job"):
        v2.leave_state(lab, name, 60)
    lab.add_check("check")
    lab.add_job("job", phase="Completed", metadata=annotated({"keep": "true"}))
    lab.add_job("old", phase="Completed")
    age(lab, "khjobs", "old", 3600)
    leave_pod(lab, "finished", "Succeeded", 3600)
    lab.start("kh-b", env=OFTEN)
    laptop = lab.start("laptop", env=OFTEN, args=["--forceMaster"], pod=False)

    def deletions():
        return sorted((each.resource, each.name) for each in lab.requests() if each.verb == "delete")

    until("the forced master warns", lambda: laptop.complaints("kh-a"))
    # Longer than the 10 s between sweeps of khstates.
    throughout("nothing is reaped", lambda: "orphan" in lab.names("khstates"), 11)
    assert deletions() == []

    laptop.stop()
    lab.api.delete("pods", lab.home, "kh-a")
    until("the orphan is reaped", lambda: "orphan" not in lab.names("khstates"), 20)
    await_exactly(lab, "khstates", {"check", "job"})
    assert deletions() == [("khjobs", "old"), ("khstates", "orphan"), ("pods", "finished")]
