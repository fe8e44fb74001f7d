"""Exports, read back by GDAL, GeoPandas, pandas and uxarray."""

import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import geopandas
import numpy as np
import pandas
import pyogrio
import pytest
import shapely
import xarray
from psycopg.conninfo import make_conninfo
from sqlalchemy import select
from typer.testing import CliRunner

import hexdb
from hexdb.cli import app
from hexdb.errors import DatabaseError, InputError, NotFoundError
from hexdb.orm import Cell
from hexdb.view.export import stream

GRID = hexdb.Grid(frequency=8)
PLANE = hexdb.Grid(shape="plane", side=2000, crs=32632, origin=(465_000, 5_205_000))
BOARD = hexdb.Grid(shape="plane", side=1)
CELLS = GRID.cells()
LABELS = ["+1", "007", "=1+1", "Zürich", 'say "a,b"']


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("hexdb.storage.scan.BATCH_ROWS", 250)


@pytest.fixture
def globe(load, tx):
    globe = hexdb.connect(tx).map(load(GRID, elevation="etopo5").name)
    for kind in ("cell", "edge", "corner"):
        ids = getattr(GRID, f"{kind}s")()[300:]  # so the first batch has only NULL
        globe.ingest(f"{kind}_third", ids, values=ids / 3)
    return globe


def read(path):
    if path.suffix == ".parquet":
        return geopandas.read_parquet(path)
    if path.suffix == ".csv":
        table = pandas.read_csv(path)
        return geopandas.GeoDataFrame(table, geometry=shapely.from_wkt(table.wkt), crs=4326)
    return geopandas.read_file(path)


@pytest.mark.parametrize("kind", ["cell", "edge", "corner"])
@pytest.mark.parametrize("suffix", ["parquet", "gpkg", "geojson", "csv"])
def test_parts_come_back(tx, globe, tmp_path, suffix, kind):
    path, ids = tmp_path / f"out.{suffix}", getattr(GRID, f"{kind}s")()
    assert globe.export(path, kind=kind).counts == {kind: len(ids)}
    frame = read(path)
    assert frame.crs.equals(4326, ignore_axis_order=True)
    assert frame.geom_type.nunique() == 1
    assert shapely.hausdorff_distance(frame.geometry.array, GRID.boundary(ids)).max() < 1e-9
    np.testing.assert_array_equal(frame[f"{kind}_third"], np.where(ids < ids[300], np.nan, ids / 3))
    result = tx.exec_driver_sql(f"SELECT * FROM hexdb_maps.{globe.name}_{kind}s ORDER BY id")
    table = pandas.DataFrame(result.all(), columns=list(result.keys()))
    for name in set(table) - {"map", "geom", "center"}:
        np.testing.assert_allclose(frame[name].astype(float), table[name].astype(float), rtol=1e-7)
    assert [*tmp_path.iterdir()] == [path]


def test_labels_stay_text(globe, tmp_path):
    globe.ingest("owner", CELLS[:5], values=LABELS)
    for suffix in ("parquet", "gpkg", "geojson", "csv"):
        globe.export(tmp_path / f"out.{suffix}", layers="owner")
        frame = read(tmp_path / f"out.{suffix}")
        guarded = ["'+1", "'007", "'=1+1", *LABELS[3:]]
        assert frame.owner_label.dropna().tolist() == (guarded if suffix == "csv" else LABELS)
        assert "cell_third" not in frame
    assert (tmp_path / "out.csv").read_text("utf-8").startswith("\ufeffid,lon,lat,")


def test_labels_that_look_like_dates_or_money_stay_text(globe, tmp_path):
    changed, kept = ["MARCH1", "2-Sep", "$5", "(12)", "3 pm"], ["May", "Marsh 1a", "A1"]
    globe.ingest("owner", CELLS[:8], values=changed + kept, stat="mode")
    globe.export(tmp_path / "out.csv", layers="owner")
    labels = read(tmp_path / "out.csv").owner_label.dropna().tolist()
    assert labels == [f"'{label}" for label in changed] + kept


def test_a_query_on_a_plane_in_a_custom_system(load):
    grid = hexdb.Grid(shape="plane", side=1000, crs="+proj=aeqd +lat_0=47 +lon_0=8 +datum=WGS84")
    stored = load(grid, region=hexdb.hexagon(1))
    frame = stored.to_geodataframe(f"SELECT geom FROM hexdb_maps.{stored.name}_cells")
    assert (len(frame), frame.crs) == (7, grid.crs)


