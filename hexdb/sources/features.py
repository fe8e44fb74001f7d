"""Geometry alone, from anything that has some: for regions, water and marks."""

from dataclasses import dataclass
from typing import Any

from hexdb.errors import InputError
from hexdb.grid.arrays import Geometries
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.notices import warn
from hexdb.sources.shapes import carry
from hexdb.sources.tables.places import locate
from hexdb.sources.tables.reading import read_table
from hexdb.sources.tables.table import Request, Sieve, Table


@dataclass(frozen=True)
class Features:
    """Valid, flat geometries in one coordinate system."""

    name: str
    geometries: Geometries
    crs: str | None

    def in_crs(self, crs: str | None) -> Geometries:
        """The geometries in another system; in degrees, cut at 180°."""
        return carry(self.geometries, self.crs, crs)


def read_features(given: Any, crs: Any = None, *, map_crs: str | None = LONLAT) -> Features:
    """The geometry in a table, or in anything that `read_table` reads, for a map in `map_crs`.

    `crs` serves if it declares no system.
    """
    table = given if isinstance(given, Table) else read_table(given, Request())
    sieve = Sieve(table)
    places = locate(table, sieve, parse_crs(crs), map_crs)
    bad = sieve.bad
    if not sieve.is_good.any():
        cause = f"; {table.unit} {bad[0].number}: {bad[0].reason}" if bad else ""
        raise InputError(f"{table.name} holds no usable geometry{cause}.", "Check its contents.")
    if bad:
        warn(
            f"{table.name}: left out {len(bad)} {table.unit}(s); "
            f"the first is {table.unit} {bad[0].number}: {bad[0].reason}."
        )
    return Features(table.name, places.as_geometries()[sieve.is_good], places.crs)
