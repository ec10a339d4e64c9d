"""An HTTP proxy on loopback, in front of the API server, that can be slow or answer 429."""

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
    # Set this to have the next write of a run refused, with so many seconds as Retry-After.
    retry_after: int = 0
    # To refuse only a write whose path ends so.
    path_end: str = ""
    # To refuse every write whose path has this text.
    always: str = ""
    write_delay: float = 0
    # While this is clear, lists get no answer.
    lists_pass: threading.Event = field(default_factory=threading.Event)


@contextlib.contextmanager
def throttling(lab: Lab) -> Iterator[Throttle]:
    throttle = Throttle()
    throttle.lists_pass.set()
    tls = ssl.create_default_context(cafile=lab.plane.authority.certificate)

    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command != "GET" and "/leases" not in self.path:
                time.sleep(throttle.write_delay)
                is_condition = "/comcast.github.io/" in self.path and self.path.endswith("/status")
                once = throttle.retry_after if self.path.endswith(throttle.path_end) and not is_condition else 0
                if seconds := 30 if throttle.always and throttle.always in self.path else once:
                    throttle.retry_after = 0
                    refusal = f"HTTP/1.1 429 Too Many Requests\r\nRetry-After: {seconds}\r\n"
                    self.wfile.write(f"{refusal}Content-Length: 0\r\nConnection: close\r\n\r\n".encode())
                    return
            if "limit=" in self.path:
                throttle.lists_pass.wait()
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

        def log_message(self, *_: object) -> None:
            pass

        do_GET = do_POST = do_PATCH = do_DELETE = serve

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        throttle.kubeconfig = lab.kubeconfig(cluster={"server": f"http://127.0.0.1:{server.server_port}"})
        try:
            yield throttle
        finally:
            throttle.lists_pass.set()
            server.shutdown()
