"""What `--only` tells its user, and where its results go."""

import pytest
from harness import scripts
from harness.waiting import throughout, until

QUIET = {"logLevel": "error"}


def test_each_result_is_printed_and_forwarded_and_no_other_checks_is(lab, influxd):
    lab.start("kh-a")
    lab.add_check("other")
    lab.add_check("shop", scripts.reports("earlier"))
    lab.await_result("other")
    lab.await_result("shop")
    lab.node.scripts[lab.namespace, "shop"] = scripts.reports("it broke", "twice")
    database = influxd.add_database()
    laptop = lab.start("laptop", database | QUIET, args=["--only", f"{lab.namespace}/shop"], pod=False)

    until("the failure is printed", lambda: laptop.lines("--only", "failed in", "it broke; twice"))
    lab.run_again("other", scripts.reports("not ours"))
    for _ in range(2):
        lab.run_again("shop", scripts.reports())
    until("both passes are printed", lambda: len(laptop.lines("--only", "passed in")) == 2)

    points = influxd.await_points(database, f"shop.{lab.namespace}", 4)
    assert [each.get("Errors") for each in points] == ["earlier", "it broke,twice", None, None]
    assert not influxd.points(database, f"other.{lab.namespace}")
    assert len(laptop.lines("webhooks are off")) == len(laptop.lines("--only", "failed in")) == 1
    assert not laptop.lines("not ours")


def test_a_healthcheck_that_is_applied_later_is_run_and_printed(lab):
    laptop = lab.start("laptop", QUIET, args=["--only", f"{lab.namespace}/web"])
    until("it waits", lambda: laptop.complaints("there is no khcheck or HealthCheck"))
    lab.add_healthcheck("web")

    until("the result is printed", lambda: laptop.lines("--only", "passed in"))


@pytest.mark.parametrize(
    ("add", "writable", "words"),
    [
        ("add_check", "pods", "may not create khstates or patch khstates in"),
        ("add_check", "khstates", "may not create pods in"),
        ("add_healthcheck", "pods", "may not patch healthchecks/status in"),
    ],
)
def test_a_user_without_the_rights_is_pointed_to_run_and_nothing_is_stored(lab, add, writable, words):
    groups = {"apiGroups": ["", "comcast.github.io", "kuberhealthy.github.io"]}
    reading = groups | {"resources": ["pods", "khchecks", "khjobs", "khstates", "healthchecks"]}
    writing = groups | {"resources": [writable], "verbs": ["create", "patch"]}
    kubeconfig = lab.kubeconfig({"token": lab.token_for(reading | {"verbs": ["get", "list", "watch"]}, writing)})
    getattr(lab, add)("shop")
    laptop = lab.start("laptop", QUIET, args=["--only", f"{lab.namespace}/shop"], kubeconfig=kubeconfig, pod=False)

    until("it says so", lambda: laptop.complaints(words, "run -f"))
    throughout("nothing runs", lambda: not lab.state("shop") and not lab.node.pods)
