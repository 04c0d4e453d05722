"""Times whole jobs of the command line: a video through pipes, and a folder of photos.

Each time is the median of three runs, and includes the program's start. It needs NumPy and Pillow,
and for the time of the computation alone, the Python package.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import visum
from numpy.typing import NDArray
from PIL import Image

PROGRAM = Path(os.environ.get("VISUM_BUILD", "build/dev")) / "bin/visum"
PHOTO = Path(__file__).parent.parent / "examples/astronaut.png"
DISTINCT = 8  # frames and photos, which then repeat
SIGMA = 15


def seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def noisy(picture: Image.Image, random: np.random.Generator) -> NDArray[np.uint8]:
    clean = np.asarray(picture)
    return np.asarray(np.rint(random.normal(clean, SIGMA)).clip(0, 255), np.uint8)


def time_video(photo: Image.Image, count: int, device: str, folder: Path) -> None:
    luma, *chroma = photo.resize((1920, 1080)).convert("YCbCr").split()
    planes, random = [luma, *(plane.reduce(2) for plane in chroma)], np.random.default_rng(0)
    frames = [b"".join(noisy(plane, random).tobytes() for plane in planes) for _ in range(DISTINCT)]
    with open(folder / "in.y4m", "wb") as video:
        video.write(b"YUV4MPEG2 W1920 H1080 F25:1 C420jpeg XCOLORRANGE=FULL\n")
        video.writelines(b"FRAME\n" + frames[i % DISTINCT] for i in range(count))

    def rate(operation: str) -> float:
        line = 'cat "$1" | "$0" "$2" - -o - --device "$3" | cat >/dev/null'
        arguments = [str(PROGRAM), str(folder / "in.y4m"), operation, device]
        command = ["bash", "-o", "pipefail", "-c", line, *arguments]
        return count / seconds(lambda: subprocess.run(command, check=True))

    for operation in ("copy", "denoise"):
        print(f"{count} frames of 1080p Y4M, {operation}: {rate(operation):.1f} frames a second")


def time_photos(photo: Image.Image, count: int, device: str, folder: Path) -> None:
    (folder / "in").mkdir()
    large, random = photo.resize((4000, 3000)), np.random.default_rng(0)
    for i in range(count):
        if i < DISTINCT:
            Image.fromarray(noisy(large, random)).save(folder / f"in/{i}.jpg", quality=95)
        else:
            os.link(folder / f"in/{i % DISTINCT}.jpg", folder / f"in/{i}.jpg")

    def job(operation: str, where: str) -> float:
        def run() -> None:
            with tempfile.TemporaryDirectory(dir=folder) as output:
                command = [str(PROGRAM), operation, str(folder / "in"), "-o", output]
                subprocess.run([*command, "--device", where], check=True)

        return seconds(run)

    image = visum.Image(np.asarray(Image.open(folder / "in/0.jpg"))).to(device)

    def compute() -> None:
        visum.denoise(image)
        visum.synchronize()

    files, work, whole = job("copy", "cpu"), count * seconds(compute), job("denoise", device)
    print(f"{count} JPEGs of 4000x3000: files alone {files:.2f} s, computation alone {work:.2f} s,")
    print(f"  denoise {whole:.2f} s, which is {whole / max(files, work):.2f} times the longer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=visum.devices()[:2][-1].name)
    parser.add_argument("--photo", type=Path, default=PHOTO)
    parser.add_argument("--frames", type=int, help="by default 2,000 on a GPU, and 40 on the CPU")
    parser.add_argument("--photos", type=int, help="by default 400 on a GPU, and 8 on the CPU")
    options = parser.parse_args()
    frames, photos = (40, 8) if options.device == "cpu" else (2000, 400)
    photo = Image.open(options.photo).convert("RGB")
    print(f"{options.device}, with {visum.threads()} threads")
    with tempfile.TemporaryDirectory() as folder:
        time_video(photo, options.frames or frames, options.device, Path(folder))
        time_photos(photo, options.photos or photos, options.device, Path(folder))


if __name__ == "__main__":
    main()
