"""The peers of element-wise operations and expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import peers
from peers import Array, Arrays, Options, Peer

cv2: Any = peers.cv2


def plain(name: str) -> Peer:
    """OpenCV's function of that name, which takes the inputs and then the output."""
    return Peer(lambda inputs, outputs, options: [getattr(cv2, name)(*inputs, outputs[0])])


def single(function: Callable[[Arrays, Array, Options], Array], same_result: bool = True) -> Peer:
    def call(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
        return [function(inputs, outputs[0], options)]

    return Peer(call, same_result=same_result)


def opencv_evaluate(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """The benchmark's two expressions differ in their number of variables."""
    if len(inputs) == 2:
        difference = cv2.absdiff(*inputs)
        cv2.threshold(difference, 25, 255, cv2.THRESH_BINARY, difference)
        return [np.array(cv2.countNonZero(difference))]
    a, b, c = inputs
    out = cv2.absdiff(a, b, outputs[0])
    cv2.add(cv2.max(out, c, out), a, out)
    cv2.threshold(out, 200, 255, cv2.THRESH_TRUNC, out)
    return [cv2.bitwise_and(out, b, out)]


def torch_evaluate(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    difference = (inputs[0].short() - inputs[1]).abs()
    if len(inputs) == 2:
        return [(difference > 25).sum()]
    return [(difference.maximum(inputs[2]) + inputs[0]).clamp(max=200).byte() & inputs[1]]


def opencv_weighted(inputs: Arrays, out: Array, options: Options) -> Array:
    a, b = inputs
    return cv2.addWeighted(a, options["alpha"], b, options["beta"], options["gamma"], out)


def torch_weighted(inputs: Arrays, out: Array, options: Options) -> Array:
    total = inputs[0] * options["alpha"] + inputs[1] * options["beta"] + options["gamma"]
    return total.round().clamp(0, 255).byte()


def opencv_sqrt(inputs: Arrays, out: Array, options: Options) -> Array:
    if inputs[0].dtype not in (np.float32, np.float64):  # with others, it overruns its result
        raise TypeError("it takes only f32 and f64")
    return cv2.sqrt(inputs[0], out)


def opencv_threshold(inputs: Arrays, out: Array, options: Options) -> Array:
    kind = cv2.THRESH_BINARY | (cv2.THRESH_OTSU if options["method"] == "otsu" else 0)
    return cv2.threshold(inputs[0], options["threshold"], options["max_value"], kind, out)[1]


def opencv_normalize(inputs: Arrays, out: Array, options: Options) -> Array:
    kind = getattr(cv2, f"NORM_{options['kind'].upper()}")
    return cv2.normalize(inputs[0], out, options["alpha"], options["beta"], kind)


SAME_NAME = "add subtract multiply absdiff exp log bitwise_and bitwise_or bitwise_xor"

# OpenCV's weighted sums and scalings may round the other way; its angles are good to 0.3 degrees.
OPENCV = {name: plain(name) for name in [*SAME_NAME.split(), "bitwise_not", "magnitude"]} | {
    "sqrt": single(opencv_sqrt),
    "minimum": plain("min"),
    "maximum": plain("max"),
    "add_weighted": single(opencv_weighted, same_result=False),
    "compare": single(lambda inputs, out, _: cv2.compare(*inputs, cv2.CMP_EQ, out)),
    "threshold": single(opencv_threshold),
    "normalize": single(opencv_normalize, same_result=False),
    "lut": plain("LUT"),
    "in_range": plain("inRange"),
    "phase": single(lambda inputs, out, _: cv2.phase(*inputs, out), same_result=False),
    "polar_to_cart": Peer(lambda inputs, outputs, _: cv2.polarToCart(*inputs, *outputs)),
    "copy_masked": plain("copyTo"),
    "evaluate": Peer(opencv_evaluate),
}

TORCH = {
    "add": single(lambda inputs, out, _: (inputs[0].short() + inputs[1]).clamp(max=255).byte()),
    "add_weighted": single(torch_weighted, same_result=False),
    "evaluate": Peer(torch_evaluate),
}

peers.OPENCV.update(OPENCV)
peers.TORCH.update(TORCH)
