"""OpenCV and PyTorch for min_max, sum, count_nonzero, norm, histogram and reduce."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

try:
    import cv2
except ImportError:
    cv2 = None  # type: ignore[assignment]

Arrays = Sequence[Any]
Options = dict[str, Any]
Function = Callable[[Arrays, Arrays, Options], Arrays]


def opencv_min_max(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return cv2.minMaxLoc(inputs[0], inputs[1] if len(inputs) > 1 else None)


def opencv_sum(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [np.asarray(cv2.sumElems(inputs[0]))[: inputs[0].shape[2]]]


def opencv_count_nonzero(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.countNonZero(inputs[0])]


def opencv_norm(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    kind = {"l1": cv2.NORM_L1, "l2": cv2.NORM_L2, "inf": cv2.NORM_INF}[options["kind"]]
    return [cv2.norm(inputs[0], inputs[1], kind) if len(inputs) > 1 else cv2.norm(inputs[0], kind)]


def opencv_histogram(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    high = options["high"] or np.iinfo(inputs[0].dtype).max + 1
    return [cv2.calcHist([inputs[0]], [0], None, [options["bins"]], [options["low"], high])]


def opencv_reduce(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """Sums of bytes are s32, which OpenCV does fastest."""
    op, depth = {
        "sum": (cv2.REDUCE_SUM, cv2.CV_32S if inputs[0].dtype == np.uint8 else cv2.CV_64F),
        "mean": (cv2.REDUCE_AVG, cv2.CV_64F),
        "min": (cv2.REDUCE_MIN, -1),
        "max": (cv2.REDUCE_MAX, -1),
    }[options["op"]]
    return [cv2.reduce(inputs[0], int(options["to"] == "column"), op, dtype=depth)]


def torch_min_max(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    import torch

    lows = highs = inputs[0]
    if len(inputs) > 1:
        lows, highs = (torch.where(inputs[1] != 0, lows, end) for end in (torch.inf, -torch.inf))
    (low, first), (high, second) = lows.flatten().min(dim=0), highs.flatten().max(dim=0)
    width = inputs[0].shape[1]
    return low, high, *(torch.stack((index % width, index // width)) for index in (first, second))


def torch_sum(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [inputs[0].sum(dim=(0, 1))]


def torch_count_nonzero(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [inputs[0].count_nonzero()]


def torch_norm(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    import torch

    values = inputs[0].float() - inputs[1] if len(inputs) > 1 else inputs[0].float()
    return [torch.linalg.vector_norm(values, {"l1": 1, "l2": 2, "inf": torch.inf}[options["kind"]])]


def torch_reduce(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    name = {"sum": "sum", "mean": "mean", "min": "amin", "max": "amax"}[options["op"]]
    values = inputs[0].float() if name == "mean" else inputs[0]
    return [getattr(values, name)(dim=int(options["to"] == "column"))]


OPENCV: dict[str, Function] = {
    "min_max": opencv_min_max,
    "sum": opencv_sum,
    "count_nonzero": opencv_count_nonzero,
    "norm": opencv_norm,
    "histogram": opencv_histogram,
    "reduce": opencv_reduce,
}

TORCH: dict[str, Function] = {
    "min_max": torch_min_max,
    "sum": torch_sum,
    "count_nonzero": torch_count_nonzero,
    "norm": torch_norm,
    "reduce": torch_reduce,
}
