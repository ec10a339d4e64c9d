"""Small HTTP and HTTPS servers on loopback, whose answers a test writes."""

import contextlib
import http.server
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator

from harness.certificates import KeyPair


class Exchange(http.server.BaseHTTPRequestHandler):
    body = b""

    def answer(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def serving(
    handle: Callable[[Exchange], None],
    identity: KeyPair | None = None,
    adjust_tls: Callable[[ssl.SSLContext], None] = lambda _: None,
    address: str = "127.0.0.1",
) -> Iterator[int]:
    """Gives the port."""

    def any_method(exchange: Exchange) -> None:
        exchange.body = exchange.rfile.read(int(exchange.headers.get("Content-Length", 0)))
        handle(exchange)

    handler = type("Handler", (Exchange,), dict.fromkeys(("do_GET", "do_POST", "do_PUT", "do_CONNECT"), any_method))
    traits = {"address_family": socket.AF_INET6 if ":" in address else socket.AF_INET, "request_queue_size": 1024}
    with type("Server", (http.server.ThreadingHTTPServer,), traits)((address, 0), handler) as server:
        server.handle_error = lambda *_: None
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity.certificate, identity.key)
            adjust_tls(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextlib.contextmanager
def closing_at_once(greeting: bytes = b"", reset: bool = False) -> Iterator[int]:
    """A port that accepts each connection and ends it. With no greeting, so does a sidecar whose target is down."""

    def accept_each() -> None:
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    client.sendall(greeting)
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))

    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        threading.Thread(target=accept_each, daemon=True).start()
        yield listener.getsockname()[1]


@contextlib.contextmanager
def silence(address: str = "127.0.0.1", port: int = 0) -> Iterator[int]:
    """A port that leaves connections unanswered, as a firewall does: its backlog is full."""
    with socket.create_server((address, port), backlog=0) as listener, socket.create_connection(listener.getsockname()):
        yield listener.getsockname()[1]
