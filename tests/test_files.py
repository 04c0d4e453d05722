"""Image files, through `visum copy`, against Pillow, OpenCV and files made here byte by byte."""

import io
import struct
import zlib

import numpy as np
import pytest
from files_support import (
    PNG_COLOR_TYPES,
    assert_same,
    big_endian,
    by_pillow,
    chunk,
    exif_block,
    full_range,
    jpeg_claiming,
    make_pam,
    make_pfm,
    make_png,
    noise,
    opencv_reads,
    parse_pam,
    pillow_reads,
    png_start,
    seeded,
    seeds,
    sides,
    with_segment,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

# Reading PNG


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("channels", "depth"), [(1, 1), (1, 2), (1, 4)] + [(c, d) for c in range(1, 5) for d in (8, 16)]
)
def test_png_of_every_depth(files, channels, depth, interlaced):
    samples = noise(11, 13, channels, 2**depth - 1)
    gamma = chunk(b"gAMA", struct.pack(">I", 100000))
    png = make_png(samples, depth, interlaced=interlaced, before=gamma)
    assert_same(files.read(png), full_range(samples, 2**depth - 1))


@seeded
@given(sides, sides, st.sampled_from([1, 2, 4, 8]), st.booleans(), st.booleans(), seeds)
def test_png_palettes(files, height, width, depth, interlaced, transparent, seed):
    indices = noise(height, width, 1, 2**depth - 1, seed)
    palette = noise(1, 2**depth, 4, seed=seed)[0]
    palette[-1, 3] = 255  # tRNS may leave out opaque entries at the end
    before = chunk(b"PLTE", palette[:, :3].tobytes())
    before += chunk(b"tRNS", palette[:-1, 3].tobytes()) if transparent else b""
    png = make_png(indices, depth, color_type=3, interlaced=interlaced, before=before)
    assert_same(files.read(png), palette[indices[..., 0], : 3 + transparent])


@pytest.mark.parametrize(("channels", "depth"), [(1, 2), (1, 8), (1, 16), (3, 8), (3, 16)])
def test_png_transparent_colour_becomes_alpha(files, channels, depth):
    maxval = 2**depth - 1
    samples = noise(5, 6, channels, maxval)
    key = samples[2, 3]
    png = make_png(samples, depth, before=chunk(b"tRNS", key.astype(">u2").tobytes()))
    alpha = (samples != key).any(axis=2) * maxval
    assert_same(files.read(png), full_range(np.dstack([samples, alpha]), maxval))


def test_png_with_bad_metadata_and_trailing_bytes(files):
    samples = noise(4, 4, 3)
    metadata = chunk(b"iCCP", b"nonsense") + chunk(b"zTXt", b"a\0\0b") + chunk(b"eXIf", b"MM?")
    assert_same(files.read(make_png(samples, 8, before=metadata) + b"trailer"), samples)


def test_png_with_a_changed_byte_is_damaged(files):
    png = bytearray(make_png(noise(9, 9, 3), 8))
    png[-40] ^= 1
    assert "damaged" in files.refusal(bytes(png))


def test_png_with_too_few_rows_is_damaged(files):
    png = png_start(4, 4, 8, 0) + chunk(b"IDAT", zlib.compress(bytes(15))) + chunk(b"IEND")
    assert "damaged" in files.refusal(png)


def test_png_row_of_three_million_pixels(files):
    samples = np.resize(noise(1, 251, 1), (1, 3_000_000, 1))
    assert_same(files.read(files.convert(make_pam(samples), "png")), samples)


def test_blank_png_is_not_taken_for_an_absurd_claim(files):
    blank = np.zeros((2000, 4000, 1), np.uint8)
    assert_same(files.read(by_pillow(blank, "PNG", "1", optimize=True)), blank)


# Reading JPEG


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"subsampling": 0},
        {"subsampling": 1},
        {"subsampling": 2},
        {"progressive": True},
        {"restart_marker_blocks": 2},
        {"keep_rgb": True},
    ],
    ids=str,
)
def test_jpeg(files, channels, options):
    jpeg = by_pillow(noise(37, 43, channels), "JPEG", **options)
    assert_same(files.read(jpeg), pillow_reads(jpeg))


