"""Ingest and export at ten times the cells, each in a process of its own to see its memory."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hexdb
from benchmarks.harness import FREQUENCY, Bench, duration, header, random_points, row

# A child's peak starts at its parent's, so the command is started by a small go-between.
_GO_BETWEEN = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "hexdb", *sys.argv[1:]], check=True, capture_output=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def run(bench: Bench) -> None:
    maps = [bench.db.load("small", hexdb.Grid(round(FREQUENCY / 10**0.5))), bench.earth]
    header("command", *(f"{stored.grid.cell_count:,} cells" for stored in maps))
    with TemporaryDirectory() as folder:
        points = Path(folder, "points.csv")
        lons, lats = random_points(1_000_000)
        table = np.column_stack([lons, lats, lons * lats])
        np.savetxt(points, table, "%.5f", ",", header="lon,lat,value", comments="")
        commands = {
            "ingest ETOPO5": ["ingest", "height", "etopo5"],
            "ingest a million points": ["ingest", "points", str(points)],
            **{
                f"export .{suffix}": ["export", f"{folder}/out.{suffix}"]
                for suffix in ("parquet", "gpkg", "geojson", "csv", "nc")
            },
        }
        for work, (command, *rest) in commands.items():
            row(work, *(measure(bench, command, stored.name, *rest) for stored in maps))


def measure(bench: Bench, *arguments: str) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-c", _GO_BETWEEN, *arguments, "--database", bench.url]
    processor_s, megabytes = map(float, subprocess.check_output(command).split())
    elapsed = duration(time.perf_counter() - start)
    return f"{elapsed} (client's CPU {duration(processor_s)}), {megabytes:.0f} MB"
