"""Rows in memory: data frames, and arrays of IDs or geometries."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import definition, parse_crs
from hexdb.sources.tables.columns import Column, as_array, as_column, is_arrow
from hexdb.sources.tables.headings import Request, Role
from hexdb.sources.tables.table import Table


def is_frame(given: Any) -> bool:
    """A table of pandas, GeoPandas, Polars or Arrow, or a dict of columns."""
    if isinstance(given, Mapping):
        return bool(given) and all(isinstance(key, str) and not key.isdigit() for key in given)
    return hasattr(given, "columns")


def from_frames(frames: Iterable[Any], request: Request) -> Iterator[Table]:
    """Rows are numbered on from one frame to the next."""
    count, headings = 0, None
    for frame in frames:
        if not is_frame(frame):
            raise InputError(
                f"After {count:,} rows comes a {type(frame).__name__}, not a frame.",
                "Give only data frames, or dicts of columns.",
            )
        table = from_frame(frame, request)
        if (headings := table.headings if headings is None else headings) != table.headings:
            raise InputError(
                f"After {count:,} rows the frames have the columns {[*table.headings.values()]}, "
                f"in place of {[*headings.values()]}.",
                "Give every frame the same columns.",
            )
        yield from replace(table, numbers=table.numbers + count).batches()
        count += len(table.numbers)


def from_frame(frame: Any, request: Request) -> Table:
    kind = type(frame).__name__
    shape = getattr(frame, "active_geometry_name", None)
    levels = getattr(getattr(frame, "index", None), "names", ())  # as groupby leaves its keys
    if levels := [name for name in levels if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    keys = frame if isinstance(frame, Mapping) else getattr(frame, "column_names", frame.columns)
    keys = [key for key in keys if key != shape]
    picked = request.pick([str(key) for key in keys], f"The {kind}", located=shape is not None)
    return make_table(
        f"The {kind}",
        {"source": kind},
        {role: (str(keys[place]), as_column(frame[keys[place]])) for role, place in picked.items()},
        None if shape is None else np.asarray(frame.geometry, dtype=object),
        None if shape is None else frame.crs,
    )


def from_arrays(places: Any, values: Any) -> Table:
    """Part IDs or Shapely geometries, with a value for each, one for all, or none."""
    crs = getattr(places, "crs", None)
    if isinstance(places, shapely.Geometry):
        places = [places]
    places = as_array(as_column(list(places) if isinstance(places, Set) else places))
    if values is None and places.shape[1:] == (2,):  # pairs, as from zip
        places, values = places.T
    columns: dict[Role, tuple[str, Column]] = {}
    if values is not None:
        values = as_array(as_column(values))
        columns[0] = "value", np.repeat(values, len(places)) if values.size == 1 else values
    if places.dtype == object and shapely.is_geometry(places).any():
        return make_table("The geometry", {"source": "geometry"}, columns, places, crs)
    return make_table("The array of IDs", {"source": "arrays"}, {"part": ("ID", places), **columns})


def make_table(
    name: str,
    record: dict[str, Any],
    columns: dict[Role, tuple[str, Column]],
    geometries: Column | None = None,
    crs: Any = None,
) -> Table:
    """From each role's heading and column, with rows numbered from 1."""
    arrays = [array for _, array in columns.values()] + ([] if geometries is None else [geometries])
    shapes = {(len(array),) if is_arrow(array) else array.shape for array in arrays}
    if len(shapes) > 1 or len(min(shapes)) > 1:
        raise InputError(
            f"{name} does not come with one value a row: the arrays' shapes are {sorted(shapes)}.",
            "Give flat arrays of one length; for places, shapely.points(lons, lats).",
        )
    crs = parse_crs(crs)
    if crs and (definition(crs).is_engineering or "undefined" in definition(crs).name.lower()):
        crs = None
    return Table(
        name=name,
        record=record,
        unit="row" if geometries is None else "feature",
        numbers=np.arange(1, len(arrays[0]) + 1),
        headings={role: heading for role, (heading, _) in columns.items()},
        columns={role: array for role, (_, array) in columns.items()},
        geometries=geometries,
        crs=LONLAT if crs and definition(crs).equals(LONLAT, ignore_axis_order=True) else crs,
    )
