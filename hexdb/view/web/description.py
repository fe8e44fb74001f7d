"""What the page must know of a map before it draws."""

from typing import Any

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Ints
from hexdb.view import values
from hexdb.view.web.maps import OpenMap, lines


def describe(stored: OpenMap) -> dict[str, Any]:
    grid, record = stored.grid, stored.record
    odd, cells = grid.odd_cells(), np.empty(0, np.int64)
    if record.region is not None:
        cells = np.append(values.border_cells(stored), [row[0] for row in stored.sample("id")])
    profiles = [stored.profile(row.name) for row in stored.profiles()]
    scenarios = _scenarios(stored)
    return {
        "name": stored.name,
        "loaded_at": record.loaded_at,
        "shape": grid.shape,
        "frequency": grid.frequency,
        "srid": stored.srid,
        "cell_count": record.cell_count,
        "spacing_m": grid.spacing_m,
        "unit_m": stored.unit_m,
        "area": _area(grid, cells) if len(cells) else None,
        "roots": _roots(grid, cells),
        "layers": [field._asdict() for field in values.fields(stored).values()],
        "slices": {layer.name: layer.times for layer in stored.layers() if any(layer.times)},
        "profiles": [{"name": profile.name, "unit": profile.unit} for profile in profiles],
        "usual_profile": _usual_profile(stored),
        "lattice_profiles": [p.name for p in profiles if "steps" in (p.name, p.base)],
        "timed_profiles": {p.name: p.times for p in profiles if p.timed},
        "scenarios": sorted(scenarios),
        "scenario_profiles": scenarios,
        "odd_cells": [
            {
                "id": cell,
                "sides": grid.sides(cell),
                "center": grid.center(cell),
                "lines": lines(grid, grid.boundary(grid.cell_edges(cell))),
            }
            for cell in odd[stored.holds(odd)].tolist()
        ],
    }


def _usual_profile(stored: OpenMap) -> str:
    """The one to open on: that of the latest road, so that roads and seaways show at once."""
    rows = stored.query(
        "SELECT profile FROM hexdb.roads WHERE map = %(map)s ORDER BY id DESC LIMIT 1"
    )
    return rows[0].profile if rows else "distance"


def _scenarios(stored: OpenMap) -> dict[str, list[str | None]]:
    """The profiles that each scenario changes, the oldest first. None stands for all."""
    rows = stored.query(
        """
        SELECT regexp_replace(scenario, '^unless:', ''), array_agg(DISTINCT profile) FROM (
            SELECT id, scenario, profile FROM hexdb.marks WHERE map = %(map)s
            UNION ALL SELECT id, scenario, profile FROM hexdb.roads WHERE map = %(map)s
        ) named WHERE scenario IS NOT NULL GROUP BY 1 ORDER BY min(id)
        """
    )
    return dict(rows)


def _area(grid: Grid, cells: Ints) -> dict[str, Any]:
    """A circle around the cells. Taken in space, it needs no case for a pole or for ±180°."""
    points = grid.surface.centers(cells)
    middle = (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    if not grid.is_plane:
        length = np.linalg.norm(middle)
        middle = middle / length if length > 0.01 else points[:, :1]
    return {
        "center": np.ravel(grid.surface.coordinates(middle)).tolist(),
        "radius_m": float(grid.surface.distance_m(middle, points).max()) + grid.spacing_m,
    }


def _roots(grid: Grid, cells: Ints) -> list[tuple[int, int, int, int]]:
    """The coarsest tiles: the diamonds of a solid, or up to four around a plane's cells."""
    if not grid.is_plane:
        diamonds, _, _, level = grid.lattice.roots()
        return [(diamond, level, 0, 0) for diamond in diamonds.tolist()]
    steps = np.array(grid.lattice.decode(cells)[1:]) // 6
    low, high = steps.min(axis=1) - 1, steps.max(axis=1) + 1
    level = int((high - low).max()).bit_length()
    columns, rows = (range(a >> level, (b >> level) + 1) for a, b in zip(low, high, strict=True))
    return [(0, level, i, j) for i in columns for j in rows]
