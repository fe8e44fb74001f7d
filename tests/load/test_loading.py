import logging

import numpy as np
import pyproj
import pytest
import shapely

import hexdb
from hexdb import ConflictError, Grid, HexdbWarning, InputError
from hexdb.db.check import check_map
from tests.databases import scratch_database
from tests.load.helpers import dunes, fingerprint, hills, leftovers, write_raster

ALPS = (7.0, 46.0, 7.2, 46.1)
LOCAL_CRS = "+proj=laea +lat_0=46.05 +lon_0=7.1 +ellps=WGS84"


@pytest.fixture
def dem(tmp_path):
    """A ramp from 1,000 m in the west to 1,390 m in the east, with pixels of 556 by 386 m."""
    return write_raster(tmp_path / "dem.tif", np.tile(1000 + 10 * np.arange(40), (20, 1)), ALPS)


@pytest.mark.parametrize(
    ("grid", "counts"),
    [
        (Grid(1), (12, 30, 20)),
        (Grid(5, projection="gnomonic"), (252, 750, 500)),
        (Grid(4, shape="octahedron", projection="kinked"), (66, 192, 128)),
        (Grid(3, shape="tetrahedron", radius_m=1000), (20, 54, 36)),
    ],
    ids=repr,
)
def test_a_globe_is_stored_whole(db, load, sql, grid, counts):
    report = load("globe", grid)
    assert (report.action, report.cells) == ("created", counts[0])
    for parts, count in zip(("cells", "edges", "corners"), counts, strict=True):
        assert sql(f"SELECT count(*) FROM hexdb_maps.globe_{parts}") == [(count,)]
    ((flat_area, area_m2, is_valid, is_flat_land),) = sql(
        "SELECT sum(ST_Area(geom)), sum(area_m2), bool_and(ST_IsValid(geom)),"
        " bool_and(elevation_m = 0 AND land_fraction = 1) FROM hexdb_maps.globe_cells"
    )
    assert flat_area == pytest.approx(360 * 180)
    assert area_m2 == pytest.approx(4 * np.pi * grid.radius_m**2)
    assert is_valid
    assert is_flat_land
    assert db.map("globe").grid == grid
    assert check_map(db.link, "globe") == []


def test_each_row_has_the_terrain_of_its_own_place(load, sql):
    load("hills", Grid(spacing_m=20_000), elevation=hills, region=(-15, -5, 5, 5))
    lon, lat, height, land = np.array(
        sql(
            "SELECT ST_X(center), ST_Y(center), elevation_m, land_fraction"
            " FROM hexdb.cells_touching('hills', ST_MakeEnvelope(-20, -10, 10, 10, 4326))"
        )
    ).T
    assert height == pytest.approx(hills(lon, lat), abs=2)
    assert (land[height > 20] == 1).all()
    assert (land[height < -20] == 0).all()
    lon, lat, height = np.array(
        sql("SELECT ST_X(geom), ST_Y(geom), elevation_m FROM hexdb_maps.hills_corners")
    ).T
    assert height == pytest.approx(hills(lon, lat), abs=0.001)
    assert sql(
        "SELECT DISTINCT elevation_m > 0, by_land, by_water FROM hexdb_maps.hills_edges"
        " JOIN hexdb_maps.hills_cells c ON c.id = cell_a WHERE abs(elevation_m) > 30 ORDER BY 1"
    ) == [(False, False, True), (True, True, False)]


def test_the_same_load_again_changes_nothing(load, sql, dem):
    load("alps", Grid(spacing_m=1000), elevation=dem)
    before = sql("SELECT * FROM hexdb.maps")
    assert load("alps", Grid(spacing_m=1000), elevation=str(dem)).action == "unchanged"
    assert sql("SELECT * FROM hexdb.maps") == before
    assert sql("SELECT terrain #>> '{elevation,0,source}' FROM hexdb.maps") == [(str(dem),)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"elevation": dunes}, "other terrain"),
        ({"sea_level": 10}, "other terrain"),
        ({"grid": Grid(3)}, "another grid"),
        ({"grid": Grid(2, radius_m=5)}, "another grid"),
        ({"region": (0, 0, 10, 10)}, "or region"),
    ],
)
def test_another_load_of_a_name_needs_replace(load, url, change, cause):
    options = {"grid": Grid(2), "elevation": hills}
    load("taken", **options)
    before = fingerprint(url, "taken")
    with pytest.raises(ConflictError, match=f"{cause}.*--replace"):
        load("taken", **options | change)
    assert fingerprint(url, "taken") == before


