"""What every copy of the program must do. Each part needs a file, a library or an asset that a package could lack."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import yaml
from harness.certificates import Authority
from harness.chat import open_chat
from harness.commands import kuberhealthy, report_of
from harness.installs import resource
from harness.kubelet import serving_logs
from harness.lab import annotated, pod_spec
from harness.processes import reserve_port
from harness.scripts import measures
from harness.servers import serving
from harness.tools import find_tool
from harness.waiting import until
from shell import run


def does_the_main_job(lab, program):
    """`program` is the file that the operator's process must be running, whatever script starts it."""
    with open_chat() as chat:
        replica = lab.start(settings={"webhooks": [{"url": chat.url}]})
        assert f"{program}\n" in Path(f"/proc/{replica.process.pid}/maps").read_text()
        lab.add_check("shop")
        assert lab.await_result("shop")["OK"]
        until("it is healthy", lambda: _health(lab, replica) == (200, "passing"))

        result = lab.run_again("shop", measures(probes_report(lab)))
        assert not result["OK"] and "closed" in result["Errors"][0]
        until("it is unhealthy", lambda: _health(lab, replica) == (503, "failing"))
        replica.await_metric("check_target", 0, target="closed")
        assert replica.metric("check_measurement", target="site", name="status") == 200
        assert replica.metric("check_measurement", name="targets_tried") == 2
        until("the webhook is told", lambda: chat.news() == ["shop failing"])

        _tells_history_and_logs(lab)
        _serves_the_web_page(replica)
        _knows_time_zones(lab, replica)
        replica.stop()


def probes_report(lab):
    """Of `check probes`, which only kuberhealthy-probe can make."""
    identity = Authority(lab.folder / f"authority-{reserve_port()}")

    def greet(exchange):
        exchange.answer(200, "Привет".encode("cp1251"), **{"Content-Type": "text/html; charset=windows-1251"})

    with serving(greet, identity.issue(lab.folder / "site", "/CN=site")) as port:
        targets = [
            {"name": "site", "url": f"https://127.0.0.1:{port}/", "expect": {"contains": "Привет"}},
            {"name": "closed", "url": f"tcp://127.0.0.1:{reserve_port()}"},
        ]
        report = report_of("probes", PROBES=json.dumps({"targets": targets}), SSL_CERT_FILE=identity.certificate)
    del report["log"]
    assert {name: target["OK"] for name, target in report["Targets"].items()} == {"site": True, "closed": False}
    return report


def deploy_files_work(lab, deploy):
    """`deploy` is the installed folder, by its name outside any chroot."""
    chart = deploy / "helm/kuberhealthy"
    values = "--set=imageURL=example:1,builtinChecks=true"
    for command in (
        [find_tool("helm"), "template", chart, "--include-crds", "--kube-version=1.34.0", values],
        [find_tool("kustomize"), "build", deploy / "kustomize"],
        ["cat", deploy / "kuberhealthy.yaml"],
    ):
        kinds = {each["kind"] for each in yaml.safe_load_all(run(*command)) if each}
        assert {"CustomResourceDefinition", "Deployment", "Service"} <= kinds
    example = kuberhealthy("validate", "--strict", shutil.copy(deploy / "examples/built-in/probes.yaml", lab.folder))
    assert (example.code, "KuberhealthyCheck" in example.out) == (0, True), example


def _health(lab, replica):
    reply = replica.get(f"/api/health?namespace={lab.namespace}&healthcheck=shop")
    return reply.status, reply.json().get("state")


def _tells_history_and_logs(lab):
    access = ("--kubeconfig", lab.admin_kubeconfig(), "--namespace", lab.namespace)
    assert "1 of 2 runs failed" in kuberhealthy("history", "shop", *access).out
    with serving_logs(lab, lambda exchange: exchange.answer(200, exchange.path.encode())):
        assert lab.pods("shop")[1].name in kuberhealthy("logs", "shop", "--failed", *access).out


def _serves_the_web_page(replica):
    wanted, served = set(re.findall(r'"static/([^"]+)"', replica.get("/ui").text)), set()
    while wanted:
        name = wanted.pop()
        reply = replica.get(f"/static/{name}")
        assert reply.status == 200 and reply.text, name
        served.add(name)
        wanted |= set(re.findall(r'^import [^;]*"\./([^"]+)"', reply.text, re.MULTILINE)) - served
    assert {"app.js", "api.js", "style.css", "icon.svg"} <= served


def _knows_time_zones(lab, replica):
    def nightly(zone):
        return annotated({"schedule": "0 3 * * *", "time-zone": zone})

    spec = {"runInterval": "1h", "timeout": "1m", "podSpec": pod_spec()}
    for zone, code in (("Asia/Kathmandu", 0), ("Asia/Nowhere", 1)):
        manifest = lab.folder / "nightly.yaml"
        manifest.write_text(yaml.safe_dump(resource("khchecks", lab.namespace, "nightly", spec, nightly(zone))))
        assert kuberhealthy("validate", manifest).code == code

    def next_run():
        return next((c.get("nextRun") for c in replica.status("/ui/checks")["checks"] if c["name"] == "nightly"), None)

    lab.add_check("nightly", metadata=nightly("Asia/Kathmandu"))
    assert f"{datetime.fromtimestamp(until('it is scheduled', next_run) / 1000, UTC):%H:%M}" == "21:15"
