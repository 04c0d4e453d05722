"""Colour profiles and metadata, on their way from one file to another."""

import io
import struct

import numpy as np
import pytest
from files_support import (
    assert_same,
    by_pillow,
    chunk,
    exif_block,
    make_png,
    noise,
    seeded,
    seeds,
    with_segment,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, IptcImagePlugin, PngImagePlugin

KINDS = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "webp": "WebP"}
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = '<x:xmpmeta><rdf:Description tiff:Orientation="6" title="été"/></x:xmpmeta>'.encode()
DETAILS, GPS, MAKE, ORIENTATION, TAKEN, WIDTH = 0x8769, 0x8825, 271, 274, 0x9003, 0xA002


def camera_photo(kind, order="<"):
    exif = Image.Exif()
    exif.endian = order
    exif.update({MAKE: "Acme", ORIENTATION: 6})
    exif[DETAILS] = {TAKEN: "2020:02:03 04:05:06", WIDTH: 14}
    exif[GPS] = {1: "N", 2: (48.0, 51.0, 29.5)}
    options = {"icc_profile": PROFILE, "dpi": (300, 150), "exif": exif.tobytes(), "xmp": XMP}
    if kind == "png":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", XMP.decode())
    if kind == "tif":
        exif[700] = XMP
        options["exif"] = exif.tobytes()
    return by_pillow(noise(9, 14, 3), KINDS[kind], **options)


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("target", KINDS)
@pytest.mark.parametrize("source", KINDS)
def test_all_of_it_carries_over(files, source, target, order):
    result = opened(files.convert(camera_photo(source, "<" if source == "tif" else order), target))
    exif = result.getexif()
    assert (result.size, exif.get(ORIENTATION, 1), exif[MAKE]) == ((9, 14), 1, "Acme")
    assert (exif.get_ifd(DETAILS)[TAKEN], exif.get_ifd(DETAILS)[WIDTH]) == (
        "2020:02:03 04:05:06",
        9,
    )
    assert exif.get_ifd(GPS)[2] == (48, 51, 29.5)
    assert result.info["icc_profile"] == PROFILE
    assert result.info["xmp"] == XMP.replace(b'"6"', b'"1"')
    if "webp" not in (source, target):
        assert result.info["dpi"] == pytest.approx((150, 300), abs=0.1)


def test_bmp_holds_a_profile_and_a_resolution(files):
    result = opened(files.convert(files.convert(camera_photo("png"), "bmp"), "png"))
    assert result.info["icc_profile"] == PROFILE
    assert result.info["dpi"] == pytest.approx((150, 300), abs=0.1)


def test_strip_leaves_none(files):
    result = opened(files.convert(camera_photo("jpg"), "png", "--strip"))
    assert (result.size, result.info) == ((9, 14), {})


def test_a_profile_for_other_channels_is_left_out(cli):
    arguments = ("convert-color", "-", "-o", "-", "--format", "jpg", "--device", "cpu")
    result = opened(cli(*arguments, input=camera_photo("jpg")).stdout)
    assert (result.mode, result.getexif()[MAKE]) == ("L", "Acme")
    assert "icc_profile" not in result.info


def test_a_thumbnail_is_erased_and_a_makers_note_stays_where_it_is(files):
    def entry(tag, kind, count, value):
        return struct.pack("<HHII", tag, kind, count, value)

    first = b"\1\0" + entry(DETAILS, 4, 1, 56) + struct.pack("<I", 26)
    second = b"\2\0" + entry(0x201, 4, 1, 74) + entry(0x202, 4, 1, 8) + bytes(4)
    details = b"\1\0" + entry(0x927C, 7, 8, 82) + bytes(4)
    exif = b"II*\0\x08\0\0\0" + first + second + details + b"OLD FACE" + b"OWN NOTE"
    jpeg = with_segment(by_pillow(noise(8, 8, 3), "JPEG"), 0xE1, b"Exif\0\0" + exif)
    kept = opened(files.convert(jpeg, "jpg")).info["exif"][6:]
    assert (kept[22:26], kept[74:]) == (bytes(4), bytes(8) + b"OWN NOTE")


