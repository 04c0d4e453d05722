"""The end-point error of each flow method on pairs with a known flow, beside OpenCV's.

$VISUM_DATA/flow holds a folder for each pair, with frame10.png, frame11.png and the true flow as
flow10.flo or, in KITTI's format, flow10_kitti.png. A pair whose folder's name starts with neither
"Sintel" nor "KITTI" counts as Middlebury's. Where there is a frame10i11.png, it also gives the
PSNR of the frame halfway.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import visum

Array = Any
Method = Callable[[Array, Array], Array]
library: Any = visum  # whose operations have their stubs only in a build
SETS = ("Middlebury", "Sintel", "KITTI")


@dataclass(frozen=True)
class Pair:
    folder: Path
    frames: list[Array]
    truth: Array  # NaN where it is not known

    @property
    def set_name(self) -> str:
        return next((name for name in SETS if self.folder.name.startswith(name)), SETS[0])

    def error_of(self, method: Method) -> float:
        return float(np.nanmean(np.linalg.norm(method(*self.frames) - self.truth, axis=2)))


def read_rgb(path: Path) -> Array:
    image: Array = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if image is None:
        sys.exit(f"cannot read {path}")
    return image


def read_pair(folder: Path) -> Pair:
    frames = [
        cv2.cvtColor(read_rgb(folder / f"frame{n}.png"), cv2.COLOR_RGB2GRAY) for n in (10, 11)
    ]
    if (folder / "flow10_kitti.png").exists():
        coded = read_rgb(folder / "flow10_kitti.png")
        return Pair(folder, frames, np.where(coded[..., 2:], coded[..., :2] / 64 - 512, np.nan))
    truth: Array = cv2.readOpticalFlow(str(folder / "flow10.flo"))
    return Pair(folder, frames, np.where(abs(truth) < 1e9, truth, np.nan))


def read_pairs(data: Path) -> list[Pair]:
    return [read_pair(path.parent) for path in sorted(data.glob("flow/*/frame10.png"))]


def mean_errors(pairs: list[Pair], method: Method) -> dict[str, float]:
    sets = {name: [pair for pair in pairs if pair.set_name == name] for name in SETS}
    return {
        name: float(np.mean([pair.error_of(method) for pair in some]))
        for name, some in sets.items()
        if some
    }


def halfway_psnr(pair: Pair, device: str) -> float:
    a, middle, b = (read_rgb(pair.folder / f"frame{n}.png") for n in ("10", "10i11", "11"))
    return float(cv2.PSNR(library.interpolate_frames(a, b, device=device), middle))


def own_method(device: str, **options: Any) -> Method:  # noqa: ANN401
    return lambda a, b: library.optical_flow(a, b, device=device, **options)


def own_methods(device: str) -> dict[str, Method]:
    methods = {
        f"dis, {preset}": own_method(device, preset=preset)
        for preset in ("ultrafast", "fast", "medium", "slow")
    }
    methods |= {name: own_method(device, method=name) for name in ("farneback", "tvl1", "brox")}
    methods["farneback, window 15, 3 iterations"] = own_method(
        device, method="farneback", window=15, iterations=3, poly_sigma=1.2, levels=6
    )
    if device != "cpu":
        methods["engine, slow, grid 1"] = own_method(device, method="engine", preset="slow", grid=1)
        methods["engine, fast"] = own_method(device, method="engine", preset="fast")
    return methods


def opencv_methods() -> dict[str, Method]:
    peer: Any = cv2
    makers = {
        "DIS, medium": peer.DISOpticalFlow_create(peer.DISOPTICAL_FLOW_PRESET_MEDIUM),
        "Farnebäck, window 15, 3 iterations": peer.FarnebackOpticalFlow_create(
            5, 0.5, False, 15, 3, 5, 1.2
        ),
    }
    if hasattr(peer, "optflow"):
        makers["TV-L1, 16 scales"] = peer.optflow.DualTVL1OpticalFlow_create(nscales=16)
        makers["DeepFlow"] = peer.optflow.createOptFlow_DeepFlow()

    def method_of(made: Any) -> Method:  # noqa: ANN401
        return lambda a, b: made.calc(a, b, None)

    return {f"OpenCV {name}": method_of(made) for name, made in makers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--skip-opencv", action="store_true")
    chosen = parser.parse_args()
    pairs = read_pairs(Path(os.environ.get("VISUM_DATA", ".")))
    if not pairs:
        sys.exit("$VISUM_DATA/flow holds no pair; see --help")
    for name, method in (
        own_methods(chosen.device) | ({} if chosen.skip_opencv else opencv_methods())
    ).items():
        try:
            errors = mean_errors(pairs, method).items()
            print(f"{name:44}", *(f"{set_name} {error:7.3f} " for set_name, error in errors))
        except visum.DeviceError as error:
            print(f"{name:44}", error)
    for pair in pairs:
        if (pair.folder / "frame10i11.png").exists():
            print(f"halfway in {pair.folder.name}: {halfway_psnr(pair, chosen.device):.2f} dB")


if __name__ == "__main__":
    main()
