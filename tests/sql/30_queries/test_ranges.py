"""Ranges in SQL equal those in Python, which tests/grid holds against breadth-first search."""

import numpy as np
import psycopg
import pytest

import hexdb
from hexdb.grid import ranges
from hexdb.grid.lattice import MAX_FREQUENCY, SolidLattice
from hexdb.grid.solids import SOLIDS
from tests.grid.test_ranges import PLANE, all_pairs, on_plane, scattered, searched

BOARD = hexdb.Grid(shape="plane", side=1)
PAIRS = "unnest(%s::bigint[], %s::bigint[]) WITH ORDINALITY p (a, b, row)"
CELLS = "unnest(%s::bigint[]) WITH ORDINALITY p (a, row)"
Refused = psycopg.errors.InvalidParameterValue


def grid_sql(lattice):
    if lattice is PLANE:
        return "hexdb.make_grid(shape => 'plane', side => 1)"
    return f"hexdb.make_grid({lattice.frequency}, '{lattice.solid.name}')"


def columns(sql, query, *arrays):
    return np.array(sql(query, *(array.tolist() for array in arrays)), np.int64).T


def assert_same_lines(sql, lattice, a, b):
    query = f"SELECT row - 1, cell FROM {PAIRS}, hexdb._line({grid_sql(lattice)}, a, b) cell"
    assert np.array_equal(columns(sql, query, a, b), ranges.line(lattice, a, b))


def assert_same_disks(sql, lattice, cells, k):
    query = f"SELECT row - 1, d.* FROM {CELLS}, hexdb.disk({grid_sql(lattice)}, a, {k}) d"
    assert np.array_equal(columns(sql, query, cells), ranges.disk(lattice, cells, k))


@pytest.mark.parametrize(
    ("shape", "frequency"),
    [*((shape, f) for shape in SOLIDS for f in (1, 2)), ("octahedron", 3), ("tetrahedron", 5)],
)
def test_every_line_and_disk_of_a_coarse_grid(sql, shape, frequency):
    lattice, cells, _ = searched(shape, frequency)
    assert_same_lines(sql, lattice, *all_pairs(cells))
    assert_same_disks(sql, lattice, cells, 2**31 - 1)


@pytest.mark.parametrize("shape", SOLIDS)
def test_long_lines_and_wide_disks(sql, shape):
    lattice = SolidLattice(SOLIDS[shape], 13)
    assert_same_lines(sql, lattice, scattered(lattice, 300, 1), scattered(lattice, 300, 2))
    assert_same_disks(sql, lattice, scattered(lattice, 5, 3), 40)


@pytest.mark.parametrize("shape", SOLIDS)
def test_the_finest_grid(sql, shape):
    lattice = SolidLattice(SOLIDS[shape], MAX_FREQUENCY)
    a, b = scattered(lattice, 500, 4), scattered(lattice, 500, 5)
    query = f"""
        SELECT (hexdb._straightest(g, hexdb._decode(g, a), hexdb._decode(g, b))).steps
        FROM {PAIRS}, {grid_sql(lattice)} g"""
    assert np.array_equal(columns(sql, query, a, b)[0], ranges.steps(lattice, a, b))
    assert_same_disks(sql, lattice, a[:60], 3)
    row, near, _ = ranges.disk(lattice, a[:20], 3)
    assert_same_lines(sql, lattice, a[row], near)


def test_the_last_ring_but_one_on_the_finest_grid(sql):
    lattice = SolidLattice(SOLIDS["icosahedron"], MAX_FREQUENCY)
    pole, antipode, k = lattice.vertex_ids[0], lattice.vertex_ids[-1:], 3 * MAX_FREQUENCY - 1
    rows = sql(f"SELECT cell FROM hexdb._rings({grid_sql(lattice)}, {pole}, {k}, {k})")
    assert [row.cell for row in rows] == sorted(lattice.cell_cells(antipode)[0, :5])


def test_the_plane(sql):
    cells = on_plane(*np.random.default_rng(6).integers(-20, 20, (20, 2)))
    assert_same_lines(sql, PLANE, *all_pairs(cells))
    assert_same_disks(sql, PLANE, np.append(cells, on_plane((10**7, -(10**7)))), 4)


