"""What `cmake --install` gives, and the ways of configuring that other tests never take."""

import re
import shutil

import pytest
from build_support import CC, CXX, ROOT, needed_libraries, run

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
HEADERS = sorted(path.name for path in (ROOT / "include/visum").glob("*.h"))
IO_HEADERS = {"io.h", "video.h"}
CALLS = """
#include <visum/io.h>
#include <visum/visum.h>

visum_status smooth(visum_stream *stream, const visum_image *src, void *pixels)
{
    visum_image dst = visum_image_wrap(pixels, VISUM_U8, src->width, src->height, 3, 0);
    visum_nlmeans_options options = visum_nlmeans_defaults();
    options.border = VISUM_BORDER_REPLICATE;
    visum_status status = visum_nlmeans(stream, src, &dst, &options);
    return status < 0 ? status : visum_image_write(&dst, "smooth.png", NULL);
}
"""
THRUST = """
#include <thrust/device_vector.h>

visum_status smooth(visum_stream *stream, const visum_image *src, thrust::device_vector<char> &dst)
{
    return smooth(stream, src, thrust::raw_pointer_cast(dst.data()));
}
"""


def declared_functions(headers):
    text = "".join((ROOT / "include/visum" / name).read_text() for name in headers)
    return set(re.findall(r"^VISUM_API [^(]*\b(\w+)\(", text, re.MULTILINE))


def symbols(binary, *options):
    return set(run("nm", "--format=just-symbols", *options, binary).split())


def configure(folder, *options, succeeds=True):
    output = run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *options, succeeds=succeeds)
    return " ".join(output.split())


def test_command_line_finds_its_libraries(installed):
    version = run("pkg-config", "--modversion", installed.lib / "pkgconfig/visum.pc")
    assert run(installed.prefix / "bin/visum", "--version") == f"visum {version}"


@pytest.mark.parametrize(
    "compiler", [[*CC, "-xc", "-std=c99"], [*CXX, "-xc++", "-std=c++11"]], ids=["c99", "c++11"]
)
def test_headers_compile_alone_and_declare_c_functions(installed, tmp_path, compiler):
    command = [*compiler, *STRICT, f"-I{installed.prefix}/include", "-"]
    for name in HEADERS:
        run(*command, "-fsyntax-only", input=f"#include <visum/{name}>\n")
    run(*command, "-c", "-o", tmp_path / "calls.o", input=CALLS)
    assert {"visum_nlmeans", "visum_image_write"} <= symbols(tmp_path / "calls.o", "-u")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_headers_compile_beside_thrust(installed, tmp_path):
    (tmp_path / "calls.cu").write_text(CALLS + THRUST)
    run("nvcc", f"-I{installed.prefix}/include", "-c", "calls.cu", cwd=tmp_path)
    assert "visum_nlmeans" in symbols(tmp_path / "calls.o", "-u")


@pytest.mark.parametrize(
    ("library", "headers"), [("visum", set(HEADERS) - IO_HEADERS), ("visum-io", IO_HEADERS)]
)
def test_exports_are_what_the_headers_declare(installed, library, headers):
    exported = symbols(installed.lib / f"lib{library}.so", "--dynamic", "--defined-only")
    assert exported == declared_functions(headers)


@pytest.mark.parametrize("library", ["visum", "visum-io"])
def test_static_libraries_define_only_names_of_ours(installed, library):
    names = symbols(installed.lib / f"lib{library}.a", "--extern-only", "--defined-only")
    assert {name[:6] for name in names} == {"visum_"}


def test_library_links_neither_cuda_nor_a_codec(installed):
    names = {name.split(".")[0] for name in needed_libraries(installed.lib / "libvisum.so")}
    assert "libc" in names
    assert {name for name in names if name.startswith("lib")} <= {
        "libc",
        "libz",
        "libexpat",
        "libm",
        "libdl",
        "libpthread",
    }


def test_missing_kernel_compiler_is_explained_and_can_be_done_without(tmp_path):
    message = configure(tmp_path, "-DVISUM_CLANG=OFF", "-DVISUM_NVCC=OFF", succeeds=False)
    assert "Install clang" in message
    assert "-DVISUM_KERNELS=none" in message
    configure(tmp_path, "-DVISUM_KERNELS=none")
    assert ".ptx" not in run("ninja", "-C", tmp_path, "-t", "commands", "visum")


def test_the_manual_page_has_every_common_option(installed):
    page = (installed.prefix / "share/man/man1/visum.1").read_text().replace("\\-", "-")
    common = run(installed.prefix / "bin/visum", "--help").split("Common options:")[1]
    flags = re.findall(r"^  (?:-o, )?(--\S+)", common, re.MULTILINE)
    assert flags == re.findall(r"^\.TP\n.*?(--[a-z-]+)", page, re.MULTILINE)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("nlmeans-", "nlmeans-color nlmeans-temporal"),
        ("nlmeans in.png --s", "--search --strip --skip-existing"),
        ("detect --device c", "cpu cuda"),
        ("denoise in", ""),
    ],
)
def test_shell_completion(installed, line, names):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _visum; echo "${COMPREPLY[@]}"'
    )
    completion = installed.prefix / "share/bash-completion/completions/visum"
    assert (
        run("bash", "-c", script, completion, installed.prefix / "bin/visum", *line.split())
        == f"{names}\n"
    )


def test_a_moved_bundle_needs_only_glibc(build_dir, tmp_path):
    run("cmake", "--build", build_dir, "--target", "gpu-bundle")
    bundle = shutil.copytree(build_dir / "gpu-bundle", tmp_path / "bundle")
    for program in ("visum", "visum-bench", "test_copy"):
        found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", bundle / "bin" / program)))
        others = {
            name.split(".")[0]
            for name, path in found.items()
            if not path.startswith((str(bundle), str(build_dir)))
        }
        assert others <= {"libc", "libm", "libdl", "librt", "libpthread"}, program
