"""Statistics of features per part, against plain Shapely and pyproj."""

import geopandas
import numpy as np
import pytest
import shapely
from pyproj import Geod

from hexdb.errors import InputError
from hexdb.grid import Grid, hexagon
from tests.terrain.helpers import vector_layer

GLOBE, BOARD = Grid(8), Grid(shape="plane", side=1)
BOARD_CELLS = BOARD.cells(region=hexagon(8))
SPHERE = Geod(a=1, b=1)


def overlay(grid, geometries, values=None, *, parts=None, **options):
    parts = grid.cells() if parts is None else parts
    found = vector_layer(geometries, grid, parts, values=values, **options).values
    return np.array([found.get(part, np.nan) for part in parts.tolist()])


def random_shapes(dimension):
    random = np.random.default_rng(dimension)
    if dimension == 0:
        return shapely.points(random.uniform(-3, 3, (60, 2)))
    if dimension == 1:
        return shapely.linestrings(random.uniform(-7, 7, (12, 4, 2)))
    centers = shapely.points(random.uniform(-5, 5, (12, 2)))
    rings = shapely.buffer(centers, random.uniform(0.5, 4, 12), quad_segs=80)
    return shapely.difference(rings, shapely.buffer(centers, 0.3))


@pytest.fixture(params=[5, 1000], ids=["batches", "at once"])
def batch_size(request, monkeypatch):
    monkeypatch.setattr("hexdb.sources.tables.table.BATCH_FEATURES", request.param)
    monkeypatch.setattr("hexdb.terrain.vectors.layer._MOST_WAITING", request.param)


@pytest.mark.parametrize("dimension", [0, 1, 2])
def test_statistics_equal_those_of_every_pair(dimension, batch_size):
    shapes = random_shapes(dimension)
    values = np.arange(len(shapes)) % 5 * 10.0 - 15
    measure = [shapely.get_num_coordinates, shapely.length, shapely.area][dimension]
    weights = measure(shapely.intersection(BOARD.boundary(BOARD_CELLS)[:, None], shapes))
    met = np.ma.masked_array(np.broadcast_to(values, weights.shape), weights == 0)
    classes = np.unique(values)
    expected = {
        "mean": (met * weights).sum(axis=1) / weights.sum(axis=1),
        "min": met.min(axis=1),
        "max": met.max(axis=1),
        "sum": (met * weights / measure(shapes)).sum(axis=1),
        "count": met.count(axis=1),
        "mode": classes[(weights @ (values[:, None] == classes)).round(9).argmax(axis=1)],
    }
    for stat, answer in expected.items():
        found = overlay(BOARD, shapes, values, parts=BOARD_CELLS, stat=stat)
        answer = np.where(weights.any(axis=1), answer, np.nan)
        np.testing.assert_allclose(found, answer, atol=1e-9, err_msg=stat)


def test_ground_under_several_polygons_counts_once_in_a_fraction(batch_size):
    shapes, cells = random_shapes(2), BOARD.boundary(BOARD_CELLS)
    covered = shapely.area(shapely.intersection(cells, shapely.union_all(shapes)))
    found = overlay(BOARD, shapes, parts=BOARD_CELLS, stat="fraction")
    np.testing.assert_allclose(np.nan_to_num(found), covered / shapely.area(cells), atol=1e-8)


HARD_SHAPES = {
    "world": shapely.box(-180, -90, 180, 90),
    "across 180": shapely.box(160, -30, 200, 10),
    "polar cap": shapely.box(-180, 75, 180, 90),
    "speck": shapely.box(8, 47, 8.000001, 47.000001),
    "parallel": shapely.LineString([(-180, 66), (180, 66)]),
    "antimeridian": shapely.LineString([(180, -50), (180, 50)]),
    "along sides": GLOBE.boundary(GLOBE.cell_at(0, 0)).exterior,
    "scattered": shapely.MultiPoint([(0, 0), (0, 0), (180, 90)]),
    "moored": shapely.LineString([(5, 5), (5, 5)]),
}


@pytest.mark.parametrize("shape", HARD_SHAPES.values(), ids=HARD_SHAPES)
@pytest.mark.parametrize("grid", [GLOBE, Grid(2, shape="tetrahedron")], ids=["fine", "coarse"])
def test_a_sum_keeps_the_total(grid, shape):
    assert np.nansum(overlay(grid, shape, 1000, stat="sum")) == pytest.approx(1000, rel=1e-7)


