"""Listing, reading and dropping a map's layers."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from hexdb.db.connection import Link
from hexdb.db.queries.batches import BatchQueries, Integer, Integers
from hexdb.errors import InputError, NotFoundError
from hexdb.grid.arrays import Floats, Ints, OneOrMany
from hexdb.grid.ids import SLOTS, Kind
from hexdb.sources.times import Time, parse_time
from hexdb.storage.layer_values import read_slice


@dataclass(frozen=True)
class Layer:
    """A layer, as the catalog has it."""

    name: str
    kind: Kind
    classes: list[str] | None
    """For a layer made from text: the value n stands for `classes[n - 1]`."""
    times: list[datetime | None]
    """Its slices, the latest last. None is the timeless one."""
    sources: list[dict[str, Any]]
    options: dict[str, Any]
    updated_at: datetime
    value_unit: str | None = None

    def find_slice(self, time: Time | None) -> datetime | None:
        """The slice at a time; with none given, the latest."""
        if time is None:
            return self.times[-1] if self.times else None
        moment = parse_time(time)
        if moment not in self.times:
            times = [known.isoformat() for known in self.times if known]
            raise NotFoundError(
                f"The layer {self.name!r} has no slice at {moment.isoformat()}.",
                f"Its {len(times)} slice(s) run from {times[0]} to {times[-1]}."
                if times
                else "It is timeless: give no time.",
            )
        return moment

    def slice_as_of(self, time: Time) -> datetime | None:
        """The slice in force at a time: the last one at or before it, or else the timeless one."""
        moment = parse_time(time)
        earlier = [known for known in self.times if known is None or known <= moment]
        if self.times and not earlier:
            first = min(filter(None, self.times))
            raise NotFoundError(
                f"The layer {self.name!r} has no slice as early as {moment.isoformat()}.",
                f"Its first is at {first.isoformat()}.",
            )
        return earlier[-1] if earlier else None


class LayerValues(NamedTuple):
    parts: Ints
    values: Floats


class LayerQueries(BatchQueries):
    def layers(self) -> list[Layer]:
        """The map's layers, by name."""
        return [_layer(row) for row in self._rows("_describe_layers", None)]

    def layer(self, name: str) -> Layer:
        return _layer(*self._rows("_describe_layers", self._rows("_layer", name)[0].name))

    def layer_values(
        self, name: str, *, time: Time | None = None, as_of: Time | None = None
    ) -> LayerValues:
        """The IDs that have a value, in order, and their values.

        They are those of the slice at `time`, of the one in force `as_of` a time, or of the latest.
        """
        if time is not None and as_of is not None:
            raise InputError("time= and as_of= each choose a slice.", "Give only one of them.")
        with self.link.long_transaction("REPEATABLE READ") as connection:
            layer = LayerQueries(Link(connection), self.name).layer(name)
            moment = layer.find_slice(time) if as_of is None else layer.slice_as_of(as_of)
            return LayerValues(*read_slice(connection, self.name, name, moment))

    @overload
    def layer_value(self, name: str, part: Integer, *, at: Time | None = None) -> float | None: ...
    @overload
    def layer_value(self, name: str, part: ArrayLike, *, at: Time | None = None) -> Floats: ...
    def layer_value(self, name: str, part: Integers, *, at: Time | None = None) -> OneOrMany:
        """A part's value, in the slice in force at a time, or else in the latest.

        An array of parts gives an array, with NaN where there is none.
        """
        moment = None if at is None else parse_time(at)
        if not np.ndim(part):
            return self._value("layer_value", name, part, moment)
        batch = self._parts(self.layer(name).kind, part)
        in_force = self._value("_slice_at", name, moment)
        values = self._value("_values_of", name, in_force, batch.columns[0])
        return batch.give(np.array(values, float))

    def create_layer(
        self, name: str, *, kind: Kind = "cell", value_unit: str | None = None
    ) -> None:
        """Add an empty layer, to be filled by `ingest` or, unless the map is packed, by INSERT."""
        self._change("create_layer", name, kind, value_unit)

    def drop_layer(self, name: str, *, time: Time | None = None) -> None:
        """Remove a layer, or only its slice at a time."""
        if time is None:
            self._change("drop_layer", name)
        else:
            self._change("drop_slice", name, parse_time(time))


def _layer(row: Any) -> Layer:
    times = [time and time.astimezone(UTC) for time in row.times]
    return Layer(**{**row._asdict(), "times": times})


def parse_kind(kind: str) -> Kind:
    """A kind of part, in the singular or the plural."""
    for known in SLOTS:
        if kind in (known, f"{known}s"):
            return known
    raise InputError(f"There is no kind of part {kind!r}.", "Choose cell, edge or corner.")
