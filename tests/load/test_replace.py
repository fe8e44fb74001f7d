import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hexdb
from hexdb import ConflictError, Grid
from hexdb.db.check import check_map
from hexdb.load import job
from tests.databases import query
from tests.load.helpers import dunes, fingerprint, hills

GRID = Grid(4)
START, GOAL = GRID.cell_at(30, 40), GRID.cell_at(150, 45)
WALK = f"SELECT max(agg_cost) FROM hexdb.shortest_path('world', {START}, {GOAL}, 'walk')"

USERS_WORK = {
    "layer rain": "SELECT hexdb.create_layer('world', 'rain')",
    "profile climb": """
        SELECT hexdb.create_profile('world', 'climb', 'abs(to_cell.elevation_m) + 1')""",
    "1 mark": f"""
        INSERT INTO hexdb.marks (map, part, kind, value) VALUES ('world', {START}, 'factor', 2)""",
    "rows of mine.games": """
        CREATE TABLE games (world text REFERENCES hexdb.maps);
        INSERT INTO games VALUES ('world')""",
    "view mine.peaks": "CREATE VIEW peaks AS SELECT id, elevation_m FROM hexdb_maps.world_cells",
}
TOWNS = f"""
CREATE TABLE towns (world text, cell bigint,
                    FOREIGN KEY (world, cell) REFERENCES hexdb.cells ON DELETE CASCADE);
INSERT INTO towns VALUES ('world', {START})
"""


def test_new_terrain_equals_a_fresh_load(load, url):
    load("world", GRID, elevation=hills)
    load("fresh", GRID, elevation=dunes)
    assert fingerprint(url, "world") != fingerprint(url, "fresh")
    assert load("world", GRID, elevation=dunes, replace=True).action == "updated"
    assert fingerprint(url, "world") == fingerprint(url, "fresh")
    assert load("world", GRID, elevation=dunes).action == "unchanged"


@pytest.mark.tables
def test_only_changed_rows_are_written(load, sql):
    load("world", GRID, elevation=dunes)
    assert load("world", GRID, elevation=dunes, replace=True).parts_changed == 0
    versions = "SELECT xmin::text, id FROM hexdb.cells WHERE ST_Y(center) < 0 ORDER BY id"
    before = sql(versions)

    def with_ice_cap(lon, lat):
        return dunes(lon, lat) + np.where(lat > 60, 500, 0)

    assert 0 < load("world", GRID, elevation=with_ice_cap, replace=True).parts_changed < 60
    assert sql(versions) == before


def test_new_terrain_keeps_all_that_users_built(db, load, sql):
    load("world", GRID, elevation=hills)
    for statement in USERS_WORK.values():
        sql(statement)
    db.map("world").ingest("rain", {START: 3})
    load("world", GRID, elevation=lambda lon, lat: 99 + 0 * lon, replace=True)

    assert sorted(row[0] for row in sql("SELECT hexdb._dependents('world')")) == sorted(USERS_WORK)
    assert sql("SELECT DISTINCT elevation_m FROM peaks") == [(99,)]
    assert sql("SELECT value FROM hexdb.layer_values('world', 'rain')") == [(3,)]
    assert sql(WALK.replace("walk", "climb")) == [(100 * GRID.steps(START, GOAL),)]
    assert check_map(db.link, "world") == []


@pytest.mark.parametrize("work", USERS_WORK)
def test_another_grid_is_refused_while_anything_depends(load, sql, url, work):
    load("world", GRID)
    sql(USERS_WORK[work])
    before = fingerprint(url, "world")
    for options in ({"grid": Grid(3)}, {"grid": GRID, "region": (0, 0, 90, 60)}):
        with pytest.raises(ConflictError, match=f"depend on it: {work}\\."):
            load("world", **options, replace=True, progress=pytest.fail)
    assert fingerprint(url, "world") == before


