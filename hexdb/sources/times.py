"""Moments, periods and intervals as users write them. All are in UTC."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

import numpy as np
from dateutil.relativedelta import relativedelta
from numpy.typing import NDArray

from hexdb.errors import InputError

Time = str | date | np.datetime64
Times = NDArray[np.datetime64]

MOST_SLICES = 50_000
"""Of one ingest. A layer's catalog lists them all in one row."""

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "year": 12}
_SHORT = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"}
_INTERVAL = re.compile(r"(\d{0,6}) *([a-z]+?)s?")
_A_MONDAY = np.datetime64("1970-01-05", "us")
_SHOWN = 12


def parse_time(time: Time) -> datetime:
    """A moment in UTC, which is also the zone of one that names none."""
    return Period.parse(time).start


def as_numpy(moment: datetime) -> np.datetime64:
    return np.datetime64(moment.replace(tzinfo=None), "us")


def as_datetime(moment: np.datetime64 | int) -> datetime:
    """From NumPy's, or from microseconds since 1970."""
    naive = np.array(moment).astype("datetime64[us]").item()
    return naive.replace(tzinfo=UTC)


def abridged(texts: list[str], are_all: bool = True) -> str:
    """For a message: all of them, or the first and the last few."""
    if len(texts) > _SHOWN:
        more = f"... ({len(texts):,} in all) ..." if are_all else "..."
        texts = [*texts[: _SHOWN // 2], more, *texts[-_SHOWN // 2 :]]
    return ", ".join(texts)


class Period(NamedTuple):
    """What a time names: a year, a month, a day if it is midnight, or else one moment."""

    start: datetime
    end: datetime

    @classmethod
    def parse(cls, time: Time) -> Self:
        try:
            given = time.astype("datetime64[us]") if isinstance(time, np.datetime64) else time
            text = str(given).strip()
            months = 0
            if re.fullmatch(r"\d{4}(-\d\d)?", text):
                text, months = (text + "-01-01")[:10], 12 if len(text) == 4 else 1
            moment = datetime.fromisoformat(text)
            start = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            if months:
                return cls(start, start + relativedelta(months=months))
            is_day = start.time() == datetime.min.time()
            return cls(start, start + (timedelta(days=1) if is_day else timedelta.resolution))
        except (ValueError, OverflowError):
            raise InputError(
                f"{time!r} is not a time in ISO 8601.",
                "Write the year first, as in 2024-03-01 or 2024-03-01T12:00+01:00.",
            ) from None

    def holds(self, times: Times) -> NDArray[np.bool_]:
        return (times >= as_numpy(self.start)) & (times < as_numpy(self.end))


class Interval(NamedTuple):
    """So many calendar months, or so many seconds."""

    months: int
    seconds: int

    @classmethod
    def parse(cls, given: str | timedelta, option: str) -> Self:
        if isinstance(given, timedelta):
            interval = cls(0, int(given.total_seconds()))
        elif found := _INTERVAL.fullmatch(str(given).strip().lower()):
            count, unit = int(found[1] or 1), _SHORT.get(found[2], found[2])
            interval = cls(count * _MONTHS.get(unit, 0), count * _SECONDS.get(unit, 0))
        if not (isinstance(given, timedelta) or found) or max(interval) <= 0:
            raise InputError(
                f"{given!r} is not a length of time.",
                f"Give --{option} ({option}= in Python) a whole number of seconds, minutes, hours, "
                "days, weeks, months or years, such as '30 days'.",
            )
        return interval

    def floor(self, times: Times) -> Times:
        """The start of the interval that holds each time. Weeks start on Monday."""
        if self.months:
            months = times.astype("datetime64[M]")
            return (months - months.view(np.int64) % self.months).astype("datetime64[us]")
        return times - (times - _A_MONDAY) % np.timedelta64(self.seconds, "s")

    def after(self, moment: datetime) -> datetime:
        try:
            return moment + relativedelta(months=self.months, seconds=self.seconds)
        except (ValueError, OverflowError):
            return datetime.max.replace(tzinfo=UTC)

    def before(self, moment: datetime) -> datetime:
        try:
            return moment - relativedelta(months=self.months, seconds=self.seconds)
        except (ValueError, OverflowError):
            return datetime.min.replace(tzinfo=UTC)
