import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import hexdb
from hexdb.db import install
from tests.databases import as_superuser, program, query, scratch_database


def init(url):
    with hexdb.connect(url) as db:
        db.init()


def psql(url, script):
    command = [program("psql"), "-Xq", "--set=ON_ERROR_STOP=1", url]
    return subprocess.run(command, input=script, capture_output=True, text=True)


def schema_of(url):
    command = [program("pg_dump"), "--schema-only", "--no-owner", "--schema=hexdb*", url]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [line for line in lines if not line.startswith(("\\restrict", "\\unrestrict"))]


@pytest.fixture(scope="module")
def fresh_schema():
    with scratch_database() as url:
        with ThreadPoolExecutor() as pool:  # installers that start together take turns
            list(pool.map(init, [url] * 3))
        return schema_of(url)


def test_a_migrated_database_equals_a_fresh_one(fresh_url, fresh_schema):
    script = install.script()
    first_revision = script[: script.index("-- Running upgrade 0001")]
    assert (
        psql(fresh_url, f"{first_revision} DROP SCHEMA _hexdb_install CASCADE; COMMIT;").returncode
        == 0
    )
    assert "hexdb init --sql --since 0001" in psql(fresh_url, script).stderr
    init(fresh_url)
    assert schema_of(fresh_url) == fresh_schema


def test_the_printed_script_equals_init(cli, fresh_url, fresh_schema):
    assert psql(fresh_url, cli("init", "--sql").stdout).stderr == ""
    assert psql(fresh_url, install.script(since=install.this_release().revision)).stderr == ""
    assert schema_of(fresh_url) == fresh_schema
    assert "is up to date" in cli("init", "--database", fresh_url).stdout


def test_a_failed_install_leaves_nothing(fresh_url, monkeypatch):
    install.this_release()
    monkeypatch.setattr(install, "_function_scripts", lambda: ["SELECT 1 / 0"])
    with pytest.raises(hexdb.HexdbError, match="Division by zero"):
        init(fresh_url)
    assert query(fresh_url, "SELECT FROM pg_namespace WHERE nspname LIKE 'hexdb%'") == []
    with hexdb.connect(fresh_url) as db:
        assert db.maps() == []
        with pytest.raises(hexdb.NotFoundError, match="hexdb is not installed there"):
            db.map("earth")


def test_an_owner_who_may_not_add_postgis_is_told_whom_to_ask():
    with scratch_database(managed=True) as url:
        query(as_superuser(url), "REVOKE USAGE ON SCHEMA gis FROM PUBLIC")
        with pytest.raises(hexdb.DatabaseError, match="GRANT USAGE ON SCHEMA gis"):
            init(url)
        query(as_superuser(url), "DROP EXTENSION postgis")
        with pytest.raises(hexdb.DatabaseError, match=r"lacks PostGIS.*CREATE EXTENSION postgis"):
            init(url)


def pretend_release(connection, **changes):
    values = ", ".join(map(repr, install.this_release()._replace(**changes)))
    connection.exec_driver_sql(
        "CREATE OR REPLACE FUNCTION hexdb._release(OUT version text, OUT revision text,"
        f" OUT checksum text) LANGUAGE sql AS $$ SELECT {values} $$"
    )


@pytest.mark.parametrize("change", [{"version": "10.0.0"}, {"revision": "9999"}])
def test_older_code_refuses_a_newer_schema(tx, change):
    pretend_release(tx, **change)
    db = hexdb.connect(tx)
    for attempt in db.init, db.maps, lambda: db.map("earth"):
        with pytest.raises(hexdb.DatabaseError, match="Upgrade the hexdb package"):
            attempt()


@pytest.mark.parametrize("change", [{"version": "0.0.9"}, {"checksum": "0"}])
def test_newer_code_says_to_run_init(tx, change):
    pretend_release(tx, **change)
    db = hexdb.connect(tx)
    with pytest.raises(hexdb.DatabaseError, match="Run 'hexdb init'"):
        db.maps()
    search_path = tx.exec_driver_sql("SHOW search_path").scalar()
    db.init()
    assert install.is_installed(db.link)
    assert tx.exec_driver_sql("SHOW search_path").scalar() == search_path
