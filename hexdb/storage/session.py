"""Running SQL on a loader's connection, and the locks that keep loads apart.

The locks belong to a session, so the server frees them when a loader dies.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import psycopg

from hexdb.errors import ConflictError

Session: TypeAlias = psycopg.Connection[Any]

PARTS = ("cells", "edges", "corners")
POLL_S = 0.1

CHANGE_SETTINGS = """
SELECT name, before, pg_catalog.set_config(name, value, %s)
FROM unnest(%s::text[], %s::text[]) wanted (name, value),
    pg_catalog.current_setting(name, true) before
WHERE before <> value
"""
"""Takes whether to change them locally, names and values. Skips those that the server lacks."""

log = logging.getLogger("hexdb")


def configure(session: Session, *, local: bool = False, **settings: str) -> None:
    session.execute(CHANGE_SETTINGS, (local, list(settings), list(settings.values())))


def value(session: Session, query: str, *parameters: object) -> Any:
    """The first value of the first row, or None if there is no row."""
    return next(iter(column(session, query, *parameters)), None)


def column(session: Session, query: str, *parameters: object) -> list[Any]:
    return [row[0] for row in session.execute(query, parameters or None)]


def try_lock(session: Session, key: str | int) -> bool:
    """Take the lock on a map's name or on a build's number, if it is free."""
    return value(session, f"SELECT pg_try_advisory_lock({_lock_key(key)})", key)


def unlock(session: Session, key: str | int) -> None:
    session.execute(f"SELECT pg_advisory_unlock({_lock_key(key)})", (key,))


def _lock_key(key: str | int) -> str:
    if isinstance(key, str):
        return "hashtext('hexdb map'), hashtext(%s)"
    return "hashtext('hexdb build'), %s::integer"


@contextmanager
def waiting_at_most(session: Session, seconds: float, name: str) -> Iterator[None]:
    """Give up on a lock in time: its holder may be the caller's own open transaction."""
    configure(session, lock_timeout=f"{seconds * 1000:.0f}")
    try:
        yield
    except psycopg.errors.LockNotAvailable as error:
        raise ConflictError(
            f"An open transaction has kept the map '{name}' busy for {seconds:g} s.",
            "Nothing was changed. End that transaction, which may be your own, and try again.",
        ) from error
    finally:
        if not session.closed:
            session.execute("RESET lock_timeout")
