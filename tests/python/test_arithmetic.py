"""The named element-wise operations, against OpenCV and NumPy."""

import numpy as np
import pytest
import visum
from python_support import assert_same, picture

cv2 = pytest.importorskip("cv2")


def bounds(dtype):
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def spread(dtype, seed, shape=(9, 70, 3)):
    """Over the whole range of an integer type, with some values that both seeds share."""
    random = np.random.default_rng(seed)
    limits = np.iinfo(dtype if np.dtype(dtype).kind != "f" else "i2")
    values = random.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)
    values.flat[:40] = np.arange(40) % 5
    return values


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "f4", "f8"])
@pytest.mark.parametrize("name", ["add", "subtract", "absdiff", "minimum", "maximum"])
def test_exact_operations_are_opencvs(place, name, dtype):
    a, b = spread(dtype, 1), spread(dtype, 2)
    expected = getattr(cv2, name.removesuffix("imum"))(a, b)
    assert_same(getattr(visum, name)(a, b, device=place), expected)


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_operations_through_floats_are_within_one_of_opencvs(place, dtype):
    a, b = spread(dtype, 1), spread(dtype, 2) // 50
    pairs = [
        (visum.multiply(a, b, device=place), cv2.multiply(a, b)),
        (visum.multiply(a, b, scale=1 / 255, device=place), cv2.multiply(a, b, scale=1 / 255)),
        (visum.divide(a, b, device=place), cv2.divide(a, b)),
        (visum.divide(a, b, scale=3, device=place), cv2.divide(a, b, scale=3)),
        (
            visum.add_weighted(a, b, alpha=0.7, beta=-3, gamma=9, device=place),
            cv2.addWeighted(a, 0.7, b, -3, 9),
        ),
    ]
    for result, expected in pairs:
        assert result.dtype == expected.dtype
        assert abs(result.astype(int) - expected).max() <= 1


def test_what_overflows_saturates(place):
    def of(value, dtype):
        return np.full((2, 40), value, dtype)

    assert_same(visum.multiply(of(60000, "u2"), of(50000, "u2"), device=place), of(65535, "u2"))
    assert_same(visum.add(of(2**31 - 1, "i4"), 5, device=place), of(2**31 - 1, "i4"))
    assert_same(visum.multiply(of(2**62, "i8"), -3, device=place), of(-(2**63), "i8"))
    assert_same(visum.abs(of(-128, "i1"), device=place), of(127, "i1"))
    assert_same(visum.shift_left(of(100, "u1"), 2, device=place), of(255, "u1"))
    assert_same(visum.add(of(200, "u1"), of(200, "u1"), dtype="u16", device=place), of(400, "u2"))
    assert_same(visum.magnitude(of(3e30, "f4"), 4e30, device=place), of(5e30, "f4"))


@pytest.mark.parametrize("source", ["u1", "i1", "u2", "i2", "i4", "u4"])
@pytest.mark.parametrize("result", ["u1", "i1", "u2", "i2", "i4"])
def test_products_and_shifts_are_exact_until_they_saturate(place, source, result):
    sizes = [2**bit + step for bit in range(33) for step in (-1, 0, 1)] + [*range(70), 181, 182]
    values = np.unique(np.clip([*sizes, *np.negative(sizes)], *bounds(source)))
    a, b = np.meshgrid(values.astype(source), values.astype(source))
    exact_a, exact_b = a.astype(object), b.astype(object)
    for operation, exact in (
        (visum.multiply, exact_a * exact_b),
        (visum.shift_left, exact_a << np.clip(exact_b, 0, 64)),
    ):
        expected = np.clip(exact, *bounds(result)).astype(result)
        assert_same(operation(a, b, dtype=result, device=place), expected)


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("u16(a + b)", lambda a, b: a + b),
        ("u16(b - a)", lambda a, b: b - a),
        ("u16(a * b)", lambda a, b: a * b),
        ("abs(a - b)", lambda a, b: abs(a - b)),
        ("min(a, b) ^ max(a, 40000)", lambda a, b: np.minimum(a, b) ^ np.maximum(a, 40000)),
        ("u16(u16(a * 3) - (a & b)) * 0.5", lambda a, b: (np.minimum(a * 3, 65535) - (a & b)) / 2),
    ],
)
def test_u16_saturates_at_both_ends(place, text, exact):
    values = np.array([0, 1, 2, 255, 256, 257, 21845, 21846, 32767, 32768, 65534, 65535])
    a, b = np.meshgrid(values, values)
    given = [(b.astype("u2"), b), *((int(value), value) for value in (*values, -1, 65536))]
    for operand, wide in given:
        found = visum.evaluate(text, a=a.astype("u2"), b=operand, dtype="u2", device=place)
        assert_same(found, np.clip(np.rint(exact(a, wide)), 0, 65535).astype("u2"))


