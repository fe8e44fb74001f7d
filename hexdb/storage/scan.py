"""Reading all of a map's parts of one kind, or many, in order and a batch at a time."""

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from sqlalchemy import Connection

from hexdb.grid.arrays import Ints, distinct
from hexdb.grid.ids import Kind
from hexdb.storage.columns import COLUMNS, Type, plain_columns
from hexdb.storage.copy import as_literal
from hexdb.storage.packed_parts import packed_columns
from hexdb.storage.parts import StoredParts

Batch = dict[str, Sequence[Any]]
"""Columns by name. None is missing data."""

BATCH_ROWS = 20_000
_SQL_TYPES = {
    "int16": "int2",
    "int64": "int8",
    "float32": "real",
    "float64": "float8",
    "bool": "bool",
}
_DECIMALS = 12  # of a degree: a ten-thousandth of a millimeter


class Column(NamedTuple):
    """Something to fetch for each part. Only a `Scan` makes these."""

    name: str
    type: Type | Literal["string", "binary"]
    sql: str


@dataclass
class Scan:
    """Parts of one kind, in order of ID: all, or those in a region, or among some IDs."""

    connection: Connection
    map: str
    srid: int
    postgis: str
    """PostGIS's schema, quoted."""
    kind: Kind
    region: shapely.Geometry | None = None
    ids: Ints | None = None
    count: int = field(default=0, init=False)
    """The rows fetched so far."""

    def own_columns(self) -> list[Column]:
        return [Column(c.name, c.type, f"p.{c.name}") for c in plain_columns(self.kind)]

    def layer_column(self, layer: str, time: datetime | None) -> Column:
        if self._parts.is_packed:
            moment = "NULL" if time is None else f"'{time.isoformat()}'"
            found = f"SELECT hexdb._values_of(%(map)s, '{layer}', {moment}, %(id)s::bigint[])"
            return Column(layer, "float64", f"({found})[p.place]")
        in_slice = "IS NULL" if time is None else f"= '{time.isoformat()}'"
        value = (
            "(SELECT value FROM hexdb.layer_values v WHERE v.map = %(map)s"
            f" AND v.layer = '{layer}' AND v.part = p.id AND v.time {in_slice})"
        )
        return Column(layer, "float64", value)

    def label_column(self, name: str, values: Column) -> Column:
        """The text that a layer's values stand for."""
        classes = f"SELECT (hexdb._layer(%(map)s, '{values.name}')).classes"
        return Column(name, "string", f"({classes})[({values.sql})::integer]")

    def wkb(self) -> Column:
        return Column("geometry", "binary", f"{self._gis}.ST_AsBinary({self._geometry}, 'NDR')")

    def wkt(self) -> Column:
        return Column("wkt", "string", f"{self._gis}.ST_AsText({self._geometry})")

    def geojson(self) -> Column:
        """As RFC 7946 has it: degrees, and rings counterclockwise. A board keeps its own units."""
        gis, geometry = self._gis, self._geometry
        if self.srid not in (0, 4326):
            geometry = self._in_one_type("hexdb._to_degrees(p.geom)")
        sql = f"{gis}.ST_AsGeoJSON({gis}.ST_ForcePolygonCCW({geometry}), {_DECIMALS}, 0)"
        return Column("geometry", "string", sql)

    def batches(self, columns: Sequence[Column]) -> Iterator[Batch]:
        """Never an empty batch. Only one of a transaction's streams may run at a time."""
        self.count = 0
        selected = ", ".join(column.sql for column in columns)
        for rows in (self._packed_rows if self._parts.is_packed else self._table_rows)(selected):
            self.count += len(rows)
            yield {
                c.name: values for c, values in zip(columns, zip(*rows, strict=True), strict=True)
            }

    @cached_property
    def _parts(self) -> StoredParts:
        return StoredParts(self.connection, self.map)

    def _table_rows(self, selected: str) -> Iterator[Sequence[Any]]:
        condition, parameters = self._condition()
        run = self.connection.exec_driver_sql
        run(
            f"DECLARE hexdb_export NO SCROLL CURSOR FOR SELECT {selected}"
            f" FROM hexdb.{self.kind}s p WHERE {condition} ORDER BY p.id",
            parameters,
        )
        while rows := run(f"FETCH {BATCH_ROWS} FROM hexdb_export").all():
            yield rows
        run("CLOSE hexdb_export")

    def _packed_rows(self, selected: str) -> Iterator[Sequence[Any]]:
        """The parts' columns are computed here, and sent to be read as a table's would be."""
        named = {"id", *re.findall(r"\bp\.(\w+)", selected)}
        types = {c.name: self._sql_type(c.type) for c in COLUMNS[self.kind] if c.name in named}
        arrays = ", ".join(f"%({name})s::{type}[]" for name, type in types.items())
        query = (
            f"SELECT {selected} FROM unnest({arrays}) WITH ORDINALITY p ({', '.join(types)}, place)"
        )
        for ids in self._packed_ids():
            columns = packed_columns(self._parts, self.kind, list(types), ids)
            literals = {name: self._literal(values) for name, values in columns.items()}
            yield self.connection.exec_driver_sql(query, literals | {"map": self.map}).all()

    def _packed_ids(self) -> Iterator[Ints]:
        """Never an empty batch."""
        parts, region = self._parts, copy.copy(self.region)
        shapely.prepare(region)
        batches: Iterable[Ints]
        if self.ids is not None:
            asked = distinct(self.ids)
            batches = np.array_split(
                asked[parts.has(self.kind, asked)], len(asked) // BATCH_ROWS + 1
            )
        else:
            blocks = (
                parts.blocks(self.kind) if region is None else parts.blocks_near(self.kind, region)
            )
            batches = (parts.in_block(self.kind, block) for block in blocks)
        for ids in batches:
            if region is not None:
                shapes = packed_columns(parts, self.kind, ["geom"], ids)["geom"]
                ids = ids[shapely.intersects(region, shapes)]
            if len(ids):
                yield ids

    def _sql_type(self, type: Type) -> str:
        return _SQL_TYPES.get(type) or f"{self._gis}.geometry"

    def _literal(self, values: NDArray[Any]) -> str:
        if values.dtype != object:
            return as_literal(values).replace("nan", "NULL")
        shapes = shapely.set_srid(values, self.srid)
        return "{" + ":".join(shapely.to_wkb(shapes, hex=True, include_srid=True)) + "}"

    def _condition(self) -> tuple[str, dict[str, Any]]:
        conditions, parameters = ["p.map = %(map)s"], {"map": self.map}
        if self.ids is not None:
            conditions.append("p.id = ANY (%(ids)s::bigint[])")
            parameters["ids"] = as_literal(self.ids)
        if self.region is not None:
            conditions.append(
                f"{self._gis}.ST_Intersects(p.geom, %(region)s::{self._gis}.geometry)"
            )
            region = shapely.set_srid(self.region, self.srid)
            parameters["region"] = shapely.to_wkb(region, hex=True, include_srid=True)
        return " AND ".join(conditions), parameters

    @property
    def _gis(self) -> str:
        return self.postgis.replace("%", "%%")

    @property
    def _geometry(self) -> str:
        return self._in_one_type("p.geom")

    def _in_one_type(self, geometry: str) -> str:
        """Of one type throughout, as in the map's views."""
        return geometry if self.kind == "corner" else f"{self._gis}.ST_Multi({geometry})"
