"""Models of a map, and of what users add to it."""

from datetime import datetime
from typing import Any

from geoalchemy2 import WKBElement
from sqlalchemy import (
    FetchedValue,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Integer,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import (
    Mapped,
    mapped_column,
    relationship,
)

from hexdb.orm.base import Base


def _map_name(*, primary_key: bool = False) -> Mapped[str]:
    return mapped_column(ForeignKey("maps.name", ondelete="CASCADE"), primary_key=primary_key)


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
    medium: Mapped[str | None]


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
