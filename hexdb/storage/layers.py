"""The database's side of an ingest: slices of a layer, within the caller's transaction."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from hexdb.errors import ConflictError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.storage.layer_blocks import BlockWriter
from hexdb.storage.layer_values import RowWriter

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

    Of a slice that is replaced, only what differs is written. So profiles are refreshed only
    where their inputs changed.
    """

    _values: RowWriter | BlockWriter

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
        key = self._connection, self._map, self._layer
        if self._run("SELECT hexdb._is_packed(%(map)s)").scalar_one():
            self._values = BlockWriter(*key, kind, self._old_times)
        else:
            self._values = RowWriter(*key, self._old_times)

    def write(self, time: datetime | None, parts: Ints, values: Floats) -> None:
        """Give a slice values for some parts, which follow in order those given it before."""
        self._values.write(time, parts, values)

    def finish(
        self,
        slices: Mapping[datetime | None, dict[str, Any]],
        dropped: Iterable[datetime | None],
        options: dict[str, Any],
    ) -> None:
        """Drop some slices, and record the new ones, each with its `files` and `values`."""
        self._values.flush()
        for time in self._old_times.intersection(slices):
            self._values.delete_rest(time)
        for time in (dropped := list(dropped)):
            self._run("SELECT hexdb._delete_slice(%(map)s, %(layer)s, %(time)s)", time=time)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        sources = [
            {"time": time and time.isoformat(), **facts, "options": options, "ingested_at": now}
            for time, facts in slices.items()
        ]
        gone = [time.isoformat() if time else "-infinity" for time in (*slices, *dropped)]
        self._run(_RECORD, sources=json.dumps(sources), gone=gone, options=json.dumps(options))

    def refresh_profiles(self) -> list[str]:
        return list(self._run("SELECT hexdb._refresh_profiles(%(map)s, %(layer)s)").scalars())

    def readers(self) -> set[str]:
        """The profiles that read the layer."""
        query = "SELECT name FROM hexdb.profiles WHERE map = %(map)s AND %(input)s = ANY (inputs)"
        return set(self._run(query, input=f"layers.{self._layer}").scalars())

    def update_views(self) -> None:
        """Do this last: a new column holds up readers."""
        self._run("SELECT hexdb._create_views(%(map)s)")

    def _run(self, statement: str, **parameters: object) -> Any:
        key = {"map": self._map, "layer": self._layer}
        return self._connection.exec_driver_sql(statement, key | parameters)
