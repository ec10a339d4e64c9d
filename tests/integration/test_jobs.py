"""khjobs run once and always end Completed."""

import pytest
from harness import scripts
from harness.lab import annotated
from harness.waiting import duration, throughout, until


@pytest.mark.v2_cluster
def test_a_job_goes_through_its_phases_and_is_shown(lab):
    users_own = {"labels": {"team": "a"}, "annotations": {"note": "mine"}}
    job = lab.add_job("migrate", scripts.silent, metadata=users_own)
    lab.add_job("done", phase="Completed")
    replica = lab.start()

    pod = lab.await_running("migrate")
    lab.await_phase("migrate", "Running")
    assert [(each["kind"], each["uid"]) for each in pod.manifest["metadata"]["ownerReferences"]] == [
        ("KuberhealthyJob", job["metadata"]["uid"])
    ]
    pod.report("two tables are missing")
    pod.exit()
    lab.await_phase("migrate", "Completed")

    details = until("it is shown", lambda: replica.status()["JobDetails"])
    assert list(details) == [f"{lab.namespace}/migrate"]
    page = replica.status()
    assert (page["OK"], page["Errors"], page["CheckDetails"]) == (False, ["two tables are missing"], {})
    assert lab.api.get("khjobs", lab.namespace, "migrate")["metadata"].items() >= users_own.items()
    assert lab.node.pods == [pod]
    until("the lack of Events is noted", lambda: replica.complaints("Events"))


def test_a_job_ends_completed_whatever_happens(lab):
    lab.start()
    lab.add_job("unusable", podSpec={})
    lab.add_job("slow", scripts.silent, timeout=duration(2))
    lab.add_job("crashing", lambda pod: pod.exit(3))
    lab.add_job("evicted", scripts.silent)
    lab.add_job("plain", lambda pod: pod.exit(0), metadata=annotated({"result-from": "exit-code"}))
    lab.await_running("evicted").delete()

    causes = {"unusable": "podSpec", "slow": "timed out", "crashing": "code 3", "evicted": "pod deleted unexpectedly"}
    for name, cause in causes.items():
        lab.await_phase(name, "Completed")
        [error] = lab.errors(name)
        assert error.startswith(f"Job execution error: {lab.namespace}/{name}: ") and cause in error
    lab.await_phase("plain", "Completed")
    assert lab.result("plain")["OK"]
    assert sorted(pod.check for pod in lab.node.pods) == ["crashing", "evicted", "plain", "slow"]


def test_a_job_runs_once_across_an_edit_a_crash_and_a_failover(lab):
    first, second = lab.start("kh-a"), lab.start("kh-b")
    lab.add_job("finished")
    lab.add_job("open", scripts.silent)
    pod = lab.await_running("open")
    lab.await_phase("finished", "Completed")
    result = lab.result("finished")
    for name in ("finished", "open"):
        lab.api.patch("khjobs", lab.namespace, name, {"spec": {"timeout": "20m"}})

    first.kill()
    restarted = lab.start("kh-a")
    lab.await_mastery()
    restarted.stop()
    lab.api.delete("pods", lab.home, "kh-a")
    second.await_master("kh-b")
    lab.await_mastery()
    assert lab.phase("open") == "Running"
    pod.report()
    pod.exit()

    lab.await_phase("open", "Completed")
    assert lab.result("open")["OK"] and lab.result("finished") == result
    assert lab.pods("open") == [pod] and len(lab.pods("finished")) == 1


def test_two_masters_start_no_job_twice(lab):
    lab.start("kh-a")
    lab.start("laptop", args=["--forceMaster"], pod=False)
    names = [f"job-{number}" for number in range(8)]
    for name in names:
        lab.add_job(name)

    for name in names:
        lab.await_phase(name, "Completed")
    assert [lab.errors(name) for name in names] == [[]] * 8
    assert sorted(pod.check for pod in lab.node.pods) == names


def test_a_job_made_again_runs_again(lab):
    lab.start()
    lab.add_job("again", scripts.reports("first"))
    lab.await_phase("again", "Completed")
    lab.api.delete("khjobs", lab.namespace, "again")
    lab.add_job("again", scripts.reports("second"))

    lab.await_phase("again", "Completed")
    assert lab.errors("again") == ["second"] and len(lab.pods("again")) == 2


def test_a_job_found_running_with_no_pod_is_completed_and_not_run(lab):
    lab.add_job("abandoned", phase="Running")
    lab.start()

    lab.await_phase("abandoned", "Completed")
    [error] = lab.errors("abandoned")
    assert error.startswith(f"Job execution error: {lab.namespace}/abandoned: ")
    assert not lab.node.pods


def test_a_job_named_like_a_check_does_not_run_and_is_told_why(lab):
    replica = lab.start(settings={"logLevel": "error"})
    lab.add_check("dns")
    result = lab.await_result("dns")
    job = lab.add_job("dns")

    [event] = until("an Event says why", lambda: lab.events("dns"))
    assert (event["type"], event["involvedObject"]["uid"]) == ("Warning", job["metadata"]["uid"])
    assert "same name" in event["message"]
    throughout("the check is left alone", lambda: len(lab.node.pods) == 1 and lab.result("dns") == result, 1)
    assert len(replica.complaints(f"{lab.namespace}/dns", "same name")) == 1
    assert replica.status()["JobDetails"] == {} and lab.shown(replica, "dns")["OK"]
