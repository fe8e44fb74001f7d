"""Walls and doors from lines, judged by Shapely, pyproj and the Python grid."""

import numpy as np
import pyproj
import pytest
import shapely

import hexdb
from hexdb.errors import HexdbWarning, InputError
from tests.voyages import BOARD, cells_along, editable, every_globe, marked


@pytest.fixture
def globe(load, tx):
    return editable(tx, load(hexdb.Grid(frequency=9)))


@pytest.fixture
def board(load, tx):
    return editable(tx, load(BOARD, region=hexdb.hexagon(12)))


def star(random, x, y, radius):
    """A polygon with a ragged outline."""
    turns = np.radians(np.arange(0, 360, 40) + random.uniform(0, 30, 9))
    lengths = radius * random.uniform(0.4, 1, 9)
    return shapely.Polygon(np.c_[x + lengths * np.cos(turns), y + lengths * np.sin(turns)])


def assert_separates(stored, is_inside, *, region=None, spare=0.5):
    """Every step from a center inside to one outside is walled, and few others are."""
    grid = stored.grid
    cells = grid.cells(region=region)
    parted = grid.edges_of(cells[is_inside(*grid.center(cells))], rule="one")
    parted = parted[np.isin(grid.edge_cells(parted), cells).all(axis=1)]
    walls = marked(stored, "wall")
    assert len(parted)
    assert np.setdiff1d(parted, walls).tolist() == []
    assert len(walls) <= (1 + spare) * len(parted) + 4 * (spare > 0)


@every_globe
def test_nothing_slips_out_of_a_polygon(load, tx, grid):
    globe, random = editable(tx, load(grid)), np.random.default_rng(grid.cell_count)
    for x in random.uniform(-120, 120), 180:
        pen = star(random, x, random.uniform(-35, 35), 50)
        globe.add_wall(pen)
        assert_separates(
            globe,
            lambda x, y, pen=pen: (
                shapely.contains_xy(pen, x, y) | shapely.contains_xy(pen, x + 360, y)
            ),
        )
        globe.remove_marks(kind="wall")


@every_globe
def test_a_wall_follows_a_parallel(load, tx, grid):
    globe = editable(tx, load(grid))
    globe.add_wall("LINESTRING(-180 56, 180 56)")
    assert_separates(globe, lambda _, y: y > 56)
    assert globe.route((10, 85), (10, -20)).status == "unreachable"


@every_globe
def test_a_door_joins_the_cells_along_its_line(load, tx, grid):
    globe, random = editable(tx, load(grid)), np.random.default_rng(1)
    line = shapely.LineString(np.c_[[130, 175, 215], random.uniform(-60, 60, 3)])
    ends = line.coords[0], line.coords[-1]
    assert globe.route(*ends, profile="ship").status == "off_map"
    globe.add_door(line)
    route = globe.route(*ends, profile="ship")
    touched = cells_along(grid, line)
    assert (route.cells[0], route.cells[-1]) == (touched[0], touched[-1])
    assert np.isin(grid.edge_cells(marked(globe, "door")), touched).all()


@pytest.mark.parametrize(
    "wall",
    [
        "LINESTRING(180 60, -180 60)",
        "LINESTRING(0 60, 360 60)",
        "LINESTRING(0 60, 170 60, -170 60, 0 60)",
        "MULTILINESTRING((-180 60, 100 60), (100 60, 180 60))",
        "LINESTRING Z (-180 60 5, 180 60 9)",
        "POLYGON((-180 60, 180 60, 180 90, -180 90, -180 60))",
        "POLYGON((0 60, 360 60, 360 -90, 0 -90, 0 60))",
        "POLYGON((0 60, 170 60, -170 60, 0 60))",
        "GEOMETRYCOLLECTION(LINESTRING(-180 60, 0 60), MULTILINESTRING((0 60, 180 60)))",
        "SRID=4269;LINESTRING(-180 60, 180 60)",
    ],
)
def test_each_way_of_writing_a_parallel_gives_one_wall(globe, wall):
    globe.add_wall("LINESTRING(-180 60, 180 60)")
    expected = set(marked(globe, "wall"))
    globe.remove_marks(kind="wall")
    globe.add_wall(wall)
    assert set(marked(globe, "wall")) == expected


@pytest.mark.parametrize(
    "box",
    [
        "POLYGON((150 -30, 210 -30, 210 30, 150 30, 150 -30))",
        "POLYGON((150 -30, -150 -30, -150 30, 150 30, 150 -30))",
        "MULTIPOLYGON(((150 -30, 180 -30, 180 30, 150 30, 150 -30)),"
        " ((-180 -30, -150 -30, -150 30, -180 30, -180 -30)))",
    ],
)
def test_a_box_across_the_antimeridian_has_no_wall_along_it(globe, box):
    globe.add_wall(box)
    assert_separates(globe, lambda x, y: (abs(x) > 150) & (abs(y) < 30), spare=0.1)
    assert globe.route((170, 0), (-170, 0)).length_m < 4e6


def test_an_outline_that_lies_on_the_antimeridian_is_a_wall(globe):
    globe.add_wall(shapely.box(-180, -20, 180, 20) - shapely.box(-180, -20, -100, 10))
    assert_separates(globe, lambda x, y: (abs(y) < 20) & ~((x < -100) & (y < 10)), spare=0.1)


