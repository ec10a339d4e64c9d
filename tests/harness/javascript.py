"""Runs the scripts of tests/browser, which assert for themselves."""

import json
import os
import subprocess

from harness.tools import ROOT, MissingTool, find_tool
from harness.waiting import PATIENCE, stretched


def run_script(name: str, **given: object) -> None:
    if not (ROOT / "node_modules").is_dir():
        raise MissingTool("node_modules is missing; `make test` installs it")
    command = [find_tool("node"), str(ROOT / "tests/browser" / name), json.dumps(given | {"patience": PATIENCE})]
    done = subprocess.run(command, capture_output=True, text=True, timeout=stretched(300))
    assert done.returncode == 0, done.stdout + done.stderr


def drive_browser(name: str, port: int, **given: object) -> None:
    """With KH_SCREENSHOTS set to a folder, it saves what it sees there."""
    screenshots = os.environ.get("KH_SCREENSHOTS")
    run_script(name, chromium=find_tool("chromium"), url=f"http://127.0.0.1:{port}", screenshots=screenshots, **given)
