"""A throwaway certificate authority."""

import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.tools import find_tool


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path


def _create(stem: Path, subject: str, *options: str, days: int = 2) -> KeyPair:
    pair = KeyPair(stem.with_suffix(".crt"), stem.with_suffix(".key"))
    command = [find_tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-days", str(days), "-subj", subject, "-keyout", str(pair.key), "-out", str(pair.certificate)]
    command += options
    subprocess.run(command, check=True, capture_output=True)
    return pair


class Authority:
    def __init__(self, stem: Path) -> None:
        self._pair = _create(stem, f"/CN=test-authority-{secrets.token_hex(4)}")
        self.certificate = self._pair.certificate

    def issue(self, stem: Path, subject: str, days: int = 2) -> KeyPair:
        """Good for a client, and for a server on loopback."""
        signer = ("-CA", str(self.certificate), "-CAkey", str(self._pair.key))
        names = ("-addext", "subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost")
        leaf = ("-addext", "basicConstraints=critical,CA:FALSE")
        return _create(stem, subject, *signer, *names, *leaf, days=days)
