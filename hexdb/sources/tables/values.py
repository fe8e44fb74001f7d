"""A column's values: numbers, or classes of text."""

import re
import unicodedata
from datetime import date
from typing import Any

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats
from hexdb.sources.notices import warn
from hexdb.sources.tables.columns import Column, factorize, is_arrow, is_text, items, sample
from hexdb.sources.tables.headings import Field, fold
from hexdb.sources.tables.numerals import MISSING, DecimalMark, to_numbers
from hexdb.sources.tables.table import Reread, Sieve, Table
from hexdb.sources.tables.text import GIVE_ENCODING

_QUANTITY = re.compile(r"\W{0,2}\d[\d.,' ]*\D{0,6}")  # such as 12 m, $5, <0.5 or 40%
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_PADDED_CODE = re.compile(r"0\d+")
_COUNTRY_CODE = re.compile(r"(?!NA)[A-Z]{2}")
_GARBLED = re.compile(r"[^\0-\x7f]{4}")  # no Western word has four accents in a row
_AS_TEXT = "--as-text (as_text=True in Python)"
_SAMPLE_ROWS = 1000


class ValueReader:
    """Reads one field of a source's batches. Classes have codes of its own until `finish`."""

    def __init__(self, role: int, field: Field, decimal: str | None) -> None:
        self._role, self._field = role, field
        self._mark = DecimalMark(decimal)
        self.holds_text = field.as_text
        self._has_country_codes = any(map(_COUNTRY_CODE.fullmatch, field.known_classes))
        self.classes: list[str] | None = None
        self.class_codes: Floats | None = None
        """For each code that `read` gave, the class's place in `classes`, from 1."""
        self.start()

    def start(self) -> None:
        self._number_count = self._word_count = 0
        self._padded_code: str | None = None
        self._codes: dict[str, int] = {}
        self._has_skipped_namibia = self._has_skipped_words = False

    def read(self, table: Table, sieve: Sieve, coordinate_mark: str | None) -> Floats:
        """A number or a class's code for each row; NaN if it is blank. With no column, 1."""
        if self._role not in table.columns:
            return np.ones(len(table.numbers))
        column, heading = table.columns[self._role], table.headings[self._role]
        if not self.holds_text:
            _refuse_times(column, heading, table.name)
            mark = self._mark.learn([column], lambda _: coordinate_mark or ".")
            numbers, unreadable = to_numbers(column, mark)
            if not (is_text(column) and self._are_classes(table, numbers, unreadable)):
                self._number_count += int(np.isfinite(numbers).sum())
                if not self._number_count and is_text(column):  # among classes, these are no blanks
                    labels = {label_of(item).lower() for item in factorize(column)[0]}
                    self._has_skipped_words |= bool(labels & {"na", "none"})
                self._padded_code = self._padded_code or _find_padded_code(column)
                sieve.reject(unreadable, f"its {heading}, {{}}, is not a finite number", column)
                return numbers
            self.holds_text = True
            if self._number_count or self._word_count or self._has_skipped_words:
                raise Reread(f"If the column {heading!r} holds classes, give {_AS_TEXT}.")
        return self._read_classes(column, sieve.is_good)

    def finish(self, table: Table, coordinate_mark: str | None) -> None:
        """Settle what only the whole column shows."""
        if self.holds_text and self._field.wanted != "presence":
            known = self._field.known_classes
            self.classes = [*known, *sorted(self._codes.keys() - {*known})]
            places = {label: place for place, label in enumerate(self.classes, 1)}
            self.class_codes = np.array([places[label] for label in self._codes], np.float64)
            _check_classes(list(self._codes), self.classes, table)
        elif not self.holds_text:
            check_mark(self._mark, coordinate_mark, table.name, table.record.get("separator"))
            if self._padded_code and self._field.wanted in (None, "classes"):
                warn(
                    f"Reading {self._padded_code!r} in {table.name} as a number. To keep such "
                    f"codes, with their zeros, as classes, give {_AS_TEXT}."
                )

    def _are_classes(self, table: Table, numbers: Floats, unreadable: Bools) -> bool:
        """Whether the values are names, and not numbers with a few slips among them."""
        words = [str(item).strip() for item in items(table.columns[self._role], unreadable)]
        words = [word for word in words if not _SHEET_ERROR.fullmatch(word)]
        if self._field.wanted in ("classes", "presence"):
            return bool(words)  # among codes that are mostly numerals, one word makes all text
        numbers = numbers[np.isfinite(numbers)]
        if self._word_count + len(words) > self._number_count + len(numbers):
            if sum(bool(_QUANTITY.fullmatch(word)) for word in words) > len(words) / 2:
                raise InputError(
                    f"The column {table.headings[self._role]!r} of {table.name} has more than "
                    f"numbers in it: {words[0]!r}.",
                    "Remove the units; if these are classes, give --stat mode (stat= in Python).",
                )
            # Else the words are a stand-in for missing data, such as ND, in most rows.
            if len(set(words)) > max(len(np.unique(numbers)), bool(self._number_count)):
                return True
        self._word_count += len(words)
        return False

    def _read_classes(self, column: Column, is_good: Bools) -> Floats:
        distinct, codes = factorize(column)
        is_used = np.bincount(codes[is_good], minlength=len(distinct)) > 0
        labels = [
            label_of(item) if used else "" for item, used in zip(distinct, is_used, strict=True)
        ]
        # Among codes of two capitals NA is Namibia, and "none" can be a class of its own.
        self._has_country_codes |= any(map(_COUNTRY_CODE.fullmatch, labels))
        if self._has_country_codes and self._has_skipped_namibia:
            raise Reread("Put a code other than NA among the first rows.")
        self._has_skipped_namibia |= not self._has_country_codes and "NA" in labels
        blanks = MISSING - ({"none", "na"} if self._has_country_codes else {"none"})
        found = [np.nan if label.lower() in blanks else self._code(label) for label in labels]
        return np.array(found, dtype=np.float64)[codes]

    def _code(self, label: str) -> int:
        if self._field.wanted == "presence":
            return 1
        return self._codes.setdefault(label, len(self._codes))


