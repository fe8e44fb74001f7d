"""netCDF, Zarr, GRIB and xarray's objects: the right step, place and unit."""

import os
import shutil

import netCDF4
import numpy as np
import psutil
import pyproj
import pytest
import rasterio
import rasterio.shutil
import xarray

import hexdb
from hexdb.errors import HexdbWarning, InputError
from hexdb.terrain.sampling import Terrain, is_same_terrain
from tests.ingest.helpers import EAST, GRID, LAT, NORTH, by_id, cube, extent, saved, value_at
from tests.terrain.helpers import north_up, write

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:numpy.ndarray size")
DAYS = np.array(["2024-03-01", "2024-03-02", "2024-03-03"], "datetime64[ns]")


@pytest.fixture
def without_xarray(monkeypatch):
    monkeypatch.setattr("hexdb.sources.rasters.opening.find_spec", lambda name: None)


@pytest.fixture(params=["xarray", "gdal"])
def either_reader(request):
    if request.param == "gdal":
        request.getfixturevalue("without_xarray")


def timed(counts, units, **attributes):
    return cube(None, time=("time", counts, {"units": units, **attributes}))


@pytest.mark.parametrize(
    ("counts", "units", "calendar", "second"),
    [
        ([58, 59, 60], "days since 2024-01-01", "noleap", "2024-03-01"),
        ([60, 61, 62], "days since 2023-01-01", "all_leap", "2023-03-02"),
        ([59, 60, 61], "days since 2024-01-01", "360_day", "2024-03-01"),
        ([0, 1, 2], "months since 2024-01-01", "360_day", "2024-02-01"),
        ([17734728, 17734752, 17734776], "hours since 1-1-1 00:00:0.0", "standard", "2024-03-02"),
        ([0, 6, 12], "hours since 2024-03-01 00:00:00 -06:00", "standard", "2024-03-01T12:00Z"),
        ([0, 6, 12], "hours since 2024-03-01T00:00+05:30", "standard", "2024-03-01T00:30Z"),
        ([0, 1 / 24, 2 / 24], "days since 2400-01-01", "standard", "2400-01-01T01:00"),
    ],
)
def test_every_calendar(globe, tmp_path, counts, units, calendar, second):
    path = saved(timed(counts, units, calendar=calendar), tmp_path / "a.nc")
    assert extent(globe.ingest("v", path, time=second)) == (2, 2)


@pytest.mark.parametrize("calendar", ["noleap", "standard"])
def test_without_xarray_a_time_is_right_or_refused(globe, tmp_path, without_xarray, calendar):
    path = saved(timed([59, 60], "days since 2024-01-01", calendar=calendar), tmp_path / "a.nc")
    if calendar == "standard":
        assert extent(globe.ingest("v", path, time="2024-03-01")) == (2, 2)
    else:
        with pytest.raises(InputError, match=r"cannot be read.*'cubes' extra"):
            globe.ingest("v", path, time="2024-03-01")


def test_dates_that_only_a_model_has_are_left_out(globe, tmp_path):
    path = saved(
        timed([58, 59, 60], "days since 2024-01-01", calendar="360_day"), tmp_path / "a.nc"
    )
    with pytest.warns(HexdbWarning, match=r"left out 1 step.*February 30"):
        times = globe.ingest("v", path, time="all").times
    assert [str(time.date()) for time in times] == ["2024-02-29", "2024-03-01"]


def test_a_time_that_is_not_there_is_refused_with_those_that_are(globe, tmp_path, either_reader):
    path = saved(timed([0], "days since 2024-03-01"), tmp_path / "a.nc")
    with pytest.raises(InputError, match=r"no bands at 2024-09-01.*times: 2024-03-01"):
        globe.ingest("v", path, time="2024-09-01")
    assert globe.ingest("v", path, time="2024-09-01", variable=1).stored == GRID.cell_count


