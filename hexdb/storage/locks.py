"""How loads and drops wait for each other, and for other writers.

A load first locks its map's name and its build's number. Those locks belong to the session, so the
server frees them when a loader dies. Only its last transaction takes the locks of
sql/20_maps/locks.sql.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from psycopg.errors import DeadlockDetected, LockNotAvailable

from hexdb.errors import ConflictError
from hexdb.storage.session import Session, column, configure, value

T = TypeVar("T")

POLL_S = 0.1
MOMENT = "200ms"
"""How long to wait for a lock while others may queue behind: less than a deadlock takes to find."""

_SNAPSHOTS = """
SELECT l.virtualxid FROM pg_stat_activity a JOIN pg_locks l USING (pid)
WHERE a.datname = current_database() AND a.pid <> pg_backend_pid()
  AND a.backend_xmin IS NOT NULL AND a.usesysid IS NOT NULL  -- autovacuum has no user
  AND l.virtualxid = l.virtualtransaction
"""


def try_lock(session: Session, key: str | int) -> bool:
    """Take the lock on a map's name or on a build's number, if it is free."""
    return value(session, f"SELECT pg_try_advisory_lock({_lock_key(key)})", key)


def unlock(session: Session, key: str | int) -> None:
    session.execute(f"SELECT pg_advisory_unlock({_lock_key(key)})", (key,))


def _lock_key(key: str | int) -> str:
    if isinstance(key, str):
        return "hashtext('hexdb map'), hashtext(%s)"
    return "hashtext('hexdb build'), %s::integer"


def in_turn(session: Session, name: str, work: Callable[[], T], patience_s: float) -> T:
    """Do some work in a transaction that has the map to itself.

    Whoever holds a row that it needs may be waiting for the map. So it lets go, and tries again.
    """
    deadline = None
    while True:
        with suppress(_Blocked), session.transaction():
            session.execute("SELECT hexdb._lock_map(%s, 'define')", (name,))
            configure(session, local=True, lock_timeout=MOMENT)
            try:
                return work()
            except (LockNotAvailable, DeadlockDetected) as error:
                deadline = deadline or time.monotonic() + patience_s
                if time.monotonic() > deadline:
                    raise _busy(name, patience_s) from error
                raise _Blocked from error
        time.sleep(2 * POLL_S)


class _Blocked(Exception):
    pass


@contextmanager
def waiting_at_most(session: Session, seconds: float, name: str) -> Iterator[None]:
    """Give up on a lock in time: its holder may be the caller's own open transaction."""
    configure(session, lock_timeout=f"{seconds * 1000:.0f}")
    try:
        yield
    except LockNotAvailable as error:
        raise _busy(name, seconds) from error
    finally:
        if not session.closed:
            session.execute("RESET lock_timeout")


def _busy(name: str, seconds: float) -> ConflictError:
    return ConflictError(
        f"An open transaction has kept the map '{name}' busy for {seconds:g} s.",
        "Nothing was changed. End that transaction, which may be your own, and try again.",
    )


def snapshots(session: Session) -> set[str]:
    """The other transactions that see the database as it was earlier."""
    return set(column(session, _SNAPSHOTS))


def end_in_time(session: Session, transactions: set[str], seconds: float) -> bool:
    """Wait for some transactions to end, and say whether they did."""
    deadline = time.monotonic() + seconds
    running = "SELECT true FROM pg_locks WHERE virtualxid = ANY (%s) AND mode = 'ExclusiveLock'"
    while value(session, running, list(transactions)):
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_S)
    return True
