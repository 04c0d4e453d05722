"""What the tests of image files share."""

import io
import struct
import zlib

import cv2
import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
seeds = st.integers(0, 2**32 - 1)
sides = st.integers(1, 19)

PNG_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def noise(height, width, channels, maxval=255, seed=1):
    dtype = np.uint8 if maxval < 256 else np.uint16
    shape = (height, width, channels)
    return np.random.default_rng(seed).integers(0, maxval, shape, dtype, endpoint=True)


def full_range(samples, maxval):
    top, dtype = (255, np.uint8) if maxval < 256 else (65535, np.uint16)
    return np.floor(samples.astype(float) * top / maxval + 0.5).astype(dtype)


def big_endian(samples):
    return samples.astype(samples.dtype.newbyteorder(">")).tobytes()


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.atleast_3d(actual), np.atleast_3d(expected), strict=True)


def by_pillow(samples, kind, mode=None, **options):
    image = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    file = io.BytesIO()
    image.convert(mode or image.mode).save(file, kind, **options)
    return file.getvalue()


def pillow_reads(data):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    return np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)


def opencv_reads(data):
    samples = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    return samples[..., [2, 1, 0, 3][: samples.shape[2]]] if samples.shape[2] > 2 else samples


def make_pam(samples, maxval=None):
    height, width, channels = samples.shape
    maxval = maxval or np.iinfo(samples.dtype).max
    header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {maxval}\nENDHDR\n"
    return header.encode() + big_endian(samples)


def parse_pam(data):
    header, raster = data.split(b"ENDHDR\n", 1)
    fields = dict(line.split() for line in header.decode().splitlines()[1:])
    dtype = np.dtype({"255": np.uint8, "65535": np.uint16}[fields["MAXVAL"]])
    shape = [int(fields[name]) for name in ("HEIGHT", "WIDTH", "DEPTH")]
    return np.frombuffer(raster, dtype.newbyteorder(">")).reshape(shape).astype(dtype)


def make_pfm(samples, order="<"):
    height, width, channels = samples.shape
    header = f"P{'f' if channels == 1 else 'F'}\n{width} {height}\n{-1.0 if order == '<' else 1}\n"
    return header.encode() + samples[::-1].astype(order + "f4").tobytes()


def chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png_start(width, height, depth, color_type, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)


def png_row(row, depth):
    if depth >= 8:
        return b"\0" + big_endian(row)
    return b"\0" + np.packbits(np.unpackbits(row, axis=1)[:, 8 - depth :]).tobytes()


def make_png(samples, depth, *, color_type=None, interlaced=False, before=b"", after=b""):
    height, width, channels = samples.shape
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    rows = b"".join(png_row(row, depth) for part in passes if part.size for row in part)
    start = png_start(width, height, depth, color_type or PNG_COLOR_TYPES[channels], interlaced)
    return start + before + chunk(b"IDAT", zlib.compress(rows)) + after + chunk(b"IEND")


def exif_block(orientation, order=">"):
    start = {">": b"MM\0*", "<": b"II*\0"}[order]
    return start + struct.pack(order + "IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)


def with_segment(jpeg, marker, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + jpeg[2:]


def jpeg_claiming(width, height):
    jpeg = by_pillow(noise(8, 8, 3), "JPEG")
    size = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:size] + struct.pack(">HH", height, width) + jpeg[size + 4 :]


class Files:
    """`visum copy` from standard input to standard output."""

    def __init__(self, cli):
        self.cli = cli

    def run(self, data, kind, *options):
        arguments = ["copy", "-", "-o", "-", "--device", "cpu", "--format", kind, *options]
        return self.cli(*arguments, input=data)

    def convert(self, data, kind, *options):
        result = self.run(data, kind, *options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def read(self, data, *options):
        return parse_pam(self.convert(data, "pam", *options))

    def refusal(self, data, kind="pam", *options):
        result = self.run(data, kind, *options)
        assert (result.returncode, result.stdout) == (1, b"")
        assert result.stderr.startswith("visum: /dev/std")
        assert result.stderr.count("\n") == 1
        return result.stderr
