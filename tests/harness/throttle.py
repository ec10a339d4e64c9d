"""An HTTP proxy on loopback, in front of the API server, that can answer 429."""

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.lab import Lab


@dataclass
class Throttle:
    """Lease traffic passes uncounted, as Kubernetes gives elections a priority level of their own."""

    kubeconfig: Path = Path()
    # Set this to have the next write refused, with so many seconds as Retry-After.
    retry_after: int = 0
    # To refuse only a write whose path ends so.
    path_end: str = ""
    # When each write came, on the monotonic clock.
    writes: list[float] = field(default_factory=list)


@contextlib.contextmanager
def throttling(lab: Lab) -> Iterator[Throttle]:
    throttle = Throttle()
    tls = ssl.create_default_context(cafile=lab.plane.authority.certificate)

    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command != "GET" and "/leases" not in self.path:
                throttle.writes.append(time.monotonic())
                if self.path.endswith(throttle.path_end) and (seconds := throttle.retry_after):
                    throttle.retry_after = 0
                    refusal = f"HTTP/1.1 429 Too Many Requests\r\nRetry-After: {seconds}\r\n"
                    self.wfile.write(f"{refusal}Content-Length: 0\r\nConnection: close\r\n\r\n".encode())
                    return
            with contextlib.suppress(OSError):
                self.forward(body)

        def forward(self, body: bytes) -> None:
            # The operator sends no credentials to an http:// server.
            own = {"authorization": f"Bearer {lab.identity.token}", "connection": "close"}
            headers = {name.lower(): value for name, value in self.headers.items()} | own
            lines = [self.requestline, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
            plain = socket.create_connection(("127.0.0.1", lab.plane.port))
            with tls.wrap_socket(plain, server_hostname="127.0.0.1") as upstream:
                upstream.sendall("\r\n".join(lines).encode() + body)
                while data := upstream.recv(65536):
                    self.wfile.write(data)

        do_GET = do_POST = do_PATCH = do_DELETE = serve

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        throttle.kubeconfig = lab.kubeconfig(cluster={"server": f"http://127.0.0.1:{server.server_port}"})
        try:
            yield throttle
        finally:
            server.shutdown()
