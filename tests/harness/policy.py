"""An admission policy that answers 403 to writes in one namespace."""

import contextlib
from collections.abc import Iterator

from harness.api import path_of
from harness.installs import resource
from harness.lab import Lab
from harness.waiting import until

REFUSAL = "not in this namespace"


@contextlib.contextmanager
def khstates_refused(lab: Lab, namespace: str, unless: str = "false") -> Iterator[None]:
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["khstates"]}
    scope = {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    validation = {"expression": unless, "reason": "Forbidden", "message": REFUSAL}
    specs = {
        "validatingadmissionpolicies": {"matchConstraints": scope, "validations": [validation]},
        "validatingadmissionpolicybindings": {"policyName": namespace, "validationActions": ["Deny"]},
    }
    fields = dict.fromkeys(("RunDuration", "Namespace", "Node", "AuthoritativePod", "uuid"), "")
    trial = resource("khstates", namespace, "trial", fields | {"OK": True, "Errors": []})
    with contextlib.ExitStack() as undo:
        for plural, spec in specs.items():
            lab.api.create(plural, {"metadata": {"name": namespace}, "spec": spec})
            undo.callback(lab.api.delete, plural, "", namespace)
        dry_run = path_of("khstates", namespace) + "?dryRun=All"
        until("the policy is in force", lambda: not lab.api.attempt("POST", dry_run, trial, (403,)))
        yield
