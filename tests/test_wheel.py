"""The wheel: built from the checkout, audited, installed elsewhere, and used."""

import os
import sys
import zipfile
from pathlib import Path

import numpy
import pytest
from build_support import ROOT, run

pytestmark = pytest.mark.skipif(sys.version_info < (3, 11), reason="the package needs Python 3.11")

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
BUILD = [*PIP, "wheel", "--no-deps", "--no-build-isolation", ROOT]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*BUILD, "--wheel-dir", folder)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """Of an environment that holds the wheel and NumPy, and nothing else."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    run(*PIP, "install", "--no-deps", "--target", site, wheel)
    for part in Path(numpy.__file__).parent.parent.glob("numpy*"):
        (site / part.name).symlink_to(part)
    return folder / "bin/python"


def test_it_is_one_small_abi3_module_that_needs_only_numpy(wheel):
    assert "-cp311-abi3-" in wheel.name
    assert wheel.stat().st_size <= 5_000_000
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("METADATA"))).decode()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"visum"}
    assert [name for name in names if ".so" in name] == ["visum/_visum.abi3.so"]
    assert [
        line for line in metadata.splitlines() if "Requires-Dist" in line and "extra" not in line
    ] == ["Requires-Dist: numpy>=1.23"]


def test_it_passes_the_audits(wheel):
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert 'is consistent with the following platform tag: "manylinux_' in report
    run(sys.executable, "-m", "abi3audit", "--strict", wheel)


def test_the_readme_example_runs_on_the_cpu_and_on_a_gpu(python, build_dir, tmp_path):
    """The stand-in driver finds kernels by the names in the embedded PTX."""
    example = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    report = "print(clean.shape, len(visum.devices()), visum.__file__)"
    (tmp_path / "example.py").write_text(f"{example}{report}\n")
    outputs = [
        run(python, "-E", "example.py", cwd=tmp_path, env=os.environ | changes)
        for changes in (
            {"CUDA_VISIBLE_DEVICES": ""},
            {"LD_LIBRARY_PATH": str(build_dir / "standin")},
        )
    ]
    assert outputs[0].replace(") 1 ", ") 3 ") == outputs[1] != outputs[0]
    assert str(python.parent.parent) in outputs[0]


def test_its_stubs_know_each_operation(python, tmp_path):
    (tmp_path / "user.py").write_text(
        "import visum\n"
        "image = visum.Image.empty((4, 4), 'uint8').to(visum.devices()[0])\n"
        "print(visum.mean_stddev(visum.nlmeans(image, h=10, border='wrap')).stddev)\n"
        "visum.nlmeans(image, border='mirror')\n"
        "visum.denoise(image, strength=3)\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "user.py"]
    errors = [
        line
        for line in run(*command, cwd=tmp_path, succeeds=False).splitlines()
        if "error:" in line
    ]
    assert [line.split(":")[1] for line in errors] == ["4", "5"]


def test_a_build_with_no_kernel_compiler_says_what_to_install(tmp_path):
    hidden = ["-Ccmake.define.VISUM_CLANG=OFF", "-Ccmake.define.VISUM_NVCC=OFF"]
    output = " ".join(run(*BUILD, *hidden, "--wheel-dir", tmp_path, succeeds=False).split())
    assert "apt install clang" in output
    assert "VISUM_KERNELS=none" in output
