"""Roads as they are stored, and as a search reads them."""

import numpy as np
import pytest
import shapely
from pyproj import Geod, Transformer
from sqlalchemy.orm import Session as OrmSession

import hexdb
from hexdb import Grid, orm
from tests.sql.searching import MAPS, Session, open_map

WGS84 = Geod(ellps="WGS84")
PIECES = """
SELECT block, p.* FROM hexdb._open_graph(%s, %s, %s) g, unnest(hexdb._block_ids(g)) block,
    hexdb._road_pieces(g, block) p
"""


@pytest.fixture
def globe(load, tx):
    return Session(tx, load(Grid(frequency=20)).name)


@pytest.fixture
def board(load, tx):
    return open_map(load, tx, "board")


def add(session, wkt, profile="walk", **named):
    named = named if {"speed_kmh", "cost_per_m"} & set(named) else named | {"speed_kmh": 36}
    return [row[0] for row in session.call("add_road", wkt, profile, **named)]


def pieces(session, profile="walk", scenarios=None):
    """Each piece once, after checking that the blocks of both its ends hold it."""
    blocks = {}
    for block, *piece in (rows := session.rows(PIECES, session.name, profile, scenarios)):
        blocks.setdefault(tuple(piece), []).append(block)
    for row in rows:
        assert sorted(blocks[row[1:]]) == sorted({row.a_cell >> 11, row.b_cell >> 11})
        assert max(row.a_key, row.b_key) < -(2**40)
    return [row for row in rows if row.block == row.a_cell >> 11]


def lengths_m(session, found):
    (g,) = session.rows("SELECT scale_m, is_plane FROM hexdb._bare_graph(%s)", session.name)
    chords = np.array([np.linalg.norm(np.subtract(p[7:10], p[13:16])) for p in found])
    return g.scale_m * (chords if g.is_plane else 2 * np.arcsin(chords / 2))


def in_order(found):
    """The pieces of one unbroken road that does not meet itself."""
    after = {piece.a_key: piece for piece in found}
    (key,) = set(after) - {piece.b_key for piece in found}
    chain = []
    while key in after:
        chain.append(after[key])
        key = chain[-1].b_key
    assert len(chain) == len(found)
    return chain


def rate(session, scenarios=None):
    query = "SELECT hexdb._road_rate(hexdb._open_graph(%s, 'walk', %s))"
    return session.rows(query, session.name, scenarios)[0][0]


@pytest.mark.parametrize("name", MAPS)
def test_pieces_are_short_and_lie_in_their_cells(load, tx, name):
    session, (grid, _) = open_map(load, tx, name), MAPS[name]
    query = "SELECT id, ST_X(center), ST_Y(center) FROM hexdb._cell_ids(%s) id,"
    query += " hexdb.center(%s, id) ORDER BY id"
    stops = np.random.default_rng(1).permutation(session.rows(query, *[session.name] * 2))[:6]
    for cell, x, y in stops:
        add(session, shapely.LineString([(x, y), (0.9 * x + 0.1 * stops[0, 1], y / 1.0001)]).wkt)
        assert any(piece.a_cell == cell for piece in pieces(session))
    assert lengths_m(session, pieces(session)).max() <= grid.spacing_m / 2


@pytest.mark.parametrize(
    ("wkt", "places"),
    [
        ("LINESTRING(0 0, 20 30, 40 -10)", [(0, 0), (20, 30), (40, -10)]),
        ("LINESTRING Z (-60 66 5, 60 66 9)", [(-60, 66), (60, 66)]),
        ("LINESTRING(170 10, -170 20)", [(170, 10), (190, 20)]),
        ("LINESTRING(190 20, 170 10)", [(190, 20), (170, 10)]),
        ("LINESTRING(300 5, 340 5)", [(300, 5), (340, 5)]),
        ("MULTILINESTRING((170 10, 180 15), (-180 15, -170 20))", [(170, 10), (190, 20)]),
        ("LINESTRING(10 80, 10 90, 120 90, 120 80)", [(10, 80), (10, 90), (120, 90), (120, 80)]),
        ("SRID=4269;LINESTRING(-175 51, 175 52)", [(-175, 51), (-185, 52)]),
    ],
)
def test_a_road_keeps_its_length_its_direction_and_its_ends(globe, wkt, places):
    assert len(add(globe, wkt, access="ends")) == 1
    chain = in_order(pieces(globe))
    true_m = WGS84.geometry_length(shapely.LineString(places).segmentize(0.1))
    assert lengths_m(globe, chain).sum() == pytest.approx(true_m, rel=2e-3)
    ends = [Grid(frequency=20).cell_at(*places[at]) for at in (0, -1)]
    assert [chain[0].a_cell, chain[-1].b_cell] == ends
    is_access = [piece.a_is_access for piece in chain] + [chain[-1].b_is_access]
    assert is_access == [True, *[False] * (len(chain) - 1), True]

    query = "SELECT ST_AsBinary(geom), ST_SRID(geom) FROM hexdb.roads"
    ((stored, srid),) = globe.rows(query)
    assert srid == 4326
    assert shapely.box(-180, -90, 180, 90).covers(shapely.from_wkb(bytes(stored)))
    globe.rows("UPDATE hexdb.roads SET label = 'again'")
    assert lengths_m(globe, in_order(pieces(globe))).sum() == pytest.approx(true_m, rel=2e-3)


