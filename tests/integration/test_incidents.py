"""Each incident is opened and closed once at each webhook, whatever happens to checks, webhooks and masters."""

import json

from harness.chat import open_chat
from harness.lab import annotated
from harness.overlap import overlapped
from harness.scripts import reports, silent
from harness.waiting import throughout, until


def hooks(*chats):
    return {"webhooks": [{"url": chat.url} for chat in chats]}


def hand_over(lab, master, standby):
    master.stop()
    lab.api.delete("pods", lab.home, master.name)
    standby.await_metric("controller_leader", 1)


def assert_only_news(lab, chat, expected):
    """A later failure arrives after anything that was waiting, so it shows that nothing else was."""
    lab.add_check("last", reports("the end"))
    until("the last failure arrives", lambda: "last failing" in chat.news(), 30)
    assert chat.news() == [*expected, "last failing"]


@overlapped
def test_an_incident_is_stored_by_its_result_and_sent_though_no_master_saw_it(lab):
    with open_chat() as chat:
        first = lab.start(settings=hooks(chat))
        lab.add_job("smoke", silent)
        pod = lab.await_running("smoke")
        standby = lab.start("kh-b", hooks(chat), pod=False)
        first.stop()
        pod.report("release 1 is broken")
        standby.stop()
        lab.api.delete("khjobs", lab.namespace, "smoke")
        lab.add_job("smoke", reports("release 2 is broken"))

        lab.start(settings=hooks(chat))

        until("both are sent", lambda: chat.news() == ["smoke failing", "smoke removed", "smoke failing"], 30)
        one, its_end, two = chat.changes()
        assert (one["errors"], two["errors"]) == (["release 1 is broken"], ["release 2 is broken"])
        assert one["incident"] == its_end["incident"] != two["incident"]


@overlapped
def test_a_deleted_or_relabelled_check_is_closed_where_it_was_open(lab):
    with open_chat() as ours, open_chat() as theirs:
        teams = [{"url": ours.url, "labels": {"team": "a"}}, {"url": theirs.url, "labels": {"team": "b"}}]
        master, standby = (lab.start(name, {"webhooks": teams}) for name in ("kh-a", "kh-b"))
        for add, name in ((lab.add_check, "moved"), (lab.add_check, "deleted"), (lab.add_healthcheck, "v3")):
            add(name, reports("it broke"), metadata={"labels": {"team": "a"}})
        until("all are sent", lambda: len(ours.news()) == 3, 30)

        lab.api.patch("khchecks", lab.namespace, "moved", {"metadata": {"labels": {"team": "b"}}})
        lab.api.delete("khchecks", lab.namespace, "deleted")
        until("both are closed", lambda: sorted(ours.news()[3:]) == ["deleted removed", "moved removed"])
        until("the khstate is reaped", lambda: "deleted" not in lab.names("khstates"), 30)
        master.stop()
        lab.api.delete("healthchecks", lab.namespace, "v3")
        lab.api.delete("pods", lab.home, master.name)

        standby.await_metric("webhook_changes_sent_total", 1, webhook="1")
        assert (ours.news()[5:], theirs.news()) == (["v3 removed"], ["moved failing"])


@overlapped
def test_a_dead_webhook_says_why_and_makes_a_working_one_repeat_nothing(lab):
    with open_chat() as working, open_chat() as dead:
        dead.status, dead.reason = 410, b"channel_is_archived"
        master, standby = (lab.start(name, hooks(working, dead)) for name in ("kh-a", "kh-b"))
        lab.add_check("shop", reports("it broke"), metadata=annotated({"recovery-threshold": "2"}))
        until("it is sent", working.news, 30)
        for replica in (master, standby):
            [warning] = until("the page says why", lambda replica=replica: replica.status("/ui/checks")["warnings"])
            assert warning == "Webhook 2 is not taking messages: it answers with status 410: channel_is_archived"
        assert master.complaints("channel_is_archived") and master.metric("webhook_failing", webhook="2") == 1
        throughout("it is not asked again so soon", lambda: len(dead.refused) == 1, 3)

        lab.run_again("shop")
        for replica in (master, standby):
            lab.reconfigure(replica, hooks(dead, working))
        hand_over(lab, master, standby)

        assert_only_news(lab, working, ["shop failing"])


