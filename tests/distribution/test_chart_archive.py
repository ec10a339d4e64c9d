"""`make chart`."""

import pytest
import yaml
from harness.tools import ROOT, find_tool
from shell import run


@pytest.mark.parametrize(
    "described, version", [("v1.2.3", "1.2.3"), ("v1.2.3-rc1", "1.2.3-rc1"), ("0123456", "0.0.0-g0123456")]
)
def test_the_archive_has_the_tags_version_and_renders(tmp_path, described, version):
    run("make", "chart", f"VERSION={described}", f"DIST={tmp_path}", cwd=ROOT)

    archive = tmp_path / f"kuberhealthy-{version}.tgz"
    chart = yaml.safe_load(run(find_tool("helm"), "show", "chart", archive))
    assert (chart["version"], chart["appVersion"]) == (version, described)
    rendered = run(find_tool("helm"), "template", archive, "--kube-version=1.34.0", "--set=imageURL=example:1")
    assert "Deployment" in {each["kind"] for each in yaml.safe_load_all(rendered) if each}
