"""Shapes and places from wherever a caller has them: in memory, in a file, in a frame."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from sqlalchemy import Executable

from hexdb.db.queries.arguments import Place, Shape, as_geometry, as_point
from hexdb.db.queries.base import MapBase
from hexdb.errors import InputError
from hexdb.grid.arrays import Geometries, Ints

if TYPE_CHECKING:
    from hexdb.sources.features import Features


class Frame(Protocol):
    """A table of pandas, GeoPandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = (
    str | os.PathLike[str] | Frame | Mapping[str, Any] | Iterable[BaseGeometry] | Executable
)
"""A vector file, a table, a frame, GeoJSON, a query, Shapely shapes, or a mask."""

Places: TypeAlias = Place | Iterable[Place] | Source
"""One place or a list of them; the members of any geometry; or the rows of a source."""

_WKT = re.compile(r"\s*(SRID=|[A-Z]*(POINT|STRING|POLYGON|COLLECTION|RING)[ZM]*[\s(])", re.I)
_SUFFIX = re.compile(r"\.[a-z]\w*$", re.I)


class Members(NamedTuple):
    """Places in one SRID, which is 0 for the map's own."""

    geometries: Geometries
    srid: int
    numbers: Ints
    """Where each stood among those given, from 1. A source's bad rows leave gaps."""

    def collected(self) -> BaseGeometry:
        return shapely.set_srid(shapely.GeometryCollection(list(self.geometries)), self.srid)


def read_shape(
    stored: MapBase, given: Shape | Source, crs: str | int | None = None
) -> BaseGeometry:
    """One geometry. A list of coordinates is a line, and a source is all its rows together."""
    given = _listed(given)
    if crs is None and not is_source(given) and not _has_shapes(given):
        return as_geometry(given)
    return shapely.GeometryCollection(list(read_rows(stored, given, crs).in_crs(stored.grid.crs)))


def read_places(stored: MapBase, given: Places, crs: str | int | None = None) -> Members:
    """Many geometries. A list of coordinates is so many points."""
    given = _listed(given)
    if not is_source(given):
        given = _members(given)
        srids = set(shapely.get_srid(given).tolist())
        if crs is None and len(srids) == 1:
            return Members(given, srids.pop(), np.arange(1, len(given) + 1))
    rows = read_rows(stored, given, crs)
    return Members(rows.in_crs(stored.grid.crs), 0, rows.positions + 1)


def read_geometries(stored: MapBase, given: Places) -> Geometries:
    """Places in the map's own coordinates."""
    places = read_places(stored, given)
    if places.srid in (0, stored.srid):
        return places.geometries
    return read_rows(stored, places.geometries).in_crs(stored.grid.crs)


def read_rows(
    stored: MapBase, given: Any, crs: str | int | None = None, **options: Any
) -> "Features":
    """Rasters are masks. The options are those of `read_features`, which no raster has."""
    from hexdb.sources.features import read_features
    from hexdb.sources.tables.queries import is_query
    from hexdb.sources.tables.reading import is_vector

    given = _listed(given)
    is_named = isinstance(given, str | os.PathLike) and is_source(given) and not is_query(given)
    if not options and (is_named or hasattr(given, "dims")) and not is_vector(given):
        from hexdb.sources.masks import read_mask

        return read_mask(given, crs, stored.grid.crs)
    if not is_source(given) and not _has_shapes(given):
        given = [as_geometry(given)]
    with stored.link.transaction() if is_query(given) else nullcontext() as connection:
        return read_features(given, crs, map_crs=stored.grid.crs, connection=connection, **options)


def is_geometric(given: Any) -> bool:
    """Whether it is a shape or a source of shapes, and not IDs."""
    return isinstance(given, str | BaseGeometry) or is_source(given) or _has_shapes(given)


def _listed(given: Any) -> Any:
    """An iterator can be looked at only once."""
    return list(given) if hasattr(given, "__next__") else given


def is_source(given: Any) -> bool:
    """Whether it takes a reader: a file, a query or a frame, and not WKT or coordinates."""
    if isinstance(given, str):
        return bool(_SUFFIX.search(given) or not _WKT.match(given))
    if isinstance(given, BaseGeometry):
        return False
    if isinstance(given, Sequence | np.ndarray):
        return any(isinstance(row, Mapping) or hasattr(row, "columns") for row in given[:1])
    return isinstance(given, os.PathLike | Mapping | Executable) or any(
        hasattr(given, name) for name in ("__geo_interface__", "columns", "dims")
    )


def _has_shapes(given: Any) -> bool:
    return isinstance(given, Sequence | np.ndarray) and any(
        isinstance(item, BaseGeometry) for item in given[:1]
    )


def _members(given: Any) -> Geometries:
    if isinstance(given, str | BaseGeometry):
        whole = as_geometry(given)
        members = shapely.set_srid(shapely.get_parts(whole), shapely.get_srid(whole))
    elif isinstance(given, Iterable) and not any(isinstance(item, Real) for item in given):
        members = np.array([as_point(item) for item in given], object)
    else:
        members = np.array([as_point(given)])
    if not len(members):
        raise InputError("There are no places.", "Give at least one.")
    return members
