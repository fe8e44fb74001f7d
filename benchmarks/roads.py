"""Many roads: adding them, a journey that meets none of them, and isochrones over them."""

import geopandas
import numpy as np
import shapely

import hexdb
from benchmarks.harness import Bench, duration, header, median_seconds, row, verdict

WEST, SOUTH, EAST, NORTH = -105.7, 40.0, -105.25, 40.3
CROSSINGS = 225
"""Along each side of a town, whose streets make 100,800 segments."""
ELSEWHERE = (-105.29, 40.02), (-105.28, 40.03)
TOWN = -105.55, 40.18


def streets() -> geopandas.GeoDataFrame:
    """A crooked grid with blocks of about 100 m, in the map's northwest."""
    random = np.random.default_rng(0)
    lon, lat = np.linspace(-105.69, -105.42, CROSSINGS), np.linspace(40.08, 40.29, CROSSINGS)
    points = np.stack(np.meshgrid(lon, lat), -1) + random.normal(0, 2e-4, (CROSSINGS, CROSSINGS, 2))
    pairs = (points[:-1], points[1:]), (points[:, :-1], points[:, 1:])
    ends = np.vstack([np.stack(pair, -2).reshape(-1, 2, 2) for pair in pairs])
    speeds = random.choice([20, 30, 50], len(ends))
    return geopandas.GeoDataFrame({"speed": speeds}, geometry=shapely.linestrings(ends), crs=4326)


def run(bench: Bench) -> None:
    stored = bench.db.load("town", hexdb.Grid(spacing_m=100), region=(WEST, SOUTH, EAST, NORTH))
    stored.add_road([(-105.7, 40.299), (-105.699, 40.299)], "walk", speed_kmh=50)  # the lowest rate
    lines = streets()

    def journey() -> float:
        bench.sql("VACUUM ANALYZE")
        return median_seconds(lambda: stored.travel(*ELSEWHERE, profile="walk"), 51)

    def isochrones(profile: str, limits: list[float]) -> None:
        cells = sum(band.cell_count for band in stored.isochrones(TOWN, limits, profile=profile))
        seconds = median_seconds(lambda: stored.isochrones(TOWN, limits, profile=profile), 3)
        row(f"three isochrones by `{profile}`, over {cells:,} cells", duration(seconds), "")

    header("work", "time", "target")
    alone = journey()
    adding = median_seconds(lambda: stored.add_roads(lines, "walk", speed_kmh="speed"))
    row(f"adding {len(lines):,} road segments", duration(adding), verdict("1 min", adding < 60))
    beside = journey()
    row("a walk of 1.4 km elsewhere, with one road", duration(alone), "")
    row("the same, with all of them", duration(beside), verdict("no slower", beside < 1.1 * alone))
    isochrones("distance", [5e3, 1e4, 2e4])
    isochrones("walk", [600, 1200, 1800])
