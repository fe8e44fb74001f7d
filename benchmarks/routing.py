"""Sea routes, beside pgRouting and SciPy on the very same graph."""

import re
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import hexdb
from benchmarks.harness import (
    Bench,
    compare,
    comparisons,
    duration,
    header,
    median_seconds,
    random_points,
    row,
)
from tests.databases import program

PAIRS = 41
PEER_PAIRS = 9
"""pgRouting's time hardly depends on the pair: nearly all of it goes on reading the graph."""

PATH = "SELECT max(agg_cost) FROM hexdb.shortest_path(%s, %s, %s, 'ship')"
ROUTE = (
    "SELECT length_m FROM hexdb.route(%s, ST_Point(%s, %s, 4326), ST_Point(%s, %s, 4326), 'ship',"
    " smooth => %s)"
)
REACH = "SELECT count(*) FROM hexdb.reach(%s, ARRAY[%s::bigint], 'ship', max_cost => 1e6)"
# Costs are the same both ways, so pgRouting gets the smaller, undirected graph.
PGR_PATH = "SELECT max(agg_cost) FROM pgr_dijkstra('TABLE sea', %s::bigint, %s::bigint, false)"
PGR_REACH = "SELECT count(*) FROM pgr_drivingDistance('TABLE sea', %s::bigint, 1e6, false)"


def sea_pairs(bench: Bench, stored: hexdb.Map) -> tuple[np.ndarray, np.ndarray]:
    """Random pairs of cells in deep water, and pairs 500 km apart. The same places on any map."""
    lon, lat = random_points(20 * PAIRS, seed=1)
    places = np.column_stack([lon, lat, lon, lat - np.sign(lat) * 4.5]).reshape(-1, 2)
    coarse = bench.earth.grid.cell_at(*places.T)
    deep = "SELECT id FROM hexdb.cells WHERE map = 'earth' AND elevation_max_m < -2500"
    is_deep = np.isin(coarse, bench.sql(deep)).reshape(-1, 2).all(axis=1)
    near = stored.grid.cell_at(*places.T).reshape(-1, 2)[is_deep]
    return near[: 2 * PAIRS, 0].reshape(-1, 2), near[:PAIRS]


def times(bench: Bench, query: str, arguments: Sequence[Sequence[Any]]) -> list[float]:
    bench.sql(query, *arguments[0])  # load the libraries, and plan the functions
    return [bench.seconds(query, *values) for values in arguments]


def run(bench: Bench) -> None:
    far, near = sea_pairs(bench, bench.earth)
    paths, short = ([("earth", *pair) for pair in pairs.tolist()] for pairs in (far, near))
    bench.sql(
        "CREATE TABLE sea AS SELECT id, source, target, cost FROM hexdb.pgr_edges('earth', 'ship')"
    )
    bench.sql("VACUUM ANALYZE sea")

    pgr = pgr_slowest = pgr_first = pgr_short = pgr_reach = None
    if "pgrouting" in bench.extensions:
        found = times(bench, PGR_PATH, far[:PEER_PAIRS].tolist())
        pgr, pgr_slowest = statistics.median(found), max(found)
        firsts = [_first_query(bench, PGR_PATH, pair) for pair in far[:PEER_PAIRS].tolist()]
        pgr_first = statistics.median(firsts), max(firsts)
        pgr_short = statistics.median(times(bench, PGR_PATH, near[:3].tolist()))
        pgr_reach = statistics.median(times(bench, PGR_REACH, near[:3, :1].tolist()))

    def median(query: str, arguments: Sequence[Sequence[Any]]) -> float:
        return statistics.median(times(bench, query, arguments))

    comparisons()
    scipy = _scipy_seconds(bench, far)
    if bench.has_native:
        found = times(bench, PATH, paths)
        compare("sea path, median", statistics.median(found), "pgr_dijkstra", pgr, 100)
        compare("sea path, slowest", max(found), "pgr_dijkstra", pgr_slowest, 15)
        first = [_first_query(bench, PATH, path) for path in paths]
        peers = pgr_first or (None, None)
        compare(
            "a connection's first, median", statistics.median(first), "pgr_dijkstra", peers[0], 100
        )
        compare("a connection's first, slowest", max(first), "pgr_dijkstra", peers[1], 15)
        compare("sea path, median", statistics.median(found), "SciPy, graph in memory", scipy)
        compare("500 km path", median(PATH, short), "pgr_dijkstra", pgr_short, 300)
        reach = median(REACH, [path[:2] for path in short])
        compare("`reach` to 1,000 km", reach, "pgr_drivingDistance", pgr_reach, 300)
        for work, pairs, smooth, peer, target in [
            ("`route`, snapped and drawn", far, False, pgr, 100),
            ("`route`, smooth", far, True, pgr, None),
            ("`route`, 500 km", near, False, pgr_short, 300),
        ]:
            places = np.stack(bench.earth.grid.center(pairs), axis=-1).reshape(-1, 4).tolist()
            ours = median(ROUTE, [("earth", *ends, smooth) for ends in places])
            compare(work, ours, "pgr_dijkstra", peer, target)
    with bench.without_native():
        compare("sea path in PL/pgSQL, median", median(PATH, paths), "pgr_dijkstra", pgr, 2)
        compare("500 km path in PL/pgSQL", median(PATH, short), "pgr_dijkstra", pgr_short)

    _indexed(bench, far, near, pgr, pgr_short)

    print()
    header("pgbench, two clients", "queries a second")
    bench.sql("CREATE TABLE pairs (n int PRIMARY KEY, a bigint, b bigint)")
    for n, pair in enumerate([*near.tolist(), *far.tolist()]):
        bench.sql("INSERT INTO pairs VALUES (%s, %s, %s)", n, *pair)
    path = "SELECT count(*) FROM pairs, hexdb.shortest_path('earth', a, b, 'ship') WHERE n = :n"
    for work, query in {
        "`cell_at`": "SELECT hexdb.cell_at('earth', 8.0 * :n - 160, 4.0 * :n - 80)",
        "`neighbors`": "SELECT count(*) FROM pairs, hexdb.neighbors('earth', a) WHERE n = :n",
        "500 km path": path,
        "sea path": f"{path} + {PAIRS}",
    }.items():
        row(work, f"{_pgbench(bench, query):,.0f}")


