"""Detection against OpenCV 4, and against its stored answers."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import visum
from cascade_support import INSTALLED, new_format, random_stages
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from python_support import assert_same, noise

cv2 = pytest.importorskip("cv2")

ON_STANDIN = os.environ.get("VISUM_TEST_DEVICES") == "standin"
PHOTO = np.asarray(Image.open(Path(__file__).parents[2] / "examples/astronaut.png"))
FACE = np.ascontiguousarray(PHOTO[30:210:2, 130:330:2])
GRAY_FACE = cv2.cvtColor(FACE, cv2.COLOR_RGB2GRAY)


@pytest.fixture(scope="module")
def classifier():
    if not hasattr(cv2, "CascadeClassifier"):
        pytest.skip("this OpenCV has no cascades")
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # which fixes its order
    yield lambda path: cv2.CascadeClassifier(str(path))
    cv2.setNumThreads(threads)


@pytest.fixture(scope="module")
def faces():
    return visum.Cascade("frontalface_default")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """It passes about one window in a hundred."""
    path = tmp_path_factory.mktemp("cascade") / "sample.xml"
    path.write_text(new_format(random_stages(0, (12, 9)), (12, 9)))
    return visum.Cascade(path)


def as_boxes(found):
    return np.array(found, np.int32).reshape(-1, 4)


@pytest.mark.parametrize("path", INSTALLED, ids=lambda path: path.stem)
def test_every_installed_cascade_finds_opencvs_boxes(device, classifier, path):
    image = GRAY_FACE if ON_STANDIN else cv2.cvtColor(PHOTO[:300], cv2.COLOR_RGB2GRAY)
    ours, theirs = visum.Cascade(path), classifier(path)
    for neighbors in (0, 2):
        expected = theirs.detectMultiScale(image, 1.2, neighbors)
        assert_same(ours.detect(image, 1.2, neighbors, device=device), as_boxes(expected))


sizes = st.tuples(st.integers(0, 50), st.integers(0, 50))


@given(
    st.tuples(st.integers(1, 70), st.integers(1, 150)),
    st.sampled_from([1.05, 1.1, 1.2, 1.5, 2, 3.3]),
    st.integers(0, 3),
    sizes,
    sizes,
)
def test_any_size_and_option_gives_opencvs_boxes(
    device, classifier, sample, shape, factor, neighbors, least, more
):
    image = PHOTO[100:, 200:, 1][: shape[0], : shape[1]]
    most = (least[0] + more[0], least[1] + more[1]) if more[0] % 2 else (0, 0)
    expected = classifier(sample.path).detectMultiScale(image, factor, neighbors, 0, least, most)
    found = sample.detect(image, factor, neighbors, least, most, device=device)
    assert_same(found, as_boxes(expected))


def test_a_target_between_whole_scales_is_found(device, faces):
    image = np.full((35, 35), 128, np.uint8)
    image[:] = visum.resize(GRAY_FACE[18:66, 23:71], (35, 35), "area")
    assert [0, 0, 35, 35] in faces.detect(image, 1.2, 0, device=device).tolist()


def test_neighbors_and_scores_are_opencvs(device, classifier, faces):
    boxes, neighbors, scores = faces.detect(
        GRAY_FACE, return_neighbors=True, return_scores=True, device=device
    )
    expected, counts = classifier(faces.path).detectMultiScale2(GRAY_FACE)
    assert_same(boxes, expected)
    assert_same(neighbors, counts.ravel())
    weights = classifier(faces.path).detectMultiScale3(GRAY_FACE, outputRejectLevels=True)[2]
    assert_same(scores, weights.ravel().astype(np.float32))


def test_largest_is_the_first_of_the_greatest_area(device, sample):
    image = noise(np.uint8, 60, 90)
    every = sample.detect(image, min_neighbors=1)
    best = np.argmax(every[:, 2] * every[:, 3])
    assert best > 0
    assert_same(sample.detect(image, min_neighbors=1, largest=True, device=device), every[[best]])


def test_colour_and_depth_give_the_boxes_of_gray(device, sample):
    expected = sample.detect(GRAY_FACE, 1.5, 0)
    opaque = np.full_like(GRAY_FACE, 255)
    for image, options in [
        (FACE, {}),
        (Image.fromarray(FACE), {}),
        (FACE[..., ::-1], {"order": "bgr"}),
        (np.dstack([FACE, opaque]), {}),
        (np.dstack([GRAY_FACE, opaque]), {}),
        (FACE.transpose(2, 0, 1).copy(), {"layout": "chw"}),
        (GRAY_FACE.astype(np.uint16) * 257, {}),
        (FACE.astype(np.uint16) * 257, {}),
    ]:
        assert_same(sample.detect(image, 1.5, 0, device=device, **options), expected)


def test_results_lie_with_the_image_even_if_empty(device, faces):
    batch = np.stack([GRAY_FACE, np.zeros_like(GRAY_FACE)])
    found = faces.detect(visum.Image(batch).to(device), 1.3, 1, layout="nhw")
    assert [(each.device, each.shape) for each in found] == [(device, (1, 4)), (device, (0, 4))]
    for boxes, image in zip(found, batch, strict=True):
        assert_same(boxes, faces.detect(image, 1.3, 1))


def test_a_capacity_pads_or_cuts_and_gives_the_true_count(device, sample):
    every = sample.detect(GRAY_FACE, 1.5, 0)
    for capacity in (5, len(every) + 5):
        boxes, count = sample.detect(GRAY_FACE, 1.5, 0, capacity=capacity, device=device)
        assert count == len(every) > 5
        assert_same(boxes, np.pad(every, ((0, 5), (0, 0)))[:capacity])


def test_long_lists_are_whole_and_absurd_ones_are_refused(place):
    text = new_format(random_stages(0, (12, 9))[:1], (12, 9)).replace(">0.1<", ">-9<")
    anything = visum.Cascade.from_bytes(text.encode())
    found = anything.detect(noise(np.uint8, 407, 410), 2, 0, max_size=12, device=place)
    assert found.tolist() == [[x, y, 12, 9] for y in range(0, 399, 2) for x in range(0, 399, 2)]
    with pytest.raises(ValueError, match="too many windows"):
        anything.detect(noise(np.uint8, 600, 600), device=place)


def test_threads_share_a_cascade(device, sample):
    images = [noise(np.uint8, 14 + i, 30 - i, seed=i) for i in range(8)]
    expected = [sample.detect(image, 1.2, 0).tolist() for image in images]
    shared = visum.Cascade(sample.path)

    def repeat(image):
        stream = visum.Stream(device)
        rounds = range(3 if ON_STANDIN else 200)
        return [shared.detect(image, 1.2, 0, stream=stream).tolist() for _ in rounds]

    with ThreadPoolExecutor(8) as pool:
        for results, alone in zip(pool.map(repeat, images), expected, strict=True):
            assert all(result == alone for result in results)
    assert any(expected)


@pytest.mark.parametrize(
    ("image", "options", "error", "cause"),
    [
        (GRAY_FACE.astype("f4"), {}, TypeError, "f32"),
        (GRAY_FACE, {"scale_factor": 1}, ValueError, "scale_factor"),
        (GRAY_FACE, {"min_neighbors": -1}, ValueError, "min_neighbors"),
        (GRAY_FACE, {"min_size": 50, "max_size": 40}, ValueError, "min_size is 50x50"),
        (GRAY_FACE, {"capacity": 0}, ValueError, "capacity"),
        (None, {}, TypeError, "needs an array as 'image'"),
    ],
)
def test_bad_arguments_are_named(faces, image, options, error, cause):
    with pytest.raises(error, match=cause):
        faces.detect(image, **options)


def test_the_stored_answers_of_opencv(place, data_dir):
    answers = [json.loads(path.read_text()) for path in (data_dir / "faces").glob("*.json")]
    assert answers
    for stored in answers:
        image = np.asarray(Image.open(data_dir / "faces" / stored["image"]))
        for name, expected in stored["cascades"].items():
            own = data_dir / "cascades" / name
            cascade = visum.Cascade(own if own.exists() else name)
            for key, neighbors in ("boxes", 3), ("raw", 0):
                found = cascade.detect(image, 1.1, neighbors, device=place)
                assert sorted(found.tolist()) == expected[key], (stored["image"], name, key)