@pytest.mark.parametrize("aside", [0, 1, 200_000])
def test_a_projected_road_runs_straight_past_a_pole(globe, aside):
    line = shapely.LineString([(aside, -1e6), (aside, 1e6)])
    add(globe, f"SRID=3031;{line.wkt}")
    to_degrees = Transformer.from_crs(3031, 4326, always_xy=True).transform
    true_m = WGS84.line_length(*to_degrees(*line.segmentize(1e4).xy))
    assert lengths_m(globe, in_order(pieces(globe))).sum() == pytest.approx(true_m, rel=2e-3)


def test_roads_join_at_shared_vertices_and_not_where_they_only_cross(globe):
    def keys(wkt):
        (road,) = add(globe, wkt)
        return {key for p in pieces(globe) if p.road == road for key in (p.a_key, p.b_key)}

    across = keys("LINESTRING(-8 0, 8 0, 9 9)")
    assert not across & keys("LINESTRING(0 -8, 0 8)")
    assert len(across & keys("LINESTRING(8 -9, 8 0, 20 0)")) == 1
    assert len(keys("LINESTRING(170 3, 180 3)") & keys("LINESTRING(-170 3, -180 3)")) == 1
    assert len(keys("LINESTRING(0 80, 0 90)") & keys("LINESTRING(77 80, 77 90)")) == 1


@pytest.mark.parametrize("far", [100, 100_000])
def test_only_what_lies_on_the_map_is_kept(board, far):
    add(board, f"LINESTRING(0 {-far}, 0 {far})")
    width = 29 * np.sqrt(3)
    assert width - np.sqrt(3) < lengths_m(board, in_order(pieces(board))).sum() <= width
    with pytest.warns(hexdb.HexdbWarning, match="Left out 1 of 2 roads"):
        assert len(add(board, f"MULTILINESTRING((0 0, 1 1), ({far} 0, {far} 9))")) == 1
    assert len(board.rows("SELECT id FROM hexdb.roads")) == 2


def test_a_search_reads_the_roads_of_its_profile_and_scenarios(board):
    assert rate(board) is None
    (always,) = add(board, "LINESTRING(0 0, 5 0)", one_way=True)
    (in_winter,) = add(board, "LINESTRING(0 1, 5 1)", speed_kmh=72, scenario="winter")
    add(board, "LINESTRING(0 2, 5 2)", "distance", cost_per_m=0.001)
    assert {p[1:5] for p in pieces(board)} == {(always, 0.1, True, True)}
    assert {p[1:5] for p in pieces(board, scenarios=["winter", "war"])} == {
        (always, 0.1, True, True),
        (in_winter, 0.05, False, False),
    }
    assert (rate(board), rate(board, ["war"]), rate(board, ["winter"])) == (0.1, 0.1, 0.05)


def test_edits_of_the_table_count_at_once(board):
    (wall, *_), (road,) = board.call("add_wall", "POINT(0 1)"), add(board, "LINESTRING(0 0, 5 0)")
    assert wall[0] < road < board.call("add_door", "POINT(0 1)")[0][0]
    for change, speed, cost in [("speed_kmh = 72", 72, 0.05), ("cost_per_m = 2", None, 2)]:
        changed = board.rows(f"UPDATE hexdb.roads SET {change} RETURNING speed_kmh")
        assert (changed, {piece.cost_per_m for piece in pieces(board)}) == ([(speed,)], {cost})
    board.rows("UPDATE hexdb.roads SET geom = 'LINESTRING(0 0, 0 9)'")
    assert lengths_m(board, pieces(board)).sum() == pytest.approx(9)
    for removal in "DELETE FROM", "TRUNCATE":
        add(board, "LINESTRING(0 0, 5 0)")
        board.rows(f"{removal} hexdb.roads")
        assert (pieces(board), rate(board)) == ([], None)


