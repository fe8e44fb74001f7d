"""`cover` and regions, against testing every cell."""

import tracemalloc

import numpy as np
import pytest
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid, hexagon, parallelogram, rectangle, regions
from hexdb.grid.ids import BLOCK_SHIFT
from tests.grid.grids import globes, name

GEOMETRIES = [
    shapely.box(-180, -90, 180, 90),
    shapely.box(-100, -60, 80, 70),
    shapely.box(-180, 66, 180, 90),
    shapely.box(8.5, 47.3, 8.51, 47.31),
    shapely.box(150, -20, 180, 30) | shapely.box(-180, -20, -160, 30),
    shapely.Point(20, -10).buffer(60) - shapely.Point(20, -10).buffer(30),
    shapely.Point(0, -90),
    shapely.MultiPoint([(180, 10), (3, 4)]),
    shapely.LineString([(-170, -80), (175, 85)]),
    shapely.Polygon(),
]


def check_modes(grid, cells, geometries):
    shapes, centers = grid.boundary(cells), grid.center(cells)
    for geometry in geometries:
        expected = {
            "center": shapely.intersects_xy(geometry, *centers),
            "overlap": shapely.intersects(geometry, shapes),
            "within": shapely.covers(geometry, shapes),
        }
        for mode, is_covered in expected.items():
            assert grid.cover(geometry, mode=mode).tolist() == cells[is_covered].tolist()
            ends = grid.cover_ranges(geometry, mode=mode).ravel()
            assert (np.diff(ends) > 0).all()
            assert (np.searchsorted(ends, cells, "right") % 2 == is_covered).all()


@pytest.mark.parametrize("grid", [*globes([11], []), *globes([], [8])[1::2], Grid(1)], ids=name)
def test_cover_equals_testing_every_cell(grid):
    check_modes(grid, grid.cells(), GEOMETRIES)


def test_cover_on_the_plane():
    board = Grid(shape="plane", side=3, origin=(5, -7))
    check_modes(board, board.cells(region=hexagon(50)), GEOMETRIES[3:])


def test_a_collection_covers_what_its_members_do():
    grid, box = Grid(16), shapely.box(-30, -30, 0, 0)
    both = shapely.GeometryCollection([shapely.Point(100, 5), box, box.buffer(-1)])
    assert grid.cover(both, mode="within").tolist() == grid.cover(box, mode="within").tolist()
    assert len(grid.cover(both, mode="overlap")) == len(grid.cover(box, mode="overlap")) + 1


def test_a_box_may_run_past_180():
    grid = Grid(20)
    assert grid.cover(shapely.box(150, -20, 200, 30)).tolist() == grid.cover(GEOMETRIES[4]).tolist()


def test_a_long_sliver_costs_memory_in_proportion_to_its_answer():
    grid, sliver = Grid(2000), shapely.Polygon([(-60, -50), (60, 50), (60, 50.001)])
    tracemalloc.start()
    cells = grid.cover(sliver, mode="overlap")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 4000 < len(cells) < 7000
    assert peak < 100e6  # the cells of its bounding box alone would take more


def test_an_invalid_polygon_is_repaired_with_a_warning():
    grid, bow_tie = Grid(60), shapely.Polygon([(0, 0), (9, 9), (9, 0), (0, 9)])
    with pytest.warns(HexdbWarning, match="Self-intersection"):
        cells = grid.cover(bow_tie)
    assert cells.tolist() == grid.cover(shapely.make_valid(bow_tie)).tolist()


def test_an_answer_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="more than 200,000,000 cells"):
        Grid(2**23).cover(shapely.box(0, 0, 10, 10))
    assert len(Grid(5).cover(GEOMETRIES[0], max_cells=252)) == 252


def test_ranges_follow_the_outline_and_not_the_area():
    disk = shapely.Point(20, 10).buffer(20)
    coarse, fine = (len(Grid(frequency).cover_ranges(disk)) for frequency in (300, 3000))
    assert fine == pytest.approx(10 * coarse, rel=0.2)


def test_too_long_an_outline_is_refused():
    with pytest.raises(InputError, match="over the limit of 50,000,000"):
        Grid(shape="plane", side=1).cover_ranges(shapely.LineString([(0, 0), (1e90, 0)]))


def test_outline_has_holes_and_is_cut_at_180():
    grid = Grid(30)
    assert len(grid.outline(grid.ring(grid.cell_at(10, 10), 2)).geoms[0].interiors) == 1
    assert len(grid.outline([row.cell for row in grid.disk(grid.cell_at(180, 0), 2)]).geoms) == 2
    assert grid.outline([]).is_empty
    cells = np.random.default_rng(0).choice(Grid(9).cells(), 400)
    outline = Grid(9).outline(cells)
    assert outline.is_valid
    assert outline.equals(shapely.union_all(Grid(9).boundary(cells)))


@pytest.mark.parametrize("radius", [0, 1, 70])
def test_a_hexagon_board(radius):
    board = Grid(shape="plane", side=1)
    cells = board.cells(region=hexagon(radius, center=(27, 24)))
    assert len(cells) == 3 * radius * (radius + 1) + 1
    assert board.steps(cells, board.cell_from_axial(27, 24)).max() == radius


def test_rectangles_and_parallelograms():
    board = Grid(shape="plane", side=1)
    x, y = board.center(board.cells(region=rectangle(301, 2)))
    assert len(x) == 602
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((0, 450, 0, 1.5 * 3**0.5))
    q, r = board.axial(board.cells(region=parallelogram(3, 2, corner=(-1, 5))))
    assert sorted(zip(q, r, strict=True)) == [(q, r) for q in (-1, 0, 1) for r in (5, 6)]


@pytest.mark.parametrize(
    ("grid", "region"),
    [
        (Grid(spacing_m=1), shapely.box(8.54, 47.37, 8.541, 47.371)),
        (Grid(200), shapely.box(170, 60, 200, 90)),
        (Grid(shape="plane", side=30, crs=32632), shapely.box(4e5, 5e6, 4.05e5, 5.004e6)),
    ],
    ids=["meter", "polar", "utm"],
)
def test_a_region_holds_the_cells_that_it_touches(grid, region):
    selection = regions.select(grid.surface, region)
    cells = selection.all_cells()
    assert cells.tolist() == grid.cover(region, mode="overlap").tolist()
    assert selection.blocks().tolist() == np.unique(cells >> BLOCK_SHIFT).tolist()
    assert selection.estimate == pytest.approx(len(cells), rel=0.1)