def test_captions_and_comments(files):
    caption = b"\x1c\2\x78\0\4boat"
    resources = b"8BIM\4\x0c\0\0\0\0\0\1x\0" + b"8BIM\4\4\0\0\0\0\0\x09" + caption + b"\0"
    jpeg = by_pillow(noise(8, 8, 3), "JPEG", comment="at sea")
    jpeg = with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + resources)
    assert opened(files.convert(jpeg, "jpg")).info["comment"] == b"at sea"
    through_tiff = opened(files.convert(files.convert(jpeg, "tif"), "jpg"))
    assert IptcImagePlugin.getiptcinfo(through_tiff) == {(2, 120): b"boat"}
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "été", zip=True)
    text.add_itxt("Author", "写真")
    png = by_pillow(noise(8, 8, 3), "PNG", pnginfo=text)
    assert opened(files.convert(png, "png")).text == {"Title": "été", "Author": "写真"}


def test_pngs_gamma_becomes_a_profile_unless_it_is_the_usual_one(files):
    def converted(gamma):
        png = make_png(
            np.full((1, 1, 3), 55, np.uint8), 8, before=chunk(b"gAMA", struct.pack(">I", gamma))
        )
        return opened(files.convert(png, "tif"))

    assert "icc_profile" not in converted(45455).info
    linear = converted(100000)
    shown = ImageCms.profileToProfile(
        linear, io.BytesIO(linear.info["icc_profile"]), io.BytesIO(PROFILE)
    )
    assert (linear.getpixel((0, 0)), shown.getpixel((0, 0))) == ((55,) * 3, (128,) * 3)


def printers_profile():
    """Cyan prints red here, so that no formula could give the same."""
    corners = [
        (255 - 60 * c - 150 * k, 128 + 60 * c + 0 * m, 128 + 30 * y)
        for c, m, y, k in np.ndindex(2, 2, 2, 2)
    ]
    ramp, identity = bytes(range(256)), struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + np.uint8(corners).tobytes() + ramp * 3
    tags = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(table), 0x2100000, b"prtr", b"CMYK", b"Lab ", b"acsp"
    )
    return header.ljust(128, b"\0") + tags + table


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_inks_go_through_their_profile(files, kind):
    file = io.BytesIO()
    Image.frombytes("CMYK", (9, 7), noise(7, 9, 4).tobytes()).save(
        file, kind, icc_profile=printers_profile()
    )
    expected = ImageCms.profileToProfile(
        opened(file.getvalue()),
        io.BytesIO(printers_profile()),
        io.BytesIO(PROFILE),
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
        "RGB",
        flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
    )
    result = opened(files.convert(file.getvalue(), "png"))
    assert abs(np.asarray(result, int) - expected).max() <= 1
    assert abs(np.asarray(result, int) - opened(file.getvalue()).convert("RGB")).max() > 50
    assert "icc_profile" not in result.info


@seeded
@given(st.sampled_from(list(KINDS)), seeds)
def test_damaged_metadata_costs_no_pixel(files, target, seed):
    random = np.random.default_rng(seed)
    parts = [bytearray(opened(camera_photo("jpg")).info["exif"]), bytearray(PROFILE)]
    parts[0][6:] = parts[0][6:].replace(exif_block(6, "<")[10:20], exif_block(1, "<")[10:20])
    for part in parts:
        for _ in range(3):
            part[6 + int((len(part) - 6) * random.random() ** 2)] = random.integers(9, 256)
    jpeg = by_pillow(noise(8, 8, 3), "JPEG", exif=bytes(parts[0]), icc_profile=bytes(parts[1]))
    plain = files.read(files.convert(jpeg, target, "--strip"))
    assert_same(files.read(files.convert(jpeg, target)), plain)
