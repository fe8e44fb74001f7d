"""Ingests at ten times the source, each in a process of its own to see its memory."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow
import pyogrio
import shapely
import xarray
from pyarrow import csv, parquet

import hexdb
from benchmarks.harness import Bench, header, random_points, row
from benchmarks.layers import measure

FREQUENCY = 64


def run(bench: Bench) -> None:
    stored = bench.db.load("streamed", hexdb.Grid(FREQUENCY))
    works: list[tuple[str, Callable[[Path, int], str], int, list[str]]] = [
        ("CSV, 1,000,000 rows", _csv, 1_000_000, ["v"]),
        ("Parquet, 1,000,000 rows", _parquet, 1_000_000, ["v"]),
        ("a query, 100,000 points", _query, 100_000, ["v"]),
        ("GeoPackage, 50,000 polygons", _polygons, 50_000, ["v"]),
        ("netCDF at 0.25°, 3 steps", _cube, 3, ["v", "--time", "all"]),
    ]
    header(f"source, onto {stored.grid.cell_count:,} cells", "that size", "ten times")
    for work, make, size, arguments in works:
        figures = []
        for count in size, 10 * size:
            with TemporaryDirectory() as folder:
                source = make(Path(folder), count)
                figures.append(measure(bench, "ingest", stored.name, *arguments, source))
            stored.drop_layer("v")
        row(work, *figures)
    bench.db.drop(stored.name)


def _points(count: int) -> pyarrow.Table:
    lons, lats = random_points(count)
    return pyarrow.table({"lon": lons.round(5), "lat": lats.round(5), "v": (lons * lats).round(2)})


def _csv(folder: Path, count: int) -> str:
    csv.write_csv(_points(count), path := str(folder / "points.csv"))
    return path


def _parquet(folder: Path, count: int) -> str:
    parquet.write_table(_points(count), path := str(folder / "points.parquet"))
    return path


def _query(folder: Path, count: int) -> str:
    return (
        "SELECT ST_Point(360 * random() - 180, asind(2 * random() - 1), 4326), random() AS v"
        f" FROM generate_series(1, {count})"
    )


def _polygons(folder: Path, count: int) -> str:
    lons, lats = 0.99 * np.array(random_points(count))
    boxes = shapely.to_wkb(shapely.box(lons, lats, lons + 0.05, lats + 0.05))
    options = {"geometry_type": "Polygon", "crs": "EPSG:4326", "SPATIAL_INDEX": "NO"}
    pyogrio.raw.write(path := str(folder / "fields.gpkg"), boxes, [lats], ["v"], **options)
    return path


def _cube(folder: Path, count: int) -> str:
    axes = {
        "time": np.datetime64("2024-03-01", "ns") + np.arange(count) * np.timedelta64(1, "h"),
        "lat": np.linspace(90, -90, 721),
        "lon": np.arange(1440) / 4,
    }
    values = np.random.default_rng(0).random((count, 721, 1440), np.float32)
    packing = {"v": {"zlib": True, "complevel": 1, "chunksizes": (1, 721, 1440)}}
    xarray.DataArray(values, axes, name="v").to_netcdf(path := folder / "v.nc", encoding=packing)
    return str(path)
