"""`hexdb serve` as its user meets it: the command, and the page in headless Chromium."""

import io
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import numpy as np
import pyproj
import pytest
import shapely
from matplotlib import colormaps
from PIL import Image
from playwright.sync_api import sync_playwright

import hexdb

PANEL, SIZE = 310, 340
"""In pixels: the panel's width, and the side of the square map beside it."""
MIDDLE = PANEL + SIZE / 2, SIZE / 2
RADIUS_M = 6_371_007.181
MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def serving(url, *options):
    command = [sys.executable, "-m", "hexdb", "serve", "--database", url, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0


@pytest.fixture(scope="module")
def add_map(db, sql):
    """Loads a map with a layer `patch`, whose seven classes are scattered by ID."""
    names = []

    def add_map(grid, **options):
        names.append(f"page_{len(names)}")
        stored = db.load(names[-1], grid, **options)
        sql("SELECT hexdb.create_layer(%s, 'patch')", stored.name)
        sql("UPDATE hexdb.layers SET classes = %s WHERE map = %s", [MARKUP, *"bcdefg"], stored.name)
        sql(
            "INSERT INTO hexdb.layer_values SELECT map, 'patch', id, NULL, 1 + mod(id, 7)"
            " FROM hexdb.cells WHERE map = %s",
            stored.name,
        )
        return stored

    yield add_map
    for name in names:
        db.drop(name)


@pytest.fixture(scope="module")
def board(add_map):
    return add_map(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(4))


@pytest.fixture(scope="module")
def globe(add_map):
    return add_map(hexdb.Grid(5))


@pytest.fixture(scope="module")
def address(url, board):
    with serving(url, "--edit") as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("needs Chromium: install it, or run 'playwright install chromium'")
        options = ["--enable-unsafe-swiftshader"]  # WebGL with no graphics card
        with playwright.chromium.launch(executable_path=program, args=options) as browser:
            yield browser


class User:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.faults, self.requests = [], []
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, stored, **view):
        self.page.goto(f"{self.address}#{urlencode({'map': stored.name, **view})}")
        self.wait()

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]", timeout=120_000)

    def text(self, selector):
        self.wait()
        return self.page.inner_text(selector)

    def view(self, *names):
        """Numbers that the URL holds."""
        self.wait()
        fields = dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))
        return [float(number) for name in names for number in fields[name].split(",")]

    def pixel(self, x, y):
        """Where a place on a plane is on the screen."""
        middle_x, middle_y, span_m = self.view("at", "span_m")
        scale = SIZE / span_m
        return MIDDLE[0] + scale * (x - middle_x), MIDDLE[1] - scale * (y - middle_y)

    def click(self, x, y):
        self.page.mouse.click(*self.pixel(x, y))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def picture(self, *, with_overlay=False):
        self.wait()
        self.page.evaluate(
            "(shown) => document.querySelectorAll('main > *').forEach((part) =>"
            " part.style.opacity = shown.includes(part.id) ? 1 : 0)",
            ["surface", "overlay"] if with_overlay else ["surface"],
        )
        png = self.page.screenshot(clip={"x": PANEL, "y": 0, "width": SIZE, "height": SIZE})
        return np.array(Image.open(io.BytesIO(png)).convert("RGB"), int)

    def color(self, x, y):
        column, row = self.pixel(x, y)
        red, green, blue = self.picture(with_overlay=True)[int(row), int(column) - PANEL]
        return f"#{red:02x}{green:02x}{blue:02x}"


@pytest.fixture
def user(browser, address):
    viewport = {"width": PANEL + SIZE, "height": SIZE}
    with browser.new_context(viewport=viewport, reduced_motion="reduce", has_touch=True) as context:
        user = User(context.new_page(), address)
        yield user
    assert user.faults == []
    assert [url for url in user.requests if not url.startswith(address)] == []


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
    lon, lat, span_m = user.view("at", "span_m")
    assert (abs(lon), lat) == pytest.approx((180, 47), abs=2e-5)
    assert 27 < span_m < 40


def test_a_plane_is_drawn_true_far_from_its_origin(user, add_map):
    grid = hexdb.Grid(shape="plane", side=1, crs="EPSG:2056")
    stored = add_map(grid, region=shapely.box(2_683_000, 1_248_000, 2_683_020, 1_248_020))
    assert_pixels_show_their_cells(user, stored, 12, (2_683_010, 1_248_010))


def test_hovering_tells_of_cells_edges_and_corners_in_plain_text(user, board):
    grid = board.grid
    board.add_marks(grid.corner_at(1, 0), "well", label=MARKUP)
    user.open(board, layer="patch")
    for kind, place in {"cell": (0, 0), "edge": (0, 0.85), "corner": (1, 0)}.items():
        user.page.mouse.move(*user.pixel(*place))
        assert user.text("#inspector h2") == f"{kind} {grid.part_at(*place)}"
    assert MARKUP in user.text("#inspector")
    assert MARKUP in user.text("#legend")
    assert user.page.locator("img").count() == 1  # the logo