def test_scalars_on_either_side_and_for_each_channel(place):
    image = picture(5, 40, 3)
    assert_same(visum.subtract(255, image, device=place), 255 - image)
    assert_same(visum.add(image, (1, 2, np.uint8(3)), device=place), image + np.uint8([1, 2, 3]))
    assert_same(visum.multiply(image, 0.5, device=place), np.rint(image / 2).astype("u1"))
    wide = picture(5, 40, 9)
    result = visum.add(wide, list(range(9)), layout="hwc", device=place)
    assert_same(result, wide + np.arange(9, dtype="u1"))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "u4", "i8"])
def test_bit_operations_are_numpys(place, dtype):
    a, b = spread(dtype, 1), spread(dtype, 2)
    for name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
        assert_same(getattr(visum, name)(a, b, device=place), getattr(np, name)(a, b))
    assert_same(visum.bitwise_not(a, device=place), ~a)
    assert_same(visum.shift_right(a, b & 7, device=place), a >> (b & 7))


@pytest.mark.parametrize("stride", [19, 64])
def test_a_view_is_inverted_in_place_and_nothing_around_it(place, stride):
    expected = np.full((5, stride), 0x0F, np.uint8)
    canvas = visum.Image(expected.copy()).to(place)
    visum.bitwise_not(canvas[1:4, 1:33], out=canvas[1:4, 1:33])
    expected[1:4, 1:33] = 0xF0
    assert_same(canvas, expected)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_comparisons_and_thresholds_are_opencvs(place, dtype):
    a, b = spread(dtype, 1), spread(dtype, 2)
    for code, op in enumerate(["==", ">", ">=", "<", "<=", "!="]):
        assert_same(visum.compare(a, b, op=op, device=place), cv2.compare(a, b, code))
    kinds = ["binary", "binary_inverse", "truncate", "to_zero", "to_zero_inverse"]
    for code, kind in enumerate(kinds):
        result = visum.threshold(a, threshold=99.75, max_value=200, kind=kind, device=place)
        assert_same(result, cv2.threshold(a, 99.75, 200, code)[1])
    low, high = (0, 1, 2), (200, 250, 100)
    assert_same(visum.in_range(a, low, high, device=place)[..., 0], cv2.inRange(a, low, high))


def test_polar_coordinates(place):
    x, y = spread("f4", 1), spread("f4", 2)
    magnitude, angle = visum.cart_to_polar(x, y, unit="degrees", device=place)
    np.testing.assert_allclose(magnitude, np.hypot(x, y), rtol=3e-7)
    np.testing.assert_allclose(angle, np.degrees(np.arctan2(y, x, dtype="f8")) % 360, atol=5e-5)
    assert_same(visum.magnitude(x, y, device=place), magnitude)
    assert_same(visum.phase(x, y, unit="degrees", device=place), angle)
    back = visum.polar_to_cart(magnitude, visum.phase(x, y), device=place)
    np.testing.assert_allclose(back, [x, y], atol=0.03)


