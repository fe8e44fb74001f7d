"""Steps, lines, rings and disks against breadth-first search, and at the finest frequency."""

from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from hexdb.errors import InputError
from hexdb.grid import Grid, ranges
from hexdb.grid.lattice import MAX_FREQUENCY, PLANE_REACH, PlaneLattice, Position, SolidLattice
from hexdb.grid.solids import SOLIDS

PLANE = PlaneLattice()
COARSE = [(shape, f) for shape in SOLIDS for f in (1, 2, 3, 4, 5)]
COARSE += [("octahedron", 7), ("tetrahedron", 6), ("tetrahedron", 11)]


@cache
def searched(shape, frequency):
    """A lattice, its cells in order, and the steps between them by breadth-first search."""
    lattice = SolidLattice(SOLIDS[shape], frequency)
    rhombi = np.indices((len(lattice.solid.diamonds), frequency, frequency)).reshape(3, -1)
    cells = np.union1d(lattice.join(*rhombi), lattice.vertex_ids)
    neighbors = lattice.cell_cells(cells)
    row, column = np.nonzero(neighbors)
    graph = csr_array((np.ones(len(row)), (row, np.searchsorted(cells, neighbors[row, column]))))
    return lattice, cells, shortest_path(graph, unweighted=True).astype(np.int64)


def all_pairs(cells):
    return np.repeat(cells, len(cells)), np.tile(cells, len(cells))


