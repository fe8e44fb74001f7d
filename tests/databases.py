"""Scratch databases, on the server at $HEXDB_TEST_URL or else on the embedded one."""

import os
import secrets
from contextlib import contextmanager
from functools import cache

import psycopg
from sqlalchemy import create_engine, make_url

from hexdb.db.server import EmbeddedServer


@cache
def server_url():
    return os.environ.get("HEXDB_TEST_URL") or EmbeddedServer().ensure()


def changed(url, **parts):
    """The URL with another database, username or port."""
    return make_url(url).set(**parts).render_as_string(hide_password=False)


def engine_for(url, **options):
    return create_engine(changed(url, drivername="postgresql+psycopg"), **options)


def query(url, statement, *parameters):
    """Run SQL and commit it. Returns the rows, if there are any."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def scratch_database(template=None):
    """Yield the URL of a new database, which is dropped afterward."""
    name = f"hexdb_test_{secrets.token_hex(6)}"
    source = f" TEMPLATE {make_url(template).database}" if template else ""
    query(server_url(), f"CREATE DATABASE {name}{source}")
    try:
        query(server_url(), f"ALTER DATABASE {name} SET synchronous_commit = off")
        yield changed(server_url(), database=name)
    finally:
        query(server_url(), f"DROP DATABASE {name} WITH (FORCE)")
