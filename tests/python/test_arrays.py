"""NumPy arrays and Pillow images, as people really have them."""

import sys

import numpy as np
import PIL.Image
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import SMALL, assert_same, picture


@st.composite
def strided(draw, shape, dtype, may_repeat=True):
    """A view of that shape: sliced, flipped, transposed and perhaps broadcast."""
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    sizes = [1 if may_repeat and draw(st.integers(0, 9)) == 0 else size for size in shape]
    order = draw(st.just(range(len(shape))) | st.permutations(range(len(shape))))
    parent = picture(*(sizes[i] * abs(steps[i]) + 2 for i in order), dtype=dtype)
    view = parent.transpose(np.argsort(order))[tuple(slice(1, -1) for _ in shape)]
    view = view[tuple(slice(None, None, step) for step in steps)]
    return view if view.shape == shape else np.broadcast_to(view, shape)


def as_nhwc(array, layout):
    array = array[(...,) + (None,) * (4 - len(layout))]
    letters = layout + "".join(letter for letter in "nhwc" if letter not in layout)
    return np.ascontiguousarray(array.transpose([letters.index(letter) for letter in "nhwc"]))


layouts = st.sampled_from(["hw", "hwc", "nhwc", "nhw", "chw", "nchw"])


def draw_sizes(data):
    limits = {"n": 3, "h": 9, "w": 20, "c": 4}
    return {letter: data.draw(st.integers(1, most)) for letter, most in limits.items()}


@given(st.data(), layouts, st.sampled_from(["u1", "u2", "f4"]))
def test_any_view_gives_the_result_of_a_clean_array(device, data, layout, dtype):
    sizes = draw_sizes(data)
    shape = tuple(sizes[letter] for letter in layout)
    image = data.draw(strided(shape, dtype))
    out = data.draw(st.none() | strided(shape, dtype, may_repeat=False))
    result = visum.nlmeans(image, layout=layout, out=out, device=device, **SMALL)
    assert result is out or (out is None and result.shape == shape and result.flags.c_contiguous)
    assert_same(as_nhwc(result, layout), visum.nlmeans(as_nhwc(image, layout), **SMALL))


@given(st.data(), layouts, st.sampled_from(["", "n", "c", "nc"]), st.sampled_from(["u1", "?"]))
def test_a_mask_may_lack_the_batch_and_the_channels(device, data, layout, lacks, dtype):
    sizes = draw_sizes(data)
    sizes["w"] += 1  # or a mask of (h, w, 1) could be one of (n, h, w)
    image = data.draw(strided(tuple(sizes[letter] for letter in layout), "i2"))
    mask_layout = "".join(letter for letter in layout if letter not in lacks)
    mask_shape = tuple((sizes | {"c": 1})[letter] for letter in mask_layout)
    mask = (data.draw(strided(mask_shape, "u1")) % 3).astype(dtype, order="K")
    mean = visum.mean_stddev(image, mask, layout=layout, device=device).mean
    pixels, counted = as_nhwc(image, layout), as_nhwc(mask, mask_layout) != 0
    expected = (pixels * counted).sum(axis=(1, 2)) / np.maximum(counted.sum(axis=(1, 2)), 1)
    np.testing.assert_allclose(mean, expected if "n" in layout else expected[0], strict=True)


def unaligned(array):
    moved = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    moved[...] = array
    return moved


def read_only(array):
    array.flags.writeable = False
    return array


class Subclass(np.ndarray):
    pass


class Convertible:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        read_only,
        unaligned,
        memoryview,
        Convertible,
        PIL.Image.fromarray,
        lambda array: array.astype(">u2"),
        lambda array: array.view(Subclass),
        lambda array: array.view(array.dtype.newbyteorder("<")),
        lambda array: np.rec.fromarrays([array.astype("u1"), array])["f1"],
    ],
)
def test_other_forms_give_a_plain_array(disguise):
    result = visum.nlmeans(disguise(picture(9, 12, dtype=np.uint16)), **SMALL)
    assert type(result) is np.ndarray
    assert_same(result, visum.nlmeans(picture(9, 12, dtype=np.uint16), **SMALL))


def test_a_trailing_channel_of_one_is_kept():
    image = picture(9, 12)
    assert_same(visum.nlmeans(image[..., None]), visum.nlmeans(image)[..., None])
    assert_same(visum.nlmeans(image[..., None], out=np.empty_like(image)), visum.nlmeans(image))


