"""A real InfluxDB 1, and a local server that follows the documentation of InfluxDB 2's write API."""

import base64
import contextlib
import http.client
import http.server
import json
import secrets
import ssl
import threading
import urllib.parse
from pathlib import Path

from harness import web
from harness.api import Json
from harness.certificates import Authority
from harness.processes import Process, reserve_port
from harness.tools import find_tool
from harness.waiting import stretched, until

USER = "kuberhealthy"
PASSWORD = "pass:w@rd/&with=signs"


class Influxd:
    """A context manager. It requires a password and, if given an authority, HTTPS."""

    def __init__(self, folder: Path, authority: Authority | None = None) -> None:
        self.port = reserve_port()
        self._folder = folder
        self._authority = authority

    def __enter__(self) -> "Influxd":
        settings = {
            "REPORTING_DISABLED": "true",
            "MONITOR_STORE_ENABLED": "false",
            "BIND_ADDRESS": f"127.0.0.1:{reserve_port()}",
            "META_DIR": self._folder / "meta",
            "DATA_DIR": self._folder / "data",
            "DATA_WAL_DIR": self._folder / "wal",
            "HTTP_BIND_ADDRESS": f"127.0.0.1:{self.port}",
            "HTTP_AUTH_ENABLED": "true",
        }
        if self._authority:
            pair = self._authority.issue(self._folder / "influxd", "/CN=influxd")
            tls = {"ENABLED": "true", "CERTIFICATE": pair.certificate, "PRIVATE_KEY": pair.key}
            settings |= {f"HTTP_HTTPS_{key}": value for key, value in tls.items()}
        env = {f"INFLUXDB_{key}": str(value) for key, value in settings.items()}
        self._process = Process([find_tool("influxd"), "-config", "/dev/null"], self._folder / "influxd.log", env)
        first_user = f"CREATE USER {USER} WITH PASSWORD '{PASSWORD}' WITH ALL PRIVILEGES"
        until("InfluxDB starts", lambda: self.query(first_user), 30)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()

    def _connect(self) -> http.client.HTTPConnection:
        if not self._authority:
            return web.connect(self.port)
        trust = ssl.create_default_context(cafile=self._authority.certificate)
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=stretched(40))

    def query(self, statement: str, database: str = "") -> Json:
        self._process.require_alive()
        credentials = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        target = "/query?" + urllib.parse.urlencode({"q": statement, "db": database, "epoch": "ms"})
        connection = self._connect()
        connection.request("POST", target, headers={"Authorization": f"Basic {credentials}"})
        reply = web.read_reply(connection)
        connection.close()
        assert reply.status == 200 and "error" not in reply.json()["results"][0], reply
        return reply.json()["results"][0]

    def add_database(self, port: int | None = None) -> Json:
        """The operator's settings for a new database, reached through `port` if given."""
        database = f"results {secrets.token_hex(3)}&more"
        self.query(f'CREATE DATABASE "{database}"')
        url = f"{'https' if self._authority else 'http'}://127.0.0.1:{port or self.port}"
        account = {"influxUsername": USER, "influxPassword": PASSWORD}
        return {"enableInflux": True, "influxURL": url, "influxDB": database} | account

    def points(self, settings: Json, measurement: str) -> list[Json]:
        """Oldest first, each with its tags, `value`, and `time` in milliseconds."""
        found = self.query(f'SELECT * FROM "{measurement}"', settings["influxDB"]).get("series", [])
        rows = [zip(series["columns"], row, strict=True) for series in found for row in series["values"]]
        return [{column: value for column, value in row if value is not None} for row in rows]

    def await_points(self, settings: Json, measurement: str, count: int = 1) -> list[Json]:
        until(f"{count} points of {measurement}", lambda: len(self.points(settings, measurement)) >= count, 30)
        return self.points(settings, measurement)


class _WriteHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "WriteApiV2"

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # A client gives up on a write that hangs.
            super().handle()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests += 1
        self.server.answering.wait()
        status, code, message = self._judge()
        if status == 204:
            self.server.lines += body.splitlines()
        reply = json.dumps({"code": code, "message": message}).encode() if code else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _judge(self) -> tuple[int, str, str]:
        url = urllib.parse.urlparse(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        wanted = self.server.settings
        if self.server.refusals:
            return self.server.refusals.pop(0), "unavailable", "try again later"
        if self.headers["Authorization"] != f"Token {wanted['influxToken']}":
            return 401, "unauthorized", "unauthorized access"
        if url.path != "/api/v2/write" or query.get("org") != wanted["influxOrg"]:
            return 404, "not found", "not found"
        if query.get("bucket") != wanted["influxBucket"]:
            return 404, "not found", f'bucket "{query.get("bucket")}" not found'
        return 204, "", ""

    def log_message(self, *_: object) -> None:
        """Keeps the access log out of the test's output."""


class WriteApiV2(http.server.ThreadingHTTPServer):
    """A context manager. It hangs while `answering` is clear, and answers with the codes in `refusals` first."""

    def __init__(self) -> None:
        port = reserve_port()
        super().__init__(("127.0.0.1", port), _WriteHandler)
        access = {"influxToken": secrets.token_urlsafe() + "==", "influxOrg": "a & b", "influxBucket": "checks/all"}
        self.settings: Json = {"enableInflux": True, "influxURL": f"http://127.0.0.1:{port}"} | access
        self.lines: list[str] = []
        self.requests = 0
        self.refusals: list[int] = []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.answering.set()
        self.shutdown()
        self.server_close()
