"""Colour, against OpenCV, Pillow and the standards. The bounds are those of docs/color.md."""

import numpy as np
import pytest
import visum
from python_support import assert_same, assert_within, noise, picture

cv2 = pytest.importorskip("cv2")
PillowImage = pytest.importorskip("PIL.Image")


def by_opencv(image, source, target):
    """It has Cr before Cb."""
    names = [name.upper().replace("YCBCR", "YCrCb") for name in (source, target)]
    image = image[..., [0, 2, 1]] if source == "ycbcr" else image
    result = cv2.cvtColor(image, getattr(cv2, "COLOR_{}2{}".format(*names)))
    return result[..., [0, 2, 1]] if target == "ycbcr" else result


@pytest.fixture(scope="module")
def every_colour():
    return np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3].copy()


@pytest.mark.parametrize(
    ("source", "target", "bound"),
    [
        *(("rgb", space, 0) for space in ("gray", "hsv", "ycbcr", "xyz", "lab")),
        *((space, "rgb", 0) for space in ("ycbcr", "xyz", "lab")),
        ("hsv", "rgb", 1),
    ],
)
def test_every_u8_colour_is_opencvs(place, every_colour, source, target, bound):
    result = visum.convert_color(every_colour, source, target, device=place)
    assert cv2.norm(result, by_opencv(every_colour, source, target), cv2.NORM_INF) <= bound


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    ("source", "target"),
    [("rgb", "bgr"), ("bgr", "rgba"), ("rgba", "bgr"), ("bgra", "rgba"), ("gray", "bgra")],
)
def test_orders_and_alpha_are_opencvs(device, source, target, dtype):
    image = noise(dtype, 5, 70) if source == "gray" else noise(dtype, 5, 70, len(source))
    assert_same(
        visum.convert_color(image, source, target, device=device), by_opencv(image, source, target)
    )


@pytest.mark.parametrize(
    ("dtype", "space", "there", "back"),
    [
        ("u2", "gray", 0, 0),
        ("u2", "ycbcr", 0, 0),
        ("u2", "xyz", 0, 0),
        ("f4", "gray", 1e-6, 0),
        ("f4", "ycbcr", 1e-6, 1e-6),
        ("f4", "xyz", 1e-6, 1e-6),
        ("f4", "hsv", 1e-3, 1e-6),
        ("f4", "lab", 0.5, 1e-3),
    ],
)
def test_wider_types_are_near_opencvs(device, dtype, space, there, back):
    image = noise(dtype, 9, 70, 3)
    expected = by_opencv(image, "bgr", space)
    assert_within(visum.convert_color(image, "bgr", space, device=device), expected, there)
    result = visum.convert_color(expected, space, "bgr", device=device)
    assert_within(result, by_opencv(expected, space, "bgr"), back)


def test_float_lab_is_the_standards(device):
    color = pytest.importorskip("skimage.color")
    image = noise("f4", 9, 70, 3)
    assert_within(
        visum.convert_color(image, "rgb", "lab", device=device), color.rgb2lab(image), 0.01
    )


def test_lab_outside_the_gamut_is_cut_to_it(device):
    rgb = visum.convert_color(np.array([[[2, 70, 60]]], "f4"), "lab", "rgb", device=device)
    assert ((rgb >= 0) & (rgb <= 1)).all()


def test_any_space_leads_to_any_other_through_rgb(device):
    hsv = visum.convert_color(picture(5, 70, 3), "rgb", "hsv")
    expected = visum.convert_color(visum.convert_color(hsv, "hsv", "rgb"), "rgb", "lab")
    assert_same(visum.convert_color(hsv, "hsv", "lab", device=device), expected)


@pytest.mark.parametrize("order", ["rgb", "bgra"])
@pytest.mark.parametrize("frame", ["nv12", "nv21", "i420", "yuyv"])
def test_frames_are_decoded_as_by_opencv(device, frame, order):
    data = noise("u1", 12, 70, 2) if frame == "yuyv" else noise("u1", 18, 70)
    expected = cv2.cvtColor(data, getattr(cv2, f"COLOR_YUV2{order}_{frame}".upper()))
    assert_same(visum.convert_color(data, frame, order, device=device), expected)


