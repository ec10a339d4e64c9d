"""`scripts/image`, which lays out the image of the demo and of the Dockerfile."""

import os
import re
import shutil
import subprocess

from harness.tools import ROOT, operator_binary
from inventory import packages_of, unowned_files
from shell import run


def test_a_library_that_dpkg_does_not_know_is_copied_and_named(tmp_path):
    [library] = re.findall(r"=> (\S+/libyaml-cpp\S+)", run("ldd", operator_binary()))
    stray = shutil.copy(library, tmp_path)
    command = [ROOT / "scripts/image", "root", operator_binary(), tmp_path / "root"]

    done = subprocess.run(command, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}, capture_output=True, text=True)

    assert (done.returncode, f"No Debian package has {stray}," in done.stderr) == (0, True), done.stderr
    assert unowned_files(tmp_path / "root") == {stray.lstrip("/")}
    assert not any("yaml" in name for name in packages_of(tmp_path / "root"))
