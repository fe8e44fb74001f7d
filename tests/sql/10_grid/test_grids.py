"""Grids as SQL values, and the checks on IDs."""

import re

import numpy as np
import pytest
from psycopg.errors import InvalidParameterValue, UndefinedObject

from hexdb import Grid
from tests.sql.grids import BOARD, FINEST, IN_FEET, MARS, SHAPES, board, each, literal, solids


@pytest.mark.parametrize("shape", SHAPES)
def test_a_spacing_gives_pythons_frequency(sql, shape):
    spacings = np.geomspace(3, 1e8, 200)
    found = each(
        sql, f"(hexdb.make_grid(spacing_m => s, shape => '{shape}')).frequency", s=spacings
    )
    assert found == [Grid(spacing_m=s, shape=shape).frequency for s in spacings]


@pytest.mark.parametrize("grid", [*solids(9), MARS, BOARD, IN_FEET], ids=repr)
def test_spacing(sql, grid):
    assert sql(f"SELECT hexdb._spacing_m({literal(grid)})")[0][0] == pytest.approx(grid.spacing_m)


def test_a_maps_grid_is_the_one_it_was_loaded_with(sql, load):
    for stored in load(MARS), board(load):
        query = f"SELECT hexdb.grid_of(%s) = {literal(stored.grid)} AS same"
        assert sql(query, stored.name) == [(True,)]
    with pytest.raises(UndefinedObject, match="no map named 'erth'"):
        sql("SELECT hexdb.grid_of('erth')")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "either a frequency or a spacing_m"),
        ("8, spacing_m => 1000", "either a frequency or a spacing_m"),
        ("0", "nearest that works is 1"),
        ("8388609", "nearest that works is 8388608"),
        ("spacing_m => 0.01", "nearest that works is 8388608"),
        ("spacing_m => 'NaN'", "spacing_m cannot be NaN"),
        ("8, 'cube'", "no shape named 'cube'"),
        ("8, NULL", "no shape named NULL"),
        ("8, projection => 'mercator'", "no projection named 'mercator'"),
        ("8, projection => 'kinked'", "needs a loaded map"),
        ("8, radius_m => -1", "radius_m cannot be -1"),
        ("8, side => 1", "Only a plane"),
        ("8, 'plane'", "no frequency"),
        ("shape => 'plane'", "either a side or a spacing_m"),
        ("shape => 'plane', side => 0", "side cannot be 0"),
        ("shape => 'plane', side => 1, srid => 4326", "projected CRS"),
        ("shape => 'plane', side => 1, origin_x => 'Infinity'", "not a place"),
    ],
)
def test_impossible_grids_are_refused(sql, arguments, words):
    with pytest.raises(InvalidParameterValue, match=words):
        sql(f"SELECT hexdb.make_grid({arguments})")


@pytest.mark.parametrize(
    "grid", [*solids(1, 5, FINEST - 1, projections=["equal_area"]), BOARD], ids=repr
)
def test_the_nearest_id_is_pythons(sql, grid):
    random = np.random.default_rng(0)
    huge = random.integers(0, 2**62, 600) >> random.integers(0, 60, 600)
    ids = np.concatenate([np.arange(-2, 300), huge, [-(2**63), 2**63 - 1]])
    found = each(sql, f"hexdb._nearest_id({literal(grid)}, id)", id=ids)
    assert found == grid.lattice.nearest_id(ids).tolist()


@pytest.mark.parametrize("function", ["cell_edges", "edge_cells", "corner_cells", "center"])
def test_a_wrong_id_is_refused_with_one_that_works(sql, load, function):
    name, refusals = load(MARS).name, []
    for wrong in -5, 0, 512, 513, 516, 519, 6144, 6145, 2**62:
        try:
            sql(f"SELECT hexdb.{function}(%s, %s)", name, wrong)
        except InvalidParameterValue as error:
            refusals.append(error.diag.message_hint)
    assert len(refusals) >= 5
    for hint in refusals:
        nearest = int(re.fullmatch(r"The nearest \w+ is (\d+)\.", hint)[1])
        assert sql(f"SELECT hexdb.{function}(%s, %s)", name, nearest)[0][0]


@pytest.mark.parametrize(
    ("srid", "message"), [(4269, "cannot lie"), (2263, "not the meter"), (2314, "not the meter")]
)
def test_degrees_and_feet_are_not_taken_for_meters(sql, srid, message):
    with pytest.raises(InvalidParameterValue, match=message):
        sql("SELECT hexdb.make_grid(shape => 'plane', spacing_m => 100, srid => %s)", srid)


@pytest.mark.parametrize(("srid", "unit"), [(2056, None), (2263, 1200 / 3937), (912345, None)])
def test_a_planes_spacing_is_in_meters(sql, srid, unit):
    made = "hexdb.make_grid(shape => 'plane', spacing_m => 100, srid => %s, meters_per_unit => %s)"
    [(side,)] = sql(f"SELECT side FROM {made}", srid, unit)
    assert 3**0.5 * side * (unit or 1) == pytest.approx(100)
