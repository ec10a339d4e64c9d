"""With the chart's defaults, what failed at night can be read in the morning."""

import json

from e2e.checks import check, report
from e2e.cluster import NAMESPACE, WAIT_SECONDS
from harness.javascript import drive_browser
from harness.tools import operator_binary
from harness.waiting import until

INCIDENTS = [
    {"name": "checkout", "error": "the payment service is down", "log": "POST /pay: connection refused"},
    {"name": "search", "error": "timed out waiting for checker pod", "log": "waiting for the index"},
]


def test_each_error_and_each_log_outlives_the_recovery(cluster, operator, tmp_path):
    def command(*args):
        return cluster.call("run", str(operator_binary()), *args, "--namespace", NAMESPACE)

    hanging = check("search", f"echo '{INCIDENTS[1]['log']}'; trap 'exit 1' TERM; sleep 3600 & wait")
    hanging["spec"]["timeout"] = "20s"
    cluster.apply(hanging)
    cluster.apply(check("checkout", f"echo '{INCIDENTS[0]['log']}'; {report(INCIDENTS[0]['error'])}"))
    for name in ("checkout", "search"):
        cluster.kubectl("wait", f"khcheck/{name}", "--for=condition=Healthy=False", f"--timeout={WAIT_SECONDS}s")
    stopped = "kuberhealthy-check-name=search"
    until("it is stopped", lambda: cluster.pods(stopped)[0]["status"]["phase"] == "Failed", WAIT_SECONDS)
    for name in ("checkout", "search"):
        cluster.apply(check(name, f"echo all is well; {report()}"))
        cluster.kubectl("wait", f"khcheck/{name}", "--for=condition=Healthy", f"--timeout={WAIT_SECONDS}s")

    for incident in INCIDENTS:
        assert incident["error"] in command("history", incident["name"])
        assert incident["log"] in command("logs", incident["name"], "--failed")
        assert "all is well" in command("logs", incident["name"])
    cluster.kubectl("create", "serviceaccount", "morning")
    role = "--clusterrole=kuberhealthy-on-call"
    cluster.kubectl("create", "rolebinding", "morning", role, f"--serviceaccount={NAMESPACE}:morning")
    token = cluster.kubectl("create", "token", "morning").strip()
    drive_browser("morning.js", operator.port, token=token, incidents=INCIDENTS)

    (tmp_path / "draft.json").write_text(json.dumps(check("new", f"echo trying; {report()}")))
    assert "trying" in command("run", "-f", str(tmp_path / "draft.json"), "--logs")
    assert "new-draft" not in cluster.kubectl("get", "pods,khjobs,khstates")
