"""Rasters and rows, opened so that an ingest can treat them alike."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.tables.reading import is_vector, read_table
from hexdb.sources.tables.table import Request
from hexdb.storage.layers import Existing
from hexdb.terrain.vectors.layer import FIELDLESS_STATS, VectorLayer


class Reading(NamedTuple):
    """The user's options for reading a source."""

    stat: str | None
    field: str | None
    crs: Any
    variable: str | int | None
    x_field: str | None
    y_field: str | None
    lat_first: bool
    decimal: str | None
    encoding: str | None


@dataclass(frozen=True)
class LayerSource:
    name: str
    kind: Kind
    stat: str
    sources: list[dict[str, Any]]
    options: dict[str, Any]
    sample: Callable[[Ints], Floats]
    rows: VectorLayer | None = None

    @property
    def classes(self) -> list[str] | None:
        return self.rows.classes if self.rows else None

    @property
    def known_parts(self) -> Ints | None:
        return self.rows.known_parts if self.rows else None


def open_source(
    source: Any,
    values: Any,
    reading: Reading,
    grid: Grid,
    layer: str,
    kind: Kind | None,
    existing: Existing,
    time: datetime | None,
) -> LayerSource:
    """`kind` is what the user asked for; else IDs tell their own, and a layer keeps what it had."""
    reading = reading._replace(crs=parse_crs(reading.crs))
    paths = source if isinstance(source, list | tuple) else [source]
    if not (paths and all(isinstance(path, str | os.PathLike) for path in paths)):
        return _open_rows(source, values, reading, grid, layer, kind, existing)
    if values is None and not any(map(is_vector, paths)):
        return _open_rasters(paths, reading, grid, kind or existing.kind, time)
    if len(paths) > 1:
        raise InputError(
            f"Only rasters can be ingested several at once, and these {len(paths)} files are not.",
            "Merge them into one (ogrmerge), or give each a layer or a --time of its own.",
        )
    return _open_rows(paths[0], values, reading, grid, layer, kind, existing)


def _open_rasters(
    paths: Any, reading: Reading, grid: Grid, kind: Kind, time: datetime | None
) -> LayerSource:
    from hexdb.terrain.rasters.layer import RasterLayer

    # What a table calls a field, a raster calls a variable or a band.
    variable = reading.field if reading.variable is None else reading.variable
    rasters = RasterLayer(paths, stat=reading.stat, crs=reading.crs, variable=variable, time=time)
    for option in ("x_field", "y_field", "lat_first", "decimal", "encoding"):
        if getattr(reading, option):
            raise InputError(
                f"--{option.replace('_', '-')} ({option}= in Python) is for tables, not rasters.",
                "Leave it out.",
            )
    rasters.check(grid)
    options = rasters.describe()
    sources = options.pop("sources")
    name = sources[0]["source"] + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
    sample = partial(rasters.sample, grid)
    return LayerSource(name, kind, rasters.stat, sources, _given(options), sample)


def _open_rows(
    source: Any,
    values: Any,
    reading: Reading,
    grid: Grid,
    layer: str,
    kind: Kind | None,
    existing: Existing,
) -> LayerSource:
    if (reading.x_field is None) != (reading.y_field is None):
        raise InputError(
            "--x-field and --y-field (x_field= and y_field= in Python) go together.", "Give both."
        )
    is_fieldless = reading.stat in FIELDLESS_STATS
    request = Request(
        field=reading.field,
        x=reading.x_field,
        y=reading.y_field,
        likely_fields=() if is_fieldless else (layer, "value"),
        needs_field=reading.stat is not None and not is_fieldless,
    )
    table = read_table(
        source, request, values=values, sublayer=reading.variable, encoding=reading.encoding
    )
    has_ids = "part" in table.columns and len(table.numbers) > 0
    rows = VectorLayer(
        table,
        grid,
        stat=reading.stat,
        kind=kind if has_ids else kind or existing.kind,
        crs=reading.crs,
        lat_first=reading.lat_first,
        decimal=reading.decimal,
        known_classes=existing.classes,
        as_text=existing.has_other_slices and existing.classes is not None,
    )
    options = _given({**reading._asdict(), "stat": rows.stat, "field": table.headings.get("value")})
    return LayerSource(table.name, rows.kind, rows.stat, [table.record], options, rows.sample, rows)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, False)}
