"""Points to cells; and cells to neighbors, shapes and parents."""

from functools import partial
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
    in_turn,
    random_points,
    row,
)
from hexdb.storage.copy import copy_rows

POINTS = 1_000_000
SAMPLE = 50_000
"""The slow forms take only so many of the points."""
RUNS = 7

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
    forms: dict[str, str] = FORMS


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
        # A map of tables reads its stored outlines, and the others compute them.
        forms=FORMS | {"by packed map": "'packed_earth'"},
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
    bench.db.load("packed_earth", grid, storage="packed")
    _store_points(bench, lon, lat)
    _store_cells(bench)
    comparisons()
    _of_points(bench)
    ours, theirs = in_turn(
        partial(grid.cell_at, lon, lat),
        partial(coordinates_to_cells, lat, lon, H3_RESOLUTION),
        runs=RUNS,
    )
    compare("`Grid.cell_at`, a point", ours / POINTS, "h3ronpy", theirs / POINTS, 1.5)
    bench.sql("SET enable_memoize = off")
    _of_cells(bench)
    bench.sql("RESET enable_memoize")


def _each(bench: Bench, table: str, queries: list[str], runs: int = RUNS) -> list[float]:
    """The seconds of each query for a row of the table, its scan included."""
    [(rows,)] = bench.sql(f"SELECT count(*) FROM {table}")
    works = [partial(bench.sql, query) for query in queries]
    return [seconds / rows for seconds in in_turn(*works, runs=runs)]


def _of_points(bench: Bench) -> None:
    ours = [f"SELECT count(hexdb.cell_at({first}, lon, lat)) FROM " for first in FORMS.values()]
    if bench.has_native:
        peer = [f"SELECT count(h3_latlng_to_cell(point, {H3_RESOLUTION})) FROM "]
        queries = ours + peer * ("h3" in bench.extensions)
        times = _each(bench, "points", [query + "points" for query in queries])
        theirs = times.pop() if len(times) > len(ours) else None
        for form, own in zip(FORMS, times, strict=True):
            compare(f"`cell_at` {form}, native, a point", own, "h3-pg", theirs, 2.5)
    join = (
        "SELECT count(c.id) FROM sample p"
        " JOIN hexdb.cells c ON c.map = 'earth' AND ST_Intersects(c.geom, p.geom)"
    )
    with bench.without_native():
        *times, gist = _each(bench, "sample", [*(query + "sample" for query in ours), join], 3)
    for form, own in zip(FORMS, times, strict=True):
        compare(f"`cell_at` {form}, PL/pgSQL, a point", own, "a GiST join", gist, 5)


def _of_cells(bench: Bench) -> None:
    for work in WORKS:
        ours = [work.ours.format(first) for first in work.forms.values()]
        queries = [query.replace("$cells", work.table) for query in ours]
        if has_peer := work.extension in bench.extensions:
            queries.append(work.theirs.replace("$cells", f"h3_{work.table}"))
        times = _each(bench, work.table, queries)
        theirs = times.pop() if has_peer else None
        for form, own in zip(work.forms, times, strict=True):
            compare(f"{work.name} {form}, a cell", own, "h3-pg", theirs, work.target)
    with bench.without_native():
        for work in WORKS:
            query = work.ours.format(FORMS["by map"]).replace("$cells", "few_cells")
            [own] = _each(bench, "few_cells", [query], 3)
            row(f"{work.name} by map, PL/pgSQL", duration(own), "", "", "", "")


def _store_cells(bench: Bench) -> None:
    """Distinct cells in no order, and in tables of the same shape H3's at their centers."""
    columns = {"": "id AS cell"}
    if "h3" in bench.extensions:
        columns["h3_"] = f"h3_latlng_to_cell(center::point, {H3_RESOLUTION}) AS h3"
    for prefix, column in columns.items():
        bench.sql(
            f"CREATE TABLE {prefix}cells AS SELECT {column} FROM hexdb.cells"
            " WHERE map = 'earth' ORDER BY md5(id::text)"
        )
        bench.sql(f"CREATE TABLE {prefix}some_cells AS TABLE {prefix}cells LIMIT {SAMPLE}")
        bench.sql(f"CREATE TABLE {prefix}few_cells AS TABLE {prefix}cells LIMIT {SAMPLE // 10}")
        bench.sql(f"VACUUM ANALYZE {prefix}cells, {prefix}some_cells, {prefix}few_cells")


def _store_points(bench: Bench, lon: np.ndarray, lat: np.ndarray) -> None:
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