@pytest.mark.parametrize("size", [(4, 4), (3, 3), (1, 1)])
def test_red_is_decoded_from_a_padded_plane_at_any_size(device, size):
    chroma = np.zeros(((size[0] + 1) // 2, 32, 2), "u1")[:, : (size[1] + 1) // 2]
    chroma[...] = 90, 240
    result = visum.nv12_to_rgb(np.full(size, 81, "u1"), chroma, device=device)
    assert_within(result, np.full((*size, 3), (254, 0, 0), "u1"), 1)


@pytest.mark.parametrize(
    ("span", "black", "luma", "chroma"), [("limited", 16, 219, 224), ("full", 0, 255, 255)]
)
@pytest.mark.parametrize(
    ("matrix", "red", "blue"), [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722)]
)
def test_planes_follow_the_standards(device, matrix, red, blue, span, black, luma, chroma):
    image = noise("u1", 5, 35, 3).repeat(2, 0).repeat(2, 1)[:-1, :-1]
    light = image @ np.array([red, 1 - red - blue, blue]) / 255
    differences = (image[::2, ::2, [2, 0]] / 255 - light[::2, ::2, None]) / (
        1 - np.array([blue, red])
    )
    options = {"matrix": matrix, "range": span, "device": device}
    y, uv = visum.rgb_to_nv12(image, **options)
    # The default has OpenCV's factors, for its bytes, and they have only three digits.
    slack = 255 * 0.0005 if (matrix, span) == ("bt601", "limited") else 0.01
    assert np.abs(y - (black + luma * light)).max() < 0.5 + slack
    assert np.abs(uv - (128 + chroma / 2 * differences)).max() < 0.5 + slack
    assert_same(visum.rgb_to_nv21(image, **options)[1], uv[..., ::-1])
    assert_same(np.dstack(visum.rgb_to_i420(image, **options)[1:]), uv)
    decoded = visum.nv12_to_rgb(y, uv, **options)
    assert_within(decoded, image, 2)
    assert_same(visum.nv21_to_rgb(y, uv[..., ::-1], **options), decoded)
    assert_same(visum.i420_to_rgb(y, uv[..., 0], uv[..., 1], **options), decoded)


@pytest.mark.parametrize(("frame", "bound"), [("i420", 0), ("yuyv", 1)])
def test_frames_of_even_blocks_are_encoded_as_by_opencv(device, frame, bound):
    image = noise("u1", 6, 35, 3).repeat(2, 0).repeat(2, 1)
    expected = cv2.cvtColor(image, getattr(cv2, f"COLOR_RGB2YUV_{frame}".upper()))
    assert_within(visum.convert_color(image, "rgb", frame, device=device), expected, bound)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("pattern", ["rggb", "grbg", "gbrg", "bggr"])
def test_demosaic_is_opencvs(device, pattern, dtype):
    mosaic = noise(dtype, 11, 70)
    expected = cv2.demosaicing(mosaic, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB"))
    assert_same(visum.demosaic(mosaic, pattern, device=device), expected)


def test_malvars_method_is_nearer_to_a_gray_scene(device):
    scene = cv2.GaussianBlur(noise("f4", 30, 70), (0, 0), 1)
    errors = [
        np.abs(visum.demosaic(scene, method=method, device=device) - scene[..., None]).mean()
        for method in ("bilinear", "malvar")
    ]
    assert errors[1] < errors[0] / 2


def test_over_is_near_pillows(device):
    top, bottom = noise("u1", 9, 70, 4), noise("u1", 9, 70, 4, seed=1) | 1
    expected = PillowImage.alpha_composite(*map(PillowImage.fromarray, (bottom, top)))
    assert_within(visum.composite(top, bottom, device=device), expected, 1)
    opaque = visum.composite(top, bottom | np.array([0, 0, 0, 255], "u1"))
    assert_within(visum.composite(top, bottom[..., :3], device=device), opaque[..., :3], 0)


@pytest.mark.parametrize("op", ["over", "in", "out", "atop", "xor", "plus"])
def test_the_operators_are_porter_and_duffs(device, op):
    top, bottom = noise("f4", 3, 40, 4) / 2, noise("f4", 3, 40, 4, seed=1) / 2
    a, b = top[..., 3:], bottom[..., 3:]
    shares = {
        "over": (1, 1 - a),
        "in": (b, 0),
        "out": (1 - b, 0),
        "atop": (b, 1 - a),
        "xor": (1 - b, 1 - a),
        "plus": (1, 1),
    }[op]
    result = visum.composite(top, bottom, op=op, premultiplied=True, device=device)
    assert_within(result, top * shares[0] + bottom * shares[1], 1e-6)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("convert_color", (picture(4, 6), "rgb", "gray"), "1 channel"),
        ("convert_color", (picture(4, 6, 3), "rgb", "luv"), "target is 'luv'"),
        ("convert_color", (picture(4, 6), "nv12", "rgb"), "nv12"),
        ("convert_color", (picture(4, 5, 3), "rgb", "yuyv"), "even"),
        ("nv12_to_rgb", (picture(4, 6), picture(2, 2, 2)), "uv"),
        ("demosaic", (picture(4, 6, 3),), "channel"),
        ("composite", (picture(4, 6, 3), picture(4, 6, 3)), "alpha"),
    ],
)
def test_an_image_that_does_not_fit_is_named(name, arguments, words):
    with pytest.raises(ValueError, match=words):
        getattr(visum, name)(*arguments)
