"""Tables of any size, queries, and several layers in one pass."""

import json
import tracemalloc
from functools import partial

import geopandas
import numpy as np
import pandas
import polars
import pyarrow
import pytest
import shapely
from geoalchemy2 import Geometry
from sqlalchemy import Column, Float, MetaData, Table, create_engine, select, text

import hexdb
from hexdb.errors import HexdbError, HexdbWarning, InputError
from tests.ingest.helpers import GRID, by_id, cube, extent, value_at

A, B, C = GRID.cells()[:3].tolist()
RANDOM = np.random.default_rng(0)
POINTS = pandas.DataFrame(
    {
        "lon": RANDOM.uniform(-180, 180, 3000).round(4),
        "lat": RANDOM.uniform(-90, 90, 3000).round(4),
        "depth": RANDOM.integers(0, 800, 3000) / 8,
        "tree": np.sort(RANDOM.choice(["oak", "elm", "ash"], 3000))[::-1],
    }
)
BY_CELL = POINTS.groupby(GRID.cell_at(POINTS.lon.to_numpy(), POINTS.lat.to_numpy()))
MODES = BY_CELL.tree.agg(lambda trees: trees.mode()[0]).map({"ash": 1, "elm": 2, "oak": 3})
SHAPES = geopandas.GeoDataFrame(
    POINTS[["depth", "tree"]], geometry=shapely.points(POINTS.lon, POINTS.lat), crs=4326
)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in ("table", "parquet", "queries", "vector_files"):
        for name in ("BATCH_ROWS", "BATCH_FEATURES"):
            monkeypatch.setattr(f"hexdb.sources.tables.{module}.{name}", 700, raising=False)
    monkeypatch.setattr("hexdb.sources.tables.delimited._STRETCH_CHARACTERS", 9000)
    monkeypatch.setattr("hexdb.sources.tables.delimited._WORTH_ARROW_CHARACTERS", 2000)
    monkeypatch.setattr("hexdb.sources.tables.reading._LARGE_JSON_BYTES", 9000)
    monkeypatch.setattr("hexdb.terrain.vectors.tally._FEW_ROWS", 500)


def pieces(frame):
    return (frame[start : start + 400] for start in range(0, len(frame), 400))


def written(write, name):
    return lambda folder: (write(folder / name), folder / name)[1]