def test_pillow_images_and_masks():
    photo, mask = picture(9, 12, 3), picture(9, 12) > 80
    result = visum.mean_stddev(PIL.Image.fromarray(photo), PIL.Image.fromarray(mask))
    np.testing.assert_allclose(result.mean, photo[mask].mean(axis=0))
    with pytest.raises(ValueError, match="palette"):
        visum.denoise(PIL.Image.fromarray(photo).convert("P"))


def test_statistics_take_a_boolean_image():
    assert visum.mean_stddev(np.array([[True, False, False, False]])).mean == 0.25


def test_several_outputs_may_be_given(device):
    table = np.zeros((3, 2))
    result = visum.mean_stddev(np.full((4, 4, 3), 5, "u1"), out=(table[:, 1], None), device=device)
    assert table.tolist() == [[0, 5]] * 3
    assert result.stddev.tolist() == [0] * 3


GRAY = picture(6, 8)


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        (picture(3, 8, 8), {}, ValueError, "8 channels as hwc.*layout='chw'"),
        (picture(2, 3, 8, 8), {}, ValueError, "layout='nchw'"),
        (picture(3, 8, 8), {"layout": "hwc"}, ValueError, "has 8 channels; it must have 1 to 4"),
        (GRAY, {"layout": "chw"}, ValueError, "has 2 dimensions"),
        (GRAY, {"layout": "HW"}, ValueError, "it must be 'hw'"),
        (GRAY.astype("f8"), {}, TypeError, "has type f64; it must be u8, u16 or f32"),
        (GRAY > 3, {}, TypeError, "bool"),
        (GRAY.astype("c8"), {}, TypeError, "complex64"),
        (GRAY.astype("M8[s]"), {}, TypeError, "datetime64"),
        (GRAY.astype(object), {}, TypeError, "object"),
        (np.ma.array(GRAY), {}, TypeError, "masked array"),
        (GRAY[:0], {}, ValueError, "height 0"),
        (GRAY[0, 0], {}, ValueError, "no dimensions"),
        (GRAY[None, None, None], {}, ValueError, "5 dimensions"),
        ([[1, 2]], {}, TypeError, "of type list; it must be an array"),
        ("photo.png", {}, TypeError, "of type str"),
        (GRAY, {"out": GRAY}, ValueError, "overlaps"),
        (GRAY, {"out": GRAY.T.copy()}, ValueError, r"shape \(8, 6\); it must be \(6, 8\)"),
        (GRAY, {"out": GRAY.astype("u2")}, TypeError, "has type uint16; it must be uint8"),
        (GRAY, {"out": read_only(GRAY.copy())}, ValueError, "read-only"),
        (GRAY, {"out": PIL.Image.fromarray(GRAY)}, ValueError, "must be an array"),
        (GRAY.astype("u2"), {"out": GRAY.astype(">u2")}, ValueError, "byte order"),
        (GRAY, {"out": (GRAY.copy(), GRAY.copy())}, TypeError, "has 1 result"),
        (np.broadcast_to(GRAY[0, 0], (1 << 24, 1 << 23)), {}, MemoryError, None),
    ],
)
def test_a_bad_array_is_named(image, options, error, words):
    with pytest.raises(error, match=words):
        visum.nlmeans(image, **options)


def test_exhausted_memory_raises_memory_error(device):
    with pytest.raises(MemoryError):
        visum.mean_stddev(np.broadcast_to(GRAY[0, 0], (1 << 24, 1 << 23)), device=device)
    assert visum.mean_stddev(GRAY, device=device).mean == GRAY.mean()


def test_calls_keep_no_references():
    image, out, strengths = picture(4, 4), picture(4, 4), [1.5]
    before = [sys.getrefcount(each) for each in (image, out, strengths, image.dtype)]
    blocks = sys.getallocatedblocks()
    for _ in range(3000):
        visum.nlmeans(image, out=out, h_channels=strengths, search=1)
        visum.mean_stddev(visum.Image(image)[1:], visum.Image(out)[1:])
        visum.estimate_noise(Convertible(image), device="cpu")
        with pytest.raises(ValueError, match="overlaps"):
            visum.nlmeans(image, out=image, h_channels=strengths)
    assert [sys.getrefcount(each) for each in (image, out, strengths, image.dtype)] == before
    assert sys.getallocatedblocks() - blocks < 2500
