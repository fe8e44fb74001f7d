"""What a row in `marks` may be, and what it does to a step."""

import math

import pytest

from hexdb.errors import InputError, NotFoundError
from tests.sql.searching import MAPS, Session, open_map

GRID = MAPS["board"][0]
STEP_M = math.sqrt(3)
# In two blocks, so that each mark lies in the halo of one of them.
A, B = sorted([GRID.cell_from_axial(5, 0), GRID.cell_from_axial(6, 0)])
EDGE = GRID.edge_between(A, B)


@pytest.fixture
def board(load, tx):
    assert A >> 11 != B >> 11
    return open_map(load, tx, "board")


def both_ways(board, profile="steps", **options):
    return tuple(board.cost(*ends, profile=profile, **options) for ends in [(A, B), (B, A)])


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ([(EDGE, "wall")], (2, 2)),
        ([(EDGE, "wall"), (EDGE, "door")], (1, 1)),
        ([(EDGE, "door"), (EDGE, "wall")], (2, 2)),
        ([(EDGE, "one_way", 1)], (1, 2)),
        ([(EDGE, "one_way", -1), (EDGE, "door")], (2, 1)),
        ([(EDGE, "one_way", 1), (EDGE, "one_way", -1)], (2, 2)),
        ([(B, "blocked"), (EDGE, "door")], (None, None)),
        ([(B, "factor", 3), (B, "factor", 0.5)], (1.5, 1)),
        ([(B, "factor", 0), (EDGE, "wall")], (1, 2)),
        ([(B, "factor", 0.25), (EDGE, "door")], (0.25, 1)),
        ([(EDGE, "pipe"), (B, "lit"), (GRID.cell_corners(B)[0], "tower")], (1, 1)),
        ([(EDGE, "wall", None, "ship")], (1, 1)),
        ([(EDGE, "wall", None, "steps")], (2, 2)),
        ([(EDGE, "wall", None, None, "siege")], (1, 1)),
    ],
)
def test_marks_combine_as_documented(board, marks, expected):
    for mark in marks:
        board.mark(*mark)
    assert both_ways(board) == expected


def test_a_scenario_counts_when_it_is_named(board):
    board.mark(EDGE, "wall", scenario="siege")
    assert both_ways(board, scenarios=["flood", "siege"]) == (2, 2)
    assert both_ways(board, scenarios=["flood"]) == both_ways(board, scenarios=[]) == (1, 1)


@pytest.mark.parametrize(
    ("cost", "expected"), [("0.5", 0.5), ("NULL", 7), ("'Infinity'::float8", 14)]
)
def test_a_door_costs_what_the_profile_says_or_its_lowest_rate(board, cost, expected):
    cost = f"CASE edge.id WHEN {EDGE} THEN {cost} ELSE 7 END"
    board.call("create_profile", "toll", cost, f"edge.id <> {EDGE}")
    assert both_ways(board, "toll") == (14, 14)
    board.mark(EDGE, "door")
    assert both_ways(board, "toll") == pytest.approx((expected, expected))


def test_a_door_works_where_nothing_else_is_open(board):
    board.call("create_profile", "shut", "NULL")
    board.mark(EDGE, "door")
    assert both_ways(board, "shut") == pytest.approx((STEP_M, STEP_M))


def test_cheap_doors_off_the_straight_line_are_found(board):
    detour = [(-10, r) for r in range(5)] + [(q, 4) for q in range(-9, 5)]
    cells = [GRID.cell_from_axial(*at) for at in detour]
    edges = GRID.edge_between(cells[:-1], cells[1:]).tolist()
    is_door = f"edge.id IN ({', '.join(map(str, edges))})"
    board.call(
        "create_profile", "rail", f"CASE WHEN {is_door} THEN 0.01 ELSE 1 END", f"NOT {is_door}"
    )
    for edge in edges:
        board.mark(edge, "door")
    assert board.cost(cells[0], GRID.cell_from_axial(8, 0), profile="rail") == pytest.approx(
        18 * 0.01 + 4
    )


