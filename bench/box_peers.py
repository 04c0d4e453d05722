"""Detection and work on boxes in OpenCV and torchvision. peers.py says what a peer is."""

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

# OpenCV's grouping takes the square of this.
MOST_GROUPED = 20_000


def padded(found: Arrays, output: Any, padding: int = 0) -> Any:  # noqa: ANN401
    flat, values = output.reshape(-1), np.ravel(found)
    flat[: len(values)] = values
    flat[len(values) :] = padding
    return output


@functools.cache
def classifier(path: str) -> Any:  # noqa: ANN401
    return cv2.CascadeClassifier(path)


def opencv_detect(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    if not hasattr(cv2, "CascadeClassifier"):
        raise RuntimeError("this release has no cascades")
    settings = options["scale_factor"], options["min_neighbors"]
    boxes = classifier(options["cascade"]).detectMultiScale(inputs[0], *settings)
    return [padded(boxes, outputs[0])]


def boxes_in_order(results: Arrays) -> Arrays:
    """With several threads, OpenCV's order changes from call to call."""
    return [np.array(sorted(results[0].reshape(-1, 4).tolist()))]


def opencv_group_rectangles(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    if not hasattr(cv2, "groupRectangles"):
        raise RuntimeError("this release has no groupRectangles")
    if len(inputs[0]) > MOST_GROUPED:
        raise RuntimeError("it would take too long")
    groups, weights = cv2.groupRectangles(inputs[0][..., 0], options["threshold"], options["eps"])
    return padded(groups, outputs[0]), np.array(len(groups)), padded(weights, outputs[2])


def opencv_non_max_suppression(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    limits = options["min_score"], options["threshold"]
    kept = cv2.dnn.NMSBoxes(inputs[0][..., 0], inputs[1].ravel(), *limits)
    return padded(kept, outputs[0], -1), np.array(len(kept))


def opencv_draw_rectangles(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    np.copyto(outputs[0], inputs[0])
    color = (0, 255, 0, 255) if outputs[0].shape[2] > 2 else (255, 255)
    for box in inputs[1][..., 0].tolist():
        cv2.rectangle(outputs[0], box, color)
    return outputs


def torchvision_non_max_suppression(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    from torchvision import ops

    corners = ops.box_convert(inputs[0][..., 0], "xywh", "xyxy")
    kept = ops.nms(corners, inputs[1].ravel(), options["threshold"])
    outputs[0].fill_(-1).view(-1)[: len(kept)] = kept
    return outputs[0], outputs[1].fill_(len(kept))
