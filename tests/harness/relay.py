"""A TCP relay on loopback: the way to make the API server unreachable for one client only."""

import contextlib
import socket
import threading

from harness.processes import reserve_port


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _pump(source: socket.socket, sink: socket.socket, silenced: threading.Event) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            if not silenced.is_set():
                sink.sendall(data)
    if not silenced.is_set():
        _hang_up(sink)


class Relay:
    """Refuses connections until it is opened. It can be closed and opened again."""

    def __init__(self, target_port: int) -> None:
        self.port = reserve_port()
        self._target = ("127.0.0.1", target_port)
        self._sockets: list[socket.socket] = []
        self._silenced = threading.Event()

    def open(self, ipv6: bool = False) -> None:
        host, family = ("::1", socket.AF_INET6) if ipv6 else ("127.0.0.1", socket.AF_INET)
        listener = socket.create_server((host, self.port), family=family)
        self._sockets.append(listener)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def close(self) -> None:
        while self._sockets:
            with self._sockets.pop(0) as each:
                _hang_up(each)

    def silence(self) -> None:
        """The connections made so far stay open and carry nothing, as behind a proxy that has lost its peer."""
        silenced, self._silenced = self._silenced, threading.Event()
        silenced.set()

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                self._sockets.append(client)
                server = socket.create_connection(self._target)
                self._sockets.append(server)
                for source, sink in ((client, server), (server, client)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_pump, args=(source, sink, self._silenced), daemon=True).start()
