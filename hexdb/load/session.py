"""The loader's own connections."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from psycopg.rows import namedtuple_row

from hexdb.db.connection import NO_TIMEOUTS, SETTINGS, Link
from hexdb.errors import DatabaseError
from hexdb.storage.locks import POLL_S, try_lock
from hexdb.storage.session import Session, configure, log, value

_SETTINGS = {
    **SETTINGS,
    **NO_TIMEOUTS,
    "idle_session_timeout": "0",
    "default_transaction_isolation": "read committed",
    "default_statistics_target": "10",  # parts are spread evenly, so a small sample serves
    "max_parallel_maintenance_workers": "0",  # indexes are built side by side instead
}


def connect(link: Link) -> Session:
    """A connection in autocommit that finds PostGIS by plain names."""
    session = link.connect(autocommit=True)
    session.row_factory = namedtuple_row
    try:
        configure(session, local=False, **_SETTINGS)
        session.execute(
            "SELECT pg_catalog.set_config('search_path', extnamespace::regnamespace::text, false)"
            " FROM pg_catalog.pg_extension WHERE extname = 'postgis'"
        )
    except BaseException:
        session.close()
        raise
    return session


def _refuse_transaction_pooler(link: Link) -> None:
    """It would hand the loader's settings and locks to other clients."""
    query = "SELECT pg_catalog.pg_backend_pid()"
    with link.translating_errors(), closing(link.connect(autocommit=True)) as first:
        if value(first, query) == first.info.backend_pid:
            return  # any pooler or proxy announces a process ID of its own making
        with closing(link.connect(autocommit=True)) as second:
            ours = {value(first, query) for _ in range(3)}
            other = value(second, query)
    if len(ours) > 1 or other in ours:
        raise DatabaseError(
            f"{link.label} is a transaction pooler, through which no map can be loaded or dropped.",
            "Connect to the server itself, or to a pooler in session mode.",
        )


@contextmanager
def working_on(link: Link, name: str) -> Iterator[Session]:
    """A session that alone may load or drop the map, once any other has finished."""
    _refuse_transaction_pooler(link)
    with link.translating_errors(), closing(connect(link)) as session:
        if not try_lock(session, name):
            log.info("Waiting for another load or drop of '%s' to finish.", name)
            # A statement that blocked would hold a snapshot, which the other run may wait for.
            while not try_lock(session, name):
                time.sleep(POLL_S)
        yield session