def test_cmyk_jpeg_becomes_rgb(files):
    file = io.BytesIO()
    Image.frombytes("CMYK", (43, 37), noise(37, 43, 4).tobytes()).save(file, "JPEG")
    assert_same(files.read(file.getvalue()), pillow_reads(file.getvalue()))


def test_blank_jpeg_is_not_taken_for_an_absurd_claim(files):
    blank = np.full((2000, 2000, 1), 128, np.uint8)
    assert_same(files.read(by_pillow(blank, "JPEG", progressive=True, optimize=True)), blank)


def test_jpeg_faults_that_cost_no_pixel(files):
    jpeg = by_pillow(noise(24, 24, 3), "JPEG")
    scan, tables = jpeg.index(b"\xff\xda"), jpeg.index(b"\xff\xdb")
    faulty = {
        "padding before the end": jpeg[:-2] + bytes(40) + jpeg[-2:],
        "padding between segments": jpeg[:tables] + bytes(3) + jpeg[tables:],
        "zeros for the scan's parameters": jpeg[: scan + 11] + bytes(3) + jpeg[scan + 14 :],
        "an unknown JFIF version": jpeg.replace(b"JFIF\0\1", b"JFIF\0\2"),
        "a video appended": jpeg + b"\0\0\0\x18ftypmp42",
        "broken EXIF": with_segment(jpeg, 0xE1, b"Exif\0\0MM\0*\xff\xff\xff\xf0"),
        "an orientation of 0": with_segment(jpeg, 0xE1, b"Exif\0\0" + exif_block(0)),
        "an orientation of 9": with_segment(jpeg, 0xE1, b"Exif\0\0" + exif_block(9)),
    }
    for name, data in faulty.items():
        assert np.array_equal(files.read(data), pillow_reads(jpeg)), name


def test_jpeg_whose_pixels_end_early_is_damaged(files):
    jpeg = by_pillow(noise(64, 64, 3), "JPEG")
    assert "damaged" in files.refusal(jpeg[:-500] + jpeg[-2:])


def test_jpeg_with_endless_scans_is_refused(files):
    jpeg = by_pillow(noise(8, 8, 1), "JPEG", progressive=True)
    first_scan = jpeg.index(b"\xff\xda")
    scan = bytearray(jpeg[first_scan : jpeg.index(b"\xff\xc4", first_scan)])
    scan[9] = 0  # at full precision, so that repeating it is a legal progression
    assert "more scans" in files.refusal(jpeg[:first_scan] + scan * 600 + jpeg[-2:])


