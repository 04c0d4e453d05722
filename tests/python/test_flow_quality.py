"""The errors on public pairs, against those of OpenCV 4.13 on the same ones."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "bench"))
import flow_quality


@pytest.fixture(scope="module")
def pairs(data_dir):
    return flow_quality.read_pairs(data_dir)


@pytest.mark.parametrize(
    ("name", "bounds"),
    [
        ("farneback, window 15, 3 iterations", (0.738, 6.66, 46.1)),
        ("dis, medium", (0.362, 1.94, 24.3)),
        ("tvl1", (0.24,)),
        ("brox", (0.207, 1.72, 37.3)),
    ],
)
def test_end_point_errors(pairs, place, name, bounds):
    errors = flow_quality.mean_errors(pairs, flow_quality.own_methods(place)[name])
    for set_name, bound in zip(flow_quality.SETS, bounds, strict=False):
        assert errors[set_name] <= bound


@pytest.mark.parametrize(("name", "plain_warp"), [("RubberWhale", 42.19), ("Urban2", 38.04)])
def test_halfway_frames_beat_a_plain_warp(pairs, place, name, plain_warp):
    pair = next(pair for pair in pairs if pair.folder.name == name)
    assert flow_quality.halfway_psnr(pair, place) > plain_warp
