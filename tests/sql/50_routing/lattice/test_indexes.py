"""An index steers searches, and never changes a cost. SciPy judges, on the tests' own graph."""

import numpy as np
import psycopg
import pytest
from scipy.sparse.csgraph import dijkstra

import hexdb
from hexdb import ProfileIndex
from hexdb.errors import HexdbError, InputError, NotFoundError
from tests.databases import query
from tests.fuzzing import rounds
from tests.sql.searching import MAPS, Session, Tables, hills, open_map

BOARD = MAPS["board"][0]
WEST, MIDDLE, EAST = (int(BOARD.cell_from_axial(q, r)) for q, r in [(-9, 2), (0, 0), (8, 3)])
# It runs out beyond the board at one end, and leaves a way round the other.
WALL = "LINESTRING(0.1 -18, 0.1 40)"


@pytest.fixture
def board(load, tx):
    return hexdb.connect(tx).map(open_map(load, tx, "board").name)


def assert_right(session, tables, costs, rng, count=6, **options):
    pairs = rng.choice(len(tables.cells), (count, 2))
    expected = dijkstra(tables.matrix(costs), indices=pairs[:, 0])[range(count), pairs[:, 1]]
    found = [session.cost(*pair, **options) for pair in tables.cells[pairs].tolist()]
    assert [np.inf if cost is None else cost for cost in found] == pytest.approx(expected, rel=1e-9)


def assert_bounds_hold(session, tables, costs, profile):
    """No step changes a distance by more than it costs, so every search is steered rightly."""
    ((index, quantum, is_symmetric),) = session.rows(
        "SELECT id, quantum, is_symmetric FROM hexdb.profile_indexes"
        " WHERE (map, profile) = (%s, %s)",
        *(session.name, profile),
    )
    rows = session.rows(
        "SELECT landmark, block, distances FROM hexdb.landmark_blocks WHERE index = %s", index
    )
    numbers = sorted({row.landmark for row in rows}, key=abs)
    known = np.zeros((len(numbers), len(tables.cells)))
    for landmark, block, distances in rows:
        is_own = tables.cells >> 11 == block
        known[numbers.index(landmark), is_own] = np.take(distances, tables.cells[is_own] >> 3 & 255)
    is_open = np.isfinite(costs)
    rises = (known[:, tables.head] - known[:, tables.tail])[:, is_open]
    assert not rises[0].any()
    assert ((abs(rises) if is_symmetric else rises) * quantum <= costs[is_open]).all()


def is_found_within(tx, stored, max_cells, profile="distance"):
    """Whether a search, steered by the index if it may be, settles no more cells."""
    ((count,),) = Session(tx, stored.name).rows(
        "SELECT count(*) FROM hexdb._open_graph(%s, %s, NULL) g,"
        " hexdb._search(hexdb._steered(g, %s, %s), ARRAY[%s::bigint], ARRAY[%s::bigint], NULL, %s)",
        *(stored.name, profile, WEST, EAST, WEST, EAST, max_cells),
    )
    return count == 1


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("icosahedron", "ship"),
        ("dodecahedron", "walk"),
        ("octahedron", "walk"),
        ("board", "random"),
        ("plane in feet", "random"),
    ],
)
def test_costs_stay_right_under_earlier_and_later_marks(load, tx, name, profile):
    rng = np.random.default_rng([len(profile), list(MAPS).index(name)])
    session = open_map(load, tx, name)
    tables = Tables(session)
    steps = tables.random_profile(rng, profile) if profile == "random" else tables.built_in(profile)

    def check():
        (index,) = session.call("_describe_index", profile)
        for scenarios in [], ["winter", "war"]:
            costs = tables.with_marks(*steps, tables.marks(profile, scenarios))
            assert_right(session, tables, costs, rng, 3, profile=profile, scenarios=scenarios)
            if not (index.is_stale or (scenarios and index.stale_scenarios)):
                assert_bounds_hold(session, tables, costs, profile)
        return index.is_stale

    session.call("index_profile", profile, 2)
    assert not check()
    tables.add_random_marks(rng, profile)
    check()
    session.call("index_profile", profile)
    assert not check()
    session.rows("DELETE FROM hexdb.marks WHERE scenario IS NOT NULL AND mod(id, 2) = 0")
    assert not check()
    session.rows("DELETE FROM hexdb.marks WHERE kind IN ('wall', 'factor') AND mod(id, 2) = 1")
    check()


