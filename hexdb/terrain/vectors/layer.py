"""A source's rows as one value per part, for each of several layers, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints, simple_parts
from hexdb.grid.ids import SLOT_KINDS, SLOTS, Kind, slot_of
from hexdb.progress import Progress, counting
from hexdb.sources.tables.places import Places
from hexdb.sources.tables.rows import Batch, Values
from hexdb.sources.tables.table import BadRow, Table
from hexdb.sources.tables.values import ValueReader
from hexdb.sources.times import as_datetime
from hexdb.terrain.parts import MapParts, Piece, Pieces
from hexdb.terrain.vectors.overlay import Meetings, Shapes, nearest_parts
from hexdb.terrain.vectors.tally import Tally

STATS = ("mean", "min", "max", "sum", "count", "mode", "fraction", "direction")
FIELDLESS_STATS = ("count", "fraction")

_SHAPES_PER_BLOCK = 200
_MOST_WAITING = 500_000


@dataclass
class VectorLayer:
    """One statistic of one field, and what became of the rows. Rows go by their numbers."""

    reader: ValueReader
    given_stat: str | None
    given_kind: Kind | None
    kind: Kind
    """If none is given, IDs tell their own."""
    heading: str | None = None
    has_ids: bool = False
    blank: int = 0
    bad: list[BadRow] = field(default_factory=list)
    outside: list[Ints] = field(default_factory=list)
    _tally: Tally | None = None

    @property
    def stat(self) -> str:
        usual = "mode" if self.reader.holds_text else "mean"
        return self.given_stat or ("count" if self.heading is None else usual)

    def add(self, met: Meetings, values: Floats, times: Ints | None) -> None:
        # Until a value is met, a column of blanks may yet turn out to hold text.
        if self._tally or not np.isnan(values).all():
            self._tally = self._tally or Tally(self.stat)
            self._tally.add(met, values, times)

    def take(self, index: int, last_part: int | None = None) -> Iterator[Piece]:
        taken = self._tally.take(last_part, self.reader.class_codes) if self._tally else ()
        for time, parts, values in taken:
            yield Piece(index, None if time is None else as_datetime(time), parts, values)


class _Features(NamedTuple):
    """Some rows, with each layer's values: NaN where it has no use for the row."""

    numbers: Ints
    times: Ints | None
    values: dict[int, Floats]

    def where(self, rows: Bools) -> "_Features":
        values = {index: own[rows] for index, own in self.values.items()}
        return _Features(
            self.numbers[rows], None if self.times is None else self.times[rows], values
        )

    @classmethod
    def join(cls, several: "Sequence[_Features]") -> "_Features":
        numbers, times, values = zip(*several, strict=True)
        return cls(
            np.concatenate(numbers),
            None if times[0] is None else np.concatenate(times),
            {index: np.concatenate([own[index] for own in values]) for index in values[0]},
        )


class _Group(NamedTuple):
    """Layers that can share the work of laying features over the map."""

    kind: Kind
    fraction: int | None
    """The only layer, if it is a fraction: that depends on which polygons it uses."""