def test_a_sum_is_shared_by_true_area():
    found = overlay(GLOBE, HARD_SHAPES["world"], 1, stat="sum")
    outlines = shapely.segmentize(GLOBE.boundary(GLOBE.cells()), 0.05)
    areas = np.array([abs(SPHERE.geometry_area_perimeter(outline)[0]) for outline in outlines])
    np.testing.assert_allclose(found, areas / (4 * np.pi), rtol=1e-4)
    assert (overlay(GLOBE, HARD_SHAPES["world"], stat="fraction") == 1).all()


def test_polygons_that_only_touch_a_cell_leave_it_alone():
    chosen = GLOBE.cells()[::7]
    found = overlay(GLOBE, GLOBE.boundary(chosen), chosen)
    np.testing.assert_array_equal(
        found, np.where(np.isin(GLOBE.cells(), chosen), GLOBE.cells(), np.nan)
    )


def test_a_track_across_the_antimeridian_takes_the_short_way():
    found = overlay(GLOBE, shapely.LineString([(170, 5), (-170, 5)]))
    lons, _ = GLOBE.center(GLOBE.cells()[found == 1])
    assert 3 <= len(lons) <= 6
    assert (np.abs(lons) > 160).all()


def test_edges_and_corners():
    edges, corners = BOARD.edges(region=hexagon(4)), BOARD.corners(region=hexagon(4))
    cells = BOARD.cell_from_axial([0, 0, 0, 1], [0, 1, 2, 2])
    road = shapely.LineString(np.column_stack(BOARD.center(cells)))
    crossed = edges[overlay(BOARD, road, 7, parts=edges, kind="edge") == 7]
    assert set(crossed) == set(BOARD.edge_between(cells[:-1], cells[1:]))
    disk = shapely.Point(0, 0).buffer(1.2)
    inside = corners[overlay(BOARD, disk, 7, parts=corners, kind="corner") == 7]
    assert set(inside) == set(BOARD.cell_corners(cells[0]))
    nearest = corners[overlay(BOARD, shapely.Point(0.9, 0), parts=corners, kind="corner") == 1]
    assert BOARD.center(nearest.item()) == pytest.approx((1, 0))
    with pytest.raises(InputError, match="Lines cannot"):
        overlay(BOARD, road, parts=corners, kind="corner")


@pytest.mark.parametrize(("crs", "origin"), [(32632, (500_000, 5_200_000)), (3413, (900, 700))])
def test_the_whole_world_on_a_projected_plane(crs, origin):
    grid = Grid(shape="plane", side=5000, crs=crs, origin=origin)
    cells = grid.cells(region=hexagon(3))
    halves = geopandas.GeoSeries(shapely.box([-180, 9], -90, [9, 180], 90), crs=4326)
    assert (overlay(grid, halves, parts=cells, stat="fraction") > 0.999999).all()
    centers = geopandas.GeoSeries(shapely.points(*grid.center(cells)), crs=crs).to_crs(4326)
    clear = (np.abs(centers.x - 9) > 1e-6) & (np.hypot(*grid.center(cells)) > 9000)
    found = overlay(grid, halves, [1, 2], parts=cells, stat="mode")
    np.testing.assert_array_equal(found[clear], 1 + (centers.x[clear] > 9))
    world = shapely.points([*centers.x, -171, 100], [*centers.y, -80, 0])
    assert (overlay(grid, geopandas.GeoSeries(world, crs=4326), parts=cells) == 1).all()


def test_large_and_small_features_in_another_system():
    grid = Grid(shape="plane", side=500, crs=32632, origin=(400_000, 5_200_000))
    cells = grid.cells(region=hexagon(4))
    shapes = geopandas.GeoSeries(shapely.buffer(shapely.Point(grid.origin), [300, 2500]), crs=32632)
    flat = overlay(grid, shapes, [1, 100], parts=cells, stat="sum")
    carried = overlay(grid, shapes.to_crs(3035), [1, 100], parts=cells, stat="sum")
    np.testing.assert_allclose(carried, flat, atol=2e-3)