def test_what_is_added_during_the_load_counts_too(load, sql, db):
    load("world", GRID)

    def add_a_mark(stage, done, total):
        if stage == "publish":
            sql(USERS_WORK["1 mark"])

    with pytest.raises(ConflictError, match="1 mark"):
        load("world", Grid(3), replace=True, progress=add_a_mark)
    assert db.map("world").grid == GRID


@pytest.mark.tables
def test_a_key_into_cells_outlives_new_terrain_and_binds_its_own_map_alone(load, sql):
    load("world", GRID)
    sql(TOWNS)
    load("world", GRID, elevation=hills, replace=True)
    for options in ({"grid": Grid(3)}, {"grid": GRID, "region": (0, 0, 90, 60)}):
        with pytest.raises(ConflictError, match=r"depend on it: rows of mine\.towns\."):
            load("world", **options, elevation=hills, replace=True, progress=pytest.fail)
    load("other", Grid(2))
    assert load("other", Grid(3), replace=True).action == "replaced"
    assert sql("SELECT count(*) FROM towns") == [(1,)]


def test_another_grid_equals_a_fresh_load_and_keeps_grants(db, load, sql, url, stranger, is_packed):
    load("world", GRID)
    role, reader = stranger
    sql(f"GRANT USAGE ON SCHEMA hexdb_maps TO {role}")
    sql(f"GRANT SELECT ON hexdb_maps.world_cells TO {role}")
    if is_packed:  # its views call functions, which read with the reader's own rights
        sql(f"GRANT USAGE ON SCHEMA hexdb TO {role}")
        sql(f"GRANT SELECT ON hexdb.maps, hexdb.graph_blocks TO {role}")
    for grid, region in [
        (Grid(3), None),
        (Grid(shape="plane", side=100, crs="EPSG:32632"), hexdb.hexagon(2)),
        (Grid(shape="plane", side=1), hexdb.hexagon(3)),
    ]:
        report = load("world", grid, region=region, replace=True)
        load("fresh", grid, region=region)
        assert fingerprint(url, "world") == fingerprint(url, "fresh")
        assert check_map(db.link, "world") == []
        assert query(reader, "SELECT count(geom) FROM hexdb_maps.world_cells") == [(report.cells,)]
        db.drop("fresh")
    assert len(sql("SELECT FROM pg_indexes WHERE indexname ~ '_srid_'")) == (0 if is_packed else 3)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(
    ("grid", "region"),
    [(GRID, None), (Grid(3), None), (Grid(shape="plane", side=1, crs=3857), hexdb.hexagon(1))],
    ids=["terrain", "grid", "system"],
)
def test_an_older_snapshot_keeps_the_old_map(load, sql, snapshot, grid, region):
    load("world", GRID, elevation=dunes)
    heights = "SELECT count(*), sum(elevation_m::numeric) FROM hexdb._cells_by_id('world', %s)"
    heights %= "ARRAY(SELECT hexdb._cell_ids('world'))"
    before = sql(heights), sql(WALK)
    reader = snapshot()
    load("world", grid, region=region, elevation=hills, replace=True)
    assert (reader.execute(heights).fetchall(), reader.execute(WALK).fetchall()) == before
    assert sql(heights) != before[0]


def test_readers_route_on_the_old_terrain_or_the_new(load, connect, sql):
    terrains = [dunes, lambda lon, lat: 50 * dunes(lon, lat)]
    costs = set()
    for elevation in terrains:
        load("world", GRID, elevation=elevation, replace=True)
        costs.add(sql(WALK)[0][0])
    assert len(costs - {None}) == 2
    is_over = threading.Event()

    def keep_routing(connection):
        seen = set()
        while not is_over.wait(0.01):
            seen.add(connection.execute(WALK).fetchone()[0])
        return seen | {connection.execute(WALK).fetchone()[0]}

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_routing, connect()) for _ in range(2)]
        try:
            for elevation in [*terrains, terrains[0]]:
                load("world", GRID, elevation=elevation, replace=True)
        finally:
            is_over.set()
        assert set().union(*(reader.result() for reader in readers)) == costs


