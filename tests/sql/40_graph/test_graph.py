"""The graph's blocks against the tables, whole and damaged."""

import numpy as np
import pytest

from hexdb.errors import HexdbError
from tests.sql.searching import MAPS, Session, Tables, open_map


@pytest.mark.parametrize("name", MAPS)
def test_the_loader_packs_what_a_refresh_would(load, tx, name):
    session = open_map(load, tx, name)
    assert session.call("_check_graph") == []
    profiles = [profile.name for profile in session.call("_list_profiles")]
    loaded = [session.call("pgr_edges", profile) for profile in profiles]
    for profile, edges in zip(profiles, loaded, strict=True):
        session.call("refresh_profile", profile)
        np.testing.assert_allclose(session.call("pgr_edges", profile), edges, rtol=1e-12)


@pytest.mark.parametrize("name", ["icosahedron", "tetrahedron region", "board"])
def test_steps_go_round_a_cell_as_the_grid_does(load, tx, name):
    session, grid = open_map(load, tx, name), MAPS[name][0]
    cells = Tables(session).cells
    steps = session.rows(
        "SELECT cell, side, neighbor, edge FROM hexdb._steps_from(hexdb._bare_graph(%s), %s)",
        *(session.name, cells.tolist()),
    )
    neighbors, edges = grid.cell_cells(cells), grid.cell_edges(cells)
    row, side = np.nonzero(np.isin(neighbors, cells))
    expected = np.column_stack([cells[row], side + 1, neighbors[row, side], edges[row, side]])
    np.testing.assert_array_equal(sorted(steps), expected)


def test_patch_points_lie_in_their_cells(earth, tx):
    cells = earth.grid.cells()[::97].tolist()
    rows = Session(tx, earth.name).rows(
        "SELECT p.*, c.land_fraction FROM hexdb._patch_points(hexdb._bare_graph('earth'), %s) p"
        " JOIN hexdb_maps.earth_cells c ON c.id = p.cell",
        [*cells, 8],
    )
    cell, land_x, land_y, water_x, water_y, land_fraction = np.array(rows, float).T
    assert sorted(cell) == cells
    for x, y, is_there in (
        (land_x, land_y, land_fraction > 0),
        (water_x, water_y, land_fraction < 1),
    ):
        np.testing.assert_array_equal(~np.isnan(x), is_there)
        np.testing.assert_array_equal(earth.grid.cell_at(x[is_there], y[is_there]), cell[is_there])


@pytest.fixture
def globe(load, tx):
    return open_map(load, tx, "icosahedron")


def damage(session, statement):
    """Run a statement on one block of this map alone, once no other shares its links."""
    session.rows(
        "UPDATE hexdb.graph_blocks s SET (neighbors, edges, links_of) ="
        " (SELECT *, NULL::bigint FROM hexdb._links(s.build, s.links_of))"
        " WHERE build = (hexdb._map(%s)).build AND links_of IS NOT NULL",
        session.name,
    )
    session.rows(f"{statement} WHERE build = (hexdb._map(%s)).build AND block = 3", session.name)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM hexdb.graph_blocks", "disagree on 81 cells"),
        ("UPDATE hexdb.graph_blocks SET neighbors[9] = 0", "disagree on 1 edges"),
        ("UPDATE hexdb.graph_blocks SET edges[9] = edges[10]", "disagree on 2 edges"),
        ("UPDATE hexdb.graph_blocks SET xyz[40] = 0", "disagree on 6 edges"),
        ("UPDATE hexdb.graph_blocks SET patches = '{}'", "malformed in 1 blocks, such as 3"),
        ("UPDATE hexdb.cost_blocks SET costs[9] = 5", "'distance' are wrong in 1 blocks"),
        ("DELETE FROM hexdb.cost_blocks", "'ship' are wrong in 1 blocks"),
    ],
)
@pytest.mark.tables
def test_the_check_names_damage(globe, statement, message):
    damage(globe, statement)
    assert message in " ".join(problem for (problem,) in globe.call("_check_graph"))


@pytest.mark.tables
def test_the_check_names_a_wrong_rate_and_stale_costs(globe):
    globe.rows(
        "UPDATE hexdb.profiles SET min_rate = 2 WHERE map = %s AND name = 'ship'", globe.name
    )
    globe.rows("UPDATE hexdb.cells SET elevation_m = 0 WHERE map = %s", globe.name)
    (rate,), (costs,) = globe.call("_check_graph")
    assert "lowest rate of profile 'ship'" in rate
    assert "'walk' are out of date" in costs


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM hexdb.graph_blocks",
        "UPDATE hexdb.graph_blocks SET size = 2000000000",
        "UPDATE hexdb.graph_blocks SET size = -1",
        "UPDATE hexdb.graph_blocks SET ids = '{}'",
        "UPDATE hexdb.graph_blocks SET ids[100] = NULL",
        "UPDATE hexdb.graph_blocks SET neighbors[9] = 30000",
        "UPDATE hexdb.graph_blocks SET neighbors[9] = -1",
        "UPDATE hexdb.graph_blocks SET edges[9] = 30000",
        "UPDATE hexdb.graph_blocks SET xyz = '{1, 0, 0}'",
        "UPDATE hexdb.graph_blocks SET xyz[4] = 'NaN'",
        *(
            pytest.param(f"UPDATE hexdb.cost_blocks SET {change}", marks=pytest.mark.tables)
            for change in ("costs = costs[2:]", "costs[9] = -1", "costs[9] = NULL")
        ),
    ],
)
def test_a_search_stops_at_a_malformed_block(globe, statement):
    damage(globe, statement)
    for call in ("reach", [1 << 11]), ("components",):
        with pytest.raises(HexdbError, match=r"damaged in block 3.*hexdb check"):
            globe.call(*call)
