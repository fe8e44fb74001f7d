"""A map's methods take and give what its grid's do."""

import numpy as np
import pytest
import shapely

from hexdb import Grid, InputError, sixfold
from tests.sql.grids import BOARD, board, europe

GRID = Grid(16)
CELLS = np.array([[GRID.cell_at(8, 47), 0], [GRID.odd_cells()[0], GRID.cell_at(180, 0)]])
EDGES, CORNERS = GRID.cell_edges(CELLS)[..., 0], GRID.cell_corners(CELLS)[..., 0]
METHODS = [
    *((name, CELLS) for name in ("center", "boundary", "sides", "part_kind", "neighbors")),
    ("area_m2", CELLS),
    *((f"cell_{other}", CELLS) for other in ("cells", "edges", "corners")),
    *((f"edge_{other}", EDGES) for other in ("cells", "edges", "corners")),
    *((f"corner_{other}", CORNERS) for other in ("cells", "edges", "corners")),
]


def assert_alike(found, true):
    assert type(found) is type(true)
    if isinstance(true, np.ndarray):
        assert (found.shape, found.dtype.kind) == (true.shape, true.dtype.kind)
        found, true = found.ravel().tolist(), true.ravel().tolist()
    if isinstance(true, list | tuple):
        for pair in zip(found, true, strict=True):
            assert_alike(*pair)
    elif isinstance(true, float):
        assert found == pytest.approx(true, nan_ok=True)
    else:
        assert found == true


def forms(ids):
    return [ids, ids[0].tolist(), ids[:0, 0], ids[1, 0], int(ids[0, 0]), None]


@pytest.mark.parametrize(("method", "ids"), METHODS, ids=[name for name, _ in METHODS])
def test_ids(load, method, ids):
    for given in forms(ids):
        assert_alike(getattr(load(GRID), method)(given), getattr(GRID, method)(given))


@pytest.mark.parametrize("method", ["ring", "disk"])
def test_ranges(load, method):
    for given in forms(CELLS):
        assert_alike(getattr(load(GRID), method)(given, 2), getattr(GRID, method)(given, 2))


@pytest.mark.parametrize("method", ["cell_at", "edge_at", "corner_at", "part_at"])
def test_points(load, method):
    lons = np.array([[8.54, np.nan], [190, -3]], np.float32)
    for point in (8.54, 47.37), (8, 47), (lons, 47.37), (lons, [1, 2]), ([], []), (None, 1):
        assert_alike(getattr(load(GRID), method)(*point), getattr(GRID, method)(*point))
    assert getattr(load(GRID), method)(shapely.Point(8, 47)) == getattr(GRID, method)(8, 47)
    with pytest.raises(InputError, match="two arguments"):
        getattr(load(GRID), method)((8, 47))
    with pytest.raises(InputError, match="two arguments"):
        getattr(load(GRID), method)(8)
    with pytest.raises(InputError, match="a point and then"):
        getattr(load(GRID), method)(shapely.Point(8, 47), 0.2)


@pytest.mark.parametrize("method", ["edge_between", "distance_m"])
def test_pairs(load, method):
    for others in GRID.cell_cells(CELLS)[..., 4], CELLS, CELLS[::-1]:
        for pair in zip(forms(CELLS), forms(others), strict=True):
            assert_alike(getattr(load(GRID), method)(*pair), getattr(GRID, method)(*pair))


def test_room(load):
    lons = np.linspace(0, 20, 50)
    for room in 0, 0.3, 1:
        assert_alike(load(GRID).part_at(lons, 5, room=room), GRID.part_at(lons, 5, room=room))


def test_outside_a_map(load):
    stored = europe(load)
    inside, outside = stored.grid.cell_at([8, 120], [47, -30]).tolist()
    assert stored.cell_at(120, -30) is None
    assert stored.cell_at([8, 120], [47, -30]).tolist() == [inside, 0]
    assert stored.center(outside) == (None, None)
    assert np.isnan(stored.center([inside, outside])).tolist() == [[False, True]] * 2
    assert stored.neighbors(outside) == stored.cell_cells(outside) == []
    assert stored.edge_between(outside, stored.grid.cell_cells(outside)[0]) is None
    assert not stored.neighbors([outside]).cell.any()
    assert stored.steps(inside, outside) == len(stored.line(inside, outside)) - 1


def test_a_boards_coordinates(load):
    stored = board(load)
    cells = stored.cell_from_axial([1, -2, 11, 2**40], 3)
    assert cells.tolist() == [*BOARD.cell_from_axial([1, -2], 3), 0, 0]
    cell, origin = int(cells[0]), stored.cell_from_axial(0, 0)
    assert stored.axial(cell) == (1, 3)
    assert stored.sixfold(cell) == (24, 18)
    assert stored.part_from_sixfold(24, 18) == cell
    edges = stored.cell_edges(cell)
    assert_alike(stored.sixfold(edges), sixfold.from_part(BOARD, edges))
    assert_alike(
        stored.rotate_part(edges, -1, origin), sixfold.rotate_part(BOARD, edges, -1, origin)
    )
