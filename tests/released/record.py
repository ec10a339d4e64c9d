"""Writes stored.json: what the operator in KH_BINARY stores, and shows, after runs of each kind and outcome."""

import json
import secrets
import tempfile
import time
from pathlib import Path

from harness.api import Json
from harness.chat import Chat, open_chat
from harness.control_plane import ControlPlane
from harness.installs import project_install
from harness.lab import Lab, annotated
from harness.released import RECORDING, history_of, pages_of
from harness.replica import Replica
from harness.scripts import Script, measures, passes, reports
from harness.waiting import until

MEASURED_FAILURE = measures(
    {
        "OK": False,
        "Errors": ["cart: 503", 'a "quoted" é'],
        "Metrics": {"queue_depth": 7},
        "Targets": {"front": {"OK": True, "Metrics": {"duration_seconds": 0.25}}, "cart": {"OK": False}},
    }
)


def run_again(lab: Lab, replica: Replica, plural: str, name: str, script: Script) -> None:
    before = history_of(lab, replica, name)
    lab.node.scripts[lab.namespace, name] = script
    lab.api.patch(plural, lab.namespace, name, {"metadata": annotated({"run-now": secrets.token_hex(4)})})
    until(f"{name} has run again", lambda: history_of(lab, replica, name) != before)


def play(lab: Lab, replica: Replica, chat: Chat) -> None:
    """`shop` and `web` have an incident that the webhook took, and an open one that it refused."""
    lab.add_check("steady")
    lab.add_check("crashing", lambda pod: pod.exit(3))
    lab.add_check("shop")
    lab.add_healthcheck("web")
    lab.add_job("smoke", MEASURED_FAILURE)
    until("each has a result", lambda: len(pages_of(lab, replica)["history"]) == 5)
    until("the webhook hears of the crash", lambda: "crashing failing" in chat.news(), 60)
    flapping = {"shop": "khchecks", "web": "healthchecks"}
    for script, state in ((reports("the first outage"), "failing"), (passes, "passing")):
        for name, plural in flapping.items():
            run_again(lab, replica, plural, name, script)
        news = {f"{name} {state}" for name in flapping}
        until(f"the webhook hears {news}", lambda news=news: news <= set(chat.news()), 60)
    until("no notice is pending", lambda: "*" not in json.dumps(stored(lab)), 60)
    chat.status = 503
    for name, plural in flapping.items():
        run_again(lab, replica, plural, name, MEASURED_FAILURE)
        run_again(lab, replica, plural, name, MEASURED_FAILURE)
    until("two notices are pending", lambda: chat.refused and json.dumps(stored(lab)).count("*") == 2, 60)
    for name in flapping:
        until("its last run is closed", lambda name=name: lab.shown(replica, name)["uuid"] == lab.pods(name)[-1].uuid)


def stored(lab: Lab) -> Json:
    objects = {each: lab.api.items(each, lab.namespace) for each in ("khchecks", "khjobs", "healthchecks", "khstates")}
    for each in (each for items in objects.values() for each in items):
        del each["metadata"]["managedFields"], each["metadata"]["resourceVersion"]
    return objects


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        ControlPlane(Path(folder)) as plane,
        open_chat() as chat,
        Lab(plane, project_install(), Path(folder)) as lab,
    ):
        replica = lab.start(settings={"webhooks": [{"url": chat.url}]})
        play(lab, replica, chat)
        pages = pages_of(lab, replica)
        replica.stop()
        recording = {"at": int(time.time()), "namespace": lab.namespace, "objects": stored(lab), "pages": pages}
    RECORDING.write_text(json.dumps(recording, indent=1) + "\n")


if __name__ == "__main__":
    main()
