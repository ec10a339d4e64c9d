"""Prints each built-in check's peak memory, in a cluster that has 5,000 pods and 1,000 scripted nodes."""

import argparse
import contextlib
import json
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from harness.installs import project_install
from harness.lab import Lab, pod_spec
from harness.servers import Exchange, serving
from harness.tools import find_tool, operator_binary
from harness.waiting import until

from bench import scratch_plane


def measure(name: str, seconds: int = 20, **variables: object) -> None:
    # GNU time, since a child of this large process would begin with its peak.
    command = [find_tool("time"), "--format=%M", operator_binary(), "check", name]
    env = {key: str(value) for key, value in variables.items()} | {
        "KH_CHECK_RUN_DEADLINE": str(int(time.time()) + seconds)
    }
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    peak = int(done.stderr.split()[-1]) / 1024
    print(f"{name:<20}{peak:>6.1f} MiB   {done.stdout.splitlines()[-1][:80]}", flush=True)


def answer_as_agent(exchange: Exchange) -> None:
    peers = json.loads(exchange.body)["peers"]
    exchange.answer(200, json.dumps({"peers": [250] * len(peers)}).encode())


def add_node(lab: Lab, name: str) -> None:
    """About as large as a cloud's, most of which is its images."""
    images = [
        {"names": [f"registry.example.com/team/image-{each}@sha256:{each:064}"], "sizeBytes": 1} for each in range(50)
    ]
    status = {"images": images, "conditions": [{"type": "Ready", "status": "True"}]}
    lab.api.create("nodes", {"metadata": {"name": name, "labels": {"kubernetes.io/os": "linux"}}, "status": status})


@contextlib.contextmanager
def playing_daemonset(lab: Lab, nodes: list[str]) -> Iterator[None]:
    """Gives the next DaemonSet a ready pod on each node."""

    def play() -> None:
        template = until("a DaemonSet", lambda: lab.api.items("daemonsets", lab.home), 60)[0]["spec"]["template"]

        def add_pod(node: str) -> None:
            metadata = template["metadata"] | {"name": node, "namespace": lab.home}
            lab.api.create("pods", {"metadata": metadata, "spec": template["spec"] | {"nodeName": node}})
            status = {"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}
            lab.api.patch("pods", lab.home, f"{node}/status", {"status": status})

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add_pod, nodes))
        until("it is removed", lambda: not lab.api.items("daemonsets", lab.home), 300)
        lab.api.delete("pods", lab.home)

    worker = threading.Thread(target=play)
    worker.start()
    yield
    worker.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=5000)
    parser.add_argument("--nodes", type=int, default=1000)
    options = parser.parse_args()
    nodes = [f"node-{number}" for number in range(options.nodes)]
    with scratch_plane() as plane, Lab(plane, project_install(), plane.folder) as lab:

        def add_pod(number: int) -> None:
            lab.api.create("pods", {"metadata": {"name": f"p{number}", "namespace": lab.namespace}, "spec": pod_spec()})

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add_pod, range(options.pods)))
            list(pool.map(lambda name: add_node(lab, name), nodes))
        identity = plane.authority.issue(lab.folder / "site", "/CN=site")
        # Ours beside the system's, so that as many authorities are loaded as in the image.
        trusted = lab.folder / "trusted.crt"
        with open("/etc/ssl/certs/ca-certificates.crt") as system:
            trusted.write_text(system.read() + plane.authority.certificate.read_text())
        with serving(lambda exchange: exchange.answer(200, b"x" * 50_000_000 + b"end"), identity) as port:
            shared = {"KH_REPORTING_URL": f"http://127.0.0.1:{lab.start().port}/", "SSL_CERT_FILE": trusted}
            shared |= {"KUBECONFIG": lab.admin_kubeconfig(), "KH_IMAGE": "kuberhealthy"}
            measure("http", CHECK_URL=f"https://localhost:{port}", TARGET_STRING="end", **shared)
            measure("ssl-expiry", DOMAIN_NAME="localhost", PORT=port, DAYS=1, **shared)
            measure("network-connection", CONNECTION_TARGET=f"localhost:{port}", **shared)
        measure("dns", HOSTNAME="localhost", **shared)
        # Every pod is Pending, which is this check's worst case.
        measure("pod-status", SKIP_DURATION="0s", **shared)
        measure("pod-restarts", **shared)
        with playing_daemonset(lab, nodes):
            measure("daemonset", 300, POD_NAMESPACE=lab.home, **shared)
        with serving(answer_as_agent) as port, playing_daemonset(lab, nodes):
            measure("node-network", 300, POD_NAMESPACE=lab.home, CHECK_CONTAINER_PORT=port, **shared)
        # With no controllers here, it polls until its deadline and then cleans up.
        measure("deployment", CHECK_NAMESPACE=lab.namespace, **shared)


if __name__ == "__main__":
    main()
