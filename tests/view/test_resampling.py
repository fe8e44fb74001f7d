"""Export to H3's cells and to GeoTIFF."""

import json

import geopandas
import h3
import numpy as np
import pandas
import pyproj
import pytest
import rasterio
import shapely

import hexdb
from hexdb import Grid, InputError, NotFoundError

FIJI = shapely.box(7e5, 8.1e6, 9e5, 8.2e6)
PLANE = Grid(shape="plane", spacing_m=20_000, crs=32760)
TOWNS = {"lon": [179.9, 0, 0, 8], "lat": [-17, 90, -90, 47], "people": [5, 7, 11, 13]}
HALVES = [shapely.box(-180, 0, 180, 90), shapely.box(-180, -90, 180, 0)]


@pytest.fixture
def globe(load, tx):
    stored = hexdb.connect(tx).map(load(Grid(frequency=8), elevation="etopo5").name)
    stored.ingest("people", TOWNS, stat="sum", value_unit="persons")
    stored.ingest("half", HALVES, values=["north", "süd"])
    return stored


@pytest.fixture
def plane(load):
    return load(PLANE, region=FIJI)


def test_h3_cells_keep_sums_and_classes(globe, tmp_path):
    report = globe.export(tmp_path / "a.parquet", h3=1, layers=["people", "half", "area_m2"])
    found = geopandas.read_parquet(tmp_path / "a.parquet")
    assert report.counts == {"cell": 842}
    assert found["people"].sum() == pytest.approx(36, rel=1e-9)
    assert found["area_m2"].tolist() == pytest.approx(
        [h3.cell_area(cell, "m^2") for cell in found["h3"]], rel=0.015
    )
    lat = np.array([h3.cell_to_latlng(cell)[0] for cell in found["h3"]])
    assert (found["half_label"] == np.where(lat > 0, "north", "süd"))[np.abs(lat) > 8].all()
    assert shapely.area(found.geometry.array).sum() == pytest.approx(360 * 180)
    assert globe.ingest("back", found, h3_field="h3", field="people", stat="sum").total == (
        pytest.approx(36)
    )


@pytest.mark.parametrize(("suffix", "resolution"), [("csv", 0), ("geojson", 4), ("gpkg", 5)])
def test_h3_cells_of_a_plane_across_180(plane, tmp_path, suffix, resolution):
    plane.export(path := tmp_path / f"a.{suffix}", h3=resolution, layers="area_m2")
    found = pandas.read_csv(path) if suffix == "csv" else geopandas.read_file(path)
    cells = PLANE.cells(region=FIJI)
    assert found["area_m2"].sum() == pytest.approx(PLANE.area_m2(cells).sum(), rel=1e-7)
    lon, lat = pyproj.Proj(32760)(*PLANE.center(cells), inverse=True)
    assert {h3.latlng_to_cell(*at, resolution) for at in zip(lat, lon, strict=True)} <= {
        *found["h3"]
    }


def read(path):
    with rasterio.open(path) as file:
        return file.read(), file.profile, file.descriptions, file.units, file.tags(file.count)


def test_a_fine_pixel_has_the_value_at_its_center(globe, tmp_path):
    frame = {"crs": "EPSG:3995", "transform": rasterio.Affine(9e3, 1e3, -3e6, 1e3, -9e3, 1e5)}
    with rasterio.open(tmp_path / "like.tif", "w", "GTiff", 600, 40, 2, dtype="uint8", **frame):
        pass
    report = globe.export(tmp_path / "a.tif", layers="elevation_m", like=tmp_path / "like.tif")
    [values], profile, names, units, _ = read(tmp_path / "a.tif")
    assert (profile["crs"], profile["transform"]) == tuple(frame.values())
    assert (values.dtype, names, units, report.pixels) == (
        "float32",
        ("elevation_m",),
        ("m",),
        24_000,
    )
    columns, rows = np.meshgrid(np.arange(600) + 0.5, np.arange(40) + 0.5)
    x, y = 9e3 * columns + 1e3 * rows - 3e6, 1e3 * columns - 9e3 * rows + 1e5
    cells = globe.grid.cell_at(*pyproj.Proj(3995)(x, y, inverse=True))
    heights = globe.to_geodataframe(layers=[]).set_index("id")["elevation_m"]
    assert (values.ravel() == heights[cells.ravel()]).all()


