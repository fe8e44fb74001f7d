"""Random regions, against a test of each center in the region's own coordinates."""

import re

import numpy as np
import pyproj
import pytest
import shapely

from hexdb import Grid, InputError, hexagon
from hexdb.cli.grids import read_board
from hexdb.load.plan import select_region
from hexdb.terrain.regions import read_region
from tests.fuzzing import garbled, rounds

pytestmark = pytest.mark.filterwarnings("ignore::hexdb.HexdbWarning")

GLOBE = Grid(16)
FIJI = Grid(shape="plane", side=50_000, crs=32760, origin=(820_000, 8_170_000))
POLE = Grid(shape="plane", side=200_000, crs=3031, origin=(1000, 2000))
MISTAKES = [*"0159-+−.,; ()[]ex:\t", "e308", "e-320", "nan", "inf", "9" * 20, "°"]

# In each system, a box in which its coordinates name each place once.
DOMAINS = {
    4326: (-180, -90, 180, 90),
    4269: (-180, -90, 180, 90),
    3857: (-2e7, -1.5e7, 2e7, 1.5e7),
    3832: (-1.9e7, -1e7, 1.9e7, 1e7),
    3031: (-6e6, -6e6, 6e6, 6e6),
    3413: (-6e6, -6e6, 6e6, 6e6),
}


def is_in_box(lon, lat, west, south, east, north):
    width = (east - west) % 360 or 360
    return ((lon - west) % 360 <= width) & (lat >= south) & (lat <= north)


def test_a_typed_box_gives_that_box_or_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # what is no box is taken for the name of a file
    lon, lat = np.random.default_rng(0).uniform((-180, -90), (180, 90), (500, 2)).T
    accepted = 0
    for seed, random in rounds(400):
        south, north = sorted(random.uniform(-90, 90) for _ in range(2))
        west, east = (random.choice([random.uniform(-360, 360), -180, 0, 180]) for _ in range(2))
        text = random.choice([",", ", ", " "]).join(f"{n:.4g}" for n in (west, south, east, north))
        text = garbled(random, text, MISTAKES) if seed % 4 else text
        try:
            region = read_region(text, "EPSG:4326")
        except InputError as error:
            region, hint = None, error.hint
        if region is None:
            assert hint, (seed, text)
            continue
        box = map(float, re.findall(r"[^\s,;()\[\]]+", text.replace("−", "-")))
        found = shapely.intersects_xy(region, lon, lat)
        assert np.array_equal(found, is_in_box(lon, lat, *box)), (seed, text)
        accepted += 1
    assert accepted > 80


def test_a_typed_region_of_a_plane_has_a_size_or_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["hexagon:10", "rectangle:20x12", "parallelogram:7x3", "179,-17,-179,-16", "0,0,90,40"]
    for seed, random in rounds(200):
        grid = random.choice([FIJI, POLE, Grid(shape="plane", side=1)])
        text = garbled(random, random.choice(texts), MISTAKES)
        try:
            selection = select_region(grid, read_board(text))
            cells = selection.all_cells() if selection.estimate < 2000 else None
        except InputError as error:
            cells, hint = None, error.hint
            assert hint, (seed, text)
        if cells is not None:
            assert 0 < len(cells) < 3 * selection.estimate + 9, (seed, text)


def polygon(random, domain):
    """Of any size, often invalid, and often along the domain's own edges."""
    low, high = np.reshape(domain, (2, 2))
    middle = np.array([random.uniform(*ends) for ends in zip(low, high, strict=True)])
    size = (high - low) * random.choice([0.02, 0.2, 0.5, 2])
    offsets = [(random.uniform(-1, 1), random.uniform(-1, 1)) for _ in range(random.randint(3, 7))]
    return shapely.Polygon(np.clip(middle + size * offsets, low, high))


@pytest.mark.parametrize("grid", [GLOBE, FIJI, POLE], ids=["globe", "fiji", "pole"])
def test_a_polygon_in_any_srid_covers_the_centers_in_it(load, grid):
    region = hexagon(6) if grid.is_plane else None
    stored, cells = load(grid, **({"region": region} if region else {})), grid.cells(region=region)
    centers = {
        srid: shapely.points(
            *pyproj.Transformer.from_crs(grid.crs, srid, always_xy=True).transform(
                *grid.center(cells)
            )
        )
        for srid in DOMAINS
    }
    covered = 0
    for seed, random in rounds(30):
        srid = random.choice(list(DOMAINS))
        shape = polygon(random, DOMAINS[srid])
        area = shapely.make_valid(shape, method="structure")
        given = shapely.set_srid(shape, srid)
        answers = [stored.cover(given)]
        if not grid.is_plane and area.area:  # as a load reads it, with fewer vertices
            answers.append(grid.cover(read_region(given, grid.crs)))
        for answer, share in zip(answers, (1e-4, 5e-3), strict=False):
            found = np.isin(cells, answer)
            wrong = centers[srid][found != shapely.intersects(area, centers[srid])]
            tolerance = share * (DOMAINS[srid][2] - DOMAINS[srid][0])
            assert shapely.dwithin(shape.boundary, wrong, tolerance).all(), (seed, srid, shape.wkt)
        covered += found.any()
    assert covered > 2
