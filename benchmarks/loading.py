"""The whole load, ready to route."""

import statistics

import hexdb
from benchmarks import h3_tables
from benchmarks.harness import FREQUENCY, Bench, compare, comparisons, median_seconds

RUNS = 3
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
