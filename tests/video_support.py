"""What the tests of video share: Y4M by hand, and FFmpeg's own programs as the oracle."""

import json
import subprocess

import cv2
import numpy as np

STEPS = {"420": (2, 2), "422": (1, 2), "444": (1, 1)}


def scene(height, width, seed=0):
    """Detail at several scales, from 60 to 195, where no tint leaves the gamut."""
    random = np.random.default_rng(seed)
    total = sum(
        cv2.GaussianBlur(random.normal(size=(height, width)), (0, 0), s) * s for s in (1.5, 5)
    )
    return np.clip(128 + total * 80, 60, 195)


def panning(count=6, step=0, layout="420", size=(48, 64), bits=8, seed=0):
    """Frames, each a list of planes."""
    whole = scene(size[0], size[1] + count * step, seed)
    frames = []
    for i in range(count):
        luma = whole[:, i * step :][:, : size[1]]
        planes = [luma]
        if layout != "mono":
            tint = cv2.GaussianBlur(luma, (0, 0), 3)[:: STEPS[layout][0], :: STEPS[layout][1]]
            planes += [96 + tint / 4, 160 - tint / 4]
        frames.append(
            [np.rint(p * 2 ** (bits - 8)).astype("u1" if bits == 8 else "<u2") for p in planes]
        )
    return frames


def make_y4m(frames, tags="F25:1 C420", marker=b"FRAME\n"):
    height, width = frames[0][0].shape
    body = b"".join(marker + b"".join(plane.tobytes() for plane in planes) for planes in frames)
    return f"YUV4MPEG2 W{width} H{height} {tags}\n".encode() + body


def parse_y4m(data):
    """Its tags by their letters, and its frames."""
    header, rest = data.split(b"\n", 1)
    tags = {tag[0]: tag[1:] for tag in header.decode().split()[1:]}
    shapes = [(int(tags["H"]), int(tags["W"]))]
    if tags["C"][:3] in STEPS:
        shapes += [
            tuple(
                -(-side // step) for side, step in zip(shapes[0], STEPS[tags["C"][:3]], strict=True)
            )
        ] * 2
    dtype = np.dtype("<u2" if tags["C"][-2:] in ("10", "12", "16") else "u1")
    frames, at = [], 0
    while at < len(rest):
        assert rest[at : at + 6] == b"FRAME\n"
        at += 6
        frames.append([])
        for shape in shapes:
            frames[-1].append(np.frombuffer(rest, dtype, shape[0] * shape[1], at).reshape(shape))
            at += frames[-1][-1].nbytes
    return tags, frames


def flat(frames):
    return np.concatenate([plane.ravel() for planes in frames for plane in planes]).astype(float)


def psnr(result, expected, top=255):
    return 10 * np.log10(top**2 / max(np.mean((np.float64(result) - expected) ** 2), 1e-9))


def ffmpeg(line, input=None):
    command = ["ffmpeg", "-v", "error", "-y", *line.split()]
    return subprocess.run(command, input=input or b"", stdout=subprocess.PIPE, check=True).stdout


def probe(path, line="-show_streams -show_format -show_chapters"):
    command = ["ffprobe", "-v", "error", "-of", "json", *line.split(), path]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def frame_times(path):
    packets = probe(path, "-select_streams v -show_packets")["packets"]
    return sorted(float(packet["pts_time"]) for packet in packets)


def shown(path):
    """The frames in RGB, as a player shows them."""
    scaler = "-sws_flags neighbor+accurate_rnd+full_chroma_int"
    data = ffmpeg(
        f"-i {path} -fps_mode passthrough {scaler} -pix_fmt rgb24 -c:v ppm -f image2pipe -"
    )
    header = b"\n".join(data.split(b"\n", 3)[:3]) + b"\n"
    width, height = map(int, header.split()[1:3])
    frames = np.frombuffer(data, np.uint8).reshape(-1, len(header) + height * width * 3)
    return frames[:, len(header) :].reshape(-1, height, width, 3)
