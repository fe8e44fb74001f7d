"""`hexdb route`, `hexdb reach` and `hexdb marks`."""

import json

import pytest
import shapely

import hexdb
from hexdb.errors import HexdbWarning

NEW_YORK, MIAMI = "-73.8,40.4", "-79.9,25.7"


def test_a_route_between_negative_longitudes(cli, earth):
    done = cli("route", "earth", NEW_YORK, MIAMI, "--profile", "ship")
    route = earth.route((-73.8, 40.4), (-79.9, 25.7), profile="ship")
    assert done.returncode == 0, done.stderr
    assert f"length   {route.length_m / 1000:,.1f} km" in done.stdout


def test_json_with_a_waypoint_and_a_file(cli, earth, tmp_path):
    options = "--smooth", "--via", "-60,30", "--json", "--out", tmp_path / "trip.geojson"
    found = json.loads(cli("route", *options, "earth", NEW_YORK, MIAMI).stdout)
    route = earth.route((-73.8, 40.4), (-79.9, 25.7), via=[(-60, 30)], smooth=True)
    assert (found["status"], found["cost"], found["cells"]) == ("ok", route.cost, route.cells)
    assert shapely.geometry.shape(found["geom"]) == route.geom
    written = shapely.from_geojson((tmp_path / "trip.geojson").read_text())
    assert written.length == pytest.approx(route.geom.length)


def test_no_route_says_why(cli, earth):
    done = cli("route", "earth", NEW_YORK, "-100,40", "--profile", "ship", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "off_map")
    assert "--max-snap-m" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["earth", "40.4,-160", MIAMI], "swapped"),
        (["earth", "Paris", MIAMI], "LON,LAT"),
        (["earth", "--smoth", MIAMI], "no option --smoth"),
    ],
)
def test_mistakes_get_one_message(cli, earth, arguments, words):
    done = cli("route", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_reach(cli, earth):
    options = "--profile", "ship", "--limit", "5e5", "--limit", "1e6", "--json"
    features = json.loads(cli("reach", "earth", NEW_YORK, MIAMI, *options).stdout)["features"]
    assert [feature["properties"]["max_cost"] for feature in features] == [5e5, 1e6]
    assert shapely.geometry.shape(features[0]["geometry"]).contains(shapely.Point(-72, 39))


def test_marks(cli, db, tmp_path):
    board = db.load("marked_board", hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(6))
    try:
        done = cli("marks", "wall", board.name, "-0.7,-20", "-0.7,20", "--label", "fence")
        assert done.stdout == f"Added {len(board.marks())} marks.\n"
        assert "Writing to" in done.stderr
        assert not board.route((-5, 0), (5, 0)).ok
        cli("marks", "door", board.name, "LINESTRING(-3 0.1, 3 0.1)", "--scenario", "day")
        assert board.route((-5, 0), (5, 0), scenarios="day").ok
        assert cli("marks", "block", board.name, "border").stdout == "Added 36 marks.\n"

        listed = [line.split() for line in cli("marks", "list", board.name).stdout.splitlines()]
        assert listed[1][1:] == ["wall", "(all)", "(always)", "fence"]
        assert listed[3] == ["36", "blocked", "(all)", "(always)"]
        assert cli("marks", "remove", board.name).returncode == 1
        cli("marks", "remove", board.name, "--label", "fence")
        assert {mark.kind for mark in board.marks()} == {"door", "blocked"}
    finally:
        db.drop(board.name)


def test_a_wall_from_a_file(cli, earth, tmp_path):
    pen = tmp_path / "pen (1), new.geojson"
    pen.write_text(shapely.to_geojson(shapely.box(170, -10, 190, 10)))
    try:
        done = cli("marks", "wall", "earth", pen, "--scenario", "from_file")
        assert done.returncode == 0, done.stderr
        assert not earth.route((175, 0), (160, 0), scenarios="from_file").ok
        assert earth.route((175, 0), (-175, 0), scenarios="from_file").ok
    finally:
        earth.remove_marks(scenario="from_file")


def test_a_file_of_walls_for_a_board_is_in_the_boards_coordinates(cli, db, tmp_path):
    board = db.load("walled_board", hexdb.Grid(shape="plane", side=100), region=hexdb.hexagon(4))
    (tmp_path / "walls.csv").write_text('wkt\n"LINESTRING(-70 -2000, -70 2000)"\n')
    try:
        done = cli("marks", "wall", board.name, tmp_path / "walls.csv")
        assert done.returncode == 0, done.stderr
        assert not board.route((-400, 0), (400, 0)).ok
    finally:
        db.drop(board.name)


def test_a_misspelled_scenario_is_pointed_out_once(earth, tx):
    earth = hexdb.connect(tx).map(earth.name)
    earth.add_wall([(-40, 0), (-40, 20)], scenario="winter")
    with pytest.warns(HexdbWarning, match="'wintr' has no marks.*Did you mean 'winter'"):
        earth.route((-45, 10), (-35, 10), scenarios="wintr")
    [band] = earth.reach_bands(earth.cell_at(-45, 10), 3e5, scenarios=["wintr", "winter"])
    assert band.max_cost == 3e5


def test_a_scenario_of_another_profile_is_pointed_out(earth, tx):
    earth = hexdb.connect(tx).map(earth.name)
    earth.add_wall([(-40, 0), (-40, 20)], profile="ship", scenario="winter")
    earth.travel((-45, 10), (-35, 10), profile="ship", scenarios="winter")
    with pytest.warns(HexdbWarning, match="'winter' has no marks.* for distance"):
        earth.travel((-45, 10), (-35, 10), scenarios="winter")
