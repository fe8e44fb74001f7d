"""Picking against plain distances on the flat lattice."""

import numpy as np
import pytest

from hexdb.errors import InputError
from hexdb.grid import picking
from hexdb.grid.lattice import MAX_FREQUENCY, PlaneLattice, Position, SolidLattice
from hexdb.grid.solids import SOLIDS

PLANE = PlaneLattice()
PICKERS = (picking.edge_at, picking.corner_at, picking.part_at)


def on_plane(x, y):
    x, y = np.atleast_1d(x, y)
    return Position(np.zeros(len(x), np.int64), x.astype(float), y.astype(float))


def whole_sixths(lattice):
    """Every point with whole coordinates: all parts, and many ties."""
    size = 6 * lattice.frequency + 1
    return Position(*np.indices((len(lattice.solid.diamonds), size, size)).reshape(3, -1))


@pytest.mark.parametrize(
    ("pick", "parts_of"),
    [(picking.edge_at, PLANE.cell_edges), (picking.corner_at, PLANE.cell_corners)],
)
def test_the_nearest_is_picked_and_of_equals_the_lowest(pick, parts_of):
    anywhere = np.random.default_rng(1).uniform(-40, 40, (2, 3000))
    at = on_plane(*np.hstack([anywhere, anywhere.round(), (2 * anywhere).round() / 2]))
    parts = parts_of(PLANE.nearest_cell(at.diamond, at.x / 6, at.y / 6))
    there = PLANE.decode(parts)
    x, y = there.x - at.x[:, None], there.y - at.y[:, None]
    squared = x * x - x * y + y * y
    nearest = squared == squared.min(axis=1, keepdims=True)
    assert np.array_equal(pick(PLANE, at), np.where(nearest, parts, 2**62).min(axis=1))


@pytest.mark.parametrize("frequency", [1, 2, 3])
@pytest.mark.parametrize("shape", SOLIDS)
def test_picks_belong_to_the_cell_whatever_the_rounding_error(shape, frequency):
    lattice = SolidLattice(SOLIDS[shape], frequency)
    at = whole_sixths(lattice)
    cells = lattice.nearest_cell(at.diamond, at.x / 6, at.y / 6)
    assert (picking.edge_at(lattice, at) == lattice.cell_edges(cells).T).any(axis=0).all()
    assert (picking.corner_at(lattice, at) == lattice.cell_corners(cells).T).any(axis=0).all()
    shaken = lattice.fold(
        at.moved(np.random.default_rng(2).uniform(-1e-13, 1e-13, (len(cells), 2)))
    )
    for pick in PICKERS:
        assert np.array_equal(pick(lattice, shaken), pick(lattice, at))


@pytest.mark.parametrize("room", [0.01, 0.5, 1])
@pytest.mark.parametrize("frequency", [1, 5, MAX_FREQUENCY])
@pytest.mark.parametrize("shape", SOLIDS)
def test_each_part_is_picked_at_its_own_center(shape, frequency, room):
    lattice = SolidLattice(SOLIDS[shape], frequency)
    cells = np.setdiff1d(lattice.cell_cells(lattice.vertex_ids), [0])
    parts = np.setdiff1d([lattice.cell_edges(cells), lattice.cell_corners(cells)], [0])
    parts = np.concatenate([lattice.vertex_ids, cells, parts])
    assert np.array_equal(picking.part_at(lattice, lattice.decode(parts), room), parts)


@pytest.mark.parametrize("room", [0, 0.2, 0.5, 1])
def test_room_shares_out_a_cell(room):
    at = on_plane(*np.random.default_rng(3).uniform(0, 6, (2, 20_000)))
    slots = picking.part_at(PLANE, at, room) & 7
    assert np.mean(slots == 0) == pytest.approx((1 - room) ** 2, abs=0.01)
    assert np.mean(slots >= 4) == pytest.approx(room**2, abs=0.01)


@pytest.mark.parametrize("room", [-0.1, 1.5, float("nan"), "half", None])
def test_room_out_of_range_is_refused(room):
    with pytest.raises(InputError, match="from 0 to 1"):
        picking.part_at(PLANE, on_plane(0, 0), room)


@pytest.mark.parametrize("pick", PICKERS)
def test_no_points_give_no_parts(pick):
    assert pick(SolidLattice(SOLIDS["octahedron"], 2), on_plane([], [])).shape == (0,)
