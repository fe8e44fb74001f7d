"""Parts' places and relations in C: PL/pgSQL's answers and errors, by grid and by map."""

import numpy as np
import psycopg
import pytest
import shapely

from hexdb import Grid
from tests.sql.grids import (
    BOARD,
    EUROPE,
    FINEST,
    RECURSIVE,
    board,
    each,
    europe,
    literal,
    random_points,
    solids,
    telling_cells,
    with_their_parts,
)
from tests.sql.native.helpers import attempts, damaged_grids, with_and_without

# Each as text, and rounded, since the two differ in the last bits.
CALLS = [
    "ST_AsEWKT(hexdb.center({where}, {id}), 6)",
    "ST_AsEWKT(ST_Normalize(hexdb.boundary({where}, {id})), 6)",
    "hexdb.cell_cells({where}, {id})",
    "hexdb.edge_corners({where}, {id})",
    "hexdb.corner_edges({where}, {id})",
    "ARRAY(SELECT (cell, edge, bearing::real, compass, distance_m::real)"
    " FROM hexdb.neighbors({where}, {id}))",
    "ARRAY(SELECT hexdb.disk({where}, {id}, 2))",
    "ARRAY(SELECT hexdb.ring({where}, {id}, 1))",
]


def assert_the_same(tx, places_and_ids):
    calls = [
        call.format(where=where, id=f"'{id}'::bigint")
        for where, id in places_and_ids
        for call in CALLS
    ]
    in_c, in_plpgsql = attempts(tx, calls)
    assert dict(zip(calls, in_c, strict=True)) == dict(zip(calls, in_plpgsql, strict=True))
    return in_c


def test_the_common_case_never_leaves_c(tx, load):
    stored = europe(load)
    cell = stored.grid.cell_at(8, 47)
    tx.exec_driver_sql("SET LOCAL track_functions = 'all'")
    for where in f"'{stored.name}'", f"hexdb.grid_of('{stored.name}')":
        for call in *CALLS[:3], *CALLS[5:]:
            assert tx.exec_driver_sql(f"SELECT {call.format(where=where, id=cell)}").scalar()
    tx.exec_driver_sql(f"SELECT hexdb.boundary({where}, {stored.grid.cell_at(180, 5)})")
    called = tx.exec_driver_sql(
        "SELECT funcname FROM pg_stat_xact_user_functions JOIN pg_proc ON oid = funcid"
        " WHERE probin IS NULL AND prolang <> (SELECT oid FROM pg_language WHERE lanname = 'sql')"
    )
    assert set(called.scalars()) == {"_stored_patch"}


@pytest.mark.parametrize("grid", [*solids(5, 170), Grid(32), Grid(2000), BOARD], ids=repr)
def test_boundaries_have_pythons_vertices(sql, grid):
    cells = np.append(telling_cells(grid), grid.cell_at(*random_points(grid, 300)))
    parts = np.append(cells, grid.cell_edges(cells)[:, 0])
    found = shapely.from_wkb(each(sql, f"hexdb.boundary({literal(grid)}, id)", id=parts))
    true = grid.boundary(parts)
    assert shapely.hausdorff_distance(found, true).max() < 1e-8
    assert np.array_equal(*map(shapely.get_num_coordinates, (found, true)))


def test_cells_with_straight_sides_and_with_traced_ones_leave_no_gap(sql):
    grid = Grid(40)
    found = shapely.from_wkb(each(sql, f"hexdb.boundary({literal(grid)}, id)", id=grid.cells()))
    assert 0.1 < np.mean(shapely.get_num_coordinates(found) == 7) < 0.9
    assert shapely.coverage_union_all(found).equals(shapely.box(-180, -90, 180, 90))


def test_on_the_border_of_a_region_and_on_a_recursive_map(tx, load):
    cases = []
    for stored, place in (europe(load), (-10, 50)), (board(load), (15.2, 0)):
        grid = stored.grid
        parts = with_their_parts(grid, grid.ring(grid.cell_at(*place), 1))
        cases += [(f"'{stored.name}'", part) for part in parts[::2]]
    packed = load(Grid(32), region=shapely.box(*EUROPE), storage="packed")
    cases += [(f"'{packed.name}'", part) for where, part in cases[:24:2]]
    recursive = load(RECURSIVE[1])
    for where in f"'{recursive.name}'", f"hexdb.grid_of('{recursive.name}')":
        cases += [(where, recursive.grid.cell_at(20, 30) + slot) for slot in (0, 1, 4)]
    answers = assert_the_same(tx, cases)
    assert answers.count(None) > 10
    assert sum("POINT" in str(answer) for answer in answers) > 10


@pytest.mark.tables
def test_a_maps_boundaries_are_the_stored_ones_and_lock_no_other_map(tx, load):
    name, other = europe(load).name, board(load).name
    for kind in "cells", "edges", "corners":
        same = "bool_and(hexdb.boundary(map, id)::bytea = geom::bytea)"
        assert tx.exec_driver_sql(f"SELECT {same} FROM hexdb.{kind} WHERE map = '{name}'").scalar()
    locked = (
        "SELECT count(*) FROM hexdb.maps, pg_locks WHERE name = %s"
        " AND pid = pg_backend_pid() AND relation = hexdb._partition('cells', partition)"
    )
    assert [tx.exec_driver_sql(locked, (each,)).scalar() for each in (name, other)] == [1, 0]


def test_any_number_as_an_id(tx, load):
    limit = BOARD.cell_from_axial([11_000_000, -10_999_998], 0)
    numbers = [-(2**63), -8, 0, 7, 512, 518, 584, 5632, 5633, 6144, 6656, 2**53 - 8, 2**63 - 8]
    places = [literal(Grid(7)), literal(Grid(FINEST)), literal(BOARD), "'nowhere'"]
    answers = assert_the_same(tx, [(where, id) for where in places for id in [*numbers, *limit]])
    assert sum("names no part" in answer for answer in answers) > 100


def test_damaged_grids(tx):
    answers = assert_the_same(tx, [(grid, 32768) for grid in damaged_grids(60)])
    assert answers.count("error: That row is not a grid.") > 100


@pytest.mark.parametrize("grid", solids(1, 4, projections=["equal_area"]), ids=repr)
def test_disks_and_rings_round_the_vertices(tx, grid):
    query = f"""
        SELECT ARRAY(SELECT hexdb.disk(g, id, k))::text, ARRAY(SELECT hexdb.ring(g, id, k))
        FROM {literal(grid)} g, unnest(%s::bigint[]) id, unnest(ARRAY[0, 1, 3, 2147483647]) k"""
    in_c, in_plpgsql = with_and_without(tx, query, grid.cells()[::11].tolist())
    assert in_c == in_plpgsql


def test_a_call_site_follows_a_variable_grid(sql):
    sql(
        """
        CREATE FUNCTION pg_temp.around(frequency integer) RETURNS bigint[] LANGUAGE plpgsql AS $$
        DECLARE
            grid hexdb.grid := hexdb.make_grid(frequency);
        BEGIN
            RETURN hexdb.cell_cells(grid, hexdb.cell_at(grid, 8, 47));
        END $$
        """
    )
    found = each(sql, "pg_temp.around(f::integer)", f=range(5, 15))
    assert found == [Grid(f).cell_cells(Grid(f).cell_at(8, 47)) for f in range(5, 15)]


def test_a_maps_grid_is_given_as_no_other_type(sql, load):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"needs a hexdb\.grid"):
        sql("SELECT hexdb._grid_of(%s::text, 1)", board(load).name)
