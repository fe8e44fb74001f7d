"""Real processes die here. Each fault must end with the old map or the new one, whole."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import hexdb
from hexdb import DatabaseError, Grid
from hexdb.db.check import check_map
from hexdb.db.server import EmbeddedServer
from hexdb.load import load_map
from tests.databases import open_folder, query
from tests.db.server.helpers import wait_until
from tests.load.helpers import STRIP, dunes, fingerprint, hills, leftovers

# Says where it is, and goes on when it is told to.
LOADER = """
import sys, hexdb
from hexdb.load import load_map
from tests.load.helpers import STRIP, dunes

def pause(stage, done, total):
    if f"{stage} {done}" == sys.argv[1]:
        print("paused", flush=True)
        input()

link, workers = hexdb.connect().link, int(sys.argv[2])
print(load_map(link, "world", **STRIP, elevation=dunes, replace=True, workers=workers,
               progress=pause).action)
"""

WAITING = (
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)
LOCKED = """
SELECT FROM pg_locks WHERE locktype = 'advisory'
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@pytest.fixture
def start(url):
    """Start a loader, and return it once it has paused at the moment given."""
    started = []

    def start(moment, workers=1):
        loader = subprocess.Popen(
            [sys.executable, "-c", LOADER, moment, str(workers)],
            env=os.environ | {"HEXDB_URL": url, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        started.append(loader)
        assert loader.stdout.readline() == "paused\n"
        return loader

    yield start
    for loader in started:
        with loader:
            loader.kill()


def kill(loader, sql):
    """Kill the loader alone, and see that its workers and its locks go too."""
    workers = psutil.Process(loader.pid).children(recursive=True)
    loader.kill()
    wait_until(lambda: not any(map(is_alive, workers)) and sql(LOCKED) == [])


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("moment", "workers"),
    [("write 3", 2), pytest.param("index 2", 1, marks=pytest.mark.tables), ("publish 0", 1)],
)
def test_a_killed_load_shows_nothing_and_is_swept_up(db, load, sql, url, start, moment, workers):
    kill(start(moment, workers), sql)
    assert db.maps() == []
    assert sql("SELECT FROM hexdb.cells UNION ALL SELECT FROM hexdb.edges") == []
    assert leftovers(url)
    load("other", Grid(1))
    assert leftovers(url) == []


def test_a_replace_killed_within_its_transaction(db, load, sql, url, connect, start):
    load("world", **STRIP, elevation=hills)
    before = fingerprint(url, "world")
    loader = start("publish 0")
    with connect(autocommit=False) as obstacle:  # it is met once the terrain has been updated
        obstacle.execute("SELECT FROM hexdb.profiles FOR UPDATE")
        print(file=loader.stdin, flush=True)
        wait_until(lambda: sql(WAITING))
        loader.kill()
        loader.wait()
    wait_until(lambda: sql(LOCKED) == [])
    assert fingerprint(url, "world") == before
    assert load("world", **STRIP, elevation=hills).action == "unchanged"
    assert leftovers(url) == []


def test_a_load_killed_once_it_has_committed(db, url, start, sql):
    kill(start("publish 1"), sql)
    assert check_map(db.link, "world") == []
    assert leftovers(url) == []


def test_an_interrupted_load_cleans_up_at_once(db, url, start):
    loader = start("write 3", workers=2)
    workers = psutil.Process(loader.pid).children(recursive=True)
    loader.send_signal(signal.SIGINT)
    assert loader.wait() != 0
    assert db.maps() == []
    assert leftovers(url) == []
    wait_until(lambda: not any(map(is_alive, workers)))


def test_two_loads_of_one_name_take_turns(db, load, url, start, caplog):
    first = start("write 3")
    load("other", Grid(1))  # neither waits for the live build, nor sweeps it away

    def let_the_first_finish(record):
        if "Waiting for another load" in record.getMessage():
            print(file=first.stdin, flush=True)
        return True

    with caplog.at_level("INFO", "hexdb"), caplog.filtering(let_the_first_finish):
        assert load("world", **STRIP, elevation=dunes).action == "unchanged"
    assert first.stdout.readline() == "created\n"
    assert check_map(db.link, "world") == []


@pytest.fixture(scope="module")
def own_server():
    with open_folder() as folder:
        server = EmbeddedServer(folder / "home")
        try:
            with hexdb.connect(server.ensure()) as db:
                db.load("world", **STRIP, elevation=hills)
                yield server, db, fingerprint(server.url, "world")
        finally:
            server.stop()


def crash(server):
    postmaster = psutil.Process(server.status().pid)
    postmaster.suspend()
    processes = [postmaster, *postmaster.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(is_alive, processes)))


def assert_untouched(server, db, before):
    assert db.maps() == ["world"]
    assert fingerprint(server.url, "world") == before
    assert load_map(db.link, "world", **STRIP, elevation=hills).action == "unchanged"
    assert leftovers(server.url) == []


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("new", ("write", 3)),
        pytest.param("new", ("index", 1), marks=pytest.mark.tables),
        ("world", ("publish", 0)),
    ],
)
def test_a_server_killed_during_a_load(own_server, name, moment):
    server, db, before = own_server

    def strike(stage, done, total):
        if (stage, done) == moment:
            crash(server)

    with pytest.raises(DatabaseError, match="server is running"):
        load_map(db.link, name, **STRIP, elevation=dunes, replace=True, progress=strike)
    server.ensure()
    assert_untouched(server, db, before)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["new", "world"])
def test_a_write_that_fails_for_want_of_space(own_server, is_packed, name):
    server, db, before = own_server

    def fill_the_disk(stage, done, total):
        if (stage, done) == ("write", 0):
            ((path,),) = query(
                server.url,
                "SELECT current_setting('data_directory') || '/' || pg_relation_filepath("
                "%s::text || (SELECT last_value FROM hexdb.builds))",
                "hexdb.blocks_" if is_packed else "hexdb.corners_",
            )
            Path(path).unlink()
            Path(path).symlink_to("/dev/full")

    with pytest.raises(DatabaseError, match="No space left on device"):
        load_map(db.link, name, **STRIP, elevation=dunes, replace=True, progress=fill_the_disk)
    assert leftovers(server.url) == []
    assert_untouched(server, db, before)


def test_a_map_that_was_reported_loaded_survives_a_crash(own_server):
    server, db, _ = own_server
    db.load("fresh", **STRIP, elevation=dunes)
    crash(server)
    server.ensure()
    assert check_map(db.link, "fresh") == []
    db.drop("fresh")