@pytest.mark.parametrize("units", ["day as %Y%m%d.%f", "year"])
def test_an_axis_of_time_in_another_unit_is_refused(globe, tmp_path, either_reader, units):
    path = saved(timed([20240301.0, 20240302.0], units), tmp_path / "a.nc")
    with pytest.raises(InputError, match=r"cannot be read.*--select time="):
        globe.ingest("v", path, time="2024-03-02")
    assert extent(globe.ingest("v", path, time="2024-03-02", select={"time": 20240302})) == (2, 2)


def test_a_forecast_of_a_start_and_steps(globe):
    forecast = cube(None, step=np.array([0, 6], "m8[h]").astype("m8[ns]"))
    report = globe.ingest("v", forecast.assign_coords(time=DAYS[0]), time="all")
    assert [time.hour for time in report.times] == [0, 6]


def test_cubes_of_several_times_are_not_joined_in_silence(globe):
    with pytest.warns(HexdbWarning, match="2 different times"):
        globe.ingest("v", [cube(time=DAYS[:1]), cube(time=DAYS[1:2])])


def test_axes_in_other_units(globe):
    def same(first, second):
        globe.ingest("a", first), globe.ingest("b", second)
        assert by_id(globe, "b") == pytest.approx(by_id(globe, "a"))

    lon = np.arange(5.0, 90, 10)
    plain = cube(LAT[:, None] + lon, lon=lon)
    same(plain, plain.assign_coords(lon=("lon", -lon, {"units": "degrees_west"})))
    radians = {key: (key, np.radians(plain[key].values), {"units": "rad"}) for key in plain.dims}
    same(plain, plain.assign_coords(radians))

    def polar(step, units):
        axes = {key: (key, np.arange(-9.0, 10) * step, {"units": units}) for key in "yx"}
        axes["crs"] = (), 0, pyproj.CRS(3413).to_cf()
        return xarray.DataArray(np.arange(361.0).reshape(19, 19), axes, ("y", "x"))

    same(polar(1e5, "m"), polar(1, "100 km"))


def test_a_missing_value_written_as_text(globe, tmp_path):
    holed = cube(np.where(LAT[:, None] > 0, -999.0, 5), attrs={"missing_value": "-999"})
    assert extent(globe.ingest("v", saved(holed, tmp_path / "a.nc"))) == (5, 5)


def test_flags_that_have_lost_their_packing_are_warned_of(globe):
    attributes = {"units": "%", "scale_factor": 0.4, "flag_values": np.uint8([254])}
    ice = xarray.decode_cf(cube(np.uint8(254), attrs=attributes))
    with pytest.warns(HexdbWarning, match="flag_values in a file's packed units"):
        globe.ingest("v", ice.where(ice.lat > 0))


def test_times_that_are_not_an_axis(globe):
    with pytest.raises(InputError, match="times: 2024-03-02"):
        globe.ingest("v", cube(None, time=DAYS).isel(time=1), time="2024-03-01")
    forecast = cube(None, step=np.array([0, 6, 12], "timedelta64[h]").astype("timedelta64[ns]"))
    forecast = forecast.assign_coords(time=DAYS[0])
    forecast.time.attrs["standard_name"] = "forecast_reference_time"
    for source in forecast, forecast.assign_coords(valid_time=forecast.time + forecast.step):
        assert extent(globe.ingest("v", source, time="2024-03-01T06:00")) == (2, 2)


def test_a_monthly_mean_is_found_by_its_month_or_its_bounds(globe):
    months = timed([15.5, 45.5], "days since 2024-01-01", bounds="time_bnds")
    months["time_bnds"] = ("time", "nv"), [[0, 31], [31, 60]]
    for time in ("2024-02", "2024-02-01", "2024-02-20"):
        assert extent(globe.ingest("v", months, time=time)) == (2, 2)


