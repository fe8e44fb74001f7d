"""Writers of one map take turns, hold up no reader, and leave old snapshots whole."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.errors import LockNotAvailable, SerializationFailure

import hexdb
from hexdb import ConflictError, Grid
from tests.databases import with_settings
from tests.db.server.helpers import wait_until
from tests.load import mix
from tests.load.helpers import ALL_CELLS, STRIP, dunes, fingerprint, hills, leftovers

GRID = Grid(2)
CELL = GRID.cell_at(0, 0)
MARK = f"SELECT hexdb.block('world', ARRAY[{CELL}])"
EDIT = "UPDATE hexdb.layer_values SET value = value + 1"
REFRESH = "SELECT hexdb.refresh_profile('world')"
READ_VIEW = "SELECT count(*) FROM hexdb_maps.world_cells"
WAITING = """
SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
"""

JOBS = {
    "load": lambda db: db.load("world", GRID, elevation=dunes, replace=True),
    "drop": lambda db: db.drop("world"),
    "ingest": lambda db: db.map("world").ingest("mud", [CELL], values=[7]),
    "profile": lambda db: db.map("world").create_profile("other", "to_cell.mud"),
}


@pytest.fixture
def world(db):
    world = db.load("world", GRID, elevation=hills)
    world.ingest("mud", [CELL], values=[2])
    world.create_profile("muddy", "coalesce(to_cell.mud, 1)")
    return world


@pytest.fixture
def start(sql):
    """Starts a job, and returns its future once it waits for a lock."""
    with ThreadPoolExecutor() as pool:

        def start(job, *arguments):
            before = len(sql(WAITING))
            future = pool.submit(job, *arguments)
            wait_until(lambda: len(sql(WAITING)) > before or future.done())
            assert not future.done(), future.exception()
            return future

        yield start


@pytest.fixture
def hasty(url):
    """The database, for a role that waits half a second for a lock."""
    with hexdb.connect(with_settings(url, lock_timeout=500)) as db:
        yield db


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.tables
def test_a_job_waits_for_open_transactions_which_may_go_on(db, world, connect, start, job):
    first, second = connect(autocommit=False), connect(autocommit=False)
    first.execute("SELECT hexdb.refresh_profile('world', 'walk')")
    second.execute(EDIT)
    waiting = start(JOBS[job], db)
    first.execute(f"SELECT hexdb.refresh_profile('world', 'ship'); {MARK}")
    first.commit()
    second.execute(f"{REFRESH}; SELECT hexdb.create_layer('world', 'sand')")
    second.commit()
    waiting.result()
    assert [db.map(name).check() for name in db.maps()] == ([] if job == "drop" else [[]])


@pytest.mark.tables
def test_markers_and_editors_do_not_wait_for_each_other(world, connect):
    other_mark = MARK.replace(str(CELL), str(GRID.cell_at(90, 0)))
    for statement in (
        MARK,
        f"{other_mark}; {REFRESH}",
        EDIT,
        "UPDATE hexdb.cells SET elevation_m = 0",
    ):
        assert connect(autocommit=False).execute(statement).rowcount


@pytest.mark.tables
def test_an_edit_that_starts_during_an_ingest_goes_first(world, connect, start):
    editor, ingesting = connect(autocommit=False), connect(autocommit=False)
    ingesting.execute("SELECT hexdb._lock_map('world')")
    editor.execute(EDIT)
    waiting = start(ingesting.execute, f"{EDIT}; {REFRESH}")
    editor.execute(f"{REFRESH}; {MARK}")
    editor.commit()
    waiting.result()
    ingesting.commit()
    assert world.layer_values("mud").values.tolist() == [4]
    assert world.check() == []


def test_a_layer_cannot_go_while_a_profile_is_made_of_it(world, connect, start):
    world.create_layer("ice")
    creator = connect(autocommit=False)
    creator.execute("SELECT hexdb.create_profile('world', 'q', '1', 'to_cell.ice IS NULL')")
    dropping = start(world.drop_layer, "ice")
    creator.commit()
    with pytest.raises(ConflictError, match="in use by: profile q"):
        dropping.result()


@pytest.mark.parametrize(
    "statement", ["hexdb.create_layer('world', 'sand')", "hexdb.drop_layer('world', 'ice')"]
)
def test_an_old_snapshot_cannot_undo_what_it_does_not_see(world, snapshot, statement):
    world.create_layer("ice")
    old = snapshot()
    world.create_layer("snow")
    with pytest.raises(SerializationFailure):
        old.execute(f"SELECT {statement}")


@pytest.mark.tables
def test_a_slice_that_hides_an_edit_stays_until_that_is_committed(world, connect, start):
    world.ingest("mud", [CELL], values=[5], time="2024-01-01")
    editor = connect(autocommit=False)
    editor.execute(f"{EDIT} WHERE time IS NULL")
    forget = "UPDATE hexdb.layers SET latest_time = NULL"
    forget += f"; DELETE FROM hexdb.layer_values WHERE time IS NOT NULL; {REFRESH}"
    waiting = start(connect().execute, forget)
    editor.commit()
    waiting.result()
    assert world.check() == []


def test_a_new_layer_waits_for_a_reader_and_holds_up_no_other(world, hasty, connect, start):
    reader = connect(autocommit=False)
    reader.execute(READ_VIEW)
    with pytest.raises(ConflictError, match="open transaction keeps the map 'world' busy"):
        hasty.map("world").ingest("new", [CELL], values=[1])
    ingest = start(lambda: world.ingest("new", [CELL], values=[1]))
    assert connect().execute(READ_VIEW).fetchone() == (GRID.cell_count,)
    reader.commit()
    assert ingest.result().stored == 1


def test_a_reader_who_goes_on_to_write_wins_over_a_new_layer(world, connect, start):
    reader = connect(autocommit=False)
    reader.execute(READ_VIEW)
    ingest = start(lambda: world.ingest("new", [CELL], values=[1]))
    reader.execute("SELECT hexdb.create_layer('world', 'sand')")
    reader.commit()
    with pytest.raises(ConflictError, match="busy"):
        ingest.result()
    assert [layer.name for layer in world.layers()] == ["mud", "sand"]


def test_a_writer_gives_up_on_a_busy_map(world, connect):
    connect(autocommit=False).execute(MARK)
    other = connect()
    other.execute("SET lock_timeout = 100")
    with pytest.raises(LockNotAvailable, match="open transaction keeps the map 'world' busy"):
        other.execute("SELECT hexdb.refresh_profile('world', 'walk')")


def test_init_waits_for_a_writer_and_holds_up_no_other(db, world, hasty, connect, start):
    writer = connect(autocommit=False)
    writer.execute(MARK)
    with pytest.raises(ConflictError, match="open transaction keeps hexdb's tables busy"):
        hasty.init()
    installing = start(db.init)
    assert world.block([GRID.cell_at(90, 0)])
    writer.commit()
    installing.result()


@pytest.mark.usefixtures("impatient")
def test_a_snapshot_that_has_read_nothing_keeps_a_dropped_map(db, world, connect, url):
    old = connect(autocommit=False, isolation_level=psycopg.IsolationLevel.REPEATABLE_READ)
    old.execute("SELECT 1")
    db.drop("world")
    assert old.execute(ALL_CELLS).rowcount == GRID.cell_count
    assert old.execute(f"SELECT FROM hexdb.neighbors('world', {CELL})").rowcount == GRID.sides(CELL)
    old.close()
    db.load("next", GRID)
    assert leftovers(url) == []


@pytest.mark.usefixtures("impatient")
def test_a_snapshot_from_the_middle_of_a_load_shows_none_of_it(db, snapshot, url):
    taken = []

    def take_one(stage, done, total):
        if (stage, done) == ("write", 3):
            taken.append(snapshot())

    db.load("world", **STRIP, elevation=hills, workers=1, progress=take_one)
    assert taken[0].execute("SELECT count(*) FROM hexdb.cells").fetchone() == (0,)
    taken[0].close()
    db.load("fresh", **STRIP, elevation=hills)
    assert fingerprint(url, "world") == fingerprint(url, "fresh")
    assert db.map("world").check() == []


def test_a_random_mix_of_everything(url):
    outcomes = mix.run(url, 120)
    assert all(outcomes[operation, "done"] for operation in ("write", "read", "ingest", "load"))
