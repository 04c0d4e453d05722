"""visum.evaluate, against Python's own arithmetic and NumPy's."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import visum
from hypothesis import given, settings
from hypothesis import strategies as st
from python_support import assert_same, picture

leaves = st.sampled_from(["a", "b", "c", "t", "3", "255", "70000"])
trees = st.recursive(
    leaves,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from([*"+-&|^"]), inner)
        | st.builds("({}) {} {}".format, inner, st.sampled_from(["*", "// 7 +", "% 5 -"]), leaves)
        | st.builds("(({}) {} ({}))".format, inner, st.sampled_from(["<", ">=", "!="]), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
        | st.builds("{}({})".format, st.sampled_from(["abs", "-"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=60)
@given(trees, st.sampled_from([0, 200, -300]), st.sampled_from(["u1", "i2", "i8"]))
def test_integers_compute_as_pythons_do(place, tree, t, dtype):
    random = np.random.default_rng(0)
    images = {
        name: random.integers(np.iinfo(kind).min, np.iinfo(kind).max, (1, 50), kind, True)
        for name, kind in (("a", "u1"), ("b", "u1"), ("c", "i2"))
    }
    result = visum.evaluate(f"{tree}, a + b + c + t", t=t, dtype=dtype, device=place, **images)[0]
    for x in range(50):
        exact = eval(tree, {name: int(image[0, x]) for name, image in images.items()} | {"t": t})
        assert result[0, x] == min(max(exact, np.iinfo(dtype).min), np.iinfo(dtype).max)


SPECIAL = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("name", "oracle", "low", "high"),
    [
        ("exp", np.exp, -760, 720),
        ("exp", np.exp, -110, 95),
        ("sin", np.sin, -7, 7),
        ("cos", np.cos, -1e6, 1e6),
        ("tan", np.tan, -7, 7),
        ("asin", np.arcsin, -1.1, 1.1),
        ("acos", np.arccos, -1.1, 1.1),
        ("atan", np.arctan, -9, 9),
        ("log", np.log, -0.1, 3),
        ("log", np.log, None, None),
        ("sqrt", np.sqrt, None, None),
    ],
)
def test_functions_are_within_four_units_in_the_last_place(place, name, oracle, low, high, dtype):
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        any_bits = np.frombuffer(random.bytes(8 * 20000), dtype)
        x = np.append(any_bits if low is None else random.uniform(low, high, 20000), SPECIAL)
        x = x.astype(dtype)
        expected = oracle(x.astype(np.longdouble)).astype(dtype)
    result = visum.evaluate(f"{name}(a)", a=x, device=place)
    finite = np.isfinite(expected)
    assert_same(result[~finite], expected[~finite])
    np.testing.assert_array_max_ulp(result[finite], expected[finite], 4)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 3e-7), ("f8", 3e-14)])
def test_functions_of_two_arguments(place, dtype, tolerance):
    values = [*np.random.default_rng(0).uniform(-9, 9, 60), 2, -3, 0.5, 0, 1, -1, np.inf, np.nan]
    a, b = np.meshgrid(np.array(values, dtype), np.array(values[:-2], dtype))
    results = visum.evaluate("a ** b, atan2(a, b), hypot(a, b)", a=a, b=b, device=place)
    with np.errstate(all="ignore"):
        for result, oracle in zip(results, (np.power, np.arctan2, np.hypot), strict=True):
            np.testing.assert_allclose(result, oracle(a, b, dtype="f8"), rtol=tolerance)


def test_shortcuts_of_the_cpu_give_the_bytes_of_the_reference():
    random = np.random.default_rng(0)
    any_bits = np.frombuffer(random.bytes(8 * 20000), "f4").reshape(2, -1)
    ordinary = random.uniform(-40, 40, (2, 20000))
    pairs = np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))
    with np.errstate(all="ignore"):
        a, b = np.hstack([any_bits, ordinary, ordinary * 1e15, pairs], dtype="f4")
    functions = ("sin(a)", "cos(a)", "exp(a)", "log(a)", "a ** b", "atan2(a, b)", "hypot(a, b)")
    turns = ("+ select(a < 0, 2 * pi, 0)", "* (180 / pi) + select(a < 0, 360, 0)")
    unlike_turns = (
        *("+ select(b < 0, 2 * pi, 0)", "+ select(a <= 0, 2 * pi, 0)", "+ select(a < 0, 360, 0)"),
        *("+ select(a < 1, 2 * pi, 0)", "+ select(a < 0, 2 * pi, 1)", "- select(a < 0, 2 * pi, 0)"),
        *("+ select(a < 0, 2 * pi, -0.0)", "* 57 + select(a < 0, 360, 0)"),
    )
    for text in (*functions, *(f"atan2(a, b) {rest}" for rest in turns + unlike_turns)):
        given = {"a": a, "b": b} if "b" in text else {"a": a}
        result = visum.evaluate(text, **given, device="cpu")
        expected = visum.evaluate(text, **given, device="cpu:reference")
        numbers = ~np.isnan(expected)
        assert_same(np.isnan(result), ~numbers)
        assert_same(result[numbers].view("u4"), expected[numbers].view("u4"))


@pytest.mark.parametrize("limit", [0, 1, 200, 255, 256, -1, "c"])
def test_a_bounded_sum_or_difference_of_bytes_is_exact(place, limit):
    a, b = np.indices((256, 256), dtype="u1")
    given = {"a": a, "b": b} | ({"c": a * 7 + b * 13} if limit == "c" else {})
    text = f"s32(min(a + b, {limit})), s32(max(a - b, {limit}))"
    lesser, greater = visum.evaluate(text, **given, device=place)
    assert_same(lesser, np.minimum(a.astype("i4") + b, given.get(limit, limit)))
    assert_same(greater, np.maximum(a.astype("i4") - b, given.get(limit, limit)))


def test_channels_and_positions(place):
    image = picture(2, 5, 40, 3)
    swapped, bright, ramp = visum.evaluate(
        "stack(a[2], a[1], a[0]), all(a > 90), s32(x() + 100 * y())", a=image, device=place
    )
    assert_same(swapped, image[..., ::-1])
    assert_same(bright, (image > 90).all(axis=3, keepdims=True).astype("u1"))
    assert ramp[1, 3, 7].tolist() == [307]
    faded = visum.evaluate("a * w", a=image, w=image[0, ..., 0] > 90, device=place)
    assert_same(faded, image * (image[0, ..., :1] > 90))


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("a / 2", "u1"),
        ("f32(a) / 255", "f4"),
        ("s16(a - 9)", "i2"),
        ("a > 0.5", "u1"),
        ("a + b", "i2"),
        ("a + c", "f4"),
        ("sum(a)", "i8"),
        ("mean(a)", "f8"),
        ("max(c)", "f8"),
    ],
)
def test_the_type_of_a_result(text, dtype):
    images = {"a": picture(2, 2), "b": picture(2, 2, dtype="i1"), "c": picture(2, 2, dtype="f2")}
    used = {name: images[name] for name in re.findall(r"\b[abc]\b", text)}
    assert visum.evaluate(text, **used).dtype == dtype


def test_comparisons_are_exact(place):
    large = np.full((1, 40), 2**24 + 1, "i4")
    assert visum.evaluate("a > b", a=large, b=large.astype("f4"), device=place).all()
    assert visum.evaluate("a < t", a=np.uint8([[25]]), t=25.00000001, device=place).all()
    assert visum.evaluate("a == 0.1", a=np.float32([[0.1]]), device=place).all()


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_reductions(place, channels):
    a, b = picture(2, 300, 301, channels), picture(2, 300, 301, channels, seed=1)
    mask = picture(300, 301) % 5 > 0
    text = "sum(abs(a - b) > t), mean(a), min(a - b), max(a / 4), count(a == b), sum(a / 7)"
    results = visum.evaluate(text, a=a, b=b, t=9, mask=mask, layout="nhwc", device=place)
    a, b = a[:, mask].astype(int), b[:, mask].astype(int)
    expected = [(abs(a - b) > 9).sum(1), a.mean(1), (a - b).min(1), a.max(1) / 4, (a == b).sum(1)]
    expected.append((a.astype("f4") / 7).sum(1, dtype="f8"))
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-12, strict=True)


def test_reductions_of_nan_and_of_nothing(place):
    text = "min(a), max(a), mean(a)"
    some, none = np.float32([[np.nan, 3, 1, 1]]), np.float32([[np.nan] * 4])
    assert_same(visum.evaluate(text, a=some, device=place), [[1], [3], [np.nan]])
    assert np.isnan(visum.evaluate(text, a=none, device=place)).all()
    assert not np.any(visum.evaluate(text, a=some, mask=some > 9, device=place))
    assert visum.evaluate("sum(a)", a=np.int32([2_000_000_000] * 5), device=place) == 10**10


LARGEST = np.finfo("f8").max


@pytest.mark.parametrize("repeats", [1, 2**17])
@pytest.mark.parametrize(
    ("values", "total", "mean"),
    [
        ([2.0**1023, 2.0**1023, -(2.0**1023), -(2.0**1023)], 0, 0),
        ([3 * 2.0**1022, 2.0**1023], LARGEST, 5 * 2.0**1021),
        ([-LARGEST, -LARGEST], -LARGEST, -LARGEST),
        ([LARGEST, LARGEST, -np.inf], -np.inf, -np.inf),
        ([np.inf, -np.inf], np.nan, np.nan),
        ([LARGEST, LARGEST, np.nan], np.nan, np.nan),
    ],
)
def test_sums_of_floats_do_not_overflow_on_the_way(place, values, repeats, total, mean):
    image = np.repeat([values], repeats, axis=1)
    results = visum.evaluate("sum(a), mean(a)", a=image, device=place)
    np.testing.assert_allclose(results, [[total], [mean]], rtol=1e-11)


def test_each_channel_of_each_image_has_its_own_spare(place):
    """With the most results that there can be, and large and tiny values side by side."""
    units = np.ldexp(1.0, [[1020, -1074, 0, 1019, 1018], [0, 1020, 1019, -1074, 3]])
    factors = np.repeat([7, 1, -7, 2], 1024).reshape(64, 64)
    factors[0, 0] += 5
    images = factors[..., None] * units[:, None, None]
    text = ", ".join(["sum(a), mean(a), sum(-a), mean(-a)"] * 2)
    results = visum.evaluate(text, a=images, mask=abs(factors) > 2, layout="nhwc", device=place)
    expected = [5 * units, 5 / 2048 * units, -5 * units, -5 / 2048 * units]
    assert_same(results, expected * 2)


@pytest.mark.parametrize("shape", [(1, 3), (301, 703)])
@pytest.mark.parametrize("span", [(-(2**63), 2**63), (2**62, 2**63), (-(2**63), -(2**62)), (-9, 9)])
def test_sums_of_integers_saturate_and_their_means_do_not(place, shape, span):
    image = np.random.default_rng(0).integers(*span, shape)
    exact = sum(image.ravel().tolist())
    total, mean = visum.evaluate("sum(a), mean(a)", a=image, device=place)
    assert total.item() == min(max(exact, -(2**63)), 2**63 - 1)
    assert mean.item() == pytest.approx(exact / image.size, rel=1e-15)


def test_sums_of_integers_are_exact_though_they_wrap_on_the_way(place):
    image = np.int32([[2**31 - 1] * 5000 + [1 - 2**31] * 5000 + [3]])
    total, mean = visum.evaluate("sum(a * abs(a)), mean(a * a)", a=image, device=place)
    assert total.item() == 9
    assert mean.item() == pytest.approx(((2**31 - 1) ** 2 * 10_000 + 9) / 10_001, rel=1e-15)


@pytest.mark.parametrize("shape", [(70_000, 2, 3, 1), (1, 1, 3_000_000, 1)])
def test_many_images_and_long_rows(place, shape):
    image = picture(*shape)
    result, total = visum.evaluate("a + 1, sum(a)", a=image, device=place)
    assert np.array_equal(result, image + 1)
    assert np.array_equal(total, image.sum(axis=(1, 2)))


def test_results_may_swap_their_inputs(place):
    a, b = (visum.Image(picture(5, 40, seed=seed)).to(place) for seed in (0, 1))
    visum.evaluate("b, a", a=a, b=b, out=(a, b))
    assert_same(a, picture(5, 40, seed=1))
    assert_same(b, picture(5, 40, seed=0))


def test_more_expressions_than_are_cached_from_several_threads(place):
    image = visum.Image(np.zeros((1, 1), "i4")).to(place)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: visum.evaluate(f"a + {n % 560}", a=image), range(640)))
    assert [result.tolist() for result in results] == [[[n % 560]] for n in range(640)]


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("", ValueError, "a value is missing at position 1, the end"),
        ("a + * 2", ValueError, "a value is missing at position 5, '* 2'"),
        ("(a + 1", ValueError, "')' is missing at position 7"),
        ("a + 1)", ValueError, "no '(' for the ')' at position 6"),
        ("2 a", ValueError, "an operator is missing at position 3"),
        ("a × 2", ValueError, "at position 3, '?? 2'"),
        ("blur(a)", ValueError, "no such function as the one at position 1"),
        ("clamp(a, 1)", ValueError, "wrong number of arguments"),
        ("1 < a < 3", ValueError, "comparisons need && or brackets"),
        ("a / sum(a)", ValueError, "must be a whole result, and is not at position 5"),
        ("a[3]", ValueError, "no such channel as the one at position 2"),
        ("stack(a, a)", ValueError, "channels meet"),
        ("a * 0.5 & 1", TypeError, "needs integers, and has a float at position 9"),
        ("a + out", ValueError, "may not have the name"),
        ("a + b", TypeError, "needs a value as 'b'"),
        ("1", TypeError, "unexpected keyword argument 'a'"),
        ("a" + " " * 4096, ValueError, "more than 4096 characters"),
        ("(" * 65 + "a" + ")" * 65, ValueError, "more than 64 deep"),
        ("-" * 99 + "a", ValueError, "more than 64 deep"),
        ("a" + "+a" * 600, ValueError, "more than 1024 terms"),
        ("a" + ",a" * 8, ValueError, "more than 8 results"),
        ("a" + "".join(f"+v{n}" for n in range(15)), ValueError, "more than 15 variables"),
        ("+".join(f"(a+{n})**a" for n in range(99)), ValueError, "more than 8192 primitive"),
        ("all(a+" * 30 + "a" + ")" * 30, ValueError, "more than 8192 primitive"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_expression_is_named(text, error, words):
    with pytest.raises(error, match=re.escape(words)):
        visum.evaluate(text, a=picture(2, 2, 3))


@pytest.mark.parametrize("extreme", ["min", "max"])
@pytest.mark.parametrize("changed", ["-c", "~c", "c * -1", "abs(c)", "b - c - b"])
def test_an_extreme_of_three_keeps_each_sign(place, extreme, changed):
    a, b, c = np.random.default_rng(0).integers(-999, 999, (3, 2, 50), "i2")
    text = f"{extreme}({extreme}(b, {changed}), a), {extreme}({changed})"
    image, overall = visum.evaluate(text, a=a, b=b, c=c, device=place)
    assert_same(image, getattr(np, extreme)([a, b, eval(changed)], axis=0))
    assert overall == getattr(np, extreme)(eval(changed))


@pytest.mark.parametrize("text", ["exp(a), exp(b)", "log(a), log(b)", "atan2(a, b)", "hypot(a, b)"])
def test_functions_of_any_float_have_the_references_bits(place, text):
    random = np.random.default_rng(1)
    edges = np.array([0, -0.0, 1, -1, 2.0**50, 2.0**-50, 2.0**-100, np.inf, -np.inf, np.nan], "f4")
    anything = random.integers(0, 2**32, (2, 20000), "u4").view("f4")
    usual = random.uniform(-110, 110, (2, 20001)).astype("f4")
    a, b = np.hstack([np.reshape(np.meshgrid(edges, edges), (2, -1)), anything, usual])
    got = np.array(visum.evaluate(text, a=a, b=b, device=place))
    expected = np.array(visum.evaluate(text, a=a, b=b, device="cpu:reference"))
    np.testing.assert_array_equal(np.isnan(got), np.isnan(expected))
    assert_same(got[~np.isnan(got)].view("u4"), expected[~np.isnan(got)].view("u4"))


@pytest.mark.parametrize("level", ["cpu", "cpu:baseline"])
@pytest.mark.parametrize("skipped", [0, 1, 37])
@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("a & b", "u1"),
        ("a * 0.7 - b", "u1"),
        ("a - b", "i2"),
        ("a * 257 - b", "u2"),
        ("exp(a)", "f4"),
        ("a + b, -a", "f4"),
    ],
)
def test_results_too_large_for_the_cache_equal_those_of_their_rows(level, skipped, text, dtype):
    shape = (2, 7000 // np.dtype(dtype).itemsize, 1201)
    a, b = np.random.default_rng(0).integers(0, 256, shape, "u1").astype(dtype)
    values = {"a": a, "b": b} if "b" in text else {"a": a}
    rooms = [np.zeros((len(a), 1201 + skipped), dtype) for _ in text.split(", ")]
    out = tuple(room[:, skipped:] for room in rooms)
    visum.evaluate(text, **values, out=out if len(out) > 1 else out[0], device=level)
    for top in range(0, len(a), 100):
        part = visum.evaluate(text, **{name: x[top : top + 100] for name, x in values.items()})
        assert_same(np.squeeze([each[top : top + 100] for each in out]), np.array(part))
    assert not any(room[:, :skipped].any() for room in rooms)