# Orientation


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("order", "<>")
def test_jpeg_is_turned_upright(files, orientation, order):
    jpeg = by_pillow(noise(9, 14, 3), "JPEG")
    jpeg = with_segment(jpeg, 0xE1, b"Exif\0\0" + exif_block(orientation, order))
    jpeg = with_segment(jpeg, 0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>")
    assert_same(files.read(jpeg), pillow_reads(jpeg))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("place", ["before", "after"])
def test_png_is_turned_upright(files, orientation, place):
    exif = {place: chunk(b"eXIf", exif_block(orientation))}
    png = make_png(noise(5, 7, 1, 65535), 16, **exif)
    assert_same(files.read(png), pillow_reads(png))


# Reading PNM


@seeded
@given(
    st.sampled_from("2356"),
    st.tuples(sides, sides),
    st.sampled_from([1, 15, 100, 255, 256, 1023, 65535]) | st.integers(1, 65535),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([" ", "\t", "  ", "{0}", "{0}# 7 7{0}", "#{0}"]),
    seeds,
)
def test_pgm_and_ppm(files, kind, size, maxval, newline, gap, seed):
    samples = noise(*size, 3 if kind in "36" else 1, maxval, seed)
    gap = gap.format(newline)
    header = f"P{kind}{newline}{size[1]}{gap}{size[0]}{gap}{maxval}{newline}".encode()
    raster = gap.join(map(str, samples.flat)).encode() if kind in "23" else big_endian(samples)
    assert_same(files.read(header + raster), full_range(samples, maxval))


@pytest.mark.parametrize("newline", [b"\n", b"\r", b"\r\n"])
@pytest.mark.parametrize("first", b"\n\r #")
def test_pnm_sample_that_looks_like_header(files, newline, first):
    pgm = b"P5 2 1 255" + newline + bytes([first, 7])
    assert files.read(pgm).ravel().tolist() == [first, 7]


@pytest.mark.parametrize("width", [1, 8, 13])
def test_pbm(files, width):
    bits = noise(5, width, 1, 1)
    header = f" {width} 5\n".encode()
    rasters = [
        b"P1" + header + " ".join(map(str, bits.flat)).encode(),
        b"P1" + header + "".join(map(str, bits.flat)).encode(),
        b"P4" + header + np.packbits(bits, axis=1).tobytes(),
    ]
    for pbm in rasters:
        assert_same(files.read(pbm), (1 - bits) * 255)


@pytest.mark.parametrize("channels", range(1, 5))
@pytest.mark.parametrize("maxval", [1, 255, 4095, 65535])
def test_pam(files, channels, maxval):
    samples = noise(3, 4, channels, maxval)
    pam = make_pam(samples, maxval).replace(b"ENDHDR", b"# ENDHDR\nTUPLTYPE MY OWN\nENDHDR", 1)
    assert_same(files.read(pam), full_range(samples, maxval))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("order", "<>")
def test_pfm(files, channels, order):
    samples = np.random.default_rng(1).normal(0, 100, (4, 5, channels)).astype(np.float32)
    samples[0, :2, 0] = np.nan, np.inf
    assert_same(opencv_reads(files.convert(make_pfm(samples, order), "pfm")), samples)


def test_first_of_several_pnm_images(files):
    assert files.read(b"P2 1 1 255 7\nP2 1 1 255 9\n").item() == 7
    assert files.read(b"P5\r\n1 1\r\n255\r\n\7P5\r\n1 1\r\n255\r\n\t").item() == 7


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"P2\n0 1\n255\n", "width on line 2 is '0'"),
        (b"P2\r\n\r\n1 -1\r\n255\r\n0", "height on line 3 is '-1'"),
        (b"P5 99999999999999999999999 1 255 x", "width"),
        (b"P2 1 1 0 0", "maxval"),
        (b"P2 1 1 65536 0", "maxval"),
        (b"P2 2 1 15\n3\n16\n", "sample on line 3 is '16'"),
        (b"P2 2 1 255 1,2 3\n", "'1,2'"),
        (b"P2 2 1 255 1.5 3\n", "'1.5'"),
        (b"P2 2 1 255 1 2 3\n", "more samples"),
        (b"P2 2 2 255 1 2 3\n", "truncated"),
        (b"P1 2 1 12\n", "'2'"),
        (b"P5 1 1 15 \x10", "above the maxval"),
        (b"P5\r\n2 1\r\n255\r\n\r\n\7", "copied as text"),
        (b"P5\r\n2 1\r\n255\r\n\7", "truncated"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nMAXVAL 255\nENDHDR\nx", "DEPTH"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 5\nMAXVAL 255\nENDHDR\nxxxxx", "depth"),
        (b"P7\nTUPLTYPE CMYK\n", "CMYK"),
        (b"P7\nCOLOURS 3\n", "'COLOURS'"),
        (b"Pf 1 1 big xxxx", "scale"),
        (b"P2P networks\n", "signature"),
    ],
)
def test_bad_pnm(files, data, cause):
    assert cause in files.refusal(data)


# Bad files of any format

