"""Rasters as layers: past 180°, with barriers, from the web, and on workers."""

import gzip
import zipfile

import geopandas
import numpy as np
import pytest
import shapely

import hexdb
from hexdb.errors import InputError
from hexdb.terrain import Terrain
from tests.ingest.helpers import by_id, cube, extent, saved, value_at
from tests.terrain.helpers import north_up, write

DEGREE_M = 111_319.49


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:4087", "EPSG:3395"])
@pytest.mark.parametrize("west", [170, -190])
def test_a_chart_that_runs_past_the_antimeridian(globe, tmp_path, crs, west):
    place = north_up(west * DEGREE_M, 20 * DEGREE_M, DEGREE_M)
    path = write(tmp_path / "a.tif", np.ones((40, 60), "float32"), place, crs)
    assert globe.ingest("pixels", path, stat="sum").total == pytest.approx(2400)
    globe.ingest("pixels", path)
    assert [value_at(globe, "pixels", lon, 0) for lon in (150, 175, -135, -110)] == [
        None,
        1,
        1,
        None,
    ]
    strips = sorted(part.bounds[::2] for part in Terrain(path).footprint().geoms)
    np.testing.assert_allclose(strips, [(-180, -130), (170, 180)], atol=1e-3)


@pytest.mark.parametrize("size", [12, 200], ids=["coarse pixels", "fine pixels"])
@pytest.mark.parametrize("is_diagonal", [False, True])
def test_a_barrier_one_pixel_wide_holds(tx, alps, tmp_path, size, is_diagonal):
    stored = hexdb.connect(tx).map(alps.name)
    friction = np.ones((size, size), "float32")
    friction[np.arange(size), np.arange(size) if is_diagonal else size // 2] = np.nan
    path = write(tmp_path / "a.tif", friction, north_up(5, 50, 7 / size))
    stored.ingest("friction", path)
    stored.create_profile("slow", "edge.distance_m * to_cell.friction")
    assert size == 12 or stored.route((6.5, 45.5), (10.5, 47.5), profile="slow").status == "ok"
    assert extent(stored.ingest("friction", path, min_coverage=1)) == (1, 1)
    assert stored.route((6.5, 45.5), (10.5, 47.5), profile="slow").status == "unreachable"
    assert stored.route((6.5, 45.5), (6.5, 46.5), profile="slow").status == "ok"
    with pytest.raises(InputError, match="from 0 to 1"):
        stored.ingest("friction", path, min_coverage=50)


def test_packed_files_on_the_web_read_as_from_disk(globe, tmp_path, serve):
    heights = np.full((1201, 1201), 500, ">i2").tobytes()
    (tmp_path / "N10E010.hgt.gz").write_bytes(gzip.compress(heights, 1))
    write(tmp_path / "a.tif", np.full((9, 9), 500.0), north_up(10, 11, 0.1))
    saved(cube(500.0), tmp_path / "a.nc")
    (tmp_path / "a.csv").write_text("Title\nlon;lat;v\n10,5;10,5;500\n")
    for name in ("a.tif", "a.nc", "a.csv"):
        with zipfile.ZipFile(tmp_path / f"{name.replace('.', '_')}.zip", "w") as archive:
            archive.write(tmp_path / name, f"inside/{name}")
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress((tmp_path / name).read_bytes()))
    points = geopandas.GeoDataFrame({"v": [500]}, geometry=[shapely.Point(10, 10)], crs=4326)
    points.to_file(tmp_path / "a.shp.zip")
    (tmp_path / "a.shp.zip").rename(tmp_path / "shapes.zip")
    for path in tmp_path.iterdir():
        for source in path, f"{serve}/{path.name}?token=secret":
            assert extent(globe.ingest("v", source)) == (500, 500), source
            assert "secret" not in str(globe.layer("v"))
    with pytest.raises(InputError, match=r"gone\.zip.*404"):
        globe.ingest("v", f"{serve}/gone.zip")


@pytest.fixture(scope="module")
def scheduler():
    from distributed import Client

    with Client(
        processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None
    ) as client:
        yield client


def test_workers_give_the_same_layer(globe, tmp_path, scheduler, monkeypatch):
    monkeypatch.setattr("hexdb.ingest.rasters.MOST_STEPS", 1)  # work for more than one
    days = np.arange("2024-03-01", "2024-03-03", dtype="datetime64[D]").astype("datetime64[ns]")
    noise = cube(np.random.default_rng(0).random((2, 18, 36)), time=days)
    path = saved(noise, tmp_path / "a.nc")
    globe.ingest("here", path, time="all")
    for name, source, options in [
        ("processes", path, {"workers": 2}),
        ("dask", path, {"scheduler": scheduler}),
        ("held", noise, {"scheduler": scheduler}),
    ]:
        globe.ingest(name, source, time="all", **options)
        for day in days:
            assert by_id(globe, name, time=day) == by_id(globe, "here", time=day)
    saved(noise, path)  # no worker holds it open
