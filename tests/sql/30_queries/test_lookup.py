"""cell_at: the same cell as in Python, in every form."""

import numpy as np
import pyproj
import pytest
import shapely
from psycopg.errors import InvalidParameterValue, UndefinedObject

import hexdb
from hexdb import Grid
from tests.sql.grids import (
    BOARD,
    FINEST,
    IN_FEET,
    MARS,
    RECURSIVE,
    board,
    each,
    europe,
    hard_points,
    literal,
    random_points,
    solids,
)

BOTH_FORMS = pytest.mark.parametrize("where", ["'earth'", "hexdb.make_grid(64)"])
ZURICH = Grid(64).cell_at(8.54, 47.37)


@pytest.mark.parametrize(
    "grid", [*solids(1, 2, 5, 170, FINEST - 1, FINEST), MARS, BOARD, IN_FEET], ids=repr
)
def test_by_grid(sql, grid):
    x, y = hard_points(grid)
    found = each(sql, f"hexdb.cell_at({literal(grid)}, x, y)", x=x, y=y)
    assert found == grid.cell_at(x, y).tolist()


@pytest.mark.parametrize("frequency", [2, 3, 9, 170, FINEST])
def test_the_shortcut_is_right_whenever_it_answers(sql, frequency):
    grid = Grid(frequency)
    x, y = np.hstack([random_points(grid, 3000), hard_points(grid)])
    found = np.array(each(sql, f"coalesce(hexdb._quick_cell_at({frequency}, x, y), 0)", x=x, y=y))
    assert np.array_equal(found[found != 0], grid.cell_at(x, y)[found != 0])
    assert (found[:3000] != 0).mean() > 0.9 * (1 - 1 / frequency) ** 2


@pytest.mark.parametrize("grid", [*solids(3), MARS], ids=repr)
def test_by_map(sql, load, grid):
    x, y = hard_points(grid)
    for place in "x, y", "ST_Point(x, y, 4326)":
        found = each(sql, f"hexdb.cell_at('{load(grid).name}', {place})", x=x, y=y)
        assert found == grid.cell_at(x, y).tolist()


@pytest.mark.parametrize("grid", RECURSIVE, ids=repr)
@pytest.mark.tables
def test_recursive_projections_agree_to_within_their_polygons(load, grid):
    x, y = hard_points(grid)
    found, true = load(grid).cell_at(x, y), grid.cell_at(x, y)
    assert (found[:100] == true[:100]).mean() > 0.97
    assert found.all()
    # Where they differ, the true cell's polygon is within its tolerance of the point.
    points = shapely.points(x, y)
    off_side = (found != true) & (np.abs(x) < 180) & (np.abs(y) < 70)
    gaps = shapely.distance(grid.boundary(true[off_side]), points[off_side])
    assert (gaps < 0.003 * np.degrees(grid.spacing_m / grid.radius_m)).all()
    assert shapely.dwithin(grid.boundary(found), points, 1e-9)[np.abs(x) < 180].all()


@pytest.mark.parametrize("grid", RECURSIVE, ids=repr)
def test_packed_recursive_projections_locate_as_python_does(sql, load, grid):
    x, y = hard_points(grid)[:, ::4]
    cell = f"hexdb.cell_at('{load(grid, storage='packed').name}', x, y)"
    assert each(sql, cell, x=x, y=y) == grid.cell_at(x, y).tolist()


def test_a_recursive_grid_needs_its_map(sql, load):
    with pytest.raises(InvalidParameterValue, match="needs a loaded map"):
        sql("SELECT hexdb.cell_at(hexdb.grid_of(%s), 1, 2)", load(RECURSIVE[0]).name)


def test_outside_a_region_is_null(sql, load):
    stored = europe(load)
    x, y = np.random.default_rng(0).uniform((-20, 25), (40, 70), (2000, 2)).T
    kept = [row.id for row in sql(f"SELECT id FROM hexdb_maps.{stored.name}_cells")]
    true = stored.grid.cell_at(x, y)
    assert 0.2 < np.isin(true, kept).mean() < 0.8
    expected = [cell if cell in kept else None for cell in true.tolist()]
    assert each(sql, f"hexdb.cell_at('{stored.name}', x, y)", x=x, y=y) == expected


@pytest.mark.parametrize("function", ["cell_at", "edge_at", "corner_at", "part_at"])
def test_a_longitude_may_run_on_for_a_hundred_turns(sql, load, function):
    for stored in europe(load), load(RECURSIVE[0]):
        call = f"SELECT hexdb.{function}('{stored.name}', %s::float8, 47)"
        assert sql(call, 8 - 35_640) == sql(call, 8) != [(None,)]
        with pytest.raises(InvalidParameterValue, match=r"Longitude 1e\+17 is outside"):
            sql(call, 1e17)
        with pytest.raises(InvalidParameterValue, match="no place in SRID 3857"):
            sql(f"SELECT hexdb.{function}('{stored.name}', ST_Point(1e17, 0, 3857))")