@overlapped
def test_a_dependant_is_sent_when_the_only_webhook_of_its_cause_is_gone(lab):
    with open_chat() as platform, open_chat() as team:
        platform.status = 404
        entries = [{"url": platform.url, "labels": {"team": "platform"}}, {"url": team.url, "labels": {"team": "shop"}}]
        replica = lab.start(settings={"webhooks": entries})
        lab.add_check("dns", reports("no resolver"), metadata={"labels": {"team": "platform"}})
        lab.await_result("dns")
        metadata = annotated({"depends-on": "dns"}) | {"labels": {"team": "shop"}}
        lab.add_check("shop", reports("no such host"), metadata=metadata)

        until("the dependant is sent", lambda: team.news() == ["shop failing"], 30)
        assert replica.metric("check_blocked", check=f"{lab.namespace}/shop") == 1


@overlapped
def test_a_dependant_is_sent_when_its_reported_cause_gives_way_to_one_that_no_webhook_matches(lab):
    with open_chat() as chat:
        lab.start(settings={"webhooks": [{"url": chat.url, "labels": {"team": "shop"}}]})
        ours = {"labels": {"team": "shop"}}
        lab.add_check("dns", reports("no resolver"), metadata=ours)
        lab.add_check("db", reports("no disk"))
        until("the first cause is sent", chat.news, 30)
        lab.add_check("shop", reports("it broke"), metadata=annotated({"depends-on": "dns, db"}) | ours)
        lab.await_result("shop")
        throughout("the dependant is excused", lambda: chat.news() == ["dns failing"], 3)

        lab.run_again("dns")

        until("the dependant is sent", lambda: sorted(chat.news()[1:]) == ["dns passing", "shop failing"], 30)


@overlapped
def test_a_failure_that_ends_while_its_dependency_is_asked_is_sent_with_its_end(lab):
    with open_chat() as chat:
        lab.start(settings=hooks(chat))
        lab.open_run("dns")
        lab.add_check("shop", reports("it broke"), metadata=annotated({"depends-on": "dns"}))
        lab.await_result("shop")
        throughout("it waits for the dependency", lambda: not chat.taken, 3)

        lab.run_again("shop")

        until("both are sent", lambda: chat.news() == ["shop failing", "shop passing"])
        assert chat.changes()[0]["errors"] == ["it broke"]


@overlapped
def test_a_bad_annotation_is_an_incident_for_every_sink(lab):
    with open_chat() as chat:
        replica = lab.start(settings=hooks(chat))
        lab.add_check("shop")
        lab.await_result("shop")
        for count, value in enumerate(["maybe", "false", "perhaps", "false"], 1):
            lab.annotate("shop", "suspend", value)
            until("it is sent", lambda count=count: len(chat.news()) == count)

        assert chat.news() == ["shop failing", "shop passing"] * 2
        assert len({change["id"] for change in chat.changes()}) == 4
        assert sorted(event["reason"] for event in lab.events("shop")) == ["Failing"] * 2 + ["Recovered"] * 2
        assert len(replica.lines("shop passes again")) == 2


@overlapped
def test_a_ledger_that_another_program_erased_is_stored_again(lab):
    with open_chat() as chat:
        master, standby = (lab.start(name, hooks(chat)) for name in ("kh-a", "kh-b"))
        lab.add_check("shop", reports("it broke"))

        def record():
            return json.loads(lab.state("shop")["metadata"]["annotations"]["kuberhealthy.io/record"])

        until("its delivery is stored", lambda: chat.news() and not record()["notices"].endswith("*"), 30)
        # As a replica of release 9139c6a writes it.
        known = {key: value for key, value in record().items() if key != "alerts"}
        lab.api.patch("khstates", lab.namespace, "shop", {"metadata": annotated({"record": json.dumps(known)})})
        until("it is stored again", lambda: "alerts" in record())
        hand_over(lab, master, standby)

        assert_only_news(lab, chat, ["shop failing"])
