"""Makes objects old. The API server lets nobody set a creation time, so this edits them in the test's own etcd."""

import base64
import json
import re
import time
import urllib.parse

from harness import web
from harness.api import Json
from harness.installs import GROUP, KINDS
from harness.lab import Lab
from harness.waiting import timestamp, unix_seconds

_TIMESTAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_UNIX_MILLISECONDS = re.compile(rb"(?<=:)\d{13}\b")


def _etcd(lab: Lab, verb: str, **fields: bytes) -> Json:
    body = json.dumps({name: base64.b64encode(value).decode() for name, value in fields.items()})
    reply = web.request(urllib.parse.urlparse(lab.plane.etcd_url).port or 0, "POST", f"/v3/kv/{verb}", body.encode())
    assert reply.status == 200, reply
    return reply.json()


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _shift_json(stored: bytes, seconds: int) -> bytes:
    def earlier(match: re.Match[bytes]) -> bytes:
        return timestamp(time.time() - unix_seconds(match[0].decode()) + seconds - 0.5).encode()

    return _UNIX_MILLISECONDS.sub(lambda each: b"%d" % (int(each[0]) - 1000 * seconds), _TIMESTAMP.sub(earlier, stored))


def age(lab: Lab, plural: str, name: str, seconds: int, namespace: str = "") -> None:
    """Move back a pod's creation, or every time in a custom resource. Nothing else may be writing to it."""
    namespace = namespace or lab.namespace
    key = f"/registry/{GROUP + '/' if plural in KINDS else ''}{plural}/{namespace}/{name}".encode()
    created = int(unix_seconds(lab.api.get(plural, namespace, name)["metadata"]["creationTimestamp"]))
    stored = base64.b64decode(_etcd(lab, "range", key=key)["kvs"][0]["value"])
    if plural in KINDS:
        older = _shift_json(stored, seconds)
    else:
        # Built-in kinds are stored as protobuf, where both times take five bytes.
        older = stored.replace(_varint(created), _varint(created - seconds))
    _etcd(lab, "put", key=key, value=older)
    assert unix_seconds(lab.api.get(plural, namespace, name)["metadata"]["creationTimestamp"]) == created - seconds
