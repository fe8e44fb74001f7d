"""What the web page asks for as it opens a map, stored as tables or packed."""

from collections.abc import Callable
from functools import partial

import hexdb
from benchmarks.harness import Bench, duration, header, median_seconds, row
from hexdb.view.web import description, legends, parts, tiles
from hexdb.view.web.maps import Maps, OpenMap

FREQUENCY = 128


def _tile(stored: OpenMap, level: int | None = None) -> object:
    level = stored.grid.lattice.roots()[-1] if level is None else level
    return tiles.read(stored, tiles.Tile(stored.grid, 0, level, 0, 0), None, None, None, True)


REQUESTS: dict[str, Callable[[OpenMap], object]] = {
    "the description": description.describe,
    "the legend": legends.terrain,
    "the coarsest tile": _tile,
    "a tile of 65 × 65 cells": partial(_tile, level=6),
    "one part": lambda stored: parts.pick(stored, (8.5, 47.4), None, None, None),
}


def run(bench: Bench) -> None:
    grid = hexdb.Grid(FREQUENCY)
    bench.db.load("tables", grid, elevation="etopo5")
    bench.db.load("packed", grid, elevation="etopo5", storage="packed")
    bench.sql("VACUUM ANALYZE")
    report(bench, "tables", "packed")


def report(bench: Bench, *names: str) -> None:
    """A column for each of some globes."""
    maps = Maps(bench.db.link, timeout_s=600)

    def seconds(name: str, request: Callable[[OpenMap], object]) -> float:
        with maps.open(name) as stored:
            return median_seconds(lambda: request(stored), 5)

    header("the web page's request", *names)
    for work, request in REQUESTS.items():
        row(work, *(duration(seconds(name, request)) for name in names))
