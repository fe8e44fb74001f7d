"""What the web page asks for as it opens a map, stored as tables or packed.

`python -m benchmarks.page FREQUENCY` tries another large map: 3163 has 100 million cells.
"""

import sys
from collections.abc import Callable

import hexdb
from benchmarks.harness import Bench, duration, header, median_seconds, row
from hexdb.view.web import description, legends, parts, tiles
from hexdb.view.web.maps import Maps, OpenMap

SMALL, LARGE = 128, 1024


def run(bench: Bench, large: int = LARGE) -> None:
    maps = {"tables": [SMALL], "packed": [SMALL, large]}
    columns = {
        f"{hexdb.Grid(frequency).cell_count:,} cells, {storage}": _measure(
            bench, frequency, storage
        )
        for storage, frequencies in maps.items()
        for frequency in frequencies
    }
    header("request", *columns)
    for request in REQUESTS:
        row(request, *(duration(column[request]) for column in columns.values()))


def _tile(stored: OpenMap, level: int | None, layer: str | None) -> object:
    level = stored.grid.lattice.roots()[-1] if level is None else level
    return tiles.read(stored, tiles.Tile(stored.grid, 0, level, 0, 0), layer, None, None, True)


REQUESTS: dict[str, Callable[[OpenMap], object]] = {
    "the description": description.describe,
    "the terrain's legend": legends.terrain,
    "a layer's legend": lambda m: legends.layer(m, "depth", all_slices=True, as_classes=False),
    "the coarsest tile": lambda m: _tile(m, None, None),
    "the same of a layer": lambda m: _tile(m, None, "depth"),
    "a tile of 65 × 65 cells": lambda m: _tile(m, 6, None),
    "one part": lambda m: parts.pick(m, (8.5, 47.4), None, None, None),
}


def _measure(bench: Bench, frequency: int, storage: str) -> dict[str, float]:
    stored = bench.db.load("shown", hexdb.Grid(frequency), elevation="etopo5", storage=storage)
    stored.ingest("depth", "etopo5")
    bench.sql("VACUUM ANALYZE")
    maps = Maps(bench.db.link, timeout_s=600)

    def seconds(request: Callable[[OpenMap], object]) -> float:
        with maps.open(stored.name) as opened:
            return median_seconds(lambda: request(opened), 5)

    found = {name: seconds(request) for name, request in REQUESTS.items()}
    bench.db.drop(stored.name)
    return found


if __name__ == "__main__":
    with Bench.open() as bench:
        run(bench, *map(int, sys.argv[1:]))
