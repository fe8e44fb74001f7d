"""Reading a map's parts."""

import numpy as np
import psycopg
import pytest

import hexdb

REGION = (0, 0, 40, 40)

QUERIES = [
    "hexdb.route({map}, ST_Point(5, 5), ST_Point(30, 30))",
    "hexdb.route({map}, ST_Point(-60, 5), ST_Point(30, 30), smooth => true, max_snap_m => 2e7)",
    "hexdb.travel({map}, ST_Point(5, 5), ST_Point(30, 30), avoid => ST_MakeEnvelope(9, 9, 19, 19))",
    "hexdb.isochrones({map}, ST_Point(20, 20), ARRAY[1e6])",
    "hexdb.neighbors({map}, {cell})",
    "hexdb.center({map}, {cell})",
    "hexdb.boundary({map}, {cell})",
    "hexdb.cell_edges({map}, {cell})",
    "hexdb.disk({map}, {cell}, 30)",
    "hexdb.cover({map}, ST_MakeEnvelope(0, 0, 20, 20))",
    "hexdb.outline({map}, ARRAY[{cell}])",
    "hexdb.add_wall({map}, 'LINESTRING(0 0, 30 30)')",
    "hexdb.block_border({map})",
]

LOCKED_MAPS = """
SELECT DISTINCT m.name FROM pg_locks l, hexdb.maps m
WHERE l.pid = pg_backend_pid()
  AND l.relation::regclass::text ~ ('(cells|edges|corners)_' || m.partition || '$')
"""


@pytest.fixture(scope="module")
def stored(load):
    load(hexdb.Grid(frequency=3))
    return load(hexdb.Grid(frequency=9), region=REGION)


@pytest.mark.parametrize("call", QUERIES)
def test_a_query_on_one_map_locks_no_other(url, search_path, stored, call):
    call = call.format(map=f"'{stored.name}'", cell=f"hexdb.cell_at('{stored.name}', 20, 20)")
    with psycopg.connect(url) as connection:
        connection.execute(search_path)
        for _ in range(8):  # PL/pgSQL tries a plan for any map at the sixth call
            assert connection.execute(f"SELECT * FROM {call}", prepare=False).fetchall()
        assert set(connection.execute(LOCKED_MAPS)) <= {(stored.name,)}
        connection.rollback()


def test_the_accessors_agree_with_the_tables(sql, stored):
    tables = " UNION ALL ".join(
        f"SELECT id FROM hexdb_maps.{stored.name}_{parts}"
        for parts in ("cells", "edges", "corners")
    )
    held = sorted(row.id for row in sql(tables))
    grid = stored.grid
    parts = np.sort(np.concatenate([grid.cells(), grid.edges(), grid.corners()])).tolist()
    numbers = list(range(-9, parts[-1] + 9, 3))
    assert sql("SELECT hexdb._stored(%s, %s::bigint[])", stored.name, parts) == [(held,)]
    found = sql(
        "SELECT id FROM unnest(%s::bigint[]) id WHERE hexdb._is_stored(%s, id)",
        numbers,
        stored.name,
    )
    assert [row.id for row in found] == np.intersect1d(held, numbers).tolist()
    first_missing = "SELECT hexdb._first_missing(%s, %s::bigint[])"
    assert sql(first_missing, stored.name, held) == [(None,)]
    assert sql(first_missing, stored.name, parts) == [(np.setdiff1d(parts, held)[0],)]