def test_a_line_that_might_go_either_way_round_says_which_it_took(globe):
    with pytest.warns(HexdbWarning, match="from longitude -100 to 100 was taken the short way"):
        globe.add_wall("LINESTRING(-100 10, 100 10)")
    assert (abs(globe.grid.center(marked(globe, "wall"))[0]) > 90).all()


def test_repeated_and_tiny_coordinates(globe):
    globe.add_wall([(0, 0), (0, 30)])
    expected = set(marked(globe, "wall"))
    globe.remove_marks(kind="wall")
    globe.add_wall([(1e-300, 1e-300), (0, 0), (0, 30), (0, 30), (1e-200, 30)])
    assert set(marked(globe, "wall")) == expected


def test_a_hole_is_walled_too(globe):
    ring = shapely.Point(20, 10).buffer(60) - shapely.Point(20, 10).buffer(25)
    globe.add_wall(ring)
    assert_separates(globe, lambda x, y: shapely.contains_xy(ring, x, y), spare=0.1)


def test_lines_run_straight_in_their_own_srid(globe):
    square = shapely.box(-3e6, -2e6, 2.5e6, 3e6)
    project = pyproj.Transformer.from_crs(4326, 3031, always_xy=True).transform
    globe.add_wall(shapely.set_srid(square, 3031))
    assert_separates(globe, lambda x, y: shapely.contains_xy(square, *project(x, y)), spare=0.1)


def test_walls_through_centers_and_poles_hold_and_pen_no_cell(load, tx):
    grid = hexdb.Grid(frequency=8, shape="octahedron", projection="midpoint")
    globe = editable(tx, load(grid))
    for line in "(0 -90, 0 90)", "(180 90, 180 -90)", "(-180 0, 180 0)":
        globe.add_wall(f"LINESTRING{line}")
    groups = [member.component for member in globe.components()]
    assert len(groups) == grid.cell_count
    assert len(set(groups)) == 4


@pytest.mark.parametrize("seed", range(4))
def test_on_a_board(board, seed):
    random = np.random.default_rng(seed)
    pen = star(random, *random.uniform(-8, 8, 2), 16)
    board.add_wall(pen)
    assert_separates(board, lambda x, y: shapely.contains_xy(pen, x, y), region=hexdb.hexagon(12))


def test_walls_that_meet_leave_no_gap(board):
    corners = [(-9, -6), (9, -5), (0, 10)]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        board.add_wall([start, end])
    assert board.route((0, 0), (15, 0)).status == "unreachable"


def test_a_worldwide_line_on_a_small_map_costs_only_its_part_there(load, tx):
    region = shapely.box(8.5, 47.37, 8.502, 47.372)
    town = editable(tx, load(hexdb.Grid(spacing_m=10), region=region))
    town.add_wall("LINESTRING(-180 47.371, 180 47.371)")
    assert_separates(town, lambda _, y: y > 47.371, region=region, spare=0.3)


def test_degrees_on_a_projected_plane(load, tx):
    grid = hexdb.Grid(shape="plane", side=500, crs="EPSG:32632", origin=(465_000, 5_247_000))
    plane = editable(tx, load(grid, region=hexdb.hexagon(6)))
    plane.add_wall("SRID=4326;LINESTRING(0 47.372, 20 47.372)")
    project = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform
    assert_separates(plane, lambda x, y: project(x, y)[1] > 47.372, region=hexdb.hexagon(6))


def test_the_later_of_a_wall_and_a_door_wins(board):
    ends = (-6, 0), (6, 0)
    board.add_wall([(0.7, -30), (0.7, 30)])
    assert board.route(*ends).status == "unreachable"
    board.add_door([(-2, 10), (3, 10)])
    assert board.route(*ends).geom.bounds[3] > 8
    board.add_wall([(0.7, -30), (0.7, 30)])
    assert board.route(*ends).status == "unreachable"


def test_a_point_marks_the_nearest_edge(board):
    board.add_wall((0.1, 0.8))
    assert marked(board, "wall").tolist() == [BOARD.edge_at(0.1, 0.8)]


def test_a_curve_is_followed(sql, tx, board):
    circle = "CIRCULARSTRING(-8.2 0, 8.2 0, -8.2 0)"
    tx.exec_driver_sql("SELECT hexdb.add_wall(%s, %s::geometry)", (board.name, circle))
    assert_separates(board, lambda x, y: np.hypot(x, y) < 8.2, region=hexdb.hexagon(12))


@pytest.mark.parametrize(
    ("wall", "words"),
    [
        ("LINESTRING(40 -73, 37 -122)", "swapped"),
        ("LINESTRING(500000 10, 0 20)", "SRID"),
        ("LINESTRING(1 1, 1.001 1.001)", "shorter than a cell"),
        ("LINESTRING EMPTY", "meets no edge"),
        ("LINESTRING(1 1", "WKT"),
        ([1, 2, 3], "not a shape"),
    ],
)
def test_what_makes_no_wall_is_refused(globe, wall, words):
    with pytest.raises(InputError, match=words):
        globe.add_wall(wall)
    assert globe.marks() == []


def test_a_wall_off_the_map_is_refused(board):
    with pytest.raises(InputError, match="off the map"):
        board.add_wall([(1e9, 0), (1e9, 1e9)])
