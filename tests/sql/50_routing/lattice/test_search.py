"""Searches against SciPy and pgRouting, on graphs that the tests build from the tables."""

import threading
from itertools import pairwise

import numpy as np
import psycopg
import pytest
from scipy.sparse.csgraph import dijkstra

from hexdb.errors import InputError, NotFoundError
from tests.databases import as_superuser, query
from tests.sql.searching import MAPS, Session, Tables, open_map

BUILT_IN = ["distance", "steps", "ship", "walk"]


def check_paths(session, tables, costs, pairs, **options):
    """Each path costs what Dijkstra's does, and is made of real steps at their own costs."""
    graph = tables.matrix(costs)
    for start, end in pairs:
        expected = dijkstra(graph, indices=tables.index(start))[tables.index(end)]
        path = session.call("shortest_path", start, end, **options)
        assert (path[-1].agg_cost if path else np.inf) == pytest.approx(expected, rel=1e-10)
        if not path:
            continue
        assert [row.seq for row in path] == list(range(1, len(path) + 1))
        assert (path[0].cell, path[0].agg_cost) == (start, 0)
        assert (path[-1].cell, path[-1].edge, path[-1].cost) == (end, -1, 0)
        for row, following in pairwise(path):
            (step,) = np.flatnonzero(
                (tables.edge == row.edge) & (tables.tail == tables.index(row.cell))
            )
            assert tables.cells[tables.head[step]] == following.cell
            assert row.cost == pytest.approx(costs[step], rel=1e-10)
            assert row.agg_cost + row.cost == following.agg_cost


def check_reach(session, tables, costs, sources, reverse, **options):
    graph = tables.matrix(costs)
    each = dijkstra(graph.T if reverse else graph, indices=tables.index(sources))
    nearest = each.min(axis=0)
    limit = float(np.quantile(nearest[np.isfinite(nearest)], 0.7)) * 1.000001
    rows = session.call("reach", sources, max_cost=limit, reverse=reverse, **options)

    assert sorted(row.cell for row in rows) == tables.cells[nearest <= limit].tolist()
    assert [row.cost for row in rows] == sorted(row.cost for row in rows)
    found = {row.cell: row for row in rows}
    step_costs = dict(zip(zip(tables.tail, tables.head, strict=True), costs, strict=True))
    for row in rows:
        at = tables.index(row.cell)
        assert row.cost == pytest.approx(nearest[at], rel=1e-10)
        if row.previous is None:
            assert row.source == row.cell
            assert row.source in sources
        else:
            ends = (tables.index(row.previous), at)[:: -1 if reverse else 1]
            assert found[row.previous].cost + step_costs[ends] == pytest.approx(row.cost, rel=1e-10)
            assert found[row.previous].source == row.source


def check_matrix(session, tables, costs, sources, targets, **options):
    expected = dijkstra(tables.matrix(costs), indices=tables.index(sources))
    rows = session.call("cost_matrix", sources, targets, **options)
    assert [row[:2] for row in rows] == [(a, b) for a in sources for b in targets]
    found = [np.inf if row.cost is None else row.cost for row in rows]
    assert found == pytest.approx(expected[:, tables.index(targets)].ravel(), rel=1e-10)
    assert all((row.cost is None) == (row.length_m is None) for row in rows)


def check_edges(session, tables, costs, **options):
    forward, backward = np.where(np.isfinite(costs), costs, -1).reshape(2, -1)
    a, b = tables.cells[tables.tail.reshape(2, -1)]
    expected = np.column_stack([tables.inner_edges, a, b, forward, backward])
    found = np.array(session.call("pgr_edges", **options)).reshape(-1, 5)
    np.testing.assert_allclose(found, expected[(forward >= 0) | (backward >= 0)], rtol=1e-10)


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize("seed", range(3))
def test_every_search_agrees_with_scipy_under_random_marks(load, tx, name, seed):
    rng = np.random.default_rng([seed, list(MAPS).index(name)])
    session = open_map(load, tx, name)
    tables = Tables(session)
    profile = "random" if seed else BUILT_IN[list(MAPS).index(name) % 4]
    base = tables.random_profile(rng, profile) if seed else tables.built_in(profile)
    tables.add_random_marks(rng, profile)
    scenarios = [[], ["winter"], ["winter", "war", "unused"]][seed]
    marks = tables.marks(profile, scenarios)
    costs = tables.with_marks(*base, marks)
    options = {"profile": profile, "scenarios": scenarios or None}

    def some(*shape):
        return rng.choice(tables.cells, shape).tolist()

    check_edges(session, tables, costs, **options)
    check_paths(session, tables, costs, some(4, 2), **options)
    check_reach(session, tables, costs, some(1 + seed), reverse=False, **options)
    check_reach(session, tables, costs, some(3 - seed), reverse=True, **options)
    check_matrix(session, tables, costs, some(2), some(5), **options)
    assert dict(session.call("components", **options)) == tables.components(costs)

    is_pipe = [any(mark.kind == "pipe" for mark in marks[edge]) for edge in tables.edge]
    pipes = tables.components(np.where(is_pipe, 1, np.inf))
    assert dict(session.call("components", kind="pipe", **options)) == pipes


