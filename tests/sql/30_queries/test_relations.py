"""The relations in SQL equal those in Python, which tests/grid checks by their invariants."""

import numpy as np
import pytest

from tests.sql.grids import (
    BOARD,
    FINEST,
    board,
    each,
    europe,
    literal,
    solids,
    telling_cells,
    with_their_parts,
)

KINDS = "cell", "edge", "corner"
RELATIONS = [(kind, f"{kind}_{other}s") for kind in KINDS for other in KINDS]


@pytest.mark.parametrize(
    "grid", [*solids(1, 2, 3, 5, FINEST - 1, FINEST, projections=["equal_area"]), BOARD], ids=repr
)
def test_on_the_whole_grid(sql, grid):
    is_small = not grid.is_plane and grid.frequency < 10
    parts = with_their_parts(grid, grid.cells() if is_small else telling_cells(grid, 10))
    for kind, relation in RELATIONS:
        ids = parts[grid.part_kind(parts) == kind]
        expected = [row[row != 0].tolist() for row in getattr(grid, relation)(ids)]
        assert each(sql, f"hexdb.{relation}({literal(grid)}, id)", id=ids) == expected


@pytest.mark.parametrize("grid", solids(5, FINEST, projections=["equal_area"]), ids=repr)
def test_the_quick_way_to_neighbors_takes_nothing_but_cells(sql, grid):
    if grid.frequency == FINEST:
        cells = telling_cells(grid)
        numbers = np.concatenate([cells, cells + 1, -cells, cells | 1 << 53, cells | -(2**63)])
    else:
        cells, numbers = grid.cells(), np.arange(-600, 7000)
    quick = each(sql, f"hexdb._inner_neighbors({literal(grid)}, id)", id=numbers)
    taken = numbers[[around is not None for around in quick]]
    assert len(taken) > 5
    assert np.isin(taken, cells).all()
    assert list(filter(None, quick)) == grid.cell_cells(taken).tolist()


@pytest.mark.parametrize("region", [board, europe])
def test_a_map_gives_only_what_it_stores(sql, load, region):
    stored = region(load)
    ids = {
        kind: [r.id for r in sql(f"SELECT id FROM hexdb_maps.{stored.name}_{kind}s")]
        for kind in KINDS
    }
    kept, left_out = {id for some in ids.values() for id in some}, 0
    for kind, relation in RELATIONS:
        sample = ids[kind][::5]
        whole = getattr(stored.grid, relation)(sample)
        found = getattr(stored, relation)(sample)
        assert found.shape == whole.shape
        assert [r[r != 0].tolist() for r in found] == [[i for i in r if i in kept] for r in whole]
        left_out += np.count_nonzero(whole) - np.count_nonzero(found)
    assert left_out > 50


@pytest.mark.tables
def test_they_agree_with_the_stored_edges(sql, load):
    assert sql(
        "SELECT bool_and(hexdb.edge_cells(map, id) = ARRAY[cell_a, cell_b]"
        " AND hexdb.edge_corners(map, id) = ARRAY[corner_a, corner_b]) FROM hexdb.edges"
        " WHERE map = %s",
        load(solids(3)[0]).name,
    ) == [(True,)]
