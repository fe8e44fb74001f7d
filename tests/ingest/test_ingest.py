"""Layers on stored maps, from Python and from the command line."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import partial

import numpy as np
import pandas
import pyarrow
import pytest
import rasterio
import shapely
from scipy.io import netcdf_file

import hexdb
from hexdb.errors import ConflictError, HexdbWarning, InputError, NotFoundError

GRID = hexdb.Grid(frequency=8)
CELLS = GRID.cells()
A, B, C = CELLS[:3].tolist()


def shown(tx, stored, layer, kind="cell"):
    """What a GIS sees."""
    query = (
        f'SELECT id, "{layer}" FROM hexdb_maps.{stored.name}_{kind}s WHERE "{layer}" IS NOT NULL'
    )
    return dict(tx.exec_driver_sql(query).all())


@pytest.fixture
def raster(tmp_path):
    """Two degrees to a pixel: 3 in the north and 7 in the south, with no data in the far south."""
    pixels = np.repeat([3, 7, 255], [45, 30, 15]).astype("uint8")[:, None].repeat(180, axis=1)
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(2, 0, -180, 0, -2, 90), "nodata": 255}
    with rasterio.open(
        tmp_path / "r.tif", "w", "GTiff", 180, 90, 1, dtype="uint8", **place
    ) as file:
        file.write(pixels, 1)
    return tmp_path / "r.tif"


def test_an_ascii_grid_saved_as_txt(globe, tmp_path):
    path = tmp_path / "rain.txt"
    path.write_text("ncols 2\nnrows 1\nxllcorner -180\nyllcorner -90\ncellsize 180\n400 400\n")
    for source in (path, tmp_path / "*.txt"):
        report = globe.ingest("rain", source, crs=4326)
        assert (report.stored, report.minimum, report.maximum) == (len(CELLS), 400, 400)


@pytest.mark.parametrize(
    ("unit", "counts"),
    [
        ("days since 2024-03-01", [0, 1, 2]),
        ("hours since 2024-2-29 12:00:0.0", [24, 48, 72]),
    ],
)
def test_the_time_chooses_a_band(globe, tmp_path, unit, counts):
    axes = {"time": (counts, unit), "lat": ([-45, 45], "degrees_north")}
    axes["lon"] = [-120, 0, 120], "degrees_east"
    with netcdf_file(path := tmp_path / "ice.nc", "w") as file:
        for name, (ticks, units) in axes.items():
            file.createDimension(name, len(ticks))
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.units = ticks, units
        file.createVariable("ice", "f", list(axes))[:] = np.array([10, 20, 30])[:, None, None]
    ingest = partial(globe.ingest, "ice", path, crs=4326)
    assert ingest(time="2024-03-02").maximum == 20
    assert ingest(time="2025-01-01", variable=3).maximum == 30
    with pytest.raises(InputError, match=r"no bands at 2024-03-09.*run from 2024-03-01"):
        ingest(time="2024-03-09")


def test_rasters(tx, globe, raster):
    report = globe.ingest("cover", raster, stat="mode")
    values = shown(tx, globe, "cover")
    assert [values.get(GRID.cell_at(0, lat)) for lat in (40, -30, -85)] == [3, 7, None]
    assert (set(values.values()), report.stored) == ({3, 7}, len(values))
    assert globe.ingest("people", raster, stat="sum").total == pytest.approx(
        180 * (45 * 3 + 30 * 7)
    )
    with pytest.warns(HexdbWarning, match="often classes"):
        globe.ingest("peak", raster, kind="corners")
    assert shown(tx, globe, "peak", "corner")[GRID.corner_at(10, 40)] == 3

    layer = globe.layer("cover")
    assert (layer.kind, layer.times, layer.options) == ("cell", [None], {"stat": "mode"})
    assert layer.sources[0]["files"][0]["source"] == str(raster)
    assert [layer.name for layer in globe.layers()] == ["cover", "peak", "people"]


@pytest.mark.parametrize("kind", ["cell", "edge", "corner"])
def test_arrays_come_back_exactly(tx, globe, kind):
    ids = getattr(GRID, f"{kind}s")()
    values = np.random.default_rng(1).normal(size=len(ids)) * 1e9
    assert globe.ingest("noise", ids[::-1], values=values[::-1]).kind == kind
    assert shown(tx, globe, "noise", kind) == dict(zip(ids.tolist(), values.tolist(), strict=True))
    np.testing.assert_array_equal(globe.layer_values("noise"), (ids, values))


@pytest.mark.parametrize(
    "source",
    [
        {A: 1, B: 2.5, C: None},
        ([A, B, C], [1, 2.5, np.nan]),
        (np.array([A, B, C]), np.ma.masked_equal([1, 2.5, 9], 9)),
        pandas.Series([1, 2.5, None], [A, B, C], dtype="Float64"),
        pandas.DataFrame({"cell": [A, B, B, C], "depth": [1, 2, 3, None]}),
        pandas.DataFrame({"depth": [1, 2.5, None]}, pandas.Index([A, B, C], name="cell")),
        pyarrow.table({"part": [A, B, C], "value": [1, 2.5, None]}),
        [(A, 1), (B, 2.5), (C, None)],
        [{"cell": A, "depth": 1}, {"cell": B, "depth": 2.5}, {"cell": C}],
    ],
    ids=["dict", "pair", "masked", "series", "frame", "indexed", "arrow", "pairs", "records"],
)
def test_ids_and_values_in_any_form(tx, globe, source):
    assert globe.ingest("sounding", source).blank == 1
    assert shown(tx, globe, "sounding") == {A: 1, B: 2.5}


def test_the_field_when_none_is_named(globe):
    rows = {"name": ["Zug"], "lon": [8.5], "lat": [47.2], "rain": [3]}
    assert globe.ingest("weather", rows).field == "rain"
    assert globe.ingest("snow", rows | {"Snow": [4]}).total == 4
    assert globe.ingest("stations", rows, stat="count").total == 1
    with pytest.warns(HexdbWarning, match="Counting the rows"):
        assert globe.ingest("weather", rows | {"snow": [4]}).stat == "count"


def test_wrong_ids(globe):
    with pytest.raises(InputError, match="mixes the IDs of cells and edges"):
        globe.ingest("wind", [A, A + 1], values=1)
    with pytest.raises(InputError, match="one value a row"):
        globe.ingest("wind", [A, B, C], values=[1, 2])
    with pytest.warns(HexdbWarning, match="row 2: 0.5 is not an ID"):
        report = globe.ingest("wind", [A, 0.5, 8 << 40, B + 1], values=1, kind="cell")
    assert (report.stored, report.outside, [row.number for row in report.bad]) == (1, [3], [2, 4])


def test_the_latest_slice_is_shown_whole(tx, globe):
    globe.ingest("ice", {A: 9})
    globe.ingest("ice", {A: 1, B: 1}, time="2024-03-01")
    globe.ingest("ice", {B: 3}, time=date(2024, 3, 3))
    globe.ingest("ice", {C: 2}, time=np.datetime64("2024-03-02"))
    assert shown(tx, globe, "ice") == {B: 3}

    globe.ingest("ice", {C: 4}, time="2024-03-03T01:00+01:00")  # the same moment
    assert shown(tx, globe, "ice") == {C: 4}
    days = [datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2, 3)]
    assert globe.layer("ice").times == [None, *days]
    assert len(globe.layer("ice").sources) == 4
    assert globe.layer_values("ice", time="2024-03").parts.tolist() == [A, B]

    globe.ingest("ice", {}, time="2024-08-01", allow_empty=True)
    assert shown(tx, globe, "ice") == {}
    globe.drop_layer("ice", time="2024-08-01")
    assert shown(tx, globe, "ice") == {C: 4}
    with pytest.raises(NotFoundError, match="no slice"):
        globe.drop_layer("ice", time="2024-08-01")
    with pytest.warns(HexdbWarning, match="go on reading the latest"):
        globe.ingest("ice", {A: 8})
    globe.ingest("ice", {A: 7}, replace=True)
    assert (shown(tx, globe, "ice"), globe.layer("ice").times) == ({A: 7}, [None])


def test_slices_agree_on_kind_and_classes(tx, globe):
    globe.ingest("owner", {A: "red", B: "blue"}, time="2024")
    globe.ingest("owner", {A: "amber", B: "red", C: "12"}, time="2025")
    assert globe.layer("owner").classes == ["blue", "red", "12", "amber"]
    assert shown(tx, globe, "owner") == {A: 4, B: 2, C: 3}
    with pytest.raises(ConflictError, match=r"slices for cells.*--replace"):
        globe.ingest("owner", {A + 1: "red"}, time="2026")
    nothing = {"type": "FeatureCollection", "features": []}
    assert globe.ingest("owner", nothing, time="2026", allow_empty=True).classes[3] == "amber"
    globe.ingest("owner", {A + 1: 5}, replace=True)
    assert (shown(tx, globe, "owner", "edge"), globe.layer("owner").classes) == ({A + 1: 5}, None)
    with pytest.raises(ConflictError, match="hold numbers"):
        globe.ingest("owner", {A + 1: "red"}, time="2026")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("missing.csv", {}, "Cannot open missing.csv"),
        ({A: 2}, {"time": "01/02/2024"}, "ISO 8601"),
        ({A: 2}, {"stat": "median"}, "no statistic 'median'"),
        ({A: 2}, {"kind": "face"}, "no kind of part"),
        ({A: 2, B: 3, C: "x"}, {"strict": True}, "row 3: its value, 'x', is not"),
        ({A: None}, {"replace": True}, "no value.*Nothing was changed"),
        ({8 << 40: 2}, {}, "all lie outside the map"),
        (shapely.Point(0, 0), {"stat": "mean"}, "values"),
        (shapely.Point(0, 0), {"stat": "fraction"}, "polygons"),
        (([A, A], [1e308, 1e308]), {"stat": "sum"}, "infinite"),
        ({A: date(2024, 1, 1)}, {}, "holds times"),
        ({A: "oak"}, {"stat": "mean"}, "no mean.*--stat mode"),
        (np.hypot, {}, "from a function"),
        (None, {}, "None is not an ID"),
    ],
)
def test_a_failed_ingest_changes_nothing(tx, globe, source, options, cause):
    globe.ingest("depth", {A: 1})
    before = globe.layers()
    for name in ("depth", "other"):
        with pytest.raises(InputError, match=cause):
            globe.ingest(name, source, **options)
    assert (shown(tx, globe, "depth"), globe.layers()) == ({A: 1}, before)


def test_an_ingest_refreshes_the_profiles_that_read_it(globe):
    globe.ingest("toll", CELLS, values=2)
    globe.create_profile("tolled", "to_cell.toll")
    step = A, GRID.cell_cells(A)[0]
    assert globe.ingest("toll", CELLS, values=5, time="2024").refreshed == ["tolled"]
    assert globe.shortest_path(*step, profile="tolled")[-1].agg_cost == 5
    globe.drop_layer("toll", time="2024")
    assert globe.shortest_path(*step, profile="tolled")[-1].agg_cost == 2

    with pytest.raises(InputError, match=r"negative|-1"):
        globe.ingest("toll", CELLS, values=-1)
    assert globe.shortest_path(*step, profile="tolled")[-1].agg_cost == 2
    for change in (lambda: globe.drop_layer("toll"), lambda: globe.ingest("toll", {A + 1: 1})):
        with pytest.raises(ConflictError, match="profile tolled"):
            change()


def test_polygons_on_a_regional_map(tx, alps):
    stored = hexdb.connect(tx).map(alps.name)
    shapes = [shapely.box(-180, -90, 180, 90), shapely.box(100, 0, 101, 1)]
    report = stored.ingest("zone", shapes, values=["world", "far"])
    cells = tx.exec_driver_sql(f"SELECT id FROM hexdb_maps.{alps.name}_cells").scalars()
    assert shown(tx, stored, "zone") == dict.fromkeys(cells, 2)
    assert report.outside == [2]


def test_ingests_at_once_lose_nothing(alps, sql):
    cell = alps.grid.cell_at(8, 47)
    jobs = [("one", "2024"), ("one", "2025"), ("one", "2025"), ("two", None), ("three", None)]
    barrier = threading.Barrier(len(jobs))

    def work(name, time):
        barrier.wait()
        alps.ingest(name, {cell: f"{name} {time}"}, time=time)

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(work, *zip(*jobs, strict=True)))
    (row,) = sql(f"SELECT one, two, three FROM hexdb_maps.{alps.name}_cells WHERE id = %s", cell)
    assert (alps.layer("one").classes[int(row.one) - 1], row.two, row.three) == ("one 2025", 1, 1)
    assert len(alps.layer("one").sources) == 2


def test_two_layers_of_one_profile_at_once(alps):
    cells = alps.grid.cells(region=shapely.box(7, 46, 10, 47.5))
    step = alps.grid.cell_at(8, 47), alps.grid.cell_cells(alps.grid.cell_at(8, 47))[0]
    for name in ("tens", "ones"):
        alps.ingest(name, cells, values=1)
    alps.create_profile("both", "10 * to_cell.tens + to_cell.ones")
    for digit in (2, 3, 4):
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(alps.ingest, source=cells, values=digit), ["tens", "ones"]))
        assert alps.shortest_path(*step, profile="both")[-1].agg_cost == 11 * digit


def test_command_line(run, alps, tmp_path):
    path = tmp_path / "huts.csv"
    path.write_text("Huts\nlat;lon;Beds\n46,5;8,1;40\n46,5;8,1;2\n27,9;86,9;5\n46,6;x;9\n")
    arguments = "ingest", alps.name, "beds", path, "--stat", "sum", "--time", "2024-07-01"
    with pytest.warns(HexdbWarning, match="left out 1 bad line"):
        text, report = run(*arguments), json.loads(run(*arguments, "--json"))
    assert "outside the map: 1 (line 5)" in text
    assert "line 6: its lon, 'x', is not a number" in text
    assert (report["read"], report["stored"], report["total"]) == (4, 1, 42)
    assert (report["outside"], report["bad"][0]["number"]) == ([5], 6)

    table = run("layers", "list", alps.name, "beds")
    assert f"beds   cell  sum   1       2024-07-01  {path}" in table
    listed = {row["name"]: row for row in json.loads(run("layers", "list", alps.name, "--json"))}
    assert listed["beds"]["times"] == ["2024-07-01T00:00:00+00:00"]
    assert "Dropped beds" in run("layers", "drop", alps.name, "beds")
    with pytest.raises(NotFoundError, match="has no layer 'beds'"):
        run("layers", "drop", alps.name, "beds")
