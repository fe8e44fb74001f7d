# Generated from sql/ by `make reference`. Do not edit.
"""Every SQL function, for SQLAlchemy's `select()`. docs/reference.md gives their arguments.

    select(func.cell_at("earth", 8.54, 47.37))
    select(func.route("earth", Point(3.9, 52.05), Point(103.9, 1.2), profile="ship").c.length_m)

Arguments may be columns, numbers, text, lists, NumPy values, Shapely geometry or a `Grid`.
"""

from typing import Any

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    DateTime,
    Double,
    Integer,
    LargeBinary,
    SmallInteger,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, INT8MULTIRANGE
from sqlalchemy.types import NullType

from hexdb.sql_calls import Rows, Scalar

_GEOMETRY = Geometry(spatial_index=False)

add_door = Scalar[int]("add_door", BigInteger)
add_marks = Scalar[int]("add_marks", BigInteger)
add_road = Scalar[int]("add_road", BigInteger)
add_seaways = Scalar[int]("add_seaways", BigInteger)
add_wall = Scalar[int]("add_wall", BigInteger)
area_m2 = Scalar[float]("area_m2", Double)
axial = Rows("axial", q=Integer, r=Integer)
block = Scalar[int]("block", BigInteger)
block_area = Scalar[int]("block_area", BigInteger)
block_border = Scalar[int]("block_border", BigInteger)
boundary = Scalar[WKBElement]("boundary", _GEOMETRY)
cell_at = Scalar[int]("cell_at", BigInteger)
cell_cells = Scalar[list[int]]("cell_cells", ARRAY(BigInteger))
cell_corners = Scalar[list[int]]("cell_corners", ARRAY(BigInteger))
cell_edges = Scalar[list[int]]("cell_edges", ARRAY(BigInteger))
cell_from_axial = Scalar[int]("cell_from_axial", BigInteger)
cells_of = Scalar[int]("cells_of", BigInteger)
cells_touching = Rows(
    "cells_touching",
    map=Text,
    id=BigInteger,
    sides=SmallInteger,
    is_border=Boolean,
    area_m2=Double,
    center=_GEOMETRY,
    geom=_GEOMETRY,
    elevation_m=REAL,
    elevation_min_m=REAL,
    elevation_max_m=REAL,
    land_fraction=REAL,
)
center = Scalar[WKBElement]("center", _GEOMETRY)
child_shares = Rows("child_shares", cell=BigInteger, share=Double)
children = Scalar[int]("children", BigInteger)
coarser = Scalar[Any]("coarser", NullType)
components = Rows("components", cell=BigInteger, component=BigInteger)
corner_at = Scalar[int]("corner_at", BigInteger)
corner_cells = Scalar[list[int]]("corner_cells", ARRAY(BigInteger))
corner_corners = Scalar[list[int]]("corner_corners", ARRAY(BigInteger))
corner_edges = Scalar[list[int]]("corner_edges", ARRAY(BigInteger))
corridor = Rows("corridor", cell=BigInteger, cost=Double)
cost_matrix = Rows(
    "cost_matrix", source=BigInteger, target=BigInteger, cost=Double, length_m=Double
)
cost_surface = Rows("cost_surface", cell=BigInteger, cost=Double, source_index=Integer)
cover = Scalar[int]("cover", BigInteger)
cover_ranges = Scalar[Any]("cover_ranges", INT8MULTIRANGE)
cover_shares = Rows("cover_shares", cell=BigInteger, share=Double)
create_layer = Scalar[None]("create_layer", NullType)
create_profile = Scalar[None]("create_profile", NullType)
disk = Rows("disk", cell=BigInteger, steps=Integer)
drop_layer = Scalar[None]("drop_layer", NullType)
drop_profile = Scalar[None]("drop_profile", NullType)
drop_profile_index = Scalar[None]("drop_profile_index", NullType)
drop_slice = Scalar[None]("drop_slice", NullType)
edge_at = Scalar[int]("edge_at", BigInteger)
edge_between = Scalar[int]("edge_between", BigInteger)
edge_cells = Scalar[list[int]]("edge_cells", ARRAY(BigInteger))
edge_corners = Scalar[list[int]]("edge_corners", ARRAY(BigInteger))
edge_edges = Scalar[list[int]]("edge_edges", ARRAY(BigInteger))
edges_of = Scalar[int]("edges_of", BigInteger)
finer = Scalar[Any]("finer", NullType)
geodesic = Scalar[WKBElement]("geodesic", _GEOMETRY)
grid_of = Scalar[Any]("grid_of", NullType)
index_profile = Scalar[None]("index_profile", NullType)
is_valid = Scalar[bool]("is_valid", Boolean)
isochrones = Rows(
    "isochrones", min_cost=Double, max_cost=Double, cell_count=BigInteger, geom=_GEOMETRY
)
layer_value = Scalar[float]("layer_value", Double)
layer_values = Rows(
    "layer_values",
    map=Text,
    layer=Text,
    part=BigInteger,
    time=DateTime(timezone=True),
    value=Double,
)
line = Scalar[int]("line", BigInteger)
make_grid = Scalar[Any]("make_grid", NullType)
map_tile = Scalar[bytes]("map_tile", LargeBinary)
neighbors = Rows(
    "neighbors", cell=BigInteger, edge=BigInteger, bearing=Double, compass=Text, distance_m=Double
)
outline = Scalar[WKBElement]("outline", _GEOMETRY)
parent = Scalar[int]("parent", BigInteger)
parent_shares = Rows("parent_shares", cell=BigInteger, share=Double)
part_at = Scalar[int]("part_at", BigInteger)
part_from_sixfold = Scalar[int]("part_from_sixfold", BigInteger)
part_kind = Scalar[str]("part_kind", Text)
pgr_edges = Rows(
    "pgr_edges",
    id=BigInteger,
    source=BigInteger,
    target=BigInteger,
    cost=Double,
    reverse_cost=Double,
)
pipe = Scalar[WKBElement]("pipe", _GEOMETRY)
reach = Rows("reach", cell=BigInteger, cost=Double, source=BigInteger, previous=BigInteger)
reach_bands = Rows(
    "reach_bands", min_cost=Double, max_cost=Double, cell_count=BigInteger, geom=_GEOMETRY
)
refresh_profile = Scalar[str]("refresh_profile", Text)
ring = Scalar[int]("ring", BigInteger)
rotate_part = Scalar[int]("rotate_part", BigInteger)
route = Rows(
    "route",
    status=Text,
    cost=Double,
    length_m=Double,
    snap_m=Double,
    cells=ARRAY(BigInteger),
    geom=_GEOMETRY,
)
route_legs = Rows(
    "route_legs",
    leg=Integer,
    status=Text,
    cost=Double,
    length_m=Double,
    snap_m=Double,
    cells=ARRAY(BigInteger),
    geom=_GEOMETRY,
)
route_via = Rows(
    "route_via",
    status=Text,
    cost=Double,
    length_m=Double,
    snap_m=Double,
    cells=ARRAY(BigInteger),
    geom=_GEOMETRY,
)
shortest_path = Rows(
    "shortest_path", seq=Integer, cell=BigInteger, edge=BigInteger, cost=Double, agg_cost=Double
)
sides = Scalar[int]("sides", Integer)
sixfold = Rows("sixfold", x=Integer, y=Integer)
sixfold_anchor = Rows("sixfold_anchor", x=Integer, y=Integer)
sixfold_hexant = Scalar[int]("sixfold_hexant", Integer)
sixfold_kind = Scalar[str]("sixfold_kind", Text)
sixfold_orient = Rows("sixfold_orient", x=Integer, y=Integer)
sixfold_orientation = Scalar[int]("sixfold_orientation", Integer)
sixfold_rotate = Rows("sixfold_rotate", x=Integer, y=Integer)
snap = Scalar[int]("snap", BigInteger)
steps = Scalar[int]("steps", Integer)
tile = Scalar[bytes]("tile", LargeBinary)
travel = Rows(
    "travel",
    status=Text,
    cost=Double,
    unit=Text,
    length_m=Double,
    snap_m=Double,
    arrive_at=DateTime(timezone=True),
    roads=ARRAY(Text),
    cells=ARRAY(BigInteger),
    geom=_GEOMETRY,
)
travel_matrix = Rows(
    "travel_matrix",
    source_index=Integer,
    target_index=Integer,
    status=Text,
    cost=Double,
    length_m=Double,
)
travel_via = Rows(
    "travel_via",
    status=Text,
    cost=Double,
    unit=Text,
    length_m=Double,
    snap_m=Double,
    arrive_at=DateTime(timezone=True),
    roads=ARRAY(Text),
    cells=ARRAY(BigInteger),
    geom=_GEOMETRY,
)
zonal_stats = Rows(
    "zonal_stats", area_m2=Double, sum=Double, mean=Double, min=Double, max=Double, majority=Double
)
