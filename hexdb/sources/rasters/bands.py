"""The bands of one variable, and the choice among them by time and by other axes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.errors import InputError
from hexdb.grid.arrays import Ints
from hexdb.sources.notices import warn
from hexdb.sources.rasters.tiles import Tile
from hexdb.sources.times import Period, Times, abridged, as_numpy

_SELECT = "--select NAME=VALUE (select= in Python)"
_VARIABLE = "--variable (variable= in Python)"


@dataclass(frozen=True)
class Bands:
    """Each array has an item for each band. A band is known by its position, from 0."""

    source: str
    count: int
    open: Callable[[int], Tile]
    axes: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Where the bands lie on axes such as depth, but for a time that can be read."""
    times: Times | None = None
    """NaT for a date that only a model's calendar has, such as February 30."""
    bounds: tuple[Times, Times] | None = None
    """The start and end of what each band stands for, such as a month."""
    unread_time: tuple[str, str] | None = None
    """An axis of times that cannot be read, and the remedy."""

    def selected(self, select: Mapping[str, Any]) -> Ints:
        found = np.arange(self.count)
        for name, wanted in select.items():
            if name not in self.axes:
                raise InputError(
                    f"{self.source} has no axis {name!r} to select from.",
                    f"It has: {', '.join(self.axes) or 'none'}. A time is chosen with --time.",
                )
            ticks = self.axes[name][found]
            if not (matches := _equal(ticks, wanted)).any():
                raise InputError(
                    f"{self.source} has no {name} of {wanted!r}.",
                    f"Give {_SELECT} one of: {_listed(ticks)}.",
                )
            found = found[matches]
        return found

    def first(self, among: Ints) -> int:
        if len(among) > 1:
            options = [_VARIABLE, *(["--time"] if self.times is not None else [])]
            options += [f"--select {name}=..." for name in self._varying(among)]
            warn(
                f"{self.source} has {len(among)} bands; reading the first. "
                f"Choose with {' or '.join(options)}."
            )
        return int(among[0])

    def at(self, among: Ints, period: Period) -> int | None:
        """The band at a time; else the only one in the period it names, or whose bounds hold it."""
        assert self.times is not None
        start, times = as_numpy(period.start), self.times[among]
        tests = [times == start, period.holds(times)]
        if self.bounds:
            tests.append((self.bounds[0][among] <= start) & (start < self.bounds[1][among]))
        for matches in tests:
            if len(np.unique(times[matches])) == 1:
                return self._only(among[matches])
        return None

    def by_time(self, among: Ints) -> dict[datetime, int]:
        assert self.times is not None
        is_real = ~np.isnat(self.times[among])
        if not is_real.all():
            warn(
                f"{self.source}: left out {np.count_nonzero(~is_real):,} step(s) on dates that "
                "its calendar has and ours has not, such as February 30."
            )
        among = among[is_real][np.argsort(self.times[among[is_real]], kind="stable")]
        times, starts = np.unique(self.times[among], return_index=True)
        return {
            time.replace(tzinfo=UTC): self._only(bands)
            for time, bands in zip(times.tolist(), np.split(among, starts[1:]), strict=False)
        }

    def _only(self, among: Ints) -> int:
        assert self.times is not None
        if len(among) == 1:
            return int(among[0])
        choices = [f"{name} is {_listed(self.axes[name][among])}" for name in self._varying(among)]
        raise InputError(
            f"{self.source} has {len(among)} bands at {self.times[among[0]].item().isoformat()}.",
            f"Choose with {_SELECT}, where {'; '.join(choices)}."
            if choices
            else f"Give {_VARIABLE} a band's number.",
        )

    def _varying(self, among: Ints) -> list[str]:
        return [
            name for name, ticks in self.axes.items() if (ticks[among] != ticks[among[0]]).any()
        ]


def _equal(ticks: NDArray[Any], wanted: Any) -> NDArray[np.bool_]:
    """A number may be given as text, and with only the digits that messages show."""
    if ticks.dtype.kind == "M":
        return ticks == as_numpy(Period.parse(wanted).start)
    if ticks.dtype.kind not in "fiu":
        return ticks.astype(str) == str(wanted)
    try:
        exactly = ticks == float(wanted)
    except (TypeError, ValueError):
        return np.zeros(len(ticks), dtype=bool)
    is_close = np.isclose(ticks, float(wanted), rtol=1e-5, atol=0) & (ticks.dtype.kind == "f")
    return exactly if exactly.any() else is_close


def _listed(ticks: NDArray[Any]) -> str:
    return abridged([f"{t:.7g}" if ticks.dtype.kind == "f" else str(t) for t in np.unique(ticks)])
