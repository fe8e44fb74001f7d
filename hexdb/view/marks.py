"""The marks and roads that a search would meet, for plots and the web page to draw."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from hexdb.db.queries.base import MapBase
from hexdb.grid.arrays import Floats, Geometries, Ints

COUNTING = (
    "map = %(map)s AND (profile IS NULL OR %(profile)s::text IN (profile, ''))"
    " AND (scenario IS NULL OR scenario = ANY (%(scenarios)s::text[])"
    " OR scenario IN (SELECT unnest(hexdb._unlifted(%(scenarios)s::text[]))))"
)
"""A condition on marks or roads. Its parameters are `map` and the fields of a `Scope`."""

ANYONE = ""
"""In place of a profile: the marks and roads of all of them count."""


class Scope(NamedTuple):
    """Who travels, and which scenarios are on."""

    profile: str
    scenarios: list[str]


def marked_parts(stored: MapBase, scope: Scope) -> dict[str, Ints]:
    """By kind of mark, the commonest first. Of a wall and a door on one edge, the later counts."""
    groups = _query(
        stored,
        scope,
        f"""
        SELECT kind, array_agg(part ORDER BY part) FROM (
            SELECT DISTINCT ON (part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END) part, kind
            FROM hexdb.marks WHERE {COUNTING}
            ORDER BY part, CASE kind WHEN 'door' THEN 'wall' ELSE kind END, id DESC
        ) counted GROUP BY kind ORDER BY count(*) DESC, kind
        """,
    )
    return {kind: np.array(parts) for kind, parts in groups}


def wall_segments(stored: MapBase, scope: Scope, edges: Ints, detail: float) -> tuple[Ints, Floats]:
    """Of some walled edges: those whose wall has no line of its own, and the others' lines.

    The lines come as pairs of coordinates, rounded to `detail` in the units of the grid's points.
    """
    a, b = (
        " || ".join(f"float8send(round((s.{end}).{axis} / %(detail)s))" for axis in "xyz")
        for end in "ab"
    )
    [[bare, packed]] = _query(
        stored,
        scope,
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
    )
    points = detail * np.frombuffer(packed or b"", ">f8").reshape(-1, 3).T
    segments = np.column_stack(stored.grid.surface.coordinates(points)).reshape(-1, 2, 2)
    return np.array(bare, np.int64), segments


def road_lines(stored: MapBase, scope: Scope) -> dict[str, Geometries]:
    """By where one may get on and off."""
    statement = f"SELECT access, array_agg(geom::text) FROM hexdb.roads WHERE {COUNTING} GROUP BY 1"
    return {access: shapely.from_wkb(lines) for access, lines in _query(stored, scope, statement)}


def _query(stored: MapBase, scope: Scope, statement: str, **more: object) -> list[Any]:
    with stored.link.transaction() as connection:
        parameters = {"map": stored.name, **scope._asdict(), **more}
        return list(connection.exec_driver_sql(statement, parameters))
