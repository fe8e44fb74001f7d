"""The globe packed, beside the same as tables.

The server must be on this machine, with about 5 GB of free disk.
"""

import numpy as np
import psutil

from benchmarks.harness import Bench, duration, header, row, verdict
from benchmarks.scaling import Cost, measure

FREQUENCY = 500
LAYER_CELLS = 250_000
RUNS = 3

ENDS = "'scaling', ST_Point({}, {}, 4326), ST_Point({}, {}, 4326)"
SEA, LAND = ENDS.format(-71, 39, -10, 36), ENDS.format(2.35, 48.85, 37.6, 55.75)
SEARCHES = {
    "`route` by `ship`, New York to Gibraltar": f"SELECT cost FROM hexdb.route({SEA}, 'ship')",
    "`route` by `walk`, Paris to Moscow": f"SELECT cost FROM hexdb.route({LAND}, 'walk')",
    "`travel` by `ship`": f"SELECT cost FROM hexdb.travel({SEA}, 'ship')",
    "`travel` by `walk`": f"SELECT cost FROM hexdb.travel({LAND}, 'walk')",
    "`cost_surface` by `ship`, 2,500 km": "SELECT sum(cost) FROM hexdb.cost_surface("
    "'scaling', ST_Point(-40, 30, 4326), 'ship', 2.5e6)",
    "`cost_surface` by `walk`, 400 hours": "SELECT sum(cost) FROM hexdb.cost_surface("
    "'scaling', ST_Point(80, 45, 4326), 'walk', 400 * 3600)",
}


def run(_: Bench, frequency: int = FREQUENCY) -> None:
    """Each map has a database of its own, whose growth is its disk."""
    with Bench.open() as packed, Bench.open() as tables:
        # Packed goes first, or it would share the server with the vacuum of the tables.
        new, old = load(packed, frequency, "packed"), load(tables, frequency, "tables")
        header(f"{new.cells:,} cells", "tables", "packed", "ratio", "target")
        ratio = old.seconds / new.seconds
        times = duration(old.seconds), duration(new.seconds)
        row("the load", *times, f"1/{ratio:.1f}", verdict("1/6", ratio >= 6))
        compare_bytes("disk, a cell", old.disk_bytes / old.cells, new.disk_bytes / new.cells, 80)
        compare_bytes("disk, a layer's value", layer_bytes(tables), layer_bytes(packed), 10)
        for work, query in SEARCHES.items():
            compare_search(work, query, tables, packed)


def load(bench: Bench, frequency: int, storage: str) -> Cost:
    bench.sql("CHECKPOINT")
    before = database_bytes(bench)
    cost = measure(bench, ["--frequency", frequency, "--elevation", "etopo5", "--storage", storage])
    return cost._replace(disk_bytes=database_bytes(bench) - before)


def database_bytes(bench: Bench) -> int:
    return bench.sql("SELECT pg_database_size(current_database())")[0][0]


def layer_bytes(bench: Bench) -> float:
    """For random numbers, which nothing compresses."""
    stored = bench.db.map("scaling")
    cells = stored.grid.cells()[:LAYER_CELLS]
    noise = np.random.default_rng(0).random(len(cells))
    stored.ingest("noise", {"id": cells, "noise": noise}, progress=False)
    [(size,)] = bench.sql(
        "SELECT pg_total_relation_size('hexdb.layer_values')"
        " + pg_total_relation_size('hexdb.layer_blocks')"
    )
    return size / len(cells)


def compare_bytes(work: str, on_tables: float, on_packed: float, target: int) -> None:
    sizes = (f"{size:,.1f} bytes" for size in (on_tables, on_packed))
    met = verdict(f"{target} bytes", on_packed <= target)
    row(work, *sizes, f"1/{on_tables / on_packed:.0f}", met)


def compare_search(work: str, query: str, *both: Bench) -> None:
    costs = [bench.sql(query)[0][0] for bench in both]
    assert np.isclose(*costs, rtol=1e-6), (work, costs)
    turns = [[cpu_seconds(bench, query) for bench in both] for _ in range(RUNS)]
    on_tables, on_packed = np.median(turns, axis=0)
    ratio = on_packed / on_tables
    met = verdict("1.5×", ratio <= 1.5)
    row(work, duration(on_tables), duration(on_packed), f"{ratio:.2f}×", met)


def cpu_seconds(bench: Bench, query: str) -> float:
    """The server's CPU time for a query, which others' work hardly changes."""
    server = psutil.Process(bench.connection.info.backend_pid)
    start, spent, count = sum(server.cpu_times()[:2]), 0.0, 0
    while spent < 0.3:  # that clock ticks every 10 ms
        bench.sql(query)
        spent, count = sum(server.cpu_times()[:2]) - start, count + 1
    return spent / count
