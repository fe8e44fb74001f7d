"""Walls, doors and `avoid` over the ground, where each is its own line."""

import numpy as np
import pytest
import shapely
from shapely import LineString, Point
from sqlalchemy.exc import DBAPIError

from hexdb.errors import InputError
from hexdb.grid import Grid
from tests.sql.ground import apart_m, centers, field, opened, polar

RIVER = LineString([(-105.45, 40.08), (-105.45, 40.21)])
TOWN = shapely.box(-105.457, 40.108, -105.443, 40.12)


def town(load, tx):
    return opened(load, tx, Grid(spacing_m=100), region=TOWN)


def length(*points):
    return LineString(points).length


@pytest.mark.parametrize("turn", [17, 44, 90])
def test_the_way_round_a_wall_is_two_straight_pieces(load, tx, turn):
    stored = field(load, tx, 26)
    tip = polar(3 * turn, 40)
    stored.add_wall(LineString([tip, tip + polar(turn - 90, 4000)]))
    start, end = polar(turn + 215, 1700), polar(turn - 40, 1500)
    journey = stored.travel(tuple(start), tuple(end))
    assert journey.cost == pytest.approx(length(start, tip, end), abs=5)
    close = tip + polar(turn - 92, 600), tip + polar(turn - 85, 400)
    assert stored.travel(*map(tuple, close)).cost == pytest.approx(1000, abs=5)
    assert journey.geom.distance(Point(tip)) < 5

    surface = stored.cost_surface([tuple(start)])
    points = centers(stored, surface.cell)
    ways = shapely.linestrings(np.stack(np.broadcast_arrays(start, points), axis=1))
    hidden = shapely.intersects(ways, LineString([tip, tip + polar(turn - 90, 4000)]))
    exact = length(start, tip) + np.hypot(*(points[hidden] - tip).T)
    assert np.abs(surface.cost[hidden] / exact - 1).mean() < 0.01


def test_a_house_beside_a_river_stays_on_its_bank(load, tx):
    stored = town(load, tx)
    stored.add_wall(RIVER)
    for n, lat in enumerate(np.linspace(40.111, 40.117, 12)):
        side = (-1) ** n
        house = -105.45 + side * 0.0002, lat
        lon = centers(stored, stored.cost_surface([house]).cell)[:, 0]
        assert len(lon) > 50
        assert np.all(side * (lon + 105.45) > -1e-6)
        own, other = stored.travel_matrix(
            [house], [(-105.45 + s * 1e-5, lat) for s in (side, -side)]
        )
        assert (own.cost, other.status) == (pytest.approx(16.2, abs=0.1), "unreachable")


def test_a_door_at_a_point_opens_the_wall_there(load, tx):
    stored = town(load, tx)
    stored.add_wall(RIVER)
    for lat in np.linspace(40.112, 40.116, 12):
        door = stored.add_door(Point(-105.45, lat))
        ends = (-105.455, 40.111), (-105.445, 40.117)
        journey = stored.travel(*ends)
        assert apart_m(journey.geom.intersection(RIVER).coords[0], (-105.45, lat)) < 100
        assert stored.route(*ends).status == "ok"
        stored.remove_marks(door)
    assert stored.travel(*ends).status == "unreachable"


def test_a_door_leads_through_a_winding_wall(load, tx):
    stored = field(load, tx, 8)
    y = np.arange(-1000, 1000, 10)
    wall = LineString(np.column_stack([70 * np.sin(y / 25), y]))
    stored.add_wall(wall)
    for share in np.linspace(0.4, 0.6, 15):
        door = stored.add_door(wall.interpolate(share, normalized=True))
        assert stored.travel((-400, 0), (400, 0)).status == "ok"
        stored.remove_marks(door)