class VectorLayers:
    """`add` each batch, and then take the `pieces`.

    The last batch's lines and polygons wait until then. So for a source of one batch, such as
    the outlines of countries, no more than a block of the map is ever in memory.
    """

    def __init__(self, layers: list[VectorLayer], grid: Grid, parts: MapParts) -> None:
        self.layers, self._grid, self._parts = layers, grid, parts
        self._waiting: dict[_Group, list[tuple[_Features, Places]]] = {}

    def add(self, batch: Batch) -> None:
        table, times = batch.table, None if batch.times is None else batch.times.view(np.int64)
        groups: dict[_Group, dict[int, Floats]] = {}
        for index, (layer, values) in enumerate(zip(self.layers, batch.values, strict=True)):
            layer.heading = table.headings.get(index, layer.heading)
            if not isinstance(batch.places, Places):
                _check_ids(layer, batch.places, values, table)
            layer.bad += values.sieve.bad
            layer.blank += int((values.sieve.is_good & np.isnan(values.numbers)).sum())
            group = _Group(layer.kind, index if layer.given_stat == "fraction" else None)
            used = np.where(values.sieve.is_good, values.numbers, np.nan)
            groups.setdefault(group, {})[index] = used
        for group, own in groups.items():
            is_used: Bools = np.logical_or.reduce([~np.isnan(each) for each in own.values()])
            if is_used.any():
                features = _Features(table.numbers, times, own).where(is_used)
                places = batch.places
                places = places.where(is_used) if isinstance(places, Places) else places[is_used]
                self._place(group, features, places)

    def pieces(self, progress: Progress) -> Pieces:
        tell: Progress = (lambda *_: None) if self._waiting else progress
        for group in list(self._waiting):
            for features, last_part in self._overlay(group, progress):
                if features.times is None:
                    for index in features.values:
                        yield from self.layers[index].take(index, last_part)
        for index, layer in counting(enumerate(self.layers), "write", len(self.layers), tell):
            yield from layer.take(index)

    def _place(self, group: _Group, features: _Features, places: Places | Ints) -> None:
        geometries = places.geometries if isinstance(places, Places) else None
        if group.fraction is not None and (
            group.kind != "cell"
            or geometries is None
            or min(shapely.get_dimensions(geometries)) < 2
        ):
            raise InputError(
                "A fraction is the share of a cell that polygons cover.",
                "Give only polygons, for a layer of cells; or choose another --stat.",
            )
        if not isinstance(places, Places):
            return self._add_points(group.kind, features, places, np.arange(len(places)))
        if geometries is None:
            ids, owners = nearest_parts(self._grid, group.kind, places.bounds[:, :2], places.crs)
            return self._add_points(group.kind, features, ids, owners)
        # A line that stays in one place, such as a moored ship's track, is a point.
        is_point = shapely.length(geometries) == 0
        if is_point.any():
            points, owners = simple_parts(shapely.extract_unique_points(geometries[is_point]))
            xy = shapely.get_coordinates(points)
            ids, placed = nearest_parts(self._grid, group.kind, xy, places.crs)
            self._add_points(group.kind, features.where(is_point), ids, owners[placed])
        if not is_point.all():
            if self._has_enough(group):
                for _ in self._overlay(group, lambda *_: None):
                    pass
            shapes = features.where(~is_point), places.where(~is_point)
            self._waiting.setdefault(group, []).append(shapes)
        return None

    def _has_enough(self, group: _Group) -> bool:
        """Whether the waiting shapes are worth a pass over the map. A fraction needs them all."""
        count = sum(len(features.numbers) for features, _ in self._waiting.get(group, []))
        enough = min(_SHAPES_PER_BLOCK * len(self._parts.blocks(group.kind)), _MOST_WAITING)
        return group.fraction is None and count >= max(enough, 1)

    def _add_points(self, kind: Kind, features: _Features, ids: Ints, owners: Ints) -> None:
        met = Meetings.of(ids, owners, 0, 1.0, 1 / np.bincount(owners)[owners])
        met = met.where(self._parts.has(kind, ids))
        self._tally(features, met)
        self._note_outside(features, np.bincount(met.feature, minlength=len(features.numbers)) > 0)

    def _overlay(self, group: _Group, progress: Progress) -> Iterator[tuple[_Features, int]]:
        """Tally the waiting shapes. After each block, yield them with the block's last part."""
        batches, places = zip(*self._waiting.pop(group), strict=True)
        features, joined = _Features.join(batches), Places.join(places)
        geometries, unite = joined.as_geometries(), group.fraction is not None
        each_time = [np.arange(len(geometries))]
        if unite and features.times is not None:
            each_time = [np.flatnonzero(features.times == t) for t in np.unique(features.times)]
        shapes = [
            Shapes(self._grid, group.kind, geometries[rows], joined.crs, rows, unite=unite)
            for rows in each_time
        ]
        is_met = np.zeros(len(geometries), dtype=bool)
        blocks = self._parts.blocks(group.kind)
        for block in counting(blocks, "write", len(blocks), progress):
            parts = self._parts.in_block(group.kind, block)
            for met in (met for some in shapes for met in some.meet(parts)):
                is_met[met.feature] = True
                self._tally(features, met)
            if len(parts):
                yield features, int(parts[-1])
        self._note_outside(features, is_met)

    def _tally(self, features: _Features, met: Meetings) -> None:
        for index, values in features.values.items():
            self.layers[index].add(met, values, features.times)

    def _note_outside(self, features: _Features, is_met: Bools) -> None:
        for index, values in features.values.items():
            self.layers[index].outside.append(features.numbers[~is_met & ~np.isnan(values)])


def _check_ids(layer: VectorLayer, ids: Ints, values: Values, table: Table) -> None:
    """Reject what is no ID of the layer's kind, which the first IDs settle if the user did not."""
    sieve, slots = values.sieve, slot_of(ids)
    sieve.reject(slots >= len(SLOT_KINDS), "{} is not an ID", table.columns["part"])
    used = slots[sieve.is_good & ~np.isnan(values.numbers)]
    if layer.given_kind is None and len(used):
        found = {SLOT_KINDS[slot] for slot in np.flatnonzero(np.bincount(used))}
        kinds = [k for k in SLOTS if k in found or (layer.has_ids and k == layer.kind)]
        if len(kinds) > 1:
            raise InputError(
                f"{table.name} mixes the IDs of {'s and '.join(kinds)}s.",
                "A layer is for one kind of part: make one for each. If these are not hexdb's IDs, "
                "give the rows coordinates.",
            )
        layer.kind, layer.has_ids = kinds[0], True
    if layer.given_kind or layer.has_ids:
        sieve.reject(~np.isin(slots, SLOTS[layer.kind]), f"{{}} is no {layer.kind}'s ID", ids)
