"""The part under the pointer, the marks in view, and toggling a wall or a door."""

from typing import Any, Literal

import numpy as np

from hexdb.grid.arrays import Ints
from hexdb.grid.ids import SLOT_KINDS, Kind
from hexdb.storage import reading
from hexdb.view import values
from hexdb.view.web.maps import OpenMap, lines
from hexdb.view.web.travel import Place, Reach

MOST_MARKS = 5_000
ROOM = 0.35
"""The outer share of a cell that picks its edges and corners. The cell keeps most of the aim."""


def pick(
    stored: OpenMap, at: Place, kind: Kind | None, reach: Reach | None
) -> dict[str, Any] | None:
    """The nearest part, of one kind or of any, with all that the map says of it."""
    grid = stored.grid
    finders = {"cell": grid.cell_at, "edge": grid.edge_at, "corner": grid.corner_at}
    part = finders[kind](*at) if kind else grid.part_at(*at, room=ROOM)
    kind = SLOT_KINDS[part & 7]
    fields = values.fields(stored).values()
    with stored.link.transaction() as connection:
        found = reading.part(connection, stored.name, kind, part)
    if found is None:
        return None
    for field in fields:
        if field.kind == kind and field.classes:
            names = dict(enumerate(field.classes, 1))
            found[field.name] = names.get(found[field.name], found[field.name])
    sides = grid.cell_edges(part) if kind == "cell" else [part] if kind == "edge" else []
    cost = np.nan if reach is None else reach.costs_of(np.array([part]))[0]
    return {
        "id": part,
        "kind": kind,
        "center": grid.center(part),
        "lines": lines(grid, grid.boundary(np.array(sides, np.int64))),
        "values": found,
        "marks": [mark._asdict() for mark in stored.marks(parts=part)],
        "cost": None if np.isnan(cost) else cost,
    }


def marks_near(
    stored: OpenMap, at: Place, radius_m: float, profile: str, scenario: str | None
) -> dict[str, Any]:
    """The marks that count, within a circle. Of more than can be drawn, an even share."""
    grid = stored.grid
    x, y = np.array([at]).T
    grid.surface.check(x, y)
    center = grid.surface.from_coordinates(x, y)
    # Of a wall and a door on one edge, only the later counts.
    groups = stored.query(
        """
        SELECT kind, array_agg(part ORDER BY part) FROM (
            SELECT DISTINCT ON (part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END) part, kind
            FROM hexdb.marks
            WHERE map = %(map)s AND (profile IS NULL OR profile = %(profile)s)
              AND (scenario IS NULL OR scenario = %(scenario)s)
            ORDER BY part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END, id DESC
        ) counted GROUP BY kind ORDER BY count(*) DESC, kind
        """,
        profile=profile,
        scenario=scenario,
    )
    near: dict[str, Ints] = {}
    for kind, marked in groups:
        parts = np.array(marked)
        distance_m = grid.surface.distance_m(center, grid.surface.centers(parts))
        if (is_near := distance_m <= radius_m + grid.spacing_m).any():
            near[kind] = parts[is_near]
    return {
        "marks": [_drawing(stored, kind, parts) for kind, parts in near.items()],
        "is_complete": all(len(parts) <= MOST_MARKS for parts in near.values()),
    }


def _drawing(stored: OpenMap, kind: str, parts: Ints) -> dict[str, Any]:
    grid, shown = stored.grid, parts[:: -(-len(parts) // MOST_MARKS)]
    is_edge = grid.part_kind(shown) == "edge"
    return {
        "kind": kind,
        "count": len(parts),
        "lines": lines(grid, grid.boundary(shown[is_edge])),
        "points": np.column_stack(grid.center(shown[~is_edge])).tolist(),
    }


def toggle(
    stored: OpenMap, edge: int, kind: Literal["wall", "door"], profile: str, scenario: str | None
) -> dict[str, Any]:
    """Remove the wall or door that counts on an edge, or else add one for all profiles.

    Marks of other scenarios, and those for other profiles alone, are never touched.
    """
    stored.query("SELECT pg_advisory_xact_lock(hashtextextended(%(map)s, %(edge)s))", edge=edge)
    own = [
        mark
        for mark in stored.marks(parts=edge, kind=["wall", "door"])
        if mark.scenario == scenario and mark.profile in (None, profile)
    ]
    if own and own[-1].kind == kind:
        removed = [mark.id for mark in own if mark.kind == kind]
        stored.remove_marks(removed)
        return {"added": [], "removed": removed}
    return {"added": stored.add_marks(edge, kind, scenario=scenario), "removed": []}
