"""Regions from boxes, vector files, rasters and geometry."""

import numpy as np
import pytest
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.terrain.regions import read_region
from tests.terrain.helpers import north_up, write

DEGREES, UTM = "EPSG:4326", "EPSG:32632"
FIJI = shapely.union(shapely.box(177, -19, 180, -16), shapely.box(-180, -19, -178, -16))


@pytest.mark.parametrize(
    "spec",
    [
        "-5,45.5,10,48",
        " -5, 45.5, 10, 48 ",
        "−5 45.5 1e1 48",
        "(-5;45.5;10;48)",
        (-5, 45.5, 10, 48),
        np.array([-5, 45.5, 10, 48]),
        (355, 45.5, 10, 48),
    ],
    ids=str,
)
def test_a_box_however_it_is_written(spec):
    assert read_region(spec, DEGREES).equals(shapely.box(-5, 45.5, 10, 48))


@pytest.mark.parametrize(
    "spec",
    [
        "177,-19,-178,-16",
        "177,-19,182,-16",
        (-183, -19, -178, -16),
        shapely.box(177, -19, 182, -16),
    ],
    ids=str,
)
def test_a_region_may_cross_the_antimeridian(spec):
    assert read_region(spec, DEGREES).equals(FIJI)


@pytest.mark.parametrize("spec", ["-180,-90,180,90", "0,-90,360,90", "etopo5"])
def test_the_whole_globe(spec):
    assert read_region(spec, DEGREES).equals(shapely.box(-180, -90, 180, 90))


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ("1,2,3", "not four numbers"),
        ("5,9,45,8,10,5,47,8", "not four numbers"),
        ((0, 0, np.nan, 1), "finite"),
        ("0,10,5,5", "upside down"),
        ("5,0,5,1", "empty"),
        ("30,-120,40,-110", "Longitude comes first"),
        ("0,0,1000,10", "off the globe"),
        (shapely.box(4e5, 5e6, 5e5, 6e6), "past a pole"),
        (shapely.Point(0, 0), "no polygon"),
        (shapely.Polygon(), "no polygon"),
        (42, "cannot be a int"),
        ("no/such/file.tif", "no/such/file.tif"),
    ],
    ids=str,
)
def test_bad_regions_say_why(spec, problem):
    with pytest.raises(InputError, match=problem):
        read_region(spec, DEGREES)


def test_on_a_plane_a_box_is_in_degrees_or_in_its_own_coordinates():
    assert read_region("4e5,5e6,5e5,6e6", UTM).equals(shapely.box(4e5, 5e6, 5e5, 6e6))
    assert read_region("8,0,10,1", UTM).centroid.coords[0] == pytest.approx((5e5, 55_268), abs=5)
    assert read_region("8,0,10,1", None).equals(shapely.box(8, 0, 10, 1))
    with pytest.warns(HexdbWarning, match="own coordinates"):
        site = read_region("-50,-50,50,50", "+proj=aeqd +lon_0=8 +lat_0=47")
    assert site.area == 10_000


def test_a_region_that_a_projection_folds_away_is_refused():
    with pytest.raises(InputError, match="no area"):
        read_region("-180,-90,180,90", UTM)


def test_geometry_with_an_srid_is_transformed():
    square = shapely.set_srid(shapely.box(499_000, -1000, 501_000, 1000), 32632)
    assert read_region(square, DEGREES).centroid.coords[0] == pytest.approx((9, 0), abs=1e-6)


def test_an_invalid_polygon_is_repaired_with_a_warning():
    with pytest.warns(HexdbWarning, match="Self-intersection"):
        region = read_region(shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), DEGREES)
    assert region.area == 2


def test_a_vector_file(tmp_path):
    path = tmp_path / "fiji.geojson"
    path.write_text(shapely.to_geojson(FIJI))
    assert read_region(path, DEGREES).equals(FIJI)


def test_the_footprint_of_a_projected_raster_across_the_antimeridian(tmp_path):
    path = write(tmp_path / "a.tif", np.ones((10, 10)), north_up(6e5, 58e5, 2e4), "EPSG:32660")
    region = read_region(str(path), DEGREES)
    assert shapely.contains_xy(region, [179.5, -179.5, 0], 51.5).tolist() == [True, True, False]
    assert read_region(path, "EPSG:32660").equals(shapely.box(6e5, 56e5, 8e5, 58e5))


def test_the_system_given_for_a_raster_does_not_move_a_region_in_degrees(tmp_path):
    path = tmp_path / "area.geojson"
    path.write_text(shapely.to_geojson(shapely.box(8, 47, 9, 48)))
    with pytest.warns(HexdbWarning, match="WGS 84"):
        assert read_region(path, "EPSG:4326", source_crs=32632).bounds == (8, 47, 9, 48)


def test_a_box_with_west_and_east_swapped_is_pointed_out():
    with pytest.warns(HexdbWarning, match="west and east swapped"):
        assert read_region("-155.1,19,-155.3,20", "EPSG:4326").area == pytest.approx(359.8)
