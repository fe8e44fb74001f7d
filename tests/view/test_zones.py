"""`Map.zonal_stats` and its command, against SQL's and PROJ's answers."""

import csv
import json

import geopandas
import numpy as np
import pandas
import pytest
import shapely
from geoalchemy2 import Geography
from sqlalchemy import Text, cast, literal, select

import hexdb
from hexdb import Grid, HexdbWarning, InputError, NotFoundError, func
from tests.areas import ZONES, true_area_m2

STATS = ["area_m2", "sum", "mean", "min", "max", "majority"]
FRAME = geopandas.GeoDataFrame({"name": list(ZONES)}, geometry=list(ZONES.values()), crs=4326)


@pytest.fixture
def globe(load, tx):
    return hexdb.connect(tx).map(load(Grid(frequency=8), elevation="etopo5").name)


def test_a_frame_gets_what_sql_gives(globe, tx):
    cells = globe.grid.cells()[::2]
    globe.ingest("people", cells, values=cells % 97 + 1)
    for field in "elevation_m", "people":
        found = globe.zonal_stats(FRAME.set_index("name"), field)
        assert list(found) == [*STATS, "geometry"]
        for name, shape in ZONES.items():
            row = tx.execute(select(func.zonal_stats(globe.name, shape, field))).one()
            expected = pytest.approx(np.array(row, float)[:5], rel=0.005, nan_ok=True)
            assert found.loc[name, STATS[:5]].to_numpy(float) == expected, name


def test_zones_that_tile_the_world_keep_a_sum(globe):
    globe.ingest("people", globe.grid.cells(), values=np.arange(globe.grid.cell_count))
    tiles = [
        shapely.box(x, y, x + 60, y + 45) for x in range(0, 360, 60) for y in range(-90, 90, 45)
    ]
    found = globe.zonal_stats(tiles, "people")
    assert found["sum"].sum() == pytest.approx(np.arange(642).sum(), rel=1e-5)
    assert found["area_m2"].sum() == pytest.approx(510.0656e12, rel=1e-5)


def test_a_file_keeps_its_columns_and_its_system(globe, tmp_path):
    FRAME[:1].assign(code="007", sum=5).to_crs(32648).to_file(tmp_path / "zones.gpkg")
    globe.ingest("cover", [ZONES["ring"], ZONES["city"].buffer(20)], values=["sand", "forest"])
    found = globe.zonal_stats(tmp_path / "zones.gpkg", "cover")
    assert found.crs == 32648
    assert found.iloc[0][["name", "code", "sum_zone", "majority_label"]].tolist() == [
        *("city", "007", 5, "forest")
    ]
    assert found["area_m2"][0] == pytest.approx(true_area_m2(ZONES["city"]), rel=0.003)
    assert list(globe.zonal_stats(tmp_path / "zones.gpkg", "cover", keep="code"))[:2] == [
        *("code", "area_m2")
    ]


def test_the_worlds_zones_on_a_projected_plane(load):
    grid = Grid(shape="plane", spacing_m=20_000, crs=32760)
    region = shapely.box(7e5, 8.1e6, 9e5, 8.2e6)
    found = load(grid, region=region).zonal_stats(FRAME, "area_m2").set_index("name")["area_m2"]
    assert found.pop("across_180") == pytest.approx(grid.area_m2(grid.cells(region=region)).sum())
    assert not found.any()


def test_a_slice_in_time(globe):
    for month, value in (1, 5), (3, 9):
        globe.ingest("ice", ZONES["cap"], values=value, time=f"2024-0{month}-01")
    assert globe.zonal_stats(ZONES["cap"], "ice")["mean"][0] == 9
    assert globe.zonal_stats(ZONES["cap"], "ice", as_of="2024-02-01")["mean"][0] == 5
    with pytest.raises(NotFoundError, match="as early as"):
        globe.zonal_stats(ZONES["cap"], "ice", as_of="2023-02-01")


def test_what_is_no_zone_or_no_field(globe):
    with pytest.warns(HexdbWarning, match="1 point"):
        found = globe.zonal_stats([shapely.Point(1, 2), ZONES["city"]], "elevation_m")
    assert found["mean"].isna().tolist() == [True, False]
    with pytest.raises(InputError, match="no polygons"):
        globe.zonal_stats(shapely.Point(1, 2), "elevation_m")
    with pytest.raises(NotFoundError, match="no field 'height'"):
        globe.zonal_stats(FRAME, "height")


def test_the_command(load, cli, tmp_path):
    name = load(Grid(frequency=8), elevation="etopo5").name
    FRAME[:2].assign(name=["=1+1", None]).to_file(tmp_path / "zones.geojson")
    command = "zonal-stats", name, tmp_path / "zones.geojson", "elevation_m"
    header, first, _ = csv.reader(cli(*command).stdout.splitlines())
    assert (header, first[0]) == (["name", *STATS], "'=1+1")
    rows = json.loads(cli(*command, "--json").stdout)
    assert [row["name"] for row in rows] == ["=1+1", None]
    assert rows[0]["area_m2"] == float(first[1])


@pytest.mark.parametrize(
    "wkt",
    [
        "POLYGON((-60 45, 60 45, 60 60, -60 60, -60 45))",
        "POLYGON((170 -20, -170 -20, 180 0, 170 -20))",
        "POLYGON((0 70, 120 70, -120 70, 0 70))",
    ],
)
def test_a_geography_keeps_its_great_circles(globe, tx, wkt):
    area = tx.exec_driver_sql("SELECT ST_Area(%s::geography)", (wkt,)).scalar()
    text = f"SELECT '{wkt}'::geography AS zone"
    for query in text, select(cast(literal(wkt, Text), Geography).label("zone")):
        assert globe.zonal_stats(query, "area_m2")["area_m2"][0] == pytest.approx(area, rel=0.005)
        [shape] = globe.to_geodataframe(query).geometry
        assert (shape ^ hexdb.geodesic(shapely.from_wkt(wkt))).area < 1e-5 * shape.area


def test_a_frames_keys_come_back_whole(globe):
    ids = pandas.array([2**55 + 1, None], "Int64")
    zones = FRAME[:2].assign(id=ids).set_index("name", drop=False)
    assert globe.zonal_stats(zones, "elevation_m")["id"].equals(zones["id"])
    found = globe.zonal_stats(FRAME[:2].rename_axis("mean"), "elevation_m")
    assert found["mean"].tolist() == globe.zonal_stats(FRAME[:2], "elevation_m")["mean"].tolist()


def test_the_command_keeps_a_csvs_numbers_and_its_codes(load, cli, tmp_path):
    name = load(Grid(frequency=8), elevation="etopo5").name
    (tmp_path / "zones.csv").write_text(f'n,x2,code,wkt\n1,-12.5,007,"{ZONES["city"].wkt}"\n')
    printed = cli("zonal-stats", name, tmp_path / "zones.csv", "elevation_m").stdout
    assert printed.splitlines()[1].startswith("1,-12.5,'007,")
