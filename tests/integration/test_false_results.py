"""Troubled clusters in which a check could be shown as passing, or as failing, without cause."""

import sys
from concurrent.futures import ThreadPoolExecutor

from harness import scripts, v2
from harness.api import path_of
from harness.checker_pod import report_body
from harness.commands import begin, kuberhealthy
from harness.lab import annotated, pod_spec
from harness.overlap import overlapped
from harness.policy import REFUSAL, khstates_refused
from harness.waiting import stretched, throughout, until


def shown_job(lab, replica, name):
    return replica.status()["JobDetails"].get(f"{lab.namespace}/{name}", {})


@overlapped
def test_runs_that_v2_stamped_are_open_whether_they_end_before_or_after_the_takeover(lab):
    pods = {}
    for name in ("crashes", "is-deleted", "crashed", "was-deleted", "vanished", "reports"):
        lab.add_check(name, scripts.silent)
        lab.add_job(f"job-{name}", scripts.silent, phase="Running")
        pods[name] = [v2.start_run(lab, each, 600) for each in (name, f"job-{name}")]
    for pod in pods.pop("vanished"):
        v2.stop(lab, pod.check, run_seconds=40)
        pod.delete(grace_seconds=0)
    replica = lab.start("kh-b", pod=False)
    for pod in (pod for pair in pods.values() for pod in pair):
        v2.stop(lab, pod.check, run_seconds=40)
    until("no stamp is shown", lambda: not any(replica.status()[key] for key in ("CheckDetails", "JobDetails")))
    for crashed, deleted in zip(pods["crashed"], pods["was-deleted"], strict=True):
        crashed.exit(1)
        deleted.delete()

    lab.add_operator_pod("kh-b")
    lab.await_phase("job-crashes", "Running")
    lab.await_phase("job-reports", "Running")
    for crashing, deleted, reporting in zip(pods["crashes"], pods["is-deleted"], pods["reports"], strict=True):
        crashing.exit(1)
        deleted.delete()
        reporting.report()

    for name in ("crashes", "is-deleted", "crashed", "was-deleted", "vanished"):
        lab.await_pod(name, 2)
        assert not lab.shown(replica, name)
        until(f"job-{name} fails", lambda name=name: shown_job(lab, replica, f"job-{name}").get("Errors"))
        lab.await_phase(f"job-{name}", "Completed")
    lab.await_phase("job-reports", "Completed")
    assert lab.shown(replica, "reports")["OK"] and shown_job(lab, replica, "job-reports")["OK"]


@overlapped
def test_a_result_that_a_standby_has_seen_outlives_a_later_stamp(lab):
    lab.add_check("shop", scripts.silent)
    lab.add_job("smoke", scripts.silent, phase="Running")
    pods = [v2.start_run(lab, name, 600) for name in ("shop", "smoke")]
    older = {"spec": {"OK": False, "Errors": ["an older failure"]}}
    before = [lab.api.patch("khstates", lab.namespace, pod.check, older) for pod in pods]
    standby = lab.start("kh-b", pod=False)
    for pod, state in zip(pods, before, strict=True):
        pod.report()
        pod.exit()
        state["metadata"] = lab.state(pod.check)["metadata"]
        lab.api.call("PUT", path_of("khstates", lab.namespace, pod.check), v2.stamped(state, run_seconds=40))
    until("both are stored again", lambda: all(lab.result(pod.check).get("OK") for pod in pods))
    standby.stop()

    master = lab.start("kh-a")
    lab.await_mastery()
    lab.await_phase("smoke", "Completed")
    assert lab.shown(master, "shop")["OK"] and shown_job(lab, master, "smoke")["OK"]
    assert lab.pods("shop") == pods[:1]


@overlapped
def test_what_is_made_again_does_not_show_the_old_pass(lab):
    replica = lab.start()
    lab.add_job("smoke")
    lab.add_check("dns")
    until("both pass", lambda: shown_job(lab, replica, "smoke").get("OK") and lab.shown(replica, "dns").get("OK"))
    lab.api.delete("khjobs", lab.namespace, "smoke")
    lab.api.delete("khchecks", lab.namespace, "dns")
    lab.add_job("smoke", scripts.silent)
    lab.add_check("dns", scripts.silent, metadata=annotated({"failure-threshold": "2"}))
    job = lab.await_running("smoke", 2)
    lab.await_running("dns", 2).report("below the threshold")

    assert not shown_job(lab, replica, "smoke") and not lab.shown(replica, "dns") and not lab.result("smoke")
    assert kuberhealthy("status", "-n", lab.namespace, "--kubeconfig", lab.admin_kubeconfig()).code == 2
    job.report("the new release is broken")
    assert shown_job(lab, replica, "smoke")["Errors"] == ["the new release is broken"]


