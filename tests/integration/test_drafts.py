"""`kuberhealthy run -f`, and the other tools of someone who writes a check."""

import json
import signal

import pytest
from harness.commands import begin, finish, kuberhealthy
from harness.installs import resource
from harness.kubelet import serving_logs
from harness.lab import pod_spec
from harness.waiting import throughout, until


def draft(lab, plural="khchecks", **pod):
    spec = {"podSpec": {"spec": pod_spec(**pod)} if plural == "healthchecks" else pod_spec(**pod), "runInterval": "1s"}
    file = lab.folder / "draft.json"
    file.write_text(json.dumps(resource(plural, lab.namespace, "shop", spec)))
    return file


def begin_draft(lab, file, *flags):
    process = begin("run", "-f", file, "--kubeconfig", lab.admin_kubeconfig(), *flags)
    pod = until("its pod", lambda: next((pod for pod in lab.node.pods if pod.check.startswith("shop-draft-")), None))
    return process, pod


def leftovers(lab):
    return {name for plural in ("pods", "khjobs", "khstates", "healthchecks", "events") for name in lab.names(plural)}


@pytest.mark.parametrize(("plural", "errors"), [("khchecks", ["the cart is down"]), ("healthchecks", [])])
def test_a_draft_runs_once_pages_nobody_and_leaves_nothing(lab, plural, errors):
    def slow_log(exchange):
        seen.append(replica.status())
        exchange.answer(200, b"step 1\n")

    seen = []
    replica = lab.start()
    with serving_logs(lab, slow_log):
        process, pod = begin_draft(lab, draft(lab, plural), "--logs")
        # Before its status shows that it has started, as a quick check does.
        pod.report(*errors)
        throughout("it waits for the log", lambda: process.poll() is None and not seen, 1)
        pod.exit(0)
        outcome = finish(process)
    assert outcome.code == len(errors), outcome.err
    assert outcome.out.startswith("step 1\nshop failed in " if errors else "step 1\nshop passed in ")
    assert all(error in outcome.out for error in errors)
    assert [(page["OK"], page["CheckDetails"], page["JobDetails"]) for page in seen] == [(True, {}, {})]
    assert (leftovers(lab), len(lab.node.pods)) == (set(), 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_nothing_either(lab, number):
    lab.start()
    process, _ = begin_draft(lab, draft(lab))
    process.send_signal(number)
    outcome = finish(process)
    assert outcome.code == 2 and "stopped by a signal" in outcome.err
    assert leftovers(lab) == set()


def test_a_draft_with_a_mistake_is_not_run(lab):
    outcome = kuberhealthy("run", "-f", draft(lab, containers=[{"name": "main"}]))
    assert outcome.code == 2 and "containers[0].image is missing" in outcome.err


@pytest.mark.parametrize(
    ("pod", "words"),
    [({}, ""), ({"dnsPolicy": "Sometimes"}, "spec.dnsPolicy"), ({"sidecars": []}, 'unknown field "spec.sidecars"')],
)
def test_validate_asks_the_server_for_a_dry_run(lab, pod, words):
    outcome = kuberhealthy("validate", "--server", "--kubeconfig", lab.admin_kubeconfig(), draft(lab, **pod))
    assert outcome.code == bool(words) and words in outcome.out, outcome
    assert leftovers(lab) == set()


def test_only_needs_no_rights_beyond_the_checks_namespace(lab):
    verbs = ["get", "list", "watch", "create", "patch", "delete"]
    rule = {"apiGroups": ["", "comcast.github.io"], "resources": ["pods", "khchecks", "khjobs", "khstates"]}
    kubeconfig = lab.kubeconfig({"token": lab.token_for(rule | {"verbs": verbs})})
    lab.add_check("dns")
    replica = lab.start(kubeconfig=kubeconfig, args=["--only", f"{lab.namespace}/dns"], env={"TARGET_NAMESPACE": ""})
    assert lab.await_result("dns")["OK"]
    assert not replica.complaints("not allowed")
