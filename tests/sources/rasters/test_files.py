"""Raster files as people have them: each gives the map of its plain twin, or names its fault."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine
from scipy.io import netcdf_file
from scipy.ndimage import gaussian_filter

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid import Grid
from hexdb.sources.files import Source
from hexdb.terrain import Terrain
from tests.terrain.helpers import HEIGHTS, assert_same, north_up, survey, write

STEP = 1 / 64
PLACE = north_up(8, 48, STEP)
NOISE = gaussian_filter(np.random.default_rng(0).normal(size=(64, 64)), 2)
VALUES = (5000 * NOISE).astype(np.int16)
GRID, BOX = Grid(spacing_m=9_000), (8.1, 47.1, 8.9, 47.9)
TERRAIN = [*HEIGHTS, "land_fraction", "by_land", "by_water"]


@pytest.fixture(scope="module")
def plain_path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("plain") / "plain.tif", VALUES, PLACE)


@pytest.fixture(scope="module")
def assert_plain(plain_path):
    plain = survey(Terrain(plain_path), GRID, BOX)

    def check(elevation, names=TERRAIN, atol=1e-3, **options):
        assert_same(survey(Terrain(elevation, **options), GRID, BOX), plain, names, atol)

    return check


def height_of(path, **options):
    cell = GRID.cell_at(8.5, 47.5)
    return Terrain(path, **options).sample(GRID, [cell], [], []).elevation_m[0]


def write_netcdf(path, **variables):
    with netcdf_file(path, "w") as file:
        for name, start, unit in [("lat", 47, "degrees_north"), ("lon", 8, "degrees_east")]:
            file.createDimension(name, 64)
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.units = start + (np.arange(64) + 0.5) * STEP, unit
        for name, values in variables.items():
            file.createVariable(name, "h", ["lat", "lon"])[:] = values[::-1]
    return path


@pytest.mark.parametrize(
    ("values", "transform"),
    [
        (VALUES[::-1], Affine(STEP, 0, 8, 0, STEP, 47)),
        (VALUES[:, ::-1], Affine(-STEP, 0, 9, 0, -STEP, 48)),
        (VALUES.T, Affine(0, STEP, 8, -STEP, 0, 48)),
        (VALUES, north_up(368, 48, STEP)),
    ],
    ids=["south up", "east to west", "rotated", "a turn further"],
)
def test_however_it_is_stored(tmp_path, assert_plain, values, transform):
    assert_plain(
        write(tmp_path / "a.tif", values, transform), atol=0.25
    )  # of some 3,000 m of relief


def test_coordinates_in_feet(tmp_path):
    utm, foot = "+proj=utm +zone=32 +datum=WGS84 +units=", 0.3048
    place = np.array([420_000, 5_320_000, 1800])
    meters = write(tmp_path / "m.tif", VALUES, north_up(*place), utm + "m")
    feet = write(tmp_path / "ft.tif", VALUES, north_up(*place / foot), utm + "ft")
    with pytest.warns(HexdbWarning, match="--z-scale"):
        terrain = Terrain(feet)
    assert_same(survey(terrain, GRID, BOX), survey(Terrain(meters), GRID, BOX), TERRAIN, 1e-3)


@pytest.mark.parametrize(
    ("driver", "name"),
    [
        ("COG", "a.tif"),
        ("VRT", "a.vrt"),
        ("AAIGrid", "a.asc"),
        ("netCDF", "a.nc"),
        ("ENVI", "a.bil"),
        ("HFA", "é [1].img"),
    ],
)
def test_formats(tmp_path, plain_path, assert_plain, driver, name):
    rasterio.shutil.copy(plain_path, tmp_path / name, driver=driver)
    assert_plain(tmp_path / name)


def test_a_zipped_raster(tmp_path, plain_path, assert_plain):
    with zipfile.ZipFile(tmp_path / "dem.zip", "w") as archive:
        archive.write(plain_path, "inside/dem.tif")
        archive.writestr("README.txt", "Heights")
    assert_plain(tmp_path / "dem.zip")


def test_srtm_tiles_share_their_border(tmp_path):
    for west in (8, 9):
        heights = np.tile(np.arange(1201) + 1200 * (west - 8), (1201, 1))
        heights.astype(">i2").tofile(tmp_path / f"N47E00{west}.hgt")
    found = survey(Terrain(tmp_path), Grid(spacing_m=30), (8.997, 47.5, 9.003, 47.502))
    assert found.elevation_m == pytest.approx((found.x - 8) * 1200)


def test_tiles_by_folder_glob_or_list(tmp_path, assert_plain):
    paths = [
        write(
            tmp_path / f"{row}_{column}.tif",
            VALUES[row : row + 33, column : column + 33],
            north_up(8 + column * STEP, 48 - row * STEP, STEP),
        )
        for row in (32, 0)
        for column in (32, 0)
    ]
    (tmp_path / "notes.txt").write_text("not a raster")
    for tiles in (tmp_path, str(tmp_path / "*.tif"), str(tmp_path / "*"), paths):
        assert_plain(tiles)


@pytest.mark.parametrize("spacing_m", [500, 9_000])
def test_the_first_of_unlike_rasters_wins(tmp_path, spacing_m):
    fine = write(
        tmp_path / "a.tif", np.full((40, 40), 1.0), north_up(5e5, 5.28e6, 900), "EPSG:32632"
    )
    coarse = write(tmp_path / "b.tif", np.full((9, 9), 2.0), north_up(5, 50, 0.5))
    reach = spacing_m * 4e-5
    found = survey(
        Terrain([fine, coarse]), Grid(spacing_m=spacing_m), (9 - reach, 47.5, 9 + reach, 47.6)
    )
    assert set(found.elevation_m[found.x < 9 - reach / 3]) == {2}
    assert set(found.elevation_m[found.x > 9 + reach / 3]) == {1}
    assert found.by_land.all()


def test_many_tiles_that_do_not_line_up(tmp_path):
    for index in range(6):
        place = north_up(8 + 0.093 * index, 47.1, 0.01)
        write(tmp_path / f"{index}.tif", np.full((10, 10), index + 1.0), place, None)
    with pytest.warns(HexdbWarning, match="The same goes for 5 more") as caught:
        terrain = Terrain(tmp_path)
    assert len(caught) == 1
    found = survey(terrain, Grid(spacing_m=600), (8, 47.09, 8.565, 47.1))
    assert found.by_land.all()
    middles = np.abs((found.x - 8) % 0.093 - 0.05) < 0.03
    assert found.elevation_m[middles] == pytest.approx((found.x[middles] - 8) // 0.093 + 1)


def test_a_gzipped_raster(tmp_path, plain_path, assert_plain):
    (tmp_path / "dem.tif.gz").write_bytes(gzip.compress(plain_path.read_bytes()))
    assert_plain(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def test_control_points(tmp_path, assert_plain):
    points = [GroundControlPoint(64 * y, 64 * x, 8 + x, 48 - y) for x in (0, 1) for y in (0, 1)]
    assert_plain(write(tmp_path / "a.tif", VALUES, None, gcps=points))


SERVER = """
import http.server, pathlib, re, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.partition("?")[0] != "/dem.tif":
            return self.send_error(404)
        data = pathlib.Path(sys.argv[1]).read_bytes()
        asked = re.findall(r"\\d+", self.headers.get("Range", ""))
        first, last = map(int, asked or (0, len(data)))
        part = data[first : last + 1]
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", len(part))
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(data)}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(part)
    do_HEAD = do_GET
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def test_a_url_is_read_afresh_and_its_secrets_are_kept(tmp_path, assert_plain, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = write(tmp_path / "a.tif", VALUES, PLACE)
    command = [sys.executable, "-c", SERVER, served]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = f"http://me:secret@127.0.0.1:{int(server.stdout.readline())}"
            assert_plain(f"{address}/dem.tif?token=secret")
            assert "secret" not in str(Terrain(f"{address}/dem.tif?token=secret").describe())
            write(served, 0 * VALUES + 7, PLACE)
            assert height_of(f"{address}/dem.tif?token=secret") == 7
            with pytest.raises(InputError, match=r"gone\.tif") as caught:
                Terrain(f"{address}/gone.tif?token=secret")
            assert "secret" not in str(caught.value)
        finally:
            server.kill()


@pytest.mark.parametrize("secret", ["password=secret", "PASSWORD = 'my secret'", "pwd=secret"])
def test_a_connection_string_keeps_its_password(secret):
    source = Source.find(f"PG:dbname=gis {secret} table=dem")
    message = str(source.unreadable(OSError(f"{source.location} failed"), "Try again."))
    assert "table=dem" in source.name
    assert "secret" not in source.name + message


def test_a_netcdf_variable_is_chosen(tmp_path, assert_plain):
    path = write_netcdf(tmp_path / "a.nc", ice=0 * VALUES, bed=VALUES)
    assert_plain(path, variable="bed", crs="EPSG:4326")
    with pytest.raises(InputError, match=r"several variables.*--variable.*bed"):
        Terrain(path)
    with pytest.raises(InputError, match="no variable 'rock'"):
        Terrain(path, variable="rock")


def test_a_band_is_chosen(tmp_path, assert_plain):
    path = write(tmp_path / "a.tif", [0 * VALUES, VALUES], PLACE)
    assert_plain(path, variable=2)
    with pytest.warns(HexdbWarning, match="2 bands"):
        assert height_of(path) == 0
    with pytest.raises(InputError, match="from 1 to 2"):
        Terrain(path, variable=3)


@pytest.mark.parametrize(
    ("stored", "given", "meters"),
    [
        ({"scale": 0.001}, {}, 0.995),
        ({"scale": 2, "offset": 10}, {}, 2000),
        ({"scale": 0.001, "unit": "km"}, {}, 995),
        ({"unit": "ft"}, {}, 303.276),
        ({"unit": "US survey foot"}, {}, 303.2766),
        ({"unit": "meters above sea level"}, {}, 995),
        ({"crs": "EPSG:4269+6360"}, {}, 303.2766),
        ({"crs": "EPSG:4326+5715"}, {}, -995),
        ({}, {"z_scale": -0.1}, -99.5),
        ({"unit": "ft", "offset": 5}, {"z_scale": 2}, 2000),
    ],
    ids=str,
)
def test_scale_offset_and_units(tmp_path, stored, given, meters):
    path = write(tmp_path / "a.tif", np.full((64, 64), 995, np.int16), PLACE, **stored)
    assert height_of(path, **given) == pytest.approx(meters)


def test_a_temperature_is_no_height(tmp_path):
    with pytest.raises(InputError, match="'K', which is not a height"):
        Terrain(write(tmp_path / "a.tif", VALUES, PLACE, unit="K"))


def test_a_mask_band_hides_values(tmp_path):
    path = write(tmp_path / "a.tif", np.tile(np.int16([10, 999]), (64, 32)), PLACE)
    with rasterio.open(path, "r+") as file:
        file.write_mask(file.read(1) == 10)
    assert height_of(path) == 10


def test_undeclared_nines_are_nodata_but_not_in_a_trench(tmp_path):
    land = write(tmp_path / "a.tif", np.tile(np.int16([10, -9999]), (64, 32)), PLACE)
    with pytest.warns(HexdbWarning, match="-9999"):
        assert height_of(land) == 10
    trench = write(tmp_path / "b.tif", np.tile(np.int16([-9990, -9999]), (64, 32)), PLACE)
    assert height_of(trench) == pytest.approx(-9994.5, abs=1)


def test_a_small_void_of_nines_on_land_is_found(tmp_path):
    heights = np.full((64, 64), 100, dtype=np.int16)
    heights[33:36, 30:34] = -9999
    assert height_of(write(tmp_path / "a.tif", heights, PLACE)) == 100


def test_a_speed_is_no_height(tmp_path):
    with pytest.raises(InputError, match="not a height"):
        Terrain(write(tmp_path / "a.tif", VALUES, PLACE, unit="m s-1"))


def test_a_missing_coordinate_system(tmp_path, plain_path, assert_plain):
    degrees = write(tmp_path / "a.tif", VALUES, PLACE, None)
    with pytest.warns(HexdbWarning, match="longitude and latitude"):
        assert_plain(degrees)
    assert_plain(degrees, crs=4326)
    with pytest.warns(HexdbWarning, match="only supplies a missing"):
        assert_plain(plain_path, crs="EPSG:32632")
    meters = write(tmp_path / "b.tif", VALUES, north_up(420_000, 5_320_000, 1800), None)
    with pytest.raises(InputError, match="--crs"):
        Terrain(meters)
    with pytest.raises(InputError, match="off the planet"):
        Terrain(meters, crs="EPSG:4326")
    assert np.isfinite(height_of(meters, crs="EPSG:32632"))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.97])
