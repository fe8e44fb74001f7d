"""The page as its user meets it. The tests share one browser, with a desktop and a phone."""

import shutil

import numpy as np
import pyproj
import pytest
import shapely
from matplotlib import colormaps
from playwright.sync_api import sync_playwright

import hexdb
from hexdb.view.web import reaches
from tests.view.web.user import DESKTOP, PHONE, SIZE, User

MIDDLE = DESKTOP["viewport"]["width"] - SIZE / 2, SIZE / 2
RADIUS_M = 6_371_007.181
MARKUP = "<img src=x onerror=alert(1)>"
LAND, ROUTE, WALL, ROAD = "86ab77", "ffd166", "f03e3e", "eef6ff"
LOWEST, MIDDLING, HIGHEST = "440154", "21918c", "fde725"
ACROSS = {"start": "-4.5,0.3", "end": "4.5,0.3", "search": "ground"}


@pytest.fixture(scope="module")
def add_map(db, sql):
    """Loads a map with a layer `patch`, whose seven classes are scattered by ID."""
    names = []

    def add_map(grid, name=None, **options):
        names.append(name or f"page_{len(names)}")
        stored = db.load(names[-1], grid, **options)
        ids = [row.id for row in sql(f"SELECT id FROM hexdb_maps.{stored.name}_cells")]
        stored.ingest("patch", ids, values=[f"{cell % 7}{MARKUP}" for cell in ids])
        return stored

    yield add_map
    for name in set(names) & set(db.maps()):
        db.drop(name)


@pytest.fixture(scope="module")
def globe(add_map):
    return add_map(hexdb.Grid(5), "web_globe")


@pytest.fixture(scope="module")
def coast(add_map):
    """A cell of water among six of land."""
    grid, lake = hexdb.Grid(shape="plane", side=1), shapely.Point(0, 0).buffer(0.95)
    return add_map(grid, "web_coast", region=hexdb.hexagon(1), water=lake)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("needs Chromium: install it, or run 'playwright install chromium'")
        options = [
            "--enable-unsafe-swiftshader",  # WebGL with no graphics card
            "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # these are never idle
        ]
        with playwright.chromium.launch(executable_path=program, args=options) as browser:
            yield browser


@pytest.fixture(scope="module")
def users(browser, editor):
    address = str(editor.base_url)
    with (
        browser.new_context(reduced_motion="reduce", **DESKTOP) as desktop,
        browser.new_context(reduced_motion="reduce", **PHONE) as phone,
    ):
        yield User(desktop, address), User(phone, address)


def watched(user):
    yield user
    user.wait()
    user.page.evaluate("sessionStorage.clear()")
    faults, user.faults[:] = list(user.faults), []
    assert faults == []
    assert [url for url in user.requests if not url.startswith(user.address)] == []


@pytest.fixture
def user(users):
    yield from watched(users[0])


@pytest.fixture
def phone(users):
    yield from watched(users[1])


# Drawing and moving


def assert_pixels_show_their_cells(user, stored, span_m, at):
    """PROJ says where a pixel is, and the grid which cell is there. Outlines are left out."""
    user.open(stored, layer="patch", span_m=span_m, at="{},{}".format(*at))
    rows, columns = np.mgrid[5:SIZE:7, 5:SIZE:7].reshape(2, -1)
    nearby = np.array([(0, 0), (2, 2), (2, -2), (-2, 2), (-2, -2)]).T[..., None] + 0.5
    x, y = span_m * ((np.array([columns, rows])[:, None] + nearby) / SIZE - 0.5)
    is_lit = np.hypot(x, y).max(axis=0) < 0.8 * RADIUS_M
    x, y, rows, columns = x[:, is_lit], -y[:, is_lit], rows[is_lit], columns[is_lit]
    if stored.grid.is_plane:
        cells = stored.grid.cell_at(at[0] + x, at[1] + y)
    else:
        seen = pyproj.Proj(proj="ortho", R=RADIUS_M, lon_0=at[0], lat_0=at[1])
        cells = stored.grid.cell_at(*seen(x, y, inverse=True))
    is_clear = (cells == cells[0]).all(axis=0)
    assert is_clear.sum() > 500
    assert len(set(cells[0, is_clear])) > 5
    expected = 255 * colormaps["tab10"](cells[0, is_clear] % 7)[:, :3]
    assert np.abs(user.picture()[rows[is_clear], columns[is_clear]] - expected).max() < 3