@pytest.mark.parametrize(
    "pixels",
    [{}, {"resolution": 0.7}, {"resolution": 45}, {"crs": "ESRI:54008", "resolution": 3e5}],
    ids=str,
)
def test_pixels_keep_a_sum(globe, tmp_path, pixels):
    globe.export(tmp_path / "a.tif", **pixels)
    (half, people), profile, names, units, _ = read(tmp_path / "a.tif")
    assert (names, units) == (("half", "people"), (None, "persons"))
    assert np.nansum(people) == pytest.approx(36, rel=1e-9)
    assert np.isnan(profile["nodata"])
    assert set(half[~np.isnan(half)]) == {1, 2}


@pytest.mark.parametrize(
    ("crs", "reach", "people"),
    [
        (3857, 20.5e6, pytest.approx(20, abs=2)),  # with little of the 18 in the poles' cells
        (3413, 3.5e6, pytest.approx(7)),
    ],
)
def test_a_globe_fills_only_the_area_that_a_projection_is_for(globe, tmp_path, crs, reach, people):
    globe.export(tmp_path / "a.tif", layers="people", crs=crs, resolution=5e5)
    with rasterio.open(tmp_path / "a.tif") as file:
        assert file.bounds == (-reach, -reach, reach, reach)
        assert np.nansum(file.read()) == people


def test_a_raster_gets_only_its_share_of_a_cell(globe, tmp_path):
    frame = {"crs": "EPSG:6933", "transform": rasterio.Affine(1e4, 0, 0, 0, -1e4, 5e6)}
    with rasterio.open(tmp_path / "like.tif", "w", "GTiff", 20, 10, 1, dtype="uint8", **frame):
        pass
    globe.export(tmp_path / "a.tif", layers="area_m2", like=tmp_path / "like.tif")
    assert read(tmp_path / "a.tif")[0] == pytest.approx(1e8, rel=1e-4)


def test_large_pixels_have_the_mean(globe, tmp_path):
    layers, stat = ["elevation_m", "land_fraction"], {"land_fraction": "max"}
    globe.export(tmp_path / "a.tif", layers=layers, resolution=90, stat=stat)
    mean, most = read(tmp_path / "a.tif")[0]
    octants = [shapely.box(x, y, x + 90, y + 90) for y in (0, -90) for x in range(-180, 180, 90)]
    assert mean.ravel() == pytest.approx(globe.zonal_stats(octants, "elevation_m")["mean"], abs=40)
    assert most.min() > 0.9


def test_classes_are_bytes_with_their_labels(globe, tmp_path):
    globe.export(tmp_path / "a.tif", layers="half", region=(170, 20, -170, 40), resolution=1)
    [values], profile, _, _, tags = read(tmp_path / "a.tif")
    assert (values.dtype, profile["nodata"], set(values.ravel())) == ("uint8", 0, {0, 1})
    assert profile["width"] < 60
    assert json.loads(tags["classes"]) == ["north", "süd"]


def test_planes_boards_and_costs(plane, load, tmp_path):
    whole = PLANE.area_m2(PLANE.cells(region=FIJI)).sum()
    for pixels in {}, {"crs": 4326}, {"like": "etopo5"}:
        plane.export(tmp_path / "a.tif", layers="area_m2", **pixels)
        assert np.nansum(read(tmp_path / "a.tif")[0]) == pytest.approx(whole)
    board = load(Grid(shape="plane", side=1), region=hexdb.hexagon(2))
    board.export(
        tmp_path / "a.tif", rows=board.cost_surface((0, 0), max_cost=2, profile="distance")
    )
    values, profile, names, *_ = read(tmp_path / "a.tif")
    assert (profile["crs"], names[0]) == (None, "cost")
    assert np.nanmax(values[0]) == pytest.approx(3**0.5, rel=0.01)


def test_a_slice_in_time(globe, tmp_path):
    for day in 1, 2:
        globe.ingest("ice", HALVES[0], values=day, time=f"2024-01-0{day}")
    globe.export(tmp_path / "a.tif", layers="ice", time="2024-01-01")
    assert np.nanmax(read(tmp_path / "a.tif")[0]) == 1
    with pytest.raises(NotFoundError, match="no slice at"):
        globe.export(tmp_path / "a.tif", layers="ice", time="2024-01-03")


