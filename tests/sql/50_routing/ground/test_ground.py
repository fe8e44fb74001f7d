"""Costs over open ground, against exact answers."""

import numpy as np
import pytest
import shapely
from scipy.optimize import minimize_scalar

from hexdb.grid import Grid
from tests.sql import ground
from tests.sql.ground import LEVEL_PACE, apart_m, centers, field, opened, plain, polar, toward

HOME = (-105.4503, 40.1402)


def with_layer(stored, name, values_at):
    cells = stored.cover(shapely.box(-1e4, -1e4, 1e4, 1e4))
    stored.ingest(name, cells, values=values_at(*centers(stored, cells).T), progress=False)


def terraces(load, tx, heights_at):
    """Each cell is level at its center's height, so that sampling gives it just that."""

    def elevation(x, y):
        return heights_at(*ground.FIELD.center(ground.FIELD.cell_at(x, y)))

    return field(load, tx, 26, elevation=elevation, water="none")


def test_on_a_plain_a_journey_is_the_great_circle(load, tx):
    stored = plain(load, tx)
    for bearing in range(0, 360, 47):
        end = toward(HOME, bearing, 1000 + 3 * bearing)
        journey = stored.travel(HOME, end)
        assert journey.cost == pytest.approx(apart_m(HOME, end), rel=2e-3)
        assert journey.length_m == pytest.approx(journey.cost)
        assert journey.geom.coords[:] == [HOME, end]
        assert (journey.unit, journey.snap_m, journey.roads) == ("m", 0, [])
        assert [journey.cells[0], journey.cells[-1]] == [stored.cell_at(*p) for p in (HOME, end)]
        assert np.all(stored.grid.steps(journey.cells[:-1], journey.cells[1:]) == 1)


@pytest.mark.parametrize("reverse", [False, True])
def test_on_a_plain_a_surface_is_a_cone(load, tx, reverse):
    stored = plain(load, tx)
    surface = stored.cost_surface([HOME], profile="walk", max_cost=2000, reverse=reverse)
    exact = LEVEL_PACE * apart_m(HOME, centers(stored, surface.cell))
    assert surface.cost[exact > 700] == pytest.approx(exact[exact > 700], rel=5e-3)
    assert surface.cost.max() <= 2000
    cell_area = np.sqrt(3) / 2 * stored.grid.spacing_m**2
    assert len(exact) * cell_area == pytest.approx(np.pi * (2000 / LEVEL_PACE) ** 2, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "projection", "frequency"),
    [
        ("icosahedron", "equal_area", 16),
        ("icosahedron", "gnomonic", 14),
        ("octahedron", "equal_area", 22),
        ("tetrahedron", "equal_area", 30),
    ],
)
def test_on_a_globe_past_odd_cells_seams_and_poles(load, tx, shape, projection, frequency):
    grid = Grid(frequency=frequency, shape=shape, projection=projection, radius_m=1000)
    stored = opened(load, tx, grid)

    def arc(a, b):
        (x1, y1), (x2, y2) = np.radians(a), np.radians(b).T
        return 1000 * np.arccos(np.sin(y1) * np.sin(y2) + np.cos(y1) * np.cos(y2) * np.cos(x2 - x1))

    for start, end in [((10, 70), (-170, 65)), ((160, -30), (-150, 20)), ((0, -90), (77, -35))]:
        assert stored.travel(start, end).cost == pytest.approx(arc(start, end), rel=1e-3)
    surface = stored.cost_surface([(171, 66)])
    exact = arc((171, 66), centers(stored, surface.cell))
    assert len(exact) == grid.cell_count
    assert np.all(surface.cost >= exact * (1 - 1e-9))
    is_far = exact > 10 * grid.spacing_m
    assert surface.cost[is_far] == pytest.approx(exact[is_far], rel=5e-3)


def test_places_close_together_cost_the_way_between_them(load, tx):
    stored = plain(load, tx)
    for bearing in range(0, 360, 40):  # some in one cell, some in two
        start = toward(HOME, bearing, bearing / 3)
        journey = stored.travel(start, toward(start, 3 * bearing, 30), profile="walk")
        assert (journey.length_m, journey.cost) == pytest.approx((30, 30 * LEVEL_PACE), rel=2e-3)
    still = stored.travel(HOME, HOME)
    assert (still.cost, still.geom, still.cells) == (
        0,
        shapely.Point(HOME),
        [stored.cell_at(*HOME)],
    )


@pytest.mark.parametrize(
    "rate", ["to_cell.rate", "from_cell.rate", "(from_cell.rate + to_cell.rate) / 2"]
)
def test_a_way_bends_by_snells_law(load, tx, rate):
    stored = field(load, tx)
    tilt = polar(107, 1)  # the border follows no direction of the lattice
    along = np.array([tilt[1], -tilt[0]])
    with_layer(stored, "rate", lambda x, y: np.where(x * tilt[0] + y * tilt[1] > 0, 3.0, 1.0))
    stored.create_profile("wade", f"edge.distance_m * {rate}")
    for start, end in [((-1500, -1200), (900, 1500)), ((800, 2000), (-1700, -700))]:
        a, b = (u * along + v * tilt for u, v in (start, end))
        rates = [3 if place[1] > 0 else 1 for place in (start, end)]
        exact = minimize_scalar(
            lambda u, a=a, b=b, r=rates: r @ np.hypot(*(np.array([a, b]) - u * along).T)
        ).fun
        journey = stored.travel(tuple(a), tuple(b), profile="wade")
        assert journey.cost == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("slope", [0.1, 0.3])