def test_an_export_can_be_ingested_again(globe, tmp_path):
    for name, options in (("out.csv", {"geometry": False}), ("out.parquet", {}), ("out.gpkg", {})):
        globe.export(tmp_path / name, **options)
        globe.ingest("again", tmp_path / name, field="cell_third")
        np.testing.assert_array_equal(globe.layer_values("again"), globe.layer_values("cell_third"))


def test_regions_and_times(globe, tmp_path):
    path = tmp_path / "out.parquet"
    globe.ingest("ice", CELLS, values=1, time="2024")
    globe.ingest("ice", CELLS, values=2, time="2025")
    globe.export(path, region="170,-10,-170,10", time="2024")
    frame = read(path)
    assert frame.id.tolist() == GRID.cover(shapely.box(170, -10, 190, 10), mode="overlap").tolist()
    assert set(frame.ice) == {1}
    assert 0 < len(geopandas.read_parquet(path, bbox=(171, 0, 172, 1))) < len(frame)
    with pytest.raises(NotFoundError, match="no slice at 2023"):
        globe.export(path, time="2023")


@pytest.mark.parametrize("grid", [PLANE, BOARD], ids=["projected", "board"])
def test_planes(load, tmp_path, grid):
    stored, cells = load(grid, region=hexdb.hexagon(3)), grid.cells(region=hexdb.hexagon(3))
    for suffix in ("parquet", "gpkg", "geojson"):
        stored.export(tmp_path / f"out.{suffix}")
        frame = read(tmp_path / f"out.{suffix}")
        if suffix == "geojson":
            assert all(shape.geoms[0].exterior.is_ccw for shape in frame.geometry)
            frame = frame.to_crs(grid.crs) if grid.crs else frame
        else:
            assert frame.crs == grid.crs
        assert shapely.hausdorff_distance(frame.geometry.array, grid.boundary(cells)).max() < 1e-5

    stored.export(tmp_path / "out.nc")
    with xarray.open_dataset(tmp_path / "out.nc") as mesh:
        nodes = np.column_stack([mesh.node_x, mesh.node_y])
        faces = shapely.polygons(nodes[mesh.face_node_connectivity.values.astype(int)])
        assert shapely.hausdorff_distance(faces, grid.boundary(cells)).max() < 1e-6
        assert np.isnan(mesh.edge_face_connectivity).sum(axis=0).values.tolist() == [0, 42]


def test_a_geopackage_of_all_parts(globe, tmp_path):
    globe.export(tmp_path / "all.gpkg", kind="all")
    assert dict(pyogrio.list_layers(tmp_path / "all.gpkg")) == {
        f"{globe.name}_cells": "MultiPolygon",
        f"{globe.name}_edges": "MultiLineString",
        f"{globe.name}_corners": "Point",
    }


def test_ugrid_is_a_closed_mesh_to_uxarray(globe, tmp_path):
    import uxarray

    path = tmp_path / "mesh.nc"
    globe.export(path)
    with uxarray.open_dataset(path, path) as data:
        mesh = data.uxgrid
        assert (mesh.n_face, mesh.n_edge, mesh.n_node) == (642, 1920, 1280)
        np.testing.assert_array_equal(GRID.cell_at(mesh.face_lon, mesh.face_lat), data.cell_id)
        assert data.edge_third.dims == ("n_edge",)
        np.testing.assert_array_equal(data.corner_third.values[300:], GRID.corners()[300:] / 3)
        faces, edges = mesh.face_node_connectivity.values, mesh.face_edge_connectivity.values
        ends = mesh.edge_node_connectivity.values
        lon, lat = np.radians([mesh.node_lon, mesh.node_lat])
    assert np.bincount((faces >= 0).sum(axis=1)).tolist() == [0, 0, 0, 0, 0, 12, 630]
    np.testing.assert_array_equal(np.sort(ends[edges[:, 0]]), np.sort(faces[:, :2]))
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    assert (np.linalg.det(points[faces[:, :3]]) > 0).all()  # counterclockwise from outside


