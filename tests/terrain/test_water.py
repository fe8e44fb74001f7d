"""Which edges land and water leave open."""

import numpy as np
import pytest
import shapely
from scipy import ndimage

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import distinct
from hexdb.terrain import Terrain
from hexdb.terrain.rasters import aligned
from hexdb.terrain.scanning import patches
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.water import WaterPolygons
from tests.terrain.helpers import assert_same, north_up, pixel_centers, survey, survey_cells, write

BOARD = Grid(shape="plane", side=1)


def largest_patches(cell, mask, structure):
    """Each cell's largest patch, by labeling the cell alone; and the cells where that is a tie."""
    chosen, tied = np.zeros(mask.shape, dtype=bool), []
    for one in np.unique(cell):
        labels, count = ndimage.label(mask & (cell == one), structure)
        if count:
            sizes = np.bincount(labels.ravel())[1:]
            chosen |= labels == sizes.argmax() + 1
            tied += [one] * int((sizes == sizes.max()).sum() > 1)
    return chosen, tied


@pytest.mark.parametrize("chunk", [512, 16])
@pytest.mark.parametrize("smoothing", [0, 2])
def test_edges_follow_the_largest_patches(tmp_path, monkeypatch, chunk, smoothing):
    monkeypatch.setattr(aligned, "SQUARE_CHUNK", (chunk, chunk))
    monkeypatch.setattr(patches, "_BAND_ROWS", chunk)
    transform = north_up(-9.03, 9.01, 0.125)
    noise = np.random.default_rng(smoothing).normal(0.1, size=(144, 144))
    heights = ndimage.gaussian_filter(noise, smoothing)
    path = write(tmp_path / "a.tif", heights, transform, None)
    found = survey(Terrain(path, crs="none"), BOARD, (-7.9, -7.9, 7.9, 7.9))

    cell = BOARD.cell_at(*pixel_centers(transform, heights.shape))
    for is_open, x, y, mask, connectivity in [
        (found.by_land, found.land_x, found.land_y, heights >= 0, 1),
        (found.by_water, found.water_x, found.water_y, heights < 0, 2),
    ]:
        structure = ndimage.generate_binary_structure(2, connectivity)
        chosen, tied = largest_patches(cell, mask, structure)
        expected = np.array(
            [
                (ndimage.binary_dilation(chosen & (cell == a), structure) & chosen)[cell == b].any()
                for a, b in found.cells[found.ends]
            ]
        )
        is_clear = ~np.isin(found.cells, tied)
        compared = is_clear[found.ends].all(axis=1)
        assert 0.1 < expected[compared].mean() < 0.9
        assert np.array_equal(is_open[compared], expected[compared])
        assert np.array_equal(np.isnan(x), ~np.isin(found.cells, cell[mask]))
        placed = is_clear & ~np.isnan(x)
        assert chosen[
            ((9.01 - y[placed]) * 8).astype(int), ((x[placed] + 9.03) * 8).astype(int)
        ].all()


@pytest.mark.parametrize("ratio", [0.05, 0.5, 0.99, 1, 1.5, 3.9, 4.3, 11])
@pytest.mark.parametrize("height", [5.0, -5.0])
def test_a_plain_or_a_sea_is_open_to_its_very_border(tmp_path, ratio, height):
    size = max(round(12 * ratio), 2)
    terrain = Terrain(
        write(tmp_path / "a.tif", np.full((size, size), height), north_up(9, 9, 0.01))
    )
    found = survey(terrain, Grid(spacing_m=ratio * 1112), terrain.footprint())
    assert len(found.edges) > 200
    assert (found.by_land == (height > 0)).all()
    assert (found.by_water == (height < 0)).all()
    assert (found.elevation_m == height).all()


