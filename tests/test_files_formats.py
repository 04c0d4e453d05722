"""TIFF, WebP and BMP, against tifffile, Pillow, OpenCV and files made here byte by byte."""

import io
import struct

import numpy as np
import pytest
import tifffile
from files_support import (
    assert_same,
    by_pillow,
    full_range,
    make_pam,
    make_pfm,
    noise,
    opencv_reads,
    pillow_reads,
    seeded,
    seeds,
    sides,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image


def make_tiff(samples, **options):
    channels = samples.shape[2]
    options.setdefault("photometric", "rgb" if channels > 2 else "minisblack")
    if options["photometric"] != "separated" and channels in (2, 4):
        options.setdefault("extrasamples", ["unassalpha"])
    if options.get("planarconfig") == "separate":
        samples = samples.transpose(2, 0, 1)
    file = io.BytesIO()
    tifffile.imwrite(file, samples[..., 0] if channels == 1 else samples, **options)
    return file.getvalue()


def tiff_reads(data):
    return tifffile.imread(io.BytesIO(data))


@seeded
@given(
    st.tuples(sides, sides, st.integers(1, 4)),
    st.sampled_from(["u1", "u2", "f4"]),
    st.fixed_dictionaries(
        {"byteorder": st.sampled_from("<>"), "bigtiff": st.booleans()},
        optional={
            "compression": st.just("zlib"),
            "tile": st.just((16, 16)),
            "rowsperstrip": st.integers(1, 5),
            "planarconfig": st.just("separate"),
        },
    ),
    seeds,
)
def test_tiff_keeps_every_sample(files, shape, dtype, options, seed):
    samples = noise(*shape, 255 if dtype == "u1" else 65535, seed).astype(dtype)
    if shape[2] == 1:
        options.pop("planarconfig", None)
    written = files.convert(make_tiff(samples, **options), "tif")
    assert_same(tiff_reads(written).reshape(shape), samples)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "f2", "f8"])
def test_other_numbers_in_tiff_become_floats(files, dtype):
    samples = (noise(5, 7, 1) / 2 - (0 if dtype == "u4" else 60)).astype(dtype)
    assert_same(tiff_reads(files.convert(make_tiff(samples), "tiff")), samples.astype("f4"))


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[("RGB", name) for name in ("tiff_lzw", "packbits", "jpeg")],
        ("YCbCr", "jpeg"),
        ("1", "group4"),
        ("P", "tiff_lzw"),
        ("CMYK", "raw"),
    ],
)
def test_tiff_as_scanners_and_editors_write_it(files, mode, compression):
    data = by_pillow(noise(33, 45, 3), "TIFF", mode, compression=compression)
    expected = Image.open(io.BytesIO(data)).convert("L" if mode == "1" else "RGB")
    assert_same(files.read(data), np.asarray(expected))


def test_tiff_whose_zero_is_white_or_whose_alpha_is_multiplied_in(files):
    gray = noise(5, 7, 1, 65535)
    assert_same(files.read(make_tiff(gray, photometric="miniswhite")), ~gray)
    multiplied = np.uint8([[[20, 40, 51, 51], [0, 0, 0, 0]]])
    result = files.read(make_tiff(multiplied, extrasamples=["assocalpha"]))
    assert result.tolist() == [[[100, 200, 255, 51], [0, 0, 0, 0]]]


def test_tiff_of_12_bits_spans_16(files):
    data = make_tiff(np.uint16([[[0x1234], [0x56FF]]]), byteorder=">")
    bits = struct.pack(">HHIH", 258, 3, 1, 16)
    result = files.read(data.replace(bits, bits[:-1] + b"\x0c"))
    assert_same(result, full_range(np.array([[0x123, 0x456]]), 4095))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_tiff_is_turned_upright(files, orientation, mode):
    data = by_pillow(noise(5, 7, 3), "TIFF", mode, tiffinfo={274: orientation})
    assert_same(files.read(data), np.asarray(Image.open(io.BytesIO(data)).convert("RGB")))


def test_a_stack_of_pages_is_refused_but_a_preview_is_passed_over(files):
    def with_second_page(page, **options):
        file = io.BytesIO()
        with tifffile.TiffWriter(file) as writer:
            writer.write(samples)
            writer.write(page, **options)
        return file.getvalue()

    samples = noise(12, 16, 3)
    assert "several pages" in files.refusal(with_second_page(samples))
    assert_same(files.read(with_second_page(samples[::2, ::2])), samples)
    assert_same(files.read(with_second_page(samples, subfiletype=1)), samples)


def test_tiff_that_visum_cannot_show_is_refused(files):
    bands = make_tiff(noise(4, 4, 6), photometric="minisblack", planarconfig="contig")
    assert "6 samples" in files.refusal(bands)
    assert "format 6" in files.refusal(make_tiff(noise(4, 4, 1).astype("c8")))
    assert "raw data" in files.refusal(make_tiff(noise(4, 4, 3), subfiletype=1))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("lossless", [False, True])
