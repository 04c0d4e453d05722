"""Denoising across the frames of a video."""

import cv2
import numpy as np
import pytest
import visum
from flow_support import as_bytes, moving, texture
from python_support import assert_same


def with_noise(frames, sigma=15):
    return as_bytes(frames + np.random.default_rng(0).normal(0, sigma, np.shape(frames)))


def psnr(result, clean):
    return 10 * np.log10(255**2 / np.mean((np.float32(result) - clean) ** 2))


def scene(seed=0):
    return texture(64, 96, 3, seed)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("frames", "patch", "search", "norm", "scale"),
    [(5, 7, 9, "l2", 1), (3, 5, 7, "l2", 1), (3, 3, 5, "l1", 1), (5, 5, 3, "l1", 257)],
)
def test_nlmeans_gives_opencvs_bytes(device, channels, frames, patch, search, norm, scale):
    video = with_noise(moving(1, 0.5, 21, 38, channels, 6)).reshape(6, 21, 38, channels)
    video = video if scale == 1 else video * np.uint16(scale)
    strengths = [scale * h for h in (14, 14, 20, 9)][:channels]
    options = {"frames": frames, "patch": patch, "search": search, "norm": norm}
    result = visum.nlmeans_temporal(video, index=3, h_channels=strengths, device=device, **options)
    kind = cv2.NORM_L1 if norm == "l1" else cv2.NORM_L2
    expected = cv2.fastNlMeansDenoisingMulti(
        list(video), 3, frames, np.float32(strengths), None, patch, search, kind
    )
    assert_same(result, expected.reshape(1, 21, 38, channels))


def test_nlmeans_has_opencvs_defaults():
    video = with_noise(moving(0, 1, 30, 40, count=5), 3)
    expected = cv2.fastNlMeansDenoisingMulti(list(video), 2, 5)
    assert_same(visum.nlmeans_temporal(video, layout="nhw")[2], expected)


@pytest.mark.parametrize("name", ["nlmeans", "denoise"])
def test_a_frame_needs_only_its_window(name):
    still, temporal = getattr(visum, name), getattr(visum, f"{name}_temporal")
    options = {"h": 15, "search": 5} if name == "nlmeans" else {}
    video = with_noise(moving(0.2, 0, 24, 32, 3, count=7))
    whole = temporal(video, **options)
    for i in range(7):
        first = max(i - 2, 0)
        assert_same(temporal(video[first : i + 3], index=i - first, **options)[0], whole[i])
    assert_same(temporal(video, frames=1, **options), still(video, **options))


def test_denoise_gains_where_nothing_moves(device):
    video = with_noise([scene()] * 5)
    result = visum.denoise_temporal(video, index=2, device=device)[0]
    assert psnr(result, scene()) > psnr(visum.denoise(video[2]), scene()) + 2.5


@pytest.mark.parametrize("contrast", [20, 40, 120])
def test_a_moving_thing_leaves_no_ghost(contrast):
    clean = np.full((5, 64, 160, 1), 100, np.float32)
    for i, frame in enumerate(clean):
        frame[16:48, 32 * i : 32 * i + 32] += contrast
    result = visum.denoise_temporal(with_noise(clean), index=2, sigma=15)[0]
    for left in range(0, 160, 32):
        assert abs((result - clean[2])[20:44, left + 4 : left + 28].mean()) < 1


def test_nothing_shows_through_a_cut():
    before, after = scene(1), scene(2)
    video = with_noise([before] * 3 + [after] * 3)
    result = visum.denoise_temporal(video)
    for i, own, other in [(2, before, after), (3, after, before)]:
        alone = visum.denoise(video[i])
        assert psnr(result[i], own) > psnr(alone, own) + 1
        # The share of the other scene in the error. A plain mean would have 0.4.
        assert np.mean((result[i] - own) * (other - own)) / np.mean((other - own) ** 2) < 0.02


def test_frames_that_repeat_their_noise_are_still_denoised():
    frame = with_noise(scene())
    result = visum.denoise_temporal(np.stack([frame] * 5), index=2)[0]
    assert psnr(result, scene()) > psnr(visum.denoise(frame), scene()) - 0.3


def test_alpha_and_samples_that_are_not_finite_are_kept(device):
    video = np.float32(with_noise([texture(24, 40, 4)] * 3)) / 255
    video[1, 5, 5, 0], video[0, 9, 9, 1] = np.nan, np.inf
    result = visum.denoise_temporal(video, device=device)
    assert_same(result[..., 3], video[..., 3])
    assert_same(np.isfinite(result), np.isfinite(video))


@pytest.mark.parametrize(
    ("dtype", "options", "error", "words"),
    [
        ("u1", {"frames": 4}, ValueError, "frames is 4; it must be odd"),
        ("u1", {"index": 3}, ValueError, "index is 3, but src has only 3 frames"),
        ("u1", {"search": 255}, ValueError, "more candidates than the limit"),
        ("u2", {}, TypeError, "norm must be l1"),
    ],
)
def test_mistakes_are_named(dtype, options, error, words):
    with pytest.raises(error, match=words):
        visum.nlmeans_temporal(np.zeros((3, 8, 8, 1), dtype), **options)


def test_the_gain_on_a_real_video(data_dir):
    capture = cv2.VideoCapture(str(data_dir / "video/vtest_150.avi"))
    clean = np.stack([capture.read()[1] for _ in range(30)])
    video = with_noise(clean)
    together, alone = (psnr(f(video), clean) for f in (visum.denoise_temporal, visum.denoise))
    print(f"across frames {together:.2f} dB, frame by frame {alone:.2f} dB")
    assert together > alone + 2.5
