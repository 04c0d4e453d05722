"""Frames whose motion is known."""

import cv2
import numpy as np


def texture(height, width, channels=None, seed=0):
    """Detail at every scale, as floats from 0 to 255."""
    random = np.random.default_rng(seed)
    shape = (height, width, channels) if channels else (height, width)
    total = sum(cv2.GaussianBlur(random.normal(size=shape), (0, 0), s) * s for s in (1.2, 3, 8))
    return np.clip(128 + total * 90, 0, 255).astype(np.float32)


def as_bytes(frame):
    return np.rint(frame).clip(0, 255).astype(np.uint8)


def moving(u, v, height=64, width=96, channels=None, count=2, seed=0):
    """A texture that moves by (u, v) from each frame to the next."""
    margin = int(max(abs(u), abs(v)) * count) + 4
    scene = texture(height + 2 * margin, width + 2 * margin, channels, seed)
    places = [np.float32([[1, 0, i * u - margin], [0, 1, i * v - margin]]) for i in range(count)]
    return [
        as_bytes(cv2.warpAffine(scene, m, (width, height), flags=cv2.INTER_CUBIC)) for m in places
    ]


def constant_flow(u, v, height=64, width=96):
    return np.full((height, width, 2), (u, v), np.float32)


def mean_error(flow, truth):
    return np.linalg.norm(np.asarray(flow) - truth, axis=-1).mean()


def passing_block(left, height=64, width=96):
    """A block of 24x24 before a still scene, and where it is."""
    frame, inside = texture(height, width, seed=1), np.zeros((height, width), bool)
    inside[20:44, left : left + 24] = True
    frame[inside] = texture(24, 24, seed=2).ravel()
    return as_bytes(frame), inside
