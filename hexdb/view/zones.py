"""A field's statistics within each of many zones."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.db.queries.arguments import Shape
from hexdb.db.queries.layers import LayerQueries
from hexdb.db.queries.shapes import Source
from hexdb.errors import InputError, import_extra
from hexdb.grid import cover
from hexdb.grid.arrays import Floats, Geometries, Ints
from hexdb.grid.definition import LONLAT
from hexdb.grid.shares import shares
from hexdb.sources.coordinates import is_same
from hexdb.sources.features import Features, read_features
from hexdb.sources.notices import warn
from hexdb.sources.shapes import carry, reproject
from hexdb.sources.times import Time, parse_time
from hexdb.storage import reading
from hexdb.terrain.groups import changes, direction, divide, largest, totals
from hexdb.view.export.fields import labels_of
from hexdb.view.export.stream import snapshot, unused

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pyproj import CRS

Columns = dict[str, NDArray[Any]]
_Rows = tuple[Ints, Floats, Floats, Floats]
"""Zones, values, how many cells are covered, and their area."""

_ZONES_AT_ONCE = 5000
_CELLS_AT_ONCE = 500_000


def zonal_stats(
    stored: LayerQueries,
    zones: Source | Shape,
    field: str,
    *,
    as_of: Time | None = None,
    keep: str | Sequence[str] | None = None,
    crs: "str | int | CRS | None" = None,
    variable: str | None = None,
    encoding: str | None = None,
) -> "GeoDataFrame":
    """A row for each polygon of a file, a frame, a query or Shapely's geometry.

    Beside the zones' own columns, or those to `keep`, it has area_m2, sum, mean, min, max and
    majority, as SQL's `zonal_stats` gives them. `field` is a layer or a column of cells.
    """
    geopandas = import_extra("geopandas", "files")
    features, columns = zonal_columns(
        stored, zones, field, as_of=as_of, keep=keep, crs=crs, variable=variable, encoding=encoding
    )
    shape = unused("geometry", columns)
    frame = geopandas.GeoDataFrame(
        columns | {shape: features.geometries}, features.positions, geometry=shape, crs=features.crs
    ).infer_objects()
    pandas = import_extra("pandas", "files")
    for name, column in columns.items():
        if pandas.api.types.infer_dtype(column) == "integer" and frame[name].dtype.kind == "f":
            frame[name] = pandas.array(column)  # a missing one made floats of them
    if isinstance(zones, (pandas.DataFrame, pandas.Series)):  # so that the two line up
        frame.index = cast(Any, zones).index[features.positions]
        own = [name for name, column in features.columns.items() if columns.get(name) is column]
        frame = frame.drop(columns=[name for name in own if name in frame.index.names])
    return frame


def zonal_columns(
    stored: LayerQueries,
    zones: Any,
    field: str,
    *,
    as_of: Time | None,
    keep: str | Sequence[str] | None,
    crs: Any,
    variable: str | None,
    encoding: str | None,
) -> tuple[Features, Columns]:
    """The zones as they were read, and their own columns followed by the statistics."""
    with snapshot(stored) as (connection, stored):
        layer = stored.layer(field) if stored._value("_is_cell_layer", field) else None
        moment = None if as_of is None else parse_time(as_of)
        if layer and moment:
            layer.slice_as_of(moment)
        features = read_features(
            zones,
            crs,
            map_crs=stored.grid.crs,
            fields=[keep] if isinstance(keep, str) else keep or (),
            all_fields=keep is None,
            table=variable,
            encoding=encoding,
            connection=connection,
        )
        polygons = _on_map(stored, features)

        def covered(some: Geometries) -> Iterator[_Rows]:
            for zone, cells, share in shares(stored.grid.surface, some, _CELLS_AT_ONCE):
                has, [values] = reading.values(
                    connection, stored.name, "cell", [field], cells, as_of=moment
                )
                area = share[has] * stored.grid.surface.area_m2(cells[has])
                yield _by_value(zone[has], values[has], share[has], area)

        is_direction = layer is not None and layer.options.get("stat") == "direction"
        found = [
            _statistics(len(some), covered(some), is_direction=is_direction)
            for some in np.array_split(polygons, (len(polygons) - 1) // _ZONES_AT_ONCE + 1)
        ]
    stats: Columns = {name: np.concatenate([own[name] for own in found]) for name in found[0]}
    if layer and layer.classes:
        stats["majority_label"] = labels_of(stats["majority"], layer.classes)
    own = {
        unused(f"{name}_zone", features.columns) if name in stats else name: column
        for name, column in features.columns.items()
    }
    return features, own | stats


def _on_map(stored: LayerQueries, features: Features) -> Geometries:
    """The zones' polygons in the map's system, without what lies far from a regional map."""
    grid, is_area = stored.grid, shapely.get_dimensions(features.geometries) == 2
    if not is_area.any():
        raise InputError(
            f"{features.name} holds no polygons.", "Zones are areas: buffer points or lines first."
        )
    if not is_area.all():
        warn(f"{features.name} has {(~is_area).sum():,} point(s) or line(s), which cover nothing.")
    # The world's outlines cannot be carried into one UTM zone, but that zone's box can go out.
    crs = grid.crs if is_same(features.crs, grid.crs) else LONLAT
    shapes = np.array([cover.polygons_of(shape) for shape in features.in_crs(crs)])
    if (box := stored._value("_surroundings")) is not None:
        near = shapely.intersection(shapes, reproject(box, grid.crs, crs))
        shapes = carry(np.array([cover.polygons_of(shape) for shape in near]), crs, grid.crs)
    if not grid.is_plane:  # published outlines overshoot the poles by rounding
        shapes = shapely.transform(shapes, lambda points: points.clip([-180, -90], [180, 90]))
    return shapes


def _by_value(zone: Ints, values: Floats, cells: Floats, area: Floats) -> _Rows:
    """One row for each value in each zone, in order; a missing value is infinite."""
    values = np.where(np.isnan(values), np.inf, values)
    order = np.lexsort((values, zone))
    zone, values = zone[order], values[order]
    starts = np.flatnonzero(changes(zone) | changes(values))
    cells, area = (np.add.reduceat(column[order], starts) for column in (cells, area))
    return zone[starts], values[starts], cells, area


def _statistics(count: int, batches: Iterator[_Rows], *, is_direction: bool) -> Columns:
    zone, values, cells, area = _by_value(*map(np.concatenate, zip(*batches, strict=True)))
    whole, is_known = totals(zone, area, count), np.isfinite(values)
    zone, values, cells, area = zone[is_known], values[is_known], cells[is_known], area[is_known]
    first, stop = (np.searchsorted(zone, np.arange(count), side) for side in ("left", "right"))
    lowest, highest, majority = np.append(values, np.nan)[
        np.where(first < stop, [first, stop - 1, largest(zone, area, count)], -1)
    ]
    known_area = totals(zone, area, count)
    if is_direction:
        east, north = (
            totals(zone, of(np.radians(values)) * area, count) for of in (np.sin, np.cos)
        )
        mean = direction(east, north, known_area)
    else:
        mean = divide(totals(zone, values * area, count), known_area).clip(lowest, highest)
    return {
        "area_m2": whole,
        "sum": np.where(first < stop, totals(zone, values * cells, count), np.nan),
        "mean": mean,
        "min": lowest,
        "max": highest,
        "majority": majority,
    }
