"""Points to cells, and cells to neighbors."""

import numpy as np
from h3ronpy.vector import coordinates_to_cells

from benchmarks.harness import (
    FREQUENCY,
    H3_RESOLUTION,
    Bench,
    compare,
    comparisons,
    median_seconds,
    random_points,
)
from hexdb.storage.copy import copy_rows

POINTS = 1_000_000
SAMPLE = 50_000
"""The slow forms take only so many of the points."""

BY_MAP, BY_GRID = "'earth'", f"hexdb.make_grid({FREQUENCY})"


def run(bench: Bench) -> None:
    grid, (lon, lat) = bench.earth.grid, random_points(POINTS)
    _store(bench, lon, lat)

    def each(expression: str, table: str = "points", runs: int = 5) -> float:
        """Seconds a row, the scan of the table included."""
        rows = POINTS if table == "points" else SAMPLE
        return bench.seconds(f"SELECT count({expression}) FROM {table}", runs=runs) / rows

    comparisons()
    has_h3 = "h3" in bench.extensions
    h3_pg = each(f"h3_latlng_to_cell(point, {H3_RESOLUTION})") if has_h3 else None
    if bench.has_native:
        for form, first in ("map", BY_MAP), ("grid", BY_GRID):
            ours = each(f"hexdb.cell_at({first}, lon, lat)")
            compare(f"`cell_at` by {form}, native, a point", ours, "h3-pg", h3_pg, 2.5)

    join = "sample p JOIN hexdb.cells c ON c.map = 'earth' AND ST_Intersects(c.geom, p.geom)"
    gist = each("c.id", join, runs=3)
    with bench.without_native():
        for form, first in ("map", BY_MAP), ("grid", BY_GRID):
            ours = each(f"hexdb.cell_at({first}, lon, lat)", "sample", runs=3)
            compare(f"`cell_at` by {form}, PL/pgSQL, a point", ours, "a GiST join", gist, 5)

    ours = median_seconds(lambda: grid.cell_at(lon, lat), 5)
    theirs = median_seconds(lambda: coordinates_to_cells(lat, lon, H3_RESOLUTION), 5)
    compare("`Grid.cell_at`, a point", ours / POINTS, "h3ronpy", theirs / POINTS, 1.5)
    _neighbors(bench, has_h3)


def _neighbors(bench: Bench, has_h3: bool) -> None:
    """Distinct cells, so that the planner cannot reuse an answer."""
    bench.sql(
        "CREATE TABLE centers AS SELECT id AS cell, center::point AS point FROM hexdb.cells"
        f" WHERE map = 'earth' ORDER BY md5(id::text) LIMIT {SAMPLE}"
    )
    if has_h3:
        bench.sql(
            "ALTER TABLE centers ADD h3 h3index"
            f" GENERATED ALWAYS AS (h3_latlng_to_cell(point, {H3_RESOLUTION})) STORED"
        )
    bench.sql("VACUUM ANALYZE centers")

    def each(query: str) -> float:
        return bench.seconds(query, runs=3) / SAMPLE

    theirs = each("SELECT count(n) FROM centers, h3_grid_disk(h3, 1) n") if has_h3 else None
    for form, first in ("map", BY_MAP), ("grid", BY_GRID):
        ours = each(f"SELECT count(n) FROM centers, unnest(hexdb.cell_cells({first}, cell)) n")
        compare(f"`cell_cells` by {form}, a cell", ours, "h3-pg", theirs)

    # OFFSET 0 has each center computed only once.
    measures = """
        SELECT count(h3_cells_to_directed_edge(h3, n)),
            count(ST_Azimuth(here::geometry::geography, there::geometry::geography)),
            count(h3_great_circle_distance(here, there, 'm'))
        FROM (SELECT h3, h3_cell_to_latlng(h3) AS here FROM centers OFFSET 0) c,
            LATERAL (SELECT n, h3_cell_to_latlng(n) AS there FROM h3_grid_disk(h3, 1) n
                     WHERE n <> h3 OFFSET 0) around
    """
    theirs = each(measures) if has_h3 else None
    ours = each(f"SELECT count(n.bearing) FROM centers, hexdb.neighbors({BY_MAP}, cell) n")
    compare("`neighbors`, with edges, bearings and distances, a cell", ours, "h3-pg", theirs)


def _store(bench: Bench, lon: np.ndarray, lat: np.ndarray) -> None:
    """Each contender gets its points in the form that it reads fastest."""
    bench.sql(
        "CREATE TABLE points (lon float8, lat float8,"
        " point point GENERATED ALWAYS AS (point(lon, lat)) STORED)"
    )
    copy_rows(bench.connection, "points", {"lon": lon, "lat": lat})
    bench.sql(
        f"CREATE TABLE sample AS SELECT *, ST_Point(lon, lat, 4326) geom FROM points LIMIT {SAMPLE}"
    )
    bench.sql("VACUUM ANALYZE points, sample")
