"""Each operation against an independent oracle, and as Python's tools see it."""

import inspect
import pickle

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same, picture

cv2 = pytest.importorskip("cv2")

windows = st.fixed_dictionaries({"patch": st.integers(1, 8), "search": st.integers(1, 6)})
sizes = st.tuples(st.integers(1, 20), st.integers(1, 40))
strengths = st.sampled_from([0, 0.5, 3, 10, 12.3, 25, 60, 1000])


@given(sizes, st.integers(1, 4), windows, strengths, st.sampled_from(["l1", "l2", "l1 u16"]))
def test_nlmeans_gives_opencvs_bytes(device, size, channels, window, h, kind):
    image = picture(*size, channels)
    if "u16" in kind:
        image, h = image.astype(np.uint16) * 257, h * 257
    norm = cv2.NORM_L2 if kind == "l2" else cv2.NORM_L1
    expected = cv2.fastNlMeansDenoising(image, [h], None, window["patch"], window["search"], norm)
    result = visum.nlmeans(image, h=h, norm=kind[:2], device=device, **window)
    assert_same(result, expected.reshape(image.shape))


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (70, 45), (20, 33, 3)])
@pytest.mark.parametrize("h", [None, 0, 10])
def test_nlmeans_has_opencvs_defaults(device, shape, h):
    image = picture(*shape)
    options = {} if h is None else {"h": h}
    expected = cv2.fastNlMeansDenoising(image, **options)
    assert_same(visum.nlmeans(image, device=device, **options), expected)


def test_nlmeans_gives_opencvs_bytes_at_every_whole_strength():
    """The CPU finds weights by a formula for some strengths, and by a table for the others."""
    image = np.random.default_rng(0).normal(128, np.linspace(0, 60, 150), (24, 150))
    image = image.clip(0, 255).astype(np.uint8)
    for h in range(1, 61):
        assert_same(visum.nlmeans(image, h=h), cv2.fastNlMeansDenoising(image, h=h))


def test_nlmeans_with_a_strength_for_each_channel(device):
    image, strengths = picture(15, 30, 4), [5, 30, 5, 12]
    expected = cv2.fastNlMeansDenoising(image, strengths, None, 3, 5)
    result = visum.nlmeans(image, h_channels=strengths, patch=3, search=5, device=device)
    assert_same(result, expected)


def nlmeans_in_doubles(image, h, patch, search, norm, pad_mode):
    t, s = patch // 2, search // 2
    padded = np.pad(image.astype(float), [(s + t, s + t)] * 2 + [(0, 0)], pad_mode)
    height, width = image.shape[0] + 2 * t, image.shape[1] + 2 * t
    own = padded[s : s + height, s : s + width]
    total, weights = 0, 0
    for dy, dx in np.ndindex(search, search):
        other = padded[dy : dy + height, dx : dx + width]
        distance = (abs(own - other) ** (2 if norm == "l2" else 1)).sum(axis=2)
        patches = np.lib.stride_tricks.sliding_window_view(distance, (patch, patch))
        mean = patches.mean(axis=(2, 3))[..., None] ** (1 if norm == "l2" else 2)
        weight = np.exp(-mean / (h * h * image.shape[2]))
        weight[weight < 0.001] = 0
        total, weights = total + weight * other[t : height - t, t : width - t], weights + weight
    return total / weights


@pytest.mark.parametrize(
    ("border", "pad_mode"),
    [
        ("constant", "constant"),
        ("replicate", "edge"),
        ("reflect", "symmetric"),
        ("reflect101", "reflect"),
        ("wrap", "wrap"),
    ],
)
@pytest.mark.parametrize(("dtype", "norm"), [("f4", "l2"), ("f4", "l1"), ("u2", "l2")])
def test_nlmeans_in_floats_follows_the_formula(device, border, pad_mode, dtype, norm):
    image = picture(4, 23, 2, dtype=dtype)
    result = visum.nlmeans(image, h=25, patch=5, search=7, norm=norm, border=border, device=device)
    expected = nlmeans_in_doubles(image, 25, 5, 7, norm, pad_mode)
    assert abs(result - expected).max() < (0.501 if dtype == "u2" else 0.001)


@given(sizes, st.integers(3, 4), windows, strengths, strengths)
def test_nlmeans_color_gives_opencvs_bytes(device, size, channels, window, h, h_color):
    bgr = picture(*size, channels)
    expected = cv2.fastNlMeansDenoisingColored(
        bgr, None, h, h_color, window["patch"], window["search"]
    )
    options = {"h": h, "h_color": h_color, "device": device, **window}
    assert_same(visum.nlmeans_color(bgr, order="bgr", **options), expected)
    assert_same(visum.nlmeans_color(bgr[..., 2::-1], **options), expected[..., 2::-1])


