"""Small HTTP and HTTPS servers on loopback, whose answers a test writes."""

import contextlib
import http.server
import ssl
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
def serving(handle: Callable[[Exchange], None], identity: KeyPair | None = None) -> Iterator[int]:
    """Gives the port."""

    def any_method(exchange: Exchange) -> None:
        exchange.body = exchange.rfile.read(int(exchange.headers.get("Content-Length", 0)))
        handle(exchange)

    handler = type("Handler", (Exchange,), dict.fromkeys(("do_GET", "do_POST", "do_PUT"), any_method))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity.certificate, identity.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
