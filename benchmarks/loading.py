"""The whole load, ready to route."""

import statistics
from functools import partial

import hexdb
from benchmarks import h3_tables
from benchmarks.harness import (
    FREQUENCY,
    Bench,
    compare,
    comparisons,
    duration,
    median_seconds,
    row,
    verdict,
)

RUNS = 3
DEMO_FREQUENCY = 128
PEER = "H3 glued by hand"


def run(bench: Bench) -> None:
    grid, ours, theirs = hexdb.Grid(FREQUENCY), [], []
    for _ in range(RUNS):
        bench.db.drop("earth", missing_ok=True)
        bench.sql("DROP SCHEMA IF EXISTS glued CASCADE")
        bench.sql("VACUUM FULL hexdb.graph_blocks, hexdb.cost_blocks")
        bench.sql("CHECKPOINT")
        ours.append(median_seconds(lambda: bench.db.load("earth", grid, elevation="etopo5")))
        bench.sql("CHECKPOINT")
        theirs.append(median_seconds(lambda: h3_tables.load(bench.url)))

    comparisons()
    compare("the whole load", statistics.median(ours), PEER, statistics.median(theirs), 1.5)
    sizes = bench.earth.info()["disk_bytes"] / grid.cell_count, h3_tables.bytes_a_cell(bench.url)
    compare("disk, a cell", sizes[0], PEER, sizes[1], 1, "{:,.0f} bytes".format)
    _with_shoreline(bench)


def _with_shoreline(bench: Bench) -> None:
    """The coarser the grid, the more of a load the mask is. So this takes the demo's."""
    load = partial(bench.db.load, "coasts", hexdb.Grid(DEMO_FREQUENCY), elevation="etopo5")
    times: dict[str | None, list[float]] = {"shoreline": [], None: []}
    for water in [*times] * RUNS:
        bench.sql("CHECKPOINT")
        times[water].append(median_seconds(partial(load, water=water)))
        bench.db.drop("coasts")
    ours, without = map(statistics.median, times.values())
    row(
        f"at frequency {DEMO_FREQUENCY}, with the shoreline",
        duration(ours),
        "hexdb without it",
        duration(without),
        f"{without / ours:.2f}×",
        verdict("0.5×", ours <= 2 * without),
    )
