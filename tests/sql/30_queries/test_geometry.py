"""center, boundary, pipe, sides and neighbors in SQL equal those in Python."""

import numpy as np
import pytest
import shapely
from psycopg.errors import InvalidParameterValue

from hexdb import Grid
from tests.sql.grids import (
    BOARD,
    FINEST,
    IN_FEET,
    MARS,
    RECURSIVE,
    board,
    each,
    europe,
    literal,
    solids,
    telling_cells,
    with_their_parts,
)

GRIDS = [*solids(1, 6, FINEST), MARS, BOARD, IN_FEET]


def geometries(sql, expression, ids):
    return shapely.from_wkb(each(sql, expression, id=ids))


def assert_same_places(grid, points, ids):
    found = grid.surface.from_coordinates(shapely.get_x(points), shapely.get_y(points))
    assert grid.surface.distance_m(found, grid.surface.centers(ids)).max() < 1e-6


def assert_same_neighbors(sql, where, grid, cells):
    query = f"SELECT n.* FROM unnest(%s::bigint[]) id, hexdb.neighbors({where}, id) n"
    cell, edge, bearing, compass, distance_m = map(
        np.array, zip(*sql(query, cells.tolist()), strict=True)
    )
    true = grid.neighbors(cells)
    true = true._make(table[true.cell != 0] for table in true)
    assert np.array_equal([cell, edge], [true.cell, true.edge])
    assert np.abs((bearing - true.bearing + 180) % 360 - 180).max() < 1e-4
    assert ((bearing >= 0) & (bearing < 360)).all()
    assert np.array_equal(compass, true.compass)
    assert distance_m == pytest.approx(true.distance_m, rel=1e-6)


@pytest.mark.parametrize("grid", GRIDS, ids=repr)
def test_centers_sides_and_neighbors_by_grid(sql, grid):
    cells = telling_cells(grid)
    parts = with_their_parts(grid, cells)
    assert_same_places(grid, geometries(sql, f"hexdb.center({literal(grid)}, id)", parts), parts)
    assert each(sql, "hexdb.part_kind(id)", id=parts) == grid.part_kind(parts).tolist()
    assert each(sql, f"hexdb.sides({literal(grid)}, id)", id=cells) == grid.sides(cells).tolist()
    assert_same_neighbors(sql, literal(grid), grid, cells)


@pytest.mark.parametrize("grid", [*solids(3), *RECURSIVE], ids=repr)
def test_the_same_by_map(sql, load, grid):
    stored, cells = load(grid), telling_cells(grid, 3)
    parts = with_their_parts(grid, cells)
    assert_same_places(grid, geometries(sql, f"hexdb.center('{stored.name}', id)", parts), parts)
    found, true = stored.boundary(parts), grid.boundary(parts)
    for measure in shapely.get_type_id, shapely.get_num_coordinates:
        assert np.array_equal(measure(found), measure(true))
    assert shapely.hausdorff_distance(found, true).max() < 1e-9
    assert np.array_equal(stored.sides(cells), grid.sides(cells))
    assert_same_neighbors(sql, f"'{stored.name}'", grid, cells)


@pytest.mark.parametrize("grid", [*solids(170, FINEST), BOARD, IN_FEET], ids=repr)
def test_boundaries_by_grid(sql, grid):
    cells = telling_cells(grid, 3)
    parts = np.union1d(cells, with_their_parts(grid, cells)[::7])
    found, true = (
        geometries(sql, f"hexdb.boundary({literal(grid)}, id)", parts),
        grid.boundary(parts),
    )
    assert shapely.is_valid(found).all()
    assert np.array_equal(shapely.get_type_id(found), shapely.get_type_id(true))
    # Next to a pole, a rounding error in the place is a large one in the longitude.
    slack = 1e-5 if grid.frequency == FINEST else 1e-8
    assert shapely.hausdorff_distance(found, true).max() < slack


@pytest.mark.parametrize("grid", solids(1, 2, 3), ids=repr)
def test_computed_cells_tile_the_flat_map(sql, grid):
    found = geometries(sql, f"hexdb.boundary({literal(grid)}, id)", grid.cells())
    assert shapely.is_valid(found).all()
    assert set(shapely.get_srid(found)) == {4326}
    assert shapely.is_ccw(shapely.get_exterior_ring(shapely.get_parts(found))).all()
    assert shapely.area(found).sum() == pytest.approx(360 * 180, rel=1e-12)
    assert shapely.union_all(found).equals(shapely.box(-180, -90, 180, 90))
    assert shapely.area(found) == pytest.approx(shapely.area(grid.boundary(grid.cells())))


def test_compass_points_on_the_octahedron(sql):
    query = (
        "SELECT array_agg(compass ORDER BY bearing) FROM hexdb.make_grid(8, 'octahedron') g,"
        " hexdb.neighbors(g, hexdb.cell_at(g, %s, %s))"
    )
    assert sql(query, 90, 0) == [(["N", "E", "S", "W"],)]
    assert sql(query, 0, 90) == [(["S"] * 4,)]
    assert sql(query, 0, -90) == [(["N"] * 4,)]


@pytest.mark.parametrize("grid", [*solids(3, projections=["equal_area"]), RECURSIVE[1]], ids=repr)
def test_a_pipe_joins_two_centers_within_their_cells(load, grid):
    edges = np.setdiff1d(grid.cell_edges(grid.cell_at([0, 180, 180, 20], [90, 0, -50, 5])), 0)
    ends = grid.edge_cells(edges)
    for pipe, cells in zip(load(grid).pipe(edges), ends, strict=True):
        assert pipe.is_valid
        tips = shapely.points(shapely.get_coordinates(pipe)[[0, -1]])
        assert_same_places(grid, tips, cells)
        assert grid.outline(cells).buffer(0.2).covers(pipe)


def test_a_wall_and_a_pipe_on_a_board(load):
    edge = BOARD.edge_between(*BOARD.cell_from_axial([0, 0], [0, 1]))
    wall, pipe = board(load).boundary(edge), board(load).pipe(edge)
    assert wall.equals_exact(shapely.LineString([(0.5, 0.75**0.5), (-0.5, 0.75**0.5)]), 1e-12)
    assert pipe.equals_exact(shapely.LineString([(0, 0), (0, 3**0.5)]), 1e-12)


def test_parts_outside_a_map_are_null(sql, load):
    stored = europe(load)
    parts = with_their_parts(stored.grid, stored.grid.cell_at([120], [-30]))
    for function in "center", "boundary":
        assert not any(each(sql, f"hexdb.{function}('{stored.name}', id)", id=parts))
        assert all(each(sql, f"hexdb.{function}(hexdb.grid_of('{stored.name}'), id)", id=parts))
    assert stored.sides(stored.grid.cell_at(120, -30)) is None
    assert stored.pipe(parts[parts % 8 == 1][0]) is None


@pytest.mark.parametrize("function", ["center", "boundary", "sides", "neighbors", "cell_cells"])
def test_null_and_wrong_ids(sql, earth, function):
    for where in "'earth'", literal(Grid(64)):
        rows = sql(f"SELECT * FROM hexdb.{function}({where}, NULL)")
        assert rows == ([] if function == "neighbors" else [(None,)])
        with pytest.raises(InvalidParameterValue, match="ID 12 names no part"):
            sql(f"SELECT * FROM hexdb.{function}({where}, 12)")


@pytest.mark.parametrize("id", [-8, 0, 14, 15])
def test_no_kind(sql, id):
    with pytest.raises(InvalidParameterValue, match="no part of any grid"):
        sql("SELECT hexdb.part_kind(%s)", id)