def test_functions_of_integers_give_floats(place):
    image = picture(5, 40) // 4
    for name in ("sqrt", "exp", "log"):
        expected = getattr(np, name)(image, dtype="f8").astype("f4")
        result = getattr(visum, name)(image, device=place)
        np.testing.assert_allclose(result, expected, rtol=3e-7, strict=True)
    assert_same(visum.pow(image // 9, 3, device=place), (image // 9) ** 3)


def test_every_half_converts_both_ways(place):
    halves = np.arange(65536, dtype="u2").view("f2").reshape(256, 256)
    assert_same(visum.convert(halves, dtype=np.float32, device=place), halves.astype("f4"))
    finite = np.sort(halves[np.isfinite(halves)]).astype("f8")
    ties = np.append((finite[1:] + finite[:-1]) / 2, [65520, 1e300, np.inf, np.nan])
    values = np.stack([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    with np.errstate(over="ignore"):
        for each in (values, values.astype("f4")):
            assert_same(visum.convert(each, dtype="f16", device=place), each.astype("f2"))


def test_narrowing_rounds_to_even_and_makes_nan_zero(place):
    values = np.array([[0.5, 1.5, 2.5, -0.5, 300, -7, np.nan, np.inf, -np.inf]])
    for each in (values, values.astype("f4")):
        result = visum.convert(each, dtype="u8", device=place)
        assert result.tolist() == [[0, 2, 2, 0, 255, 0, 0, 255, 0]]
        result = visum.convert(each, dtype="s64", device=place)
        assert result.tolist() == [[0, 2, 2, 0, 300, -7, 0, 2**63 - 1, -(2**63)]]
    bfloats = visum.convert(visum.Image(np.float32([[1 + 2**-8, 1 + 3 * 2**-8, -3]])), dtype="bf16")
    assert visum.convert(bfloats, dtype="f32").tolist() == [[1, 1 + 2**-6, -3]]


def test_a_mask_keeps_the_rest_of_the_result(place):
    a, old = picture(6, 40, 3), picture(6, 40, 3, seed=1)
    mask = picture(6, 40) % 3 == 0
    under = mask[..., None]
    assert_same(visum.add(a, 1, mask, device=place), np.where(under, a + 1, 0))
    out = np.asfortranarray(old)
    assert_same(visum.copy_masked(a, mask, out=out, device=place), np.where(under, a, old))
    colour = np.uint8([1, 2, 3])
    assert_same(visum.fill_masked(a, (1, 2, 3), mask, device=place), np.where(under, colour, a))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "u4", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_long_rows_under_a_mask_get_the_same_pixels_as_short_ones(dtype, channels):
    random = np.random.default_rng(0)
    a, old = random.integers(0, 100, (2, 3, 517, channels)).astype(dtype)
    mask = random.integers(0, 3, (3, 517), np.uint8) * np.uint8(64)
    under = mask[..., None] != 0
    assert_same(visum.copy_masked(a, mask, out=old.copy()), np.where(under, a, old))
    for value in (7, 2.5, 2.5 + 1e-12, 2049 + 1e-9, -1e30, 2**31 + 0.75, np.nan, 0.1, -0.0):
        colour = (value, 1, 300, -4)[:channels]
        pixel = visum.fill_masked(a[:1, :2], colour, np.ones((1, 2), np.uint8))[0, 0]
        assert_same(visum.fill_masked(a, colour, mask), np.where(under, pixel, a))


@pytest.mark.parametrize(
    ("a", "b", "error", "words"),
    [
        (picture(4, 5), picture(4, 6), ValueError, "b is 6x4 .* but a is 5x4"),
        (picture(4, 5), picture(4, 5, dtype="u2"), TypeError, "a has type u8, but b has type u16"),
        (picture(4, 5, 3), (1, 2), ValueError, "3 channels meet 2"),
        (picture(4, 5), (), ValueError, "no values"),
        (picture(4, 5), ["1"], TypeError, "must be a number"),
        (picture(4, 5, dtype="u8"), 1, TypeError, "has type u64"),
        (1, 2, TypeError, "at least one array"),
    ],
)
def test_operands_that_do_not_fit_are_named(a, b, error, words):
    with pytest.raises(error, match=words):
        visum.add(a, b)
