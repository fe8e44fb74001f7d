"""The server's errors and warnings, turned into hexdb's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from sqlalchemy.exc import DataError, DBAPIError

from hexdb.errors import (
    ConflictError,
    DatabaseError,
    HexdbError,
    InputError,
    NotFoundError,
    warn_user,
)

TRY_AGAIN = "Nothing was changed; try again."
CHECK_THE_SERVER = "Check that the server is running, and that the URL and the login are right."
_TIMED_OUT = (
    "Nothing was changed. To allow more time, run SET {0} = 0 on your own connection, "
    "or ALTER ROLE CURRENT_USER SET {0} = 0."
)

# By SQLSTATE, or else by its first two characters: what to raise, and the hint if none is given.
MEANINGS: dict[str, tuple[type[HexdbError], str | None]] = {
    "22": (InputError, None),  # data_exception
    "23": (ConflictError, None),  # integrity_constraint_violation
    "23502": (InputError, None),  # not_null_violation
    "23514": (InputError, None),  # check_violation
    "25006": (DatabaseError, "Connect to the primary server, in a transaction that may write."),
    "25P03": (DatabaseError, _TIMED_OUT.format("idle_in_transaction_session_timeout")),
    "25P04": (DatabaseError, _TIMED_OUT.format("transaction_timeout")),
    "2BP01": (ConflictError, None),  # dependent_objects_still_exist
    "40": (ConflictError, TRY_AGAIN),  # transaction_rollback
    "42501": (DatabaseError, "Connect as hexdb's owner, or see the grants in docs/production.md."),
    "42704": (NotFoundError, None),  # undefined_object
    "42710": (ConflictError, None),  # duplicate_object
    "53100": (DatabaseError, "Free some space on the server's disk, and try again."),
    "55": (ConflictError, None),  # object_not_in_prerequisite_state
    "55P03": (ConflictError, f"Another transaction holds it. {TRY_AGAIN}"),  # lock_not_available
    "57014": (DatabaseError, _TIMED_OUT.format("statement_timeout")),  # query_canceled
    "57P01": (DatabaseError, CHECK_THE_SERVER),  # admin_shutdown
}

_collected: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


@contextmanager
def translating_errors(label: str) -> Iterator[None]:
    """Raise what the database at `label` refuses as a HexdbError."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", None) or error
        diagnostic: Any = getattr(cause, "diag", None)
        if getattr(diagnostic, "sqlstate", None):
            raise _from_server(diagnostic) from cause
        reason = str(cause).strip().partition("\n")[0]
        if isinstance(error, DataError | psycopg.DataError):  # the driver could not send a value
            raise InputError(_sentence(reason)) from cause
        if unsent := re.search(r"adapt type '(.+?)'", reason):
            hint = "Give names as text, and numbers as numbers."
            raise InputError(f"A {unsent[1]} cannot be an argument here.", hint) from cause
        message = f"Cannot use the database {label} ({reason})."
        raise DatabaseError(message, CHECK_THE_SERVER) from cause


def _from_server(diagnostic: Any) -> HexdbError:
    state = diagnostic.sqlstate
    kind, hint = MEANINGS.get(state) or MEANINGS.get(state[:2]) or (DatabaseError, None)
    if diagnostic.source_function == "find_composite_type_dependencies":  # in an upgrade
        kind, hint = ConflictError, "Nothing was changed. Make that column jsonb, or drop it."
    return kind(_message(diagnostic), diagnostic.message_hint or hint)


@contextmanager
def relaying_warnings(connection: object) -> Iterator[None]:
    """Repeat the server's warnings as HexdbWarnings, once the work is done."""
    if not isinstance(connection, psycopg.Connection):
        yield
        return
    heard: list[str] = []

    def listen(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING":
            heard.append(f"{_message(notice)} {notice.message_hint or ''}".strip())

    connection.add_notice_handler(listen)
    try:
        yield
    finally:
        connection.remove_notice_handler(listen)
    collected = _collected.get()
    for message in dict.fromkeys(heard):
        if collected is None:
            warn_user(message)
        elif message not in collected:
            collected.append(message)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Put the server's warnings in a list instead. Unlike `catch_warnings`, it suits threads."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def _message(diagnostic: psycopg.errors.Diagnostic) -> str:
    parts = diagnostic.message_primary, diagnostic.message_detail
    return " ".join(_sentence(part) for part in parts if part)


def _sentence(text: str) -> str:
    if text.partition(" ")[0].isalpha():  # not a name, such as max_cost
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!")) else f"{text}."