def test_a_raster_gives_the_region_and_the_spacing(db, load, sql, dem, caplog):
    with caplog.at_level(logging.INFO, "hexdb"):
        report = load("alps", elevation=dem)
    assert "using 560 m" in caplog.text
    assert report.spacing_m == pytest.approx(560, rel=0.001)
    footprint = f"ST_MakeEnvelope{(*ALPS, 4326)}"
    assert sql(
        f"SELECT ST_Covers(ST_Union(geom), {footprint}),"
        f" bool_and(ST_Intersects(geom, {footprint})),"
        " min(elevation_m), max(elevation_m) FROM hexdb_maps.alps_cells"
    ) == [(True, True, pytest.approx(1000, abs=5), pytest.approx(1390, abs=5))]
    assert check_map(db.link, "alps") == []


@pytest.mark.parametrize(
    ("spacing_m", "box"),
    [
        (50_000, (177, -20, -177, -15)),
        (50_000, (-180, -90, 180, -86)),
        (1, (8.54, 47.37, 8.5403, 47.3702)),
    ],
    ids=["antimeridian", "pole", "meter"],
)
def test_a_region_has_every_edge_and_corner_of_its_cells(db, load, sql, spacing_m, box):
    cells = load("part", Grid(spacing_m=spacing_m), region=box).cells
    assert 100 < cells < 1500
    ((edges, corners, rim),) = sql(
        "WITH cells AS (SELECT id FROM hexdb_maps.part_cells)"
        " SELECT count(*), (SELECT count(*) FROM hexdb_maps.part_corners),"
        " count(*) FILTER (WHERE cell_a NOT IN (TABLE cells) OR cell_b NOT IN (TABLE cells))"
        " FROM hexdb_maps.part_edges"
    )
    assert corners - edges + cells == 1  # Euler's formula for a disk
    assert 2 * edges - rim == 6 * cells
    assert check_map(db.link, "part") == []


def test_a_board(db, load, sql):
    load("board", Grid(shape="plane", side=2), region=hexdb.hexagon(4), elevation=lambda x, y: x)
    assert sql(
        "SELECT count(*), count(*) FILTER (WHERE is_border), max(ST_SRID(geom)),"
        " bool_and(ST_X(center) BETWEEN elevation_min_m AND elevation_max_m)"
        " FROM hexdb.cells_touching('board', ST_MakeEnvelope(-99, -99, 99, 99))"
    ) == [(61, 24, 0, True)]
    assert check_map(db.link, "board") == []


@pytest.mark.parametrize(
    "crs", ["EPSG:32632", "ESRI:54009", pytest.param(LOCAL_CRS, marks=pytest.mark.superuser)]
)
def test_a_plane_lies_where_its_system_puts_it(db, load, sql, dem, crs):
    grid = Grid(shape="plane", spacing_m=1000, crs=crs)
    load("plane", grid, elevation=dem)
    stored = db.map("plane")
    assert stored.grid == grid
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(7.1, 46.05)
    assert sql(
        "SELECT id, elevation_m FROM hexdb_maps.plane_cells"
        " WHERE ST_Intersects(geom, ST_Transform(ST_Point(7.1, 46.05, 4326), ST_SRID(geom)))"
        " ORDER BY id LIMIT 1"
    ) == [(grid.cell_at(x, y), pytest.approx(1195, abs=15))]
    assert load("plane", grid, elevation=dem).action == "unchanged"  # and so has the same SRID


def test_an_owner_who_may_not_add_a_system_is_told(dem):
    with scratch_database(managed=True) as url, hexdb.connect(url) as db:
        with pytest.raises(InputError, match=r"\+proj=laea.*spatial_ref_sys"):
            db.load("plane", Grid(shape="plane", spacing_m=1000, crs=LOCAL_CRS), elevation=dem)
        db.load("plane", Grid(shape="plane", spacing_m=1000, crs="EPSG:32632"), elevation=dem)
        db.load("plane", Grid(2), replace=True)
        assert check_map(db.link, "plane") == []
        db.drop("plane")
        assert leftovers(url) == []


