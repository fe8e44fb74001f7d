"""Counts, IDs and the nine relations, on every part of the coarse grids."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hexdb.grid import Grid, hexagon
from tests.grid.grids import SOLIDS, globes, name

FACES = {"icosahedron": 20, "octahedron": 8, "tetrahedron": 4}
ODD_CELLS = {"icosahedron": (12, 5), "octahedron": (6, 4), "tetrahedron": (4, 3)}
COARSE = [Grid(frequency, shape=shape) for shape in SOLIDS for frequency in range(1, 13)]


def pairs(ids, table):
    row = np.nonzero(table)[0]
    return sorted(zip(ids[row].tolist(), table[table != 0].tolist(), strict=True))


def flipped(some_pairs):
    return sorted((b, a) for a, b in some_pairs)


@pytest.mark.parametrize("grid", COARSE, ids=name)
def test_counts_follow_euler(grid):
    triangles = FACES[grid.shape] * grid.frequency**2
    counts = [len(grid.cells()), len(grid.edges()), len(grid.corners())]
    assert counts == [triangles // 2 + 2, 3 * triangles // 2, triangles]
    assert counts == [grid.cell_count, grid.edge_count, grid.corner_count]

    sides = grid.sides(grid.cells())
    count, odd_sides = ODD_CELLS[grid.shape]
    assert sides[sides != 6].tolist() == [odd_sides] * count
    assert grid.cells()[sides != 6].tolist() == grid.odd_cells().tolist()
    assert ((grid.cell_cells(grid.cells()) != 0).sum(axis=1) == sides).all()


@pytest.mark.parametrize("grid", COARSE, ids=name)
def test_relations_are_symmetric(grid):
    ids = {"cell": grid.cells(), "edge": grid.edges(), "corner": grid.corners()}
    found = {(a, b): pairs(ids[a], getattr(grid, f"{a}_{b}s")(ids[a])) for a in ids for b in ids}
    for (a, b), related in found.items():
        assert len(set(related)) == len(related)
        assert related == flipped(found[b, a])
    for kind, some in ids.items():
        assert set(grid.part_kind(some)) == {kind}


def check_order(grid, cells):
    """Edge k leads to neighbor k, and corner k lies between neighbors k and k + 1."""
    for cell in cells:
        around, edges, corners = (
            of(cell) for of in (grid.cell_cells, grid.cell_edges, grid.cell_corners)
        )
        for k, neighbor in enumerate(around):
            assert grid.edge_cells(edges[k]) == sorted([cell, neighbor])
            assert grid.edge_between(neighbor, cell) == edges[k]
            assert set(grid.corner_cells(corners[k - 1])) == {cell, around[k - 1], neighbor}
            side = [corners[k - 1], corners[k]]
            assert grid.edge_corners(edges[k]) == (side if cell < neighbor else side[::-1])


@pytest.mark.parametrize("shape", SOLIDS)
def test_a_cells_relations_share_one_order(shape):
    grid = Grid(2, shape=shape)
    check_order(grid, grid.cells().tolist())


@pytest.mark.parametrize("grid", globes([5, 12], [8]), ids=name)
def test_neighbors_are_near_and_counterclockwise(grid):
    found = grid.neighbors(grid.cells())
    assert np.nanmax(found.distance_m) < grid.lattice.solid.max_stretch * grid.spacing_m
    hexagons = (found.cell != 0).all(axis=1) & (np.abs(grid.center(grid.cells())[1]) < 90)
    turns = (found.bearing - np.roll(found.bearing, -1, axis=1))[hexagons] % 360
    np.testing.assert_allclose(turns.sum(axis=1), 360)


@pytest.mark.parametrize("grid", COARSE, ids=name)
def test_index_is_gapless_and_follows_ids(grid):
    parts = np.concatenate([grid.cells(), grid.edges(), grid.corners()])
    assert grid.index(parts).tolist() == list(range(grid.part_count))


def test_index_of_a_region():
    board, region = Grid(shape="plane", side=1), hexagon(2)
    parts = np.concatenate([of(region=region) for of in (board.cells, board.edges, board.corners)])
    assert board.index(parts, region=region).tolist() == list(range(19 + 72 + 54))
    with pytest.raises(ValueError, match="outside the region"):
        board.index(board.cell_from_axial(3, 0), region=region)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from(SOLIDS),
    st.sampled_from(["equal_area", "gnomonic"]),
    st.integers(13, 2**23) | st.just(2**23),
    st.floats(-180, 180),
    st.floats(-90, 90),
)
def test_fine_grids_keep_their_relations(shape, projection, frequency, lon, lat):
    grid = Grid(frequency, shape=shape, projection=projection)
    cell = grid.cell_at(lon, lat)
    check_order(grid, [cell])
    around = grid.cell_cells(cell)
    assert 0 < min(around) <= max(around + grid.cell_corners(cell)) < 2**53
    assert grid.cell_at(*grid.center(around)).tolist() == around


def test_the_plane_keeps_its_relations():
    board = Grid(shape="plane", side=2, origin=(10, 20))
    check_order(board, board.cells(region=hexagon(1)).tolist())
    cell = board.cell_from_axial(3, -5)
    assert board.axial(cell) == (3, -5)
    assert board.center(cell) == pytest.approx((10 + 1.5 * 2 * 3, 20 + 3**0.5 * 2 * (-5 + 1.5)))
    assert [n.compass for n in board.neighbors(cell)] == ["NE", "N", "NW", "SW", "S", "SE"]


def test_sets_of_one_kind_give_the_other():
    grid = Grid(8)
    cells = [row.cell for row in grid.disk(grid.cell_at(40, -20), 1)]
    assert [len(grid.edges_of(cells, rule=rule)) for rule in ("either", "both", "one")] == [
        30,
        12,
        18,
    ]
    assert grid.cells_of(grid.edges_of(cells), rule="all").tolist() == sorted(cells)
    assert len(grid.cells_of(grid.edges_of(cells))) == 19
    assert grid.edges_of(set()).tolist() == []
