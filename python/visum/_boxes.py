"""Detection, and work on lists of boxes."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy

from . import _visum
from ._channels import Array, Layout
from ._lists import as_numbers, deliver

Size: TypeAlias = int | Sequence[int] | None
BoxFormat: TypeAlias = Literal["xywh", "xyxy"]

_group = _visum.bind("group_rectangles", "", None)
_suppress = _visum.bind("non_max_suppression", "", None)
_draw = _visum.bind("draw_rectangles", "", None)


def _as_boxes(boxes: Array) -> Array:
    """Takes Python's sequences too, and the list of arrays that a batch gives."""
    if not isinstance(boxes, list | tuple):
        return numpy.zeros((0, 4)) if getattr(boxes, "shape", None) == (0,) else boxes
    if not any(len(getattr(part, "shape", ())) == 2 for part in boxes):
        return as_numbers(boxes, "boxes", numpy.float64) if boxes else numpy.zeros((0, 4))
    padded = numpy.zeros((len(boxes), max(map(len, boxes)), 4))
    for rows, part in zip(padded, boxes, strict=True):
        rows[: len(part)] = _visum.Image(_as_boxes(part)).numpy()
    return padded


class Cascade:
    """One of OpenCV's Haar or LBP cascades. Any number of threads and streams may share it.

    `name` is the path of an XML file, plain or gzipped; or a bare name, such as
    "frontalface_default", which is looked for in VISUM_CASCADE_PATH and in OpenCV's usual folders.
    """

    path: str | None
    """Of the file that was read; None if it came from bytes."""
    features: Literal["haar", "lbp"]
    window: tuple[int, int]
    """The width and height of the smallest object that it finds."""
    stages: int

    def __init__(self, name: str | os.PathLike[str] = "frontalface_default") -> None:
        source = os.fsencode(name)
        if source.lstrip().startswith(b"<") or b"\0" in source:
            raise ValueError("name must be a path; Cascade.from_bytes() takes a file's contents")
        self._load(source, is_name=True)

    @classmethod
    def from_bytes(cls, contents: bytes | bytearray | memoryview) -> Self:
        """From the contents of a file."""
        cascade = cls.__new__(cls)
        cascade._load(bytes(memoryview(contents)), is_name=False)
        return cascade

    def _load(self, source: bytes, is_name: bool) -> None:
        self._detect, is_lbp, self.window, self.stages, path = _visum.cascade(source, is_name)
        self.features = "lbp" if is_lbp else "haar"
        self.path = os.path.abspath(os.fsdecode(path)) if path else None
        self._contents = None if is_name else source

    def __reduce__(self) -> tuple[Any, ...]:
        if self.path:
            return type(self), (self.path,)
        return type(self).from_bytes, (self._contents,)

    def __repr__(self) -> str:
        return f"visum.Cascade({self.path!r})" if self.path else "visum.Cascade.from_bytes(...)"

    def detect(
        self,
        image: Array,
        scale_factor: float = 1.1,
        min_neighbors: int = 3,
        min_size: Size = None,
        max_size: Size = None,
        *,
        order: Literal["rgb", "bgr"] = "rgb",
        largest: bool = False,
        return_neighbors: bool = False,
        return_scores: bool = False,
        capacity: int | None = None,
        device: object = None,
        stream: object = None,
        layout: Layout | None = None,
    ) -> Any:  # noqa: ANN401
        """Finds the boxes that OpenCV 4's detectMultiScale() finds on the CPU.

        It gives an N x 4 array of int32, of the image's kind and where that lies: x, y, width and
        height. A batch gives a list of them. device, stream and layout are as in other operations.

        Parameters
        ----------
        image
            Gray or colour, of uint8 or uint16.
        scale_factor
            From one size that is tried to the next. Closer to 1 finds more, and takes longer.
        min_neighbors
            An object is where more than so many windows agree; 0 gives the windows.
        min_size, max_size
            Bounds on an object's width and height.
        order
            Of a colour image's channels.
        largest
            Give only the box with the largest area.
        return_neighbors, return_scores
            Also give, for each box, how many windows agree on it, and the greatest sum that the
            last stage gave one of those.
        capacity
            Do not wait for a GPU: pad each result with zeros to this length, and give the true
            count as a last result. That is -1 if absurdly many windows pass.
        """
        settings = image, scale_factor, min_neighbors, min_size, max_size
        options = {"order": order, "largest": largest}
        place = {"device": device, "stream": stream, "layout": layout}
        room = capacity if capacity is not None else 1024 if min_neighbors else 16384
        while True:
            boxes, count, neighbors, scores = self._detect(
                *settings, capacity=room, **options, **place
            )
            lists = [boxes, *[neighbors] * bool(return_neighbors), *[scores] * bool(return_scores)]
            if capacity is not None:
                break
            count = numpy.array(count.tolist())
            if count.min() < 0:
                raise ValueError(
                    "detect: the cascade passes too many windows; "
                    "raise min_size or scale_factor, or train more stages"
                )
            if count.max() <= room:
                break
            room = int(count.max())
        return deliver(lists, count, capacity is not None)


def group_rectangles(
    boxes: Array,
    threshold: int = 1,
    eps: float = 0.2,
    *,
    capacity: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:  # noqa: ANN401
    """Merges boxes that are alike, as OpenCV's groupRectangles() does.

    It gives the mean of each group that has more than `threshold` boxes, and how many those are.
    Boxes are alike if no edge differs by more than `eps` times their mean side. A threshold of 0
    leaves them as they are. capacity is as in Cascade.detect().
    """
    groups, count, weights = _group(
        _as_boxes(boxes), threshold, eps, capacity=capacity, device=device, stream=stream
    )
    return deliver([groups, weights], count, capacity is not None)


def non_max_suppression(
    boxes: Array,
    scores: Array,
    threshold: float = 0.5,
    *,
    labels: Array = None,
    min_score: float | None = None,
    format: BoxFormat = "xywh",
    capacity: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:  # noqa: ANN401
    """Gives the rows of the boxes to keep, from the best score down.

    A box goes if its intersection over union with a better one that is kept is above `threshold`,
    unless their labels differ; or if it scores less than `min_score`. capacity is as in
    Cascade.detect(), but pads with -1.
    """
    indices, count = _suppress(
        _as_boxes(boxes),
        as_numbers(scores, "scores", numpy.float64),
        threshold,
        labels=as_numbers(labels, "labels", numpy.int64),
        min_score=min_score,
        format=format,
        capacity=capacity,
        device=device,
        stream=stream,
    )
    return deliver([indices], count, capacity is not None)


def draw_rectangles(
    image: Array,
    boxes: Array,
    color: float | Sequence[float] | None = None,
    thickness: int = 1,
    *,
    format: BoxFormat = "xywh",
    out: Array = None,
    device: object = None,
    stream: object = None,
    layout: Layout | None = None,
) -> Array:
    """Gives the image with the boxes on it, clipped. With out=image, it draws in place.

    The boxes may lie on the host or with the image; a batch takes one list, or one for each image.
    color is one value or one for each channel: by default green, or white in a gray image. A
    thickness of -1 fills the boxes. device, stream and layout are as in other operations.
    """
    place = {"out": out, "device": device, "stream": stream, "layout": layout}
    return _draw(image, _as_boxes(boxes), color, thickness, format=format, **place)
