"""Filters, against OpenCV and NumPy. The bounds are those of docs/filters.md."""

from functools import partial

import numpy as np
import pytest
import visum
from numpy.lib.stride_tricks import sliding_window_view
from python_support import assert_same, assert_within, noise, picture

cv2 = pytest.importorskip("cv2")

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]  # in OpenCV's order
PADDING = ["constant", "edge", "symmetric", "wrap", "reflect"]  # NumPy's names for them
NOT_WRAP = ["constant", "replicate", "reflect", "reflect101"]  # which OpenCV's filters refuse
SHAPES = [(23, 70), (19, 45, 3), (4, 3, 4)]


def windows(image, width, height, border):
    """Each pixel's window, on the last two axes."""
    margins = [(height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2), (0, 0)]
    padded = np.pad(image, margins[: image.ndim], PADDING[BORDERS.index(border)])
    return sliding_window_view(padded, (height, width), (0, 1))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    ("size", "sigma"),
    [((3, 3), 0), ((5, 5), 0), ((7, 3), 0), ((9, 9), 0), ((15, 15), 0), ((5, 5), 1.7), ((0, 0), 4)],
)
def test_gaussian_blur_has_opencvs_bytes(device, dtype, size, sigma):
    for shape, border in zip([*SHAPES, (9, 20, 2)], NOT_WRAP, strict=True):
        image = noise(dtype, *shape)
        expected = cv2.GaussianBlur(image, size, sigma, borderType=BORDERS.index(border))
        assert_same(visum.gaussian_blur(image, size, sigma, border=border, device=device), expected)


@pytest.mark.parametrize(("dtype", "bound"), [("i2", 1), ("f4", 1e-6)])
def test_gaussian_blur_of_other_types_is_near_opencvs(device, dtype, bound):
    image = noise(dtype, 19, 45, 3)
    result = visum.gaussian_blur(image, (7, 11), 1.3, sigma_y=2.5, device=device)
    assert_within(result, cv2.GaussianBlur(image, (7, 11), 1.3, sigmaY=2.5), bound)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2"])
