"""Vector tiles, decoded by GDAL."""

import json
import math

import geopandas
import numpy as np
import psycopg
import pytest
import shapely

import hexdb

GRID = hexdb.Grid(frequency=8)
WORLD_M = 2 * math.pi * 6_378_137


def tile_at(z, lon, lat):
    y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    return z, int((lon + 180) / 360 * 2**z), int(y * 2**z)


@pytest.fixture
def fetch(tx, tmp_path):
    """Ask for a tile as Martin does. GDAL takes its place from its path."""

    def fetch(z, x, y, **query):
        call = "SELECT hexdb.tile(%s::integer, %s::integer, %s::integer, %s::json)"
        tile = tx.exec_driver_sql(call, (z, x, y, json.dumps(query))).scalar()
        path = tmp_path / f"{z}/{x}/{y}.pbf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(tile)
        return geopandas.read_file(path, layer=query.get("kind", "cell") + "s") if tile else None

    return fetch


@pytest.fixture
def globe(load, tx):
    return hexdb.connect(tx).map(load(GRID, elevation="etopo5").name)


@pytest.mark.parametrize("place", [(0, 0, 0), (2, 3, 0), (2, 0, 3), (3, 4, 2), (12, 2145, 1434)])
def test_cells_fill_a_tile_and_lie_where_they_should(fetch, globe, place):
    globe.ingest("twice", GRID.cells(), values=GRID.cells() * 2)
    cells = fetch(*place, map=globe.name)
    assert cells.area.sum() == pytest.approx((WORLD_M / 2 ** place[0]) ** 2, rel=1e-3)
    assert (cells.twice == 2 * cells.id).all()
    assert (cells.mvt_id == cells.id).all()
    large = cells[cells.area > cells.area.median() / 4]
    inside = large.representative_point().to_crs(4326)
    np.testing.assert_array_equal(GRID.cell_at(inside.x, inside.y), large.id)


def test_edges_corners_and_chosen_layers(fetch, globe):
    corner = GRID.corner_at(20, 20)
    globe.ingest("lit", {corner: 1})
    globe.ingest("other", {corner: 2})
    corners = fetch(2, 2, 1, map=globe.name, kind="corner", layers="lit").to_crs(4326)
    assert "other" not in corners
    (lit,) = corners[corners.lit == 1].geometry
    assert lit.distance(shapely.Point(GRID.center(corner))) < 0.05
    assert "lit" not in fetch(2, 2, 1, map=globe.name, kind="corner", layers="")
    assert set(GRID.corner_edges(corner)) < set(fetch(2, 2, 1, map=globe.name, kind="edge").id)


def test_a_crowded_tile_is_a_mosaic(fetch, earth):
    squares = fetch(0, 0, 0, map="earth")
    assert len(squares) == 96 * 96
    middles = squares.centroid.to_crs(4326)
    apart_m = earth.grid.distance_m(earth.grid.cell_at(middles.x, middles.y), squares.id)
    assert np.mean(apart_m == 0) > 0.9  # the rest is the rounding of a tile's coordinates
    assert fetch(0, 0, 0, map="earth", kind="edge") is None


@pytest.mark.parametrize("region", [hexdb.hexagon(3), shapely.box(46e4, 52e5, 47e4, 521e4)])
def test_a_projected_plane(fetch, load, region):
    grid = hexdb.Grid(shape="plane", side=2000, crs=32632, origin=(465_000, 5_205_000))
    stored, count = load(grid, region=region), len(grid.cells(region=region))
    for zoom in (3, 6):
        assert len(fetch(*tile_at(zoom, 8.54, 47), map=stored.name)) == count
    assert set(fetch(*tile_at(16, 8.54, 47), map=stored.name).id) == {grid.cell_from_axial(0, 0)}
    for far in (tile_at(9, 99, 0), tile_at(9, -171, -47), tile_at(2, -100, -40)):
        assert fetch(*far, map=stored.name) is None


def test_named_arguments_and_refusals(sql, load):
    name = load(GRID, elevation="etopo5").name
    board = load(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(2)).name
    assert sql("SELECT hexdb.map_tile(z => 1, x => 0, y => 0, map => %s)", name)[0][0]
    for arguments, cause in [
        ((1, 2, 0, name, "cell", "*"), "no tile 1/2/0"),
        ((0, 0, 0, name, "cell'; --", "*"), "no kind of part"),
        ((0, 0, 0, name, "cell", "id, 1"), "no layer 'id'"),
        ((0, 0, 0, "", "cell", "*"), "The maps are"),
        ((0, 0, 0, board, "cell", "*"), "is a board"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            sql("SELECT hexdb.map_tile(%s, %s, %s, %s, %s, %s)", *arguments)


def test_martin_finds_tilejson_in_the_comment(sql):
    [(manifest,)] = sql("SELECT obj_description('hexdb.tile'::regproc, 'pg_proc')::json")
    assert [layer["id"] for layer in manifest["vector_layers"]] == ["cells", "edges", "corners"]
