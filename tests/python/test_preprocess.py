"""preprocess, against the operations that define it."""

import numpy as np
import pytest
import visum
from python_support import assert_same, noise

NORMALISING = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def mixed(count):
    return [noise("u1", 9 + 7 * i % 40, 11 + 5 * i % 60, 3, seed=i) for i in range(count)]


def by_steps(image, size=(16, 12), **options):
    return visum.to_tensor(visum.resize(image, size, antialias=True), **options)


@pytest.mark.parametrize("count", [1, 3, 70])
def test_a_list_of_any_sizes_gives_one_tensor(device, count):
    images = mixed(count)
    expected = np.stack([by_steps(image[..., ::-1], **NORMALISING) for image in images])
    result = visum.preprocess(images, (16, 12), order=[2, 1, 0], **NORMALISING, device=device)
    assert_same(result, expected)


def test_a_list_may_lie_on_a_gpu_and_hold_batches(gpu):
    images = [*mixed(40), noise("u1", 2, 20, 30, 3)]
    result = visum.preprocess(tuple(visum.Image(i).to(gpu) for i in images), (16, 12), dtype="f16")
    assert_same(result.to("cpu"), visum.preprocess(images, (16, 12), dtype="f16"))
    assert result.shape == (42, 3, 12, 16)


def test_boxes_are_cut_to_the_image(device):
    image, boxes = noise("u1", 40, 60, 3), np.array([[3, 5, 20, 30], [50, -4, 30, 14]])
    expected = np.stack([by_steps(image[5:35, 3:23]), by_steps(image[:10, 50:])])
    assert_same(visum.preprocess(image, (16, 12), boxes=boxes, device=device), expected)


def test_nv12_gives_what_its_colours_give(device):
    sizes = [(21, 35), (30, 18)]
    lumas = [noise("u1", *size) for size in sizes]
    chromas = [noise("u1", (h + 1) // 2, (w + 1) // 2, 2, seed=1) for h, w in sizes]
    colours = [
        visum.nv12_to_rgb(y, uv, matrix="bt709") for y, uv in zip(lumas, chromas, strict=True)
    ]
    result = visum.preprocess(lumas, (16, 12), chroma=chromas, matrix="bt709", device=device)
    assert_same(result, visum.preprocess(colours, (16, 12)))


def test_a_letterbox_and_a_crop_keep_the_shape(device):
    image = noise("u1", 20, 40, 3)
    boxed = np.full((16, 16, 3), 114, "u1")
    boxed[4:12] = visum.resize(image, (16, 8), antialias=True)
    result = visum.preprocess(image, 16, fit="letterbox", value=114, device=device)
    assert_same(result[0], visum.to_tensor(boxed))
    result = visum.preprocess(image, 16, fit="crop", device=device)
    assert_same(result[0], by_steps(image, (32, 16))[..., 8:24])


def test_it_is_within_a_level_of_torchvision():
    torch = pytest.importorskip("torch")
    functional = pytest.importorskip("torchvision.transforms.v2.functional")
    image = noise("u1", 90, 160, 3)
    expected = functional.resize(torch.from_numpy(image).permute(2, 0, 1), [24, 32]).numpy()
    assert np.abs(visum.preprocess(image, (32, 24), scale=1)[0] - expected).max() <= 1


@pytest.mark.parametrize(
    ("images", "options", "words"),
    [
        ([], {}, "list of 0"),
        ([*mixed(2), noise("u1", 5, 5)], {}, "source 2.*channels must match"),
        (mixed(2), {"boxes": [[0, 0, 5, 5]]}, "boxes are for one image"),
        (mixed(1)[0], {"boxes": [[0, 0, 5, 5], [99, 0, 5, 5]]}, "box 1 holds no pixel"),
        ([noise("u1", 4, 4)] * 2, {"chroma": [noise("u1", 2, 2, 2)]}, "list of 2 arrays"),
        (mixed(2), {"out": np.empty((3, 3, 8, 8), "f4")}, r"must be \(2, 3, 8, 8\)"),
    ],
)
def test_a_bad_list_is_named(images, options, words):
    with pytest.raises(ValueError, match=words):
        visum.preprocess(images, 8, **options)
