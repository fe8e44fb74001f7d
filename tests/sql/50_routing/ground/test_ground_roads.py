"""Journeys by road, against their own lengths and against a search of the network alone."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.spatial import Delaunay
from shapely import LineString

from hexdb.errors import HexdbWarning
from hexdb.grid import Grid
from tests.sql import ground
from tests.sql.ground import GEOD, LEVEL_PACE, field, opened

ENDS = (-105.45, 40.12), (-105.45, 40.165)
FAST = {"profile": "walk", "speed_kmh": 50}


def valley(load, tx):
    return opened(
        load, tx, Grid(spacing_m=100), region=shapely.box(-105.458, 40.115, -105.442, 40.17)
    )


def test_a_road_costs_its_length_at_its_speed(load, tx):
    stored = valley(load, tx)
    stored.add_road(LineString(ENDS), **FAST, label="Main Street")
    for ends in ENDS, ENDS[::-1]:
        journey = stored.travel(*ends, profile="walk")
        assert (journey.length_m, journey.cost) == pytest.approx((4997, 359.8), rel=2e-3)
        assert journey.roads == ["Main Street"]
    assert stored.travel(*ENDS).roads == []
    with pytest.warns(HexdbWarning, match="has roads"):
        assert stored.route(*ENDS, profile="walk").cost > 3000


def test_a_road_in_a_thousand_pieces(load, tx):
    stored = valley(load, tx)
    points = np.linspace(*ENDS, 1001)
    stored.add_road(shapely.MultiLineString(list(pairwise(points))), **FAST)
    assert stored.travel(*ENDS, profile="walk").cost == pytest.approx(359.8, rel=2e-3)


def test_hairpins_are_cut_only_if_that_pays(load, tx):
    stored = field(load, tx, 8)
    road = LineString([(150 * (-1) ** (n // 2), 60 * ((n + 1) // 2) - 300) for n in range(1, 21)])
    ends = road.coords[0], road.coords[-1]
    stored.add_road(road, profile="walk", speed_kmh=80)
    journey = stored.travel(*ends, profile="walk")
    assert (journey.length_m, journey.cost) == pytest.approx((road.length, road.length * 0.045))
    assert journey.geom.hausdorff_distance(road) < 1e-6
    stored.remove_roads(everything=True)
    stored.add_road(road, profile="walk", speed_kmh=6)
    assert stored.travel(*ends, profile="walk").length_m < road.length / 3


def test_a_wall_beside_a_road_leaves_it_open_and_on_its_bank(load, tx):
    stored = valley(load, tx)
    stored.add_road(LineString(ENDS), **FAST)
    stored.add_wall(LineString([(-105.4502, 40.1), (-105.4502, 40.2)]))
    assert stored.travel(*ENDS, profile="walk").cost == pytest.approx(359.8, rel=2e-3)
    east, west = stored.travel_matrix(
        ENDS[:1], [(-105.446, 40.15), (-105.4503, 40.15)], profile="walk"
    )
    assert east.cost == pytest.approx(240 + 341 * LEVEL_PACE, rel=0.01)
    assert west.status == "unreachable"


def test_of_a_road_and_a_wall_the_later_wins(load, tx):
    stored = field(load, tx, 8)
    ends, river = ((-500, 10), (500, 20)), LineString([(30, -2000), (30, 2000)])

    def status(**options):
        return stored.travel(*ends, profile="walk", **options).status

    stored.add_road(LineString(ends), **FAST)
    with pytest.warns(HexdbWarning, match="cuts 1 road"):
        stored.add_wall(river)
    assert status() == "unreachable"
    with pytest.warns(HexdbWarning, match="cuts 1 road"):
        stored.add_wall(river, scenario="flood")
    stored.add_road(LineString([(-100, 200), (100, 200)]), **FAST, label="bridge")
    assert stored.travel(*ends, profile="walk").roads == ["bridge"]
    assert status(scenarios="flood") == status(avoid=river) == "unreachable"
    stored.add_road(LineString([(-100, -200), (100, -200)]), **FAST, scenario="flood")
    assert status(scenarios="flood") == "ok"
    with pytest.warns(HexdbWarning, match="cuts 1 road"):
        stored.block([stored.cell_at(0, 200)])
    assert status() == "unreachable"


def test_one_way_roads_and_ferries(load, tx):
    stored = field(load, tx, 8)
    stored.add_road(LineString([(-600, 0), (600, 0)]), **FAST, one_way=True)
    along, against = (stored.travel((x, 0), (-x, 0), profile="walk").cost for x in (-510, 510))
    assert (along, against) == pytest.approx((1020 * 0.072, 1020 * LEVEL_PACE))
    assert stored.travel((5, 0), (25, 0), profile="walk").cost == pytest.approx(20 * 0.072)
    to, back = (stored.cost_surface([(600, 0)], profile="walk", reverse=r) for r in (True, False))
    far = stored.cell_at(-520, 0)
    assert to.cost[to.cell == far] < 100 < 700 < back.cost[back.cell == far]

    stored.remove_roads(everything=True)
    stored.add_road(LineString([(-600, 0), (600, 0)]), **FAST, access="ends")
    journey = stored.travel((-600, 0), (400, 0), profile="walk")
    assert journey.cost == pytest.approx(1200 * 0.072 + 200 * LEVEL_PACE, rel=0.02)


def test_a_place_snaps_to_a_road_where_the_ground_is_closed(load, tx):
    stored = field(load, tx, 8)
    stored.create_profile("train", "edge.distance_m", passable="false", unit="s")
    stored.add_road(LineString([(-600, 0), (600, 0)]), profile="train", speed_kmh=36)
    journey = stored.travel((-410, 0), (300, 120), profile="train")
    assert (journey.cost, journey.length_m, journey.snap_m) == pytest.approx((83, 830, 120))
    assert stored.travel((-410, 0), (300, 400), profile="train").status == "off_map"
    assert stored.travel((-410, 0), (300, 400), profile="train", max_snap_m=1e9).snap_m == 400


@pytest.mark.parametrize("seed", range(2))
def test_a_network_on_slow_ground_costs_what_its_graph_does(load, tx, seed):
    rng = np.random.default_rng(seed)
    stored = valley(load, tx)
    stored.create_profile("mud", "edge.distance_m * 1000", unit="s")
    nodes = rng.uniform((-105.457, 40.13), (-105.443, 40.15), (25, 2))
    pairs = {tuple(sorted(t[[i, i - 1]])) for t in Delaunay(nodes).simplices for i in range(3)}
    ways = defaultdict(list)
    for a, b in sorted(pairs):
        speed, is_one_way = rng.uniform(20, 90), bool(rng.random() < 0.3)
        line = LineString(nodes[[a, b]])
        stored.add_road(line, profile="mud", speed_kmh=speed, one_way=is_one_way)
        for tail, head in [(a, b), (b, a)][: 2 - is_one_way]:
            ways[tail].append((head, GEOD.geometry_length(line) * 3.6 / speed))
    places = list(map(tuple, nodes))
    for entry in stored.travel_matrix(places[:2], places[2:12], profile="mud"):
        exact = ground.cheapest(ways, entry.source_index - 1, entry.target_index + 1)
        assert entry.cost == pytest.approx(exact, rel=3e-3) if exact else entry.cost > 1000


def test_a_road_over_the_antimeridian_and_by_a_pole(load, tx):
    stored = opened(load, tx, Grid(frequency=16, radius_m=1000))
    stored.add_road(LineString([(150, 80), (-120, 80)]), profile="distance", cost_per_m=0.01)
    journey = stored.travel((150, 80), (-120, 80))
    assert journey.cost == pytest.approx(10 * np.pi / 2 * np.cos(np.radians(80)), rel=0.01)
    assert journey.geom.geom_type == "MultiLineString"


def railway(load, tx):
    """A one-way square on closed ground, and a two-way spur from its first corner."""
    stored = field(load, tx, 8)
    stored.create_profile("train", "edge.distance_m", passable="false", unit="s")
    square = [(-10, 0), (400, 0), (400, 400), (-10, 400), (-10, 0)]
    for side in pairwise(square):
        stored.add_road(LineString(side), profile="train", cost_per_m=1, one_way=True)
    stored.add_road(LineString([(-10, 0), (-500, 0)]), profile="train", cost_per_m=1)
    return stored


def test_a_place_at_a_junction_leaves_it_by_any_road(load, tx):
    stored = railway(load, tx)
    for x, y in (-10, 0), (-9.9, -0.1), (-10.1, 0.2):
        for ends in [(x, y), (-500, 0)], [(-500, 0), (x, y)]:
            assert stored.travel(*ends, profile="train").cost == pytest.approx(490, abs=0.5)


def test_places_in_one_closed_cell_keep_to_the_road(load, tx):
    stored = railway(load, tx)
    assert stored.travel((30, 0), (10, 0), profile="train").cost == pytest.approx(1600)


def test_a_line_or_polygon_is_a_source_on_the_roads_that_meet_it(load, tx):
    stored = railway(load, tx)
    stored.create_profile("mud", "edge.distance_m * 50", unit="s")
    stored.add_road(LineString([(-600, 30), (600, 30)]), profile="mud", cost_per_m=1)
    far = stored.cell_at(520, 0)
    for place in shapely.box(-420, 20, -400, 40), LineString([(-400, 10), (-400, 45)]):
        surfaces = (
            stored.cost_surface([p], profile="mud") for p in (place, shapely.Point(-400, 30))
        )
        ours, exact = (surface.cost[surface.cell == far] for surface in surfaces)
        assert exact - 1e-6 <= ours < exact + 50  # it gets on at a node, within half a spacing


def test_a_point_to_avoid_closes_the_road_under_it(load, tx):
    stored = railway(load, tx)
    journey = stored.travel((-500, 0), (400, 0), profile="train", avoid=shapely.Point(-222, 0.3))
    assert journey.status == "unreachable"