def test_a_map_of_the_globe(sql, earth):
    lattice = earth.grid.lattice
    a, b = scattered(lattice, 30, 7), scattered(lattice, 30, 8)
    steps = columns(sql, f"SELECT hexdb.steps('earth', a, b) FROM {PAIRS}", a, b)
    assert np.array_equal(steps[0], ranges.steps(lattice, a, b))
    lines = columns(sql, f"SELECT row - 1, hexdb.line('earth', a, b) FROM {PAIRS}", a, b)
    assert np.array_equal(lines, ranges.line(lattice, a, b))
    rings = columns(sql, f"SELECT row - 1, hexdb.ring('earth', a, 150) FROM {CELLS}", a)
    assert np.array_equal(rings, ranges.ring(lattice, a, 150))
    disks = columns(sql, f"SELECT row - 1, d.* FROM {CELLS}, hexdb.disk('earth', a, 2) d", a)
    assert np.array_equal(disks, ranges.disk(lattice, a, 2))


def test_a_line_runs_along_the_antimeridian(sql, earth):
    [(farthest, count)] = sql("""
        SELECT max(180 - abs(ST_X(hexdb.center('earth', cell)))), count(*)
        FROM hexdb.line(
            'earth', hexdb.cell_at('earth', 179.997, -22.9), hexdb.cell_at('earth', -179.996, -7.06)
        ) cell""")
    assert farthest < 1.2  # degrees: about one cell
    assert 14 <= count <= 19


@pytest.mark.parametrize("k", [0, 1, 3, 6, 7, 2**31 - 1])
def test_rings_and_disks_keep_to_a_region(sql, load, k):
    board = load(BOARD, region=hexdb.hexagon(3))
    stored, rim = ranges.disk(PLANE, on_plane((0, 0)), 3)[1], on_plane((3, 0))
    apart = ranges.steps(PLANE, rim.repeat(37), stored)
    expected = sorted(
        (steps, cell) for steps, cell in zip(apart, stored, strict=True) if steps <= k
    )
    arguments = board.name, rim.item(), k
    assert sql("SELECT steps, cell FROM hexdb.disk(%s, %s, %s)", *arguments) == expected
    ring = sql("SELECT * FROM hexdb.ring(%s, %s, %s)", *arguments)
    assert ring == [(cell,) for steps, cell in expected if steps == k]


def test_steps_and_lines_go_beyond_a_region(sql, load):
    arguments = load(BOARD, region=hexdb.hexagon(3)).name, *on_plane((0, 0), (9, 0)).tolist()
    assert sql("SELECT hexdb.steps(%s, %s, %s)", *arguments) == [(9,)]
    assert len(sql("SELECT hexdb.line(%s, %s, %s)", *arguments)) == 10


def test_null_gives_null_or_no_rows(sql, earth):
    assert sql("SELECT hexdb.steps('earth', NULL, 32768)") == [(None,)]
    for call in (
        "line('earth', 32768, NULL)",
        "ring('earth', NULL, 1)",
        "disk('earth', 32768, NULL)",
    ):
        assert sql(f"SELECT * FROM hexdb.{call}") == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ring('earth', 32768, -1)", "negative"),
        ("disk('earth', 32768, -1)", "negative"),
        ("disk(hexdb.make_grid(64), 32768, -1)", "negative"),
        ("disk('earth', 32769, 1)", "an edge, not a cell"),
        ("steps('earth', 32768, 1)", "names no part"),
        ("line('earth', 32772, 32768)", "a corner, not a cell"),
        ("disk(hexdb.make_grid(8388608), 1::bigint << 49, 5000)", "75,015,001 cells"),
        ("disk(hexdb.make_grid(8388608), 1::bigint << 49, 2147483647)", "the most is"),
        ("disk(hexdb.make_grid(shape => 'plane', side => 1), 32768, 2147483647)", "the most is"),
    ],
)
def test_bad_input_is_refused(sql, earth, call, message):
    with pytest.raises(Refused, match=message) as refusal:
        sql(f"SELECT * FROM hexdb.{call}")
    assert refusal.value.diag.message_hint
