"""Covering a country beside h3ronpy, and zonal statistics beside exactextract.

$HEXDB_COUNTRIES names a file of the world's countries, such as Natural Earth's at 1:50 million.
Without it the zones are 240 ragged disks, with as many vertices and as much land.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import rasterio
import shapely
from exactextract import exact_extract
from h3ronpy.vector import wkb_to_cells

import hexdb
from benchmarks.harness import (
    Bench,
    compare,
    comparisons,
    duration,
    header,
    in_turn,
    median_seconds,
    row,
)

RUNS = 5
FREQUENCIES = {4: 170, 5: 449, 6: 1188, 7: 3144}
"""With as many cells as each of H3's resolutions."""
STATS = ["count", "sum", "mean", "min", "max", "majority"]


def run(bench: Bench) -> None:
    path = os.environ.get("HEXDB_COUNTRIES")
    zones = geopandas.read_file(path, columns=[]) if path else ragged_disks()
    print(f"{len(zones)} zones of {Path(path).name if path else 'ragged disks'}\n")
    comparisons()
    cover(zones.geometry.to_numpy())
    grid = hexdb.Grid(128)
    maps = {
        storage: bench.db.load(f"zones_{storage}", grid, elevation="etopo5", storage=storage)
        for storage in ("tables", "packed")
    }
    bench.sql("VACUUM ANALYZE")
    with TemporaryDirectory() as folder:
        raster = Path(folder, "heights.tif")
        maps["tables"].export(raster, resolution=(360 * 180 / grid.cell_count) ** 0.5)
        with rasterio.open(raster) as file:
            peer = partial(exact_extract, file, zones, STATS, output="pandas")
            for storage, stored in maps.items():
                zonal_stats(bench, stored, storage, zones, peer)
        print()
        transfers(bench, folder)


def cover(shapes: np.ndarray) -> None:
    """The largest zone that keeps away from the poles and from 180°: Brazil, among countries."""
    west, south, east, north = shapely.bounds(shapes).T
    is_plain = (east - west < 90) & (south > -40) & (north < 40)
    # Both start from WKB, which is h3ronpy's quickest way and leaves Shapely nothing prepared.
    wkb = shapes[(shapely.area(shapes) * is_plain).argmax()].wkb

    def cells_of(grid: hexdb.Grid) -> np.ndarray:
        return grid.cover(shapely.from_wkb(wkb))

    for resolution, frequency in FREQUENCIES.items():
        work = partial(cells_of, hexdb.Grid(frequency))
        peer = partial(wkb_to_cells, [wkb], resolution, flatten=True)
        ours, theirs = in_turn(work, peer, runs=RUNS)
        compare(f"`Grid.cover`, {len(work()):,} cells", ours, "h3ronpy", theirs, 1)


def zonal_stats(
    bench: Bench,
    stored: hexdb.Map,
    storage: str,
    zones: geopandas.GeoDataFrame,
    peer: Callable[[], object],
) -> None:
    ours, theirs = in_turn(partial(stored.zonal_stats, zones, "elevation_m"), peer, runs=RUNS)
    compare(f"`Map.zonal_stats`, {storage}", ours, "exactextract", theirs, 0.5)
    query = (
        "SELECT s.* FROM unnest(%s::text[]) zone,"
        " hexdb.zonal_stats(%s, zone::geometry, 'elevation_m') s"
    )
    ours = bench.seconds(query, zones.geometry.to_wkb(hex=True).tolist(), stored.name)
    compare(f"`zonal_stats` in SQL, {storage}", ours, "exactextract", theirs, 0.5)


def transfers(bench: Bench, folder: str) -> None:
    stored = bench.db.load("zones_source", hexdb.Grid(50), elevation="etopo5")
    coarse = bench.db.load("zones_target", hexdb.Grid(32))
    table = Path(folder, "h3.parquet")
    works = {
        "to a map of frequency 32": lambda: coarse.ingest("a", stored, field="elevation_m"),
        "to H3's resolution 3": lambda: stored.export(table, h3=3),
        "from that to frequency 32": lambda: coarse.ingest(
            "b", table, h3_field="h3", field="elevation_m"
        ),
        "to 3,600 × 1,800 pixels": lambda: stored.export(f"{folder}/a.tif", resolution=0.1),
    }
    header(f"heights of {stored.grid.cell_count:,} cells", "time")
    for work, do in works.items():
        row(work, duration(median_seconds(do)))


def ragged_disks() -> geopandas.GeoDataFrame:
    random = np.random.default_rng(0)
    turn = np.linspace(0, 2 * np.pi, 415, endpoint=False)
    radii = random.lognormal(0.6, 1, (240, 1)).clip(max=18) * random.uniform(0.98, 1, (240, 415))
    x, y = random.uniform([-160, -60], [160, 60], (240, 2)).T[..., None]
    rings = np.stack([x + radii * np.cos(turn), y + radii * np.sin(turn)], axis=-1)
    return geopandas.GeoDataFrame(geometry=shapely.polygons(rings), crs=4326)
