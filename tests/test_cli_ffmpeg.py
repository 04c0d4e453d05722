"""Videos through FFmpeg's libraries, made and checked by FFmpeg's own programs."""

import json
import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, succeeds  # noqa: F401
from video_support import (
    ffmpeg,
    flat,
    frame_times,
    make_y4m,
    panning,
    parse_y4m,
    probe,
    psnr,
    shown,
)

PHOTO = Path(__file__).parent.parent / "examples/astronaut.png"
SOUND = "-f lavfi -i sine=duration=0.8"


@pytest.fixture(autouse=True)
def has_module(build_dir):
    if not list(build_dir.glob("lib/libvisum-ffmpeg*")):
        pytest.skip("this build has no FFmpeg")


def make(line, frames=None, tags="F10:1 C420"):
    ffmpeg(f"-i - {line}", make_y4m(frames or panning(8, 1), tags))
    return line.split()[-1]


def sound_of(path):
    packets = probe(path, "-select_streams a -show_packets -show_data_hash md5")["packets"]
    return [packet["data_hash"] for packet in packets]


def turn(path, a, b, c, d):
    """Sets the matrix in an MP4 file's first track."""
    data = bytearray(Path(path).read_bytes())
    matrix = [value << 16 for value in (a, b, 0, c, d, 0, 0, 0, 1 << 14)]
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, *matrix)
    Path(path).write_bytes(data)


@pytest.mark.parametrize(
    ("kind", "sound"),
    [
        ("mp4", "aac"),
        ("mov", "pcm_s16le"),
        ("mkv", "flac"),
        ("webm", "libopus"),
        ("avi", "mp2"),
        ("ts", "mp2"),
    ],
)
def test_pictures_and_sound_carry_over(cli, kind, sound):
    source = make(f"{SOUND} -c:a {sound} in.{kind}")
    succeeds(cli("flip", source, "-o", f"out.{kind}", *CPU))
    assert psnr(shown(f"out.{kind}"), shown(source)[:, :, ::-1]) > 32
    assert sound_of(f"out.{kind}") == sound_of(source) != []
    if kind != "avi":
        before, after = (
            [float(s["start_time"]) for s in probe(p)["streams"]] for p in (source, f"out.{kind}")
        )
        assert after[1] - after[0] == pytest.approx(before[1] - before[0], abs=0.01)


@pytest.mark.parametrize(
    ("source", "output", "codec"),
    [
        ("-c:a pcm_mulaw -ar 8000 in.avi", "out.mp4", "aac"),
        ("-c:a pcm_alaw -ac 6 in.mov", "out.ts", "aac"),
        ("-c:a aac -ac 2 in.mp4", "out.webm", "opus"),
    ],
)
def test_sound_that_the_container_cannot_hold_is_converted(cli, source, output, codec):
    def heard(path):
        return np.frombuffer(ffmpeg(f"-i {path} -ac 1 -ar 8000 -f f32le -"), "<f4")

    source = make(f"{SOUND} {source}")
    succeeds(cli("copy", source, "-o", output, *CPU))
    (_, before), (video, after) = probe(source)["streams"], probe(output)["streams"]
    assert (after["codec_name"], after["channels"]) == (codec, before["channels"])
    assert float(after["start_time"]) == pytest.approx(float(video["start_time"]), abs=0.03)
    tone = heard(output)
    assert len(tone) / 8000 == pytest.approx(0.8, abs=0.05)
    assert abs(np.fft.rfft(tone, 8000)).argmax() == 440
    assert tone.std() == pytest.approx(heard(source).std(), rel=0.1)


def test_sound_whose_time_stands_still_goes_into_an_mp4(cli):
    source = make(f"{SOUND} -c:a flac -bsf:a setts=ts=min(TS\\,300) in.mkv")
    succeeds(cli("copy", source, "-o", "out.mp4", *CPU))
    assert sound_of("out.mp4") == sound_of(source)


