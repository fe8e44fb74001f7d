"""Slope and aspect, against formulas and gdaldem."""

import shutil
import subprocess

import numpy as np
import pandas
import pytest
import rasterio
import shapely
from rasterio.transform import rowcol
from scipy.ndimage import map_coordinates

import hexdb
from hexdb import Grid, InputError, hexagon

BOARD = Grid(shape="plane", side=1)


def derived(tx, stored):
    """The slope and aspect of every cell, in the order of their IDs. NaN is no value."""
    stored = hexdb.connect(tx).map(stored.name)
    query = "SELECT hexdb._cell_ids(%s) ORDER BY 1"
    cells = np.array(tx.exec_driver_sql(query, (stored.name,)).scalars().all())
    found = np.full((2, len(cells)), np.nan)
    for row, measure in zip(found, ["slope", "aspect"], strict=True):
        stored.derive(measure, measure)
        parts, values = stored.layer_values(measure)
        row[cells.searchsorted(parts)] = values
    return cells, *found


def turn(a, b):
    return np.abs((a - b + 180) % 360 - 180)


def tilted_with_a_hole(x, y):
    return np.where(np.hypot(x - 3, y) < 6, np.nan, 50 + 0.3 * x - 0.4 * y)


def furrowed(lon, lat):
    return 500 - 33_000 * lat + 5 * np.sin(1600 * lon)


def terraced(x, y):
    return 5 + np.maximum(x, 0)


def test_a_tilted_plane_has_its_own_in_every_cell_with_a_height(load, tx):
    stored = load(BOARD, elevation=tilted_with_a_hole, region=hexagon(9))
    cells, slope, aspect = derived(tx, stored)
    query = f"SELECT elevation_m IS NOT NULL FROM hexdb_maps.{stored.name}_cells ORDER BY id"
    has_height = np.array(tx.exec_driver_sql(query).scalars().all())
    assert 0 < has_height.sum() < len(cells)
    assert np.isnan([slope[~has_height], aspect[~has_height]]).all()
    assert slope[has_height] == pytest.approx(np.degrees(np.arctan(0.5)), abs=1e-3)
    assert aspect[has_height] == pytest.approx(np.degrees(np.arctan2(-0.3, 0.4)) + 360, abs=1e-3)


def test_level_ground_has_no_aspect(load, tx):
    cells, slope, aspect = derived(tx, load(BOARD, elevation=terraced, region=hexagon(5)))
    x, _ = BOARD.center(cells)
    assert (slope[x < -3] == 0).all()
    assert np.isnan(aspect[x < -3]).all()
    assert aspect[x > 3] == pytest.approx(270, abs=1e-3)


