"""NVIDIA's optical flow engine: the real one, or the stand-in's, which finds only whole shifts."""

import os
from pathlib import Path

import numpy as np
import pytest
import visum
from flow_support import constant_flow, moving
from python_support import assert_same, run_python

ON_STANDIN = os.environ.get("VISUM_TEST_DEVICES") == "standin"


@pytest.fixture(scope="module")
def engine(gpu):
    """The options that choose it."""
    try:
        visum.optical_flow(*moving(0, 0, 32, 32), "engine", device=gpu)
    except visum.DeviceError as error:
        if ON_STANDIN or "the engine could not" in str(error):
            raise
        pytest.skip(str(error))
    return {"method": "engine", "device": gpu}


def assert_near(flow, motion, within=0.13):
    np.testing.assert_allclose(np.median(np.reshape(flow, (-1, 2)), axis=0), motion, atol=within)


@pytest.mark.parametrize("preset", ["fast", "medium", "slow"])
def test_a_shift_comes_in_pixels_whatever_came_before(gpu, engine, preset):
    first = visum.optical_flow(*moving(3, 0), preset=preset, **engine)
    assert_near(first, (3, 0))
    assert_near(visum.optical_flow(*moving(-4, 4, seed=1), preset=preset, **engine), (-4, 4))
    assert_same(visum.optical_flow(*moving(3, 0), preset=preset, **engine), first)


@pytest.mark.parametrize("grid", [1, 2, 4])
def test_each_grid_with_colour_frames_and_a_cost(gpu, engine, grid):
    a, b = moving(2, -1, 130, 258, channels=3)
    b[40:90, 100:180] = np.random.default_rng(0).integers(0, 256, (50, 80, 3))
    video = visum.Flow(grid=grid, **engine)
    assert not any(part.any() for part in video.next(a, return_cost=True))
    flow, cost = video.next(b, return_cost=True)
    assert (flow.shape, cost.shape, cost.dtype) == ((130, 258, 2), (130, 258), np.uint8)
    assert_near(flow, (2, -1))
    assert cost[50:80, 110:170].mean() > cost[10:30, 10:240].mean() + 1
    gray = [visum.convert_color(frame) for frame in (a, b)]
    cells = visum.optical_flow(*gray, grid=grid, upsample=False, **engine)
    assert cells.shape == (-(-130 // grid), -(-258 // grid), 2)
    enlarged = visum.resize(cells, (cells.shape[1] * grid, cells.shape[0] * grid))
    np.testing.assert_allclose(flow, enlarged[:130, :258], atol=1e-4)


def test_types_batches_and_tiny_frames(gpu, engine):
    frames = np.stack(moving(1, 2, count=3))
    flows = visum.optical_flow(frames[:2], frames[1:], layout="nhw", **engine)
    deep = frames[1] * np.uint16(257), frames[2] / np.float32(255)
    assert_same(visum.optical_flow(*deep, **engine), flows[1])
    for shape in [(1, 1), (5, 50), (33, 31)]:
        flat = np.full(shape, 9, np.uint8)
        flow = visum.optical_flow(flat, flat, **engine)
        assert flow.shape == (*shape, 2)
        assert np.isfinite(flow).all()


def test_hints_lead_to_a_far_shift(gpu, engine):
    flow = visum.optical_flow(
        *moving(41, 0, 64, 256), initial=constant_flow(40, 1, 64, 256), **engine
    )
    assert_near(flow[:, :200], (41, 0))


def test_a_video_follows_its_frames_through_changes_of_options(gpu, engine):
    frames = moving(2, 1, count=5)
    video = visum.Flow(**engine)
    video.next(frames[0])
    changes = [{}, {"initial": constant_flow(2, 0)}, {"grid": 2}, {"regions": [[0, 0, 50, 64]]}]
    for a, b, options in zip(frames[:-1], frames[1:], changes, strict=True):
        assert_same(video.next(b, **options), visum.optical_flow(a, b, **options, **engine))


def test_temporal_hints_keep_up_with_a_gathering_speed(gpu, engine):
    frames = moving(3, 0, 64, 128, count=7)
    video = visum.Flow(temporal=True, **engine)
    flows = [video.next(frames[i]) for i in (0, 1, 3, 6)]
    assert_near(flows[-1], (9, 0))


@pytest.mark.parametrize(
    "regions",
    [
        [[140, 20, 100, 50]],
        [[-5, -5, 40, 40], [20, 20, 30, 30], [250, 100, 999, 999]],
        [[30 * i, 14 * i, 9, 2] for i in range(10)] + [[0, 120, 9, 9]],
        [[400, 0, 10, 10]],
    ],
)
@pytest.mark.parametrize("grid", [1, 4])
def test_regions_get_a_flow_and_the_rest_none(gpu, engine, regions, grid):
    flow = visum.optical_flow(*moving(2, 1, 130, 290), regions=regions, grid=grid, **engine)
    inside = np.zeros((130, 290), bool)
    for x, y, width, height in regions:
        inside[max(y, 0) : y + height, max(x, 0) : x + width] = True
    assert not flow[~inside].any()
    if inside.any():
        # A few cells of grid 4 are off by some tenths of a pixel; one with no vector, by far more.
        assert_near(flow[inside], (2, 1), within=0.5)
        assert (np.linalg.norm(flow[inside] - (2, 1), axis=1) < 2).mean() > 0.9


def test_frames_past_its_limit_are_refused(gpu, engine):
    wide = np.zeros((32, 8200), np.uint8)
    with pytest.raises(
        ValueError, match=r"the frames are 8200x32; this GPU's engine takes up to \d+x"
    ):
        visum.optical_flow(wide, wide, **engine)


def test_the_cpu_has_none():
    with pytest.raises(visum.DeviceError, match="the stream runs on the CPU"):
        visum.optical_flow(*moving(0, 0), "engine")


PROBE = """
    import visum
    from flow_support import moving
    frames = moving(2, 1, 40, 200)
    for options in [{"regions": [[130, 8, 50, 20]]}, {"grid": 1}]:
        try:
            flow = visum.optical_flow(*frames, "engine", device="cuda", **options)
            print(flow[20, 150].tolist(), flow[20, 100].tolist())
        except visum.DeviceError as error:
            print(error)
    print(visum.optical_flow(*frames, preset="ultrafast", device="cuda").shape)
"""


@pytest.mark.skipif(not ON_STANDIN, reason="it needs the stand-in driver")
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("ENGINE=0", ["cuda:0 has no optical flow engine"]),
        ("ENGINE=2", ["[2.0, 1.0] [0.0, 0.0]", "the finest of this GPU's engine is 4"]),
        ("ENGINE_VERSION=16", ["needs version 2.0", "too old"]),
        (None, ["libnvidia-opticalflow.so.1", "capability 'video'"]),
    ],
)
def test_what_is_missing_is_named_and_the_rest_works(gpu, setting, words, tmp_path, monkeypatch):
    if setting:
        monkeypatch.setenv(*f"VISUM_STANDIN_{setting}".split("="))
    else:
        driver = Path(os.environ["LD_LIBRARY_PATH"].split(":")[-1], "libcuda.so.1")
        (tmp_path / driver.name).symlink_to(driver)
        (tmp_path / "libnvidia-opticalflow.so.1").touch()  # which hides any real one
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    output = run_python(PROBE, tmp_path)
    for expected in [*words, "(40, 200, 2)"]:
        assert expected in output