def test_nlmeans_color_takes_every_colour_through_opencvs_lab():
    colours = np.indices((256, 256, 256), np.uint8).reshape(3, 4096, 4096).transpose(1, 2, 0).copy()
    expected = cv2.cvtColor(cv2.cvtColor(colours, cv2.COLOR_LRGB2Lab), cv2.COLOR_Lab2LRGB)
    assert np.array_equal(visum.nlmeans_color(colours, patch=1, search=1), expected)


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
)
def test_mean_stddev_matches_numpy(device, dtype):
    images = picture(2, 9, 31, 3).astype(np.int16) - (128 if dtype[0] != "u" else 0)
    mask = picture(9, 31) % 3 > 0
    mean, stddev = visum.mean_stddev(images.astype(dtype), mask, device=device)
    np.testing.assert_allclose(mean, images[:, mask].mean(axis=1), rtol=1e-13, strict=True)
    np.testing.assert_allclose(stddev, images[:, mask].std(axis=1), rtol=1e-13, strict=True)


def test_denoising_recovers_a_known_picture(device):
    clean = np.kron([[60, 190], [130, 90]], np.ones((40, 40)))
    noise = np.random.default_rng(0).normal(0, 12, clean.shape)
    noisy = np.rint(clean + noise).astype(np.uint8)
    sigma = visum.estimate_noise(noisy, device=device)
    assert isinstance(sigma, float)
    assert sigma == pytest.approx(noise.std(), rel=0.1)
    assert (visum.denoise(noisy, device=device) - clean).std() < noise.std() / 4


def test_every_operation_is_a_documented_function():
    names = [row[0] for row in visum._visum.operations()]
    assert {"denoise", "nlmeans", "mean_stddev"} <= set(names) <= set(visum.__all__)
    for function in (getattr(visum, name) for name in names):
        assert pickle.loads(pickle.dumps(function)) is function
        for parameter in inspect.signature(function).parameters:
            assert f"\n{parameter}" in function.__doc__


def test_signatures_give_the_defaults():
    common = "out=None, device=None, stream=None, layout=None"
    assert (
        str(inspect.signature(visum.denoise))
        == f"(image, sigma=None, *, range=None, gray=False, {common})"
    )
    assert str(inspect.signature(visum.mean_stddev)) == f"(image, mask=None, *, {common})"
    parameters = inspect.signature(visum.nlmeans).parameters
    defaults = {name: each.default for name, each in parameters.items() if name != "image"}
    assert (defaults["patch"], defaults["border"]) == (7, "reflect101")
    assert_same(visum.nlmeans(image=picture(9, 9), **defaults), visum.nlmeans(picture(9, 9)))


def test_several_results_are_a_named_tuple():
    result = visum.mean_stddev(np.array([[1, 3]], np.uint8))
    assert result._asdict() == {"mean": [2], "stddev": [1]}
    assert isinstance(pickle.loads(pickle.dumps(result)), visum.MeanStddevResult)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"h": -1}, ValueError, "nlmeans: h is -1"),
        ({"h": float("nan")}, ValueError, "h is nan"),
        ({"h": "10"}, TypeError, "h is of type str; it must be a number"),
        ({"h": 10**400}, ValueError, "h is too large"),
        ({"patch": 7.0}, TypeError, "patch is of type float"),
        ({"patch": 2**32 + 7}, ValueError, "patch is 4294967303; it must be from 1 to 63"),
        ({"search": 10000}, ValueError, "search is 10000"),
        ({"border": "mirror"}, ValueError, "border is 'mirror'; it must be one of 'constant', "),
        ({"norm": 2}, TypeError, "norm is of type int"),
        ({"h_channels": "3"}, TypeError, "h_channels is of type str"),
        ({"h_channels": [1, 2]}, ValueError, "h_channels has 2 values"),
        ({"strength": 3}, TypeError, "unexpected keyword argument 'strength'"),
        ({"image": 3}, TypeError, "multiple values for argument 'image'"),
        ({"device": "tpu"}, ValueError, 'device is "tpu"'),
        ({"device": 0}, TypeError, "device is of type int"),
        ({"device": "cuda:99"}, visum.DeviceError, "cannot use"),
        ({"stream": "fast"}, TypeError, "stream is of type str"),
        ({"stream": 7}, ValueError, "7 is not the handle of a stream"),
    ],
)
def test_a_bad_option_is_named(options, error, words):
    with pytest.raises(error, match=words):
        visum.nlmeans(picture(4, 4), **options)


def test_only_the_chief_options_are_positional():
    with pytest.raises(TypeError, match="give options by name"):
        visum.nlmeans(picture(4, 4), 10, 7)
    with pytest.raises(TypeError, match="needs an array as 'image'"):
        visum.nlmeans()


def test_devices_and_threads():
    cpu = visum.devices()[0]
    assert (cpu.name, cpu.processors) == ("cpu", visum.threads())
    assert_same(visum.copy(picture(3, 3), device=cpu), picture(3, 3))
    visum.set_threads(5)
    assert visum.threads() == 5
    visum.set_threads(0)
    assert visum.threads() == cpu.processors
    with pytest.raises(ValueError, match="count is -1"):
        visum.set_threads(-1)
