"""These tests make and break maps, so they have a database of their own, emptied after each."""

from functools import partial

import psycopg
import pytest

import hexdb
from hexdb.load import load_map
from tests.databases import other_role, query, scratch_database
from tests.load.helpers import leftovers


@pytest.fixture(scope="package")
def own_database():
    with scratch_database() as url, hexdb.connect(url) as db:
        db.init()
        yield url, db


@pytest.fixture(scope="package")
def stranger(own_database):
    """The name and the URL of a role that has no rights until it is given some."""
    url = other_role(own_database[0])
    return query(url, "SELECT current_user")[0][0], url


@pytest.fixture
def url(own_database):
    url, db = own_database
    query(url, "CREATE SCHEMA mine")
    yield url
    query(url, "DROP SCHEMA mine CASCADE")
    for name in db.maps():
        db.drop(name)
    assert leftovers(url) == []


@pytest.fixture
def db(own_database, url):
    return own_database[1]


@pytest.fixture
def load(db):
    """`load(name, grid, **options)` returns the report."""
    return partial(load_map, db.link)


@pytest.fixture
def connect(db, url):
    """Opens connections whose own tables go in the schema `mine`. They fail rather than wait."""
    opened = []

    def connect(**options):
        opened.append(connection := psycopg.connect(url, autocommit=True))
        connection.execute(f"SET search_path = mine, {db.link.postgis.schema}")
        connection.execute("SET lock_timeout = '20s'")
        for name, value in options.items():
            setattr(connection, name, value)
        return connection

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def sql(connect):
    connection = connect()

    def sql(statement, *parameters):
        cursor = connection.execute(statement, parameters or None, prepare=False)
        return None if cursor.description is None else cursor.fetchall()

    return sql


@pytest.fixture
def impatient(monkeypatch):
    """Sweeping hardly waits for readers."""
    monkeypatch.setattr("hexdb.storage.cleanup.PATIENCE_S", 0.1)


@pytest.fixture
def snapshot(connect):
    """Opens a transaction that goes on seeing the database as it is now."""

    def snapshot():
        level = psycopg.IsolationLevel.REPEATABLE_READ
        connection = connect(autocommit=False, isolation_level=level)
        connection.execute("SELECT count(*) FROM hexdb.cells")
        return connection

    return snapshot