def test_fuzzed_edits_never_leave_a_wrong_index_in_use(load, tx):
    rng = np.random.default_rng(101)
    session = open_map(load, tx, "plane in feet")
    tables = Tables(session)
    steps = tables.random_profile(rng, "own")
    tables.add_random_marks(rng, "own")
    session.call("index_profile", "own", 2)
    edits = [
        "DELETE FROM hexdb.marks WHERE id = %s",
        "UPDATE hexdb.marks SET scenario = CASE WHEN scenario IS NULL THEN 'war' END WHERE id = %s",
        "UPDATE hexdb.marks SET value = 1 / value WHERE id = %s",
        "UPDATE hexdb.marks SET id = -id WHERE id = %s",
        "INSERT INTO hexdb.marks (map, part, kind, scenario)"
        " SELECT map, (part & ~7) + 1, 'door', scenario FROM hexdb.marks"
        " WHERE id = %s AND part & 7 = 0",
    ]
    checked = 0
    for _ in rounds(12):
        for edit in rng.choice(edits, 2).tolist():
            session.rows(edit, int(rng.choice(session.rows("SELECT id FROM hexdb.marks"))[0]))
        (index,) = session.call("_describe_index", "own")
        for scenarios in [], ["war"]:
            if not (index.is_stale or {*scenarios} & {*index.stale_scenarios}):
                costs = tables.with_marks(*steps, tables.marks("own", scenarios))
                assert_bounds_hold(session, tables, costs, "own")
                checked += 1
        if index.is_stale:
            session.call(rng.choice(["refresh_profile", "index_profile"]), "own")
    assert checked > 5


@pytest.mark.parametrize(
    "cost",
    [
        "CASE WHEN mod(edge.id, 7) = 0 THEN 1e15 ELSE 1e-3 * (1 + mod(edge.id, 5)) END",
        "CASE WHEN mod(to_cell.id, 3) = 0 THEN 1e-250 ELSE 1e250 END",
        "1 + 1e-7 * mod(edge.id, 11)",
        "0",
    ],
)
def test_rounding_keeps_the_bound(load, tx, cost):
    session = open_map(load, tx, "plane in feet")
    tables = Tables(session)
    session.call("create_profile", "odd", cost)
    session.call("index_profile", "odd", 3)
    edges = session.call("pgr_edges", "odd")
    assert [edge.id for edge in edges] == tables.inner_edges.tolist()
    costs = np.array([edge.cost for edge in edges] + [edge.reverse_cost for edge in edges])
    assert_bounds_hold(session, tables, costs, "odd")
    assert_right(session, tables, costs, np.random.default_rng(0), profile="odd")


def test_a_search_goes_straight_round_a_wall(board, tx):
    board.add_wall(WALL)
    steps = len(board.shortest_path(WEST, EAST))
    assert not is_found_within(tx, board, 8 * steps)
    board.index_profile("distance", landmarks=8)
    assert is_found_within(tx, board, 2 * steps)
    assert len(board.route(BOARD.center(WEST), BOARD.center(EAST)).cells) == steps


def test_dead_ends_take_no_landmarks(board, tx):
    """Steps lead out of the cells to the south, but none into them."""
    board.create_profile("north", "1", passable="ST_Y(to_cell.center) > -9")
    board.index_profile("north", landmarks=8)
    steps = len(board.shortest_path(WEST, EAST, profile="north"))
    assert is_found_within(tx, board, steps, profile="north")


def test_another_component_is_not_searched(board):
    board.add_wall("LINESTRING(0.1 -40, 0.1 40)")
    board.index_profile("distance", landmarks=2)
    assert board.shortest_path(WEST, EAST) == []
    assert board.shortest_path(WEST, WEST)[-1].agg_cost == 0
    with pytest.raises(InputError, match="outside"):
        board.shortest_path(WEST, BOARD.cell_from_axial(500, 0))