def test_webp(files, channels, lossless):
    data = by_pillow(noise(21, 35, channels), "WebP", lossless=lossless)
    assert_same(files.read(data), pillow_reads(data))


def test_written_webp(files):
    samples = noise(21, 35, 4)
    samples[0, :, 3] = 0
    assert_same(pillow_reads(files.convert(make_pam(samples), "webp", "--quality", 100)), samples)
    ramp = np.uint8(np.mgrid[:64, :64].sum(axis=0))[..., None]
    assert abs(pillow_reads(files.convert(make_pam(ramp), "webp")) - ramp.astype(int)).max() < 5
    assert "16383 pixels" in files.refusal(make_pam(noise(1, 16384, 3)), "webp")
    assert "TIFF can" in files.refusal(make_pfm(noise(2, 2, 3)), "webp")


def test_animated_webp_is_refused(files):
    second = Image.fromarray(noise(8, 8, 3, seed=2))
    data = by_pillow(noise(8, 8, 3), "WebP", save_all=True, append_images=[second])
    assert "animated" in files.refusal(data)


def make_bmp(width, height, bits, rows, compression=0, extra=b"", size=40):
    header = struct.pack("<IiiHHI20x", size, width, height, 1, bits, compression) + extra
    if size == 12:
        header = struct.pack("<IHHHH", size, width, height, 1, bits) + extra
    return b"BM" + struct.pack("<III", 0, 0, 14 + len(header)) + header + rows


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
@pytest.mark.parametrize("width", [1, 13])
def test_bmp(files, mode, width):
    data = by_pillow(noise(5, width, 3), "BMP", mode)
    expected = Image.open(io.BytesIO(data)).convert("L" if mode in "1L" else "RGB")
    assert_same(files.read(data), np.asarray(expected))


GRAYS = b"".join(bytes([10 * i] * 3 + [0]) for i in range(16))
RGBA_MASKS = struct.pack("<4I", 0xFF, 0xFF00, 0xFF0000, 0xFF000000)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (make_bmp(1, -2, 24, b"\1\2\3\0\4\5\6"), [[[3, 2, 1]], [[6, 5, 4]]]),
        (
            make_bmp(2, 1, 1, b"\x40\0\0\0", extra=b"\1\2\3\4\5\6", size=12),
            [[[3, 2, 1], [6, 5, 4]]],
        ),
        (make_bmp(3, 1, 4, b"\x12\x30\0\0", extra=GRAYS), [[[10], [20], [30]]]),
        (make_bmp(1, 1, 16, b"\x1f\x40\0\0"), [[[132, 0, 255]]]),
        (
            make_bmp(1, 1, 16, b"\xe0\x07\0\0", 3, struct.pack("<3I", 0xF800, 0x7E0, 31)),
            [[[0, 255, 0]]],
        ),
        (make_bmp(1, 1, 32, b"\1\2\3\4"), [[[3, 2, 1]]]),
        (make_bmp(1, 1, 32, b"\1\2\3\4", 3, RGBA_MASKS, 56), [[[1, 2, 3, 4]]]),
        (make_bmp(1, 1, 32, b"\1\2\3\0", 3, RGBA_MASKS, 56), [[[1, 2, 3, 255]]]),
        (
            make_bmp(4, 2, 8, b"\1\1\0\3\2\3\4\0\0\0\0\2\2\0\x09\5\0\1", 1, GRAYS),
            [[[0], [0], [50], [50]], [[10], [20], [30], [40]]],
        ),
        (
            make_bmp(6, 1, 4, b"\3\x12\0\3\x34\x50\0\1", 2, GRAYS),
            [[[10], [20], [10], [30], [40], [50]]],
        ),
    ],
    ids=[
        "top-down",
        "os2",
        "4-bit",
        "555",
        "565",
        "padded",
        "alpha",
        "unused-alpha",
        "runs8",
        "runs4",
    ],
)
def test_kinds_of_bmp(files, data, expected):
    assert files.read(data).tolist() == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (make_bmp(0, 1, 24, bytes(4)), "damaged"),
        (make_bmp(1, 1, 7, bytes(4)), "7 bits"),
        (make_bmp(1, 1, 24, bytes(4), 4), "compression 4"),
        (make_bmp(30000, 30000, 24, bytes(4)), "cannot hold"),
        (make_bmp(2**31 - 1, -(2**31), 8, bytes(4), 1), "limit of"),
        (make_bmp(4, 2, 8, b"\4\1\0\0\0\5\1", 1, GRAYS), "truncated"),
    ],
    ids=range(6),
)
def test_bad_bmp(files, data, cause):
    assert cause in files.refusal(data)


@pytest.mark.parametrize("channels", range(1, 5))
def test_written_bmp(files, channels):
    samples = noise(6, 7, channels)
    expected = samples[..., [0, 0, 0, 1]] if channels == 2 else samples
    assert_same(opencv_reads(files.convert(make_pam(samples), "bmp")), expected)
