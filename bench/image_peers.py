"""Colour, geometry and filters in OpenCV, and preprocessing in torchvision.

peers.py says what a peer is. The rows keep the default borders, which are OpenCV's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

try:
    import cv2
except ImportError:
    cv2 = None  # type: ignore[assignment]

Array = Any
Arrays = Sequence[Array]
Options = dict[str, Any]
Function = Callable[[Arrays, Arrays, Options], Arrays]

INTERPOLATIONS = ["nearest", "linear", "cubic", "area", "lanczos"]  # in OpenCV's order


def one(function: Callable[[Array, Array, Options], Array]) -> Function:
    """For one input and one output."""
    return lambda inputs, outputs, options: [function(inputs[0], outputs[0], options)]


def flags(options: Options) -> int:
    return INTERPOLATIONS.index(options["interpolation"])


def size_of(image: Array) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def convert_color(src: Array, dst: Array, options: Options) -> Array:
    name = f"COLOR_{options['source']}2{options['target']}".upper()
    return cv2.cvtColor(src, getattr(cv2, name), dst)


def two_planes(name: str) -> Function:
    return lambda inputs, outputs, options: [
        cv2.cvtColorTwoPlane(inputs[0], inputs[1], getattr(cv2, name), outputs[0])
    ]


def resize(src: Array, dst: Array, options: Options) -> Array:
    """Its usual linear resize, which is faster than the exact one."""
    return cv2.resize(src, size_of(dst), dst, interpolation=flags(options))


def warp_affine(src: Array, dst: Array, options: Options) -> Array:
    return cv2.warpAffine(src, np.array(options["matrix"]), size_of(dst), dst, flags(options))


def warp_perspective(src: Array, dst: Array, options: Options) -> Array:
    return cv2.warpPerspective(src, np.array(options["matrix"]), size_of(dst), dst, flags(options))


def rotate(src: Array, dst: Array, options: Options) -> Array:
    middle = [(side - 1) / 2 for side in size_of(src)]
    matrix = cv2.getRotationMatrix2D(middle, options["angle"], options["scale"])
    return cv2.warpAffine(src, matrix, size_of(dst), dst, flags(options))


def remap(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    return [cv2.remap(inputs[0], inputs[1], inputs[2], flags(options), outputs[0])]


def preprocess(src: Array, dst: Array, options: Options) -> Array:
    """Its nearest to an antialiased resize is area."""
    small = cv2.resize(src, size_of(dst), interpolation=cv2.INTER_AREA)
    mean = [255 * value for value in options["mean"]]
    return cv2.dnn.blobFromImage(small, 1 / 255 / options["std"][0], mean=mean)[0].transpose(
        1, 2, 0
    )


def torchvision_preprocess(inputs: Arrays, outputs: Arrays, options: Options) -> Arrays:
    """The whole batch at once, which is its best case."""
    import torch
    from torchvision.transforms.v2 import functional

    width, height = options["size"]
    images = inputs[0].unflatten(0, (len(outputs[0]) // height, -1)).permute(0, 3, 1, 2)
    small = functional.resize(images, [height, width], antialias=options["antialias"])
    floats = functional.to_dtype(small, torch.float32, scale=True)
    return [functional.normalize(floats, options["mean"], options["std"], True).permute(0, 2, 3, 1)]


def filter2d(src: Array, dst: Array, options: Options) -> Array:
    return cv2.filter2D(src, -1, np.array(options["kernel"], np.float32), dst)


def separable_filter(src: Array, dst: Array, options: Options) -> Array:
    across, down = (np.array(options[name], np.float32) for name in ("taps_x", "taps_y"))
    return cv2.sepFilter2D(src, -1, across, down, dst)


def bilateral(src: Array, dst: Array, options: Options) -> Array:
    sigmas = options["sigma_color"], options["sigma_space"]
    return cv2.bilateralFilter(src, options["diameter"], sigmas[0], sigmas[1], dst)


def morphology(operation: str | None) -> Function:
    def run(src: Array, dst: Array, options: Options) -> Array:
        shape = ["rectangle", "cross", "ellipse"].index(options["shape"])
        code = getattr(cv2, f"MORPH_{operation or options['op']}".upper())
        return cv2.morphologyEx(src, code, cv2.getStructuringElement(shape, options["size"]), dst)

    return one(run)


OPENCV: dict[str, Function] = {
    "convert_color": one(convert_color),
    "nv12_to_rgb": two_planes("COLOR_YUV2RGB_NV12"),
    "nv21_to_rgb": two_planes("COLOR_YUV2RGB_NV21"),
    "demosaic": one(lambda src, dst, o: cv2.demosaicing(src, cv2.COLOR_BayerRGGB2RGB, dst)),
    "resize": one(resize),
    "warp_affine": one(warp_affine),
    "warp_perspective": one(warp_perspective),
    "rotate": one(rotate),
    "remap": remap,
    "pyr_down": one(lambda src, dst, o: cv2.pyrDown(src, dst)),
    "pyr_up": one(lambda src, dst, o: cv2.pyrUp(src, dst)),
    "preprocess": one(preprocess),
    "gaussian_blur": one(lambda src, dst, o: cv2.GaussianBlur(src, o["size"], o["sigma"], dst)),
    "box_blur": one(lambda src, dst, o: cv2.blur(src, o["size"], dst)),
    "separable_filter": one(separable_filter),
    "filter2d": one(filter2d),
    "sobel": one(lambda src, dst, o: cv2.Sobel(src, cv2.CV_16S, o["dx"], o["dy"], dst, o["size"])),
    "scharr": one(lambda src, dst, o: cv2.Scharr(src, cv2.CV_16S, o["dx"], o["dy"], dst)),
    "laplacian": one(lambda src, dst, o: cv2.Laplacian(src, cv2.CV_16S, dst, o["size"])),
    "median_blur": one(lambda src, dst, o: cv2.medianBlur(src, o["size"], dst)),
    "bilateral": one(bilateral),
    "erode": morphology("erode"),
    "dilate": morphology("dilate"),
    "morphology": morphology(None),
    "canny": one(lambda src, dst, o: cv2.Canny(src, o["low"], o["high"], dst)),
    "equalize_hist": one(lambda src, dst, o: cv2.equalizeHist(src, dst)),
    "clahe": one(lambda src, dst, o: cv2.createCLAHE(o["clip_limit"], o["tiles"]).apply(src, dst)),
}