def test_a_negative_cost_at_a_door_is_refused(board):
    board.call("create_profile", "odd", f"sign(abs(edge.id - {EDGE}) - 0.5)", f"edge.id <> {EDGE}")
    board.mark(EDGE, "door")
    with pytest.raises(InputError, match=f"cost -1 to edge {EDGE}"):
        board.cost(A, B, profile="odd")


def test_an_edit_counts_at_once_and_for_its_own_transaction_only(board, tx, engine):
    board.mark(EDGE, "wall")
    assert both_ways(board) == (2, 2)
    with engine.connect() as other:
        assert both_ways(Session(other, board.name)) == (1, 1)
    with tx.begin_nested() as savepoint:
        board.rows("DELETE FROM hexdb.marks WHERE map = %s", board.name)
        assert both_ways(board) == (1, 1)
        savepoint.rollback()
    assert both_ways(board) == (2, 2)


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ((A, "wall"), "goes on an edge"),
        ((A + 4, "door"), "goes on an edge"),
        ((EDGE, "blocked"), "goes on a cell"),
        ((EDGE, "one_way"), "value NULL"),
        ((EDGE, "one_way", 0), "value 0"),
        ((A, "factor"), "value NULL"),
        ((A, "factor", -1), "value -1"),
        ((A, "factor", math.nan), "value NaN"),
        ((A, "factor", math.inf), "value Infinity"),
        ((EDGE, "wall", None, None, ""), "cannot be empty"),
        ((EDGE, "Wall"), "Spell it 'wall'"),
        ((A, "block"), "Spell it 'blocked'"),
        ((EDGE, "one-way", 1), "Spell it 'one_way'"),
        ((GRID.cell_from_axial(40, 0), "blocked"), "outside map"),
        ((GRID.cell_from_axial(40, 0) + 5, "tower"), "outside map"),
        ((A + 7, "tower"), str(A + 7)),
    ],
)
def test_a_mark_that_could_not_work_is_refused(board, mark, message):
    with pytest.raises(InputError, match=message):
        board.mark(*mark)


def test_updates_are_checked_too(board):
    board.mark(EDGE, "wall")
    for change in "kind = 'blocked'", f"part = {GRID.cell_from_axial(40, 0) + 1}":
        with pytest.raises(InputError):
            board.rows(f"UPDATE hexdb.marks SET {change} WHERE map = %s", board.name)


def test_a_mark_needs_its_map_and_profile(board, tx):
    with pytest.raises(NotFoundError, match="no profile named 'sihp'"):
        board.mark(EDGE, "wall", profile="sihp")
    with pytest.raises(NotFoundError, match="no map named 'mars'"):
        Session(tx, "mars").mark(EDGE, "wall")


@pytest.mark.parametrize("scenario", [None, "unused"])
def test_a_short_search_does_not_read_distant_marks(earth, tx, scenario):
    session = Session(tx, earth.name)
    ends = earth.grid.cell_at([0, 4], [0, 2]).tolist()
    session.rows("ANALYZE hexdb.marks, hexdb.mark_effects")
    session.mark(ends[1], "factor", 2, scenario=scenario)
    expected = session.cost(*ends)  # which plans the queries while the table is nearly empty
    session.rows(
        "INSERT INTO hexdb.marks (map, part, kind, value, scenario)"
        " SELECT map, id, 'factor', 2, %s"
        " FROM hexdb.cells_touching('earth', ST_MakeEnvelope(-180, 60, 180, 90, 4326))"
        " WHERE ST_Y(center) > 60",
        scenario,
    )
    count = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
        " WHERE relid = %s::regclass"
    )
    ((before,),) = session.rows(count, "hexdb.mark_effects")
    assert session.cost(*ends) == expected
    ((after,),) = session.rows(count, "hexdb.mark_effects")
    assert after - before < 20
