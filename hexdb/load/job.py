"""A load from end to end."""

import dataclasses
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from hexdb.db.connection import Link
from hexdb.db.names import check_name
from hexdb.errors import ConflictError, DatabaseError, InputError, warn_user
from hexdb.grid import Grid
from hexdb.load.blocks import BlockWriter
from hexdb.load.plan import Plan, choose_storage, make_plan
from hexdb.load.session import connect, working_on
from hexdb.load.srids import find_srid
from hexdb.load.workers import Workers
from hexdb.progress import Progress, counting, reporting
from hexdb.sources.open_files import closing_files
from hexdb.storage import cleanup, growth, locks, publish, staging
from hexdb.storage.maps import Storage
from hexdb.storage.parts import StoredParts
from hexdb.storage.session import Session
from hexdb.storage.staging import Build, Method
from hexdb.storage.summary import MAX_CELLS, has_heights
from hexdb.terrain.sampling import Terrain, is_same_terrain

PATIENCE_S = 120.0
"""How long a finished load waits for a lock before it gives up."""

Action = Literal["created", "unchanged", "updated", "grown", "replaced"]

_KEEPING: dict[Action, Method] = {"updated": "update", "grown": "grow"}


@dataclass(frozen=True)
class LoadReport:
    """What a load did."""

    name: str
    action: Action
    """`updated` is new terrain on the same parts, and `grown` a larger region that keeps what
    depends on the map. `replaced` is another grid or region."""
    cells: int
    parts_changed: int | None
    """For `updated`: the cells, edges and corners whose terrain differs."""
    spacing_m: float
    seconds: float


@closing_files()
def load_map(
    link: Link,
    name: str,
    grid: Grid | Mapping[str, Any] | None = None,
    *,
    elevation: Any = None,
    water: Any = None,
    sea_level: float = 0.0,
    crs: Any = None,
    z_scale: float | None = None,
    variable: str | int | None = None,
    region: Any = None,
    storage: Storage | None = None,
    replace: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    max_cells: int = MAX_CELLS,
    progress: Progress | bool | None = True,
) -> LoadReport:
    """Store a grid with its terrain as a map, whole or not at all. See docs/loading.md.

    It commits on connections of its own. Without `grid`, the spacing is chosen from the pixels.
    """
    started = time.monotonic()
    check_name("map", name)
    writers = Workers(workers, scheduler)
    terrain = Terrain(
        elevation, water=water, sea_level=sea_level, crs=crs, z_scale=z_scale, variable=variable
    )
    plan = make_plan(grid, terrain, region, choose_storage(link, name, storage), max_cells)

    with working_on(link, name) as session:
        cleanup.sweep(session)
        layout = plan.layout() | {"srid": find_srid(session, plan.grid.crs)}
        record = {"name": name} | layout | plan.details()
        stored = _stored(session, name)
        action = _choose_action(session, stored, plan, record, layout, replace=replace)
        changed = None
        border = StoredParts(session, name).border if action == "grown" else None
        if action != "unchanged":
            writers = writers.fitted(session, is_small=plan.is_small)
            with reporting(progress) as tell:
                changed = store(link, session, plan, record, stored, action, writers, tell)
        cells = _stored(session, name).cell_count
        for sentence in [] if border is None else growth.loose_ends(session, name, border):
            warn_user(sentence)
    seconds = round(time.monotonic() - started, 3)
    return LoadReport(name, action, cells, changed, plan.grid.spacing_m, seconds)


def _stored(session: Session, name: str) -> Any:
    return session.execute("SELECT * FROM hexdb.maps WHERE name = %s", (name,)).fetchone()


