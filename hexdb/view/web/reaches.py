"""What can be reached from a place: cells on the lattice, or isochrones over the ground."""

import math
import secrets
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shapely

from hexdb.errors import InputError, NotFoundError
from hexdb.grid.arrays import Floats, Ints
from hexdb.view.web.maps import Place, lines
from hexdb.view.web.search import Search, number

KEPT_REACHES = 4
FIRST_REACH_CELLS = 10_000
BANDS = 5
CLOCK_UNITS = {"s": (3600, 60, 1), "min": (60, 1)}
"""The sizes of an hour and a minute, in which limits of these units are rounded."""


class ReachGoneError(NotFoundError):
    code = "reach_gone"


class Reach(NamedTuple):
    map: str
    cells: Ints
    """In order of ID."""
    costs: Floats

    def costs_of(self, cells: Ints) -> Floats:
        """NaN for a cell that was not reached."""
        if not len(self.cells):
            return np.full(cells.shape, np.nan)
        places = np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)
        return np.where(self.cells[places] == cells, self.costs[places], np.nan)


class Reaches:
    """The latest few. One may hold millions of cells, so it stays here and tiles sample it."""

    def __init__(self) -> None:
        self._kept: dict[str, Reach] = {}
        self._lock = threading.Lock()

    def keep(self, reach: Reach) -> str:
        key = secrets.token_hex(8)
        with self._lock:
            self._kept = dict([*self._kept.items(), (key, reach)][-KEPT_REACHES:])
        return key

    def find(self, map_name: str, key: str | None) -> Reach | None:
        if key is None:
            return None
        reach = self._kept.get(key)
        if reach is None or reach.map != map_name:
            raise ReachGoneError("That reach is no longer kept.", "Ask for it again.")
        return reach


def reach(search: Search, reaches: Reaches, start: Place, max_cost: float | None) -> dict[str, Any]:
    stored = search.stored
    [[source]] = stored.run(search.select("snap", search.point(start)))
    if source is None:
        raise InputError(*search.stranded(start, "the start"))
    if max_cost is None:
        is_in_seconds = stored.profile(search.scope.profile).unit == "s"
        max_cost = _one_digit(
            _modest_cost(search, start), (3600,) if is_in_seconds else (), math.ceil
        )
    statement = search.select("reach", f"ARRAY[{source}]::bigint[]", max_cost=number(max_cost))
    [[packed]] = stored.run(
        f"SELECT string_agg(int8send(cell) || float8send(cost), '') FROM ({statement}) reached"
    )
    rows = np.frombuffer(packed or b"", [("cell", ">i8"), ("cost", ">f8")])
    rows = rows[np.argsort(rows["cell"])]
    found = Reach(stored.name, rows["cell"].astype(np.int64), rows["cost"].astype(float))
    return {
        "key": reaches.keep(found),
        "source": source,
        "snap_m": search.snap_m(start),
        "max_cost": max_cost,
        "cell_count": len(rows),
        "sql": f"{statement};",
        "warnings": stored.warnings,
    }


def isochrones(search: Search, start: Place, max_cost: float | None) -> dict[str, Any]:
    stored = search.stored
    if max_cost == 0:
        raise InputError("A limit of 0 takes in no ground.", "Give a larger one, or none.")
    if (snap_m := search.snap_m(start)) is None:
        raise InputError(*search.stranded(start, "the start"))
    if max_cost is None:
        units = CLOCK_UNITS.get(stored.profile(search.scope.profile).unit or "", ())
        max_cost = BANDS * _one_digit(_modest_cost(search, start) / BANDS, units, round)
    limits = [float(f"{max_cost * (band + 1) / BANDS:.15g}") for band in range(BANDS)]
    statement = search.select(
        "isochrones", search.point(start), f"ARRAY[{', '.join(map(number, limits))}]"
    )
    bands = stored.run(statement)
    return {
        "snap_m": snap_m,
        "max_cost": limits[-1],
        "cell_count": sum(band.cell_count for band in bands),
        "bands": [
            {
                "max_cost": band.max_cost,
                "cell_count": band.cell_count,
                "rings": lines(stored.grid, shapely.boundary(shapely.from_wkb(band.geom))),
            }
            for band in bands
        ],
        "sql": f"{statement};",
        "warnings": stored.warnings,
    }


def _modest_cost(search: Search, start: Place) -> float:
    """A cost, in a unit that may be anything, that takes in a good part of the map."""
    most = min(FIRST_REACH_CELLS, search.stored.record.cell_count // 12 + 19)
    if cost := search.first_cells(start, most):
        return cost
    # The lattice knows no roads, so a port up a seaway has no cells there.
    [[rate]] = search.stored.query(
        "SELECT min_rate FROM hexdb._profile(%(map)s, %(profile)s)", profile=search.scope.profile
    )
    return (rate or 1) * search.stored.grid.spacing_m * math.sqrt(most / 3)


def _one_digit(cost: float, units: tuple[int, ...], rounding: Callable[[float], int]) -> float:
    """Rounded in the first of some units that it reaches."""
    unit = next((unit for unit in units if cost >= unit), 1)
    digit = 10.0 ** math.floor(math.log10(cost / unit))
    return float(f"{rounding(cost / unit / digit) * digit:.1g}") * unit
