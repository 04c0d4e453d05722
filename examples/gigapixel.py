"""Denoises an image that fits in no memory: gigapixel.py NOISY.npy CLEAN.npy.

It uses all of this machine. On a cluster, store the result in Zarr instead, where each chunk is a
file of its own: machines that map one file write over each other's pages.
"""

import sys

import dask.array as da
import numpy as np
import visum.dask
from dask.distributed import Client
from numpy.typing import NDArray

CHUNK = 2048


class Mapped:
    """A .npy file, which each worker maps for itself, so no pixel passes through the client."""

    def __init__(self, path: str) -> None:
        model = np.load(path, mmap_mode="r")
        self.path, self.shape, self.dtype, self.ndim = path, model.shape, model.dtype, model.ndim

    def __getitem__(self, where: tuple[slice, ...]) -> NDArray[np.generic]:
        return np.array(np.load(self.path, mmap_mode="r")[where])

    def __setitem__(self, where: tuple[slice, ...], values: NDArray[np.generic]) -> None:
        np.load(self.path, mmap_mode="r+")[where] = values


def main(source: str, target: str) -> None:
    noisy = Mapped(source)
    np.lib.format.open_memmap(target, "w+", noisy.dtype, noisy.shape)
    with Client(threads_per_worker=1, dashboard_address=None):
        image = da.from_array(noisy, (CHUNK, CHUNK, -1)[: noisy.ndim], name=False)
        da.store(visum.dask.apply(visum.denoise, image), Mapped(target), lock=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
