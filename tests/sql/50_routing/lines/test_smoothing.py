"""Any-angle lines, followed through the Python grid to see what they really cross."""

import numpy as np
import pytest
import shapely

import hexdb
from tests.grid.grids import name
from tests.voyages import (
    BOARD,
    cells_along,
    edges_along,
    editable,
    every_globe,
    every_grid,
    geodesic_m,
    load_grid,
    pairs,
    scatter,
)


@pytest.fixture
def stored(load, tx, grid):
    return editable(tx, load_grid(load, grid))


@every_globe
def test_with_nothing_in_the_way_it_is_the_great_circle(stored, grid):
    for start, end in pairs(grid, 5, seed=1):
        route = stored.route(start, end, smooth=True)
        assert route.length_m == pytest.approx(geodesic_m(start, end), rel=0.005)


@pytest.mark.parametrize("grid", [BOARD], ids=name)
def test_on_a_board_it_is_straight_right_up_to_the_rim(stored, grid):
    corners = np.transpose(grid.center(grid.cell_from_axial([12, 0, -12, 0], [0, 12, 12, -12])))
    for start, end in [*pairs(grid, 5, seed=1), *((corners[0], end) for end in corners[1:])]:
        geom = stored.route(start, end, smooth=True).geom
        assert geom.equals(shapely.LineString([start, end]))


@every_grid
def test_it_crosses_only_open_edges_and_no_dearer_ground(stored, grid):
    walls, one_ways, dear = scatter(stored, seed=2)
    ratios = []
    for start, end in pairs(grid, 8, seed=3):
        route = stored.route(start, end, smooth=True)
        assert route.snap_m == 0
        cells, edges = cells_along(grid, route.geom), edges_along(grid, route.geom)
        assert (cells[0], cells[-1]) == (grid.cell_at(*start), grid.cell_at(*end))
        assert not np.isin(edges, walls).any()
        assert (cells[:-1] < cells[1:])[np.isin(edges, one_ways)].all()
        assert set(cells[np.isin(cells, dear)]) <= set(route.cells)

        (trip,) = stored.cost_matrix(route.cells[0], route.cells[-1], smooth=True)
        path_m = np.sum(grid.distance_m(route.cells[:-1], route.cells[1:]))
        assert trip.length_m <= path_m * (1 + 1e-9)
        ratios.append(trip.length_m / path_m if path_m else 1)
    assert np.mean(ratios) < 0.995


@pytest.mark.parametrize("grid", [BOARD], ids=name)
class TestOnABoard:
    def test_it_bends_within_a_spacing_of_the_end_of_a_wall(self, stored):
        stored.add_wall([(0.7, -30), (0.7, 9)])
        tip = max(
            (shapely.get_coordinates(BOARD.boundary(mark.part)) for mark in stored.marks()),
            key=lambda side: side[:, 1].max(),
        )
        start, end = (-9, -8), (11, -3)
        taut = shapely.LineString([start, tip[tip[:, 1].argmax()], end])
        line = stored.route(start, end, smooth=True).geom
        assert line.hausdorff_distance(taut) < BOARD.spacing
        assert taut.length < line.length < taut.length + BOARD.spacing / 2

    @pytest.mark.parametrize("factor", [1.001, 1.2, 50])
    def test_it_goes_around_a_swamp_that_the_path_went_around(self, stored, factor):
        start, end = (-12, 0), (12, 0)
        swamp = [row.cell for row in BOARD.disk(BOARD.cell_at(0, 0), 1)]
        stored.add_marks(swamp, "factor", value=factor)
        route = stored.route(start, end, smooth=True)
        assert not np.isin(route.cells, swamp).any()
        assert not np.isin(cells_along(BOARD, route.geom), swamp).any()
        assert route.length_m < 25.5

    def test_one_swamp_that_must_be_crossed_does_not_excuse_another(self, stored):
        strip = BOARD.cover(shapely.box(-10, -14, -8, 14))
        swamp = [row.cell for row in BOARD.disk(BOARD.cell_at(3, 0), 1)]
        stored.add_marks([*strip, *swamp], "factor", value=2)
        route = stored.route((-12, 0), (12, 0), smooth=True)
        assert np.isin(route.cells, strip).any()
        assert not np.isin(cells_along(BOARD, route.geom), swamp).any()

    def test_it_keeps_to_a_road(self, stored):
        bend = shapely.LineString([(-12, 0), (0, 7), (12, 0)])
        road = cells_along(BOARD, bend)
        stored.add_marks(road, "factor", value=0.3)
        route = stored.route((-12, 0), (12, 0), smooth=True)
        assert np.isin(cells_along(BOARD, route.geom), road).all()

    def test_free_ground(self, stored):
        stored.create_profile("free", "0")
        assert stored.route((-9, 1), (7, 4), profile="free", smooth=True).length_m == pytest.approx(
            np.hypot(16, 3)
        )


def test_steps_of_one_cost_are_even_ground(earth):
    start, end = (50, -30), (130, -50)
    route = earth.route(start, end, profile="steps", smooth=True)
    assert route.length_m == pytest.approx(geodesic_m(start, end), rel=0.005)


@pytest.mark.parametrize("spacing_m", [1, 1000])
def test_it_stays_on_a_regional_map(load, spacing_m):
    grid, unit = hexdb.Grid(spacing_m=spacing_m), spacing_m / 111e3
    bay = shapely.box(0, 0, 30, 30) - shapely.box(8, 8, 22, 30)
    region = shapely.transform(bay, lambda points: (20, 5) + unit * points)
    ends = (20, 5) + unit * np.array([(4, 27), (26, 27)])
    route = load(grid, region=region).route(*ends, smooth=True)
    assert np.isin(cells_along(grid, route.geom), grid.cells(region=region)).all()
    assert route.length_m == pytest.approx((2 * np.hypot(4, 19) + 14) * spacing_m, rel=0.04)


@pytest.mark.parametrize(("frequency", "projection"), [(13, "equal_area"), (16, "kinked")])
def test_no_line_clips_a_blocked_cell_where_cells_are_skewed(load, tx, frequency, projection):
    grid = hexdb.Grid(frequency=frequency, shape="tetrahedron", projection=projection)
    stored = hexdb.connect(tx).map(load(grid).name)
    for cell in [2048, *grid.cell_cells(2048)[:2]]:
        marks = stored.block([cell])
        inside = grid.boundary(cell).buffer(-0.02)
        ring = [grid.center(neighbor) for neighbor in grid.cell_cells(cell) if neighbor]
        for ends in zip(ring, ring[1:] + ring[:1], strict=True):
            ways = stored.route(*ends), stored.route(*ends, smooth=True), stored.travel(*ends)
            assert not any(way.geom.intersects(inside) for way in ways)
        stored.remove_marks(marks)
