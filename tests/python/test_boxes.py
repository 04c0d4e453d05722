"""Grouping, suppressing and drawing boxes."""

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same, noise

cv2 = pytest.importorskip("cv2")

seeds = st.integers(0, 2**32)


def clustered(seed, count, extent=200):
    random = np.random.default_rng(seed)
    sides = random.uniform(5, 80, (count // 6 + 1, 1))
    means = np.hstack([random.uniform(-20, extent, (len(sides), 2)), sides, sides])
    chosen = means[random.integers(0, len(means), count)]
    return (chosen + chosen[:, 2:3] * random.uniform(0, 0.25, (count, 4))).astype(np.int32)


def test_grouping_at_each_threshold(device):
    boxes = [(10, 10, 20, 20), (12, 10, 20, 20), (100, 100, 20, 20)]
    found = [visum.group_rectangles(boxes, t, 0.2, device=device) for t in range(3)]
    assert [(groups.tolist(), weights.tolist()) for groups, weights in found] == [
        ([list(box) for box in boxes], [1, 1, 1]),
        ([[11, 10, 20, 20]], [2]),
        ([], []),
    ]


@pytest.mark.skipif(not hasattr(cv2, "groupRectangles"), reason="this OpenCV lacks it")
@given(seeds, st.integers(1, 300), st.integers(1, 4), st.sampled_from([0, 0.05, 0.2, 0.5, 1.5]))
def test_groups_are_opencvs(device, seed, count, threshold, eps):
    boxes = clustered(seed, count)
    expected, counts = cv2.groupRectangles(boxes.tolist(), threshold, eps)
    groups, weights = visum.group_rectangles(boxes, threshold, eps, device=device)
    assert groups.tolist() == np.reshape(expected, (-1, 4)).tolist()
    assert weights.tolist() == np.ravel(counts).tolist()


def test_a_hundred_thousand_boxes(place):
    """Apart, all alike, and in one chain."""
    index = np.arange(100_000)
    grid = np.stack(np.broadcast_arrays(index // 2 % 250 * 30, index // 500 * 30, 20, 20), 1)
    groups, weights = visum.group_rectangles(grid, device=place)
    assert_same(groups, grid[::2].astype(np.int32))
    assert set(weights.tolist()) == {2}
    for x in (index % 2 * 2, index * 2):
        boxes = np.stack(np.broadcast_arrays(x, 0, 20, 20), 1)
        groups, weights = visum.group_rectangles(boxes, device=place)
        assert (groups.tolist(), weights.tolist()) == ([[x.mean(), 0, 20, 20]], [100_000])


@given(seeds, st.integers(1, 200), st.sampled_from([0, 0.3, 0.45, 0.7]))
def test_suppression_is_opencvs(device, seed, count, threshold):
    boxes = clustered(seed, count) + noise(np.float64, count, 4, seed=seed)
    scores = (noise(np.float32, count, seed=seed) * 20).round() + 1  # with ties
    labels = np.arange(count) % 3
    options = {"min_score": 4.5, "device": device}
    expected = list(cv2.dnn.NMSBoxes(boxes, scores, 4.5, threshold))
    assert visum.non_max_suppression(boxes, scores, threshold, **options).tolist() == expected
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    kept = visum.non_max_suppression(
        corners, scores, threshold, labels=labels, format="xyxy", **options
    )
    apart = boxes + labels[:, None] * [1000, 0, 0, 0]
    assert kept.tolist() == list(cv2.dnn.NMSBoxes(apart, scores, 4.5, threshold))


@pytest.mark.parametrize("count", [1025, 17_000])
def test_suppressing_a_chain_keeps_every_other_box(place, count):
    """Each overlaps only its neighbours, so its fate hangs on all that score better."""
    rank = np.random.default_rng(0).permutation(count)
    boxes = np.stack(np.broadcast_arrays(rank * 6, 0, 10, 10), 1)
    kept = visum.non_max_suppression(boxes, -rank.astype(np.float32), 0.1, device=place)
    assert rank[kept].tolist() == list(range(0, count, 2))


@pytest.mark.parametrize("empty", [[], (), np.zeros((0, 4), "f4"), np.array([])])
def test_no_boxes_give_none(device, empty):
    groups, weights = visum.group_rectangles(empty, device=device)
    assert (groups.shape, weights.shape) == ((0, 4), (0,))
    assert visum.non_max_suppression(empty, [], labels=[], device=device).shape == (0,)
    image = noise(np.uint8, 5, 6)
    assert_same(visum.draw_rectangles(image, empty, device=device), image)


def test_a_batch_of_lists_gives_a_list(device):
    lists = [clustered(1, 40), clustered(2, 9), np.zeros((0, 4))]
    groups, _ = visum.group_rectangles(lists, device=device)
    for found, boxes in zip(groups, lists, strict=True):
        assert_same(found, visum.group_rectangles(boxes)[0])


@given(seeds, st.sampled_from([1, -1]), st.sampled_from([1, 3, 4]))
def test_thin_and_filled_boxes_are_opencvs(device, seed, thickness, channels):
    image, color = noise(np.uint8, 70, 90, channels), (9, 200, 77, 31)[:channels]
    boxes, expected = clustered(seed, 7, 80), image.copy()
    for box in boxes.tolist():
        cv2.rectangle(expected, box, color, thickness)
    assert_same(visum.draw_rectangles(image, boxes, color, thickness, device=device), expected)


def test_a_thick_line_straddles_the_edge(device):
    expected = np.zeros((20, 30, 4), np.uint16)
    expected[4:16, :13] = (0, 65535, 0, 65535)
    expected[7:13, 2:10] = 0
    drawn = visum.draw_rectangles(expected * 0, (0, 5, 12, 10), thickness=3, device=device)
    assert_same(drawn, expected)


def test_any_coordinate_is_safe(device):
    boxes = [(np.nan, 0, 5, 5), (0, 0, -3, 4), (-1e30, 1e30, 5, 5), (2, 1, np.inf, 1)]
    drawn = visum.draw_rectangles(np.zeros((3, 5), "f4"), boxes, device=device)
    assert drawn.tolist() == [[0] * 5, [0, 0, 1, 1, 1], [0] * 5]


def test_drawing_in_place_takes_boxes_from_either_side(device):
    frames, lists = noise(np.uint8, 2, 60, 70, 3), [clustered(1, 3, 50), clustered(2, 5, 50)]
    expected = [visum.draw_rectangles(*pair) for pair in zip(frames, lists, strict=True)]
    there = [visum.Image(boxes).to(device) for boxes in lists]
    for boxes in (lists[0], there[0], lists[0].tolist()):
        frame = visum.Image(frames[0].copy()).to(device)
        assert visum.draw_rectangles(frame, boxes, out=frame) is frame
        assert_same(frame, expected[0])
    assert_same(visum.draw_rectangles(visum.Image(frames).to(device), there), np.stack(expected))


BOX, GRAY = [(0, 0, 5, 5)], np.zeros((9, 9), np.uint8)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (visum.group_rectangles, [np.zeros((3, 5))], "rows of 5 numbers"),
        (visum.group_rectangles, [[(1, 2, 3, 4), (1, 2)]], "rows of one length"),
        (visum.group_rectangles, [BOX, 1, -0.1], "eps"),
        (visum.non_max_suppression, [BOX, [1, 2]], "one for each box"),
        (visum.non_max_suppression, [BOX, []], "scores"),
        (visum.draw_rectangles, [GRAY, BOX, (1, 2, 3)], "color"),
        (visum.draw_rectangles, [GRAY, BOX, 1, 0], "thickness is 0"),
    ],
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
