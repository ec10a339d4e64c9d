"""Each way to get the program gives one that runs a check: the Dockerfile, the Debian package, and a clone."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness.commands import errors_of
from harness.tools import ROOT, find_tool

BUILD = ROOT / os.environ.get("KH_BUILD", "build")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout.strip()


@pytest.fixture
def runs_a_check(lab, monkeypatch):
    def attempt(binary):
        monkeypatch.setenv("KH_BINARY", str(binary))
        replica = lab.start()
        lab.add_check("dns")
        result = lab.await_result("dns")
        replica.stop()
        probes = f"targets: [{{name: api, url: 'tcp://127.0.0.1:{lab.plane.port}'}}]"
        return result["OK"] and errors_of("probes", PROBES=probes) == []

    return attempt


@pytest.fixture(scope="module")
def scratch(needs_root):
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="kuberhealthy-packaging-", dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def debian(scratch):
    run(ROOT / "scripts/debian-root", "bookworm", scratch / "debian")
    return scratch / "debian"


def confined(root, program, shared):
    """A script that runs a program with only the files of `root`, and the folder `shared`."""
    (root / shared.relative_to("/")).mkdir(parents=True)
    script = root.with_suffix(".sh")
    inner = f'mount --rbind {shared} {root}{shared} && exec {shutil.which("chroot")} {root} {program} "$@"'
    script.write_text(f"#!/bin/sh\nexec unshare --mount sh -c '{inner}' sh \"$@\"\n")
    script.chmod(0o755)
    return script


def test_the_dockerfile_makes_a_small_image(scratch, debian, runs_a_check, tmp_path_factory):
    buildah = [find_tool("buildah"), "--storage-driver=vfs", f"--root={scratch}/images", f"--runroot={scratch}/run"]
    base = run(*buildah, "from", "scratch")
    run(*buildah, "copy", base, debian, "/")
    run(*buildah, "commit", "--rm", base, (ROOT / "Dockerfile").read_text().split()[1])
    flags = ["--pull-never", "--isolation=chroot", f"--build-arg=CMAKE_FLAGS={os.environ.get('CMAKE_FLAGS', '')}"]
    flags.append(f"--volume={run('ccache', '--get-config', 'cache_dir')}:/root/.cache/ccache")

    run("make", "image", f"ENGINE={' '.join(buildah)}", f"IMAGE_FLAGS={' '.join(flags)}", "IMAGE=built", cwd=ROOT)

    config = json.loads(run(*buildah, "inspect", "--type=image", "built"))["OCIv1"]["config"]
    version = run("git", "describe", "--tags", "--always", cwd=ROOT)
    assert (config["User"], config["Entrypoint"]) == ("999:999", ["/app/kuberhealthy"])
    assert config["Labels"]["org.opencontainers.image.version"] == version
    root = Path(run(*buildah, "mount", run(*buildah, "from", "--pull-never", "built")))
    files = [each for each in root.rglob("*") if each.is_file() and not each.is_symlink()]
    assert sum(each.stat().st_size for each in files) < 40e6
    assert {each.name for each in files if ".so" not in each.name and "zoneinfo" not in each.parts} == {
        "kuberhealthy",
        "kuberhealthy-probe",
        "ca-certificates.crt",
    }
    program = confined(root, "/app/kuberhealthy", tmp_path_factory.getbasetemp())
    assert run(program, "--version") == f"kuberhealthy {version}"
    assert runs_a_check(program)


def test_the_debian_package_brings_what_it_needs(scratch, debian, runs_a_check, tmp_path_factory):
    root = scratch / "installed"
    run("cp", "--archive", debian, root)
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", scratch / "package", cwd=scratch)
    [package] = (scratch / "package").glob("kuberhealthy_*.deb")
    shutil.copy(package, root / "package.deb")

    for action in (["update"], ["install", "--yes", "--no-install-recommends", "/package.deb"]):
        run("chroot", root, "apt-get", "--option=Acquire::Retries=3", *action)

    assert (root / "usr/share/kuberhealthy/deploy/helm/kuberhealthy/Chart.yaml").is_file()
    assert runs_a_check(confined(root, "/usr/bin/kuberhealthy", tmp_path_factory.getbasetemp()))


def test_a_clone_builds_and_installs(tmp_path, runs_a_check):
    run("git", "clone", ROOT.as_uri(), tmp_path / "clone")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("KH_B", "MAKE"))}

    run("make", cwd=tmp_path / "clone", env=inherited)
    run("cmake", "--install", tmp_path / "clone/build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(tmp_path / "clone")

    assert runs_a_check(tmp_path / "prefix/bin/kuberhealthy")
