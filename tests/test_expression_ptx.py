"""The kernels that are written for expressions assemble, and hold none of the user's text."""

import os
import shutil
import subprocess

import pytest
from build_support import run
from PIL import Image

PTXAS = shutil.which("ptxas")


@pytest.mark.parametrize(
    ("mode", "text"),
    [
        ("L", "0.7 * secret + scalar, f32(exp(secret) ** scalar + sin(secret))"),
        ("RGB", "count(abs(secret - scalar) > 25), min(secret / 3), mean(s64(secret) << 60)"),
        ("RGB", "count(abs(secret - scalar) > 25), sum(secret)"),
        ("I;16", "u8(stack(secret // scalar, x(), atan2(f64(y()), bf16(secret))))"),
    ],
)
def test_ptxas_takes_the_kernel(build_dir, tmp_path, mode, text):
    Image.new(mode, (70, 3)).save(tmp_path / "in.png")
    outputs = [] if "count" in text else ["-o", "a.png", "-o", "b.png"][: 4 if mode == "L" else 2]
    command = [build_dir / "bin/visum", "evaluate", text, "secret=in.png", "scalar=3", *outputs]
    settings = {"LD_LIBRARY_PATH": str(build_dir / "standin"), "VISUM_STANDIN_PTX_FOLDER": "."}
    subprocess.run(
        [*command, "--allow-loss"][: None if outputs else -1],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        check=False,
    )
    (kernel,) = [
        path for path in tmp_path.glob("*.ptx") if ".entry expression(" in path.read_text()
    ]
    assert "secret" not in kernel.read_text()
    if not PTXAS:
        pytest.skip("ptxas is not installed")
    run(PTXAS, "-arch=sm_90", kernel, "-o", os.devnull)
