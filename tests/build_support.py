"""What the tests of building and installing share."""

import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent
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
