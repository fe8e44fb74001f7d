"""Deleting a map."""

import psycopg

from hexdb.db.link import Link
from hexdb.errors import ConflictError
from hexdb.load.litter import sweep
from hexdb.load.session import column, waiting_at_most, working_on

PATIENCE_S = 30.0


def drop_map(link: Link, name: str, *, missing_ok: bool = False) -> bool:
    """Delete a map with its layers, marks, profiles and views, and say whether it was there."""
    with working_on(link, name) as session:
        try:
            with waiting_at_most(session, PATIENCE_S, name):
                deleted = session.execute("DELETE FROM hexdb.maps WHERE name = %s", (name,))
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
