"""Making a finished build the map, in one transaction.

Partitions are never swapped: older snapshots would see no rows, and readers of other maps would
wait. ATTACH takes no lock that readers mind, and all else is ordinary DML.
"""

from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from hexdb.errors import ConflictError
from hexdb.storage.built_in_profiles import BUILT_IN
from hexdb.storage.cleanup import discard, sweep
from hexdb.storage.columns import COLUMNS, terrain_columns
from hexdb.storage.locks import MOMENT, in_turn
from hexdb.storage.packed_parts import count_changes
from hexdb.storage.parts import StoredParts
from hexdb.storage.session import PARTS, Session, column, value
from hexdb.storage.staging import Build

Record = dict[str, Any]
"""Columns of `hexdb.maps`."""

_PLAIN_COLUMNS = """
SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND attgenerated = ''
"""

# As autovacuum would judge it: whether the count of cells has changed by a tenth since ANALYZE.
_IS_OUTDATED = """
SELECT abs(sum(child.reltuples) - parent.reltuples) > parent.reltuples / 10
FROM pg_class parent
JOIN pg_inherits i ON i.inhparent = parent.oid JOIN pg_class child ON child.oid = i.inhrelid
WHERE parent.oid = 'hexdb.cells'::regclass GROUP BY parent.reltuples
"""

# For each view: take back what default privileges will give, then grant what it has now.
_GRANTS = """
SELECT format('SELECT hexdb._revoke_view_rights(%%L, NULL); ', target) || string_agg(
    format('GRANT %%s TO %%s %%s', privilege, grantee,
           CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), '; ')
FROM unnest('{cell, edge, corner}'::text[]) kind, hexdb._view(%s, kind) target,
     hexdb._view_rights(target)
GROUP BY target
"""


def dependents(session: Session, name: str) -> list[str]:
    return column(session, "SELECT hexdb._dependents(%s)", name)


def in_use(name: str, dependents: list[str], has: str = "another grid or region") -> ConflictError:
    """Under another grid the same IDs mean other places, and a smaller region lacks some."""
    return ConflictError(
        f"The map '{name}' has {has}, and these depend on it: {', '.join(dependents)}.",
        "Give the same grid and a region that holds all of the old one, or load under another "
        "name, or drop those first.",
    )


def new_partitions(session: Session, name: str, patience_s: float) -> int:
    """Attach empty partitions, for a build to refill, and return their number."""
    number = value(session, "SELECT nextval('hexdb.builds')")
    create = partial(session.execute, "SELECT hexdb._create_partitions(%s, %s)", (name, number))
    in_turn(session, name, create, patience_s)
    return number


def publish(session: Session, build: Build, record: Record, partition: int) -> int | None:
    """For new terrain on stored parts, return how many of them it changed. Call it in turn."""
    former = session.execute("SELECT * FROM hexdb.maps WHERE name = %s", (build.name,)).fetchone()
    changed = None
    if build.method in ("update", "grow"):
        if not former:
            raise ConflictError(
                f"The map '{build.name}' was deleted during the load.", "Load it again."
            )
        if not build.is_packed:
            changed = _update(session, build, partition)
        elif build.method == "update":
            changed = count_changes(StoredParts(session, build.name), build.number)
    elif build.method == "refill":
        if not build.is_packed:
            _hold(session, partition)
        if former and (found := dependents(session, build.name)):
            raise in_use(build.name, found)
        session.execute("SELECT hexdb._delete_parts(%s)", (partition,))
    elif not build.is_packed:
        _attach(session, build)
    # Before the rows, since a subscriber makes its partitions when this one arrives.
    _write_record(session, record | {"partition": partition, "build": build.number})
    if not build.is_packed:
        _complete(session, build, partition)
    if build.method == "grow":
        session.execute("SELECT hexdb._cut_roads_again(%s)", (build.name,))
    built_in = Jsonb(
        [
            profile._asdict() | {"min_rate": rate}
            for profile, rate in zip_longest(BUILT_IN, build.min_rates(session))
        ]
    )
    session.execute("SELECT hexdb._attach_graph(%s, %s)", (build.name, built_in))
    discard(session, build.number)
    # Last, since readers wait from here on.
    _create_views(session, build.name, anew=former is not None and former.srid != build.srid)
    return changed if build.method == "update" else None


