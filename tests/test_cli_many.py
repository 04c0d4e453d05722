"""Folders of photos, and several named at once."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, noisy, succeeds  # noqa: F401
from PIL import Image

NAMES = ["a b.png", 'été "1".JPG', "trip/-c.tif", "trip/day 2/d.webp"]


def save(path, samples=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noisy() if samples is None else samples).save(path)


def tree(root):
    return sorted(str(path.relative_to(root)) for path in Path(root).rglob("*") if path.is_file())


@pytest.fixture
def photos():
    for i, name in enumerate(NAMES):
        save(f"photos/{name}", noisy(sigma=5 + 5 * i))


@pytest.mark.parametrize(("source", "target"), [("photos/", "clean/"), ("photos", "new/clean")])
def test_each_photo_gets_what_it_would_get_alone(cli, photos, source, target):
    succeeds(cli("denoise", source, "-o", target, *CPU))
    assert tree(target) == sorted(NAMES)
    for name in NAMES:
        alone = f"alone{Path(name).suffix}"
        succeeds(cli("denoise", f"photos/{name}", "-o", alone, *CPU))
        assert Path(target, name).read_bytes() == Path(alone).read_bytes()


def test_files_may_be_named_and_change_their_format(cli, photos):
    succeeds(cli("flip", "in.png", "photos/trip/-c.tif", "-o", "out", "--format", "bmp", *CPU))
    succeeds(cli("subtract", "photos/a b.png", "10", "-o", "out/", *CPU))
    assert tree("out") == ["-c.bmp", "a b.png", "in.bmp"]
    np.testing.assert_array_equal(load("out/a b.png"), noisy(sigma=5) - 10)


def test_results_are_printed_for_each(cli, photos):
    lines = succeeds(cli("mean-stddev", "photos", "--json", *CPU)).splitlines()
    means = {result["src"]: result["mean"] for result in map(json.loads, lines)}
    assert sorted(means) == sorted(f"photos/{name}" for name in NAMES)
    assert means["photos/a b.png"] == pytest.approx(noisy(sigma=5).mean(axis=(0, 1)))
    shutil.copy("in.png", "two\nlines.png")
    text = succeeds(cli("estimate-noise", "in.png", "two\nlines.png", "--jobs", 1, *CPU)).decode()
    assert [line.split(": sigma: ")[0] for line in text.splitlines()] == [
        "in.png",
        "two\\x0alines.png",
    ]


def test_a_bad_file_is_reported_and_the_rest_go_on(cli, photos):
    Path("photos/broken.jpg").write_bytes(Path("in.png").read_bytes()[:500])
    Path("photos/phone.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0")
    Path("photos/notes.txt").write_text("no photo")
    Path("photos/._a b.png").write_text("hidden")
    os.symlink("absent.png", "photos/link.png")
    os.symlink(".", "photos/loop")
    result = cli("copy", "photos", "-o", "out", *CPU)
    assert (result.returncode, tree("out")) == (1, sorted(NAMES))
    lines = result.stderr.splitlines()
    assert (len(lines), lines[-1]) == (5, "visum: 3 of 7 inputs failed")
    for words in ("left out 2 files", "broken.jpg: the PNG file is truncated", "HEIF", "link.png"):
        assert words in result.stderr


def test_skip_existing_resumes(cli, photos):
    save("out/a b.png", noisy(1))
    succeeds(cli("copy", "photos", "-o", "out", "--skip-existing", *CPU))
    succeeds(cli("copy", "photos", "-o", "out", "--skip-existing", *CPU))
    succeeds(cli("copy", "in.png", "-o", "out/a b.png", "--skip-existing", *CPU))
    assert tree("out") == sorted(NAMES)
    np.testing.assert_array_equal(load("out/a b.png"), noisy(1))


def test_an_output_folder_within_the_input_is_no_input(cli, photos):
    for _ in range(2):
        succeeds(cli("copy", "photos", "-o", "photos/out", *CPU))
    assert tree("photos/out") == sorted(NAMES)
    succeeds(cli("bitwise-not", "photos", "-o", "photos", *CPU))
    np.testing.assert_array_equal(load("photos/a b.png"), ~noisy(sigma=5))


@pytest.mark.parametrize(
    ("names", "line", "cause"),
    [
        ("p/a.jpg p/a.tif", "p -o out --format png", "would both be written to out/a.png"),
        ("p/a.png q/a.png", "p q -o out", "would both be written to out/a.png"),
        ("p/a.png p/A.PNG", "p -o out", "where case does not count"),
        ("p/a.png p/p/a.png", "p -o .", "would replace p/a.png"),
        ("p/a.png", "p -o out.png", "need a folder"),
        ("p/a.png", "p -o -", "need a folder"),
        ("p/a.png", "p/a.png 90 -o out.png", "no file '90'; an option's value follows its name"),
        ("p/a.png", "p -o out --format gif", "'gif'"),
        ("p/a.png", "p - -o out", "standard input"),
    ],
)
def test_clashes_are_refused_before_any_work(cli, names, line, cause):
    for name in names.split():
        save(name)
    before = tree(".")
    fails(cli("copy", *line.split(), *CPU), 2, cause)
    assert tree(".") == before


def test_a_folder_with_no_photo(cli):
    os.mkdir("empty")
    fails(cli("copy", "empty", "-o", "out"), 1, "empty: there is no photo")


@pytest.mark.parametrize("devices", ["cuda:0,cuda:1", "cuda:all"])
def test_every_gpu_given_is_fed(cli, photos, standin, devices):
    result = cli("flip", "photos", "-o", "out", "--json", "--device", devices, env=standin(GPUS=2))
    used = {json.loads(line)["device"] for line in succeeds(result).splitlines()}
    assert used == {"cuda:0", "cuda:1"}
    np.testing.assert_array_equal(load("out/a b.png"), noisy(sigma=5)[:, ::-1])


def test_a_terminal_shows_the_time_left(build_dir, photos):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as errors:
        command = [build_dir / "bin/visum", "copy", "photos", "-o", "out", *CPU]
        subprocess.run(command, stderr=errors, check=True)
        assert b"] 1 of 4 photos, 0:00:0" in shown.read(4096)


def test_a_full_disk_leaves_only_whole_files(build_dir, photos):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    save("photos/small.png", noisy()[:8, :8])
    command = [build_dir / "bin/visum", "copy", "photos", "-o", "out", "--format", "ppm", *CPU]
    result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, check=False)
    assert (result.returncode, result.stderr.count(b"File too large")) == (1, 4)
    assert tree("out") == ["small.ppm"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_only_whole_files(build_dir, number):
    samples = np.tile(noisy(), (10, 10, 1))
    save("photos/0.ppm", samples)
    for i in range(1, 3000):
        os.link("photos/0.ppm", f"photos/{i}.ppm")
    command = [build_dir / "bin/visum", "copy", "photos", "-o", "out", "--jobs", "8", *CPU]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not Path("out/10.ppm").exists():
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    assert {(path.suffix, path.stat().st_size) for path in Path("out").iterdir()} == {
        (".ppm", Path("photos/0.ppm").stat().st_size)
    }
    shutil.rmtree("out")
