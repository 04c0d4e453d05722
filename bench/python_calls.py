"""What a Python call costs beyond the C call, and how fast arrays get to a GPU and back.

$VISUM_BUILD names the build folder. PyTorch and CuPy are timed if they are installed.
"""

import ctypes
import functools
import importlib
import importlib.util
import os
import statistics
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import visum
from run import print_table

Converter = Callable[[Any], Any]

# In microseconds, with out= and without. Other libraries' own allocations have no target.
TARGETS = {"NumPy": (1, 1), "visum.Image": (1, 1), "PyTorch": (4, 0)}


def median_microseconds(statement: str, names: dict[str, Any], bursts: int, calls: int) -> float:
    """Of the host's time, with a wait before each burst."""
    timer = timeit.Timer(statement, "synchronize()", globals=vars(visum) | names)
    return statistics.median(timer.repeat(bursts, calls)) / calls * 1e6


@functools.cache
def c_timer() -> Callable[[bytes, bytes, bool], float]:
    build = Path(os.environ.get("VISUM_BUILD", Path(__file__).parent.parent / "build/dev"))
    function = ctypes.CDLL(f"{build}/lib/libvisum-call-cost.so").visum_call_cost
    function.restype = ctypes.c_double
    return function


def time_calls(operation: str, image: Any, device: str, legacy: bool) -> list[float]:
    """The C call, and what Python adds with out= and without. They take turns, as speeds drift."""
    names = {"image": image, "out": getattr(visum, operation)(image)}
    rounds = []
    for _ in range(15):
        cost = c_timer()(operation.encode(), device.encode(), legacy)
        given = median_microseconds(f"{operation}(image, out=out)", names, 21, 100)
        fresh = median_microseconds(f"{operation}(image)", names, 21, 100)
        rounds.append((cost, given - cost, fresh - cost))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def optional(name: str) -> Any:
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def converters(device: str) -> Iterator[tuple[str, Converter]]:
    torch, cupy = optional("torch"), optional("cupy")
    if device == "cpu":
        yield "NumPy", np.asarray
    yield "visum.Image", lambda array: visum.Image(array).to(device)
    if torch and (device == "cpu" or torch.cuda.is_available()):
        yield "PyTorch", lambda array: torch.from_numpy(array).to(device)
    if cupy and device != "cpu":
        yield "CuPy", cupy.asarray


def excess_cell(excess: float, target: float) -> str:
    return f"{excess:.2f}" + (f" ({'met' if excess <= target else 'MISSED'})" if target else "")


def call_rows(device: str) -> Iterator[dict[str, str]]:
    for kind, convert in converters(device):
        with_out, without = TARGETS.get(kind, (0, 0))
        legacy = device != "cpu" and kind != "visum.Image"
        for operation in ("copy", "mean_stddev"):
            image = convert(np.ones((4, 4), np.uint8))
            cost, given, fresh = time_calls(operation, image, device, legacy)
            yield {
                "Call on 4x4, µs": f"{operation}: {kind} on {device}",
                "C call": f"{cost:.2f}",
                "Python adds, with out=": excess_cell(given, with_out),
                "with new results": excess_cell(fresh, without),
            }


def transfer_rows() -> Iterator[dict[str, str]]:
    torch = optional("torch")
    for height, width in ((480, 640), (1080, 1920), (2160, 3840)):
        array = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
        names: dict[str, Any] = {"array": array, "out": np.zeros_like(array)}
        own = median_microseconds("copy(array, out=out, device='cuda')", names, 21, 1)
        if not np.array_equal(names["out"], array):
            raise SystemExit("an array came back from the GPU changed")
        row = {"To the GPU and back, µs": f"{width}x{height}x3 u8", "visum": f"{own:,.0f}"}
        if torch and torch.cuda.is_available():
            tensors = {name: torch.from_numpy(value) for name, value in names.items()}
            peer = median_microseconds("out.copy_(array.cuda())", tensors, 21, 1)
            row["pageable copies by PyTorch"] = f"{peer:,.0f} ({peer / own:.2f}x)"
        yield row


def main() -> None:
    devices = [device.name for device in visum.devices()[:2]]
    print_table([row for device in devices for row in call_rows(device)])
    if len(devices) > 1:
        print_table(list(transfer_rows()))


if __name__ == "__main__":
    main()