def test_ugrid_follows_its_conventions(globe, tmp_path):
    from ugrid_checks.check import check_dataset

    labels = ["+1", "Zürich", "a b", "a_b", "日本"]
    globe.ingest("place", CELLS[:5], values=labels)
    globe.export(tmp_path / "mesh.nc")
    checker = check_dataset(tmp_path / "mesh.nc", print_summary=False)
    assert checker.logger.report_statement_logrecords() == []
    with xarray.open_dataset(tmp_path / "mesh.nc") as mesh:
        assert mesh.place.flag_meanings == "+1 Zurich a_b a_b_ class_5"
        assert json.loads(mesh.place.classes) == labels


@pytest.mark.parametrize("kind", ["cell", "edge"])
def test_geojson_of_a_plane_is_cut_at_180(load, tmp_path, kind):
    grid = hexdb.Grid(shape="plane", side=11_000, crs=32760, origin=(820_000, 8_170_000))
    load(grid, region=hexdb.hexagon(3)).export(tmp_path / "fiji.geojson", kind=kind)
    frame = read(tmp_path / "fiji.geojson")
    west, _, east, _ = frame.explode().bounds.to_numpy().T
    assert (west.min(), east.max()) == (-180, 180)
    assert (east - west).max() < 0.3
    measure = shapely.area if kind == "cell" else shapely.length
    expected = measure(grid.boundary(frame.id))
    np.testing.assert_allclose(measure(frame.to_crs(32760).geometry), expected, rtol=1e-3)


def test_ugrid_of_a_region_through_time(globe, tmp_path):
    for name in ("ice", "mesh", "time"):
        globe.ingest(name, CELLS, values=1, time="2024")
        globe.ingest(name, CELLS, values=2, time="2026" if name == "time" else "2025")
    globe.export(tmp_path / "mesh.nc", region=(0, 0, 30, 30), time="all")
    with xarray.open_dataset(tmp_path / "mesh.nc") as mesh:
        assert mesh.sizes["n_node"] - mesh.sizes["n_edge"] + mesh.sizes["n_face"] == 1
        assert set(mesh.ice.sel(time="2025-01-01").values) == {2}
        assert mesh.mesh_.dims == ("time", "n_face")
        assert mesh.time_.shape == (2, mesh.sizes["n_face"])


