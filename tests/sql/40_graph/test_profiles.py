"""Creating, refreshing and dropping profiles, and noticing when they are out of date."""

import json
import math
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import psycopg
import pytest
from pyproj import Geod
from sqlalchemy.engine import make_url
from typer.testing import CliRunner

from hexdb import Profile
from hexdb.cli import app
from hexdb.errors import ConflictError, InputError, NotFoundError
from hexdb.grid import hexagon
from tests.databases import as_superuser, other_role, query
from tests.sql.searching import MAPS, Session, open_map, ripples

GRID = MAPS["board"][0]
A, B = GRID.cell_from_axial(0, 0), GRID.cell_from_axial(1, 0)


@pytest.fixture
def board(load, tx):
    return open_map(load, tx, "board")


@pytest.fixture
def own(db):
    """A map whose changes may be committed."""
    yield db.load("own_profiles", GRID, region=hexagon(2), elevation=ripples)
    db.drop("own_profiles")


def stale(session):
    return {row.name for row in session.call("_list_profiles") if row.is_stale}


class TestExpressions:
    @pytest.mark.parametrize(
        ("cost", "expected"),
        [
            ("2", 2),
            ('EDGE . Distance_M * TO_CELL."sides"', 6 * math.sqrt(3)),
            ("3 -- it's not edge.nothing; nor this", 3),
            ("length('edge.id; %s \\')", 13),
            ("ST_X(to_cell.center) - ST_X(from_cell.center) + 10", 11.5),
            ("1 + 0.1234567890123456::float8", 1.1234567890123456),
        ],
    )
    def test_any_immutable_expression_will_do(self, board, cost, expected):
        board.call("create_profile", "mine", cost)
        assert board.cost(A, B, profile="mine") == pytest.approx(expected, rel=1e-14)

    def test_a_layer_may_have_any_name(self, board):
        for layer in "order", "cost", "edge", "x" * 40:
            board.add_layer(layer, "cell", [A, B], [2, 3])
        cost = f"to_cell.order * to_cell.cost * from_cell.edge * from_cell.{'x' * 40}"
        board.call("create_profile", "mine", cost)
        assert board.cost(A, B, profile="mine") == 36

    def test_the_callers_own_functions_are_found_and_kept(self, board):
        board.rows("CREATE SCHEMA fares")
        board.rows("CREATE FUNCTION fares.fare(int) RETURNS int IMMUTABLE RETURN $1 + 1")
        board.rows("SET LOCAL search_path = fares")
        board.call("create_profile", "mine", "fare(to_cell.sides)")
        board.rows("SET LOCAL search_path = ''")
        board.call("refresh_profile", "mine")
        board.call("create_profile", "other", "1")
        assert board.cost(A, B, profile="mine") == 7

    @pytest.mark.parametrize(
        ("cost", "message"),
        [
            ("random()", "not immutable"),
            ("extract(hour FROM now())", "not immutable"),
            ("(SELECT 1)", "subquery"),
            ("sum(edge.distance_m)", "aggregate"),
            ("generate_series(1, 2)", "set-returning"),
            ("to_cell.mud", r'"to_cell.mud" does not exist.*elevation_m'),
            ("distance_m", r"does not exist.*edge\.\{.*distance_m"),
            ("edge.by_land", "its type is not double precision"),
            ("nowhere.f(1)", "nowhere"),
            ("1 +", "syntax error"),
            ("", "syntax error"),
            (None, "NULL"),
            ("1) IS NULL END; DELETE FROM hexdb.maps; SELECT CASE WHEN true THEN (1", "several"),
            ("1) STORED; DELETE FROM hexdb.maps; --", "syntax error"),
            ("1) STORED, ADD x int GENERATED ALWAYS AS (1", "syntax error"),
            ("1) + (2", "syntax error"),
        ],
    )
    def test_anything_else_is_refused(self, board, cost, message):
        with pytest.raises(InputError, match=f"The cost expression.*{message}"):
            board.call("create_profile", "mine", cost)
        assert len(board.call("_list_profiles")) == 4

    def test_passable_is_checked_alike(self, board):
        with pytest.raises(InputError, match=r"passable expression.*type is not boolean"):
            board.call("create_profile", "mine", "1", "edge.distance_m")

    @pytest.mark.parametrize("cost", ["-1", "'NaN'::float8", "'-Infinity'::float8"])
    def test_an_impossible_cost_is_refused_with_its_edge(self, board, cost):
        edge = GRID.edge_between(A, B)
        with pytest.raises(InputError, match=f"to edge {edge}, from cell"):
            board.call("create_profile", "mine", f"CASE edge.id WHEN {edge} THEN {cost} ELSE 1 END")

    def test_cost_is_evaluated_only_where_passable(self, board):
        with pytest.raises(InputError, match=r"'mine' cannot be computed.*square root"):
            board.call("create_profile", "mine", "sqrt(to_cell.elevation_m)")
        board.call("create_profile", "mine", "sqrt(to_cell.elevation_m)", "to_cell.elevation_m > 0")
        assert board.cost(A, B, profile="mine") > 0


