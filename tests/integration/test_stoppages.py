"""When no check can run, every replica says why, and no check fails for it."""

import time

from harness import scripts
from harness.faults import (
    RECOVERY_SECONDS,
    require_no_failure,
    start_behind_relay,
)
from harness.lab import annotated
from harness.overlap import overlapped
from harness.waiting import duration, throughout, until


def await_stoppage(replica, words, seconds):
    page = until(f"the page says {words!r}", lambda: not (page := replica.status())["OK"] and page, seconds)
    assert any(words in error for error in page["Errors"]), page
    replica.await_metric("running", 0)
    assert replica.metric("cluster_state") == 0
    assert replica.get("/healthz").status == 200


def await_recovery(replica):
    replica.await_ready()
    until("the page is OK again", lambda: replica.status()["OK"], RECOVERY_SECONDS)
    replica.await_metric("running", 1)


@overlapped
def test_a_long_outage_is_shown_and_fails_no_check(lab):
    (master, first), (standby, second) = start_behind_relay(lab, "kh-a"), start_behind_relay(lab, "kh-b")
    lab.add_check("often", runInterval=duration(5))
    lab.await_result("often")
    unheard = lab.open_run("unheard", timeout="45s")
    contact = time.monotonic()
    lab.await_caches()
    first.close()
    second.close()
    lab.node.scripts[lab.namespace, "unheard"] = scripts.passes
    lab.add_check("new")

    until("the master asks to be passed over", lambda: master.get("/readyz").status == 503, 35)
    assert time.monotonic() - contact >= 30
    for replica in (master, standby):
        await_stoppage(replica, "no contact with the API server", 35)
        assert time.monotonic() - contact >= 60
        assert lab.shown(replica, "often")["OK"]
    assert standby.get("/readyz").status == 200

    runs = {check: len(lab.pods(check)) for check in ("often", "unheard", "new")}
    first.open()
    second.open()
    until("overdue checks start", lambda: all(len(lab.pods(each)) > runs[each] for each in runs), RECOVERY_SECONDS)
    require_no_failure(lab, master, *runs)
    unheard.await_deletion()
    assert len(lab.pods("unheard")) == 2
    for replica in (master, standby):
        await_recovery(replica)


@overlapped
def test_a_lone_master_stays_ready_through_an_outage(lab):
    replica, relay = start_behind_relay(lab)
    lab.await_mastery()
    relay.close()
    await_stoppage(replica, "no contact with the API server", 65)
    assert replica.get("/readyz").status == 200


@overlapped
def test_having_no_master_is_shown(lab):
    began = time.monotonic()
    replica = lab.start("stranger", pod=False)
    await_stoppage(replica, "no master", 65)
    assert time.monotonic() - began >= 60
    lab.add_operator_pod("stranger")
    await_recovery(replica)


@overlapped
def test_a_revoked_permission_is_shown_and_outlived(lab):
    replica = lab.start()
    lab.await_mastery()
    lab.api.delete("rolebindings", lab.namespace, lab.home)
    until("it names what it may not read", lambda: replica.complaints("not allowed", "khchecks"), 35)
    lab.add_check("new")
    await_stoppage(replica, "forbidden", 65)
    assert len(replica.complaints("not allowed", "khchecks")) == 1

    lab.identity.grant(lab.namespace)
    lab.await_pod("new", seconds=RECOVERY_SECONDS)
    lab.await_result("new", seconds=RECOVERY_SECONDS)
    await_recovery(replica)
    require_no_failure(lab, replica, "new")


def without_patch_on_khstates(rules):
    for rule in rules:
        for resource in rule["resources"]:
            verbs = [verb for verb in rule["verbs"] if (verb, resource) != ("patch", "khstates")]
            yield rule | {"resources": [resource], "verbs": verbs}


@overlapped
def test_a_master_that_can_start_no_run_is_shown_by_every_replica(lab):
    replicas = lab.start("kh-a"), lab.start("kh-b")
    lab.await_mastery()
    before_due = time.monotonic()
    lab.add_check("dns", runInterval=duration(10))
    lab.await_result("dns")
    lab.api.patch("clusterroles", "", lab.home, {"rules": list(without_patch_on_khstates(lab.install.rules))})

    for replica in replicas:
        replica.await_metric("running", 0, 85)
        await_stoppage(replica, "has started no run", 1)
        assert time.monotonic() - before_due >= 60
        assert "cannot patch" in lab.shown(replica, "dns")["Errors"][0]
    assert len(lab.pods("dns")) == 1

    lab.api.patch("clusterroles", "", lab.home, {"rules": lab.install.rules})
    lab.await_pod("dns", 2, seconds=RECOVERY_SECONDS)
    for replica in replicas:
        await_recovery(replica)
    require_no_failure(lab, replicas[0], "dns")


@overlapped
def test_a_quiet_minute_with_nothing_due_is_no_standstill(lab):
    replica = lab.start()
    lab.add_check("hourly")
    lab.add_check("suspended", metadata=annotated({"suspend": "true"}), runInterval="1s")
    lab.open_run("slow", runInterval="1s")
    lab.await_result("hourly")
    throughout("the page is OK", lambda: replica.status()["OK"], 65)
    assert replica.metric("running") == 1
