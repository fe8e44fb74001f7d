"""SQLAlchemy models of hexdb's tables. `hexdb init` makes the tables: never `create_all` these.

The relationships between parts are computed from their IDs, so they are read-only.
"""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, ClassVar, TypeAlias

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import (
    REAL,
    BigInteger,
    BinaryExpression,
    BindParameter,
    ColumnElement,
    DateTime,
    Double,
    FetchedValue,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Integer,
    MetaData,
    SmallInteger,
    SQLColumnExpression,
    Text,
    any_,
    case,
    cast,
    event,
    func,
    inspect,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.ext.hybrid import hybrid_method
from sqlalchemy.orm import (
    DeclarativeBase,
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
from hexdb.sources.times import parse_time

__all__ = [
    "Base",
    "Cell",
    "Corner",
    "Edge",
    "Layer",
    "LayerValue",
    "Map",
    "Mark",
    "Profile",
    "ProfileIndex",
    "Road",
    "include_name",
    "include_object",
]

SCHEMAS = "hexdb", "hexdb_maps"

_When: TypeAlias = str | date | SQLColumnExpression[Any] | None


class Base(DeclarativeBase):
    metadata = MetaData(schema="hexdb")
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger,
        float: Double,
        str: Text,
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        WKBElement: Geometry(spatial_index=False),
    }

    def __repr__(self) -> str:
        key = inspect(self).identity
        return f"<{type(self).__name__} {' '.join(map(str, key)) if key else '(new)'}>"


def _map_name(*, primary_key: bool = False) -> Mapped[str]:
    return mapped_column(ForeignKey("maps.name", ondelete="CASCADE"), primary_key=primary_key)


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
    if isinstance(as_of, str | date):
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


class Map(Base):
    """A named grid over the globe or a region, with its terrain."""

    __tablename__ = "maps"

    name: Mapped[str] = mapped_column(primary_key=True)
    shape: Mapped[str]
    frequency: Mapped[int | None] = mapped_column(Integer)
    projection: Mapped[str | None]
    srid: Mapped[int] = mapped_column(Integer)
    crs: Mapped[str | None]
    radius_m: Mapped[float | None]
    side: Mapped[float | None]
    origin_x: Mapped[float | None]
    origin_y: Mapped[float | None]
    meters_per_unit: Mapped[float | None]
    spacing_m: Mapped[float]
    region: Mapped[dict[str, Any] | None] = mapped_column(JSONB)
    terrain: Mapped[dict[str, Any]] = mapped_column(JSONB)
    cell_count: Mapped[int]
    loaded_at: Mapped[datetime]
    partition: Mapped[int] = mapped_column(Integer)
    build: Mapped[int]
    storage: Mapped[str]

    layers: Mapped[list["Layer"]] = relationship(order_by="Layer.name", viewonly=True)
    profiles: Mapped[list["Profile"]] = relationship(order_by="Profile.name", viewonly=True)
    marks: Mapped[list["Mark"]] = relationship(order_by="Mark.id", viewonly=True)
    roads: Mapped[list["Road"]] = relationship(order_by="Road.id", viewonly=True)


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


class Layer(Base):
    """One more named value for each part of one kind."""

    __tablename__ = "layers"

    map: Mapped[str] = _map_name(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    classes: Mapped[list[str] | None]
    latest_time: Mapped[datetime | None]
    sources: Mapped[list[Any]] = mapped_column(JSONB)
    options: Mapped[dict[str, Any]] = mapped_column(JSONB)
    updated_at: Mapped[datetime]
    value_unit: Mapped[str | None]


class LayerValue(Base):
    """A layer's value on one part, at one time or (where `time` is None) always."""

    __tablename__ = "layer_values"
    __table_args__ = (
        ForeignKeyConstraint(["map", "layer"], ["layers.map", "layers.name"], ondelete="CASCADE"),
    )

    map: Mapped[str] = mapped_column(primary_key=True)
    layer: Mapped[str] = mapped_column(primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    time: Mapped[datetime | None] = mapped_column(primary_key=True, nullable=True)
    value: Mapped[float | None]


class Profile(Base):
    """A way of traveling: what a step costs, and where it cannot go."""

    __tablename__ = "profiles"

    map: Mapped[str] = _map_name(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    cost: Mapped[str]
    passable: Mapped[str]
    is_built_in: Mapped[bool]
    inputs: Mapped[list[str]]
    min_rate: Mapped[float | None]
    cost_sql: Mapped[str]
    passable_sql: Mapped[str]
    unit: Mapped[str | None]
    base: Mapped[str | None]
    factor_sql: Mapped[str | None]
    own_passable_sql: Mapped[str | None]
    timed: Mapped[bool]


class ProfileIndex(Base):
    """A profile's landmarks, which speed up its searches."""

    __tablename__ = "profile_indexes"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    map: Mapped[str]
    profile: Mapped[str]
    landmarks: Mapped[int] = mapped_column(Integer)
    last_mark: Mapped[int]
    quantum: Mapped[float | None]
    is_symmetric: Mapped[bool | None]
    checksum: Mapped[int | None]


class Mark(Base):
    """A user's own edit on a part: a wall, a door, a blocked cell, a pipe."""

    __tablename__ = "marks"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    map: Mapped[str] = _map_name()
    part: Mapped[int]
    kind: Mapped[str]
    value: Mapped[float | None]
    profile: Mapped[str | None]
    scenario: Mapped[str | None]
    label: Mapped[str | None]


class Road(Base):
    """A line with a cost of its own. Give it a speed or a rate."""

    __tablename__ = "roads"

    id: Mapped[int] = mapped_column(primary_key=True)
    map: Mapped[str] = _map_name()
    profile: Mapped[str]
    geom: Mapped[WKBElement] = mapped_column(server_onupdate=FetchedValue())
    speed_kmh: Mapped[float | None] = mapped_column(server_onupdate=FetchedValue())
    cost_per_m: Mapped[float] = mapped_column(FetchedValue(), server_onupdate=FetchedValue())
    one_way: Mapped[bool] = mapped_column(FetchedValue())
    access: Mapped[str] = mapped_column(FetchedValue())
    scenario: Mapped[str | None]
    label: Mapped[str | None]


_ROW_TABLES = {model.__table__ for model in (Cell, Edge, Corner, LayerValue)}


@event.listens_for(Session, "do_orm_execute")
def _refuse_packed_maps(state: ORMExecuteState) -> None:
    """A query for the rows of a map that has none would seem to answer that it is empty."""
    mapper = state.bind_mapper
    if mapper is None or mapper.local_table not in _ROW_TABLES or state.is_relationship_load:
        return
    given = state.parameters if isinstance(state.parameters, Mapping) else {}
    names = [
        given.get(test.right.key, test.right.effective_value)
        for test in visitors.iterate(state.statement)  # type: ignore[arg-type]
        if isinstance(test, BinaryExpression)
        and test.operator is operators.eq
        and isinstance(test.right, BindParameter)
        and test.left.shares_lineage(mapper.local_table.c.map)
    ]
    packed = select(Map.name).where(Map.name.in_(names), Map.storage == "packed")
    if names and (name := state.session.scalar(packed)):
        raise InputError(
            f"The map '{name}' is packed, so it has no rows for {mapper.class_.__name__}.",
            "Use hexdb.func.cells_touching and layer_value, or make a map of tables, with "
            f"db.copy('{name}', name, region, 'tables').",
        )


def include_name(name: str | None, type_: str, parent_names: object) -> bool:
    """For Alembic's `context.configure`: look at neither hexdb's schemas nor PostGIS's table."""
    if type_ == "schema":
        return name not in SCHEMAS
    return (type_, name) != ("table", "spatial_ref_sys")


def include_object(item: Any, name: object, type_: str, reflected: bool, compare_to: Any) -> bool:
    """For Alembic's `context.configure`: propose nothing about hexdb's tables.

    That includes the copies of a user's foreign key that PostgreSQL makes for each partition.
    """
    if type_ == "table":
        return item.schema not in SCHEMAS
    if type_ == "foreign_key_constraint" and reflected:
        target = item.referred_table
        return target.schema != "hexdb" or target.key in Base.metadata.tables
    return True
