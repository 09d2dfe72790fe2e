"""Reads the pages of the manual."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    line: int
    text: str


def line_of(text, position):
    return text.count("\n", 0, position) + 1


def blocks(page, language):
    """The fenced blocks in this language."""
    text = page.read_text()
    found = FENCED.finditer(text)
    return [Block(line_of(text, each.start(2)), each[2]) for each in found if each[1] == language]


def prose(page):
    """The page with empty lines for its fenced blocks."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())
