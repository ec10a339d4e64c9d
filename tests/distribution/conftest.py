import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("inventory", "main_job", "shell")


@pytest.fixture(scope="module")
def scratch():
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="kuberhealthy-packaging-", dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def use(lab, monkeypatch, tmp_path):
    """Has the lab and the commands run that program from now on, away from the checkout."""

    def switch(program):
        lab.binary = str(program)
        monkeypatch.setenv("KH_BINARY", str(program))
        monkeypatch.chdir(tmp_path)

    return switch