class TestBearing:
    @pytest.mark.parametrize("name", ["icosahedron", "octahedron", "board"])
    def test_it_is_the_direction_of_travel(self, load, tx, name):
        stored, grid = open_map(load, tx, name), MAPS[name][0]
        stored.call("create_profile", "mine", "STEP . bearing")
        steps = stored.call("pgr_edges", "mine")
        _, a, b, forth, back = map(np.array, zip(*steps, strict=True))
        (x, y), (to_x, to_y) = grid.center(np.append(a, b)), grid.center(np.append(b, a))
        if name == "board":
            expected = np.degrees(np.arctan2(to_x - x, to_y - y))
        else:
            azimuth = Geod(ellps="WGS84").inv(x, y, to_x, to_y)[0]
            expected = np.where(abs(y) == 90, 90 + y, azimuth)
        bearings = np.append(forth, back)
        assert 0 <= bearings.min() < bearings.max() < 360
        assert abs((bearings - expected + 180) % 360 - 180).max() < 0.1  # a sphere, an ellipsoid

    def test_the_users_own_names_keep_their_meaning(self, board):
        board.add_layer("bearing", "cell", [A, B], [2, 3])
        board.add_layer("step", "cell", [A, B], [5, 7])
        board.rows(
            "CREATE SCHEMA step; CREATE FUNCTION step.bearing() RETURNS int IMMUTABLE RETURN 9"
        )
        cost = "to_cell.bearing * from_cell.step * step.bearing() + step.bearing"
        board.call("create_profile", "mine", cost)
        assert board.cost(A, B, profile="mine") == pytest.approx(3 * 5 * 9 + 60)


class TestBase:
    def test_cost_is_a_factor_and_closed_steps_stay_closed(self, load, tx):
        globe = open_map(load, tx, "icosahedron")
        globe.call("create_profile", "mine", "2.5", "edge.id % 5 <> 0", base="walk")
        expected = {
            row.id: (2.5 * row.cost, 2.5 * row.reverse_cost)
            for row in globe.call("pgr_edges", "walk")
            if row.id % 5
        }
        assert 0 < len(expected) < len(globe.call("pgr_edges", "steps")) * 0.7
        found = {row.id: row[3:] for row in globe.call("pgr_edges", "mine")}
        assert found == {edge: pytest.approx(costs) for edge, costs in expected.items()}
        assert globe.call("_profile", "mine")[0].unit == "s"

    @pytest.mark.parametrize(
        ("cost", "factor"), [("'Infinity'", "0"), ("0", "'Infinity'"), ("NULL", "1"), ("1", "NULL")]
    )
    def test_either_may_close_a_step(self, board, cost, factor):
        board.call("create_profile", "road", cost)
        board.call("create_profile", "mine", factor, base="road")
        assert board.cost(A, B, profile="mine") is None

    def test_a_profile_follows_its_base(self, board):
        board.add_layer("mud", "cell", [B], [5])
        board.call("create_profile", "road", "2", unit="s")
        board.call("create_profile", "slow", "3", base="road")
        board.call("create_profile", "paid", "7", base="road", unit="EUR")
        board.call("create_profile", "road", "to_cell.mud", replace=True, unit="h")
        assert board.cost(A, B, profile="slow") == 15
        assert [board.call("_profile", name)[0].unit for name in ("slow", "paid")] == ["h", "EUR"]
        board.add_layer("mud", "cell", [B], [4])
        assert [board.cost(A, B, profile=name) for name in ("slow", "paid")] == [12, 28]

    @pytest.mark.tables
    def test_a_refresh_takes_in_a_stale_base(self, board):
        board.add_layer("mud", "cell", [B], [5])
        board.call("create_profile", "road", "to_cell.mud")
        board.call("create_profile", "paid", "7", base="road")
        board.rows("UPDATE hexdb.layer_values SET value = 4 WHERE layer = 'mud'")
        assert stale(board) == {"road", "paid"}
        board.call("refresh_profile", "paid")
        assert board.cost(A, B, profile="paid") == 28

    def test_a_base_has_no_base_and_outlives_its_profiles(self, board):
        board.call("create_profile", "road", "2")
        board.call("create_profile", "slow", "3", base="road")
        for name, base in ("other", "slow"), ("road", "road"):
            with pytest.raises(InputError, match="cannot be a base"):
                board.call("create_profile", name, "1", replace=True, base=base)
        with pytest.raises(NotFoundError, match="no profile named 'wlak'"):
            board.call("create_profile", "other", "1", base="wlak")
        with pytest.raises(ConflictError, match="is the base of: slow"):
            board.call("create_profile", "road", "1", replace=True, base="walk")
        with pytest.raises(ConflictError, match="is the base of: slow"):
            board.call("drop_profile", "road")
        board.call("create_profile", "slow", "3", replace=True)
        board.call("drop_profile", "road")
        assert board.cost(A, B, profile="slow") == 3

    @pytest.mark.parametrize("unit", ["", " s", "two\nlines", "x" * 41])
    def test_a_unit_is_a_short_word(self, board, unit):
        with pytest.raises(InputError, match="cannot be a unit"):
            board.call("create_profile", "mine", "1", unit=unit)