def test_other_axes_are_selected(globe, tmp_path, either_reader):
    ocean = cube(
        None, time=("time", [0, 1], {"units": "days since 2024-03-01"}), depth=[0.494, 10.0]
    )
    path = saved(ocean, tmp_path / "a.nc")
    assert extent(globe.ingest("v", path, time="2024-03-02", select={"depth": 10})) == (4, 4)
    assert extent(globe.ingest("v", path, time="all", select={"depth": "0.494"})) == (1, 3)
    with pytest.raises(InputError, match=r"2 bands at 2024-03-01.*--select.*depth is 0.494, 10"):
        globe.ingest("v", path, time="all")
    with pytest.raises(InputError, match=r"no depth of 5.*0.494, 10"):
        globe.ingest("v", path, time="all", select={"depth": 5})
    with pytest.raises(InputError, match=r"no axis 'level'.*depth"):
        globe.ingest("v", path, select={"level": 0})


def grib(path, values, product):
    """Each band is six hours further into a forecast."""
    bands = np.ones((1, 18, 36), "float32") * np.float32(values)[:, None, None]
    plain = write(path.with_suffix(".tif"), bands, north_up(-180, 90, 10))
    options = {"IDS": "CENTER=7 REF_TIME=2024-03-01T00:00:00Z", "DISCIPLINE": 0, "PDS_PDTN": 0}
    for band in range(len(values)):
        template = f"{product} 2 0 96 0 0 1 {6 * band} 103 0 10 255 0 0"
        options[f"BAND_{band + 1}_PDS_TEMPLATE_ASSEMBLED_VALUES"] = template
    rasterio.shutil.copy(plain, path, driver="GRIB", INPUT_UNIT="K", **options)
    return path


def test_grib_gives_its_valid_times(globe, tmp_path):
    path = grib(tmp_path / "wind.grib2", [1, 2, 3], "2 2")
    assert extent(globe.ingest("wind", path, time="2024-03-01T06:00")) == (2, 2)
    report = globe.ingest("wind", path, time="all", variable="UGRD")
    assert ([time.hour for time in report.times], report.value_unit) == ([0, 6, 12], "m/s")
    with pytest.raises(InputError, match=r"no bands at 2024-03-01T03.*T06:00"):
        globe.ingest("wind", path, time="2024-03-01T03:00")


def test_temperatures_say_their_unit_and_a_layer_keeps_to_one(globe, tmp_path):
    path = grib(tmp_path / "air.grib2", [280], "0 0")
    report = globe.ingest("air", path, time="all")
    assert (report.maximum, report.converted_from) == (pytest.approx(6.85, abs=1e-4), "K")
    assert report.value_unit == globe.layer("air").value_unit == "°C"
    kelvin = cube(290.0, attrs={"units": "K"})
    assert globe.ingest("air", kelvin, time="2025").maximum == pytest.approx(16.85)
    with pytest.raises(hexdb.ConflictError, match="are in '°C'"):
        globe.ingest("air", kelvin, time="2026", value_unit="K")
    with pytest.warns(HexdbWarning, match="converts no value"):
        globe.ingest("air", cube(attrs={"units": "mm"}), time="2026")
    report = globe.ingest("air", path, value_unit="K", replace=True)
    assert (report.maximum, report.converted_from) == (pytest.approx(280), None)
    assert globe.layer("air").value_unit == "K"


def test_flags_among_a_quantity_are_no_data(globe, tmp_path, either_reader):
    stored = np.where(LAT > 60, 251, np.where(LAT < -60, 254, 200)).astype("uint8")[:, None]
    flags = {"flag_values": np.uint8([251, 253, 254]), "flag_meanings": "pole_hole coast land"}
    ice = cube(stored, attrs={"units": "%", "scale_factor": 0.4, **flags})
    assert extent(globe.ingest("ice", saved(ice, tmp_path / "a.nc"))) == (80, 80)
    assert value_at(globe, "ice", 0, 90) is None
    classes = saved(cube(stored, attrs=flags), tmp_path / "b.nc")
    assert extent(globe.ingest("mask", classes, stat="mode")) == (200, 254)


