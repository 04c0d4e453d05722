"""denoise and estimate_noise on real photos, and against their method written in NumPy.

`pytest -s` prints the figures of docs/denoise.md.
"""

import io
import json

import numpy as np
import pytest
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import fft, ndimage

OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
TARGETS = {"gray": {15: 31.7, 25: 29.2, 50: 25.6}, "colour": {15: 34.6, 25: 31.9, 50: 27.7}}
PACKAGED = {
    "gray": ["camera", "coins", "brick", "moon"],
    "colour": ["astronaut", "chelsea", "coffee", "rocket"],
}


def add_noise(photo, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, photo.shape)
    return np.clip(np.rint(photo + noise), 0, 255).astype(np.uint8)


def psnr(a, b):
    error = np.mean((a.astype(float) - b) ** 2)
    return 10 * np.log10(255**2 / error) if error else np.inf


def through_jpeg(photo, quality):
    file = io.BytesIO()
    Image.fromarray(photo).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def to_pnm(photo):
    magic, most = 5 if photo.ndim == 2 else 6, np.iinfo(photo.dtype).max
    header = f"P{magic} {photo.shape[1]} {photo.shape[0]} {most}\n"
    return header.encode() + photo.astype(photo.dtype.newbyteorder(">")).tobytes()


@pytest.fixture
def run(cli, tmp_path):
    def run(operation, photo, *options):
        (tmp_path / "in.pnm").write_bytes(to_pnm(photo))
        result = cli(operation, tmp_path / "in.pnm", *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def denoise(run, tmp_path):
    def denoise(photo, *options, device="cpu"):
        run("denoise", photo, "-o", tmp_path / "out.pnm", "--device", device, *options)
        samples = (tmp_path / "out.pnm").read_bytes()[-photo.nbytes :]
        return np.frombuffer(samples, photo.dtype.newbyteorder(">")).reshape(photo.shape)

    return denoise


@pytest.fixture
def estimate(run):
    return lambda photo: json.loads(run("estimate-noise", photo, "--json", "--device", "cpu"))[
        "sigma"
    ]


def public_photos(data_dir, kind):
    paths = sorted((data_dir / "denoise" / kind).glob("*.png"))
    assert paths
    return [
        np.asarray(Image.open(path).convert("L" if kind == "gray" else "RGB")) for path in paths
    ]


def packaged_photos(kind):
    return [getattr(skimage.data, name)() for name in PACKAGED[kind]]


def mean_psnr(method, photos, sigma):
    return np.mean([psnr(method(add_noise(photo, sigma)), photo) for photo in photos])


@pytest.mark.parametrize("sigma", [15, 25, 50])
@pytest.mark.parametrize("kind", TARGETS)
def test_public_photos_reach_the_targets(denoise, data_dir, kind, sigma):
    score = mean_psnr(denoise, public_photos(data_dir, kind), sigma)
    print(f"\npublic {kind}, sigma {sigma}: {score:.2f} dB")
    assert score >= TARGETS[kind][sigma]


@pytest.mark.parametrize(("kind", "least"), [("gray", 38), ("colour", 55)])
def test_clean_public_photos_are_left_alone(denoise, data_dir, kind, least):
    scores = [psnr(denoise(photo), photo) for photo in public_photos(data_dir, kind)]
    print(f"\nclean public {kind}: {np.round(scores, 1)} dB")
    assert min(scores) >= least
    assert np.median(scores) >= 50


@pytest.mark.parametrize("sigma", [15, 25, 50])
@pytest.mark.parametrize(("kind", "margin"), [("gray", 0.5), ("colour", 1.5)])
def test_packaged_photos_beat_opencv_at_its_best_strength(denoise, kind, margin, sigma):
    cv2 = pytest.importorskip("cv2")
    crops = [photo[30:222, 130:322] for photo in packaged_photos(kind)]

    def opencv(h):
        if kind == "gray":
            return lambda noisy: cv2.fastNlMeansDenoising(noisy, None, h, 5, 13)
        return lambda noisy: cv2.fastNlMeansDenoisingColored(
            noisy[..., ::-1], None, h, 0.7 * sigma, 5, 13
        )[..., ::-1]

    score = mean_psnr(denoise, crops, sigma)
    best = max(mean_psnr(opencv(k * sigma), crops, sigma) for k in (0.6, 0.7, 0.85, 1, 1.15, 1.3))
    print(f"\npackaged {kind}, sigma {sigma}: {score:.2f} dB; OpenCV {best:.2f}")
    assert score >= best + margin


@pytest.mark.parametrize("kind", PACKAGED)
def test_clean_packaged_photos_are_unchanged(denoise, kind):
    for photo in packaged_photos(kind):
        assert np.array_equal(denoise(photo), photo)


@pytest.mark.parametrize("sigma", [5, 15, 50])
@pytest.mark.parametrize("kind", PACKAGED)
def test_the_estimate_is_close(estimate, kind, sigma):
    found = [estimate(add_noise(photo, sigma)) for photo in packaged_photos(kind)]
    print(f"\nestimates for {kind}, sigma {sigma}: {min(found):.1f} to {max(found):.1f}")
    # The photos have a little noise of their own.
    assert found == pytest.approx([sigma] * len(found), rel=0.06, abs=0.8)


@pytest.mark.parametrize(("quality", "least_gain"), [(95, 4), (75, 2)])
@pytest.mark.parametrize("kind", PACKAGED)
def test_a_noisy_jpeg_is_helped(denoise, kind, quality, least_gain):
    gains = []
    for photo in packaged_photos(kind):
        noisy = through_jpeg(add_noise(photo, 20), quality)
        gains.append(psnr(denoise(noisy), photo) - psnr(noisy, photo))
    print(f"\nJPEG {quality}, {kind}: gains of {min(gains):.1f} to {max(gains):.1f} dB")
    assert min(gains) >= least_gain


@pytest.mark.parametrize("white", [1023, 4095, 65520, 65535])
def test_deeper_samples_do_as_well_as_8_bits(denoise, white):
    photo = skimage.data.astronaut()[256:, 256:]
    noisy = add_noise(photo, 40)
    result = denoise(np.rint(noisy * (white / 255)).astype(np.uint16))
    assert result.max() <= white
    assert psnr(result * (255 / white), photo) == pytest.approx(
        psnr(denoise(noisy), photo), abs=0.05
    )


def guide_in_numpy(plane, limit):
    margin = 12
    padded = np.pad(plane, margin, "symmetric")
    sums, totals = np.zeros_like(padded), 18
    for dy, dx in np.ndindex(11, 11):
        if not 0 < (dy - 5) ** 2 + (dx - 5) ** 2 <= 30:
            continue
        difference = np.roll(padded, (5 - dy, 5 - dx), (0, 1)) - padded
        # Patch j has rows 2j - 2 to 2j + 1.
        distances = ndimage.uniform_filter(difference**2, (4, 5))[::2]
        patches = 20 * np.maximum(limit - distances, 0)
        cells = ndimage.convolve1d(patches + np.roll(patches, -1, 0), np.ones(3))
        weights = cells.repeat(2, 0)
        sums += weights * difference
        totals += weights
    return plane + (sums / totals)[margin:-margin, margin:-margin]


def noise_in_numpy(plane, guide, trust):
    def spectra(image):
        blocks = sliding_window_view(np.pad(image, ((6, 6), (7, 7)), "symmetric"), (8, 8))[::2]
        return fft.dctn(blocks, axes=(2, 3), norm="ortho")

    noisy, signal = spectra(plane), spectra(guide)
    doubt = 0.69 + 0.096 * np.arange(8)
    powers = 2.0 ** np.arange(40)
    shares = np.interp(1 + (trust * signal) ** 2 / np.outer(doubt, doubt), powers, 1 / powers)
    shares[..., 0, 0] = 0
    noise = noisy * shares
    noise[..., 0, 0] = 0.8 * (noisy - signal)[..., 0, 0]
    noise = fft.idctn(noise, axes=(2, 3), norm="ortho")
    weights = 1 / (64 - shares.sum((2, 3)))
    window = np.outer(np.kaiser(8, 1.5), np.kaiser(8, 1.5))
    sums, totals = np.zeros((2, plane.shape[0] + 12, plane.shape[1] + 14))
    for row, x in np.ndindex(weights.shape):
        place = np.s_[2 * row : 2 * row + 8, x : x + 8]
        sums[place] += weights[row, x] * window * noise[row, x]
        totals[place] += weights[row, x] * window
    return (sums / totals)[6:-6, 7:-7]


def test_the_reference_follows_the_method(denoise):
    """With true DCTs in doubles, on data that is not clipped."""
    sigma, photo = 1000, skimage.data.astronaut()[90:130, 180:230]
    noisy = np.random.default_rng(0).normal(photo * 100.0 + 10000, sigma).astype(np.uint16)
    planes = np.einsum("pc,yxc->pyx", OPPONENT, noisy) / sigma
    noise = [
        noise_in_numpy(plane, guide_in_numpy(plane, 3.2 if i else 2.8), 0.885 if i else 1)
        for i, plane in enumerate(planes)
    ]
    expected = noisy - sigma * np.einsum("pc,pyx->yxc", OPPONENT, noise)
    result = denoise(noisy, "--sigma", sigma, device="cpu:reference")
    # The library's tables have 2 or 3 digits.
    assert np.abs(result - expected.clip(noisy.min(), noisy.max())).max() < 0.01 * sigma
