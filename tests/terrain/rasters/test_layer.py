"""Statistics of a raster per cell."""

import pickle

import numpy as np
import pytest

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import distinct
from hexdb.terrain import Terrain
from hexdb.terrain.rasters.layer import NearbyParts
from tests.terrain.helpers import layer_values, north_up, pixel_centers, raster_layer, write


def random(*shape):
    return np.random.default_rng(0).uniform(0, 100, shape)


@pytest.mark.parametrize("stat", ["mean", "min", "max", "sum", "count", "mode"])
def test_each_statistic_pixel_by_pixel(tmp_path, stat):
    board, transform = Grid(shape="plane", side=1), north_up(-5.01, 5.02, 0.1)
    values = random(100, 100).astype(np.uint8) // 20
    path = write(tmp_path / "a.tif", values, transform, None, nodata=4)
    layer = pickle.loads(pickle.dumps(raster_layer(path, stat=stat, crs="none")))
    cell = board.cell_at(*pixel_centers(transform, values.shape))
    cells = np.unique(cell[values != 4])[::-1]
    reduce = {"count": len, "mode": lambda v: np.bincount(v).argmax()}.get(stat) or getattr(
        np, stat
    )
    expected = [reduce(values[(cell == one) & (values != 4)]) for one in cells]
    assert layer.sample(NearbyParts(board, cells)) == pytest.approx(expected)
    assert np.isnan(layer.sample(NearbyParts(board, [board.cell_at(50, 50)]))).all()


@pytest.mark.parametrize(
    ("transform", "shape", "crs", "grid"),
    [
        (north_up(-180, 90, 1), (180, 360), "EPSG:4326", Grid(frequency=3)),
        (north_up(-180, 90, 30), (6, 12), "EPSG:4326", Grid(frequency=9, shape="tetrahedron")),
        (north_up(-5, 95, 10), (19, 36), "EPSG:4326", Grid(frequency=8, shape="octahedron")),
        (north_up(179.3, -16, 0.07), (20, 20), "EPSG:4326", Grid(spacing_m=9_000)),
        (north_up(6e5, 58e5, 5e3), (40, 40), "EPSG:32660", Grid(spacing_m=20_000)),
        (north_up(6e5, 58e5, 5e3), (40, 40), "EPSG:32660", Grid(frequency=2)),
        (north_up(-1e6, 1e6, 1e5), (20, 20), "EPSG:3031", Grid(frequency=33)),
        (north_up(-17367530, 7e6, 17367530 / 50), (40, 100), "EPSG:6933", Grid(frequency=7)),
    ],
)
def test_a_sum_conserves_the_total(tmp_path, transform, shape, crs, grid):
    values = random(*shape)
    path = write(tmp_path / "a.tif", values, transform, crs)
    layer = raster_layer(path, stat="sum")
    region = (
        Terrain(path).footprint().buffer(1 if shape[0] == 20 and crs == "EPSG:4326" else 3)
        if grid.cell_count > 20_000
        else None
    )
    assert np.nansum(layer_values(layer, grid, region)[1]) == pytest.approx(values.sum())
    counts = layer_values(raster_layer(path, stat="count"), grid, region)[1]
    assert np.nansum(counts) == pytest.approx(values.size)


@pytest.mark.parametrize("frequency", [2, 11])
def test_a_sum_conserves_the_total_of_an_oval_world_map(tmp_path, frequency):
    transform = north_up(-18.2e6, 9.2e6, 2e5)
    x, y = pixel_centers(transform, (92, 182))
    on_earth = np.hypot((np.abs(x) + 1e5) / 18.04e6, (np.abs(y) + 1e5) / 9.02e6) < 1
    values = np.where(on_earth, random(92, 182), np.nan)
    layer = raster_layer(write(tmp_path / "a.tif", values, transform, "ESRI:54009"), stat="sum")
    sums = layer_values(layer, Grid(frequency=frequency))[1]
    assert np.nansum(sums) == pytest.approx(np.nansum(values))


def test_a_sum_over_unlike_rasters_counts_each_place_once(tmp_path):
    fine = write(tmp_path / "a.tif", np.ones((30, 30)), north_up(0, 10, 1 / 3))
    coarse = write(tmp_path / "b.tif", np.full((2, 4), 1000.0), north_up(0, 10, 5))
    sums = layer_values(raster_layer([fine, coarse], stat="sum"), Grid(frequency=20))[1]
    assert np.nansum(sums) == pytest.approx(900 + 4000)


def test_fine_cells_share_their_pixel_evenly(tmp_path):
    layer = raster_layer(write(tmp_path / "a.tif", [[1e6]], north_up(0, 1, 1)), stat="sum")
    grid = Grid(spacing_m=10_000)
    cells, sums = layer_values(layer, grid, (0.1, 0.1, 0.9, 0.9))
    assert sums == pytest.approx(1e6 * grid.area_m2(cells) / 12_308.5e6, rel=0.04)


@pytest.mark.parametrize("stat", ["mode", "min", "max"])
def test_classes_are_never_blended(tmp_path, stat):
    path = write(tmp_path / "a.tif", np.uint8([[0, 10], [10, 0]]), north_up(0, 2, 1), nodata=255)
    _, values = layer_values(raster_layer(path, stat=stat), Grid(spacing_m=15_000), (0, 0, 2, 2))
    assert set(values) == {0, 10}


def test_edges_and_corners_take_the_value_at_their_centers(tmp_path):
    transform, grid = north_up(0, 10, 1), Grid(frequency=64)
    path = write(tmp_path / "a.tif", pixel_centers(transform, (10, 10))[0], transform)
    cell = np.array([grid.cell_at(5, 5)])
    parts = np.append(distinct(grid.cell_edges(cell)), distinct(grid.cell_corners(cell)))
    lon, _ = grid.center(parts)
    assert raster_layer(path).sample(NearbyParts(grid, parts)) == pytest.approx(lon)
    assert raster_layer(path, stat="mode").sample(NearbyParts(grid, parts)) == pytest.approx(
        np.floor(lon) + 0.5
    )
    with pytest.raises(InputError, match="no area"):
        raster_layer(path, stat="sum").check(grid, "edge")


def test_the_mode_of_a_measured_quantity_is_refused(tmp_path):
    path = write(tmp_path / "a.tif", random(600, 600), north_up(0, 1, 0.001))
    grid = Grid(frequency=1)
    with pytest.raises(InputError, match="too many different values"):
        raster_layer(path, stat="mode").sample(NearbyParts(grid, [grid.cell_at(0.3, 0.7)]))


def test_an_unknown_statistic_lists_the_known_ones():
    with pytest.raises(InputError, match="mean, min, max, sum, count, mode"):
        raster_layer("etopo5", stat="median")