SOURCES = {
    "csv": written(partial(POINTS.to_csv, index=False), "a.csv"),
    "quoted": written(partial(POINTS.to_csv, quoting=1, lineterminator="\r\n"), "a.csv.gz"),
    "german": written(partial(POINTS.to_csv, sep=";", decimal=",", encoding="utf-16"), "a.csv"),
    "zipped": written(POINTS.to_csv, "a.csv.zip"),
    "parquet": written(partial(POINTS.to_parquet, row_group_size=1000), "a.parquet"),
    "geoparquet": written(SHAPES.to_parquet, "a.parquet"),
    "geoarrow": written(partial(SHAPES.to_parquet, geometry_encoding="geoarrow"), "a.parquet"),
    **{kind: written(SHAPES.to_file, f"a.{kind}") for kind in ("gpkg", "shp", "fgb", "geojson")},
    "frames": lambda _: pieces(POINTS),
    "geoframes": lambda _: pieces(SHAPES),
    "dicts": lambda _: [piece.to_dict("list") for piece in pieces(POINTS)],
    "polars": lambda _: polars.from_pandas(POINTS).iter_slices(500),
    "lazy": lambda _: polars.from_pandas(POINTS).lazy(),
    "arrow": lambda _: pyarrow.table(POINTS).to_reader(500),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_batches_give_what_pandas_gives_at_once(globe, tmp_path, make):
    stats = ["mean", *(["min", "max", "sum", "count"] if make is SOURCES["frames"] else [])]
    layers = {stat: {"field": "depth", "stat": stat} for stat in stats} | {"tree": None}
    reports = globe.ingest_many(make(tmp_path), layers)
    assert list(reports) == list(layers)
    assert {(report.read, len(report.bad)) for report in reports.values()} == {(3000, 0)}
    for stat in stats:
        assert by_id(globe, stat) == pytest.approx(BY_CELL.depth.agg(stat).to_dict())
    assert reports["tree"].classes == ["ash", "elm", "oak"]
    assert by_id(globe, "tree") == MODES.to_dict()


@pytest.mark.parametrize("has_arrow", [True, False])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_odd_lines_in_a_large_file_keep_their_numbers(globe, tmp_path, monkeypatch, has_arrow, end):
    monkeypatch.setattr("hexdb.sources.tables.delimited.find_spec", lambda _: has_arrow)
    lines = ["Title", "lon,lat,name,n", *["8.5,47.5,a,1"] * 4000]
    odd = {900: "", 901: "# remark", 902: "lon,lat,name,n", 903: ",,,", 904: " 8.5 , 47.5 ,a, 1"}
    odd |= {1500: "8.5,47.5", 1501: "8,5,47,5,a,1", 1502: "x,47.5,a,1", 1503: "8.5,47.5,a,NA"}
    odd |= {2500: '8.5,47.5,"two', 2501: 'lines",1', 3900: "8.5,47.5,a,1e999"}
    for number, line in odd.items():
        lines[number - 1] = line
    (tmp_path / "a.csv").write_bytes(end.join(lines).encode())
    with pytest.warns(HexdbWarning, match="left out 4 bad"):
        report = globe.ingest("n", tmp_path / "a.csv", stat="sum")
    assert [row.number for row in report.bad] == [1500, 1501, 1502, 3900]
    assert (report.read, report.blank, report.total) == (3995, 1, 3990)


@pytest.mark.parametrize(
    ("early", "late", "options", "expected"),
    [
        ("1,250", "2,5", {"stat": "max"}, 2.5),
        ("", "oak", {}, ["oak"]),
        ("12", "A1", {"stat": "mode"}, ["12", "A1"]),
        ("NA", "ZA", {"stat": "mode"}, ["NA", "ZA"]),
    ],
)
def test_a_late_row_decides_as_an_early_one_would(globe, tmp_path, early, late, options, expected):
    frame = pandas.DataFrame({"cell": A, "v": [early] * 3000 + [late]})
    frame.to_csv(tmp_path / "a.csv", sep=";", index=False)
    for source in frame, tmp_path / "a.csv":
        report = globe.ingest("v", source, **options)
        assert (report.classes or report.maximum) == expected
        globe.drop_layer("v")
    if early:
        with pytest.raises(InputError, match="iterator cannot be read again"):
            globe.ingest("v", pieces(frame), **options)


@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize("suffix", ["fgb", "geojson"])
def test_features_keep_their_zones_and_take_a_given_system(globe, tmp_path, count, suffix):
    late, place = pandas.Timestamp("2024-03-01T23:30-05:00"), shapely.Point(5e5, 52e5)
    points = geopandas.GeoDataFrame({"t": [late] * count}, geometry=[place] * count)
    with pytest.warns(UserWarning, match="'crs' was not provided"):
        points.to_file(tmp_path / f"a.{suffix}")
    report = globe.ingest("n", tmp_path / f"a.{suffix}", time_field="t", crs=32632)
    assert (report.times, value_at(globe, "n", 9, 46.95)) == ([late], count)


def test_memory_follows_the_answer_and_not_the_rows(globe):
    def peak(count):
        tracemalloc.start()
        globe.ingest("depth", (POINTS[:700] for _ in range(count)))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(60) < 1.5 * peak(6)


def test_an_iterator_that_fails_changes_nothing(globe):
    def frames():
        yield POINTS
        raise ConnectionError

    globe.ingest("depth", {A: 1})
    with pytest.raises(ConnectionError):
        globe.ingest("depth", frames())
    with pytest.raises(InputError, match="After 3,000 rows comes a int"):
        globe.ingest("depth", iter([POINTS, 5]))
    with pytest.raises(InputError, match="has no rows"):
        globe.ingest("depth", iter([]))
    assert by_id(globe, "depth") == {A: 1}


def test_rows_outside_a_regional_map(tx, alps, monkeypatch):
    monkeypatch.setattr("hexdb.ingest.rows._MOST_LISTED", 100)
    lon, lat = RANDOM.uniform(5, 12, 3000), RANDOM.uniform(44, 49, 3000)
    report = hexdb.connect(tx).map(alps.name).ingest("n", {"lon": lon, "lat": lat})
    cells = tx.exec_driver_sql(f"SELECT id FROM hexdb_maps.{alps.name}_cells").scalars()
    outside = np.flatnonzero(~np.isin(alps.grid.cell_at(lon, lat), cells.all())) + 1
    assert json.loads(json.dumps(report.as_json()))["outside"] == outside.tolist()
    assert report.total == 3000 - len(report.outside)


@pytest.fixture
def soundings(tx):
    columns = Column("depth", Float), Column("geom", Geometry(srid=3857, spatial_index=False))
    table = Table("soundings", MetaData(), *columns, prefixes=["TEMPORARY"])
    tx.exec_driver_sql("CREATE TEMPORARY TABLE soundings (depth float8, geom geometry)")
    near = POINTS[POINTS.lat.abs() < 80]
    tx.exec_driver_sql(
        "INSERT INTO soundings SELECT depth, ST_Transform(ST_Point(lon, lat, 4326), 3857)"
        " FROM unnest(%s::float8[], %s::float8[], %s::float8[]) p (lon, lat, depth)",
        tuple(near[name].tolist() for name in ("lon", "lat", "depth")),
    )
    return table, near


def test_a_query_is_a_source(globe, soundings):
    table, near = soundings
    expected = near.groupby(GRID.cell_at(near.lon.to_numpy(), near.lat.to_numpy())).depth.mean()
    for query in (
        "SELECT * FROM soundings;",
        "-- 100%\nwith s AS (TABLE soundings) SELECT * FROM s WHERE depth::text LIKE '%'",
        "SELECT depth::numeric, ST_Transform(geom, 4326)::geography FROM soundings",
        f"SELECT hexdb.cell_at('{globe.name}', geom) AS cell, depth FROM soundings",
        select(table).where(table.c.depth >= 0),
        text("SELECT geom, depth FROM soundings WHERE depth >= :least").bindparams(least=0),
    ):
        assert globe.ingest("depth_m", query).read == len(near)
        assert by_id(globe, "depth_m") == pytest.approx(expected.to_dict())
    assert "FROM soundings" in globe.layer("depth_m").sources[0]["files"][0]["query"]


def test_a_query_of_polygons_times_and_text(globe):
    query = """
        SELECT ST_MakeEnvelope(0, 40, 20, 55) AS area, day, 'zone ' || extract(day FROM day) AS zone
        FROM generate_series(timestamptz '2024-03-01Z', '2024-03-02Z', '1 day') day"""
    report = globe.ingest("zone", query, time_field="day")
    assert (len(report.times), report.classes) == (2, ["zone 1", "zone 2"])
    assert value_at(globe, "zone", 10, 47) == 2


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT nothing FROM nowhere", "nowhere"),
        ("SELECT 1 AS n", "which columns"),
        ("SELECT geom, geom AS other FROM soundings", "several columns of geometry"),
        ("SELECT * FROM soundings WHERE false", "has no rows"),
        ("SELECT geom, 1 / (depth - 50) AS n FROM soundings", "by zero"),
        ("WITH gone AS (DELETE FROM soundings RETURNING *) SELECT * FROM gone", "data-modifying"),
    ],
)
def test_a_failed_query_changes_nothing(tx, globe, soundings, query, cause):
    globe.ingest("n", {A: 1})
    with pytest.raises(HexdbError, match=cause):
        globe.ingest("n", query)
    assert by_id(globe, "n") == {A: 1}
    assert tx.exec_driver_sql("SELECT count(*) FROM soundings").scalar() == len(soundings[1])


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
@pytest.mark.parametrize("isolation", ["READ COMMITTED", "AUTOCOMMIT"])
def test_any_engine(url, alps, driver, isolation):
    engine = create_engine(
        url.replace("postgresql", f"postgresql+{driver}", 1), isolation_level=isolation
    )
    stored = hexdb.connect(engine).map(alps.name)
    for value in (0.1, 0.1 + 0.2):
        query = f"SELECT id, {value}::float8 AS v FROM hexdb_maps.{alps.name}_cells"
        assert extent(stored.ingest("v", query)) == (value, value)
        assert set(by_id(stored, "v").values()) == {value}
    stored.drop_layer("v")
    engine.dispose()


