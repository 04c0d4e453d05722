"""Runs libFuzzer on each parser of ours, and on the arguments of every operation.

It needs the build of the preset `sanitize`. A run is short and seeded, or lasts as many seconds as
VISUM_FUZZ_SECONDS says.
"""

import gzip
import os
import struct
import subprocess

import numpy as np
import pytest
from files_support import by_pillow, exif_block, make_pam, make_pfm, noise
from python.cascade_support import new_format, old_format, random_stages

RGB, GRAY = noise(3, 5, 3), noise(3, 5, 1)
LBP = """<opencv_storage><cascade><stageType>BOOST</stageType><featureType>LBP</featureType>
<height>9</height><width>9</width><featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages><_><stageThreshold>0.1</stageThreshold><weakClassifiers><_>
<internalNodes>0 -1 0 1 -2 3 -4 5 -6 7 -8</internalNodes><leafValues>-1. 1.</leafValues>
</_></weakClassifiers></_></stages><features><_><rect>0 0 3 2</rect></_></features>
</cascade></opencv_storage>"""
EXPRESSIONS = [
    "a * 3 - b * b + 7, min(a, 100) - max(b, -3.5), -a",
    "select(a > b || a == 3, a // b, a % 7), !(a <= b) && a != 0",
    "clamp(floor(a / 3) + ceil(b / 7), -50, 200), round(a * 0.37), f16(a) + bf16(b)",
    "s64(a) * s64(b) * 4000000000, s32(a) >> u8(b), u16(a) << 3 ^ ~u8(b) & 0xff | c",
    "tan(a) + asin(b) + atan2(b, c) + a ** 3 + exp(log(sqrt(a)))",
    "stack(a[0], x(), y() + b[0]), any(a > b), all(c)",
    "sum(abs(s16(a) - s16(b)) > 25), mean(a), count(b), max(c)",
]


def pnm_seeds():
    plain = [b"P1\n# note\n2 2\n0 1 1 0\n", b"P2 2 1 15 3 9\n", b"P3 1 1 65535 1 2 3\n"]
    packed = [by_pillow(GRAY, "PPM", "1"), by_pillow(GRAY, "PPM"), by_pillow(RGB, "PPM")]
    return [*plain, *packed, make_pam(noise(2, 2, 4, 1000), 1000), make_pfm(RGB / 255, ">")]


def bmp_seeds():
    def with_header(bits, compression, table, pixels):
        header = struct.pack("<IiiHHI20x", 40, 2, 2, 1, bits, compression) + table
        return b"BM" + struct.pack("<I4xI", 0, 14 + len(header)) + header + pixels

    return [
        *(by_pillow(RGB, "BMP", mode) for mode in ("1", "L", "P", "RGB", "RGBA")),
        with_header(8, 1, bytes(1024), bytes([2, 1, 0, 0, 2, 0, 0, 1])),
        with_header(4, 2, bytes(64), bytes([2, 1, 0, 0, 2, 0, 0, 1])),
        with_header(16, 3, struct.pack("<III", 0xF800, 0x7E0, 0x1F), bytes(8)),
    ]


def metadata_seeds():
    said = {"xmp": b'<x tiff:Orientation="6"/>', "icc_profile": bytes(132), "dpi": (72, 72)}
    return [
        by_pillow(RGB, kind, exif=b"Exif\0\0" + exif_block(6, order), **said)
        for kind, order in [("JPEG", ">"), ("JPEG", "<"), ("WEBP", "<"), ("PNG", ">")]
    ]


def y4m_seeds():
    sizes = {"420jpeg": 12, "422": 16, "444": 24, "mono": 8, "420p10": 24, "mono16": 16}
    return [
        f"YUV4MPEG2 W4 H2 F25:1 It A1:1 C{tag} XCOLORRANGE=FULL\n".encode()
        + (b"FRAME\n" + bytes(size)) * 2
        for tag, size in sizes.items()
    ]


def cascade_seeds():
    stages = [trees[:1] for trees in random_stages(1, (12, 10))[:2]]
    texts = [old_format(stages, (12, 10)), new_format(stages, (12, 10)), LBP]
    return [*(text.encode() for text in texts), gzip.compress(LBP.encode(), mtime=0)]


def expression_seeds():
    extreme_doubles = b"\xf7\3\6sum(a), b"
    return [*(b"\0\3\6" + text.encode() for text in EXPRESSIONS), extreme_doubles]


# The program, the runs of a short test, and the seeds.
TARGETS = {
    "pnm": ("photo", 20000, pnm_seeds()),
    "bmp": ("photo", 20000, bmp_seeds()),
    "flo": ("photo", 5000, [b"PIEH" + struct.pack("<ii", 3, 2) + np.ones(12, "<f4").tobytes()]),
    "metadata": ("photo", 5000, metadata_seeds()),
    "y4m": ("y4m", 20000, y4m_seeds()),
    "cascade": ("cascade", 5000, cascade_seeds()),
    "expression": ("expression", 3000, expression_seeds()),
    "arguments": ("arguments", 3000, [bytes([op, op]) + bytes(100) for op in range(128)]),
}


@pytest.mark.parametrize("name", TARGETS)
def test_fuzzing_finds_nothing(build_dir, standin, tmp_path, name):
    program, runs, seeds = TARGETS[name]
    program = build_dir / f"bin/fuzz_{program}"
    if not program.exists():
        pytest.skip("this build has no fuzzers")
    for index, seed in enumerate(seeds):
        (tmp_path / f"seed{index}").write_bytes(seed)
    seconds = os.environ.get("VISUM_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
    result = subprocess.run(
        [program, *length, "-timeout=60", f"-artifact_prefix={build_dir}/{name}-", tmp_path],
        env=os.environ | standin() | {"VISUM_THREADS": "1"},
        stderr=subprocess.PIPE,
        check=False,
    )
    log = result.stderr.decode(errors="replace")
    assert result.returncode == 0, log[-6000:]
    print(name, log.splitlines()[-1])
