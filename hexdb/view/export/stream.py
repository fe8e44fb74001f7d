"""A map's parts with their layers, fetched a batch at a time from one snapshot."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from sqlalchemy import Connection

from hexdb.db.connection import Link
from hexdb.db.queries.arguments import Region
from hexdb.db.queries.layers import Layer, LayerQueries
from hexdb.errors import InputError
from hexdb.grid.arrays import Ints
from hexdb.grid.ids import Kind
from hexdb.sources.times import Time
from hexdb.storage.scan import Batch, Column, Scan

GEOMETRY_TYPES = {"cell": "MultiPolygon", "edge": "MultiLineString", "corner": "Point"}


class Stream(Scan):
    """A scan of a map's parts, with some of its layers at one time."""

    def __init__(
        self,
        connection: Connection,
        stored: LayerQueries,
        kind: Kind,
        layers: list[Layer],
        time: Time | None = None,
        region: shapely.Geometry | None = None,
        ids: Ints | None = None,
        given: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        """`given` are more columns, with a value for each of the `ids`, which are then in order."""
        postgis = stored.link.postgis.schema
        super().__init__(connection, stored.name, stored.srid, postgis, kind, region, ids)
        self.stored, self.layers, self.time = stored, layers, time
        self.crs = stored.grid.crs
        self.axes = ("center_x", "center_y") if stored.grid.is_plane else ("lon", "lat")
        taken = [layer.name for layer in layers]
        self._given = {unused(name, taken): values for name, values in (given or {}).items()}

    @property
    def classes(self) -> list[str]:
        return [label for layer in self.layers for label in layer.classes or []]

    def columns(self) -> list[Column]:
        """The parts' own columns, then the layers. One of classes has its labels beside it."""
        columns = self.own_columns()
        columns[1:1] = [
            Column(name, "float64" if values.dtype.kind == "f" else "int64", "NULL")
            for name, values in self._given.items()
        ]
        for layer in self.layers:
            columns.append(values := self.layer_column(layer.name, self.slice_of(layer)))
            if layer.classes is not None:
                name = unused(f"{layer.name}_label", [other.name for other in self.layers])
                columns.append(self.label_column(name, values))
        return columns

    def batches(self, columns: Sequence[Column]) -> Iterator[Batch]:
        for batch in super().batches(columns):
            if self._given and self.ids is not None:
                rows = np.searchsorted(self.ids, batch["id"])
                batch |= {name: values[rows].tolist() for name, values in self._given.items()}
            yield batch

    def id_batches(self) -> Iterator[Ints]:
        return (np.array(batch["id"]) for batch in self.batches(self.own_columns()[:1]))

    def slice_of(self, layer: Layer) -> datetime | None:
        """A layer that has no slices in time is the same at every time."""
        return layer.find_slice(self.time if any(layer.times) else None)

    def centers(self, batch: Batch) -> tuple[Any, Any]:
        return self.stored.grid.center(np.array(batch["id"]))


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


@contextmanager
def snapshot(stored: LayerQueries) -> Iterator[tuple[Connection, LayerQueries]]:
    """A transaction, and the map as it sees it. The caller's own keeps its isolation level."""
    with stored.link.long_transaction("REPEATABLE READ, READ ONLY") as connection:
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


def choose_region(stored: LayerQueries, region: Region | None) -> shapely.Geometry | None:
    if region is None:
        return None
    from hexdb.terrain.regions import read_region

    return read_region(region, stored.grid.crs)
