"""Real straits, isthmuses and canals on ETOPO5."""

import numpy as np
import pytest

import hexdb
from tests.voyages import GEOD, edges_along, editable, geodesic_m

CADIZ, MALAGA, ODESA = (-6.6, 36.4), (-4.4, 36.5), (31, 46.2)
JEDDAH, ADEN, PORT_SAID = (38.9, 21.4), (45, 12.5), (32.3, 31.6)
ROTTERDAM, GDANSK, SINGAPORE = (3.9, 52.05), (19, 54.8), (103.9, 1.2)
COLON, BALBOA = (-79.9, 9.6), (-79.5, 8.6)
NEW_YORK, SAN_FRANCISCO = (-73.8, 40.4), (-122.7, 37.7)
ICE = "LINESTRING(-180 66, 180 66)"


def about(km):
    return 0.97 * km, 1.03 * km


@pytest.fixture(scope="module", params=[64, 128])
def world(request, earth, load):
    if request.param == 64:
        return earth
    return load(hexdb.Grid(frequency=128), elevation="etopo5", storage="packed")


@pytest.mark.parametrize(
    ("profile", "start", "end", "km"),
    [
        pytest.param("ship", CADIZ, MALAGA, (100, 500), id="Gibraltar"),
        pytest.param("ship", JEDDAH, ADEN, (1100, 1700), id="Bab-el-Mandeb"),
        pytest.param("ship", ROTTERDAM, GDANSK, (1200, 1900), id="Danish straits"),
        pytest.param("ship", COLON, BALBOA, (20_000, 21_000), id="Panama holds"),
        pytest.param("ship", PORT_SAID, JEDDAH, about(23_300), id="Suez holds"),
        pytest.param("ship", NEW_YORK, SAN_FRANCISCO, about(14_400), id="Northwest Passage"),
        pytest.param("ship", ROTTERDAM, SINGAPORE, about(18_450), id="Arctic"),
        pytest.param("walk", (19.5, -33.3), (150.8, 60.2), (16_700, 17_800), id="Magadan"),
        pytest.param("walk", (-3.7, 40.4), (-5, 34), (8_500, 10_000), id="Fez by Suez"),
    ],
)
def test_passage(world, profile, start, end, km):
    route = world.route(start, end, profile=profile)
    assert route.status == "ok"
    assert km[0] < route.length_m / 1000 < km[1]
    assert GEOD.geometry_length(route.geom) == pytest.approx(route.length_m, rel=0.003)


@pytest.mark.parametrize(
    ("profile", "start", "end"), [("ship", MALAGA, ODESA), ("walk", (2.35, 48.85), (-1.9, 52.5))]
)
def test_closed_passage(world, profile, start, end):
    assert world.route(start, end, profile=profile).status == "unreachable"


@pytest.mark.parametrize(
    ("start", "end", "km"), [(NEW_YORK, SAN_FRANCISCO, 26_800), (ROTTERDAM, SINGAPORE, 22_650)]
)
def test_a_wall_of_ice_closes_the_arctic(world, tx, start, end, km):
    world = editable(tx, world)
    world.add_wall(ICE, profile="ship")
    route = world.route(start, end, profile="ship")
    assert route.length_m / 1000 == pytest.approx(km, rel=0.03)
    assert route.geom.bounds[3] < 66


@pytest.mark.parametrize(
    ("door", "start", "end", "most_km"),
    [
        pytest.param([COLON, BALBOA], COLON, BALBOA, 300, id="Panama"),
        pytest.param([PORT_SAID, (32.5, 29.9), (33.9, 27.6)], PORT_SAID, JEDDAH, 1700, id="Suez"),
        pytest.param([(25.9, 39.9), (29, 41), (29.2, 41.5)], MALAGA, ODESA, 4300, id="Bosporus"),
    ],
)
def test_a_door_opens_a_canal(world, tx, door, start, end, most_km):
    world = editable(tx, world)
    world.add_door(door, profile="ship")
    assert world.route(start, end, profile="ship").length_m < 1000 * most_km


def test_a_door_is_a_tunnel_to_a_walker(world, tx):
    world = editable(tx, world)
    world.add_door([(2.3, 50.5), (0.3, 51.3)], profile="walk")
    assert world.route((2.35, 48.85), (-1.9, 52.5), profile="walk").length_m < 900_000


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((-70, 35), (-12, 45)),
        ((150, 35), (-128, 40)),
        ((100, -50), (30, -45)),
        ((0, 84), (179, 80)),
        ((-30, -30), (-28.5, -29)),
    ],
)
def test_on_open_water_a_smooth_route_is_the_great_circle(world, start, end):
    route = world.route(start, end, profile="ship", smooth=True)
    assert route.length_m == pytest.approx(geodesic_m(start, end), rel=0.005)
    assert GEOD.geometry_length(route.geom) == pytest.approx(geodesic_m(start, end), rel=0.0001)


@pytest.mark.parametrize(
    ("profile", "start", "end", "column", "gain"),
    [
        ("ship", NEW_YORK, SAN_FRANCISCO, "by_water", 0.1),
        ("ship", ROTTERDAM, GDANSK, "by_water", 0.02),
        ("walk", (-3.7, 40.4), (-5, 34), "by_land", 0.05),
    ],
)
def test_a_smooth_route_keeps_to_its_element(world, sql, profile, start, end, column, gain):
    plain, smooth = (world.route(start, end, profile=profile, smooth=s) for s in (False, True))
    assert (smooth.cost, smooth.cells) == (plain.cost, plain.cells)
    assert smooth.length_m < (1 - gain) * plain.length_m
    crossed = np.unique(edges_along(world.grid, smooth.geom)).tolist()
    ((edges,),) = sql(
        "SELECT hexdb._parts_sql(%s, 'edge', %s)", world.name, f"ARRAY{crossed}::int8[]"
    )
    assert sql(f"SELECT count(*) FROM ({edges}) edge WHERE {column}")[0].count == len(crossed)
