"""How a load's time and memory grow: python -m benchmarks.scaling [globe] [region] [pixels]

Each load is a `hexdb load` of its own under a memory cap. It needs about 10 GB of free disk, and
the server on this machine.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import rasterio
from rasterio.windows import Window

from benchmarks.harness import Bench, header, row
from benchmarks.usage import family, watching
from hexdb.db.info import describe_maps

WORKERS = 2
MEMORY_CAP = 1_500_000_000
MAX_TIME_RATIO, MAX_MEMORY_RATIO = 12, 1.5

Loads = Iterator[tuple[str, list[object]]]
"""A label and the options of a load, and of one with ten times the work."""


class Cost(NamedTuple):
    cells: int
    seconds: float
    cpu_seconds: float
    memory: int
    """The peak of the resident memory of all the loader's processes together."""
    disk_bytes: int
    log_bytes: int
    server_seconds: float
    server_memory: int
    """Beside its shared buffers."""
    parent_seconds: float
    """The part of `cpu_seconds` that no worker can take over, with the command's start."""


def globe(folder: Path) -> Loads:
    for frequency in 162, 512:
        yield f"ETOPO5, frequency {frequency}", ["--frequency", frequency, "--elevation", "etopo5"]


def region(folder: Path) -> Loads:
    raster = write_relief(folder / "region.tif", 1000, degrees=0.01)
    for spacing in "3.16m", "1m":
        yield f"a square kilometer at {spacing}", ["--spacing", spacing, "--elevation", raster]


def pixels(folder: Path) -> Loads:
    for size in 2e8, 2e9:
        raster = write_relief(folder / "pixels.tif", math.isqrt(int(size / 4)), degrees=2)
        yield f"a raster of {size / 1e9:g} GB", ["--spacing", "1km", "--elevation", raster]


CASES = {case.__name__: case for case in (globe, region, pixels)}


def write_relief(path: Path, side: int, degrees: float) -> Path:
    """A square of islands, as an uncompressed GeoTIFF."""
    transform = rasterio.Affine(degrees / side, 0, 10, 0, -degrees / side, 40)
    options = {"dtype": "float32", "crs": "EPSG:4326", "tiled": True, "transform": transform}
    waves = np.sin(np.linspace(0, 60, side, dtype=np.float32))
    with rasterio.open(path, "w", "GTiff", side, side, 1, **options) as raster:
        for top in range(0, side, 256):
            heights = 500 * np.outer(waves[top : top + 256], waves) + 100
            raster.write(heights, 1, window=Window(0, top, side, len(heights)))
    return path


def measure(bench: Bench, options: list[object]) -> Cost:
    command = [sys.executable, "-m", "hexdb", "load", "scaling", "--json", "--workers", WORKERS]
    server = psutil.Process(bench.connection.info.backend_pid).parent()
    [(log_start,)] = bench.sql("SELECT pg_current_wal_insert_lsn()")
    loader = psutil.Popen(
        [str(word) for word in (*command, *options)],
        env=psutil.Process().environ() | {"HEXDB_URL": bench.url},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    )
    with (
        watching(partial(family, loader)) as use,
        watching(lambda: [loader]) as parent,
        watching(partial(family, server)) as served,
    ):
        loader.wait()
    if loader.returncode:
        sys.exit("The load failed.")
    report = json.load(loader.stdout)
    # Map.info() would read every block.
    [disk_bytes] = (m["disk_bytes"] for m in describe_maps(bench.db.link) if m["name"] == "scaling")
    [(log_bytes,)] = bench.sql("SELECT (pg_current_wal_insert_lsn() - %s)::bigint", log_start)
    loaded = report["cells"], report["seconds"], use.cpu_seconds, use.resident, disk_bytes
    return Cost(*loaded, log_bytes, served.cpu_seconds, served.private, parent.cpu_seconds)


def compare(name: str) -> bool:
    """Print one pair of loads, and say whether the larger stayed within bounds."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for label, options in CASES[name](Path(folder)):
            with Bench.open() as bench:
                costs.append(cost := measure(bench, options))
            row(
                label,
                f"{cost.cells:,}",
                f"{cost.seconds:.1f} s",
                f"{cost.cpu_seconds:.1f} s",
                f"{cost.memory / 1e6:.0f} MB",
                f"{cost.disk_bytes / cost.cells:,.0f} bytes",
            )
    ratio = Cost(*np.divide(costs[1], costs[0]))
    is_met = (
        ratio.seconds <= MAX_TIME_RATIO
        and ratio.memory <= MAX_MEMORY_RATIO
        and costs[1].memory <= MEMORY_CAP
    )
    row("ratio", *(f"{number:.2f}×" for number in ratio[:4]), "met" if is_met else "**missed**")
    return is_met


def main(names: list[str]) -> None:
    if unknown := set(names) - set(CASES):
        sys.exit(f"There is no case {unknown.pop()}; choose from {', '.join(CASES)}.")
    header("load", "cells", "time", "loader's CPU time", "loader's memory", "disk, a cell")
    verdicts = [compare(name) for name in names or CASES]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
