"""Picking in SQL equals picking in Python."""

import numpy as np
import psycopg
import pytest

import hexdb

BOARD = hexdb.Grid(shape="plane", side=1)
GLOBES = [
    hexdb.Grid(frequency=4),
    hexdb.Grid(frequency=3, shape="tetrahedron", projection="gnomonic"),
    hexdb.Grid(frequency=4, shape="octahedron", projection="kinked"),
    hexdb.Grid(frequency=4, projection="midpoint"),
]


def assert_same_picks(sql, stored, x, y):
    picks = sql(
        """
        SELECT hexdb.edge_at(map, x, y), hexdb.corner_at(map, x, y),
            hexdb.part_at(map, x, y), hexdb.part_at(map, x, y, room => 0.2) AS tight
        FROM CAST(%s AS text) map, unnest(%s::float8[], %s::float8[]) p (x, y)""",
        stored.name,
        x.tolist(),
        y.tolist(),
    )
    grid = stored.grid
    expected = [grid.edge_at(x, y), grid.corner_at(x, y), grid.part_at(x, y)]
    assert np.array_equal(np.transpose(picks), [*expected, grid.part_at(x, y, room=0.2)])


def some_parts(sql, stored, table):
    rows = sql(f"SELECT id FROM hexdb_maps.{stored.name}_{table} ORDER BY id")
    return [row.id for row in rows[:: len(rows) // 20]]


@pytest.mark.parametrize("grid", GLOBES, ids=repr)
def test_anywhere_on_a_globe(sql, load, grid):
    lon, lat = np.random.default_rng(1).uniform(-1, 1, (2, 150)) * [[180], [90]]
    assert_same_picks(sql, load(grid), np.append(lon, [0, 0, 180]), np.append(lat, [90, -90, 0]))


@pytest.mark.parametrize("grid", GLOBES, ids=repr)
def test_ties_at_the_centers_of_parts(sql, load, grid):
    stored = load(grid)
    for table in "cells", "edges", "corners":
        assert_same_picks(sql, stored, *grid.center(np.array(some_parts(sql, stored, table))))


def test_on_a_board_and_its_ties(sql, load):
    x, y = np.mgrid[-6:7, -6:7].reshape(2, -1) * [[1 / 4], [3**0.5 / 8]]
    assert_same_picks(sql, load(BOARD, region=hexdb.hexagon(3)), x, y)


@pytest.mark.parametrize("function", ["edge_at", "corner_at", "part_at"])
def test_geometry_is_transformed_and_nowhere_is_null(sql, load, function):
    globe, board = load(GLOBES[0]).name, load(BOARD, region=hexdb.hexagon(3)).name
    pick = f"hexdb.{function}"
    [(plain, projected, *nowhere)] = sql(f"""
        SELECT {pick}('{globe}', 8.54, 47.37) AS plain,
            {pick}('{globe}', ST_Transform(ST_Point(8.54, 47.37, 4326), 3857)) AS projected,
            {pick}('{globe}', NULL::float8, 0) AS no_longitude,
            {pick}('{globe}', 'POINT EMPTY'::geometry) AS empty,
            {pick}('{board}', 0, 6.1) AS outside""")
    assert plain == projected == getattr(GLOBES[0], function)(8.54, 47.37)
    assert nowhere == [None] * 3


@pytest.mark.parametrize("function", ["cell_at", "edge_at", "corner_at", "part_at"])
def test_parameters_need_no_type(sql, load, function):
    # psycopg sends strings with no type, as node-postgres sends everything.
    found = sql(f"SELECT hexdb.{function}(%s, %s, %s)", load(GLOBES[0]).name, "8.54", "47.37")
    assert found == [(getattr(GLOBES[0], function)(8.54, 47.37),)]


def test_room_needs_no_type(sql, load):
    for place in "8.54, 47.37", "ST_Point(8.54, 47.37)":
        found = sql(f"SELECT hexdb.part_at(%s, {place}, %s)", load(GLOBES[0]).name, "1")
        assert found == [(GLOBES[0].part_at(8.54, 47.37, room=1),)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("0, 0, room => 1.5", "from 0 to 1"),
        ("0, 0, room => 'NaN'", "from 0 to 1"),
        ("ST_Point(0, 0), room => -1", "from 0 to 1"),
        ("40, -160", "-160"),
        ("'LINESTRING(0 0, 1 1)'::geometry", "one point"),
    ],
)
def test_bad_input_is_refused(sql, load, arguments, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        sql(f"SELECT hexdb.part_at(%s, {arguments})", load(GLOBES[0]).name)
