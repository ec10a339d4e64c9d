"""YAML as editors save it and web pages paste it, in each kind of file that is read."""

import pytest
from harness.commands import errors_of, kuberhealthy
from harness.lab import SETTINGS_FILE
from harness.servers import serving
from harness.waiting import until

NBSP = "\u00a0"
CHECK = """\
# Resolves a name.
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: dns
spec:
  runInterval: 2m
  timeout: 90s
  podSpec:
    containers:
      - name: main
        image: dns:1
"""
SUMMARY = "-: KuberhealthyCheck dns runs every 2m0s, with a timeout of 1m30s\n"
PROBES = """\
targets:
  - name: front
    url: ${SITE}/menu
    expect:
      contains: Café
  - name: back
    url: ${SITE}/menu
    expect:
      contains: Tea
"""


def validate(text):
    return kuberhealthy("validate", "-", stdin=text)


@pytest.fixture(scope="module")
def site():
    with serving(lambda exchange: exchange.answer(200 if exchange.path == "/menu" else 404, "Café".encode())) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("old, new", [("\n", "\r"), (": ", ":\t"), ("a name", f"a{NBSP}name{NBSP}")])
def test_a_manifest_that_kubectl_reads_as_the_clean_one_is_valid(old, new):
    assert validate(CHECK.replace(old, new)).out == SUMMARY


@pytest.mark.parametrize(
    "old, new, finding",
    [
        ("  timeout", "\ttimeout", '-:8: error: illegal tab when looking for indentation, in "\\ttimeout: ..."'),
        ("    image", f"    {NBSP}image", '-:12: error: the key in "\\u00a0image:" has an invisible character'),
        ("dns:1", '"dns:1', "-:12: error: a quote is never closed"),
        ("\n# ", "\r---\r# ", "-: error: kubectl misses a --- after a bare carriage return"),
        ("90s", f'"90s{NBSP}"', '-:8: error: spec.timeout is "90s\\u00a0"'),
    ],
)
def test_a_manifest_that_kubectl_would_not_read_so_is_refused(old, new, finding):
    outcome = validate(("\n" + CHECK).replace(old, new).removeprefix("\n"))

    assert outcome.code == 1 and outcome.out.startswith(finding), outcome


def test_curly_quotes_in_a_manifest_or_the_settings_are_warned_of():
    manifest = validate(CHECK.replace("dns:1", "“dns:1”"))
    settings = validate("logLevel: info\ninfluxPassword: “secret”\n")

    assert manifest.out.startswith('-:12: warning: the value "“...:...”"') and manifest.out.endswith(SUMMARY)
    assert settings.out.startswith('-:2: warning: the value "“...”"') and "secret" not in settings.out


def test_a_repeated_key_is_warned_of_at_any_depth():
    outcome = validate(CHECK + "        image: dns:2\n")

    assert outcome.out == "-:13: warning: spec.podSpec.containers[0].image is set more than once\n" + SUMMARY


def test_a_key_that_overrules_a_merged_one_is_no_repeat():
    assert validate(CHECK.replace("spec:\n", "spec:\n  <<: {timeout: 1s}\n")).out == SUMMARY


def test_settings_inside_a_config_map_are_named_by_its_lines():
    head = "kind: ConfigMap\ndata:\n  kuberhealthy.yaml: |\n    logLevel: info\n"

    assert validate(head + "    maxKHJobAge: 1d\n").out.startswith("-:5: error: maxKHJobAge: expected a duration")
    assert validate(head + "    influxDB: 'open\n").out.startswith("-:5: error: a quote is never closed")


def test_a_draft_with_a_hidden_character_is_not_run():
    outcome = kuberhealthy("run", "-f", "-", stdin=CHECK.replace("image", "\u200bimage"))

    assert outcome.code == 2 and '-:12: error: the key in "\\u200bimage:"' in outcome.err


def test_probes_inside_a_manifest_are_named_by_its_lines():
    probes = "".join(" " * 14 + line for line in PROBES.replace("Tea", "“Tea”").splitlines(keepends=True))
    variable = "        args: [check, probes]\n        env:\n          - name: PROBES\n            value: |\n"

    assert validate(CHECK + variable + probes).out.startswith('-:25: warning: PROBES: the value "“...”"')


@pytest.mark.parametrize("old, new", [("\n", "\r"), ("\n", " \r\n"), ("targets", "\ufefftargets")])
def test_messy_probes_keep_their_expectations(site, tmp_path, old, new):
    (tmp_path / "probes").write_bytes(PROBES.replace(old, new).encode())
    expected = ['back: GET ${SITE}: expected a body that contains "Tea", got 5 bytes without it']

    assert errors_of("probes", SITE=site, PROBES=PROBES.replace(old, new)) == expected
    assert errors_of("probes", SITE=site, PROBES_FILE=tmp_path / "probes") == expected


@pytest.mark.parametrize(
    "old, new, error",
    [
        ("      contains: Tea", "\tcontains: Tea", 'line 9: end of map not found, in "\\tcontains: ..."'),
        ("${SITE}/menu", f'"${{SITE}}/menu{NBSP}"', "line 3: the url has an invisible character"),
        ("- name: back", "\u2013 name: back", '"  \u2013 name: ..."'),
        ("      contains: Tea", f"{NBSP * 6}contains: Tea", 'line 9: the key in "\\u00a0'),
        (" ", NBSP, "\\u00a0"),
        ("Café", f"Café{NBSP}", 'contains "Café\\u00a0"'),
        ("Café", "“Café”", 'expected a body that contains "“Café”"'),
    ],
)
def test_probes_that_are_in_doubt_fail_with_the_cause(site, old, new, error):
    assert error in errors_of("probes", SITE=site, PROBES=PROBES.replace(old, new))[0]


def test_a_webhook_s_url_may_hide_nothing():
    outcome = validate(f'webhooks:\n  - url: "http://127.0.0.1/hook{NBSP}"\n')

    assert outcome.code == 1 and "its URL has an invisible character" in outcome.out


def test_a_kubeconfig_is_read_the_same_way(tmp_path):
    def complaint(text):
        (tmp_path / "config").write_bytes(text.encode())
        return kuberhealthy("status", "--kubeconfig", tmp_path / "config").err

    assert 'there is no context "lab"' in complaint("# mine\rcurrent-context: lab\r")
    assert 'line 1: the value "...\\u00a0"' in complaint(f"current-context: lab{NBSP}\n")
    assert complaint("user:\n\ttoken: secret\n").endswith('in "\\ttoken: ..."\n')
    assert 'line 1: the value "“...”"' in complaint("current-context: “lab”\n")


def test_messy_settings_are_reloaded_and_a_tab_is_named(lab):
    replica = lab.start()
    file = replica.folder / SETTINGS_FILE
    clean = file.read_text()
    pasted = f"\ufeffstateMetadata:\n  far: '5{NBSP}km'\n"
    with replica.reloading():
        file.write_text(pasted + clean, "utf-8", newline="\r")
    file.write_text("stateMetadata:\n\tfar: near\n" + clean)

    until("it names the tab", lambda: replica.complaints("line 2: ", "tfar: ...", "last good"), 10)
    assert replica.status()["Metadata"] == {"far": f"5{NBSP}km"}
