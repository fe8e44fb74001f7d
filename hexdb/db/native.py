"""Whether a database uses hexdb_native, the C kernels; and making it do so.

The extension owns no data, and nothing depends on it, so it is dropped and made again at will.
"""

import logging
import os
import sys
from functools import cache

from sqlalchemy import Connection

from hexdb.db import compiler
from hexdb.db.compiler import NAME, Installation
from hexdb.db.connection import Link
from hexdb.db.server.home import Home
from hexdb.db.server.system import Account
from hexdb.errors import DatabaseError

logger = logging.getLogger("hexdb")

# Sessions keep an index's expression with the kernel of the moment inlined. Resetting an option
# that no index has changes nothing, but makes them read it again.
_REREAD_INDEXES = """
DO $$
DECLARE
    index regclass;
BEGIN
    FOR index IN
        SELECT DISTINCT c.oid FROM pg_catalog.pg_depend d
        JOIN pg_catalog.pg_class c ON d.classid = c.tableoid AND d.objid = c.oid
        JOIN pg_catalog.pg_proc p ON d.refclassid = p.tableoid AND d.refobjid = p.oid
        WHERE c.relkind = 'i' AND c.relpersistence <> 't'
            AND p.pronamespace = 'hexdb'::regnamespace
    LOOP
        EXECUTE 'ALTER INDEX ' || index || ' RESET (no_such_option)';
    END LOOP;
END $$
"""

# Nor does a new overload make sessions plan again. Touching the PL/pgSQL kernels does.
_REPLAN = """
DO $$
DECLARE
    kernel regprocedure;
BEGIN
    FOR kernel IN
        SELECT DISTINCT slow.oid FROM pg_catalog.pg_proc slow
        JOIN pg_catalog.pg_proc fast USING (pronamespace, proname)
        WHERE pronamespace = 'hexdb'::regnamespace AND slow.probin IS NULL
            AND fast.probin IS NOT NULL AND slow.proparallel = 's'
    LOOP
        EXECUTE 'ALTER FUNCTION ' || kernel || ' PARALLEL SAFE';
    END LOOP;
END $$
"""


def is_enabled(link: Link) -> bool:
    """Whether the database runs this release's C kernels."""
    with link.transaction() as connection:
        return _enabled_version(connection) == compiler.version()


def describe(link: Link) -> str:
    """Which kernels the database runs, in a few words."""
    with link.transaction() as connection:
        version = _enabled_version(connection)
    if version is None:
        return "PL/pgSQL ('hexdb native install' adds faster ones in C)"
    if version != compiler.version():
        return f"C, from another release ({NAME} {version}): run 'hexdb native install'"
    return f"C ({NAME} {version})"


def install(link: Link) -> None:
    """Build the extension for the server, which must be on this machine, and enable it."""
    with link.transaction() as connection:
        _require_superuser(connection)
        is_available, target = _is_available(connection), _installation(connection)
    if not is_available:
        compiler.install_files(target)
    enable(link)


def enable(link: Link) -> None:
    """Use this release's kernels, whose files the server has, in place of any others."""
    with link.transaction() as connection:
        _take_turn(connection)
        if _enabled_version(connection) == compiler.version():
            return
        _require_superuser(connection)
        if not _is_available(connection):
            raise DatabaseError(
                f"The server of {link.label} lacks {NAME} {compiler.version()}.",
                "Run 'hexdb native install' on the server's own machine.",
            )
        connection.exec_driver_sql(f"DROP EXTENSION IF EXISTS {NAME}")
        connection.exec_driver_sql(f"CREATE EXTENSION {NAME} VERSION '{compiler.version()}'")
        connection.exec_driver_sql(_REREAD_INDEXES)
        connection.exec_driver_sql(_REPLAN)


def disable(link: Link) -> None:
    """Go back to PL/pgSQL. The files stay, for other databases."""
    with link.transaction() as connection:
        _take_turn(connection)
        if _enabled_version(connection):
            _require_superuser(connection)
            connection.exec_driver_sql(f"DROP EXTENSION {NAME}")
            connection.exec_driver_sql(_REREAD_INDEXES)


def refresh(link: Link) -> None:
    """With each install of the schema: drop another release's kernels, and add these if we can.

    hexdb builds them unasked only into a PostgreSQL that it fetched itself.
    """
    with link.transaction() as connection:
        enabled = _enabled_version(connection)
        target = _installation(connection) if _is_superuser(connection) else None
    is_stale = enabled not in (None, compiler.version())
    if target is None:
        if is_stale:
            raise DatabaseError(
                f"{link.label} has {NAME} of another release, which only a superuser can replace.",
                "As one, run 'hexdb native install' or 'hexdb native disable'; then try again.",
            )
        return
    if is_stale:
        disable(link)
    is_ours = _was_fetched(target)
    if os.environ.get("HEXDB_NATIVE") != "0" and (is_ours or is_stale):
        try:
            if is_ours:
                compiler.install_files(target)
            enable(link)
        except DatabaseError as error:
            _say_once(f"Look-up and routing will run in PL/pgSQL, which is slower. {error}")


@cache
def _say_once(message: str) -> None:
    logger.warning(message)


def _was_fetched(target: Installation) -> bool:
    if sys.platform == "win32":
        return False
    return target.libraries.is_relative_to(Home(None, Account.for_server()).programs())


def _take_turn(connection: Connection) -> None:
    lock = "SELECT pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext(%s))"
    connection.exec_driver_sql(lock, (NAME,))


def _enabled_version(connection: Connection) -> str | None:
    query = "SELECT extversion FROM pg_catalog.pg_extension WHERE extname = %s"
    return connection.exec_driver_sql(query, (NAME,)).scalar()


def _is_available(connection: Connection) -> bool:
    query = (
        "SELECT true FROM pg_catalog.pg_available_extension_versions"
        " WHERE name = %s AND version = %s"
    )
    return bool(connection.exec_driver_sql(query, (NAME, compiler.version())).scalar())


def _installation(connection: Connection) -> Installation:
    rows = connection.exec_driver_sql("SELECT name, setting FROM pg_catalog.pg_config")
    return Installation.from_settings({row.name: row.setting for row in rows})


def _is_superuser(connection: Connection) -> bool:
    return connection.exec_driver_sql("SHOW is_superuser").scalar() == "on"


def _require_superuser(connection: Connection) -> None:
    if not _is_superuser(connection):
        raise DatabaseError(
            f"Only a superuser can add or remove {NAME}.",
            "Connect as one. On a managed server do without: the answers are the same.",
        )
