"""Files as people save them give what a clean one gives, or a message that names the cause."""

import gzip
import json
import zipfile

import geopandas
import numpy as np
import pandas
import pyarrow
import pyogrio
import pytest
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.features import read_features
from hexdb.sources.tables.headings import Field
from hexdb.sources.tables.reading import is_vector
from tests.terrain.helpers import vector_layer

GRID = Grid(5000)
LONS, LATS = [8.55, -70.65, 139.75], [47.37, -33.45, 35.68]
NAMES, VALUES = ["Zürich", "Santiago", "Tokyo"], [1234.5, -20.0, 0.25]
EXPECTED = dict(zip(GRID.cell_at(LONS, LATS).tolist(), VALUES, strict=True))
CLEAN = """lon,lat,name,depth
8.55,47.37,Zürich,1234.5
-70.65,-33.45,Santiago,-20
139.75,35.68,Tokyo,0.25
"""
COUNT = (Field(wanted="presence"),)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = geopandas.GeoDataFrame(
    {"name": NAMES, "depth": VALUES}, geometry=shapely.points(LONS, LATS), crs=4326
)


@pytest.fixture
def save(tmp_path):
    def save(content, name="points.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def read(source, field="depth", *, known_classes=(), crs=None, **request):
    fields = (Field(field, known_classes=known_classes),)
    return vector_layer(source, GRID, fields=fields, crs=parse_crs(crs), **request)


def values(layer):
    return layer.values


SAVED = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "german excel": GERMAN.encode("cp1252"),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "spaces": CLEAN.replace(",", "   "),
    "title": "Soundings, by lat and lon\n\nExported;today\n" + CLEAN,
    "title like a header": "Lat, lon, depth, name\n" + CLEAN,
    "export details": "id,A-17\nrows,3\n" + CLEAN,
    "two files joined": CLEAN.replace("139.75", "\nlon,lat,name,depth\n139.75"),
    "sep line": "sep=;\n" + GERMAN,
    "commented header": "# soundings\n# " + CLEAN + "# end\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "padded": CLEAN.replace(",", " , ").replace("\n", ",,\n") + ",,,\n\n  \n",
    "headings": CLEAN.replace("lon,lat,name,depth", "Longitude (°E),LAT_DD,Name,Depth [m]"),
    "latitude first": "lat,lon,depth\n47.37,8.55,1234.5\n-33.45,-70.65,-20\n35.68,139.75,.25",
    "typeset minus": CLEAN.replace("-", "−"),
    "accountants": CLEAN.replace("-20", "(20)"),
    "hemispheres": CLEAN.replace("-70.65,-33.45", "70°39′W,33.45 S"),
    "past 180": CLEAN.replace("-70.65", "289.35"),
    "line break in text": CLEAN.replace("Santiago", '"Santiago,\nChile"'),
    "wkt": "WKT,depth\nSRID=4326;POINT(8.55 47.37),1234.5\n"
    "POINT Z(-70.65 -33.45 9),-20\nPOINT(139.75 35.68),.25",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_csv_as_saved(save, content):
    layer = read(save(content))
    assert values(layer) == EXPECTED
    assert layer.bad == []


def test_bad_rows_have_their_line_numbers(save):
    rows = [
        "Title", "lon,lat,name,depth", '1,1,"two\nlines",5', "x,1,a,5", "1,,a,5", "", "1,95,a,5",
        "1,1,a,deep", "1,5,1,5,a,5", "1,1,5", "2,2,a,n/a", "3,3,a,7", "999,3,a,7", "4,4,a,1_0",
    ]  # fmt: skip
    layer = read(save("\n".join(rows)))
    assert dict(layer.bad) == {
        5: "its lon, 'x', is not a number",
        6: "it has no lat",
        8: "its latitude, 95.0, is beyond ±90 (is it the longitude?)",
        9: "its depth, 'deep', is not a finite number",
        10: "it has 6 fields, and the header 4",
        11: "it has 3 fields, and the header 4",
        14: "its longitude, 999.0, is beyond ±360",
        15: "its depth, '1_0', is not a finite number",
    }
    assert layer.blank == 1
    assert values(layer) == {GRID.cell_at(1, 1): 5, GRID.cell_at(3, 3): 7}


REFUSED = {
    "": "is empty",
    "8.5,47.3,1\n9.5,47.1,2\n": "which columns .* hold the coordinates",
    "from_lon,from_lat,to_lon,to_lat,depth\n1,2,3,4,5\n": "--x-field",
    "lon,lat,height\n1,2,3\n": "no column 'depth'.*'height'",
    "lon,lat,depth,depth\n1,2,3,4\n": "more than one column",
    "lon,lat,depth\n35.7,139.7,1\n37.8,-122.4,2\n47.4,8.5,3\n": "latitude before longitude",
    "x,y,depth\n465000,5247000,1\n": "not in degrees.*--crs",
    'lon,lat,depth,name\n1,1,1,"open\n2,2,2,b\n3,3,3,c"\n': "quote on line 2",
    "lon;lat;depth\n1;2;1,234\n": "decimals or thousands.*--decimal",
    "lon,lat,depth\n1,2,12 m\n1,3,14 m\n": "more than numbers in it: '12 m'",
    "PK\3\4...": "workbook",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items())
def test_csv_refused_with_its_cause(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content))


