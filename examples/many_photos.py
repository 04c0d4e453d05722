"""Denoises a large set of files on a cluster: many_photos.py FOLDER OUTPUT [SCHEDULER].

Without a scheduler's address it uses this machine, where `visum denoise FOLDER -o OUTPUT` is
simpler. A run that was cut off goes on where it ended.
"""

import sys
from pathlib import Path

import visum.dask
from dask.distributed import Client, as_completed
from PIL import Image, ImageOps


def denoise_file(source: Path, target: Path) -> None:
    with Image.open(source) as photo:
        upright = ImageOps.exif_transpose(photo).convert("RGB")
    clean = visum.denoise(upright, device=visum.dask.own_device())
    target.parent.mkdir(parents=True, exist_ok=True)
    # A worker that dies leaves no half of a photo under its name.
    partial = target.with_name(f".{target.name}")
    Image.fromarray(clean).save(partial, quality=95)
    partial.replace(target)


def main(folder: str, output: str, scheduler: str | None = None) -> int:
    sources = [path for path in Path(folder).rglob("*") if path.suffix.lower() in (".jpg", ".png")]
    targets = {path: Path(output).resolve() / path.relative_to(folder) for path in sources}
    failures = 0
    with Client(scheduler) if scheduler else Client(dashboard_address=None) as client:
        names = {
            client.submit(denoise_file, source.resolve(), target): source
            for source, target in targets.items()
            if not target.exists()
        }
        for done in as_completed(names):
            if done.status != "finished":
                print(f"{names[done]}: {done.exception()}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
