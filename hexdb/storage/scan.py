"""Reading all of a map's parts of one kind, or many, in order and a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import shapely
from sqlalchemy import Connection

from hexdb.grid.arrays import Ints
from hexdb.grid.ids import Kind
from hexdb.storage.columns import Type, plain_columns
from hexdb.storage.copy import as_literal

Batch = dict[str, Sequence[Any]]
"""Columns by name. None is missing data."""

BATCH_ROWS = 20_000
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
        condition, parameters = self._condition()
        self.count = 0
        self.connection.exec_driver_sql(
            f"DECLARE hexdb_export NO SCROLL CURSOR FOR SELECT {', '.join(c.sql for c in columns)}"
            f" FROM hexdb.{self.kind}s p WHERE {condition} ORDER BY p.id",
            parameters,
        )
        while rows := self.connection.exec_driver_sql(
            f"FETCH {BATCH_ROWS} FROM hexdb_export"
        ).all():
            self.count += len(rows)
            yield {
                c.name: values for c, values in zip(columns, zip(*rows, strict=True), strict=True)
            }
        self.connection.exec_driver_sql("CLOSE hexdb_export")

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
