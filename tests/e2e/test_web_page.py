"""The web page in Chromium, against the operator on a real node."""

from e2e.checks import check, report
from e2e.cluster import NAMESPACE
from harness.javascript import drive_browser


def test_a_failing_check_is_found_run_and_followed(cluster, operator):
    steps = 'echo "step 1 of $HOSTNAME"; sleep 6; echo "<b>done</b>"'
    cluster.apply(check("checkout", f"{steps}; {report('the payment service is down')}"))
    cluster.apply(check("all-is-well", report()))
    cluster.kubectl("create", "serviceaccount", "on-call")
    cluster.kubectl("create", "role", "on-call", "--verb=get,list,patch", "--resource=khchecks,events,pods/log")
    cluster.kubectl("create", "rolebinding", "on-call", "--role=on-call", f"--serviceaccount={NAMESPACE}:on-call")
    assert [operator.result(name)["OK"] for name in ("checkout", "all-is-well")] == [False, True]

    drive_browser("on_call.js", operator.port, token=cluster.kubectl("create", "token", "on-call").strip())
