"""The web page, its files and its data."""

from harness import web
from harness.javascript import drive_browser
from harness.lab import annotated
from harness.scripts import reports
from harness.waiting import unix_seconds, until

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'


def ui_check(replica, name):
    return next((each for each in replica.status("/ui/checks")["checks"] if each["name"] == name), {})


def test_the_page_in_chromium_with_a_thousand_checks(lab):
    other = lab.add_namespace("other")
    for number in range(998):
        lab.add_check(f"paused-{number}", metadata=annotated({"suspend": "true"}))
    lab.add_check("markup", reports(MARKUP))
    lab.add_check("slow", reports("too slow"), other)
    replica = lab.start(env={"TARGET_NAMESPACE": ""})
    until("both fail", lambda: len(replica.status()["Errors"]) == 2, 60)

    places = {"namespace": lab.namespace, "otherNamespace": other}
    drive_browser("overview.js", replica.port, markup=MARKUP, checks=1000, **places)


def test_history_is_stored_with_each_result_and_outlives_the_replica(lab):
    first = lab.start()
    lab.add_check("dns")
    lab.await_result("dns")
    began = lab.run_again("dns", reports("no such host"))["LastRun"]
    lab.run_again("dns", reports("still none"))
    first.stop()

    shown = ui_check(lab.start(), "dns")

    assert [how for _, _, how in shown["runs"]] == [0, 1, 1]
    assert round(shown["uptime"], 2) == 0.33
    assert shown["failingSince"] // 1000 == shown["runs"][1][0] == unix_seconds(began)


def test_the_page_comes_with_a_policy_and_can_be_the_root(lab):
    replica = lab.start()
    page = replica.get("/ui")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert web.request(replica.port, "GET", "/ui", headers={"If-None-Match": page.headers["ETag"]}).status == 304
    assert replica.get("/static/../../etc/passwd").status == 404
    assert replica.status("/")["OK"]

    lab.reconfigure(replica, {"rootPage": "ui"})

    assert replica.get("/").body == page.body
    assert replica.status("/status")["OK"]
