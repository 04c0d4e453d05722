"""Operations on Dask's arrays, which may be larger than one machine or one GPU can hold.

It needs the extra `visum[dask]`. Each chunk goes to its worker's GPU if there is one, and back.
"""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap_internal

from . import _operations, _parsed, _table, _visum
from ._dask_chunks import Chunked, own_device, refuse_arguments
from ._dask_statistics import count_nonzero, histogram, mean_stddev, min_max, norm, sum

__all__ = [
    "apply",
    "count_nonzero",
    "estimate_noise",
    "histogram",
    "mean_stddev",
    "min_max",
    "norm",
    "own_device",
    "sum",
]

_TABLE = {operation.name: operation for operation in _table.read(_visum.operations())}
# As in the library: beyond this a float is no sample, and in 8 bits less noise is none.
_LARGEST_SAMPLE = 2.0**48
_LEAST_NOISE = 1.5


def apply(operation: Callable[..., Any] | str, /, *args: Any, **kwargs: Any) -> Any:
    """A local operation on a chunked array, with the bytes of a call on the whole.

    The operation is a function of visum's, or the text of an expression. The rest is as in that
    call, and `device` is by default each worker's own. One that needs the whole image is refused.
    The result is lazy; but for denoise, the image is first read once, to measure it.
    """
    refuse_arguments(kwargs)
    layout, device = kwargs.pop("layout", None), kwargs.pop("device", "auto")
    name = operation if isinstance(operation, str) else getattr(operation, "__name__", "")
    if not isinstance(operation, str) and getattr(_operations, name, None) is not operation:
        raise ValueError(f"{name or operation!r} is no local operation of visum's")
    images, options = _sort_arguments(name, args, kwargs)
    chunked = Chunked(images, layout)
    if name == "denoise":
        options = _measure_for_denoise(chunked, options, device)
    reach = _visum.reach(_function(name), options)
    if reach < 0 or name.endswith("_temporal"):
        raise ValueError(f"{name} needs the whole image, so it cannot work on chunks")
    return _map_chunks(name, chunked, options, reach, device)


def _function(name: str) -> Callable[..., Any]:
    return getattr(_operations, name) if name in _TABLE else _parsed(name)


