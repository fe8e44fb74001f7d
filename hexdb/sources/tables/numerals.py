"""Numbers as people write them: 1.234,5 and 1,234.5, (12), −7, 47°22′N."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

from hexdb.grid.arrays import Bools, Floats
from hexdb.sources.tables.columns import Column, factorize, is_arrow, is_text, sample
from hexdb.sources.tables.table import Reread

MISSING = frozenset(["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "nodata", "\\n"])

_DASHES = str.maketrans("−–—’\0", "---' ")
_TRUTHS = {"true": 1.0, "false": 0.0}
_NUMERAL = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}}|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_NAN = re.compile(r"[+-]?nan(\(\w*\))?")  # as C prints it
_SIGNED_AFTER = re.compile(r"\((.+)\)|(.+)-")
_ANGLE = re.compile(
    r"([nsew]?) *(-?)([\d.,]++) *(?:°|o(?=.))? *"  # a last O is west in Madrid, and east in Berlin
    r"(?:([\d.,]+) *['′] *(?:([\d.,]+) *(?:\"|′′|'')?)?)? *([nsew]?)"
)
_PLAIN = r"^[+-]?(\d+{0}?\d*|{0}\d+)([eE][+-]?\d+)?$"
_SAMPLE_ROWS = 10_000
_LARGE_SAMPLE_ROWS = 1000  # of each batch, where there are many


def tidy(text: str) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text.replace("º", "°")).translate(_DASHES)
    return text.strip().lower()


def read_number(text: str, mark: str) -> float | None:
    """The number in a tidy text, given the decimal mark; None if it is not one."""
    if found := _SIGNED_AFTER.fullmatch(text):
        text = "-" + (found[1] or found[2])
    if not _NUMERAL[mark].fullmatch(text):
        return _TRUTHS.get(text)
    return float(re.sub("[, ']" if mark == "." else "[. ']", "", text).replace(",", "."))


def read_angle(text: str, hemispheres: str) -> float | None:
    """Degrees, perhaps with minutes, seconds and one of two letters: "ew" or "ns"."""
    found = _ANGLE.fullmatch(text)
    if not found:
        return None
    before, minus, *pieces, after = found.groups("")
    try:
        degrees, minutes, seconds = (float(piece.replace(",", ".") or 0) for piece in pieces)
    except ValueError:
        return None
    letter = before + after
    if letter not in ("", *hemispheres) or max(minutes, seconds) >= 60:
        return None
    if (pieces[1] and degrees % 1) or (pieces[2] and minutes % 1):  # only the last has decimals
        return None
    return (-1 if minus or letter == hemispheres[1] else 1) * (
        degrees + minutes / 60 + seconds / 3600
    )


class DecimalMark:
    """The decimal mark of some columns, learned as their batches come."""

    def __init__(self, given: str | None = None) -> None:
        self.proven = given
        self.example: str | None = None
        """A number that the mark decides, met while there was no proof."""
        self._used = "."

    def learn(self, columns: list[Column], guess: Callable[[str | None], str]) -> str:
        """The mark to read these columns with. With no proof, it is the guess from `example`."""
        was_in_doubt = self.example is not None
        if self.proven is None:
            texts = {text for column in columns for text in _texts(column)}
            self.proven = _find_mark(texts)
            self.example = self.example or (None if self.proven else _find_ambiguous(texts))
        before, self._used = self._used, self.proven or guess(self.example)
        if was_in_doubt and before != self._used:
            raise Reread("Give the decimal mark with --decimal (decimal= in Python).")
        return self._used


def _texts(column: Column) -> Iterable[str]:
    """A sample of the texts that have a point or a comma."""
    if is_arrow(column):
        from pyarrow import compute

        marked = compute.or_(*(compute.match_substring(column, mark) for mark in ".,"))
        size = _SAMPLE_ROWS if len(column) <= _SAMPLE_ROWS else _LARGE_SAMPLE_ROWS
        return map(tidy, sample(column.filter(marked), size))
    if column.dtype.kind in "TU":
        column = column[(np.strings.find(column, ",") >= 0) | (np.strings.find(column, ".") >= 0)]
    elif column.dtype == object:
        column = column[[isinstance(i, str) and ("," in i or "." in i) for i in column.tolist()]]
    return map(tidy, sample(column, _SAMPLE_ROWS) if column.dtype.kind in "OTU" else [])


def _find_mark(texts: set[str]) -> str | None:
    """The decimal mark that most numbers prove; 1,234 and 1.234 prove nothing."""
    votes: Counter[str] = Counter()
    for text in texts:
        marks = [mark for mark in _NUMERAL if read_number(text, mark) is not None]
        votes.update(marks if len(marks) == 1 else [])
    return max(".,", key=votes.__getitem__) if votes else None


def _find_ambiguous(texts: set[str]) -> str | None:
    """A text that is one number with a decimal point, and another with a decimal comma."""
    for text in sorted(texts):
        readings = {read_number(text, mark) for mark in _NUMERAL}
        if len(readings) > 1 and None not in readings:
            return text
    return None


def to_numbers(column: Column, mark: str, hemispheres: str = "") -> tuple[Floats, Bools]:
    """The finite numbers, NaN elsewhere; and where there stood something else than a blank."""
    if is_arrow(column):
        numbers = _from_arrow(column, mark, hemispheres)
    elif (numbers := _cast(column, mark)) is None:
        numbers = _one_by_one(column, mark, hemispheres)
    unreadable = np.isinf(numbers)
    return np.where(unreadable, np.nan, numbers), unreadable


def _from_arrow(column: Column, mark: str, hemispheres: str) -> Any:
    """Plain numerals all at once, and the others one by one."""
    from pyarrow import ArrowInvalid, compute

    if mark == ".":
        with suppress(ArrowInvalid):
            return column.cast("float64").to_numpy(zero_copy_only=False)
    trimmed = compute.ascii_trim_whitespace(column)
    is_plain = compute.match_substring_regex(trimmed, _PLAIN.format(f"[{mark}]")).fill_null(False)
    plain = compute.replace_substring(trimmed.filter(is_plain), ",", ".").cast("float64")
    is_plain = is_plain.to_numpy(zero_copy_only=False)
    numbers = np.empty(len(column))
    numbers[is_plain] = plain
    numbers[~is_plain] = _one_by_one(column.filter(~is_plain), mark, hemispheres)
    return numbers


def _one_by_one(column: Column, mark: str, hemispheres: str) -> Floats:
    distinct, codes = factorize(column) if is_text(column) else (column.tolist(), slice(None))
    return np.array([_read(item, mark, hemispheres) for item in distinct], dtype=np.float64)[codes]


def _cast(column: Column, mark: str) -> Floats | None:
    """The quick way, for a column of plain numerals and blanks."""
    if column.dtype.kind not in "TU":
        return column.astype(np.float64) if column.dtype.kind in "biuf" else None
    foreign = "_" if mark == "." else "_."  # Python would read 1_2 as twelve
    if any((np.strings.find(column, sign) >= 0).any() for sign in foreign):
        return None
    if mark == ",":
        column = np.strings.replace(column, ",", ".")
    try:
        return np.where(column == "", "nan", column).astype(np.float64)
    except ValueError:
        return None


def _read(item: Any, mark: str, hemispheres: str) -> float:
    """NaN for a blank, and infinity for what is no number."""
    if not isinstance(item, str):
        if item is None:
            return math.nan
        is_number = isinstance(item, float | Decimal | np.number)
        is_number |= isinstance(item, int) and item.bit_length() < 1024
        return float(item) if is_number else math.inf
    text = tidy(item)
    if text in MISSING or _NAN.fullmatch(text):
        return math.nan
    number = read_number(text, mark)
    if number is None and hemispheres:
        number = read_angle(text, hemispheres)
    return math.inf if number is None else number