@pytest.mark.parametrize("srid", [4269, 4267, 5070])
def test_datums_whose_shift_grids_the_server_lacks(sql, srid):
    x, y = pyproj.Transformer.from_crs(4326, srid, always_xy=True).transform(-120, 42)
    found = sql("SELECT hexdb.cell_at(hexdb.make_grid(100), ST_Point(%s, %s, %s))", x, y, srid)
    assert found == [(Grid(100).cell_at(-120, 42),)]


def test_far_from_a_board(sql, load):
    x = [0.1, 100, 2e7, 1e300]
    found = each(sql, f"hexdb.cell_at('{board(load).name}', x, 0)", x=x)
    assert found == [BOARD.cell_at(0, 0), None, None, None]
    with pytest.raises(InvalidParameterValue, match="from the plane's origin"):
        sql(f"SELECT hexdb.cell_at({literal(BOARD)}, 1e300, 0)")


@BOTH_FORMS
@pytest.mark.parametrize(
    "place",
    [
        "368.54, 47.37",
        "ST_Point(8.54, 47.37)",
        "'SRID=4326;POINT ZM (8.54 47.37 400 1)'::geometry",
        "'SRID=4326;MULTIPOINT (8.54 47.37)'::geometry",
        "ST_Point(950668, 6002678, 3857)",
        "ST_Point(2683200, 1247200, 2056)",
    ],
)
def test_ways_to_give_a_point(sql, earth, where, place):
    assert sql(f"SELECT hexdb.cell_at({where}, {place})") == [(ZURICH,)]


@BOTH_FORMS
@pytest.mark.parametrize("place", ["NULL, 1", "1, NULL", "NULL", "'POINT EMPTY'"])
def test_nothing_gives_null(sql, earth, where, place):
    assert sql(f"SELECT hexdb.cell_at({where}, {place})") == [(None,)]


@BOTH_FORMS
@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("21.3, -160", r"Latitude -160 is outside(?s:.*)swapped"),
        ("ST_Point(21.3, -160, 4326)", "swapped"),
        ("ST_Point(950668, 6002678)", "pass a geometry with its SRID"),
        ("'NaN', 0", "not a place"),
        ("0, '-Infinity'", "not a place"),
        ("'LINESTRING (0 0, 1 1)'", "one point, not a LINESTRING"),
    ],
)
def test_impossible_places_are_refused(sql, earth, where, place, words):
    with pytest.raises(InvalidParameterValue, match=words):
        sql(f"SELECT hexdb.cell_at({where}, {place})")


def test_an_unknown_map_is_refused(sql, earth):
    with pytest.raises(UndefinedObject, match="The maps are"):
        sql("SELECT hexdb.cell_at('erth', 0, 0)")


def test_a_plane_in_a_crs_takes_longitude_and_latitude(load):
    stored = load(IN_FEET, region=hexdb.hexagon(3))
    x, y = np.add(IN_FEET.origin, (900, -700))
    lon, lat = pyproj.Transformer.from_crs(2263, 4326, always_xy=True).transform(x, y)
    point = shapely.set_srid(shapely.Point(lon, lat), 4326)
    assert stored.cell_at(point) == stored.cell_at(x, y) == IN_FEET.cell_at(x, y)
    with pytest.raises(hexdb.InputError, match="nowhere on Earth"):
        board(load).cell_at(point)


def test_axial_coordinates(sql, load, earth):
    name = board(load).name
    q, r = np.mgrid[-12:13, -12:13].reshape(2, -1)
    inside = np.abs([q, r, q + r]).max(axis=0) <= 10
    cells = each(sql, f"coalesce(hexdb.cell_from_axial('{name}', q::int, r::int), 0)", q=q, r=r)
    assert np.array_equal(cells, BOARD.cell_from_axial(q, r) * inside)
    back = each(sql, f"hexdb.axial('{name}', id)::text", id=BOARD.cell_from_axial(q, r))
    assert back == [f"({a},{b})" for a, b in zip(q, r, strict=True)]
    assert sql("SELECT hexdb.cell_from_axial(%s, 2147483647, 2147483647)", name) == [(None,)]
    with pytest.raises(InvalidParameterValue, match="Only a plane"):
        sql("SELECT hexdb.axial('earth', %s)", ZURICH)


def test_an_index_and_a_generated_column_on_the_finest_grid(tx):
    grid, cell = Grid(FINEST), "hexdb.cell_at(hexdb.make_grid(8388608), geom)"
    x, y = random_points(grid, 300)
    tx.exec_driver_sql(
        f"CREATE TEMP TABLE pings (geom geometry, cell bigint GENERATED ALWAYS AS ({cell}) STORED);"
        f"CREATE INDEX by_cell ON pings ({cell}); SET LOCAL enable_seqscan = off"
    )
    tx.exec_driver_sql(
        "INSERT INTO pings SELECT ST_Point(unnest(%s::float8[]), unnest(%s::float8[]), 4326)",
        (x.tolist(), y.tolist()),
    )
    wanted = grid.cell_at(x[7], y[7])
    query = f"SELECT cell FROM pings WHERE {cell} = {wanted}"
    assert "by_cell" in "".join(tx.exec_driver_sql(f"EXPLAIN {query}").scalars())
    assert tx.exec_driver_sql(query).all() == [(wanted,)]
