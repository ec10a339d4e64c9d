"""A proxy on loopback, in front of the API server, that can be slow or answer 429.

It speaks TLS and keeps connections open, as the server does: those are most of what a slow one costs in memory.
"""

import contextlib
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPSConnection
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
    client_tls = ssl.create_default_context(cafile=lab.plane.authority.certificate)
    server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pair = lab.plane.authority.issue(lab.folder / f"throttle-{lab.namespace}", "/CN=throttle")
    server_tls.load_cert_chain(pair.certificate, pair.key)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            self.upstream = HTTPSConnection("127.0.0.1", lab.plane.port, context=client_tls)
            with contextlib.closing(self.upstream), contextlib.suppress(OSError, HTTPException):
                super().handle()

        def serve(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command != "GET" and "/leases" not in self.path:
                time.sleep(throttle.write_delay)
                is_condition = "/comcast.github.io/" in self.path and self.path.endswith("/status")
                once = throttle.retry_after if self.path.endswith(throttle.path_end) and not is_condition else 0
                if seconds := 30 if throttle.always and throttle.always in self.path else once:
                    throttle.retry_after = 0
                    refusal = f"HTTP/1.1 429 Too Many Requests\r\nRetry-After: {seconds}\r\n"
                    self.wfile.write(f"{refusal}Content-Length: 0\r\n\r\n".encode())
                    return
            if "limit=" in self.path:
                throttle.lists_pass.wait()
            self.forward(body)

        def forward(self, body: bytes) -> None:
            self.upstream.request(self.command, self.path, body, dict(self.headers))
            with self.upstream.getresponse() as answer:
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                while data := answer.read1():
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data) if answer.chunked else data)
                if answer.chunked:
                    self.wfile.write(b"0\r\n\r\n")

        def log_message(self, *_: object) -> None:
            pass

        do_GET = do_POST = do_PATCH = do_DELETE = serve

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        server.socket = server_tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        throttle.kubeconfig = lab.kubeconfig(cluster={"server": f"https://127.0.0.1:{server.server_port}"})
        try:
            yield throttle
        finally:
            throttle.lists_pass.set()
            server.shutdown()