def test_options_settle_what_a_file_cannot(save):
    swapped = save(CLEAN.replace("lon,lat", "lat,lon"))
    assert values(read(swapped, lat_first=True)) == EXPECTED
    assert values(read(save(CLEAN.replace("lon,lat", "a,b")), x="a", y="b", crs=4326)) == EXPECTED
    ambiguous = save("lon;lat;depth\n1;2;1,234\n")
    assert [*values(read(ambiguous, decimal=",")).values()] == [1.234]
    assert [*values(read(ambiguous, decimal=".")).values()] == [1234]
    moved = FRAME.to_crs(3857)
    frame = pandas.DataFrame({"x": moved.geometry.x, "y": moved.geometry.y, "depth": VALUES})
    assert values(read(save(frame.to_csv()), crs="EPSG:3857")) == EXPECTED


def test_thousands_are_told_by_the_coordinates(save):
    with pytest.warns(HexdbWarning, match="reading thousands"):
        assert [*values(read(save("lon;lat;depth\n8,5;47,3;1.234\n"))).values()] == [1234]
    layer = read(save("lon;lat;depth\n8,541;47,376;1,234\n"))
    assert values(layer) == {GRID.cell_at(8.541, 47.376): 1.234}


@pytest.mark.parametrize("name", ["Zürich", "Forêt", "Chillán", "µg/m³", "“In €”"])
@pytest.mark.parametrize("rows_before", [0, 20_000])
def test_encodings_of_classes(save, name, rows_before):
    text = "lon,lat,name\n" + "1,1,plain\n" * rows_before + f"2,2,{name}\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        assert name in read(save(text.encode(encoding)), "name").classes
    path = save(text.encode("cp1252"))
    with pytest.warns(HexdbWarning, match="--encoding"):
        assert name in read(path, "name").classes
    assert name in read(path, "name", encoding="cp1252").classes
    with pytest.raises(InputError, match="--encoding"):
        read(path, "name", encoding="utf-8")


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "Сухая степь"), ("gbk", "草原地区")])
def test_text_in_another_encoding_is_never_stored_garbled(tmp_path, save, encoding, name):
    FRAME.assign(name=name).to_file(tmp_path / "cover.shp", encoding=encoding)
    (tmp_path / "cover.cpg").unlink()
    for path in save(CLEAN.replace("Zürich", name).encode(encoding)), tmp_path / "cover.shp":
        assert values(read(path)) == EXPECTED
        with pytest.raises(InputError, match="--encoding"):
            read(path, "name")
        assert name in read(path, "name", encoding=encoding).classes


