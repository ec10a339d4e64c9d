"""Prints what a run of `probes` costs a real one-node cluster in CPU, with one target and with many. Needs root."""

import argparse
import json
import tempfile
import time
from pathlib import Path

from e2e.checks import check
from e2e.cluster import WAIT_SECONDS, Cluster, running_cluster
from harness.chart import IMAGE
from harness.tools import find_tool
from harness.waiting import until

from bench.probes import NGINX, make_certificates

NODE_ADDRESS = "10.200.0.1"
RUNS = 8
# Long enough for the kubelet to clean up after each.
INTERVAL_SECONDS = 5


def cpu_seconds(cluster: Cluster) -> float:
    """Of the control plane, the node and every pod. What `cluster run` starts is outside these cgroups."""
    for line in (cluster.folder / "cgroups").read_text().splitlines():
        if (usage := Path(line) / "cpuacct.usage").exists():
            return int(usage.read_text()) / 1e9
    return int((Path(line) / "cpu.stat").read_text().split()[1]) / 1e6


def cpu_for_each_interval(cluster: Cluster) -> float:
    before = cpu_seconds(cluster)
    time.sleep(RUNS * INTERVAL_SECONDS)
    return (cpu_seconds(cluster) - before) / RUNS


def add_probes(cluster: Cluster, count: int, authority: str) -> None:
    targets = [{"name": f"t{number}", "url": f"https://{NODE_ADDRESS}:8443/{number}"} for number in range(count)]
    files = {"probes": json.dumps({"targets": targets}), "ca.crt": authority}
    name = f"probes-{count}"
    cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": files})
    manifest = check(name, "", IMAGE, f"{INTERVAL_SECONDS}s")
    pod = manifest["spec"]["podSpec"]
    pod["volumes"] = [{"name": "files", "configMap": {"name": name}}]
    env = [{"name": "PROBES_FILE", "value": "/files/probes"}, {"name": "SSL_CERT_DIR", "value": "/files"}]
    pod["containers"][0] |= {"command": ["/app/kuberhealthy", "check", "probes"], "env": env}
    pod["containers"][0]["volumeMounts"] = [{"name": "files", "mountPath": "/files"}]
    cluster.apply(manifest)
    passed = "--output=jsonpath={.items[?(@.metadata.name=='" + name + "')].status.state}"
    until("it passes", lambda: cluster.kubectl("get", "khchecks", passed) == "passing", WAIT_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=500)
    count = parser.parse_args().targets
    with tempfile.TemporaryDirectory() as name, running_cluster() as cluster:
        folder = Path(name)
        make_certificates(folder, f"IP:{NODE_ADDRESS}")
        (folder / "nginx.conf").write_text(NGINX.format(port=8443).replace("127.0.0.1", NODE_ADDRESS))
        cluster.call(
            "run", "sh", "-c", f"setsid {find_tool('nginx')} -p {folder} -c nginx.conf -e log >/dev/null 2>&1 &"
        )
        cluster.deploy({"settings": {"masterSettlePeriod": "2s"}})
        costs = {}
        for targets in (1, count):
            add_probes(cluster, targets, (folder / "ca.crt").read_text())
            costs[targets] = cpu_for_each_interval(cluster)
            cluster.kubectl("delete", "khchecks", "--all", "--cascade=foreground")
        idle = cpu_for_each_interval(cluster)

    one, many = (costs[targets] - idle for targets in (1, count))
    print(f"A pod with one target costs {one * 1000:.0f} ms of CPU, and one with {count} costs {many * 1000:.0f} ms")
    print(f"So each target costs 1/{one * count / many:.0f} of a pod")


if __name__ == "__main__":
    main()
