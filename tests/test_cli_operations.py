"""Operations through the command line: their help, options and printed results."""

import re

import cv2
import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, noisy, strict_json, succeeds  # noqa: F401
from PIL import Image


def test_every_listed_operation_has_help(cli):
    page = succeeds(cli("--help")).decode()
    section = page.split("Operations:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+)", section, re.MULTILINE)
    expected = {"copy", "mean-stddev", "nlmeans", "nlmeans-color", "estimate-noise", "denoise"}
    assert expected <= set(names)
    for name in names:
        page = succeeds(cli(name, "--help")).decode()
        assert page.startswith(f"Usage: visum {name} INPUT")
        assert max(map(len, page.splitlines())) <= 80
        flags = re.findall(r"^  (?:-o, )?(--\S+)", page, re.MULTILINE)
        assert len(flags) == len(set(flags)), "an operation's option hides a common one"


def test_help_gives_ranges_defaults_and_choices(cli):
    page = " ".join(succeeds(cli("nlmeans", "-h")).decode().split())
    assert "from 1 to 63. Default: 7." in page
    assert "reflect, wrap or reflect101. Default: reflect101." in page
    assert "--h-channels X,X,..." in page
    page = " ".join(succeeds(cli("help", "mean-stddev")).decode().split())
    assert re.search(r"--mask FILE [A-Z][^.]*\. Types: u8\. Channels: 1\.", page)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {}),
        (["--h", "12", "--patch=5", "--search", "9"], {"h": [12], "patch": 5, "search": 9}),
        (["--h-channels", "4,9.5,20"], {"h": [4, 9.5, 20]}),
        (["--h_channels=1,1,1", "--h-channels=7,8,9"], {"h": [7, 8, 9]}),
        (["--norm", "l1", "--h", "1e1"], {"h": [10], "norm": cv2.NORM_L1}),
    ],
)
def test_nlmeans_options_arrive(cli, options, expected):
    assert succeeds(cli("nlmeans", "in.png", "-o", "out.png", *options, *CPU)) == b""
    given = {"h": [3], "patch": 7, "search": 21, "norm": cv2.NORM_L2} | expected
    by_opencv = cv2.fastNlMeansDenoising(
        noisy(), np.float32(given["h"]), None, given["patch"], given["search"], given["norm"]
    )
    np.testing.assert_array_equal(load("out.png"), by_opencv)


def test_nlmeans_color_takes_files_as_rgb(cli):
    succeeds(cli("nlmeans-color", "--h=8", "--h-color", "15", "-o", "out.png", "in.png", *CPU))
    expected = cv2.fastNlMeansDenoisingColored(cv2.imread("in.png"), None, 8, 15)
    np.testing.assert_array_equal(cv2.imread("out.png"), expected)


EXACT = {"interpolation": cv2.INTER_LINEAR_EXACT}


@pytest.mark.parametrize(
    ("line", "by_opencv"),
    [
        ("gaussian-blur --size 5x3", lambda image: cv2.GaussianBlur(image, (5, 3), 0)),
        ("gaussian-blur --size 0x3 --sigma 2", lambda image: cv2.GaussianBlur(image, (0, 3), 2)),
        (
            "erode --size 4 --anchor 1,0",
            lambda image: cv2.erode(image, np.ones((4, 4)), None, (1, 0)),
        ),
        ("resize --size 20,30 --antialias=0", lambda image: cv2.resize(image, (20, 30), **EXACT)),
        (
            "warp-affine --matrix 1,0,5/0,1,7 --border wrap",
            lambda image: np.roll(image, (7, 5), (0, 1)),
        ),
        (
            "warp-affine --inverse --matrix=1,0,-5/0,1,0 --border wrap",
            lambda image: np.roll(image, 5, 1),
        ),
        ("rotate --angle -90 --expand", lambda image: np.rot90(image, -1)),
        ("convert-color --target gray", lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)),
    ],
)
def test_sizes_matrices_and_switches_arrive(cli, line, by_opencv):
    succeeds(cli(*line.split(), "in.png", "-o", "out.png", *CPU))
    np.testing.assert_array_equal(load("out.png"), by_opencv(noisy()))


