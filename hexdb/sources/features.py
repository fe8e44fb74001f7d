"""Geometry held whole, with any of its columns: for regions, water, marks and roads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Geometries, Ints
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.notices import one_warning_of_each_kind, warn
from hexdb.sources.shapes import carry
from hexdb.sources.tables.columns import Array, as_array
from hexdb.sources.tables.headings import Field, Request
from hexdb.sources.tables.numerals import DecimalMark, to_numbers
from hexdb.sources.tables.places import PlaceReader, Places
from hexdb.sources.tables.queries import Query, is_query
from hexdb.sources.tables.reading import read_tables
from hexdb.sources.tables.table import BadRow, Reread, Sieve, Table
from hexdb.sources.tables.values import check_mark, label_of

if TYPE_CHECKING:
    from sqlalchemy import Connection


@dataclass(frozen=True)
class Features:
    """Valid, flat geometries in one coordinate system."""

    name: str
    geometries: Geometries
    crs: str | None
    columns: dict[str, Array]
    """The fields asked for, as the source holds them, with an item for each geometry."""
    positions: Ints
    """Each one's place among all of the source's rows, bad ones too, from 0."""

    def in_crs(self, crs: str | None) -> Geometries:
        """The geometries in another system; in degrees, cut at 180°."""
        return carry(self.geometries, self.crs, crs)

    def numbers(self, field: str) -> Floats:
        """A field as numbers, NaN where it is blank. Anything else in it is refused."""
        column, mark = self.columns[field], DecimalMark()
        numbers, unreadable = to_numbers(column, mark.learn([column], lambda _: "."))
        if unreadable.any():
            raise InputError(
                f"The column {field!r} of {self.name} has {column[unreadable].tolist()[0]!r}, "
                "which is not a number.",
                "Mend it, or leave it blank.",
            )
        check_mark(mark, None, self.name, None)
        return numbers

    def texts(self, field: str) -> list[str | None]:
        """A field as text, None where it is blank."""
        return [label_of(item) or None for item in self.columns[field].tolist()]


def read_features(
    given: Any,
    crs: Any = None,
    *,
    map_crs: str | None = LONLAT,
    fields: Sequence[str] = (),
    optional_fields: Sequence[str] = (),
    all_fields: bool = False,
    table: str | None = None,
    encoding: str | None = None,
    connection: "Connection | None" = None,
) -> Features:
    """The geometry in a file, frames, a query or Shapely objects, for a map in `map_crs`.

    `crs` serves if it declares no system. `fields` names the columns to keep, `optional_fields`
    those to keep if it has them, and `all_fields` keeps the rest too. `table` is one of a file's
    several. A query runs on `connection`.
    """
    if is_query(given):
        if connection is None:
            raise InputError("A query cannot give the geometry here.", "Fetch its rows first.")
        given = Query(given, connection)
    wanted = (*map(Field, fields), *(Field(name, is_optional=True) for name in optional_fields))
    tables = read_tables(given, Request(wanted, all_fields, table=table, encoding=encoding))
    with one_warning_of_each_kind():
        return features_of(tables, crs, map_crs, wanted)


def features_of(
    tables: Iterable[Table], crs: Any, map_crs: str | None, fields: Sequence[Field] = ()
) -> Features:
    reader = PlaceReader(Request(crs=parse_crs(crs)), map_crs)
    places, numbers, columns = list[Places](), list[Ints](), list[dict[str, Array]]()
    bad: list[BadRow] = []
    for table in tables:
        if "part" in table.columns:
            raise InputError(f"{table.name} holds no geometry.", "Give polygons, lines or points.")
        sieve = Sieve(table)
        try:
            found, good = reader.read(table, sieve), sieve.is_good
        except Reread:
            raise InputError(
                f"The coordinates of {table.name} change their decimal mark.", "Use only one."
            ) from None
        bad += sieve.bad
        if good.any():
            places.append(found.where(good))
            numbers.append(table.numbers[good])
            columns.append({name: own[good] for name, own in _columns(table, fields)})
    reader.finish(table)
    fault = f"{table.unit} {min(bad).number}: {min(bad).reason}" if bad else ""
    if not places:
        cause = f"{table.name} holds no usable geometry{fault and '; '}{fault}."
        raise InputError(cause, "Check its contents.")
    if bad:
        warn(f"{table.name}: left out {len(bad)} {table.unit}(s); the first is {fault}.")
    kept, joined = np.concatenate(numbers), Places.join(places)
    order = np.argsort(kept, kind="stable")
    names = [name for name in columns[0] if all(name in own for own in columns)]
    return Features(
        table.name,
        joined.as_geometries()[order],
        joined.crs,
        {name: np.concatenate([own[name] for own in columns])[order] for name in names},
        np.arange(len(kept)) + np.searchsorted(sorted(row.number for row in bad), kept[order]),
    )


def _columns(table: Table, fields: Sequence[Field]) -> Iterator[tuple[str, Array]]:
    for role, field in enumerate(fields):
        if role in table.columns:
            yield str(field.name), as_array(table.columns[role]).astype(object)
        elif not field.is_optional:
            raise InputError(
                f"{table.name} has no column {field.name!r}.", "Give a file or a data frame."
            )
    for other, heading in table.headings.items():
        if isinstance(other, int) and other >= len(fields):
            yield heading, as_array(table.columns[other]).astype(object)
