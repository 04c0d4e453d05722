"""visum optical-flow, and files of flows."""

import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from cli_support import CPU, fails, folder, listing, load, strict_json, succeeds  # noqa: F401

PAIR = ("a.png", "b.png", *CPU)


@pytest.fixture(autouse=True)
def frames(folder):  # noqa: F811
    """The second is the first, 3 pixels to the right."""
    photo = cv2.imread(str(Path(__file__).parent.parent / "examples/astronaut.png"))
    cv2.imwrite("a.png", photo[60:160, 170:290])
    cv2.imwrite("b.png", photo[60:160, 167:287])


def true_flow(u=3, v=0):
    return np.full((100, 120, 2), (u, v), np.float32)


def write_kitti(path, flow):
    known = ~np.isnan(flow[..., :1])
    coded = np.dstack([known, np.where(known, flow[..., ::-1] * 64 + 32768, 12345)])
    cv2.imwrite(path, coded.astype(np.uint16))


def test_it_writes_a_flow_in_either_format_or_a_picture(cli):
    for output in [("flow.flo",), ("kitti.png", "--format", "kitti"), ("picture.png",)]:
        assert succeeds(cli("optical-flow", *PAIR, "--method", "brox", "-o", *output)) == b""
    flow = cv2.readOpticalFlow("flow.flo")
    assert abs(flow - true_flow()).mean() < 0.03
    coded = cv2.imread("kitti.png", cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(
        coded, np.dstack([np.ones((100, 120)), np.rint(flow[..., ::-1] * 64) + 32768])
    )
    succeeds(cli("flow-to-color", "flow.flo", "-o", "again.png", *CPU))
    np.testing.assert_array_equal(load("again.png"), load("picture.png"))
    piped = succeeds(cli("optical-flow", *PAIR, "--method=brox", "-o", "-", "--format", "flo"))
    assert piped == Path("flow.flo").read_bytes()


def test_the_error_counts_only_where_the_truth_is_known(cli):
    truth = true_flow(0, 4)
    truth[:50] = np.nan
    write_kitti("truth.png", truth)
    cv2.writeOpticalFlow("truth.flo", np.nan_to_num(truth, nan=1e10))
    report = strict_json(
        succeeds(cli("optical-flow", *PAIR, "--truth", "truth.png", "-o", "f.flo", "--json"))
    )
    expected = np.linalg.norm(cv2.readOpticalFlow("f.flo") - truth, axis=2)[50:].mean()
    assert report["end_point_error"] == pytest.approx(expected, rel=1e-5)
    assert (report["flow"], report["truth"]) == ("f.flo", "truth.png")
    text = succeeds(
        cli("optical-flow", *PAIR, "--truth", "-", input=Path("truth.flo").read_bytes())
    )
    assert text.decode() == f"end_point_error: {report['end_point_error']:.4f}\n"
    write_kitti("nowhere.png", truth * np.nan)
    report = strict_json(succeeds(cli("optical-flow", *PAIR, "--truth", "nowhere.png", "--json")))
    assert report["end_point_error"] is None


def test_operations_take_a_flow_in_either_format(cli):
    write_kitti("flow.png", true_flow())
    cv2.writeOpticalFlow("flow.flo", true_flow())
    succeeds(cli("warp-flow", "b.png", "flow.png", "-o", "back.png", *CPU))
    np.testing.assert_array_equal(load("back.png")[:, :-3], load("a.png")[:, :-3])
    succeeds(cli("splat-flow", "a.png", "flow.flo", "-o", "on.png", *CPU))
    np.testing.assert_array_equal(load("on.png")[:, 3:], load("b.png")[:, 3:])
    succeeds(cli("interpolate-frames", *PAIR, "--t", 1 / 3, "-o", "between.png"))
    assert cv2.PSNR(load("between.png")[:, 4:-4], load("a.png")[:, 3:-5]) > 40


def test_what_is_not_known_stays_so_from_format_to_format(cli):
    flow = np.float32([[[1.5, -2], [1e10, 1e10], [np.nan, 0], [600, 0]]])
    cv2.writeOpticalFlow("in.flo", flow)
    succeeds(cli("copy", "in.flo", "-o", "out.flo", *CPU))
    assert cv2.readOpticalFlow("out.flo").tolist() == [
        [[1.5, -2], [1e10] * 2, [1e10] * 2, [600, 0]]
    ]
    to_kitti = ("copy", "in.flo", "-o", "k.png", "--format", "kitti", *CPU)
    fails(cli(*to_kitti), 1, "cannot hold a motion of 600 pixels", "--allow-loss")
    succeeds(cli(*to_kitti, "--allow-loss"))
    coded = cv2.imread("k.png", cv2.IMREAD_UNCHANGED)[0]
    assert (coded[:, 0].tolist(), coded[3, 2]) == ([1, 0, 0, 1], 65535)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"PIEH\1\0", "ends in its header"),
        (b"PIEH" + struct.pack("<ii", -1, 5), "claims -1x5"),
        (b"PIEH" + struct.pack("<ii", 2**31 - 1, 2**31 - 1), "more than the limit"),
        (b"PIEH" + struct.pack("<ii", 2, 2) + bytes(31), "truncated"),
        (b"PIEH" + struct.pack("<ii", 2, 2) + bytes(40), "not those of 2x2"),
    ],
)
def test_a_damaged_file_is_named(cli, contents, words):
    Path("bad.flo").write_bytes(contents)
    fails(cli("flow-to-color", "bad.flo", "-o", "out.png", *CPU), 1, "bad.flo", words)


def test_mistakes_write_nothing(cli):
    cv2.writeOpticalFlow("small.flo", true_flow()[:9])
    cv2.imwrite("deep.png", cv2.imread("a.png") * np.uint16(200))
    before = listing()
    run = ("optical-flow", *PAIR, "-o", "f.flo")
    fails(cli("optical-flow", "a.png", "in.png", "-o", "f.flo", *CPU), 1, "120x100", "64x48")
    fails(cli(*run, "--truth", "small.flo"), 1, "small.flo", "120x9", "120x100")
    fails(cli(*run, "--truth", "a.png"), 1, "a.png", "is a picture")
    fails(cli(*run, "--initial", "deep.png"), 1, "deep.png", "is a picture")
    fails(cli(*run, "--method", "engine"), 1, "runs on the CPU")
    fails(cli("optical-flow", *PAIR), 2, "needs an output")
    fails(cli("optical-flow", *PAIR, "-o", "-", "--truth", "small.flo"), 2, "standard output")
    fails(cli("copy", "a.png", "-o", "a.flo", *CPU), 1, "holds only a flow")
    assert listing() == before
