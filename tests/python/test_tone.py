"""Tables, normalising and Otsu's method, against OpenCV and NumPy."""

import numpy as np
import pytest
import visum
from python_support import assert_same, picture

cv2 = pytest.importorskip("cv2")


def table_of(dtype, *shape):
    return np.random.default_rng(5).uniform(0, 250, shape).astype(dtype)


def two_tones(dtype, *shape):
    random = np.random.default_rng(3)
    values = random.normal(random.choice([0.25, 0.6], shape, p=[0.7, 0.3]), 0.08).clip(0, 1)
    return (values * np.iinfo(dtype).max).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(256,), (1, 256), (256, 1), (256, 1, 3), (1, 256, 3)])
def test_lut_is_opencvs(device, shape, dtype):
    image = (np.arange(7 * 131 * 3) % 256).astype("u1").reshape(7, 131, 3)
    table = table_of(dtype, *shape)
    assert_same(visum.lut(image, table, device=device), cv2.LUT(image, table))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_lut_makes_colours_of_gray(device, dtype):
    image, palette = two_tones(dtype, 9, 70), table_of("u1", np.iinfo(dtype).max + 1, 3)
    assert_same(visum.lut(image, palette, device=device), palette[image])


def test_lut_takes_views_masks_and_any_layout(device):
    image, table = picture(9, 70, 3), table_of("u1", 512)[::-2]
    mask = image[..., 0] > 128
    assert_same(visum.lut(image, table, mask, device=device), table[image] * mask[..., None])
    planes = image.transpose(2, 0, 1).copy()
    assert_same(visum.lut(planes, table, layout="chw", device=device), table[planes])
    expected = table[image]
    assert_same(visum.lut(image, table, out=image, device=device), expected)


@pytest.mark.parametrize(
    ("image", "table", "error", "words"),
    [
        (picture(4, 5), table_of("u1", 255), ValueError, "256 entries"),
        (picture(4, 5), table_of("u1", 16, 16, 1), ValueError, "one row or column"),
        (picture(4, 5, dtype="u2"), table_of("u1", 256), ValueError, "65536 entries"),
        (picture(4, 5, 3), table_of("u1", 256, 2), ValueError, "2 channels, but src has 3"),
        (picture(4, 5, dtype="f4"), table_of("u1", 256), TypeError, "must be u8 or u16"),
    ],
)
def test_a_table_that_does_not_fit_is_named(image, table, error, words):
    with pytest.raises(error, match=words):
        visum.lut(image, table)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
@pytest.mark.parametrize("kind", ["l1", "l2", "inf", "minmax"])
def test_normalize_is_opencvs(place, kind, dtype):
    image = picture(9, 70, 3, dtype=dtype)
    mask = (picture(9, 70) > 100).astype("u1")
    beta, code = -2 * (kind == "minmax"), getattr(cv2, f"NORM_{kind.upper()}")
    options = {"kind": kind, "alpha": 5, "beta": beta, "dtype": "f32", "device": place}
    expected = cv2.normalize(image, None, 5, beta, code, cv2.CV_32F)
    margin = 1e-6 * abs(expected).max()
    np.testing.assert_allclose(visum.normalize(image, **options), expected, 0, margin)
    gray = image[..., 0].copy()
    expected = cv2.normalize(gray, np.zeros(gray.shape, "f4"), 5, beta, code, cv2.CV_32F, mask)
    margin = 1e-6 * abs(expected).max()
    np.testing.assert_allclose(visum.normalize(gray, mask, **options), expected, 0, margin)


@pytest.mark.parametrize("unit", [2.0**1021, 1.0, 2.0**-1074])
def test_normalize_takes_the_ends_of_f64(place, unit):
    image = np.array([[-4, -2, 0, 4]]) * unit
    assert_same(visum.normalize(image, kind="minmax", device=place), [[0, 0.25, 0.5, 1]])
    assert_same(visum.normalize(image, kind="inf", device=place), [[-1, -0.5, 0, 1]])
    np.testing.assert_allclose(visum.normalize(image, device=place), [[-2 / 3, -1 / 3, 0, 2 / 3]])


@pytest.mark.parametrize(
    ("source", "dtype", "top"), [("u1", "u8", 255), ("u2", "u16", 65535), ("f4", "f32", 1)]
)
def test_each_image_reaches_both_ends_of_the_range(place, source, dtype, top):
    lows, highs = np.arange(100), 103 + np.arange(100) * 3 // 2
    batch = np.linspace(lows, highs, 40, axis=1).astype(source).reshape(100, 4, 5, 2)
    result = visum.normalize(batch, kind="minmax", alpha=0, beta=top, dtype=dtype, device=place)
    assert (result.min(axis=(1, 2, 3)) == 0).all() and (result.max(axis=(1, 2, 3)) == top).all()


def test_what_has_no_range_or_no_value(place):
    def stretched(image, mask=None):
        return visum.normalize(image, mask, kind="minmax", alpha=9, beta=3, device=place)

    flat = np.full((2, 40), 7, "u1")
    assert_same(stretched(flat), np.full_like(flat, 3))
    assert_same(stretched(flat, flat < 0), np.zeros_like(flat))
    assert_same(visum.normalize(flat * 0, device=place), flat * 0)
    # The first channel has no value, so its minimum of 0 must not count.
    holes = np.array([[[np.nan, 2], [np.nan, 4], [0, 0]]], "f4")
    result = stretched(holes, np.array([[True, True, False]]))
    np.testing.assert_array_equal(result, [[[np.nan, 3], [np.nan, 9], [0, 0]]])
    with pytest.raises(ValueError, match="only the kind minmax"):
        visum.normalize(flat, alpha=0, beta=255)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_otsus_threshold_is_opencvs(device, dtype):
    image = two_tones(dtype, 60, 70, 3)
    mask = picture(60, 70) > 100

    def expected(pixels):
        return [cv2.threshold(pixels[:, c].copy(), 0, 1, cv2.THRESH_OTSU)[0] for c in range(3)]

    assert visum.otsu_threshold(image, device=device).tolist() == expected(image.reshape(-1, 3))
    assert visum.otsu_threshold(image, mask, device=device).tolist() == expected(image[mask])


def test_otsus_threshold_of_one_value_or_two(device):
    batch = np.array([[[9, 9]], [[200, 40]], [[254, 255]]], "u1")
    assert visum.otsu_threshold(batch, layout="nhw", device=device).tolist() == [[0], [40], [254]]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("kind", ["binary", "binary_inverse", "truncate", "to_zero"])
def test_thresholding_by_otsu_is_opencvs(place, kind, dtype):
    image = two_tones(dtype, 60, 70)
    code = ["binary", "binary_inverse", "truncate", "to_zero"].index(kind)
    expected = cv2.threshold(image, 0, 255, code | cv2.THRESH_OTSU)[1]
    assert_same(visum.threshold(image, kind=kind, method="otsu", device=place), expected)


def test_otsus_method_names_its_types():
    with pytest.raises(TypeError, match="f32; for Otsu's method it must be u8 or u16"):
        visum.threshold(picture(4, 5, dtype="f4"), method="otsu")
