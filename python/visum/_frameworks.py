"""What the C module asks about other libraries' arrays and streams. None of them is imported."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy

from . import _visum

Shape = tuple[int, ...]


class Framework:
    """Makes results of the kind of array that went in."""

    def empty(self, like: Any, shape: Shape, dtype: str) -> Any:
        """A new array where `like` is; or None, and then adopt() gets a visum.Image."""
        return None

    def adopt(self, like: Any, image: _visum.Image) -> Any:
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(image)
        return image


class Torch(Framework):
    def __init__(self, torch: Any) -> None:
        self.torch = torch

    def empty(self, like: Any, shape: Shape, dtype: str) -> Any:
        try:
            return like.new_empty(shape, dtype=getattr(self.torch, dtype))
        except RuntimeError as error:
            if "memory" in str(error):
                raise MemoryError(str(error)) from error
            raise

    def current_stream(self, gpu: int) -> tuple[int, object]:
        stream = self.torch.cuda.current_stream(gpu)
        return stream.cuda_stream, stream


class CuPy(Framework):
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy

    def empty(self, like: Any, shape: Shape, dtype: str) -> Any:
        with like.device:
            return self.cupy.empty(shape, dtype)

    def current_stream(self, gpu: int) -> tuple[int, object]:
        stream = self.cupy.cuda.get_current_stream(gpu)
        return stream.ptr, stream


class Reader(NamedTuple):
    """How to import the arrays of one type, in the order that array.c unpacks."""

    framework: Framework = Framework()
    is_numpy: bool = False
    has_dlpack: bool = False
    is_torch: bool = False
    exchange: object = None
    current_stream: Callable[[int], tuple[int, object]] | None = None


def reader_of(kind: type) -> Reader:
    if issubclass(kind, numpy.ndarray):
        return Reader(is_numpy=True)
    # CuPy's DLPack has been wrong about negative strides, so it goes by the CUDA array interface.
    if "cupy" in sys.modules and issubclass(kind, sys.modules["cupy"].ndarray):
        cupy = CuPy(sys.modules["cupy"])
        return Reader(cupy, current_stream=cupy.current_stream)
    exchange = getattr(kind, "__dlpack_c_exchange_api__", None)
    reader = Reader(has_dlpack=hasattr(kind, "__dlpack__"), exchange=exchange)
    if "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
        torch = Torch(sys.modules["torch"])
        return reader._replace(framework=torch, is_torch=True, current_stream=torch.current_stream)
    return reader


def dlpack_capsule(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # before DLPack 1
        return array.__dlpack__(stream=stream)


def _shared_array(array: Any, name: str) -> Any:
    if "numpy.ma" in sys.modules and isinstance(array, numpy.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array; pass its data, and its mask where one is taken")
    if getattr(array, "mode", None) in ("P", "PA"):
        raise ValueError(f"{name} holds the indices of a palette; convert it to RGB or RGBA first")
    # Pillow copies its pixels each time that the interface is read.
    if {"__array__", "__array_interface__"} & set(dir(array)) or isinstance(array, memoryview):
        return numpy.asarray(array)
    raise TypeError(f"{name} is of type {type(array).__name__}; it must be an array")


def as_ndarray(given: Any, name: str, is_output: bool) -> Any:
    """A plain ndarray that the library can use: a view, unless the bytes must be moved."""
    array = _shared_array(given, name)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(f"{name} has type {array.dtype}; visum takes integers and floats")
    if array.ndim > 4:
        raise ValueError(f"{name} has {array.ndim} dimensions; the most is 4")
    usable = numpy.require(array, array.dtype.newbyteorder("="), "A")
    if is_output and not (
        isinstance(given, numpy.ndarray) and numpy.may_share_memory(usable, given)
    ):
        raise ValueError(f"{name} must be an array, aligned and in this machine's byte order")
    return usable


def numpy_view(array: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    return numpy.array(array, dtype) if copy else numpy.asarray(array, dtype)


def dtype_name(dtype: Any) -> str:
    """Of a dtype of NumPy or PyTorch."""
    name = str(dtype).removeprefix("torch.")
    return (
        name if name == "bfloat16" else numpy.dtype(name if "torch." in str(dtype) else dtype).name
    )


def device_name(device: Any) -> str:
    """Of a visum.Device, a torch.device or a subclass of str."""
    if isinstance(device, tuple) and hasattr(device, "name"):
        return str(device.name)
    if isinstance(device, str) or hasattr(device, "type"):
        return str(device)
    raise TypeError(f"device is of type {type(device).__name__}; it must be a name such as 'cuda'")


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "cuda_stream"):  # PyTorch
        return int(stream.cuda_stream)
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if hasattr(stream, "ptr"):  # CuPy before 14
        return int(stream.ptr)
    raise TypeError(f"stream is of type {type(stream).__name__}; it must be a stream or its handle")


def describe_image(image: _visum.Image) -> str:
    """Small results show their values, which waits for them."""
    is_small = len(image.shape) < 2 and sum(image.shape) <= 16 and image.dtype != "bfloat16"
    contents = image.tolist() if is_small else f"shape={image.shape}"
    return f"visum.Image({contents}, dtype={image.dtype}, device={image.device!r})"


def release_in_background() -> None:
    """Lets go of arrays whose work has finished, even if no later call comes to do it."""

    def release_until_none_is_left() -> None:
        time.sleep(0.05)
        while _visum.release_finished():
            time.sleep(0.05)

    threading.Thread(target=release_until_none_is_left, name="visum-release", daemon=True).start()


def read_matrix(value: Any, name: str) -> tuple[bytearray, int, int]:
    """An option's doubles, rows and columns. A stack of matrices gives all their rows."""
    try:
        numbers = numpy.atleast_2d(numpy.asarray(value, numpy.float64))
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be rows of numbers, on the host: {error}") from None
    if not numbers.size:
        raise ValueError(f"{name} is empty")
    return bytearray(numbers.tobytes()), numbers.size // numbers.shape[-1], numbers.shape[-1]
