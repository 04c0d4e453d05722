"""integral, rect_stddev and compact against OpenCV and NumPy."""

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same, picture

cv2 = pytest.importorskip("cv2")

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
shapes = st.tuples(st.integers(1, 30), st.integers(1, 90), st.integers(1, 4))


def random_integers(shape, dtype):
    limits = np.iinfo(dtype)
    return np.random.default_rng(0).integers(limits.min, limits.max, shape, dtype, endpoint=True)


@given(shapes)
def test_integrals_of_bytes_are_opencvs(device, shape):
    image = picture(*shape)
    sums, squares, tilted = (np.atleast_3d(table) for table in cv2.integral3(image))
    assert_same(visum.integral(image, device=device), sums)
    assert_same(visum.integral(image, kind="squares", dtype="f64", device=device), squares)
    assert_same(visum.integral(image, kind="tilted", device=device), tilted)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(140, 150), (9, 31, 3)])
def test_integrals_of_floats_are_opencvs(device, dtype, shape):
    image = np.exp(np.random.default_rng(0).normal(0, 8, shape)).astype(dtype)
    sums, squares = cv2.integral2(image, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    assert_same(visum.integral(image, device=device), sums)
    assert_same(visum.integral(image, kind="squares", device=device), squares)


@pytest.mark.parametrize("source", INTEGERS)
@pytest.mark.parametrize("table", [np.uint32, np.int64])
def test_tables_of_integers_are_modular(device, source, table):
    images = random_integers((2, 11, 37, 2), source)
    for kind, terms in ("sum", images.astype(table)), ("squares", images.astype(table) ** 2):
        padded = np.pad(terms, [(0, 0), (1, 0), (1, 0), (0, 0)])
        expected = padded.cumsum(1, table).cumsum(2, table)
        assert_same(visum.integral(images, kind=kind, dtype=table, device=device), expected)


@pytest.mark.parametrize("shape", [(7, 1), (1, 7), (40, 3), (9, 12)])
def test_a_tilted_entry_is_its_triangle_and_nothing_else(device, shape):
    image = picture(*shape, dtype=np.float16)
    image[shape[0] // 2, 0] = np.nan
    y, x = np.indices(shape)
    expected = [
        [image[abs(x - column + 1) < row - y].sum(dtype=float) for column in range(shape[1] + 1)]
        for row in range(shape[0] + 1)
    ]
    assert_same(visum.integral(image, kind="tilted", device=device), expected)


@pytest.mark.parametrize(
    ("source", "kind", "table"),
    [
        ("u1", "sum", "i4"),
        ("i1", "tilted", "i4"),
        ("u1", "squares", "i8"),
        ("u2", "sum", "i8"),
        ("i4", "sum", "i8"),
        ("i4", "squares", "f8"),
        ("u8", "sum", "f8"),
        ("f4", "sum", "f8"),
    ],
)
def test_the_default_type_of_a_table(source, kind, table):
    assert visum.integral(np.ones((3, 3), source), kind=kind).dtype == table


@pytest.mark.parametrize("sum_type", ["s32", "s64", "f64"])
@pytest.mark.parametrize("square_type", ["s32", "u64", "f64"])
def test_rect_stddev_matches_numpy(device, sum_type, square_type):
    images = random_integers((2, 30, 41, 2), "i1")
    sums = visum.integral(images, dtype=sum_type)
    squares = visum.integral(images, kind="squares", dtype=square_type)
    result = visum.rect_stddev(sums, squares, (7, 4), offset=(2, 1), device=device)
    windows = np.lib.stride_tricks.sliding_window_view(images[:, 1:, 2:], (4, 7), axis=(1, 2))
    expected = windows.std(axis=(4, 5)).astype(np.float32)
    np.testing.assert_allclose(result, expected, rtol=2**-23, strict=True)


def test_rect_stddev_of_flat_floats_is_never_nan(device):
    image = np.full((40, 50), 0.1, np.float32)
    tables = visum.integral(image), visum.integral(image, kind="squares")
    assert visum.rect_stddev(*tables, device=device).max() < 1e-6


@given(shapes, st.sampled_from(["u1", "i2", "f4", "f8"]), st.sampled_from([0, 0.1, 0.99, 1]))
def test_compact_is_numpys_selection(device, shape, dtype, density):
    image = picture(*shape, dtype=dtype)
    mask = np.random.default_rng(0).random(shape[:2]) < density
    values, total = visum.compact(image, mask, device=device)
    assert total == mask.sum()
    assert_same(values[0, :total], image[mask])
    assert not values[0, total:].any()


def test_compact_keeps_the_first_of_a_vector(device):
    numbers = np.arange(1000)
    result = visum.compact(numbers, numbers % 7 == 3, capacity=4, device=device)
    assert (result.values.tolist(), result.total) == ([3, 10, 17, 24], 143)