@pytest.fixture(scope="module")
def earth_tables(earth, engine):
    with engine.connect() as connection:
        return Tables(Session(connection, earth.name))


@pytest.mark.parametrize("profile", BUILT_IN)
def test_paths_on_earth_cost_what_dijkstra_does(earth, earth_tables, tx, profile):
    costs, is_passable = earth_tables.built_in(profile)
    over_the_antimeridian = [(170, -20), (-150, 5)], [(175, 67), (-177, 67)]
    over_the_poles = [(0, 84), (180, 80)], [(20, -75), (-160, -86)]
    pairs = [
        [earth.grid.cell_at(*place) for place in pair]
        for pair in (*over_the_antimeridian, *over_the_poles)
    ]
    usable = earth_tables.cells[earth_tables.tail[is_passable]]
    pairs += np.random.default_rng(7).choice(usable, (3, 2)).tolist()
    costs = np.where(is_passable, costs, np.inf)
    check_paths(Session(tx, earth.name), earth_tables, costs, pairs, profile=profile)


def test_a_whole_ocean_is_reached_and_joined(earth, earth_tables, tx):
    session = Session(tx, earth.name)
    costs = np.where(earth_tables.by_water, earth_tables.distance_m, np.inf)
    assert dict(session.call("components", "ship")) == earth_tables.components(costs)

    start = earth.grid.cell_at(-30, 30)
    expected = dijkstra(earth_tables.matrix(costs), indices=earth_tables.index(start))
    cells, found, *_ = zip(*sorted(session.call("reach", [start], "ship")), strict=True)
    assert list(cells) == earth_tables.cells[np.isfinite(expected)].tolist()
    np.testing.assert_allclose(found, expected[np.isfinite(expected)], rtol=1e-10)


def test_a_lake_is_out_of_reach_from_either_side_but_not_from_itself(earth, tx):
    session = Session(tx, earth.name)
    ocean, north, south = (earth.grid.cell_at(*at) for at in [(-30, 30), (50, 42), (51, 38)])
    assert session.cost(ocean, north, profile="ship") is None
    assert session.cost(north, ocean, profile="ship") is None
    assert 300e3 < session.cost(north, south, profile="ship") < 700e3


def test_the_length_in_a_matrix_is_that_of_the_cheapest_path(load, tx):
    session = open_map(load, tx, "icosahedron")
    tables = Tables(session)
    lengths = dict(zip(tables.edge, tables.distance_m, strict=True))
    cells = tables.cells[tables.tail[tables.by_land]][:200:40].tolist()
    rows = [row for row in session.call("cost_matrix", cells, cells, "walk") if row.cost]
    assert len(rows) > 5
    for row in rows:
        path = session.call("shortest_path", row.source, row.target, "walk")
        assert row.length_m == pytest.approx(sum(lengths[step.edge] for step in path[:-1]))


def test_pgr_dijkstra_runs_on_pgr_edges(load, tx, url):
    if not query(url, "SELECT FROM pg_available_extensions WHERE name = 'pgrouting'"):
        pytest.skip("the server has no pgRouting")
    query(as_superuser(url), "CREATE EXTENSION IF NOT EXISTS pgrouting SCHEMA public")
    session = open_map(load, tx, "icosahedron")
    tables, rng = Tables(session), np.random.default_rng(1)
    tables.random_profile(rng, "random")
    tables.add_random_marks(rng, "random")
    edges = f"SELECT * FROM hexdb.pgr_edges('{session.name}', 'random')"
    found = 0
    for start, end in rng.choice(tables.cells, (6, 2), replace=False).tolist():
        theirs = session.rows(
            "SELECT seq, node, edge, cost, agg_cost FROM pgr_dijkstra(%s, %s::bigint, %s::bigint)",
            *(edges, start, end),
        )
        ours = session.call("shortest_path", start, end, "random")
        assert [row.agg_cost for row in ours[-1:]] == pytest.approx(
            [row.agg_cost for row in theirs[-1:]]
        )
        assert [row[1:4] for row in ours[-1:]] == [row[1:4] for row in theirs[-1:]]
        found += bool(ours)
    assert found > 2


