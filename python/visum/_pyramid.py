"""pyramid(), whose list of results the table of operations cannot describe."""

from typing import Any

from . import _visum
from ._channels import Array

_pyr_down = _visum.bind("pyr_down", "", None)


def pyramid(image: Array, levels: int, **options: Any) -> list[Array]:  # noqa: ANN401
    """Gives the image, and then that many levels, each pyr_down() of the one before.

    It also takes border, value, device, stream and layout, as pyr_down() does.
    """
    if not 0 <= levels <= 64:
        raise ValueError(f"levels is {levels}; it must be from 0 to 64")
    found = [image]
    for _ in range(levels):
        found.append(_pyr_down(found[-1], out=None, **options))
    return found