def test_bytes_that_fit_no_guess_spoil_only_their_own_column(save, monkeypatch):
    monkeypatch.setattr("hexdb.sources.tables.text._SAMPLE_BYTES", 20)
    assert "Zürich" in read(save(CLEAN), "name").classes
    for content in CLEAN.encode("cp1252"), CLEAN.replace("Zürich", "海、山").encode("shift_jis"):
        assert values(read(save(content))) == EXPECTED
        with pytest.raises(InputError, match=r"lost letters.*--encoding"):
            read(save(content), "name")


def test_classes_keep_their_codes_and_their_text(save):
    path = save("lon,lat,code\n1,1,NA\n2,2, Zu\u0308rich \n3,3,Zürich\n4,4,\n5,5,007\n6,6,CH\n")
    layer = read(path, "code", known_classes=["CH"])
    assert layer.classes == ["CH", "007", "NA", "Zürich"]
    assert [values(layer).get(GRID.cell_at(n, n)) for n in range(1, 7)] == [3, 4, 4, None, 2, 1]
    with pytest.warns(HexdbWarning, match="two classes"):
        read(save("lon,lat,code\n1,1,Forest\n2,2,forest\n"), "code")


GEOJSON = json.dumps(json.loads(FRAME.to_json()), indent=1, ensure_ascii=False)
GEOJSONS = {
    "clean": GEOJSON,
    "marked": "\ufeff" + GEOJSON,
    "latin": GEOJSON.encode("latin-1"),
    "utf-16": GEOJSON.encode("utf-16"),
    "typed": "// by hand\n"
    + GEOJSON.replace("1234.5", '"1234,5", /* m */').replace("Tokyo", "a//b,]"),
    "lines": "\n".join(map(json.dumps, FRAME.iterfeatures())),
    "projected": FRAME.to_crs(3857).to_json(),
}


@pytest.mark.parametrize("content", GEOJSONS.values(), ids=GEOJSONS)
def test_geojson_as_saved(save, content):
    assert values(read(save(content, "points.GeoJSON"))) == EXPECTED


def test_escapes_in_a_file_of_plain_ascii_are_no_cause_for_a_warning(save):
    assert "Zürich" in read(save(json.dumps(json.loads(GEOJSON)), "a.geojson"), "name").classes


def test_geojson_faults_are_named(save):
    with pytest.raises(InputError, match=r"line \d+.*cut short"):
        read(save(GEOJSON[:300], "cut.geojson"))
    swapped = FRAME.set_geometry(shapely.points(LATS, LONS), crs=4326)
    with pytest.raises(InputError, match=r"feature 3 has the latitude 139.75.*--lat-first"):
        read(save(swapped.to_json(), "swapped.geojson"))
    document = json.loads(GEOJSON)
    document["features"][0]["geometry"] = None
    document["features"][1]["geometry"] = {"type": "Polygon", "coordinates": [[[1, 2]]]}
    layer = read(save(json.dumps(document), "holes.geojson"))
    assert [row.number for row in layer.bad] == [1, 2]
    assert [*values(layer).values()] == [0.25]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "fgb", "parquet"])
def test_vector_formats(tmp_path, suffix):
    path, frame = tmp_path / f"points.{suffix}", FRAME.to_crs(3857)
    (frame.to_parquet if suffix == "parquet" else frame.to_file)(path)
    assert is_vector(path)
    assert values(read(path)) == EXPECTED
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(InputError, match=f"points.{suffix}.*is whole"):
        read(path)


