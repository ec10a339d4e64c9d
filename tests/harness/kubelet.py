"""The part of a kubelet that the API server asks for logs."""

import contextlib
from collections.abc import Callable, Iterator

from harness.checker_pod import NODE
from harness.lab import Lab
from harness.servers import Exchange, serving


@contextlib.contextmanager
def serving_logs(lab: Lab, handle: Callable[[Exchange], None]) -> Iterator[None]:
    """The path that `handle` sees is /containerLogs/<namespace>/<pod>/<container>."""
    with serving(handle, lab.plane.authority.issue(lab.folder / "kubelet", "/CN=kubelet")) as port:
        addresses = [{"type": "InternalIP", "address": "127.0.0.1"}]
        status = {"addresses": addresses, "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}
        lab.api.create("nodes", {"metadata": {"name": NODE}, "status": status})
        try:
            yield
        finally:
            lab.api.delete("nodes", name=NODE)
