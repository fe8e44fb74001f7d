"""The samples that a line leaves on the grid, judged by the Python grid and pyproj."""

import numpy as np
import psycopg
import pyproj
import pytest
import shapely

import hexdb
from tests.voyages import BOARD

TRACE = """
SELECT t.line, place[0] AS x, place[1] AS y, t.part, t.edge, t.is_vertex
FROM hexdb._trace(%s, %s::geometry, %s) WITH ORDINALITY t,
    hexdb._to_coordinates(hexdb.grid_of(%s), t.point) place
ORDER BY t.ordinality
"""


@pytest.fixture(scope="module")
def globe(load):
    return load(hexdb.Grid(frequency=9))


@pytest.fixture(scope="module")
def board(load):
    return load(BOARD, region=hexdb.hexagon(12))


def trace(sql, stored, geometry, kind="cell"):
    return sql(TRACE, stored.name, geometry, kind, stored.name)


@pytest.mark.parametrize("kind", ["cell", "corner"])
def test_samples_are_close_and_name_each_edge_crossed(sql, globe, kind):
    vertices = [(150, 10), (150.1, 10.1), (175, 80), (-170, -30), (-100, -89)]
    rows, grid = trace(sql, globe, shapely.LineString(vertices).wkt, kind), globe.grid
    assert np.allclose([(row.x, row.y) for row in rows if row.is_vertex], vertices, atol=1e-9)
    _, x, y, parts, edges, _ = map(np.array, zip(*rows, strict=True))
    assert max(pyproj.Geod(ellps="WGS84").line_lengths(x, y)) < 0.505 * grid.spacing_m
    moves = parts[:-1] != parts[1:]
    assert [edge is not None for edge in edges] == [False, *moves]
    ends = grid.edge_cells if kind == "cell" else grid.edge_corners
    joined = ends(edges[1:][moves].astype(int))
    assert np.array_equal(np.sort(joined), np.sort(np.c_[parts[:-1], parts[1:]][moves]))
    if kind == "cell":
        assert np.array_equal(parts, grid.cell_at(x, y))


def test_each_line_and_ring_has_a_number(sql, board):
    shapes = "MULTILINESTRING((0 0, 3 0), (3 0, 3 3)), POLYGON((0 0, 9 0, 0 9, 0 0)), POINT(1 1)"
    rows = trace(sql, board, f"GEOMETRYCOLLECTION({shapes})")
    assert [row.line for row in rows if row.is_vertex] == [1, 1, 2, 2, 3, 3, 3, 3]


def test_far_from_the_map_samples_are_few_and_in_no_part(sql, board):
    rows = trace(sql, board, "LINESTRING(-1e11 0.3, 1e11 0.3)")
    assert len(rows) < 5000
    assert [(row.x, row.part) for row in rows if row.is_vertex] == [(-1e11, None), (1e11, None)]
    near = [row.part for row in rows if abs(row.x) < 15]
    assert set(near) == set(BOARD.cell_at(np.arange(-14.9, 14.9, 0.01), 0.3))


@pytest.mark.parametrize(
    ("on_board", "line", "words"),
    [
        (False, "SRID=3857;LINESTRING(0 0, 1e17 0)", "no place in SRID 3857"),
        (False, "SRID=4269;LINESTRING(0 0, 1e6 0)", "degrees of longitude"),
        (False, "LINESTRING(0 0, NaN 5, 9 9)", "not a finite number"),
        (True, "LINESTRING(0 0, 1e17 0)", "a line may span"),
        (True, "LINESTRING(0 0, 1e300 1e300)", "no place in SRID 0"),
        (True, "SRID=3857;LINESTRING(0 0, 9 0)", "nowhere on Earth"),
    ],
)
def test_a_line_out_of_bounds_is_refused(sql, globe, board, on_board, line, words):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=words):
        trace(sql, board if on_board else globe, line)
