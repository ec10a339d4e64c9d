"""Changes to the settings file of a running operator."""

import os

import yaml
from harness import scripts
from harness.lab import SETTINGS_FILE
from harness.prometheus import parse_exposition, select
from harness.waiting import until


def test_a_configmap_swap_is_applied_and_restarts_no_check(lab, influxd, tmp_path):
    mount = tmp_path / "configmap"

    def publish(version, settings):
        """As a kubelet does: the file's own link never changes."""
        (mount / version).mkdir(parents=True)
        (mount / version / SETTINGS_FILE).write_text(yaml.safe_dump(settings))
        (mount / "..data_tmp").symlink_to(version)
        (mount / "..data_tmp").rename(mount / "..data")

    replica = lab.start(settings={"stateMetadata": {"stage": "before"}})
    file = replica.folder / SETTINGS_FILE
    settings = yaml.safe_load(file.read_text())
    publish("..1", settings | {"stateMetadata": {"stage": "mounted"}})
    (replica.folder / "link").symlink_to(mount / "..data" / SETTINGS_FILE)
    with replica.reloading():
        (replica.folder / "link").rename(file)
        lab.add_check("done", scripts.reports("down"))
        result = lab.await_result("done")
        pod = lab.open_run("open")

    database = influxd.add_database()
    changes = {"stateMetadata": {"stage": "after"}, "promMetricsConfig": {"suppressErrorLabel": True}}
    with replica.reloading():
        publish("..2", settings | changes | database)

    assert replica.status()["Metadata"] == {"stage": "after"}
    [series] = select(parse_exposition(replica.get("/metrics").text), "check")
    assert list(series.labels) == ["check", "namespace", "status"]
    pod.report()
    assert influxd.await_points(database, f"open.{lab.namespace}")[0]["value"] == 1
    assert len(lab.node.pods) == 2 and lab.result("done") == result and not pod.deleted.is_set()


def test_a_broken_file_keeps_the_last_good_settings_and_a_variable_still_wins(lab):
    settings = {"stateMetadata": {"stage": "good"}, "logLevel": "error"}
    replica = lab.start(settings=settings, env={"KH_PROM_ERROR_LABEL_MAX_LENGTH": "4"})
    file = replica.folder / SETTINGS_FILE
    good = file.read_text()
    file.write_text("stateMetadata: [unclosed\n")
    lab.add_check("dns", scripts.reports("down again"))

    until("it names the file", lambda: replica.complaints(str(file), "last good"), 10)
    assert replica.status()["Metadata"] == {"stage": "good"}

    file.write_text(good)
    lab.reconfigure(replica, {"listenAddress": "127.0.0.1:1", "promMetricsConfig": {"errorLabelMaxLength": 2}})
    assert replica.complaints("listenAddress", "next start")
    assert replica.metric("check", error="down") == 0


def test_a_settings_file_that_hangs_holds_up_no_run(lab):
    replica = lab.start()
    file = replica.folder / SETTINGS_FILE
    file.unlink()
    os.mkfifo(file)
    lab.add_check("dns", runInterval="1s")

    assert lab.await_pod("dns", 8, 30)
    assert lab.shown(replica, "dns")["OK"]
