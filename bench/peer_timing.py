"""Times and checks OpenCV and PyTorch on a row's inputs, by the method of visum-bench."""

from __future__ import annotations

import itertools
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from peers import Array, Arrays, Function, Options, Peer, cv2

BATCHES = 7
MAX_SLOTS = 1024
MOST_ROTATION_SECONDS = 0.03
# How far a peer's floats may be from visum's, as a fraction of the input's largest magnitude.
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Method:
    rotation_bytes: int = 320_000_000
    batch_seconds: float = 0.004  # at least
    cpu_seconds: float = 0.7  # after which no further batch starts on the CPU


@dataclass(frozen=True)
class Case:
    inputs: Arrays
    expected: Arrays  # visum's results
    options: Options
    batch: int  # how many images each array holds, one above another
    offset: int  # the inputs are views that start this many pixels into wider rows


@dataclass(frozen=True)
class Timing:
    microseconds: float
    agrees: bool  # or is not meant to


Slot = tuple[Arrays, Arrays]  # inputs and outputs


def rotation(case: Case, method: Method, place: Callable[[Array], Array]) -> list[Slot]:
    """Copies of the operands, which calls take in turn. `place` makes one copy."""
    size = sum(array.nbytes for array in [*case.inputs, *case.expected])
    padded = [place(np.pad(array, ((0, 0), (case.offset, 0), (0, 0)))) for array in case.inputs]
    blanks = [place(np.zeros_like(array)) for array in case.expected]
    return [
        ([place(array)[:, case.offset :] for array in padded], [place(array) for array in blanks])
        for _ in range(min(math.ceil(method.rotation_bytes / size), MAX_SLOTS))
    ]


def agrees(case: Case, results: Arrays) -> bool:
    scale = max(abs(float(case.inputs[0].min())), abs(float(case.inputs[0].max())))
    return all(
        np.allclose(result.ravel(), expected.ravel(), 0, TOLERANCE * scale, equal_nan=True)
        if expected.dtype.kind == "f"
        else np.array_equal(result.ravel(), expected.ravel())
        for result, expected in zip(results, case.expected, strict=True)
    )


def images_of(slot: Slot, batch: int) -> list[Slot]:
    inputs, outputs = ([np.split(array, batch) for array in arrays] for arrays in slot)
    return list(zip(zip(*inputs, strict=True), zip(*outputs, strict=True), strict=True))


def time_by_clock(peer: Peer, case: Case, slots: list[Slot], method: Method) -> Timing:
    turns = itertools.cycle(
        [images_of(slot, 1 if peer.takes_batch else case.batch) for slot in slots]
    )
    deadline = time.perf_counter() + method.cpu_seconds
    times: list[float] = []
    while not times or (len(times) < BATCHES and time.perf_counter() < deadline):
        start, calls, elapsed = time.perf_counter(), 0, -1.0
        while elapsed < method.batch_seconds:
            results = [peer.function(*image, case.options) for image in next(turns)]
            calls, elapsed = calls + 1, time.perf_counter() - start
        times.append(elapsed / calls)
    stacked = peer.arrange([np.stack(parts) for parts in zip(*results, strict=True)])
    case = replace(case, expected=peer.arrange(case.expected))
    return Timing(statistics.median(times) * 1e6, not peer.same_result or agrees(case, stacked))


def time_opencv(peer: Peer, case: Case, method: Method, threads: int) -> list[Timing]:
    """At one thread and at `threads`."""
    if case.inputs[0].dtype == np.float16:
        raise TypeError("some of its functions crash on f16")
    slots = rotation(case, method, np.copy)
    timings = []
    for count in (threads, 1):  # in this order, the long call does not also build OpenCV's tables
        cv2.setNumThreads(count)
        timings.append(time_by_clock(peer, case, slots, method))
    return timings[::-1]


def time_by_events(batch: Callable[[], Any]) -> float:
    """The median, in seconds."""
    import torch

    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    for _ in range(BATCHES):
        batch()  # so that the GPU is busy when the timing starts
        start.record()
        batch()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(times)


def time_on_gpu(function: Function, case: Case, method: Method, in_graph: bool) -> Timing:
    import torch

    slots = rotation(case, method, lambda array: torch.as_tensor(array, device="cuda").clone())

    def run(rotations: int) -> Arrays:
        for inputs, outputs in slots * rotations:
            results = function(inputs, outputs, case.options)
        return results

    one_call = time_by_events(lambda: function(*slots[0], case.options))
    del slots[max(int(MOST_ROTATION_SECONDS / one_call), 1) :]
    rotations = min(int(method.batch_seconds / time_by_events(lambda: run(1))) + 1, MAX_SLOTS)
    if in_graph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            results = run(rotations)
        seconds = time_by_events(graph.replay)
    else:
        results = run(1)
        seconds = time_by_events(lambda: run(rotations))
    fetched = [result.cpu().numpy() for result in results]
    return Timing(seconds / rotations / len(slots) * 1e6, agrees(case, fetched))


def time_eager(peer: Peer, case: Case, method: Method) -> Timing:
    return time_on_gpu(peer.function, case, method, in_graph=False)


def time_compiled(peer: Peer, case: Case, method: Method) -> Timing:
    import torch

    torch.compiler.reset()  # past a few shapes, it would fall back to eager
    compiled = torch.compile(peer.for_compiler or peer.function, dynamic=False, fullgraph=True)
    return time_on_gpu(compiled, case, method, in_graph=True)
