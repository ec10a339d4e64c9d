"""A service account. Each lab's operator has its own, so the audit log tells their requests apart."""

from harness.api import Api, Json, path_of
from harness.waiting import until


class Identity:
    def __init__(self, api: Api, home: str, rules: list[Json], account: str = "kuberhealthy") -> None:
        self.user = f"system:serviceaccount:{home}:{account}"
        self._api = api
        self._role = home if account == "kuberhealthy" else f"{home}-{account}"
        api.create("serviceaccounts", {"metadata": {"name": account, "namespace": home}})
        api.create("clusterroles", {"metadata": {"name": self._role}, "rules": rules})
        lifetime = {"spec": {"expirationSeconds": 86400}}
        issued = api.call("POST", path_of("serviceaccounts", home, f"{account}/token"), lifetime)
        self.token: str = issued["status"]["token"]

    def grant(self, namespace: str = "", listable: str = "pods") -> None:
        """Bind its role in one namespace or, with none, in all, and wait until it may list `listable` there."""
        binding = {
            "metadata": {"name": self._role},
            "roleRef": {"kind": "ClusterRole", "name": self._role},
            "subjects": [{"kind": "User", "name": self.user}],
        }
        path = path_of("rolebindings", namespace) if namespace else path_of("clusterrolebindings")
        self._api.attempt("POST", path, binding, tolerate=(409,))
        access = {"namespace": namespace, "verb": "list", "resource": listable}
        review = {"spec": {"user": self.user, "resourceAttributes": access}}
        until("the grant takes effect", lambda: self._api.create("subjectaccessreviews", review)["status"]["allowed"])
