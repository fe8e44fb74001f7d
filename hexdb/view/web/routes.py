"""The way between two places or, if there is none, which of them is to blame."""

from dataclasses import replace
from typing import Any

import shapely

from hexdb.view.web.maps import Place, lines
from hexdb.view.web.search import Search, number

PROBED_CELLS = 3_000
"""An island or a lake up to this size is named as the cause when there is no way."""


def route(search: Search, start: Place, end: Place, smooth: bool = False) -> dict[str, Any]:
    stored, ends = search.stored, {"start": start, "end": end}
    statement = search.select(
        "route" if search.is_on_lattice else "travel",
        *map(search.point, ends.values()),
        **({"smooth": "true"} if smooth else {}),
    )
    found = stored.run(statement)[0]._asdict()
    cells, geom = found.pop("cells"), found.pop("geom")
    explain = {"off_map": _stranded, "unreachable": _cut_off}.get(found["status"])
    return found | {
        "cell_count": len(cells or ()),
        "lines": lines(stored.grid, shapely.from_wkb(geom)),
        "sql": f"{statement};",
        "warnings": list(stored.warnings),
        "failure": explain and explain(replace(search, depart_at=None), ends),
    }


def _stranded(search: Search, ends: dict[str, Place]) -> dict[str, Any]:
    blamed = [name for name, place in ends.items() if search.snap_m(place) is None]
    if not blamed:
        return _cut_off(search, ends)
    messages, hints = zip(
        *(search.stranded(ends[name], f"the {name}") for name in blamed), strict=True
    )
    hint = hints[0] if len(blamed) == 1 else "Move both, or choose another profile."
    return {"ends": blamed, "message": " ".join(messages), "hint": hint}


def _cut_off(search: Search, ends: dict[str, Place]) -> dict[str, Any]:
    """An end is shut in if a search from it stops well short of a generous limit."""
    profile, scenarios = search.scope
    limit = 2 * max(
        search.first_cells(place, PROBED_CELLS, reverse=name == "end")
        for name, place in ends.items()
    )
    sizes = {}
    for name, place in ends.items():
        count, cost = _spread(search, place, limit, reverse=name == "end")
        if cost <= 0.75 * limit:
            sizes[name] = count
    remedy = "switch a scenario off" if scenarios else "open a way with a door or a road"
    if not sizes:
        message = f"Nothing that {profile} can use joins the start and the end."
        return {"ends": list(ends), "message": message, "hint": f"Move one of them, or {remedy}."}
    name = min(sizes, key=sizes.__getitem__)
    room = "one cell" if sizes[name] <= 1 else f"{sizes[name]:,} cells"
    way = "out of" if name == "start" else "into"
    message = f"The {name} is cut off: {profile} has no way {way} the {room} around it."
    return {"ends": [name], "message": message, "hint": f"Move the {name}, or {remedy}."}


def _spread(search: Search, place: Place, limit: float, *, reverse: bool) -> tuple[int, float]:
    """How many cells are within a limit, and the greatest of their costs."""
    point = search.point(place)
    function, origin = (
        ("reach", f"ARRAY[({search.select('snap', point)})]")
        if search.is_on_lattice
        else ("cost_surface", point)
    )
    statement = search.select(function, origin, max_cost=number(limit), reverse=str(reverse))
    return search.stored.run(f"SELECT count(*), coalesce(max(cost), 0) FROM ({statement}) cells")[0]