def test_marks_edited_from_several_connections_all_arrive(db, load, connect, sql):
    load("world", GRID, elevation=hills)
    is_over = threading.Event()

    def keep_marking(connection, label):
        count = 0
        while not is_over.wait(0.01):
            with connection.transaction():
                connection.execute(
                    "INSERT INTO hexdb.marks (map, part, kind, value, profile, label)"
                    " VALUES ('world', %s, 'factor', 1, 'walk', %s)",
                    (START, label),
                )
                connection.execute("UPDATE hexdb.marks SET value = 2 WHERE label = %s", (label,))
            count += 1
        return label, count

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_marking, connect(), label) for label in "abc"]
        try:
            load("world", GRID, elevation=dunes, replace=True)
        finally:
            is_over.set()
        written = [writer.result() for writer in writers]
    assert sql("SELECT label, count(*) FROM hexdb.marks GROUP BY 1 ORDER BY 1") == written
    assert check_map(db.link, "world") == []


@pytest.mark.tables
def test_columns_that_users_added_are_filled_and_kept(load, sql):
    sql(
        "ALTER TABLE hexdb.corners ADD owner text NOT NULL DEFAULT 'nobody',"
        " ADD feet real GENERATED ALWAYS AS (elevation_m / 0.3048) STORED"
    )
    values = "SELECT DISTINCT owner, feet FROM hexdb.corners"
    try:
        load("world", Grid(1))
        load("world", Grid(2), replace=True)
        assert sql(values) == [("nobody", 0)]
        sql("UPDATE hexdb.corners SET owner = 'me'")
        load("world", Grid(2), elevation=lambda lon, lat: 3048, replace=True)
        assert sql(values) == [("me", 10_000)]
    finally:
        sql("ALTER TABLE hexdb.corners DROP owner, DROP feet")


def test_an_empty_delivery_wipes_nothing_out(load, url):
    load("world", GRID, elevation=hills)
    before = fingerprint(url, "world")
    with pytest.raises(hexdb.InputError, match="would lose all its heights"):
        load("world", GRID, elevation=lambda lon, lat: np.nan, replace=True)
    with pytest.raises(hexdb.InputError, match="would lose its terrain"):
        load("world", GRID, replace=True)
    assert fingerprint(url, "world") == before


def test_a_map_deleted_during_the_load_stays_deleted(db, load, sql):
    load("world", GRID)

    def delete(stage, done, total):
        if stage == "publish":
            sql("DELETE FROM hexdb.maps")

    with pytest.raises(ConflictError, match="deleted during the load"):
        load("world", GRID, elevation=hills, replace=True, progress=delete)
    assert db.maps() == []
    assert load("world", GRID).action == "created"


def test_an_open_writer_ends_in_a_message_and_no_hang(load, connect, url, monkeypatch, is_packed):
    load("world", GRID, elevation=hills)
    before = fingerprint(url, "world")
    writer = connect(autocommit=False)
    writer.execute(
        USERS_WORK["1 mark"] if is_packed else "UPDATE hexdb.corners SET elevation_m = 1"
    )
    monkeypatch.setattr(job, "PATIENCE_S", 0.2)
    with pytest.raises(ConflictError, match="open transaction"):
        load("world", GRID, elevation=dunes, replace=True)
    assert fingerprint(url, "world") == before


def test_an_open_map_answers_from_the_grid_that_replaced_its_own(db, load):
    load("world", Grid(3))
    world = db.map("world")
    cell = world.grid.odd_cells()[0]  # frequencies 3 and 4 both have this ID
    load("world", Grid(4), replace=True)
    assert world.area_m2(cell) == Grid(4).area_m2(cell) != Grid(3).area_m2(cell)
