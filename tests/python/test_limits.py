"""Input past each limit of docs/limits.md is refused, by a process that has 1 GB and a second."""

import gzip
import os
import re
import resource
import signal
import struct
import subprocess

import numpy as np
import pytest
import visum
from cascade_support import document, new_format, random_stages
from files_support import jpeg_claiming, png_start


def blank(*shape, dtype="u1"):
    return np.broadcast_to(np.zeros((), dtype), shape)


def cascade(text):
    return visum.Cascade.from_bytes(text if isinstance(text, bytes) else text.encode())


def stages(count, trees=1, window=(12, 12)):
    (stage, *_) = random_stages(0, (12, 12))
    return cascade(new_format([stage[:1] * trees] * count, window))


SMALL = blank(8, 8)
CALLS = {
    "copy(blank(2**25, 2**24))": r"2\^48 bytes",
    "resize(SMALL, (2**28 + 1, 1))": "268435456",
    "resize(SMALL, scale=1e9)": "268435456",
    "warp_affine(blank(1, 2**24 + 1), np.eye(3))": "16777216",
    "rotate(blank(1, 2**23), 1, scale=4, expand=True)": "16777216",
    "Cascade().detect(blank(30, 2**20 + 1))": "1048576",
    "optical_flow(blank(1, 32769), blank(1, 32769))": "32768",
    "optical_flow(blank(9000, 9000), blank(9000, 9000))": "67108864",
    "canny(blank(2**20, 2**20))": r"2\^38",
    "gaussian_blur(SMALL, 2049)": "2047",
    "gaussian_blur(SMALL, sigma=1e6)": "2047",
    "separable_filter(SMALL, [1] * 2048)": "2047",
    "filter2d(SMALL, np.ones((257, 257)))": "65536",
    "erode(SMALL, 301, shape='ellipse')": "65536",
    "sobel(SMALL, 1, 0, 33)": "31",
    "median_blur(SMALL, 257)": "255",
    "median_blur(blank(8, 8, dtype='f4'), 65)": "63",
    "bilateral(SMALL, sigma_space=1e4)": "255",
    "erode(SMALL, iterations=1001)": "1000",
    "clahe(SMALL, tiles=257)": "256",
    "clahe(blank(99, 99, dtype='u2'), tiles=33)": "1024",
    "nlmeans(SMALL, patch=65)": "63",
    "nlmeans(SMALL, search=10000)": "255",
    "denoise_temporal(blank(3, 8, 8, 1), frames=33)": "31",
    "nlmeans_temporal(blank(3, 8, 8, 1), search=255)": "65025",
    "histogram(SMALL, bins=2**20 + 1)": "1048576",
    "group_rectangles(blank(2**20 + 1, 4, dtype='i4'))": "1048576",
    "track_points(SMALL, SMALL, blank(2**24 + 1, 2, dtype='f4'))": "16777216",
    "optical_flow(SMALL, SMALL, 'engine', regions=np.ones((65, 4)))": "64",
    "pyramid(SMALL, 65)": "64",
    "preprocess([SMALL] * (2**20 + 1), 8)": "1048576",
    "set_threads(1025)": "1024",
    "evaluate('a' + ' ' * 10**7, a=SMALL)": "4096 characters",
    "evaluate('sum(a)', a=blank(1, 1, 2**25), layout='hwc')": "4096",
    "add(blank(1, 1, 2**25), blank(1, 1, 1), layout='hwc')": "4096",
    "cascade(gzip.compress(b' ' * (65 << 20), 1))": "64 MB",
    "cascade(document('<_/>' * 2_000_001))": "more than any cascade",
    "stages(1, window=(129, 12))": "128",
    "stages(1001)": "1000",
}
HEADERS = {
    "png": png_start(40000, 40000, 8, 2) + struct.pack(">I", 99) + b"IDAT" + bytes(99),
    "jpeg": jpeg_claiming(65000, 65000),
    "pnm": b"P6 40000 40000 255\n",
    "pfm": b"PF\n40000 40000\n-1\n",
    "bmp": b"BM" + struct.pack("<I4xIIiiHHI20x", 0, 54, 40, 40000, 40000, 1, 24, 0),
    "flo": b"PIEH" + struct.pack("<ii", 40000, 40000),
    "y4m": b"YUV4MPEG2 W40000 H40000 F25:1\nFRAME\n",
}


def confine(size=1 << 30):
    """The timer counts the processor's time, so a busy machine does not set it off."""
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    signal.setitimer(signal.ITIMER_PROF, 1)


def refusal_in_a_child(call):
    reader, writer = os.pipe()
    if os.fork() == 0:
        try:
            with open("/proc/self/statm") as sizes:
                confine(int(sizes.read().split()[0]) * resource.getpagesize() + (1 << 30))
            eval(call, vars(visum) | globals() | {"gzip": gzip, "document": document})
        except Exception as error:
            os.write(writer, f"{type(error).__name__}: {error}".encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        message = pipe.read()
    os.wait()
    return message


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("call", CALLS)
def test_a_call_is_refused(call):
    assert re.search(f"^ValueError: .*{CALLS[call]}", refusal_in_a_child(call))


@pytest.mark.parametrize("kind", HEADERS)
def test_a_file_is_refused(build_dir, kind):
    command = [build_dir / "bin/visum", "copy", "-", "-o", "-", "--device", "cpu"]
    result = subprocess.run(command, input=HEADERS[kind], capture_output=True, preexec_fn=confine)
    assert result.returncode == 1
    assert re.search(b"limit of 1073741824|32768", result.stderr)
