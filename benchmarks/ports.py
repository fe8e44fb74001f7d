"""Voyages beside published distances between ports, and beside searoute.

The file is a CSV with the columns from, from_lon, from_lat, to, to_lon, to_lat and nautical_miles.
"""

import argparse
import csv
import random
import time
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
import shapely
from scipy.spatial import KDTree

import hexdb
from benchmarks.harness import Bench, duration, header, row, verdict
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import in_space, lengths
from hexdb.sources.files import Source

Place = tuple[float, float]

NAUTICAL_MILE_M = 1852
STEP_DEGREES = 0.01
"""Between the points of a line that are looked up in the mask."""


class Pair(NamedTuple):
    name: str
    start: Place
    end: Place
    published_m: float


class Voyage(NamedTuple):
    length_m: float = np.nan
    line: shapely.Geometry | None = None
    snap_m: float = 0


Router = Callable[[Place, Place], Voyage]


def read_pairs(path: Path) -> list[Pair]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            Pair(
                f"{entry['from']} to {entry['to']}",
                (float(entry["from_lon"]), float(entry["from_lat"])),
                (float(entry["to_lon"]), float(entry["to_lat"])),
                float(entry["nautical_miles"]) * NAUTICAL_MILE_M,
            )
            for entry in csv.DictReader(file)
        ]


def by_hexdb(earth: hexdb.Map) -> Router:
    def route(start: Place, end: Place) -> Voyage:
        found = earth.travel(start, end, profile="merchant")
        return Voyage(found.length_m, found.geom, found.snap_m) if found.geom else Voyage()

    return route


def by_searoute(start: Place, end: Place) -> Voyage:
    """From the very places given, as hexdb goes, and not only between the nearest of its nodes."""
    from searoute import searoute

    with warnings.catch_warnings(action="ignore"):
        found = searoute(list(start), list(end), units="m", append_orig_dest=True)
    return Voyage(found.properties["length"] or np.nan)


class Land:
    """The bundled shoreline, less a pixel or two beside the seaways."""

    def __init__(self, seaways: Sequence[shapely.Geometry]) -> None:
        with rasterio.open(Source.find("shoreline").path) as mask:
            self._transform, (height, width) = ~mask.transform, mask.shape
            strips = (((top, top + 360), (0, width)) for top in range(0, height, 360))
            self._is_sea = np.vstack([np.packbits(mask.read(1, window=s), axis=1) for s in strips])
        self._seaways = KDTree(np.vstack([self._along(line)[1] for line in seaways]))

    @staticmethod
    def _along(line: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
        points = shapely.get_coordinates(shapely.segmentize(line, STEP_DEGREES))
        return points, in_space(*points.T, LONLAT, EARTH_RADIUS_M)

    def crossed_m(self, voyage: Voyage) -> float:
        """How much of a line is over a pixel inland, apart from its snaps and the seaways."""
        points, xyz = self._along(voyage.line)
        column, line = np.array(self._transform * points.T, dtype=int)
        around = np.mgrid[-1:2, -1:2].reshape(2, -1, 1)
        line, column = line + around[0], (column + around[1]) % (8 * self._is_sea.shape[1])
        is_sea = (
            self._is_sea[line.clip(0, len(self._is_sea) - 1), column // 8] >> (7 - column % 8) & 1
        )
        on_land = np.flatnonzero(~is_sea.any(axis=0))
        along = np.append(0, np.cumsum(lengths(np.diff(xyz, axis=0))))
        past_snaps = np.minimum(along, along[-1] - along)[on_land] > voyage.snap_m
        off_seaways = self._seaways.query(xyz[on_land])[0] > 2000
        return np.gradient(along)[on_land[past_snaps & off_seaways]].sum()


def measure(name: str, route: Router, pairs: list[Pair]) -> tuple[list[Voyage], np.ndarray]:
    """Print a row. A pair with no route counts as outside every tolerance."""
    route(pairs[0].start, pairs[0].end)
    voyages, seconds = [], []
    for pair in pairs:
        started = time.perf_counter()
        voyages.append(route(pair.start, pair.end))
        seconds.append(time.perf_counter() - started)
    errors = np.array([v.length_m / p.published_m - 1 for v, p in zip(voyages, pairs, strict=True)])
    missing, close, near = np.mean([np.isnan(errors), abs(errors) <= 0.05, abs(errors) <= 0.1], 1)
    typical = np.median(seconds)
    shares = (f"{share:.1%}" for share in (missing, close, near))
    row(name, *shares, f"{np.nanmedian(errors):+.1%}", duration(typical))
    if name == "hexdb":
        targets = {"0.5%": missing <= 0.005, "84%": close >= 0.84, "94%": near >= 0.94}
        row(
            "target",
            *map(verdict, targets, targets.values()),
            "",
            verdict("30 ms", typical <= 0.03),
        )
    return voyages, errors


def run(earth: hexdb.Map, pairs: list[Pair], worst: int = 0) -> None:
    header(
        f"{len(pairs):,} pairs", "no route", "within 5%", "within 10%", "median error", "a route"
    )
    voyages, errors = measure("hexdb", by_hexdb(earth), pairs)
    if find_spec("searoute"):
        measure("searoute", by_searoute, pairs)
    else:
        row("searoute", "not installed", "", "", "", "")

    land = Land([road.geom for road in earth.roads(profile="merchant")])
    crossed = np.array([land.crossed_m(voyage) for voyage in voyages if voyage.length_m > 0])
    print(f"\n{np.mean(crossed > 0):.1%} of hexdb's lines go more than a pixel inland.")

    if worst:
        print()
        header("pair", "published, km", "error")
    for n in np.argsort(-np.nan_to_num(abs(errors), nan=np.inf))[:worst]:
        error = "no route" if np.isnan(errors[n]) else f"{errors[n]:+.0%}"
        row(pairs[n].name, f"{pairs[n].published_m / 1000:,.0f}", error)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks ports", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--frequency", type=int, default=128)
    parser.add_argument("--sample", type=int, metavar="N", help="only so many pairs, at random")
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="list the worst pairs")
    options = parser.parse_args(arguments)
    try:
        pairs = read_pairs(options.file)
    except (OSError, KeyError, ValueError) as error:
        parser.error(f"cannot read {options.file}: {error!r}. See --help for its columns.")
    if options.sample:
        pairs = random.Random(0).sample(pairs, min(options.sample, len(pairs)))

    with Bench.open() as bench:
        print(f"{bench.describe()}\n")
        grid = hexdb.Grid(options.frequency)
        earth = bench.db.load("earth", grid, elevation="etopo5", water="shoreline")
        earth.add_seaways()
        bench.sql("VACUUM ANALYZE")
        run(earth, pairs, options.worst)
