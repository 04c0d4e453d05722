"""What was released keeps working, and the reference tells of all that there is."""

import runpy

import pytest
from build_support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts/interface.py"))


@pytest.fixture(scope="module")
def facts():
    return SCRIPT["facts"]()


@pytest.mark.parametrize("name", ["c.txt", "python.txt", "command-line.txt"])
def test_the_interface_is_as_recorded(facts, name):
    recorded = SCRIPT["recorded"](name)
    assert sorted(recorded - facts[name]) == [], "programs that rely on these would break"
    assert sorted(facts[name] - recorded) == [], "these are new; `make docs` records them"


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "run `make docs`"