def unit_vectors(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


SUMMIT = unit_vectors(130, 25)


def lopsided(lon, lat):
    return 2000 + 300 * np.tensordot(SUMMIT, unit_vectors(lon, lat), 1)


@pytest.mark.parametrize(("shape", "frequency"), [("icosahedron", 12), ("octahedron", 20)])
def test_across_seams_odd_cells_and_poles(load, tx, shape, frequency):
    grid = Grid(frequency, shape=shape, radius_m=1000)
    cells, slope, aspect = derived(tx, load(grid, elevation=lopsided))
    lon, lat = grid.center(cells)
    east, north = SUMMIT @ unit_vectors(lon + 90, 0 * lat), SUMMIT @ unit_vectors(lon, lat + 90)
    gradient = 0.3 * np.hypot(east, north)
    assert np.tan(np.radians(slope)) == pytest.approx(gradient, abs=0.008)  # it is no plane

    is_pole = np.abs(lat) > 89.999
    assert aspect[is_pole] == pytest.approx(90 + lat[is_pole])
    is_plain = ~is_pole & (gradient > 0.1)
    assert turn(aspect, np.degrees(np.arctan2(-east, -north)))[is_plain].max() < 2


@pytest.mark.skipif(not shutil.which("gdaldem"), reason="needs GDAL's programs")
def test_hills_in_feet_are_as_gdaldem_has_them(db, tx, tmp_path):
    x, y = np.meshgrid(np.arange(90.0), np.arange(90.0))
    heights = 400 + 60 * np.sin(x / 9) * np.cos(y / 12) + 1.5 * x
    place = rasterio.Affine(100, 0, 990_000, 0, -100, 209_000)
    options = {"width": 90, "height": 90, "count": 1, "dtype": "float32", "crs": "EPSG:2263"}
    with rasterio.open(tmp_path / "dem.tif", "w", transform=place, **options) as file:
        file.write(heights, 1)
    grid = Grid(shape="plane", side=62, crs="EPSG:2263")
    region = shapely.box(992_000, 202_000, 997_000, 207_000)
    stored = db.load("hills", grid, elevation=tmp_path / "dem.tif", z_scale=1, region=region)
    try:
        cells, slope, aspect = derived(tx, stored)
    finally:
        tx.rollback()
        db.drop("hills")

    def by_gdaldem(measure, *flags, of=lambda pixels: pixels):
        out = tmp_path / f"{measure}.tif"
        subprocess.run(["gdaldem", measure, "-q", *flags, tmp_path / "dem.tif", out], check=True)
        with rasterio.open(out) as file:
            row, column = np.array(rowcol(place, *grid.center(cells), op=float))
            return map_coordinates(of(file.read(1)), [row - 0.5, column - 0.5], order=1)

    assert np.abs(slope - by_gdaldem("slope", "-s", "0.3048")).mean() < 0.1
    theirs = np.angle(by_gdaldem("aspect", of=lambda a: np.exp(1j * np.radians(a))), deg=True)
    assert turn(aspect, theirs).mean() < 1


def test_a_profile_follows_it_and_mistakes_are_refused(load, tx):
    db = hexdb.connect(tx)
    stored = db.map(load(BOARD, elevation=terraced, region=hexagon(5)).name)
    report = stored.derive("lie", "aspect")
    stored.create_profile("own", "1", passable="to_cell.lie IS NOT NULL")
    assert stored.derive("lie", "slope").refreshed == ["own"]
    assert (report.stat, stored.layer("lie").value_unit) == ("aspect", "degrees")
    with pytest.raises(InputError, match="aspect"):
        stored.derive("lie", "curvature")
    with pytest.raises(InputError, match="no heights"):
        db.map(load(Grid(frequency=3)).name).derive("lie", "slope")


def test_aspects_on_both_sides_of_north_average_to_north(load, tx, tmp_path):
    grid, box = Grid(shape="plane", spacing_m=100, crs=32631), (5e5, 0, 5.01e5, 1000)
    stored = hexdb.connect(tx).map(load(grid, region=box, elevation=furrowed).name)
    stored.derive("facing", "aspect")
    aspects = stored.layer_values("facing").values
    assert 100 < aspects.mean() < 260

    stored.export(tmp_path / "a.tif", layers="facing", resolution=500)
    stored.export(tmp_path / "a.csv", layers="facing", h3=8, geometry=False)
    coarse = hexdb.connect(tx).map(load(grid.coarser(5), region=box).name)
    coarse.ingest("facing", stored)
    zone = shapely.set_srid(shapely.box(*box), 32631)
    query = "SELECT mean FROM hexdb.zonal_stats(%s, %s::geometry, 'facing')"
    in_sql = tx.exec_driver_sql(query, (coarse.name, zone.wkb_hex)).scalar_one()
    assert coarse.zonal_stats([zone], "facing")["mean"].item() == pytest.approx(in_sql, abs=1e-6)
    with rasterio.open(tmp_path / "a.tif") as file:
        pixels = file.read(masked=True).compressed()
    h3 = pandas.read_csv(tmp_path / "a.csv")["facing"]
    for found in pixels, h3, coarse.layer_values("facing").values, in_sql:
        assert np.max(turn(found, 0)) <= turn(aspects, 0).max() + 1e-6 < 30


def test_directions_that_cancel_out_have_no_mean(load, tx):
    stored = hexdb.connect(tx).map(load(BOARD, region=hexagon(2)).name)
    rows = {"x": [0, 0, 1.5, 1.5], "y": [0, 0, 0.9, 0.9], "wind": [90, 270, 350, 30]}
    stored.ingest("wind", rows, stat="direction")
    assert stored.layer_values("wind").values.tolist() == [10]