WHOLE_FILES = {
    "png": make_png(noise(20, 20, 3), 8),
    "interlaced png": make_png(noise(20, 20, 2, 65535), 16, interlaced=True),
    "jpeg": by_pillow(noise(40, 40, 3), "JPEG", exif=b"Exif\0\0" + exif_block(6)),
    "progressive jpeg": by_pillow(noise(40, 40, 3), "JPEG", progressive=True),
    "pbm": by_pillow(noise(20, 20, 1), "PPM", "1"),
    "ppm": by_pillow(noise(5, 5, 3), "PPM"),
    "text pgm": b"P2\n3 2\n# comment\n300\n100 200 300\n4 5 6",
    "pam": make_pam(noise(3, 3, 4, 65535)),
    "pfm": make_pfm(noise(3, 3, 3)),
    "bmp": by_pillow(noise(20, 20, 3), "BMP"),
    "bmp with a palette": by_pillow(noise(20, 20, 3), "BMP", "P"),
    "webp": by_pillow(noise(20, 20, 4), "WebP"),
    "tiff": by_pillow(noise(20, 20, 3), "TIFF"),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_truncated_files(files, name):
    data = WHOLE_FILES[name]
    first = 16 if name[:3] in ("bmp", "web") else 4  # the length of the signature
    for size in {*range(first, len(data), len(data) // 12), len(data) - 2, len(data) - 1}:
        assert "truncated" in files.refusal(data[:size]), size


@settings(seeded, max_examples=200)
@given(st.sampled_from(list(WHOLE_FILES)), seeds)
def test_changed_bytes_give_an_image_or_a_message(files, name, seed):
    random = np.random.default_rng(seed)
    data = bytearray(WHOLE_FILES[name])
    for _ in range(random.integers(1, 4)):
        data[int(len(data) * random.random() ** 2)] = random.integers(256)
    result = files.run(bytes(data), "pam", "--allow-loss")
    if result.returncode == 0:
        assert result.stderr == ""
        assert parse_pam(result.stdout).size > 0
    else:
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, b"", 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (png_start(2**31 - 1, 2**31 - 1, 16, 6) + chunk(b"IDAT"), "limit of 1073741824"),
        (png_start(30000, 30000, 16, 6) + chunk(b"IDAT"), "30000x30000 pixels, which its"),
        (png_start(10**9, 1, 16, 6) + chunk(b"IDAT"), "1000000000x1 pixels, which its"),
        (png_start(0, 5, 8, 0) + chunk(b"IDAT"), "damaged"),
        (jpeg_claiming(65500, 65500), "limit of 1073741824"),
        (jpeg_claiming(65535, 8), "65500"),
        (jpeg_claiming(30000, 30000), "30000x30000 pixels, which its"),
        (b"P6 2147483647 2147483647 65535 ", "limit of 1073741824"),
        (b"P3 30000 30000 255 1 2 3", "30000x30000 pixels, which its"),
        (b"PF 30000 30000 -1 ", "30000x30000 pixels, which its"),
    ],
    ids=range(10),
)
def test_absurd_headers(files, data, cause):
    assert cause in files.refusal(data)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PPM", "TIFF", "BMP"])
def test_pixel_limit_is_exact(files, kind):
    data = by_pillow(noise(5, 7, 1), kind)
    assert files.read(data, "--max-pixels", "35").shape == (5, 7, 1)
    assert "7x5 pixels, more than the limit of 34" in files.refusal(data, "pam", "--max-pixels=34")


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (by_pillow(noise(8, 8, 3), "GIF"), "GIF"),
        (b"II*\0\x10\0\0\0CR\2\0", "Canon raw"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIF"),
        (b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF"),
        (b"\xef\xbb\xbfP2 1 1 255 0", "byte-order mark"),
        (b"<html>Not found</html>", "not an image"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_files_are_refused_by_name(files, data, name):
    assert name in files.refusal(data)


# Writing


@seeded
@given(sides, sides, st.integers(1, 4), st.sampled_from([255, 65535]), seeds)
def test_written_png(files, height, width, channels, maxval, seed):
    samples = noise(height, width, channels, maxval, seed)
    png = files.convert(make_pam(samples), "png")
    assert png[25] == PNG_COLOR_TYPES[channels]
    assert_same(opencv_reads(png), samples[..., [0, 0, 0, 1]] if channels == 2 else samples)


@pytest.mark.parametrize("maxval", [255, 65535])
@pytest.mark.parametrize(
    ("kind", "channels", "magic"),
    [("pgm", 1, b"P5"), ("ppm", 3, b"P6"), ("pnm", 1, b"P5"), ("pnm", 3, b"P6")],
)
def test_written_pnm(files, kind, channels, magic, maxval):
    samples = noise(6, 7, channels, maxval)
    data = files.convert(make_pam(samples), kind)
    assert data[:2] == magic
    assert_same(opencv_reads(data), samples)


@pytest.mark.parametrize(("channels", "name"), [(2, b"GRAYSCALE_ALPHA"), (4, b"RGB_ALPHA")])
def test_pnm_with_alpha_is_pam(files, channels, name):
    samples = noise(6, 7, channels)
    data = files.convert(make_pam(samples), "pnm")
    assert b"\nTUPLTYPE " + name + b"\n" in data
    assert_same(parse_pam(data), samples)


def test_written_pbm(files):
    samples = noise(6, 13, 1, 1) * 255
    assert_same(opencv_reads(files.convert(make_pam(samples), "pbm")), samples)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("options", "quality", "subsampling"), [([], 95, 0), (["--quality", "60"], 60, 2)]
)
def test_written_jpeg(files, channels, options, quality, subsampling):
    samples = noise(300, 401, channels)
    expected = by_pillow(samples, "JPEG", quality=quality, subsampling=subsampling)
    jpeg = files.convert(make_pam(samples), "jpg", *options)
    assert jpeg.endswith(b"\xff\xd9")
    assert_same(pillow_reads(jpeg), pillow_reads(expected))


def test_widening_needs_no_permission(files):
    gray = noise(4, 5, 1, 65535)
    assert_same(opencv_reads(files.convert(make_pam(gray), "ppm")), gray.repeat(3, axis=2))
    assert_same(opencv_reads(files.convert(make_pam(gray), "pfm")), np.float32(gray / 65535))


@pytest.mark.parametrize(
    ("data", "kind", "lost"),
    [
        (make_pam(noise(2, 2, 4)), "jpg", "alpha"),
        (make_pam(noise(2, 2, 2)), "pgm", "alpha"),
        (make_pam(noise(2, 2, 4)), "pfm", "alpha"),
        (make_pam(noise(2, 2, 3, 65535)), "jpg", "16-bit"),
        (make_pam(noise(2, 2, 3)), "pgm", "colour"),
        (make_pam(noise(2, 2, 1)), "pbm", "shades of gray"),
        (make_pfm(noise(2, 2, 1)), "png", "f32"),
    ],
    ids=range(7),
)
def test_loss_needs_permission(files, data, kind, lost):
    message = files.refusal(data, kind)
    assert lost in message
    assert "--allow-loss" in message
    assert opencv_reads(files.convert(data, kind, "--allow-loss")).shape[:2] == (2, 2)


def test_allowed_losses(files):
    def converted(data, kind):
        return opencv_reads(files.convert(data, kind, "--allow-loss"))

    rgba = noise(9, 9, 4)
    alpha = rgba[..., 3:] / 255
    over_white = rgba[..., :3] * alpha + 255 * (1 - alpha)
    luma = over_white @ [0.299, 0.587, 0.114]
    assert_same(converted(make_pam(rgba), "ppm"), np.uint8(np.rint(over_white)))
    assert_same(converted(make_pam(rgba), "pgm"), np.uint8(np.rint(luma)))
    assert converted(b"P2 2 1 255 127 128", "pbm").ravel().tolist() == [0, 255]

    floats = np.array([-1, 0.25, 2, np.nan]).reshape(1, 4, 1)
    assert converted(make_pfm(floats), "png").ravel().tolist() == [0, 16384, 65535, 0]

    deep = noise(9, 9, 3, 65535)
    shallow = make_pam(np.uint8(np.rint(deep / 257)))
    assert_same(converted(make_pam(deep), "jpg"), converted(shallow, "jpg"))


def test_image_too_wide_for_jpeg(files):
    assert "65500 pixels a side" in files.refusal(make_pam(noise(1, 65501, 1)), "jpg")


# Public samples


def test_png_suite(files, data_dir):
    paths = sorted((data_dir / "formats/pngsuite").glob("*.png"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        actual, expected = files.read(data), opencv_reads(data)
        if actual.shape[2] == 2:
            # OpenCV widens gray and alpha to RGBA, and ignores a transparent gray.
            actual = actual[..., [0, 0, 0, 1] if expected.shape[2] == 4 else [0]]
        assert actual.dtype == expected.dtype, path.name
        assert np.array_equal(actual, expected), path.name


@pytest.mark.parametrize(
    "name",
    ["cmyk.jpg", "gray.jpg", "progressive.jpg", "gray16.tif", "lossy.webp", "rgb24.bmp"]
    + [f"exif/Landscape_{n}.jpg" for n in range(1, 9)],
)
def test_sample_photos(files, data_dir, name):
    data = (data_dir / "formats" / name).read_bytes()
    assert_same(files.read(data), pillow_reads(data))
