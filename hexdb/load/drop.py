"""Deleting a map."""

from functools import partial

import psycopg

from hexdb.db.connection import Link
from hexdb.errors import ConflictError
from hexdb.load.session import working_on
from hexdb.storage.cleanup import sweep
from hexdb.storage.locks import in_turn
from hexdb.storage.session import column

PATIENCE_S = 30.0


def drop_map(link: Link, name: str, *, missing_ok: bool = False) -> bool:
    """Delete a map with its layers, marks, profiles and views, and say whether it was there."""
    with working_on(link, name) as session:
        delete = partial(session.execute, "DELETE FROM hexdb.maps WHERE name = %s", (name,))
        try:
            deleted = in_turn(session, name, delete, PATIENCE_S)
        except psycopg.errors.ForeignKeyViolation as error:
            tables = column(session, "SELECT DISTINCT hexdb._referencing_tables(%s)::text", name)
            raise ConflictError(
                f"Rows of {', '.join(tables) or error.diag.table_name} refer to the map '{name}'.",
                "Delete them first, or declare their foreign key ON DELETE CASCADE.",
            ) from error
        sweep(session)
        if not deleted.rowcount and not missing_ok:
            session.execute("SELECT hexdb._map(%s)", (name,))  # raises, and lists the maps
        return bool(deleted.rowcount)
