"""How `hexdb.func` turns a Python call into an SQL expression."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
import shapely
from geoalchemy2 import WKBElement, WKTElement
from geoalchemy2.shape import to_shape
from sqlalchemy import (
    ClauseElement,
    Function,
    TableValuedAlias,
    Text,
    column,
    literal,
    literal_column,
    null,
)
from sqlalchemy.dialects.postgresql import ARRAY, array
from sqlalchemy.types import NullType, TypeEngine

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.surfaces import Plane

T = TypeVar("T")
SqlType = type[TypeEngine[Any]] | TypeEngine[Any]
AnyGeometry = shapely.Geometry | WKBElement | WKTElement


class Scalar(Generic[T]):
    """An SQL function that gives one value a row. Keywords become `name => value`."""

    def __init__(self, name: str, type_: SqlType) -> None:
        self.name, self.type = name, type_

    def __repr__(self) -> str:
        return f"<SQL function hexdb.{self.name}>"

    def __call__(self, *args: object, **named: object) -> Function[T]:
        options = (column(name).op("=>")(_argument(value)) for name, value in named.items())
        return Function(
            self.name, *map(_argument, args), *options, packagenames=("hexdb",), type_=self.type
        )


class Rows:
    """An SQL function that gives rows. A call is a table, with its columns in `.c`."""

    def __init__(self, name: str, /, **columns: SqlType) -> None:
        self.name, self.columns = name, columns
        self._function = Scalar[Any](name, NullType)

    def __repr__(self) -> str:
        return repr(self._function)

    def __call__(self, *args: object, **named: object) -> TableValuedAlias:
        columns = (column(name, type_) for name, type_ in self.columns.items())
        return self._function(*args, **named).table_valued(*columns, joins_implicitly=True)


def _argument(value: Any) -> Any:
    """Geometry goes as text, which names nothing of PostGIS's and so needs no search path."""
    if value is None:
        return null()
    if isinstance(value, np.ndarray | np.generic):
        return _argument(value.tolist())
    if isinstance(value, Grid):
        return _grid(value)
    if isinstance(value, AnyGeometry):
        return literal(_as_text(value), NullType())
    if isinstance(value, Iterable) and not isinstance(value, str) and not _is_sql(value):
        return _array([item.item() if isinstance(item, np.generic) else item for item in value])
    return value


def _grid(grid: Grid) -> ClauseElement:
    """As a constant, so that a call can be indexed, and matches an index on `make_grid`."""
    if grid.crs is not None and not grid.crs.startswith("EPSG:"):
        raise InputError(
            "This grid's CRS has no EPSG code, so only a database can tell its SRID.",
            "Load a map of it, and pass func.grid_of(name).",
        )
    srid = grid.crs.removeprefix("EPSG:") if grid.crs else 0
    unit = grid.surface.meters_per_unit if isinstance(grid.surface, Plane) else None
    solid = grid.shape, grid.frequency, grid.projection, grid.radius_m
    fields = *solid, srid, grid.side, *(grid.origin or (None, None)), unit
    row = ",".join("" if field is None else str(field) for field in fields)
    return literal_column(f"CAST('({row})' AS hexdb.grid)")


def _array(items: list[Any]) -> ClauseElement:
    if any(map(_is_sql, items)):
        return array(items)
    if items and isinstance(items[0], AnyGeometry):
        return literal(list(map(_as_text, items)), ARRAY(Text))
    return literal(items, NullType())  # the function tells PostgreSQL the type


def _as_text(geometry: AnyGeometry) -> str:
    if not isinstance(geometry, shapely.Geometry):
        geometry = shapely.set_srid(to_shape(geometry), max(geometry.srid, 0))
    return shapely.to_wkb(geometry, hex=True, include_srid=True)


def _is_sql(value: object) -> bool:
    return isinstance(value, ClauseElement) or hasattr(value, "__clause_element__")