class TestArguments:
    @pytest.fixture
    def board(self, load, tx):
        return open_map(load, tx, "board")

    @pytest.fixture
    def cell(self):
        return MAPS["board"][0].cell_from_axial

    def test_a_cell_reaches_itself_in_one_row(self, board, cell):
        assert board.call("shortest_path", cell(1, 1), cell(1, 1)) == [(1, cell(1, 1), -1, 0, 0)]

    def test_null_cells_give_nothing(self, board, cell):
        home = cell(0, 0)
        assert board.call("shortest_path", home, None) == []
        assert board.call("reach", None) == board.call("reach", []) == []
        assert board.call("reach", [None, home, home], max_cost=0) == [(home, 0, home, None)]
        assert (
            board.call("cost_matrix", [home], []) == board.call("cost_matrix", None, [home]) == []
        )
        assert board.call("cost_matrix", [home, None], [None, home]) == [
            (home, None, None, None),
            (home, home, 0, 0),
            (None, None, None, None),
            (None, home, None, None),
        ]

    @pytest.mark.parametrize("shape", ["{{%d},{%d}}", "[5:6]={%d,%d}"])
    def test_arrays_may_have_any_shape(self, board, cell, shape):
        cells = [cell(0, 0), cell(3, 0)]
        odd = shape % tuple(cells)
        assert board.call("reach", odd, "steps", 2) == board.call("reach", cells, "steps", 2)
        assert board.call("cost_matrix", odd, odd) == board.call("cost_matrix", cells, cells)

    def test_max_cost_is_inclusive(self, board, cell):
        assert len(board.call("reach", [cell(0, 0)], "steps", 3)) == 37

    @pytest.mark.parametrize("max_cost", [-1, float("nan")])
    def test_an_impossible_max_cost_is_refused(self, board, cell, max_cost):
        with pytest.raises(InputError, match="max_cost cannot be"):
            board.call("reach", [cell(0, 0)], max_cost=max_cost)

    def test_a_cell_that_the_map_lacks_is_refused(self, board, cell):
        home = cell(0, 0)
        for stray, message in [
            (cell(15, 0), "outside map"),
            (cell(900, 0), "outside map"),
            (home + 1, "edge"),
            (-8, "-8"),
            (2**63 - 1, str(2**63 - 1)),
        ]:
            for call in [
                ("shortest_path", home, stray),
                ("shortest_path", stray, home),
                ("reach", [home, stray]),
                ("cost_matrix", [home], [home, stray]),
            ]:
                with pytest.raises(InputError, match=message):
                    board.call(*call)

    def test_unknown_names_are_refused_with_the_known_ones(self, board, cell, tx):
        with pytest.raises(NotFoundError, match=r"'sihp'.*distance, ship, steps, walk"):
            board.call("reach", [cell(0, 0)], "sihp")
        with pytest.raises(NotFoundError, match="no map named 'mars'"):
            Session(tx, "mars").call("components")


class TestServer:
    @pytest.fixture
    def connection(self, url):
        with psycopg.connect(url) as connection:
            yield connection

    @pytest.fixture
    def endless(self, earth):
        cells = earth.grid.cells()[::10].tolist()
        return "SELECT count(*) FROM hexdb.cost_matrix('earth', %s, %s)", (cells, cells[::100])

    def test_searches_run_read_only_and_in_parallel(self, load, tx):
        session = open_map(load, tx, "icosahedron")
        tables = Tables(session)
        tables.add_random_marks(np.random.default_rng(2), "ship")
        a, b = tables.cells[tables.tail[tables.by_water][[0, 20]]].tolist()
        calls = [("shortest_path", a, b), ("reach", [a]), ("cost_matrix", [a], [b])]
        calls += [("components",), ("pgr_edges",)]
        expected = [session.call(*call, profile="ship") for call in calls]
        tx.exec_driver_sql("SET TRANSACTION READ ONLY")
        tx.exec_driver_sql(
            "SELECT set_config(name, 'on', true) FROM pg_settings"
            " WHERE name IN ('force_parallel_mode', 'debug_parallel_query')"
        )
        assert [session.call(*call, profile="ship") for call in calls] == expected

    def test_a_timeout_stops_a_search(self, connection, endless):
        connection.execute("SET statement_timeout = 100")
        with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
            connection.execute(*endless)

    def test_a_cancel_stops_a_search(self, connection, endless):
        timer = threading.Timer(0.3, connection.cancel)
        timer.start()
        with pytest.raises(psycopg.errors.QueryCanceled, match="user request"):
            connection.execute(*endless)
        timer.join()

    def test_a_short_search_reads_few_blocks(self, earth, tx):
        session = Session(tx, earth.name)
        count = (
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = %s"
        )
        tx.exec_driver_sql("SET LOCAL enable_seqscan = off")
        ((before,),) = session.rows(count, "graph_blocks")
        assert session.cost(earth.grid.cell_at(0, 0), earth.grid.cell_at(4, 2), profile="ship")
        ((after,),) = session.rows(count, "graph_blocks")
        assert 1 <= after - before <= 4
