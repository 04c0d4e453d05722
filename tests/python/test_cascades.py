"""Loading cascades: both formats, as users save them, and damaged."""

import gzip
import locale
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest
import visum
from cascade_support import new_format, old_format, random_stages
from hypothesis import given
from hypothesis import strategies as st
from python_support import assert_same, noise

WINDOW = (12, 9)
STAGES = random_stages(0, WINDOW)
NEW, OLD = new_format(STAGES, WINDOW), old_format(STAGES, WINDOW)
both_formats = pytest.mark.parametrize("text", [NEW, OLD], ids=["new", "old"])


def windows(cascade):
    found = cascade.detect(noise(np.uint8, 50, 70), min_neighbors=0)
    assert len(found) > 10
    return found


def assert_is_the_sample(cascade):
    assert (cascade.features, cascade.window, cascade.stages) == ("haar", WINDOW, 6)
    assert_same(windows(cascade), windows(visum.Cascade.from_bytes(NEW.encode())))


@both_formats
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", " ").encode(),
        lambda text: ("\n " + re.sub(r"(?<=>)|(?=<)", "\n\t ", text)).encode(),
        lambda text: text.replace("<stages>", "<!-- Jos\xe9 ---- --><stages>").encode("latin-1"),
    ],
)
def test_a_file_loads_the_same_however_it_is_saved(tmp_path, text, save):
    path = tmp_path / "caf\xe9 1.xml"
    path.write_bytes(save(text))
    assert_is_the_sample(visum.Cascade(path))
    assert_is_the_sample(visum.Cascade.from_bytes(save(text)))


def test_decimal_commas_change_nothing(tmp_path, monkeypatch):
    if not shutil.which("localedef"):
        pytest.skip("there is no localedef")
    source = tmp_path / "source"
    source.write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC'
    )
    subprocess.run(
        ["localedef", "-c", "-i", source, tmp_path / "comma"], capture_output=True, check=False
    )
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert locale.localeconv()["decimal_point"] == ","
        cascade = visum.Cascade.from_bytes(NEW.encode())
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
    assert_is_the_sample(cascade)


@both_formats
@given(st.floats(0.02, 0.99))
def test_a_truncated_file_is_an_error_with_its_line(text, share):
    part = text[: int(share * len(text))]
    with pytest.raises(ValueError, match=f"line {part.count(chr(10)) + 1}: .*cut short"):
        visum.Cascade.from_bytes(part.encode())


@pytest.mark.parametrize(
    ("text", "pattern", "replacement", "cause"),
    [
        (NEW, "-1 -2 3 ", "-1 -2 36 ", "a feature's index is 36"),
        (NEW, "-1 -2 3 ", "-1 -3 3 ", "a child's index is -3"),
        (NEW, "-1 -2 3 ", "2 -2 3 ", "a child's index is 2"),
        (NEW, r"(0 1 4 \S+\n)-1", r"\g<1>1", "cycle"),
        (OLD, "<right_node>1", "<right_node>2", "a node's index is 2"),
        (NEW, r"<_>\d+ (\d+ \d+ \d+ 2\.)", r"<_>12 \1", "outside the 12x9 window"),
        (OLD, r"<_>\d+ (\d+ \d+ \d+ 2\.)", r"<_>0 \1", "tilted rectangle .* outside"),
        (NEW, ">0.1<", ">0,1<", "'0,1' is not a finite number"),
        (OLD, ">0.1<", ">nan<", "'nan' is not a finite number"),
        (NEW, "HAAR", "HOG", "this is a HOG cascade"),
        (NEW, "<width>12", "<width>129", "the window is 129x9; a side may have 128"),
        (OLD, "<stages>", "<stages>" + "<_/>" * 1000, "1006 stages"),
    ],
    ids=lambda value: value[:12].strip(),
)
def test_a_fault_is_named_with_its_line(tmp_path, text, pattern, replacement, cause):
    line = text.count("\n", 0, re.search(pattern, text).start()) + 1
    path = tmp_path / "bad.xml"
    path.write_text(re.sub(pattern, replacement, text, count=1))
    with pytest.raises(ValueError, match=f"bad.xml, line {line}: .*{cause}"):
        visum.Cascade(path)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "it is not XML"),
        (b"\x89PNG\r\n", "it is not XML"),
        (b"<html><body>Not found</body></html>", "not one of OpenCV's cascades"),
        (gzip.compress(NEW.encode())[:-30], "gzip data is cut short"),
        (gzip.compress(b" " * (65 << 20), 1), "more than 64 MB"),
        (OLD.replace("<right_node>1", "<right_node>0").encode(), "cycle"),
    ],
    ids=["empty", "image", "page", "gzip", "large", "cycle"],
)
def test_what_is_no_cascade_is_refused(tmp_path, contents, cause):
    (tmp_path / "bad").write_bytes(contents)
    with pytest.raises(ValueError, match=cause):
        visum.Cascade(tmp_path / "bad")
    with pytest.raises(ValueError, match=cause):
        visum.Cascade.from_bytes(contents)


@both_formats
@given(st.data())
def test_any_wrong_number_is_refused_or_harmless(text, data):
    numbers = list(re.finditer(r"(?<=[ >\n])-?[\d.]+(?=[ <])", text))
    start, end = data.draw(st.sampled_from(numbers)).span()
    wrong = data.draw(st.sampled_from(["", "-1", "0", "2", "7", "11", "3e38", "4294967296", "1 1"]))
    try:
        cascade = visum.Cascade.from_bytes((text[:start] + wrong + text[end:]).encode())
    except ValueError as error:
        message = str(error)
    else:
        image = noise(np.uint8, 20, 30)
        found = [cascade.detect(image, 1.3, 0, device=name) for name in ("cpu", "cpu:reference")]
        assert_same(*found)
        return
    assert re.search(r"line \d+: ", message)


def test_a_bare_name_is_looked_up(tmp_path, monkeypatch):
    (tmp_path / "haarcascade_sample.xml.gz").write_bytes(gzip.compress(OLD.encode()))
    monkeypatch.setenv("VISUM_CASCADE_PATH", f"/absent::{tmp_path}")
    cascade = visum.Cascade("sample")
    assert cascade.path == str(tmp_path / "haarcascade_sample.xml.gz")
    assert_is_the_sample(cascade)
    with pytest.raises(OSError, match=f"'nose'.*{tmp_path}.*/usr/share/opencv4.*opencv-data"):
        visum.Cascade("nose")
    with pytest.raises(OSError, match="sample: cannot open"):
        visum.Cascade(tmp_path / "sample")
    with pytest.raises(ValueError, match="from_bytes"):
        visum.Cascade(NEW)


def test_a_cascade_pickles(tmp_path):
    (tmp_path / "sample.xml").write_text(NEW)
    for cascade in visum.Cascade(tmp_path / "sample.xml"), visum.Cascade.from_bytes(OLD.encode()):
        assert_is_the_sample(pickle.loads(pickle.dumps(cascade)))
