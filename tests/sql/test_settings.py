"""Settings that managed servers have change no answer, and stop no job."""

import time

import pytest

import hexdb
from hexdb.load import load_map
from tests.databases import engine_for, query, scratch_database, with_settings
from tests.sql import sample

BOARD = {"grid": hexdb.Grid(shape="plane", side=0.1 + 0.2), "region": hexdb.hexagon(3)}
TIMEOUTS = "statement_timeout", "idle_in_transaction_session_timeout", "idle_session_timeout"


@pytest.fixture(scope="module")
def own_url():
    with scratch_database() as url:
        yield url


def test_rounded_floats_lose_nothing(own_url):
    with hexdb.connect(with_settings(own_url, extra_float_digits=0)) as db:
        board = db.load("board", **BOARD, progress=False)
        assert load_map(db.link, "board", **BOARD).action == "unchanged"
        here, there = (board.grid.cell_from_axial(q, 0) for q in (0, 1))
        board.ingest("mud", [there], values=[0.1 + 0.2])
        board.create_profile("muddy", "to_cell.mud * 0.30000000000000004::float8")
        assert board.grid == BOARD["grid"]
        assert board.layer_values("mud").values.tolist() == [0.1 + 0.2]
        assert board.shortest_path(here, there, profile="muddy")[-1].agg_cost == (0.1 + 0.2) ** 2
        assert board.check() == []


def test_long_jobs_outlast_short_timeouts(own_url):
    """Each job is held up for longer than all the timeouts."""

    def dawdle(stage, done, total):
        if done == 0:
            time.sleep(0.35)

    query(
        own_url,
        f"""
        CREATE FUNCTION public.dawdle(id bigint) RETURNS integer IMMUTABLE
        RETURN CASE WHEN id = {sample.CELL} THEN length(pg_sleep(0.06)::text) ELSE 0 END
        """,
    )
    with hexdb.connect(with_settings(own_url, **dict.fromkeys(TIMEOUTS, 300))) as db:
        db.init()
        world = db.load("world", sample.GRID, elevation=sample.hills, progress=dawdle)
        world.ingest("mud", [sample.CELL], values=[1], time="2024-01-01")
        world.create_profile("slow", "public.dawdle(to_cell.id) + coalesce(to_cell.mud, 1)")
        report = world.ingest("mud", [sample.CELL], values=[2], time="2024-01-02", progress=dawdle)
        assert report.refreshed == world.refresh_profile("slow") == ["slow"]
        world.drop_layer("mud", time="2024-01-02")
        assert world.check() == []
        db.drop("world")


def test_a_callers_own_timeout_is_kept_and_named(sample_url):
    with engine_for(sample_url).connect() as connection:
        world = hexdb.connect(connection).map("world")
        connection.exec_driver_sql(
            "CREATE FUNCTION public.stall(bigint) RETURNS text IMMUTABLE RETURN pg_sleep(9)::text;"
            " SET LOCAL statement_timeout = 500"
        )
        with pytest.raises(hexdb.DatabaseError, match="SET statement_timeout = 0"):
            world.create_profile("slow", "length(public.stall(edge.id))")


def test_jit_changes_no_answer(sample_url, sample_answers):
    with engine_for(with_settings(sample_url, jit="on")).connect() as connection:
        assert sample.answers(connection) == sample_answers


def test_joins_are_planned_by_the_parent_tables_statistics(own_url):
    with hexdb.connect(own_url) as db:
        edges = db.load("globe", hexdb.Grid(frequency=24), progress=False).grid.edge_count
    join = "hexdb_maps.globe_edges e JOIN hexdb_maps.globe_cells c ON c.id = e.cell_a"
    (((plan,),),) = query(own_url, f"EXPLAIN (FORMAT JSON) SELECT FROM {join}")
    assert edges / 2 < plan["Plan"]["Plan Rows"] < edges * 2
