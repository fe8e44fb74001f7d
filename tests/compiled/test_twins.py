"""Each kernel gives what its twin in NumPy does."""

import shutil
from functools import partial

import numpy as np
import pytest
from scipy import ndimage

import hexdb
from hexdb import Grid, compiled
from hexdb.compiled import library
from hexdb.grid.arrays import distinct, positions
from hexdb.grid.strings import Strings, join_rows
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain import Terrain
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Plan, scan
from tests.terrain.helpers import COLUMNS, north_up, survey, write

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.fixture
def both(monkeypatch):
    """What a function gives with the kernels, and without."""
    monkeypatch.delenv("HEXDB_NATIVE", raising=False)
    compiled.build()

    def run(work):
        assert compiled.is_ready()
        with_them = work()
        with monkeypatch.context() as patch:
            patch.setenv("HEXDB_NATIVE", "0")
            return with_them, work()

    return run


@pytest.mark.parametrize("spread", [10, 40_000, 2**52])
def test_ids_are_sorted_and_found(both, spread):
    ids = np.random.default_rng(0).integers(0, spread, (700, 6))
    ordered = np.setdiff1d(ids[::2], [0])
    for found in both(lambda: distinct(ids[::2])):
        assert np.array_equal(found, ordered)
    expected = np.where(np.isin(ids, ordered), np.searchsorted(ordered, ids), -1)
    for found in both(lambda: positions(ordered, ids)):
        assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    "grid",
    [
        Grid(5),
        Grid(8, shape="octahedron"),
        Grid(11, shape="tetrahedron"),
        Grid(shape="plane", side=2),
    ],
    ids=repr,
)
def test_parts_have_the_same_relations_and_places(both, grid):
    region = hexdb.hexagon(9) if grid.is_plane else None
    cells, edges = grid.cells(region=region), grid.edges(region=region)
    for relation in "cell_cells", "cell_edges", "cell_corners", "edge_cells", "edge_corners":
        ids = cells if relation.startswith("cell") else edges
        assert np.array_equal(*both(partial(getattr(grid, relation), ids)))
    parts = np.concatenate([cells, edges, grid.corners(region=region)])
    np.testing.assert_allclose(*both(lambda: grid.surface.places(parts)), 0, 1e-12)


def test_rows_are_joined(both):
    columns = [(b"abbccc", [1, 0, 2, 3]), (b"XYYZ", [1, 2, 0, 1])]
    packed = [Strings(np.frombuffer(text, np.uint8), np.array(sizes)) for text, sizes in columns]
    for rows in both(lambda: join_rows(packed)):
        assert (rows.buffer.tobytes(), rows.lengths.tolist()) == (b"aXYYbbcccZ", [2, 2, 2, 4])


@pytest.mark.parametrize("rows", [1800, 14_400])
@pytest.mark.parametrize(
    "grid",
    [
        Grid(128),
        Grid(150, projection="gnomonic"),
        Grid(200, shape="octahedron"),
        Grid(300, shape="tetrahedron"),
    ],
    ids=repr,
)
def test_interpolated_places_give_the_cells_of_projected_ones(both, grid, rows):
    """At a vertex, where seams meet; amid a face, where creases do; at a pole and at 180°."""
    solid = grid.lattice.solid
    points = np.array([solid.vertices[1], solid.vertices[solid.faces[1]].sum(axis=0)]).T
    lon, lat = grid.surface.coordinates(points / np.linalg.norm(points, axis=0))
    plan = Plan(PixelGrid.of_world(rows))
    for center in grid.cell_at([*lon, 180, 0], [*lat, 33, 90])[: 4 if rows < 2000 else 3]:
        block = Block(grid, distinct(grid.disk([center], 8).cell))

        def runs(block=block):
            found = [each.runs(np.zeros(each.shape, bool)) for each in scan(block, plan)]
            return np.hstack([[each.start, each.length, each.cell] for each in found])

        assert np.array_equal(*both(runs))


@pytest.mark.parametrize(
    ("grid", "region"),
    [
        (Grid(spacing_m=900), (9.1, 45.2, 9.3, 45.3)),
        (Grid(spacing_m=70), (9.1, 45.2, 9.13, 45.22)),
        (Grid(shape="plane", crs="EPSG:3035", spacing_m=500), None),
        (Grid(shape="plane", crs="EPSG:32632", spacing_m=2000), None),
    ],
)
def test_terrain_is_the_same(both, tmp_path, grid, region):
    noise = np.random.default_rng(1).normal(size=(2, 600, 200))
    heights, wet = 1000 * ndimage.gaussian_filter(noise, (0, 3, 3))
    heights[300:320] = np.nan
    place = north_up(505_000, 5_050_000, 100), "EPSG:32632"
    elevation = write(tmp_path / "heights.tif", heights, *place)
    mask = write(tmp_path / "mask.tif", (wet > 0).astype("uint8")[:400], *place)
    for terrain in Terrain(elevation), Terrain(elevation, water=mask):
        area = region or terrain.footprint(grid.crs)
        ours, theirs = both(lambda terrain=terrain, area=area: survey(terrain, grid, area))
        assert 0.1 < ours.by_water.mean() < 0.9
        for name in COLUMNS:
            # Only sums may differ, by the order of their terms.
            slack = 1e-11 if name in ("elevation_m", "land_fraction") else 0
            np.testing.assert_allclose(*(getattr(x, name) for x in (ours, theirs)), 0, slack)


@pytest.mark.parametrize("place", [(-75, -50), (180, -16.5)], ids=["fjords", "across 180°"])
def test_coasts_are_the_same(both, place):
    grid, terrain = Grid(128), Terrain(water="shoreline")
    cells = distinct(grid.disk([grid.cell_at(*place)], 2).cell)
    edges = distinct(grid.cell_edges(cells))
    (ours,), (theirs,) = both(lambda: list(terrain.survey(grid, cells, edges, [])[1]))
    assert len(ours.links) > 100
    for table in "runs", "contacts", "links":
        assert np.array_equal(getattr(ours, table), getattr(theirs, table))


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_without_a_working_compiler_numpy_serves(monkeypatch, tmp_path, caplog, compiler):
    monkeypatch.delenv("HEXDB_NATIVE", raising=False)
    monkeypatch.setenv("CC", shutil.which(compiler) or compiler)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(library, "_path", lambda: tmp_path / "kernels.so")
    library._kernels.cache_clear()
    try:
        with caplog.at_level("INFO", "hexdb"):
            compiled.build.__wrapped__()
        assert not compiled.is_ready()
        assert " C" in caplog.text
        assert not list(tmp_path.iterdir())
        assert len(hexdb.Grid(16).edges()) == 7680
    finally:
        library._kernels.cache_clear()


def test_a_kernel_refuses_an_array_of_another_type(both):
    with pytest.raises(TypeError, match="contiguous int64"):
        library.call("sort_distinct", np.zeros(4), 4, np.zeros(5, np.int64))
