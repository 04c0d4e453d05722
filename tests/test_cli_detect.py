"""visum detect."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, strict_json, succeeds  # noqa: F401

PHOTO = Path(__file__).parent.parent / "examples/astronaut.png"


def opencvs_boxes(path, **options):
    gray = cv2.cvtColor(load(PHOTO), cv2.COLOR_RGB2GRAY)
    return sorted(cv2.CascadeClassifier(path).detectMultiScale(gray, **options).tolist())


def test_it_prints_faces_and_draws_them(cli):
    text = succeeds(cli("detect", PHOTO, *CPU))
    report = strict_json(succeeds(cli("detect", PHOTO, "--json", "-o", "boxes.png", *CPU)))
    boxes = [list(map(int, line.split())) for line in text.splitlines()]
    assert sorted(boxes) == opencvs_boxes(report["cascade"])
    assert (report["boxes"], report["count"], report["dst"]) == (boxes, len(boxes), "boxes.png")
    assert len(report["neighbors"]) == len(report["scores"]) == len(boxes)
    expected = load(PHOTO).copy()
    for x, y, width, height in boxes:
        cv2.rectangle(expected, (x, y, width, height), (0, 255, 0))
        cv2.rectangle(expected, (x - 1, y - 1, width + 2, height + 2), (0, 255, 0))
    np.testing.assert_array_equal(load("boxes.png"), expected)


def test_options_reach_the_detector_and_the_drawing(cli):
    options = ("--cascade", "lbpcascade_frontalface", "--scale-factor", 1.2, "--min-size", 40, *CPU)
    report = strict_json(succeeds(cli("detect", PHOTO, "--json", "--min-neighbors=0", *options)))
    settings = {"scaleFactor": 1.2, "minNeighbors": 0, "minSize": (40, 40)}
    assert sorted(report["boxes"]) == opencvs_boxes(report["cascade"], **settings)
    drawing = ("-o", "-", "--color", "1,2,3", "--thickness", -1)
    drawn = load(succeeds(cli("detect", "-", *drawing, *options, input=PHOTO.read_bytes())))
    assert drawn[110, 220].tolist() == [1, 2, 3]


def test_finding_nothing_is_a_success(cli):
    assert succeeds(cli("detect", "in.png", "-o", "out.png", *CPU)) == b""
    np.testing.assert_array_equal(load("out.png"), load("in.png"))
    report = strict_json(succeeds(cli("detect", "in.png", "--json", *CPU)))
    assert (report["count"], report["boxes"], report["scores"]) == (0, [], [])


def test_a_gpu_prints_the_same(cli, build_dir):
    if not (build_dir / "standin").is_dir():
        pytest.skip("the build has no kernels")
    arguments = ("detect", PHOTO, "--min-size", 90, "--max-size", 120)
    standin = {"LD_LIBRARY_PATH": str(build_dir / "standin")}
    on_gpu = succeeds(cli(*arguments, "--device", "cuda", env=standin))
    assert on_gpu == succeeds(cli(*arguments, *CPU)) != b""


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--cascade", "nose"], 1, "opencv-data"),
        (["--cascade", "in.png"], 1, "in.png, line 1: it is not XML"),
        (["--capacity", 3], 2, "no option --capacity"),
        (["--scale-factor", 1], 2, "from 1.001"),
        (["-o", "-", "--json"], 2, "both an image and --json"),
        (["-o", "a.png", "-o", "b.png"], 2, "has its output already"),
        (["-o", "a.png", "--color", "1,2"], 1, "color has 2 numbers"),
        (["-o", "a.pgm"], 1, "--allow-loss"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, arguments, status, cause):
    fails(cli("detect", "in.png", *arguments, *CPU), status, cause)
    assert listing() == ["in.png"]


def test_help_lists_it_and_its_flags(cli):
    assert b"\n  detect " in succeeds(cli("--help"))
    page = succeeds(cli("detect", "--help")).decode()
    assert all(flag in page for flag in ("--cascade", "--min-neighbors", "--color", "--output"))
    assert "capacity" not in page