def test_a_file_named_like_a_query(globe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    POINTS.to_csv("table (1).csv")
    cube(7.0).to_netcdf("values_1.nc")
    assert globe.ingest("depth", "table (1).csv").read == 3000
    assert globe.ingest("v", "values*.nc").maximum == 7


def test_a_query_on_the_command_line(run, alps):
    query = f"SELECT id, 2 AS v FROM hexdb_maps.{alps.name}_edges LIMIT 5"
    assert "in 5 edge(s)" in run("ingest", alps.name, "v", query)
    alps.drop_layer("v")


def test_several_layers_change_together_and_refresh_once(globe):
    cells = GRID.cells()
    globe.ingest_many({"cell": cells, "u": 2 + 0 * cells, "v": 1 + 0 * cells}, ["u", "v"])
    globe.create_profile("drift", "to_cell.u - to_cell.v")
    step = A, GRID.cell_cells(A)[0]
    # With only one of them new, the cost would be negative.
    wind = cube(30.0).assign(east=cube(50.0).v)
    reports = globe.ingest_many(wind, {"v": None, "u": "east"})
    assert [report.refreshed for report in reports.values()] == [["drift"], ["drift"]]
    assert globe.shortest_path(*step, profile="drift")[-1].agg_cost == 20
    with pytest.raises(InputError, match="no value in the column 'v'"):
        globe.ingest_many({"cell": [A], "u": [99], "v": [None]}, ["u", "v"])
    assert set(by_id(globe, "u").values()) == {50}


def test_each_layer_has_its_own_blanks_bad_rows_and_kind(globe):
    shapes = shapely.buffer(shapely.points([0, 60, 120], 0), 10)
    rows = {"geometry": shapes, "a": ["1", "x", "3"], "b": [None, 2, 3]}
    layers = {
        "a": {"stat": "sum"},
        "b": {"kind": "corner"},
        "c": {"field": "b", "stat": "fraction"},
    }
    with pytest.warns(HexdbWarning, match="left out 1"):
        a, b, _ = globe.ingest_many(rows, layers).values()
    assert (a.total, a.blank, len(a.bad)) == (pytest.approx(4), 0, 1)
    assert (b.kind, extent(b), b.blank, b.bad) == ("corner", (2, 3), 1, [])
    assert [value_at(globe, "c", lon, 0) for lon in (0, 60)] == [None, 1]
    with pytest.raises(InputError, match="cannot have a 'time' of its own"):
        globe.ingest_many(rows, {"a": {"time": "2024"}})


@pytest.mark.tables
def test_a_rerun_writes_only_what_differs(tx, globe, monkeypatch):
    monkeypatch.setattr("hexdb.storage.layer_values._ROWS_PER_COPY", 50)

    def rows():
        query = f"SELECT part, ctid FROM hexdb.layer_values WHERE map = '{globe.name}'"
        return dict(tx.exec_driver_sql(query).all())

    old = {}
    for share in (0.9, 0.1, 0.5, 0.5):
        cells = GRID.cells()[RANDOM.random(GRID.cell_count) < share].tolist()
        new, before = dict(zip(cells, RANDOM.integers(0, 2, len(cells)), strict=True)), rows()
        globe.ingest("v", new)
        assert by_id(globe, "v") == new
        untouched = {part for part, _ in rows().items() & before.items()}
        assert untouched == {part for part, _ in new.items() & old.items()}
        old = new
