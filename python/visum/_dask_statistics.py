"""Statistics of chunked images. Each gives a dask.Delayed, of what the call on the whole gives.

In this module, sum hides the built-in name.
"""

import builtins
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import dask
import numpy as np

from . import _operations
from ._dask_chunks import Chunked, own_device, refuse_arguments


class _Part(NamedTuple):
    """What one chunk of one image gave."""

    result: Any
    count_of_pixels: int
    corner: tuple[int, int]


def _measure(name: str, options: dict[str, Any], corner: tuple[int, int], **chunks: Any) -> _Part:
    images = {key: chunk[0] for key, chunk in chunks.items()}
    options = options | {"device": own_device(options.get("device", "auto")), "layout": "hwc"}
    mask = images.get("mask")
    count = np.count_nonzero(mask) if mask is not None else images["image"][..., 0].size
    return _Part(getattr(_operations, name)(**images, **options), int(count), corner)


def _gather(results: list[Any], has_batch: bool, drops_channels: bool) -> Any:
    def join(values: Any) -> Any:
        joined = np.stack([v[0] if drops_channels and np.ndim(v) == 2 else v for v in values])
        return joined if has_batch else joined[0]

    if isinstance(results[0], tuple):
        return type(results[0])(*map(join, zip(*results, strict=True)))
    return join(results)


def _reduce(
    name: str, combine: Callable[[list[_Part]], Any], options: dict[str, Any], **images: Any
) -> Any:
    refuse_arguments(options)
    chunked = Chunked(
        {k: v for k, v in images.items() if v is not None}, options.pop("layout", None)
    )
    samples = chunked.samples("nhwc", 1, 1)
    _measure(name, options | {"device": "cpu"}, (0, 0), **samples)  # raises what is wrong now
    chunks = {key: image.rechunk({0: 1}).to_delayed() for key, image in chunked.images.items()}
    tops, lefts = (np.cumsum((0, *sizes)).tolist() for sizes in chunked.first.chunks[1:3])
    results = [
        dask.delayed(combine)(
            [
                dask.delayed(_measure)(
                    name,
                    options,
                    (lefts[x], tops[y]),
                    **{k: v[n, y, x, 0] for k, v in chunks.items()},
                )
                for y, x in np.ndindex(chunked.first.numblocks[1:3])
            ]
        )
        for n in range(chunked.first.shape[0])
    ]
    return dask.delayed(_gather)(results, "n" in chunked.layout, "c" not in chunked.layout)


def _add(parts: list[_Part]) -> Any:
    values = np.stack([part.result for part in parts])
    if values.dtype.kind == "f":
        return values.sum(axis=0)
    limits = np.iinfo(values.dtype)
    return np.asarray(
        np.clip(values.astype(object).sum(axis=0), limits.min, limits.max), values.dtype
    )


def _pool_moments(parts: list[_Part]) -> Any:
    counted = [part for part in parts if part.count_of_pixels] or parts[:1]
    means, deviations = np.stack([part.result for part in counted], axis=1)
    counts = np.array([[max(part.count_of_pixels, 1)] for part in counted])
    shares, origin = counts / counts.sum(), np.nan_to_num(means[0], posinf=0, neginf=0)
    with np.errstate(invalid="ignore"):
        mean = origin + ((means - origin) * shares).sum(axis=0)
        spread = np.hypot.reduce(np.hypot(deviations, means - mean) * np.sqrt(shares), axis=0)
    return type(parts[0].result)(mean, np.where(np.isfinite(mean), spread, np.nan))


def _pick_extremes(parts: list[_Part]) -> Any:
    low, high, low_at, high_at = (np.array(field) for field in parts[0].result)
    for sign, field, values, places in ((1, 0, low, low_at), (-1, 1, high, high_at)):
        for channel in range(len(values)):
            found = [
                (sign * part.result[field][channel], y + part.corner[1], x + part.corner[0])
                for part in parts
                for x, y in [part.result[field + 2].reshape(-1, 2)[channel]]
                if x >= 0
            ]
            value, y, x = min(found, default=(0, -1, -1))
            values[channel], places.reshape(-1, 2)[channel] = sign * value + 0.0, (x, y)
    return type(parts[0].result)(low, high, low_at, high_at)


def _add_squares(parts: list[_Part]) -> Any:
    norms = [float(part.result) for part in parts]
    return np.float64(math.nan if math.isnan(builtins.sum(norms)) else math.hypot(*norms))


def _greatest(parts: list[_Part]) -> Any:
    return np.max([part.result for part in parts])


def sum(image: Any, mask: Any = None, **options: Any) -> Any:
    return _reduce("sum", _add, options, image=image, mask=mask)


def count_nonzero(image: Any, mask: Any = None, **options: Any) -> Any:
    return _reduce("count_nonzero", _add, options, image=image, mask=mask)


def histogram(image: Any, mask: Any = None, **options: Any) -> Any:
    return _reduce("histogram", _add, options, image=image, mask=mask)


def mean_stddev(image: Any, mask: Any = None, **options: Any) -> Any:
    return _reduce("mean_stddev", _pool_moments, options, image=image, mask=mask)


def min_max(image: Any, mask: Any = None, **options: Any) -> Any:
    return _reduce("min_max", _pick_extremes, options, image=image, mask=mask)


def norm(image: Any, other: Any = None, mask: Any = None, **options: Any) -> Any:
    combine = {"l1": _add, "inf": _greatest}.get(options.get("kind", "l2"), _add_squares)
    return _reduce("norm", combine, options, image=image, other=other, mask=mask)