def _indexed(
    bench: Bench, far: np.ndarray, near: np.ndarray, pgr: float | None, pgr_short: float | None
) -> None:
    """The same paths with the profile's index, which is dropped again."""
    paths, short = ([("earth", *pair) for pair in pairs.tolist()] for pairs in (far, near))
    places = np.stack(bench.earth.grid.center(far), axis=-1).reshape(-1, 4).tolist()

    def costs() -> np.ndarray:
        return np.array([bench.sql(PATH, *path)[0][0] for path in paths], float)

    unindexed = costs()
    making = median_seconds(lambda: bench.earth.index_profile("ship"))
    bench.sql("VACUUM ANALYZE hexdb.landmark_blocks")
    np.testing.assert_allclose(costs(), unindexed, 1e-9)
    if bench.has_native:
        found, peer = _beside_pgrouting(bench, paths)
        compare("indexed, median", statistics.median(found), "pgr_dijkstra", peer, 150)
        compare("indexed, slowest", max(found), "pgr_dijkstra", pgr)
        ours = statistics.median(times(bench, PATH, short))
        compare("indexed, 500 km", ours, "pgr_dijkstra", pgr_short, 300)
        ours = statistics.median(times(bench, ROUTE, [("earth", *ends, False) for ends in places]))
        compare("indexed `route`", ours, "pgr_dijkstra", pgr, 100)
    with bench.without_native():
        found, peer = _beside_pgrouting(bench, paths)
        compare("indexed in PL/pgSQL, median", statistics.median(found), "pgr_dijkstra", peer, 5)
    ((size,),) = bench.sql("SELECT pg_total_relation_size('hexdb.landmark_blocks')")
    print(f"\nThe index takes {duration(making)} to make, and {size / 1e6:.0f} MB.")
    bench.earth.drop_profile_index("ship")


def _beside_pgrouting(bench: Bench, paths: Sequence[Any]) -> tuple[list[float], float | None]:
    """Each path's time, and the peer's median. They take turns, since a machine's speed drifts."""
    ours, theirs = [], []
    for turn in range(PEER_PAIRS):
        ours += times(bench, PATH, paths[turn::PEER_PAIRS])
        if "pgrouting" in bench.extensions:
            theirs.append(bench.seconds(PGR_PATH, *paths[turn][1:]))
    return ours, statistics.median(theirs) if theirs else None


def _first_query(bench: Bench, query: str, arguments: Sequence[Any]) -> float:
    with bench.connect() as connection:
        return median_seconds(lambda: connection.execute(query, arguments).fetchall())


def _scipy_seconds(bench: Bench, pairs: np.ndarray) -> float:
    """Also the proof that hexdb's paths are the shortest."""
    source, target, cost = np.array(bench.sql("SELECT source, target, cost FROM sea")).T
    grid = bench.earth.grid
    graph = csr_array((cost, (grid.index(source), grid.index(target))), (grid.cell_count,) * 2)
    graph += graph.T
    found = []
    for a, b in pairs.tolist():
        found.append(median_seconds(lambda a=a: dijkstra(graph, indices=grid.index(a))))
        best = dijkstra(graph, indices=grid.index(a))[grid.index(b)]
        np.testing.assert_allclose(bench.sql(PATH, "earth", a, b)[0][0] or np.inf, best, 1e-12)
    return statistics.median(found)


def _pgbench(bench: Bench, query: str) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as script:
        print(f"\\set n random(0, {PAIRS - 1})\n{query};", file=script, flush=True)
        options = ["--no-vacuum", "--client=2", "--time=5", "--protocol=prepared"]
        command = [program("pgbench"), *options, "--file", script.name, bench.url]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"tps = ([\d.]+)", report)[0])