def _choose_action(
    session: Session,
    stored: Any,
    plan: Plan,
    record: publish.Record,
    layout: publish.Record,
    *,
    replace: bool,
) -> Action:
    if stored is None:
        return "created"
    if stored.storage != record["storage"]:
        raise ConflictError(
            f"The map '{stored.name}' exists, and is stored as {stored.storage}.",
            f"Copy it, with hexdb copy {stored.name} NAME --storage {record['storage']}"
            " (Database.copy in Python), or drop it first.",
        )
    differing = {column for column, wanted in layout.items() if getattr(stored, column) != wanted}
    if replace:
        if differing and not _grows(session, stored, plan, differing):
            return "replaced"
        if stored.terrain["elevation"] and not record["terrain"]["elevation"]:
            raise InputError(
                f"With no elevation given, '{stored.name}' would lose its terrain and turn flat.",
                "Give --elevation (elevation= in Python). For a flat map, drop this one first.",
            )
        return "grown" if differing else "updated"
    if not differing and is_same_terrain(stored.terrain, record["terrain"]):
        return "unchanged"
    difference = "another grid or region" if differing else "other terrain"
    raise ConflictError(
        f"The map '{stored.name}' exists, with {difference}.",
        "Add --replace (replace=True in Python), or choose another name.",
    )


def _grows(session: Session, stored: Any, plan: Plan, differing: set[str]) -> bool:
    """Whether there is work of users to keep. If it cannot be kept, the load is refused."""
    if not (dependents := publish.dependents(session, stored.name)):
        return False
    if differing != {"region"}:
        raise publish.in_use(stored.name, dependents)
    if lost := growth.cell_left_out(session, stored, plan.selection):
        place = "{:.7g}, {:.7g}".format(*plan.grid.center(lost))
        raise publish.in_use(stored.name, dependents, f"cells outside that region, as at {place}")
    return True


def store(
    link: Link,
    session: Session,
    plan: Plan,
    record: publish.Record,
    stored: Any,
    action: Action,
    writers: Workers,
    progress: Progress,
    finish: Callable[[], None] = lambda: None,
) -> int | None:
    """Write a plan's blocks and show them. `finish` runs in the transaction that does."""
    name, is_packed = record["name"], plan.storage == "packed"
    partition = (
        stored.partition if stored else None if is_packed else _spare_partition(session, name)
    )
    method: Method = _KEEPING.get(action, "refill" if partition else "attach")

    with staging.building(session, name, record["srid"], method, is_packed=is_packed) as build:
        earlier = locks.snapshots(session)
        batches = plan.batches()
        writer = BlockWriter(link, build, plan.grid, plan.selection, plan.terrain)
        with closing(writers.map(writer, batches, len(batches))) as steps:
            for _ in counting(steps, "write", len(batches), progress):
                pass
        record = record | {"cell_count": _verify(session, build, len(batches), stored)}
        if method == "attach" and not is_packed:
            meanwhile = locks.snapshots(session) - earlier
            staging.index(partial(connect, link), session, build, writers.index_threads, progress)
            # A snapshot taken between two blocks would show half of an attached table.
            if not locks.end_in_time(session, meanwhile, cleanup.PATIENCE_S):
                partition = publish.new_partitions(session, name, PATIENCE_S)
                build = dataclasses.replace(build, method="refill")
        progress("publish", 0, 1)

        def switch() -> int | None:
            changed = publish.publish(session, build, record, partition or build.number)
            finish()
            return changed

        changed = locks.in_turn(session, name, switch, PATIENCE_S)
    publish.tidy(session, None if is_packed else partition)
    progress("publish", 1, 1)
    return changed


def _spare_partition(session: Session, name: str) -> int | None:
    """The empty partitions that a new map must fill, if it cannot attach tables of its own."""
    with locks.waiting_at_most(session, PATIENCE_S, name):
        partition = cleanup.reusable_partition(session, name)
    if not partition and staging.is_published(session):
        return publish.new_partitions(session, name, PATIENCE_S)
    return partition


def _verify(session: Session, build: Build, batches: int, stored: Any) -> int:
    """Count the cells, and refuse a build that is incomplete, or would wipe out a map's heights."""
    written, cells, with_elevation = build.count(session)
    if written != batches:
        raise DatabaseError(
            f"Only {written:,} of {batches:,} batches of blocks reached the database.",
            "Nothing was changed. Check that every worker reaches the same server by this URL.",
        )
    if not with_elevation:
        cause = "the elevation has no data in its region"
        if stored and has_heights(session, build.name):
            raise InputError(
                f"'{build.name}' would lose all its heights: {cause}. Nothing was changed.",
                "Check the file and its coordinate system.",
            )
        warn_user(f"No cell of '{build.name}' has a height: {cause}.")
    return cells
