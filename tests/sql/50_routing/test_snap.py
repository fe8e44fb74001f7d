"""Snapping, on an invented coast: sea to the west of x = 0, land to the east."""

import numpy as np
import pytest
import shapely

import hexdb
from hexdb.errors import InputError
from tests.voyages import BOARD, editable

LAKE, ISLET, SEA, INLAND = (4.5, 9.5), (-4.5, -9.5), (-15, 0), (15, 0)
REGION = hexdb.hexagon(14)


def coast(x, y):
    is_lake = np.hypot(x - LAKE[0], y - LAKE[1]) < 1.6
    is_islet = np.hypot(x - ISLET[0], y - ISLET[1]) < 1.6
    return np.where((x < 0) & ~is_islet | is_lake, -1.0, 1.0)


@pytest.fixture
def shore(load, tx):
    return editable(tx, load(BOARD, region=REGION, elevation=coast))


def x_of(cell):
    return BOARD.center(cell)[0]


def test_a_place_that_the_profile_can_use_keeps_its_cell(shore):
    for x, y in np.random.default_rng(0).uniform(-14, 14, (20, 2)):
        assert shore.snap((x, y)) == BOARD.cell_at(x, y)
    assert shore.snap((-9.7, 3), profile="ship", max_snap_m=0) == BOARD.cell_at(-9.7, 3)
    assert shore.route((-9.7, 3), SEA, profile="ship").snap_m == 0


def test_a_town_snaps_to_the_nearest_water(shore):
    route = shore.route((3, 0), SEA, profile="ship")
    assert route.cells[0] == shore.snap((3, 0), profile="ship") == BOARD.cell_at(0, 0)
    assert 3.2 < route.snap_m < 3.6  # to the middle of the cell's western half


def test_a_smooth_line_starts_at_the_place_asked_for(shore):
    route = shore.route((3, 0), SEA, profile="ship", smooth=True)
    assert (route.geom.coords[0], route.geom.coords[-1]) == ((3, 0), SEA)
    assert route.length_m == pytest.approx(route.geom.length)
    assert route.length_m == pytest.approx(18, rel=0.005)


def test_max_snap_m(shore):
    assert shore.snap((6, 0), profile="ship") is None
    assert shore.snap((6, 0), profile="ship", max_snap_m=7) == BOARD.cell_at(0, 0)
    assert shore.snap((18, 0), profile="ship", max_snap_m=np.inf) == BOARD.cell_at(0, 0)
    route = shore.route(SEA, (3, 0), profile="ship", max_snap_m=2)
    assert (route.status, route.cost, route.snap_m, route.cells) == ("off_map", None, None, [])


@pytest.mark.parametrize("limit", [-1, np.nan])
def test_a_bad_limit_is_refused(shore, limit):
    with pytest.raises(InputError, match="max_snap_m"):
        shore.snap(SEA, max_snap_m=limit)


@pytest.mark.parametrize(("profile", "pond", "far"), [("ship", LAKE, SEA), ("walk", ISLET, INLAND)])
def test_a_pond_is_passed_over_unless_both_ends_are_on_it(shore, profile, pond, far):
    assert x_of(shore.snap(pond, profile=profile)) == 0
    assert shore.route(pond, far, profile=profile).snap_m > 4
    assert shore.route(far, pond, profile=profile).ok

    across = shore.route(np.add(pond, (0, 1.3)), np.add(pond, (0, -1.3)), profile=profile)
    assert (across.status, across.snap_m) == ("ok", 0)
    assert shore.route(pond, far, profile=profile, max_snap_m=3).status == "unreachable"


def test_a_place_is_judged_by_the_patches_not_by_its_cell(load):
    """The cell at the origin holds some of both seas, and more of the western."""
    isthmus = load(
        BOARD, region=hexdb.hexagon(6), elevation=lambda x, _: np.where(abs(x - 0.4) < 0.3, 1, -1.0)
    )
    assert BOARD.cell_at(0.8, 0) == BOARD.cell_at(0, 0)
    assert isthmus.route((0.9, 0), (6, 0), profile="ship").ok
    assert isthmus.route((0, 0), (6, 0), profile="ship").status == "unreachable"


@pytest.mark.parametrize("radius", [0.8, 2.2])
def test_a_pen_is_no_pond_to_step_out_of(shore, radius):
    shore.add_wall(shapely.Point(-9, 0).buffer(radius))
    assert shore.snap((-9, 0)) == BOARD.cell_at(-9, 0)
    for profile in "distance", "ship":
        assert shore.route((-9, 0), SEA, profile=profile).status == "unreachable"
        assert shore.route(SEA, (-9, 0), profile=profile).status == "unreachable"


def test_a_ring_of_blocked_cells_is_not_jumped(shore):
    shore.block(BOARD.ring(BOARD.cell_at(-9, 0), 1))
    assert shore.route((-9, 0), SEA).status == "unreachable"


def test_a_place_in_a_blocked_area_leaves_it(shore):
    home = BOARD.cell_at(-9, 0)
    shore.block([row.cell for row in BOARD.disk(home, 1)])
    assert shore.snap((-8.5, 0)) == BOARD.cell_at(-6, 0)


def test_a_one_way_trap_holds(shore):
    home = BOARD.cell_at(-9, 0)
    for side in BOARD.neighbors(home):
        shore.add_marks(side.edge, "one_way", value=1 if side.cell < home else -1)
    assert shore.route(SEA, (-9, 0)).cells[-1] == home
    assert shore.route((-9, 0), SEA).status == "unreachable"


def test_a_town_snaps_to_a_canal(shore):
    shore.add_door([(-2, 0.1), (15, 0.1)], profile="ship")
    assert shore.snap((12, 1.2), profile="ship") == BOARD.cell_at(12, 0)


def test_a_cell_that_can_only_be_left_is_no_destination(shore):
    shore.create_profile("deep", "edge.distance_m", passable="to_cell.elevation_max_m < 0")
    assert x_of(shore.snap((0, 0), profile="deep")) == -1.5
    assert shore.route(SEA, (0, 0), profile="deep").ok
    assert shore.snap(INLAND, profile="deep") is None


@pytest.mark.parametrize(("y", "limit"), [(26, None), (60, 50), (1e7, np.inf)])
def test_a_place_beyond_the_rim_snaps_onto_the_map(shore, y, limit):
    assert shore.snap((0, y), max_snap_m=limit) == BOARD.cell_at(0, 24.2)


@pytest.mark.parametrize("y", [31, 1e3, 1e12])
def test_a_place_far_beyond_the_rim_is_off_the_map(shore, y):
    assert shore.snap((0, y)) is None
    assert shore.route((0, y), SEA).status == "off_map"


@pytest.mark.parametrize("radius", [0, 1])
def test_a_board_smaller_than_a_pond(load, radius):
    tiny = load(BOARD, region=hexdb.hexagon(radius))
    assert tiny.snap((0.1, 0.2)) == BOARD.cell_at(0, 0)
    assert len(tiny.route((0, 0), (0, 1.7 * radius)).cells) == radius + 1
