import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from hexdb import ConflictError, Grid, NotFoundError
from hexdb.db.check import check_map
from hexdb.load import drop_map
from tests.load.helpers import ALL_CELLS, fingerprint, hills, leftovers

GRID = Grid(2)
CELL = GRID.cell_at(0, 0)
TOWNS = f"""
CREATE TABLE towns (map text, cell bigint, FOREIGN KEY (map, cell) REFERENCES hexdb.cells {{}});
INSERT INTO towns VALUES ('world', {CELL})
"""


def test_a_map_goes_with_all_that_is_its_own(db, load, sql, url):
    load("world", GRID)
    load("other", GRID)
    before = fingerprint(url, "other")
    sql(f"INSERT INTO hexdb.marks (map, part, kind) VALUES ('world', {CELL}, 'blocked')")
    assert drop_map(db.link, "world")
    for table in ("cells", "edges", "corners", "profiles", "marks"):
        assert sql(f"SELECT FROM hexdb.{table} WHERE map = 'world'") == []
    assert leftovers(url) == []
    assert fingerprint(url, "other") == before

    assert not drop_map(db.link, "world", missing_ok=True)
    with pytest.raises(NotFoundError, match="world"):
        db.drop("world")


def test_deleting_the_row_in_sql_drops_the_map(load, sql, url):
    load("world", GRID)
    sql("DELETE FROM hexdb.maps")
    assert sql("SELECT FROM hexdb.cells UNION ALL SELECT FROM hexdb.edges") == []
    load("other", Grid(1))
    assert leftovers(url) == []


@pytest.mark.parametrize(
    "statement",
    [
        pytest.param(TOWNS.format(""), marks=pytest.mark.tables),
        "CREATE VIEW towns AS SELECT id FROM hexdb_maps.world_corners",
    ],
    ids=["foreign key", "view"],
)
def test_what_users_built_on_it_stands_in_the_way(db, load, sql, url, statement):
    load("world", GRID)
    before = fingerprint(url, "world")
    sql(statement)
    with pytest.raises(ConflictError, match=r"mine\.towns"):
        db.drop("world")
    assert fingerprint(url, "world") == before


@pytest.mark.tables
def test_a_foreign_key_cascades_and_outlives_the_map(db, load, sql, url):
    load("world", GRID)
    sql(TOWNS.format("ON DELETE CASCADE"))
    db.drop("world")
    assert sql("TABLE towns") == []
    assert leftovers(url) == []
    load("world", GRID)
    sql(f"INSERT INTO towns VALUES ('world', {CELL})")
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        sql("INSERT INTO towns VALUES ('world', 1)")


@pytest.mark.usefixtures("impatient")
def test_a_name_can_be_loaded_again_under_a_long_reader(db, load, snapshot, url):
    load("world", GRID)
    reader = snapshot()
    db.drop("world")
    options = {"grid": Grid(3), "elevation": hills}
    assert load("world", **options).action == "created"
    assert reader.execute(ALL_CELLS).rowcount == GRID.cell_count
    reader.close()

    load("fresh", **options)
    assert fingerprint(url, "world") == fingerprint(url, "fresh")
    assert check_map(db.link, "world") == []


@pytest.mark.tables
def test_a_detach_that_was_cut_short_is_finished(db, load, sql, snapshot, url):
    load("world", GRID)
    ((number,),) = sql("DELETE FROM hexdb.maps RETURNING partition")
    reader = snapshot()
    sql("SET lock_timeout = '50ms'")
    with pytest.raises(psycopg.errors.LockNotAvailable):
        sql(f"ALTER TABLE hexdb.cells DETACH PARTITION hexdb.cells_{number} CONCURRENTLY")
    reader.close()
    assert sql("SELECT count(*) FROM pg_inherits WHERE inhdetachpending") == [(1,)]

    load("world", GRID)
    assert check_map(db.link, "world") == []
    assert leftovers(url) == []


def test_maps_are_loaded_and_dropped_side_by_side(db, load, sql):
    load("world", GRID, storage="tables")
    sql(TOWNS.format(""))

    def come_and_go(name):
        for _ in range(2):
            load(name, GRID)
            db.drop(name)
        return load(name, GRID).action

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(come_and_go, "abc")) == ["created"] * 3
    assert [len(sql(ALL_CELLS.replace("world", name))) for name in db.maps()] == [
        GRID.cell_count
    ] * 4


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("with_long_reader", [False, True])
def test_readers_of_another_map_never_wait(db, load, connect, snapshot, sql, with_long_reader):
    load("world", GRID, storage="tables")
    sql(TOWNS.format(""))
    long_reader = snapshot() if with_long_reader else None
    is_over = threading.Event()

    def keep_reading(connection):
        # A generic plan locks the partitions of all maps.
        connection.execute("SET lock_timeout = '1s'; SET plan_cache_mode = force_generic_plan")
        answers = set()
        while not is_over.wait(0.002):
            answers.update(
                connection.execute(
                    "SELECT count(*) FROM hexdb.maps m JOIN hexdb.cells c ON c.map = m.name"
                    " JOIN hexdb_maps.world_edges e ON e.cell_a = c.id WHERE c.map = %s",
                    ("world",),
                    prepare=True,
                )
            )
        return answers

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(keep_reading, connect())
        try:
            load("other", GRID)
            load("other", GRID, elevation=hills, replace=True)
            load("other", Grid(3), replace=True)
            db.drop("other")
        finally:
            is_over.set()
        assert reader.result() == {(GRID.edge_count,)}
    if long_reader:
        assert long_reader.execute("SELECT count(*) FROM hexdb.maps").fetchone() == (1,)
