"""The demo and the README's example: built against an installed visum, and run."""

import os
import re
import shlex
import shutil
from pathlib import Path

import cv2
import pytest
from build_support import CC, CXX, ROOT, needed_libraries, run

PHOTO = ROOT / "examples/astronaut.png"
EXAMPLE = ROOT / "examples/denoise.c"
needs_toolkit = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")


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


@pytest.fixture
def build_example(installed, tmp_path):
    def build(compiler, name, *flags):
        visum = [f"-I{installed.prefix}/include", f"-L{installed.lib}", "-lvisum"]
        run(*compiler, ROOT / "examples" / name, "-o", tmp_path / "example", *visum, *flags)
        return tmp_path / "example"

    return build


def with_libraries(*folders):
    return os.environ | {
        "LD_LIBRARY_PATH": ":".join(
            [*map(str, folders), os.environ.get("LD_LIBRARY_PATH", "/usr/lib")]
        )
    }


def test_a_cv_mat_is_wrapped(build_example, installed):
    program = build_example(CXX, "opencv_mat.cpp", "-I/usr/include/opencv4", "-lopencv_core")
    inside, beside = map(
        float, re.findall(r"\d+\.\d", run(program, env=with_libraries(installed.lib)))
    )
    assert inside < 3 < 19 < beside


@needs_toolkit
def test_a_pipeline_is_replayed_in_a_graph(build_example, installed, standin):
    driver = Path(standin()["LD_LIBRARY_PATH"])
    headers = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    program = build_example(CC, "graph.c", f"-I{headers}", driver / "libcuda.so.1")
    assert (
        run(program, env=with_libraries(installed.lib, driver))
        == "sum 10000\nsum 20000\nsum 30000\n"
    )


@needs_toolkit
def test_a_kernel_of_the_users_shares_a_stream(build_example, installed, cli):
    program = build_example(["nvcc"], "own_kernel.cu")
    if b"cuda:0" not in cli("info").stdout:
        pytest.skip("it builds, but there is no GPU to run it")
    assert run(program, env=with_libraries(installed.lib)) == "mean 50\n"