def test_tags_chapters_and_subtitles_carry_over(cli):
    Path("in.srt").write_text("1\n00:00:00,100 --> 00:00:00,500\nété\n", "utf-8")
    Path("tags").write_text(
        ";FFMETADATA1\ntitle=Trip\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=One\n"
    )
    succeeds(
        cli("denoise", make("-i in.srt -i tags -map_metadata 2 in.mkv"), "-o", "out.mkv", *CPU)
    )
    facts = probe("out.mkv")
    assert (facts["format"]["tags"]["title"], facts["chapters"][0]["tags"]["title"]) == (
        "Trip",
        "One",
    )
    assert ffmpeg("-i out.mkv -f srt -") == ffmpeg("-i in.mkv -f srt -") != b""


@pytest.mark.parametrize("line", ["denoise", "flip", "optical-flow", "interpolate-frames"])
def test_uneven_times_carry_over(cli, line):
    source = make(
        "-vf settb=1/1000,setpts=N*N*10+N*30 -fps_mode passthrough -enc_time_base 1:1000 in.mp4"
    )
    succeeds(cli(line, source, "-o", "out.mp4", *CPU))
    times, result = frame_times(source), frame_times("out.mp4")
    assert times[:3] == [0, 0.04, 0.1]
    assert result[:: 2 if line == "interpolate-frames" else 1] == times
    if line == "interpolate-frames":
        assert result[1:-1:2] == pytest.approx(np.add(times[:-1], times[1:]) / 2)


def test_the_length_stays(cli):
    succeeds(cli("interpolate-frames", make("in.mp4"), "--factor", 3, "-o", "out.mp4", *CPU))
    (video,) = probe("out.mp4")["streams"]
    assert (video["nb_frames"], video["avg_frame_rate"], float(video["duration"])) == (
        "24",
        "30/1",
        0.8,
    )


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.y4m"])
@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (0, 1, 1, 0)])
def test_operations_see_a_turned_video_upright(cli, matrix, output):
    turn(make("in.mp4", panning(2, 1)), *matrix)
    succeeds(cli("pad", "in.mp4", "--top", 8, "-o", output, "--quality", 100, *CPU))
    assert psnr(shown(output)[:, 8:], shown("in.mp4")) > 40
    if output == "out.mp4":
        assert (
            probe(output)["streams"][0]["side_data_list"]
            == probe("in.mp4")["streams"][0]["side_data_list"]
        )


def test_a_face_is_found_in_a_video_that_was_filmed_upright(cli):
    ffmpeg(f"-i {PHOTO} -vf crop=256:200:100:0,transpose=cclock -pix_fmt yuv420p in.mp4")
    turn("in.mp4", 0, 1, -1, 0)
    ((x, y, width, height),) = json.loads(succeeds(cli("detect", "in.mp4", "--json", *CPU)))[
        "boxes"
    ]
    assert (x + width / 2, y + height / 2) == pytest.approx((124, 113), abs=8)


@pytest.mark.parametrize("line", ["denoise", "gaussian-blur --size 1"])
@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 "
        "-color_trc arib-std-b67 -color_range tv",
        "-pix_fmt yuvj422p -colorspace bt709 -vf setsar=4/3",
    ],
)
def test_depth_and_colours_carry_over(cli, options, line):
    succeeds(cli(*line.split(), make(f"{options} in.mp4"), "-o", "out.mp4", *CPU))
    keys = [
        "pix_fmt",
        "color_range",
        "color_space",
        "color_primaries",
        "color_transfer",
        "sample_aspect_ratio",
    ]
    before, after = (
        [probe(path)["streams"][0].get(key) for key in keys] for path in ("in.mp4", "out.mp4")
    )
    assert after == before
    assert psnr(shown("out.mp4"), shown("in.mp4")) > 32


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m", "bt2020nc"])
def test_operations_see_the_colours_that_a_player_shows(cli, matrix):
    frames = [[np.full((16, 16), code, "u1") for code in (120, 90, 170)]]
    source = make(f"-colorspace {matrix} -qp 0 in.mp4", frames, "C444")
    mean = json.loads(succeeds(cli("mean-stddev", source, "--json", *CPU)))["mean"]
    assert mean == pytest.approx(shown(source).mean(axis=(0, 1, 2)), abs=1)


