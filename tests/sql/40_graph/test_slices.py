"""A timed profile keeps costs for each slice of its layers, and computes only those that change."""

from datetime import UTC, datetime

import numpy as np
import pytest

import hexdb
from tests.sql.searching import MAPS, Session, Tables

GRID = MAPS["board"][0]
A, B = GRID.cell_from_axial(1, 1), GRID.cell_from_axial(2, 1)
ADD = "INSERT INTO hexdb.layer_values VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
FARE = "CREATE OR REPLACE FUNCTION public.fare() RETURNS int IMMUTABLE RETURN {}"


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


class Board(Session):
    def __init__(self, tx, name):
        super().__init__(tx, name)
        self.map = hexdb.Map(self.link, name)

    def put(self, layer, number, value):
        return self.map.ingest(layer, [B], values=[value], time=number and day(number)).refreshed

    def costs(self, profile="mine"):
        """Of the step from A to B in each slice, and then the least."""
        rows = self.rows(
            """
            SELECT max(s.cost) FILTER (WHERE (s.cell, s.neighbor) = (%s, %s))
            FROM hexdb._open_graph(%s, %s, NULL) g, hexdb.cost_blocks c, hexdb._block_steps(
                g, jsonb_populate_record(hexdb._read_block(g, c.block), to_jsonb(c))) s
            WHERE (c.build, c.profile) = (g.build, g.profile) GROUP BY c.slice ORDER BY c.slice
            """,
            *(A, B, self.name, profile),
        )
        return [cost for (cost,) in rows]

    def faults(self):
        query = """
            SELECT hexdb._check_costs(p, m.build)
            FROM hexdb.profiles p JOIN hexdb.maps m ON m.name = map
            WHERE map = %s AND NOT is_built_in
        """
        return [fault for (fault,) in self.rows(query, self.name)]


@pytest.fixture
def board(load, tx):
    board = Board(tx, load(GRID, region=hexdb.hexagon(4)).name)
    board.put("mud", 2, 2)
    board.put("mud", 4, 4)
    board.rows(FARE.format(1))
    board.map.create_profile("mine", "public.fare() * coalesce(to_cell.mud, 9)", timed=True)
    return board


def test_a_new_slice_computes_only_its_own_costs(board):
    board.rows(FARE.format(10))
    assert board.put("mud", 5, 5) == ["mine"]
    assert board.costs() == [2, 4, 50, 2]
    assert board.put("mud", 1, 0.1) == ["mine"]
    assert board.costs() == [1, 2, 4, 50, 1]
    assert board.put("mud", 2, 3) == ["mine"]
    assert board.costs() == [1, 30, 4, 50, 1]
    assert board.cost(A, B, profile="mine") == 50

    for number in 1, 5:
        board.map.drop_layer("mud", time=day(number))
    assert board.costs() == [30, 4, 4]
    assert board.cost(A, B, profile="mine") == 4
    assert board.map.profile("mine").times == [day(2), day(4)]


@pytest.mark.filterwarnings("ignore:The layer .* has slices in time")
def test_slices_begin_when_every_layer_has_one(board):
    board.put("wind", 3, 10)
    board.put("wind", 6, 20)
    board.put("depth", None, 100)
    board.map.create_profile("all", "to_cell.mud + to_cell.wind + to_cell.depth", timed=True)
    assert board.map.profile("all").times == [day(3), day(4), day(6)]
    assert board.costs("all") == [112, 114, 124, 112]
    board.put("wind", None, 30)
    board.put("mud", None, 1)
    assert board.map.profile("all").times == [None, day(2), day(3), day(4), day(6)]
    assert board.costs("all") == [131, 132, 112, 114, 124, 112]


def test_a_profile_may_stop_being_timed_and_passes_it_on(board):
    board.map.create_profile("double", 2, base="mine")
    assert board.costs("double") == [4, 8, 4]
    board.map.create_profile("mine", "coalesce(to_cell.mud, 9)", replace=True)
    assert board.costs() == [4]
    assert (board.map.profile("mine").timed, board.map.profile("mine").times) == (False, [])
    assert board.faults() == []


@pytest.mark.tables
def test_random_edits_end_as_a_full_computation_would(board):
    random, cells = np.random.default_rng(3), Tables(board).cells
    board.put("wind", 3, 1)
    cost = "coalesce(to_cell.mud, 2) + coalesce(from_cell.wind, 3)"
    board.map.create_profile("mine", cost, passable="to_cell.wind > 1", timed=True, replace=True)
    for _ in range(16):
        layer, time = str(random.choice(["mud", "wind"])), day(random.integers(1, 6))
        rows = "(map, layer, time) = (%s, %s, %s)"
        statement, *values = [
            (ADD, int(random.choice(cells)), time, 5 * random.random()),
            (ADD, int(random.choice(cells)), None, 5 * random.random()),
            (f"UPDATE hexdb.layer_values SET value = value + 1 WHERE {rows}", time),
            (f"DELETE FROM hexdb.layer_values WHERE {rows}", time),
        ][random.choice(4, p=[0.4, 0.1, 0.25, 0.25])]
        board.rows(statement, board.name, layer, *values)
        board.map.refresh_profile()
        assert board.faults() == []


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE hexdb.cost_blocks SET costs[9] = 5 WHERE slice = '2024-01-02Z'", "are wrong in"),
        ("DELETE FROM hexdb.cost_blocks WHERE slice = 'infinity'", "are wrong in"),
        ("DELETE FROM hexdb.profile_slices WHERE slice = '2024-01-02Z'", "slices of"),
        ("UPDATE hexdb.profile_slices SET min_rate = 7 WHERE profile = 'mine'", "lowest rate"),
    ],
)
def test_the_check_covers_every_slice(board, damage, fault):
    board.rows(damage)
    assert fault in board.faults()[0]
    board.map.refresh_profile("mine")
    assert board.faults() == []