@pytest.mark.parametrize(
    ("attributes", "greatest"),
    [
        ({"flag_values": np.uint8([251, 254])}, 35),
        ({"flag_values": "251b, 254b", "units": "percent"}, 35),
        ({"flag_values": [2.51, 2.54], "scale_factor": 0.01}, 0.35),
    ],
)
def test_flags_written_in_other_ways(globe, tmp_path, either_reader, attributes, greatest):
    ice = cube(np.where(LAT[:, None] > 60, 254, np.arange(36)).astype("uint8"), attrs=attributes)
    report = globe.ingest("ice", saved(ice, tmp_path / "a.nc"), stat="max")
    assert report.maximum == pytest.approx(greatest)


def test_values_outside_the_valid_range_are_no_data(globe, tmp_path, either_reader):
    stored = np.where(LAT > 0, 120, 50).astype("int16")[:, None]
    packed = cube(stored, attrs={"scale_factor": 0.01, "valid_range": np.int16([0, 100])})
    assert extent(globe.ingest("v", saved(packed, tmp_path / "a.nc"))) == (0.5, 0.5)


def slope(lon, lat):
    return lat + 20 * np.cos(np.radians(lon))


def layouts():
    square = np.arange(1.0, 60, 2)
    plain = cube(slope(square, square[:, None]), square, square)
    lon, lat = np.meshgrid(square, square)
    yield "longitude first", plain.transpose("lon", "lat")
    yield "north first", plain.isel(lat=slice(None, None, -1), lon=slice(None, None, -1))
    yield "other names", plain.rename(lon="X", lat="Y")
    yield "misleading names", plain.rename(lon="y", lat="x")
    yield "no units", plain.drop_attrs()
    yield "a turn further", plain.assign_coords(lon=("lon", square + 360, EAST))
    yield (
        "coordinates",
        xarray.Dataset(
            {"v": (("i", "j"), plain.v.values.T)},
            {"a": ("i", square, EAST), "b": ("j", square, NORTH)},
        ),
    )
    uneven = 1 + 58 * np.linspace(0, 1, 60) ** 1.5
    yield "uneven", cube(slope(square, uneven[:, None]), square, uneven)
    lon, lat = lon + (lat - 30) / 3, lat + (lon - 30) / 5
    bent = {"lon": (("y", "x"), lon, EAST), "lat": (("y", "x"), lat, NORTH)}
    yield "curvilinear", xarray.Dataset({"v": (("y", "x"), slope(lon, lat))}, bent)
    for name, crs, step, unit in [
        ("projected", "+proj=laea +lon_0=30 +lat_0=30 +datum=WGS84", 1e5, "m"),
        ("kilometers", "+proj=laea +lon_0=30 +lat_0=30 +datum=WGS84", 100, "km"),
        (
            "rotated",
            "+proj=ob_tran +o_proj=longlat +o_lat_p=60 +o_lon_p=0 +lon_0=30 +datum=WGS84",
            1,
            "degrees",
        ),
    ]:
        ticks, crs = np.arange(-25.0, 26) * step, pyproj.CRS(crs)
        x, y = np.meshgrid(ticks, ticks)
        to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
        values = slope(*to_degrees(*np.array([x, y]) * (1000 if unit == "km" else 1)))
        mapping = {key: value for key, value in crs.to_cf().items() if key != "crs_wkt"}
        yield (
            name,
            xarray.Dataset(
                {"v": (("y", "x"), values, {"grid_mapping": "crs"}), "crs": ((), 0, mapping)},
                {axis: (axis, ticks, {"units": unit}) for axis in "xy"},
            ),
        )


LAYOUTS = dict(layouts())


@pytest.mark.parametrize("dataset", LAYOUTS.values(), ids=LAYOUTS)
def test_pixels_are_found_where_they_lie(globe, tmp_path, dataset):
    cells = GRID.cell_at([20, 40, 30, 20, 40], [20, 20, 30, 40, 40])
    for source in (
        saved(dataset, tmp_path / "a.grd"),
        dataset.v.assign_coords(dataset.drop_vars("v")),
    ):
        globe.ingest("v", source)
        found = by_id(globe, "v")
        assert [found[cell] for cell in cells] == pytest.approx(slope(*GRID.center(cells)), abs=0.4)
        assert GRID.cell_at(-60, 30) not in found


