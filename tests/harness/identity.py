"""A service account for the operator. Each lab has its own, so the audit log tells their requests apart."""

from harness.api import Api, Json, path_of
from harness.waiting import until

_ACCOUNT = "kuberhealthy"


class Identity:
    def __init__(self, api: Api, home: str, rules: list[Json]) -> None:
        self.user = f"system:serviceaccount:{home}:{_ACCOUNT}"
        self._api = api
        self._home = home
        api.create("serviceaccounts", {"metadata": {"name": _ACCOUNT, "namespace": home}})
        api.create("clusterroles", {"metadata": {"name": home}, "rules": rules})
        lifetime = {"spec": {"expirationSeconds": 86400}}
        issued = api.call("POST", path_of("serviceaccounts", home, f"{_ACCOUNT}/token"), lifetime)
        self.token: str = issued["status"]["token"]

    def grant(self, namespace: str = "") -> None:
        """Bind its role in one namespace or, with none, in all."""
        binding = {
            "metadata": {"name": self._home},
            "roleRef": {"kind": "ClusterRole", "name": self._home},
            "subjects": [{"kind": "User", "name": self.user}],
        }
        path = path_of("rolebindings", namespace) if namespace else path_of("clusterrolebindings")
        self._api.attempt("POST", path, binding, tolerate=(409,))
        access = {"namespace": namespace, "verb": "list", "resource": "pods"}
        review = {"spec": {"user": self.user, "resourceAttributes": access}}
        until("the grant takes effect", lambda: self._api.create("subjectaccessreviews", review)["status"]["allowed"])
