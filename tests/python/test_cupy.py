"""CuPy, where it is installed."""

import pytest
import visum
from python_support import SMALL, assert_same, picture

cupy = pytest.importorskip("cupy")

SPIN = """extern "C" __global__ void spin(long long cycles)
{ for (long long start = clock64(); clock64() - start < cycles;); }"""


def test_an_array_in_gives_an_array_out(real_gpu):
    array = picture(9, 12, 3)
    result = visum.nlmeans(cupy.asarray(array)[::-1, :, ::-1], **SMALL)
    assert type(result) is cupy.ndarray
    assert_same(result.get(), visum.nlmeans(array[::-1, :, ::-1], **SMALL))
    mask = cupy.asarray(array[..., 0] > 70)
    mean = visum.mean_stddev(cupy.asarray(array), mask).mean
    assert_same(mean.get(), visum.mean_stddev(array, mask.get()).mean)


def test_images_and_arrays_share_memory(real_gpu):
    image = visum.Image(picture(3, 4)).to(real_gpu)
    by_interface, by_dlpack = cupy.asarray(image), cupy.from_dlpack(image)
    assert by_interface.data.ptr == by_dlpack.data.ptr == image.__cuda_array_interface__["data"][0]
    del image
    assert_same(by_dlpack.get(), picture(3, 4))


def test_work_is_queued_on_the_current_stream(real_gpu, no_collection):
    """More streams come and go than visum keeps."""
    spin, array = cupy.RawKernel(SPIN, "spin"), cupy.zeros((10, 10), "f4")
    for turn in range(20):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            spin((1,), (1,), (cupy.int64(200_000_000 if turn in (1, 19) else 100_000),))
            array.fill(turn + 1)  # not 0, or CuPy would load its kernel in the next turn, and wait
            mean = visum.mean_stddev(visum.copy(array)).mean
            assert turn not in (1, 19) or not stream.done
            assert mean.get().tolist() == [turn + 1]


def test_an_input_outlives_its_name(real_gpu):
    spin, source = cupy.RawKernel(SPIN, "spin"), cupy.full((10, 10), 5, "f4")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (cupy.int64(200_000_000),))
        mean = visum.mean_stddev(source).mean
    del source
    others = [cupy.full((10, 10), 9, "f4") for _ in range(8)]
    visum.synchronize()
    assert (mean.get().tolist(), len(others)) == ([5], 8)
