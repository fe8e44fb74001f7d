"""The same routes at ten times the cells. Reads memory from /proc, so the server must be local."""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hexdb
from benchmarks.harness import FREQUENCY, Bench, duration, header, median_seconds, row
from benchmarks.routing import PATH, sea_pairs, times


def run(bench: Bench) -> None:
    maps = [
        bench.earth,
        bench.db.load("large", hexdb.Grid(round(FREQUENCY * 10**0.5)), elevation="etopo5"),
    ]
    bench.sql("VACUUM ANALYZE")
    columns = []
    for stored in maps:
        far = [(stored.name, *pair) for pair in sea_pairs(bench, stored)[0].tolist()]
        starts = [a for _, a, _ in far]
        # The same number of steps, so that only the size of the map differs.
        short = [(stored.name, a, stored.grid.ring(a, 11)[0]) for a in starts]
        near = [(stored.name, *pair) for pair in sea_pairs(bench, stored)[1].tolist()]
        column = {}
        for work, paths in ("11 steps", short), ("500 km", near), ("worldwide", far):
            found = times(bench, PATH, paths)
            column[f"{work}, median"] = duration(statistics.median(found))
            if paths is far:
                column[f"{work}, slowest"] = duration(max(found))
            measured = max(found) if paths is far else statistics.median_low(found)
            column[f"{work}, memory"] = _memory(bench, paths[found.index(measured)])
        columns.append(column)
    header("sea path", *(f"{stored.grid.cell_count:,} cells" for stored in maps))
    for work in columns[0]:
        row(work, *(column[work] for column in columns))

    print()
    header("a million cells of the larger map", "time")
    million = "(SELECT id FROM hexdb.cells WHERE map = 'large' LIMIT 1000000) cells"
    for work, call in [
        ("`neighbors`", "hexdb.neighbors('large', id)"),
        ("`cell_cells`", "unnest(hexdb.cell_cells('large', id))"),
    ]:
        row(work, duration(bench.seconds(f"SELECT count(*) FROM {million}, {call}")))
    cells = maps[1].grid.cells()[:1_000_000]
    row("`Grid.neighbors`", duration(median_seconds(lambda: maps[1].grid.neighbors(cells))))
    row("`Grid.cell_cells`", duration(median_seconds(lambda: maps[1].grid.cell_cells(cells))))


def _memory(bench: Bench, arguments: Sequence[Any]) -> str:
    """How far one query raises a new connection's peak, shared buffers apart."""
    with bench.connect() as connection:
        status = Path(f"/proc/{connection.info.backend_pid}/status")

        def kilobytes(field: str) -> int:
            return int(re.findall(rf"{field}:\s*(\d+)", status.read_text())[0])

        def private_peak() -> int:
            return kilobytes("VmHWM") - kilobytes("RssShmem") - kilobytes("RssFile")

        before = private_peak()
        connection.execute(PATH, arguments).fetchall()
        return f"{(private_peak() - before) / 1000:.1f} MB"