def test_denoise_removes_noise_and_keeps_alpha(cli):
    Image.fromarray(noisy(4)).save("in.png")
    succeeds(cli("denoise", "in.png", "-o", "out.png", *CPU))
    result = load("out.png")
    assert np.std(result[..., :3] - noisy(3, sigma=0).astype(float)) < 4
    np.testing.assert_array_equal(result[..., 3], noisy(4)[..., 3])
    automatic = succeeds(cli("denoise", "in.png", "-o", "-", "--sigma", "auto", *CPU))
    np.testing.assert_array_equal(load(automatic), result)


def test_scalar_result(cli):
    Image.fromarray(noisy(1)).save("in.png")
    sigma = strict_json(succeeds(cli("estimate-noise", "in.png", "--json", *CPU)))["sigma"]
    assert sigma == pytest.approx(10, abs=1.5)
    name, value = succeeds(cli("estimate_noise", "in.png", *CPU)).split()
    assert (name, float(value)) == (b"sigma:", sigma)


def test_vector_results_under_a_mask(cli):
    mask = noisy(1) > 130
    Image.fromarray(mask).save("mask.png")
    arguments = ["mean-stddev", "in.png", "--mask", "mask.png", *CPU]
    result = strict_json(succeeds(cli(*arguments, "--json")))
    assert result == {
        "operation": "mean-stddev",
        "device": "cpu",
        "src": "in.png",
        "mask": "mask.png",
        "mean": (noisy()[mask].sum(axis=0) / mask.sum()).tolist(),
        "stddev": pytest.approx(noisy()[mask].std(axis=0).tolist(), rel=1e-13),
    }
    assert succeeds(cli(*arguments)).decode().splitlines() == [
        f"{name}: {' '.join(map(repr, result[name]))}" for name in ("mean", "stddev")
    ]


def test_json_has_null_for_nan(cli):
    pfm = b"PF 1 1 -1\n" + np.array([np.nan, np.inf, 0.1], "<f4").tobytes()
    result = strict_json(succeeds(cli("mean-stddev", "-", "--json", *CPU, input=pfm)))
    assert result["mean"] == [None, None, float(np.float32(0.1))]
    assert succeeds(cli("mean-stddev", "-", *CPU, input=pfm)).startswith(b"mean: nan ")


def test_auto_says_what_it_chose_and_gives_the_cpus_answer(cli):
    automatic = cli("mean-stddev", "in.png", "--json")
    result = strict_json(automatic.stdout)
    assert automatic.returncode == 0
    assert result["device"] in automatic.stderr.lower()
    on_cpu = strict_json(succeeds(cli("mean-stddev", "in.png", "--json", *CPU)))
    assert result | {"device": "cpu"} == on_cpu


def test_inputs_that_the_operation_refuses_are_named(cli):
    Image.new("L", (5, 4)).save("small.png")
    result = cli("mean-stddev", "in.png", "--mask", "small.png")
    fails(result, 1, "in.png, small.png: ", "64x48", "5x4")
    fails(cli("nlmeans-color", "small.png", "-o", "out.png"), 1, "small.png: ", "channel")
    assert listing() == ["in.png", "small.png"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mean-stddev absent.png -o out.png", "writes no image"),
        ("mean-stddev - --mask -", "only one input"),
        ("denoise absent.png -o out.png --h 5", "no option --h"),
        ("denoise absent.png -o out.png --sigma -5", "--sigma is '-5'"),
        ("nlmeans absent.png -o out.png -h 5", "no option -h"),
        ("nlmeans absent.png -o out.png --h=", "--h needs a value"),
        ("nlmeans absent.png -o out.png --h -1", "--h is '-1'"),
        ("nlmeans absent.png -o out.png --h nan", "--h is 'nan'"),
        ("nlmeans absent.png -o out.png --h 1e999", "--h is '1e999'"),
        ("nlmeans absent.png -o out.png --h 1,5", "--h is '1,5'"),
        ("nlmeans absent.png -o out.png --patch 2.5", "a whole number"),
        ("nlmeans absent.png -o out.png --patch 4294967303", "to 63"),
        ("nlmeans absent.png -o out.png --search 10000", "to 255"),
        ("nlmeans absent.png -o out.png --norm l3", "l1 or l2"),
        ("nlmeans absent.png -o out.png --h-channels 1,,2", "comma-separated"),
        ("nlmeans absent.png -o out.png --h-channels 1,-2", "comma-separated"),
        ("resize absent.png -o out.png --size 0x5", "--size is '0x5'"),
        ("resize absent.png -o out.png --size 5x", "--size is '5x'"),
        ("resize absent.png -o out.png --size 5x3x2", "as in 5 or 5x3"),
        ("resize absent.png -o out.png --size 9 --antialias=yes", "=0 or =1"),
        ("warp-affine absent.png -o out.png --matrix 1,0,5/0,1", "rows of equal length"),
        ("warp-affine absent.png -o out.png --matrix 1,0/5,0,1,7", "rows of equal length"),
    ],
)
def test_wrong_options_are_refused_before_any_reading(cli, line, cause):
    fails(cli(*line.split()), 2, cause)
    assert listing() == ["in.png"]


