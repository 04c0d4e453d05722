"""Arrays that speak only DLPack or the CUDA array interface, and how long they are kept."""

import ctypes
import gc
import sys
import time
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import visum
from python_support import SMALL, assert_same, picture


class Versioned:
    def __init__(self, array):
        self.array = array
        self.streams = []

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream, max_version=max_version)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Unversioned(Versioned):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class WithNamespace(Versioned):
    def __array_namespace__(self):
        return SimpleNamespace(from_dlpack=WithNamespace)


class CudaArray:
    def __init__(self, image, **changes):
        self.image = image
        self.__cuda_array_interface__ = image.__cuda_array_interface__ | changes


@pytest.mark.parametrize("kind", [Versioned, Unversioned])
def test_dlpack_in_and_out(device, kind):
    array = picture(9, 12, 3, dtype="f4")
    image = visum.Image(array).to(device)
    result = visum.nlmeans(kind(image[::-1, 1:]), **SMALL)
    assert (type(result), result.device) == (visum.Image, device)
    assert_same(result, visum.nlmeans(array[::-1, 1:], **SMALL))
    out = kind(visum.Image.empty(array.shape, "f4", device))
    assert visum.copy(image, out=out) is out
    assert_same(out.array, array)


def test_a_result_is_of_the_kind_that_went_in(device):
    result = visum.copy(WithNamespace(visum.Image(picture(3, 4)).to(device)))
    assert isinstance(result, WithNamespace)
    assert_same(result.array, picture(3, 4))


def test_a_producer_is_told_the_stream(gpu):
    array, stream = Versioned(visum.Image(picture(3, 4)).to(gpu)), visum.Stream(gpu)
    for given in (stream, stream.handle, 0, 1):
        assert_same(visum.copy(array, stream=given), picture(3, 4))
    assert array.streams == [stream.handle, stream.handle, 1, 1]


def test_an_export_can_be_a_copy_on_the_host(gpu):
    image = visum.Image(picture(3, 4)).to(gpu)
    assert_same(np.from_dlpack(image, device="cpu"), picture(3, 4))
    with pytest.raises(BufferError):
        np.from_dlpack(image, device="cpu", copy=False)


def test_the_cuda_array_interface(gpu):
    array, stream = picture(9, 12, 3, dtype="u2"), visum.Stream(gpu)
    image = visum.Image(array).to(gpu, stream=stream)
    assert image.__cuda_array_interface__["stream"] == stream.handle
    expected = visum.nlmeans(array[:, ::-1], **SMALL)
    assert_same(visum.nlmeans(CudaArray(image[:, ::-1]), **SMALL), expected)
    assert_same(visum.copy(CudaArray(image, strides=None, stream=None)), array)
    assert not hasattr(image.to("cpu"), "__cuda_array_interface__")


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"typestr": "<c8"}, TypeError, "<c8"),
        ({"typestr": ">u2"}, TypeError, ">u2"),
        ({"strides": (1,)}, ValueError, "2 sizes but 1 strides"),
        ({"shape": (3, -4)}, ValueError, "negative"),
        ({"shape": (3, 0)}, ValueError, "empty"),
        ({"shape": (1,) * 5}, ValueError, "5 dimensions"),
        ({"data": 7}, TypeError, "must be a dict with"),
        ({"mask": 7}, TypeError, "no mask"),
        ({"data": (id(0), False)}, ValueError, "the driver does not know"),
    ],
)
def test_a_bad_cuda_array_interface_is_named(gpu, changes, error, words):
    with pytest.raises(error, match=words):
        visum.copy(CudaArray(visum.Image(picture(3, 4)).to(gpu), **changes))


def test_bad_producers_are_named():
    class Elsewhere(Versioned):
        def __dlpack_device__(self):
            return (10, 0)

    class NoCapsule(Versioned):
        def __dlpack__(self, **options):
            return "capsule"

    with pytest.raises(ValueError, match=r"DLPack device \(10, 0\)"):
        visum.copy(Elsewhere(picture(3, 4)))
    with pytest.raises(TypeError, match="no unused DLPack capsule"):
        visum.copy(NoCapsule(picture(3, 4)))
    with pytest.raises(TypeError, match="DLPack type 5"):
        visum.copy(Versioned(picture(3, 4, dtype="c8")))
    with pytest.raises(TypeError, match="cannot be shared"):
        visum.copy(Versioned(picture(3, 4, dtype=">u2")))


def test_a_later_major_version_is_deleted_and_refused():
    class Future(Versioned):
        def __dlpack__(self, **options):
            capsule = super().__dlpack__(**options)
            pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
                ("PyCapsule_GetPointer", ctypes.pythonapi)
            )
            ctypes.c_uint32.from_address(pointer_of(capsule, b"dltensor_versioned")).value = 2
            return capsule

    array = picture(3, 4)
    references = sys.getrefcount(array)
    with pytest.raises(TypeError, match="speaks DLPack 2"):
        visum.copy(Future(array))
    assert sys.getrefcount(array) == references


def test_each_deleter_runs_once():
    """NumPy's deleter drops one reference to the array."""
    array = picture(3, 4)
    references, blocks = sys.getrefcount(array), sys.getallocatedblocks()
    for _ in range(50_000):
        images = visum.Image(Versioned(array)), visum.Image(Unversioned(array))
        assert sys.getrefcount(array) == references + 2
        images[0].__dlpack__()
        del images
    assert sys.getrefcount(array) == references
    assert sys.getallocatedblocks() - blocks < 1000


def test_an_input_lives_until_its_work_is_done(gpu):
    """On the stand-in, work runs only at the wait, and would then read freed memory."""
    array = picture(40, 40)
    foreign = CudaArray(visum.Image(array).to(gpu))
    alive = weakref.ref(foreign)
    result = visum.nlmeans(foreign, stream=visum.Stream(gpu), **SMALL)
    del foreign
    gc.collect()
    assert_same(result, visum.nlmeans(array, **SMALL))
    for _ in range(1000):
        if alive() is None:
            break
        time.sleep(0.01)
    assert alive() is None


def test_inputs_do_not_pile_up(gpu):
    image, out = visum.Image(picture(2, 2)).to(gpu), visum.Image.empty((2, 2), "u1", gpu)
    alive = weakref.WeakSet()
    for _ in range(5000):
        foreign = CudaArray(image)
        alive.add(foreign)
        visum.copy(foreign, out=out)
    assert len(alive) < 1500
    visum.synchronize()
    assert list(alive) == [foreign]
