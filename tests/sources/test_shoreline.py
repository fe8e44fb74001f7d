"""The bundled mask of the sea: where it lies, and what it counts as water."""

import numpy as np
import pytest
import rasterio

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.sources.files import Source
from hexdb.terrain import Terrain
from hexdb.terrain.scanning import scan
from tests.terrain.helpers import north_up, survey, write

LAND_FRACTIONS = {
    "the Sea of Marmara": ((28.2, 40.8), 0),
    "the Koro Sea, at 180°": ((180, -17.6), 0),
    "Wrangel Island, at 180°": ((180, 71.25), 1),
    "the North Pole": ((0, 90), 0),
    "the South Pole": ((0, -90), 1),
    "the polders, below sea level": ((5.6, 52.5), 1),
    "Lake Superior": ((-87.5, 47.7), 1),
    "the Caspian": ((51, 42), 1),
    "the Ross Ice Shelf": ((-175, -81), 0),
}


@pytest.fixture(scope="module")
def terrain():
    return Terrain(water="shoreline")


@pytest.mark.parametrize("name", LAND_FRACTIONS)
def test_only_the_sea_is_water(terrain, name):
    place, land_fraction = LAND_FRACTIONS[name]
    grid = Grid(spacing_m=10_000)
    cell = grid.cell_at(*place)
    sampled = terrain.sample(grid, [cell], grid.cell_edges(cell), [])
    assert sampled.land_fraction == [land_fraction]


def test_an_island_has_its_area(terrain):
    grid = Grid(spacing_m=20_000)
    jamaica = survey(terrain, grid, (-78.6, 17.5, -76, 18.7))
    assert grid.area_m2(jamaica.cells) @ jamaica.land_fraction == pytest.approx(10_991e6, rel=0.02)


@pytest.mark.parametrize("place", [(-75, -50), (180, -16.5), (-35, 83.5)])
def test_the_cells_beside_a_coast_need_no_whole_scan(terrain, monkeypatch, place):
    grid = Grid(300)  # 25 pixels to a spacing: the fewest at which they get none
    cells = np.unique(grid.disk([grid.cell_at(*place)], 3).cell)
    surveys = []
    for pixels in scan._PIXELS_FOR_A_MARGIN, np.inf:
        monkeypatch.setattr(scan, "_PIXELS_FOR_A_MARGIN", pixels)
        sampled, (coast,) = terrain.survey(grid, cells, np.unique(grid.cell_edges(cells)), [])
        surveys.append((sampled.by_land, sampled.by_water, coast.runs, coast.links))
    assert all(map(np.array_equal, *surveys))


def test_it_is_small_and_known_by_its_name(terrain):
    source = Source.find("shoreline")
    assert source.size < 5e6
    assert terrain.describe()["water"] == [{"source": "shoreline", "size": source.size}]
    with rasterio.open(source.path) as mask:
        assert mask.bounds == pytest.approx((-180, -90, 180, 90))


def test_it_gives_no_heights():
    with pytest.raises(InputError, match="--water"):
        Terrain("shoreline")


def test_a_users_folder_of_that_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shoreline").mkdir()
    own = write(tmp_path / "shoreline/a.tif", np.ones((2, 2), np.uint8), north_up(0, 2, 1))
    assert Terrain(water="shoreline").describe()["water"][0]["source"] == str(own)
