"""Routes and reaches, each with the SQL that gives the same answer."""

import math
import secrets
import threading
from typing import Any, NamedTuple

import numpy as np
from psycopg import sql

from hexdb.errors import InputError, NotFoundError
from hexdb.grid.arrays import Floats, Ints
from hexdb.view.web.maps import COST_UNITS, OpenMap, lines

Place = tuple[float, float]

KEPT_REACHES = 4
FIRST_REACH_CELLS = 10_000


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
            raise NotFoundError("That reach is no longer kept.", "Ask for it again.")
        return reach


def route(
    stored: OpenMap, start: Place, end: Place, profile: str, scenario: str | None, smooth: bool
) -> dict[str, Any]:
    found = stored.route(start, end, profile=profile, smooth=smooth, scenarios=scenario)
    arguments = [sql.quote(stored.name), _point_sql(stored, start), _point_sql(stored, end)]
    arguments += _options_sql(profile, scenario) + ["smooth => true"] * smooth
    return {
        "status": found.status,
        "cost": found.cost,
        "length_m": found.length_m,
        "snap_m": found.snap_m,
        "cell_count": len(found.cells),
        "lines": [] if found.geom is None else lines(stored.grid, found.geom),
        "sql": _select("route", arguments),
    }


def reach(
    stored: OpenMap,
    reaches: Reaches,
    start: Place,
    profile: str,
    scenario: str | None,
    max_cost: float | None,
) -> dict[str, Any]:
    source = stored.snap(start, profile=profile, scenarios=scenario)
    if source is None:
        raise InputError(
            f"No cell that {profile} can use is near that place.",
            "Choose another place or profile.",
        )
    search = {"source": source, "profile": profile, "scenarios": scenario and [scenario]}
    if max_cost is None:
        max_cost = _modest_limit(stored, search)
    [[packed]] = stored.query(
        "SELECT string_agg(int8send(cell) || float8send(cost), '') FROM hexdb.reach(%(map)s,"
        " ARRAY[%(source)s]::bigint[], %(profile)s, %(limit)s, scenarios => %(scenarios)s::text[])",
        limit=max_cost,
        **search,
    )
    rows = np.frombuffer(packed or b"", [("cell", ">i8"), ("cost", ">f8")])
    rows = rows[np.argsort(rows["cell"])]
    found = Reach(stored.name, rows["cell"].astype(np.int64), rows["cost"].astype(float))
    arguments = [sql.quote(stored.name), f"ARRAY[{source}]::bigint[]"]
    arguments += [*_options_sql(profile, scenario), f"max_cost => {_number_sql(max_cost)}"]
    return {
        "key": reaches.keep(found),
        "source": source,
        "max_cost": max_cost,
        "cell_count": len(rows),
        "sql": _select("reach", arguments),
    }


def _modest_limit(stored: OpenMap, search: dict[str, Any]) -> float:
    """A round cost, in a unit that may be anything, that takes in a good part of the map."""
    [[cost]] = stored.query(
        "SELECT max(cost) FROM hexdb._search("
        " hexdb._open_graph(%(map)s, %(profile)s, %(scenarios)s::text[]),"
        " ARRAY[%(source)s]::bigint[], max_cells => (SELECT least(%(most)s, cell_count / 12 + 19)"
        " FROM hexdb.maps WHERE name = %(map)s)::integer)",
        most=FIRST_REACH_CELLS,
        **search,
    )
    if not cost:
        return 1
    hour = 3600 if COST_UNITS.get(search["profile"]) == "s" and cost >= 3600 else 1
    digit = 10.0 ** math.floor(math.log10(cost / hour))
    return float(f"{math.ceil(cost / hour / digit) * digit:.1g}") * hour


def _select(function: str, arguments: list[str]) -> str:
    return f"SELECT * FROM hexdb.{function}(\n  " + ",\n  ".join(arguments) + "\n);"


def _point_sql(stored: OpenMap, place: Place) -> str:
    return f"ST_Point({_number_sql(place[0])}, {_number_sql(place[1])}, {stored.srid})"


def _number_sql(number: float) -> str:
    return repr(number).removesuffix(".0")


def _options_sql(profile: str, scenario: str | None) -> list[str]:
    scenarios = [] if scenario is None else [f"scenarios => ARRAY[{sql.quote(scenario).strip()}]"]
    return [f"profile => {sql.quote(profile)}", *scenarios]
