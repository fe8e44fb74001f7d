"""Walls, doors and roads that the page adds or deletes. Each edit answers with its own undoing."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat
from shapely import from_wkb

from hexdb.db.queries.roads import Access
from hexdb.errors import InputError
from hexdb.view.marks import COUNTING
from hexdb.view.web.maps import OpenMap

Id = Annotated[int, Field(gt=0, lt=2**53)]
Name = Annotated[str, Field(min_length=1)]
Barrier = Literal["wall", "door"]
Segment = Annotated[list[FiniteFloat], Field(min_length=6, max_length=6)]


class Toggle(BaseModel):
    edge: Id
    kind: Barrier
    profile: str = "distance"
    scenario: Name | None = Field(default=None, description="The one to edit.")
    scenarios: list[Name] = Field(default=[], description="Others that are on.")


class Drawing(BaseModel):
    kind: Barrier | Literal["road"]
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=2, max_length=10_000)
    scenario: Name | None = None
    label: Name | None = None
    profile: str = Field(default="distance", description="A road's. Walls and doors hold for all.")
    speed_kmh: FiniteFloat | None = None
    cost_per_m: FiniteFloat | None = None
    one_way: bool = False
    access: Access = "anywhere"


class Mark(BaseModel):
    """All that it takes to put a wall or a door back."""

    id: Id
    part: Id
    kind: Barrier
    value: float | None
    profile: str | None
    scenario: str | None
    label: str | None
    segments: list[Segment] | None = Field(description="A wall's own line, as pairs of points.")


class Change(BaseModel):
    added: list[Id] = Field(default=[], description="Marks and roads, whose IDs never collide.")
    removed: list[Mark] = []


def toggle(stored: OpenMap, edit: Toggle) -> dict[str, Any]:
    """Make a wall or a door show on an edge or, if it does, delete it.

    Only marks of the edited scenario change, and none is deleted that the page did not show.
    """
    stored.query("SELECT pg_advisory_xact_lock(hashtextextended(%(map)s, %(id)s))", id=edit.edge)
    marks = _marks_on(stored, edit)
    showing = list(takewhile(lambda mark: mark.kind == marks[0].kind, marks))
    hidden = marks[len(showing) :]
    own = [mark for mark in showing if mark.scenario == edit.scenario]

    is_there = bool(showing) and showing[0].kind == edit.kind
    if is_there and not own:
        owner = showing[0].scenario
        where = "is permanent" if owner is None else f"belongs to the scenario {owner}"
        stored.warnings.append(f"That {edit.kind} {where}, and can be deleted only there.")
        return _answer(stored, Change())
    if is_there or (hidden and own == showing):  # deleting a door bares the wall below it
        stored.remove_marks([mark.id for mark in own])
        return _answer(stored, Change(removed=own))

    for mark in hidden:
        if (mark.kind, mark.scenario) == (edit.kind, edit.scenario):
            stored.remove_marks(mark.id)  # to count again, it must be the latest
            return _answer(stored, Change(added=[_insert(stored, mark, None)], removed=[mark]))
    added = stored.add_marks(edit.edge, edit.kind, scenario=edit.scenario)
    return _answer(stored, Change(added=added))


def draw(stored: OpenMap, drawing: Drawing) -> dict[str, Any]:
    """Add a line that takes the shortest way from each point to the next."""
    if len(set(drawing.points)) < 2:
        raise InputError("A line needs two different points.", "Add another.")
    xs, ys = zip(*drawing.points, strict=True)
    [[line]] = stored.query(
        "SELECT hexdb._draw(grid, hexdb._grid_points(grid, ARRAY(SELECT ST_Point(x, y)"
        " FROM unnest(%(xs)s::float8[], %(ys)s::float8[]) p (x, y))))"
        " FROM hexdb.grid_of(%(map)s) grid",
        xs=list(xs),
        ys=list(ys),
    )
    adders = {"wall": stored.add_wall, "door": stored.add_door}
    if drawing.kind == "road":
        added = stored.add_road(from_wkb(line), **drawing.model_dump(exclude={"kind", "points"}))
    else:
        added = adders[drawing.kind](from_wkb(line), scenario=drawing.scenario, label=drawing.label)
    return _answer(stored, Change(added=added))


def undo(stored: OpenMap, change: Change) -> dict[str, Any]:
    """Deleted marks get their IDs back, since those decide between a wall and a door."""
    if change.added:
        stored.remove_marks(change.added, kind=["wall", "door"])
        stored.remove_roads(change.added)
    restored = [_insert(stored, mark, mark.id) for mark in change.removed]
    return {"added": restored, "removed": change.added}


def _answer(stored: OpenMap, change: Change) -> dict[str, Any]:
    return {
        "added": change.added,
        "removed": [mark.id for mark in change.removed],
        "undo": change.model_dump(),
        "warnings": stored.warnings,
    }


def _marks_on(stored: OpenMap, edit: Toggle) -> Sequence[Mark]:
    """The walls and doors that count on the edge, the latest first."""
    rows = stored.query(
        f"""
        SELECT m.*, (
            SELECT ARRAY(SELECT ARRAY[(s.a).x, (s.a).y, (s.a).z, (s.b).x, (s.b).y, (s.b).z]
                         FROM unnest(l.segments) s)
            FROM hexdb.wall_lines l WHERE l.mark = m.id) AS segments
        FROM hexdb.marks m WHERE {COUNTING} AND part = %(edge)s AND kind IN ('wall', 'door')
        ORDER BY id DESC
        """,
        edge=edit.edge,
        profile=edit.profile,
        scenarios=[*edit.scenarios, *filter(None, [edit.scenario])],
    )
    return [Mark(**row._asdict()) for row in rows]


def _insert(stored: OpenMap, mark: Mark, id: int | None) -> int:
    """A wall's line goes to its trigger in a setting, as `hexdb._add_marks` passes it."""
    segments = [] if mark.segments is None else mark.segments or [[float("nan")] * 6]
    set_lines = "SELECT set_config('hexdb.wall_lines', %(flat)s::float8[]::text, true)"
    stored.query(set_lines, flat=[n for ends in segments for n in (float(mark.part), *ends)])
    [[added]] = stored.query(
        "INSERT INTO hexdb.marks (id, map, part, kind, value, profile, scenario, label)"
        f" VALUES ({id or 'DEFAULT'}, %(map)s, %(part)s, %(kind)s, %(value)s, %(profile)s,"
        " %(scenario)s, %(label)s) RETURNING id",
        **mark.model_dump(exclude={"segments"}),
    )
    return added
