"""Searches with a departure, against answers worked out by hand and by brute force."""

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from hexdb.errors import InputError
from tests.sql.ground import polar
from tests.sql.weather import SEA, Sea, at, hours_of, put, tick_by_tick

MINUTE = 1 / 60


@pytest.fixture
def sea(load, tx):
    return Sea(load, tx)


def barrier(sea, gaps=()):
    """The cells across the middle, but for those at some y."""
    return (np.abs(sea.x) < 1) & ~np.isin(np.round(sea.y), gaps)


def test_a_speed_that_halves_at_noon(sea):
    sea.forecast({0: 10, 12: 5})
    for bearing in 0, 17, 30, 100:
        journey = sea.travel(-polar(bearing, 50), polar(bearing, 50), 7)
        assert hours_of(journey.arrive_at) == pytest.approx(22)
        assert journey.cost == pytest.approx(15)
        assert journey.length_m == pytest.approx(100_000)
    assert sea.map.travel((0, 0), (50_000, 0), profile="sail").cost == pytest.approx(10)
    assert sea.map.travel((0, 0), (50_000, 0), profile="sail").arrive_at is None
    assert sea.arrival((0, 0), (50, 0), 100) == pytest.approx(110)
    assert sea.arrival((0, 0), (3, 0), 11.9) == pytest.approx(12.4)
    assert sea.arrival((-40, 0), (0, 30), 7, via=[(0, 0)]) == pytest.approx(16)


@pytest.mark.parametrize(("unit", "per_hour"), [("s", 3600), ("min", 60)])
def test_costs_are_in_the_profiles_unit(sea, unit, per_hour):
    sea.forecast(
        {0: 10, 12: 5}, cost=f"{per_hour / 1000} * edge.distance_m / to_cell.kmh", unit=unit
    )
    journey = sea.travel((0, 0), (30, 0), 10.5)
    assert (journey.cost / per_hour, hours_of(journey.arrive_at)) == pytest.approx((4.5, 15))


def test_slices_far_shorter_than_a_step(sea):
    hours = np.arange(0, 12, 0.4)
    kmh = np.random.default_rng(1).uniform(4, 16, len(hours))
    sea.forecast(dict(zip(hours, kmh, strict=True)))
    made_km = np.append(0, np.cumsum(kmh * np.diff(hours, append=100)))
    exact = np.interp(np.hypot(sea.x, sea.y), made_km, np.append(hours, 100))
    assert sea.surface((0, 0), 0) == pytest.approx(exact, abs=0.04)


def test_a_closed_strait_is_waited_for_unless_the_way_round_is_sooner(sea):
    start, end = polar(150, 40), polar(-30, 40)
    shut, is_open = (np.where(barrier(sea, gaps), 0, 10) for gaps in ([], [0]))
    sea.forecast({0: shut, 12: is_open})
    assert [sea.arrival(start, end, hour) for hour in (1, 7, 9, 10)] == pytest.approx(
        [17, 17, 17, 18], abs=0.2
    )
    assert sea.travel(start, end, 7).cost == pytest.approx(8 + 2, abs=0.2)

    shut, is_open = (np.where(barrier(sea, gaps), 0, 10) for gaps in ([50], [0, 50]))
    sea.forecast({0: shut, 12: is_open})
    round_about, through = sea.travel(start, end, 1), sea.travel(start, end, 7)
    assert SEA.cell_at(0, 50_000) in round_about.cells
    assert round_about.cost == pytest.approx(round_about.length_m / 10_000)
    assert SEA.cell_at(0, 0) in through.cells
    assert hours_of(through.arrive_at) == pytest.approx(17, abs=0.2)


def test_a_strait_that_closes_for_good_must_be_passed_in_time(sea):
    start, end = polar(150, 40), polar(-30, 40)
    sea.forecast({0: np.where(barrier(sea, [0]), 0, 10), 12: np.where(barrier(sea), 0, 10)})
    assert sea.arrival(start, end, 8) == pytest.approx(16)
    assert sea.travel(start, end, 8.1).status == "unreachable"


def test_a_wait_is_paid_in_full_at_any_angle(sea):
    sea.forecast({0: 10, 3.3: 0, 8.3: 10})
    away = np.hypot(sea.x, sea.y) / 10
    assert sea.surface((0, 0), 0) == pytest.approx(away + 5 * (away > 3.3), abs=0.03)
    assert sea.arrival((0, 0), (1, 1), 4) == pytest.approx(8.3 + np.sqrt(2) / 10)
    assert sea.arrival((0, 0), polar(20, 60), 0) == pytest.approx(11, abs=0.03)
    line = shapely.LineString([(-60_000, 4000), (60_000, 4000)])
    hours = sea.surface(line, 5)[np.abs(sea.x) < 40]
    assert hours == pytest.approx(8.3 + np.abs(sea.y[np.abs(sea.x) < 40] - 4) / 10, abs=0.1)