def test_a_speed_follows_the_unit_of_its_profile(board):
    board.call("create_profile", "bus", "edge.distance_m", unit="s")
    add(board, "LINESTRING(0 0, 5 0)", "bus", speed_kmh=60)
    for unit, expected in [("min", 1 / 1000), ("h", 1 / 60_000), ("m", 1), ("s", 0.06)]:
        board.call("create_profile", "bus", "edge.distance_m", replace=True, unit=unit)
        assert pieces(board, "bus")[0].cost_per_m == pytest.approx(expected)
    with pytest.raises(hexdb.InputError, match="speed means nothing to profile 'bus'"):
        board.call("create_profile", "bus", "1", replace=True, unit="euro")
    with pytest.raises(hexdb.ConflictError, match="has roads of its own"):
        board.call("drop_profile", "bus")


@pytest.mark.parametrize(
    ("wkt", "options", "message"),
    [
        ("LINESTRING(0 0, 5 0)", {"speed_kmh": None}, "needs a speed or a rate"),
        ("LINESTRING(0 0, 5 0)", {"speed_kmh": 5, "cost_per_m": 5}, "not both"),
        ("LINESTRING(0 0, 5 0)", {"profile": "steps"}, "means nothing"),
        ("LINESTRING(0 0, 5 0)", {"access": "never"}, "anywhere, ends"),
        ("LINESTRING(0 0, 5 0)", {"scenario": ""}, "cannot be empty"),
        *[("LINESTRING(0 0, 5 0)", {"speed_kmh": v}, "speed of") for v in (0, -1, np.nan, 1e300)],
        *[("LINESTRING(0 0, 5 0)", {"cost_per_m": v}, "cost") for v in (-1, np.nan, 1e-200, 1e200)],
        (None, {}, "NULL or empty"),
        ("LINESTRING EMPTY", {}, "NULL or empty"),
        ("POINT(0 0)", {}, "not a POINT"),
        ("POLYGON((0 0, 1 1, 1 0, 0 0))", {}, "not a POLYGON"),
        ("LINESTRING(1 1, 1 1)", {}, "have no length"),
        ("LINESTRING(0 0, 40 100)", {}, "Latitude 100"),
        ("LINESTRING(0 0, NaN 1, 2 2)", {}, "not a finite number"),
        ("LINESTRING(1e17 0, 1e17 1)", {}, "1e.17"),
        ("SRID=3857;LINESTRING(0 0, 1e17 0)", {}, "is no place"),
    ],
)
def test_what_is_no_road_is_refused_with_a_remedy(globe, wkt, options, message):
    with pytest.raises(hexdb.InputError, match=message) as refusal:
        add(globe, wkt, **options)
    assert refusal.value.hint
    assert not globe.rows("SELECT id FROM hexdb.roads")


def test_roads_stay_through_new_terrain_and_go_with_their_map(db, sql):
    db.load("paved", Grid(frequency=3), progress=False)
    sql("SELECT hexdb.add_road('paved', 'LINESTRING(0 0, 50 0)', 'walk', 50)")
    count = "SELECT count(*) FROM hexdb.road_pieces WHERE map = 'paved'"
    before = sql(count)
    db.load("paved", Grid(frequency=3), elevation=np.hypot, replace=True, progress=False)
    with pytest.raises(hexdb.ConflictError, match="1 road"):
        db.load("paved", Grid(frequency=4), replace=True, progress=False)
    assert sql(count) == before != [(0,)]
    db.drop("paved")
    assert sql(count) == [(0,)]


def test_the_orm_adds_roads(board, tx):
    with OrmSession(tx) as session:
        road = orm.Road(map=board.name, profile="walk", geom="LINESTRING(0 0, 5 0)", speed_kmh=36)
        session.add(road)
        assert session.get(orm.Map, board.name).roads == [road]
        assert (road.cost_per_m, road.one_way, road.access) == (0.1, False, "anywhere")
        assert {piece.road for piece in pieces(board)} == {road.id}
