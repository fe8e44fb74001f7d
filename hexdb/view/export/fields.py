"""Values of a map's cells, on their way to other cells or to pixels."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from hexdb.db.queries.layers import Layer, LayerQueries
from hexdb.errors import InputError
from hexdb.grid import cover
from hexdb.grid.arguments import choice
from hexdb.grid.arrays import Floats, Ints, positions
from hexdb.sources.times import Time, parse_time
from hexdb.storage import reading
from hexdb.view.export.stream import Stream, choose_layers, unused

STATS = ("mean", "min", "max", "sum", "mode", "direction")

_COLUMN_STATS = {"elevation_min_m": "min", "elevation_max_m": "max", "area_m2": "sum"}


class CellField(NamedTuple):
    """A layer or a column of cells."""

    name: str
    stat: str
    """How several cells make one value: by default, as its own values were made."""
    classes: list[str] | None = None
    unit: str | None = None


def cell_field(stored: LayerQueries, name: str, time: datetime | None) -> CellField:
    """In the slice in force at a time, or in the latest."""
    if not stored._value("_is_cell_layer", name):
        unit = name.rpartition("_")[2]
        return CellField(
            name, _COLUMN_STATS.get(name, "mean"), None, unit if unit[0] == "m" else None
        )
    layer = stored.layer(name)
    own = "mode" if layer.classes is not None else _options_at(layer, time).get("stat")
    stat = "sum" if own == "count" else own if own in STATS else "mean"
    return CellField(name, stat, layer.classes, layer.value_unit)


def _options_at(layer: Layer, time: datetime | None) -> dict[str, Any]:
    """Each slice may have been made in its own way."""
    for source in reversed(layer.sources):
        if time is None or not source.get("time") or parse_time(source["time"]) <= time:
            return source.get("options", layer.options)
    return layer.options


def labels_of(codes: Floats, classes: list[str]) -> NDArray[np.object_]:
    """None where a value stands for no class."""
    labels = np.array([None, *classes], object)
    return labels[np.where(np.isin(codes, np.arange(len(labels))), codes, 0).astype(np.int64)]


class CellValues:
    """Some fields at one time, for all of a map's cells, those in a region, or some IDs."""

    def __init__(
        self,
        connection: Connection,
        stored: LayerQueries,
        names: str | Sequence[str] | None,
        stat: str | Mapping[str, str] | None,
        time: Time | None,
        region: Any,
        ids: Ints | None,
        given: Mapping[str, NDArray[Any]],
    ) -> None:
        """`given` are more fields, with a value for each of the `ids`, which are in order."""
        self.connection, self.stored, self.region, self.ids = connection, stored, region, ids
        if names is None and not given:
            names = [layer.name for layer in stored.layers() if layer.kind == "cell"]
            names = names or "elevation_m"
        self._names = list(dict.fromkeys([names] if isinstance(names, str) else names or ()))
        self._given = list(given.values())
        self._time = self._check_time(time)
        fields = [cell_field(stored, name, self._time) for name in self._names]
        fields += [
            CellField(unused(name, self._names), "mean" if values.dtype.kind == "f" else "mode")
            for name, values in given.items()
        ]
        self.fields = _with_stats(fields, stat)

    def cells(self) -> Iterator[Ints]:
        """In order, a batch at a time."""
        stream = Stream(self.connection, self.stored, "cell", [], None, self.region, self.ids)
        return stream.id_batches()

    def read(self, cells: Ints) -> Floats:
        """A row for each field: NaN where a cell has no value, or is not among those chosen."""
        is_chosen, values = reading.values(
            self.connection, self.stored.name, "cell", self._names, cells, as_of=self._time
        )
        if self.ids is not None:
            rows = positions(self.ids, cells)
            is_chosen &= rows >= 0
            values = np.vstack([values, *(column[rows] for column in self._given)])
        if self.region is not None:
            surface, asked = self.stored.grid.surface, cells[is_chosen]
            is_chosen[is_chosen] = cover.select(surface, self.region, asked, "overlap")
        return np.where(is_chosen, values, np.nan)

    def nothing(self, where: str) -> InputError:
        names = " or ".join(field.name for field in self.fields)
        return InputError(
            f"The map {self.stored.name!r} has no {names} {where}.",
            "Check the layers, and the region: a box is west, south, east, north.",
        )

    def _check_time(self, time: Time | None) -> datetime | None:
        if time is None:
            return None
        names = [layer.name for layer in self.stored.layers() if layer.name in self._names]
        for layer in choose_layers(self.stored, names, ["cell"], time):
            layer.find_slice(time if any(layer.times) else None)
        return parse_time(time)


def _with_stats(fields: list[CellField], stat: str | Mapping[str, str] | None) -> list[CellField]:
    names = [field.name for field in fields]
    if not names:
        raise InputError("There is no layer to write.", "Name one, or leave out layers=.")
    stats = dict.fromkeys(names, stat) if isinstance(stat, str) else dict(stat or {})
    for name, own in stats.items():
        choice("layer", name, names)
        choice("statistic", own, STATS)
        if own != "mode" and fields[names.index(name)].classes is not None:
            raise InputError(
                f"The layer {name!r} holds classes of text, which have no {own}.",
                "Leave it out, or give the others their own: --stat people=sum (a dict in Python).",
            )
    return [field._replace(stat=stats.get(field.name, field.stat)) for field in fields]
