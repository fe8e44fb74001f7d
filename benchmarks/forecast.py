"""A forecast for the North Atlantic: computing its slices, and voyages through them."""

import statistics
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import shapely

import hexdb
from benchmarks.harness import Bench, duration, header, row

FREQUENCY = 128
SLICES = 40
HOURS = 6
REGION = -80, 20, 0, 62
START = datetime(2030, 1, 1, tzinfo=UTC)
SPEED = "7 - 0.08 * to_cell.waves ^ 2 + to_cell.current * sind(step.bearing)"
TRAVEL = """
    SELECT cost
    FROM hexdb.travel(%s, ST_Point(-12, %s), ST_Point(-66, 39), 'carrier', depart_at => %s)
"""


def ingest(sea: hexdb.Map, numbers: range) -> None:
    """Storms that move east, over a current along 40 degrees north."""
    cells = sea.cover(shapely.box(*REGION))
    lon, lat = sea.grid.center(cells)
    number = np.array(numbers)[:, None]
    table = {
        "id": np.tile(cells, len(numbers)),
        "time": np.repeat([START + timedelta(hours=HOURS * n) for n in numbers], len(cells)),
        "waves": (
            1 + 7 * np.sin((lon - 2 * number) / 12) ** 8 / (1 + ((lat - 46) / 6) ** 2)
        ).ravel(),
        "current": np.tile(np.exp(-(((lat - 40) / 2) ** 2)), len(numbers)),
    }
    sea.ingest_many(table, ["waves", "current"], time_field="time")


def run(bench: Bench) -> None:
    header(
        "storage", "cells", f"{SLICES} slices' costs", "one more slice", "a voyage", "through time"
    )
    for storage in "tables", "packed":
        grid = hexdb.Grid(FREQUENCY)
        sea = bench.db.load("forecast", grid, region=REGION, elevation="etopo5", storage=storage)
        ingest(sea, range(SLICES))
        marks = [time.perf_counter()]
        sea.create_profile(
            "carrier",
            f"1 / ({SPEED})",
            passable="to_cell.waves < 6",
            base="ship",
            unit="s",
            timed=True,
        )
        marks.append(time.perf_counter())
        ingest(sea, range(SLICES, SLICES + 1))
        marks.append(time.perf_counter())
        bench.sql("VACUUM ANALYZE")
        voyages = (
            statistics.median(bench.seconds(TRAVEL, sea.name, lat, at) for lat in range(36, 57, 2))
            for at in (None, START)
        )
        row(storage, f"{sea.info()['cell_count']:,}", *map(duration, [*np.diff(marks), *voyages]))
        bench.db.drop(sea.name)
