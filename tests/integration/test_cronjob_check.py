"""The cronjob check: the controller's time zone, and the times that Forbid skips."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from harness.commands import errors_of
from harness.waiting import timestamp

HOUR = 3600
TEMPLATE = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}


def add_cronjob(lab, name, schedule, started, job=None, **spec):
    spec |= {"schedule": schedule, "jobTemplate": {"spec": TEMPLATE | (job or {})}}
    made = lab.api.create("cronjobs", {"metadata": {"name": name, "namespace": lab.namespace}, "spec": spec})
    lab.api.patch("cronjobs", lab.namespace, f"{name}/status", {"status": {"lastScheduleTime": started.isoformat()}})
    return made


def ago(zone="UTC", **span):
    return (datetime.now(UTC) - timedelta(**span)).replace(second=0, microsecond=0).astimezone(ZoneInfo(zone))


def daily(*times):
    return f"{times[0].minute} {','.join(str(each.hour) for each in times)} * * *"


def late(lab, kubeconfig=None, **variables):
    errors = errors_of("cronjob", KUBECONFIG=kubeconfig or lab.admin_kubeconfig(), NAMESPACE=lab.namespace, **variables)
    return [error.split()[1].split("/")[1] for error in errors]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "Asia/Kathmandu", "America/Phoenix"])
def test_the_controllers_zone_is_inferred_and_a_missed_time_still_fails(lab, zone):
    for name, started in {"healthy": ago(zone, hours=22), "missed": ago(zone, hours=26)}.items():
        add_cronjob(lab, name, daily(started), started)
    # Alone, this start would fit UTC, where the next would have been due two hours ago.
    started = ago(zone, hours=3)
    if zone == "Asia/Tokyo":
        add_cronjob(lab, "fits-utc-too", daily(started, ago(hours=3), ago(hours=2)), started)

    assert late(lab) == ["missed"]


def test_a_zone_that_is_given_is_not_second_guessed(lab):
    started = ago("Asia/Tokyo", hours=22)
    add_cronjob(lab, "daily", daily(started), started)

    assert late(lab, CONTROLLER_TIME_ZONE="Asia/Tokyo") == []
    assert late(lab, CONTROLLER_TIME_ZONE="UTC") == ["daily"]


def test_an_edited_schedule_does_not_move_the_zone_of_the_others(lab):
    started = ago(hours=3)
    add_cronjob(lab, "edited", daily(started), started)
    lab.api.patch("cronjobs", lab.namespace, "edited", {"spec": {"schedule": daily(ago(hours=5))}})
    # Its start also fits the zone that is two hours behind, where the next would be due by now.
    add_cronjob(lab, "healthy", daily(started, ago(hours=5), ago(hours=4)), started)

    assert late(lab) == []


def test_a_time_that_forbid_skipped_is_not_missed_though_the_job_failed(lab):
    def cronjob(name, failed_ago=None, annotations=None, started=None, **spec):
        spec = {"concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 60} | spec
        made = add_cronjob(lab, name, hourly, started or ago(minutes=150), **spec)
        if failed_ago is None:
            return
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": made["metadata"]["uid"]}
        metadata = {"name": name, "namespace": lab.namespace, "ownerReferences": [owner], "annotations": annotations}
        lab.api.create("jobs", {"metadata": metadata, "spec": TEMPLATE})
        ended = {"status": "True", "lastTransitionTime": timestamp(failed_ago)}
        conditions = [ended | {"type": each} for each in ("FailureTarget", "Failed")]
        status = {"startTime": timestamp(2.5 * HOUR), "conditions": conditions}
        lab.api.patch("jobs", lab.namespace, f"{name}/status", {"status": status})

    hourly = f"{ago(minutes=30).minute} * * * *"
    cronjob("skipped", 600)
    cronjob("gone")
    cronjob("late-allows", 600, concurrencyPolicy="Allow")
    cronjob("late-by-hand", 600, {"cronjob.kubernetes.io/instantiate": "manual"}, startingDeadlineSeconds=None)
    cronjob("late-failed-before", HOUR)
    cronjob("late-gone-for-days", started=ago(days=2, minutes=30))
    cronjob("late-gone-past-deadline", job={"activeDeadlineSeconds": 600})
    expected = sorted(name for name in lab.names("cronjobs", lab.namespace) if name.startswith("late-"))
    token = lab.token_for({"apiGroups": ["batch"], "resources": ["cronjobs"], "verbs": ["get", "list"]})

    assert late(lab) == expected
    assert late(lab, lab.kubeconfig({"token": token})) == [name for name in expected if name != "late-failed-before"]
    lab.api.call("DELETE", f"/apis/batch/v1/namespaces/{lab.namespace}/jobs?propagationPolicy=Background")