@pytest.mark.parametrize("other", ["aligned", "projected"])
def test_a_plain_of_several_tiles_is_open_to_its_very_border(tmp_path, other):
    plain = np.ones((30, 30))
    write(tmp_path / "a.tif", plain, north_up(8.7, 0.3, 0.01))
    if other == "aligned":
        write(tmp_path / "b.tif", plain, north_up(9, 0.45, 0.01))
    else:
        write(tmp_path / "b.tif", plain, north_up(499_000, 50_000, 1000), "EPSG:32632")
    terrain = Terrain(tmp_path)
    found = survey(terrain, Grid(spacing_m=2500), terrain.footprint())
    assert (found.elevation_m == 1).all()
    assert found.by_land.all()


def test_cells_off_a_raster_stay_missing(tmp_path):
    terrain = Terrain(write(tmp_path / "a.tif", np.ones((9, 9)), north_up(9, 9, 0.01)))
    grid = Grid(spacing_m=1000)
    found = survey(terrain, grid, terrain.footprint().buffer(0.03))
    gaps = shapely.distance(grid.boundary(found.cells), terrain.footprint())
    assert np.isnan(found.elevation_m[gaps > 0.0002]).all()
    assert (found.elevation_m[gaps == 0] == 1).all()


def test_a_strait_of_nodata_cannot_be_walked(tmp_path):
    heights = np.ones((100, 100))
    heights[:, 50] = np.nan
    terrain = Terrain(write(tmp_path / "a.tif", heights, north_up(0, 1, 0.01)))
    found = survey(terrain, Grid(spacing_m=9000), terrain.footprint())
    is_east = found.land_x[found.ends] > 0.505
    assert not found.by_land[is_east[:, 0] != is_east[:, 1]].any()


@pytest.mark.parametrize("west", [-180, 0])
def test_a_canal_one_pixel_wide_runs_around_the_world(tmp_path, west):
    heights = np.ones((360, 720))
    heights[140] = -1
    grid = Grid(frequency=5)
    found = survey(Terrain(write(tmp_path / "a.tif", heights, north_up(west, 90, 0.5))), grid)
    along = grid.cell_at(np.arange(-179.75, 181, 0.5), np.full(722, 19.75))
    steps = along[1:] != along[:-1]
    crossed = grid.edge_between(along[:-1][steps], along[1:][steps])
    assert set(found.edges[found.by_water]) == set(crossed)


def test_the_sea_level_and_none():
    grid, box = Grid(frequency=24), (-20, -20, 20, 20)
    flooded = survey(Terrain(lambda lon, lat: lon, sea_level=10), grid, box)
    assert (flooded.land_fraction[flooded.x < 7] == 0).all()
    assert (flooded.land_fraction[flooded.x > 13] == 1).all()
    dry = survey(Terrain(lambda lon, lat: lon, water="none"), grid, box)
    assert dry.by_land.all()
    assert not dry.by_water.any()
    assert dry.elevation_m == pytest.approx(flooded.elevation_m)


@pytest.mark.parametrize("elevation", [None, lambda lon, lat: -50.0])
def test_polygons_overrule_heights(elevation):
    grid, lake = Grid(spacing_m=10_000), shapely.Point(10, 1).buffer(0.3)
    found = survey(Terrain(elevation, water=lake), grid, (9.5, 0.5, 10.5, 1.5))
    outlines = grid.boundary(found.cells)
    wet = shapely.area(shapely.intersection(outlines, lake)) / shapely.area(outlines)
    assert found.land_fraction == pytest.approx(1 - wet, abs=0.04)
    assert found.by_water[(wet[found.ends] > 0.999).all(axis=1)].all()
    assert not found.by_water[(wet[found.ends] == 0).any(axis=1)].any()


