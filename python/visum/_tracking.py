"""Following a video: its flow from frame to frame, and single points."""

import threading
from typing import Any, Literal, NamedTuple

import numpy

from . import _visum
from ._channels import Array, Layout
from ._lists import as_numbers, deliver

_find = _visum.bind("good_features", "", None)
_track = _visum.bind("track_points", "", None)


class Flow:
    """Follows a video. It keeps the last frame's pyramid, and its buffers.

    It takes the options of optical_flow(), device among them, and gives the same flows.
    """

    def __init__(self, method: str = "dis", **options: object) -> None:
        self._options = {"method": method, **options}
        self._lock = threading.Lock()
        self.reset()

    def __repr__(self) -> str:
        return (
            f"visum.Flow({', '.join(f'{key}={value!r}' for key, value in self._options.items())})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a visum.Flow holds a video's last frame, and cannot be pickled or copied")

    def reset(self) -> None:
        """Forgets the last frame, as at a cut, and gives back its memory."""
        with self._lock:
            self._functions = _visum.video()

    def next(
        self, frame: Array, *, initial: Array = None, return_cost: bool = False, **options: object
    ) -> Any:  # noqa: ANN401
        """The flow from the frame before to this one; for a first frame, zeros.

        With return_cost, the engine also gives uint8 that is higher where a vector fits worse.
        Options given here, such as regions or out, hold for this frame alone.
        """
        with self._lock:
            function = self._functions[bool(return_cost)]
            return function(frame, initial=initial, **self._options | options)


def good_features(
    image: Array,
    max_corners: int = 1000,
    quality: float = 0.01,
    min_distance: float = 10,
    *,
    mask: Array = None,
    method: Literal["shi_tomasi", "harris"] = "shi_tomasi",
    window: int = 3,
    k: float = 0.04,
    order: Literal["rgb", "bgr"] = "rgb",
    return_scores: bool = False,
    padded: bool = False,
    device: object = None,
    stream: object = None,
    layout: Layout | None = None,
) -> Any:  # noqa: ANN401
    """Finds the corners that are best to track, as OpenCV's goodFeaturesToTrack() does.

    It gives an N x 2 array of float32, x and y, from the best down. A batch gives a list of them.
    device, stream and layout are as in other operations.

    Parameters
    ----------
    quality
        A corner scores above this share of the best.
    min_distance
        Between two corners.
    mask
        Where corners may lie.
    window
        The side of the square that gradients are summed in.
    k
        Harris's.
    padded
        Do not wait for a GPU: pad the points with NaN to max_corners, and give the true count as a
        last result. track_points() takes them as they are.
    """
    points, count, scores = _find(
        image,
        mask=mask,
        max_corners=max_corners,
        quality=quality,
        min_distance=min_distance,
        method=method,
        window=window,
        k=k,
        order=order,
        device=device,
        stream=stream,
        layout=layout,
    )
    return deliver([points, *[scores] * bool(return_scores)], count, padded)


class TrackPointsResult(NamedTuple):
    points: Array
    """Where they are in the second frame. One that is lost stays where it was."""
    tracked: Array
    """False for a point that is lost; of a visum.Image, 0."""
    errors: Array
    """The mean difference in each window, in levels from 0 to 255; NaN for a point that is lost."""


def _as_points(points: Array, name: str) -> Array:
    """Takes Python's sequences too, and NumPy's integers."""
    points = as_numbers(points, name, numpy.float64)
    if isinstance(points, numpy.ndarray) and points.dtype.kind in "iu":
        return points.astype(numpy.float64)
    return points


def _is_batch(frame: Array, layout: Layout | None) -> bool:
    return "n" in layout if layout else len(getattr(frame, "shape", ())) == 4


def track_points(
    a: Array,
    b: Array,
    points: Array,
    *,
    initial: Array = None,
    check: float | None = None,
    window: int = 21,
    levels: int = 4,
    iterations: int = 30,
    epsilon: float = 0.01,
    min_eigenvalue: float = 1e-4,
    order: Literal["rgb", "bgr"] = "rgb",
    device: object = None,
    stream: object = None,
    layout: Layout | None = None,
) -> TrackPointsResult:
    """Follows points from one frame to the next, by pyramidal Lucas-Kanade.

    device, stream and layout are as in other operations.

    Parameters
    ----------
    points
        N x 2, or OpenCV's N x 1 x 2: x and y. A batch takes one list, or one for each pair.
    initial
        A guess at where they are in b.
    check
        Track each point back too, and lose it unless it returns to within so many pixels. That
        finds most of the points that have gone astray; 1 is a good value, and True means that.
    window
        The side of what is matched around a point, from 3 to 31.
    levels
        Of the pyramid, at most, with the frame itself.
    iterations, epsilon
        A level ends after so many steps, or after one that is shorter than epsilon.
    min_eigenvalue
        A flatter window is lost. It has OpenCV's units.
    """
    lists = [_as_points(points, "points"), _as_points(initial, "initial")]
    shape, is_batch = tuple(getattr(lists[0], "shape", ())), _is_batch(a, layout)
    is_empty = shape in ((0,), (0, 2), (0, 1, 2))
    if is_empty:
        lists = [numpy.full((1, 2), numpy.nan), None]
    elif shape[1:] == (1, 2) and not is_batch:
        lists = [each[:, 0] if len(getattr(each, "shape", ())) == 3 else each for each in lists]
    moved, marks, errors = _track(
        a,
        b,
        lists[0],
        initial=lists[1],
        check=None if check is False else check,
        window=window,
        levels=levels,
        iterations=iterations,
        epsilon=epsilon,
        min_eigenvalue=min_eigenvalue,
        order=order,
        device=device,
        stream=stream,
        layout=layout,
    )
    if is_empty:
        moved, marks, errors = moved[..., :0, :], marks[..., :0], errors[..., :0]
    return TrackPointsResult(
        moved, marks if isinstance(marks, _visum.Image) else marks != 0, errors
    )