def tidy(session: Session, reused_partition: int | None) -> None:
    """Bring statistics and BRIN up to date, and free replaced rows.

    Autovacuum would in time, but it never analyzes a parent table, by which joins are planned.
    """
    with suppress(psycopg.Error):  # the map is stored, whatever happens now
        only = "ONLY " if session.info.server_version >= 180000 else ""
        if reused_partition or value(session, _IS_OUTDATED):
            parents = ", ".join(f"{only}hexdb.{parts}" for parts in PARTS)
            session.execute(f"ANALYZE (SKIP_LOCKED) {parents}")
        session.execute(
            "ANALYZE (SKIP_LOCKED)"
            " hexdb.graph_blocks (build, block), hexdb.cost_blocks (build, profile, block)"
        )
        if reused_partition:
            sweep(session)
            tables = ", ".join(f"hexdb.{parts}_{reused_partition}" for parts in PARTS)
            session.execute(f"VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) {tables}")


def _attach(session: Session, build: Build) -> None:
    for parts in PARTS:
        table = build.table(parts)
        session.execute(
            f"ALTER TABLE hexdb.{parts} ATTACH PARTITION {table} FOR VALUES IN ('{build.name}')"
        )
        session.execute(f"ALTER TABLE {table} DROP CONSTRAINT one_map, RESET (autovacuum_enabled)")


def _update(session: Session, build: Build, partition: int) -> int:
    changed = 0
    for kind in COLUMNS:
        parts, columns = f"{kind}s", [column.name for column in terrain_columns(kind)]
        if (kind, build.method) == ("cell", "grow"):
            columns.append("is_border")
        old, new = (", ".join(f"{row}.{name}" for name in columns) for row in ("stored", "staged"))
        session.execute(f"ANALYZE {build.table(parts)} (id)")
        changed += session.execute(
            f"UPDATE hexdb.{parts}_{partition} stored SET ({', '.join(columns)}) = ROW({new})"
            f" FROM {build.table(parts)} staged"
            f" WHERE staged.id = stored.id AND ROW({old}) IS DISTINCT FROM ROW({new})"
        ).rowcount
    return changed


def _hold(session: Session, partition: int) -> None:
    # This holds up no reader or editor, and autovacuum makes way for it after a second.
    tables = ", ".join(f"hexdb.{parts}_{partition}" for parts in PARTS)
    session.execute(
        f"SET LOCAL lock_timeout = '3s'; LOCK {tables} IN SHARE UPDATE EXCLUSIVE MODE;"
        f" SET LOCAL lock_timeout = '{MOMENT}'"
    )


def _complete(session: Session, build: Build, partition: int) -> None:
    """Give the partitions the rows and the indexes that they still lack."""
    if build.method in ("grow", "refill"):
        _fill(session, build, partition)
    for statement in column(
        session, "SELECT hexdb._missing_indexes(%s, %s)", partition, build.srid
    ):
        session.execute(statement)


def _fill(session: Session, build: Build, partition: int) -> None:
    for parts in PARTS:
        columns = value(session, _PLAIN_COLUMNS, build.table(parts))
        table = f"hexdb.{parts}_{partition}"
        # The order keeps a block's rows together, as BRIN needs them.
        is_new = f"NOT EXISTS (SELECT FROM {table} s WHERE (s.map, s.id) = (staged.map, staged.id))"
        session.execute(
            f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {build.table(parts)} staged"
            + (f" WHERE {is_new} ORDER BY staged.ctid" if build.method == "grow" else "")
        )


def _write_record(session: Session, record: Record) -> None:
    names = ", ".join(record)
    values = [Jsonb(item) if isinstance(item, dict) else item for item in record.values()]
    slots = ", ".join(["%s"] * len(values))
    updated = session.execute(
        f"UPDATE hexdb.maps SET ({names}, loaded_at) = ({slots}, now()) WHERE name = %s",
        [*values, record["name"]],
    )
    if not updated.rowcount:
        session.execute(f"INSERT INTO hexdb.maps ({names}) VALUES ({slots})", values)


def _create_views(session: Session, name: str, *, anew: bool) -> None:
    """A view's column cannot change its type, so another SRID needs new views."""
    grants = []
    if anew:
        grants = column(session, _GRANTS, name)
        session.execute("SELECT hexdb._drop_views(%s)", (name,))
    session.execute("SELECT hexdb._create_views(%s)", (name,))
    for statement in grants:
        session.execute(statement)
