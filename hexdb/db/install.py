"""Installing and upgrading the schema: Alembic's revisions, then the functions in sql/.

One transaction does it all, and ends by recording the release. Functions are replaced in place,
so users' views and indexes on them stay, and running queries go on. migrations/tools.sql deals with
those that have gone from sql/, or whose arguments have changed.
"""

import hashlib
import io
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

import hexdb
from hexdb.db.connection import Link
from hexdb.errors import DatabaseError, InputError, NotFoundError

if TYPE_CHECKING:
    from alembic.config import Config

PACKAGE = Path(hexdb.__file__).parent
ROOT = PACKAGE if (PACKAGE / "sql").is_dir() else PACKAGE.parent  # a wheel, or a checkout
VERSION_TABLE = "schema_revision"
SETTINGS = "search_path", "check_function_bodies", "client_min_messages", "lock_timeout"
FUNCTION_HEADER = re.compile(r"^CREATE OR REPLACE FUNCTION hexdb\.(.*?)\sLANGUAGE\s", re.S | re.M)


class Release(NamedTuple):
    """hexdb's version, its last revision, and a checksum of its SQL."""

    version: str
    revision: str
    checksum: str

    def is_newer_than(self, other: "Release") -> bool:
        return self.revision > other.revision or _numbers(self.version) > _numbers(other.version)


@cache
def this_release() -> Release:
    kernels = sorted(p for p in ROOT.glob("sql/native/**/*") if p.suffix in (".c", ".h", ".sql"))
    sources = "".join([*_function_scripts(), *map(_read, kernels)])
    checksum = hashlib.sha256(sources.encode()).hexdigest()[:16]
    return Release(hexdb.__version__, _revisions()[-1], checksum)


def installed_release(link: Link) -> Release | None:
    exists = "SELECT pg_catalog.to_regprocedure('hexdb._release()') IS NOT NULL"
    with link.transaction() as connection:
        if not connection.exec_driver_sql(exists).scalar():
            return None
        return Release(*connection.exec_driver_sql("SELECT * FROM hexdb._release()").one())


def is_installed(link: Link) -> bool:
    """Whether hexdb is in the database. Refuses any release but this one."""
    if (found := installed_release(link)) is None:
        return False
    _refuse_newer(link, found)
    if found != (ours := this_release()):
        which = "an earlier release" if ours.is_newer_than(found) else "another build"
        raise DatabaseError(
            f"The schema in {link.label} is from {which} of hexdb ({found.version}).",
            "Run 'hexdb init' to install this one's; your data stays.",
        )
    return True


def require(link: Link) -> None:
    """Refuse a database that does not hold this release."""
    if not is_installed(link):
        raise NotFoundError(
            f"There are no maps in {link.label}: hexdb is not installed there.",
            "Load one with 'hexdb load' or 'hexdb demo', or run 'hexdb init'.",
        )


def install(link: Link) -> None:
    """Install the schema, or upgrade it."""
    from alembic import command

    with link.transaction() as connection:
        settings = {name: connection.exec_driver_sql(f"SHOW {name}").scalar() for name in SETTINGS}
        _run(connection, _read(ROOT / "migrations/prepare.sql"))
        if found := installed_release(Link(connection)):
            _refuse_newer(link, found)
            _run(connection, _lock_script(found.revision))
        _run(connection, _read(ROOT / "migrations/tools.sql"))
        config = _alembic_config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        for script in _after_revisions(is_upgrade=found is not None):
            _run(connection, script)
        for setting in settings.items():  # the transaction may be the caller's, and go on
            connection.exec_driver_sql("SELECT pg_catalog.set_config(%s, %s, true)", setting)


def script(since: str | None = None) -> str:
    """What `install` does, as SQL: for a new database, or for one at the revision `since`."""
    from alembic import command

    if since is not None and since not in _revisions():
        raise InputError(
            f"This hexdb knows no revision {since!r}.",
            f"Give the one that 'TABLE hexdb.{VERSION_TABLE}' shows, or upgrade hexdb.",
        )
    config = _alembic_config()
    config.output_buffer = tables = io.StringIO()
    command.upgrade(config, f"{since or 'base'}:head", sql=True)
    parts = [
        f"-- hexdb {hexdb.__version__}. Run this as the role that is to own the maps.\nBEGIN;\n",
        _read(ROOT / "migrations/prepare.sql"),
        _guard_script(since),
        _lock_script(since) if since else "",
        _read(ROOT / "migrations/tools.sql"),
        tables.getvalue(),
        *_after_revisions(is_upgrade=since is not None),
        "COMMIT;\n",
    ]
    return "\n".join(parts)


def _refuse_newer(link: Link, found: Release) -> None:
    if found.is_newer_than(ours := this_release()):
        raise DatabaseError(
            f"The schema in {link.label} is from hexdb {found.version} (revision "
            f"{found.revision}), which is newer than this {ours.version} ({ours.revision}).",
            "Upgrade the hexdb package.",
        )


def _guard_script(since: str | None) -> str:
    return f"""DO $$
DECLARE
    revision text;
BEGIN
    IF to_regclass('hexdb.{VERSION_TABLE}') IS NOT NULL THEN
        SELECT version_num INTO revision FROM hexdb.{VERSION_TABLE};
    END IF;
    IF coalesce(revision, '') <> '{since or ""}' THEN
        RAISE 'This script is for another revision of hexdb''s schema.' USING
            HINT = 'Make one with: hexdb init --sql' || coalesce(' --since ' || revision, '');
    END IF;
END $$;
"""


def _lock_script(revision: str) -> str:
    mode = "SHARE ROW EXCLUSIVE" if revision == _revisions()[-1] else "ACCESS EXCLUSIVE"
    return _read(ROOT / "migrations/lock.sql").format(mode=mode)


def _after_revisions(*, is_upgrade: bool) -> list[str]:
    scripts = _function_scripts()
    if is_upgrade:
        declarations = "".join(
            f"CREATE FUNCTION _hexdb_install.{header} LANGUAGE plpgsql AS '';\n"
            for header in FUNCTION_HEADER.findall("".join(scripts))
        )
        scripts = [
            f"{declarations}DO 'BEGIN PERFORM _hexdb_install.rename_outdated_functions(); END';\n",
            *scripts,
            "DO 'BEGIN PERFORM _hexdb_install.drop_outdated_functions(); END';\n",
        ]
    return [*scripts, _release_script(), "DROP SCHEMA _hexdb_install CASCADE;\n"]


def _release_script() -> str:
    values = ", ".join(f"'{value}'" for value in this_release())
    return (
        "CREATE OR REPLACE FUNCTION hexdb._release(OUT version text, OUT revision text, "
        f"OUT checksum text)\nLANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT {values} $$;\n"
    )


def _function_scripts() -> list[str]:
    return [_read(path) for path in sorted(ROOT.glob("sql/[0-9]*/**/*.sql"))]


def _revisions() -> list[str]:
    # Read from the file names, so that checking a database need not load Alembic.
    return sorted(path.name[:4] for path in ROOT.glob("migrations/versions/[0-9]*.py"))


def _alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(ROOT / "migrations").replace("%", "%%"))
    return config


def _run(connection: Connection, script: str) -> None:
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
