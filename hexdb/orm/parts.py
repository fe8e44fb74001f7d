"""Models of cells, edges and corners. Their relationships are computed from IDs, and read-only."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import (
    REAL,
    BinaryExpression,
    BindParameter,
    ColumnElement,
    DateTime,
    Integer,
    SmallInteger,
    SQLColumnExpression,
    any_,
    case,
    cast,
    event,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.ext.hybrid import hybrid_method
from sqlalchemy.orm import (
    Mapped,
    ORMExecuteState,
    Session,
    foreign,
    mapped_column,
    object_session,
    relationship,
    remote,
)
from sqlalchemy.sql import operators, visitors

from hexdb.errors import InputError
from hexdb.orm.base import Base
from hexdb.orm.maps import Layer, LayerValue, Map, Mark
from hexdb.sources.times import Time, parse_time

_When: TypeAlias = Time | SQLColumnExpression[Any] | None


def _related(source: str, target: str, ids: Any) -> Any:
    """The `target` parts whose IDs are in the array `ids(map, id)` of a `source` part."""

    def join() -> ColumnElement[bool]:
        here, there = (Base.metadata.tables[f"hexdb.{table}"].c for table in (source, target))
        return (remote(foreign(there.map)) == here.map) & (
            remote(foreign(there.id)) == any_(ids(here.map, here.id))
        )

    def order() -> ColumnElement[int]:
        return Base.metadata.tables[f"hexdb.{target}"].c.id

    return relationship(primaryjoin=join, order_by=order, viewonly=True)


def _neighbor_ids(map_name: ColumnElement[str], cell: ColumnElement[int]) -> ColumnElement[Any]:
    return func.hexdb._cell_cells(func.hexdb.grid_of(map_name), cell)


def _attached(part: str, target: str) -> Any:
    """The rows of `target` that are about a part."""
    join = f"and_(foreign({target}.map) == {part}.map, foreign({target}.part) == {part}.id)"
    return relationship(primaryjoin=join, viewonly=True)


class _Part(Base):
    __abstract__ = True

    @hybrid_method
    def layer(self, name: str, *, as_of: _When = None, as_text: bool = False) -> Any:
        """A layer's value, or on the class a column expression. None where it has no value.

        It is from the latest slice, or the one in force `as_of` a time. `as_text` gives its class.
        """
        if not isinstance(self, _Part):  # the class, or an alias of it
            return _layer_column(self, name, as_of, as_text)
        if (session := object_session(self)) is None:
            raise InputError(f"{self!r} is in no Session.", "Get it from one, or merge it in.")
        part: Any = self
        model = type(part)
        value = _layer_column(model, name, as_of, as_text)
        return session.scalar(select(value).where(model.map == part.map, model.id == part.id))


def _layer_column(model: Any, name: str, as_of: _When, as_text: bool) -> ColumnElement[Any]:
    if isinstance(as_of, Time):
        as_of = parse_time(as_of).isoformat()
    arguments = name, model.__tablename__.removesuffix("s"), as_of, as_text
    call = func.hexdb._slices_by_map(*map(_in_line, arguments), type_=JSONB)
    # A subquery is run once, and not for each row.
    slices = select(call.label("slices")).correlate_except(None).scalar_subquery()
    time = cast(slices.op("->>")(model.map), DateTime(timezone=True))

    rows = LayerValue.__table__.alias("layer_value").c
    key = (rows.map == model.map) & (rows.layer == _in_line(name)) & (rows.part == model.id)
    found = select(rows.value).where(key).correlate_except(rows.value.table)
    if as_text:
        layers = Layer.__table__.alias("layer")
        found = (
            select(layers.c.classes[cast(rows.value, Integer)].label("class"))
            .where(key, layers.c.map == rows.map, layers.c.name == rows.layer)
            .correlate_except(rows.value.table, layers)
        )
    # Two branches, because no index serves IS NOT DISTINCT FROM.
    value: ColumnElement[Any] = case(
        (time.is_(None), found.where(rows.time.is_(None)).scalar_subquery()),
        else_=found.where(rows.time == time).scalar_subquery(),
    )
    return value.label(name)


def _in_line(value: Any) -> Any:
    """As part of the statement, so that PostgreSQL sees the same expression in a GROUP BY."""
    return literal(value, literal_execute=True) if isinstance(value, str | bool) else value


class Cell(_Part):
    """A hexagon, or one of the few odd cells."""

    __tablename__ = "cells"

    map: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    sides: Mapped[int] = mapped_column(SmallInteger)
    is_border: Mapped[bool]
    area_m2: Mapped[float]
    center: Mapped[WKBElement] = mapped_column(Geometry("POINT", spatial_index=False))
    geom: Mapped[WKBElement]
    elevation_m: Mapped[float | None] = mapped_column(REAL)
    elevation_min_m: Mapped[float | None] = mapped_column(REAL)
    elevation_max_m: Mapped[float | None] = mapped_column(REAL)
    land_fraction: Mapped[float | None] = mapped_column(REAL)

    neighbors: Mapped[list["Cell"]] = _related("cells", "cells", _neighbor_ids)
    edges: Mapped[list["Edge"]] = _related("cells", "edges", func.hexdb.cell_edges)
    corners: Mapped[list["Corner"]] = _related("cells", "corners", func.hexdb.cell_corners)
    marks: Mapped[list["Mark"]] = _attached("Cell", "Mark")


class Edge(_Part):
    """The side that two cells share."""

    __tablename__ = "edges"

    map: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    cell_a: Mapped[int]
    cell_b: Mapped[int]
    corner_a: Mapped[int]
    corner_b: Mapped[int]
    distance_m: Mapped[float]
    by_land: Mapped[bool]
    by_water: Mapped[bool]
    geom: Mapped[WKBElement]

    cells: Mapped[list["Cell"]] = _related("edges", "cells", func.hexdb.edge_cells)
    edges: Mapped[list["Edge"]] = _related("edges", "edges", func.hexdb.edge_edges)
    corners: Mapped[list["Corner"]] = _related("edges", "corners", func.hexdb.edge_corners)
    marks: Mapped[list["Mark"]] = _attached("Edge", "Mark")


class Corner(_Part):
    """The point where three cells meet."""

    __tablename__ = "corners"

    map: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    elevation_m: Mapped[float | None] = mapped_column(REAL)
    geom: Mapped[WKBElement] = mapped_column(Geometry("POINT", spatial_index=False))

    cells: Mapped[list["Cell"]] = _related("corners", "cells", func.hexdb.corner_cells)
    edges: Mapped[list["Edge"]] = _related("corners", "edges", func.hexdb.corner_edges)
    corners: Mapped[list["Corner"]] = _related("corners", "corners", func.hexdb.corner_corners)
    marks: Mapped[list["Mark"]] = _attached("Corner", "Mark")


_ROW_TABLES = {model.__table__ for model in (Cell, Edge, Corner, LayerValue)}


@event.listens_for(Session, "do_orm_execute")
def _refuse_packed_maps(state: ORMExecuteState) -> None:
    """A query for the rows of a map that has none would seem to answer that it is empty."""
    mapper = state.bind_mapper
    if mapper is None or mapper.local_table not in _ROW_TABLES or state.is_relationship_load:
        return
    given = state.parameters if isinstance(state.parameters, Mapping) else {}
    names = [
        name
        for test in visitors.iterate(state.statement)  # type: ignore[arg-type]
        if isinstance(test, BinaryExpression)
        and test.operator in (operators.eq, operators.in_op)
        and isinstance(test.right, BindParameter)
        and test.left.shares_lineage(mapper.local_table.c.map)
        for name in np.ravel(given.get(test.right.key, test.right.effective_value)).tolist()
    ]
    packed = select(Map.name).where(Map.name.in_(names), Map.storage == "packed")
    if names and (name := state.session.scalar(packed)):
        raise InputError(
            f"The map '{name}' is packed, so it has no rows for {mapper.class_.__name__}.",
            "Use hexdb.func.cells_touching and layer_value, or make a map of tables, with "
            f"db.copy('{name}', name, region, 'tables').",
        )
