"""Runs every page's examples in the shell and in C, and follows its links."""

import os
import re
import runpy
import subprocess

import numpy as np
import pytest
from build_support import CC, PAGES, ROOT, code_blocks, find_in_pages, run
from PIL import Image

COMMANDS = find_in_pages(r"^    ((?:cat .*\| |ffmpeg .*\| )?visum [a-z].*)")
# Whole programs are built by test_examples.py, as is a graph, which needs CUDA's toolkit.
FRAGMENTS = [each for each in code_blocks("c") if not re.search(r"main\(|cudaGraph", each.text)]

# What the fragments take for granted. Any error ends the program.
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <visum/video.h>
#include <visum/visum.h>

static void stop(void *context, visum_log_level level, const char *message)
{
    if (level == VISUM_LOG_ERROR)
        exit(puts(message) + !context);
}

static int frames_left = 2;

static int read_frame(visum_image *frame)
{
    return frame && frames_left--;
}

int main(void)
{
    enum { width = 48, height = 40, row_stride = 3 * 1920 };
    static uint8_t pixels[1080 * row_stride];
    static float data[3 * width * height];
    visum_set_log_handler(stop, NULL);
    visum_stream *stream, *cpu;
    visum_stream_create(&stream, "DEVICE");
    visum_stream_create(&cpu, "cpu");
    const visum_allocator *place = visum_stream_allocator(stream);
    visum_image photo = visum_image_wrap(pixels, VISUM_U8, width, height, 3, 0), src, dst, flow;
    visum_image_alloc_like(&src, place, &photo);
    visum_image_alloc_like(&dst, place, &photo);
    visum_image_alloc(&flow, place, VISUM_F32, width, height, 2, 1);
    visum_copy(stream, &photo, &src);
    visum_image image = src, rgb = src, noisy = src, frame = src, clean = dst;
    visum_optical_flow_options options = visum_optical_flow_defaults();
    {
FRAGMENT
    }
}
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A file of each kind, by its extension."""
    folder = tmp_path_factory.mktemp("samples")
    photo = Image.open(ROOT / "examples/astronaut.png").convert("RGB").resize((64, 48))
    for kind in ("png", "jpg", "tif", "ppm"):
        photo.save(folder / kind, Image.registered_extensions()[f".{kind}"])
    photo.convert("L").save(folder / "gray", "PNG")
    (folder / "flo").write_bytes(b"PIEH" + np.int32([64, 48]).tobytes() + bytes(64 * 48 * 8))
    for kind, muxer in {"mp4": "mp4", "mov": "mov", "mkv": "matroska"}.items():
        source = ["-f", "lavfi", "-i", "testsrc=64x48:d=0.2", "-pix_fmt", "yuv420p"]
        run("ffmpeg", *source, "-f", muxer, folder / kind)
    return folder


def lay_out_inputs(line, samples, folder):
    (folder / "photos").mkdir()
    os.link(samples / "jpg", folder / "photos/one.jpg")
    inputs = re.sub(r"(-o|>|-i -) \S+", "", line).replace("*", "one")
    for name, kind in set(re.findall(r"([\w-]+)\.(png|jpg|tif|ppm|flo|mp4|mov|mkv)\b", inputs)):
        is_gray = name == "sky" or "stack(" in line
        os.link(samples / ("gray" if is_gray else kind), folder / f"{name}.{kind}")


@pytest.mark.parametrize("command", COMMANDS, ids=str)
def test_command(command, build_dir, samples, standin, tmp_path):
    lay_out_inputs(command.text, samples, tmp_path)
    environment = os.environ | {"PATH": f"{build_dir}/bin:{os.environ['PATH']}"}
    environment |= standin() if "cuda" in command.text else {"CUDA_VISIBLE_DEVICES": ""}
    shell = ["bash", "-o", "pipefail", "-c", command.text]
    run(*shell, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL)
    for output in re.findall(r"-o ([^-\s]\S*)", command.text):
        assert (tmp_path / output).exists()


@pytest.mark.parametrize("fragment", FRAGMENTS, ids=str)
def test_fragment_of_c(fragment, build_dir, samples, standin, tmp_path):
    device = "cuda" if '"cuda"' in fragment.text else "cpu"
    (tmp_path / "a.c").write_text(
        PROGRAM.replace("DEVICE", device).replace("FRAGMENT", fragment.text)
    )
    os.link(samples / "mp4", tmp_path / "in.mp4")
    libraries = [f"-L{build_dir}/lib", f"-Wl,-rpath,{build_dir}/lib", "-lvisum-io", "-lvisum"]
    strict = ["-Wall", "-Wno-unused", "-Werror"]
    run(*CC, *strict, f"-I{ROOT}/include", "a.c", *libraries, cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path, env=os.environ | standin()) == ""


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_chart_shows_the_tables():
    chart = runpy.run_path(str(ROOT / "bench/chart.py"))["chart"]
    drawn = chart((ROOT / "docs/performance.md").read_text())
    assert (ROOT / "docs/speed.svg").read_text() == drawn, "run `make docs`"
