"""A column's values: numbers, or classes of text."""

import re
import unicodedata
from datetime import date
from typing import Any

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats
from hexdb.sources.notices import warn
from hexdb.sources.tables.numerals import (
    MISSING,
    find_ambiguous,
    find_mark,
    is_text,
    sample,
    to_numbers,
)
from hexdb.sources.tables.table import Table, fold

_QUANTITY = re.compile(r"\W{0,2}\d[\d.,' ]*\D{0,6}")  # such as 12 m, $5, <0.5 or 40%
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def coordinate_mark(table: Table) -> str | None:
    """The decimal mark that a table's coordinates prove."""
    x, y = table.columns["x"], table.columns["y"]
    mark = find_mark(x, y)
    if mark is None and table.has_named_axes:  # degrees have no thousands
        example = find_ambiguous(x) or find_ambiguous(y)
        return example and ("," if "," in example else ".")
    return mark


def decimal_mark(table: Table, given: str | None) -> str:
    """The decimal mark of the values: by their own evidence, else by that of the coordinates."""
    column = table.columns["value"]
    mark = given or find_mark(column)
    example = None if mark else find_ambiguous(column)
    if example is None:
        return mark or "."
    mark = coordinate_mark(table) if "x" in table.columns else None
    if mark is None and "." in example and table.record.get("separator") != ";":
        return "."
    cause = f"In {table.name}, {example!r} could have decimals or thousands"
    remedy = "--decimal (decimal= in Python)"
    if mark is None:
        raise InputError(f"{cause}.", f"Give the decimal mark, '.' or ',', with {remedy}.")
    if mark not in example:
        warn(f"{cause}; reading thousands, as the coordinates suggest. If not, give {remedy}.")
    return mark


def holds_classes(table: Table, mark: str, *, is_likely: bool) -> bool:
    """Whether the values are names, and not numbers with a few slips among them."""
    column, heading = table.columns["value"], table.headings["value"]
    # Among classes that are mostly numerals, one word anywhere makes all of them text.
    tried = column if is_likely else sample(column)
    if column.dtype.kind in "mM" or any(isinstance(item, date) for item in tried[:100].tolist()):
        raise InputError(
            f"The column {heading!r} of {table.name} holds times, not numbers.",
            "Choose another --field (field= in Python); a slice's own time is given with --time.",
        )
    if not is_text(column):
        return False
    numbers, unreadable = to_numbers(tried, mark)
    words = [str(item).strip() for item in tried[unreadable].tolist()]
    words = [word for word in words if not _SHEET_ERROR.fullmatch(word)]
    numbers = numbers[np.isfinite(numbers)]
    if is_likely or len(words) <= len(numbers):
        return is_likely and bool(words)
    if sum(bool(_QUANTITY.fullmatch(word)) for word in words) > len(words) / 2:
        raise InputError(
            f"The column {heading!r} of {table.name} has more than numbers in it: {words[0]!r}.",
            "Remove the units; if these are classes, give --stat mode (stat= in Python).",
        )
    return len(set(words)) > len(np.unique(numbers))  # else a stand-in, such as ND, in most rows


def to_classes(table: Table, is_good: Bools, known: list[str]) -> tuple[Floats, list[str]]:
    """Each row's place, from 1, in a list of classes that extends those known; NaN if blank."""
    labels = [_label(item) for item in np.where(is_good, table.columns["value"].astype(object), "")]
    classes = [*known, *sorted(_without_blanks({*labels, *known}) - {*known})]
    alike: dict[str, str] = {}
    for label in classes:
        twin = alike.setdefault(unicodedata.normalize("NFKC", label).casefold().strip(". "), label)
        if twin != label and fold(label):
            warn(f"{table.name} has both {twin!r} and {label!r}, which count as two classes.")
            break
    encoding = table.guessed_encoding
    if encoding and (odd := [c for c in classes if not c.isascii()]):
        warn(
            f"{table.name} is not UTF-8; as {encoding} it has the class {odd[0]!r}. "
            "If that is garbled, give --encoding (encoding= in Python)."
        )
    codes = {label: code for code, label in enumerate(classes, 1)}
    return np.array([codes.get(label, np.nan) for label in labels], dtype=np.float64), classes


def _without_blanks(labels: set[str]) -> set[str]:
    """Among codes of two capitals NA is Namibia, and "none" can be a class of its own."""
    has_codes = any(re.fullmatch("[A-Z]{2}", label) for label in labels - {"NA"})
    blanks = MISSING - ({"none", "na"} if has_codes else {"none"})
    return {label for label in labels if label.lower() not in blanks}


def _label(item: Any) -> str:
    if item is None or item != item:
        return ""
    if isinstance(item, float) and item.is_integer():
        item = int(item)
    # PostgreSQL holds neither a zero byte nor half a surrogate pair.
    text = str(item).replace("\0", "").encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", text).split())