def test_isochrones_stand_still_during_a_wait(sea):
    sea.forecast({0: 10, 0.4: 5, 1.4: 10, 4.5: 0, 9.5: 10})
    bands = sea.map.isochrones((0, 0), [0.8, 5, 9, 11.5], profile="sail", depart_at=at(0))
    radii_km = np.sqrt(np.cumsum([band.geom.area for band in bands]) / np.pi) / 1000
    assert radii_km[[0, 3]] == pytest.approx([6, 60], rel=0.01)
    assert radii_km[1] == pytest.approx(40, abs=3)
    assert radii_km[2] == pytest.approx(radii_km[1])


def test_steps_that_open_and_close_at_random_against_brute_force(sea):
    """A third of the cells are left out, so no triangle is open and every way is by steps."""
    random = np.random.default_rng(2)
    q, r = SEA.axial(sea.cells)
    kept = np.flatnonzero((q - r) % 3 != 1)
    a, b = kept[KDTree(sea.km[kept]).query_pairs(10.1, output_type="ndarray").T]
    edges = SEA.edge_between(sea.cells[a], sea.cells[b])
    starts = np.append(0, np.sort(random.choice(np.arange(1, 80), 24, replace=False)) / 2)
    hours = random.choice([0.5, 1, 2.5, 7, np.nan], (len(starts), len(edges)))
    put(sea.map, "hours", edges, dict(zip(starts, hours, strict=True)), kind="edge")
    sea.map.create_profile("sail", "edge.hours", unit="h", timed=True)

    def pace(now, moves, _):
        return np.nan_to_num(
            1 / hours[np.searchsorted(starts, now, "right") - 1, moves % len(edges)]
        )

    source, tick = np.searchsorted(sea.cells, SEA.cell_at(0, 0)), 1 / 64
    ways = len(sea.cells), np.append(a, b), np.append(b, a), pace, source
    for hour in 0, 5.25, 23:
        # Each step is late by up to a tick, and that may miss a slice: so try a little early too.
        late = tick_by_tick(*ways, np.arange(hour, 90, tick))
        found = sea.surface((0, 0), hour)
        assert (found <= late + 1e-6).all()
        assert np.mean(np.isclose(found, late, atol=0.5, rtol=0)[kept]) > 0.9
        assert np.median(late[late < np.inf] - found[late < np.inf]) < 0.1


def storm(sea, hour):
    """Slow within 25 km of a point that crosses the board."""
    return 10 - 7 * np.exp(-((sea.x + 40 - 8 * hour) ** 2 + (sea.y - 10) ** 2) / 25**2)


def test_a_moving_storm_against_brute_force_in_many_directions(sea):
    sea.forecast({hour: storm(sea, hour) for hour in range(16)})
    a, b = KDTree(sea.km).query_pairs(40.1, output_type="ndarray").T
    tails, heads, tree = np.append(a, b), np.append(b, a), KDTree(sea.km)
    ways = sea.km[heads] - sea.km[tails]
    shares = (np.arange(24)[:, None, None] + 0.5) / 24
    underfoot, km = tree.query(sea.km[tails] + shares * ways)[1], np.hypot(*ways.T)

    def pace(now, moves, done):
        cells = underfoot[(24 * done).astype(int), moves]
        return sea.slices[min(int(now), 15)][cells] / km[moves]

    source = tree.query((0, -52))[1]
    start = tuple(1000 * sea.km[source])
    exact = tick_by_tick(len(sea.cells), tails, heads, pace, source, np.arange(0.5, 20, 1 / 64))
    found, is_far = sea.surface(start, 0.5), exact > 4
    errors = (found[is_far] - 0.5) / (exact[is_far] - 0.5) - 1
    assert np.abs(errors).mean() < 0.01
    assert np.abs(errors).max() < 0.03

    targets = np.flatnonzero(is_far)[::20]
    ends = list(map(tuple, 1000 * sea.km[targets]))
    matrix = sea.map.travel_matrix([start], ends, profile="sail", depart_at=at(0.5))
    assert [entry.cost + 0.5 for entry in matrix] == pytest.approx(found[targets], rel=0.01)
    arrivals = [sea.arrival(sea.km[source], sea.km[target], 0.5) for target in targets[:3]]
    assert arrivals == pytest.approx(found[targets[:3]], rel=0.01)


@pytest.mark.parametrize("weather", ["storm", "barrier"])
def test_leaving_later_never_arrives_sooner(sea, weather):
    if weather == "storm":
        sea.forecast({h: np.where(storm(sea, h) < 6, 0, storm(sea, h)) for h in range(0, 16, 2)})
    else:
        sea.forecast({0: np.where(barrier(sea), 0, 10), 6: 10})
    arrivals = [sea.arrival((-44, -23), (52, 11), hour) for hour in np.arange(0, 6, 0.5)]
    assert np.diff(arrivals).min() > -MINUTE
    assert arrivals[-1] > arrivals[0] + 0.4


