"""The layout operations against NumPy and OpenCV."""

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same

cv2 = pytest.importorskip("cv2")

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]  # in OpenCV's order
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def noise(*shape, dtype="u1"):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


sizes = st.tuples(st.integers(1, 70), st.integers(1, 70), st.integers(1, 4))
images = st.builds(
    lambda size, dtype: noise(*size, dtype=dtype), sizes, st.sampled_from(["u1", "i2", "f4", "f8"])
)


@given(images, st.integers(-5, 5))
def test_orientation_matches_numpy(device, image, k):
    assert_same(visum.transpose(image, device=device), image.swapaxes(0, 1))
    assert_same(visum.rotate90(image, k=k, device=device), np.rot90(image, k))
    for direction, axes in {"horizontal": 1, "vertical": 0, "both": (0, 1)}.items():
        assert_same(visum.flip(image, direction=direction, device=device), np.flip(image, axes))


def test_defaults(device):
    image = noise(9, 14, 3)
    assert_same(visum.flip(image, device=device), cv2.flip(image, 1))
    assert_same(visum.rotate90(image, device=device), np.rot90(image))
    assert_same(visum.decimate(image, device=device), image[::2, ::2])
    assert_same(visum.pad(image, top=1, device=device), np.pad(image, [(1, 0), (0, 0), (0, 0)]))
    swapped = visum.reorder_channels(image, device=device)
    assert_same(swapped, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))


def test_a_batch_with_channels_first_stays_so(device):
    batch = noise(2, 11, 9, 14)
    assert_same(visum.rotate90(batch, layout="nchw", device=device), np.rot90(batch, 1, (2, 3)))
    assert_same(visum.flip(batch, layout="nchw", device=device), batch[..., ::-1])


@given(images, st.lists(st.integers(0, 3), min_size=1, max_size=6))
def test_reorder_channels_matches_indexing(device, image, order):
    order = [channel % image.shape[2] for channel in order]
    assert_same(visum.reorder_channels(image, order=order, device=device), image[..., order])


def test_gray_becomes_colour_and_colour_swaps_in_place():
    gray, colour = noise(5, 90), noise(5, 90, 3)
    assert_same(visum.reorder_channels(gray, order=[0, 0, 0]), np.dstack([gray] * 3))
    visum.reorder_channels(colour, out=colour)
    assert_same(colour, noise(5, 90, 3)[..., ::-1])


@given(images, st.integers(1, 5) | st.just(2**31 - 1), st.none() | st.integers(1, 5))
def test_decimate_matches_slicing(device, image, step, step_y):
    result = visum.decimate(image, step=step, step_y=step_y, device=device)
    assert_same(result, image[:: step_y or step, ::step])


@given(images, st.tuples(*[st.integers(0, 12)] * 4), st.sampled_from(BORDERS))
def test_pad_gives_opencvs_bytes(device, image, sides, border):
    value = [2.5, -7, 300, 114][: image.shape[2]]
    expected = cv2.copyMakeBorder(image, *sides, BORDERS.index(border), value=value)
    named = dict(zip(["top", "bottom", "left", "right"], sides, strict=True))
    result = visum.pad(image, **named, border=border, value=value, device=device)
    assert_same(result, np.atleast_3d(expected))


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("i4", 1)])
def test_to_tensor_follows_torchvisions_formula(device, dtype, white):
    batch = noise(2, 9, 45, 3, dtype=dtype)
    expected = ((batch / white - IMAGENET["mean"]) / IMAGENET["std"]).transpose(0, 3, 1, 2)
    result = visum.to_tensor(batch, **IMAGENET, device=device)
    assert result.flags.c_contiguous
    np.testing.assert_allclose(result, expected.astype("f4"), rtol=3e-7, atol=5e-7, strict=True)
    bgr = batch[0, ..., ::-1].copy()
    assert_same(visum.to_tensor(bgr[..., ::-1], **IMAGENET, device=device), result[0])


def test_to_tensor_gives_gray_a_channel(device):
    gray = noise(4, 6)
    assert_same(visum.to_tensor(gray, scale=2, device=device), 2 * gray[None].astype("f4"))


@pytest.mark.parametrize("width", [1, 4096])
def test_to_tensor_rounds_to_f16_as_numpy_does(device, width):
    """At, between and just beside f16's values, from subnormal to beyond the largest."""
    bits = np.arange(0x32000000, 0x48000000, 0x1000 if width > 1 else 0x73000, np.uint32)
    values = np.stack([bits - 1, bits, bits + 1]).view("f4")
    values[:, ::3] *= -1
    values[0, :3] = np.inf, -np.inf, np.nan
    image = np.pad(values.reshape(-1, width), [(0, 0), (0, 1)])[:, :-1]
    with np.errstate(over="ignore"):
        assert_same(visum.to_tensor(image, dtype="f16", device=device)[0], image.astype("f2"))


@pytest.mark.parametrize("channels", [2, 3, 4, 5, 9, 17, 70])
def test_split_and_merge(device, channels):
    image = noise(5, 37, channels)
    planes = visum.split(image, layout="hwc", device=device)
    assert all(plane.flags.c_contiguous for plane in planes)
    assert_same(planes, cv2.split(image))
    assert_same(visum.merge(planes, device=device), image)


def test_split_and_merge_of_batches_and_of_images_on_a_device(device):
    batch = noise(2, 5, 37, 6, dtype="f4")
    planes = visum.split(visum.Image(batch).to(device), layout="nhwc")
    assert [(plane.shape, plane.device) for plane in planes] == [((2, 5, 37), device)] * 6
    assert_same(visum.merge(planes, layout="nhw").numpy(), batch)


def test_merge_takes_images_of_several_channels():
    colour, alpha, out = noise(5, 37, 3), noise(5, 37), np.empty((5, 37, 4), "u1")
    assert visum.merge([colour, alpha], out=out) is out
    assert_same(out, np.dstack([colour, alpha]))
    assert_same(visum.merge([noise(3, 5, 7)] * 5, layout="chw"), np.vstack([noise(3, 5, 7)] * 5))


@pytest.mark.parametrize(
    ("parts", "error", "words"),
    [
        ([], ValueError, "one or more"),
        ([noise(4, 4), None], ValueError, "None"),
        ([noise(4, 4), noise(4, 5)], ValueError, "5x4 .* 4x4"),
        ([noise(4, 4), noise(4, 4, dtype="f4")], TypeError, "f32, but another has u8"),
    ],
)
def test_merge_names_what_does_not_fit(parts, error, words):
    with pytest.raises(error, match=words):
        visum.merge(parts)
