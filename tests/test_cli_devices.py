"""The command line on a GPU, and on one that fails: through the stand-in driver, and a real one."""

from pathlib import Path

import pytest
from cli_support import CPU, fails, folder, listing, noisy, strict_json, succeeds  # noqa: F401
from PIL import Image

COPY = ("copy", "in.png", "-o", "out.png")


@pytest.fixture(params=["standin", "real"])
def gpu(request):
    """An environment in which cuda:0 works."""
    if request.param == "standin":
        return request.getfixturevalue("standin")()
    request.getfixturevalue("cli_has_gpu")
    return {}


@pytest.mark.parametrize(
    "line", ["denoise -o -", "nlmeans -o - --h 9 --search 7", "mean-stddev --mask mask.png"]
)
def test_gpu_gives_the_cpus_bytes(cli, gpu, line):
    Image.fromarray(noisy(1) > 130).save("mask.png")
    on_gpu = succeeds(cli(*line.split(), "in.png", "--device", "cuda:0", env=gpu))
    assert on_gpu == succeeds(cli(*line.split(), "in.png", *CPU))


def test_info_lists_the_gpus(cli, standin):
    info = strict_json(succeeds(cli("info", "--json", env=standin(GPUS=2, CAPABILITY=86))))
    assert [device["name"] for device in info["devices"]] == ["cpu", "cuda:0", "cuda:1"]
    assert (info["devices"][1]["architecture"], info["gpu_error"]) == ("sm_86", None)
    assert b"\ncuda:1: " in succeeds(cli("info", env=standin(GPUS=2)))


def test_auto_takes_the_gpu_and_a_name_takes_that_one(cli, standin):
    automatic = cli(*COPY, "--json", env=standin())
    assert strict_json(automatic.stdout)["device"] == "cuda:0"
    assert "cuda:0" in automatic.stderr
    named = succeeds(cli(*COPY, "--json", "--device", "cuda:1", env=standin()))
    assert strict_json(named)["device"] == "cuda:1"
    fails(cli(*COPY, "--device", "cuda:1", env=standin(GPUS=1)), 1, "cuda:1")


@pytest.mark.parametrize(
    ("settings", "cause"), [({"VERSION": 10020}, "10.2"), ({"CAPABILITY": 35}, "sm_35")]
)
def test_unusable_gpu_is_explained(cli, standin, settings, cause):
    environment = standin(**settings)
    fails(cli(*COPY, "--device", "cuda", env=environment), 1, cause)
    assert listing() == ["in.png"]
    assert cause in strict_json(succeeds(cli("info", "--json", env=environment)))["gpu_error"]
    automatic = cli(*COPY, "--json", env=environment)
    assert strict_json(automatic.stdout)["device"] == "cpu"
    assert cause in automatic.stderr


@pytest.mark.parametrize("fault", ["FAIL_CALL", "FAIL_ALLOCATION"])
def test_any_driver_failure_gives_the_right_output_or_keeps_the_old(cli, standin, fault):
    expected = succeeds(cli("copy", "in.png", "-o", "-", *CPU))
    # A driver that fails during clean-up keeps its own objects. A leak of ours still counts.
    Path("leaks").write_text("leak:libcuda.so.1\n")
    leaks = {"LSAN_OPTIONS": f"suppressions={Path.cwd()}/leaks:print_suppressions=0"}
    statuses = []
    # A run of successes means that the fault now comes after the last call.
    while statuses[-20:] != [0] * 20:
        Path("out.png").write_bytes(b"old")
        result = cli(*COPY, "--device", "cuda", env=standin(**{fault: len(statuses) + 1}) | leaks)
        if result.returncode:
            fails(result, 1)
        assert Path("out.png").read_bytes() == (b"old" if result.returncode else expected)
        statuses.append(result.returncode)
    assert 1 in statuses