def test_a_wall_has_a_gap_where_one_of_its_marks_is_deleted(load, tx):
    stored = town(load, tx)
    marks = stored.add_wall(RIVER)
    stored.remove_marks(marks[len(marks) // 2])
    assert stored.travel((-105.455, 40.114), (-105.445, 40.114)).status == "ok"


def test_walls_that_nearly_meet_are_closed_as_on_the_lattice(load, tx):
    stored = field(load, tx, 8)
    stored.add_wall(LineString([(20, -2000), (20, 40)]))
    stored.add_wall(LineString([(20, 41), (20, 2000)]))
    assert stored.travel((-400, 0), (400, 0)).status == "unreachable"


def test_walls_without_a_line_stand_on_their_edges(load, tx):
    stored = field(load, tx, 8)
    pen = stored.cell_at(0, 0)
    stored.add_marks(stored.grid.cell_edges(pen), "wall")
    inside, outside = polar(5, 50), polar(5, 60)
    assert stored.travel(tuple(inside), tuple(outside)).status == "unreachable"
    assert stored.travel(tuple(inside), (0, 20)).cost == pytest.approx(length(inside, (0, 20)))
    around = stored.travel(tuple(outside), tuple(-outside))
    assert not around.geom.intersects(stored.boundary(pen))


def test_what_a_query_avoids_is_closed_to_it_alone(load, tx):
    stored = field(load, tx, 26)
    ends = (-1500, 30), (1500, 30)
    square = shapely.box(-410, -800, 390, 520)
    around = stored.travel(*ends, avoid=square)
    tight = length(ends[0], (-410, 520), (390, 520), ends[1])
    assert tight < around.cost < tight + 12  # it gives each corner a berth of 2 m
    assert not around.geom.intersects(square)
    assert stored.travel(*ends).cost == pytest.approx(3000)
    assert stored.travel((0, 0), (100, 0), avoid=square).status == "unreachable"
    assert stored.travel(*ends, avoid=LineString([(0, -9000), (0, 9000)])).status == "unreachable"

    reached = centers(stored, stored.cost_surface([ends[0]], avoid=square, max_cost=1500).cell)
    assert not shapely.contains_xy(square, *reached.T).any()
    for x in range(0, 170, 34):
        speck = Point(x, 30).buffer(3)
        assert not stored.travel((-400, 30), (400, 30), avoid=speck).geom.intersects(speck)


def test_a_wall_over_the_antimeridian_and_a_cap_over_a_pole(load, tx):
    stored = opened(load, tx, Grid(frequency=16, radius_m=1000))
    stored.add_wall(LineString([(150, 10), (-170, 10)]))
    journey = stored.travel((178, -20), (-179, 40))
    assert journey.geom.geom_type == "MultiLineString"
    assert journey.geom.distance(Point(-170, 10)) < 0.2
    around = stored.travel((10, 60), (-170, 60), avoid=shapely.box(-180, 70, 180, 90))
    assert 64 < around.geom.bounds[3] < 70


def test_a_snap_never_crosses_a_wall(load, tx):
    stored = field(load, tx, 8)
    stored.create_profile("shore", "edge.distance_m", passable="ST_XMin(edge.geom) > 100")
    assert 100 < stored.travel((0, 0), (500, 0), profile="shore").snap_m < 200
    stored.add_wall(LineString([(10, -2000), (10, 2000)]))
    assert stored.travel((0, 0), (500, 0), profile="shore").status == "off_map"
    assert stored.travel((15, 0), (500, 0), profile="shore").cost == pytest.approx(485, rel=0.05)


def test_a_short_line_across_a_wall_is_a_door(load, tx):
    stored = field(load, tx, 8)
    stored.add_wall(LineString([(20, -2000), (40, 2000)]))
    for y in range(-100, 100, 23):
        door = stored.add_door(LineString([(10, y), (50, y + 5)]))
        assert stored.travel((-400, 0), (400, 0)).status == "ok"
        stored.remove_marks(door)


def test_a_dense_line_is_kept_to_a_hundredth_of_a_spacing(load, tx):
    stored = field(load, tx, 8)
    y = np.linspace(-900, 900, 9001)
    stored.add_wall(LineString(np.column_stack([20 + 30 * np.sin(y / 200), y])))
    kept = tx.exec_driver_sql("SELECT sum(cardinality(segments)) FROM hexdb.wall_lines").scalar()
    assert kept < len(y) / 2
    banks = stored.travel_matrix([(-300, 0)], [(19, 0), (21, 0)])
    assert [entry.status for entry in banks] == ["ok", "unreachable"]


def test_a_polygon_that_may_go_either_way_round_is_refused(load, tx):
    stored = opened(load, tx, Grid(frequency=16, radius_m=1000))
    across = shapely.box(170, 30, 190, 55)
    assert stored.travel((175, 40), (178, 45), avoid=across).status == "unreachable"
    assert stored.travel((-40, 40), (-30, 40), avoid=across).status == "ok"
    doubtful = shapely.box(-170, 30, 170, 55)
    with pytest.raises(InputError, match=r"either way round.*190"):
        stored.travel((-40, 40), (-30, 40), avoid=doubtful)
    with pytest.raises(DBAPIError, match="either way round"):
        tx.exec_driver_sql(
            "SELECT hexdb.cost_surface(%s, %s::geometry)", (stored.name, doubtful.wkt)
        )
