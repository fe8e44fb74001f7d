"""Copying a map, or a region of it, with all that users have built on it."""

import time
from functools import partial
from typing import Any

from hexdb.db.connection import Link
from hexdb.db.names import check_name
from hexdb.errors import ConflictError, InputError
from hexdb.grid.arguments import whole_number
from hexdb.grid.ids import SLOTS
from hexdb.grid.regions import Selection
from hexdb.load.job import LoadReport, store
from hexdb.load.plan import Plan, check_size, choose_storage, select_region
from hexdb.load.session import connect, working_on
from hexdb.load.workers import Workers
from hexdb.progress import Progress, reporting
from hexdb.sources.open_files import closing_files
from hexdb.storage import cleanup
from hexdb.storage.maps import Storage, grid_of
from hexdb.storage.parts import StoredParts
from hexdb.storage.session import Session, value
from hexdb.storage.stored_terrain import SharedCells, StoredTerrain
from hexdb.storage.summary import MAX_CELLS

_OWN_COLUMNS = "cell_count", "loaded_at", "partition", "build"


@closing_files()
def copy_map(
    link: Link,
    source: str,
    name: str,
    *,
    region: Any = None,
    storage: Storage | None = None,
    max_cells: int = MAX_CELLS,
    progress: Progress | bool | None = True,
) -> LoadReport:
    """Make a new map out of a stored one, whole or not at all. See docs/packed.md."""
    started = time.monotonic()
    check_name("map", name)
    with working_on(link, name) as session, connect(link) as reader:
        if value(session, "SELECT true FROM hexdb.maps WHERE name = %s", name):
            raise ConflictError(
                f"The map '{name}' exists.", "Choose another name, or drop that map first."
            )
        cleanup.sweep(session)
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        parts = StoredParts(reader, source)
        original, grid = parts.record, grid_of(parts.record)
        storage = choose_storage(link, source, storage)
        selection: Selection = parts.cells
        if region is not None:
            selection = SharedCells(parts.cells, select_region(grid, region))
        check_size(selection, storage, whole_number("limit max_cells", max_cells))
        if not len(selection.blocks()):
            raise InputError(
                f"The region holds no cell of '{source}'.",
                f"Check it against the map's, which hexdb info {source} shows.",
            )
        plan = Plan(grid, selection, StoredTerrain(parts), storage)
        record = {key: each for key, each in original._asdict().items() if key not in _OWN_COLUMNS}
        record |= {"name": name, "region": plan.layout()["region"], "storage": storage}
        writers = Workers(1, None).fitted(session, is_small=True)
        finish = partial(_copy_work, session, original, name)
        with reporting(progress) as tell:
            store(link, session, plan, record, None, "created", writers, tell, finish)
        cells = value(session, "SELECT cell_count FROM hexdb.maps WHERE name = %s", name)
    seconds = round(time.monotonic() - started, 3)
    return LoadReport(name, "created", cells, None, grid.spacing_m, seconds)


def _copy_work(session: Session, original: Any, name: str) -> None:
    """In the transaction that shows the copy."""
    session.execute("SELECT hexdb._lock_map(%s)", (original.name,))
    if not value(session, "SELECT true FROM hexdb.maps WHERE build = %s", original.build):
        raise ConflictError(
            f"The map '{original.name}' was replaced or dropped during the copy.", "Copy it again."
        )
    parts = StoredParts(session, name)
    for kind in SLOTS:
        session.execute("SELECT hexdb._copy_added_columns(%s, %s, %s)", (original.name, name, kind))
        session.execute(
            "SELECT hexdb._copy_layers(%s, %s, %s, %s::bigint[])",
            (original.name, name, kind, parts.blocks(kind)),
        )
    session.execute("SELECT hexdb._copy_routing(%s, %s)", (original.name, name))
