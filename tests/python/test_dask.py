"""visum.dask, on Dask's threads and on a local cluster."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import visum
import visum.dask
from dask.distributed import Client
from flow_support import as_bytes, texture
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from python_support import assert_same

EXAMPLES = Path(__file__).parents[2] / "examples"


def photo(height=70, width=90, channels=3):
    clean = np.atleast_3d(texture(height, width, channels)) * np.linspace(0.2, 1.3, width)[:, None]
    return as_bytes(clean + np.random.default_rng(0).normal(0, 12, clean.shape))


LOCAL = [
    (visum.gaussian_blur, (9,), {}),
    (visum.box_blur, ((3, 14),), {"anchor": (0, 13)}),
    (visum.filter2d, (np.arange(15).reshape(3, 5) / 100,), {}),
    (visum.sobel, (), {"dx": 1, "size": 5}),
    (visum.median_blur, (5,), {}),
    (visum.bilateral, (), {}),
    (visum.morphology, ("open", 5), {}),
    (visum.erode, (3,), {"iterations": 3}),
    (visum.nlmeans, (), {"h": 15, "patch": 3, "search": 7}),
]


@settings(max_examples=100)
@given(
    st.sampled_from(LOCAL),
    st.sampled_from(["constant", "replicate", "reflect", "reflect101", "wrap"]),
    st.tuples(st.integers(1, 45), st.integers(1, 45)),
    st.tuples(st.integers(5, 30), st.integers(5, 30), st.integers(1, 3)),
    st.sampled_from(["u1", "f4"]),
)
def test_chunks_give_the_bytes_of_the_whole(call, border, size, chunks, dtype):
    operation, args, options = call
    image = photo(*size).astype(dtype)
    result = visum.dask.apply(
        operation, da.from_array(image, chunks), *args, border=border, **options
    )
    expected = operation(image, *args, border=border, **options)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_same(result.compute(), expected)


@pytest.mark.parametrize(
    ("layout", "shape"),
    [
        (None, (20, 30)),
        (None, (20, 30, 1)),
        (None, (3, 20, 30, 3)),
        ("nhw", (5, 20, 30)),
        ("chw", (3, 20, 30)),
        ("nchw", (2, 4, 20, 30)),
    ],
)
def test_layouts(layout, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    calls = [(visum.box_blur, (3,)), (visum.in_range, (50, 200))]
    for operation, args in calls:
        result = visum.dask.apply(operation, da.from_array(image, 7), *args, layout=layout)
        assert_same(result.compute(), operation(image, *args, layout=layout))


def test_further_images_masks_tables_and_expressions():
    a, b, mask = photo(), photo()[::-1], photo()[..., 0] > 100
    chunked, table = da.from_array(a, 32), np.arange(256, dtype="u1")[::-1]

    def check(operation, *args, **options):
        whole = [np.asarray(each) if isinstance(each, da.Array) else each for each in args]
        assert_same(
            visum.dask.apply(operation, *args, **options).compute(), operation(*whole, **options)
        )

    check(visum.subtract, chunked, da.from_array(b, 25), mask=mask)
    check(visum.add, chunked, (1, 2, 3))
    check(visum.lut, chunked, table)
    check(visum.convert_color, chunked, "rgb", "gray")
    check(visum.convert_color, chunked[..., 0], "gray", "rgba")
    results = da.compute(*visum.dask.apply("a*k + b, a > b", a=chunked, b=b, k=0.5))
    for result, expected in zip(
        results, visum.evaluate("a*k + b, a > b", a=a, b=b, k=0.5), strict=True
    ):
        assert_same(result, expected)


def gray_but_for_a_corner():
    image = photo(channels=1).repeat(3, axis=2)
    image[:5, :5, 0] = 0
    return image


def with_holes():
    image = photo().astype("f4") + 3
    image[9, 9], image[40, 44] = np.nan, np.inf
    return image


@pytest.mark.parametrize(
    "image",
    [
        photo(),
        photo(channels=4),
        photo(channels=1).repeat(3, 2),
        gray_but_for_a_corner(),
        with_holes(),
    ],
    ids=["colour", "alpha", "gray as rgb", "nearly gray", "not finite"],
)
def test_denoise_has_one_sigma_and_one_range(image):
    chunked = da.from_array(image, (23, 31, -1))
    sigma = visum.dask.estimate_noise(chunked)
    assert sigma == pytest.approx(12, abs=3)
    assert_same(
        visum.dask.apply(visum.denoise, chunked).compute(), visum.denoise(image, sigma=sigma)
    )
    assert_same(
        visum.dask.apply(visum.denoise, chunked, sigma=30).compute(), visum.denoise(image, sigma=30)
    )


@pytest.mark.parametrize(
    ("operation", "options", "words"),
    [
        (visum.equalize_hist, {}, "equalize_hist needs the whole image"),
        (visum.canny, {}, "canny needs the whole"),
        (visum.resize, {"size": 9}, "resize needs the whole"),
        (visum.threshold, {"method": "otsu"}, "threshold needs the whole"),
        (visum.nlmeans_temporal, {}, "nlmeans_temporal needs the whole"),
        (visum.sum, {}, "sum needs the whole"),
        (visum.to_tensor, {}, "to_tensor does not give a pixel for each"),
        (visum.good_features, {}, "good_features' is no local operation"),
        (visum.add, {"b": np.zeros((3, 3), "u1")}, r"b has the shape \(3, 3\)"),
        (visum.median_blur, {"size": 4}, "odd"),
    ],
)
def test_what_cannot_work_is_refused_by_name_at_once(operation, options, words):
    with pytest.raises(ValueError, match=words):
        visum.dask.apply(operation, da.zeros((40, 40), chunks=20, dtype="u1"), **options)


def test_an_expression_that_knows_its_place_is_refused():
    with pytest.raises(ValueError, match="needs the whole image"):
        visum.dask.apply("a + x()", a=da.zeros((40, 40), chunks=20))


@pytest.mark.parametrize("masking", ["none", "some", "all"])
@pytest.mark.parametrize(
    "image",
    [photo(), photo()[..., 0], np.stack([photo()] * 2) // 64, with_holes(), photo()[..., :1] + 1e9],
    ids=["colour", "gray", "batch with ties", "not finite", "far from 0"],
)
def test_statistics_combine(image, masking):
    mask = {"none": None, "some": photo()[..., 1] > 200, "all": np.zeros((70, 90), bool)}[masking]
    calls = [(name, {}) for name in ("sum", "count_nonzero", "mean_stddev", "min_max")]
    calls += [
        ("histogram", {"bins": 7, "high": 200}),
        *[("norm", {"kind": k}) for k in ("l1", "l2", "inf")],
    ]
    for name, options in calls:
        result = getattr(visum.dask, name)(da.from_array(image, 40), mask=mask, **options).compute()
        expected = getattr(visum, name)(image, mask=mask, **options)
        pairs = (
            zip(result, expected, strict=True)
            if isinstance(expected, tuple)
            else [(result, expected)]
        )
        for found, true in pairs:
            tolerance = 1e-8 if name == "mean_stddev" else 1e-13
            np.testing.assert_allclose(found, true, tolerance, err_msg=name, strict=True)


def die_once(chunk, marker, block_id=None):
    if block_id == (1, 1, 0) and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return chunk


def test_workers_keep_to_their_gpus_and_one_may_die(standin, tmp_path, monkeypatch):
    # The series of names that the workers claim is then this test's own.
    environment = standin(GPUS=2) | {"CUDA_VISIBLE_DEVICES": f"0,1,{os.getpid()}"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    image, marker = photo(48, 60), tmp_path / "died"
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        before = client.run(visum.dask.own_device)
        chunks = da.from_array(image, (16, 20, 3))
        chunks = chunks.map_blocks(die_once, marker, meta=chunks)
        result = visum.dask.apply(visum.median_blur, chunks, 3, device="cuda").compute()
        client.wait_for_workers(2)
        after = client.run(visum.dask.own_device)
    assert_same(result, visum.median_blur(image, 3))
    assert marker.exists()
    assert set(before) != set(after)
    assert sorted(before.values()) == sorted(after.values()) == ["cuda:0", "cuda:1"]


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_gigapixel_example(tmp_path):
    image = np.tile(photo(), (1, 25, 1))
    np.save(tmp_path / "noisy.npy", image)
    result = run_example("gigapixel.py", tmp_path / "noisy.npy", tmp_path / "clean.npy")
    assert result.returncode == 0, result.stderr
    sigma = visum.dask.estimate_noise(da.from_array(image, 2048))
    assert_same(np.load(tmp_path / "clean.npy"), visum.denoise(image, sigma=sigma))


def test_the_example_for_many_files(tmp_path):
    (tmp_path / "in/trip").mkdir(parents=True)
    Image.fromarray(photo()).save(tmp_path / "in/trip/a.png")
    (tmp_path / "in/bad.jpg").write_bytes(b"no photo")
    result = run_example("many_photos.py", tmp_path / "in", tmp_path / "out")
    assert (result.returncode, "bad.jpg: cannot identify" in result.stderr) == (1, True)
    assert_same(np.asarray(Image.open(tmp_path / "out/trip/a.png")), visum.denoise(photo()))
