"""Building, enabling, replacing and losing hexdb_native."""

import dataclasses
import logging
import os
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

import hexdb
from hexdb import DatabaseError, Grid
from hexdb.db import compiler, native
from hexdb.db.compiler import Installation
from hexdb.db.connection import Link
from tests.databases import other_role, program, query, scratch_database

CELL = "hexdb.cell_at(hexdb.make_grid(9), lon, lat)"


@pytest.fixture(scope="module")
def own_url():
    """A database with a map, and a user's table that leans on cell_at in every way."""
    with scratch_database() as url:
        with hexdb.connect(url) as db:
            db.load("tiny", Grid(2))
        query(
            url,
            f"""
            CREATE TABLE pings (
                lon float8, lat float8, cell bigint GENERATED ALWAYS AS ({CELL}) STORED
            );
            INSERT INTO pings VALUES (8, 47);
            CREATE INDEX by_cell ON pings ({CELL});
            CREATE INDEX by_parent ON pings (hexdb.parent(hexdb.make_grid(9), cell, 3));
            CREATE INDEX by_shape ON pings USING gist (hexdb.boundary(hexdb.make_grid(9), cell));
            CREATE VIEW on_map AS SELECT hexdb.cell_at('tiny', ST_Point(lon, lat)) FROM pings;
            CREATE MATERIALIZED VIEW kept AS SELECT * FROM on_map;
            """,
        )
        yield url


@pytest.fixture
def link(own_url):
    link = Link(own_url)
    native.install(link)
    yield link
    link.close()


@pytest.fixture
def elsewhere(tmp_path):
    """The test server's headers, with empty folders to install into."""
    server = Installation.from_program(program("pg_config"))
    return dataclasses.replace(server, libraries=tmp_path, extensions=tmp_path)


def pretend_another_release(url):
    query(url, "UPDATE pg_extension SET extversion = 'old' WHERE extname = 'hexdb_native'")


def test_the_commands(cli, own_url, link):
    assert "PL/pgSQL" in cli("native", "disable", "--database", own_url).stdout
    assert not native.is_enabled(link)
    assert compiler.version() in cli("native", "install", "--database", own_url).stdout
    assert "Kernels: C" in cli("native", "status", "--database", own_url).stdout
    failed = cli("native", "install", "--pg-config", "/no/pg_config")
    assert (failed.returncode, "is not PostgreSQL's pg_config" in failed.stderr) == (1, True)


@pytest.mark.skipif("HEXDB_TEST_URL" in os.environ, reason="only on the embedded server")
def test_a_first_load_enables_them(cli, fresh_url):
    assert cli("load", "first", "--frequency", 1, HEXDB_URL=fresh_url).returncode == 0
    assert native.is_enabled(Link(fresh_url))


def test_init_replaces_another_releases_kernels(own_url, link):
    pretend_another_release(own_url)
    assert "another release" in native.describe(link)
    native.refresh(link)
    assert native.is_enabled(link)


def test_only_a_superuser_can(own_url, link):
    plain = Link(other_role(own_url))
    native.refresh(plain)
    for change in native.disable, native.install:
        with pytest.raises(DatabaseError, match="Only a superuser"):
            change(plain)
    pretend_another_release(own_url)
    with pytest.raises(DatabaseError, match="only a superuser can replace"):
        native.refresh(plain)
    plain.close()


def test_without_a_compiler_it_says_so_once_and_works(link, monkeypatch, caplog, elsewhere):
    native.disable(link)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(native, "_installation", lambda _: elsewhere)
    monkeypatch.setattr(native, "_was_fetched", lambda _: True)
    with caplog.at_level(logging.WARNING, "hexdb"):
        native.refresh(link)
        native.refresh(link)
    [message] = caplog.messages
    assert "no C compiler" in message
    assert "hexdb native install" in message
    assert hexdb.Map(link, "tiny").cell_at(8, 47) == Grid(2).cell_at(8, 47)


def test_a_failed_build_leaves_nothing(elsewhere, tmp_path):
    with pytest.raises(DatabaseError, match=r"did not compile.*no-such-flag"):
        compiler.install_files(elsewhere, flags=["--no-such-flag"])
    with pytest.raises(DatabaseError, match="postgresql-server-dev"):
        compiler.install_files(dataclasses.replace(elsewhere, headers=tmp_path))
    assert not list(tmp_path.iterdir())


def test_open_sessions_keep_their_indexes_when_the_kernels_change(own_url, link):
    with psycopg.connect(own_url, autocommit=True) as session:
        session.execute("SET enable_seqscan = off")
        for change in native.disable, native.enable, native.disable, native.enable:
            plan = session.execute(f"EXPLAIN SELECT FROM pings WHERE {CELL} = 8").fetchall()
            assert "Index Cond" in str(plan)
            with session.transaction(force_rollback=True):
                session.execute("INSERT INTO pings VALUES (1, 2)")
            change(link)


def test_open_sessions_take_up_the_kernels(own_url, link):
    native.disable(link)
    search = "SELECT count(*) FROM hexdb.reach('tiny', ARRAY[hexdb.cell_at('tiny', 0, 0)])"
    with psycopg.connect(own_url) as session:
        session.execute("SET track_functions = 'all'")
        session.execute(search)
        session.commit()
        native.enable(link)
        session.execute(search)
        in_c = session.execute(
            "SELECT proname FROM pg_stat_xact_user_functions JOIN pg_proc ON oid = funcid"
            " WHERE probin LIKE '%hexdb_native%'"
        )
        assert ("_search_kernel",) in in_c.fetchall()


def test_a_dump_restores_on_a_server_without_it(own_url, link, fresh_url):
    dump = subprocess.check_output([program("pg_dump"), own_url], text=True)
    assert "CREATE EXTENSION IF NOT EXISTS hexdb_native" in dump
    # Under a name that this server has no files for.
    lacking = dump.replace("hexdb_native", "hexdb_absent")
    psql = [program("psql"), "--no-psqlrc", "--quiet", fresh_url]
    result = subprocess.run(psql, input=lacking, capture_output=True, text=True, check=True)
    errors = [line for line in result.stderr.splitlines() if "ERROR" in line]
    assert len(errors) == 2
    assert all('extension "hexdb_absent"' in line for line in errors)
    contents = "SELECT *, 'by_cell'::regclass::text FROM pings, on_map, kept"
    assert query(fresh_url, contents) == query(own_url, contents)


def test_a_dump_restores_with_it(own_url, link, fresh_url):
    dump = subprocess.check_output([program("pg_dump"), own_url])
    psql = [program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", fresh_url]
    subprocess.run(psql, input=dump, stdout=subprocess.DEVNULL, check=True)
    assert query(fresh_url, "SELECT FROM pg_extension WHERE extname = 'hexdb_native'")


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_makefile_installs_the_same_files_without_warnings(tmp_path, elsewhere):
    source = shutil.copytree(compiler.SOURCE, tmp_path / "source")
    settings = [
        f"PG_CONFIG={program('pg_config')}",
        "CC=cc",
        "with_llvm=no",
        "CFLAGS=-O0 -Wall -Werror",
    ]
    command = ["make", "-C", source, *settings, f"DESTDIR={tmp_path}/made", "install"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    made = {path.name: path for path in Path(tmp_path, "made").rglob("*") if path.is_file()}

    elsewhere.library.touch()  # only its name is compared
    compiler.install_files(elsewhere)
    assert set(made) == {path.name for path in tmp_path.glob("hexdb_native*")}
    for path in elsewhere.script, elsewhere.control:
        assert made[path.name].read_text() == path.read_text()
