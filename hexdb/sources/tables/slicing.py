"""Which slice in time each row of a table belongs to."""

from datetime import timedelta

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.notices import warn
from hexdb.sources.tables.columns import sample
from hexdb.sources.tables.dates import DateReader
from hexdb.sources.tables.headings import Request, is_plainly_time
from hexdb.sources.tables.table import Sieve, Table
from hexdb.sources.times import MOST_SLICES, Period, Times, abridged, as_datetime, as_numpy

_OPTION = "--time-field (time_field= in Python)"
_LIKELY = np.datetime64("1800"), np.datetime64("2200")
_SAMPLE_ROWS = 100


class Slicer:
    """With a column of times, each has a slice, or a period picks rows.

    With only a period, a column that seems to hold times must agree with it.
    """

    def __init__(self, request: Request) -> None:
        self._request, self._dates = request, DateReader(request.time_format)
        self._period = request.period
        if request.period and request.every:
            start = request.every.floor(np.array([as_numpy(request.period.start)]))[0]
            self._period = Period(as_datetime(start), request.every.after(as_datetime(start)))
        self.start()

    def start(self) -> None:
        self.times: Times = np.empty(0, "datetime64[us]")
        """The slices met so far; with a period, a few of the times outside it."""
        self._has_match = False

    def read(self, table: Table, sieve: Sieve) -> Times | None:
        """Each row's slice, if there are several. Rows outside the period are skipped."""
        if "time" not in table.columns:
            return None
        column, is_named = table.columns["time"], self._request.time is not None
        if not (is_named or self._seems_dated(table)):
            return None
        times = self._dates.read(column)
        if is_named:
            sieve.reject(
                np.isnat(times), f"its {table.headings['time']}, {{}}, is not a time", column
            )
        if self._period:
            holds, is_dated = self._period.holds(times), sieve.is_good & ~np.isnat(times)
            self._has_match |= bool((holds & is_dated).any())
            others = np.union1d(self.times, times[is_dated & ~holds])
            self.times = np.delete(others, slice(_SAMPLE_ROWS, -_SAMPLE_ROWS))
            if is_named:
                sieve.skip(~holds)
            return None
        if self._request.every:
            times = self._request.every.floor(times)
        self.times = np.union1d(self.times, times[sieve.is_good])
        if len(self.times) > MOST_SLICES:
            raise InputError(
                f"{table.name} has more than {MOST_SLICES:,} different times, too many for slices.",
                "Group its rows with --every (every= in Python), such as '1 day'.",
            )
        return times

    def finish(self, table: Table) -> None:
        is_named = self._request.time is not None
        if is_named:
            self._dates.finish(table.name)
        if not (self._period and len(self.times)):
            return
        heading, wanted = table.headings["time"], self._period.start.isoformat()
        if self._period.end - self._period.start > timedelta.resolution:
            wanted = f"{wanted} to {self._period.end.isoformat()}"
        times = [time.isoformat() for time in self.times.tolist()]
        if is_named:
            if not (self._has_match or self._request.allow_empty):
                raise InputError(
                    f"No {table.unit} of {table.name} has a {heading} of {wanted}.",
                    f"Give --time (time= in Python) one of its times: {abridged(times, False)}.",
                )
            return
        cause = f"The column {heading!r} of {table.name} has times other than {wanted}: {times[0]}."
        if self._has_match or (len(times) > 1 and is_plainly_time(heading)):
            raise InputError(
                cause,
                f"To take only the rows of that time, add {_OPTION} {heading!r}; with no --time, "
                "that stores a slice for each. To take all rows as one slice, give it 'none'.",
            )
        warn(f"{cause} Taking all rows; to mean that, give {_OPTION} 'none'.")

    def _seems_dated(self, table: Table) -> bool:
        """A travel time or a day of the week is no date."""
        texts = [item for item in sample(table.columns["time"], _SAMPLE_ROWS) if item]
        times = DateReader(self._request.time_format).read(np.fromiter(texts, object))
        return bool(np.count_nonzero((times > _LIKELY[0]) & (times < _LIKELY[1])) > len(times) / 2)
