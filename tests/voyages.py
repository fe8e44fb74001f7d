"""What the tests of routes share: maps to travel on, and ways to look at a line without SQL."""

import numpy as np
import pyproj
import pytest
import shapely

import hexdb
from tests.grid.grids import globes, name

GEOD = pyproj.Geod(ellps="WGS84")
BOARD = hexdb.Grid(shape="plane", side=1)
GLOBES = globes(closed_form=[9], recursive=[8])
every_globe = pytest.mark.parametrize("grid", GLOBES, ids=name)


def editable(tx, stored):
    """A shared map, with changes that are rolled back after the test."""
    return hexdb.connect(tx).map(stored.name)


def geodesic_m(start, end):
    return GEOD.inv(*start, *end)[2]


def points_along(geom, step):
    """The line as a GIS draws it: straight from vertex to vertex."""
    return shapely.get_coordinates(shapely.segmentize(geom, step))


def cells_along(grid, geom):
    """Each cell that a line enters, in order, by samples a fiftieth of a spacing apart."""
    step = grid.spacing / 50 if grid.is_plane else np.degrees(grid.spacing_m / grid.radius_m) / 50
    cells = grid.cell_at(*points_along(geom, step).T)
    return cells[np.append(True, np.diff(cells) != 0)]


def edges_along(grid, geom):
    cells = cells_along(grid, geom)
    edges = grid.edge_between(cells[:-1], cells[1:])
    assert edges.all()
    return edges


def marked(stored, kind):
    return np.array([mark.part for mark in stored.marks(kind=kind)], dtype=np.int64)
