"""One statistic for each part and time, gathered from any number of batches.

Memory follows the parts that get a value, and not the rows that give it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Floats, Ints
from hexdb.terrain.groups import best, changes, direction, divide, ranks
from hexdb.terrain.vectors.overlay import Meetings

Columns = dict[str, NDArray[Any]]

_KEYS = ("time", "part", "dimension", "class")
_SUMS = dict.fromkeys(("total", "weight", "east", "north"), np.add)
_MERGES = _SUMS | {"lowest": np.minimum, "highest": np.maximum}
_FEW_ROWS = 500_000


class Tally:
    def __init__(self, stat: str) -> None:
        self._stat = stat
        self._merged: Columns = {}
        self._waiting: list[Columns] = []

    def add(self, met: Meetings, values: Floats, times: Ints | None) -> None:
        """`values` and `times` have an item for each feature. A NaN value leaves it out."""
        met = met.where(~np.isnan(values[met.feature]))
        if not len(met.part):
            return
        if (
            self._stat == "count" and ((met.share != 1) | (met.dimension > 0)).any()
        ):  # several pieces in a part count once
            met = met.where(np.unique([met.part, met.feature], axis=1, return_index=True)[1])
        keys = {"part": met.part} | ({} if times is None else {"time": times[met.feature]})
        with np.errstate(over="ignore"):
            self._waiting.append(keys | self._measures(met, values[met.feature]))
        if sum(map(_length, self._waiting)) > max(_FEW_ROWS, _length(self._merged)):
            self._merge()

    def take(
        self, last_part: int | None = None, class_codes: Floats | None = None
    ) -> Iterator[tuple[int | None, Ints, Floats]]:
        """Remove each time's parts and values, in order; with no times, only up to some part.

        `class_codes` gives the value that each class is to have.
        """
        self._merge()
        rows = self._merged
        if not _length(rows):
            return
        end = _length(rows) if last_part is None else rows["part"].searchsorted(last_part, "right")
        rows, self._merged = _select(rows, slice(end)), _select(rows, slice(end, None))
        starts = np.flatnonzero(changes(rows["time"])) if "time" in rows else np.array([0])
        for start, stop in zip(starts, [*starts[1:], end], strict=True):
            if stop > start:
                own = _select(rows, slice(start, stop))
                time = int(own["time"][0]) if "time" in own else None
                yield time, *self._values(own, class_codes)

    def take_all(self) -> tuple[Ints, Floats]:
        """The parts and values of a tally that has no times."""
        _, parts, values = next(self.take(), (None, np.empty(0, np.int64), np.empty(0)))
        return parts, values

    def _measures(self, met: Meetings, values: Floats) -> Columns:
        match self._stat:
            case "min":
                return {"lowest": values}
            case "max":
                return {"highest": values}
            case "sum":
                return {"total": values * met.share}
            case "count":
                return {"total": np.ones(len(values))}
            case "fraction":
                return {"total": met.weight}
        weighed = {"dimension": met.dimension, "weight": met.weight}
        if self._stat == "mode":
            return weighed | {"class": values}
        if self._stat == "direction":
            east, north = np.sin(np.radians(values)), np.cos(np.radians(values))
            return weighed | {"east": east * met.weight, "north": north * met.weight}
        return weighed | {"total": values * met.weight, "lowest": values, "highest": values}

    def _merge(self) -> None:
        if not self._waiting:
            return
        pieces = [*filter(None, [self._merged]), *self._waiting]
        self._merged, self._waiting = {}, []
        rows = {name: np.concatenate([p.pop(name) for p in pieces]) for name in list(pieces[0])}
        keys = [rows[name] for name in _KEYS if name in rows and np.ptp(rows[name])]
        group, count = np.zeros(_length(rows), dtype=np.int64), 1
        for key in keys:
            distinct, codes = ranks(key)
            if count > 1:
                distinct, codes = ranks(group * len(distinct) + codes)
            group, count = codes, len(distinct)
        member = np.empty(count, dtype=np.int64)
        member[group] = np.arange(len(group))
        for name, column in rows.items():
            merged = self._merged[name] = column[member]
            if name in _MERGES:
                if _MERGES[name] is np.add:
                    merged[:] = 0
                with np.errstate(over="ignore", invalid="ignore"):
                    _MERGES[name].at(merged, group, column)

    def _values(self, rows: Columns, class_codes: Floats | None) -> tuple[Ints, Floats]:
        if "dimension" in rows:
            # Points, meters and square meters do not add up: a part's highest dimension counts.
            last = rows["part"].searchsorted(rows["part"], "right") - 1
            rows = _select(rows, rows["dimension"] == rows["dimension"][last])
        parts = rows["part"]
        match self._stat:
            case "min" | "max":
                return parts, rows["lowest" if self._stat == "min" else "highest"]
            case "mean":
                mean = divide(rows["total"], rows["weight"])
                return parts, mean.clip(rows["lowest"], rows["highest"])
            case "direction":
                return parts, direction(rows["east"], rows["north"], rows["weight"])
            case "fraction":
                return parts, rows["total"].round(9).clip(max=1)
            case "mode":
                classes = rows["class"]
                if class_codes is not None:
                    classes = class_codes[classes.astype(np.int64)]
                order = np.lexsort((classes, parts))  # so that a tie goes to the lowest
                group = np.cumsum(changes(parts)) - 1
                winners = order[best(group, rows["weight"][order], group[-1] + 1)]
                return parts[winners], classes[winners]
        return parts, rows["total"]


def _length(rows: Columns) -> int:
    return len(rows.get("part", ()))


def _select(rows: Columns, which: Any) -> Columns:
    return {name: column[which] for name, column in rows.items()}
