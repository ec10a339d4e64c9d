"""HTTP requests to a server on loopback."""

import contextlib
import http.client
import json
from dataclasses import dataclass

from harness.api import Json
from harness.waiting import stretched


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Json:
        return json.loads(self.text)


def connect(port: int, source: str = "127.0.0.1") -> http.client.HTTPConnection:
    # Longer than the 25 s for which the operator may hold a report.
    return http.client.HTTPConnection("127.0.0.1", port, timeout=stretched(40), source_address=(source, 0))


def read_reply(connection: http.client.HTTPConnection) -> Reply:
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


def request(
    port: int,
    method: str,
    path: str,
    body: bytes | None = None,
    headers: dict[str, str] | None = None,
    source: str = "127.0.0.1",
) -> Reply:
    with contextlib.closing(connect(port, source)) as connection:
        connection.request(method, path, body, headers or {})
        return read_reply(connection)