def test_tables_and_archives(tmp_path, save):
    table = pandas.DataFrame({"Latitude": LATS, "Longitude": LONS, "depth": VALUES})
    table.to_parquet(tmp_path / "table.parquet")
    FRAME.to_file(tmp_path / "points.shp")
    with zipfile.ZipFile(tmp_path / "points.zip", "w") as archive:
        for part in ("shp", "shx", "dbf", "prj"):
            archive.write(tmp_path / f"points.{part}", f"points.{part}")
    files = [
        tmp_path / "table.parquet",
        tmp_path / "points.zip",
        save(gzip.compress(CLEAN.encode()), "p.csv.gz"),
    ]
    assert all(map(is_vector, files))
    for source in (
        *files,
        table,
        table.convert_dtypes(),
        table.to_dict("list"),
        FRAME,
        json.loads(GEOJSON),
    ):
        assert values(read(source)) == EXPECTED


def test_a_geopackage_of_several_tables_needs_a_choice(tmp_path):
    path = tmp_path / "two.gpkg"
    FRAME[:1].to_file(path, layer="first")
    FRAME.to_file(path, layer="second")
    with pytest.raises(InputError, match=r"--variable.*first, second"):
        read(path)
    assert values(read(path, table="second")) == EXPECTED


def test_a_missing_or_overruled_crs_is_told(tmp_path):
    FRAME.to_file(tmp_path / "points.shp")
    with pytest.warns(HexdbWarning, match="declares 'WGS 84', which is used"):
        assert values(read(tmp_path / "points.shp", crs=3857)) == EXPECTED
    (tmp_path / "points.prj").unlink()
    with pytest.warns(HexdbWarning, match="reading it as longitude and latitude"):
        assert values(read(tmp_path / "points.shp")) == EXPECTED


def test_features_are_repaired_and_cut_at_the_antimeridian():
    bow_tie = shapely.Polygon([(170, 0), (190, 10), (190, 0), (170, 10)])
    with pytest.warns(HexdbWarning, match="repaired 1 invalid"):
        (shape,) = read_features(bow_tie).in_crs("EPSG:4326")
    assert (shape.area, shape.bounds) == (100, (-180, 0, 180, 10))


def test_a_polygon_that_was_not_cut_at_the_antimeridian_is_told():
    with pytest.warns(HexdbWarning, match="feature 2 goes most of the way round"):
        read_features([shapely.box(-180, 0, 180, 10), shapely.box(170, 0, -170, 10)])


def test_geometry_keeps_its_own_srid():
    square = shapely.set_srid(shapely.box(0, 0, 100, 100), 3857)
    (shape,) = read_features(square).in_crs("EPSG:4326")
    assert shape.bounds[2] == pytest.approx(100 / 111_319.49)


def test_named_coordinates_overrule_geometry(tmp_path):
    elsewhere = FRAME.assign(to_lon=LONS, to_lat=LATS).set_geometry(FRAME.translate(1, 1))
    elsewhere = elsewhere.to_crs(3857)
    elsewhere.to_file(tmp_path / "trips.gpkg")
    elsewhere.to_parquet(tmp_path / "trips.parquet")
    for source in (elsewhere, tmp_path / "trips.gpkg", tmp_path / "trips.parquet"):
        assert values(read(source, x="to_lon", y="to_lat")) == EXPECTED


def test_a_shape_overrules_the_place_of_its_label(save):
    path = save("wkt,label_lon,label_lat,depth\nPOINT (8.55 47.37),1,2,5\n")
    assert values(read(path, crs=4326)) == {GRID.cell_at(8.55, 47.37): 5}


def test_longitudes_stay_degrees_under_a_projected_system(save):
    with pytest.warns(HexdbWarning, match="WGS 84"):
        assert values(read(save(CLEAN), crs=32632)) == EXPECTED


def column_of(*texts):
    return "lon,lat,depth\n" + "".join(f"{row},0,{text}\n" for row, text in enumerate(texts))


def test_a_stand_in_in_most_rows_does_not_turn_numbers_into_classes(save):
    layer = read(save(column_of("1.5", "ND", "ND")))
    assert (layer.classes, list(values(layer).values())) == (None, [1.5])
    assert [row.number for row in layer.bad] == [3, 4]


