"""Finds the programs that the harness runs."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class MissingTool(Exception):
    """A program that is not installed."""


def find_tool(name: str) -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("KH_TOOLS") or cache / "kuberhealthy/tools") / "bin"
    found = shutil.which(name, path=folder) or shutil.which(name)
    if not found:
        raise MissingTool(f"{name} is neither in {folder} nor on PATH; `make test` installs it")
    return os.path.abspath(found)


def operator_binary() -> str:
    """Its absence is never a reason to skip: a mistyped path would pass for success."""
    binary = Path(os.environ.get("KH_BINARY") or ROOT / "build/kuberhealthy").resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} does not exist; build it with `make`, or set KH_BINARY")
    return str(binary)
