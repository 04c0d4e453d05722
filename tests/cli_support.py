"""What the tests of the command line share."""

import io
import json
import os
import re

import numpy as np
import pytest
from PIL import Image

CPU = ("--device", "cpu")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def noisy(channels=3, sigma=10):
    ramp = np.linspace(60, 190, 64)[None, :, None]
    samples = ramp + np.random.default_rng(1).normal(0, sigma, (48, 64, channels))
    return samples.round().clip(0, 255).astype(np.uint8).squeeze()


def load(source):
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        return np.asarray(image)


def succeeds(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def fails(result, status, *causes):
    assert result.returncode == status, result.stderr
    assert not result.stdout
    assert re.fullmatch(r"visum: .*\n", result.stderr)
    for cause in causes:
        assert cause in result.stderr


def strict_json(output):
    assert output.count(b"\n") == 1
    return json.loads(output.decode(), parse_constant=pytest.fail)


def listing():
    return sorted(os.listdir())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own that holds in.png."""
    Image.fromarray(noisy()).save(tmp_path / "in.png")
    monkeypatch.chdir(tmp_path)
