"""Listing, reading and dropping a map's layers."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import numpy as np

from hexdb.db.queries.base import MapBase
from hexdb.errors import InputError, NotFoundError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import SLOTS, Kind

Time = str | date | np.datetime64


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


class LayerValues(NamedTuple):
    parts: Ints
    values: Floats


class LayerQueries(MapBase):
    def layers(self) -> list[Layer]:
        """The map's layers, by name."""
        return [_layer(row) for row in self._rows("_describe_layers", None)]

    def layer(self, name: str) -> Layer:
        return _layer(*self._rows("_describe_layers", self._rows("_layer", name)[0].name))

    def layer_values(self, name: str, *, time: Time | None = None) -> LayerValues:
        """The IDs that have a value, in order, and their values: of one slice, or the latest."""
        moment = self.layer(name).find_slice(time)
        with self.link.transaction() as connection:
            parts, values = connection.exec_driver_sql(
                "SELECT array_agg(part), array_agg(value) FROM hexdb.layer_values"
                f" WHERE map = %s AND layer = %s AND value IS NOT NULL AND {in_slice(moment)}",
                (self.name, name),
            ).one()
        parts = np.array(parts or [], dtype=np.int64)
        order = np.argsort(parts)
        return LayerValues(parts[order], np.array(values or [], dtype=np.float64)[order])

    def create_layer(self, name: str, *, kind: Kind = "cell") -> None:
        """Add an empty layer, to be filled by INSERT into `layer_values`."""
        self._rows("create_layer", name, kind)

    def drop_layer(self, name: str, *, time: Time | None = None) -> None:
        """Remove a layer, or only its slice at a time."""
        if time is None:
            self._rows("drop_layer", name)
        else:
            self._rows("drop_slice", name, parse_time(time))


def _layer(row: Any) -> Layer:
    times = [time and time.astimezone(UTC) for time in row.times]
    return Layer(**{**row._asdict(), "times": times})


def parse_kind(kind: str) -> Kind:
    """A kind of part, in the singular or the plural."""
    for known in SLOTS:
        if kind in (known, f"{known}s"):
            return known
    raise InputError(f"There is no kind of part {kind!r}.", "Choose cell, edge or corner.")


def parse_time(time: Time) -> datetime:
    """A moment in UTC, which is also the zone of one that names none."""
    try:
        text = str(
            time.astype("datetime64[us]") if isinstance(time, np.datetime64) else time
        ).strip()
        if text[:4].isdigit() and len(text) in (4, 7) and text[4:5] in ("", "-"):
            text = (text + "-01-01")[:10]  # a year or a month stands for its first day
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{time!r} is not a time in ISO 8601.",
            "Write the year first, as in 2024-03-01 or 2024-03-01T12:00+01:00.",
        ) from None


def in_slice(time: datetime | None) -> str:
    """The condition on `layer_values` for one slice, in a form that its index serves."""
    return "time IS NULL" if time is None else f"time = '{time.isoformat()}'"
