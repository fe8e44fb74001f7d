"""The C search kernels give PL/pgSQL's costs, and survive any input."""

import numpy as np
import pytest

from hexdb.errors import HexdbError
from tests.fuzzing import rounds
from tests.sql.searching import MAPS, Session, Tables, open_map

# A map given as text picks the C kernel; as varchar, the other.
SEARCH = (
    "SELECT * FROM hexdb._search_kernel(%s::{}, {}, %s::bigint[], %s::bigint[], %s, %s::int, %s)"
)
COMPONENTS = "SELECT * FROM hexdb._components_kernel(%s::{}, {}, %s::bigint[])"
OVER_THE_GROUND = [
    "SELECT cost FROM hexdb.travel(%s, ST_Point(%s, %s), ST_Point(%s, %s), %s)",
    "SELECT count(*) FROM hexdb.corridor(%s, ST_Point(%s, %s), ST_Point(%s, %s), %s)",
    "SELECT FROM hexdb.cost_surface(%s, ST_Collect(ST_Point(%s, %s), ST_Point(%s, %s)), %s)",
]
NO_LIMIT = 2**31 - 1
EXTREMES = [0, 1, -1, 7, 8, 255, 257, 2047, 32767, -32768]
HUGE = [2**31, 2**53, 2**63 - 8, 2**63 - 1, -(2**63)]
FLOATS = ["NaN", "Infinity", "-Infinity", "-1", "0", "-0", "1e308", "5e-324"]


def graph_of(session, profile):
    return f"hexdb._open_graph('{session.name}', '{profile}', '{{winter}}')"


def assert_same(session, statement, graph, *arguments):
    native, plain = (
        session.rows(statement.format(kind, graph), session.name, *arguments)
        for kind in ("text", "varchar")
    )
    if statement is SEARCH:  # of equal paths, each may take its own
        assert [row.cost for row in native] == pytest.approx([row.cost for row in plain], rel=1e-9)
    else:
        assert native == plain
    return native


def block_ids(session):
    return session.rows("SELECT hexdb._block_ids(hexdb._bare_graph(%s))", session.name)[0][0]


def test_public_functions_reach_the_c_kernels(load, tx):
    session = open_map(load, tx, "board")
    tx.exec_driver_sql("SET LOCAL track_functions = 'all'")
    cell = MAPS["board"][0].cell_from_axial(0, 0)
    session.call("shortest_path", cell, cell)
    session.call("components")
    assert set(
        session.rows(
            "SELECT p.proname, l.lanname FROM pg_stat_xact_user_functions f"
            " JOIN pg_proc p ON p.oid = f.funcid JOIN pg_language l ON l.oid = p.prolang"
            " WHERE p.proname IN ('_search_kernel', '_components_kernel') AND f.calls > 0"
        )
    ) == {("_search_kernel", "c"), ("_components_kernel", "c")}


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize("profile", ["steps", "random"])
def test_both_kernels_give_the_same_costs(load, tx, name, profile):
    rng = np.random.default_rng([len(profile), list(MAPS).index(name)])
    session = open_map(load, tx, name)
    tables, graph = Tables(session), graph_of(session, profile)
    if profile == "random":
        tables.random_profile(rng, profile)
        tables.add_random_marks(rng, profile)

    found = 0
    for source_count, target_count, max_cells, reverse in [
        (1, 1, NO_LIMIT, False),
        (2, 1, NO_LIMIT, True),
        (1, 6, NO_LIMIT, False),
        (4, None, NO_LIMIT, False),
        (1, None, 50, True),
    ]:
        sources = rng.choice(tables.cells, source_count).tolist()
        targets = target_count and rng.choice(tables.cells, target_count).tolist()
        rows = assert_same(session, SEARCH, graph, sources, targets, np.inf, max_cells, reverse)
        found += len(rows)
    assert found > 5
    assert assert_same(session, COMPONENTS, graph, block_ids(session))


@pytest.mark.parametrize("reverse", [False, True])
def test_both_kernels_give_the_same_distances(load, tx, reverse):
    session = open_map(load, tx, "board")
    graph = f"""jsonb_populate_record({graph_of(session, "walk")}, '{{"quantum": 3e-9}}')"""
    statement = (
        "SELECT block, n, d FROM hexdb._distances_kernel(%s::{}, {}, %s::bigint[], %s),"
        " unnest(distances) WITH ORDINALITY u (d, n) WHERE abs(d) < 2147483647 ORDER BY 1, 2"
    )
    sources = Tables(session).cells[::90].tolist()
    assert len(assert_same(session, statement, graph, sources, reverse)) > 50


def test_the_costs_are_the_same_when_passed_blocks_are_let_go(earth, tx):
    session = Session(tx, earth.name)
    sources, targets = [earth.grid.cell_at(10, 20)], [earth.grid.cell_at(-170, -19), 1 << 15]
    rows = assert_same(
        session, SEARCH, graph_of(session, "steps"), sources, targets, np.inf, NO_LIMIT, False
    )
    assert len(block_ids(session)) > 150
    assert len(rows) == 2


