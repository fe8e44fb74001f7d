"""The marks and the roads that count, within the circle that the page shows."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from hexdb.view.marks import COUNTING, Scope, marked_parts, wall_segments
from hexdb.view.web.maps import Lines, OpenMap, Place, lines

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
    drawings = []
    for kind, parts in marked_parts(stored, scope).items():
        distance_m = grid.surface.distance_m(center, grid.surface.centers(parts))
        if not len(near := parts[distance_m <= circle.radius_m + grid.spacing_m]):
            continue
        shown = near[:: math.ceil(len(near) / MOST_MARKS)]
        is_edge = grid.part_kind(shown) == "edge"
        edges, drawn = shown[is_edge], Lines()
        if own_lines and kind == "wall":
            edges, segments = wall_segments(stored, scope, edges, _detail(stored, circle))
            joined = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(segments))))
            drawn = [shapely.get_coordinates(line).tolist() for line in joined]
        drawings.append(
            {
                "kind": kind,
                "count": len(near),
                "lines": lines(grid, grid.boundary(edges)) + drawn,
                "points": np.column_stack(grid.center(shown[~is_edge])).tolist(),
            }
        )
    return {"marks": drawings, "is_complete": all(d["count"] <= MOST_MARKS for d in drawings)}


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
