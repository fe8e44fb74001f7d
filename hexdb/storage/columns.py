"""The columns of cells, edges and corners, and where a load gets their values."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from hexdb.grid.ids import Kind
from hexdb.grid.mesh import Mesh
from hexdb.storage.copy import Column, points

Type = Literal["int16", "int64", "float32", "float64", "bool", "geometry"]


class PartColumn(NamedTuple):
    name: str
    type: Type
    compute: Callable[[Mesh, int], Column] | None = None
    """From a block's mesh and the map's SRID. The other columns are sampled from the terrain."""


COLUMNS: dict[Kind, list[PartColumn]] = {
    "cell": [
        PartColumn("id", "int64", lambda mesh, _: mesh.cells),
        PartColumn("sides", "int16", lambda mesh, _: mesh.sides.astype(np.int16)),
        PartColumn("is_border", "bool", lambda mesh, _: mesh.is_border),
        PartColumn("area_m2", "float64", lambda mesh, _: mesh.area_m2),
        PartColumn("center", "geometry", lambda mesh, srid: points(*mesh.center, srid)),
        PartColumn("geom", "geometry", Mesh.cell_wkb),
        PartColumn("elevation_m", "float32"),
        PartColumn("elevation_min_m", "float32"),
        PartColumn("elevation_max_m", "float32"),
        PartColumn("land_fraction", "float32"),
    ],
    "edge": [
        PartColumn("id", "int64", lambda mesh, _: mesh.edges),
        PartColumn("cell_a", "int64", lambda mesh, _: mesh.edge_cells[:, 0]),
        PartColumn("cell_b", "int64", lambda mesh, _: mesh.edge_cells[:, 1]),
        PartColumn("corner_a", "int64", lambda mesh, _: mesh.edge_corners[:, 0]),
        PartColumn("corner_b", "int64", lambda mesh, _: mesh.edge_corners[:, 1]),
        PartColumn("distance_m", "float64", lambda mesh, _: mesh.distance_m),
        PartColumn("by_land", "bool"),
        PartColumn("by_water", "bool"),
        PartColumn("geom", "geometry", Mesh.edge_wkb),
    ],
    "corner": [
        PartColumn("id", "int64", lambda mesh, _: mesh.corners),
        PartColumn("elevation_m", "float32"),
        PartColumn("geom", "geometry", lambda mesh, srid: points(*mesh.corner_xy, srid)),
    ],
}


def terrain_columns(kind: Kind) -> list[PartColumn]:
    return [column for column in COLUMNS[kind] if column.compute is None]


def plain_columns(kind: Kind) -> list[PartColumn]:
    """All but the geometry."""
    return [column for column in COLUMNS[kind] if column.type != "geometry"]


def grid_values(kind: Kind, mesh: Mesh, srid: int) -> dict[str, Column]:
    """The columns that follow from the grid alone."""
    return {column.name: column.compute(mesh, srid) for column in COLUMNS[kind] if column.compute}
