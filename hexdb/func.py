"""Every SQL function, for SQLAlchemy's `select()`. docs/reference.md gives their arguments.

    select(func.cell_at("earth", 8.54, 47.37))
    select(func.route("earth", Point(3.9, 52.05), Point(103.9, 1.2), profile="ship").c.length_m)

Arguments may be columns, numbers, text, lists, NumPy values or Shapely geometry.
"""

from typing import Any

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import BigInteger, Double, Integer, LargeBinary, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.types import NullType

from hexdb.sql_calls import Rows, Scalar, SqlType

_ID = BigInteger()
_IDS = ARRAY(BigInteger)
_GEOMETRY = Geometry(spatial_index=False)
_ROUTE: dict[str, SqlType] = {
    "status": Text,
    "cost": Double,
    "length_m": Double,
    "snap_m": Double,
    "cells": _IDS,
    "geom": _GEOMETRY,
}

# Grids, to pass in place of a map's name
make_grid = Scalar[Any]("make_grid", NullType)
grid_of = Scalar[Any]("grid_of", NullType)

# Look-up
cell_at = Scalar[int]("cell_at", _ID)
edge_at = Scalar[int]("edge_at", _ID)
corner_at = Scalar[int]("corner_at", _ID)
part_at = Scalar[int]("part_at", _ID)

# Any part
part_kind = Scalar[str]("part_kind", Text)
center = Scalar[WKBElement]("center", _GEOMETRY)
boundary = Scalar[WKBElement]("boundary", _GEOMETRY)
pipe = Scalar[WKBElement]("pipe", _GEOMETRY)
sides = Scalar[int]("sides", Integer)

# Neighbors and ranges
neighbors = Rows("neighbors", cell=_ID, edge=_ID, bearing=Double, compass=Text, distance_m=Double)
disk = Rows("disk", cell=_ID, steps=Integer)
ring = Scalar[int]("ring", _ID)
line = Scalar[int]("line", _ID)
steps = Scalar[int]("steps", Integer)

# Relations
cell_cells = Scalar[list[int]]("cell_cells", _IDS)
cell_edges = Scalar[list[int]]("cell_edges", _IDS)
cell_corners = Scalar[list[int]]("cell_corners", _IDS)
edge_cells = Scalar[list[int]]("edge_cells", _IDS)
edge_corners = Scalar[list[int]]("edge_corners", _IDS)
edge_edges = Scalar[list[int]]("edge_edges", _IDS)
corner_cells = Scalar[list[int]]("corner_cells", _IDS)
corner_edges = Scalar[list[int]]("corner_edges", _IDS)
corner_corners = Scalar[list[int]]("corner_corners", _IDS)
edge_between = Scalar[int]("edge_between", _ID)

# Sets
cover = Scalar[int]("cover", _ID)
edges_of = Scalar[int]("edges_of", _ID)
cells_of = Scalar[int]("cells_of", _ID)
outline = Scalar[WKBElement]("outline", _GEOMETRY)

# The plane
cell_from_axial = Scalar[int]("cell_from_axial", _ID)
axial = Rows("axial", q=Integer, r=Integer)
part_from_sixfold = Scalar[int]("part_from_sixfold", _ID)
rotate_part = Scalar[int]("rotate_part", _ID)
sixfold = Rows("sixfold", x=Integer, y=Integer)
sixfold_anchor = Rows("sixfold_anchor", x=Integer, y=Integer)
sixfold_orient = Rows("sixfold_orient", x=Integer, y=Integer)
sixfold_rotate = Rows("sixfold_rotate", x=Integer, y=Integer)
sixfold_kind = Scalar[str]("sixfold_kind", Text)
sixfold_orientation = Scalar[int]("sixfold_orientation", Integer)
sixfold_hexant = Scalar[int]("sixfold_hexant", Integer)

# Paths and routes
shortest_path = Rows("shortest_path", seq=Integer, cell=_ID, edge=_ID, cost=Double, agg_cost=Double)
snap = Scalar[int]("snap", _ID)
route = Rows("route", **_ROUTE)
route_via = Rows("route_via", **_ROUTE)
route_legs = Rows("route_legs", leg=Integer, **_ROUTE)
reach = Rows("reach", cell=_ID, cost=Double, source=_ID, previous=_ID)
reach_bands = Rows(
    "reach_bands", min_cost=Double, max_cost=Double, cell_count=BigInteger, geom=_GEOMETRY
)
cost_matrix = Rows("cost_matrix", source=_ID, target=_ID, cost=Double, length_m=Double)
components = Rows("components", cell=_ID, component=_ID)
pgr_edges = Rows("pgr_edges", id=_ID, source=_ID, target=_ID, cost=Double, reverse_cost=Double)

# Marks
add_wall = Scalar[int]("add_wall", _ID)
add_door = Scalar[int]("add_door", _ID)
add_marks = Scalar[int]("add_marks", _ID)
block = Scalar[int]("block", _ID)
block_area = Scalar[int]("block_area", _ID)
block_border = Scalar[int]("block_border", _ID)

# Profiles and layers
create_profile = Scalar[None]("create_profile", NullType)
refresh_profile = Scalar[str]("refresh_profile", Text)
drop_profile = Scalar[None]("drop_profile", NullType)
create_layer = Scalar[None]("create_layer", NullType)
drop_layer = Scalar[None]("drop_layer", NullType)
drop_slice = Scalar[None]("drop_slice", NullType)

# Vector tiles
tile = Scalar[bytes]("tile", LargeBinary)
map_tile = Scalar[bytes]("map_tile", LargeBinary)
