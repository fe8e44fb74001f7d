"""The bundled Earth: its known figures, and the passages that it opens and closes."""

import numpy as np
import pytest
from pyproj import Geod
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from hexdb.grid import Grid
from hexdb.terrain import Terrain
from tests.terrain.helpers import survey

MALAGA, JEDDAH, ROTTERDAM = (-4.4, 36.5), (38.9, 21.4), (3.9, 52.05)
NO_WAY = (np.inf, np.inf)
PASSAGES = {
    "Gibraltar is open": ("water", (-6.6, 36.4), MALAGA, (0, 500)),
    "Bab-el-Mandeb is open": ("water", JEDDAH, (45, 12.5), (0, 1_700)),
    "the Baltic is open": ("water", ROTTERDAM, (19, 54.8), (0, 1_900)),
    "Panama holds": ("water", (-79.9, 9.6), (-79.5, 8.6), (20_000, 21_000)),
    "Suez holds": ("water", (32.3, 31.6), JEDDAH, (22_600, 24_000)),
    "the Turkish straits are closed": ("water", MALAGA, (31, 46.2), NO_WAY),
    "Northwest Passage": ("water", (-73.8, 40.4), (-122.7, 37.7), (13_950, 14_850)),
    "Northeast Passage": ("water", ROTTERDAM, (103.9, 1.2), (17_900, 19_000)),
    "Cape Town to Magadan": ("land", (19.5, -33.3), (150.8, 60.2), (16_500, 18_000)),
    "Madrid to Fez by Suez": ("land", (-3.7, 40.4), (-5, 34), (8_500, 11_000)),
    "Britain is an island": ("land", (2.35, 48.85), (-1.9, 52.5), NO_WAY),
}


def path_km(grid, earth, medium, start, end):
    """Between the nearest patches that are not ponds or islets."""
    is_open = getattr(earth, f"by_{medium}")
    first, second = earth.ends[is_open].T
    km = grid.distance_m(earth.cells[first], earth.cells[second]) / 1000
    graph = coo_array((km, (first, second)), shape=(len(earth.cells),) * 2)
    _, component = connected_components(graph, directed=False)
    usable = np.flatnonzero(np.bincount(component)[component] >= 9)
    x, y = getattr(earth, f"{medium}_x")[usable], getattr(earth, f"{medium}_y")[usable]
    source, target = (
        usable[Geod(ellps="WGS84").inv(x, y, 0 * x + lon, 0 * y + lat)[2].argmin()]
        for lon, lat in (start, end)
    )
    return dijkstra(graph, directed=False, indices=source)[target]


@pytest.fixture(scope="module")
def grid():
    return Grid(frequency=48)


@pytest.fixture(scope="module")
def surveyed(grid):
    return survey(Terrain("etopo5"), grid)


def test_mean_height_and_share_of_land(grid, surveyed):
    areas = grid.area_m2(surveyed.cells)
    # Weighted on the ellipsoid; on a sphere the same pixels give −2,388.3 m.
    assert np.average(surveyed.elevation_m, weights=areas) == pytest.approx(-2386.07, abs=0.2)
    assert np.average(surveyed.land_fraction, weights=areas) == pytest.approx(0.286, abs=0.002)
    assert (surveyed.elevation_min_m.min(), surveyed.elevation_max_m.max()) == (-10_376, 7_833)


@pytest.mark.parametrize("name", PASSAGES)
def test_passages(grid, surveyed, name):
    *way, (least, most) = PASSAGES[name]
    assert least <= path_km(grid, surveyed, *way) <= most
