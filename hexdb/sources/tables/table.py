"""What every reader of rows gives, a batch at a time, and which of those rows are good."""

import copy
import hashlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from hexdb.grid.arrays import Bools, Geometries, Ints
from hexdb.sources.tables.columns import Column, as_array, items
from hexdb.sources.tables.headings import Request, Role, is_longitude

BATCH_ROWS = 200_000
BATCH_FEATURES = 50_000


class BadRow(NamedTuple):
    """A row that was left out: its line, feature or row number, counted from 1, and why."""

    number: int
    reason: str


class Reread(Exception):
    """A later batch shows that earlier ones were misread. The message names a remedy.

    What raises it keeps what it has learned, so that a second reading is right.
    """


@dataclass
class Table:
    """Some rows of a source: the columns of use, as its format holds them."""

    name: str
    record: dict[str, Any]
    """What the layer's catalog keeps about the source."""
    unit: str
    """What `numbers` count: lines, features or rows."""
    numbers: Ints
    headings: dict[Role, str]
    columns: dict[Role, Column]
    geometries: Geometries | None = None
    crs: str | None = None
    """The system that the source declares."""
    bad: list[BadRow] = field(default_factory=list)
    is_file: bool = False
    is_geojson: bool = False
    guessed_encoding: str | None = None

    @property
    def has_named_axes(self) -> bool:
        """Whether the headings say which coordinate is the longitude."""
        return "x" in self.headings and is_longitude(self.headings["x"])

    def batches(self) -> Iterator[Self]:
        """A table that is held whole, in pieces; an empty one gives one."""
        size = BATCH_ROWS if self.geometries is None else BATCH_FEATURES
        for start in range(0, len(self.numbers) or 1, size):
            rows = slice(start, start + size)
            yield replace(
                self,
                numbers=self.numbers[rows],
                columns={role: column[rows] for role, column in self.columns.items()},
                geometries=None if self.geometries is None else self.geometries[rows],
                bad=[] if start else self.bad,
            )


class TableSource(ABC):
    """A source that makes its own tables."""

    @abstractmethod
    def tables(self, request: Request) -> Iterator[Table]: ...


def digest(tables: Sequence[Table]) -> str:
    """Tells this content from another, where no file's size and time would."""
    hashed = hashlib.sha256(repr(tables[0].crs).encode())
    by_table = [(table.geometries, *table.columns.values()) for table in tables]
    for batches in zip(*by_table, strict=True):
        for column in (column for column in batches if column is not None):
            for item in as_array(column).tolist():
                is_shape = isinstance(item, shapely.Geometry)
                hashed.update(
                    shapely.to_wkb(item, include_srid=True) if is_shape else repr(item).encode()
                )
    return hashed.hexdigest()[:16]


class Sieve:
    """Which rows of a table are still good, and why the others are not."""

    def __init__(self, table: Table) -> None:
        self._numbers = table.numbers
        self.bad = table.bad
        self.is_good = np.ones(len(table.numbers), dtype=bool)

    def copy(self) -> Self:
        return copy.copy(self)

    def skip(self, rows: Bools) -> None:
        """Leave out rows that are not at fault."""
        self.is_good = self.is_good & ~rows

    def reject(self, rows: Bools, reason: str, shown: Column | None = None) -> None:
        """Leave rows out, once each; {} in the reason stands for the row's item in `shown`."""
        rows = rows & self.is_good
        if not rows.any():
            return
        found = [None] * rows.sum() if shown is None else items(shown, rows)
        self.bad = self.bad + [
            BadRow(number, sys.intern(reason.replace("{}", repr(item)[:60])))
            for number, item in zip(self._numbers[rows].tolist(), found, strict=True)
        ]
        self.skip(rows)
