"""Another map as a source: its cells are polygons, and each field a column."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.db.connection import Link
from hexdb.db.queries.base import MapBase
from hexdb.db.queries.layers import LayerQueries
from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.ingest.options import Options
from hexdb.sources.coordinates import is_same
from hexdb.sources.files import built_in
from hexdb.sources.shapes import reproject
from hexdb.sources.tables.headings import Request, Role
from hexdb.sources.tables.table import Table, TableSource
from hexdb.sources.times import Period, as_numpy
from hexdb.storage import reading
from hexdb.view.export.fields import CellField, cell_field, labels_of
from hexdb.view.export.stream import Stream, snapshot

_OF_FILES = "crs variable time_field time_format every x_field y_field h3_field lat_first decimal"


def find_map(source: Any, connection: Connection) -> LayerQueries | None:
    """The map that a source is, or names. A file of that name comes first."""
    if isinstance(source, list | tuple) and len(source) == 1:
        [source] = source
    if isinstance(source, MapBase):
        return LayerQueries(source.link, source.name)
    if not (isinstance(source, str) and source.isidentifier()):
        return None
    query = "SELECT 1 FROM hexdb.maps WHERE name = %s"
    is_map = connection.exec_driver_sql(query, (source,)).first()
    if is_map and not (built_in(source) or Path(source).exists()):
        return LayerQueries(Link(connection), source)
    return None


class MapSource(TableSource):
    def __init__(self, source: LayerQueries, target: MapBase, layers: list[Options]) -> None:
        self._source, self._target = source, target
        if (source.grid.crs is None) != (target.grid.crs is None):
            raise InputError(
                f"Of the maps {source.name!r} and {target.name!r}, one lies nowhere on Earth.",
                "Carry a board's layer only to another board.",
            )
        if len({grid.radius_m or EARTH_RADIUS_M for grid in (source.grid, target.grid)}) > 1:
            raise InputError(
                f"The maps {source.name!r} and {target.name!r} are of different bodies.",
                "Give both the same radius.",
            )
        period = layers[0].period
        time = period.start if isinstance(period, Period) else None
        self._fields = [cell_field(source, str(own.field or own.name), time) for own in layers]
        self._slices = self._choose_slices(period)
        self.layers = list(map(self._settled, layers, self._fields))
        """The options, with what the source says of each field."""
        self._has_same_cells = source.grid == target.grid and all(
            own.kind in (None, "cell") and own.stat != "fraction" for own in layers
        )

    def tables(self, request: Request) -> Iterator[Table]:
        """Only of the cells that are near the target."""
        names, count = [field.name for field in self._fields], 0
        with snapshot(self._source) as (connection, source):
            stream = Stream(connection, source, "cell", [], region=self._near_target(source))
            for time in self._slices:
                for cells in stream.id_batches():
                    _, values = reading.values(connection, source.name, "cell", names, cells, time)
                    has = ~np.isnan(values).all(axis=0)
                    yield self._table(source, cells[has], values[:, has], time, count)
                    count += int(has.sum())
            if not stream.count:
                raise InputError(
                    f"The map {source.name!r} has no cell near the map {self._target.name!r}.",
                    "Check their regions with 'hexdb info'. Nothing was changed.",
                )

    def _table(
        self, source: MapBase, cells: Ints, values: Floats, time: datetime | None, count: int
    ) -> Table:
        headings: dict[Role, str] = {}
        columns: dict[Role, Any] = {}
        for role, (field, own) in enumerate(zip(self._fields, values, strict=True)):
            headings[role] = field.name
            columns[role] = own if field.classes is None else labels_of(own, field.classes)
        if time and self.layers[0].is_series:
            headings["time"], columns["time"] = "time", np.full(len(cells), as_numpy(time))
        if self._has_same_cells:
            headings["part"], columns["part"] = "id", cells
        return Table(
            name=f"The map {source.name}",
            record={"source": f"map {source.name}"},
            unit="cell",
            numbers=np.arange(len(cells)) + count + 1,
            headings=headings,
            columns=columns,
            geometries=None if self._has_same_cells else source.grid.boundary(cells),
            crs=source.grid.crs,
        )

    def _settled(self, options: Options, field: CellField) -> Options:
        options.refuse([*_OF_FILES.split(), "encoding"], "files and tables, not maps")
        if options.values is not None:
            raise InputError("values= goes with an array of IDs or geometries.", "Give field=.")
        keeps_unit = options.stat not in ("count", "fraction")
        return replace(
            options,
            field=field.name,
            stat=options.stat or field.stat,
            value_unit=options.value_unit or (field.unit if keeps_unit else None),
            as_text=options.as_text or field.classes is not None,
            classes=field.classes,
            time_field="time" if options.period == "all" else None,
        )

    def _choose_slices(self, period: Period | str | None) -> list[datetime | None]:
        """None is the latest. A field with no slices in time serves any time that is named."""
        names = {field.name for field in self._fields}
        timed = [own for own in self._source.layers() if own.name in names and any(own.times)]
        if period is None or (isinstance(period, Period) and not timed):
            return [None]
        if not timed:
            raise InputError(
                f"The field {min(names)!r} of the map {self._source.name!r} has no slices in time.",
                "Leave out --time (time= in Python).",
            )
        times = {time for layer in timed for time in layer.times if time}
        chosen: list[Any] = [period.start] if isinstance(period, Period) else sorted(times)
        for layer in timed:
            for time in chosen:
                layer.find_slice(time)
        return chosen

    def _near_target(self, source: MapBase) -> Any:
        """In the source's system. A box in degrees may be too large to carry to a plane."""
        own, other = source.grid.crs, self._target.grid.crs
        if not (own == LONLAT or is_same(own, other)):
            return None
        box = self._target._value("_surroundings")
        return box and reproject(box, other, own)
