"""Every query gives the same answers to a reader, in parallel, and through a pooler."""

import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

import hexdb
from hexdb.db import urls
from hexdb.db.server.system import Account
from tests.databases import as_superuser, engine_for, open_folder, other_role, query
from tests.db.server.helpers import wait_until
from tests.sql import sample

MANUAL = Path(__file__).parents[2] / "docs/production.md"
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def documented_grants(heading, role):
    section = MANUAL.read_text(encoding="utf-8").partition(f"### {heading}\n")[2]
    return re.search(r"```sql\n(.*?)```", section, re.DOTALL)[1].replace("my_app", role)


@pytest.fixture(scope="module")
def reader_url(sample_url):
    url = other_role(sample_url)
    query(sample_url, documented_grants("Readers", make_url(url).username))
    return url


def test_a_reader_can_run_every_query(reader_url, sample_answers):
    with engine_for(reader_url).connect() as connection:
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        assert sample.answers(connection) == sample_answers
        assert connection.exec_driver_sql("SELECT max(toll) FROM hexdb_maps.world_cells").scalar()
    with hexdb.connect(reader_url) as db:
        assert db.map("world").check() == []
        assert db.map("world").info()["cell_count"] == sample.GRID.cell_count


def test_a_reader_sees_maps_that_are_loaded_later(reader_url, sample_url):
    with hexdb.connect(sample_url) as db:
        db.load("later", hexdb.Grid(frequency=1), progress=False)
        assert query(reader_url, "SELECT count(*) FROM hexdb_maps.later_cells") == [(12,)]
        db.drop("later")


@pytest.mark.parametrize(
    "change",
    [
        lambda db: db.init(),
        lambda db: db.load("mine", sample.GRID),
        lambda db: db.load("world", sample.GRID, elevation=lambda lon, lat: lat, replace=True),
        lambda db: db.drop("world"),
        lambda db: db.map("world").add_wall([(0, 0), (0, 50)]),
        lambda db: db.map("world").create_profile("mine", "1"),
        lambda db: db.map("world").refresh_profile("truck"),
        lambda db: db.map("world").drop_profile("truck"),
        lambda db: db.map("world").create_layer("mine"),
        lambda db: db.map("world").ingest("toll", [sample.CELL], values=[1.0]),
    ],
)
def test_a_reader_can_change_nothing(reader_url, change):
    refusal = pytest.raises(hexdb.DatabaseError, match=r"(?i)permission denied|owner")
    with hexdb.connect(reader_url) as db, refusal:
        change(db)


def test_the_readers_grants_allow_no_write_at_all(reader_url):
    writable = """
        SELECT oid::regclass::text FROM pg_class
        WHERE relnamespace::regnamespace::text LIKE 'hexdb%' AND relkind IN ('r', 'p', 'v')
          AND has_table_privilege(oid, 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
    """
    assert query(reader_url, writable) == []


def test_an_editor_can_change_marks(reader_url, sample_url):
    role = make_url(reader_url).username
    with engine_for(as_superuser(sample_url)).connect() as connection:
        connection.exec_driver_sql(documented_grants("Editors of marks", role))
        connection.exec_driver_sql(f"SET LOCAL ROLE {role}")
        world = hexdb.connect(connection).map("world")
        world.block([sample.CELL])
        assert not world.shortest_path(sample.CELL, sample.FAR_CELL)
        connection.exec_driver_sql("DELETE FROM hexdb.marks")
        assert world.shortest_path(sample.CELL, sample.FAR_CELL)
        assert world.add_wall(sample.ROAD)
        assert connection.exec_driver_sql("TABLE hexdb.wall_lines").first()
        road = hexdb.func.add_road("world", sample.ROAD, "walk", 50, label="mine")
        assert connection.scalar(road.select())
        assert connection.exec_driver_sql("DELETE FROM hexdb.roads WHERE label = 'mine'").rowcount


def test_parallel_workers_give_the_same_answers(sample_url, sample_answers):
    with engine_for(sample_url).connect() as connection:
        is_old = connection.dialect.server_version_info < (16,)
        setting = "force_parallel_mode" if is_old else "debug_parallel_query"
        connection.exec_driver_sql(f"SET LOCAL {setting} = on")
        plan = connection.exec_driver_sql("EXPLAIN SELECT hexdb.cell_at('world', 0, 0)").scalar()
        assert plan.startswith("Gather")
        assert sample.answers(connection) == sample_answers


@pytest.fixture
def pooled_url(sample_url, request):
    """PgBouncer. By default it is in transaction mode, and wipes a session after each."""
    settings = getattr(request, "param", "pool_mode = transaction\nserver_reset_query_always = 1")
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    server, account = urls.parse(sample_url), Account.for_server()
    login = " ".join(f"{key}={server[key]}" for key in server if key != "sslmode")
    with open_folder() as folder:
        account.make_private_folder(sockets := folder / "sockets")
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npooled = {login}\n"
            f"[pgbouncer]\nunix_socket_dir = {sockets}\nauth_type = any\n"
            f"{settings}\n"
        )
        command = [PGBOUNCER, "--quiet", folder / "pgbouncer.ini"]
        with subprocess.Popen(command, user=account.uid, cwd=folder) as pooler:
            wait_until(lambda: any(sockets.iterdir()) or pooler.poll() is not None)
            yield f"postgresql://anyone@/pooled?host={sockets}&port=6432"
            pooler.kill()


def test_queries_work_through_pgbouncer(pooled_url, sample_answers):
    engine = engine_for(pooled_url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        assert sample.answers(connection) == sample_answers
    with hexdb.connect(pooled_url) as db:
        world = db.map("world")
        for _ in range(8):  # psycopg would prepare a statement after five
            assert world.cell_at(8.5, 47.4) == sample.CELL


@pytest.mark.parametrize(
    "pooled_url",
    [f"pool_mode = transaction\nserver_round_robin = {rotates}" for rotates in (0, 1)],
    indirect=True,
)
def test_a_load_refuses_a_transaction_pooler_and_leaves_nothing_in_it(pooled_url):
    with psycopg.connect(pooled_url) as first, psycopg.connect(pooled_url) as second:
        for connection in first, second:
            connection.execute("SELECT 1")  # the pool grows to two
    with hexdb.connect(pooled_url) as db:
        for change in partial(db.load, "later", sample.GRID), partial(db.drop, "board"):
            with pytest.raises(hexdb.DatabaseError, match=r"transaction pooler.*session mode"):
                change()
    left = """
        SELECT name FROM pg_settings WHERE source = 'session' AND name !~ 'application|encoding'
        UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
    """
    assert [query(pooled_url, left) for _ in range(2)] == [[], []]


@pytest.mark.parametrize("pooled_url", ["pool_mode = session"], indirect=True)
def test_a_load_works_through_a_session_pooler(pooled_url):
    with hexdb.connect(pooled_url) as db:
        assert db.load("later", hexdb.Grid(frequency=1), progress=False).check() == []
        db.drop("later")