@pytest.mark.tables
def test_box_queries_use_an_index(load, sql):
    load("globe", Grid(16))
    box = "geom && ST_MakeEnvelope(5, 45, 10, 50, 4326)"
    for parts in ("cells", "edges", "corners"):
        for source in (f"hexdb_maps.globe_{parts} WHERE", f"hexdb.{parts} WHERE map = 'globe' AND"):
            sql("SET enable_seqscan = off")
            plan = [line for (line,) in sql(f"EXPLAIN SELECT id FROM {source} {box}")]
            assert any("Index Cond" in line and "&&" in line for line in plan), plan
            by_index = sql(f"SELECT id FROM {source} {box} ORDER BY id")
            assert by_index
            assert by_index == sql(f"SELECT id FROM {source} ({box}) IS TRUE ORDER BY id + 0")


def test_a_region_without_data_warns(load, sql, dem):
    with pytest.warns(HexdbWarning, match="No cell of 'far' has a height"):
        load("far", Grid(spacing_m=20_000), elevation=dem, region=shapely.box(50, 0, 51, 1))
    assert sql("SELECT DISTINCT elevation_m FROM hexdb_maps.far_cells") == [(None,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": Grid(spacing_m=90)}, r"72,713,139,842 cells.* TB.*--max-cells"),
        ({"max_cells": 41}, r"42 cells.* kB.*limit of 41"),
        ({"max_cells": "many"}, "max_cells"),
        ({"name": "My Map'; --"}, "such as 'my_map'"),
        ({"grid": 128}, "needs a grid"),
        ({"grid": None, "region": (0, 0, 1, 1)}, "--spacing"),
        ({"grid": Grid(shape="plane", side=1)}, "needs a region"),
        ({"elevation": "missing.tif"}, "missing.tif"),
        ({"region": (0, 95, 10, 99)}, "latitude"),
        ({"workers": 0}, "0 workers"),
        ({"workers": 2, "scheduler": object()}, "not both"),
    ],
)
def test_bad_input_is_refused_before_any_work(db, load, options, message):
    with pytest.raises(InputError, match=message):
        load(**{"name": "refused", "grid": Grid(2)} | options, progress=pytest.fail)
    assert db.maps() == []


@pytest.mark.parametrize("workers", [1, 2])
def test_a_truncated_file_names_itself_and_nothing_is_lost(load, url, tmp_path, workers):
    heights = np.random.default_rng(0).random((200, 400))
    path = write_raster(tmp_path / "world.tif", heights, (-180, -90, 180, 90))
    load("globe", Grid(2), elevation=path)
    before = fingerprint(url, "globe")
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(InputError, match=r"world\.tif"):
        load("globe", Grid(2), elevation=path, replace=True, workers=workers)
    assert fingerprint(url, "globe") == before
    assert leftovers(url) == []


def test_nothing_shows_until_all_is_there(load, sql, is_packed):
    seen = []

    def watch(stage, done, total):
        rows = sql("SELECT (SELECT count(*) FROM hexdb.maps), (SELECT count(*) FROM hexdb.cells)")
        seen.append((stage, done == total, *rows[0]))

    load("globe", Grid(2), progress=watch)
    assert list(dict.fromkeys(seen)) == [
        ("write", False, 0, 0),
        ("write", True, 0, 0),
        *([] if is_packed else [("index", False, 0, 0), ("index", True, 0, 0)]),
        ("publish", False, 0, 0),
        ("publish", True, 1, 0 if is_packed else 42),
    ]


def test_another_body_is_told_that_its_lowlands_are_sea(fresh_url, caplog):
    moon = hexdb.Grid(2, radius_m=1_737_400)
    with hexdb.connect(fresh_url) as db, caplog.at_level("INFO", "hexdb"):
        db.load("dry", moon, elevation=hills, water="none")
        assert "--water none" not in caplog.text
        db.load("wet", moon, elevation=hills)
        assert "--water none" in caplog.text