def test_only_what_could_undercut_it_sets_it_aside(board, tx):
    def state():
        index = board.profile_index("distance")
        return index.is_stale, index.stale_scenarios

    old = board.add_wall(WALL)
    board.index_profile("distance", landmarks=2)
    around = board.shortest_path(WEST, EAST)[-1].agg_cost
    harmless = [*board.block([MIDDLE]), *board.add_marks([EAST], "factor", value=2)]
    board.add_marks([EAST], "factor", value=0.5, profile="walk")
    board.remove_marks(harmless)
    tx.exec_driver_sql("UPDATE hexdb.marks SET label = 'renamed'")
    assert state() == (False, [])

    board.add_door("POINT(0.1 3)", scenario="gate")
    assert state() == (False, ["gate"])
    through = board.shortest_path(WEST, EAST, scenarios=["gate"])[-1].agg_cost
    assert through < around

    cheap = board.add_marks([EAST], "factor", value=0.5)
    assert state() == (True, ["gate"])
    board.remove_marks(cheap)
    assert state() == (False, ["gate"])

    board.index_profile("distance")
    assert board.profile_index("distance") == ProfileIndex(2, False, [])
    assert board.shortest_path(WEST, EAST, scenarios=["gate"])[-1].agg_cost == pytest.approx(
        through
    )
    board.remove_marks(old[:1])
    assert state() == (True, [])
    board.refresh_profile("distance")
    assert state() == (False, [])


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE hexdb.marks SET value = 0.1",
        "UPDATE hexdb.marks SET scenario = 'later' WHERE value > 1",
        "DELETE FROM hexdb.marks WHERE value > 1",
        "TRUNCATE hexdb.marks",
    ],
)
def test_any_statement_on_marks_is_noticed(board, tx, edit):
    board.add_marks([MIDDLE], "factor", value=4)
    board.add_marks([MIDDLE], "factor", value=0.5)
    board.index_profile("steps", landmarks=1)
    tx.exec_driver_sql(edit)
    assert board.profile_index("steps").is_stale


def test_roads_leave_it_in_use_and_the_ground_as_it_was(board):
    ends = BOARD.center(WEST), BOARD.center(EAST)
    board.add_wall(WALL)
    board.index_profile("distance", landmarks=2)
    board.add_road("LINESTRING(-12 0, 12 0)", profile="distance", cost_per_m=0.1)
    assert not board.profile_index("distance").is_stale
    indexed = board.travel(*ends).cost
    board.drop_profile_index("distance")
    assert indexed == board.travel(*ends).cost


def test_it_is_made_again_with_the_costs(load, tx):
    session = open_map(load, tx, "plane in feet")
    stored, tables = hexdb.connect(tx).map(session.name), Tables(session)
    mud = np.full(len(tables.cells), 9.0)
    stored.ingest("mud", tables.cells, values=mud)
    stored.create_profile("own", "to_cell.mud")
    stored.create_profile("twice", "2", base="own")
    stored.index_profile("own", landmarks=2)
    stored.index_profile("twice", landmarks=2)

    mud[::2] = 1
    stored.ingest("mud", tables.cells, values=mud)
    assert_bounds_hold(session, tables, mud[tables.head], "own")
    stored.create_profile("own", "0.1", replace=True)
    assert_bounds_hold(session, tables, np.full(len(tables.head), 0.2), "twice")
    assert stored.profile_index("twice") == ProfileIndex(2, False, [])

    stored.drop_profile("twice")
    stored.drop_profile_index("own")
    assert session.rows("TABLE hexdb.landmark_blocks") == []


@pytest.mark.filterwarnings("ignore:Searches will do without")
def test_costs_are_computed_even_if_the_index_cannot_be(board):
    board.create_profile("own", "1")
    board.index_profile("own", landmarks=1)
    (edge, *_) = BOARD.cell_edges(EAST)
    board.add_marks([edge], "door", scenario="faulty")
    cost = f"1 / (edge.id <> {edge})::int"
    board.create_profile("own", cost, passable=f"edge.id <> {edge}", replace=True)
    assert board.profile_index("own").is_stale
    assert board.shortest_path(WEST, MIDDLE, profile="own")[-1].agg_cost == 9


