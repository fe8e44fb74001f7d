"""What the tests of routes share: maps to travel on, and ways to look at a line without SQL."""

import numpy as np
import pyproj
import pytest
import shapely

import hexdb
from tests.grid.grids import globes, name, random_points

GEOD = pyproj.Geod(ellps="WGS84")
BOARD = hexdb.Grid(shape="plane", side=1)
GLOBES = globes(closed_form=[9], recursive=[8])
every_globe = pytest.mark.parametrize("grid", GLOBES, ids=name)
every_grid = pytest.mark.parametrize("grid", [*GLOBES, BOARD], ids=name)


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


def region_of(grid):
    return hexdb.hexagon(12) if grid.is_plane else None


def pairs(grid, count, seed):
    if grid.is_plane:
        return np.random.default_rng(seed).uniform(-12, 12, (count, 2, 2))
    return np.transpose(random_points(2 * count, seed)).reshape(count, 2, 2)


def scatter(stored, seed):
    """Add walls, one-way edges and dear cells at random, and return them."""
    grid, random = stored.grid, np.random.default_rng(seed)
    edges = random.permutation(grid.edges(region=region_of(grid)))
    cells = random.permutation(grid.cells(region=region_of(grid)))
    walls, one_ways, _ = np.split(edges, [len(edges) // 16, len(edges) // 12])
    dear = cells[: len(cells) // 20]
    stored.add_marks(walls, "wall")
    stored.add_marks(one_ways, "one_way", value=1)
    stored.add_marks(dear, "factor", value=1.3)
    return walls, one_ways, dear


def load_grid(load, grid):
    return load(grid, region=region_of(grid)) if grid.is_plane else load(grid)