def test_box_blur_is_the_exact_mean(device, dtype, border):
    for shape, size in zip(SHAPES, [(15, 15), (4, 7), (31, 20)], strict=True):
        image, area = noise(dtype, *shape), size[0] * size[1]
        sums = windows(image, *size, border).sum((-2, -1), "i8")
        expected = ((2 * sums + area) // (2 * area)).astype(dtype)
        assert_same(visum.box_blur(image, size, border=border, device=device), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2"])
def test_white_stays_white_where_sums_reach_32_bits(device, dtype):
    white = np.full((3, 70), np.iinfo(dtype).max, dtype)
    for size in [(255, 255), (256, 256), (512, 256)]:
        assert_same(visum.box_blur(white, size, device=device), white)
    for size, sigma in [(9, 0), (11, 0), (501, 300)]:
        assert_same(visum.gaussian_blur(white, size, sigma, device=device), white)


@pytest.mark.parametrize(
    ("name", "options"),
    [("box_blur", {"size": 3}), ("box_blur", {"size": (61, 8)}), ("pyr_down", {})],
)
def test_a_mean_of_large_floats_does_not_overflow_on_the_way(device, name, options):
    image, large = 1 + 0.9 * noise("f4", 23, 70), np.float32(2**127)
    blur = partial(getattr(visum, name), **options, device=device)
    assert_same(blur(image * large), blur(image) * large)


@pytest.mark.parametrize(("dtype", "bound"), [("u1", 1), ("u2", 1), ("f4", 1e-6)])
def test_box_blur_is_near_opencvs(device, dtype, bound):
    image = noise(dtype, 19, 45, 3)
    result = visum.box_blur(image, (6, 5), anchor=(1, 4), device=device)
    assert_within(result, cv2.blur(image, (6, 5), anchor=(1, 4)), bound)


@pytest.mark.parametrize(("dtype", "bound"), [("u1", 1), ("u2", 1), ("i2", 1), ("f4", 1e-6)])
@pytest.mark.parametrize("shape", SHAPES)
def test_correlations_are_near_opencvs(device, shape, dtype, bound):
    image, kernel = noise(dtype, *shape), (noise("f4", 4, 5) - 0.3) / 5
    result = visum.filter2d(image, kernel, anchor=(3, 0), delta=0.25, device=device)
    assert_within(result, cv2.filter2D(image, -1, kernel, anchor=(3, 0), delta=0.25), bound)
    across, down = kernel[0] * 4, kernel[:, 1] * 4
    result = visum.separable_filter(image, across, down, device=device)
    assert_within(result, cv2.sepFilter2D(image, -1, across, down), bound)


@pytest.mark.parametrize("border", BORDERS)
def test_a_kernel_may_be_larger_than_the_image(device, border):
    image, kernel = noise("u1", 3, 4, 5), noise("u1", 11, 14) % 5
    expected = (windows(image, 14, 11, border) * kernel.astype("f4")).sum((-2, -1))
    result = visum.filter2d(image, kernel, border=border, dtype="f32", layout="hwc", device=device)
    assert_same(result, expected)


def test_a_view_does_not_see_its_parent(device):
    middle = np.array([[9, 3, 3, 3, 9]], "u1")[:, 1:4]
    result = visum.separable_filter(middle, [1, 1, 1], border="constant", device=device)
    assert result.tolist() == [[6, 9, 6]]


@pytest.mark.parametrize("size", [1, 3, 5, 7])
@pytest.mark.parametrize(("dx", "dy"), [(1, 0), (0, 1), (1, 1), (2, 0)])
def test_sobel_is_opencvs(device, dx, dy, size):
    for image in (noise("u1", *shape) for shape in SHAPES):
        expected = cv2.Sobel(image, cv2.CV_16S, dx, dy, ksize=size)
        assert_same(visum.sobel(image, dx, dy, size=size, device=device), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_scharr_and_laplacian_are_opencvs(device, shape):
    image, floats = noise("u1", *shape), noise("f4", *shape)
    assert_same(visum.scharr(image, 0, 1, device=device), cv2.Scharr(image, cv2.CV_16S, 0, 1))
    result = visum.scharr(floats, 1, 0, scale=1 / 32, delta=0.5, device=device)
    assert_within(result, cv2.Scharr(floats, -1, 1, 0, scale=1 / 32, delta=0.5), 1e-6)
    for size in (1, 3, 5):
        expected = cv2.Laplacian(image, cv2.CV_16S, ksize=size)
        assert_same(visum.laplacian(image, size=size, device=device), expected)


@pytest.mark.parametrize("size", [3, 5, 7, 15])
def test_median_blur_is_opencvs(device, size):
    for image in (noise("u1", *shape) for shape in SHAPES):
        assert_same(visum.median_blur(image, size, device=device), cv2.medianBlur(image, size))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
@pytest.mark.parametrize("border", BORDERS)
def test_median_blur_is_a_sorts(device, border, dtype):
    image = noise(dtype, 7, 37, 2)
    for size in (3, 5, 9):
        expected = np.median(windows(image, size, size, border), (-2, -1)).astype(dtype)
        assert_same(visum.median_blur(image, size, border=border, device=device), expected)


@pytest.mark.parametrize("shape", [(23, 70), (19, 45, 3)])
def test_bilateral_is_near_opencvs(device, shape):
    image = picture(*shape)
    result = visum.bilateral(image, 9, 30, 3, device=device)
    assert_within(result, cv2.bilateralFilter(image, 9, 30, 3), 1)
    floats = image.astype("f4") / 255
    result = visum.bilateral(floats, 5, 0.1, 2, device=device)
    assert_within(result, cv2.bilateralFilter(floats, 5, 0.1, 2), 1e-4)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
@pytest.mark.parametrize("size", [(3, 3), (5, 5), (8, 3), (21, 13)])
@pytest.mark.parametrize("shape", ["rectangle", "cross", "ellipse"])
def test_erode_and_dilate_are_opencvs(device, shape, size, dtype):
    element = cv2.getStructuringElement(["rectangle", "cross", "ellipse"].index(shape), size)
    gray, colour = noise(dtype, 23, 70), noise(dtype, 19, 45, 3)
    assert_same(visum.erode(gray, size, shape=shape, device=device), cv2.erode(gray, element))
    assert_same(visum.dilate(colour, element=element, device=device), cv2.dilate(colour, element))


@pytest.mark.parametrize("op", ["open", "close", "gradient", "tophat", "blackhat"])
@pytest.mark.parametrize("element", [np.ones((3, 4), "u1"), np.triu(np.ones((3, 4), "u1"))])
def test_compound_morphology_is_opencvs(place, op, element):
    image, code = picture(19, 45, 3), getattr(cv2, f"MORPH_{op.upper()}")
    result = visum.morphology(image, op, element=element, iterations=2, device=place)
    assert_same(result, cv2.morphologyEx(image, code, element, iterations=2))


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize(("size", "low", "high"), [(3, 30, 90), (5, 300, 1100), (7, 4000, 14000)])
@pytest.mark.parametrize("shape", [(70, 150), (41, 67, 3)])
def test_canny_is_opencvs(device, shape, size, low, high, norm):
    image = cv2.GaussianBlur(noise("u1", *shape), (0, 0), 1.6)
    expected = cv2.Canny(image, low, high, apertureSize=size, L2gradient=norm == "l2")
    assert 0.01 < expected.mean() / 255 < 0.5
    assert_same(visum.canny(image, low, high, size=size, norm=norm, device=device), expected)


@pytest.mark.parametrize("image", [picture(23, 70), np.full((5, 9), 77, "u1")])
def test_equalize_hist_is_opencvs(device, image):
    assert_same(visum.equalize_hist(image, device=device), cv2.equalizeHist(image))


@pytest.mark.parametrize(
    ("dtype", "shape", "limit", "tiles"),
    [
        ("u1", (64, 96), 40, (8, 8)),
        ("u1", (67, 93), 2, (4, 3)),
        ("u1", (64, 93), 0, (5, 4)),
        ("u2", (67, 93), 3, (2, 2)),
    ],
)
def test_clahe_is_opencvs(device, dtype, shape, limit, tiles):
    image = picture(*shape, dtype=dtype)
    result = visum.clahe(image, clip_limit=limit, tiles=tiles, device=device)
    assert_same(result, cv2.createCLAHE(limit, tiles).apply(image))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("median_blur", {"size": 4}, "size is 4; it must be odd"),
        ("median_blur", {"size": 257}, "size is 257"),
        ("gaussian_blur", {"size": (4, 3)}, "size is 4; it must be odd"),
        ("gaussian_blur", {}, "size.*sigma"),
        ("gaussian_blur", {"sigma": float("nan")}, "sigma is nan"),
        ("gaussian_blur", {"sigma": 1e6}, "sigma"),
        ("box_blur", {"size": (0, 3)}, "size"),
        ("box_blur", {"size": (1, 2, 3)}, "one integer or two"),
        ("box_blur", {"size": 3, "anchor": (3, 0)}, "anchor"),
        ("box_blur", {"border": "mirror"}, "border is 'mirror'.*'reflect101'"),
        ("filter2d", {}, "kernel"),
        ("filter2d", {"kernel": [[1, float("inf")]]}, "kernel"),
        ("filter2d", {"kernel": np.ones((300, 300))}, "kernel"),
        ("sobel", {}, "dx.*dy"),
        ("sobel", {"dx": 3, "size": 3}, "size"),
        ("scharr", {"dx": 1, "dy": 1}, "dx.*dy"),
        ("erode", {"element": np.zeros((3, 3))}, "element"),
        ("canny", {"size": 4}, "size"),
        ("clahe", {"tiles": 0}, "tiles"),
    ],
)
def test_a_bad_option_is_named(name, options, words):
    with pytest.raises(ValueError, match=words):
        getattr(visum, name)(picture(8, 9), **options)


def test_a_ragged_kernel_is_named():
    with pytest.raises(TypeError, match="kernel must be rows of numbers"):
        visum.filter2d(picture(8, 9), [[1, 2], [3]])
