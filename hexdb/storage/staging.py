"""A build: the tables that one load fills, out of readers' sight."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Literal

import psycopg

from hexdb.progress import Progress, counting
from hexdb.storage.cleanup import discard
from hexdb.storage.columns import COLUMNS, terrain_columns
from hexdb.storage.session import PARTS, Session, configure, try_lock, value

Method = Literal["attach", "update", "refill"]
"""How a build becomes the map: its tables are attached as new partitions, or its terrain updates
the stored rows, or its rows take the place of those in the stored partitions."""

# PostgreSQL 17 builds BRIN in parallel, as on a restore, and crashes if PostGIS cannot merge boxes.
_IS_BRIN_SAFE = """
SELECT current_setting('server_version_num')::integer < 170000 OR EXISTS (
    SELECT FROM pg_opclass JOIN pg_amproc ON amprocfamily = opcfamily
    WHERE opcname = 'brin_geometry_inclusion_ops_2d' AND amprocnum = 11)
"""


@dataclass(frozen=True)
class Build:
    name: str
    number: int
    srid: int
    method: Method

    def table(self, parts: str) -> str:
        return f"hexdb.{parts}_{self.number}"

    @property
    def ledger(self) -> str:
        """A row for each block that is written."""
        return self.table("blocks")

    def count(self, session: Session) -> tuple[int, int, int]:
        """The blocks written so far, their cells, and how many of those have a height."""
        return session.execute(
            "SELECT count(*), sum(cells) AS cells, sum(cells_with_elevation) AS with_elevation"
            f" FROM {self.ledger}"
        ).fetchall()[0]


@contextmanager
def building(session: Session, name: str, srid: int, method: Method) -> Iterator[Build]:
    """Make a build's tables, and remove them if it fails."""
    build = Build(name, value(session, "SELECT nextval('hexdb.builds')"), srid, method)
    try_lock(session, build.number)  # a new number is always free
    try:
        with session.transaction():
            _create_tables(session, build)
        yield build
    except BaseException:
        with suppress(psycopg.Error):  # if the server is gone, the next run sweeps up
            discard(session, build.number)
        raise


def _create_tables(session: Session, build: Build) -> None:
    session.execute(
        f"CREATE TABLE {build.ledger}"
        " (block bigint PRIMARY KEY, cells integer, cells_with_elevation integer)"
    )
    for kind in COLUMNS:
        parts = f"{kind}s"
        table, options = build.table(parts), "WITH (autovacuum_enabled = false)"
        # Users may have added columns of their own.
        like = f"LIKE hexdb.{parts} INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS"
        if build.method == "attach":
            # The check spares ATTACH a scan. A valid name is safe as a literal.
            one_map = f"CONSTRAINT one_map CHECK (map = '{build.name}')"
            session.execute(f"CREATE TABLE {table} ({like}, {one_map}) {options}")
        elif build.method == "refill":
            session.execute(f"CREATE UNLOGGED TABLE {table} ({like}) {options}")
        else:
            terrain = ", ".join(column.name for column in terrain_columns(kind))
            session.execute(
                f"CREATE UNLOGGED TABLE {table} {options} AS"
                f" SELECT id, {terrain} FROM hexdb.{parts} WITH NO DATA"
            )


def spatial_indexes(session: Session, partition: int, srid: int) -> dict[str, str]:
    """The statement that makes each index, by name. Those named by the SRID serve the views.

    Edges and corners lie on disk in compact patches, so BRIN finds them in a hundredth of the
    space that GiST would take.
    """
    definitions = {}
    is_brin_safe = value(session, _IS_BRIN_SAFE)
    for parts in PARTS:
        in_view = value(session, "SELECT hexdb._view_geometry_sql(%s, %s)", parts[:-1], srid)
        if parts == "cells" or not is_brin_safe:
            definitions[parts, "geom"] = "gist (geom)"
            definitions[parts, f"srid_{srid}"] = f"gist (({in_view}))"
        else:
            definitions[parts, f"srid_{srid}"] = (
                f"brin (geom, ({in_view})) WITH (pages_per_range = 8)"
            )
    return {
        (name := f"{parts}_{partition}_{role}"): (
            f"CREATE INDEX IF NOT EXISTS {name} ON hexdb.{parts}_{partition} USING {definition}"
        )
        for (parts, role), definition in definitions.items()
    }


def index(
    connect: Callable[[], Session], session: Session, build: Build, threads: int, progress: Progress
) -> None:
    """Index and analyze the tables that are to be attached."""
    tables = [build.table(parts) for parts in PARTS]
    statements = list(spatial_indexes(session, build.number, build.srid).values())
    statements += [
        f"CREATE UNIQUE INDEX {parts}_{build.number}_pkey ON {build.table(parts)} (map, id)"
        for parts in PARTS
    ]
    _run_together(connect, statements, threads, progress)
    for parts, table in zip(PARTS, tables, strict=True):
        session.execute(
            f"ALTER TABLE {table} ADD PRIMARY KEY USING INDEX {parts}_{build.number}_pkey"
        )
        session.execute(f"ANALYZE {table}")


def _run_together(
    connect: Callable[[], Session], statements: list[str], threads: int, progress: Progress
) -> None:
    idle = SimpleQueue[Session]()

    def run(statement: str) -> None:
        session = idle.get()
        try:
            session.execute(statement)
        finally:
            idle.put(session)

    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(connect())) for _ in range(threads)]
        for session in sessions:
            configure(session, synchronous_commit="off")
            idle.put(session)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        futures = [pool.submit(run, statement) for statement in statements]
        try:
            for future in counting(as_completed(futures), "index", len(futures), progress):
                future.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for session in sessions:
                with suppress(psycopg.Error):
                    session.cancel_safe()
            raise