def test_a_walker_on_a_slope_zigzags_where_that_pays(load, tx, slope):
    uphill = polar(11, 1)
    stored = terraces(load, tx, lambda x, y: slope * (x * uphill[0] + y * uphill[1]))
    surface = stored.cost_surface([(20, 10)], profile="walk")
    ways = (centers(stored, surface.cell) - (20, 10)) @ np.array(
        [uphill, (-uphill[1], uphill[0])]
    ).T
    is_far = np.hypot(*ways.T) > 2000
    errors = surface.cost[is_far] / ground.time_on_slope(slope, ways[is_far]) - 1
    assert np.abs(errors).mean() < 0.02

    up = stored.travel((20, 10), tuple((20, 10) + 30 * uphill), profile="walk")
    assert up.cost == pytest.approx(ground.time_on_slope(slope, np.array([[30, 0]]))[0], rel=1e-3)


def ridges(x, y):
    return 2000 + 130 * np.sin(x / 420 + np.cos(y / 700)) + 90 * np.sin(y / 310 - x / 900)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_walker_in_hills_is_as_fast_as_by_many_directions(load, tx, reverse):
    stored = terraces(load, tx, ridges)
    stored.create_profile("laden", "2", base="walk")
    surface = stored.cost_surface([(0, 0)], profile="laden", reverse=reverse)
    points = centers(stored, surface.cell)
    heights = ridges(*points.T) * (-1 if reverse else 1)
    exact = 2 * ground.walk_in_many_directions(points, heights, 100, np.hypot(*points.T).argmin())
    is_far = np.hypot(*points.T) > 1800
    errors = surface.cost[is_far] / exact[is_far] - 1
    assert np.abs(errors).mean() < 0.03


def test_a_ship_keeps_to_a_current(load, tx):
    stored = opened(load, tx, Grid(frequency=96), region=shapely.box(-73, 33, -12, 46))
    current = "2 * exp(-power(((ST_Y(from_cell.center) + ST_Y(to_cell.center)) / 2 - 38) / 3, 2))"
    speed = f"(6 + {current} * sind(step.bearing))"
    stored.create_profile("sail", f"edge.distance_m / {speed} / 3600", unit="h")
    journey = stored.travel((-70, 38), (-15, 38), profile="sail")
    assert (journey.cost, journey.unit) == (pytest.approx(167, rel=0.02), "h")
    assert journey.geom.bounds[3] < 40  # the great circle goes to 41.4
    assert stored.travel((-15, 38), (-70, 38), profile="sail").cost > 215


def test_a_toll_is_paid_once_at_any_angle(load, tx):
    stored = field(load, tx, 26)
    stored.add_wall(shapely.LineString([(-400, -4000), (400, 4000)]))
    edges = [mark.part for mark in stored.marks()]
    stored.remove_marks(everything=True)
    stored.ingest("toll", edges, values=[500.0] * len(edges), kind="edge", progress=False)
    stored.create_profile("taxed", "edge.distance_m + coalesce(edge.toll, 0)")
    for start, end in [((-900, -700), (800, 900)), ((-1000, 0), (1100, -30)), ((-60, 0), (75, 20))]:
        exact = np.hypot(*np.subtract(end, start)) + 500
        assert stored.travel(start, end, profile="taxed").cost == pytest.approx(exact, abs=15)


def test_lines_and_polygons_cost_nothing_throughout(load, tx):
    stored = field(load, tx, 26)
    places = [
        shapely.LineString([(-1500, -800), (-200, 300), (-900, 1500)]),
        shapely.Point(1000, -900).buffer(400),
        shapely.Point(1200, 1000),
    ]
    surface = stored.cost_surface(places)
    exact = shapely.distance(shapely.points(centers(stored, surface.cell))[:, None], places)
    assert surface.cost == pytest.approx(exact.min(axis=1), abs=35)  # the worst is off a line's end
    assert np.all(surface.cost > exact.min(axis=1) - 1e-6)
    assert surface.cost.sum() == pytest.approx(exact.min(axis=1).sum(), rel=0.01)
    assert np.all(surface.cost[exact[:, 1] == 0] == 0)
    nearest, second = np.sort(exact)[:, :2].T
    is_clear = second > nearest + 40
    assert np.all(surface.source_index[is_clear] == exact.argmin(axis=1)[is_clear] + 1)


def test_a_corridor_on_a_plain_is_an_ellipse(load, tx):
    stored = field(load, tx, 26)
    ends = np.array([(-1400, -420), (1310, 700)])
    corridor = stored.corridor(*map(tuple, ends), tolerance=0.1)
    cells = stored.cover(shapely.box(-1e4, -1e4, 1e4, 1e4))
    exact = np.hypot(*(centers(stored, cells)[:, None] - ends).T).sum(axis=0)
    best = np.hypot(*(ends[1] - ends[0]))
    assert set(np.array(cells)[exact < 1.097 * best]) <= set(corridor.cell)
    assert set(corridor.cell) <= set(np.array(cells)[exact < 1.101 * best])
    assert corridor.cost.min() == pytest.approx(best)
    assert set(stored.corridor(*map(tuple, ends), tolerance=0).cell) >= set(
        stored.travel(*map(tuple, ends)).cells
    )
