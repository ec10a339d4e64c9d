"""`kuberhealthy run -f` sends the API server the same values that kubectl reads from the manifest."""

import json
import signal
import subprocess

import pytest
from harness.commands import begin, finish, kuberhealthy
from harness.tools import find_tool
from harness.waiting import until

VALUES = """\
[0400, 0o17, 0x10, 0X1f, -0x10, 0b11, 1_000, _1, 08, 09.5, 1e3, 1E+6, .5, 1., +1, -.5, ._5, 1_0.5, -0, 1e999, 0x, 0x1p3,
1e, +, 1:30, 1.2.3, 2001-01-01, y, N, yes, on, OFF, oN, ~, Null, nULL, "0400", 'yes', "\\_", !!str 1, !!str null,
!!int "0x10", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !other 1, ! 1,
{1: a, 0x10: b, yes: c, 1.50: d, "no": e, 0400: f}, {a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4},
{a: {b: 1}, a: {c: 2}}]
""".replace("\n", " ")
MANIFEST = """\
apiVersion: comcast.github.io/v1
kind: KuberhealthyJob
metadata: {name: scalars}
spec:
  podSpec:
    containers: [{name: main, image: main}]
    volumes:
      - name: key
        secret: {secretName: key, defaultMode: 0400}
    samples: VALUES
"""


def read_with_kubectl(manifest):
    command = [find_tool("kubectl"), "label", "--local", "-f", "-", "a=b", "-o", "json"]
    return subprocess.run(command, input=manifest, capture_output=True, text=True, check=False)


def test_a_draft_has_the_values_that_kubectl_reads(lab):
    manifest = MANIFEST.replace("VALUES", VALUES)
    (lab.folder / "draft.yaml").write_text(manifest)
    process = begin("run", "-f", lab.folder / "draft.yaml", "-n", lab.namespace, "--kubeconfig", lab.admin_kubeconfig())
    (name,) = until("the draft exists", lambda: lab.names("khjobs"))
    sent = lab.api.get("khjobs", lab.namespace, name)["spec"]["podSpec"]
    process.send_signal(signal.SIGINT)
    finish(process)

    assert sent["volumes"][0]["secret"]["defaultMode"] == 0o400
    expected = json.loads(read_with_kubectl(manifest).stdout)["spec"]["podSpec"]
    # As text, since Python takes True for 1.
    assert json.dumps(sent, sort_keys=True) == json.dumps(expected, sort_keys=True)


@pytest.mark.parametrize("value", [".inf", ".NaN", "{~: a}", "!!int a", "!!binary '*'", "{[a]: b}"])
def test_what_kubectl_cannot_send_is_refused(value):
    manifest = MANIFEST.replace("VALUES", value)

    assert read_with_kubectl(manifest).returncode == 1
    assert kuberhealthy("validate", "-", stdin=manifest).out.startswith("-:10: error: ")
