"""The database's side of an ingest: one slice of one layer, within the caller's transaction."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import psycopg
from sqlalchemy import Connection

from hexdb.errors import ConflictError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import BLOCK_SHIFT, Kind
from hexdb.progress import Progress, counting
from hexdb.storage.copy import as_literal, copy_rows

_ROWS_PER_COPY = 100_000
_ROWS_WORTH_ANALYZING = 100_000
_REPLACE = "give --replace (replace=True in Python) to start it anew"

# A skip along the key, so that finding the blocks does not read their parts.
_BLOCKS = """
WITH RECURSIVE blocks (block) AS (
    SELECT min(id) >> {shift} FROM hexdb.{kind}s WHERE map = %(map)s
    UNION ALL
    SELECT (SELECT min(id) >> {shift} FROM hexdb.{kind}s
            WHERE map = %(map)s AND id >= (block + 1) << {shift})
    FROM blocks WHERE block IS NOT NULL
)
SELECT block << {shift} FROM blocks WHERE block IS NOT NULL
"""

_RECORD = """
UPDATE hexdb.layers SET
    sources = (SELECT jsonb_agg(source ORDER BY (source ->> 'time')::timestamptz NULLS FIRST)
               FROM jsonb_array_elements(sources || %(source)s::jsonb) source),
    options = %(options)s::jsonb,
    latest_time = greatest(latest_time, %(time)s::timestamptz),
    updated_at = now()
WHERE map = %(map)s AND name = %(layer)s
"""


class Existing(NamedTuple):
    """The layer before the ingest. One that did not exist is of cells, with no slices."""

    kind: Kind
    classes: list[str] | None
    has_other_slices: bool


class SliceStore:
    """Making one locks the layer against other ingests. With `alone`, its other slices go."""

    def __init__(
        self, connection: Connection, map: str, layer: str, time: datetime | None, *, alone: bool
    ) -> None:
        self._connection = connection
        self._key = {"map": map, "layer": layer, "time": time}
        self._is_new = bool(
            self._run(
                "INSERT INTO hexdb.layers (map, name) VALUES (%(map)s, %(layer)s)"
                " ON CONFLICT DO NOTHING"
            ).rowcount
        )
        where = "FROM hexdb.layers l WHERE map = %(map)s AND name = %(layer)s"
        kind, classes = self._run(f"SELECT kind, classes {where} FOR NO KEY UPDATE").one()
        times = self._run(f"SELECT hexdb._slices(l) {where}").scalar_one()
        self._doomed = [other for other in times if alone or other == time]
        others = [other for other in times if other not in self._doomed]
        self._kind: Kind = kind
        self.layer = Existing(kind, classes, bool(others))
        self.is_hidden = any(other and (time is None or other > time) for other in others)
        """Whether a later slice is the one that views and profiles read."""

    def prepare(self, kind: Kind, classes: list[str] | None) -> None:
        """Check that the new slice fits the layer, and clear the place for it."""
        name, before = self._key["layer"], self.layer
        self._run("SELECT hexdb._check_layer(%(layer)s, %(kind)s)", kind=kind)
        if before.has_other_slices and kind != before.kind:
            raise ConflictError(
                f"The layer {name!r} has slices for {before.kind}s, and this one is for {kind}s.",
                f"Choose another name, or {_REPLACE}.",
            )
        if before.has_other_slices and (classes is None) != (before.classes is None):
            held = "numbers" if before.classes is None else "classes of text"
            raise ConflictError(
                f"The other slices of the layer {name!r} hold {held}, and this one does not.",
                f"Choose another name or --field, or {_REPLACE}.",
            )
        if kind != before.kind and not self._is_new:
            self._run("SELECT hexdb._check_layer_unused(%(map)s, %(layer)s)")
        self._kind = kind
        self._run(
            "UPDATE hexdb.layers SET kind = %(kind)s, classes = %(classes)s"
            " WHERE map = %(map)s AND name = %(layer)s",
            kind=kind,
            classes=classes,
        )
        for time in self._doomed:
            self._run("SELECT hexdb._clear_slice(%(map)s, %(layer)s, %(time)s)", time=time)

    def blocks(self, near: Ints | None, progress: Progress) -> Iterator[Ints]:
        """The map's parts of the layer's kind, a block at a time; or those among some IDs."""
        table = f"hexdb.{self._kind}s WHERE map = %(map)s"
        if near is None:
            blocks = self._run(_BLOCKS.format(kind=self._kind, shift=BLOCK_SHIFT)).scalars().all()
            among = f"id >= %(of)s AND id < %(of)s::bigint + {1 << BLOCK_SHIFT}"
        else:
            near = np.unique(near)
            starts = range(0, len(near), _ROWS_PER_COPY)
            blocks = [as_literal(near[start : start + _ROWS_PER_COPY]) for start in starts]
            among = "id = ANY (%(of)s::bigint[])"
        for block in counting(blocks, "write", len(blocks), progress):
            query = f"SELECT string_agg(int8send(id), '') FROM {table} AND {among}"
            if found := self._run(query, of=block).scalar():
                yield np.sort(np.frombuffer(found, ">i8").astype(np.int64))

    def write(self, blocks: Iterable[tuple[Ints, Floats]]) -> None:
        waiting: list[tuple[Ints, Floats]] = []
        rows = 0
        for block in blocks:
            waiting.append(block)
            rows += len(block[0])
            if rows >= _ROWS_PER_COPY:
                self._copy(*map(np.concatenate, zip(*waiting, strict=True)))
                waiting, rows = [], 0
        if waiting:
            self._copy(*map(np.concatenate, zip(*waiting, strict=True)))

    def finish(self, files: list[dict[str, Any]], options: dict[str, Any], count: int) -> list[str]:
        """Record the slice, bring views and profiles up to date, and name those profiles."""
        time = self._key["time"]
        source = {
            "time": time.isoformat() if isinstance(time, datetime) else None,
            "files": files,
            "options": options,
            "values": count,
            "ingested_at": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        self._run(_RECORD, source=json.dumps([source]), options=json.dumps(options))
        if count >= _ROWS_WORTH_ANALYZING:
            self._run("ANALYZE (SKIP_LOCKED) hexdb.layer_values")
        refreshed = self._run("SELECT hexdb._refresh_profiles(%(map)s, %(layer)s)").scalars().all()
        self._run("SELECT hexdb._create_views(%(map)s)")  # last: a new column holds up readers
        return list(refreshed)

    def _copy(self, parts: Ints, values: Floats) -> None:
        driver, time = self._connection.connection.driver_connection, self._key["time"]
        if isinstance(driver, psycopg.Connection):
            moment = (
                np.datetime64(time.replace(tzinfo=None)) if isinstance(time, datetime) else None
            )
            columns: dict[str, Any] = {**self._key, "time": moment, "part": parts, "value": values}
            copy_rows(driver, "hexdb.layer_values", columns)
        else:  # the caller's own connection, through another driver
            self._run(
                "INSERT INTO hexdb.layer_values (map, layer, time, part, value)"
                " SELECT %(map)s, %(layer)s, %(time)s::timestamptz, *"
                " FROM unnest(%(parts)s::bigint[], %(values)s::float8[])",
                parts=as_literal(parts),
                values=as_literal(values),
            )

    def _run(self, statement: str, **parameters: object) -> Any:
        return self._connection.exec_driver_sql(statement, self._key | parameters)
