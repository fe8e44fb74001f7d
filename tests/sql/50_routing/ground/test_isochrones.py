"""Isochrones, against areas that geometry gives."""

import numpy as np
import pytest
import shapely

import hexdb
from hexdb import Grid
from tests.sql.ground import GEOD, opened, plain
from tests.sql.searching import MAPS, open_map

PLANE = Grid(shape="plane", side=1 / np.sqrt(3))


@pytest.fixture
def board(load, tx):
    """Its cells are a meter apart."""
    return opened(load, tx, PLANE, region=hexdb.hexagon(24))


def area_m2(shape):
    return abs(GEOD.geometry_area_perimeter(shapely.segmentize(shape, 0.2))[0])


@pytest.mark.parametrize("name", MAPS)
def test_contours_of_any_costs_are_valid_and_hold_the_right_centers(load, tx, name):
    session, rng = open_map(load, tx, name), np.random.default_rng(5)
    cells = [cell for (cell,) in session.rows("SELECT hexdb._cell_ids(%s)", session.name)]
    costs = rng.integers(0, 10, len(cells)).astype(float)  # many equal a limit
    limits = [2.0, 7.5, 20.0]
    found = session.rows(
        "SELECT number, ST_AsBinary(area) FROM hexdb._contours("
        "hexdb._open_ground(%s, 'walk', NULL, NULL, false), %s, %s, %s)",
        *(session.name, cells, costs.tolist(), limits),
    )
    assert len(found) == len(limits)
    for number, wkb in found:
        area = shapely.from_wkb(bytes(wkb))
        assert area.is_valid
        inside = shapely.intersects_xy(area, *MAPS[name][0].center(cells))
        assert inside.tolist() == (costs <= limits[number - 1]).tolist()


def test_on_a_plain_it_is_a_circle(load, tx):
    stored = plain(load, tx)
    limits = [30, 100, 1000, 3000]
    bands = stored.isochrones((-105.4503, 40.1451), limits)
    assert [band[:2] for band in bands] == [(0, 30), (30, 100), (100, 1000), (1000, 3000)]
    areas = np.cumsum([area_m2(band.geom) for band in bands])
    assert areas / (np.pi * np.square(limits)) == pytest.approx(1, abs=0.01)
    assert area_m2(shapely.union_all([band.geom for band in bands])) == pytest.approx(areas[-1])
    surface = stored.cost_surface((-105.4503, 40.1451), max_cost=3000)
    assert sum(band.cell_count for band in bands) == len(surface)


@pytest.mark.parametrize("radius", [0.01, 0.4, 0.9, 1.3, 1.9, 2.5, 4])
def test_a_small_one_is_nearly_a_circle_about_the_very_place(board, radius):
    for place in (
        *shapely.points([(0, 0), (0.3, 0.1), (0.57, 0)]),
        shapely.box(0, 0.3, 1e-5, 0.30001),
    ):
        (band,) = board.isochrones(place, radius)
        circle = place.buffer(radius)
        assert band.geom.symmetric_difference(circle).area < 0.13 * circle.area


@pytest.mark.parametrize("place", [(180, 0), (-177, 50), (0, 90), (33, -85), (11.25, 58.4)])
def test_on_the_globe_it_is_a_cap(load, place):
    globe, radius_m = load(Grid(frequency=20)), Grid(frequency=20).radius_m
    limits = np.array([1e5, 4e6, 15e6, 21e6])
    bands = globe.isochrones(place, limits)
    world = shapely.box(-180, -90, 180, 90)
    assert all(band.geom.is_valid and world.covers(band.geom) for band in bands)
    flat = [
        shapely.transform(band.geom.segmentize(0.2), lambda xy: equal_area(xy) * radius_m)
        for band in bands
    ]
    caps = 2 * np.pi * radius_m**2 * (1 - np.cos(np.minimum(limits / radius_m, np.pi)))
    assert np.cumsum(shapely.area(flat)) == pytest.approx(caps, rel=0.02)


def equal_area(degrees):
    lon, lat = np.radians(degrees).T
    return np.column_stack([lon, np.sin(lat)])


@pytest.mark.parametrize("x", [0.2, 0.7, 3.33])
@pytest.mark.parametrize("how", ["wall", "avoid"])
def test_it_stops_at_a_walls_own_line(board, x, how):
    wall = shapely.LineString([(x, -40), (x, 40)])
    if how == "wall":
        board.add_wall(wall)
    for radius in 0.5, 12:
        (band,) = board.isochrones((0.1, 0), radius, avoid=wall if how == "avoid" else None)
        expected = shapely.Point(0.1, 0).buffer(radius, 64) & shapely.box(-40, -40, x, 40)
        assert band.geom.bounds[2] <= x + 0.002
        assert band.geom.area == pytest.approx(expected.area, rel=0.02)


def test_it_follows_the_sides_of_blocked_cells_and_of_the_rim(board):
    blocked = PLANE.cell_from_axial([3, 4, -6], [0, 0, 2])
    board.block(blocked)
    (band,) = board.isochrones((0, 0), np.inf)
    cells = [row.cell for row in PLANE.disk(PLANE.cell_at(0, 0), 24)]
    whole = board.outline(cells) - board.outline(blocked)
    assert band.geom.symmetric_difference(whole).area < 1e-6


def test_lines_and_polygons_grow_by_the_limit(board):
    places = shapely.GeometryCollection(
        [shapely.box(-12, -4, -6, 3), shapely.LineString([(6, -6), (9, 7)])]
    )
    (band,) = board.isochrones(places, 4)
    assert band.geom.symmetric_difference(places.buffer(4)).area < 0.03 * band.geom.area


def test_reverse_counts_the_way_to_the_place(board):
    board.create_profile("drift", "edge.distance_m / (2 + sind(step.bearing))")
    (out,), (back,) = (
        board.isochrones((0, 0), 5, profile="drift", reverse=r) for r in (False, True)
    )
    assert out.geom.bounds[::2] == pytest.approx((-5, 15), abs=0.7)
    assert back.geom.bounds[::2] == pytest.approx((-15, 5), abs=0.7)


@pytest.mark.parametrize("limits", [[], [-1, 5], [np.nan]])
def test_limits_are_checked(board, limits):
    with pytest.raises(hexdb.InputError, match="cannot be the limits"):
        board.isochrones((0, 0), limits)


def test_a_bank_that_is_reached_later_is_in_a_later_band(board):
    board.add_wall([(0.2, -5), (0.2, 5)])
    *near, far = board.isochrones((0.1, 0), [0.6, 3, 20])
    assert [band.geom.bounds[2] for band in near] == pytest.approx([0.2, 0.2], abs=0.002)
    assert far.geom.contains(shapely.Point(0.3, 0))
