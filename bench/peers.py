"""The same work in OpenCV and PyTorch, by the name of visum's operation.

A peer takes the inputs and the outputs of one image, as HWC arrays, and the options. It returns its
results, which it may have written to those outputs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import box_peers
import flow_peers
import image_peers
import layout_peers
import scan_peers
import stats_peers

try:
    import cv2 as cv2  # for the other modules too
except ImportError:
    cv2 = None  # type: ignore[assignment]

Array = Any  # of NumPy or of PyTorch
Arrays = Sequence[Array]
Options = dict[str, Any]
Function = Callable[[Arrays, Arrays, Options], Arrays]


@dataclass(frozen=True)
class Peer:
    function: Function
    for_compiler: Function | None = None  # a form that torch.compile does better with
    same_result: bool = True  # false where visum's result differs by design
    takes_batch: bool = False  # for PyTorch: the images come one above another, in one array
    compiles: bool = True  # for PyTorch: false for a peer that is only timed eagerly
    arrange: Callable[[Arrays], Arrays] = list  # both its results and visum's, before they compare


def opencv_copy(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.copyTo(inputs[0], None, outputs[0])]  # type: ignore[call-overload]


def opencv_mean_stddev(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return cv2.meanStdDev(inputs[0], mask=inputs[1] if len(inputs) > 1 else None)


def opencv_nlmeans(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    norm = cv2.NORM_L1 if options["norm"] == "l1" else cv2.NORM_L2
    windows = options["patch"], options["search"]
    return [cv2.fastNlMeansDenoising(inputs[0], [options["h"]], outputs[0], *windows, norm)]


def opencv_nlmeans_color(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    settings = options["h"], options["h_color"], options["patch"], options["search"]
    if options["order"] == "bgr":
        return [cv2.fastNlMeansDenoisingColored(inputs[0], outputs[0], *settings)]
    swap = cv2.COLOR_RGB2BGR if inputs[0].shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    result = cv2.fastNlMeansDenoisingColored(cv2.cvtColor(inputs[0], swap), None, *settings)
    return [cv2.cvtColor(result, swap, outputs[0])]


def opencv_nlmeans_temporal(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    settings = options["index"], options["frames"], None, options["h"]
    windows = options["patch"], options["search"]
    frames = list(inputs[0].reshape(-1, *outputs[0].shape))
    return [cv2.fastNlMeansDenoisingMulti(frames, *settings, *windows)]


def opencv_denoise(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """OpenCV's usual windows. Its time does not depend on the strength."""
    if inputs[0].shape[2] == 1:
        return [cv2.fastNlMeansDenoising(inputs[0], outputs[0], 10)]
    return [cv2.fastNlMeansDenoisingColored(inputs[0], outputs[0], 10, 10)]


def torch_copy(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [outputs[0].copy_(inputs[0])]


def torch_mean_stddev(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    import torch

    if len(inputs) > 1:
        return torch_moments(inputs, outputs, options)
    stddev, mean = torch.std_mean(inputs[0].float(), dim=(0, 1), correction=0)
    return mean, stddev


def torch_moments(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    values = inputs[0].float()
    count = values.shape[0] * values.shape[1]
    if len(inputs) > 1:
        values, count = values * (inputs[1] != 0), (inputs[1] != 0).sum()
    mean = values.sum(dim=(0, 1)) / count
    return mean, ((values * values).sum(dim=(0, 1)) / count - mean * mean).sqrt()


OPENCV = {
    "copy": Peer(opencv_copy),
    "mean_stddev": Peer(opencv_mean_stddev),
    "nlmeans": Peer(opencv_nlmeans),
    "nlmeans_color": Peer(opencv_nlmeans_color),
    "nlmeans_temporal": Peer(opencv_nlmeans_temporal, takes_batch=True),
    "denoise": Peer(opencv_denoise, same_result=False),
}

TORCH = {
    "copy": Peer(torch_copy),
    "mean_stddev": Peer(torch_mean_stddev, for_compiler=torch_moments),
}

OPENCV |= {name: Peer(function) for name, function in layout_peers.OPENCV.items()}
TORCH |= {name: Peer(function) for name, function in layout_peers.TORCH.items()}
OPENCV |= {name: Peer(function) for name, function in stats_peers.OPENCV.items()}
TORCH |= {name: Peer(function) for name, function in stats_peers.TORCH.items()}
OPENCV |= {name: Peer(function) for name, function in scan_peers.OPENCV.items()}
TORCH |= {name: Peer(function) for name, function in scan_peers.TORCH.items()}
TORCH["compact"] = Peer(scan_peers.torch_compact, compiles=False)  # it reads a count back
OPENCV |= {name: Peer(function) for name, function in image_peers.OPENCV.items()}
TORCH["preprocess"] = Peer(image_peers.torchvision_preprocess, takes_batch=True, compiles=False)
OPENCV |= {
    "detect": Peer(box_peers.opencv_detect, arrange=box_peers.boxes_in_order),
    "group_rectangles": Peer(box_peers.opencv_group_rectangles),
    "non_max_suppression": Peer(box_peers.opencv_non_max_suppression),
    "draw_rectangles": Peer(box_peers.opencv_draw_rectangles),
}
TORCH["non_max_suppression"] = Peer(
    box_peers.torchvision_non_max_suppression, takes_batch=True, compiles=False
)
OPENCV |= {
    "optical_flow": Peer(flow_peers.optical_flow, same_result=False),
    "warp_flow": Peer(flow_peers.warp_flow),
    "good_features": Peer(flow_peers.good_features, same_result=False),
    "track_points": Peer(flow_peers.track_points, same_result=False),
}
