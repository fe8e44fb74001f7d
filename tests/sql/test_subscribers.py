"""A database that follows a publication FOR ALL TABLES holds the same maps, and routes on them."""

import re
import secrets
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo

import hexdb
from hexdb.db.server import EmbeddedServer
from tests.databases import changed, engine_for, open_folder, program, query
from tests.db.server.helpers import wait_until
from tests.load.helpers import dunes, fingerprint
from tests.sql import sample

SETTINGS = "wal_level = logical", "wal_retrieve_retry_interval = 200", "fsync = off"
MANUAL = Path(__file__).parents[2] / "docs/production.md"
PUBLISH, SUBSCRIBE = re.findall(
    r"```sql\n(.*?)```",
    MANUAL.read_text(encoding="utf-8").partition("### Logical replication\n")[2],
    re.DOTALL,
)[:2]


@pytest.fixture(scope="module")
def server_url():
    """A server of its own, of the version under test, since it needs another wal_level."""
    with open_folder() as folder, pytest.MonkeyPatch.context() as patch:
        if isinstance(postgres := program("postgres"), Path):
            patch.setenv("HEXDB_POSTGRES", str(postgres.parent))
        server = EmbeddedServer(folder / "home")
        try:
            for setting in SETTINGS:
                query(server.ensure(), f"ALTER SYSTEM SET {setting}")
            server.stop()
            yield server.ensure()
        finally:
            server.stop()


@pytest.fixture
def databases(server_url):
    """The URLs of a publisher and of a subscriber to be."""
    names = [f"db_{secrets.token_hex(4)}" for _ in range(2)]
    urls = [changed(server_url, database=name) for name in names]
    query(server_url, f"CREATE DATABASE {names[0]}")
    with hexdb.connect(urls[0]) as db:
        db.init()
    query(server_url, f"CREATE DATABASE {names[1]} TEMPLATE {names[0]}")
    yield urls
    query(urls[1], "DROP SUBSCRIPTION IF EXISTS maps")


def subscribe(publisher, subscriber):
    # On one server, a subscription that made its own slot would wait for itself.
    query(publisher, "SELECT pg_create_logical_replication_slot('maps', 'pgoutput')")
    commands = SUBSCRIBE.replace("host=primary dbname=maps", make_conninfo(publisher))
    query(subscriber, commands.rstrip(";\n") + " WITH (create_slot = false)")


def catch_up(publisher, subscriber):
    copying = "SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'"
    wait_until(lambda: not query(subscriber, copying))
    ((position,),) = query(publisher, "SELECT pg_logical_emit_message(true, 'hexdb', '')")
    behind = "SELECT FROM pg_replication_slots WHERE confirmed_flush_lsn < %s"
    wait_until(lambda: not query(publisher, behind, position))


def answers(url):
    with engine_for(url).connect() as connection:
        found = sample.answers(connection)
    del found["tile"], found["map_tile"]  # their features are in no fixed order
    return found | {"view": query(url, "SELECT id, toll FROM hexdb_maps.world_cells ORDER BY id")}


def test_a_subscriber_follows_all_that_happens_to_maps(databases):
    publisher, subscriber = databases
    sample.fill(publisher)
    query(publisher, PUBLISH)
    subscribe(publisher, subscriber)
    catch_up(publisher, subscriber)
    assert answers(subscriber) == answers(publisher)

    with hexdb.connect(publisher) as db, hexdb.connect(subscriber) as follower:
        world = db.load("world", sample.GRID, elevation=dunes, replace=True)
        for value in 5, 6:
            world.ingest("toll", [sample.CELL], values=[value], time="2024-01-01")
        world.drop_layer("toll", time="2024-01-01")
        world.block([sample.GRID.cell_at(0, 30)])
        query(publisher, "SELECT hexdb.add_road('world', %s, 'walk', 50)", sample.ROAD.wkt)
        db.load("later", hexdb.Grid(frequency=1))
        db.drop("later")
        db.load("later", hexdb.Grid(frequency=2)).create_layer("spare")
        db.map("later").drop_layer("spare")
        db.load("later", sample.PLANE, region=hexdb.hexagon(1), replace=True)
        catch_up(publisher, subscriber)

        assert answers(subscriber) == answers(publisher)
        assert follower.maps() == ["board", "later", "world"]
        for name in follower.maps():
            assert fingerprint(subscriber, name) == fingerprint(publisher, name)
            assert follower.map(name).check() == []
        assert follower.map("world").route(sample.HERE, sample.THERE, profile="truck").ok


def test_a_plain_publication_needs_only_a_refresh(databases, caplog):
    publisher, subscriber = databases
    query(publisher, "CREATE PUBLICATION maps FOR ALL TABLES")
    subscribe(publisher, subscriber)
    sample.fill(publisher)
    assert "subscribers to 'maps' need REFRESH PUBLICATION" in caplog.text
    catch_up(publisher, subscriber)
    query(subscriber, "ALTER SUBSCRIPTION maps REFRESH PUBLICATION")
    catch_up(publisher, subscriber)
    assert answers(subscriber) == answers(publisher)