@pytest.mark.parametrize("driver", ["GTiff", "COG", "AAIGrid", "netCDF", "ENVI", "EHdr", "GSBG"])
def test_a_truncated_file_names_itself(tmp_path, plain_path, driver, kept):
    path = tmp_path / "cut.bil" if driver in ("ENVI", "EHdr") else tmp_path / "cut.dat"
    rasterio.shutil.copy(plain_path, path, driver=driver)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        Terrain(path, crs="EPSG:4326")


ASCII = "ncols 2\nnrows 2\nxllcorner 8\nyllcorner 47\ncellsize 0.5\nNODATA_value -1\n"


@pytest.mark.parametrize(
    "text",
    [
        ASCII + "-1 2.5\n2.5 25e-1",
        ASCII + "nan 2.5\n2.5 2.5\n\n",
        (ASCII + "-1 2.5\n2.5 2.5\n").replace(".", ",").replace("\n", "\r\n"),
    ],
)
def test_an_ascii_grid_as_people_save_it(tmp_path, text):
    (tmp_path / "a.asc").write_bytes(text.encode())
    assert height_of(tmp_path / "a.asc", crs=4326) == 2.5


@pytest.mark.parametrize(
    ("values", "problem"),
    [("1 2\n3\n", "3 values"), ("1 2 3\n4 5", "5 values"), ("1 x\n3 4", "'x'")],
)
def test_an_ascii_grid_with_a_slip_is_not_read_as_zeros(tmp_path, values, problem):
    (tmp_path / "a.asc").write_text(ASCII + values)
    with pytest.raises(InputError, match=rf"a\.asc has {problem}"):
        Terrain(tmp_path / "a.asc", crs=4326)