def test_cells_clear_of_outlines_need_no_scan(monkeypatch):
    """A sea with an island, which 180° cuts; a bay that overlaps it; and a thin river."""
    sea = shapely.Point(180, 1).buffer(0.5) - shapely.Point(179.8, 1).buffer(0.03)
    river = shapely.LineString([(179, 0.2), (179.4, 1.8)]).buffer(0.004)
    terrain = Terrain(
        water=shapely.GeometryCollection([sea, shapely.box(179.4, 1, 179.7, 2), river])
    )
    grid = Grid(spacing_m=4000)
    cells = distinct(grid.disk([grid.cell_at(179.7, 1)], 22).cell)
    kinds = terrain._water.uniform(Block(grid, cells))
    assert (np.bincount(kinds) > len(cells) / 10).all()
    quick = survey_cells(terrain, grid, cells, [cells])
    monkeypatch.setattr(WaterPolygons, "uniform", lambda *_: np.full(len(cells), patches.UNKNOWN))
    assert_same(quick, survey_cells(terrain, grid, cells, [cells]))


def test_water_polygons_may_cross_the_antimeridian(tmp_path):
    path = tmp_path / "sea.geojson"
    path.write_text(shapely.to_geojson(shapely.box(170, -10, 190, 10)))
    found = survey(Terrain(water=path), Grid(frequency=16))
    inside = (np.abs(found.x) > 174) & (np.abs(found.y) < 6)
    assert found.x[inside].min() < 0 < found.x[inside].max()
    assert (found.land_fraction[inside] == 0).all()
    assert found.by_water[inside[found.ends].all(axis=1)].all()


def test_lines_are_not_water():
    with pytest.raises(InputError, match="no polygon"):
        Terrain(water=shapely.LineString([(0, 0), (1, 1)])).check(Grid(frequency=2))


@pytest.mark.parametrize("crs", [None, 32632])
def test_water_in_memory_is_in_the_coordinates_of_a_plane(crs):
    grid = Grid(shape="plane", side=100, crs=crs)
    terrain = Terrain(water=shapely.box(4e5, 5e6, 5e5, 6e6))
    cells = grid.cell_at([499_000, 501_000], 5_500_000)
    assert terrain.sample(grid, cells, [], []).land_fraction.tolist() == [0, 1]


def test_the_system_given_for_a_raster_does_not_move_water_in_degrees(tmp_path):
    grid, lake, path = Grid(spacing_m=9000), shapely.box(8, 47, 9, 48), tmp_path / "lake.geojson"
    path.write_text(shapely.to_geojson(lake))
    cells = [grid.cell_at(8.5, 47.5)]
    assert Terrain(water=lake, crs=32632).sample(grid, cells, [], []).land_fraction == 0
    with pytest.warns(HexdbWarning, match="WGS 84"):
        assert Terrain(water=path, crs=32632).sample(grid, cells, [], []).land_fraction == 0


def test_water_is_recorded_by_its_content():
    records = [Terrain(water=shapely.box(0, 0, side, 1)).describe() for side in (1, 1, 2)]
    assert records[0] == records[1] != records[2]


@pytest.mark.parametrize("nodata", [None, 0, 255])
def test_a_mask_overrules_heights_where_it_lies(tmp_path, nodata):
    mask = np.zeros((100, 100), dtype=np.uint8)
    mask[:, 50:] = 1
    path = write(tmp_path / "mask.tif", mask, north_up(0, 1, 0.01), nodata=nodata)
    terrain = Terrain(lambda lon, lat: -5.0, water=path)
    found = survey(terrain, Grid(spacing_m=8000), (-0.5, 0.2, 1, 0.8))
    assert (found.land_fraction[(found.x > 0.05) & (found.x < 0.45)] == 1).all()
    assert (found.land_fraction[(found.x < -0.05) | (found.x > 0.55)] == 0).all()


def test_a_mask_gives_what_heights_of_the_same_shape_give(tmp_path):
    heights = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 180)), 1)
    transform, grid = north_up(-180, 90, 2), Grid(frequency=6)
    by_height = Terrain(write(tmp_path / "a.tif", heights, transform))
    by_mask = Terrain(water=write(tmp_path / "b.tif", (heights < 0).astype(np.uint8), transform))
    names = ["land_fraction", "by_land", "by_water"]
    assert_same(survey(by_mask, grid), survey(by_height, grid), names)
    with pytest.warns(HexdbWarning, match="more than the two values"):
        Terrain(water=tmp_path / "a.tif")
