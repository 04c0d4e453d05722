"""Runs the examples in Python of every page. tests/test_docs.py has those in the shell and in C."""

import dask.array
import numpy as np
import pytest
import visum
from build_support import ROOT, code_blocks
from PIL import Image

ON_CPU = [block for block in code_blocks("python") if "cuda" not in block.text]
ON_GPU = [block for block in code_blocks("python") if "cuda" in block.text]


def samples():
    """What the examples take for granted."""
    photo = np.array(Image.open(ROOT / "examples/astronaut.png").convert("RGB"))[50:190, 110:330]
    gray, moved = visum.convert_color(photo), np.roll(photo, 2, axis=1)
    map_y, map_x = np.indices(gray.shape, np.float32)
    y, uv = visum.rgb_to_nv12(photo)
    rgba = np.dstack([photo, gray])
    return {
        **dict.fromkeys(["image", "photo", "rgb", "frame", "array", "a", "one"], photo),
        **dict.fromkeys(["b", "two", "other"], moved),
        **dict.fromkeys(["gray", "raw", "labels", "alpha"], gray),
        **{"rgba": rgba, "logo": rgba, "y": y, "uv": uv, "map_x": map_x, "map_y": map_y},
        **{"np": np, "visum": visum, "faces": visum.Cascade(), "i": 2},
        "mask": (gray > 100).astype(np.uint8),
        "depth": gray / np.float32(255),
        "palette": np.zeros((256, 3), np.uint8),
        "images": [photo, photo[:50]],
        "frames": np.stack([photo, moved] * 3),
        "matrix": np.eye(3),
        "boxes": [[10, 10, 40, 40]],
    }


@pytest.mark.parametrize("block", ON_CPU, ids=str)
def test_example(block, monkeypatch):
    names = samples()
    monkeypatch.setattr(dask.array, "from_zarr", lambda _: dask.array.from_array(names["gray"], 80))
    exec(block.text, names)


@pytest.mark.parametrize("block", ON_GPU, ids=str)
def test_example_for_a_gpu(block, gpu):
    exec(block.text, samples())