def test_a_globe_is_drawn_true_over_a_pole(user, globe):
    assert_pixels_show_their_cells(user, globe, 13_000_000, (170, 90))
    assert "pentagon" in user.text("#key")
    assert (user.picture(with_overlay=True) == (255, 95, 210)).all(axis=2).sum() > 100


def test_a_kinked_tetrahedron_is_drawn_true(user, add_map):
    stored = add_map(hexdb.Grid(8, shape="tetrahedron", projection="kinked"))
    assert_pixels_show_their_cells(user, stored, 10_000_000, (-100, -30))


def test_cells_of_a_meter_are_drawn_true_from_a_few_tiles(user, add_map):
    stored = add_map(hexdb.Grid(2**23), region=shapely.box(179.9999, 46.9999, 180.0001, 47.0001))
    assert_pixels_show_their_cells(user, stored, 8, (180, 47))
    assert sum("/tiles/" in url for url in user.requests) < 90  # of 7 × 10¹⁴ cells
    user.page.press("#overlay", "h")
    lon, lat, span_m = user.numbers("at", "span_m")
    assert (abs(lon), lat) == pytest.approx((180, 47), abs=2e-5)
    assert 27 < span_m < 40


def test_a_plane_is_drawn_true_far_from_its_origin(user, add_map):
    grid = hexdb.Grid(shape="plane", side=1, crs="EPSG:2056")
    stored = add_map(grid, region=shapely.box(2_683_000, 1_248_000, 2_683_020, 1_248_020))
    assert_pixels_show_their_cells(user, stored, 12, (2_683_010, 1_248_010))


def test_the_globe_turns_over_the_pole_and_zooms(user, globe):
    span_m = RADIUS_M * np.radians(SIZE / 4)  # four pixels to a degree
    user.open(globe, at="0,80", span_m=span_m)
    user.drag(MIDDLE, (MIDDLE[0], MIDDLE[1] + 80))
    assert np.abs(user.numbers("at", "heading")) == pytest.approx([180, 80, 180], abs=0.1)
    user.page.press("#overlay", "n")
    user.wait()
    user.page.press("#overlay", "ArrowDown")
    assert np.abs(user.numbers("at")) == pytest.approx([180, 70], abs=0.1)
    user.page.press("#overlay", "+")
    assert user.numbers("span_m") == pytest.approx([span_m / 2], rel=1e-3)


