"""visum.Image and visum.Stream."""

import copy
import pickle

import numpy as np
import pytest
import visum
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from python_support import SMALL, assert_same, picture


def test_an_image_shares_the_memory_of_its_array():
    array = picture(5, 7, 3)[::-1, 1:]
    image = visum.Image(array)
    assert (image.shape, image.dtype, image.device) == ((5, 6, 3), np.uint8, "cpu")
    assert image.to("cpu") is image
    for view in (image.numpy(), np.asarray(image), np.from_dlpack(image)):
        assert (view.ctypes.data, view.strides) == (array.ctypes.data, array.strides)
    assert not np.shares_memory(np.array(image), array)
    assert not np.shares_memory(np.from_dlpack(image, copy=True), array)


def test_a_read_only_array_stays_so():
    image = visum.Image(np.broadcast_to(picture(4), (3, 4)))
    assert not image.numpy().flags.writeable
    assert not np.from_dlpack(image).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        image.__dlpack__()
    with pytest.raises(ValueError, match="read-only"):
        visum.copy(picture(3, 4), out=image)


def test_a_plain_buffer_needs_a_dense_image():
    array = picture(4, 6)
    assert b"".join([visum.Image(array)]) == array.tobytes()
    with pytest.raises(TypeError):
        b"".join([visum.Image(array[:, ::2])])


def test_results_are_images_that_stay_on_the_device(device):
    array = picture(12, 20, 3)
    image = visum.Image(array).to(device)
    result = visum.nlmeans(image, **SMALL)
    mean, stddev = visum.mean_stddev(result)
    assert {(type(each), each.device) for each in (result, mean, stddev)} == {(visum.Image, device)}
    expected = visum.nlmeans(array, **SMALL)
    assert_same(result, expected)
    assert mean.tolist() == [float(each) for each in mean] == list(expected.mean(axis=(0, 1)))
    assert str(mean.tolist()) in repr(mean)
    assert repr(result) == f"visum.Image(shape=(12, 20, 3), dtype=uint8, device='{device}')"
    assert float(visum.estimate_noise(image)) == visum.estimate_noise(array)
    assert not visum.estimate_noise(visum.Image(array * 0).to(device))


@given(basic_indices((3, 4, 5, 2), allow_newaxis=False), st.sampled_from(["u1", "f8"]))
def test_indexing_is_numpys(device, key, dtype):
    array = picture(3, 4, 5, 2, dtype=dtype)
    image = visum.Image(array).to(device)
    assert_same(image[key], array[key])


@pytest.mark.parametrize("key", [3, -4, (0, 0, 0), (..., ..., 0, 0), 1 << 70])
def test_a_bad_index_is_refused(key):
    with pytest.raises(IndexError):
        visum.Image(picture(3, 3))[key]


def test_a_crop_is_written_in_place(device):
    expected = picture(9, 9)
    canvas = visum.Image(expected.copy()).to(device)
    visum.nlmeans(canvas[:4], out=canvas[5:], **SMALL)
    expected[5:] = visum.nlmeans(expected[:4], **SMALL)
    assert_same(canvas, expected)


@pytest.mark.parametrize("dtype", ["u1", "?", "f2", "i8"])
def test_images_and_streams_pickle(device, dtype):
    array = picture(4, 6, 2, dtype=dtype)
    image = visum.Image(array).to(device)[::-1, 1:]
    for twin in (pickle.loads(pickle.dumps(image)), copy.deepcopy(image)):
        assert twin.device == device
        assert_same(twin, array[::-1, 1:])
    assert pickle.loads(pickle.dumps(visum.Stream(device))).device == device


def test_a_stored_pickle_loads():
    stored = (
        b"cbuiltins\ngetattr\n(cvisum\nImage\nV_from_bytes\ntR"
        b"(C\x04\x01\x00\x02\x01(I1\nI2\ntVuint16\nVcpu\ntR."
    )
    assert pickle.loads(stored).tolist() == [[1, 258]]


def test_empty_images(device):
    image = visum.Image.empty((2, 3), "bfloat16", device)
    assert (image.shape, image.dtype, image.device) == ((2, 3), "bfloat16", device)
    assert pickle.loads(pickle.dumps(image)).dtype == "bfloat16"
    with pytest.raises(TypeError, match="NumPy has no bfloat16"):
        image.numpy()
    with pytest.raises(TypeError, match="complex64"):
        visum.Image.empty((2, 3), np.complex64, device)
    with pytest.raises(ValueError, match="size -1"):
        visum.Image.empty((2, -1), np.uint8, device)
    for side in (1 << 24, 1 << 40):
        with pytest.raises(MemoryError):
            visum.Image.empty((side, side), np.uint8, device)


def test_an_image_is_ordered_from_stream_to_stream(device):
    array = picture(30, 40)
    streams = [visum.Stream(device) for _ in range(3)]
    image = visum.Image(array).to(device, stream=streams[0])
    for stream in streams[1:] + [None] + streams:
        image = visum.nlmeans(image, stream=stream, **SMALL)
        array = visum.nlmeans(array, **SMALL)
    out = visum.Image.empty(array.shape, array.dtype, device)
    visum.copy(image, out=out, stream=streams[1])
    del image, streams, stream
    assert_same(out, array)


def test_streams_wait_and_trim(device):
    stream, other = visum.Stream(device), visum.Stream(device)
    assert_same(visum.nlmeans(picture(9, 9), stream=stream), visum.nlmeans(picture(9, 9)))
    other.wait(stream)
    visum.Stream("cpu").wait(other)
    stream.trim()
    assert repr(stream) == f"visum.Stream('{device}')"
    assert (stream.handle == 0) == (device == "cpu")


def test_nothing_moves_unless_a_device_is_named(gpu):
    array, mask = picture(6, 8), picture(6, 8) > 60
    image = visum.Image(array).to(gpu)
    with pytest.raises(ValueError, match="mask is on the CPU, but image is not"):
        visum.mean_stddev(image, mask)
    with pytest.raises(ValueError, match="out is on a GPU, but image is not"):
        visum.copy(array, out=image)
    for device in ("cuda", "auto", gpu, "cpu"):
        mean = visum.mean_stddev(image, mask, device=device).mean
        assert (mean.device, mean.tolist()) == (gpu, [array[mask].mean()])
        assert_same(visum.nlmeans(image, device=device, **SMALL), visum.nlmeans(array, **SMALL))
    assert_same(visum.copy(array[::-1], out=image, device="cuda"), array[::-1])
    with pytest.raises(ValueError, match="the stream is on another"):
        visum.copy(array, device="cpu", stream=visum.Stream(gpu))
    with pytest.raises(ValueError, match="no copy"):
        np.asarray(image, copy=False)


def test_two_gpus(gpu):
    if len(visum.devices()) < 3:
        pytest.skip("there is one GPU")
    first = visum.Image(picture(6, 8)).to(gpu)
    second = first.to("cuda:1")
    assert visum.copy(second, device="cuda").device == "cuda:1"
    assert_same(second, picture(6, 8))
    with pytest.raises(ValueError, match="mask is on cuda:1, but the work is on cuda:0"):
        visum.mean_stddev(first, second)
    with pytest.raises(ValueError, match="the arrays are on another"):
        visum.copy(first, device="cuda:1")