@pytest.mark.parametrize("suffix", ["parquet", "gpkg", "geojson", "csv", "nc"])
def test_a_failed_export_leaves_the_older_file(load, sql, tmp_path, monkeypatch, suffix):
    """The connection is lost between two batches."""
    stored, path, batches = (
        load(GRID, elevation="etopo5"),
        tmp_path / f"out.{suffix}",
        stream.Stream.batches,
    )

    def cut_off(self, columns):
        pid = self.connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        for batch in batches(self, columns):
            yield batch
            sql("SELECT pg_terminate_backend(%s, 5000)", pid)

    monkeypatch.setattr(stream.Stream, "batches", cut_off)
    path.write_text("older")
    with pytest.raises(DatabaseError):
        stored.export(path)
    assert ([*tmp_path.iterdir()], path.read_text()) == ([path], "older")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.shp", {}, "Cannot tell a format"),
        ("no/folder.csv", {}, "Cannot write .*folder.csv"),
        ("", {"format": "csv"}, "not a regular file"),
        ("out.csv", {"kind": "all"}, "one kind of part"),
        ("out.csv", {"layers": ["edge_third"]}, "--kind edge"),
        ("out.csv", {"time": "2024"}, "slices in time"),
        ("out.gpkg", {"kind": "corner", "region": "0,0,0.01,0.01"}, "No corner"),
    ],
)
def test_refusals(globe, tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        globe.export(tmp_path / name, **options)
    assert not any(tmp_path.iterdir())


def test_routes(globe, load, tmp_path):
    route = globe.route((150, 10), (-150, 20))
    globe.export_route(route, tmp_path / "trip.geojson")
    globe.export_route([route, route], tmp_path / "trip.gpx", name="<a & b>")
    (feature,) = geopandas.read_file(tmp_path / "trip.geojson").itertuples()
    assert (feature.name, feature.length_m, feature.geometry) == (
        "trip",
        route.length_m,
        route.geom,
    )
    tracks = geopandas.read_file(tmp_path / "trip.gpx", layer="tracks")
    assert tracks.name.tolist() == ["<a & b> 1", "<a & b> 2"]
    assert tracks.geometry[0].equals_exact(route.geom, 1e-6)
    points = ElementTree.parse(tmp_path / "trip.gpx").findall(".//{*}trkpt")
    assert max(float(point.get("lon")) for point in points) < 180

    plane = load(PLANE, region=hexdb.hexagon(3))
    plane.export_route(plane.route(PLANE.origin, (470_000, 5_205_000)), tmp_path / "walk.gpx")
    west, south, *_ = geopandas.read_file(tmp_path / "walk.gpx", layer="tracks").total_bounds
    assert (west, south) == pytest.approx((8.54, 47), abs=0.03)
    with pytest.raises(InputError, match="off_map has no line"):
        plane.export_route(plane.route(PLANE.origin, (0, 0)), tmp_path / "walk.gpx")


def test_results_as_frames(globe):
    whole = globe.to_geodataframe()
    assert (whole.id.tolist(), whole.crs) == (CELLS.tolist(), 4326)
    path = globe.shortest_path(CELLS[-1], CELLS[400])
    cells = globe.to_geodataframe(path)
    assert cells.cell.tolist() == [step.cell for step in path]
    assert cells.geometry[0].equals(GRID.boundary(CELLS[-1]))
    assert cells.cell_third[0] == CELLS[-1] / 3
    edges = globe.to_geodataframe(path, kind="edge")
    assert edges.distance_m.sum() == pytest.approx(path[-1].agg_cost)
    assert globe.to_geodataframe(GRID.cell_corners(CELLS[5])).geom_type.tolist() == ["Point"] * 6
    assert len(globe.to_geodataframe([])) == 0

    route = globe.route((0, 0), (20, 20))
    assert globe.to_geodataframe(route).geometry[0] == route.geom
    assert globe.to_geodataframe(globe.reach_bands(CELLS[0], [1e6, 2e6])).max_cost.tolist() == [
        1e6,
        2e6,
    ]


@pytest.mark.tables
def test_queries_as_frames(globe):
    odd = f"FROM hexdb.cells WHERE map LIKE '{globe.name}' AND sides % 6 = 5 AND ':a' <> ''"
    moved = globe.to_geodataframe(f"SELECT id::text, ST_Transform(center, 3857) AS middle {odd}")
    assert (len(moved), moved.crs) == (12, 3857)
    assert set(globe.to_geodataframe(f"SELECT id AS cell {odd}").sides) == {5}
    query = (
        select(Cell.id, Cell.geom).where(Cell.map == globe.name, Cell.sides == 5).order_by(Cell.id)
    )
    assert list(globe.to_geodataframe(query).geometry) == list(GRID.boundary(GRID.odd_cells()))
    with pytest.raises(InputError, match="neither geometry nor IDs"):
        globe.to_geodataframe("SELECT 1 AS one")


def test_command_line(url, load, tmp_path):
    name, path = load(GRID, elevation="etopo5").name, tmp_path / "edges.txt"
    options = "--kind", "edges", "--format", "csv", "--no-geometry", "--json"
    done = CliRunner().invoke(app, ["export", name, str(path), *options], env={"HEXDB_URL": url})
    assert json.loads(done.stdout)["counts"] == {"edge": 1920}
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert (float(rows[0]["lon"]), float(rows[0]["lat"])) == GRID.center(int(rows[0]["id"]))
    assert "wkt" not in rows[0]


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")
def test_gdal_opens_the_views_as_they_are(load, db, url, tmp_path):
    name, path = load(GRID, elevation="etopo5").name, tmp_path / "views.gpkg"
    views = [f"hexdb_maps.{name}_{kind}s" for kind in ("cell", "edge", "corner")]
    source = f"PG:{make_conninfo(url, options=f'-c search_path={db.link.postgis.schema}')}"
    done = subprocess.run(["ogr2ogr", path, source, *views], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    found = [pyogrio.read_info(path, layer=view) for view in views]
    assert [(info["geometry_type"], info["crs"], info["features"]) for info in found] == [
        ("MultiPolygon", "EPSG:4326", 642),
        ("MultiLineString", "EPSG:4326", 1920),
        ("Point", "EPSG:4326", 1280),
    ]
