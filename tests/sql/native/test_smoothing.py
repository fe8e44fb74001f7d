"""The smoothing kernel in C: the same line as in PL/pgSQL, and calm about any input."""

import numpy as np
import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

import hexdb
from tests.voyages import editable, every_grid, load_grid, pairs, scatter

KERNEL = """
    SELECT hexdb._smooth_kernel(
        %(map)s::{type}, hexdb._open_graph(%(map)s, %(profile)s, NULL), %(cells)s::bigint[],
        %(ends)s::float8[], %(clearance)s::float8, %(odd)s::bigint[], %(sides)s::integer)
"""
REFUSALS = psycopg.errors.InvalidParameterValue, psycopg.errors.DataCorrupted


def arguments_for(stored, places, profile="distance"):
    grid = stored.grid
    odd = [] if grid.is_plane else grid.odd_cells().tolist()
    return {
        "map": stored.name,
        "profile": profile,
        "cells": stored.route(*places, profile=profile).cells,
        "ends": grid.surface.from_coordinates(*np.transpose(places)).T.ravel().tolist(),
        "clearance": 0.1,
        "odd": odd,
        "sides": grid.sides(odd[0]) if odd else 6,
    }


def smooth(tx, arguments, type="text"):
    """The map's type picks the kernel: text for C, varchar for PL/pgSQL."""
    with tx.begin_nested():
        return tx.exec_driver_sql(KERNEL.format(type=type), arguments).scalar()


def outcome(tx, arguments):
    try:
        bends = smooth(tx, arguments)
    except DBAPIError as error:
        if not isinstance(error.orig, REFUSALS):
            raise
        return "refused"
    assert bends is None or (len(bends) >= 6 and len(bends) % 3 == 0)
    return "answered"


@pytest.fixture
def globe(load, tx):
    return editable(tx, load(hexdb.Grid(frequency=9)))


@pytest.fixture
def sound(globe):
    return arguments_for(globe, [(10.0, 50.0), (120.0, -20.0)])


@every_grid
def test_both_kernels_give_the_same_line(load, tx, grid):
    stored = editable(tx, load_grid(load, grid))
    scatter(stored, seed=4)
    for n, places in enumerate(pairs(grid, 4, seed=5)):
        arguments = arguments_for(stored, places, ["distance", "steps"][n // 2])
        if n % 2:
            arguments["ends"] = None
        assert smooth(tx, arguments) == pytest.approx(smooth(tx, arguments, "varchar"))


def test_and_on_real_terrain(earth, tx):
    arguments = arguments_for(earth, [(-3.7, 40.4), (30.5, 50.4)], "walk")
    assert smooth(tx, arguments) == pytest.approx(smooth(tx, arguments, "varchar"))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (
            "cells",
            [[], [8], [0, -8], [2**63 - 8, 8], [None, 8], "{{8,16},{24,32}}", "[3:4]={8,16}"],
        ),
        ("ends", [[], [1.0] * 5, [1.0] * 7, [None, *[1.0] * 5], [np.nan] * 6, [np.inf] * 6]),
        ("clearance", [-1, 2, np.nan]),
        ("odd", [[None, 8]]),
        ("sides", [-1, 0, 2, 7, 2**31 - 1]),
    ],
)
def test_bad_arguments_are_refused(tx, sound, name, values):
    assert {outcome(tx, sound | {name: value}) for value in values} == {"refused"}


def test_null_gives_null(tx, sound):
    for name in "cells", "clearance", "odd", "sides":
        assert smooth(tx, sound | {name: None}) is None


def test_cells_that_make_no_path_are_refused(tx, sound):
    assert outcome(tx, sound | {"cells": sound["cells"][::2]}) == "refused"


def test_senseless_arguments_are_answered(tx, sound):
    random, cells = np.random.default_rng(0), sound["cells"]
    for _ in range(60):
        senseless = {
            "cells": cells + cells[-2 : random.integers(len(cells)) : -1],
            "ends": (random.normal(size=6) * random.choice([0, 1e-300, 1, 1e300], 6)).tolist(),
            "clearance": random.uniform(),
            "odd": random.choice(cells, 4).tolist(),
            "sides": int(random.integers(3, 7)),
        }
        assert outcome(tx, sound | senseless) == "answered"


@pytest.mark.parametrize(
    ("table", "column", "values"),
    [
        ("graph_blocks", "xyz", [0, 1e308, -1, "NaN"]),
        ("graph_blocks", "neighbors", [0, 1, 7, 80, -1, 32767]),
        ("graph_blocks", "ids", [0, 8, 2048, 2**62]),
        pytest.param(
            "cost_blocks", "costs", [0, 1e308, -1, "NaN", "Infinity"], marks=pytest.mark.tables
        ),
    ],
)
def test_damaged_blocks_are_answered_or_refused(tx, globe, sound, table, column, values):
    random, outcomes = np.random.default_rng(1), set()
    for _ in range(40):
        with tx.begin_nested() as damage:
            tx.exec_driver_sql(
                f"UPDATE hexdb.{table} b"
                f" SET {column}[1 + %s %% coalesce(cardinality(b.{column}), 1)] = %s"
                " FROM hexdb.graph_blocks s WHERE s.build = (hexdb._map(%s)).build AND s.block = %s"
                " AND b.build = s.build AND b.block IN (s.block, s.links_of)",
                (
                    int(random.integers(1000)),
                    str(values[random.integers(len(values))]),
                    globe.name,
                    int(random.choice(sound["cells"])) >> 11,
                ),
            )
            outcomes.add(outcome(tx, sound))
            damage.rollback()
    assert outcomes == {"answered", "refused"}
