"""What the tests of the Python package share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import visum

# Small windows, so that the stand-in driver is quick.
SMALL = {"h": 20, "patch": 3, "search": 3}


def picture(*shape, dtype=np.uint8, seed=0):
    """A ramp with noise, in which a denoiser finds both like and unlike patches."""
    ramp = np.indices(shape).sum(axis=0) * 3 % 160
    return (ramp + np.random.default_rng(seed).integers(30, 60, shape)).astype(dtype)


def assert_same(result, expected):
    np.testing.assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)


def run_python(source, folder):
    """Runs a script in a new interpreter, which must end quietly. Returns what it printed."""
    script = folder / "script.py"
    script.write_text(textwrap.dedent(source))
    path = [str(Path(visum.__file__).parent.parent), str(Path(__file__).parent)]
    result = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", script],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def noise(dtype, *shape, seed=0):
    """The type's whole range, or 0 to 1."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.random(shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_within(result, expected, bound):
    result, expected = np.asarray(result), np.asarray(expected)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(result.astype("f8"), expected, rtol=0, atol=bound, equal_nan=False)