def _sort_arguments(
    name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that are cut into chunks, and the rest."""
    whole: set[str] = set()
    if name in _TABLE:
        known = _TABLE[name]
        positions = [each.split("=")[0] for each in known.parameters(False)]
        if len(args) > positions.index("*") or set(positions[: len(args)]) & set(kwargs):
            raise TypeError(f"{name}() got too many arguments; give options by name")
        kwargs = dict(zip(positions, args, strict=False)) | kwargs
        whole = {o.name for o in known.options} | {
            i.name for i in known.inputs if i.kind == "table"
        }
    elif args:
        raise TypeError("an expression takes its variables by name")
    images = {k: v for k, v in kwargs.items() if k not in whole and getattr(v, "ndim", 0) >= 2}
    (options,) = dask.compute({k: v for k, v in kwargs.items() if k not in images})
    return images, options


def _results(
    name: str, options: dict[str, Any], device: str, layout: str, images: dict[str, Any]
) -> tuple[Any, ...]:
    results = _function(name)(**images, **options, device=own_device(device), layout=layout)
    return results if isinstance(results, tuple) else (results,)


def _run_chunk(*chunks: Any, call: Any, names: list[str], cuts: Any, block_id: Any) -> Any:
    name, options, device, index = call
    result = _results(name, options, device, "nhwc", dict(zip(names, chunks, strict=True)))[index]
    result = result.reshape(*chunks[0].shape[:3], -1)
    return result[:, cuts[0][block_id[1]], cuts[1][block_id[2]]].copy()


def _sizes(sizes: tuple[int, ...], reach: int, step: int) -> tuple[int, ...]:
    """None is less than the reach, and each but the last is a multiple of the step."""
    ends = np.cumsum(sizes)
    if ends[-1] < 2 * reach:
        return (int(ends[-1]),)
    cuts = np.unique([0, *(ends[:-1] // step * step), ends[-1]])
    return tuple(ensure_minimum_chunksize(max(reach, 1), tuple(np.diff(cuts).tolist())))


def _with_margins(image: Any, depths: dict[int, int], wraps: bool) -> Any:
    if wraps:
        return da.overlap.overlap(image, depths, dict.fromkeys(depths, "periodic"))
    return overlap_internal(image, depths)


def _cuts(sizes: tuple[int, ...], depth: int, wraps: bool) -> list[slice]:
    starts = [depth if i or wraps else 0 for i in range(len(sizes))]
    return [slice(start, start + size) for start, size in zip(starts, sizes, strict=True)]


def _map_chunks(
    name: str, chunked: Chunked, options: dict[str, Any], reach: int, device: str
) -> Any:
    # A call on a few pixels raises what is wrong now, and tells what comes out.
    models = _results(name, options, "cpu", "nhwc", chunked.samples("nhwc", 6, 10))
    if any(model.shape[:3] != (1, 6, 10) for model in models):
        raise ValueError(
            f"{name} does not give a pixel for each pixel, so it cannot work on chunks"
        )
    batch, rows, columns, _ = chunked.first.chunks
    grid = (batch, _sizes(rows, reach, 2 if name == "denoise" else 1), _sizes(columns, reach, 1))
    depths = {axis: reach if len(grid[axis]) > 1 else 0 for axis in (1, 2)}
    wraps = options.get("border") == "wrap"
    images = [_with_margins(i.rechunk((*grid, -1)), depths, wraps) for i in chunked.images.values()]
    results = [
        da.map_blocks(
            _run_chunk,
            *images,
            call=(name, options, device, index),
            names=list(chunked.images),
            cuts=[_cuts(grid[axis], depths[axis], wraps) for axis in (1, 2)],
            chunks=(*grid, (model[0, 0, 0].size,)),
            meta=np.empty((0, 0, 0, 0), model.dtype),
            token=name if name in _TABLE else "evaluate",
        )
        for index, model in enumerate(models)
    ]
    own = _results(name, options, "cpu", chunked.layout, chunked.samples(chunked.layout, 6, 10))
    restored = [chunked.restore(r, m.ndim) for r, m in zip(results, own, strict=True)]
    return restored[0] if len(restored) == 1 else tuple(restored)


def _survey(chunk: Any, device: str) -> tuple[float, float, bool, float]:
    """The least and the greatest sample, whether it is gray, and its noise."""
    colours = chunk[..., : 1 if chunk.shape[3] < 3 else 3]
    if colours.dtype.kind == "f":
        colours = np.where(abs(colours) <= _LARGEST_SAMPLE, colours, 0)
    sigma = _function("estimate_noise")(chunk, device=own_device(device))
    is_gray = bool((colours == colours[..., :1]).all())
    return float(colours.min()), float(colours.max()), is_gray, float(sigma[0])


def _measure(chunked: Chunked, device: str) -> dict[str, Any]:
    if chunked.first.shape[0] > 1:
        raise ValueError("the noise of each photo is its own; give one at a time")
    surveys = [dask.delayed(_survey)(c, device) for c in chunked.first.to_delayed().ravel()]
    lows, highs, grays, sigmas = zip(*dask.compute(*surveys), strict=True)
    sigma = float(np.median([sigma for sigma in sigmas if sigma] or [0]))
    return {"sigma": sigma, "range": (min(lows), max(highs)), "gray": all(grays)}


def estimate_noise(image: Any, *, device: str = "auto", layout: str | None = None) -> float:
    """The median of the chunks' estimates, blank ones aside. It computes at once."""
    return float(_measure(Chunked({"image": image}, layout), device)["sigma"])


def _measure_for_denoise(chunked: Chunked, options: dict[str, Any], device: str) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    if "sigma" in given and "range" in given:
        return given
    measured = _measure(chunked, device)
    if chunked.first.dtype == np.uint8 and measured["sigma"] < _LEAST_NOISE:
        measured["sigma"] = 0
    return measured | given