def scattered(lattice, count, seed):
    """Cells anywhere, of which many are on or next to seams and vertices."""
    random, f = np.random.default_rng(seed), lattice.frequency
    x, y = np.where(
        random.random((2, count)) < 0.5,
        random.integers(0, f + 1, (2, count)),
        random.choice([0, 1, 2, f // 2, f - 2, f - 1, f], (2, count)),
    )
    diamond = random.integers(len(lattice.solid.diamonds), size=count)
    return lattice.encode(Position(diamond, 6 * x, 6 * y))


def on_plane(*points):
    x, y = 6 * np.array(points).T
    return PLANE.encode(Position(np.zeros_like(x), x, y))


@pytest.mark.parametrize(("shape", "frequency"), [*COARSE, ("icosahedron", 6)])
def test_steps_equal_breadth_first_search(shape, frequency):
    lattice, cells, apart = searched(shape, frequency)
    assert np.array_equal(ranges.steps(lattice, *all_pairs(cells)), apart.ravel())


@pytest.mark.parametrize(("shape", "frequency"), COARSE)
def test_every_line_is_a_shortest_path(shape, frequency):
    lattice, cells, apart = searched(shape, frequency)
    a, b = all_pairs(cells)
    row, path = ranges.line(lattice, a, b)
    first, last = np.diff(row, prepend=-1) != 0, np.diff(row, append=-1) != 0
    index = np.searchsorted(cells, path)
    assert np.array_equal(np.bincount(row), apart.ravel() + 1)
    assert np.array_equal(path[first], a)
    assert np.array_equal(path[last], b)
    assert np.array_equal(cells[index], path)
    assert (apart[index[~last], index[~first]] == 1).all()


@pytest.mark.parametrize("shape", SOLIDS)
def test_a_line_is_the_same_in_both_directions(shape):
    lattice, cells, _ = searched(shape, 4)
    a, b = all_pairs(cells)
    back = ranges.line(lattice, b[::-1], a[::-1])[1]
    assert np.array_equal(ranges.line(lattice, a, b)[1], back[::-1])


@pytest.mark.parametrize(("shape", "frequency"), COARSE)
def test_rings_and_disks_equal_breadth_first_search(shape, frequency):
    lattice, cells, apart = searched(shape, frequency)
    for k in range(apart.max() + 2):
        row, column = np.nonzero(apart == k)
        assert np.array_equal(ranges.ring(lattice, cells, k), (row, cells[column]))
    for k in (0, 2, 10**30):
        row, column = np.nonzero(apart <= min(k, apart.max()))
        order = np.lexsort([column, apart[row, column], row])
        expected = np.array([row, cells[column], apart[row, column]])[:, order]
        assert np.array_equal(ranges.disk(lattice, cells, k), expected)


@pytest.mark.parametrize("frequency", [1000, MAX_FREQUENCY - 1, MAX_FREQUENCY])
@pytest.mark.parametrize("shape", SOLIDS)
def test_steps_are_one_more_than_from_the_best_neighbor(shape, frequency):
    lattice = SolidLattice(SOLIDS[shape], frequency)
    a, b = scattered(lattice, 3000, 1), scattered(lattice, 3000, 2)
    a, b = a[a != b], b[a != b]
    neighbors = lattice.cell_cells(b)
    neighbors = np.where(neighbors == 0, b[:, None], neighbors)
    nearby = ranges.steps(lattice, a.repeat(6), neighbors.ravel()).reshape(-1, 6)
    assert np.array_equal(ranges.steps(lattice, b, a), nearby.min(axis=1) + 1)


@pytest.mark.parametrize("shape", SOLIDS)
def test_long_lines_go_from_neighbor_to_neighbor(shape):
    lattice = SolidLattice(SOLIDS[shape], 997)
    row, path = ranges.line(lattice, scattered(lattice, 100, 3), scattered(lattice, 100, 4))
    adjacent = (lattice.cell_cells(path[:-1]) == path[1:, None]).any(axis=1)
    assert adjacent[np.diff(row) == 0].all()


@pytest.mark.parametrize("shape", SOLIDS)
def test_small_disks_on_the_finest_grid_grow_by_their_neighbors(shape):
    lattice = SolidLattice(SOLIDS[shape], MAX_FREQUENCY)
    for cell in scattered(lattice, 40, 5)[:, None]:
        inner = ranges.disk(lattice, cell, 3)[1]
        expected = np.setdiff1d(lattice.cell_cells(inner), [0, *inner])
        assert np.array_equal(ranges.ring(lattice, cell, 4)[1], expected)


@pytest.mark.parametrize(("shape", "sides_across"), [("icosahedron", 3), ("octahedron", 2)])
def test_the_last_rings_on_the_finest_grid_close_on_the_antipode(shape, sides_across):
    lattice = SolidLattice(SOLIDS[shape], MAX_FREQUENCY)
    pole, antipode = lattice.vertex_ids[[0]], lattice.vertex_ids[[-1]]
    for short in range(3):
        far = ranges.ring(lattice, pole, sides_across * MAX_FREQUENCY - short)[1]
        assert np.array_equal(far, ranges.ring(lattice, antipode, short)[1])


def test_the_plane_has_the_known_rings_and_lines():
    center = on_plane((51, 24))
    _, cells, steps = ranges.disk(PLANE, center, 3)
    assert np.bincount(steps).tolist() == [1, 6, 12, 18]
    assert set(cells[steps == 1]) == set(PLANE.cell_cells(center)[0])
    assert np.array_equal(ranges.steps(PLANE, center.repeat(37), cells), steps)
    assert np.array_equal(ranges.ring(PLANE, center, 3)[1], cells[steps == 3])
    path = on_plane((-2, 1), (-1, 1), (-1, 0), (0, 0), (1, 0), (1, -1), (2, -1))
    assert np.array_equal(ranges.line(PLANE, path[:1], path[-1:])[1], path)
    ends = on_plane((PLANE_REACH, -PLANE_REACH), (-PLANE_REACH, PLANE_REACH))
    assert ranges.steps(PLANE, ends[:1], ends[1:]) == 4 * PLANE_REACH


@pytest.mark.parametrize("lattice", [PLANE, SolidLattice(SOLIDS["icosahedron"], 8)])
def test_no_cells_give_no_rows(lattice):
    none = np.empty(0, np.int64)
    answers = [*ranges.line(lattice, none, none), *ranges.disk(lattice, none, 2)]
    answers += [*ranges.ring(lattice, none, 2), ranges.steps(lattice, none, none)]
    assert all(answer.shape == (0,) and answer.dtype == np.int64 for answer in answers)


@pytest.mark.parametrize("around", [Grid.ring, Grid.disk])
@pytest.mark.parametrize(
    ("k", "message"), [(-1, "works is 0"), (1.2, "works is 1"), (10**30, "the most is")]
)
def test_a_bad_radius_is_refused(around, k, message):
    with pytest.raises(InputError, match=message):
        around(Grid(shape="plane", side=1), on_plane((0, 0)), k)


def test_answers_too_large_for_memory_are_refused():
    lattice = SolidLattice(SOLIDS["icosahedron"], MAX_FREQUENCY)
    poles = lattice.vertex_ids[[0, 0, 0]]
    with pytest.raises(InputError, match="smaller radius"):
        ranges.disk(lattice, poles[:1], 5000)
    with pytest.raises(InputError, match="smaller radius"):
        ranges.ring(lattice, poles, MAX_FREQUENCY)
    with pytest.raises(InputError, match="fewer lines"):
        ranges.line(lattice, poles, lattice.vertex_ids[[-1, -1, -1]])
