"""Runs visum-bench, times OpenCV and PyTorch on the same inputs, and prints the comparison.

$VISUM_BUILD names the build or bundle folder. Other arguments go to visum-bench: see its --help.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import arith_peers  # noqa: F401 (it adds to the tables of peers)
import numpy as np
import peers
from peer_timing import Case, Method, Timing, time_compiled, time_eager, time_opencv

Record = dict[str, Any]  # a line of visum-bench's output; times are microseconds, or 0
GPU_PEERS = ("NPP", "torch", "compiled")
CPU_PEERS = {"cpu_one": "OpenCV at one thread", "cpu_all": "OpenCV"}
REFUSALS = (RuntimeError, TypeError, ValueError)  # of a type or a shape, by a peer
TIE = 1.05
START = time.monotonic()


@dataclass
class Row:
    own: Record
    peers: dict[str, Timing] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.own['operation']}: {self.own['label']}"

    @property
    def size(self) -> str:
        batch, height, width, channels = self.own["inputs"][0]["shape"]
        text = f"{width}x{height}x{channels} {self.own['inputs'][0]['type']}"
        return text if batch == 1 else f"{batch} of {text}"


def show_progress(who: str, row: Row) -> None:
    print(f"{time.monotonic() - START:4.0f} s  {who}: {row.name}", file=sys.stderr)


def run_visum(arguments: list[str], folder: Path) -> tuple[Record, list[Row]]:
    build = Path(os.environ.get("VISUM_BUILD", Path(__file__).parent.parent / "build/dev"))
    program = build / "bin/visum-bench"
    if not program.is_file():
        sys.exit(f"there is no {program}; run `make bench`, or set VISUM_BUILD")
    command = [str(program), "--json", "--dump", str(folder), *arguments]
    records = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            records.append(json.loads(line))
            if len(records) > 1:
                show_progress("visum", Row(records[-1]))
    if process.returncode and all(record["right"] for record in records[1:]):
        sys.exit(process.returncode)  # it has said why
    return records[0], [Row(record) for record in records[1:]]


def load_case(own: Record, folder: Path, index: int) -> Case | None:
    """None for a type that NumPy lacks."""

    def load(operand: Record) -> peers.Array:
        kind, bits = operand["type"][0].replace("s", "i"), int(operand["type"][1:])
        values = np.fromfile(folder / f"{index}-{operand['name']}.raw", f"{kind}{bits // 8}")
        return values.reshape(-1, *operand["shape"][2:])

    if own["inputs"][0]["type"] == "bf16":
        return None
    inputs, outputs = ([load(operand) for operand in own[key]] for key in ("inputs", "outputs"))
    return Case(inputs, outputs, own["options"], own["inputs"][0]["shape"][0], own["offset"])


def find_peers(machine: Record, skipped: list[str]) -> dict[str, str]:
    """The versions of the peers that can run."""
    versions = {"NPP": machine["npp"]} if machine["npp"] else {}
    if peers.cv2 and "opencv" not in skipped:
        versions["OpenCV"] = peers.cv2.__version__
    if machine["gpu"] and "torch" not in skipped:
        try:
            import torch
        except ImportError:
            return versions
        if torch.cuda.is_available():
            torch.cuda.set_device(machine["gpu_index"])
            versions["PyTorch"] = torch.__version__
    return versions


def add_opencv(row: Row, case: Case, method: Method, threads: int) -> None:
    peer = peers.OPENCV.get(row.own["operation"])
    if not peer or not row.own["cpu_one"]:
        return
    try:
        timings = time_opencv(peer, case, method, threads)
    except (peers.cv2.error, *REFUSALS) as error:
        print(f"OpenCV refused {row.name}: {getattr(error, 'err', error)}", file=sys.stderr)
        return
    row.peers.update(zip(CPU_PEERS.values(), timings, strict=True))


def add_torch(row: Row, case: Case, method: Method, compiles: bool) -> None:
    peer = peers.TORCH.get(row.own["operation"])
    if not peer or (case.batch > 1 and not peer.takes_batch):
        return
    try:
        row.peers["torch"] = time_eager(peer, case, method)
        if compiles and peer.compiles:
            row.peers["compiled"] = time_compiled(peer, case, method)
    except (ImportError, *REFUSALS) as error:
        print(f"PyTorch refused {row.name}: {str(error).splitlines()[0]}", file=sys.stderr)


def gpu_target(own: Record, gpu: str) -> float:
    """Targets are stated for an H200, and scaled for an H100. Other GPUs have none."""
    target: float = own["gpu_target"]
    if "H100" in gpu and own["inputs"][0]["shape"][1] <= 1080:
        return target * 1.15
    if "H100" in gpu:
        h200_floor = 2 + own["bytes"] / 4.27e6
        return float(target * own["floor"] / h200_floor)
    return target if "H200" in gpu else 0


def verdict(right: bool, conditions: list[bool]) -> str:
    if not right:
        return "WRONG"
    if not conditions:
        return "right"
    return "met" if all(conditions) else "MISSED"


def gpu_verdict(row: Row, gpu: str) -> str:
    own = row.own
    rivals = [row.peers[name].microseconds for name in GPU_PEERS if name in row.peers]
    # A peer that is at the floor can only be tied with.
    conditions = [
        own["replay"] <= rival * (TIE if rival <= own["floor"] * TIE else 1) for rival in rivals
    ]
    if target := gpu_target(own, gpu):
        conditions.append(own["replay"] <= target)
    if own["host_target"] and "H200" in gpu:
        conditions.append(own["to_host"] <= own["host_target"])
    return verdict(own["right"], conditions)


def cpu_ratios(row: Row) -> dict[str, float]:
    return {
        key: row.peers[name].microseconds / row.own[key]
        for key, name in CPU_PEERS.items()
        if name in row.peers
    }


def cpu_verdict(row: Row) -> str:
    target = row.own["cpu_target"]
    return verdict(row.own["right"], [r >= target for r in cpu_ratios(row).values() if target])


def figure(value: float) -> str:
    return "" if not value else f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def peer_cell(row: Row, name: str, own: float, unit: float = 1) -> str:
    if name not in row.peers:
        return ""
    timing = row.peers[name]
    mark = "" if timing.agrees else "≠ "
    return f"{mark}{figure(timing.microseconds / unit)} ({timing.microseconds / own:.2f}x)"


def gpu_cells(row: Row, gpu: str) -> dict[str, str]:
    own = row.own
    return {
        "GPU, µs": row.name,
        "input": row.size,
        "floor": figure(own["floor"]),
        "replay": figure(own["replay"]),
        "target": figure(gpu_target(own, gpu)),
        "plain": figure(own["plain"]),
        "to host": figure(own["to_host"]),
        "first call": figure(own["first_call"]),
        **{name: peer_cell(row, name, own["replay"]) for name in GPU_PEERS},
        "result": gpu_verdict(row, gpu),
    }


def cpu_cells(row: Row) -> dict[str, str]:
    own = row.own
    return {
        "CPU, ms": row.name,
        "input": row.size,
        "1 thread": figure(own["cpu_one"] / 1e3),
        "OpenCV, 1": peer_cell(row, CPU_PEERS["cpu_one"], own["cpu_one"], 1e3),
        "all threads": figure(own["cpu_all"] / 1e3),
        "OpenCV, all": peer_cell(row, CPU_PEERS["cpu_all"], own["cpu_all"], 1e3),
        "target": f"{own['cpu_target']:g}x" if own["cpu_target"] else "",
        "result": cpu_verdict(row),
    }


def flow_cells(row: Row) -> dict[str, str]:
    given = (
        f"{name}={value}"
        for name, value in row.own["options"].items()
        if value not in (-1, [], "rgb")
    )
    return {
        "Flow": row.name,
        "options": " ".join(given),
        "error, pixels": f"{row.own['flow_error']:.3f}",
        "iterations run": figure(row.own["iterations"]),
    }


def print_table(rows: list[dict[str, str]]) -> None:
    """As Markdown, without the columns that are empty."""
    first, *others = [title for title in rows[0] if any(row[title] for row in rows)]
    header = {title: title for title in rows[0]}
    widths = {title: max(len(row[title]) for row in [header, *rows]) for title in header}
    rule = {title: "-" * (widths[title] - 1) + ("-" if title == first else ":") for title in header}
    print()
    for row in [header, rule, *rows]:
        cells = [row[first].ljust(widths[first]), *(row[key].rjust(widths[key]) for key in others)]
        print("|", " | ".join(cells), "|")


def print_report(machine: Record, versions: dict[str, str], rows: list[Row]) -> None:
    print(f"visum {machine['visum']}")
    print(f"CPU: {machine['cpu']}, {machine['instruction_set']}, {machine['threads']} threads")
    driver = f"CUDA {machine['driver'] // 1000}.{machine['driver'] % 1000 // 10} driver"
    print(f"GPU: {machine['gpu']}, {driver}" if machine["gpu"] else "GPU: none used")
    print("Peers:", ", ".join(f"{name} {version}" for name, version in versions.items()) or "none")
    if machine["gpu"]:
        print_table([gpu_cells(row, machine["gpu"]) for row in rows])
    if timed := [cpu_cells(row) for row in rows if row.own["cpu_one"]]:
        print_table(timed)
    if flows := [flow_cells(row) for row in rows if row.own["flow_error"]]:
        print_table(flows)
    print("\n(2.00x): the peer takes twice as long as visum. ≠: its result differs from visum's.")
    if ratios := [found for found in map(cpu_ratios, rows) if found]:
        one, every = (statistics.geometric_mean(r[key] for r in ratios) for key in CPU_PEERS)
        print(f"OpenCV, geometric mean: {one:.2f}x at one thread, {every:.2f}x at all threads.")


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        choices=["opencv", "torch", "compile"],
        help="leave out a peer, or only torch.compile",
    )
    parser.add_argument("--quick", action="store_true", help="check with hardly any timing")
    return parser.parse_known_args()


def add_peers(
    machine: Record, rows: list[Row], folder: Path, chosen: argparse.Namespace
) -> dict[str, str]:
    """Returns their versions."""
    method = Method(1, 0, 0) if chosen.quick else Method()
    versions = find_peers(machine, chosen.skip)
    try:
        for index, row in enumerate(rows):
            case = load_case(row.own, folder, index)
            if case and "OpenCV" in versions:
                add_opencv(row, case, method, machine["threads"])
            if case and "PyTorch" in versions:
                add_torch(row, case, method, "compile" not in chosen.skip)
            show_progress("peers", row)
    except KeyboardInterrupt:
        print("Interrupted: some rows lack their peers.")
    return versions


def main() -> int:
    chosen, arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="visum-bench-") as folder:
        machine, rows = run_visum(arguments + ["--quick"] * chosen.quick, Path(folder))
        for row in rows:
            if row.own["npp"]:
                row.peers["NPP"] = Timing(row.own["npp"], row.own["npp_agrees"])
        versions = add_peers(machine, rows, Path(folder), chosen)
    print_report(machine, versions, rows)
    return 0 if all(row.own["right"] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