@pytest.mark.parametrize("texts", [("$5", "$12"), ("<0.5", ">3", "3")])
def test_signs_before_numbers_do_not_turn_them_into_classes(save, texts):
    with pytest.raises(InputError, match="more than numbers"):
        read(save(column_of(*texts)))


@pytest.mark.parametrize(
    ("texts", "classes"),
    [
        (("oak", "NA", "#N/A", "null", "-", "none"), ["none", "oak"]),
        (("ZA", "NA", "n/a"), ["NA", "ZA"]),
    ],
)
def test_blanks_among_classes(save, texts, classes):
    layer = read(save(column_of(*texts)))
    assert (layer.classes, layer.blank) == (classes, len(texts) - len(classes))


def test_a_missing_category_stays_missing(tmp_path):
    frame = pandas.DataFrame({"lon": LONS, "lat": LATS, "depth": ["deep", None, "deep"]})
    frame = frame.astype({"depth": "category"})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, pyarrow.table(frame), tmp_path / "a.parquet"):
        layer = read(source)
        assert (layer.classes, layer.blank) == (["deep"], 1)


def test_a_place_beyond_the_ids_of_a_plane_is_only_outside(save):
    grid = Grid(shape="plane", side=0.1, crs=32632, origin=(5e5, 52e5))
    layer = vector_layer(save("lon,lat\n9,47\n20,-40\n"), grid)
    assert [*layer.values.values()] == [1]
    assert np.concatenate(layer.outside).tolist() == [3]


def test_a_damaged_workbook_is_named(save):
    path = save(b"\xd0\xcf\x11\xe0", "a.xls")
    assert is_vector(path)
    with pytest.raises(InputError, match=r"a\.xls.*is whole"):
        read(path)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_bad_row_of_a_workbook_has_the_number_in_its_margin(tmp_path, suffix):
    frame = pandas.DataFrame({"lon": LONS, "lat": [47.37, -33.45, 400], "depth": VALUES})
    pyogrio.write_dataframe(frame, path := tmp_path / f"a.{suffix}")
    assert [row.number for row in read(path).bad] == [4]


def test_all_folders_of_a_kml_file_and_the_filled_table_of_a_gpx_file(tmp_path, save):
    pins = [
        f"<Placemark><Point><coordinates>{n},1</coordinates></Point></Placemark>" for n in range(5)
    ]
    folders = "".join(f"<Folder><name>{n}</name>{''.join(pins[n::2])}</Folder>" for n in (0, 1))
    kml = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>'
    assert len(vector_layer(save(kml, "a.kml"), GRID, stat="count", fields=COUNT).values) == 5
    gpx = '<gpx version="1.1"><wpt lat="1" lon="2"/><wpt lat="3" lon="4"/>{}</gpx>'
    assert len(vector_layer(save(gpx.format(""), "a.gpx"), GRID, fields=COUNT).values) == 2
    track = '<trk><trkseg><trkpt lat="1" lon="2"/><trkpt lat="3" lon="4"/></trkseg></trk>'
    with pytest.raises(InputError, match=r"several tables.*waypoints, tracks"):
        vector_layer(save(gpx.format(track), "a.gpx"), GRID, fields=COUNT)


@pytest.mark.parametrize("heading", ["MMSI", "IMO number", "station_id", "deviceId", "icao24"])
def test_an_identifier_is_not_taken_for_the_values(save, heading):
    with pytest.warns(HexdbWarning, match="Counting the rows"):
        layer = vector_layer(save(f"{heading},LAT,LON\n999000001,1,1\n999000002,1,1\n"), GRID)
    assert (layer.stat, [*layer.values.values()]) == ("count", [2])


def test_codes_with_leading_zeros(save):
    path = save(column_of("01001", "06037", "36061"))
    with pytest.warns(HexdbWarning, match=r"'01001'.*--as-text"):
        assert sorted(read(path).values.values()) == [1001, 6037, 36061]
    layer = vector_layer(path, GRID, fields=(Field("depth", as_text=True),))
    assert layer.classes == ["01001", "06037", "36061"]
