"""How much a map holds, and how much room it takes."""

from collections import defaultdict
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.grid.ids import Kind
from hexdb.storage.maps import Storage
from hexdb.storage.packed_parts import CELL_TERRAIN, by_cell, read_blocks
from hexdb.storage.packed_tile import FLAG_BITS
from hexdb.storage.parts import StoredParts
from hexdb.storage.session import Session, value

BYTES_PER_CELL: dict[Storage, int] = {"tables": 1_290, "packed": 60}
"""On disk, ready to route. From benchmarks/scaling.py and benchmarks/packed.py."""

MAX_CELLS = 200_000_000
"""The default limit of a load, so that a mistyped spacing does not fill the disk."""

DISK_BYTES = """
(SELECT coalesce(sum(pg_total_relation_size(hexdb._partition(parts, partition))), 0)
 FROM unnest('{cells, edges, corners}'::text[]) parts)::bigint
+ ((pg_total_relation_size('hexdb.graph_blocks') + pg_total_relation_size('hexdb.coast_blocks')
    + pg_total_relation_size('hexdb.coast_cells')) * (cell_count / sum(cell_count) OVER ()))::bigint
+ CASE storage WHEN 'packed' THEN 0 ELSE pg_total_relation_size('hexdb.cost_blocks')
    * (cell_count / sum(cell_count) OVER (PARTITION BY storage)) END::bigint
"""
"""Over all rows of `hexdb.maps`. Routing data lies in shared tables, and is split by cells."""

_CONTENTS = """
SELECT * FROM (
    SELECT count(*) FILTER (WHERE sides < 6) AS odd_cells,
        count(*) FILTER (WHERE is_border) AS border_cells,
        count(*) FILTER (WHERE elevation_m IS NULL) AS cells_without_elevation,
        sum(area_m2) AS map_area_m2,
        min(elevation_min_m) AS elevation_min_m,
        sum(elevation_m * area_m2) / sum(area_m2) FILTER (WHERE elevation_m IS NOT NULL)
            AS elevation_mean_m,
        max(elevation_max_m) AS elevation_max_m,
        sum(land_fraction * area_m2) / sum(area_m2) FILTER (WHERE land_fraction IS NOT NULL)
            AS land_fraction
    FROM hexdb.cells WHERE map = %(map)s) cells,
    (SELECT count(*) AS edge_count FROM hexdb.edges WHERE map = %(map)s) edges,
    (SELECT count(*) AS corner_count FROM hexdb.corners WHERE map = %(map)s) corners
"""

_HAS_HEIGHTS = """
SELECT EXISTS (SELECT FROM hexdb.cells WHERE map = %s AND elevation_m IS NOT NULL)
    OR EXISTS (SELECT FROM hexdb.maps m JOIN hexdb.graph_blocks USING (build)
               WHERE m.name = %s AND storage = 'packed' AND 'NaN' <> ANY (elevation_m[:size]))
"""


def has_heights(session: Session, name: str) -> bool:
    return value(session, _HAS_HEIGHTS, name, name)


def contents(connection: Connection, name: str) -> dict[str, Any]:
    """A map's counts, area and heights. It reads all its terrain."""
    parts = StoredParts(connection, name)
    if parts.is_packed:
        return _packed_contents(parts)
    return dict(connection.exec_driver_sql(_CONTENTS, {"map": name}).mappings().one())


def _packed_contents(parts: StoredParts) -> dict[str, Any]:
    build, surface = parts.record.build, parts.cells.surface
    names = "ids", "flags", *CELL_TERRAIN
    totals: dict[str, Any] = defaultdict(int)
    low = high = np.float32("nan")
    for batch in read_blocks(parts.execute, build, names, parts.cells.graph_blocks()):
        cells, flags, mean, least, most, land = (by_cell(batch, name) for name in names)
        sides, area = parts.lattice.sides(cells), surface.area_m2(cells)
        is_border = flags >> FLAG_BITS["is_border"] == 1
        low, high = np.fmin.reduce(least, initial=low), np.fmax.reduce(most, initial=high)
        for key, each in {
            "odd_cells": sides < 6,
            "border_cells": is_border,
            "cells_without_elevation": np.isnan(mean),
            "map_area_m2": area,
            "inner_sides": sides[~is_border],
            "elevation": mean * area,
            "elevation_area": area[~np.isnan(mean)],
            "land": land * area,
            "land_area": area[~np.isnan(land)],
        }.items():
            totals[key] += np.nansum(each).item()
    inner_sides = totals.pop("inner_sides")
    means = {
        key: totals.pop(total) / (totals.pop(f"{total}_area") or np.nan)
        for key, total in {"elevation_mean_m": "elevation", "land_fraction": "land"}.items()
    }
    means |= {"elevation_min_m": float(str(low)), "elevation_max_m": float(str(high))}
    return {
        **totals,
        **{key: None if np.isnan(mean) else mean for key, mean in means.items()},
        "edge_count": round(inner_sides / 2 + _border_share(parts, "edge")),
        "corner_count": round(inner_sides / 3 + _border_share(parts, "corner")),
    }


def _border_share(parts: StoredParts, kind: Kind) -> float:
    """How many parts the border's cells have, if each is split among the stored cells at it."""
    cells = parts.cells_at(kind, parts.parts_of(kind, parts.border))
    return (np.isin(cells, parts.border).sum(1) / parts.cells.contains(cells).sum(1)).sum()
