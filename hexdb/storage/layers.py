"""The database's side of an ingest: slices of a layer, within the caller's transaction."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from hexdb.errors import ConflictError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.sources.times import Times, as_numpy
from hexdb.storage.copy import as_literal
from hexdb.storage.layer_values import in_slice, read_values, write_values

_ROWS_PER_COPY = 100_000
_ROWS_WORTH_ANALYZING = 100_000
_REPLACE = "give --replace (replace=True in Python) to start it anew"
_LAYER = "map = %(map)s AND name = %(layer)s"

_RECORD = f"""
UPDATE hexdb.layers SET
    (sources, latest_time) = (
        SELECT coalesce(jsonb_agg(source ORDER BY time NULLS FIRST), '[]'), max(time)
        FROM (SELECT jsonb_array_elements(sources), false
              UNION ALL SELECT jsonb_array_elements(%(sources)s::jsonb), true) s (source, is_new),
            LATERAL (SELECT (source ->> 'time')::timestamptz) slice (time)
        WHERE is_new OR coalesce(time, '-infinity') <> ALL (%(gone)s::timestamptz[])),
    options = %(options)s::jsonb,
    updated_at = now()
WHERE {_LAYER}
"""


class Existing(NamedTuple):
    """The layer before the ingest. One that did not exist is of cells, with no slices."""

    kind: Kind
    classes: list[str] | None
    value_unit: str | None
    times: list[datetime | None]


class LayerWriter:
    """Making one creates the layer if need be, and locks it against other ingests.

    Of a slice that is replaced, only the rows that differ are written. So profiles are
    refreshed only where their inputs changed.
    """

    def __init__(self, connection: Connection, map: str, layer: str) -> None:
        self._connection, self._map, self._layer = connection, map, layer
        self._is_new = bool(
            self._run(
                "INSERT INTO hexdb.layers (map, name) VALUES (%(map)s, %(layer)s)"
                " ON CONFLICT DO NOTHING"
            ).rowcount
        )
        where = f"FROM hexdb.layers l WHERE {_LAYER}"
        record = self._run(f"SELECT kind, classes, value_unit {where} FOR NO KEY UPDATE").one()
        times = self._run(f"SELECT hexdb._slices(l) {where}").scalar_one()
        self.existing = Existing._make([*record, [t and t.astimezone(UTC) for t in times]])
        self._old_times = set(self.existing.times)
        self._last_parts: dict[datetime | None, int] = {}
        self._waiting: list[tuple[Times, Ints, Floats]] = []
        self._waiting_rows = self._copied_rows = 0

    def prepare(
        self, kind: Kind, classes: list[str] | None, value_unit: str | None, *, keeps_others: bool
    ) -> None:
        """Check that the new slices fit the layer, if it keeps others."""
        name, before = self._layer, self.existing
        self._run("SELECT hexdb._check_layer(%(layer)s, %(kind)s)", kind=kind)
        if keeps_others and kind != before.kind:
            raise ConflictError(
                f"The layer {name!r} has slices for {before.kind}s, and this one is for {kind}s.",
                f"Choose another name, or {_REPLACE}.",
            )
        if keeps_others and (classes is None) != (before.classes is None):
            held = "numbers" if before.classes is None else "classes of text"
            raise ConflictError(
                f"The other slices of the layer {name!r} hold {held}, and this one does not.",
                f"Choose another name or --field, or {_REPLACE}.",
            )
        if keeps_others and before.value_unit not in (None, value_unit):
            raise ConflictError(
                f"The other slices of the layer {name!r} are in {before.value_unit!r}, "
                f"and this one is in {value_unit!r}.",
                f"Give --value-unit (value_unit= in Python) {before.value_unit!r}, or {_REPLACE}.",
            )
        if kind != before.kind and not self._is_new:
            self._run("SELECT hexdb._check_layer_unused(%(map)s, %(layer)s)")
        self._run(
            "UPDATE hexdb.layers SET kind = %(kind)s, classes = %(classes)s, value_unit = %(unit)s"
            f" WHERE {_LAYER}",
            kind=kind,
            classes=classes,
            unit=value_unit,
        )

    def write(self, time: datetime | None, parts: Ints, values: Floats) -> None:
        """Give a slice values for some parts, which follow in order those given it before."""
        after, self._last_parts[time] = self._last_parts.get(time), int(parts[-1])
        if time in self._old_times:
            is_new = self._delete_others(time, after, parts, values)
            parts, values = parts[is_new], values[is_new]
        moment = np.datetime64("NaT", "us") if time is None else as_numpy(time)
        self._waiting.append((np.full(len(parts), moment), parts, values))
        self._waiting_rows += len(parts)
        if self._waiting_rows >= _ROWS_PER_COPY:
            self._flush()

    def finish(
        self,
        slices: Mapping[datetime | None, dict[str, Any]],
        dropped: Iterable[datetime | None],
        options: dict[str, Any],
    ) -> None:
        """Drop some slices, and record the new ones, each with its `files` and `values`."""
        self._flush()
        for time in self._old_times.intersection(slices):
            self._delete(time, self._last_parts.get(time))
        for time in (dropped := list(dropped)):
            self._delete(time, None)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        sources = [
            {"time": time and time.isoformat(), **facts, "options": options, "ingested_at": now}
            for time, facts in slices.items()
        ]
        gone = [time.isoformat() if time else "-infinity" for time in (*slices, *dropped)]
        self._run(_RECORD, sources=json.dumps(sources), gone=gone, options=json.dumps(options))
        if self._copied_rows >= _ROWS_WORTH_ANALYZING:
            self._run("ANALYZE (SKIP_LOCKED) hexdb.layer_values")

    def refresh_profiles(self) -> list[str]:
        return list(self._run("SELECT hexdb._refresh_profiles(%(map)s, %(layer)s)").scalars())

    def readers(self) -> set[str]:
        """The profiles that read the layer."""
        query = "SELECT name FROM hexdb.profiles WHERE map = %(map)s AND %(input)s = ANY (inputs)"
        return set(self._run(query, input=f"layers.{self._layer}").scalars())

    def update_views(self) -> None:
        """Do this last: a new column holds up readers."""
        self._run("SELECT hexdb._create_views(%(map)s)")

    def _delete_others(
        self, time: datetime | None, after: int | None, parts: Ints, values: Floats
    ) -> Any:
        """Up to the last of these parts, delete the rows that differ. Returns which are lacking."""
        is_lacking = np.ones(len(parts), dtype=bool)
        while True:
            rows = f"{self._rows(time, after)} AND part <= {parts[-1]}"
            old_parts, old_values = read_values(self._connection, rows, _ROWS_PER_COPY)
            place = parts.searchsorted(old_parts)
            is_same = (parts[place] == old_parts) & (values[place] == old_values)
            is_lacking[place[is_same]] = False
            if not is_same.all():
                differing = as_literal(old_parts[~is_same])
                among = " AND part = ANY (%(parts)s::bigint[])" if is_same.any() else ""
                self._run(f"DELETE FROM {rows} AND part <= {old_parts[-1]}{among}", parts=differing)
            if len(old_parts) < _ROWS_PER_COPY:
                return is_lacking
            after = int(old_parts[-1])

    def _delete(self, time: datetime | None, after: int | None) -> None:
        self._run(f"DELETE FROM {self._rows(time, after)}")

    def _rows(self, time: datetime | None, after: int | None) -> str:
        rows = in_slice(self._map, self._layer, time)
        return rows if after is None else f"{rows} AND part > {after}"

    def _flush(self) -> None:
        if self._waiting_rows:
            times, parts, values = map(np.concatenate, zip(*self._waiting, strict=True))
            write_values(self._connection, self._map, self._layer, times, parts, values)
        self._copied_rows += self._waiting_rows
        self._waiting, self._waiting_rows = [], 0

    def _run(self, statement: str, **parameters: object) -> Any:
        key = {"map": self._map, "layer": self._layer}
        return self._connection.exec_driver_sql(statement, key | parameters)
