"""Points to cells; and cells to neighbors, shapes and parents."""

from typing import NamedTuple

import numpy as np
from h3ronpy.vector import coordinates_to_cells

from benchmarks.harness import (
    FREQUENCY,
    H3_RESOLUTION,
    Bench,
    compare,
    comparisons,
    duration,
    median_seconds,
    random_points,
    row,
)
from hexdb.storage.copy import copy_rows

POINTS = 1_000_000
SAMPLE = 50_000
"""The slow forms take only so many of the points."""

FORMS = {
    "by map": "'earth'",
    "by grid": f"hexdb.make_grid({FREQUENCY})",
    "by `grid_of`": "hexdb.grid_of('earth')",
}


class Work(NamedTuple):
    """One question about each of `$cells`, in hexdb's words and in h3-pg's."""

    name: str
    ours: str
    theirs: str
    target: float | None
    table: str = "some_cells"
    extension: str = "h3"


WORKS = [
    # Each gives what it naturally does, in its quickest form: an array, and rows.
    Work(
        "`cell_cells`",
        "SELECT count(hexdb.cell_cells({}, cell)) FROM $cells",
        "SELECT count(n) FROM (SELECT h3_grid_disk(h3, 1) n FROM $cells) around",
        1.5,
    ),
    Work(
        "`cell_cells`, unnested,",
        "SELECT count(n) FROM (SELECT unnest(hexdb.cell_cells({}, cell)) n FROM $cells) around",
        "SELECT count(n) FROM (SELECT h3_grid_disk(h3, 1) n FROM $cells) around",
        1.5,
    ),
    Work(
        "`cell_cells`, unnested in a join,",
        "SELECT count(n) FROM $cells, unnest(hexdb.cell_cells({}, cell)) n",
        "SELECT count(n) FROM $cells, h3_grid_disk(h3, 1) n",
        1.5,
    ),
    Work(
        "`neighbors`, with edges, bearings and distances,",
        "SELECT count(n.bearing) FROM $cells, hexdb.neighbors({}, cell) n",
        # OFFSET 0 has each center computed only once.
        """
        SELECT count(h3_cells_to_directed_edge(h3, n)),
            count(ST_Azimuth(here::geometry::geography, there::geometry::geography)),
            count(h3_great_circle_distance(here, there, 'm'))
        FROM (SELECT h3, h3_cell_to_latlng(h3) AS here FROM $cells OFFSET 0) c,
            LATERAL (SELECT n, h3_cell_to_latlng(n) AS there FROM h3_grid_disk(h3, 1) n
                     WHERE n <> h3 OFFSET 0) around
        """,
        1.5,
    ),
    Work(
        "`disk` of 3 steps",
        "SELECT count(d.steps) FROM $cells, hexdb.disk({}, cell, 3) d",
        "SELECT count(d.distance) FROM $cells, h3_grid_disk_distances(h3, 3) d",
        None,
        table="few_cells",
    ),
    Work(
        "`center`",
        "SELECT count(hexdb.center({}, cell)) FROM $cells",
        "SELECT count(h3_cell_to_geometry(h3)) FROM $cells",
        1,
        extension="h3_postgis",
    ),
    Work(
        "`boundary`",
        "SELECT count(hexdb.boundary({}, cell)) FROM $cells",
        "SELECT count(h3_cell_to_boundary_geometry(h3)) FROM $cells",
        1,
        extension="h3_postgis",
    ),
    Work(
        "`parent`",
        "SELECT count(hexdb.parent({}, cell, 2)) FROM $cells",
        f"SELECT count(h3_cell_to_parent(h3, {H3_RESOLUTION - 1})) FROM $cells",
        1,
        table="cells",
    ),
]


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
        for form, first in FORMS.items():
            ours = each(f"hexdb.cell_at({first}, lon, lat)")
            compare(f"`cell_at` {form}, native, a point", ours, "h3-pg", h3_pg, 2.5)

    join = "sample p JOIN hexdb.cells c ON c.map = 'earth' AND ST_Intersects(c.geom, p.geom)"
    gist = each("c.id", join, runs=3)
    with bench.without_native():
        for form, first in FORMS.items():
            ours = each(f"hexdb.cell_at({first}, lon, lat)", "sample", runs=3)
            compare(f"`cell_at` {form}, PL/pgSQL, a point", ours, "a GiST join", gist, 5)

    ours = median_seconds(lambda: grid.cell_at(lon, lat), 5)
    theirs = median_seconds(lambda: coordinates_to_cells(lat, lon, H3_RESOLUTION), 5)
    compare("`Grid.cell_at`, a point", ours / POINTS, "h3ronpy", theirs / POINTS, 1.5)
    _store_cells(bench, has_h3)
    _of_cells(bench)


def _store_cells(bench: Bench, has_h3: bool) -> None:
    """Distinct cells, so that the planner cannot reuse an answer."""
    h3 = f"h3_latlng_to_cell(center::point, {H3_RESOLUTION})" if has_h3 else "NULL"
    bench.sql(
        f"CREATE TABLE cells AS SELECT id AS cell, {h3} AS h3 FROM hexdb.cells"
        " WHERE map = 'earth' ORDER BY md5(id::text)"
    )
    bench.sql(f"CREATE TABLE some_cells AS TABLE cells LIMIT {SAMPLE}")
    bench.sql(f"CREATE TABLE few_cells AS TABLE cells LIMIT {SAMPLE // 10}")
    bench.sql("VACUUM ANALYZE cells, some_cells, few_cells")
    bench.sql("SET enable_memoize = off")


def _of_cells(bench: Bench) -> None:
    def each(query: str, table: str, runs: int) -> float:
        [(rows,)] = bench.sql(f"SELECT count(*) FROM {table}")
        return bench.seconds(query.replace("$cells", table), runs=runs) / rows

    for work in WORKS:
        has_peer = work.extension in bench.extensions
        theirs = each(work.theirs, work.table, 7) if has_peer else None
        for form, first in FORMS.items():
            ours = each(work.ours.format(first), work.table, 7)
            compare(f"{work.name} {form}, a cell", ours, "h3-pg", theirs, work.target)
    with bench.without_native():
        for work in WORKS:
            ours = each(work.ours.format(FORMS["by map"]), "few_cells", 3)
            row(f"{work.name} by map, PL/pgSQL", duration(ours), "", "", "", "")
    bench.sql("RESET enable_memoize")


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
