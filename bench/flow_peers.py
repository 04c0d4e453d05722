"""Optical flow and tracking in OpenCV. peers.py says what a peer is.

OpenCV has no Brox on the CPU, and nothing like splat_flow or interpolate_frames.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

try:
    import cv2
except ImportError:
    cv2 = None  # type: ignore[assignment]

Arrays = Sequence[Any]
Options = dict[str, Any]


@functools.cache
def dis(preset: str) -> Any:  # noqa: ANN401
    return cv2.DISOpticalFlow.create(getattr(cv2, f"DISOPTICAL_FLOW_PRESET_{preset.upper()}"))


def tvl1(options: Options) -> Any:  # noqa: ANN401
    """As its CUDA module has it: one loop, and no median."""
    peer: Any = cv2
    if not hasattr(peer, "optflow"):
        raise RuntimeError("this build has no TV-L1")
    return peer.optflow.DualTVL1OpticalFlow_create(
        nscales=options["levels"],
        warps=options["warps"],
        innnerIterations=options["iterations"],
        outerIterations=1,
        medianFiltering=1,
    )


def optical_flow(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    a, b = inputs
    if options["method"] == "dis":
        return [dis(options["preset"]).calc(a, b, None)]
    if options["method"] == "tvl1":
        return [tvl1(options).calc(a, b, None)]
    if options["method"] != "farneback":
        raise RuntimeError(f"it has no {options['method']} on the CPU")
    settings = options["levels"] - 1, options["window"], options["iterations"]
    return [cv2.calcOpticalFlowFarneback(a, b, outputs[0], 0.5, *settings, 5, 1.1, 0)]


@functools.cache
def pixel_places(height: int, width: int) -> Any:  # noqa: ANN401
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def warp_flow(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    places = cv2.add(inputs[1], pixel_places(*inputs[1].shape[:2]))
    return [cv2.remap(inputs[0], places, np.empty(0), cv2.INTER_LINEAR, outputs[0])]


def good_features(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    settings = options["max_corners"], options["quality"], options["min_distance"]
    return [cv2.goodFeaturesToTrack(inputs[0], *settings)]


def track_points(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    a, b, points = inputs
    side, top = options["window"], options["levels"] - 1
    return cv2.calcOpticalFlowPyrLK(
        a, b, points[..., 0], outputs[0][..., 0], winSize=(side, side), maxLevel=top
    )
