"""The other end of a webhook."""

import contextlib
import json
import threading
from collections.abc import Iterator

from harness.api import Json
from harness.servers import Exchange, serving


class Chat:
    """It answers with `status` and `reason`, and hangs while `answering` is clear."""

    def __init__(self) -> None:
        self.url = ""
        self.status = 200
        self.reason = b""
        self.answering = threading.Event()
        self.answering.set()
        self.taken: list[Json] = []
        self.refused: list[Json] = []

    def hear(self, exchange: Exchange) -> None:
        self.answering.wait()
        status = self.status
        (self.taken if status == 200 else self.refused).append(json.loads(exchange.body))
        exchange.answer(status, self.reason)

    def changes(self) -> list[Json]:
        return [change for message in self.taken for change in message["changes"]]

    def news(self) -> list[str]:
        return [f"{change['name']} {change['state']}" for change in self.changes()]


@contextlib.contextmanager
def open_chat() -> Iterator[Chat]:
    chat = Chat()
    with serving(chat.hear) as port:
        chat.url = f"http://127.0.0.1:{port}/hooks/s3cret-path"
        try:
            yield chat
        finally:
            chat.answering.set()