@pytest.mark.parametrize("name", ["curvilinear", "uneven"])
def test_a_resampled_grid_keeps_its_total(globe, name):
    assert globe.ingest("v", LAYOUTS[name], stat="sum").total == pytest.approx(
        LAYOUTS[name].v.sum()
    )
    assert globe.ingest("v", LAYOUTS[name], stat="count").total == pytest.approx(
        LAYOUTS[name].v.size
    )


def test_a_curvilinear_grid_over_the_pole_and_the_antimeridian(globe):
    x, y = np.meshgrid(*[np.linspace(-4e6, 4e6, 60)] * 2)
    lon, lat = pyproj.Transformer.from_crs(3413, 4326, always_xy=True).transform(x, y)
    coords = {"nav_lon": (("j", "i"), lon), "nav_lat": (("j", "i"), lat)}
    globe.ingest("v", xarray.DataArray(slope(lon, lat), coords, ("j", "i")))
    for place in [(180, 70), (-175, 65), (0, 70)]:
        center = GRID.center(GRID.cell_at(*place))
        assert value_at(globe, "v", *place) == pytest.approx(slope(*center), abs=0.6)
    assert value_at(globe, "v", 0, 90) > 85
    assert value_at(globe, "v", 0, 20) is None


def test_a_globe_that_starts_anywhere(globe, tmp_path):
    lon = np.arange(25.0, 380, 10)
    dataset = cube(slope(lon, LAT[:, None]), lon).rename(lon="X", lat="Y")
    assert globe.ingest("v", saved(dataset, tmp_path / "a.nc")).stored == GRID.cell_count
    center = GRID.center(GRID.cell_at(10, 0))
    assert value_at(globe, "v", 10, 0) == pytest.approx(slope(*center), abs=0.2)


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_as_a_folder_an_archive_or_a_url(globe, tmp_path, serve, version):
    dataset = cube(12.0).assign(salt=cube(35.0).v.assign_attrs(standard_name="sea_water_salinity"))
    dataset.to_zarr(tmp_path / "a.zarr", zarr_format=version)
    shutil.make_archive(tmp_path / "inside.zarr", "zip", tmp_path / "a.zarr")
    shutil.make_archive(tmp_path / "around", "zip", tmp_path, "a.zarr")
    for name in ("a.zarr", "inside.zarr.zip", "around.zip"):
        for source in tmp_path / name, f"{serve}/{name}":
            assert extent(globe.ingest("v", source, variable="v")) == (12, 12)
    assert globe.ingest("v", tmp_path / "a.zarr", variable="sea_water_salinity").maximum == 35
    with pytest.raises(InputError, match=r"several variables.*salt"):
        globe.ingest("v", tmp_path / "a.zarr")
    with pytest.raises(InputError, match=r"Cannot read.*gone\.zarr"):
        globe.ingest("v", f"{serve}/gone.zarr")


def test_chunks_of_any_shape_give_the_same_layer(globe, tmp_path, monkeypatch):
    monkeypatch.setattr("hexdb.sources.rasters.cube_pixels._LEAST_SIDE", 5)
    monkeypatch.setattr("hexdb.sources.rasters.chunks.MOST_VALUES", 300)
    noise = cube(np.random.default_rng(0).random((3, 2, 18, 36)), time=DAYS, depth=[0, 5])
    noise, options = noise.transpose("lon", "time", "lat", "depth"), {"select": {"depth": 5}}
    globe.ingest("plain", noise, time="all", **options)
    path = saved(noise, tmp_path / "a.nc", encoding={"v": {"chunksizes": (7, 2, 4, 2)}})
    for source in path, noise.chunk(lon=20, lat=10):
        globe.ingest("v", source, time="all", **options)
        for day in DAYS:
            assert by_id(globe, "v", time=day) == by_id(globe, "plain", time=day)


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_a_variable_in_a_group(globe, tmp_path, name):
    series = cube(None, time=DAYS)
    groups = {"/": series.drop_vars("v"), "sea/top": series, "air": -series.rename(v="t")}
    tree = xarray.DataTree.from_dict(groups)
    (tree.to_netcdf if name == "a.nc" else tree.to_zarr)(tmp_path / name)
    for variable, value in [("sea/top/v", 2), ("/air/t", -2), ("t", -2)]:
        assert globe.ingest("v", tmp_path / name, variable=variable, time=DAYS[1]).maximum == value
    with pytest.raises(InputError, match=r"several variables.*sea/top/v"):
        globe.ingest("v", tmp_path / name)


