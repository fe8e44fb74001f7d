"""Adding, listing and removing marks."""

import numpy as np
import psycopg
import pytest
import shapely

import hexdb
from hexdb.errors import InputError, NotFoundError
from tests.voyages import BOARD, editable, marked

ACROSS = [(0.7, -30), (0.7, 30)]
ENDS = (-6, 0), (6, 0)


@pytest.fixture
def board(load, tx):
    return editable(tx, load(BOARD, region=hexdb.hexagon(12)))


def test_marks_come_back_as_they_were_added(board):
    label = "50%; DROP 'it'\n"
    ids = board.add_wall(ACROSS, profile="walk", scenario="siege", label=label)
    marks = board.marks()
    assert [mark.id for mark in marks] == ids
    assert {mark[2:] for mark in marks} == {("wall", None, "walk", "siege", label)}
    heights = BOARD.center(marked(board, "wall"))[1]
    assert (np.diff(heights) > 0).all()


def test_a_mark_holds_for_its_profile_and_in_its_scenario(board):
    board.add_wall(ACROSS, profile="walk", scenario="siege")
    board.add_marks(board.cell_at(0, 0), "unlit", scenario="fog")
    assert not board.route(*ENDS, profile="walk", scenarios="siege").ok
    assert not board.route(*ENDS, profile="walk", scenarios=["fog", "siege"]).ok
    assert board.route(*ENDS, profile="walk").ok
    assert board.route(*ENDS, scenarios="siege").ok


def test_removing_by_filters(board):
    board.add_wall(ACROSS, label="old")
    cells = BOARD.cell_at([3, 6], [0, 0])
    lamps = board.add_marks(np.append(cells, cells), "lit", value=0.5, label="old")
    assert len(lamps) == 2
    assert board.remove_marks(label="old", kind=["door", "wall"]) > 20
    assert board.route(*ENDS).ok
    assert board.remove_marks([]) == 0
    assert board.marks(parts=cells[0])[0].value == 0.5
    assert board.remove_marks(lamps[0]) == 1
    with pytest.raises(InputError, match="every mark"):
        board.remove_marks()
    assert board.remove_marks(everything=True) == 1


def test_removing_leaves_other_maps_alone(board, load, tx):
    globe = editable(tx, load(hexdb.Grid(frequency=9)))
    ids = globe.block(globe.grid.cell_at(0, 0))
    assert board.remove_marks(ids) == board.remove_marks(everything=True) == 0


def test_a_border_is_blocked_in_one_call(board):
    assert len(board.block_border()) == 6 * 12
    inner = BOARD.disk(BOARD.cell_at(0, 0), 11)
    assert {row.cell for row in board.reach(inner[0].cell)} == {row.cell for row in inner}


def test_blocking_what_a_shape_touches(board):
    pond = shapely.Point(0.2, 0.1).buffer(3)
    board.block(pond)
    cells = BOARD.cells(region=hexdb.hexagon(12))
    assert set(marked(board, "blocked")) == set(
        cells[shapely.intersects(BOARD.boundary(cells), pond)]
    )
    assert not board.route(*ENDS, smooth=True).geom.intersects(pond)


def test_bad_marks_are_refused(board):
    with pytest.raises(NotFoundError, match="boat"):
        board.add_wall(ACROSS, profile="boat")
    with pytest.raises(InputError, match="touches no cell"):
        board.block(shapely.Point(900, 0))
    with pytest.raises(InputError, match="not an ID"):
        board.block([1.5, 2.5])


@pytest.mark.parametrize("call", ["add_wall(%s, NULL)", "block(%s, ARRAY[NULL::bigint])"])
def test_a_null_place_is_refused(board, sql, call):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="NULL"):
        sql(f"SELECT hexdb.{call}", board.name)
