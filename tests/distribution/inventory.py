"""What an image says of its own contents."""

import hashlib
import re
from pathlib import Path

STATUS = "var/lib/dpkg/status.d"
OURS = {"app/kuberhealthy", "app/kuberhealthy-probe"}
# Debian's md5sums leave out configuration, and what is made while a package is installed.
WITHOUT_CHECKSUM = {"etc/debian_version": "base-files", "etc/ssl/certs/ca-certificates.crt": "ca-certificates"}
COMPILED_IN = {"libcli11-dev", "nlohmann-json3-dev"}


def packages_of(root):
    """Each one's version, by name."""
    stanzas = [each.read_text() for each in (root / STATUS).iterdir() if each.suffix != ".md5sums"]
    fields = [dict(re.findall(r"^(\S+): (.*)", stanza, re.MULTILINE)) for stanza in stanzas]
    assert all(each["Status"].endswith(" ok installed") for each in fields)
    return {each["Package"]: each["Version"] for each in fields}


def checksums_of(root):
    lines = [line for each in (root / STATUS).glob("*.md5sums") for line in each.read_text().splitlines()]
    return {(root / line[34:]).resolve(): line[:32] for line in lines}


def unowned_files(root):
    """Those that are neither ours nor a listed package's."""
    packages = packages_of(root)
    known = OURS | {file for file, package in WITHOUT_CHECKSUM.items() if package in packages}
    for name in packages:
        known |= {f"{STATUS}/{name}", f"{STATUS}/{name}.md5sums", f"usr/share/doc/{name}/copyright"}
    files = {each for each in root.rglob("*") if each.is_file() and not each.is_symlink()}
    return {str(each.relative_to(root)) for each in files - checksums_of(root).keys()} - known


def accounts_for_every_file(root):
    packages = packages_of(root)
    assert unowned_files(root) == set()
    assert {"libc6", "tzdata", *COMPILED_IN} <= packages.keys()
    assert any(name.startswith("libboost") for name in packages)
    assert "ID=debian" in (root / "etc/os-release").read_text()
    for name in packages:
        text = (root / "usr/share/doc" / name / "copyright").read_text(errors="replace")
        for licence in re.findall(r"/(usr/share/common-licenses/[\w.+-]*\w)", text):
            assert (root / licence).is_file() or not Path("/", licence).exists(), name


def has_debians_own_files(root):
    for file, checksum in checksums_of(root).items():
        assert hashlib.md5(file.read_bytes()).hexdigest() == checksum, file
