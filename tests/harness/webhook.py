"""A mutating admission webhook on loopback, for the pods of one lab."""

import base64
import contextlib
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.api import Json, path_of
from harness.lab import Lab, pod_spec
from harness.waiting import until

_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


def refusal(message: str) -> Json:
    return {"allowed": False, "status": {"code": 403, "message": message}}


def injection(container: Json) -> Json:
    patch = json.dumps([{"op": "add", "path": "/spec/containers/-", "value": container}])
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}


def _handler(
    answer: Json | None, tried: threading.Event, ended: threading.Event
) -> Callable[..., BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            tried.set()
            response = {"allowed": True} if request["dryRun"] else answer
            if response is None:
                ended.wait()
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(review | {"response": response | {"uid": request["uid"]}}).encode())

        def log_message(self, *_: object) -> None:
            pass

    return Handler


def _configuration(lab: Lab, port: int, options: Json) -> Json:
    authority = base64.b64encode(lab.plane.authority.certificate.read_bytes()).decode()
    webhook = {
        "name": "policy.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{port}/", "caBundle": authority},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lab.namespace}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    return {"metadata": {"name": lab.namespace}, "webhooks": [webhook | options]}


@contextlib.contextmanager
def admission(lab: Lab, answer: Json | None, **options: object) -> Iterator[None]:
    """Inside this, each new checker pod gets `answer`, or none at all. `options` are fields of the webhook."""
    tried, ended = threading.Event(), threading.Event()
    pair = lab.plane.authority.issue(lab.folder / "webhook", "/CN=webhook")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.certificate, pair.key)
    trial = {"metadata": {"name": "trial"}, "spec": pod_spec()}

    def is_asked() -> bool:
        lab.api.attempt("POST", path_of("pods", lab.namespace) + "?dryRun=All", trial, tolerate=(500,))
        return tried.is_set()

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), _handler(answer, tried, ended)) as server,
        contextlib.ExitStack() as undo,
    ):
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        undo.callback(server.shutdown)
        undo.callback(ended.set)
        lab.api.call("POST", _CONFIGURATIONS, _configuration(lab, server.server_port, options))
        undo.callback(lab.api.call, "DELETE", f"{_CONFIGURATIONS}/{lab.namespace}")
        until("the webhook is in force", is_asked)
        yield
