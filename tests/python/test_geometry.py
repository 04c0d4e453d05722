"""Resizing and warping, against OpenCV and Pillow. The bounds are those of docs/geometry.md."""

import numpy as np
import pytest
import visum
from python_support import assert_same, assert_within, noise, picture

cv2 = pytest.importorskip("cv2")
PillowImage = pytest.importorskip("PIL.Image")

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]  # in OpenCV's order
FILTERS = ["nearest", "linear", "cubic", "area", "lanczos"]  # likewise
SIZES = [(45, 18), (30, 12), (61, 29), (180, 72), (131, 17), (7, 5), (1, 1)]  # from 90x36
TURN = np.array([[0.9, 0.25, -3.3], [-0.2, 1.1, 4.7]])
TILT = np.vstack([TURN, [0.001, -0.002, 1]])


def test_linear_resize_aligns_the_outer_edges(device):
    result = visum.resize(np.array([[0, 100]], "u1"), (4, 1), device=device)
    assert result.tolist() == [[0, 25, 75, 100]]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,), (5,)])
def test_linear_resize_has_opencvs_exact_bytes(device, channels, size):
    image, layout = noise("u1", 36, 90, *channels), "hwc" if channels else "hw"
    # By channel, since OpenCV rounds otherwise when it halves more than four.
    planes = [cv2.resize(c, size, interpolation=cv2.INTER_LINEAR_EXACT) for c in cv2.split(image)]
    expected = cv2.merge(planes)
    assert_same(visum.resize(image, size, layout=layout, device=device), expected)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f8"])
@pytest.mark.parametrize("size", SIZES)
def test_nearest_resizes_pick_in_integers(device, size, dtype):
    image = noise(dtype, 36, 90, 3)
    x, y = np.arange(size[0]), np.arange(size[1])[:, None]
    result = visum.resize(image, size, "nearest", device=device)
    assert_same(result, image[y * 36 // size[1], x * 90 // size[0]])
    result = visum.resize(image, size, "nearest_exact", device=device)
    assert_same(result, image[(2 * y + 1) * 18 // size[1], (2 * x + 1) * 45 // size[0]])


@pytest.mark.parametrize(("dtype", "bound"), [("u1", 1), ("u2", 1), ("i2", 1), ("f4", 1e-5)])
@pytest.mark.parametrize("interpolation", FILTERS[1:])
def test_resize_is_near_opencvs(device, interpolation, dtype, bound):
    image = noise(dtype, 36, 90, 3)
    for size in SIZES:
        if interpolation != "area" or size != (131, 17):  # OpenCV's is no mean if an axis grows
            expected = cv2.resize(image, size, interpolation=FILTERS.index(interpolation))
            assert_within(visum.resize(image, size, interpolation, device=device), expected, bound)


@pytest.mark.parametrize(
    ("interpolation", "name"),
    [("linear", "BILINEAR"), ("cubic", "BICUBIC"), ("area", "BOX"), ("lanczos", "LANCZOS")],
)
@pytest.mark.parametrize(
    ("image", "bound"), [(noise("u1", 36, 90, 3), 1), (noise("f4", 36, 90), 1e-5)]
)
def test_antialiasing_is_near_pillows(device, image, bound, interpolation, name):
    for size in SIZES:
        # Rows first, whichever order this release of Pillow would choose.
        rows = PillowImage.fromarray(image).resize((size[0], 36), PillowImage.Resampling[name])
        expected = rows.resize(size, PillowImage.Resampling[name])
        result = visum.resize(image, size, interpolation, antialias=True, device=device)
        assert_within(result, expected, bound)


@pytest.mark.parametrize(
    ("shape", "size", "expected"),
    [
        ((332, 1000), 320, (106, 320)),
        ((1000, 332), 320, (320, 106)),
        ((30, 40), (400, 60), (60, 80)),
        ((1, 900), 20, (1, 20)),
    ],
)
def test_proportions_are_kept_within_a_size(shape, size, expected):
    image = picture(*shape)
    fitted = visum.resize(image, size, keep_aspect=True)
    assert np.array_equal(fitted, visum.resize(image, expected[::-1]))
    assert visum.resize(image, expected[::-1], keep_aspect=True).shape == expected


@pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos"])
def test_floats_up_to_1e38_do_not_overflow(device, interpolation):
    image = np.float32(1e38) * np.sign(noise("f4", 90, 90) - 0.5)
    options = {"interpolation": interpolation, "device": device}
    for result in [
        visum.resize(image, scale=0.5, **options),
        visum.resize(image, scale=1.7, **options),
        visum.resize(image, scale=0.3, antialias=True, **options),
        visum.warp_affine(image, [[1, 0, 0.5], [0, 1, 0.5]], **options),
        visum.pyr_up(image, device=device),
    ]:
        assert np.isfinite(result).all()


def test_a_scale_gives_a_rounded_size():
    assert visum.resize(picture(36, 90, 3), scale=0.3).shape == (11, 27, 3)
    assert visum.resize(picture(36, 90), scale=(2, 0.5)).shape == (18, 180)
    assert visum.resize(picture(36, 90), scale=(2, 0.5), keep_aspect=True).shape == (18, 45)


def on_a_grid(*shape):
    """Positions in 32nds of a pixel, to which OpenCV 4 rounds them."""
    return ((noise("u2", *shape) % 2200).astype("f4") - 300) / 32


@pytest.mark.parametrize(("dtype", "bound"), [("u1", 1), ("u2", 1), ("f4", 1e-5)])
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "lanczos"])
@pytest.mark.parametrize("border", BORDERS)
def test_remap_is_near_opencvs(device, border, interpolation, dtype, bound):
    image, places = noise(dtype, 40, 50, 3), on_a_grid(9, 45, 2)
    codes = FILTERS.index(interpolation), None, BORDERS.index(border), (1, 0, 1)
    options = {"border": border, "value": (1, 0, 1), "interpolation": interpolation}
    result = visum.remap(image, places[..., 0], places[..., 1], **options, device=device)
    assert_within(
        result, cv2.remap(image, places, None, *codes), bound * (interpolation != "nearest")
    )
    assert_same(visum.remap(image, places, **options, device=device), result)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_warps_are_opencvs_but_for_its_rounding_of_positions(device, interpolation):
    image = cv2.GaussianBlur(noise("u1", 60, 80, 3), (0, 0), 2)
    steepest = max(np.abs(np.diff(image.astype(int), axis=axis)).max() for axis in (0, 1))
    codes = None, FILTERS.index(interpolation), cv2.BORDER_REFLECT
    options = {"interpolation": interpolation, "border": "reflect", "device": device}
    turn = cv2.getRotationMatrix2D((39.5, 29.5), 25, 1.2)
    for result, expected in [
        (
            visum.warp_affine(image, TURN, (70, 75), **options),
            cv2.warpAffine(image, TURN, (70, 75), *codes),
        ),
        (
            visum.warp_perspective(image, TILT, **options),
            cv2.warpPerspective(image, TILT, (80, 60), *codes),
        ),
        (
            visum.rotate(image, 25, scale=1.2, **options),
            cv2.warpAffine(image, turn, (80, 60), *codes),
        ),
    ]:
        assert_within(result, expected, 1 + steepest // 16)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_quarter_turns_lose_nothing(device, quarters):
    image = noise("f4", 9, 14, 3)
    result = visum.rotate(image, 90 * quarters, expand=True, device=device)
    assert_same(result, np.rot90(image, quarters))


def test_each_image_of_a_batch_may_have_its_matrix(device):
    images, matrices = noise("u1", 3, 20, 40, 3), np.stack([TURN, TURN * 0.5, TURN * 2])
    expected = [visum.warp_affine(*pair) for pair in zip(images, matrices, strict=True)]
    assert_same(visum.warp_affine(images, matrices, device=device), np.stack(expected))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_divisor_of_zero_is_safe(device, dtype):
    ones, matrix = np.ones((32, 32), dtype), [[1, 0, 0], [0, 1, 0], [-0.125, 0, 1]]
    result = visum.warp_perspective(ones, matrix, inverse=True, border="replicate", device=device)
    assert_same(result, ones)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "lanczos"])
@pytest.mark.parametrize("border", BORDERS)
def test_any_position_is_safe(device, border, interpolation):
    wild = np.tile(
        np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 2**31, -(2**31), 5], "f4"), (8, 5)
    )
    result = visum.remap(
        np.full((9, 11, 3), 7, "u1"),
        wild,
        np.tile(wild[:, :8].T, 5),
        border=border,
        value=7,
        interpolation=interpolation,
        device=device,
    )
    assert_same(result, np.full((8, 40, 3), 7, "u1"))