def test_without_xarray_the_times_of_zarr_and_of_groups(globe, tmp_path, without_xarray):
    series = timed([0, 1], "days since 2024-03-01")
    path = saved(series, tmp_path / "a.nc", group="sea")
    assert globe.ingest("v", path, time="2024-03-02", crs=4326).maximum == 2
    series.to_zarr(tmp_path / "a.zarr", zarr_format=2)
    with pytest.raises(InputError, match="'cubes' extra"):
        globe.ingest("v", tmp_path / "a.zarr", time="2024-03-02", crs=4326)


def test_a_gap_in_an_axis_stays_empty(globe):
    globe.ingest("v", cube(lon=np.r_[0.0:20, 100:120]))
    assert [value_at(globe, "v", lon, 0) for lon in (10, 50, 70, 110)] == [1, None, None, 1]


def test_an_export_keeps_the_unit(globe, tmp_path):
    globe.ingest("wind", cube(attrs={"units": "m s-1"}))
    globe.export(tmp_path / "a.nc")
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert file["wind"].units == "m s-1"


def test_cubes_in_memory(globe):
    series = cube(None, time=DAYS)
    for source in series, series.v, series.chunk(time=1), series.convert_calendar("noleap"):
        assert extent(globe.ingest("v", source, time="2024-03-02")) == (2, 2)
    assert len(globe.ingest("v", [series.isel(time=n) for n in (0, 2)], time="all").times) == 2
    with pytest.raises(InputError, match="no grid whose axes"):
        globe.ingest("v", xarray.DataArray(np.ones((3, 3))))


def test_files_are_closed_afterward(globe, tmp_path, either_reader):
    path = saved(cube(None, time=DAYS[:1]), tmp_path / "a.nc")

    def assert_closed():
        assert str(path) not in {file.path for file in psutil.Process(os.getpid()).open_files()}
        netCDF4.Dataset(path, "a").close()

    globe.ingest("v", path)
    assert_closed()
    with pytest.raises(InputError):
        globe.ingest("v", path, time="2020")
    assert_closed()
    with pytest.raises(InputError, match="cells"):
        hexdb.Database(globe.link).load("too_large", GRID, elevation=path, max_cells=1)
    assert_closed()


def test_a_cube_of_depths_is_a_sea(tmp_path, either_reader):
    depths = cube(
        4000.0, attrs={"standard_name": "sea_floor_depth_below_sea_surface", "units": "m"}
    )
    found = Terrain(saved(depths, tmp_path / "a.nc")).sample(GRID, [GRID.cell_at(0, 0)], [], [])
    assert (found.elevation_m, found.land_fraction) == (-4000, 0)


def test_a_terrain_is_the_same_whichever_library_read_it(tmp_path, request):
    path = saved(cube(), tmp_path / "a.nc")
    by_xarray = Terrain(path).describe()
    request.getfixturevalue("without_xarray")
    assert is_same_terrain(Terrain(path).describe(), by_xarray)
    assert not is_same_terrain(Terrain(saved(cube(), tmp_path / "b.nc")).describe(), by_xarray)
    assert not is_same_terrain(Terrain(cube(1.0)).describe(), Terrain(cube(2.0)).describe())