def test_the_wheel_and_a_pinch_zoom_in_on_their_place(phone, board):
    user = phone
    user.open(board)
    [span_m], pixel = user.numbers("span_m"), np.round(user.pixel(3, -2)).tolist()
    user.page.mouse.move(*pixel)
    user.page.mouse.wheel(0, -250)
    user.page.wait_for_url(lambda url: f"span_m={span_m:g}" not in url)
    assert user.numbers("span_m") == pytest.approx([span_m / 2], rel=1e-3)
    assert user.pixel(3, -2) == pytest.approx(pixel, abs=1.5)

    touch = user.page.context.new_cdp_session(user.page)
    for phase, apart in ("touchStart", 60), ("touchMove", 30), ("touchEnd", 0):
        fingers = [{"x": pixel[0] + side * apart, "y": pixel[1]} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": fingers})
    assert user.numbers("span_m") == pytest.approx([span_m], rel=1e-3)
    assert user.pixel(3, -2) == pytest.approx(pixel, abs=2)


def test_isochrones_are_circles_on_both_sides_of_a_globe(user, globe):
    """The bands pass both poles and 180°. From behind, the view looks into the last one's hole."""
    for lon in 100, -10:
        user.open(
            globe, at=f"{lon},20", search="ground", mode="reach", start="170,-20", max_cost=1.6e7
        )
        is_colored = np.abs(user.picture(with_overlay=True) - user.picture()).max(axis=2) > 40
        rows, columns = np.mgrid[5:SIZE:7, 5:SIZE:7].reshape(2, -1)
        x, y = user.numbers("span_m")[0] * (np.array([columns, rows]) / SIZE - 0.5)
        is_lit = np.hypot(x, y) < 0.95 * RADIUS_M
        places = pyproj.Proj(proj="ortho", R=RADIUS_M, lon_0=lon, lat_0=20)(
            x[is_lit], -y[is_lit], inverse=True
        )
        away_m = pyproj.Geod(a=RADIUS_M).inv(*np.broadcast_arrays(170.0, -20.0, *places))[2]
        is_clear = np.abs(away_m - 1.6e7) > 5e5
        assert np.mean((is_colored[rows, columns][is_lit] == (away_m < 1.6e7))[is_clear]) > 0.98


# Looking and coloring


def test_hovering_tells_of_cells_edges_and_corners_in_plain_text(user, globe, board):
    grid = board.grid
    board.add_marks(grid.corner_at(1, 0), "well", label=MARKUP, scenario=MARKUP)
    user.open(board, layer="pressure")
    for kind, place in {"corner": (1, 0), "edge": (0, 0.85), "cell": (0, 0)}.items():
        user.page.mouse.move(*user.pixel(*place))
        assert user.text("#inspector h2") == f"{kind} {grid.part_at(*place)}"
        assert (MARKUP in user.text("#inspector")) == (kind == "corner")
    assert "1,013.4" in user.text("#inspector")
    assert user.text("#scenarios") == MARKUP
    user.open(globe, layer="patch")
    assert MARKUP in user.text("#legend")
    assert user.page.locator("img").count() == 1  # the logo


def test_long_codes_get_a_color_each_and_an_empty_layer_none(user, board):
    user.open(board, layer="basin")
    assert "101900050461" in user.text("#legend")
    assert len(set(user.colors((0, 0), (0, 1.7), (1.5, 0.9), (3, 0)))) == 4
    user.page.select_option("#layer", "empty")
    assert user.text("#legend").startswith("empty has no values")
    assert user.text("#limits") == ""


def test_the_coast_shows_through_a_layer(user, coast):
    user.open(coast, layer="area_m2", low=9, high=10)
    picture, left = user.picture().sum(axis=2), user.box("#overlay")["x"]
    water, land, inland_side, shore = (
        picture[int(y) - 2 : int(y) + 3, int(x - left)].max()
        for x, y in user.pixels((0, 0), (0, 1.7), (0.75, 1.3), (0, 0.866))
    )
    assert water == land < inland_side < shore - 100


def test_a_scale_has_enough_digits_and_tells_what_it_cuts_off(user, board):
    user.open(board, layer="pressure")
    assert user.text("#legend .ticks").split() == ["1,013.1", "1,013.25", "1,013.4"]
    user.type("#high", "1013.7")
    assert user.colors((0, 0)) == [MIDDLING]
    user.type("#high", "1013.3")
    assert "≥ 1,013.3" in user.text("#legend .ticks")
    assert "Values run from 1,013.1 to 1,013.4" in user.text("#legend")
    user.type("#low", "1013.3")
    assert "ends are equal" in user.text("#error")
    user.type("#low", "")
    assert user.text("#error") == ""


def test_slices_slide_and_play_to_the_last(user, board):
    user.open(board, layer="pressure")
    assert (user.text("#date"), user.colors((0, 0))) == ("2025-03-01 02:00 UTC", [HIGHEST])
    user.page.press("#slice", "Home")
    assert (user.text("#date"), user.colors((0, 0))) == ("2025-03-01 00:00 UTC", [LOWEST])
    assert user.fields()["time"] == "2025-03-01T00:00:00Z"
    user.page.click("#play")
    assert (user.text("#play"), user.colors((0, 0))) == ("Play", [HIGHEST])
    assert any("T01" in url and "/tiles/" in url for url in user.requests)


@pytest.mark.parametrize("failing", ["legend", "tiles"])
def test_colors_never_show_under_another_layers_name(user, board, failing):
    user.open(board, layer="pressure")
    refusal = {"status": 503, "json": {"message": "Too slow.", "hint": "Wait."}}
    with user.page.route(
        lambda url: f"/{failing}" in url and "cover" in url, lambda route: route.fulfill(**refusal)
    ):
        user.page.select_option("#layer", "cover")
        assert "Too slow." in user.text("#error")
        shows_pressure = user.colors((0, 0)) == [HIGHEST]
    assert (
        shows_pressure == (user.page.input_value("#layer") == "pressure") == (failing == "legend")
    )
    user.expect_failed_requests()


def test_numbers_are_spelled_in_their_units(user, board):
    if user.page.url == "about:blank":
        user.open(board)
    spelled = {
        "cost(1.5, 'h')": "1 h 30 min",
        "cost(1234567, 's')": "14 d 7 h",
        "cost(3599.8, 's')": "1 h",
        "cost(12.5, 'EUR')": "12.5 EUR",
        "limit(84, 's')": "1 min 24 s",
        "limit(0.7 * 3, 'h')": "2 h 6 min",
        "limit(12345.6, 'm')": "12.3456 km",
        "number(-0.00001234)": "\N{MINUS SIGN}1.234e\N{MINUS SIGN}5",
        "clockFor(['2025-03-01T00:00Z'])('2025-03-01T00:00Z')": "2025-03-01",
    }
    calls = ", ".join(f"words.{call}" for call in spelled)
    assert user.page.evaluate(f"import('/words.js').then((words) => [{calls}])") == list(
        spelled.values()
    )


# Searching


def test_a_route_is_over_the_ground_and_a_scenario_is_one_click(user, board):
    board.add_wall([(0.4, -5), (0.4, -1)], scenario="no_canal")
    board.add_road([(-4.5, -3), (4.5, -3)], "distance", cost_per_m=0.1, label="Canal")
    user.open(board)
    user.click((-4.5, -2), (4.5, -2))
    by_canal = float(user.text("#headline").removesuffix(" m"))
    assert ("Canal" in user.text("#details"), "road" in user.text("#key")) == (True, True)
    assert "hexdb.travel(" in user.page.text_content("#sql")
    user.page.click("text=no_canal")
    assert float(user.text("#headline").removesuffix(" m")) > by_canal + 3
    assert "scenarios => ARRAY['no_canal']" in user.page.text_content("#sql")
    assert user.colors((0.4, -4.3)) == [WALL]
    user.page.check("#lattice")
    assert "roads" in user.text("#details")
    assert user.colors((0.4, -4.3)) != [WALL]


def test_a_map_opens_on_the_profile_that_has_its_roads(user, board):
    board.add_road([(-4.5, -3), (4.5, -3)], "drift", speed_kmh=9)
    board.add_wall([(0.4, 5), (0.4, 1)], profile="drift", scenario="no_canal")
    user.open(board)
    assert (user.text("#scenarios"), user.text("#key")) == ("no_canal", "road")
    assert user.read("#departure", "it.value") == "2025-03-01T00:00"


def test_an_old_bookmark_gives_its_old_answer(user, board):
    board.add_road([(-4.5, -3), (4.5, -3)], "walk", speed_kmh=9)
    user.open(board, start="-4.5,0.3", end="4.5,0.3")
    on_lattice = board.route((-4.5, 0.3), (4.5, 0.3)).length_m
    assert (user.text("#headline"), user.fields()["search"]) == (f"{on_lattice:.4g} m", "lattice")
    user.page.uncheck("#lattice")
    assert user.text("#headline") == "9 m"
    user.open(board, **user.fields())
    assert user.text("#headline") == "9 m"


def test_a_timed_profile_departs_at_its_first_slice_or_when_told(user, board):
    user.open(board, **ACROSS)
    assert not user.page.is_visible("#departure")
    user.page.select_option("#profile", "drift")
    assert user.text("#headline") == "15 min"
    user.page.fill("#departure", "2025-03-01T01:10")
    assert user.text("#headline") == "30 min"
    assert "arrives\n2025-03-01 01:40 UTC" in user.text("#details")


def test_a_route_that_fails_marks_its_end(user, board):
    user.open(board, search="ground", start="0,0", end="14,0", span_m=40)
    assert user.text("#details").split("\n\n") == [
        "The end is off the map.",
        "Move it onto the map's cells.",
    ]
    assert user.colors((0.7, 0), (14.7, 0)) == [ROUTE, "ff8787"]


def test_a_reach_on_the_lattice_is_found_again_if_the_server_lost_it(user, board):
    user.open(board, profile="steps")
    user.choose("Reach")
    user.type("#limit", "2")
    user.click((0, 0))
    assert user.text("#headline") == "19 cells"
    assert "≤ 0.4 steps" in user.text("#details")
    assert [color == LAND for color in user.colors((0, -3.5), (0, -5.2))] == [False, True]

    for _ in range(reaches.KEPT_REACHES):
        user.page.request.get(f"{user.address}/api/maps/{board.name}/reach?start=3,0")
    user.page.mouse.move(*user.pixel(0, -3.5))
    user.wait()
    user.page.mouse.move(*user.pixel(0.1, -3.5))
    assert ("2 steps" in user.text("#inspector"), user.text("#error")) == (True, "")

    user.page.context.set_offline(True)
    reached = user.colors((0, -3.5))
    user.click((4.5, 2.6))
    assert user.colors((0, -3.5)) != reached
    user.page.context.set_offline(False)
    user.page.press("#retry", "Enter")
    assert user.read("#overlay", "it === document.activeElement")
    assert (user.text("#error"), user.colors((0, -3.5))) == ("", [LAND])
    user.press("Escape")
    assert user.colors((3, 1.7)) == [LAND]
    user.expect_failed_requests()


def test_a_reach_says_how_far_its_start_was_moved(user, board):
    user.open(board, search="ground", mode="reach", start="0,-9", max_cost=7, span_m=24)
    assert user.text("#headline") == "Within 7 m"
    assert "≤ 1.4 m" in user.text("#details")
    assert "the start moved by" in user.text("#details")


# Editing


def test_a_route_follows_walls_doors_and_its_pins(user, board):
    user.open(board)
    user.page.select_option("#profile", "steps")
    user.click((0, -3.5), (0, 3.5))
    assert (user.text("#headline"), user.colors((0, 0.4))) == ("4 steps", [ROUTE])
    user.choose("Wall")
    user.click((0.1, 0.8))
    assert (user.text("#headline"), user.colors((0, 0.87))) == ("5 steps", [WALL])
    assert [mark.part for mark in board.marks(kind="wall")] == [board.grid.edge_at(0, 0.8)]
    user.choose("Door")
    user.click((0.1, 0.8))
    assert user.text("#headline") == "4 steps"
    user.drag(user.pixel(0, 3.5), user.pixel(0, 7))
    assert user.text("#headline") == "6 steps"
    user.page.reload()
    user.wait()
    user.page.click("#undo")
    assert (user.text("#headline"), user.text("#prompt")) == ("7 steps", "Took back a door.")


def test_a_wall_is_drawn_in_a_new_scenario_and_undone(user, board):
    user.open(board, **ACROSS)
    user.choose("Wall")
    user.page.uncheck("#by-edge")
    user.type("#scenario-name", "flood")
    assert "in “flood”" in user.text("#prompt")
    user.click((0.4, -3), (0.4, 3), (3, 3))
    user.press("Control+z")
    user.click((0.4, 3))
    assert float(user.text("#headline").removesuffix(" m")) == pytest.approx(10.5, abs=0.3)
    assert {(mark.kind, mark.scenario) for mark in board.marks()} == {("wall", "flood")}
    user.press("Control+z")
    assert (user.text("#headline"), board.marks()) == ("9 m", [])


# By keyboard, and on a phone


def test_every_map_is_reached_by_keyboard(user, db, board, coast, globe):
    user.open(board)
    assert user.read("#map", "[...it.options].map(({value}) => value)") == sorted(db.maps())
    user.page.focus("#map")
    user.press("ArrowDown", "ArrowDown")
    assert user.fields()["map"] == globe.name
    user.press("ArrowUp", "ArrowUp")
    assert (user.fields()["map"], user.text("#summary")[:8]) == (board.name, "61 cells")


def test_a_road_is_drawn_and_taken_by_keyboard(user, board):
    user.open(board, profile="walk", span_m=SIZE / 20)  # an arrow moves by 2 m
    user.page.focus("#undo")
    user.press("Tab", "Enter", "ArrowRight", "ArrowRight", "Enter")
    on_foot = user.text("#headline")
    user.press("Shift+Tab", "Shift+Tab", "Enter", "Tab", "Tab")
    user.press("Enter", "ArrowLeft", "ArrowLeft", "Enter", "Enter")
    [road] = board.roads()
    assert (road.speed_kmh, road.geom.length) == (50, pytest.approx(4, abs=0.1))
    assert (on_foot, user.text("#headline")) == ("2.859 s", "0.288 s")


def test_on_a_phone_a_tap_only_looks_and_answers_are_in_view(phone, board):
    def is_in_view(selector):
        box, height = phone.box(selector), PHONE["viewport"]["height"]
        return phone.box("#overlay")["bottom"] - 1 <= box["top"] < box["bottom"] <= height

    phone.open(board)
    phone.tap((3, 0))
    assert phone.text("#inspector h2") == f"cell {board.grid.cell_at(3, 0)}"
    assert is_in_view("#inspector")
    assert phone.read("#values", "(it.scrollTop = 9, it.scrollTop)") > 0
    assert "start" not in phone.fields()
    phone.page.tap("#tools >> text=Route")
    phone.tap((-3, 0), (3, 0))
    assert float(phone.text("#headline").removesuffix(" m")) == pytest.approx(6, abs=0.1)
    assert (is_in_view("#headline"), phone.text("#inspector")) == (True, "")

    phone.page.set_viewport_size({"width": 640, "height": 340})
    on_its_side = phone.box("#overlay")["height"], phone.box("#headline")["bottom"] < 340
    phone.page.set_viewport_size(PHONE["viewport"])
    assert on_its_side == (340, True)


# Errors


def test_an_error_stays_until_it_is_dismissed_or_mended(user, board):
    user.open(board, layer="gone", at="nonsense")
    user.click((-3, 0))
    assert "There is no layer “gone”" in user.text("#error")
    user.page.click("#dismiss")
    assert (user.text("#error"), user.colors((3, 0))) == ("", [LAND])

    user.page.context.set_offline(True)
    user.click((3, 0))
    user.page.mouse.move(0, 0)
    user.page.select_option("#profile", "walk")
    assert "still running" in user.text("#error")
    user.page.context.set_offline(False)
    user.page.mouse.move(*user.pixel(0, 0))
    user.page.wait_for_selector("#headline")
    assert (user.text("#error"), user.text("#headline")[-2:]) == ("", " s")
    user.expect_failed_requests()


def test_a_dropped_map_is_named_with_a_remedy(user, db, add_map):
    stored = add_map(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(1))
    user.open(stored)
    db.drop(stored.name)
    user.click((0, 0), (0, -1.7))
    user.press("Escape")
    assert "load it again" in user.text("#error")
    user.expect_failed_requests()
