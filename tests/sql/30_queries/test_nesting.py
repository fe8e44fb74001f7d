"""Nesting in SQL equals that in Python, which tests/grid checks against polygons."""

import numpy as np
import pytest
from psycopg.errors import InvalidParameterValue
from sqlalchemy import select

from hexdb import Grid, func
from tests.sql.grids import (
    BOARD,
    FINEST,
    IN_FEET,
    MARS,
    RECURSIVE,
    each,
    europe,
    literal,
    solids,
    telling_cells,
)

EQUAL_AREA = ["equal_area"]
FAR_CELL = BOARD.cell_from_axial(10**7, 0)
# These types match the kernels in PL/pgSQL more closely than those in C.
SLOW = "{}::hexdb._any_grid, id::hexdb._id"


def rows_of(*tables):
    return [
        list(zip(*(r[row[0] != 0].tolist() for r in row), strict=True))
        for row in zip(*tables, strict=True)
    ]


def rows_from(sql, call, cells):
    query = f"SELECT place, r.* FROM unnest(%s::bigint[]) WITH ORDINALITY u (id, place), {call} r"
    found = [[] for _ in cells]
    for place, *values in sql(query, cells.tolist()):
        found[place - 1].append(tuple(values))
    return found


@pytest.mark.parametrize(
    ("grid", "factors"),
    [
        *((grid, [1, 2, 3, 6]) for grid in solids(6, projections=EQUAL_AREA)),
        *((grid, [2, 2**11, FINEST]) for grid in solids(FINEST, projections=EQUAL_AREA)),
        (Grid(3 * 2**21), [3, 4, 16]),
        (Grid(30), [5, 6, 15]),
        (Grid(48, shape="octahedron"), [8, 16]),
        (BOARD, [2, 3, 1000, 2**31 - 1]),
    ],
    ids=repr,
)
def test_parents(sql, grid, factors):
    cells = grid.cells() if grid.frequency == 6 else telling_cells(grid, 60)
    where = literal(grid)
    for factor in factors:
        for call in f"hexdb.parent({where}, id", f"hexdb._parent({SLOW.format(where)}":
            assert each(sql, f"{call}, {factor})", id=cells) == grid.parent(cells, factor).tolist()
        holders, shares = grid.parent_shares(cells, factor)
        call = f"hexdb.parent_shares({where}, id, {factor})"
        assert rows_from(sql, call, cells) == rows_of(holders, shares)
        slow = each(sql, f"hexdb._parents({SLOW.format(where)}, {factor})", id=cells)
        assert slow == [row[row != 0].tolist() for row in holders]


@pytest.mark.parametrize("grid", [*solids(1, 3, projections=EQUAL_AREA), BOARD], ids=repr)
def test_children(sql, grid):
    cells = grid.disk([grid.cell_at(0, 0)], 1).cell[0] if grid.is_plane else grid.cells()[::3]
    for factor in 2, 3:
        arguments = f"({literal(grid)}, id, {factor})"
        children, shares = grid.children(cells, factor), grid.child_shares(cells, factor)
        assert rows_from(sql, f"hexdb.children{arguments}", cells) == rows_of(children)
        assert rows_from(sql, f"hexdb.child_shares{arguments}", cells) == rows_of(*shares)


@pytest.mark.parametrize("grid", [*solids(4), *RECURSIVE[:2], MARS, IN_FEET], ids=repr)
def test_other_grids_areas_and_valid_ids_through_func(tx, grid):
    factor, cell = grid.frequency or 3, grid.cell_at(8, 47)
    row = select(
        func.coarser(grid, factor) == func.finer(grid.coarser(factor), 1),
        func.finer(grid, 2) == func.coarser(grid.finer(2), 1),
        func.parent(grid, cell, factor),
        func.is_valid(grid, cell + 5),
        func.is_valid(grid, cell + 6),
        func.area_m2(grid, cell),
    )
    *exact, area_m2 = tx.execute(row).one()
    assert exact == [True, True, grid.parent(cell, factor), True, False]
    assert area_m2 == pytest.approx(grid.area_m2(cell), rel=1e-9)


def test_a_maps_areas_roll_up_to_its_coarse_cells(sql, load):
    name = load(Grid(6)).name
    rows = sql(f"""
        SELECT sum(c.area_m2 * p.share), hexdb.area_m2(hexdb.coarser('{name}', 3), p.cell)
        FROM hexdb_maps.{name}_cells c, hexdb.parent_shares('{name}', c.id, 3) p GROUP BY p.cell""")
    assert len(rows) == 42
    assert np.divide(*np.transpose(rows)) == pytest.approx(1, rel=1e-12)


def test_a_map_nests_as_its_grid_does(load):
    stored = load(Grid(6))
    cell = stored.cell_at(8, 47)
    for name in "parent", "children", "parent_shares", "child_shares":
        assert getattr(stored, name)(cell, 3) == getattr(Grid(6), name)(cell, 3)


def test_a_number_is_valid_on_a_map_that_holds_it(load):
    stored = europe(load)
    ids = [*stored.grid.cell_at([8, 120], [47, -30]), 7, -(2**63)]
    assert stored.is_valid(ids).tolist() == [True, False, False, False]
    assert (stored.is_valid(ids[0]), stored.is_valid(None)) == (True, None)


def test_an_index_on_parents_serves_a_query(tx):
    tx.exec_driver_sql("""
        CREATE TEMP TABLE seen AS SELECT cell FROM hexdb.disk(hexdb.make_grid(8), 512, 3);
        CREATE INDEX by_parent ON seen (hexdb.parent(hexdb.make_grid(8), cell, 4));
        SET LOCAL enable_seqscan = off""")
    grid = func.parent(Grid(8), 0, 4).clauses.clauses[0]
    query = f"EXPLAIN SELECT FROM seen WHERE hexdb.parent({grid}, cell, 4) = 32"
    assert "by_parent" in "".join(tx.exec_driver_sql(query).scalars())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("parent(make_grid(170), 524288, 4)", "1, 2, 5, 10, 17, 34, 85, 170. Or .* frequency 168"),
        ("parent(make_grid(8), 512, 2147483647)", "1, 2, 4, 8. Or"),
        ("parent(make_grid(8), 512, 0)", "nearest that works is 1"),
        ("parent_shares(make_grid(8), 512, -2)", "nearest that works is 1"),
        ("parent(make_grid(8), 513, 2)", "an edge, not a cell"),
        ("parent(make_grid(8), 599686042433355775, 2)", "looks like an H3 index"),
        ("parent(make_grid(8), -512, 2)", "names no part"),
        ("parent(make_grid(6), 1016, 2)", "names no part"),
        ("parent(make_grid(8), 5640, 2)", "names no part"),
        ("parent_shares(make_grid(8), 12, 2)", "names no part"),
        ("children(make_grid(8), 512, 2000000)", "largest factor that works is 1048576"),
        ("child_shares(make_grid(8), 512, 5001)", "most that works is 5000"),
        ("finer('(icosahedron,8,kinked,1,4326,,,,)'::hexdb.grid, 3)", "power of two"),
        ("finer('(icosahedron,8,kinked,1,4326,,,,)'::hexdb.grid, 256)", "works is 128"),
        (
            f"children(make_grid(shape => 'plane', side => 1), {FAR_CELL}, 99)",
            "from the plane's origin",
        ),
    ],
)
def test_what_cannot_be_is_refused(sql, call, words):
    with pytest.raises(InvalidParameterValue, match=words):
        sql(f"SELECT hexdb.{call.replace('make_grid', 'hexdb.make_grid')}")