@pytest.mark.parametrize(("dtype", "bound"), [("u1", 0), ("u2", 0), ("i2", 0), ("f4", 1e-6)])
@pytest.mark.parametrize("shape", [(36, 90), (19, 45, 3), (2, 1)])
def test_pyramid_steps_are_opencvs(device, shape, dtype, bound):
    image = noise(dtype, *shape)
    assert_within(visum.pyr_down(image, device=device), cv2.pyrDown(image), bound)
    assert_within(visum.pyr_up(image, device=device), cv2.pyrUp(image), bound)


def test_a_pyramid_starts_with_its_image(device):
    image = picture(19, 45, 3)
    levels = visum.pyramid(image, 3, device=device)
    assert [level.shape[:2] for level in levels] == [(19, 45), (10, 23), (5, 12), (3, 6)]
    assert_same(levels[2], cv2.pyrDown(cv2.pyrDown(image)))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("resize", {}, "size"),
        ("resize", {"size": (0, 5)}, "size"),
        ("resize", {"scale": 0}, "scale"),
        ("resize", {"size": (2**30, 1)}, "size"),
        ("warp_affine", {}, "matrix"),
        ("warp_affine", {"matrix": [[1, 2, 0], [2, 4, 0]]}, "matrix is singular"),
        ("warp_affine", {"matrix": TILT}, "matrix"),
        ("warp_affine", {"matrix": TURN * np.nan}, "matrix"),
        ("warp_affine", {"matrix": TURN, "interpolation": "area"}, "area"),
        ("warp_perspective", {"matrix": np.ones((3, 3))}, "matrix is singular"),
        ("warp_perspective", {"matrix": TURN}, "matrix"),
        ("rotate", {"angle": 10, "scale": 0}, "scale"),
        ("remap", {"map_x": noise("f4", 4, 5), "map_y": noise("f4", 5, 5)}, "map_y"),
        ("pyr_up", {"size": (20, 16)}, "size is 20x16"),
        ("pyramid", {"levels": -1}, "levels is -1"),
    ],
)
def test_a_bad_option_is_named(name, options, words):
    with pytest.raises(ValueError, match=words):
        getattr(visum, name)(picture(8, 9), **options)
