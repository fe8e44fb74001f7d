"""What `Grid` accepts, the shapes of its answers, and what it refuses."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely

from hexdb.errors import InputError
from hexdb.grid import Grid, hexagon

GRID = Grid(10)
CELL = GRID.cell_at(8.54, 47.37)
BOARD = Grid(shape="plane", side=1)


def test_scalars_give_python_values_and_arrays_keep_their_shape():
    assert type(CELL) is int
    assert [type(value) for value in GRID.center(CELL)] == [float, float]
    assert GRID.boundary(CELL).geom_type == "Polygon"
    cells = GRID.cell_at([[1], [2]], [3, 4, 5])
    assert cells.shape == GRID.center(cells)[0].shape == GRID.boundary(cells).shape == (2, 3)
    assert GRID.neighbors(cells).bearing.shape == (2, 3, 6)
    assert GRID.cell_at(190, 5) == GRID.cell_at(-170, 5)


@pytest.mark.parametrize("grid", [GRID, BOARD, Grid(4, projection="kinked")])
def test_empty_arrays_give_empty_answers(grid):
    assert len(grid.cell_at([], [])) == len(grid.part_at([], [])) == len(grid.center([])[0]) == 0
    for method in (
        grid.boundary,
        grid.area_m2,
        grid.cell_edges,
        grid.edge_edges,
        grid.corner_cells,
    ):
        assert len(method([])) == 0


def test_missing_gives_missing():
    assert GRID.cell_at(None, 5) is GRID.cell_at(np.nan, 5) is GRID.boundary(None) is None
    cells = GRID.cell_at([8.54, np.nan, None], 47.37)
    assert cells.tolist() == [CELL, 0, 0]
    assert GRID.cell_at(np.ma.masked_equal([8.54, -999], -999), 47.37).tolist() == [CELL, 0]
    assert np.isnan(GRID.center(cells)[0]).tolist() == [False, True, True]
    assert GRID.boundary(cells).tolist()[1:] == [None, None]
    assert GRID.part_kind(cells).tolist() == ["cell", "", ""]
    assert GRID.sides([float(CELL), np.nan]).tolist() == [6, 0]


def test_a_spacing_gives_the_nearest_frequency():
    assert Grid(spacing_m=60_000).frequency == 128
    assert Grid(spacing_m=90).frequency == round(7_674_458 / 90)
    assert Grid(spacing_m=45_000, projection="kinked").frequency == 128
    assert Grid(spacing_m=1e9).frequency == 1
    feet = Grid(shape="plane", spacing_m=100, crs=2263)
    assert (feet.crs, feet.spacing) == ("EPSG:2263", pytest.approx(328.0833))
    assert feet.neighbors(feet.cell_at(0, 0))[0].distance_m == pytest.approx(100)


@pytest.mark.parametrize(
    "grid",
    [
        GRID,
        BOARD,
        Grid(4, shape="octahedron", projection="kinked", radius_m=5),
        Grid(shape="plane", side=2, crs=32632, origin=(1, 2)),
    ],
)
def test_a_grid_is_a_value(grid):
    assert {grid, pickle.loads(pickle.dumps(grid)), eval(repr(grid))} == {grid}
    assert grid != Grid(11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Grid(), "needs a frequency or a spacing"),
        (lambda: Grid(0), "nearest that works is 1"),
        (lambda: Grid(2.6), "nearest that works is 3"),
        (lambda: Grid(2**23 + 1), "nearest that works is frequency 8388608"),
        (lambda: Grid(spacing_m=0.1), "a spacing of 0.91 m"),
        (lambda: Grid(100, projection="midpoint"), "power of two.*nearest that works is 128"),
        (lambda: Grid(128, shape="tetrahedron", projection="kinked"), "fold.*frequency 64"),
        (lambda: Grid(4, shape="icosahedon"), "Did you mean 'icosahedron'"),
        (lambda: Grid(4, radius_m=-1), "above 0"),
        (lambda: Grid(4, crs=3857), "has no crs"),
        (lambda: Grid(4, shape="plane"), "has no frequency"),
        (lambda: Grid(shape="plane", side=1, crs="EPSG:4326"), "projected CRS"),
        (lambda: Grid(shape="plane", side=1, crs="nowhere"), "not a known CRS"),
        (lambda: GRID.cell_at(20, -160), "swapped"),
        (lambda: GRID.cell_at(np.inf, 0), "infinite"),
        (lambda: GRID.cell_at([1, 2], [1, 2, 3]), "do not pair up"),
        (lambda: GRID.cell_at("east", 2), "not a number"),
        (lambda: GRID.neighbors(CELL + 1), rf"is an edge, not a cell.*{CELL}"),
        (lambda: GRID.edge_cells(CELL), "is a cell, not an edge"),
        (lambda: GRID.center(CELL + 7), rf"names no part.*{CELL + 5}"),
        (lambda: GRID.center(0), "names no part"),
        (lambda: GRID.parent(599686042433355775, 2), "looks like an H3 index"),
        (lambda: GRID.center([-8]), "names no part"),
        (lambda: GRID.center(2**70), "whole numbers"),
        (lambda: GRID.center(CELL + 0.5), "whole numbers"),
        (lambda: GRID.disk(CELL, -1), "nearest that works is 0"),
        (lambda: GRID.axial(CELL), "only the plane"),
        (lambda: GRID.cells(region=hexagon(1)), "region of the plane"),
        (lambda: GRID.cover(shapely.Point(1, 2), mode="centre"), "Did you mean 'center'"),
        (lambda: GRID.cover(shapely.Point(5e5, 5e6)), "Latitude 5000000"),
        (lambda: GRID.cover("POINT (1 2)"), "not a geometry"),
        (lambda: BOARD.cells(), "endless"),
        (lambda: BOARD.cell_at(1e30, 0), "from the plane's origin"),
        (lambda: BOARD.cell_from_axial(2**62, 0), "from the plane's origin"),
    ],
)
def test_refusals_name_the_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_grid_loads_no_database_or_file_library():
    script = "import sys, hexdb; hexdb.Grid(4).boundary(hexdb.Grid(4).cells()); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"sqlalchemy", "psycopg", "rasterio", "pyproj"} & set(loaded.stdout.split())


def test_a_longitude_may_run_on_for_a_hundred_turns():
    assert GRID.cell_at(-35_990, 5) == GRID.cell_at(10, 5)
    for look_up in GRID.cell_at, GRID.edge_at, GRID.part_at:
        with pytest.raises(InputError, match=r"Longitude 1e\+17 is outside"):
            look_up([0, 1e17], 0)


@pytest.mark.parametrize("huge", [10**8, 10**20, 10**400])
def test_huge_numbers_are_refused(huge):
    for call in (
        lambda: hexagon(huge),
        lambda: hexagon(1, center=(0, -huge)),
        lambda: Grid(huge),
        lambda: GRID.cell_at(huge, 0),
        lambda: GRID.center(huge),
        lambda: BOARD.cell_from_axial(huge, 0),
        lambda: BOARD.disk(BOARD.cell_at(0, 0), huge),
        lambda: GRID.shortest_path(CELL, huge),
    ):
        with pytest.raises(InputError):
            call()
