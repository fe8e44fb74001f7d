"""The globe packed, beside the same as tables: python -m benchmarks.packed [FREQUENCY]

The server must be on this machine. By default it needs about 5 GB of free disk.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.harness import Bench, duration, header, row, verdict
from benchmarks.scaling import Cost, measure

FREQUENCY = 500
RUNS = 5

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


def load(bench: Bench, frequency: int, storage: str) -> Cost:
    """Its disk is all that the database grew by."""
    bench.sql("CHECKPOINT")
    before = database_bytes(bench)
    cost = measure(bench, ["--frequency", frequency, "--elevation", "etopo5", "--storage", storage])
    bench.sql("VACUUM ANALYZE")
    return cost._replace(disk_bytes=database_bytes(bench) - before)


def database_bytes(bench: Bench) -> int:
    return bench.sql("SELECT pg_database_size(current_database())")[0][0]


def layer_bytes(bench: Bench) -> float:
    """For a random number in every cell, which nothing compresses."""
    stored = bench.db.map("scaling")
    cells, before = stored.grid.cells(), database_bytes(bench)
    stored.ingest("noise", {"id": cells, "noise": np.random.default_rng(0).random(len(cells))})
    return (database_bytes(bench) - before) / len(cells)


def cpu_seconds(bench: Bench, query: str) -> Callable[[], float]:
    """A stopwatch for a query: the server's CPU time, which others' work hardly changes."""
    server = psutil.Process(bench.connection.info.backend_pid)
    repeats = 1 + int(0.2 / bench.seconds(query, runs=2))

    def watch() -> float:
        start = sum(server.cpu_times()[:2])
        for _ in range(repeats):
            bench.sql(query)
        return (sum(server.cpu_times()[:2]) - start) / repeats

    return watch


def compare(frequency: int) -> None:
    with ExitStack() as stack:
        both = tables, packed = [stack.enter_context(Bench.open()) for _ in range(2)]
        print(packed.describe(), end="\n\n")
        old, new = load(tables, frequency, "tables"), load(packed, frequency, "packed")
        header(f"{new.cells:,} cells", "tables", "packed", "ratio", "target")

        ratio = old.seconds / new.seconds
        times = duration(old.seconds), duration(new.seconds)
        row("the load", *times, f"1/{ratio:.1f}", verdict("1/6", ratio >= 6))
        for work, target, sizes in (
            ("disk, a cell", 80, [cost.disk_bytes / cost.cells for cost in (old, new)]),
            ("disk, a layer's value", 10, list(map(layer_bytes, both))),
        ):
            met = verdict(f"{target} bytes", sizes[1] <= target)
            row(
                work, *(f"{size:,.1f} bytes" for size in sizes), f"1/{sizes[0] / sizes[1]:.0f}", met
            )

        for work, query in SEARCHES.items():
            costs = [bench.sql(query)[0][0] for bench in both]
            assert np.isclose(*costs, rtol=1e-6), (work, costs)
            watches = [cpu_seconds(bench, query) for bench in both]
            turns = [[watch() for watch in watches] for _ in range(RUNS)]
            on_tables, on_packed = np.median(turns, axis=0)
            ratio = on_packed / on_tables
            met = verdict("1.5×", ratio <= 1.5)
            row(work, duration(on_tables), duration(on_packed), f"{ratio:.2f}×", met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.packed", description=__doc__)
    parser.add_argument("frequency", nargs="?", type=int, default=FREQUENCY)
    compare(parser.parse_args().frequency)
