"""Putting layers on a stored map, in one transaction."""

import os
from collections.abc import Mapping
from contextlib import closing
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import ArrayLike
from sqlalchemy import Connection

from hexdb.db.connection import Link
from hexdb.db.queries.base import MapBase
from hexdb.db.results import CellCosts
from hexdb.errors import InputError
from hexdb.grid.arguments import choice
from hexdb.ingest.derived import Derived, DerivedSource, Measure
from hexdb.ingest.maps import MapSource, find_map
from hexdb.ingest.options import Layers, Options, Source
from hexdb.ingest.report import IngestReport
from hexdb.ingest.rows import RowSource
from hexdb.ingest.target import Target
from hexdb.progress import Progress, reporting
from hexdb.sources.files import cubes_in
from hexdb.sources.notices import one_warning_of_each_kind
from hexdb.sources.open_files import closing_files
from hexdb.sources.tables.queries import Query, is_query
from hexdb.sources.tables.reading import is_vector
from hexdb.sources.times import Time
from hexdb.storage.parts import StoredParts
from hexdb.terrain.parts import Pieces

if TYPE_CHECKING:
    from distributed import Client
    from pyproj import CRS


class _OpenSource(Protocol):
    def pieces(self, progress: Progress) -> Pieces: ...
    def count_rows(self) -> None: ...


def ingest(
    stored: MapBase,
    name: str,
    source: "Source | CellCosts | MapBase",
    *,
    values: ArrayLike | None = None,
    stat: str | None = None,
    field: str | None = None,
    kind: str | None = None,
    value_unit: str | None = None,
    time: Time | None = None,
    time_field: str | None = None,
    time_format: str | None = None,
    every: str | timedelta | None = None,
    keep: str | timedelta | None = None,
    crs: "str | int | CRS | None" = None,
    variable: str | int | None = None,
    select: Mapping[str, object] | None = None,
    min_coverage: float | None = None,
    x_field: str | None = None,
    y_field: str | None = None,
    h3_field: str | None = None,
    lat_first: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    as_text: bool = False,
    replace: bool = False,
    strict: bool = False,
    allow_empty: bool = False,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: Progress | bool | None = None,
) -> IngestReport:
    """Store rasters, a cube, features, rows or another map's field as a layer, whole or not at all.

    The values take the place of any that the layer had at the same `time`, or of its timeless
    ones. `time="all"` or `time_field` stores a slice for each of the source's own times.
    Of a cost surface it stores the costs, or another `field`. docs/layers.md explains the options.
    """
    if isinstance(source, CellCosts):
        field = field or "cost"
        value_unit = value_unit or (source.unit if field == "cost" else None)
        source = source.arrays()
    return _run(stored, source, [Options.of(name, locals())], progress)[name]


def ingest_many(
    stored: MapBase,
    source: "Source | MapBase",
    layers: Layers,
    *,
    stat: str | None = None,
    kind: str | None = None,
    value_unit: str | None = None,
    time: Time | None = None,
    time_field: str | None = None,
    time_format: str | None = None,
    every: str | timedelta | None = None,
    keep: str | timedelta | None = None,
    crs: "str | int | CRS | None" = None,
    variable: str | int | None = None,
    select: Mapping[str, object] | None = None,
    min_coverage: float | None = None,
    x_field: str | None = None,
    y_field: str | None = None,
    h3_field: str | None = None,
    lat_first: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    as_text: bool = False,
    replace: bool = False,
    strict: bool = False,
    allow_empty: bool = False,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: Progress | bool | None = None,
) -> dict[str, IngestReport]:
    """As `ingest`, for several layers: one pass over the source, one transaction, one refresh.

    `layers` gives each name its column or variable, or a dict of its own options:
    `{"u": "u10", "gust": {"field": "u10", "stat": "max"}}`.
    """
    return _run(stored, source, Options.of("", locals()).for_each(layers), progress)


def derive(
    stored: MapBase,
    name: str,
    measure: Measure,
    *,
    replace: bool = False,
    progress: Progress | bool | None = None,
) -> IngestReport:
    """Store each cell's `slope`, or its `aspect` clockwise from north, in degrees, as a layer.

    As with `ingest`, the values take the place of the layer's timeless ones, and `replace` drops
    its other slices too.
    """
    choice("measure", measure, ("slope", "aspect"))
    options = Options(name, kind="cell", replace=replace, allow_empty=True)
    return _run(stored, Derived(measure), [options], progress)[name]


@closing_files()
def _run(
    stored: MapBase, source: Any, layers: list[Options], progress: Progress | bool | None
) -> dict[str, IngestReport]:
    for options in layers:
        options.check()
    with stored._writing() as connection, reporting(progress) as tell:
        stored = MapBase(Link(connection), stored.name)  # as it is now that no load can replace it
        # The layers are locked in the order of their names.
        by_name = sorted(layers, key=lambda options: options.name)
        if other := find_map(source, connection):
            source = MapSource(other, stored, by_name)
            by_name = source.layers
        targets = [Target(connection, stored.name, options) for options in by_name]
        with one_warning_of_each_kind():
            opened = _open(source, targets, stored, connection)
        for target in targets:
            target.prepare()
        with closing(opened.pieces(tell)) as pieces:
            for piece in pieces:
                targets[piece.layer].write(piece)
        opened.count_rows()
        for target in targets:
            target.finish()
        refreshed = {name for target in targets for name in target.writer.refresh_profiles()}
        for target in targets:
            target.report.refreshed = sorted(refreshed and refreshed & target.writer.readers())
        targets[0].writer.update_views()
    reports = {target.options.name: target.report for target in targets}
    return {options.name: reports[options.name] for options in layers}


def _open(
    source: Any, targets: list[Target], stored: MapBase, connection: Connection
) -> _OpenSource:
    parts = StoredParts(connection, stored.name)
    if isinstance(source, Derived):
        return DerivedSource(source, targets[0], stored, connection, parts)
    items = source if isinstance(source, list | tuple) else [source]
    are_named = items and all(isinstance(item, str | os.PathLike) for item in items)
    if len(items) == 1 and is_query(items[0]):
        return RowSource(Query(items[0], connection), targets, stored.grid, parts)
    has_values = targets[0].options.values is not None
    if not has_values and (cubes_in(source) or (are_named and not any(map(is_vector, items)))):
        from hexdb.ingest.rasters import RasterSource  # GDAL is slow to import

        return RasterSource(source, targets, stored.grid, parts)
    if are_named and len(items) > 1:
        raise InputError(
            f"Only rasters can be ingested several at once, and these {len(items)} files are not.",
            "Merge them into one (ogrmerge), or give each a layer or a --time of its own.",
        )
    return RowSource(items[0] if are_named else source, targets, stored.grid, parts)
