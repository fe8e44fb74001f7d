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
from hexdb.storage.locks import try_lock
from hexdb.storage.session import PARTS, Session, column, configure, log, value

Method = Literal["attach", "update", "grow", "refill"]
"""How a build becomes the map: its tables are attached as new partitions, or its terrain updates
the stored rows, or it also adds the rows of a larger region, or its rows take the place of those
in the stored partitions. A packed map has no partitions: only what is kept then differs."""

_PUBLICATIONS = """
SELECT pubname, pubviaroot FROM pg_publication JOIN pg_publication_tables USING (pubname)
WHERE schemaname = 'hexdb' AND tablename = 'maps'
"""


@dataclass(frozen=True)
class Build:
    name: str
    number: int
    srid: int
    method: Method
    is_packed: bool

    def table(self, parts: str) -> str:
        return f"hexdb.{parts}_{self.number}"

    @property
    def written_blocks(self) -> str:
        """A table with a row for each batch, by its first block."""
        return self.table("blocks")

    def count(self, session: Session) -> tuple[int, int, int]:
        """The batches written so far, their cells, and how many of those have a height."""
        return session.execute(
            "SELECT count(*), sum(cells) AS cells, sum(cells_with_elevation) AS with_elevation"
            f" FROM {self.written_blocks}"
        ).fetchall()[0]

    def min_rates(self, session: Session) -> list[float | None]:
        """Of the built-in profiles, in their order. Only a packed map's are noted here."""
        return column(
            session,
            f"SELECT min(nullif(min_rates[n], 'NaN')) FROM {self.written_blocks},"
            " generate_subscripts(min_rates, 1) n GROUP BY n ORDER BY n",
        )


@contextmanager
def building(
    session: Session, name: str, srid: int, method: Method, *, is_packed: bool
) -> Iterator[Build]:
    """Make a build's tables, and remove them if it fails."""
    build = Build(name, value(session, "SELECT nextval('hexdb.builds')"), srid, method, is_packed)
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
    options = "WITH (autovacuum_enabled = false)"
    session.execute(
        f"CREATE UNLOGGED TABLE {build.written_blocks}"
        " (block bigint PRIMARY KEY, cells integer, cells_with_elevation integer,"
        f" min_rates double precision[]) {options}"
    )
    if build.is_packed:
        return
    for kind in COLUMNS:
        parts = f"{kind}s"
        table = build.table(parts)
        # Users may have added columns of their own.
        like = f"LIKE hexdb.{parts} INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS"
        if build.method == "attach":
            # The check spares ATTACH a scan. A valid name is safe as a literal.
            one_map = f"CONSTRAINT one_map CHECK (map = '{build.name}')"
            session.execute(f"CREATE TABLE {table} ({like}, {one_map}) {options}")
        elif build.method != "update":
            session.execute(f"CREATE UNLOGGED TABLE {table} ({like}) {options}")
        else:
            terrain = ", ".join(column.name for column in terrain_columns(kind))
            session.execute(
                f"CREATE UNLOGGED TABLE {table} {options} AS"
                f" SELECT id, {terrain} FROM hexdb.{parts} WITH NO DATA"
            )


def is_published(session: Session) -> bool:
    """Subscribers know nothing of tables built out of sight: they need rows in the map's own."""
    publications = session.execute(_PUBLICATIONS).fetchall()
    for name, is_via_root in publications:
        if not is_via_root:
            log.warning(
                "After this load, subscribers to '%s' need REFRESH PUBLICATION.",
                name,
            )
    return bool(publications)


def index(
    connect: Callable[[], Session], session: Session, build: Build, threads: int, progress: Progress
) -> None:
    """Index and analyze the tables that are to be attached."""
    tables = [build.table(parts) for parts in PARTS]
    statements = column(session, "SELECT hexdb._missing_indexes(%s, %s)", build.number, build.srid)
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
