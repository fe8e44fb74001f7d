"""What marks add up to stays true of the marks, whoever edits them and how."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from shapely import LineString

import hexdb
from hexdb.errors import InputError
from tests.sql.ground import FIELD, field

A, B, FAR = (FIELD.cell_at(x, 0) for x in (-350, 350, 690))
WALL = LineString([(20, -300), (30, 400)])


def rows(tx, query):
    return tx.exec_driver_sql(query).all()


def test_repeated_marks_keep_their_meaning_in_one_row(load, tx):
    stored = field(load, tx, 8)
    walls = stored.add_wall(WALL)
    stored.add_marks([B], "factor", value=2)
    size = "SELECT count(*), sum(cardinality(segments)) FROM hexdb.mark_effects"
    once, around = rows(tx, size), stored.travel((-300, 0), (200, 0)).cost
    for _ in range(4):
        stored.add_wall(WALL, label="again")
        stored.add_marks([B], "factor", value=2, label="again")
    assert rows(tx, size) == once
    assert stored.shortest_path(A, B)[-2].cost == pytest.approx(100 * 2**5)
    stored.remove_marks(walls)
    assert stored.travel((-300, 0), (200, 0)).cost == pytest.approx(around, rel=0.021)
    stored.remove_marks(label="again")
    assert stored.travel((-300, 0), (200, 0)).cost == pytest.approx(500)


@pytest.mark.parametrize("values", [[1e-200], [1e308], [1e-60, 1e-60], [1e100, 10]])
def test_factors_past_the_limit_are_refused(load, tx, values):
    stored = field(load, tx, 8)
    for value in values[:-1]:
        stored.add_marks([B], "factor", value=value)
    with pytest.raises(InputError, match="1e-100 to 1e100"):
        stored.add_marks([B], "factor", value=values[-1])
    assert stored.route((-350, 0), (350, 0)).status == "ok"


@pytest.mark.parametrize("value", [1e-100, 1e100, 0])
def test_factors_at_the_limit_in_many_scenarios_still_answer(load, tx, value):
    stored = field(load, tx, 8)
    scenarios = list("abcde")
    for scenario in scenarios:
        stored.add_marks([B], "factor", value=value, scenario=scenario)
    for search in stored.route, stored.travel:
        assert search((-350, 0), (350, 0), scenarios=scenarios).status == "ok"


def test_a_distant_door_that_is_cheap_is_found(load, tx):
    stored = field(load, tx, 8)
    on_rim = "abs(ST_Y(to_cell.center)) > 250"
    cost = f"edge.distance_m * CASE WHEN {on_rim} THEN 0.001 ELSE 1 END"
    stored.create_profile("tunnel", cost, passable=f"NOT {on_rim}")
    stored.add_door([(-610, 200), (-610, 350), (610, 350), (610, 200)])
    ends = FIELD.cell_at(-610, 150), FIELD.cell_at(610, 150)
    for _ in range(2):
        (exact,) = (r.cost for r in stored.reach(ends[:1], profile="tunnel") if r.cell == ends[1])
        assert stored.shortest_path(*ends, profile="tunnel")[-1].agg_cost == pytest.approx(exact)
        assert exact < 400
        stored.refresh_profile("tunnel")


def test_any_statement_on_marks_is_followed(load, tx):
    stored = field(load, tx, 8)
    first, *_ = stored.add_wall(WALL)
    stored.block([FAR])
    for statement in (
        f"UPDATE hexdb.marks SET part = {FIELD.cell_edges(A)[0]} WHERE id = {first}",
        "UPDATE hexdb.marks SET scenario = 'flood' WHERE mod(id, 2) = 0",
        "UPDATE hexdb.marks SET kind = 'door' WHERE kind = 'wall' AND mod(id, 3) = 0",
        "DELETE FROM hexdb.marks WHERE mod(id, 5) = 0",
    ):
        tx.exec_driver_sql(statement)
        assert rows(tx, f"SELECT hexdb._check_effects('{stored.name}')") == []
    assert rows(tx, f"SELECT FROM hexdb.wall_lines WHERE mark = {first}") == []
    tx.exec_driver_sql("DELETE FROM hexdb.mark_effects WHERE wall IS NOT NULL")
    assert "hexdb init" in rows(tx, f"SELECT hexdb._check_effects('{stored.name}')")[0][0]
    tx.exec_driver_sql("TRUNCATE hexdb.marks")
    assert rows(tx, "TABLE hexdb.mark_effects") == rows(tx, "TABLE hexdb.wall_lines") == []


def test_editors_of_one_cell_miss_none_of_each_others_marks(db, url):
    stored = db.load("contested", FIELD, region=hexdb.hexagon(5), progress=False)

    def edit(_):
        with psycopg.connect(url, autocommit=True) as connection:
            for _ in range(8):
                connection.execute(
                    f"SELECT hexdb.add_marks('contested', '{{{A},{B}}}', 'factor', 2)"
                )

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(edit, range(3)))
    assert stored.shortest_path(A, B)[-2].cost == pytest.approx(100 * 2**24)
    db.drop("contested")
