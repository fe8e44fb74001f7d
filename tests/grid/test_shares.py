"""`cover_shares`, against PROJ's areas and against cutting up every cell's polygon."""

import numpy as np
import pytest
import shapely

from hexdb.errors import InputError
from hexdb.grid import Grid, hexagon
from tests.areas import ZONES, true_area_m2
from tests.grid.grids import globes, name

GRIDS = [Grid(1), Grid(2), Grid(50), *globes([6], [])[2:], *globes([], [4])[:2]]


@pytest.mark.parametrize("grid", GRIDS, ids=name)
def test_shares_add_up_to_the_area_on_the_ellipsoid(grid):
    for zone, shape in ZONES.items():
        cells, shares = grid.cover_shares(shape)
        assert (np.diff(cells) > 0).all()
        assert 0 < shares.min() <= shares.max() <= 1
        area = (shares * grid.area_m2(cells)).sum()
        assert area == pytest.approx(true_area_m2(shape), rel=0.005), zone


@pytest.mark.parametrize("grid", [Grid(12), Grid(7, shape="tetrahedron")], ids=name)
def test_each_share_is_that_of_the_cells_polygon(grid):
    for shape in (ZONES[zone] for zone in ("ring", "cap", "octant", "islands")):
        cells, shares = grid.cover_shares(shape)
        touched = grid.cover(shape, mode="overlap")
        expected = [
            true_area_m2(cell & shape) / true_area_m2(cell) for cell in grid.boundary(touched)
        ]
        found = dict(zip(cells, shares, strict=True))
        assert found.keys() <= set(touched)
        assert [found.get(cell, 0) for cell in touched] == pytest.approx(expected, abs=0.002)


def test_a_narrow_zone_along_a_side_keeps_its_area():
    grid = Grid(3)
    for edge in grid.edges()[5:250:25]:
        side = shapely.get_geometry(grid.boundary(edge), 0)
        strip = side.buffer(0.15, single_sided=True) | side.buffer(0.02)
        cells, shares = grid.cover_shares(strip)
        assert (shares * grid.area_m2(cells)).sum() == pytest.approx(true_area_m2(strip), rel=0.003)


def test_on_the_plane_shares_are_exact_even_through_centers_and_along_sides():
    board = Grid(shape="plane", side=2, origin=(5, -7))
    cells = board.cells(region=hexagon(4))
    hexagons, random = board.boundary(cells), np.random.default_rng(0)
    parts = np.concatenate(
        [of(region=hexagon(2)) for of in (board.cells, board.edges, board.corners)]
    )
    for _ in range(60):
        ring = np.column_stack(board.center(random.choice(parts, 5, replace=False)))
        shape = shapely.make_valid(shapely.Polygon(ring), method="structure")
        found = dict(zip(*board.cover_shares(shape), strict=True))
        expected = shapely.area(shapely.intersection(hexagons, shape)) / shapely.area(hexagons)
        assert [found.get(cell, 0) for cell in cells] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("place", [(8, 47), (180, 0), (0, 90), (11.2, 58.4)])
def test_the_outline_of_cells_covers_those_wholly_and_no_others(place):
    grid = Grid(10)
    disk = sorted(row.cell for row in grid.disk(grid.cell_at(*place), 2))
    cells, shares = grid.cover_shares(grid.outline(disk))
    assert (cells.tolist(), set(shares)) == (disk, {1})


def test_the_world_covers_every_cell_wholly():
    cells, shares = Grid(6).cover_shares(shapely.box(-180, -90, 180, 90))
    assert (len(cells), set(shares)) == (362, {1})


def test_only_area_counts_and_only_once():
    grid, box, line = Grid(16), shapely.box(-30, -30, 0, 0), shapely.LineString([(50, 5), (70, 9)])
    mixed = shapely.GeometryCollection([line, box, box.buffer(-1)])
    assert grid.cover_shares(mixed).share == pytest.approx(grid.cover_shares(box).share)
    assert not len(grid.cover_shares(line).cell)
    assert not len(grid.cover_shares(shapely.Polygon()).cell)


def test_cells_of_a_meter():
    grid = Grid(2**23)
    cells, shares = grid.cover_shares(ZONES["garden"])
    assert (shares * grid.area_m2(cells)).sum() == pytest.approx(
        true_area_m2(ZONES["garden"]), 1e-5
    )
    with pytest.raises(InputError, match="more than 200,000,000 cells"):
        grid.cover_shares(ZONES["ring"])
