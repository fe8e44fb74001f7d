"""Searches in memory, against SciPy's Dijkstra."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from hexdb.errors import InputError
from hexdb.grid import Grid, hexagon
from tests.grid.grids import SOLIDS


@pytest.mark.parametrize("shape", [*SOLIDS, "plane"])
def test_costs_equal_dijkstras(shape):
    is_plane = shape == "plane"
    grid = Grid(shape=shape, side=1) if is_plane else Grid(17, shape=shape)
    region = hexagon(20) if is_plane else None
    random = np.random.default_rng(5)
    cells, edges = grid.cells(region=region), grid.edges(region=region)
    rates = random.choice([0.5, 1, 4, np.nan], (len(edges), 2), p=[0.1, 0.4, 0.2, 0.3])

    def cost(edge, left, entered):
        return (
            grid.distance_m(left, entered) * rates[edges.searchsorted(edge), 1 * (left < entered)]
        )

    ends = grid.edge_cells(edges)
    ends = ends[np.isin(ends, cells).all(axis=1)]
    left, entered = np.concatenate([ends, ends[:, ::-1]]).T
    costs = cost(grid.edge_between(left, entered), left, entered)
    is_open = ~np.isnan(costs)
    places = cells.searchsorted([left[is_open], entered[is_open]])
    graph = csr_array((costs[is_open], tuple(places)), shape=(len(cells),) * 2)

    for a, b in random.integers(len(cells), size=(6, 2)):
        path = grid.shortest_path(cells[a], cells[b], cost=cost, min_rate=0.5, region=region)
        total = path[-1].agg_cost if path else np.inf
        assert total == pytest.approx(dijkstra(graph, indices=a)[b], rel=1e-12)
        way = np.array([step.cell for step in path], int)
        assert grid.edge_between(way[:-1], way[1:]).tolist() == [step.edge for step in path[:-1]]

    sources = random.integers(len(cells), size=3)
    for reverse in False, True:
        each = dijkstra(graph.T if reverse else graph, indices=sources)
        nearest = each.min(axis=0)
        limit = np.median(nearest[np.isfinite(nearest)]) * 1.000001
        rows = grid.reach(cells[sources], cost=cost, max_cost=limit, reverse=reverse, region=region)
        found = {row.cell: row for row in rows}
        assert sorted(found) == cells[nearest <= limit].tolist()
        assert [row.cost for row in rows] == pytest.approx(np.sort(nearest[nearest <= limit]))
        for row in rows:
            own = each[cells[sources].tolist().index(row.source), cells.searchsorted(row.cell)]
            assert own == pytest.approx(row.cost, rel=1e-12)
            assert row.cell == row.source or found[row.previous].source == row.source


def test_reach_on_the_endless_plane():
    board = Grid(shape="plane", side=1)
    origin, far = board.cell_from_axial(0, 0), board.cell_from_axial(50, 0)
    assert len(board.reach(origin, cost=lambda *_: 1, max_cost=3)) == 37
    assert board.reach([origin, far], max_cost=0, region=hexagon(2)) == [(origin, 0, origin, None)]
    assert board.reach([], max_cost=5) == []
    with pytest.raises(InputError, match="endless"):
        board.reach(origin)
    with pytest.raises(InputError, match="More than 100 cells"):
        board.reach(origin, cost=lambda *_: 1, max_cells=100)
    with pytest.raises(InputError, match="cannot be nan"):
        board.reach(origin, max_cost=np.nan)


def test_a_path_crosses_the_pole_on_a_grid_too_large_to_list():
    grid = Grid(2**20)
    a, b = grid.cell_at([0, 180], 89.998)
    path = grid.shortest_path(a, b)
    assert 1 - 1e-9 <= path[-1].agg_cost / grid.distance_m(a, b) < 1.2
    assert grid.shortest_path(a, a) == [(1, a, -1, 0, 0)]


def test_costs_that_would_mislead_the_search_are_refused():
    grid = Grid(4)
    a, b = grid.cell_at([0, 90], 0)
    with pytest.raises(InputError, match="cannot be negative"):
        grid.shortest_path(a, b, cost=lambda *_: -1)
    with pytest.raises(InputError, match="Lower min_rate"):
        grid.shortest_path(a, b, cost=lambda *_: 1, min_rate=1)


def test_a_walled_goal_on_the_endless_plane_has_no_way_to_it():
    board = Grid(shape="plane", side=1)
    a, b = board.cell_from_axial([0, 30], 0)
    for wall in [b], board.ring(b, 8):
        assert not board.shortest_path(
            a, b, cost=lambda _, __, to, wall=wall: np.where(np.isin(to, wall), np.inf, 1)
        )


def test_an_endless_wall_ends_the_search():
    board = Grid(shape="plane", side=1)
    a, b = board.cell_from_axial([0, 5], 0)
    with pytest.raises(InputError, match="nearest 500 cells"):
        board.shortest_path(
            a, b, cost=lambda _, __, to: np.where(board.axial(to)[0] == 2, np.inf, 1), max_cells=500
        )


def test_a_masked_cost_closes_its_step():
    board = Grid(shape="plane", side=1)
    origin = board.cell_from_axial(0, 0)

    def cost(edges, _, entered):
        return np.ma.masked_array(np.ones(len(edges)), np.isin(entered, board.ring(origin, 2)))

    assert len(board.reach(origin, cost=cost, max_cost=4)) == 7


@pytest.mark.parametrize("cost", [1, lambda *_: None, lambda *_: [1, 2]])
def test_a_cost_must_give_a_number_for_each_step(cost):
    grid = Grid(4)
    with pytest.raises(InputError, match="a number for each step"):
        grid.reach(grid.cell_at(0, 0), cost=cost)
