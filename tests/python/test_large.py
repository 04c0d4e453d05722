"""Images of more than 4 GB and 65,535 rows, on a real GPU with 64 GB.

The image repeats a band of rows. So each result must be that of an image of three bands, or follow
from it.
"""

import pytest
import visum

torch = pytest.importorskip("torch")

WIDTH, BAND, BANDS = 65_600, 96, 685
ELEMENTS = WIDTH * BAND * BANDS
assert ELEMENTS > 2**32

# An expression in `a`, and its channels. With three, the rows have as many bytes as with one.
LOCAL = [
    ("copy(a)", 1),
    ("flip(a)", 3),
    ("reorder_channels(a)", 3),
    ("decimate(a)", 1),
    ("pad(a, left=3, right=6, border='reflect')", 1),
    ("to_tensor(a, dtype='f16')[0]", 1),
    ("merge(split(a)[::-1])", 3),
    ("add(a, a)", 1),
    ("evaluate('a * 0.3 + x() % 9', a=a, dtype='u8')", 1),
    ("copy_masked(a, a > 99)", 1),
    ("lut(a, torch.arange(256, device='cuda').flip(0).byte()[None])", 1),
    ("threshold(a, method='otsu')", 1),
    ("normalize(a, kind='minmax', alpha=9, beta=99)", 1),
    ("convert_color(a)", 3),
    ("convert_color(a, 'rgb', 'lab')", 3),
    ("nv12_to_rgb(*rgb_to_nv12(a))", 3),
    ("demosaic(a)", 1),
    ("composite(a, a)", 4),
    ("resize(a, scale=0.5)", 3),
    ("resize(a, scale=0.75, interpolation='cubic')", 1),
    ("resize(a, scale=0.25, interpolation='area')", 1),
    ("warp_affine(a, [[1, 0, 2.25], [0, 1, 3.5]])", 3),
    ("pyr_down(a)", 1),
    ("pyr_up(pyr_down(a))", 1),
    ("gaussian_blur(a, 5)", 1),
    ("gaussian_blur(a, 15)", 3),
    ("box_blur(a, 61)", 1),
    ("filter2d(a, [[0, 1, 0], [1, -3, 1], [0, 1, 0]])", 1),
    ("sobel(a, 1, 0)", 1),
    ("median_blur(a, 3)", 1),
    ("median_blur(a, 9)", 1),
    ("bilateral(a, 5)", 3),
    ("erode(a, 5)", 1),
    ("dilate(a, 7, shape='ellipse')", 1),
    ("canny(a, 400, 400)", 1),
    ("equalize_hist(a)", 1),
    ("nlmeans(a, 30, search=5)", 1),
    ("nlmeans_color(a, 30, search=3)", 3),
    ("denoise(a, 30)", 1),
    ("reduce(a, to='column')", 1),
]


@pytest.fixture(autouse=True)
def _room(real_gpu):
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 60 << 30:
        pytest.skip("the GPU has less than 60 GB free")


def band(channels=1):
    random = torch.Generator("cuda").manual_seed(channels)
    shape = (BAND, -(-WIDTH // channels // 4) * 4, channels)
    return torch.randint(20, 200, shape, generator=random, device="cuda", dtype=torch.uint8)


@pytest.mark.parametrize(("call", "channels"), LOCAL)
def test_every_band_is_as_in_a_short_image(call, channels):
    def bands_of_result(count):
        names = vars(visum) | {"a": band(channels).repeat(count, 1, 1), "torch": torch}
        return eval(call, names).reshape(count, -1)

    short, long = bands_of_result(3), bands_of_result(BANDS)
    assert torch.equal(long[[0, -1]], short[[0, -1]])
    assert torch.equal(long[1:-1], short[1].expand(BANDS - 2, -1))


def test_statistics():
    rows = band()
    image = rows.repeat(BANDS, 1, 1)
    total = rows.sum().item() * BANDS
    assert visum.sum(image).item() == visum.evaluate("sum(a)", a=image).item() == total
    wrapping = visum.evaluate("mean((a + 256) * 0x800000)", a=image).item()
    assert wrapping == pytest.approx((total / ELEMENTS + 256) * 0x800000, rel=1e-14)
    assert visum.norm(image, kind="l1").item() == total
    assert visum.count_nonzero(image).item() == ELEMENTS
    assert torch.equal(visum.histogram(image), visum.histogram(rows) * BANDS)
    assert torch.equal(visum.reduce(image), visum.reduce(rows) * BANDS)
    for whole, part in zip(visum.mean_stddev(image), visum.mean_stddev(rows), strict=True):
        assert whole.item() == pytest.approx(part.item(), rel=1e-14)
    image[-1, -2], image[-2, 7] = 255, 1
    found = [each.flatten().tolist() for each in visum.min_max(image)]
    assert found == [[1], [255], [7, len(image) - 2], [WIDTH - 2, len(image) - 1]]


def test_rows_become_columns():
    rows = band()
    image = rows.repeat(BANDS, 1, 1)
    assert torch.equal(visum.transpose(image), rows.transpose(0, 1).repeat(1, BANDS, 1))
    assert torch.equal(visum.rotate90(image), rows.rot90().repeat(1, BANDS, 1))


def test_running_sums():
    rows = band()
    image = rows.repeat(BANDS, 1, 1)
    table = visum.integral(image, dtype="s32")
    assert torch.equal(table[-1, 1:], (rows.sum(0).cumsum(0) * BANDS).int())
    del table
    values, total = visum.compact(image, image > 0)
    assert total.item() == ELEMENTS
    assert torch.equal(values.flatten(), image.flatten())


def test_clahe_of_equal_tiles():
    rows = band()[:, : WIDTH // 5].repeat(1, 5, 1)
    result = visum.clahe(rows.repeat(BANDS, 1, 1), 0, 5).reshape(BANDS, -1)
    assert torch.equal(result, result[0].expand(BANDS, -1))
    assert (result[0].int() - visum.equalize_hist(rows).flatten()).abs().max() <= 2


def test_the_far_corner_is_reached():
    image = band().repeat(BANDS, 1, 1)
    x, y = WIDTH - 50, len(image) - 40
    columns, rows = torch.meshgrid(
        torch.arange(x, x + 50.0).cuda(), torch.arange(y, y + 40.0).cuda(), indexing="xy"
    )
    assert torch.equal(visum.remap(image, columns, rows), image[y:, x:])
    tensor = visum.preprocess(image, (50, 40), boxes=[[x, y, 50, 40]], scale=1)
    assert torch.equal(tensor[0, 0], image[y:, x:, 0].float())
    visum.draw_rectangles(image, [[x, y, 50, 40]], 255, -1, out=image)
    assert visum.evaluate("count(a == 255)", a=image).item() == 2000
    assert (image[y:, x:] == 255).all()
