"""A scratch database, a stopwatch and a table."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import psycopg

import hexdb
from hexdb.db import native
from hexdb.db.info import describe_server
from tests.databases import scratch_database

FREQUENCY = 170
"""289,002 cells, the nearest to H3's 288,122 at resolution 4."""
H3_RESOLUTION = 4
PEERS = "h3", "h3_postgis", "pgrouting"


class Bench:
    def __init__(self, url: str) -> None:
        self.url = url
        self.db = hexdb.connect(url)
        self.db.init()
        self.connection = self.connect()
        self.extensions = {name for name in PEERS if self._try_extension(name)}
        self.has_native = native.is_enabled(self.db.link)

    @classmethod
    @contextmanager
    def open(cls) -> Iterator[Self]:
        """On the embedded server, or on the one at $HEXDB_TEST_URL."""
        with scratch_database() as url:
            bench = cls(url)
            with bench.db, bench.connection:
                yield bench

    def describe(self) -> str:
        processor = platform.processor()
        with suppress(OSError, IndexError):
            processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
        versions = self.sql(
            "SELECT extname || ' ' || extversion FROM pg_extension"
            " WHERE extname IN ('postgis', 'pgrouting', 'h3') ORDER BY 1"
        )
        postgresql = describe_server(self.db.link)["postgresql"]
        software = ", ".join([f"PostgreSQL {postgresql}", *(row[0] for row in versions)])
        return f"{os.cpu_count()} cores of {processor}; {software}"

    def connect(self) -> psycopg.Connection[Any]:
        """Queries run on one core, so that ratios do not depend on the planner's mood."""
        options = "-c max_parallel_workers_per_gather=0"
        return psycopg.connect(self.url, autocommit=True, prepare_threshold=None, options=options)

    def sql(self, query: str, *parameters: Any) -> list[Any]:
        cursor = self.connection.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def seconds(self, query: str, *parameters: Any, runs: int = 1) -> float:
        return median_seconds(lambda: self.sql(query, *parameters), runs)

    @cached_property
    def earth(self) -> hexdb.Map:
        earth = self.db.load("earth", hexdb.Grid(FREQUENCY), elevation="etopo5")
        self.sql("VACUUM ANALYZE")
        return earth

    @contextmanager
    def without_native(self) -> Iterator[None]:
        native.disable(self.db.link)
        try:
            yield
        finally:
            if self.has_native:
                native.enable(self.db.link)

    def _try_extension(self, name: str) -> bool:
        if found := self.sql("SELECT 1 FROM pg_available_extensions WHERE name = %s", name):
            self.sql(f"CREATE EXTENSION {name} CASCADE")
        return bool(found)


def median_seconds(work: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_turn(*works: Callable[[], object], runs: int) -> list[float]:
    """Median times of some works that take turns, so that each meets the same noise."""
    return np.median([[median_seconds(work) for work in works] for _ in range(runs)], 0).tolist()


def random_points(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Evenly over the globe."""
    random = np.random.default_rng(seed)
    return random.uniform(-180, 180, count), np.degrees(np.arcsin(random.uniform(-1, 1, count)))


def duration(seconds: float) -> str:
    unit, size = next(
        pair for pair in [("µs", 1e-6), ("ms", 1e-3), ("s", 1)] if seconds < 1e3 * pair[1]
    )
    return f"{seconds / size:.3g} {unit}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def verdict(target: str, is_met: bool) -> str:
    return f"{target}, {'met' if is_met else '**missed**'}"


def comparisons() -> None:
    header("work", "hexdb", "peer", "peer's", "ratio", "target")


def compare(
    work: str,
    ours: float,
    peer: str,
    theirs: float | None,
    target: float | None = None,
    shown: Callable[[float], str] = duration,
) -> None:
    """One row. The ratio is the peer's figure over hexdb's, so more is better."""
    if theirs is None:
        row(work, shown(ours), peer, "not installed", "", "")
        return
    ratio = theirs / ours
    judged = "" if target is None else verdict(f"{target:g}×", ratio >= target)
    row(work, shown(ours), peer, shown(theirs), f"{ratio:,.{2 if ratio < 10 else 0}f}×", judged)
