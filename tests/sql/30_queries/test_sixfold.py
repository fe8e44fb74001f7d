"""Sixfold coordinates in SQL equal those in Python."""

import numpy as np
import psycopg
import pytest

import hexdb
from hexdb import sixfold

BOARD = hexdb.Grid(shape="plane", side=1)
X, Y = np.mgrid[-9:10, -9:10].reshape(2, -1)
NAMED = np.not_equal(sixfold.kind(X, Y), None)


@pytest.fixture
def board(load):
    return load(BOARD, region=hexdb.hexagon(3)).name


@pytest.fixture
def over(sql):
    """`over(select, where)` gives the columns of a select list over coordinates x and y."""

    def over(select, where=slice(None)):
        query = f"SELECT {select} FROM unnest(%s::integer[], %s::integer[]) p (x, y)"
        return np.transpose(sql(query, X[where].tolist(), Y[where].tolist()))

    return over


def test_kinds_orientations_and_hexants(over):
    assert np.array_equal(over("hexdb.sixfold_kind(x, y)")[0], sixfold.kind(X, Y))
    ways = over("coalesce(hexdb.sixfold_orientation(x, y), -1)")[0]
    assert np.array_equal(ways, sixfold.orientation(X, Y))
    hexants = over("coalesce(hexdb.sixfold_hexant(x, y, 6, -6), -1)")[0]
    assert np.array_equal(hexants, sixfold.hexant(X, Y, about=(6, -6)))


@pytest.mark.parametrize("turns", [-7, 0, 1, 2, 3, 4])
def test_rotation(over, turns):
    turned = over(f"(hexdb.sixfold_rotate(x, y, {turns}, -12, 6)).*")
    assert np.array_equal(turned, sixfold.rotate(X, Y, turns, about=(-12, 6)))


def test_anchoring_and_turning_around(over):
    anchors = over("(hexdb.sixfold_anchor(x, y)).*", NAMED)
    assert np.array_equal(anchors, sixfold.anchor(X[NAMED], Y[NAMED]))
    way = sixfold.orientation(X, Y)
    facing = (way >= 0) & (sixfold.kind(X, Y) != "corner")
    back = over("(hexdb.sixfold_orient(x, y, hexdb.sixfold_orientation(x, y) - 6)).*", facing)
    assert np.array_equal(back, sixfold.orient(X[facing], Y[facing], way[facing] - 6))


def test_to_and_from_parts(over, board):
    part = f"hexdb.part_from_sixfold('{board}', x, y)"
    parts = sixfold.to_part(BOARD, X[NAMED], Y[NAMED])
    assert np.array_equal(over(part, NAMED)[0], parts)
    there = over(f"(hexdb.sixfold('{board}', {part})).*", NAMED)
    assert np.array_equal(there, sixfold.from_part(BOARD, parts))
    middle = sixfold.to_part(BOARD, 0, 0)
    turned = over(f"hexdb.rotate_part('{board}', {part}, 2, {middle})", NAMED)[0]
    assert np.array_equal(turned, sixfold.rotate_part(BOARD, parts, 2, middle))


def test_outside_the_map_is_null(sql, board):
    middle, rim = sixfold.to_part(BOARD, [0, 18], 0).tolist()
    assert sql("SELECT hexdb.part_from_sixfold(%s, 24, 0)", board) == [(None,)]
    assert sql("SELECT hexdb.rotate_part(%s, %s, 3, %s)", board, middle, rim) == [(None,)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("part_from_sixfold('{board}', 3, 1)", r"\(3, 1\) names no part"),
        ("part_from_sixfold('{globe}', 0, 0)", "Only a plane"),
        ("sixfold('{globe}', 128)", "Only a plane"),
        ("sixfold('{board}', 7)", "names no part"),
        ("rotate_part('{board}', 32768, 1, 32769)", "an edge, not a cell"),
        ("sixfold_orient(4, 2, 0)", "(?s)corner cannot .* 2, 6, 10"),
        ("sixfold_rotate(0, 0, about_x => 3)", "not the center of a cell"),
    ],
)
def test_bad_input_is_refused(sql, load, board, call, message):
    globe = load(hexdb.Grid(frequency=4)).name
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        sql(f"SELECT hexdb.{call.format(board=board, globe=globe)}")
