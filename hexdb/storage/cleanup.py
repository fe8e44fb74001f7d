"""Clearing away what dropped maps and killed loads leave behind. No reader sees any of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from hexdb.errors import ConflictError
from hexdb.storage.locks import end_in_time, snapshots, try_lock, unlock, waiting_at_most
from hexdb.storage.session import PARTS, Session, column, log

PATIENCE_S = 2.0

_ORPHANS = """
SELECT c.oid::regclass::text AS name, i.inhparent::regclass::text AS parent, number,
       i.inhdetachpending AS is_pending, pg_get_expr(c.relpartbound, c.oid) AS bound
FROM pg_class c LEFT JOIN pg_inherits i ON i.inhrelid = c.oid,
     CAST(substring(c.relname FROM '^(?:cells|edges|corners|blocks)_([0-9]{1,9})$') AS int) number
WHERE c.relnamespace = 'hexdb'::regnamespace AND c.relkind = 'r' AND number IS NOT NULL
  AND NOT EXISTS (SELECT FROM hexdb.maps m WHERE m.partition = number)
ORDER BY i.inhdetachpending DESC NULLS LAST, c.relname
"""

# One pattern for all maps: the server keeps only 32 compiled.
_INDEXES_OF_FORMER_SRIDS = """
SELECT m.name AS map, c.oid::regclass::text AS name
FROM pg_class c, regexp_match(c.relname, '^(?:cells|edges|corners)_([0-9]+)_srid_([0-9]+)$') number
JOIN hexdb.maps m ON m.partition::text = number[1] AND m.srid::text <> number[2]
WHERE c.relnamespace = 'hexdb'::regnamespace AND c.relkind = 'i'
"""

# Detaching waits for the transactions that use the parent, and locks the tables that refer to it.
_USERS = """
WITH parents AS (SELECT unnest('{hexdb.cells, hexdb.edges, hexdb.corners}'::regclass[]) AS oid)
SELECT virtualtransaction FROM pg_locks
WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND relation IN (TABLE parents
                   UNION SELECT conrelid FROM pg_constraint WHERE confrelid IN (TABLE parents))
"""


def sweep(session: Session) -> None:
    """Remove what can be removed without a long wait. A later run takes the rest."""
    with _if_possible(session):
        builds = {table.number for table in _orphans(session) if not table.parent}
        builds.update(column(session, "SELECT * FROM hexdb._graph_builds()"))
        for build in builds.difference(column(session, "SELECT build FROM hexdb.maps")):
            with _if_free(session, build) as is_free:
                if is_free:
                    discard(session, build)
    with _if_possible(session):
        names = dict.fromkeys(_map_of(table) for table in _orphans(session) if table.parent)
        names.update((index.map, None) for index in session.execute(_INDEXES_OF_FORMER_SRIDS))
        if names and _await_readers(session):
            for name in names:
                with _if_free(session, name) as is_free:
                    if is_free:
                        _remove_partitions(session, name)
                        _remove_indexes(session, name)


def discard(session: Session, build: int) -> None:
    """Remove whatever a build wrote that no map uses. The session must hold its lock."""
    with session.transaction():
        # Each task writes to this table first, so dropping it shuts out any that still run.
        session.execute(f"DROP TABLE IF EXISTS hexdb.blocks_{build}")
        for table in _orphans(session):
            if table.number == build and not table.parent:
                session.execute(f"DROP TABLE {table.name}")
        session.execute(
            "SELECT hexdb._drop_graph(%(build)s::bigint)"
            " WHERE NOT EXISTS (SELECT FROM hexdb.maps WHERE build = %(build)s)",
            {"build": build},
        )


def reusable_partition(session: Session, name: str) -> int | None:
    """The number of the partitions that a dropped map of this name still has, if it has all.

    If it has only some, they are removed, for they would stand in the way of new ones.
    """
    tables = _partitions_of(session, name)
    if len(tables) == len(PARTS) and not any(table.is_pending for table in tables):
        return tables[0].number
    _remove_partitions(session, name)
    return None


def _orphans(session: Session) -> list[Any]:
    return session.execute(_ORPHANS).fetchall()


def _partitions_of(session: Session, name: str) -> list[Any]:
    return [table for table in _orphans(session) if table.parent and _map_of(table) == name]


def _map_of(partition: Any) -> str:
    return re.sub(r"^FOR VALUES IN \('|'\)$", "", partition.bound or "")


def _remove_partitions(session: Session, name: str) -> None:
    for table in _partitions_of(session, name):
        how = "FINALIZE" if table.is_pending else "CONCURRENTLY"
        session.execute(f"ALTER TABLE {table.parent} DETACH PARTITION {table.name} {how}")
        session.execute(f"DROP TABLE IF EXISTS {table.name}")


def _remove_indexes(session: Session, name: str) -> None:
    for index in session.execute(_INDEXES_OF_FORMER_SRIDS).fetchall():
        if index.map == name:
            session.execute(f"DROP INDEX CONCURRENTLY {index.name}")


def _await_readers(session: Session) -> bool:
    """Whether the present readers end in time.

    What is begun CONCURRENTLY cannot be called off, and an old snapshot still shows a dropped map.
    """
    return end_in_time(session, {*column(session, _USERS), *snapshots(session)}, PATIENCE_S)


@contextmanager
def _if_free(session: Session, key: str | int) -> Iterator[bool]:
    is_free = try_lock(session, key)
    try:
        yield is_free
    finally:
        if is_free and not session.closed:
            unlock(session, key)


@contextmanager
def _if_possible(session: Session) -> Iterator[None]:
    try:
        with suppress(ConflictError), waiting_at_most(session, PATIENCE_S, ""):
            yield
    except psycopg.Error as error:
        if session.closed:
            raise
        log.debug("Leaving some cleanup for a later run: %s", error)
