"""Routes' rows and lines, waypoints, cost bands, and the Python forms of the other searches."""

import json
from itertools import pairwise

import numpy as np
import pytest
import shapely

import hexdb
from hexdb.errors import InputError, NotFoundError
from tests.voyages import BOARD, GEOD, editable, geodesic_m, points_along

ZURICH, ROME, OSLO = (8.54, 47.37), (12.5, 41.9), (10.75, 59.9)


@pytest.fixture
def board(load, tx):
    return editable(tx, load(BOARD, region=hexdb.hexagon(12)))


def test_a_route_is_the_shortest_path_between_its_snapped_ends(earth):
    route = earth.route(ZURICH, ROME, profile="walk")
    ends = (earth.snap(place, profile="walk") for place in (ZURICH, ROME))
    path = earth.shortest_path(*ends, profile="walk")
    assert route.cells == [step.cell for step in path]
    assert route.cost == path[-1].agg_cost
    assert route.length_m == pytest.approx(
        earth.grid.distance_m(route.cells[:-1], route.cells[1:]).sum()
    )
    assert np.allclose(route.geom.coords, np.transpose(earth.grid.center(route.cells)))
    assert json.loads(json.dumps(route.__geo_interface__))["properties"]["cells"] == route.cells


def test_within_one_cell(earth):
    nearby = ZURICH[0] + 0.01, ZURICH[1]
    route = earth.route(ZURICH, nearby)
    assert (route.cost, route.length_m, len(route.cells)) == (0, 0, 1)
    assert route.geom.geom_type == "Point"
    assert earth.route(ZURICH, nearby, smooth=True).geom.equals(
        shapely.LineString([ZURICH, nearby])
    )
    assert earth.route(ZURICH, ZURICH, smooth=True).geom.equals(shapely.Point(ZURICH))


def test_points_in_any_srid_and_any_longitude(earth, sql):
    query = (
        "SELECT cells, ST_SRID(geom) AS srid FROM hexdb.route('earth',"
        " ST_Transform(ST_Point(%s, %s, 4326), 3857), ST_PointZ(%s + 360, %s, 9), smooth => true)"
    )
    assert sql(query, *ZURICH, *ROME) == [(earth.route(ZURICH, ROME).cells, 4326)]
    assert earth.route((190, 10), (-175, 10), smooth=True).geom.bounds[::2] == (-175, -170)


def test_null_gives_null(earth, sql):
    query = "SELECT hexdb.route('earth', NULL, 'POINT(0 0)') IS NULL, hexdb.snap('earth', NULL)"
    assert sql(query) == [(True, None)]


@pytest.mark.parametrize(
    ("start", "options", "error", "words"),
    [
        ((40.4, -160), {}, InputError, "swapped"),
        (shapely.box(0, 0, 1, 1), {}, InputError, "one point"),
        (shapely.Point(), {}, InputError, "not a place"),
        (123456, {}, InputError, "shortest_path"),
        ((np.nan, 0), {}, InputError, "not a place"),
        (ZURICH, {"profile": "boat"}, NotFoundError, "ship"),
    ],
)
def test_bad_arguments(earth, start, options, error, words):
    with pytest.raises(error, match=words):
        earth.route(start, ROME, **options)


LONG_WAYS = [
    ((170, 10), (-170, -10)),
    ((-170, 60), (170, 65)),
    ((179.997, -22.9), (-179.996, -7.06)),
    ((180, 10), (-170, 20)),
    ((170, 10), (-180, 20)),
    ((180, 10), (-180, 40)),
    ((20, 80), (-160, 80)),
    ((100, -85), (-81, -70)),
    ((0, 90), (50, 70)),
    ((140, -70), (0, -90)),
    ((1e-200, 1e-200), (3e-200, 9)),
    ((0, 0), (180, 0)),
]


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize(("start", "end"), LONG_WAYS)
def test_lines_draw_where_they_run(earth, start, end, smooth):
    route = earth.route(start, end, smooth=smooth)
    assert route.geom.is_valid
    assert shapely.box(-180, -90, 180, 90).covers(route.geom)
    drawn = shapely.segmentize(route.geom, 0.01)
    assert GEOD.geometry_length(drawn) == pytest.approx(route.length_m, rel=0.005)
    pieces = shapely.get_parts(route.geom)
    for before, after in pairwise(pieces):
        (x, y), resumed = before.coords[-1], after.coords[0]
        assert (abs(x), resumed) == (180, (-x, y))


@pytest.mark.parametrize(("start", "end"), LONG_WAYS[:-1])
def test_a_smooth_line_is_drawn_on_the_geodesic(earth, start, end):
    lons, lats = points_along(earth.route(start, end, smooth=True).geom, 0.2).T
    heading, _, _ = GEOD.inv(*start, *end)
    _, _, along_m = GEOD.inv(np.full_like(lons, start[0]), np.full_like(lats, start[1]), lons, lats)
    true = np.array([GEOD.fwd(*start, heading, meters)[:2] for meters in along_m])
    assert GEOD.inv(lons, lats, *true.T)[2].max() < 1500


