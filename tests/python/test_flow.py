"""optical_flow by the methods that every device has, and visum.Flow."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import visum
from flow_support import as_bytes, constant_flow, mean_error, moving, passing_block
from python_support import assert_same

# Few iterations, so that the stand-in driver is quick.
QUICK = {
    "dis": {"finest_level": 0, "refinements": 2},
    "farneback": {"iterations": 3},
    "tvl1": {"scale": 0.5, "warps": 3, "iterations": 24},
    "brox": {"scale": 0.6, "refinements": 3, "iterations": 5},
}
methods = pytest.mark.parametrize("method", QUICK)


def quick(a, b, method, **options):
    return visum.optical_flow(a, b, method, **QUICK[method] | options)


@methods
@pytest.mark.parametrize("motion", [(0.4, -0.3), (-6.5, 3.25)])
def test_the_defaults_find_a_shift(method, motion):
    flow = visum.optical_flow(*moving(*motion, 96, 128), method=method)
    assert (flow.shape, flow.dtype) == ((96, 128, 2), np.float32)
    assert mean_error(flow, motion) < 0.15


@pytest.mark.parametrize("preset", ["ultrafast", "fast", "medium", "slow"])
def test_each_preset_finds_a_large_shift(preset):
    assert (
        mean_error(visum.optical_flow(*moving(24, -10, 240, 320), preset=preset), (24, -10)) < 0.5
    )


@methods
def test_a_gpu_gives_the_same_bytes(method, gpu):
    a, b = moving(2, 1, 40, 70)
    assert_same(quick(a, b, method, device=gpu), quick(a, b, method))


@pytest.mark.parametrize("method", ["tvl1", "brox"])
def test_the_edges_of_a_thing_stay_sharp(method):
    (a, inside), (b, _) = passing_block(30), passing_block(33)
    truth = constant_flow(3, 0) * inside[..., None]
    error = mean_error(visum.optical_flow(a, b, method), truth)
    assert error < 0.1 < mean_error(visum.optical_flow(a, b, "farneback"), truth)


def test_brox_ignores_a_change_of_light():
    a, b = moving(3, 1)
    assert mean_error(visum.optical_flow(a, as_bytes(b * 0.9 + 30), "brox"), (3, 1)) < 0.15


@pytest.mark.parametrize("light", [30, np.linspace(-25, 25, 96)], ids=["even", "ramp"])
def test_gamma_lets_tvl1_ignore_a_change_of_light(light):
    a, b = moving(3, 1)
    b = as_bytes(b * 0.9 + light)
    plain, lit = (mean_error(visum.optical_flow(a, b, "tvl1", gamma=g), (3, 1)) for g in (0, 5))
    assert lit < 0.1 < 0.3 < plain


def test_dis_minds_the_light_without_mean_normalization():
    a, b = moving(3, 1)
    b = as_bytes(b * 0.9 + 30)
    without, usual = (
        mean_error(visum.optical_flow(a, b, mean_normalization=on, refinements=0), (3, 1))
        for on in (0, 1)
    )
    assert usual < 0.25 < 0.5 < without


def test_spatial_propagation_mends_a_patch_that_starts_wrong():
    a, b = moving(12, 0)
    start = constant_flow(12, 0)
    start[24:40, 32:48] = 0
    search = {"levels": 1, "refinements": 0, "initial": start}
    without, usual = (
        mean_error(
            visum.optical_flow(a, b, spatial_propagation=on, **search)[28:36, 36:44], (12, 0)
        )
        for on in (0, 1)
    )
    assert usual < 0.1 < 5 < without


def test_a_wide_epsilon_blurs_the_edges_of_a_thing():
    (a, inside), (b, _) = passing_block(30), passing_block(33)
    truth = constant_flow(3, 0) * inside[..., None]
    sharp, wide = (
        mean_error(visum.optical_flow(a, b, "brox", epsilon=e), truth) for e in (1e-3, 1)
    )
    assert 1.5 * sharp < wide


@methods
def test_an_initial_flow_brings_a_far_shift_within_one_level(method, device):
    a, b = moving(20, 0, 32, 64)
    flow = constant_flow(19.5, 0.3, 32, 64)
    assert mean_error(quick(a, b, method, levels=1, device=device), (20, 0)) > 5
    assert quick(a, b, method, levels=1, initial=flow, out=flow, device=device) is flow
    assert mean_error(flow[:, :40], (20, 0)) < 0.1


@methods
def test_what_the_output_held_does_not_matter(method):
    a, b = moving(1, 2)
    assert_same(quick(a, b, method, out=constant_flow(np.nan, 50)), quick(a, b, method))


@methods
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (3, 5), (9, 8), (30, 33)])
def test_flat_tiny_and_identical_frames(method, shape):
    flat, noisy = (
        np.full(shape, 77, np.uint8),
        np.random.default_rng(0).integers(0, 256, shape, np.uint8),
    )
    assert abs(visum.optical_flow(flat, flat, method)).max() < 1e-3
    assert abs(visum.optical_flow(noisy, noisy, method)).max() < 1e-3
    for a, b in [(flat, noisy), (noisy, flat), (flat, flat + 100), (noisy, ~noisy)]:
        assert np.isfinite(visum.optical_flow(a, b, method)).all()


@methods
def test_samples_that_are_not_finite_give_a_finite_flow(method):
    a, b = (frame / np.float32(255) for frame in moving(1, 0))
    a[5, 5], a[20, 30], b[40, 40], b[10, 80] = np.nan, np.inf, -np.inf, 3e38
    initial = constant_flow(0, 0)
    initial[3, 3], initial[30, 60] = np.nan, np.inf
    assert np.isfinite(quick(a, b, method, initial=initial)).all()


def test_types_colours_and_layouts_agree():
    a, b = moving(2, -1, channels=3)
    flow = visum.optical_flow(a, b)
    assert_same(visum.optical_flow(visum.convert_color(a), visum.convert_color(b)), flow)
    assert_same(visum.optical_flow(a[..., ::-1], b[..., ::-1], order="bgr"), flow)
    assert mean_error(visum.optical_flow(a * np.uint16(257), b / np.float32(255)), flow) < 0.02
    planar = visum.optical_flow(a.transpose(2, 0, 1), b.transpose(2, 0, 1), layout="chw")
    assert_same(planar, flow.transpose(2, 0, 1))
    warped = visum.warp_flow(b.transpose(2, 0, 1), planar, layout="chw")
    assert_same(warped, visum.warp_flow(b, flow).transpose(2, 0, 1))


def test_a_batch_is_its_pairs(device):
    frames = np.stack(moving(1.5, 0, 24, 40, count=4))
    flows = visum.optical_flow(frames[:-1], frames[1:], layout="nhw", device=device)
    assert_same(flows, np.stack([visum.optical_flow(*frames[i : i + 2]) for i in range(3)]))


def test_threads_with_different_windows_get_the_bytes_of_serial_runs(device):
    def run(job):
        motion, window = job
        stream = visum.Stream(device)
        return quick(*moving(*motion, 32, 48), "farneback", window=window, stream=stream)

    jobs = [((2, 0), 9), ((0, -3), 21)] * 2
    with ThreadPoolExecutor(2) as pool:
        for job, flow in zip(jobs, pool.map(run, jobs), strict=True):
            assert_same(flow, run(job))
            assert mean_error(flow, job[0]) < 0.3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"b": np.zeros((60, 96), np.uint8)}, "a is 96x64 with 1 channel, but b is 96x60"),
        (
            {"initial": constant_flow(0, 0, 32, 48)},
            "initial is 48x32 with 2 channels, but a is 96x64",
        ),
        ({"window": 9}, "window is 9; for dis it must be 8, 12 or 16"),
        ({"stride": 9}, "stride is 9, which is more than window, 8"),
        ({"method": "farneback", "window": 12}, "it must be odd"),
        ({"method": "tvl1", "alpha": 3}, "alpha is no option of the method tvl1"),
        ({"method": "brox", "preset": "fast"}, "preset is no option of the method brox"),
        ({"regions": [[0, 0, 9, 9]]}, "regions is no option of the method dis"),
        ({"epsilon": 0}, "epsilon is 0; for dis it must be at least 0.0001"),
        ({"scale": 0.1}, "scale is 0.1"),
        ({"method": "engine", "grid": 3}, "grid is 3"),
        ({"method": "engine", "temporal": 1}, "temporal is for a video"),
        ({"method": "engine", "regions": [[0, 0, 9]]}, "it may have 64 rows of 4"),
    ],
)
def test_mistakes_are_named(options, words):
    a, b = moving(0, 0)
    with pytest.raises(ValueError, match=words):
        visum.optical_flow(**{"a": a, "b": b} | options)


def test_frames_past_the_limit_are_refused():
    huge = np.broadcast_to(np.uint8(0), (10000, 10000))
    with pytest.raises(ValueError, match="a has 100000000 pixels; it may have 67108864"):
        visum.optical_flow(huge, huge)


@methods
def test_a_video_gives_the_flows_of_its_pairs(method, device):
    frames = moving(1.5, -1, 24, 40, channels=3, count=4)
    video = visum.Flow(method, device=device, **QUICK[method])
    assert_same(video.next(frames[0]), constant_flow(0, 0, 24, 40))
    flow = None
    for a, b in zip(frames, frames[1:], strict=False):
        expected = quick(a, b, method, initial=flow)
        flow = video.next(b, initial=flow)
        assert_same(flow, expected)


def test_a_video_keeps_its_choice_of_light():
    a, b = moving(2, 0)
    video = visum.Flow("tvl1", gamma=3)
    video.next(a)
    with pytest.raises(ValueError, match="differs from that of the frame before"):
        video.next(b, gamma=0)
    assert_same(video.next(b), visum.optical_flow(a, b, "tvl1", gamma=3))


def test_a_refused_frame_leaves_a_video_as_it_was():
    a, b = moving(2, 0)
    video = visum.Flow()
    video.next(a)
    with pytest.raises(
        ValueError, match="frame is 96x60 with 1 channel, but the one before was 96x64"
    ):
        video.next(b[:60])
    with pytest.raises(ValueError, match="differs from that of the frame before"):
        video.next(b, levels=2)
    with pytest.raises(ValueError, match="only the engine gives a cost"):
        video.next(b, return_cost=True)
    with pytest.raises(ValueError, match="one at a time"):
        video.next(np.stack([b, b]), layout="nhw")
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        copy.copy(video)
    assert_same(video.next(b), visum.optical_flow(a, b))
    video.reset()
    assert not video.next(b[:60]).any()


def test_a_video_may_change_its_stream_but_not_its_device(gpu):
    frames = moving(1, 1, 24, 40, count=3)
    video, streams = visum.Flow(), [visum.Stream(gpu) for _ in frames]
    placed = [
        visum.Image(frame).to(gpu, stream=s) for frame, s in zip(frames, streams, strict=True)
    ]
    flows = [video.next(frame, stream=s) for frame, s in zip(placed, streams, strict=True)]
    assert_same(flows[2].numpy(), visum.optical_flow(frames[1], frames[2]))
    with pytest.raises(ValueError, match="on another device"):
        video.next(frames[0])
