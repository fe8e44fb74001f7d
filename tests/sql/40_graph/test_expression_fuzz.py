"""Random cost expressions, against PostgreSQL's own reading of the same text."""

import math

import pytest

import hexdb
from hexdb.errors import HexdbError, InputError
from tests.fuzzing import garbled, rounds
from tests.sql.searching import MAPS, Session, ripples

COLUMNS = ["edge.distance_m", "edge.id", "from_cell.sides", "to_cell.id", "to_cell.elevation_m"]
TEXTS = ["edge.id", "to_cell.x", '"edge.id"', '"step.a"', "%s %I", "--", "/*", "é", "; ", "\\", "'"]
MISTAKES = [*"()'\".,;$%\\-*/ e1\n", "--", "/*", "*/", "$$", "::", "edge.", "NULL", "1e308"]

STEPS = """
SELECT from_cell.id, to_cell.id, ({}\n)::float8
FROM hexdb.edges edge, hexdb.cells from_cell, hexdb.cells to_cell
WHERE edge.map = '{map}' AND from_cell.map = '{map}' AND to_cell.map = '{map}'
  AND (from_cell.id, to_cell.id) IN ((edge.cell_a, edge.cell_b), (edge.cell_b, edge.cell_a))
"""


def space(random):
    text = random.choice(TEXTS).replace("/*", "/* */")
    return random.choice(["", "", "", " ", "\n", f"/* {text} */", f"-- {text}\n"])


def column(random):
    spellings = [str, str, str.upper, '"{}"'.format]
    alias, name = (random.choice(spellings)(word) for word in random.choice(COLUMNS).split("."))
    return f"{alias}{random.choice(['.', '.', ' . '])}{name}"


def string(random):
    text = "".join(random.choices(TEXTS, k=2))
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    doubled = text.replace("'", "''")
    return random.choice([f"'{doubled}'", f"E'{escaped}'", f"$${text}$$", f"$a${text}$a$"])


def number(random, depth=3):
    if not depth or random.random() < 0.2:
        choices = [
            column(random),
            column(random),
            f"ascii(md5({string(random)}))",
            "2",
            "0.1",
            "1e3",
        ]
        return space(random) + random.choice(choices) + space(random)
    form = random.choice(
        [
            "{} + {}",
            "({}) * ({})::float8",
            "abs({} - {})",
            "greatest({}, {})",
            "nullif({}, {})",
            "({}) % 7::numeric",
            "CASE WHEN {} > {} THEN {} END",
            "(ARRAY[{}, {}])[2]",
        ]
    )
    return form.format(*(number(random, depth - 1) for _ in range(3)))


def costs_by_postgresql(board, expression):
    statement = STEPS.format(expression, map=board.name).replace("%", "%%")
    try:
        return {(a, b): cost for a, b, cost in board.rows(statement)}
    except HexdbError:
        return None


def costs_by_hexdb(board, expression):
    board.call("create_profile", "mine", expression)
    edges = board.call("pgr_edges", "mine")
    return {(edge.source, edge.target): edge.cost for edge in edges} | {
        (edge.target, edge.source): edge.reverse_cost for edge in edges
    }


def open_steps(costs):
    return {step: cost for step, cost in costs.items() if cost is not None and 0 <= cost < math.inf}


def test_an_expression_gives_postgresqls_answer_or_a_clear_error(load, tx):
    grid, options = MAPS["board"][0], {"region": hexdb.hexagon(1), "elevation": ripples}
    tables = Session(tx, load(grid, **options, storage="tables").name)
    board, accepted = Session(tx, load(grid, **options).name), 0
    tx.rollback()
    for seed, random in rounds(120):
        text, is_garbled = f"abs({number(random)})", seed % 2
        text = garbled(random, text, MISTAKES) if is_garbled else text
        with tx.begin() as attempt:
            expected = costs_by_postgresql(tables, text)
            try:
                found = costs_by_hexdb(board, text)
            except InputError as error:
                found, hint = None, error.hint
            attempt.rollback()
        if found is None:
            assert hint, (seed, text)
            assert is_garbled or expected is None, (seed, text)
        else:
            assert expected is not None, (seed, text)
            assert open_steps(found) == pytest.approx(open_steps(expected)), (seed, text)
            accepted += 1
    assert accepted > 40
