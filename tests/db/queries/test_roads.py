"""Roads, walls and doors from files and frames."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from shapely import LineString, Point

import hexdb
from hexdb import HexdbWarning, InputError

LINES = [LineString([(10 * n, 0), (10 * n + 5, 20), (10 * n + 5, 30)]) for n in range(3)]


@pytest.fixture
def globe(load, tx):
    return hexdb.connect(tx).map(load(hexdb.Grid(frequency=20)).name)


def frame(**columns):
    return geopandas.GeoDataFrame(columns, geometry=LINES, crs=4326)


def directions(globe):
    """By the longitude at which each road lies: 1 northward, -1 southward, 0 both."""
    return [road.one_way * (1 if road.geom.coords[0][1] < 1 else -1) for road in globe.roads()]


def test_one_road_is_added_listed_and_removed(globe):
    (ferry,) = globe.add_road([(0, 0), (9, 9)], "walk", speed_kmh=18, access="ends", label="ferry")
    globe.add_road("LINESTRING(0 5, 9 5)", profile="ship", cost_per_m=0.5, scenario="flood")
    line = LineString([(0, 0), (9, 9)])
    assert globe.roads(profile="walk") == [
        (ferry, "walk", 18, 0.2, False, "ends", None, "ferry", line)
    ]
    assert globe.info()["roads"] == 2
    with pytest.raises(InputError, match="every road"):
        globe.remove_roads()
    assert globe.remove_roads(ferry, label="other") == 0
    assert globe.remove_roads(scenario="flood") == globe.remove_roads(everything=True) == 1


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "parquet", "csv", None])
def test_a_files_columns_give_speed_direction_and_label(globe, tmp_path, suffix):
    source = frame(
        maxspeed=["50", "30 mph", None], oneway=["yes", "-1", None], name=["A", None, "É"]
    )
    path = tmp_path / f"roads.{suffix}"
    if suffix == "csv":
        source.to_csv(path, index=False)
    elif suffix == "parquet":
        source.to_parquet(path)
    elif suffix:
        source.to_file(path)
    columns = {"speed_kmh": "maxspeed", "one_way": "oneway", "label": "name"}
    ids = globe.add_roads(
        path if suffix else source, "walk", default_speed_kmh=20, crs=4326, **columns
    )
    roads = globe.roads()
    assert ids == [road.id for road in roads]
    assert [road.speed_kmh for road in roads] == pytest.approx([50, 48.28032, 20])
    assert [road.label for road in roads] == ["A", None, "É"]
    assert [road.geom for road in roads] == [LINES[0], LINES[1].reverse(), LINES[2]]
    assert directions(globe) == [1, -1, 0]


@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        ([1, -1, 0], [1, -1, 0]),
        ([1.0, -1.0, None], [1, -1, 0]),
        ([True, False, None], [1, 0, 0]),
        (["F", "T", "B"], [1, -1, 0]),
        (["FT", "TF", "N"], [1, -1]),
        (["Y", "N", "reversible"], [1, 0, 0]),
    ],
)
def test_directions_as_people_spell_them(globe, spelled, expected):
    globe.add_roads(frame(way=spelled), profile="walk", speed_kmh=50, one_way="way", label="mine")
    assert directions(globe) == expected
    assert {road.label for road in globe.roads()} == {"mine"}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"v": [50, 0, None]}, {"speed_kmh": "v"}, "2 road.s. with no speed.*number 2"),
        ({"v": [50, 50, -5]}, {"speed_kmh": "v"}, "speed of -5"),
        ({"v": ["50", "50", "fast"]}, {"speed_kmh": "v"}, "'fast', which is not a number"),
        ({"v": [1, 1, 1]}, {"speed_kmh": "speed"}, "no column 'speed'"),
        ({"v": [1, 1, 1]}, {}, "needs a speed or a rate"),
        ({"v": ["T", "F", "T"]}, {"speed_kmh": 5, "one_way": "v"}, "true and false, or to and"),
        ({"v": ["yes", "no", "up"]}, {"speed_kmh": 5, "one_way": "v"}, "'up', which is no direc"),
    ],
)
def test_a_refused_source_adds_no_road(globe, monkeypatch, columns, options, message):
    monkeypatch.setattr("hexdb.db.queries.roads._BATCH", 2)
    with pytest.raises(InputError, match=message):
        globe.add_roads(frame(**columns), "walk", **options)
    assert not globe.roads()


def test_other_shapes_are_left_out_with_a_warning(globe):
    with pytest.warns(HexdbWarning, match="left out 1 point"):
        assert len(globe.add_roads([Point(0, 0), *LINES], "walk", speed_kmh=5)) == 3
    with pytest.raises(InputError, match="holds no lines"):
        globe.add_roads(pd.DataFrame({"lon": [1], "lat": [2]}), "walk", speed_kmh=5)


def test_a_projected_road_over_180_stays_one_road_in_its_direction(globe):
    across = geopandas.GeoSeries([LineString([(178, -17), (182, -16)])], crs=4326).to_crs(32760)
    source = geopandas.GeoDataFrame({"way": [-1]}, geometry=across)
    globe.add_roads(source, "walk", speed_kmh=5, one_way="way", access="ends")
    (road,) = globe.roads()
    ends = shapely.get_coordinates(road.geom)[[0, -1]].ravel()
    assert ends == pytest.approx([-178, -16, 178, -17])
    assert road.geom.length == pytest.approx(17**0.5, rel=0.001)


def test_a_query_gives_roads(globe):
    query = "SELECT 'LINESTRING(0 0, 9 9)'::geometry AS geom, 0.25 AS rate"
    globe.add_roads(query, "distance", cost_per_m="rate")
    assert [road.cost_per_m for road in globe.roads()] == [0.25]


@pytest.mark.parametrize("method", ["add_wall", "add_door", "block"])
def test_marks_are_the_same_from_any_source(globe, tmp_path, method):
    def parts(source, **options):
        return sorted(m.part for m in globe.marks(ids=getattr(globe, method)(source, **options)))

    frame().to_file(path := tmp_path / "lines (1).gpkg")
    expected = parts(shapely.MultiLineString(LINES))
    for source in path, str(path), frame(), frame().geometry, LINES, frame().__geo_interface__:
        assert parts(source) == expected
    meridian = "LINESTRING(1113194.9 0, 1113194.9 1118890)"
    assert parts(meridian, crs=3857) == parts("LINESTRING(10 0, 10 10)")


def test_a_raster_is_a_mask(globe, tmp_path):
    pixels = np.zeros((30, 1100), np.uint8)
    pixels[5:25, 1000:1050], pixels[0] = 7, 255
    layout = {"width": 1100, "height": 30, "count": 1, "dtype": "uint8", "nodata": 255}
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.25, 0, -80, 0, -1, 30)}
    with rasterio.open(path := tmp_path / "mask.tif", "w", **layout, **place) as file:
        file.write(pixels, 1)
    from_mask, from_box = globe.block(path), globe.block(shapely.box(170, 5, 182.5, 25))
    parts = [{mark.part for mark in globe.marks(ids=ids)} for ids in (from_mask, from_box)]
    assert parts[0] == parts[1]