def test_what_is_refused(globe, tmp_path):
    for name, options, cause in [
        ("a.csv", {"h3": 16}, "no resolution 16"),
        ("a.csv", {"h3": 9}, "over the limit"),
        ("a.csv", {"like": "etopo5"}, "is for a GeoTIFF"),
        ("a.csv", {"stat": "sum"}, "is for H3 cells"),
        ("a.tif", {"h3": 2}, "go in a table"),
        ("a.tif", {"kind": "edge"}, "Only cells"),
        ("a.tif", {"stat": "mean"}, "holds classes"),
        ("a.tif", {"layers": "height"}, "no field 'height'"),
        ("a.tif", {"resolution": 0}, "resolution cannot be"),
        ("a.tif", {"resolution": 1e-4}, "over the limit"),
        ("a.tif", {"like": "etopo5", "resolution": 1}, "each choose"),
        ("a.tif", {"like": "etopo5", "crs": 3857}, "not in EPSG:3857"),
        ("a.tif", {"crs": "IAU_2015:30110"}, "body of radius 1,737,400"),
        ("a.tif", {"crs": 4978}, "geocentric"),
        ("a.tif", {"layers": "people", "region": (50, 0, 51, 1)}, "has no people"),
    ]:
        with pytest.raises((InputError, NotFoundError), match=cause):
            globe.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command(plane, cli, tmp_path):
    options = "--layer", "area_m2", "--stat", "area_m2=max"
    said = cli("export", plane.name, tmp_path / "a.tif", "--resolution", 5000, *options).stdout
    assert "pixels to" in said
    assert np.nanmax(read(tmp_path / "a.tif")[0]) == pytest.approx(20_000**2 * 3**0.5 / 2)
    assert (
        "H3 cells to" in cli("export", plane.name, tmp_path / "a.csv", "--h3", 2, *options).stdout
    )


def test_each_slice_goes_out_by_the_statistic_that_made_it(globe, load, tx, tmp_path):
    globe.ingest("herd", TOWNS, field="people", stat="sum", time="2020-01-01")
    globe.ingest("herd", TOWNS, field="people", stat="max", time="2021-01-01")
    globe.export(tmp_path / "a.tif", layers="herd", time="2020-01-01")
    assert np.nansum(read(tmp_path / "a.tif")[0]) == pytest.approx(36)
    other = hexdb.connect(tx).map(load(Grid(3)).name)
    assert other.ingest("then", globe, field="herd", time="2020-01-01").stat == "sum"
    assert other.ingest("now", globe, field="herd").stat == "max"


@pytest.mark.parametrize(("crs", "pole"), [(3413, 90), (3031, -90)])
def test_a_polar_plane_in_degrees_holds_its_pole(load, tx, tmp_path, crs, pole):
    grid = Grid(shape="plane", crs=crs, spacing_m=60_000)
    stored = hexdb.connect(tx).map(load(grid, region=shapely.box(-2e5, -2e5, 2e5, 2e5)).name)
    stored.ingest("n", {"lon": [0, 180], "lat": [pole, pole * 0.985], "n": [5, 7]}, stat="sum")
    stored.export(tmp_path / "a.tif", layers="n", crs=4326, resolution=0.1)
    values, profile, *_ = read(tmp_path / "a.tif")
    assert (profile["width"], np.nansum(values)) == (3600, pytest.approx(12))


def test_pixels_far_larger_than_a_map_keep_its_sum(plane, tmp_path):
    frame = {"crs": "EPSG:4326", "transform": rasterio.Affine(3, 0, -180, 0, -3, 90)}
    with rasterio.open(tmp_path / "like.tif", "w", "GTiff", 120, 60, 1, dtype="uint8", **frame):
        pass
    plane.export(tmp_path / "a.tif", layers="area_m2", like=tmp_path / "like.tif")
    whole = PLANE.area_m2(PLANE.cells(region=FIJI)).sum()
    assert np.nansum(read(tmp_path / "a.tif")[0]) == pytest.approx(whole)