def is_refused(session, statement, *arguments):
    """Any answer will do, and any error that leaves the connection working."""
    try:
        session.rows(statement, session.name, *arguments)
    except HexdbError:
        assert session.rows("SELECT 1") == [(1,)]
        return True
    return False


def random_damage(rng):
    column = rng.choice(["size", "ids", "neighbors", "edges", "xyz", "costs"])
    table = "cost_blocks" if column == "costs" else "graph_blocks"
    near = rng.integers(1, 3000, 10) * (8 if column == "ids" else 1) % 2 ** rng.integers(6, 15)
    values = {"ids": [*EXTREMES, *HUGE, *near], "xyz": FLOATS, "costs": FLOATS}
    value = f"'{rng.choice(values.get(column, [*EXTREMES, *near]))}'"
    at = rng.integers(1, 300)
    change = rng.choice(
        [
            *[f"{column}[{at}] = {value}"] * 6,
            f"{column}[{at}] = NULL",
            f"{column}[0] = {value}",
            f"{column} = {column}[:{at}]",
            f"{column} = ARRAY[{column}]",
            f"{column} = array_fill({column}[{at}], ARRAY[cardinality({column})])",
            f"{column} = '{{}}'",
        ]
    )
    change = f"size = {value}" if column == "size" else change
    return f"UPDATE hexdb.{table} SET {change} WHERE build = (hexdb._map(%s)).build AND block = %s"


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("name", ["icosahedron", "board"])
def test_fuzzed_blocks_never_bring_the_server_down(load, tx, name):
    session = open_map(load, tx, name)
    tables, graph, blocks = Tables(session), graph_of(session, "distance"), block_ids(session)
    search, components = SEARCH.format("text", graph), COMPONENTS.format("text", graph)
    refusals = []
    grid = MAPS[name][0]
    for trial, _ in rounds(60):
        rng = np.random.default_rng([len(name), trial])
        with tx.begin_nested() as savepoint:
            if trial % 4 == 0:
                session.mark(int(rng.choice(tables.inner_edges)), "wall")
            session.rows(random_damage(rng), session.name, int(rng.choice(blocks)))
            sources, targets = rng.choice(tables.cells, (2, 1 + trial % 2)).tolist()
            places = [float(v) for cell in (sources[0], targets[0]) for v in grid.center(cell)]
            profile = "walk" if trial % 5 == 0 else "distance"
            refusals += [
                is_refused(session, search, sources, targets, np.inf, NO_LIMIT, trial % 3 == 0),
                is_refused(session, search, sources, None, np.inf, NO_LIMIT, trial % 3 == 1),
                is_refused(session, components, blocks),
                is_refused(session, OVER_THE_GROUND[trial % 3], *places, profile),
            ]
            savepoint.rollback()
    assert 0.3 < np.mean(refusals) < 0.95


def test_odd_arguments_never_bring_the_server_down(load, tx):
    rng = np.random.default_rng(5)
    session = open_map(load, tx, "board")
    a, b = Tables(session).cells[[3, 300]].tolist()
    graph = graph_of(session, "distance")
    changes = [f'"{field}": "{value}"' for field in ("rate", "scale_m") for value in FLOATS]
    changes += [f'"{field}": null' for field in ("map", "build", "profile", "rate", "has_marks")]
    changes += ['"build": -1', '"is_plane": false', '"has_marks": true', '"network": "pipe"']
    changes += [
        f'"guide": {{"index": 0, "quantum": {quantum}, "landmarks": {ids}, "signs": {signs},'
        f' "goals": {ids}}}'
        for quantum, ids, signs in [(-1, [], []), (1, [1], []), (1, [1], [1]), (1, [1] * 99, [1])]
    ]
    graphs = [f"jsonb_populate_record({graph}, '{{{change}}}')" for change in changes]
    graphs += ["ROW(1, 2)", "NULL::record", f"hexdb._map('{session.name}')"]
    lists = [f"{{{a}}}", f"{{{b},{a},{b}}}"] * 8
    lists += [None, "{}", f"{{{a},NULL}}", f"{{{{{a}}}}}", f"[0:0]={{{a}}}"]
    lists += [f"{{{value}}}" for value in (0, -8, *HUGE)]

    def pick(values):
        return values[rng.integers(len(values))]

    refusals = []
    for odd in graphs * 6:
        limits = pick([*FLOATS, "Infinity", None]), pick([NO_LIMIT, NO_LIMIT, *EXTREMES[:4], None])
        arguments = pick(lists), pick(lists), *limits, pick([True, False, False, None])
        refusals.append(is_refused(session, SEARCH.format("text", odd), *arguments))
        blocks = pick([block_ids(session), block_ids(session)[::-1] * 2, pick(lists)])
        refusals.append(is_refused(session, COMPONENTS.format("text", odd), blocks))
    assert 0.1 < np.mean(refusals) < 0.9