def test_a_path_along_the_antimeridian_stays_in_one_piece(load):
    globe = load(hexdb.Grid(frequency=8, shape="octahedron", projection="midpoint"))
    geom = globe.route((180, -45), (-180, 45)).geom
    assert geom.geom_type == "LineString"
    assert geom.length == pytest.approx(90, abs=0.5)


@pytest.mark.parametrize("smooth", [False, True])
def test_waypoints(earth, smooth):
    places = [ROME, ZURICH, OSLO, ROME]
    whole = earth.route(ROME, ROME, via=[ZURICH, OSLO], smooth=smooth)
    legs = earth.route_legs(places, smooth=smooth)
    assert legs == [earth.route(*places[n : n + 2], smooth=smooth) for n in range(3)]
    assert whole.cost == pytest.approx(sum(leg.cost for leg in legs))
    assert whole.length_m == pytest.approx(sum(leg.length_m for leg in legs))
    assert whole.cells == legs[0].cells + legs[1].cells[1:] + legs[2].cells[1:]
    assert whole.geom.is_closed
    assert whole.geom.equals(shapely.MultiLineString([leg.geom for leg in legs]))


def test_a_leg_that_fails_fails_the_route(earth):
    london, atlantic = (-0.1, 51.5), (-35, 30)
    legs = earth.route_legs([ROME, ZURICH, london, atlantic], profile="walk")
    assert [leg.status for leg in legs] == ["ok", "unreachable", "off_map"]
    whole = earth.route(ROME, ZURICH, via=[london], profile="walk")
    assert (whole.status, whole.cost, whole.cells, whole.geom) == ("unreachable", None, [], None)
    assert earth.route(ROME, atlantic, via=[london], profile="walk").status == "off_map"
    with pytest.raises(InputError, match="two or more"):
        earth.route_legs([ROME])


def test_bands_part_the_cells_reached(board):
    home = BOARD.cell_at(0, 0)
    bands = board.reach_bands(home, [5, 2, 2.5, 0], profile="steps")
    assert [band[:3] for band in bands] == [(0, 0, 1), (0, 2, 18), (2, 2.5, 0), (2.5, 5, 72)]
    for band in bands:
        assert band.geom.geom_type == "MultiPolygon"
        assert band.geom.area == pytest.approx(band.cell_count * 1.5 * 3**0.5)
    assert bands[1].geom.contains(shapely.Point(0, 3))
    assert board.reach_bands([home], [np.inf])[0].cell_count == 469


def test_bands_around_a_pole_and_over_the_antimeridian(earth):
    source = earth.grid.cell_at(175, 85)
    inner, outer = earth.reach_bands(source, [1e6, 2e6])
    assert shapely.is_valid([inner.geom, outer.geom]).all()
    for row in earth.reach(source, max_cost=2.2e6)[::7]:
        center = shapely.Point(earth.grid.center(row.cell))
        assert inner.geom.intersects(center) == (row.cost <= 1e6)
        assert outer.geom.intersects(center) == (1e6 < row.cost <= 2e6)


def test_bands_in_reverse(board):
    home = BOARD.cell_at(0, 0)
    board.add_marks(home, "factor", value=3)
    counts = [
        board.reach_bands(home, [2], profile="steps", reverse=reverse)[0].cell_count
        for reverse in (False, True)
    ]
    assert counts == [19, 1]


@pytest.mark.parametrize("limits", [[], [-1, 5], [5, np.nan]])
def test_bad_limits(board, limits):
    with pytest.raises(InputError, match="limits"):
        board.reach_bands(BOARD.cell_at(0, 0), limits)


def test_the_searches_take_numpy_ids_and_give_named_rows(board):
    cells = BOARD.cell_at(np.array([0, 0, 6]), np.array([0, 3.5, 0]))
    board.add_marks(BOARD.cell_edges(cells[0])[:2], "pipe")
    assert board.shortest_path(*cells[:2], profile="steps")[-1].agg_cost == 2
    assert {row.source for row in board.reach(cells, max_cost=2)} == set(cells)
    assert [row.cost for row in board.cost_matrix(cells[0], cells, profile="steps")] == [0, 2, 4]
    assert len(board.components(kind="pipe")) == 3
    assert {row.reverse_cost for row in board.pgr_edges(profile="steps")} == {1}
    assert board.reach([]) == []


def test_a_smooth_cost_matrix_runs_from_center_to_center(earth):
    cells = earth.grid.cell_at([-60, -20, -30], [30, 45, 0])
    for trip in earth.cost_matrix(cells, cells, profile="ship", smooth=True):
        ends = map(earth.grid.center, trip[:2])
        assert trip.length_m == pytest.approx(geodesic_m(*ends), rel=0.005)
