"""What the tests of building and installing share."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))


def run(*command, succeeds=True, **options):
    """Returns all that the command printed."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def needed_libraries(binary):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", binary))


class Block(NamedTuple):
    page: str
    line: int
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def find_in_pages(pattern):
    return [
        Block(page.name, text.count("\n", 0, found.start()) + 1, found[1])
        for page in PAGES
        for text in [page.read_text()]
        for found in re.finditer(pattern, text, re.MULTILINE)
    ]


def code_blocks(language):
    return find_in_pages(rf"^```{language}\n([\s\S]*?)^```")
