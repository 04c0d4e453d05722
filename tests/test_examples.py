"""The demo and the README's example: built against an installed visum, and run."""

import os
import re
import shlex
from pathlib import Path

import cv2
import pytest
from build_support import CC, ROOT, needed_libraries, run

PHOTO = ROOT / "examples/astronaut.png"
EXAMPLE = ROOT / "examples/denoise.c"


@pytest.fixture
def check_example(cli, tmp_path):
    """The program must write what the command line does, and link visum as was asked."""

    def check(program, is_static):
        photo, result = tmp_path / "photo.png", tmp_path / "result.png"
        cv2.imwrite(str(photo), cv2.imread(str(PHOTO))[100:164, 200:280])
        assert cli("copy", photo, "-o", photo, "--format", "jpg").returncode == 0
        run(program, photo, result)
        assert result.read_bytes() == cli("denoise", photo, "-o", "-").stdout
        assert any("visum" in name for name in needed_libraries(program)) != is_static

    return check


def test_readme_shows_the_example():
    assert f"```c\n{EXAMPLE.read_text()}```" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("is_static", [False, True])
def test_example_through_pkg_config(installed, check_example, tmp_path, is_static):
    environment = os.environ | {"PKG_CONFIG_PATH": str(installed.lib / "pkgconfig")}
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * is_static, "visum-io"]
    flags = run(*query, env=environment)
    if is_static:
        flags = re.sub(r"-l(visum\S*)", r"-l:lib\1.a", flags)
    program = tmp_path / "denoise"
    run(*CC, EXAMPLE, "-o", program, *shlex.split(flags), f"-Wl,-rpath,{installed.lib}")
    check_example(program, is_static)


def test_example_through_find_package(installed, check_example, tmp_path):
    build = tmp_path / "build"
    prefix = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
    run("cmake", "-S", ROOT / "examples", "-B", build, "-G", "Ninja", prefix)
    run("cmake", "--build", build)
    check_example(build / "denoise", is_static=False)
    check_example(build / "denoise-static", is_static=True)


def test_demo_reports_what_it_wrote(build_dir, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("noisy", "denoised", "faces")]
    output = run(build_dir / "bin/demo", PHOTO, *paths)
    rows, columns = (cv2.imread(str(paths[2])) == (0, 255, 0)).all(axis=2).nonzero()
    assert "faces:     1" in output
    assert (rows.mean(), columns.mean()) == pytest.approx((113, 224), abs=8)
    (noisy, _), (denoised, _) = lines = re.findall(r"PSNR (\S+) dB, (.*)", output)
    for printed, path in lines:
        measured = cv2.PSNR(cv2.imread(str(PHOTO)), cv2.imread(path))
        assert float(printed) == pytest.approx(measured, abs=0.01), Path(path).name
    assert float(denoised) > float(noisy) + 8
    estimated, added = re.search(r"(\S+) estimated, (\S+) added", output).groups()
    assert float(estimated) == pytest.approx(float(added), rel=0.1)
