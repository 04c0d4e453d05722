"""Operations on video, through Y4M, which needs no FFmpeg."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, succeeds  # noqa: F401
from video_support import flat, make_y4m, panning, parse_y4m, psnr

PHOTO = Path(__file__).parent.parent / "examples/astronaut.png"


@pytest.fixture
def piped(cli):
    def run(line, video, device=CPU, env=None):
        return succeeds(cli(*line.split(), "-", "-o", "-", *device, input=video, env=env))

    return run


def with_noise(frames, sigma=15):
    random = np.random.default_rng(0)
    return [
        [
            np.rint(p + random.normal(0, sigma, p.shape))
            .clip(0, np.iinfo(p.dtype).max)
            .astype(p.dtype)
            for p in planes
        ]
        for planes in frames
    ]


@pytest.mark.parametrize("size", [(48, 64), (7, 9), (1, 1)])
@pytest.mark.parametrize(
    ("kind", "bits"),
    [("420mpeg2", 8), ("422", 8), ("444p12", 12), ("420p10", 10), ("mono", 8), ("mono16", 16)],
)
def test_copy_keeps_every_byte(piped, kind, bits, size):
    frames = panning(4, 1, kind[: 4 if "mono" in kind else 3], size, bits)
    video = make_y4m(frames, f"F30000:1001 It A4:3 C{kind} XCOLORRANGE=FULL")
    assert piped("copy", video) == video


def test_what_a_header_leaves_out_and_what_it_adds(piped):
    frames = panning(2)
    tags, result = parse_y4m(
        piped("copy", make_y4m(frames, " F0:0 XYSCSS=420JPEG Z", b"FRAME Ip\n"))
    )
    assert (tags["F"], tags["C"], tags["X"]) == ("25:1", "420jpeg", "COLORRANGE=LIMITED")
    np.testing.assert_array_equal(flat(result), flat(frames))


@pytest.mark.parametrize("colour_range", ["LIMITED", "FULL"])
@pytest.mark.parametrize(
    ("kind", "bits"), [("420", 8), ("422", 8), ("420p10", 10), ("444p16", 16), ("mono", 8)]
)
def test_an_operation_keeps_the_depth_and_the_range(piped, kind, bits, colour_range):
    frames = panning(3, 1, "mono" if kind == "mono" else kind[:3], bits=bits)
    tags, result = parse_y4m(
        piped("flip", make_y4m(frames, f"F25:1 C{kind} XCOLORRANGE={colour_range}"))
    )
    assert (tags["C"].removesuffix("jpeg"), tags["X"]) == (kind, f"COLORRANGE={colour_range}")
    assert abs(flat(result) - flat([[p[:, ::-1] for p in planes] for planes in frames])).max() <= 1


@pytest.mark.parametrize(
    ("tags", "size", "codes", "expected"),
    [
        ("C420", (2, 2), (81, 90, 240), (254, 0, 0)),
        ("C444", (2, 2), (81, 90, 240), (254, 0, 0)),
        ("C420", (2, 1280), (63, 102, 240), (255, 1, 0)),
        ("C444 XCOLORRANGE=FULL", (2, 2), (76, 85, 255), (254, 0, 0)),
        ("C422p10", (2, 2), (940, 512, 512), (65535, 65535, 65535)),
    ],
)
def test_operations_see_rgb(cli, tags, size, codes, expected):
    (planes,) = panning(1, 0, tags[1:4], size, 10 if "p10" in tags else 8)
    video = make_y4m([[np.full_like(p, code) for p, code in zip(planes, codes, strict=True)]], tags)
    result = json.loads(succeeds(cli("mean-stddev", "-", "--json", *CPU, input=video)))
    assert result["mean"] == pytest.approx(expected, abs=1)


def test_every_operation_with_one_image_in_and_out_takes_a_video(cli):
    needs = {
        "resize": "--size 9",
        "separable-filter": "--row 1 --column 1",
        "filter2d": "--kernel 1",
    }
    needs |= {
        "warp-affine": "--matrix 1,0,1/0,1,0",
        "warp-perspective": "--matrix 1,0,1/0,1,0/0,0,1",
    }
    Path("in.y4m").write_bytes(make_y4m(panning(2, size=(16, 16))))
    Path("gray.pgm").write_bytes(b"P5 16 16 255 " + bytes(256))
    page = succeeds(cli("--help")).decode().split("Operations:\n")[1].split("\n\n")[0]
    taken = []
    for name in [line.split()[0] for line in page.splitlines() if line[2] != " "]:
        options = [*needs.get(name, "").split(), *CPU]
        if any(
            cli(name, photo, "-o", "out.png", *options).returncode == 0
            for photo in ("in.png", "gray.pgm")
        ):
            succeeds(cli(name, "in.y4m", "-o", "out.y4m", *options))
            assert len(parse_y4m(Path("out.y4m").read_bytes())[1]) == 2
            taken.append(name)
    assert {"denoise", "nlmeans-color", "resize", "canny", "clahe", "detect"} <= set(taken)


def test_an_operation_on_bytes_needs_permission_for_a_deep_video(cli, piped):
    video = make_y4m(panning(1, bits=10), "C420p10")
    fails(cli("nlmeans-color", "-", "-o", "-", input=video), 1, "the video has 10; --allow-loss")
    assert parse_y4m(piped("nlmeans-color --allow-loss", video))[0]["C"] == "420jpeg"


def test_other_inputs_serve_every_frame(cli):
    frames = panning(3, 1, "mono")
    Path("in.y4m").write_bytes(make_y4m(frames, "Cmono"))
    cv2.imwrite("dark.png", frames[0][0] // 8)
    result = cli("evaluate", "k + a - b", "a=in.y4m", "b=dark.png", "k=3", "-o", "-", *CPU)
    expected = [[3 + luma - frames[0][0] // 8] for (luma,) in frames]
    np.testing.assert_array_equal(flat(parse_y4m(succeeds(result))[1]), flat(expected))


@pytest.mark.parametrize(("kind", "bits"), [("420", 8), ("420p10", 10)])
def test_denoise_goes_across_frames(piped, kind, bits):
    clean = panning(9, bits=bits, size=(96, 128))
    video = make_y4m(with_noise(clean, 15 << bits - 8), f"C{kind}")
    together, alone = (
        psnr(flat(parse_y4m(piped(line, video))[1]), flat(clean))
        for line in ("denoise", "denoise-temporal --frames 1")
    )
    assert together > alone + 2.5


@pytest.mark.parametrize("count", [1, 2, 9])
def test_each_frame_gets_its_own_neighbours(piped, count):
    frames = with_noise(panning(count, 1, "mono"))
    result = parse_y4m(
        piped("nlmeans-temporal --frames 3 --h 14 --search 5", make_y4m(frames, "Cmono"))
    )[1]
    assert len(result) == count
    for i in range(1, count - 1):
        expected = cv2.fastNlMeansDenoisingMulti([luma for (luma,) in frames], i, 3, None, 14, 7, 5)
        np.testing.assert_array_equal(result[i][0], expected)


def test_detect_prints_a_line_for_each_frame(cli):
    face = cv2.cvtColor(load(PHOTO), cv2.COLOR_RGB2GRAY)[:256]
    frames = [[face[:, 100:356].copy()], [np.zeros((256, 256), "u1")], [face[:, 60:316].copy()]]
    Path("in.y4m").write_bytes(make_y4m(frames, "F4:1 Cmono"))
    lines = succeeds(cli("detect", "in.y4m", "--json", "-o", "out.y4m", *CPU)).splitlines()
    results = [json.loads(line) for line in lines]
    assert [(r["frame"], r["time"], r["count"]) for r in results] == [
        (0, 0, 1),
        (1, 0.25, 0),
        (2, 0.5, 1),
    ]
    x, y, width, height = results[2]["boxes"][0]
    assert x - results[0]["boxes"][0][0] == pytest.approx(40, abs=3)
    assert (parse_y4m(Path("out.y4m").read_bytes())[1][2][0][y, x : x + width] == 255).all()
    text = succeeds(cli("detect", "in.y4m", *CPU)).decode().splitlines()
    assert text[1] == f"frame 2 at 0.500 s: {x} {y} {width} {height}"


def test_optical_flow_shows_the_motion(piped):
    frames = parse_y4m(piped("optical-flow --max-length 6", make_y4m(panning(3, 3))))[1]
    colours = [[np.median(plane) for plane in planes] for planes in frames]
    white, sky = [235, 128, 128], [191, 153, 81]
    np.testing.assert_allclose(colours, [white, sky, sky], atol=6)


@pytest.mark.parametrize("factor", [2, 3])
def test_interpolation_finds_the_frames_between(piped, factor):
    frames = panning(3 * factor + 1, 2, size=(96, 128))
    tags, result = parse_y4m(
        piped(f"interpolate-frames --factor {factor}", make_y4m(frames[::factor]))
    )
    assert (tags["F"], len(result)) == (f"{25 * factor}:1", 4 * factor)
    np.testing.assert_array_equal(flat(result[::factor]), flat(frames[::factor]))
    for found, true in zip(result, frames, strict=False):
        assert psnr(found[0][:, 8:-8], true[0][:, 8:-8]) > 38


def test_interpolation_repeats_the_frame_before_a_cut(piped):
    frames = [panning(1, size=(192, 256), seed=seed)[0] for seed in (1, 2)]
    result = parse_y4m(piped("interpolate-frames", make_y4m(frames)))[1]
    np.testing.assert_array_equal(flat(result), flat([frames[0]] * 2 + [frames[1]] * 2))


@pytest.mark.parametrize(
    "line",
    [
        "denoise",
        "nlmeans-temporal --search 3",
        "resize --size 21x13",
        "optical-flow --preset ultrafast",
        "detect",
    ],
)
def test_a_gpu_gives_the_cpus_bytes(piped, standin, line):
    video = make_y4m(with_noise(panning(8, 1, size=(26, 34))))
    assert piped(line, video, ("--device", "cuda"), standin()) == piped(line, video)


@pytest.mark.usefixtures("cli_has_gpu")
@pytest.mark.parametrize(("kind", "bits"), [("420", 8), ("422p10", 10), ("444", 8), ("mono16", 16)])
@pytest.mark.parametrize("line", ["denoise", "resize --scale 0.5", "interpolate-frames"])
def test_so_does_a_real_one_with_kernels_written_at_run_time(piped, line, kind, bits):
    frames = with_noise(panning(8, 1, kind[:4].rstrip("p"), bits=bits), 2 ** (bits - 6))
    video = make_y4m(frames, f"F25:1 C{kind}")
    assert piped(line, video, ("--device", "cuda")) == piped(line, video)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"YUV4MPEG2 W4 H4", "truncated"),
        (b"YUV4MPEG2 W4 H4\n", "no frames"),
        (b"YUV4MPEG2 W4 F25:1\nFRAME\n", "has no size"),
        (b"YUV4MPEG2 W-4 H4\n", "'W-4'"),
        (b"YUV4MPEG2 W4 H4 F25\n", "'F25'"),
        (b"YUV4MPEG2 W4 H4 C411\n", "'C411'"),
        (b"YUV4MPEG2 W4 H4 C420p99\n", "99 bits"),
        (b"YUV4MPEG2 W99999 H4\n", "32768 pixels a side"),
        (b"YUV4MPEG2 " + b"X" * 5000, "no end"),
        (make_y4m(panning(3))[:-1], "truncated after 2 frames; --allow-loss keeps those"),
        (make_y4m(panning(3)) + b"FRA", "truncated after 3 frames"),
        (make_y4m(panning(3)) + b"\0\0\0\0\0\n", "damaged after 3 frames"),
    ],
    ids=range(12),
)
def test_a_bad_video_leaves_the_old_output(cli, data, cause):
    Path("out.y4m").write_bytes(b"old")
    fails(cli("copy", "-", "-o", "out.y4m", *CPU, input=data), 1, cause)
    assert (listing(), Path("out.y4m").read_bytes()) == (["in.png", "out.y4m"], b"old")


def test_allow_loss_keeps_the_frames_before_the_damage(cli):
    result = cli("denoise", "-", "-o", "-", "--allow-loss", *CPU, input=make_y4m(panning(5))[:-9])
    assert (result.returncode, len(parse_y4m(result.stdout)[1])) == (0, 4)
    assert "warning: /dev/stdin: the Y4M file is truncated after 4 frames" in result.stderr


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("copy in.y4m -o out.png", 2, "a video is written as mp4"),
        ("copy in.y4m -o out", 2, "no extension"),
        ("copy in.png -o out.y4m", 2, "a picture cannot be written as a video"),
        ("add in.png in.y4m -o out.png", 1, "Y4M video, where a picture is needed"),
        ("optical-flow in.png -o out.flo", 2, "needs an input file more"),
        ("optical-flow in.y4m in.png -o out.y4m", 2, "a second input is for photos"),
        ("interpolate-frames in.png in.png --factor 3 -o out.png", 2, "--factor is for a video"),
        ("interpolate-frames in.y4m --t 0.2 -o out.y4m", 2, "a video takes --factor"),
        ("rgb-to-nv12 in.y4m -o a.y4m -o b.y4m", 2, "several outputs"),
        ("convert in.y4m --dtype f32 -o out.y4m", 1, "--allow-loss"),
        ("convert-color in.y4m --target rgba -o out.y4m", 1, "4 channels"),
        ("denoise-temporal in.y4m --frames 4 -o out.y4m", 2, "it must be odd"),
        ("copy in.y4m -o out.y4m --max-pixels 100", 1, "limit of 100"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, line, status, cause):
    Path("in.y4m").write_bytes(make_y4m(panning(2)))
    fails(cli(*line.split(), *CPU), status, cause)
    assert listing() == ["in.png", "in.y4m"]


def start(build_dir, *arguments, **options):
    command = [build_dir / "bin/visum", *arguments, *CPU]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0, **options
    )


def test_an_interrupt_removes_the_output_while_the_input_is_silent(build_dir):
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with start(build_dir, "copy", "-", "-o", "out.y4m", **default) as process:
        process.stdin.write(make_y4m(panning(2)))
        while process.poll() is None and len(listing()) == 1:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert listing() == ["in.png"]


def test_a_full_disk_ends_it_while_the_input_is_silent(build_dir):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))}
    with start(build_dir, "copy", "-", "-o", "out.y4m", **limit) as process:
        process.stdin.write(make_y4m(panning(2)))
        assert process.wait(60) == 1
        assert b"out.y4m: cannot write: File too large" in process.stderr.read()
    assert listing() == ["in.png"]


def test_memory_does_not_grow_with_the_length(build_dir):
    def resident_after(count):
        for _ in range(count):
            process.stdin.write(frame)
        return (
            int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize()
        )

    header, frame = make_y4m(panning(1, size=(240, 320))).split(b"\n", 1)
    environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    with start(
        build_dir, "flip", "-", "-o", "-", stdout=subprocess.DEVNULL, env=environment
    ) as process:
        process.stdin.write(header + b"\n")
        early, late = resident_after(60), resident_after(400)
    assert process.returncode == 0
    assert late - early < 20 * len(frame)


def test_without_ffmpeg_y4m_works_and_the_rest_says_why_not(installed, tmp_path):
    prefix = shutil.copytree(
        installed.prefix, tmp_path / "bare", True, shutil.ignore_patterns("*ffmpeg*", "*.a")
    )
    command = [prefix / "bin/visum", "copy", "-", *CPU, "-o"]
    video = make_y4m(panning(2), "F25:1 Ip A0:0 C420jpeg XCOLORRANGE=LIMITED")
    assert (
        subprocess.run([*command, "-"], input=video, capture_output=True, check=True).stdout
        == video
    )
    refused = subprocess.run([*command, "out.mp4"], input=video, capture_output=True, check=False)
    assert (refused.returncode, b"needs FFmpeg's libraries" in refused.stderr) == (1, True)
