"""The look-up in C: PL/pgSQL's answers, under any snapshot, whatever it is given."""

import struct

import numpy as np
import psycopg
import pytest
import shapely

import hexdb
from hexdb import Grid
from hexdb.db import native
from hexdb.db.connection import Link
from tests.sql.grids import (
    BOARD,
    FINEST,
    IN_FEET,
    board,
    each,
    europe,
    hard_points,
    literal,
    random_points,
    solids,
)
from tests.sql.native.helpers import EXTREMES, attempts, damaged_grids, with_and_without


@pytest.mark.parametrize("where", ["%(map)s", "hexdb.make_grid(3)"])
@pytest.mark.parametrize("place", ["random(), 2", "ST_Point(random(), 2, 4326)"])
def test_the_common_case_never_leaves_c(tx, load, where, place):
    tx.exec_driver_sql("SET LOCAL track_functions = 'pl'")
    query = f"SELECT count(hexdb.cell_at({where}, {place})) FROM generate_series(1, 100)"
    calls = "SELECT sum(calls) FROM pg_stat_xact_user_functions WHERE funcname = '_quick_cell_at'"
    counts = []
    for change in native.enable, native.enable, native.disable:
        change(Link(tx))
        assert tx.exec_driver_sql(query, {"map": load(Grid(3)).name}).scalar() == 100
        counts.append(tx.exec_driver_sql(calls).scalar() or 0)
    assert np.diff(counts).tolist() == [0, 100]


@pytest.mark.parametrize("grid", [*solids(1, 7, FINEST), BOARD, IN_FEET], ids=repr)
def test_the_same_cells(tx, grid):
    query = f"SELECT hexdb.cell_at({literal(grid)}, unnest(%s::float8[]), unnest(%s::float8[]))"
    in_c, in_plpgsql = with_and_without(tx, query, *hard_points(grid).tolist())
    assert in_c == in_plpgsql


@pytest.mark.parametrize("grid", solids(FINEST), ids=repr)
def test_ties_all_over_the_finest_grids(sql, grid):
    """The kernel has its own sines, and sides and corners show any error in them."""
    cells = grid.cell_at(*random_points(grid, 1500))
    lon, lat = grid.center(np.append(grid.cell_edges(cells)[:, 0], grid.cell_corners(cells)[:, 0]))
    lon += 360 * (np.arange(len(lon)) % 3 - 1)
    found = each(sql, f"hexdb.cell_at({literal(grid)}, lon, lat)", lon=lon, lat=lat)
    assert found == grid.cell_at(lon, lat).tolist()


def test_grids_and_maps_may_differ_from_row_to_row(tx, load):
    names = [stored.name for stored in (load(Grid(3)), board(load), europe(load))]
    in_c, in_plpgsql = with_and_without(
        tx,
        "SELECT hexdb.cell_at(name, x, x + 30), hexdb.cell_at(hexdb.make_grid(x + 41), x, 5)"
        " FROM generate_series(-40, 40) x, unnest(%s::text[]) name ORDER BY x, name",
        names,
    )
    assert in_c == in_plpgsql


def test_extreme_coordinates(tx, load):
    places = [
        literal(Grid(FINEST)),
        literal(BOARD),
        *(f"'{m(load).name}'" for m in (board, europe)),
    ]
    calls = [
        f"hexdb.cell_at({p}, '{x}', '{y}')" for p in places for x in EXTREMES for y in EXTREMES
    ]
    in_c, in_plpgsql = attempts(tx, calls)
    assert in_c == in_plpgsql
    assert sum(answer is not None and answer.isdigit() for answer in in_c) > 100


def test_damaged_grids(tx):
    calls = [f"hexdb.cell_at({grid}, 12.5, -40)" for grid in damaged_grids(400)]
    in_c, in_plpgsql = attempts(tx, calls)
    assert in_c == in_plpgsql
    assert in_c.count("error: That row is not a grid.") > 100
    assert sum(answer.isdigit() for answer in in_c) > 10