@pytest.mark.parametrize("pixels", ["bgr0", "gray", "yuv444p16le", "yuv411p", "gbrp10le"])
def test_other_pixels(cli, pixels):
    source = make(f"-c:v ffv1 -pix_fmt {pixels} in.mkv", panning(2, 1))
    for output, least in [("out.mkv", 44), ("out.y4m", 44), ("out.mp4", 38)]:
        succeeds(cli("flip", source, "-o", output, "--quality", 100, "--allow-loss", *CPU))
        assert psnr(shown(output), shown(source)[:, :, ::-1]) > least, output


@pytest.mark.parametrize("kind", ["mp4", "mkv", "webm"])
def test_quality_100_loses_nothing(cli, kind):
    frames = panning(3, 1)
    succeeds(cli("copy", "-", "-o", f"a.{kind}", "--quality", 100, *CPU, input=make_y4m(frames)))
    result = parse_y4m(succeeds(cli("copy", f"a.{kind}", "-o", "-", *CPU)))[1]
    np.testing.assert_array_equal(flat(result), flat(frames))


def test_odd_sizes_pipes_and_names_that_look_like_addresses(cli):
    Path(make("in.mkv")).rename("concat:été 1.mkv")
    arguments = ("--size", "31x17", "-o", "-", "--format", "mp4", *CPU)
    Path("out.mp4").write_bytes(succeeds(cli("resize", "concat:été 1.mkv", *arguments)))
    assert shown("out.mp4").shape == (8, 17, 31, 3)
    succeeds(
        cli(
            "copy",
            "-",
            "-o",
            "pipe:1.avi",
            "--codec",
            "mjpeg",
            *CPU,
            input=Path("concat:été 1.mkv").read_bytes(),
        )
    )
    assert probe("./pipe:1.avi")["streams"][0]["codec_name"] == "mjpeg"


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("-i in.srt in.mkv", "", "cannot hold the video's subtitle in ass"),
        ("-c:v ffv1 -pix_fmt yuva420p in.mkv", "", "alpha"),
        ("-c:v ffv1 -pix_fmt yuv420p10le in.mkv", "--codec mpeg4", "10 bits"),
    ],
)
def test_loss_needs_permission(cli, source, options, cause):
    Path("in.srt").write_text("1\n00:00:00,100 --> 00:00:00,500\nhello\n")
    arguments = ("copy", make(source), "-o", "out.mp4", *options.split(), *CPU)
    fails(cli(*arguments), 1, cause, "--allow-loss")
    assert len(listing()) == 3
    succeeds(cli(*arguments, "--allow-loss"))
    assert len(shown("out.mp4")) == 8


@pytest.mark.parametrize("line", ["in.mp4", "-movflags faststart in.mp4", "in.mkv", "in.avi"])
def test_a_truncated_video_is_an_error(cli, line):
    source = Path(make(f"-g 1 {line}", panning(40, 1)))
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10])
    fails(
        cli("copy", source, "-o", "out.mp4", *CPU),
        1,
        f"{source}: the video is truncated or damaged",
    )
    assert len(listing()) == 2


def test_mistakes_are_named(cli):
    ffmpeg(f"{SOUND} sound.m4a")
    fails(cli("copy", "sound.m4a", "-o", "out.mp4"), 1, "no video in it")
    fails(
        cli("copy", make("in.mp4"), "-o", "out.mp4", "--codec", "nose", *CPU),
        2,
        "no video encoder 'nose'",
    )
    fails(cli("copy", "in.mp4", "-o", "out.webm", "--codec", "ffv1", *CPU), 2, "webm cannot hold")
    fails(cli("copy", "in.mp4", "-o", "out.mp4", "--max-pixels", 99), 1, "limit of 99")
    assert listing() == ["in.mp4", "in.png", "sound.m4a"]


def test_a_full_disk_leaves_the_video_that_was_to_be_replaced(build_dir):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = Path(make("in.mp4")).read_bytes()
    command = [build_dir / "bin/visum", "flip", "in.mp4", "-o", "in.mp4", *CPU]
    result = subprocess.run(
        command, preexec_fn=limit_file_size, capture_output=True, text=True, check=False
    )
    fails(result, 1, "in.mp4: cannot write: File too large")
    assert (listing(), Path("in.mp4").read_bytes()) == (["in.mp4", "in.png"], old)
