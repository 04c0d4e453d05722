"""The benchmark runs, and its checks and verdicts can fail. No test here depends on a time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCH = Path(__file__).parent.parent / "bench"
sys.path.insert(0, str(BENCH))

import peer_timing  # noqa: E402
import peers  # noqa: E402
import run  # noqa: E402

SMALL = ("--quick", "--shape", "40x24")
# OpenCV rounds these another way. The tests of each hold it to the bound that its page states.
ROUNDED_OTHERWISE = {
    *("resize", "remap", "rotate", "preprocess", "warp_flow"),
    *("separable_filter", "filter2d", "bilateral"),
}


def execute(*command, **env):
    return subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, check=False
    )


def test_every_row_is_right_and_opencv_agrees(build_dir):
    result = execute(
        sys.executable, BENCH / "run.py", *SMALL, "--device", "cpu", VISUM_BUILD=str(build_dir)
    )
    assert result.returncode == 0, result.stderr
    times, flows = (table.splitlines()[2:] for table in result.stdout.split("\n\n")[1:3])
    assert all(row.endswith(" right |") for row in times)
    assert {row[2:].split(":")[0] for row in times if "≠" in row} <= ROUNDED_OTHERWISE
    assert {row[2:].split(":")[0] for row in times if "x)" in row} == set(peers.OPENCV)
    assert len(flows) == sum("optical_flow" in row for row in times) > 0


@pytest.mark.parametrize(
    "change", [("--type", "u16"), ("--type", "f16"), ("--type", "f32"), ("--shape", "40x24x2x3")]
)
def test_a_run_goes_on_past_what_refuses_its_type_or_shape(build_dir, change):
    arguments = (*SMALL, "--device", "cpu", *change)
    result = execute(sys.executable, BENCH / "run.py", *arguments, VISUM_BUILD=str(build_dir))
    assert result.returncode == 0, result.stderr
    assert "skipped a row: nlmeans_color" in result.stderr
    assert "OpenCV refused" in result.stderr
    assert "| merge: 3 channels" in result.stdout


def test_a_run_whose_every_row_is_refused_fails(build_dir):
    arguments = (*SMALL, "--device", "cpu", "--type", "f32", "nlmeans_color")
    result = execute(build_dir / "bin/visum-bench", *arguments)
    assert result.returncode
    assert "it must be u8" in result.stderr and "no row's name" not in result.stderr


def test_floats_outside_a_mask_do_not_count_as_wrong(build_dir):
    arguments = (*SMALL, "--device", "cpu", "--type", "f32", "--json", "copy_masked")
    result = execute(build_dir / "bin/visum-bench", *arguments)
    assert json.loads(result.stdout.splitlines()[1])["right"]


def test_the_gpu_is_timed_every_way(build_dir):
    if not (build_dir / "standin").is_dir():
        pytest.skip("the build has no kernels")
    arguments = (*SMALL, "--device", "cuda", "--json", "copy:", "mean_stddev: u8, masked")
    result = execute(
        build_dir / "bin/visum-bench", *arguments, LD_LIBRARY_PATH=str(build_dir / "standin")
    )
    assert result.returncode == 0, result.stderr
    machine, copy, mean = map(json.loads, result.stdout.splitlines())
    assert "Stand-in" in machine["gpu"]
    assert copy["right"] and mean["right"] and not copy["to_host"] and not mean["cpu_one"]
    assert all(mean[key] for key in ("floor", "replay", "plain", "to_host", "first_call"))
    assert [operand["name"] for operand in mean["inputs"]] == ["src", "mask"]


@pytest.mark.parametrize(
    "arguments", [("nothing",), ("--shape", "40"), ("--type", "u7"), ("--photo", "absent.png")]
)
def test_a_bad_argument_is_named(build_dir, arguments):
    result = execute(build_dir / "bin/visum-bench", "--device", "cpu", *arguments)
    assert result.returncode
    assert arguments[-1] in result.stderr


def test_a_differing_peer_is_noticed():
    image = np.full((2, 2, 1), 200, np.uint8)
    case = peer_timing.Case([image], [image, np.array([200.0])], {}, batch=1, offset=0)
    assert peer_timing.agrees(case, [image, np.array([200.001])])
    assert not peer_timing.agrees(case, [image, np.array([200.01])])
    assert not peer_timing.agrees(case, [image, np.array([np.nan])])
    assert not peer_timing.agrees(case, [image + 1, np.array([200.0])])


@pytest.mark.parametrize(
    ("changes", "peer", "gpu", "expected"),
    [
        ({}, 20, "NVIDIA H200", "met"),
        ({"right": False}, 20, "NVIDIA H200", "WRONG"),
        ({"replay": 6.1}, 20, "NVIDIA H200", "MISSED"),
        ({"to_host": 26}, 20, "NVIDIA H200", "MISSED"),
        ({}, 4.9, "NVIDIA H200", "MISSED"),
        ({"floor": 4.8}, 4.9, "NVIDIA H200", "met"),
        ({"replay": 7, "floor": 5}, 20, "NVIDIA H100", "met"),
        ({"replay": 8, "floor": 5}, 20, "NVIDIA H100", "MISSED"),
        ({"replay": 19}, 20, "NVIDIA T4", "met"),
    ],
)
def test_verdicts(changes, peer, gpu, expected):
    own = {"right": True, "replay": 5, "floor": 4, "gpu_target": 6, "bytes": 8.54e6}
    own |= {"to_host": 20, "host_target": 25, "inputs": [{"shape": [1, 2160, 3840, 1]}]}
    row = run.Row(own | changes, {"NPP": peer_timing.Timing(peer, True)})
    assert run.gpu_verdict(row, gpu) == expected


@pytest.mark.parametrize(
    ("operation", "timed"),
    [("integral", {"torch", "compiled"}), ("compact", {"torch"}), ("preprocess", {"torch"})],
)
def test_some_peers_are_only_timed_eagerly(monkeypatch, operation, timed):
    for name in ("time_eager", "time_compiled"):
        monkeypatch.setattr(run, name, lambda *_: peer_timing.Timing(1, True))
    row = run.Row({"operation": operation})
    run.add_torch(row, peer_timing.Case([], [], {}, 1, 0), None, compiles=True)
    assert set(row.peers) == timed
