"""Scratch databases, on the server at $HEXDB_TEST_URL (a superuser's) or on an embedded one:
yours, or a throwaway one when the tests run in several processes.

With `pytest --managed`, they are as a cloud provider hands them out: the owner is no superuser,
PostGIS is in a schema of its own, and the search path is empty.
"""

import os
import secrets
import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import psycopg
from sqlalchemy import NullPool, create_engine, make_url

from hexdb.db.server import EmbeddedServer

# It never waits for the disk, and autovacuum only clears what tests roll back.
THROWAWAY_SETTINGS = {
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum_vacuum_insert_threshold": -1,
    "autovacuum_analyze_threshold": 10**9,
}


@cache
def server_url():
    return os.environ.get("HEXDB_TEST_URL") or EmbeddedServer().ensure()


def is_managed():
    return "HEXDB_TEST_MANAGED" in os.environ


def program(name):
    """The path of pg_dump, psql or the like, of the test server's version."""
    if is_managed():
        return Path(os.environ["HEXDB_TEST_MANAGED"], name)
    return name if os.environ.get("HEXDB_TEST_URL") else EmbeddedServer().bin(name)


def changed(url, **parts):
    """The URL with another database, username or port."""
    return make_url(url).set(**parts).render_as_string(hide_password=False)


def with_settings(url, **settings):
    """The URL for sessions that start with other settings, as after ALTER DATABASE."""
    options = " ".join(f"-c {name}={value}" for name, value in settings.items())
    return f"{url}{'&' if '?' in url else '?'}options={quote(options)}"


def as_superuser(url):
    return changed(server_url(), database=make_url(url).database)


def engine_for(url, poolclass=NullPool, **options):
    return create_engine(
        changed(url, drivername="postgresql+psycopg"), poolclass=poolclass, **options
    )


def query(url, statement, *parameters):
    """Run SQL and commit it. Returns the rows, if there are any."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return None if cursor.description is None else cursor.fetchall()


@contextmanager
def scratch_database(*, managed=None, template=None):
    """Yield the URL of a new database, empty or a copy of `template`, and drop it afterward."""
    name = f"hexdb_test_{secrets.token_hex(6)}"
    url = changed(server_url(), database=name)
    source = f" TEMPLATE {make_url(template).database}" if template else ""
    query(server_url(), f"CREATE DATABASE {name}{source}")
    try:
        query(server_url(), f"ALTER DATABASE {name} SET synchronous_commit = off")
        yield _hand_over(url, name) if managed or (managed is None and is_managed()) else url
    finally:
        query(server_url(), f"DROP DATABASE {name} WITH (FORCE)")
        for role in name, f"{name}_other":
            query(server_url(), f"DROP ROLE IF EXISTS {role}")


def other_role(url):
    """Make a role with no rights, which goes with the scratch database. Returns its URL."""
    return _add_role(url, f"{make_url(url).database}_other")


def _add_role(url, name):
    password = secrets.token_hex(8)
    query(server_url(), f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
    return changed(url, username=name, password=password)


def _hand_over(url, name):
    owner_url = _add_role(url, name)
    query(
        url,
        f"""
        CREATE SCHEMA gis;
        CREATE EXTENSION postgis SCHEMA gis;
        GRANT USAGE ON SCHEMA gis TO PUBLIC;
        ALTER DATABASE {name} OWNER TO {name};
        ALTER DATABASE {name} SET search_path = '';
        """,
    )
    return owner_url


@contextmanager
def open_folder():
    """A temporary folder that a server's account can pass through, as pytest's own are not."""
    folder = Path(tempfile.mkdtemp(prefix="hexdb-test-", dir="/tmp")).resolve()
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@contextmanager
def throwaway_server(**environment):
    """Make a new embedded server the default, and yield its URL."""
    with open_folder() as folder, mock.patch.dict(os.environ, HEXDB_HOME=str(folder / "home")):
        server = EmbeddedServer()
        with mock.patch.dict(os.environ, environment):
            url = server.ensure()
        try:
            for setting, value in THROWAWAY_SETTINGS.items():
                query(url, f"ALTER SYSTEM SET {setting} = {value}")
            query(url, "SELECT pg_reload_conf()")
            yield url
        finally:
            server.stop()


@contextmanager
def managed_server(programs):
    """Run the tests on a throwaway server, made with the programs in that folder."""
    with (
        throwaway_server(HEXDB_POSTGRES=programs) as url,
        mock.patch.dict(os.environ, HEXDB_TEST_URL=url, HEXDB_TEST_MANAGED=programs),
    ):
        yield
