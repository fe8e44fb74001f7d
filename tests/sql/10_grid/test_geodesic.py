"""`geodesic` in SQL and in Python, against pyproj on a sphere."""

import numpy as np
import pyproj
import pytest
import shapely
from psycopg.errors import InvalidParameterValue
from shapely import LineString, MultiPolygon, Point, Polygon

import hexdb

SPHERE = pyproj.Geod(a=6_371_000, f=0)
WORLD = shapely.box(-180, -90, 180, 90)


def circle(lon, lat, radius_m, count=12):
    bearings = np.linspace(0, 360, count, endpoint=False) + 7
    return np.transpose(SPHERE.fwd(*np.broadcast_arrays(lon, lat, bearings, radius_m))[:2])


RINGS = {
    "across 180": circle(179.9, -17, 300e3),
    "round the north pole": circle(30, 88, 500e3),
    "round the south pole, backward": circle(-100, -85, 900e3)[::-1],
    "beside a pole": circle(170, 89, 100e3),
    "nearly a hemisphere": circle(20, 5, 9_900e3),
    "with a corner on a pole": [(0, 0), (90, 0), (0, 90)],
    "with a side over a pole": [(10, 80), (100, 70), (-170, 80)],
    "with a side along 180": [(180, 0), (-170, 5), (180, 10)],
    "from 180 to -180": [(-180, -70), (-60, -65), (60, -72), (180, -70), (180, -90), (-180, -90)],
    "folded over itself": [(0, 60), (90, 60), (-170, 60), (-60, 75), (20, 75), (20, 70), (-50, 65)],
    "over both poles": [(5, 0), (150, 80), (-150, 80), (-5, 0), (-150, -80), (150, -80)],
    "past 180": [(170, 0), (190, 0), (185, 10)],
}


@pytest.fixture(params=["python", "sql"])
def geodesic(request, sql):
    def in_sql(shape):
        return shapely.from_wkb(sql("SELECT hexdb.geodesic(%s)", shape.wkt)[0][0])

    return in_sql if request.param == "sql" else hexdb.geodesic


def area_m2(flat):
    cylinder = shapely.transform(
        shapely.segmentize(flat, 0.1),
        lambda lon, lat: (np.radians(lon), np.sin(np.radians(lat))),
        interleaved=False,
    )
    return cylinder.area * SPHERE.a**2


@pytest.mark.parametrize("ring", RINGS.values(), ids=RINGS)
def test_a_ring_encloses_its_smaller_side(geodesic, ring):
    flat = geodesic(Polygon(ring))
    assert flat.is_valid
    assert flat.geom_type.endswith("Polygon")
    assert WORLD.covers(flat)
    true_m2, _ = SPHERE.polygon_area_perimeter(*np.transpose(ring))
    assert area_m2(flat) == pytest.approx(abs(true_m2), rel=2e-5)


def test_a_cap_is_one_piece_and_holds_its_pole(geodesic):
    cap = geodesic(Polygon(RINGS["round the north pole"]))
    assert cap.geom_type == "Polygon"
    assert cap.covers(shapely.box(-180, 89, 180, 90))


def test_holes_and_collections(geodesic):
    shell, hole, other = circle(0, 90, 900e3), circle(180, 89, 300e3), RINGS["across 180"]
    flat = geodesic(MultiPolygon([Polygon(shell, [hole]), Polygon(other)]))
    sizes = [abs(SPHERE.polygon_area_perimeter(*ring.T)[0]) for ring in (shell, hole, other)]
    assert (flat.geom_type, flat.is_valid) == ("MultiPolygon", True)
    assert area_m2(flat) == pytest.approx(sizes[0] - sizes[1] + sizes[2], rel=2e-5)

    mixed = geodesic(shapely.GeometryCollection([Point(1, 2), Polygon(other), Polygon()]))
    assert mixed.geom_type == "GeometryCollection"
    assert Point(1, 2) in mixed.geoms
    assert geodesic(Point(1, 2, 3)) == Point(1, 2)
    assert geodesic(Polygon()).is_empty
    assert geodesic(Polygon([(1, 2)] * 4)).is_empty
    assert geodesic(shapely.MultiPoint([(1, 2), (3, 4)])) == shapely.MultiPoint([(1, 2), (3, 4)])


@pytest.mark.parametrize(
    ("start", "end", "pieces"),
    [((140, 35), (-122, 37), 2), ((-122, 37), (140, 35), 2), ((0, 80), (179.99, 70), 1)],
)
def test_a_line_keeps_within_a_meter_of_the_great_circle(geodesic, start, end, pieces):
    flat = geodesic(LineString([start, end]))
    assert shapely.get_num_geometries(flat) == pieces
    assert shapely.get_coordinates(flat)[[0, -1]] == pytest.approx(np.array([start, end]))
    lon, lat = shapely.get_coordinates(shapely.segmentize(flat, 0.02)).T
    bearing, _, far_m = SPHERE.inv(*np.broadcast_arrays(*start, lon, lat))
    aside = np.sin(np.radians(bearing - SPHERE.inv(*start, *end)[0])) * np.sin(far_m / SPHERE.a)
    assert np.abs(aside).max() * SPHERE.a < 1.01


def test_opposite_points_are_refused(geodesic):
    for line in [(0, 10), (180, -10)], [(0, 90), (0, -90)]:
        with pytest.raises((hexdb.InputError, InvalidParameterValue), match="opposite point"):
            geodesic(LineString(line))


@pytest.mark.parametrize("shape", [Point(0, 91), LineString([(0, 0), (np.inf, 1)]), "POINT(1 2)"])
def test_what_is_no_shape_in_degrees_is_refused(shape):
    with pytest.raises(hexdb.InputError):
        hexdb.geodesic(shape)


@pytest.mark.parametrize("center", [(179.9, -17), (0, 90), (100, -89)])
def test_a_buffer_covers_the_cells_within_its_radius(sql, center):
    grid = hexdb.Grid(96)
    near = grid.disk([grid.cell_at(*center)], 6).cell[0]
    far_m = pyproj.Geod(ellps="WGS84").inv(*np.broadcast_arrays(*center, *grid.center(near)))[2]
    buffer = "ST_Buffer(ST_Point(%s, %s, 4326)::geography, 300000, 64)"
    [(flat,)] = sql(f"SELECT hexdb.geodesic({buffer})", *center)
    covered = grid.cover(shapely.from_wkb(flat))
    assert set(near[far_m < 298e3]) <= set(covered) <= set(near[far_m < 302e3])
    assert 45 < len(covered) < 60
