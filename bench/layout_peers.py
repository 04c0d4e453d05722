"""The layout operations in OpenCV and PyTorch. peers.py says what a peer is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

try:
    import cv2
except ImportError:
    cv2 = None  # type: ignore[assignment]

Arrays = Sequence[Any]
Options = dict[str, Any]
Function = Callable[[Arrays, Arrays, Options], Arrays]

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]  # in OpenCV's order


def opencv_transpose(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.transpose(inputs[0], outputs[0])]


def opencv_flip(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    code = {"horizontal": 1, "vertical": 0, "both": -1}[options["direction"]]
    return [cv2.flip(inputs[0], code, outputs[0])]


def opencv_rotate90(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.rotate(inputs[0], 3 - options["k"] % 4, outputs[0])]


def opencv_reorder_channels(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.cvtColor(inputs[0], cv2.COLOR_RGB2BGR, outputs[0])]


def opencv_decimate(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    size = outputs[0].shape[1::-1]
    return [cv2.resize(inputs[0], size, outputs[0], interpolation=cv2.INTER_NEAREST)]


def opencv_pad(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    top, bottom, left, right = (options[side] for side in ("top", "bottom", "left", "right"))
    border, value = BORDERS.index(options["border"]), options["value"] or 0
    return [cv2.copyMakeBorder(inputs[0], top, bottom, left, right, border, outputs[0], value)]


def opencv_to_tensor(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """A split and a conversion of each plane, which is faster than dnn.blobFromImage."""
    height, width, channels = outputs[0].shape
    tensor = outputs[0].reshape(channels, height, width)
    for c, plane in enumerate(cv2.split(inputs[0])):
        gain, offset = 1 / 255 / options["std"][c], -options["mean"][c] / options["std"][c]
        if options["dtype"] == "f32":
            cv2.addWeighted(plane, gain, plane, 0, offset, tensor[c], cv2.CV_32F)
        else:
            floats = cv2.addWeighted(plane, gain, plane, 0, offset, None, cv2.CV_32F)
            cv2.convertFp16(floats, tensor[c].view("i2"))
    return [tensor.transpose(1, 2, 0)]


def opencv_split(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return cv2.split(inputs[0], outputs)


def opencv_merge(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.merge(inputs, outputs[0])]


def torch_transpose(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [outputs[0].copy_(inputs[0].transpose(0, 1))]


def torch_flip(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    axes = {"horizontal": (1,), "vertical": (0,), "both": (0, 1)}[options["direction"]]
    return [inputs[0].flip(axes)]


def torch_rotate90(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [inputs[0].rot90(options["k"]).contiguous()]


def torch_reorder_channels(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [inputs[0].flip(2)]


def torch_decimate(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [outputs[0].copy_(inputs[0][:: options["step"], :: options["step"]])]


def torch_to_tensor(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """The rows give every channel one mean and one deviation."""
    planes = inputs[0].permute(2, 0, 1).contiguous()
    tensor = (planes / 255 - options["mean"][0]) / options["std"][0]
    return [tensor.to(outputs[0].dtype).permute(1, 2, 0)]


def torch_split(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return inputs[0].permute(2, 0, 1).contiguous().unbind()  # type: ignore[no-any-return]


def torch_merge(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    import torch

    return [torch.cat(list(inputs), dim=2)]


OPENCV: dict[str, Function] = {
    "transpose": opencv_transpose,
    "flip": opencv_flip,
    "rotate90": opencv_rotate90,
    "reorder_channels": opencv_reorder_channels,
    "decimate": opencv_decimate,
    "pad": opencv_pad,
    "to_tensor": opencv_to_tensor,
    "split": opencv_split,
    "merge": opencv_merge,
}

TORCH: dict[str, Function] = {
    "transpose": torch_transpose,
    "flip": torch_flip,
    "rotate90": torch_rotate90,
    "reorder_channels": torch_reorder_channels,
    "decimate": torch_decimate,
    "to_tensor": torch_to_tensor,
    "split": torch_split,
    "merge": torch_merge,
}
