"""The globe, packed: python -m benchmarks planet FREQUENCY... [-- OPTIONS OF hexdb load]

Each frequency is loaded into a database of its own, and then crossed by ship and on foot. It
watches the server's processes, so the server must be on this machine. At 3,162, which is 100
million cells, it needs about 12 GB of free disk.
"""

import argparse
from collections.abc import Iterator

import psutil
import psycopg

import hexdb
from benchmarks import page
from benchmarks.harness import Bench, duration, header, median_seconds, row
from benchmarks.scaling import measure
from benchmarks.usage import watching

JOURNEYS = [
    ("ship", "Lisbon to Madeira", (-9.6, 38.6), (-16.9, 32.5)),
    ("ship", "New York to Lisbon", (-73.7, 40.3), (-9.6, 38.6)),
    ("ship", "Lisbon to Cape Town", (-9.6, 38.6), (18.2, -33.8)),
    ("walk", "Paris to Rome", (2.35, 48.85), (12.5, 41.9)),
    ("walk", "Paris to Beijing", (2.35, 48.85), (116.4, 39.9)),
]
PATIENCE_S = 90

_SEARCH = """
SELECT status, length_m
FROM hexdb.{}('scaling', ST_Point(%s, %s, 4326), ST_Point(%s, %s, 4326), %s)
"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks planet", description=__doc__)
    parser.add_argument("frequencies", nargs="+", type=int, metavar="FREQUENCY")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    frequencies = parser.parse_args(arguments[:split]).frequencies
    options = ["--elevation", "etopo5", "--storage", "packed", *arguments[split + 1 :]]
    for frequency in frequencies:
        with Bench.open() as bench:
            spacing_km = hexdb.Grid(frequency).spacing_m / 1000
            print(f"\n### Frequency {frequency:,}, {spacing_km:.3g} km\n\n{bench.describe()}\n")
            _load(bench, ["--frequency", frequency, *options])
            print()
            header("journey", "by", "length", "time", "server's memory")
            for profile, name, start, end in JOURNEYS:
                for search in "route", "travel":
                    found = _search(bench, _SEARCH.format(search), (*start, *end, profile))
                    row(name, f"`{search}`, `{profile}`", *found)
            print()
            page.report(bench, "scaling")


def _load(bench: Bench, options: list[object]) -> None:
    cost = measure(bench, options)
    header("the load", "in all", "a cell")
    row("cells", f"{cost.cells:,}", "")
    for name, seconds in [
        ("time", cost.seconds),
        ("workers' CPU time", cost.cpu_seconds - cost.parent_seconds),
        ("their parent's", cost.parent_seconds),
        ("server's CPU time", cost.server_seconds),
    ]:
        row(name, f"{seconds:,.1f} s", f"{seconds / cost.cells * 1e6:.2f} µs")
    for name, size in ("disk", cost.disk_bytes), ("write-ahead log", cost.log_bytes):
        row(name, f"{size / 1e6:,.0f} MB", f"{size / cost.cells:.0f} bytes")
    for name, size in ("loader's memory", cost.memory), ("server's memory", cost.server_memory):
        row(name, f"{size / 1e6:,.0f} MB", "")


def _search(bench: Bench, query: str, parameters: tuple[object, ...]) -> Iterator[str]:
    """On a new connection, whose memory is then the search's own."""
    found = []
    with bench.connect() as connection:
        connection.execute(f"SET statement_timeout = '{PATIENCE_S}s'")
        backend = psutil.Process(connection.info.backend_pid)
        try:
            with watching(lambda: [backend], every_s=0.01) as use:
                seconds = median_seconds(
                    lambda: found.extend(connection.execute(query, parameters).fetchall()[0])
                )
        except psycopg.Error as error:
            yield from ("", f"**{error.diag.message_primary}**", "")
            return
    status, length_m = found
    yield f"{length_m / 1000:,.0f} km" if status == "ok" else f"**{status}**"
    yield duration(seconds)
    yield f"{use.private / 1e6:,.0f} MB"
