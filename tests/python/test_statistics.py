"""min_max, sum, count_nonzero, norm, histogram and reduce, against NumPy and OpenCV."""

import math

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same, picture

cv2 = pytest.importorskip("cv2")

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"]


@st.composite
def operands(draw):
    """A batch of two images, another like it, and a mask or None."""
    dtype = np.dtype(draw(st.sampled_from(TYPES)))
    shape = (2, draw(st.integers(1, 9)), draw(st.integers(1, 150)), draw(st.integers(2, 4)))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    if dtype.kind == "f":
        images = random.normal(0, 50, (2, *shape)).astype(dtype)
    else:
        images = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, *shape), dtype, True)
    images[random.random(images.shape) < 0.1] = 0
    mask = random.random(shape[1:3]) < 0.6
    mask[0, 0] = True
    return images[0], images[1], mask if draw(st.booleans()) else None


def counted(images, mask):
    """By image, pixel and channel."""
    return images[:, np.ones(images.shape[1:3], bool) if mask is None else mask]


def assert_sums(result, values, axis):
    if values.dtype.kind == "f":
        np.testing.assert_allclose(result, values.sum(axis, np.float64), rtol=0, atol=1e-9)
    else:
        assert_same(result, values.sum(axis, np.int64))


@given(operands())
def test_totals_equal_numpys(device, drawn):
    images, others, mask = drawn
    values = counted(images, mask)
    assert_sums(visum.sum(images, mask, device=device), values, 1)
    assert_same(visum.count_nonzero(images, mask, device=device), np.count_nonzero(values, (1, 2)))
    for other, subtracted in [(None, 0), (others, counted(others, mask))]:
        rows = (values.astype(float) - subtracted).reshape(2, -1)
        for kind, order in [("l1", 1), ("l2", 2), ("inf", np.inf)]:
            result = visum.norm(images, other, mask, kind=kind, device=device)
            np.testing.assert_allclose(result, np.linalg.norm(rows, order, axis=1), rtol=1e-13)


@given(operands())
def test_min_max_equals_numpys(device, drawn):
    images, _, mask = drawn
    values = counted(images, mask)
    places = np.argwhere(np.ones(images.shape[1:3]) if mask is None else mask)[:, ::-1]
    found = visum.min_max(images, mask, device=device)
    assert_same(found.min, values.min(1).astype(float))
    assert_same(found.max, values.max(1).astype(float))
    assert_same(found.min_position, places[values.argmin(1)])
    assert_same(found.max_position, places[values.argmax(1)])


@given(operands(), st.sampled_from([1, 8, 100]))
def test_histogram_equals_numpys(device, drawn, bins):
    images, _, mask = drawn
    low, high = -100.25, 199.75  # no edge is an integer, and each is exact
    expected = [
        [np.histogram(channel.astype(float), bins, (low, high))[0] for channel in image.T]
        for image in counted(images, mask)
    ]
    result = visum.histogram(images, mask, bins=bins, low=low, high=high, device=device)
    assert_same(result, np.array(expected))


@given(operands(), st.sampled_from([("row", 1), ("column", 2)]))
def test_reduce_equals_numpys(device, drawn, direction):
    images, (to, axis) = drawn[0], direction

    def reduced(op):
        return visum.reduce(images, to=to, op=op, device=device).squeeze(axis)

    assert_sums(reduced("sum"), images, axis)
    np.testing.assert_allclose(reduced("mean"), images.mean(axis, float), rtol=1e-14, atol=1e-12)
    assert_same(reduced("min"), images.min(axis))
    assert_same(reduced("max"), images.max(axis))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_gray_results_are_opencvs(device, dtype):
    image = picture(90, 131, dtype=dtype)[:, 3:]
    mask = (picture(90, 128, seed=1) > 100).astype(np.uint8)
    low, high, low_at, high_at = visum.min_max(image, mask, device=device)
    assert (*low, *high, tuple(low_at), tuple(high_at)) == cv2.minMaxLoc(image, mask)
    assert visum.sum(image, device=device).tolist() == [cv2.sumElems(image)[0]]
    assert visum.count_nonzero(image * mask, device=device) == cv2.countNonZero(image * mask)
    assert visum.norm(image, device=device) == pytest.approx(cv2.norm(image), rel=1e-14)
    for bins, first, last in [(256, 0, 256), (32, 64, 128), (49, 50, 99)]:
        expected = cv2.calcHist([image], [0], mask, [bins], [first, last]).ravel()
        expected[-1] += np.sum(image[mask != 0] == last) * (dtype == np.float32)
        result = visum.histogram(image, mask, bins=bins, low=first, high=last, device=device)
        assert_same(result, expected.astype(np.int64))
    expected = cv2.reduce(image, 0, cv2.REDUCE_SUM, dtype=cv2.CV_64F)
    np.testing.assert_array_equal(visum.reduce(image, device=device), expected)


@pytest.mark.parametrize("channels", [1, 3, 4, 5])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_a_mask_of_regions_leaves_out_extremes_that_recur_in_it(device, dtype, channels):
    random = np.random.default_rng(0)
    image = random.integers(10, 200, (6, 1500, channels)).astype(dtype)
    mask = random.choice(np.array([1, 2, 128, 255], "u1"), image.shape[:2])
    mask[:2], mask[:, :333], mask[4, 900] = 0, 0, 0
    image[mask == 0] = np.where(random.random(((mask == 0).sum(), 1)) < 0.5, 0, 255)
    image[3, 700], image[4, 901] = 0, 255
    given = {"mask": mask, "layout": "hwc", "device": device}
    least, greatest, least_at, greatest_at = visum.min_max(image, **given)
    assert set(np.ravel(least)) == {0} and set(np.ravel(greatest)) == {255}
    assert np.reshape(least_at, (-1, 2)).tolist() == [[700, 3]] * channels
    assert np.reshape(greatest_at, (-1, 2)).tolist() == [[901, 4]] * channels
    expected = image[mask != 0].sum(axis=0, dtype="f8")
    assert np.ravel(visum.sum(image, **given)).tolist() == expected.tolist()


def test_a_long_sum_of_floats_keeps_double_precision(device):
    values = np.random.default_rng(0).random((300, 1000))
    assert visum.sum(values, device=device)[0] == pytest.approx(math.fsum(values.flat), rel=1e-15)
