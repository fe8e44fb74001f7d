"""Heights of cells and corners, against answers worked out pixel by pixel."""

import pickle

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid
from hexdb.terrain import Terrain
from tests.terrain.helpers import (
    assert_same,
    north_up,
    pixel_centers,
    survey,
    survey_cells,
    write,
)

SOLIDS = [
    Grid(frequency=1, shape="tetrahedron"),
    Grid(frequency=5, shape="tetrahedron"),
    Grid(frequency=1),
    Grid(frequency=7),
    Grid(frequency=6, projection="gnomonic"),
    Grid(frequency=4, shape="octahedron", projection="kinked"),
    Grid(frequency=4, projection="midpoint"),
]


def hills(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return 1000 * np.cos(lat) * np.sin(lon) + 500 * np.sin(lat)


@pytest.mark.parametrize("grid", SOLIDS, ids=repr)
def test_coarse_cells_get_area_weighted_statistics(tmp_path, grid):
    transform = north_up(-180, 90, 1)
    lon, lat = pixel_centers(transform, (180, 360))
    values = hills(lon, lat) + 20 * np.random.default_rng(0).normal(size=lon.shape)
    found = survey(Terrain(write(tmp_path / "a.tif", values, transform)), grid)

    cell = np.searchsorted(found.cells, grid.cell_at(lon.ravel(), lat.ravel()))
    weight, values = np.cos(np.radians(lat)).ravel(), values.ravel()
    area = np.bincount(cell, weight)
    dry = np.bincount(cell, weight * (values >= 0)) / area
    # Where a row grazes a side, a pixel that lies on that side may count toward either cell.
    errors = np.abs(found.elevation_m - np.bincount(cell, weight * values) / area)
    assert errors.max() < 3
    assert found.land_fraction == pytest.approx(dry, abs=0.005)
    extremes = [(values[cell == i].min(), values[cell == i].max()) for i in range(len(area))]
    is_exact = np.column_stack([found.elevation_min_m, found.elevation_max_m]) == extremes
    assert is_exact.mean() > 0.99


@pytest.mark.parametrize("spacing_m", [1, 40, 900])
def test_fine_cells_and_corners_are_interpolated(tmp_path, spacing_m):
    def slope(lon, lat):
        return 3000 * (lon - 8) + 1000 * (lat - 47)

    transform = north_up(8, 48, 0.01)
    path = write(tmp_path / "a.tif", slope(*pixel_centers(transform, (100, 100))), transform)
    grid, reach = Grid(spacing_m=spacing_m), spacing_m * 1e-4
    found = survey(Terrain(path), grid, (8.5, 47.5, 8.5 + reach, 47.5 + reach))
    assert len(found.cells) > 50
    assert found.elevation_m == pytest.approx(slope(found.x, found.y), abs=1e-6)
    assert found.corner_elevation_m == pytest.approx(slope(*grid.center(found.corners)), abs=1e-6)
    assert (found.elevation_min_m < found.elevation_m).all()
    assert (found.elevation_m < found.elevation_max_m).all()


@pytest.mark.parametrize(
    ("west", "north", "shape"),
    [(-180, 90, (18, 36)), (0, 90, (18, 36)), (-185, 95, (19, 37)), (-5, 95, (19, 36))],
    ids=["plain", "0 to 360", "nodes with both ends", "nodes from 0"],
)
def test_global_rasters_leave_no_hole_and_are_not_shifted(tmp_path, west, north, shape):
    transform = north_up(west, north, 10)
    path = write(tmp_path / "a.tif", hills(*pixel_centers(transform, shape)), transform)
    grid = Grid(frequency=12, shape="octahedron")  # with cells on both poles
    found = survey(Terrain(path), grid)
    away = np.abs(found.y) < 85
    assert found.elevation_m[away] == pytest.approx(hills(found.x, found.y)[away], abs=9)
    assert not np.isnan([found.elevation_m, found.land_fraction]).any()
    assert not np.isnan(found.corner_elevation_m).any()


@pytest.mark.parametrize("west", [-180.0004, 179.9996, 179.5, -180.5])
def test_a_raster_loads_on_both_sides_of_the_antimeridian(tmp_path, west):
    terrain = Terrain(write(tmp_path / "a.tif", np.full((20, 20), 7.0), north_up(west, 1, 0.05)))
    sides = shapely.union(
        shapely.box(-180, 0.5, -179.9997, 0.5003), shapely.box(179.9997, 0.5, 180, 0.5003)
    )
    assert terrain.footprint().covers(sides)
    found = survey(terrain, Grid(spacing_m=5), sides)
    assert found.x.min() < 0 < found.x.max()
    assert (found.elevation_m == 7).all()
    assert found.by_land.all()


@pytest.mark.parametrize("spacing_m", [30_000, 300_000])
def test_a_polar_raster_covers_the_pole(tmp_path, spacing_m):
    transform = north_up(-1e6, 1e6, 2e4)
    x, y = pixel_centers(transform, (100, 100))
    terrain = Terrain(write(tmp_path / "a.tif", 2000 + x / 1000 + y / 2000, transform, "EPSG:3031"))
    assert terrain.footprint().covers(shapely.box(-180, -90, 180, -82))
    found = survey(terrain, Grid(spacing_m=spacing_m), (-180, -90, 180, -84))
    x, y = Transformer.from_crs(4326, 3031, always_xy=True).transform(found.x, found.y)
    assert found.elevation_m == pytest.approx(2000 + x / 1000 + y / 2000, abs=12)
    assert found.by_land.all()


@pytest.mark.parametrize("crs", ["ESRI:54009", "EPSG:6933", "ESRI:54008"])
def test_a_projected_world_map_has_no_seam(tmp_path, crs):
    transform = north_up(-20.2e6, 10.2e6, 2e5)
    if crs == "EPSG:6933":
        transform = north_up(-17367530.445, 7342230.136, 17367530.445 / 101)
    _, y = pixel_centers(transform, (85 if crs == "EPSG:6933" else 102, 202))
    path = write(tmp_path / "a.tif", 5000 + y / 1e4, transform, crs)
    found = survey(Terrain(path), Grid(frequency=8), (-180, -70, 180, 70))
    _, y = Transformer.from_crs(4326, crs, always_xy=True).transform(found.x, found.y)
    assert found.elevation_m == pytest.approx(5000 + y / 1e4, abs=6)
    assert found.by_land.all()


@pytest.mark.parametrize("spacing_m", [3_000, 30_000])
@pytest.mark.parametrize(
    ("fill", "nodata"), [(-1.0, -1), (np.nan, None), (-3.4e38, None), (-32768.0, None)]
)
def test_a_cell_with_only_nodata_is_missing(tmp_path, spacing_m, fill, nodata):
    values = np.full((20, 40), 100, dtype=np.float32)
    values[:, 20:] = fill
    path = write(tmp_path / "a.tif", values, north_up(0, 1, 0.05), nodata=nodata)
    found = survey(Terrain(path), Grid(spacing_m=spacing_m), (0.5, 0.2, 1.6, 0.8))
    void = found.x > 1 + spacing_m / 1.5e5
    assert void.any()
    assert np.isnan([found.elevation_m[void], found.land_fraction[void]]).all()
    assert not found.by_land[void[found.ends].any(axis=1)].any()
    assert not found.by_water.any()
    assert (found.elevation_m[found.x < 1] == 100).all()
    assert np.nanmin(found.elevation_min_m) == 100


@pytest.mark.parametrize("side", [20, 400])
@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:2056"])
def test_a_plane_takes_terrain_from_another_system(tmp_path, crs, side):
    transform = north_up(460_000, 5_250_000, 50)
    x, _ = pixel_centers(transform, (200, 200))
    terrain = Terrain(write(tmp_path / "a.tif", (x - 460_000) / 10, transform, "EPSG:32632"))
    region = terrain.footprint(crs).centroid.buffer(8 * side)
    found = survey(terrain, Grid(shape="plane", side=side, crs=crs), region)
    x, _ = Transformer.from_crs(crs, 32632, always_xy=True).transform(found.x, found.y)
    assert found.elevation_m == pytest.approx((x - 460_000) / 10, abs=1.5)
    assert found.by_land.all()


def test_a_game_board_takes_a_picture_in_its_own_coordinates(tmp_path):
    transform = north_up(-10, 10, 0.1)
    path = write(tmp_path / "a.tif", pixel_centers(transform, (200, 200))[0], transform, None)
    board = Grid(shape="plane", side=1)
    found = survey(Terrain(path, crs="none"), board, (-8, -8, 8, 8))
    assert found.elevation_m == pytest.approx(found.x, abs=0.03)
    with pytest.raises(InputError, match="no game board"):
        Terrain(path, crs="none").check(Grid(frequency=2))
    with pytest.raises(InputError, match="--crs none"):
        Terrain("etopo5").check(board)


@pytest.mark.parametrize("grid", SOLIDS, ids=repr)
def test_no_elevation_is_flat_land(grid):
    found = survey(Terrain(), grid)
    assert not np.any([found.elevation_m, found.elevation_min_m, found.elevation_max_m])
    assert not found.corner_elevation_m.any()
    assert (found.land_fraction == 1).all()
    assert found.by_land.all()
    assert not found.by_water.any()
    assert np.array_equal(found.land_x, found.x)


@pytest.mark.parametrize(
    ("grid", "region"),
    [
        (Grid(frequency=16), None),
        (Grid(frequency=16, shape="octahedron", radius_m=1_737_400), None),
        (Grid(spacing_m=10), (-180, 89.999, 180, 90)),
        (Grid(shape="plane", side=1), (-9, -9, 9, 9)),
    ],
    ids=repr,
)
def test_a_function_makes_a_planet(grid, region):
    found = survey(Terrain(hills), grid, region)
    assert found.elevation_m == pytest.approx(hills(found.x, found.y), abs=12)
    assert found.corner_elevation_m == pytest.approx(hills(*grid.center(found.corners)))
    assert found.by_land[(found.elevation_min_m[found.ends] > 0).all(axis=1)].all()


def test_a_function_on_a_projected_plane_gets_degrees():
    grid = Grid(shape="plane", side=100, crs="EPSG:32632")
    found = survey(Terrain(lambda lon, lat: lon), grid, (499_500, 5e6, 500_500, 5.001e6))
    assert found.elevation_m == pytest.approx(9, abs=0.01)


@pytest.mark.parametrize("function", [lambda lon: lon, lambda x, y: "high", lambda x, y: [1, 2, 3]])
def test_a_function_that_gives_no_heights_is_refused_at_once(function):
    with pytest.raises(InputError, match="two NumPy arrays"):
        Terrain(function)


@pytest.mark.parametrize("elevation", ["etopo5", hills])
def test_values_do_not_depend_on_how_a_map_is_cut_up(elevation):
    grid, terrain = Grid(frequency=60), Terrain(elevation)
    whole = survey(terrain, grid, (-30, 50, 30, 90))
    copy = pickle.loads(pickle.dumps(terrain))
    assert_same(survey_cells(copy, grid, whole.cells, np.array_split(whole.cells, 9)), whole)


def test_nothing_asked_is_nothing_answered():
    sampled = Terrain("etopo5").sample(Grid(frequency=4), [], [], [])
    assert sampled.elevation_m.shape == sampled.by_land.shape == (0,)


def test_a_description_tells_terrains_apart():
    assert Terrain("etopo5").describe() == Terrain("etopo5").describe()
    assert Terrain("etopo5").describe()["elevation"][0]["source"] == "etopo5"
    assert Terrain("etopo5").describe() != Terrain("etopo5", sea_level=5).describe()
    assert Terrain(lambda x, y: x).describe() != Terrain(lambda x, y: y).describe()


def test_another_body_is_read_in_its_own_longitudes(tmp_path):
    transform = north_up(0, 90, 2)
    values = hills(*pixel_centers(transform, (90, 180)))
    terrain = Terrain(write(tmp_path / "moon.tif", values, transform, "+proj=longlat +R=1737400"))
    assert terrain.footprint() is None
    assert terrain.pixel_m == pytest.approx(60_647, abs=1)
    found = survey(terrain, Grid(frequency=8, radius_m=1_737_400))
    assert found.elevation_m == pytest.approx(hills(found.x, found.y), abs=12)
    with pytest.warns(HexdbWarning, match="1,737,400"):
        terrain.check(Grid(frequency=8))


@pytest.mark.parametrize(
    "options", [{"sea_level": np.nan}, {"z_scale": 0}, {"crs": "nowhere"}, {"water": 3}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Terrain("etopo5", **options)
