"""Seeded, awkward error text stays text in JSON, metrics, InfluxDB and the log. KH_SEED picks other texts."""

import json
import os
import random
import re

import pytest
from harness.prometheus import parse_exposition, require_promtool_accepts, select
from harness.waiting import until

SEED = int(os.environ.get("KH_SEED") or 1)
PIECES = [*"\"'\\\\\\,,==  |{}#%\n\n\r\t\0\x1b\x7fé€😀\u2028n", "word", "\\n", '"} 1\n', " value=1i\n", "\nE0101 x"]
# Bytes that can be no part of UTF-8, as Python's surrogateescape writes them.
BROKEN = ["\udcff", "\udcc0"]
BY_HAND = [["ends in \\"], ["\\", "\\\\", "\\ \\, \\="], ["€" * 600], ["x" * 1023 + "\\ and more"], ['"']]


def generate(rng):
    def text():
        return "".join(rng.choices(PIECES + BROKEN, k=rng.randint(0, 12)))

    return [text() + rng.choice("x€😀") + text() for _ in range(rng.randint(1, 3))]


def cut(text, most_bytes):
    return text.encode()[: most_bytes or None].decode(errors="ignore")


def without_nul(text):
    """JSON can escape a NUL. Metrics and InfluxDB get the replacement character in its place."""
    return text.replace("\0", "\ufffd")


def as_tag(errors):
    """What InfluxDB can hold of them: line protocol has no escape for a backslash or a line break."""
    text = re.sub(r"[\0-\x1f]", " ", cut(without_nul(",".join(errors)), 1024))
    text += " " * text.endswith("\\")
    return re.sub(r"\\+(?=[ ,=])", lambda run: run[0] + "\\" * (len(run[0]) % 2), text)


@pytest.fixture(scope="module")
def database(influxd):
    return influxd.add_database()


@pytest.fixture(scope="module")
def replica(shared_lab, database):
    return shared_lab.start(settings=database)


@pytest.fixture(scope="module")
def stored(shared_lab, replica):
    """Reports the texts, and gives the errors that each check should then have."""
    print(f"KH_SEED={SEED}")
    rng = random.Random(SEED)
    sent = {f"text-{number}": errors for number, errors in enumerate(BY_HAND + [generate(rng) for _ in range(35)])}
    for name in sent:
        shared_lab.add_check(name, lambda pod: pod.start())
    for name, errors in sent.items():
        body = json.dumps({"OK": False, "Errors": errors}, ensure_ascii=False).encode(errors="surrogateescape")
        assert shared_lab.await_running(name).post(body).status == 200, errors
    until("all are shown", lambda: len(replica.status()["CheckDetails"]) == len(sent))
    return {name: [re.sub("|".join(BROKEN), "\ufffd", each) for each in errors] for name, errors in sent.items()}


def test_json(shared_lab, replica, stored):
    assert {name: shared_lab.errors(name) for name in stored} == stored
    assert {name: shared_lab.shown(replica, name)["Errors"] for name in stored} == stored


def test_influxdb(shared_lab, replica, stored, influxd, database):
    replica.await_metric("influx_points_written_total", 2 * len(stored))
    for name, errors in stored.items():
        [point] = influxd.points(database, f"{name}.{shared_lab.namespace}")
        del point["time"]
        assert point == {"Errors": as_tag(errors), "Name": name, "Namespace": shared_lab.namespace, "value": 0}
    assert len(influxd.query("SHOW SERIES", database["influxDB"])["series"][0]["values"]) == 2 * len(stored)


def test_the_log(shared_lab, replica, stored):
    lines = (replica.folder / "log").read_bytes().decode().removesuffix("\n").split("\n")
    assert [line for line in lines if not re.fullmatch(r"[IWE]\d+ [\d:.]+ +\d+ \S+\] [^\0-\x1f\x7f]*", line)] == []
    for name in stored:
        assert len([line for line in lines if f"{shared_lab.namespace}/{name} is failing: " in line]) == 1


@pytest.mark.parametrize("length", [0, 1, 2, 3, 7, 20, 1024])
def test_metrics(shared_lab, replica, stored, length):
    if length:
        shared_lab.reconfigure(replica, {"promMetricsConfig": {"errorLabelMaxLength": length}})
    page = replica.get("/metrics")

    require_promtool_accepts(page.body)
    labels = {each.labels["check"]: each.labels["error"] for each in select(parse_exposition(page.text), "check")}
    assert labels == {
        f"{shared_lab.namespace}/{name}": cut(without_nul("|".join(errors)).replace('"', "'"), length)
        for name, errors in stored.items()
    }
