"""Running SQL on a loader's connection."""

import logging
from typing import Any, TypeAlias

import psycopg

Session: TypeAlias = psycopg.Connection[Any]

PARTS = ("cells", "edges", "corners")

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
