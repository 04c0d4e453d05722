"""Computer vision with the same answers on the CPU and the GPU.

Operations take NumPy arrays, PyTorch tensors, CuPy and JAX arrays, Pillow images and visum.Image.
They run where the data lives, unless device= says otherwise, and give back the same kind of array.
"""

import functools
from typing import Any, NamedTuple

from . import _operations, _visum
from ._boxes import Cascade, draw_rectangles, group_rectangles, non_max_suppression
from ._channels import merge, split
from ._operations import *  # noqa: F403
from ._pyramid import pyramid
from ._tracking import Flow, good_features, track_points
from ._visum import DeviceError, Image, Stream, set_threads, synchronize, threads

__version__ = _visum.version
__all__ = [
    "Cascade",
    "Device",
    "DeviceError",
    "Flow",
    "Image",
    "Stream",
    "devices",
    "draw_rectangles",
    "evaluate",
    "good_features",
    "group_rectangles",
    "merge",
    "non_max_suppression",
    "pyramid",
    "set_threads",
    "split",
    "synchronize",
    "threads",
    "track_points",
]
__all__ += _operations.__all__


class Device(NamedTuple):
    """Something to run on. Pass it, or its name, as device=."""

    name: str
    """'cpu' or 'cuda:N'."""
    model: str
    architecture: str
    """Such as 'avx2' or 'sm_90'."""
    processors: int
    """Multiprocessors, or the CPU threads that visum uses."""
    memory_size: int
    """In bytes."""
    driver_version: int
    """The CUDA version of the driver, such as 12040 for 12.4; 0 for the CPU."""


def devices() -> list[Device]:
    """The CPU, and then each GPU. This loads the NVIDIA driver, if there is one."""
    names = ["cpu", *(f"cuda:{gpu}" for gpu in range(_visum.gpu_count()))]
    return [Device(*_visum.describe(name)) for name in names]


_parsed = functools.lru_cache(maxsize=256)(_visum.expression)


def evaluate(text: str, /, **values: object) -> Any:  # noqa: ANN401
    """Computes an expression, such as "sum(abs(a - b) > t)", in one pass.

    Each variable is given by name, as an array, a number, or a number for each channel. Parts
    between commas give a tuple of results. It also takes mask, dtype, out, device, stream and
    layout, as the other operations do.
    """
    return _parsed(text)(**values)
