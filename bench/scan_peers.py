"""integral, rect_stddev and compact in OpenCV and PyTorch. peers.py says what a peer is."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    import cv2
except ImportError:
    cv2 = None  # type: ignore[assignment]

Arrays = Sequence[Any]
Options = dict[str, Any]
Function = Callable[[Arrays, Arrays, Options], Arrays]


def opencv_integral(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """OpenCV makes the other kinds only together with the kinds before them."""
    image, table = inputs[0], outputs[0]
    depth = cv2.CV_32S if table.dtype == "int32" else cv2.CV_64F
    if options["kind"] == "sum":
        return [cv2.integral(image, table, depth)]
    sums, squares = (spare_table(table.shape, dtype) for dtype in ("int32", "float64"))
    if options["kind"] == "squares":
        return [cv2.integral2(image, sums, table)[1]]
    return [cv2.integral3(image, sums, squares, table, depth)[2]]


@functools.lru_cache(maxsize=2)
def spare_table(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    return np.zeros(shape, dtype)


def torch_integral(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    import torch

    if options["kind"] == "tilted":
        raise RuntimeError("it has no tilted sums")
    dtype = outputs[0].dtype
    terms = inputs[0].to(dtype) ** 2 if options["kind"] == "squares" else inputs[0]
    sums = terms.cumsum(1, dtype=dtype).cumsum(0, dtype=dtype)
    return [torch.nn.functional.pad(sums, (0, 0, 1, 0, 1, 0))]


def torch_rect_stddev(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    (width, height), (x, y) = options["size"], options["offset"]
    tables = (table[y:, x:] for table in inputs)
    edges = (table[:, width:] - table[:, :-width] for table in tables)
    sums, squares = ((edge[height:] - edge[:-height]).double() for edge in edges)
    if not inputs[1].is_floating_point():
        squares = squares % 256.0 ** inputs[1].element_size()
    area = width * height
    return [((area * squares - sums * sums).clamp(min=0).sqrt() / area).float()]


def torch_compact(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    kept = inputs[0][inputs[1][..., 0] != 0]
    outputs[0][0, : len(kept)] = kept
    outputs[0][0, len(kept) :] = 0
    return outputs[0], outputs[1].fill_(len(kept))


OPENCV: dict[str, Function] = {"integral": opencv_integral}

TORCH: dict[str, Function] = {
    "integral": torch_integral,
    "rect_stddev": torch_rect_stddev,
}