class TestLifeCycle:
    def test_a_name_is_replaced_only_when_asked(self, board):
        board.call("create_profile", "mine", "2")
        board.mark(B, "factor", 5, "mine")
        with pytest.raises(ConflictError, match="already has a profile"):
            board.call("create_profile", "mine", "3")
        with pytest.raises(InputError):
            board.call("create_profile", "mine", "-3", replace=True)
        assert board.cost(A, B, profile="mine") == 10
        board.call("create_profile", "mine", "3", replace=True)
        assert board.cost(A, B, profile="mine") == 15

    def test_built_in_and_impossible_names_are_refused(self, board):
        for call in ("create_profile", "ship", "1", "true", True), ("drop_profile", "walk"):
            with pytest.raises(InputError, match="is built in"):
                board.call(*call)
        with pytest.raises(InputError, match="'my_ship'"):
            board.call("create_profile", "My ship", "1")
        for function in "refresh_profile", "drop_profile":
            with pytest.raises(NotFoundError, match="no profile named 'mine'"):
                board.call(function, "mine")

    def test_a_drop_loses_no_marks_and_leaves_no_costs(self, board):
        board.call("create_profile", "mine", "2")
        board.mark(B, "blocked", profile="mine")
        with pytest.raises(ConflictError, match="marks of its own"):
            board.call("drop_profile", "mine")
        board.rows("DELETE FROM hexdb.marks WHERE profile = 'mine'")
        board.call("drop_profile", "mine")
        assert board.rows("SELECT block FROM hexdb.cost_blocks WHERE profile = 'mine'") == []

    def test_a_map_takes_its_profiles_marks_and_blocks_with_it(self, db, sql):
        doomed = db.load("doomed_profiles", GRID, region=hexagon(1))
        ((build,),) = sql("SELECT build FROM hexdb.maps WHERE name = %s", doomed.name)
        doomed.ingest("mud", [B], values=[2])
        doomed.create_profile("muddy", "to_cell.mud")
        doomed.add_marks([B], "blocked", profile="muddy")
        db.drop(doomed.name)
        assert (build,) not in sql("SELECT * FROM hexdb._graph_builds()")
        for table in "profiles", "stale_profiles", "marks":
            assert sql(f"SELECT FROM hexdb.{table} WHERE map = %s", doomed.name) == []

    def test_python_and_the_command_line(self, own, url):
        def run(command, *arguments):
            line = ["profiles", command, own.name, *arguments, "--database", url]
            return CliRunner().invoke(app, line, catch_exceptions=False).stdout

        run("create", "slow", "--cost", "9", "--passable", "edge.by_land")
        own.create_profile("quick", 0.5)
        assert own.shortest_path(A, B, profile="quick")[-1].agg_cost == 0.5
        assert own.profiles()[-1] == ("slow", "9", "edge.by_land", False, False)
        assert json.loads(run("list", "--json")) == [row._asdict() for row in own.profiles()]
        units = [own.profile(row.name).unit for row in own.profiles()]
        assert units == ["m", "m", "steps", "s", None, None]
        run("create", "stroll", "--base", "walk", "--unit", "min")
        assert own.profile("stroll") == Profile("stroll", "1", "true", False, "min", "walk")
        assert "  base:     walk\n  unit:     min\n" in run("list")
        run("drop", "stroll")
        assert "slow\n  cost:     9\n  passable: edge.by_land\n" in run("list")
        assert own.refresh_profile() == []
        assert run("refresh", "slow") == "Refreshed slow.\n"
        own.drop_profile("quick")
        run("drop", "slow")
        assert all(profile.is_built_in for profile in own.profiles())

    @pytest.mark.tables
    def test_a_writer_who_is_not_the_owner(self, own, url):
        other = other_role(url)
        role = make_url(other).username
        try:
            query(url, f"GRANT USAGE ON SCHEMA hexdb TO {role}")
            query(url, f"GRANT SELECT ON ALL TABLES IN SCHEMA hexdb TO {role}")
            query(url, f"GRANT UPDATE ON hexdb.cells TO {role}")
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="Only the owner"):
                query(other, "SELECT hexdb.create_profile(%s, 'mine', '1')", own.name)
            query(other, "UPDATE hexdb.cells SET elevation_m = 5 WHERE map = %s", own.name)
            assert [profile.name for profile in own.profiles() if profile.is_stale] == ["walk"]
        finally:
            query(as_superuser(url), f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.tables
class TestStaleness:
    EVERY = frozenset({"distance", "steps", "ship", "walk", "muddy"})

    @pytest.fixture
    def board(self, board):
        board.add_layer("mud", "cell", [A, B], [2, 3])
        board.add_layer("sand", "cell", [A], [1])
        board.call("create_profile", "muddy", "coalesce(to_cell.mud, 9)")
        return board

    @pytest.mark.parametrize(
        ("statement", "expected"),
        [
            ("UPDATE hexdb.cells{} SET elevation_m = 7 WHERE {} AND id = {A}", {"walk"}),
            ("UPDATE hexdb.cells{} SET elevation_m = NULL WHERE {}", {"walk"}),
            ("UPDATE hexdb.cells{} SET elevation_m = elevation_m WHERE {}", set()),
            ("UPDATE hexdb.cells{} SET land_fraction = 0.5 WHERE {}", set()),
            ("UPDATE hexdb.edges{} SET by_water = true WHERE {}", {"ship"}),
            ("UPDATE hexdb.edges{} SET distance_m = 1 WHERE {}", {"distance", "ship", "walk"}),
            ("DELETE FROM hexdb.edges{} WHERE {} AND cell_a = {A}", EVERY),
            ("DELETE FROM hexdb.cells{} WHERE {} AND id = {A}", EVERY),
            ("DELETE FROM hexdb.cells{} WHERE {} AND false", set()),
            ("TRUNCATE hexdb.edges{} -- {}", EVERY),
        ],
    )
    @pytest.mark.parametrize("on_partition", [False, True])
    def test_a_change_to_the_parts(self, board, statement, expected, on_partition):
        suffix = f"_{board.call('_map')[0].partition}" if on_partition else ""
        board.rows(statement.format(suffix, f"map = '{board.name}'", A=A))
        assert stale(board) == expected
        assert {name for (name,) in board.call("refresh_profile")} == expected
        assert stale(board) == set()

    @pytest.mark.parametrize(
        ("statement", "cost"),
        [
            ("UPDATE hexdb.layer_values SET value = 4 WHERE layer = 'mud'", 4),
            ("DELETE FROM hexdb.layer_values WHERE layer = 'mud'", 9),
            ("INSERT INTO hexdb.layer_values VALUES ('{map}', 'mud', {B}, now(), 5)", 5),
            ("UPDATE hexdb.layers SET latest_time = now() WHERE name = 'mud'", 9),
            ("TRUNCATE hexdb.layer_values", 9),
        ],
    )
    def test_a_change_to_a_layer(self, board, statement, cost):
        board.rows("UPDATE hexdb.layer_values SET value = 8 WHERE layer = 'sand'")
        assert board.cost(A, B, profile="muddy") == 3
        board.rows(statement.format(map=board.name, B=B))
        with pytest.raises(ConflictError, match=rf"refresh_profile\('{board.name}', 'muddy'\)"):
            board.cost(A, B, profile="muddy")
        assert board.cost(A, B, profile="steps") == 1
        board.call("refresh_profile", "muddy")
        assert board.cost(A, B, profile="muddy") == cost

    def test_other_maps_stay_fresh(self, load, tx):
        first, second = open_map(load, tx, "dodecahedron"), open_map(load, tx, "octahedron")
        first.rows("UPDATE hexdb.cells SET elevation_m = 0 WHERE map = %s", first.name)
        assert (stale(first), stale(second)) == ({"walk"}, set())

    def test_shortened_distances_do_not_mislead_the_search(self, board):
        board.rows(
            "UPDATE hexdb.edges SET distance_m = 0.01 WHERE map = %s AND ST_YMin(geom) > 6",
            board.name,
        )
        board.call("refresh_profile")
        west, east = GRID.cell_from_axial(-12, 6), GRID.cell_from_axial(12, -6)
        costs = {row.cell: row.cost for row in board.call("reach", [west])}
        assert board.cost(west, east) == pytest.approx(costs[east])
        assert costs[east] < 20


class TestOtherWork:
    RAISE = "UPDATE hexdb.cells SET elevation_m = 4 WHERE map = 'own_profiles'"

    def test_new_terrain_refreshes_every_profile(self, own, db, sql):
        own.create_profile("high", "to_cell.elevation_m + 1")
        sql(self.RAISE)
        db.load(own.name, GRID, region=hexagon(2), elevation=lambda x, y: x * 0 + 2, replace=True)
        assert own.shortest_path(A, B, profile="high")[-1].agg_cost == 3
        assert sql("SELECT * FROM hexdb._check_graph(%s)", own.name) == []
        assert sql("SELECT * FROM hexdb._graph_builds() EXCEPT SELECT build FROM hexdb.maps") == []

    def test_an_ingest_refreshes_the_profiles_that_read_it(self, own):
        own.ingest("mud", [B], values=[2.0])
        own.create_profile("muddy", "coalesce(to_cell.mud, 9)")
        own.ingest("mud", [B], values=[5.0], time="2024-01-01")
        assert own.shortest_path(A, B, profile="muddy")[-1].agg_cost == 5

    @pytest.mark.tables
    def test_a_change_that_commits_after_a_refresh_still_counts(self, own, url, sql):
        with psycopg.connect(url) as writer:
            writer.execute(self.RAISE)
            own.refresh_profile("walk")
            assert own.shortest_path(A, A, profile="walk")
        with pytest.raises(ConflictError, match="out of date"):
            own.shortest_path(A, A, profile="walk")

    @pytest.mark.tables
    def test_a_new_profile_waits_for_writers(self, own, url):
        with ThreadPoolExecutor() as pool, psycopg.connect(url) as writer:
            writer.execute(self.RAISE)
            creating = pool.submit(own.create_profile, "high", "to_cell.elevation_m + 1")
            assert wait([creating], timeout=0.3).not_done
        creating.result()
        assert own.shortest_path(A, B, profile="high")[-1].agg_cost == 5

    @pytest.mark.tables
    def test_old_snapshots_cannot_slip_past_a_new_profile(self, own, url):
        with psycopg.connect(url) as old:
            old.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            old.execute("SELECT FROM hexdb.profiles")
            own.create_profile("high", "to_cell.elevation_max_m + 1")
            with pytest.raises(psycopg.errors.SerializationFailure):
                old.execute("UPDATE hexdb.cells SET elevation_max_m = 4 WHERE map = %s", [own.name])
            old.rollback()
            with pytest.raises(
                psycopg.errors.ObjectNotInPrerequisiteState, match="REPEATABLE READ"
            ):
                old.execute("SELECT hexdb.create_profile(%s, 'other', '1')", [own.name])

    def test_an_old_snapshot_keeps_its_costs(self, own, engine):
        own.create_profile("mine", "2")
        with engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            old = Session(connection, own.name)
            assert old.cost(A, B, profile="mine") == 2
            own.create_profile("mine", "3", replace=True)
            assert old.cost(A, B, profile="mine") == 2
