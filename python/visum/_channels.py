"""split() and merge(), whose lists the table of operations cannot describe."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from . import _visum

Array: TypeAlias = Any  # of any library
Layout: TypeAlias = Literal["hw", "hwc", "nhwc", "nhw", "chw", "nchw"]

_AT_ONCE = 4
_to_planes = _visum.bind("split", "", None)
_merge_few = _visum.bind("merge", "", None)


def split(
    image: Array, *, device: object = None, stream: object = None, layout: Layout | None = None
) -> tuple[Array, ...]:
    """Gives each channel as an image of its own, HW or NHW.

    They are views of one new array, which holds the channels first. device, stream and layout are
    as in other operations.
    """
    planes = _to_planes(image, device=device, stream=stream, layout=layout)
    return tuple(planes[..., c, :, :] for c in range(planes.shape[-3]))


def merge(
    images: Iterable[Array],
    *,
    out: Array = None,
    device: object = None,
    stream: object = None,
    layout: Layout | None = None,
) -> Array:
    """Joins the channels of any number of images, which have one type and size.

    The result is laid out as the first is; if that has no channel axis, it gains one at the end.
    out, device, stream and layout are as in other operations.
    """
    parts = list(images)
    if not parts or any(part is None for part in parts):
        raise ValueError("merge() needs one or more arrays, and none of them may be None")
    place = {"device": device, "stream": stream}
    while (count := len(parts)) > _AT_ONCE:
        # Even groups have two images or more, and so each result has a channel axis.
        groups = -(-count // _AT_ONCE)
        parts = [
            _merge_few(
                *parts[i * count // groups : (i + 1) * count // groups], layout=layout, **place
            )
            for i in range(groups)
        ]
        if layout not in ("chw", "nchw"):
            layout = "nhwc" if len(parts[0].shape) == 4 else "hwc"
    return _merge_few(*parts, out=out, layout=layout, **place)
