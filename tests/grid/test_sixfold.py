"""Sixfold coordinates against their definition, and against angles on the drawn plane."""

import numpy as np
import pytest

from hexdb import Grid, InputError, sixfold

BOARD = Grid(shape="plane", side=1)
X, Y = np.mgrid[-18:18, -18:18].reshape(2, -1)
NAMED = np.not_equal(sixfold.kind(X, Y), None)
PLAIN = NAMED & (sixfold.orientation(X, Y) < 0)


def drawn(x, y):
    """Where coordinates lie on the board, as complex numbers."""
    q, r = (x - y) / 6, y / 6
    return 1.5 * q + 3**0.5 * (r + q / 2) * 1j


def test_kinds_are_as_defined():
    on_thirds = (X % 3 == 0) & (Y % 3 == 0)
    cell = (X % 6 == 0) & (Y % 6 == 0)
    corner = (X % 6 == 4) & (Y % 6 == 2) | (X % 6 == 2) & (Y % 6 == 4)
    assert np.array_equal(PLAIN, on_thirds | corner)
    expected = np.select([cell, corner], ["cell", "corner"], "edge")
    assert np.array_equal(sixfold.kind(X, Y)[PLAIN], expected[PLAIN])
    assert (sixfold.kind(-3, 0), sixfold.kind(5, 3), sixfold.kind(3, 1)) == ("edge", "corner", None)


def test_parts_lie_at_their_coordinates():
    x, y = X[PLAIN], Y[PLAIN]
    parts = sixfold.to_part(BOARD, x, y)
    east, north = BOARD.center(parts)
    assert np.allclose(east + 1j * north, drawn(x, y))
    assert np.array_equal(sixfold.from_part(BOARD, parts), (x, y))


def test_scalars_give_plain_values():
    part = sixfold.to_part(BOARD, 306, 144)
    answers = [part, *sixfold.from_part(BOARD, part), *sixfold.rotate(1, 0), sixfold.hexant(1, 1)]
    answers += [*sixfold.orient(0, 0, 1), *sixfold.anchor(5, 3), sixfold.orientation(5, 3)]
    assert answers[1:] == [306, 144, 1, 1, 1, 2, 1, 4, 2, 2]
    assert {type(answer) for answer in answers} == {int}


@pytest.mark.parametrize("turns", [-7, -1, 0, 1, 2, 3, 6])
def test_rotation_turns_the_drawing_and_the_orientation(turns):
    x, y = sixfold.rotate(X, Y, turns, about=(12, -6))
    pivot = drawn(12, -6)
    assert np.allclose(drawn(x, y) - pivot, (drawn(X, Y) - pivot) * np.exp(1j * np.pi * turns / 3))
    assert np.array_equal(sixfold.kind(x, y), sixfold.kind(X, Y))
    way = sixfold.orientation(X, Y)
    assert np.array_equal(sixfold.orientation(x, y), np.where(way < 0, -1, (way + 2 * turns) % 12))


def test_parts_turn_around_their_cell():
    cell = BOARD.cell_at(10, -7)
    for parts in BOARD.cell_edges(cell), BOARD.cell_corners(cell):
        assert sixfold.rotate_part(BOARD, parts[0], range(6), cell).tolist() == parts


def test_hexants_are_sixty_degrees_from_their_first_axis():
    degrees = np.angle(drawn(X - 6, Y + 12) / drawn(1, 0), deg=True).round(6) % 360
    expected = np.where((X == 6) & (Y == -12), -1, degrees // 60)
    assert np.array_equal(sixfold.hexant(X, Y, about=(6, -12)), expected)
    assert [sixfold.hexant(*at) for at in [(1, 0), (1, 1), (0, 0)]] == [0, 1, None]


def test_an_orientation_is_the_angle_from_the_part():
    x, y = X[NAMED & ~PLAIN], Y[NAMED & ~PLAIN]
    way, anchors = sixfold.orientation(x, y), sixfold.anchor(x, y)
    angle = np.angle((drawn(x, y) - drawn(*anchors)) / drawn(1, 0), deg=True)
    assert np.array_equal(angle.round() % 360, 30 * way)
    assert np.array_equal(sixfold.orient(*anchors, way - 12), (x, y))
    parts, ways = np.unique(sixfold.to_part(BOARD, x, y), return_counts=True)
    inner = np.abs(sixfold.from_part(BOARD, parts)).max(axis=0) < 15
    assert np.array_equal(ways[inner], np.array([12, 2, 2, 2, 3, 3])[parts[inner] & 7])


def test_the_first_corner_faces_three_ways():
    assert [sixfold.orient(4, 2, way) for way in (2, 6, 10)] == [(5, 3), (3, 2), (4, 1)]
    assert sixfold.orient(5, 3, 6) == (3, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sixfold.to_part(BOARD, 3, 1), r"\(3, 1\) names no part"),
        (lambda: sixfold.to_part(BOARD, 6 * 10**8, 0), "from the plane's origin"),
        (lambda: sixfold.to_part(Grid(frequency=4), 0, 0), "Only a plane"),
        (lambda: sixfold.from_part(Grid(frequency=64), 1 << 15), "Only a plane"),
        (lambda: sixfold.from_part(BOARD, [1 << 15, 7]), "7 names no part"),
        (lambda: sixfold.orient(3, 0, 2), "edge cannot .* 0, 6"),
        (lambda: sixfold.rotate(0, 0, about=(3, 0)), "not the center of a cell"),
        (lambda: sixfold.rotate_part(BOARD, 1 << 15, 1, (1 << 15) + 1), "an edge, not a cell"),
        (lambda: sixfold.kind(0.5, 0), "whole numbers"),
        (lambda: sixfold.kind([6, None], 0), "missing"),
        (lambda: sixfold.kind(2**40, 0), "go up to"),
        (lambda: sixfold.kind([1, 2], [1, 2, 3]), "do not pair up"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
