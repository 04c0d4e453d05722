"""good_features and track_points."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import visum
from flow_support import as_bytes, moving, texture
from python_support import assert_same

PHOTO = cv2.imread(str(Path(__file__).parents[2] / "examples/astronaut.png"), cv2.IMREAD_GRAYSCALE)


def as_set(points):
    return set(map(tuple, np.reshape(points, (-1, 2)).tolist()))


@pytest.mark.parametrize("method", ["shi_tomasi", "harris"])
@pytest.mark.parametrize(("distance", "block"), [(0, 3), (2.5, 2), (10, 3), (31, 7)])
def test_corners_are_opencvs(method, distance, block):
    mask = np.ones_like(PHOTO)
    mask[200:400, :300] = 0
    options = {"mask": mask, "window": block, "method": method, "return_scores": True}
    points, scores = visum.good_features(PHOTO, 300, 0.005, distance, **options)
    expected, qualities = cv2.goodFeaturesToTrackWithQuality(
        PHOTO, 300, 0.005, distance, mask, blockSize=block, useHarrisDetector=method == "harris"
    )
    assert as_set(points) == as_set(expected)
    np.testing.assert_allclose(scores, qualities.ravel(), rtol=1e-3)


def test_a_gpu_chooses_among_thousands_as_the_cpu_does(gpu):
    image = np.random.default_rng(0).integers(0, 256, (200, 260), np.uint8)
    for count, distance in [(5000, 0), (5000, 6), (1100, 3)]:
        found = visum.good_features(image, count, 0, distance, device=gpu)
        assert_same(found, visum.good_features(image, count, 0, distance))
        assert len(found) > 700


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (3, 3), (40, 40)])
def test_a_flat_image_has_no_corners(shape, device):
    flat = np.full(shape, 9, np.uint8)
    points = visum.good_features(flat, device=device)
    assert (points.shape, points.dtype) == ((0, 2), np.float32)
    assert [part.shape for part in visum.track_points(flat, flat, points, device=device)] == [
        (0, 2),
        (0,),
        (0,),
    ]


def test_a_pattern_of_equal_corners_fits():
    board = (np.indices((64, 64)) // 2).sum(axis=0).astype(np.uint8) % 2 * 255
    assert 0 < len(visum.good_features(board, 5000, min_distance=0)) <= 32 * 32


def test_padded_corners_go_straight_to_tracking(device):
    a, b = (visum.Image(frame).to(device) for frame in moving(2, 1))
    points, count = visum.good_features(a, 70, min_distance=15, padded=True)
    moved, tracked, _ = (part.numpy() for part in visum.track_points(a, b, points))
    found = count.tolist()
    assert 10 < tracked.sum() <= found < 70
    assert np.isnan(moved[found:]).all()
    assert not tracked[found:].any()


def test_a_batch_gives_a_list_for_each_image():
    frames = np.stack(moving(3, 0, count=3))
    lists = visum.good_features(frames, layout="nhw")
    for frame, points in zip(frames, lists, strict=True):
        assert_same(points, visum.good_features(frame))
    found = visum.track_points(frames[:2], frames[1:], lists[0], layout="nhw")
    for part, alone in zip(found, visum.track_points(frames[1], frames[2], lists[0]), strict=True):
        assert_same(part[1], alone)


@pytest.mark.parametrize("window", [8, 21, 31])
@pytest.mark.parametrize("motion", [(0.25, -0.5), (17.5, 9.75)])
def test_points_are_followed_to_a_fraction_of_a_pixel(motion, window):
    a, b = moving(*motion, 256, 320)
    points = np.random.default_rng(0).uniform(50, 200, (200, 2))
    moved, tracked, errors = visum.track_points(a, b, points, window=window, check=1)
    assert tracked.dtype == bool
    assert tracked.mean() > 0.95
    assert np.median(np.linalg.norm(moved - points - motion, axis=1)[tracked]) < 0.08
    assert 0 < np.median(errors[tracked]) < 2


def test_they_go_where_opencv_sends_them():
    turned = visum.rotate(PHOTO, 2)
    points = cv2.goodFeaturesToTrack(PHOTO[:, :480], 200, 0.01, 10)
    expected, found, differences = cv2.calcOpticalFlowPyrLK(PHOTO, turned, points, None)
    moved, tracked, errors = visum.track_points(PHOTO, turned, points)
    both = tracked & (found.ravel() == 1)
    assert both.mean() > 0.9
    assert np.percentile(np.linalg.norm(moved - expected[:, 0], axis=1)[both], 90) < 0.02
    assert np.median(abs(errors - differences.ravel())[both]) < 0.02


def test_the_check_loses_points_that_were_covered():
    a, b = moving(2, 0, 128, 192)
    b[:, 96:] = as_bytes(texture(128, 96, seed=5))
    points = np.mgrid[120:170:5, 20:110:5].reshape(2, -1).T
    assert visum.track_points(a, b, points).tracked.mean() > 0.5
    assert visum.track_points(a, b, points, check=0.5).tracked.mean() < 0.2
    assert visum.track_points(a, b, points - (100, 0), check=True).tracked.mean() > 0.95


def test_points_outside_and_on_nothing_are_lost_and_stay(device):
    a, b = moving(6, 0)
    a[:, :30] = b[:, :36] = 90
    points = [
        [-1, 30],
        [50, 64],
        [np.nan, 5],
        [np.inf, 5],
        [1e30, -1e30],
        [8, 30],
        [93, 30],
        [60, 30],
    ]
    moved, tracked, errors = visum.track_points(a, b, points, device=device)
    assert tracked.tolist() == [False] * 7 + [True]
    assert_same(moved[:7], np.float32(points[:7]))
    assert np.isnan(errors[:7]).all()


def test_a_guess_brings_a_far_shift_within_one_level():
    a, b = moving(30, 0)
    found = visum.track_points(a, b, [[30, 30]], initial=[[59, 31]], levels=1, check=0.1)
    assert found.tracked.all()
    np.testing.assert_allclose(found.points, [[60, 30]], atol=0.02)


def test_mistakes_are_named():
    a, b = moving(0, 0)
    with pytest.raises(ValueError, match="points has rows of 3 numbers"):
        visum.track_points(a, b, np.zeros((5, 3)))
    with pytest.raises(ValueError, match="a is 96x64 with 1 channel, but b is 96x9"):
        visum.track_points(a, b[:9], [[1, 1]])
    with pytest.raises(ValueError, match="initial is 2x2 with 1 channel, but points is 2x1"):
        visum.track_points(a, b, [[1, 1]], initial=[[1, 1], [2, 2]])
    with pytest.raises(ValueError, match="window is 33"):
        visum.track_points(a, b, [[1, 1]], window=33)
    with pytest.raises(ValueError, match="max_corners is 0"):
        visum.good_features(a, 0)
