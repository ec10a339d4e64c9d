"""A throwaway certificate authority."""

import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.tools import find_tool

LOOPBACK = "IP:127.0.0.1,IP:::1,DNS:localhost"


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
    def __init__(self, stem: Path, parent: "Authority | None" = None, days: int = 3650) -> None:
        signer = parent.signer() if parent else ()
        self._pair = _create(stem, f"/CN=test-authority-{secrets.token_hex(4)}", *signer, days=days)
        self.certificate = self._pair.certificate
        self._is_intermediate = parent is not None

    def signer(self) -> tuple[str, ...]:
        return ("-CA", str(self.certificate), "-CAkey", str(self._pair.key))

    def issue(self, stem: Path, subject: str, days: int = 2, names: str = LOOPBACK) -> KeyPair:
        """Good for a client, and for a server on loopback. An intermediate's own certificate follows it in the file."""
        leaf = ("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=critical,CA:FALSE")
        pair = _create(stem, subject, *self.signer(), *leaf, days=days)
        if self._is_intermediate:
            pair.certificate.write_text(pair.certificate.read_text() + self.certificate.read_text())
        return pair
