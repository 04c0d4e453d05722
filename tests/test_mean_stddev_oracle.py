"""mean_stddev against exact arithmetic, on operands of every type that the benchmark writes out."""

import math
import os
import subprocess
from fractions import Fraction

import numpy as np
import pytest

EXACT = {"u8": "u1", "s8": "i1", "u16": "u2", "s16": "i2", "u32": "u4", "s32": "i4"}
BOUNDED = {"f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8", "u64": "u8", "s64": "i8"}


@pytest.mark.parametrize("level", ["reference", ""])
@pytest.mark.parametrize("name", EXACT | BOUNDED)
def test_results_are_those_of_exact_arithmetic(build_dir, tmp_path, name, level):
    arguments = ["--quick", "--device", "cpu", "--shape", "91x33x3", "--type", name]
    subprocess.run(
        [build_dir / "bin/visum-bench", *arguments, "--dump", tmp_path, "mean_stddev: u8, masked"],
        env=os.environ | ({"VISUM_CPU": level} if level else {}),
        check=True,
    )
    src = np.fromfile(tmp_path / "0-src.raw", (EXACT | BOUNDED)[name]).reshape(-1, 3)
    if name == "bf16":
        src = (src.astype(np.uint32) << 16).view(np.float32)
    counted = src[np.fromfile(tmp_path / "0-mask.raw", np.uint8) != 0]
    means, stddevs = (np.fromfile(tmp_path / f"0-{result}.raw") for result in ("mean", "stddev"))
    assert 0 < len(counted) < len(src)

    for channel, mean, stddev in zip(counted.T, means, stddevs, strict=True):
        values = [Fraction(value) for value in channel.tolist()]
        true_mean = sum(values) / len(values)
        true_stddev = math.sqrt(sum((value - true_mean) ** 2 for value in values) / len(values))
        if name in EXACT:
            assert mean == float(true_mean)
            assert abs(stddev - true_stddev) <= 3 * math.ulp(true_stddev)
        else:
            limit = 1e-14 * float(max(map(abs, values)))
            assert abs(mean - float(true_mean)) <= limit
            assert abs(stddev - true_stddev) <= limit
