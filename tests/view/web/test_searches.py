"""Routes and reaches from the API, against the SQL that they show."""

import math

import pytest
import shapely

from hexdb.view.web import reaches

ROTTERDAM, LISBON, SAHARA, CASPIAN = "3.9,52.05", "-9.6,38.6", "10,22", "51,42"
SEARCHES = ["travel", "route"]


@pytest.mark.parametrize("smooth", [False, True])
def test_the_sql_of_a_route_gives_that_route(get, earth, sql, smooth):
    route = get("earth/route", start=ROTTERDAM, end=LISBON, profile="ship", smooth=smooth)
    [row] = sql(route["sql"])
    assert (route["status"], route["cost"], route["length_m"]) == ("ok", row.cost, row.length_m)
    assert 1_800_000 < route["length_m"] < 2_500_000
    assert route["lines"][0][-1] == pytest.approx([-9.6, 38.6], abs=1.5)


def test_a_scenario_stays_text_in_the_sql(get, board, sql):
    scenario = "o'clock \\ 100%s"
    board.block(board.grid.cell_at(0, 0), scenario=scenario)
    route = get("web_board/route", start="0,-2", end="0,2", profile="steps", scenario=scenario)
    assert route["cost"] == sql(route["sql"])[0].cost == 3


def test_a_reach_with_no_limit_gets_a_round_one(get, earth):
    reach = get("earth/reach", start="8.54,47.37", profile="walk")
    assert reach["max_cost"] % 360_000 == 0
    assert 1 / 12 < reach["cell_count"] / earth.grid.cell_count < 1 / 4


def test_old_reaches_are_let_go(reader, get, board):
    keys = [get("web_board/reach", start="0,0")["key"] for _ in range(reaches.KEPT_REACHES + 1)]
    asked = [reader.get(f"/api/maps/web_board/part?at=0,0&reach={key}") for key in keys[:2]]
    assert [response.status_code for response in asked] == [404, 200]
    assert asked[0].json()["code"] == "reach_gone"


def test_a_journey_is_straight_and_follows_roads_and_scenarios(get, board, sql):
    def travel(**scope):
        journey = get("web_board/travel", start="-2,-1", end="2,2", **scope)
        assert journey["cost"] == sql(journey["sql"])[0].cost
        return journey

    assert (travel()["cost"], travel()["unit"]) == (pytest.approx(5), "m")
    board.add_road([(-2, -1), (2, 2)], "distance", cost_per_m=0.2, scenario="a", label="rail")
    board.add_wall([(0.1, -9), (0.1, 9)], scenario="b")
    by_rail = travel(scenario="a")
    assert (by_rail["cost"], by_rail["roads"]) == (pytest.approx(1), ["rail"])
    assert travel(scenario=["a", "b"])["status"] == "unreachable"
    [warning] = get("web_board/route", start="-2,-1", end="2,2", scenario="a")["warnings"]
    assert "roads" in warning


def test_a_departure_travels_through_the_slices(get, board, sql):
    assert len(get("web_board")["timed_profiles"]["drift"]) == 3
    asked = {"start": "-3,0", "profile": "drift", "depart_at": "2025-03-01T00:55"}
    journey = get("web_board/travel", end="3,0", **asked)
    assert journey["cost"] == sql(journey["sql"])[0].cost == pytest.approx(300 + 600, rel=0.02)
    assert journey["arrive_at"].startswith(("2025-03-01T01:09:", "2025-03-01T01:10:"))
    reach = get("web_board/isochrones", max_cost=400, **asked)
    assert reach["cell_count"] == sum(row.cell_count for row in sql(reach["sql"])) > 10


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("start", "end", "status", "blamed", "words"),
    [
        (ROTTERDAM, SAHARA, "off_map", ["end"], "No cell that ship can use is near the end."),
        (SAHARA, ROTTERDAM, "off_map", ["start"], "near the start."),
        (SAHARA, "20,22", "off_map", ["start", "end"], "Move both"),
        (ROTTERDAM, CASPIAN, "unreachable", ["end"], "The end is cut off"),
        (CASPIAN, ROTTERDAM, "unreachable", ["start"], "Move the start"),
    ],
)
def test_a_failure_names_its_end_and_a_remedy(
    get, earth, search, start, end, status, blamed, words
):
    route = get(f"earth/{search}", start=start, end=end, profile="ship")
    assert (route["status"], route["lines"], route["failure"]["ends"]) == (status, [], blamed)
    assert words in "{message} {hint}".format(**route["failure"])


@pytest.mark.parametrize("search", SEARCHES)
def test_an_end_beyond_the_rim_or_in_a_pen_is_named(get, board, search):
    failure = get(f"web_board/{search}", start="0,0", end="50,50")["failure"]
    assert failure["message"] == "The end is off the map."
    board.add_wall(shapely.box(-0.5, -0.5, 0.5, 0.5))
    failure = get(f"web_board/{search}", start="3,0", end="0,0")["failure"]
    assert (
        failure["message"] == "The end is cut off: distance has no way into the one cell around it."
    )


def test_isochrones_are_round_and_their_sql_gives_them(get, board, sql):
    reach = get("web_board/isochrones", start="0,0", max_cost=5.5)
    rows = sql(reach["sql"])
    assert [row.max_cost for row in rows] == [1.1, 2.2, 3.3, 4.4, 5.5]
    assert [band["cell_count"] for band in reach["bands"]] == [row.cell_count for row in rows]
    rim = max(map(shapely.Polygon, reach["bands"][-1]["rings"]), key=shapely.area)
    assert rim.area == pytest.approx(math.pi * 5.5**2, rel=0.03)


def test_isochrones_with_no_limit_get_round_ones(get, board):
    reach = get("web_board/isochrones", start="0,0")
    assert [band["max_cost"] for band in reach["bands"]] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("search", ["isochrones", "reach"])
def test_a_reach_tells_how_far_its_start_was_moved(get, earth, search):
    options = {"profile": "ship", "max_cost": 5e5}
    inland = get(f"earth/{search}", start="-3.7,42", **options)
    assert 120_000 < inland["snap_m"] < 260_000  # the Bay of Biscay is 160 km away
    assert get(f"earth/{search}", start="-30,40", **options)["snap_m"] == 0


def test_isochrones_from_up_a_road_get_a_limit_that_leaves_it(get, board):
    board.block(shapely.Point(0, 0).buffer(7), scenario="inland")
    board.add_road([(0, 0), (0, 6)], profile="distance", cost_per_m=1, scenario="inland")
    reach = get("web_board/isochrones", start="0,0", scenario="inland")
    assert 4 < reach["max_cost"] < 11
