"""The library pads its lists, and this cuts them."""

from typing import Any

import numpy

from ._channels import Array


def _cut(padded: Array, counts: int | list[int]) -> Array:
    if isinstance(counts, int):
        return padded[:counts]
    return [padded[image, :count] for image, count in enumerate(counts)]


def deliver(lists: list[Array], count: Array, padded: bool) -> Any:  # noqa: ANN401
    if padded:
        return (*lists, count)
    counts = count.tolist()
    cut = tuple(_cut(each, counts) for each in lists)
    return cut if len(cut) > 1 else cut[0]


def as_numbers(values: Array, name: str, dtype: type) -> Array:
    if not isinstance(values, list | tuple):
        return values
    try:
        return numpy.array(values, dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, in rows of one length: {error}") from None