def test_a_result_with_a_row_for_each_channel(cli):
    rows = [np.bincount(channel.ravel() // 64, minlength=4).tolist() for channel in noisy().T]
    arguments = ["histogram", "in.png", "--bins", "4", *CPU]
    assert strict_json(succeeds(cli(*arguments, "--json")))["counts"] == rows
    text = ", ".join(" ".join(map(str, row)) for row in rows)
    assert succeeds(cli(*arguments)).decode() == f"counts: {text}\n"


def test_evaluate_takes_files_and_numbers(cli):
    Image.fromarray(noisy()[::-1]).save("b=1.png")
    values = ["a=in.png", "b=b=1.png", "w=0.25,0.5,-1"]
    succeeds(cli("evaluate", "w*a + b/2", *values, "-o", "out.png", *CPU))
    expected = np.rint(noisy() * [0.25, 0.5, -1] + noisy()[::-1] / 2).clip(0, 255)
    np.testing.assert_array_equal(load("out.png"), expected)
    result = strict_json(succeeds(cli("evaluate", "sum(a)", "a=in.png", "--json", *CPU)))
    assert result["result"] == noisy().sum(axis=(0, 1)).tolist()
    assert b"NAME=VALUE" in succeeds(cli("evaluate", "--help"))
    fails(cli("evaluate", "a +", "a=in.png"), 2, "position 4")
    fails(cli("evaluate", "sum(a + b)", "a=in.png"), 2, "needs b=FILE")
    fails(cli("evaluate", "sum(a)", "in.png"), 2, "'in.png' is not NAME=VALUE")


def test_channels_are_split_and_merged_by_expressions(cli):
    outputs = ["-o", "r.png", "-o", "g.png", "-o", "b.png"]
    succeeds(cli("evaluate", "a[0], a[1], a[2]", "a=in.png", *outputs, *CPU))
    planes = ["r=r.png", "g=g.png", "b=b.png"]
    succeeds(cli("evaluate", "stack(b, g, r)", *planes, "-o", "out.png", *CPU))
    np.testing.assert_array_equal(load("out.png"), noisy()[..., ::-1])


def test_a_table_is_an_image_file(cli):
    palette = np.random.default_rng(0).integers(0, 256, (1, 256, 3), "u1")
    Image.fromarray(palette).save("palette.png")
    Image.fromarray(noisy(1)).save("gray.png")
    succeeds(cli("lut", "gray.png", "palette.png", "-o", "out.png", *CPU))
    np.testing.assert_array_equal(load("out.png"), palette[0][noisy(1)])


def test_a_named_operation_takes_a_number_and_a_mask(cli):
    mask = noisy(1) > 130
    Image.fromarray(mask).save("mask.png")
    succeeds(cli("add", "-5", "in.png", "--mask", "mask.png", "-o", "out.png", *CPU))
    expected = (noisy().astype(int) - 5).clip(0) * mask[..., None]
    np.testing.assert_array_equal(load("out.png"), expected)