@overlapped
def test_a_check_that_is_made_again_does_not_inherit_what_v2_left(lab):
    lab.add_check("dns", scripts.silent)
    v2.leave_state(lab, "dns", seconds_ago=60)
    replica = lab.start()
    assert lab.shown(replica, "dns")["OK"]
    lab.api.delete("khchecks", lab.namespace, "dns")
    lab.open_run("dns")
    assert not lab.shown(replica, "dns")


@overlapped
def test_every_replica_says_why_a_state_cannot_be_written(lab):
    replicas = lab.start("kh-a"), lab.start("kh-b")
    lab.add_check("passed", runInterval="10s")
    lab.await_result("passed")
    with khstates_refused(lab, lab.namespace):
        lab.add_check("new")
        lab.add_job("job")
        for replica in replicas:

            def all_say_why(replica=replica):
                details = lab.shown(replica, "passed"), lab.shown(replica, "new"), shown_job(lab, replica, "job")
                return all(REFUSAL in "".join(each.get("Errors", [])) for each in details)

            until(f"{replica.name} says why", all_say_why, 70)
        lab.edit_check("passed", runInterval="24h")
        throughout("an edit does not hide it", all_say_why, 6)
    for replica in replicas:
        until("all is well again", lambda replica=replica: replica.status()["OK"], 45)


@overlapped
def test_long_failures_that_come_together_are_all_stored(lab):
    lab.start()
    names = [f"c{number}" for number in range(120)]
    for name in names:
        lab.add_check(name, scripts.by_hand)
    pods = [lab.await_pod(name, seconds=60) for name in names]
    with ThreadPoolExecutor(len(pods)) as pool:
        replies = list(pool.map(lambda pod: pod.post(report_body(*["x" * 4000] * 16)), pods))
    assert {reply.status for reply in replies} == {200}
    assert all(len(lab.errors(name)) == 16 for name in names)


@overlapped
def test_only_a_result_quiets_a_stale_check(lab):
    replica = lab.start(settings={"staleAfterIntervals": 1}, pod=False)
    lab.add_check("dns", scripts.silent, runInterval="1s", timeout="1s")
    v2.leave_state(lab, "dns", seconds_ago=-86400)

    def is_stale():
        return "Check is stale" in "".join(lab.shown(replica, "dns").get("Errors", []))

    until("it is stale, though its time is tomorrow's", is_stale)
    lab.edit_check("dns", runInterval="1h", timeout="1h")
    throughout("an edit does not quiet it", is_stale)
    lab.api.delete("khstates", lab.namespace, "dns")
    throughout("nor does the loss of its khstate", is_stale)
    lab.add_operator_pod("kh-a")
    pod = lab.await_running("dns")
    replica.stop()
    replica = lab.start(settings={"staleAfterIntervals": 1})
    throughout("nor do a claim and a restart", is_stale)
    pod.report()
    assert lab.shown(replica, "dns")["OK"]


@overlapped
def test_deleting_a_namespace_fails_nothing_in_it(lab):
    replica = lab.start()
    lab.add_job("job", scripts.silent)
    pods = lab.open_run("dns"), lab.await_running("job")
    lab.await_phase("job", "Running")
    lab.api.delete("namespaces", "", lab.namespace)
    trial = {"metadata": {"name": "trial"}, "spec": pod_spec()}
    dry_run = f"/api/v1/namespaces/{lab.namespace}/pods?dryRun=All"
    until("it is terminating", lambda: not lab.api.attempt("POST", dry_run, trial, (403,)))

    for pod in pods:
        pod.delete()

    throughout("the page is OK", lambda: replica.status()["OK"], 5)
    assert not lab.result("dns") and not lab.result("job")


@overlapped
def test_a_command_waits_a_minute_for_its_user_to_log_in(lab):
    version = "client.authentication.k8s.io/v1"
    program = f"""
import json, os, time
time.sleep(62)
print(json.dumps({{"apiVersion": "{version}", "kind": "ExecCredential", "status": {{"token": os.environ["TOKEN"]}}}}))
"""
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", program], "interactiveMode": "Never"}
    plugin["env"] = [{"name": "TOKEN", "value": lab.plane.admin_token}]
    lab.add_check("dns")
    with begin("run", f"{lab.namespace}/dns", "--kubeconfig", lab.kubeconfig({"exec": plugin})) as command:
        out, err = command.communicate(timeout=62 + stretched(30))
    assert command.returncode == 0 and "was asked to run" in out, err
