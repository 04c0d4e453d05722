"""Chunked images in one layout, and the GPU that a worker keeps to."""

import errno
import functools
import itertools
import os
import socket
import threading
import zlib
from typing import Any

import dask.array as da
import numpy as np

from . import _visum

_USUAL_LAYOUTS = {2: "hw", 3: "hwc", 4: "nhwc"}
_LAYOUTS = ("hw", "hwc", "nhwc", "nhw", "chw", "nchw")
_lock = threading.Lock()


@functools.cache
def _claim(process: int) -> tuple[str, socket.socket | None]:
    """A process binds the first free name of a series, and the system frees that when it dies."""
    gpus = _visum.gpu_count()
    if gpus < 2:
        return "cuda:0" if gpus else "cpu", None
    visible = zlib.crc32(os.environb.get(b"CUDA_VISIBLE_DEVICES", b""))
    holder = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    for turn in itertools.count():
        try:
            holder.bind(f"\0visum-gpu-{os.getuid()}-{visible}-{turn}")
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    return f"cuda:{turn % gpus}", holder


def own_device(device: str = "auto") -> str:
    """The device of this process: "cpu", or one of the GPUs, which a machine's workers share out.

    A name other than "auto" and "cuda" is given back as it is.
    """
    if device not in ("auto", "cuda"):
        return device
    with _lock:
        own = _claim(os.getpid())[0]
    return device if device == "cuda" and own == "cpu" else own


def refuse_arguments(kwargs: dict[str, Any]) -> None:
    for name in ("out", "stream"):
        if name in kwargs:
            raise TypeError(f"on chunks, there is no argument '{name}'")


def _to_nhwc(image: Any, layout: str) -> Any:
    full = layout + "".join(axis for axis in "nhwc" if axis not in layout)
    return image[(..., *[None] * (4 - len(layout)))].transpose(
        [full.index(axis) for axis in "nhwc"]
    )


class Chunked:
    """Arrays of one size, as NHWC, with the first one's chunks and whole pixels in each."""

    def __init__(self, images: dict[str, Any], layout: str | None) -> None:
        arrays = {key: da.asarray(image) for key, image in images.items()}
        model = next((array for key, array in arrays.items() if key != "mask"), None)
        if model is None:
            raise TypeError("there is no image among the arguments")
        self.layout = layout or _USUAL_LAYOUTS.get(model.ndim, "")
        if self.layout not in _LAYOUTS or len(self.layout) != model.ndim:
            raise ValueError(f"an image of shape {model.shape} does not fit the layout {layout!r}")
        self.first = _to_nhwc(model, self.layout).rechunk({3: -1})
        if not layout and self.first.shape[3] > 4:
            raise ValueError(f"an image of shape {model.shape} needs a layout, such as 'chw'")
        self.images = {key: self._aligned(key, array) for key, array in arrays.items()}

    def _aligned(self, key: str, array: Any) -> Any:
        """It may lack the channels, or the batch too."""
        layouts = (self.layout, self.layout.replace("c", ""), "hw")
        layout = next((each for each in layouts if len(each) == array.ndim), None)
        image = _to_nhwc(array, layout) if layout else None
        size = self.first.shape[:3]
        if image is None or image.shape[:3] not in (size, (1, *size[1:])):
            raise ValueError(f"{key} has the shape {array.shape}, which is not the image's")
        return da.broadcast_to(image, (*size, image.shape[3])).rechunk((*self.first.chunks[:3], -1))

    def samples(self, layout: str, height: int, width: int) -> dict[str, Any]:
        """Blank arrays like these, of one image."""
        samples = {}
        for key, image in self.images.items():
            own = layout if image.shape[3] == 1 or "c" in layout else f"{layout}c"
            sizes = {"n": 1, "h": height, "w": width, "c": image.shape[3]}
            samples[key] = np.zeros([sizes[axis] for axis in own], image.dtype)
        return samples

    def restore(self, result: Any, dimensions: int) -> Any:
        """From NHWC to the layout that came in, with or without an axis for the channels."""
        layout = self.layout.replace("c", "")
        if dimensions > len(layout):
            layout = self.layout if "c" in self.layout else f"{layout}c"
        kept = [axis for axis in "nhwc" if axis in layout]
        result = result[tuple(slice(None) if axis in layout else 0 for axis in "nhwc")]
        return result.transpose([kept.index(axis) for axis in layout])