def test_a_profile_with_no_open_step(board):
    board.create_profile("shut", "1", passable="false")
    board.index_profile("shut")
    assert not board.profile_index("shut").is_stale
    assert board.shortest_path(WEST, EAST, profile="shut") == []


def test_refusals(board, tx):
    with pytest.raises(NotFoundError, match="no profile"):
        board.index_profile("nobody")
    with pytest.raises(NotFoundError, match="has no index"):
        board.drop_profile_index("ship")
    with pytest.raises(InputError, match="65 landmarks"):
        board.index_profile("ship", landmarks=65)
    tx.exec_driver_sql("UPDATE hexdb.maps SET cell_count = 20000001")
    with pytest.raises(InputError, match=r"20,000,001 cells.*20 million"):
        board.index_profile("ship")


def test_damage_is_reported(board, tx):
    board.index_profile("distance", landmarks=2)
    tx.exec_driver_sql(
        "UPDATE hexdb.landmark_blocks SET distances = '{1}' WHERE (block, landmark) = (%s, 1)",
        (WEST >> 11,),
    )
    problem = tx.exec_driver_sql("SELECT hexdb._check_graph(%s)", (board.name,)).scalar_one()
    assert "The index of profile 'distance' is damaged" in problem
    with pytest.raises(HexdbError, match="damaged"):
        board.shortest_path(WEST, EAST)


class TestBesideOtherWork:
    @pytest.fixture
    def world(self, db):
        yield db.load("indexed", hexdb.Grid(frequency=5), elevation=hills)
        db.drop("indexed")

    @pytest.fixture
    def earlier(self, url, world):
        """A transaction whose snapshot is taken by its first statement."""
        with psycopg.connect(url) as connection:
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            yield connection
            connection.rollback()

    def test_a_new_load_makes_it_again_and_old_snapshots_keep_theirs(
        self, url, db, tx, world, earlier
    ):
        paths = (
            "SELECT array_agg((SELECT sum(cost) FROM hexdb.shortest_path('indexed', a, b,"
            " 'walk'))) FROM unnest(%s::bigint[], %s::bigint[]) pair (a, b)"
        )
        pairs = np.random.default_rng(0).choice(world.grid.cells(), (2, 30)).tolist()
        before = query(url, paths, *pairs)[0][0]
        world.index_profile("walk", landmarks=3)
        earlier.execute("SELECT 1")
        world = db.load("indexed", world.grid, elevation=lambda x, y: 5 + 0 * x, replace=True)

        after = earlier.execute(paths, pairs).fetchone()[0]
        np.testing.assert_allclose(np.array(after, float), np.array(before, float), 1e-9)
        assert world.profile_index("walk") == ProfileIndex(3, False, [])
        session = Session(tx, "indexed")
        tables = Tables(session)
        assert_bounds_hold(session, tables, tables.built_in("walk")[0] * (1 + 1e-6), "walk")
        tx.rollback()

    @pytest.mark.parametrize(
        "edit",
        [
            "DELETE FROM hexdb.marks WHERE map = 'indexed'",
            "UPDATE hexdb.marks SET value = 0.5 WHERE map = 'indexed'",
            "SELECT hexdb.add_door('indexed', 'POINT(0 0)')",
        ],
    )
    def test_a_snapshot_from_before_it_cannot_undercut_it_unseen(self, world, earlier, edit):
        world.add_marks([world.cell_at(0, 0)], "factor", value=3)
        earlier.execute("SELECT 1")
        world.index_profile("ship", landmarks=1)
        with pytest.raises(psycopg.errors.SerializationFailure):
            earlier.execute(edit)

    def test_it_waits_for_a_deletion_that_is_under_way(self, url, world):
        world.block([world.cell_at(0, 0)])
        with psycopg.connect(url) as editor:
            editor.execute("DELETE FROM hexdb.marks WHERE map = 'indexed'")
            with pytest.raises(psycopg.errors.LockNotAvailable):
                query(url, "SET lock_timeout = 50; SELECT hexdb.index_profile('indexed', 'ship')")

    def test_it_is_not_defined_from_an_old_snapshot(self, earlier):
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="READ COMMITTED"):
            earlier.execute("SELECT hexdb.index_profile('indexed', 'ship')")
