"""A source's rows, a batch at a time, with their places, times and values read and checked."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Floats, Ints
from hexdb.sources.tables.headings import Request
from hexdb.sources.tables.numerals import to_numbers
from hexdb.sources.tables.places import PlaceReader, Places
from hexdb.sources.tables.slicing import Slicer
from hexdb.sources.tables.table import Sieve, Table
from hexdb.sources.tables.values import ValueReader
from hexdb.sources.times import Times


class Values(NamedTuple):
    """One field of a batch. A row may be bad for one field and good for another."""

    numbers: Floats
    sieve: Sieve


class Batch(NamedTuple):
    table: Table
    places: Places | Ints
    """Where the rows lie, or the IDs that they give."""
    times: Times | None
    """Each row's slice, if there are several."""
    values: list[Values]


Batches = Generator[Batch, None, None]


class Rows:
    """Reads the tables of one source. After a `Reread`, give it the same tables again."""

    def __init__(self, request: Request, map_crs: str | None) -> None:
        self._places = PlaceReader(request, map_crs)
        self.slicer = Slicer(request)
        self.fields = [
            ValueReader(role, field, request.decimal) for role, field in enumerate(request.fields)
        ]

    def read(self, tables: Iterable[Table]) -> Batches:
        self._places.start()
        self.slicer.start()
        for field in self.fields:
            field.start()
        try:
            for table in tables:  # a source with no rows gives one too
                yield self._read(table)
        finally:
            if isinstance(tables, Generator):  # so that it closes its file or its cursor
                tables.close()
        self._places.finish(table)
        self.slicer.finish(table)
        for field in self.fields:
            field.finish(table, self._places.mark)

    def _read(self, table: Table) -> Batch:
        sieve = Sieve(table)
        places = _ids(table, sieve) if "part" in table.columns else self._places.read(table, sieve)
        times = self.slicer.read(table, sieve)
        values = []
        for field in self.fields:
            own = sieve.copy()
            values.append(Values(field.read(table, own, self._places.mark), own))
        return Batch(table, places, times, values)


def _ids(table: Table, sieve: Sieve) -> Ints:
    column = table.columns["part"]
    numbers, _ = to_numbers(column, ".")
    is_whole = (numbers > 0) & (numbers < 2**53) & (numbers == np.floor(numbers))
    sieve.reject(~is_whole, "{} is not an ID", column)
    return np.where(is_whole, numbers, 0).astype(np.int64)
