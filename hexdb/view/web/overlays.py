"""The marks and the roads that count, within the circle that the page shows."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from hexdb.grid.arrays import Ints
from hexdb.view.web.maps import COUNTING, Lines, OpenMap, Place, Scope, lines

MOST_MARKS = 5_000
MOST_ROADS = 5_000
DETAIL = 1 / 3000
"""Of the circle's radius, and so less than a pixel. Lines are drawn no finer."""


class Circle(NamedTuple):
    at: Place
    radius_m: float


def marks(stored: OpenMap, circle: Circle, scope: Scope, own_lines: bool) -> dict[str, Any]:
    """By kind. Of more than can be drawn, an even share."""
    grid = stored.grid
    x, y = np.array([circle.at]).T
    grid.surface.check(x, y)
    center = grid.surface.from_coordinates(x, y)
    # Of a wall and a door on one edge, only the later counts.
    groups = stored.query(
        f"""
        SELECT kind, array_agg(part ORDER BY part) FROM (
            SELECT DISTINCT ON (part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END) part, kind
            FROM hexdb.marks WHERE {COUNTING}
            ORDER BY part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END, id DESC
        ) counted GROUP BY kind ORDER BY count(*) DESC, kind
        """,
        **scope._asdict(),
    )
    drawings = []
    for kind, marked in groups:
        parts = np.array(marked)
        distance_m = grid.surface.distance_m(center, grid.surface.centers(parts))
        if not len(near := parts[distance_m <= circle.radius_m + grid.spacing_m]):
            continue
        shown = near[:: math.ceil(len(near) / MOST_MARKS)]
        is_edge = grid.part_kind(shown) == "edge"
        edges, drawn = shown[is_edge], Lines()
        if own_lines and kind == "wall":
            edges, drawn = _wall_lines(stored, edges, scope, _detail(stored, circle))
        drawings.append(
            {
                "kind": kind,
                "count": len(near),
                "lines": lines(grid, grid.boundary(edges)) + drawn,
                "points": np.column_stack(grid.center(shown[~is_edge])).tolist(),
            }
        )
    return {"marks": drawings, "is_complete": all(d["count"] <= MOST_MARKS for d in drawings)}


def _wall_lines(stored: OpenMap, edges: Ints, scope: Scope, detail: float) -> tuple[Ints, Lines]:
    """Of some walled edges: those whose wall has no line of its own, and the others' lines."""
    a, b = (
        " || ".join(f"float8send(round((s.{end}).{axis} / %(detail)s))" for axis in "xyz")
        for end in "ab"
    )
    [[bare, packed]] = stored.query(
        f"""
        WITH standing AS (
            SELECT part, segments FROM (
                SELECT *, max(id) FILTER (WHERE kind = 'door') OVER (PARTITION BY part) AS door
                FROM hexdb.marks WHERE {COUNTING} AND part = ANY (%(edges)s::bigint[])
            ) m LEFT JOIN hexdb.wall_lines l ON l.mark = m.id
            WHERE kind = 'wall' AND id > coalesce(door, 0)
        )
        SELECT ARRAY(SELECT DISTINCT part FROM standing WHERE segments IS NULL), (
            SELECT string_agg(DISTINCT a || b, '')
            FROM (SELECT {a} AS a, {b} AS b FROM standing, unnest(segments) s) ends WHERE a <> b)
        """,
        edges=edges.tolist(),
        detail=detail,
        **scope._asdict(),
    )
    points = detail * np.frombuffer(packed or b"", ">f8").reshape(-1, 3).T
    segments = np.column_stack(stored.grid.surface.coordinates(points)).reshape(-1, 2, 2)
    joined = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(segments))))
    return np.array(bare, np.int64), [shapely.get_coordinates(line).tolist() for line in joined]


def roads(stored: OpenMap, circle: Circle, scope: Scope) -> dict[str, Any]:
    """Of more than can be drawn, the fastest and the longest."""
    grid, detail = stored.grid, _detail(stored, circle)
    grid.surface.check(*np.array([circle.at]).T)
    rows = stored.query(
        f"""
        SELECT id, label, one_way, access, ST_Simplify(geom, %(tolerance)s, true) AS geom FROM (
            SELECT * FROM hexdb.roads
            WHERE {COUNTING} AND geom && ANY (%(boxes)s::text[]::geometry[])
            ORDER BY cost_per_m, ST_Length(geom) DESC, id LIMIT %(most)s + 1
        ) shown
        """,
        boxes=[f"SRID={stored.srid};{box.wkt}" for box in _boxes(stored, circle)],
        tolerance=detail if grid.is_plane else math.degrees(detail),
        most=MOST_ROADS,
        **scope._asdict(),
    )
    step = min(1, math.degrees(math.sqrt(detail)))  # over which a line bows less than the detail
    found = [row._asdict() for row in rows[:MOST_ROADS]]
    for road in found:
        road["lines"] = lines(grid, shapely.from_wkb(road.pop("geom")), step)
    return {"roads": found, "is_complete": len(rows) <= MOST_ROADS}


def _detail(stored: OpenMap, circle: Circle) -> float:
    """In the units of the grid's points."""
    return DETAIL * max(circle.radius_m, stored.grid.spacing_m) / stored.unit_m


def _boxes(stored: OpenMap, circle: Circle) -> list[shapely.Polygon]:
    """Boxes of coordinates that hold the circle."""
    (x, y), reach = circle.at, circle.radius_m / stored.unit_m
    if stored.grid.is_plane:
        return [shapely.box(x - reach, y - reach, x + reach, y + reach)]
    tall, wide = math.degrees(reach), 360.0
    if abs(y) + tall < 90:
        wide = math.degrees(math.asin(math.sin(reach) / math.cos(math.radians(y))))
    turns = x % 360 - 360, x % 360
    return [shapely.box(lon - wide, y - tall, lon + wide, y + tall) for lon in turns]
