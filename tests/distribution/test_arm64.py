"""The arm64 programs under qemu, for `make test-arm64`, which names them in KH_BINARY."""

from pathlib import Path

from harness.commands import errors_of
from harness.tools import ROOT, find_tool, operator_binary
from inventory import accounts_for_every_file, has_debians_own_files
from main_job import does_the_main_job
from shell import launcher, run


def emulated(root):
    """A script that runs the image's program, with the image's libraries. It needs no binfmt_misc handler."""
    qemu = f"{find_tool('qemu-aarch64')} -L {root}"
    probe = root / "app/kuberhealthy-probe"
    launcher(probe, f"{qemu} {probe.rename(probe.with_suffix('.arm64'))}")
    return launcher(root.with_suffix(".sh"), f"{qemu} {root}/app/kuberhealthy")


def test_the_images_files_do_the_main_job(lab, use, scratch):
    root = scratch / "image"
    run(ROOT / "scripts/image", "root", operator_binary(), root)
    assert "ARM aarch64" in run(find_tool("file"), root / "app/kuberhealthy")
    accounts_for_every_file(root)
    has_debians_own_files(root)

    use(emulated(root))

    does_the_main_job(lab, root / "app/kuberhealthy")
    assert errors_of("network-connection", CONNECTION_TARGET=f"tcp://127.0.0.1:{lab.plane.port}") == []


def test_the_debian_package_is_for_arm64_and_names_its_libraries(scratch):
    run("cpack", "--config", Path(operator_binary()).with_name("CPackConfig.cmake"), "-B", scratch, cwd=scratch)

    [package] = scratch.glob("kuberhealthy_*_arm64.deb")
    assert run("dpkg-deb", "--field", package, "Architecture") == "arm64"
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("libc6 (>=", "libssl3", "libcurl4", "libcpprest", "libyaml-cpp", "tzdata"))
