"""Verifying a stored map."""

from contextlib import closing

import psycopg
from psycopg.rows import namedtuple_row

from hexdb.db.connection import NO_TIMEOUTS, SETTINGS, Link
from hexdb.storage.check import find_problems
from hexdb.storage.maps import grid_of
from hexdb.storage.session import configure


def check_map(link: Link, name: str) -> list[str]:
    """What is wrong with a map's parts, terrain, layers, marks, views or routing data.

    It reads one snapshot of what is committed, so it may run beside writers, or on a replica.
    """
    with link.translating_errors(), closing(link.connect()) as session:
        session.row_factory = namedtuple_row
        session.isolation_level, session.read_only = psycopg.IsolationLevel.REPEATABLE_READ, True
        configure(session, local=True, **SETTINGS, **NO_TIMEOUTS)
        (record,) = session.execute("SELECT * FROM hexdb._map(%s)", (name,)).fetchall()
        return find_problems(session, record, grid_of(record))
