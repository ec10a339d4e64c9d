"""A cluster that came from Kuberhealthy v3: its CRD drops our status fields, and it has none of v2's kinds."""

import time
import uuid

import pytest
from harness.installs import v2_install
from harness.lab import annotated, pod_spec
from harness.scripts import silent
from harness.waiting import throughout, until

pytestmark = pytest.mark.v3_cluster


def leave_status(lab, name, **status):
    lab.api.patch("healthchecks", lab.namespace, f"{name}/status", {"status": status})


def test_v3s_results_counters_and_schedules_go_on(lab):
    now = int(time.time())
    for name, age in (("recent", 60), ("overdue", 3700)):
        lab.add_healthcheck(name)
        times = {"lastRunUnix": now - age, "lastOKUnix": now - age + 2}
        leave_status(lab, name, ok=True, successCount=7, failureCount=2, additionalMetadata="owner: team-a", **times)
    lab.add_healthcheck("misshapen", podSpec=pod_spec())

    replica = lab.start()

    status = lab.await_status("overdue", 10)
    assert (status["successCount"], status["failureCount"]) == (8, 2)
    assert status["additionalMetadata"].startswith("owner: team-a\n")
    assert "belong under spec.podSpec.spec" in lab.await_status("misshapen")["errors"][0]
    until("it is shown", lambda: "belong under" in str(replica.status("/json")["Errors"]))
    page = replica.status("/json")
    assert len(page["Errors"]) == 1, "the lack of v2's kinds is no fault"
    assert page["CheckDetails"]["overdue"]["additionalMetadata"] == "owner: team-a"
    assert (page["CheckDetails"]["recent"]["ok"], page["CheckDetails"]["recent"]["successCount"]) == (True, 7)
    assert not lab.pods("recent")


def test_a_run_that_v3_left_open_is_adopted(lab):
    run = str(uuid.uuid4())
    lab.add_healthcheck("web", silent)
    leave_status(lab, "web", currentUUID=run, lastRunUnix=int(time.time()))
    env = [{"name": "KH_RUN_UUID", "value": run}, {"name": "KH_REPORTING_URL", "value": "/check"}]
    metadata = {"name": "web-by-v3", "namespace": lab.namespace, "labels": {"healthcheck": "web", "kh-run-uuid": run}}
    metadata["annotations"] = {"kuberhealthyCheckName": "web"}
    spec = pod_spec(containers=[{"name": "main", "image": "check", "env": env}])
    lab.api.create("pods", {"metadata": metadata, "spec": spec})
    pod = lab.await_running("web")
    replica = lab.start()
    until("it is adopted", lambda: replica.lines("adopted the run"))

    pod.report()

    assert lab.status_of("web")["successCount"] == 1
    throughout("it is not run again", lambda: len(lab.pods("web")) == 1)


def test_a_restart_keeps_the_claim_and_the_history(lab):
    first = lab.start()
    lab.add_healthcheck("web", silent)
    pod = lab.await_running("web")
    first.kill()
    second = lab.start()

    pod.report("it broke")
    pod.exit()

    [check] = second.status("/ui/checks")["checks"]
    assert [how for _, _, how in check["runs"]] == [1]
    throughout("it is not run again", lambda: len(lab.pods("web")) == 1)


def test_it_is_ok_with_no_checks_but_not_once_khchecks_exist_that_it_may_not_read(lab):
    replica = lab.start()
    assert replica.status()["OK"]
    lab.add_healthcheck("web")
    lab.await_status("web")

    lab.plane.set_crds(lab.install.crds + v2_install().crds)

    assert "cannot read khchecks" in until("it says so", lambda: replica.status()["Errors"], 40)[0]


def test_writing_additional_metadata_starts_no_run(lab):
    lab.start()
    lab.add_healthcheck("once", metadata=annotated({"run-now": "1"}), singleRunOnly=True)
    lab.await_status("once")

    leave_status(lab, "once", additionalMetadata="mine")

    throughout("it has one pod", lambda: len(lab.pods("once")) == 1)
