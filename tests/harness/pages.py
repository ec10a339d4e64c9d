"""The manual's pages, so that tests run what they say."""

import re

from harness.tools import ROOT


def block(page: str, heading: str, language: str) -> str:
    """The first fenced block of that language after that heading."""
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    found = re.search(rf"^```{language}\n(.*?)^```$", section, re.M | re.S)
    assert found, f"{page} has no such block under {heading}"
    return found[1]
