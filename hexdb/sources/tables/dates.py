"""A column's times, in UTC: ISO 8601, or as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import numpy as np
from dateutil import parser

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.sources.tables.columns import Column, factorize, is_arrow, sample
from hexdb.sources.tables.numerals import to_numbers
from hexdb.sources.tables.table import Reread
from hexdb.sources.times import Times, parse_time

_UNIX = re.compile(r"\d{9,10}(\.\d*)?|\d{12,13}")  # seconds or milliseconds since 1970
_TO_THE_HOUR = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])"
# As counts since 1970, these would be in the 2030s or in 1976.
_RUN_TOGETHER = {"%Y%m%d%H": _TO_THE_HOUR, "%Y%m%d%H%M": _TO_THE_HOUR + r"[0-5]\d"}
_DAY_COUNT = re.compile(r"[1-6]\d{4}(\.\d*)?")
_EXCEL_DAY_0 = np.datetime64("1899-12-30", "us")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?\d\d(?:\d\d)?\b")
_OPTION = "--time-format (time_format= in Python)"


class DateReader:
    """Reads a source's batches, and learns from them whether 01/02 has its day first."""

    def __init__(self, format: str | None) -> None:
        self._format = format
        self._day_first: bool | None = None
        self._doubtful: str | None = None
        self._day_count: str | None = None

    def read(self, column: Column) -> Times:
        """NaT for what is no time."""
        if not is_arrow(column) and column.dtype.kind == "M":
            return column.astype("datetime64[us]")
        self._format = self._format or _run_together(column)
        if self._format == "excel":
            return _counted(to_numbers(column, ".")[0], _EXCEL_DAY_0, 86_400)
        if (times := self._all_at_once(column)) is not None:
            return times
        distinct, codes = factorize(column)
        if self._day_first is None and not self._format:
            self._learn_order(distinct)
        found = (self._parse(item) for item in distinct)
        naive = [time and time.replace(tzinfo=None) for time in found]
        return np.array(naive, dtype="datetime64[us]")[codes]

    def _all_at_once(self, column: Column) -> Times | None:
        """For a column in one form throughout: ISO 8601, the given format, or a count."""
        if is_arrow(column):
            import pyarrow
            from pyarrow import compute

            column = compute.if_else(compute.equal(column, ""), None, column)
            for zone in None, "UTC":
                with suppress(pyarrow.ArrowInvalid):
                    if not self._format:
                        return column.cast(pyarrow.timestamp("us", zone)).to_numpy(False)
                    times = compute.strptime(column, self._format, "s")
                    # Arrow would read February 30 as March 1.
                    if compute.strftime(times, self._format).equals(column):
                        return times.to_numpy(False).astype("datetime64[us]")
        if not self._format and all(_UNIX.fullmatch(str(item)) for item in sample(column, 10)):
            counts, _ = to_numbers(column, ".")
            seconds = np.where(counts >= 1e11, counts / 1000, counts)
            if ((seconds >= 1e8) & (seconds < 1e10)).all():
                return _counted(seconds, np.datetime64(0, "us"), 1)
        return None

    def finish(self, source: str) -> None:
        if self._day_count:
            raise InputError(
                f"In {source}, the date {self._day_count} is a count of days from an unknown one.",
                f"If it is a spreadsheet's, give {_OPTION} 'excel'.",
            )
        if self._doubtful and self._day_first is None:
            raise InputError(
                f"In {source}, the date {self._doubtful!r} could have its day or its month first.",
                f"Say which with {_OPTION}, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'.",
            )

    def _learn_order(self, distinct: list[Any]) -> None:
        was_in_doubt = self._doubtful is not None
        for item in distinct:
            if isinstance(item, str) and (found := _DAY_OR_MONTH_FIRST.match(item.strip())):
                first, second = int(found[1]), int(found[3])
                if max(first, second) > 12 or found[2] == ".":
                    self._day_first = second <= 12
                    break
                self._doubtful = self._doubtful or (item if first != second else None)
        if was_in_doubt and self._day_first:
            raise Reread(f"Give the dates' form with {_OPTION}.")

    def _parse(self, item: Any) -> datetime | None:
        if isinstance(item, float) and item.is_integer():
            item = int(item)
        text = str(item).strip()
        with suppress(ValueError, OverflowError, OSError):
            if self._format and not isinstance(item, date):
                return parse_time(datetime.strptime(text, self._format))
            if _DAY_COUNT.fullmatch(text):
                self._day_count = self._day_count or text
                return None
            if _UNIX.fullmatch(text):
                seconds = float(text) / (1000 if float(text) >= 1e11 else 1)
                return datetime.fromtimestamp(seconds, UTC)
            with suppress(InputError):
                return parse_time(text)
            return _spelled_out(text, bool(self._day_first))
        return None


def _run_together(column: Column) -> str | None:
    """The format of a column such as 2024030112, as weather stations write it."""
    texts = [str(item).strip().removesuffix(".0") for item in sample(column, 100)]
    numbers = [text for text in texts if _UNIX.fullmatch(text)]
    for format, pattern in _RUN_TOGETHER.items():
        if sum(bool(re.fullmatch(pattern, text)) for text in numbers) > len(numbers) / 2:
            return format
    return None


def _counted(counts: Floats, start: np.datetime64, unit_s: int) -> Times:
    """To the millisecond, as a fraction of a day is not exact."""
    milliseconds = np.where(np.abs(counts) < 1e11 / unit_s, counts, np.nan) * unit_s * 1000
    return start + milliseconds.round().astype("timedelta64[ms]")


@lru_cache(maxsize=1 << 16)
def _spelled_out(text: str, day_first: bool) -> datetime | None:
    """Such as 1 Mar 2024 or 3/1/2024 6:00 PM. One that lacks a part or a known zone is none."""
    order = _DAY_OR_MONTH_FIRST.match(text)
    if order and int(order[3 if day_first else 1]) > 12:  # the parser would swap them
        return None
    text = re.sub(r"(GMT|UTC) ?(?=[-+]\d)", " ", text)  # the parser takes GMT+2 for west
    first, second = (
        parser.parse(text, default=default, dayfirst=bool(order) and day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    return parse_time(first) if first == second else None


def _zone(name: str | None, offset_s: int | None) -> int | None:
    if name and offset_s is None:
        raise ValueError(f"{name} names more than one zone")
    return offset_s
