"""Many slices in one call, and the slice in force at a time."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas
import pyarrow
import pytest
import shapely
from sqlalchemy import select

from hexdb import func
from hexdb.errors import HexdbWarning, InputError, NotFoundError
from tests.ingest.helpers import GRID, by_id, cube, extent, saved, value_at

A, B, C = GRID.cells()[:3].tolist()
DAYS = np.arange("2024-03-01", "2024-03-06", dtype="datetime64[D]").astype("datetime64[ns]")
RAIN = "lon,lat,date,rain\n8,47,2024-03-01,1\n8,47,2024-03-02,10\n8,47,2024-03-03,100\n"


def march(*days):
    return [datetime(2024, 3, day, tzinfo=UTC) for day in days]


def series(stored, layer):
    times = stored.layer(layer).times
    return {str(t)[:16]: value_at(stored, layer, 8, 47, time=t) for t in times}


@pytest.fixture
def rain(tmp_path):
    (tmp_path / "rain.csv").write_text(RAIN)
    return tmp_path / "rain.csv"


def test_each_step_of_a_cube_is_a_slice(globe, tmp_path):
    steps = cube(None, time=DAYS)
    saved(steps.isel(time=[4, 3]), tmp_path / "a.nc")
    saved(steps.isel(time=slice(3)), tmp_path / "b.nc")
    report = globe.ingest("v", tmp_path / "*.nc", time="all")
    assert report.times == globe.layer("v").times == march(1, 2, 3, 4, 5)
    assert (report.time, report.stored) == (*march(5), 5 * GRID.cell_count)
    assert list(series(globe, "v").values()) == [1, 2, 3, 4, 5]
    assert globe.layer("v").sources[0]["files"][0]["source"] == str(tmp_path / "b.nc")
    assert extent(globe.ingest("v", tmp_path / "*.nc", time="2024-03-04")) == (4, 4)
    with pytest.raises(InputError, match="does not say what times"):
        globe.ingest("v", "etopo5", time="all")


def test_a_newer_forecast_replaces_the_steps_that_it_has(globe):
    globe.ingest("v", cube(None, time=DAYS[:3]), time="all")
    newer = cube(np.array([20, np.nan, 40])[:, None, None], time=DAYS[1:4])
    with pytest.warns(HexdbWarning, match="no value at 1 of its times, such as 2024-03-03"):
        assert globe.ingest("v", newer, time="all").times == march(2, 4)
    assert list(series(globe, "v").values()) == [1, 20, 3, 40]
    globe.ingest("v", newer, time="all", allow_empty=True, replace=True)
    assert list(series(globe, "v").values()) == [20, None, 40]


def test_keep_drops_older_slices(globe):
    globe.ingest("v", {A: 0})
    globe.ingest("v", cube(None, time=DAYS[:2]), time="all")
    report = globe.ingest("v", cube(None, time=DAYS[2:]), time="all", keep="1 day")
    assert (report.times, report.dropped) == (march(4, 5), march(1, 2, 3))
    assert (extent(report), globe.layer("v").times) == ((2, 3), [None, *march(4, 5)])
    with pytest.warns(HexdbWarning, match="too old"):
        globe.ingest("v", {A: 1}, time="2020", keep=timedelta(days=30))
    assert globe.ingest("v", {A: 1}, time="2204", keep="1 month").dropped == []
    assert len(globe.layer("v").sources) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": "30 days"}, "slices in time"),
        ({"time": "2024", "keep": "a while"}, "not a length of time"),
        ({"time": "2024", "keep": "0 days"}, "not a length of time"),
        ({"time": "all"}, "--time-field"),
        ({"every": "1 day"}, "--time-field"),
        ({"time_field": "when"}, "no column 'when'.*'date'"),
        ({"time_field": "date", "time": "2024-03-09"}, "No line.*2024-03-01.*2024-03-03"),
        ({"time": "2024-03-02"}, "column 'date'.*--time-field"),
        ({"time": "2024-03-09"}, "column 'date'.*--time-field"),
        ({"select": {"depth": 0}}, "is for rasters"),
    ],
)
def test_what_cannot_be_meant_is_refused(globe, rain, options, cause):
    with pytest.raises(InputError, match=cause):
        globe.ingest("rain", rain, **options)
    assert globe.layers() == []


def test_a_column_of_dates(globe, rain):
    assert globe.ingest("rain", rain, time_field="date", time="2024-03-02").total == 10
    assert globe.ingest("month", rain, field="rain", time="2024-03").total == 37
    assert globe.ingest("all", rain, field="rain", time="2024-03-02", time_field="none").total == 37
    assert globe.ingest("rain", rain, time_field="date").times == march(1, 2, 3)
    assert list(series(globe, "rain").values()) == [1, 10, 100]


def test_other_columns_of_times_do_not_stand_in_the_way(globe):
    towns = {"lon": [8, 9], "lat": [47, 47], "people": [1, 2], "travel_time": [15, 1530]}
    assert globe.ingest("people", towns, stat="sum", time="2024").total == 3
    with pytest.warns(HexdbWarning, match=r"'survey_date'.*Taking all rows"):
        globe.ingest("people", towns | {"survey_date": ["2019-01-01", "2020-01-01"]}, time="2024")


def test_dates_under_other_headings_are_not_averaged_in_silence(globe):
    rows = {"lon": [8, 8], "lat": [47, 47], "rain": [1, 10], "speed": [3, 4]}
    options = {"field": "rain", "time": "2024-03-02"}
    for heading in "t", "observed", "obstime", "seen_at":
        with pytest.raises(InputError, match=f"{heading!r}.*has times other than"):
            globe.ingest("rain", rows | {heading: ["2024-03-01", "2024-03-02"]}, **options)
    with pytest.warns(HexdbWarning, match="whatever their year and month"):
        globe.ingest("rain", rows | {"year": [2024] * 2, "month": [3, 3], "day": [1, 2]}, **options)


MOMENTS = pandas.to_datetime(["2024-03-01 06:00", "2024-03-01 23:30", "2024-03-13 00:00"], utc=True)
WRITTEN = {
    "iso": MOMENTS.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "zoned": MOMENTS.tz_convert("Asia/Tokyo").astype(str),
    "pandas": MOMENTS.tz_convert("America/Lima"),
    "numpy": MOMENTS.tz_localize(None).to_numpy(),
    "unix": MOMENTS.as_unit("s").asi8,
    "unix ms": MOMENTS.as_unit("ms").asi8,
    "german": MOMENTS.strftime("%d.%m.%Y %H:%M"),
    "british": MOMENTS.strftime("%d/%m/%Y %H:%M"),
    "american": MOMENTS.strftime("%m/%d/%Y %I:%M %p"),
    "spelled": MOMENTS.strftime("%d %b %Y %H:%M"),
    "compact": MOMENTS.strftime("%Y%m%d").astype(int),
    "compact hours": MOMENTS.strftime("%Y%m%d%H").astype(int),
    "compact minutes": MOMENTS.strftime("%Y%m%d%H%M"),
    "javascript": MOMENTS.tz_convert("Asia/Tokyo").strftime("%a %b %d %Y %H:%M:%S GMT%z"),
}


@pytest.mark.parametrize("times", WRITTEN.values(), ids=WRITTEN)
def test_rows_are_grouped_however_their_times_are_written(globe, tmp_path, times):
    frame = pandas.DataFrame({"lon": 8, "lat": 47, "seen": times, "rain": [1, 2, 4]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    for source in frame, *tmp_path.iterdir():
        globe.ingest("rain", source, stat="sum", time_field="seen", every="1 day", replace=True)
        assert series(globe, "rain") == {"2024-03-01 00:00": 3, "2024-03-13 00:00": 4}


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("12 hours", {"2024-03-01 00:00": 1, "2024-03-01 12:00": 1, "2024-03-13 00:00": 1}),
        ("week", {"2024-02-26 00:00": 2, "2024-03-11 00:00": 1}),
        ("3 months", {"2024-01-01 00:00": 3}),
    ],
)
def test_intervals(globe, every, expected):
    globe.ingest("n", {"lon": [8] * 3, "lat": [47] * 3, "t": MOMENTS}, time_field="t", every=every)
    assert series(globe, "n") == expected


def test_dates_that_could_be_read_two_ways_are_refused(globe):
    rows = {"cell": [A, A, A], "day": ["01/02/2024", "03/02/2024", "soon"], "n": [1, 2, 3]}
    with pytest.raises(InputError, match="'01/02/2024' could have its day or its month first"):
        globe.ingest("n", rows, time_field="day")
    with pytest.warns(HexdbWarning, match="row 3: its day, 'soon', is not a time"):
        report = globe.ingest("n", rows, time_field="day", time_format="%m/%d/%Y")
    assert [time.month for time in report.times] == [1, 3]


@pytest.mark.parametrize("table", [dict, pyarrow.table])
def test_a_given_form_of_dates(globe, table):
    def times(texts, **options):
        rows = table({"cell": [A] * len(texts), "t": texts})
        return globe.ingest("n", rows, time_field="t", replace=True, **options).times

    with pytest.raises(InputError, match=r"45352 is a count of days.*'excel'"):
        times(["45352"])
    assert times(["45352", "45353.25"], time_format="excel", every="day") == march(1, 2)
    assert times(["01.03.24", "02.03.24"], time_format="%d.%m.%y") == march(1, 2)
    with pytest.warns(HexdbWarning, match="left out 2 bad"):
        assert times(["30.02.24", "", "02.03.24"], time_format="%d.%m.%y") == march(2)
    with pytest.warns(HexdbWarning, match="left out 2 bad"):
        assert times(["2024-02-30", "", "2024-03-02"]) == march(2)


def test_too_many_times_are_refused(globe):
    times = np.datetime64("2024", "s") + np.arange(50_001)
    with pytest.raises(InputError, match=r"50,000 different times.*--every"):
        globe.ingest("n", {"cell": np.full(len(times), A), "t": times}, time_field="t")


def test_polygons_at_several_times(globe):
    world, north = shapely.box(-180, -90, 180, 90), shapely.box(-180, 0, 180, 90)
    ice = {"geometry": [north, world, north], "day": ["2024-03-02", "2024-03-01", "2024-03-01"]}
    for stat, both in [("fraction", 1), ("count", 2)]:
        globe.ingest("ice", ice, stat=stat, time_field="day")
        assert list(series(globe, "ice").values()) == [both, 1]
        assert value_at(globe, "ice", 0, -50) is None


def test_the_slice_in_force(tx, globe):
    def in_force(time):
        rows = func.layer_values(globe.name, "v", as_of=time and datetime.fromisoformat(time))
        in_sql = dict(tx.execute(select(rows.c.part, rows.c.value)).all())
        assert by_id(globe, "v", as_of=time) == in_sql
        return in_sql

    globe.ingest("v", {A: 1, B: 1}, time="2024-03-01")
    globe.ingest("v", {}, time="2024-03-02", allow_empty=True)
    globe.ingest("v", {C: 3}, time="2024-03-03")
    assert in_force("2024-03-01T00:00Z") == in_force("2024-03-02T00:30+01:00") == {A: 1, B: 1}
    assert in_force("2024-03-02T12:00Z") == {}
    assert in_force("2030-01-01T00:00Z") == in_force(None) == {C: 3}
    with pytest.raises(NotFoundError, match=r"no slice as early as 2020.*2024-03-01"):
        globe.layer_values("v", as_of="2020")
    with pytest.raises(Exception, match="no slice as early as"), tx.begin_nested():
        tx.exec_driver_sql(f"SELECT hexdb.layer_values('{globe.name}', 'v', '2020-01-01')")
    with pytest.warns(HexdbWarning, match="go on reading the latest"):
        globe.ingest("v", {A: 0})
    assert in_force("2020-01-01T00:00Z") == {A: 0}


def test_command_line(run, alps, tmp_path, rain):
    wind = cube(None, time=DAYS, height=[10, 100]).rename(v="u10")
    path = saved(wind.assign(v=-wind.u10.assign_attrs(units="m/s")), tmp_path / "wind.nc")
    options = "--time", "all", "--select", "height=100", "--keep", "2 days"
    reports = json.loads(run("ingest", alps.name, "u=u10,v", path, *options, "--json"))
    assert [(r["layer"], r["maximum"], len(r["times"])) for r in reports.values()] == [
        ("u", 10, 3),
        ("v", -6, 3),
    ]
    assert "Unit: m/s" in run("layers", "list", alps.name, "v")
    options = "--field", "rain", "--stat", "sum,max", "--time-field", "date", "--every", "1 week"
    text = run("ingest", alps.name, "wet,wettest", rain, *options)
    assert "111 in all" in text
    assert "Stored wettest at 2024-02-26" in text
    for layer in alps.layers():
        alps.drop_layer(layer.name)