def test_a_row_of_another_type(sql):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="not a grid"):
        sql("SELECT hexdb._cell_at(ROW(1, 'x'), 1::float8, 2::float8)")


def test_damaged_geometry(tx):
    random = np.random.default_rng(0)
    sound = shapely.to_wkb(shapely.set_srid(shapely.Point(8.5, 47.4), 4326), include_srid=True)
    damaged = [sound[:length] for length in range(len(sound) + 1)]
    damaged.append(struct.pack(">BIdd", 0, 1, 8.5, 47.4))
    for _ in range(200):
        flipped = bytearray(sound)
        flipped[random.integers(9, len(sound))] = random.integers(256)
        damaged.append(flipped)
    damaged += [bytes([order, kind]) + sound[2:] for order in (0, 1, 7) for kind in range(5)]
    calls = [f"hexdb._cell_at(hexdb.make_grid(9), '\\x{ewkb.hex()}'::bytea)" for ewkb in damaged]
    in_c, in_plpgsql = attempts(tx, calls)
    assert in_c == in_plpgsql
    assert in_c[len(sound)] == in_c[len(sound) + 1] == str(Grid(9).cell_at(8.5, 47.4))


def test_a_call_site_sees_its_own_changes_and_rollbacks(tx, load):
    name = load(Grid(3)).name
    tx.exec_driver_sql(
        f"""
        CREATE FUNCTION pg_temp.look() RETURNS bigint LANGUAGE plpgsql AS
            $$ BEGIN RETURN hexdb.cell_at('{name}', 8, 47); END $$;
        """
    )
    seen = [tx.exec_driver_sql("SELECT pg_temp.look()").scalar()]
    with tx.begin_nested() as savepoint:
        tx.exec_driver_sql("UPDATE hexdb.maps SET frequency = 50 WHERE name = %s", (name,))
        seen.append(tx.exec_driver_sql("SELECT pg_temp.look()").scalar())
        savepoint.rollback()
    seen.append(tx.exec_driver_sql("SELECT pg_temp.look()").scalar())
    assert seen == [Grid(f).cell_at(8, 47) for f in (3, 50, 3)]


@pytest.mark.parametrize(("level", "sees"), [("READ COMMITTED", 5), ("REPEATABLE READ", 2)])
def test_a_call_site_follows_the_isolation_level(url, sql, level, sees):
    with hexdb.connect(url) as db, psycopg.connect(url) as reader:
        db.load("shifting", Grid(2))
        try:
            reader.execute(f"SET TRANSACTION ISOLATION LEVEL {level}")
            reader.execute(
                "CREATE FUNCTION pg_temp.look() RETURNS bigint LANGUAGE plpgsql AS"
                " $$ BEGIN RETURN hexdb.cell_at('shifting', 8, 47); END $$"
            )
            assert reader.execute("SELECT pg_temp.look()").fetchone() == (Grid(2).cell_at(8, 47),)
            sql("UPDATE hexdb.maps SET frequency = 5 WHERE name = 'shifting'")
            assert reader.execute("SELECT pg_temp.look()").fetchone() == (
                Grid(sees).cell_at(8, 47),
            )
        finally:
            reader.rollback()
            db.drop("shifting")


@pytest.mark.tables
def test_a_parallel_plan_gives_the_same_cells(tx, load):
    stored = europe(load)
    for setting in "parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size":
        tx.exec_driver_sql(f"SET LOCAL {setting} = 0")
    tx.exec_driver_sql("SET LOCAL parallel_leader_participation = off")
    query = (
        "SELECT bool_and(hexdb.cell_at(map, center) = id) FROM hexdb.cells"
        f" WHERE map = '{stored.name}'"
    )
    assert "Gather" in "".join(tx.exec_driver_sql(f"EXPLAIN {query}").scalars())
    assert tx.exec_driver_sql(query).scalar() is True
