"""A refresh computes only the blocks that changed, and ends as a full computation would."""

import numpy as np
import pytest

import hexdb
from tests.sql.searching import MAPS, Tables, open_map

EDIT = "UPDATE hexdb.layer_values SET value = value + 1 WHERE map = %s AND layer = 'mud'"
ADD = "INSERT INTO hexdb.layer_values VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
DROP = "DELETE FROM hexdb.layer_values WHERE map = %s AND time = %s"
GRID = MAPS["board"][0]
A, B = GRID.cell_from_axial(5, 5), GRID.cell_from_axial(6, 5)


def refreshed(session):
    names = [name for (name,) in session.call("refresh_profile")]
    wrong = """
        SELECT hexdb._check_costs(p, m.build)
        FROM hexdb.profiles p JOIN hexdb.maps m ON m.name = map
        WHERE map = %s AND NOT is_built_in
    """
    assert session.rows(wrong, session.name) == []
    return names


@pytest.fixture
def board(load, tx):
    board = open_map(load, tx, "board")
    board.add_layer("mud", "cell", [A, B], [2, 3])
    board.call("create_profile", "muddy", "coalesce(to_cell.mud, 9)")
    return board


@pytest.mark.parametrize("name", ["icosahedron", "board"])
@pytest.mark.tables
def test_random_edits(load, tx, name):
    session, random = open_map(load, tx, name), np.random.default_rng(1)
    tables = Tables(session)
    session.add_layer("mud", "cell", tables.cells[::2], random.random(len(tables.cells[::2])))
    session.add_layer("toll", "edge", [], [])
    cost = "coalesce(to_cell.mud, 2) * coalesce(from_cell.mud, 3) + coalesce(edge.toll, 0)"
    session.call("create_profile", "mine", cost, "to_cell.mud IS DISTINCT FROM 0", base="walk")
    for turn in range(12):
        cells = random.choice(tables.cells, random.choice([1, 3, 40])).tolist()
        edge = int(random.choice(tables.edges))
        time = random.choice([None, None, None, "2024-01-01"])
        statement, *values = [
            (f"{EDIT} AND part = ANY (%s)", cells),
            (ADD, "toll", edge, time, 5),
            (ADD, "mud", cells[0], None, 0),
            ("DELETE FROM hexdb.layer_values WHERE map = %s AND part = ANY (%s)", cells),
            ("UPDATE hexdb.cells SET elevation_m = 9 WHERE map = %s AND id = ANY (%s)", cells),
            ("UPDATE hexdb.edges SET by_land = NOT by_land WHERE map = %s AND id = %s", edge),
        ][turn % 6]
        session.rows(statement, session.name, *values)
        refreshed(session)


@pytest.mark.parametrize("name", ["dodecahedron", "octahedron", "tetrahedron region", "board"])
def test_a_part_names_the_blocks_of_all_its_steps(load, tx, name):
    session = open_map(load, tx, name)
    missed = session.rows(
        """
        SELECT part FROM hexdb.pgr_edges(%s, 'steps') step, unnest(ARRAY[id, source, target]) part
        GROUP BY part
        HAVING NOT hexdb._blocks_around(%s, ARRAY[part]) @> range_agg(
            int8multirange(int8range(source >> 11, source >> 11, '[]'),
                           int8range(target >> 11, target >> 11, '[]')))
        """,
        session.name,
        session.name,
    )
    assert missed == []


@pytest.mark.tables
def test_only_the_blocks_around_a_change_are_computed(board):
    far = GRID.cell_from_axial(-6, -6)
    board.rows("CREATE FUNCTION public.fare() RETURNS int IMMUTABLE RETURN 1")
    board.call("create_profile", "paid", "public.fare() * coalesce(to_cell.mud, 9)")
    board.rows("CREATE OR REPLACE FUNCTION public.fare() RETURNS int IMMUTABLE RETURN 10")
    board.rows(f"{EDIT} AND part = {B}", board.name)
    board.call("refresh_profile")
    steps = (A, B), (far, GRID.cell_from_axial(-5, -6))
    assert [board.cost(*step, profile="paid") for step in steps] == [40, 9]
    board.rows(f"{EDIT} AND part = {B}", board.name)
    board.call("refresh_profile", "paid")
    assert [board.cost(*step, profile="paid") for step in steps] == [50, 90]


@pytest.mark.tables
def test_a_block_may_close_and_open_again(board):
    board.call("create_profile", "mired", "to_cell.mud")
    board.rows("DELETE FROM hexdb.layer_values WHERE map = %s", board.name)
    assert refreshed(board) == ["mired", "muddy"]
    assert board.call("_profile", "mired")[0].min_rate is None
    board.rows(ADD, board.name, "mud", B, None, 4)
    refreshed(board)
    assert board.cost(A, B, profile="mired") == 4


def test_an_ingest_computes_only_the_blocks_around_what_it_changes(board):
    far = GRID.cell_from_axial(-6, -6), GRID.cell_from_axial(-5, -6)
    board.rows("CREATE FUNCTION public.fare() RETURNS int IMMUTABLE RETURN 1")
    board.call("create_profile", "paid", "public.fare() * coalesce(to_cell.mud, 9)")
    board.rows("CREATE OR REPLACE FUNCTION public.fare() RETURNS int IMMUTABLE RETURN 10")
    board.add_layer("mud", "cell", [A, B], [2, 4])
    assert [board.cost(*step, profile="paid") for step in ((A, B), far)] == [40, 9]


def test_an_old_slice_refreshes_nothing(board, is_packed):
    stored = hexdb.Map(board.link, board.name)
    assert stored.ingest("mud", [B], values=[5], time="2024-02-01").refreshed == ["muddy"]
    assert stored.ingest("mud", [B], values=[6], time="2024-01-01").refreshed == []
    board.rows(f"{EDIT} AND time IS DISTINCT FROM '2024-02-01Z'", board.name)
    assert refreshed(board) == []
    stored.drop_layer("mud", time="2024-02-01")
    assert board.cost(A, B, profile="muddy") == (6 if is_packed else 7)  # it had no row to edit


@pytest.mark.tables
def test_an_edit_under_a_slice_that_comes_and_goes_counts(board):
    board.rows(ADD, board.name, "mud", GRID.cell_from_axial(-6, -6), "2024-01-01", 1)
    board.rows(f"{EDIT} AND time IS NULL", board.name)
    board.rows(DROP, board.name, "2024-01-01")
    refreshed(board)
    assert board.cost(A, B, profile="muddy") == 4