def test_damage_in_the_middle_names_the_file(tmp_path):
    options = {"compress": "deflate", "blockysize": 8}
    path = write(tmp_path / "bad.tif", VALUES, PLACE, **options)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 500] = bytes(500)
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"bad\.tif.*corrupt"):
        survey(Terrain(path), GRID, BOX)


def test_a_change_behind_a_vrt_is_read_and_recorded(tmp_path):
    tile, vrt = write(tmp_path / "a.tif", 0 * VALUES + 1, PLACE), tmp_path / "a.vrt"
    rasterio.shutil.copy(tile, vrt, driver="VRT")
    before = Terrain(vrt).describe()
    assert (height_of(vrt), Terrain(vrt).describe()) == (1, before)
    write(tile, 0 * VALUES + 2, PLACE, compress="deflate")
    assert height_of(vrt) == 2
    assert Terrain(vrt).describe() != before


def test_a_changed_prj_is_recorded_and_new_statistics_are_not(tmp_path):
    path = write(tmp_path / "a.asc", VALUES, PLACE, driver="AAIGrid")
    before = Terrain(path).describe()
    with rasterio.open(path) as dataset:
        dataset.stats()
    assert Terrain(path).describe() == before
    path.with_suffix(".prj").write_text(rasterio.CRS.from_epsg(4230).to_wkt())
    assert Terrain(path).describe() != before


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for height in (1.0, 2.0):
        assert height_of(write(tmp_path / "a.tif", np.full((64, 64), height), PLACE)) == height


@pytest.mark.parametrize(
    ("name", "problem"),
    [("gone.tif", "No such file"), ("*.tif", "No file matches"), ("", "holds no raster")],
)
def test_missing_files(tmp_path, name, problem):
    with pytest.raises(InputError, match=problem):
        Terrain(tmp_path / name)
