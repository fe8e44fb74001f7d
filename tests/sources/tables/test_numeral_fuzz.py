"""Random numbers and degrees, written well and mistyped."""

import math
import re
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow
import pytest

from hexdb.errors import HexdbWarning, InputError
from hexdb.sources import read_features
from hexdb.sources.tables.numerals import read_number, tidy, to_numbers
from tests.fuzzing import garbled, rounds

COLUMNS = pyarrow.array, lambda texts: np.array(texts, "T"), lambda texts: np.array(texts, object)
SLIPS = [*"0159.,.,-+−–() '’eE°º′″\"NSEWo_xd%/:\t\0\xa0١１²½", "nan", "inf", "0x", "1e999", "''"]


def number(random, mark):
    """A text, and the number that it means."""
    whole = random.randrange(10 ** random.randint(0, 10))
    decimals = "".join(random.choices("0123456789", k=random.randint(0, 5)))
    group = random.choice(["", "", " ", "\xa0", "'", "," if mark == "." else "."])
    power = random.choice([None, None, None, random.randint(-30, 30)])
    text = f"{whole:_}".replace("_", group) + (decimals and mark + decimals)
    text += "" if power is None else f"{random.choice('eE')}{power:+}"
    sign, form = random.choice(
        [(1, "{}"), (1, " +{} "), *((-1, f) for f in ("-{}", "−{}", "({})", "{}-"))]
    )
    return form.format(text), sign * float(Decimal(f"{whole}.{decimals}e{power or 0}"))


def angle(random, letters):
    degrees, minutes, tenths = random.randrange(90), random.randrange(60), random.randrange(600)
    marks = random.choice([("°", "′", "″"), ("º", "'", '"'), ("° ", "' ", "''"), ("°", "’", "")])
    pieces = [degrees, minutes, tenths / 10][: random.randint(1, 3)]
    text = "".join(f"{piece}{mark}" for piece, mark in zip(pieces, marks, strict=False))
    text = text.replace(".", random.choice(".,"))
    north, south = random.choice([letters, letters.upper()])
    forms = [(1, "{}"), (-1, "-{}"), (1, "{}" + north), (-1, "{} " + south), (-1, south + " {}")]
    sign, form = random.choice(forms)
    return form.format(text), sign * sum(piece / 60**n for n, piece in enumerate(pieces))


def read_alone_and_together(texts, mark, letters=""):
    """Every kind of column must agree, and no text may depend on those beside it."""
    numbers, unreadable = to_numbers(np.array(texts, object), mark, letters)
    for column in COLUMNS:
        alone = [to_numbers(column([text]), mark, letters) for text in texts]
        for found in to_numbers(column(texts), mark, letters), np.hstack(alone):
            np.testing.assert_array_equal(found, [numbers, unreadable], err_msg=str(texts))
    return numbers.tolist()


def in_ascii(text):
    return re.sub("[−–]", "-", unicodedata.normalize("NFKC", text.replace("º", "°"))).lower()


def test_written_numbers_and_degrees_are_read_exactly():
    for seed, random in rounds(60):
        mark, letters = random.choice(".,"), random.choice(["ew", "ns"])
        texts, meant = zip(*(number(random, mark) for _ in range(10)), strict=True)
        assert read_alone_and_together(texts, mark) == list(meant), (seed, texts)
        texts, meant = zip(*(angle(random, letters) for _ in range(10)), strict=True)
        assert read_alone_and_together(texts, mark, letters) == pytest.approx(meant), (seed, texts)


def test_a_mistyped_number_is_refused_or_read_as_it_stands():
    for seed, random in rounds(100):
        mark = random.choice(".,")
        texts = [garbled(random, number(random, mark)[0], SLIPS) for _ in range(10)]
        for text, found in zip(texts, read_alone_and_together(texts, mark), strict=True):
            if not math.isnan(found):
                figures, _, power = in_ascii(text).partition("e")
                assert not re.search(r"[^\d.,'’()+\-\s\0]", figures), (seed, text)
                digits = re.sub(rf"[^\d{mark}]", "", figures).replace(",", ".")
                power = re.match(r"[+-]?\d*", power)[0]
                minuses = re.findall(r"(?<!e)-|\(", in_ascii(text))
                assert len(minuses) <= 1, (seed, text)
                assert found == (-1) ** len(minuses) * float(f"{digits}e{power or 0}"), (seed, text)


def test_a_mistyped_angle_is_refused_or_read_as_it_stands():
    for seed, random in rounds(100):
        texts = [garbled(random, angle(random, "ns")[0], SLIPS) for _ in range(10)]
        for text, found in zip(texts, read_alone_and_together(texts, ".", "ns"), strict=True):
            if not math.isnan(found) and read_number(tidy(text), ".") is None:
                plain = in_ascii(text)
                pieces = [float(p.replace(",", ".")) for p in re.findall(r"[\d.,]+", plain)]
                assert max(pieces[1:], default=0) < 60, (seed, text)
                assert all(piece.is_integer() for piece in pieces[:-1]), (seed, text)
                assert not re.search("[ew]|-.*-|[ns].*[ns]", plain), (seed, text)
                size = sum(piece / 60**n for n, piece in enumerate(pieces))
                assert found == pytest.approx(-size if {*"-s"} & {*plain} else size), (seed, text)


@pytest.mark.filterwarnings(f"ignore::{HexdbWarning.__module__}.HexdbWarning")
def test_a_mistyped_row_moves_no_other(tmp_path):
    lons, lats = [8.5, -70.25, 139.75, 12.5, -3.75], [47.25, -33.5, 35.5, 41.75, 40.5]
    for seed, random in rounds(50):
        separator, mark = random.choice([",.", ";,", ";.", "\t."])
        lines = [
            f"{x}|{y}|{n}".replace(".", mark)
            for n, (x, y) in enumerate(zip(lons, lats, strict=True))
        ]
        lines.insert(random.randint(0, 5), garbled(random, f"1{mark}5|2{mark}5|9", [*SLIPS, "|"]))
        text = "\n".join(["lon|lat|n", *lines, ""]).replace("|", separator)
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        try:
            found = read_features(tmp_path / "a.csv").geometries
        except InputError:
            assert '"' in text, (seed, text)
        else:
            assert {*zip(lons, lats, strict=True)} <= {(p.x, p.y) for p in found}, (seed, text)
