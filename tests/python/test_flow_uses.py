"""warp_flow, splat_flow, interpolate_frames and flow_to_color."""

import cv2
import numpy as np
import pytest
import visum
from flow_support import constant_flow, moving, passing_block
from python_support import assert_same, assert_within, noise

types = pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32])


def rough_flow(height, width, size=4):
    return np.random.default_rng(3).normal(0, size, (height, width, 2)).astype(np.float32)


@types
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_warp_flow_is_remap_from_each_pixels_place(dtype, interpolation, device):
    image, flow = noise(dtype, 20, 45, 3), rough_flow(20, 45)
    places = flow + np.indices((20, 45), np.float32)[::-1].transpose(1, 2, 0)
    options = {"interpolation": interpolation, "border": "reflect"}
    assert_same(
        visum.warp_flow(image, flow, device=device, **options),
        visum.remap(image, places, **options),
    )


def test_warp_flow_undoes_the_motion():
    a, b = moving(5, -2)
    assert_same(visum.warp_flow(b, constant_flow(5, -2))[2:, :-5], a[2:, :-5])


def splat_sums(image, flow, weights):
    """In doubles: of the weighted samples, and of the weights."""
    height, width = flow.shape[:2]
    places = np.rint(flow.astype("f8") * 256) / 256 + np.indices((height, width))[::-1].transpose(
        1, 2, 0
    )
    values = np.dstack([image, np.ones((height, width))])
    sums = np.zeros(values.shape)
    for corner in np.ndindex(2, 2):
        tap = np.floor(places).astype(int) + corner
        share = np.rint((1 - abs(places - tap)).prod(axis=2) * weights * 65536) / 65536
        lands = ((tap >= 0) & (tap < (width, height))).all(axis=2)
        np.add.at(sums, (tap[lands][:, 1], tap[lands][:, 0]), (values * share[..., None])[lands])
    return sums[..., :-1], sums[..., -1:]


@types
@pytest.mark.parametrize("channels", [1, 4])
def test_splat_flow_is_a_weighted_mean_or_a_sum(dtype, channels, device):
    image, flow = noise(dtype, 30, 41, channels), rough_flow(30, 41)
    weights = noise(np.uint8, 30, 41) / np.float32(256)
    sums, totals = splat_sums(image, flow, weights)
    bound = 1e-6 if dtype == np.float32 else 0.52
    mean = np.where(totals > 0, sums / np.maximum(totals, 1e-30), 7)
    found = visum.splat_flow(image, flow, weights, value=7, device=device)
    np.testing.assert_allclose(found, mean, rtol=0, atol=bound)
    limits = (None, 1e9) if dtype == np.float32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    found = visum.splat_flow(image, flow, weights, mode="sum", device=device)
    np.testing.assert_allclose(found, sums.clip(*limits), rtol=0, atol=bound)


@types
def test_a_whole_shift_splats_the_very_samples(dtype):
    image = noise(dtype, 64, 96, 3) if dtype != np.float32 else noise(dtype, 64, 96, 3) + 1
    expected = np.zeros_like(image)
    expected[:-2, 5:] = image[2:, :-5]
    assert_same(visum.splat_flow(image, constant_flow(5, -2)), expected)


@pytest.mark.parametrize("value", [np.uint16(65535), np.float32(3e38), np.float32(-1e-20)])
def test_every_pixel_may_land_on_one(value):
    flow = (3, 4) - np.indices((500, 600))[::-1].transpose(1, 2, 0)
    found = visum.splat_flow(np.full((500, 600), value), flow.astype(np.float32))
    assert found[4, 3] == pytest.approx(value, rel=1e-6, abs=0)
    assert np.count_nonzero(found) == 1


def test_a_vector_that_is_not_known_carries_nothing():
    flow = constant_flow(0, 0, 2, 3)
    flow[0] = [[np.nan, 0], [0, np.inf], [1e10, 1e10]]
    assert_same(
        visum.splat_flow(np.ones((2, 3), np.float32), flow, value=-1),
        np.float32([[-1] * 3, [1] * 3]),
    )


@pytest.mark.parametrize("t", [0.25, 0.5, 0.75])
def test_a_frame_between_lies_on_the_way(t):
    frames = moving(2, -1, 96, 128, channels=3, count=5)
    between = visum.interpolate_frames(frames[0], frames[4], t)
    assert cv2.PSNR(between[4:-4, 8:-8], frames[int(4 * t)][4:-4, 8:-8]) > 42


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_the_ends_are_the_frames_themselves(dtype, device):
    a, b = (noise(dtype, 12, 20, 4, seed=seed) for seed in (0, 1))
    assert_same(visum.interpolate_frames(a, b, 0, device=device), a)
    assert_same(visum.interpolate_frames(a, b, t=1, device=device), b)


def test_what_one_frame_hides_comes_from_the_other(device):
    (a, in_a), (middle, _), (b, in_b) = (passing_block(left) for left in (20, 28, 36))
    flows = {
        "forward": constant_flow(16, 0) * in_a[..., None],
        "backward": constant_flow(-16, 0) * in_b[..., None],
    }
    assert_within(visum.interpolate_frames(a, b, device=device, **flows), middle, 3)


def test_interpolation_names_its_mistakes():
    a, b = moving(0, 0)
    with pytest.raises(ValueError, match="a is 96x64 with 1 channel, but b is 90x64"):
        visum.interpolate_frames(a, b[:, :90])
    with pytest.raises(TypeError, match="b has type u16, but a has u8"):
        visum.interpolate_frames(a, b.astype(np.uint16))
    with pytest.raises(ValueError, match="backward is missing"):
        visum.interpolate_frames(a, b, forward=constant_flow(0, 0))
    with pytest.raises(ValueError, match=r"t is 1\.5"):
        visum.interpolate_frames(a, b, 1.5)
    with pytest.raises(ValueError, match="flow is 96x60 with 2 channels, but src is 96x64"):
        visum.splat_flow(a, constant_flow(0, 0, 60))


def wheel_colours(flow, max_length):
    stops = [0, 15, 21, 25, 36, 49, 55]
    channels = [[1, 1, 0, 0, 0, 1, 1], [0, 1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1, 0]]
    hue = np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi) % 1 * 54
    pure = np.dstack([np.interp(hue, stops, channel) for channel in channels])
    length = np.linalg.norm(flow, axis=2, keepdims=True) / max_length
    return 255 * np.where(length > 1, pure * 0.75, 1 - length * (1 - pure))


def test_a_picture_has_middleburys_colours(device):
    flow = rough_flow(40, 50)
    longest = np.linalg.norm(flow, axis=2).max()
    np.testing.assert_allclose(
        visum.flow_to_color(flow, device=device), wheel_colours(flow, longest), atol=0.6
    )
    found = visum.flow_to_color(flow, 5, order="bgr", device=device)
    np.testing.assert_allclose(found[..., ::-1], wheel_colours(flow, 5), atol=0.6)


def test_no_motion_is_white_and_what_is_not_known_black():
    flow = np.float32([[[0, 0], [np.nan, 0], [1e10, 1e10], [0, -np.inf], [2, 0]]])
    assert visum.flow_to_color(flow).tolist() == [
        [[255] * 3, [0] * 3, [0] * 3, [0] * 3, [255, 0, 0]]
    ]
    assert (visum.flow_to_color(constant_flow(0, 0)) == 255).all()