@pytest.mark.filterwarnings("ignore:This cuts")
def test_marks_scenarios_and_roads_hold_in_every_slice(sea):
    sea.forecast({0: np.where(barrier(sea), 0, 10), 4: np.where(barrier(sea), 0, 5)})
    start, end = polar(150, 40), polar(-30, 40)
    assert sea.travel(start, end, 0).status == "unreachable"

    canal = shapely.LineString([polar(150, 20_000), polar(-30, 20_000)])
    sea.map.add_road(canal, profile="sail", speed_kmh=8, access="ends", label="canal")
    journey = sea.travel(start, end, 0)
    assert (journey.roads, journey.cost) == (["canal"], pytest.approx(2 + 5 + 4))
    assert sea.travel(start, end, 3).cost == pytest.approx(1 + 2 + 5 + 4)

    sea.map.add_marks(sea.cells, "factor", value=2, scenario="foul")
    assert sea.travel(start, end, 0, scenarios="foul").cost == pytest.approx(4 + 5 + 8)
    sea.map.add_wall(shapely.LineString([(1000, -30_000), (1000, 30_000)]), scenario="shut")
    assert sea.travel(start, end, 0, scenarios="shut").status == "unreachable"

    wall = shapely.LineString([(-70_000, 2000), (-31_000, 2000)])
    around = sea.travel((-50, -28), (-50, 32), 1, avoid=wall)
    assert around.cost == pytest.approx(3 + (2 * np.hypot(30, 19) - 30) / 5, rel=0.01)


def test_a_door_costs_what_it_does_at_the_time(sea):
    sea.forecast({0: 40, 1: 10}, passable="abs(ST_X(to_cell.center)) > 1")
    start, end = polar(150, 40), polar(-30, 40)
    sea.map.add_door(shapely.LineString([polar(150, 20_000), polar(-30, 20_000)]))
    assert sea.arrival(start, end, 0) == pytest.approx(5, rel=0.01)


def test_a_port_that_is_frozen_is_not_snapped_away_from(sea):
    sea.forecast({0: np.where(sea.y > 25, 0, 10), 20: 10, 30: np.where(sea.y > 25, 0, 10)})
    journey = sea.travel((0, 0), (0, 40), 0)
    assert (journey.snap_m, hours_of(journey.arrive_at)) == (0, pytest.approx(22, abs=0.2))
    assert sea.travel((0, 0), (0, 40), 30).status == "unreachable"


def test_slices_that_are_alike_cost_what_one_does(load, tx):
    sea = Sea(load, tx, elevation=lambda x, y: 2000 + 1500 * np.sin(x / 2e4) * np.cos(y / 3e4))
    mud = 1.5 + np.sin(sea.x / 30) * np.cos(sea.y / 20) / 2
    put(sea.map, "mud", sea.cells, dict.fromkeys([0, 3, 5, 9], mud))
    put(sea.map, "rain", sea.cells, dict.fromkeys([-1, 4, 20], np.ones(len(mud))))
    sea.map.create_profile("sail", "to_cell.mud * to_cell.rain", base="walk", timed=True)
    plain = sea.map.cost_surface((0, 0), profile="sail")
    assert sea.surface((0, 0), 1) - 1 == pytest.approx(plain.cost, rel=1e-6)


def test_what_takes_no_departure_says_what_to_do(sea):
    sea.forecast({6: 10})
    sea.map.create_profile("fuel", "to_cell.kmh", unit="t", timed=True)
    sea.map.create_profile("now", "to_cell.kmh", unit="h")
    ends, timed = ((0, 0), (1, 1)), {"profile": "sail", "depart_at": at(7)}
    for search, options, message in [
        ("travel", {"depart_at": at(5)}, r"no costs as early as.*Depart at 2030.*: kmh"),
        ("travel", {"profile": "fuel"}, "has the unit 't'.*unit s, min or h"),
        ("travel", {"profile": "now"}, "is not timed.*timed=True"),
        ("travel", {"profile": "walk"}, "is not timed.*that base"),
        ("travel", {"depart_at": "noon"}, "not a time in ISO 8601"),
        ("corridor", {}, "corridor takes no depart_at.*Leave out"),
    ]:
        with pytest.raises(InputError, match=message):
            getattr(sea.map, search)(*ends, **timed | options)
    with pytest.raises(InputError, match=r"reverse takes no depart_at.*Leave out"):
        sea.map.cost_surface((0, 0), reverse=True, **timed)
    with pytest.raises(InputError, match="reverse takes no depart_at"):
        sea.map.isochrones((0, 0), 1, reverse=True, **timed)