def _refuse_times(column: Column, heading: str, source: str) -> None:
    if is_arrow(column):
        return
    if column.dtype.kind in "mM" or any(isinstance(item, date) for item in column[:100].tolist()):
        raise InputError(
            f"The column {heading!r} of {source} holds times, not numbers.",
            "Choose another --field (field= in Python); for slices in time, give --time-field.",
        )


def _find_padded_code(column: Column) -> str | None:
    texts = sample(column, _SAMPLE_ROWS) if is_text(column) else []
    return next((t for t in texts if isinstance(t, str) and _PADDED_CODE.fullmatch(t)), None)


def check_mark(
    mark: DecimalMark, coordinate_mark: str | None, source: str, separator: str | None
) -> None:
    """If no value proved its decimal mark, that of the coordinates was used, or else a point."""
    if mark.proven or not (example := mark.example):
        return
    cause = f"In {source}, {example!r} could have decimals or thousands"
    remedy = "--decimal (decimal= in Python)"
    if coordinate_mark is None and ("." not in example or separator == ";"):
        raise InputError(f"{cause}.", f"Give the decimal mark, '.' or ',', with {remedy}.")
    if coordinate_mark and coordinate_mark not in example:
        warn(f"{cause}; reading thousands, as the coordinates suggest. If not, give {remedy}.")


def _check_classes(labels: list[str], classes: list[str], table: Table) -> None:
    alike: dict[str, str] = {}
    for label in classes:
        twin = alike.setdefault(unicodedata.normalize("NFKC", label).casefold().strip(". "), label)
        if twin != label and fold(label):
            warn(f"{table.name} has both {twin!r} and {label!r}, which count as two classes.")
            break
    if not (encoding := table.guessed_encoding):
        return
    if lost := next((label for label in labels if "\ufffd" in label), None):
        raise InputError(f"The class {lost!r} of {table.name} has lost letters.", GIVE_ENCODING)
    odd = [label for label in labels if not label.isascii()]
    if odd and not encoding.lower().startswith("utf"):
        garbled = next(filter(_GARBLED.search, odd), None)
        cause = f"{table.name} is not UTF-8; as {encoding} it has the class {garbled or odd[0]!r}."
        if garbled:
            raise InputError(cause, GIVE_ENCODING)
        warn(f"{cause} If that is garbled, give --encoding (encoding= in Python).")


def label_of(item: Any) -> str:
    if item is None or item != item:
        return ""
    if isinstance(item, float) and item.is_integer():
        item = int(item)
    # PostgreSQL holds neither a zero byte nor half a surrogate pair.
    text = str(item).replace("\0", "").encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", text).split())
