"""The forms in which Python callers may give places, shapes, IDs and names."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hexdb.errors import InputError

Place: TypeAlias = Sequence[float] | NDArray[Any] | BaseGeometry
"""(lon, lat), or (x, y) on a plane; or a Shapely point, whose SRID counts if it has one."""

Shape: TypeAlias = BaseGeometry | str | Iterable[Sequence[float]]
"""Shapely geometry, WKT or EWKT, or the coordinates of a line."""

Region: TypeAlias = BaseGeometry | Sequence[float] | str | os.PathLike[str]
"""Shapely polygons, a box (west, south, east, north), or a file of vectors or rasters."""

Ids: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Names: TypeAlias = str | Iterable[str] | None


def as_point(place: Place) -> BaseGeometry:
    if isinstance(place, BaseGeometry) and not place.is_empty:
        return place
    coordinates = _numbers(place)
    if coordinates is None or coordinates.shape != (2,):
        raise InputError(
            f"{place!r:.80} is not a place.",
            "Give (lon, lat) or a Shapely point. Between cell IDs, use shortest_path.",
        )
    return shapely.Point(coordinates)


def as_geometry(shape: Shape) -> BaseGeometry:
    if isinstance(shape, BaseGeometry):
        return shape
    if isinstance(shape, str):
        return _from_text(shape)
    coordinates = _numbers(list(shape) if isinstance(shape, Iterable) else shape)
    if coordinates is None or coordinates.ndim > 2 or coordinates.shape[-1:] != (2,):
        raise InputError(
            f"{shape!r:.80} is not a shape.",
            "Give Shapely geometry, WKT, or a list of (lon, lat) pairs.",
        )
    points = coordinates.reshape(-1, 2)
    return shapely.Point(points[0]) if len(points) == 1 else shapely.LineString(points)


def as_geometry_array(geometries: Any, srid: int) -> str:
    """A geometry[] literal, in which those with no SRID have this one."""
    own = shapely.get_srid(geometries)
    located = shapely.set_srid(geometries, np.where(own, own, srid))
    return "{" + ":".join(shapely.to_wkb(located, hex=True, include_srid=True)) + "}"


def as_limits(limits: float | Iterable[float]) -> list[float]:
    is_many = isinstance(limits, Iterable) and not isinstance(limits, str)
    numbers = _numbers(list(limits) if is_many else limits, finite=False)  # type: ignore[arg-type]
    if numbers is None:
        raise InputError(f"{limits!r:.80} are no limits.", "Give costs in the profile's unit.")
    return numbers.ravel().tolist()


def as_ids(ids: Ids) -> list[int]:
    """One ID or many, as a list."""
    listed = [*ids] if isinstance(ids, Iterable) and not isinstance(ids, np.ndarray) else ids
    values = np.array(listed).ravel()
    if values.size and (values.dtype.kind not in "iu" or values.max() >= 2**63):
        raise InputError(
            f"{ids!r:.80} is not an ID or a list of IDs.",
            "IDs are whole numbers; snap() and cell_at() give the cell of a place.",
        )
    return values.tolist()


def as_names(names: Names) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _numbers(values: object, *, finite: bool = True) -> NDArray[np.float64] | None:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() or not finite else None


def _from_text(text: str) -> BaseGeometry:
    prefix, _, wkt = text.strip().rpartition(";")
    try:
        srid = int(prefix.upper().removeprefix("SRID=") or 0)
        return shapely.set_srid(shapely.from_wkt(wkt), srid)
    except (shapely.errors.ShapelyError, ValueError):
        raise InputError(
            f"{text!r:.80} cannot be read as geometry.",
            "Write it as WKT, such as 'LINESTRING(-180 66, 180 66)'.",
        ) from None
