"""Refreshing a profile after a change to the layer that it reads, at ten times the cells."""

import statistics
import time

import hexdb
from benchmarks.harness import Bench, duration, header, median_seconds, random_points, row

FREQUENCIES = 128, 405
EDIT = """
UPDATE hexdb.layer_values SET value = value + 1
WHERE map = %s AND layer = 'mud' AND time = %s AND part = ANY (%s)
"""
COST = "edge.distance_m * (1 + abs(to_cell.mud) / 1000)"
WRONG_COSTS = """
SELECT hexdb._check_costs(p, m.build) FROM hexdb.profiles p JOIN hexdb.maps m ON m.name = map
WHERE (map, p.name) = (%s, 'muddy')
"""
OLD, LATEST = "2024-01-01Z", "2024-01-02Z"


def run(bench: Bench) -> None:
    columns = [_measure(bench, hexdb.Grid(frequency)) for frequency in FREQUENCIES]
    header(
        "edit, refresh and commit", *(f"{hexdb.Grid(f).cell_count:,} cells" for f in FREQUENCIES)
    )
    for work in columns[0]:
        row(work, *(duration(column[work]) for column in columns))


def _measure(bench: Bench, grid: hexdb.Grid) -> dict[str, float]:
    stored = bench.db.load(f"refreshed_{grid.frequency}", grid, elevation="etopo5")
    stored.ingest("mud", "etopo5", time=LATEST[:-1])
    stored.ingest("mud", grid.cell_at(*random_points(1)), values=[1], time=OLD[:-1])
    whole = median_seconds(lambda: stored.create_profile("muddy", COST))
    bench.sql("VACUUM ANALYZE hexdb.layer_values, hexdb.cost_blocks")

    def change(cells: int, moment: str, runs: int) -> float:
        times = []
        for seed in range(runs):
            parts = grid.cell_at(*random_points(cells, seed if moment == LATEST else 0)).tolist()
            start = time.perf_counter()
            with bench.connection.transaction():
                bench.sql(EDIT, stored.name, moment, parts)
                bench.sql("SELECT hexdb.refresh_profile(%s)", stored.name)
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    seconds = {
        "a cell of an old slice": change(1, OLD, 21),
        "a cell": change(1, LATEST, 21),
        "50 scattered cells": change(50, LATEST, 3),
    }
    assert bench.sql(WRONG_COSTS, stored.name) == []
    return seconds | {"the whole profile": whole}
