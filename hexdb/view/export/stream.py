"""A map's parts with their layers, fetched a batch at a time from one snapshot."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
from sqlalchemy import Connection

from hexdb.db.connection import Link
from hexdb.db.queries.layers import Layer, LayerQueries, Time, in_slice
from hexdb.errors import InputError
from hexdb.grid.arrays import Ints
from hexdb.grid.ids import Kind

Type = Literal["int16", "int64", "float32", "float64", "bool", "string", "binary"]
Batch = dict[str, Sequence[Any]]
"""Columns by name. None is missing data."""

BATCH_ROWS = 20_000
GEOMETRY_TYPES = {"cell": "MultiPolygon", "edge": "MultiLineString", "corner": "Point"}

_OWN_COLUMNS: dict[Kind, dict[str, Type]] = {
    "cell": {
        "id": "int64",
        "sides": "int16",
        "is_border": "bool",
        "area_m2": "float64",
        "elevation_m": "float32",
        "elevation_min_m": "float32",
        "elevation_max_m": "float32",
        "land_fraction": "float32",
    },
    "edge": {
        "id": "int64",
        "cell_a": "int64",
        "cell_b": "int64",
        "corner_a": "int64",
        "corner_b": "int64",
        "distance_m": "float64",
        "by_land": "bool",
        "by_water": "bool",
    },
    "corner": {"id": "int64", "elevation_m": "float32"},
}


class Column(NamedTuple):
    name: str
    type: Type
    sql: str


@dataclass
class Stream:
    """Parts of one kind, in order of ID: all, or those in a region, or among some IDs."""

    connection: Connection
    stored: LayerQueries
    kind: Kind
    layers: list[Layer]
    time: Time | None = None
    region: shapely.Geometry | None = None
    ids: Ints | None = None
    count: int = field(default=0, init=False)
    """The rows fetched so far."""

    @property
    def postgis(self) -> str:
        return self.stored.link.postgis.schema.replace("%", "%%")

    def own_columns(self) -> list[Column]:
        return [Column(name, type, f"p.{name}") for name, type in _OWN_COLUMNS[self.kind].items()]

    def columns(self) -> list[Column]:
        """The parts' own columns, then the layers. One of classes has its labels beside it."""
        columns = self.own_columns()
        for layer in self.layers:
            value = self.layer_column(layer, self.slice_of(layer))
            columns.append(value)
            if layer.classes is not None:
                name = unused(f"{layer.name}_label", [other.name for other in self.layers])
                classes = f"SELECT (hexdb._layer(%(map)s, '{layer.name}')).classes"
                columns.append(Column(name, "string", f"({classes})[({value.sql})::integer]"))
        return columns

    def slice_of(self, layer: Layer) -> datetime | None:
        """A layer that has no slices in time is the same at every time."""
        return layer.find_slice(self.time if any(layer.times) else None)

    def layer_column(self, layer: Layer, time: datetime | None) -> Column:
        value = (
            "(SELECT value FROM hexdb.layer_values v WHERE v.map = %(map)s"
            f" AND v.layer = '{layer.name}' AND v.part = p.id AND {in_slice(time)})"
        )
        return Column(layer.name, "float64", value)

    def geometry_sql(self) -> str:
        """Of one type throughout, as in the map's views."""
        return "p.geom" if self.kind == "corner" else f"{self.postgis}.ST_Multi(p.geom)"

    def wkb(self) -> Column:
        return Column(
            "geometry", "binary", f"{self.postgis}.ST_AsBinary({self.geometry_sql()}, 'NDR')"
        )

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
        conditions, parameters = ["p.map = %(map)s"], {"map": self.stored.name}
        if self.ids is not None:
            conditions.append("p.id = ANY (%(ids)s::bigint[])")
            parameters["ids"] = "{" + ",".join(map(str, self.ids.tolist())) + "}"
        if self.region is not None:
            conditions.append(
                f"{self.postgis}.ST_Intersects(p.geom, %(region)s::{self.postgis}.geometry)"
            )
            region = shapely.set_srid(self.region, self.stored.srid)
            parameters["region"] = shapely.to_wkb(region, hex=True, include_srid=True)
        return " AND ".join(conditions), parameters

    def centers(self, batch: Batch) -> tuple[Any, Any]:
        return self.stored.grid.center(np.array(batch["id"]))


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


@contextmanager
def snapshot(stored: LayerQueries) -> Iterator[tuple[Connection, LayerQueries]]:
    """A transaction, and the map as it sees it. The caller's own keeps its isolation level."""
    with stored.link.transaction() as connection:
        if not stored.link.is_borrowed:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            connection.exec_driver_sql("SET LOCAL jit = off")
        yield connection, LayerQueries(Link(connection), stored.name)


def choose_layers(
    stored: LayerQueries,
    names: str | Sequence[str] | None,
    kinds: Sequence[Kind],
    time: Time | None,
) -> list[Layer]:
    """The layers named, or all that these kinds of part have."""
    if names is None:
        layers = [layer for layer in stored.layers() if layer.kind in kinds]
    else:
        layers = [
            stored.layer(n) for n in dict.fromkeys([names] if isinstance(names, str) else names)
        ]
    for layer in layers:
        if layer.kind not in kinds:
            raise InputError(
                f"The layer {layer.name!r} is on {layer.kind}s, not on {kinds[0]}s.",
                f"Give --kind {layer.kind} (kind= in Python).",
            )
    if time is not None and not any(any(layer.times) for layer in layers):
        raise InputError("None of these layers has slices in time.", "Leave out --time (time=).")
    return layers


def choose_region(stored: LayerQueries, region: Any) -> shapely.Geometry | None:
    if region is None:
        return None
    from hexdb.terrain.regions import read_region

    return read_region(region, stored.grid.crs)
