"""What always holds over the ground, under random marks and roads."""

import itertools

import numpy as np
import pytest
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid
from tests.sql.ground import Scene, apart_m, centers, field, opened, summed_along

pytestmark = pytest.mark.filterwarnings("ignore:This cuts")


@pytest.mark.parametrize("seed", range(3))
def test_no_line_crosses_a_wall_or_a_blocked_cell(load, tx, seed):
    scene = Scene(field(load, tx, 14), seed, (0, 0), 1100)
    scene.assert_rules(lambda a, b: np.hypot(*np.subtract(a, b).T))


@pytest.mark.parametrize(
    ("shape", "projection"),
    [("icosahedron", "kinked"), ("octahedron", "equal_area"), ("tetrahedron", "equal_area")],
)
def test_nor_on_any_solid(load, tx, shape, projection):
    grid = Grid(spacing_m=500_000, shape=shape, projection=projection)
    scene = Scene(opened(load, tx, grid), len(shape), (30, 10), 40)
    scene.assert_rules(lambda a, b: 0.99 * apart_m(a, b))


@pytest.mark.parametrize(
    ("seed", "rate"), [(0, "(from_cell.rate + to_cell.rate) / 2"), (1, "to_cell.rate")]
)
def test_the_cost_is_the_rate_summed_along_the_line(load, tx, seed, rate):
    rng = np.random.default_rng(seed)
    stored = field(load, tx, 26)
    cells = np.sort(stored.cover(shapely.box(-1e4, -1e4, 1e4, 1e4)))
    x, y = centers(stored, cells).T
    waves = sum(
        np.sin(x / a + y / b + a)
        for a, b in rng.uniform(200, 700, (3, 2)) * [(1, -1), (1, 1), (-1, 2)]
    )
    rates = np.exp(waves / 2) if seed % 2 else np.ceil(np.exp(waves / 2))  # smooth, or in classes
    stored.ingest("rate", cells, values=rates, progress=False)
    stored.create_profile("rough", f"edge.distance_m * {rate}")
    start, *ends = map(tuple, centers(stored, rng.choice(cells, 6)))

    surface = stored.cost_surface([start], profile="rough")
    entries = stored.travel_matrix([start], ends, profile="rough")
    gaps = []
    for end, entry in zip(ends, entries, strict=True):
        journey = stored.travel(start, end, profile="rough")
        summed = summed_along(stored, journey.geom, lambda at: rates[np.searchsorted(cells, at)], 5)
        assert journey.cost == pytest.approx(summed, rel=0.03)
        (cost,) = surface.cost[surface.cell == stored.cell_at(*end)]
        gaps += [cost / journey.cost - 1, entry.cost / journey.cost - 1]
    assert np.abs(gaps).mean() < 0.005


def test_legs_add_up_and_statuses_are_a_routes(load, tx):
    stored = field(load, tx, 8)
    places = [(-500, 20), (30, 400), (480, -100)]
    whole = stored.travel(places[0], places[2], via=places[1:2])
    legs = [stored.travel(*ends) for ends in itertools.pairwise(places)]
    assert whole.geom.coords[:] == places
    assert whole.cost == pytest.approx(legs[0].cost + legs[1].cost)
    assert whole.cells == legs[0].cells + legs[1].cells[1:]

    stored.add_wall(shapely.Point(places[1]).buffer(150))
    far = (5000, 0)
    for via, status in ([places[1]], "unreachable"), ([places[1], far], "off_map"):
        journey = stored.travel(places[0], places[2], via=via)
        assert (journey.status, journey.cost, journey.geom, journey.unit) == (
            status,
            None,
            None,
            "m",
        )
    entries = stored.travel_matrix([places[0], far], [places[2], places[1], far])
    assert [e.status for e in entries] == ["ok", "unreachable", *["off_map"] * 4]


def test_a_snap_is_part_of_the_line_at_the_rate_where_it_lands(load, tx):
    stored = field(load, tx, 8)
    stored.create_profile("triple", "3 * edge.distance_m")
    journey = stored.travel((0, 1000), (0, 0), profile="triple")
    assert (journey.snap_m, journey.length_m, journey.cost) == pytest.approx((200, 1000, 3000))
    assert journey.geom.coords[0] == (0, 1000)
    assert stored.travel((0, 1000), (0, 0), max_snap_m=199).status == "off_map"


def test_bad_input_gets_a_remedy(load, tx):
    stored = field(load, tx, 8)
    with pytest.raises(InputError, match=r"counts steps.*route or reach"):
        stored.travel((0, 0), (1, 1), profile="steps")
    with pytest.raises(InputError, match="max_cost cannot be -1"):
        stored.cost_surface([(0, 0)], max_cost=-1)
    with pytest.raises(InputError, match=r"(?i)tolerance cannot be -1"):
        stored.corridor((0, 0), (1, 1), tolerance=-1)
    with pytest.raises(InputError, match=r"end of the corridor.*max_snap_m"):
        stored.corridor((0, 0), (9000, 1))
    with pytest.raises(InputError, match=r"None of the places.*longitude comes first"):
        stored.cost_surface([shapely.Point(9000, 0), shapely.box(8000, 0, 9000, 500)])
    with pytest.warns(HexdbWarning, match="Left out 1 of 2 points"):
        assert set(stored.cost_surface([(9000, 0), (0, 0)]).source_index) == {2}


@pytest.mark.parametrize("search", ["travel", "corridor", "route", "travel_matrix"])
def test_a_place_too_far_to_measure_is_refused_by_name(load, tx, search):
    stored = field(load, tx, 14)
    with pytest.raises(InputError, match=r"coordinate 1e\+300 is no place"):
        getattr(stored, search)((0, 0), (1e300, 0))
    with pytest.raises(InputError, match="is no place"):
        stored.snap((0, -1e200))
    assert stored.travel((0, 0), (1e99, 0)).status == "off_map"


def test_places_on_one_islet_stay_on_it_in_every_search(load, tx):
    stored = field(load, tx, 8)
    land = "ST_X({0}.center) > 150 OR ST_Distance({0}.center, ST_Point(-40, 30)) < 90"
    stored.create_profile(
        "dry",
        "edge.distance_m",
        passable=" AND ".join(f"({land.format(end)})" for end in ("from_cell", "to_cell")),
    )
    here, there, ashore = (-80, 50), (0, 0), (500, 0)
    entries = stored.travel_matrix([here], [there, ashore], profile="dry")
    costs = [stored.travel(here, end, profile="dry").cost for end in (there, ashore)]
    assert [entry.cost for entry in entries] == pytest.approx(costs)
    assert costs[0] == pytest.approx(np.hypot(80, 50))
    surface = stored.cost_surface([here], profile="dry")
    assert surface.cost[surface.cell == stored.cell_at(*there)] == pytest.approx(costs[0])
