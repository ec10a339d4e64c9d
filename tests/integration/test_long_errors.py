"""The day on which every check fails with as long an error as it may."""

from concurrent.futures import ThreadPoolExecutor

from harness.commands import kuberhealthy
from harness.faults import start_capped
from harness.prometheus import parse_exposition
from harness.scripts import reports
from harness.waiting import until

CHECKS = 300
ERRORS = [f'{number}é"' + "x" * 4000 for number in range(16)]
BUDGET = 8 << 20
NOTE = "[cut: a page holds at most 8 MiB of errors]"


def test_pages_keep_to_their_budget_under_a_memory_cap(lab):
    replica = start_capped(lab)
    for number in range(CHECKS):
        lab.add_check(f"check-{number}", reports(*ERRORS))
    until("all report", lambda: sum(bool(pod.accepted_at) for pod in lab.node.pods) == CHECKS, 120)

    with ThreadPoolExecutor(12) as readers:
        pages = list(readers.map(replica.get, ["/", "/json", "/metrics", "/ui/checks"] * 3))

    assert {page.status for page in pages} == {200}
    status = pages[0].json()
    details = [each["Errors"] for each in status["CheckDetails"].values()]
    assert not status["OK"] and len(details) == CHECKS
    assert all(errors[0] == ERRORS[0] and errors[-1].endswith(NOTE) for errors in details)
    assert status["Errors"] == details[0] * CHECKS
    assert all(BUDGET * 0.9 < len(page.body) < BUDGET + CHECKS * 1024 for page in pages[:2])
    assert parse_exposition(pages[2].text)
    labels = [line.split('error="')[1].split('"')[0] for line in pages[2].text.splitlines() if 'error="' in line]
    assert {len(label.encode()) for label in labels} == {2048}
    assert len(pages[3].body) < CHECKS * 4096
    [one] = replica.get(f"/ui/checks?namespace={lab.namespace}&healthcheck=check-7").json()["checks"]
    assert one["errors"] == ERRORS
    assert replica.get(f"/api/health?namespace={lab.namespace}&healthcheck=check-7").json()["errors"] == ERRORS

    from_cluster = ("--kubeconfig", lab.admin_kubeconfig(), "--namespace", lab.namespace)
    for source in (("--url", f"http://127.0.0.1:{replica.port}"), from_cluster):
        table = kuberhealthy("status", *source)
        assert (table.code, table.out.count("FAILING")) == (1, CHECKS), table.err

    lab.reconfigure(replica, {"promMetricsConfig": {"errorLabelMaxLength": 0}})
    assert replica.get("/metrics").text.count(NOTE) == CHECKS
