"""Parents, children and shares, against polygons laid over each other."""

import csv
from pathlib import Path

import numpy as np
import pytest
import shapely

from hexdb import CellShare, Grid, InputError, hexagon
from tests.grid.grids import SOLIDS, globes, name, random_points
from tests.grid.test_golden_ids import grid_of

BOARD = Grid(shape="plane", side=2, origin=(5, -3))


def equal_area_polygons(grid, cells):
    """On Lambert's cylinder, where areas are true. On a plane, as they are."""
    polygons = grid.boundary(cells)
    if grid.is_plane:
        return polygons
    return shapely.transform(
        shapely.segmentize(polygons, 2),
        lambda points: np.column_stack([points[:, 0], np.sin(np.radians(points[:, 1]))]),
    )


def overlaid_and_claimed(fine, factor, cells):
    """The share of each fine cell in each coarse one: measured, and by `parent_shares`."""
    coarse = fine.coarser(factor)
    holders = coarse.cells(region=hexagon(8) if fine.is_plane else None)
    small, large = equal_area_polygons(fine, cells), equal_area_polygons(coarse, holders)
    row, column = shapely.STRtree(large).query(small, predicate="intersects")
    overlaid, claimed = np.zeros((2, len(cells), len(holders)))
    overlaid[row, column] = shapely.area(small[row] & large[column]) / shapely.area(small[row])
    parents, shares = fine.parent_shares(cells, factor)
    claimed[np.nonzero(parents)[0], np.searchsorted(holders, parents[parents != 0])] = shares[
        parents != 0
    ]
    return overlaid, claimed


@pytest.mark.parametrize("shape", SOLIDS)
@pytest.mark.parametrize(("frequency", "factor"), [(1, 3), (3, 2), (2, 3), (1, 4), (1, 5), (1, 6)])
def test_every_share_is_one_of_true_area(shape, frequency, factor):
    fine = Grid(frequency * factor, shape=shape, radius_m=1)
    overlaid, claimed = overlaid_and_claimed(fine, factor, fine.cells())
    assert np.abs(overlaid - claimed).max() < 0.01  # the polygons' sides are drawn to 0.1%


@pytest.mark.parametrize("factor", range(1, 8))
def test_on_the_plane_too(factor):
    overlaid, claimed = overlaid_and_claimed(BOARD, factor, BOARD.cells(region=hexagon(7)))
    assert overlaid == pytest.approx(claimed, abs=1e-12)


@pytest.mark.parametrize(
    ("projection", "cut"), [("gnomonic", 0.025), ("midpoint", 0.005), ("kinked", 0.005)]
)
def test_what_holds_on_the_other_projections(projection, cut):
    fine = Grid(8, projection=projection, radius_m=1)
    overlaid, claimed = overlaid_and_claimed(fine, 2, fine.cells())
    errors = np.abs(overlaid - claimed).max(axis=1)
    is_whole = claimed.max(axis=1) == 1
    assert errors[is_whole].max() < 0.005
    assert errors[~is_whole].max() < cut


@pytest.mark.parametrize("coarse", [*globes([1, 2, 5], [2]), BOARD], ids=name)
def test_children_and_parents_are_each_others(coarse):
    cells = coarse.cells(region=hexagon(3) if coarse.is_plane else None)
    for factor in (1, 2, 4) if coarse.projection in ("midpoint", "kinked") else (1, 2, 3, 6):
        fine, children = coarse.finer(factor), coarse.children(cells, factor)
        row, found = np.nonzero(children)[0], children[children != 0]
        assert np.array_equal(fine.parent(found, factor), cells[row])
        assert (np.bincount(row)[coarse.sides(cells) == 6] == factor**2).all()
        assert (fine.parent_shares(found, factor).cell == cells[row, None]).any(axis=1).all()
        assert coarse.is_plane or np.array_equal(np.sort(found), fine.cells())

        held, shares = coarse.child_shares(cells, factor)
        sixths = np.where(held != 0, fine.sides(held), 0)
        assert (sixths * shares).sum(axis=1) == pytest.approx(factor**2 * coarse.sides(cells))


def test_areas_roll_up_to_each_coarse_cells_area():
    fine, coarse = Grid(60), Grid(10)
    parents, shares = fine.parent_shares(fine.cells(), 6)
    areas = fine.area_m2(fine.cells())[:, None] * shares
    summed = np.bincount(coarse.index(parents[parents != 0]), areas[parents != 0])
    assert summed == pytest.approx(coarse.area_m2(coarse.cells()), rel=1e-12)


@pytest.mark.parametrize("shape", SOLIDS)
def test_on_the_finest_grid_a_point_lies_in_a_parent_of_its_cell(shape):
    fine, points = Grid(2**23, shape=shape), random_points(2000)
    for factor in 2, 2**10, 2**23:
        holders = fine.parent_shares(fine.cell_at(*points), factor).cell
        assert (holders == fine.coarser(factor).cell_at(*points)[:, None]).any(axis=1).all()


def test_parents_never_change():
    with Path(__file__).with_name("golden_parents.csv").open() as file:
        _, *rows = csv.reader(file)
    assert len({row[0] for row in rows}) == 4
    for shape, frequency, factor, cell, parent in rows:
        assert grid_of(shape, "equal_area", frequency).parent(int(cell), int(factor)) == int(parent)


def test_scalars_arrays_and_missing_ids():
    grid = Grid(8)
    cell = grid.cell_at(8, 47)
    assert isinstance(grid.parent(cell, 2), int)
    assert grid.parent([cell, 0], 2).tolist() == [grid.parent(cell, 2), 0]
    assert (grid.parent(None, 2), grid.children(None, 2)) == (None, [])
    assert grid.parent_shares(cell, 1) == grid.child_shares(cell, 1) == [CellShare(cell, 1)]
    assert grid.children([[cell, 0]], 3).shape == (1, 2, 9)
    assert grid.children([], 3).size == grid.parent_shares([], 2).cell.size == 0
    assert (grid.is_valid(cell + 5), grid.is_valid(0), grid.is_valid(None)) == (True, False, None)
    assert grid.is_valid([cell, cell + 6, 0, -8]).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Grid(170).coarser(4), "1, 2, 5, 10, 17, 34, 85, 170. Or use .* frequency 168"),
        (lambda: Grid(8).parent(512, 0), "nearest that works is 1"),
        (lambda: Grid(8).parent(512, 2.5), "cannot be 2.5"),
        (lambda: Grid(8).parent(513, 2), "an edge, not a cell"),
        (lambda: Grid(8).children(512, 2**21), "cannot be that fine"),
        (lambda: Grid(8).children(512, 5001), "most that works is 5000"),
        (lambda: Grid(8, projection="kinked").finer(3), "power of two"),
        (lambda: BOARD.children(BOARD.cell_from_axial(10**7, 0), 2), "from the plane's origin"),
    ],
)
def test_what_cannot_be_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()
