"""What `make packages` gives, each installed outside the checkout and put to work."""

import os
import sys
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from build_support import ROOT, run
from video_support import make_y4m, panning, shown

pytestmark = pytest.mark.skipif(
    not os.environ.get("VISUM_PACKAGES"),
    reason="`make check-all` builds the packages, and sets VISUM_PACKAGES",
)


@pytest.fixture(autouse=True)
def outside(tmp_path, monkeypatch):
    monkeypatch.setenv("VISUM_PACKAGES", str(ROOT / os.environ["VISUM_PACKAGES"]))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("noisy.png", np.random.default_rng(0).normal(128, 20, (64, 64, 3)).astype("u1"))


def package(pattern):
    (found,) = Path(os.environ["VISUM_PACKAGES"]).glob(pattern)
    return found


def denoises(program):
    run(program, "denoise", "noisy.png", "-o", "clean.png")
    Path("in.y4m").write_bytes(make_y4m(panning(3)))
    run(program, "denoise", "in.y4m", "-o", "out.mp4")
    return cv2.imread("clean.png").std() < 4 and len(shown("out.mp4")) == 3


def test_the_debian_package():
    run("dpkg-deb", "--extract", package("*.deb"), "root")
    assert denoises("root/usr/bin/visum")
    for part in (
        "share/man/man1/visum.1",
        "share/bash-completion/completions/visum",
        "include/visum/visum.h",
    ):
        assert Path("root/usr", part).is_file()
    needs = run("dpkg-deb", "--field", package("*.deb"), "Depends")
    assert ("libpng" in needs, "libavformat" in needs, "cuda" in needs) == (True, True, False)


def test_the_source_archive(tmp_path):
    with tarfile.open(package("*.tar.gz")) as archive:
        archive.extractall(filter="data")
    run("make", "-C", next(tmp_path.glob("visum-*")), "install", f"PREFIX={tmp_path}/prefix")
    assert denoises("prefix/bin/visum")


def test_the_wheel():
    wheel = package("*-abi3-manylinux_2_28_*.whl")
    assert wheel.stat().st_size <= 5_000_000
    run(sys.executable, "-m", "venv", "environment")
    run("environment/bin/python", "-m", "pip", "install", wheel)
    noise = "numpy.random.default_rng(0).normal(0, 1, (64, 64)).astype('f4')"
    job = f"import numpy, visum; print(visum.denoise({noise}).std())"
    assert float(run("environment/bin/python", "-c", job)) < 0.2
    (module,) = Path("environment").rglob("_visum*.so")
    assert "PATH" not in run("readelf", "--dynamic", module)
