"""Geometry alone, from anything that has some: for regions, water and marks."""

import hashlib
from dataclasses import dataclass
from typing import Any

import shapely

from hexdb.errors import InputError
from hexdb.grid.arrays import Geometries
from hexdb.terrain.coordinates import LONLAT, parse_crs
from hexdb.terrain.notices import warn
from hexdb.terrain.shapes import carry
from hexdb.terrain.tables.places import locate
from hexdb.terrain.tables.reading import read_table
from hexdb.terrain.tables.table import Request, Sieve


@dataclass(frozen=True)
class Features:
    """Valid, flat geometries in one coordinate system."""

    name: str
    record: dict[str, Any]
    geometries: Geometries
    crs: str | None

    def describe(self) -> dict[str, Any]:
        return self.record

    def in_crs(self, crs: str | None) -> Geometries:
        """The geometries in another system; in degrees, cut at 180°."""
        return carry(self.geometries, self.crs, crs)


def read_features(given: Any, crs: Any = None) -> Features:
    """The geometry in anything that `read_table` reads. `crs` serves if it declares none."""
    table = read_table(given, Request())
    sieve = Sieve(table)
    places = locate(table, sieve, parse_crs(crs), LONLAT)
    bad = sieve.bad
    if not sieve.is_good.any():
        cause = f"; {table.unit} {bad[0].number}: {bad[0].reason}" if bad else ""
        raise InputError(f"{table.name} holds no usable geometry{cause}.", "Check its contents.")
    if bad:
        warn(
            f"{table.name}: left out {len(bad)} {table.unit}(s); "
            f"the first is {table.unit} {bad[0].number}: {bad[0].reason}."
        )
    geometries = places.as_geometries()[sieve.is_good]
    record = table.record
    if "size" not in record:  # in memory, only its content tells one source from the next
        digest = hashlib.sha256(b"".join(shapely.to_wkb(geometries)))
        record = {**record, "sha256": digest.hexdigest()}
    return Features(table.name, record, geometries, places.crs)