def test_a_route_follows_walls_doors_and_its_pins(user, board):
    user.open(board)
    user.page.select_option("#profile", "steps")
    user.click(0, -3.5)
    user.click(0, 3.5)
    assert (user.text("#headline"), user.color(0, 0.4)) == ("4 steps", "#ffd166")
    assert "profile => 'steps'" in user.text("#sql")

    user.page.click("#tools >> text=Wall")
    user.click(0.1, 0.8)
    assert (user.text("#headline"), user.color(0, 0.87)) == ("5 steps", "#f03e3e")
    assert [mark.part for mark in board.marks(kind="wall")] == [board.grid.edge_at(0, 0.8)]
    user.page.click("#tools >> text=Door")
    user.click(0.1, 0.8)
    assert user.text("#headline") == "4 steps"

    user.drag(user.pixel(0, 3.5), user.pixel(0, 7))
    assert user.text("#headline") == "6 steps"
    user.page.reload()
    assert user.text("#headline") == "6 steps"
    board.remove_marks(kind=["wall", "door"])


def test_one_click_gives_a_reach(user, board):
    user.open(board, profile="steps")
    bare = user.color(0, 3.5), user.color(0, 5.2)
    user.page.click("#tools >> text=Reach")
    user.page.fill("#limit", "2")
    user.page.press("#limit", "Enter")
    user.click(0, 0)
    assert user.text("#headline") == "19 cells"
    assert user.color(0, 3.5) != bare[0]
    assert user.color(0, 5.2) == bare[1]
    user.page.keyboard.press("Escape")
    assert user.color(0, 3.5) == bare[0]


def test_the_scale_of_a_layer_can_be_set(user, board):
    user.open(board, layer="land_fraction", low=0, high=2)
    assert (user.text("#legend .ticks").split(), user.color(0, 0)) == (["0", "1", "2"], "#21918c")
    user.page.fill("#high", "1")
    user.page.press("#high", "Enter")
    assert user.color(0, 0) == "#fde725"


def test_the_globe_turns_over_the_pole_and_zooms(user, globe):
    span_m = RADIUS_M * np.radians(SIZE / 4)  # four pixels to a degree
    user.open(globe, at="0,80", span_m=span_m)
    user.drag(MIDDLE, (MIDDLE[0], MIDDLE[1] + 80))
    assert np.abs(user.view("at", "heading")) == pytest.approx([180, 80, 180], abs=0.1)
    user.page.press("#overlay", "n")
    user.wait()
    user.page.press("#overlay", "ArrowDown")
    assert np.abs(user.view("at")) == pytest.approx([180, 70], abs=0.1)
    user.page.press("#overlay", "+")
    assert user.view("span_m") == pytest.approx([span_m / 2], rel=1e-3)


def test_the_wheel_and_a_pinch_zoom_in_on_their_place(user, board):
    user.open(board)
    [span_m], pixel = user.view("span_m"), np.round(user.pixel(3, 2)).tolist()
    user.page.mouse.move(*pixel)
    user.page.mouse.wheel(0, -250)
    user.page.wait_for_url(lambda url: f"span_m={span_m:g}" not in url)
    assert user.view("span_m") == pytest.approx([span_m / 2], rel=1e-3)
    assert user.pixel(3, 2) == pytest.approx(pixel, abs=1.5)

    touch = user.page.context.new_cdp_session(user.page)
    for phase, apart in ("touchStart", 60), ("touchMove", 30), ("touchEnd", 0):
        fingers = [{"x": pixel[0] + side * apart, "y": pixel[1]} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": fingers})
    assert user.view("span_m") == pytest.approx([span_m], rel=1e-3)
    assert user.pixel(3, 2) == pytest.approx(pixel, abs=2)


def test_errors_show_with_their_remedy(user, board):
    user.open(board, layer="gone", at="nonsense")
    assert "There is no layer “gone”" in user.text("#error")
    assert user.color(0, 0) == "#86ab77"
    user.page.click("#tools >> text=Reach")
    user.click(8.5, 8.5)
    user.page.select_option("#profile", "ship")
    assert "No cell that ship can use" in user.text("#error")
    user.page.context.set_offline(True)
    user.page.select_option("#profile", "walk")
    assert "still running" in user.text("#error")
    user.faults = [fault for fault in user.faults if "Failed to load resource" not in fault]


def test_the_command_listens_on_loopback_and_only_reads(url, board):
    with serving(url, board.name) as address:
        parts = urlsplit(address)
        assert (parts.hostname, parts.fragment) == ("127.0.0.1", f"map={board.name}")
        answer = httpx.get(f"http://{parts.netloc}/api/maps", trust_env=False, timeout=60).json()
    assert answer["may_edit"] is False


def test_the_command_explains_why_it_cannot_start(cli, fresh_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli("serve", "--port", taken.getsockname()[1]).stderr
    assert "hexdb demo" in cli("serve", "--port", 0, HEXDB_URL=fresh_url).stderr


def test_a_missing_extra_is_named(cli, tmp_path):
    (tmp_path / "fastapi.py").write_text("raise ImportError")
    paths = f"{tmp_path}:{Path(hexdb.__file__).parents[1]}"
    assert "'serve' extra" in cli("serve", PYTHONPATH=paths).stderr
