"""Prints each built-in check's peak memory, in a cluster that has 5,000 pods."""

import argparse
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness.installs import project_install
from harness.lab import Lab, pod_spec
from harness.servers import serving
from harness.tools import find_tool, operator_binary

from bench import scratch_plane


def measure(name: str, **variables: object) -> None:
    # GNU time, since a child of this large process would begin with its peak.
    command = [find_tool("time"), "--format=%M", operator_binary(), "check", name]
    env = {key: str(value) for key, value in variables.items()} | {"KH_CHECK_RUN_DEADLINE": str(int(time.time()) + 20)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    peak = int(done.stderr.split()[-1]) / 1024
    print(f"{name:<20}{peak:>6.1f} MiB   {done.stdout.splitlines()[-1][:80]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=5000)
    options = parser.parse_args()
    with scratch_plane() as plane, Lab(plane, project_install(), plane.folder) as lab:

        def add_pod(number: int) -> None:
            lab.api.create("pods", {"metadata": {"name": f"p{number}", "namespace": lab.namespace}, "spec": pod_spec()})

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add_pod, range(options.pods)))
        lab.api.create("nodes", {"metadata": {"name": "node", "labels": {"kubernetes.io/os": "linux"}}})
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
        # With no controllers here, these two poll until their deadline and then clean up.
        measure("daemonset", POD_NAMESPACE=lab.namespace, **shared)
        measure("deployment", CHECK_NAMESPACE=lab.namespace, **shared)


if __name__ == "__main__":
    main()
