"""What the API tells of a map, against SQL and against the grid."""

import base64

import numpy as np
import psycopg
import pytest
import shapely

import hexdb
from hexdb.db.connection import Link
from hexdb.view.web import overlays


def array(tile, name, dtype="<f4"):
    numbers = np.frombuffer(base64.b64decode(tile["arrays"][name]), dtype)
    shape = (33, 33, 3) if name == "mesh" else (-1, tile["rows"], tile["columns"])
    return numbers.reshape(shape)


def test_a_globe_is_described(reader, get, earth):
    assert "earth" in reader.get("/api/maps").json()["maps"]
    described = get("earth")
    assert (described["cell_count"], described["area"]) == (40_962, None)
    assert [(cell["sides"], len(cell["lines"]) >= 5) for cell in described["odd_cells"]] == [
        (5, True)
    ] * 12
    assert {"name": "walk", "unit": "s"} in described["profiles"]


@pytest.mark.parametrize(
    ("region", "center", "radius_m"),
    [
        (shapely.box(170, -5, 190, 5), (180, 0), 1_240_000),
        (shapely.box(-180, 80, 180, 90), (0, 90), 1_115_000),
    ],
    ids=["across 180°", "around a pole"],
)
def test_the_area_of_a_region_is_a_circle_around_it(get, load, region, center, radius_m):
    stored = load(hexdb.Grid(48), region=region)
    described, grid = get(stored.name), stored.grid
    found = described["area"]
    assert grid.distance_m(grid.cell_at(*found["center"]), grid.cell_at(*center)) < 200_000
    assert radius_m < found["radius_m"] < radius_m + 2.5 * grid.spacing_m
    assert described["odd_cells"] == []


@pytest.mark.parametrize("address", ["0/6/0/0", "7/5/1/0"])
def test_a_sample_has_the_values_of_the_cell_where_the_mesh_puts_it(get, earth, sql, address):
    tile = get(f"earth/tiles/{address}")
    x, y, z = (tile["origin"] + array(tile, "mesh").astype(float)).reshape(-1, 3).T
    lon, lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    rows = sql(
        "SELECT elevation_m, land_fraction FROM unnest(%s::bigint[]) WITH ORDINALITY asked (id, n)"
        " JOIN hexdb_maps.earth_cells USING (id) ORDER BY n",
        earth.grid.cell_at(lon, lat).tolist(),
    )
    step = (tile["rows"] - 1) // 32
    found = [array(tile, name)[0, ::step, ::step].ravel() for name in ("values", "land")]
    assert np.array_equal(np.transpose(found), np.array(rows, np.float32))


def test_a_tile_of_the_finest_grid_is_no_larger_than_any_other(get, load):
    stored = load(hexdb.Grid(2**23), region=shapely.box(8.54, 47.37, 8.5401, 47.3701))
    tile = get(f"{stored.name}/tiles/0/23/0/0")
    assert (tile["rows"], tile["columns"], tile["stride"]) == (65, 65, 2**17)


def test_relief_is_lit_from_the_northwest(get, load):
    ramp = load(
        hexdb.Grid(shape="plane", side=1),
        region=hexdb.hexagon(3),
        elevation=lambda x, y: 50 + x - y,
    )
    tile = get(f"{ramp.name}/tiles/0/0/0/0")
    spacing, slope = 3**0.5, 2**0.5
    assert array(tile, "relief") == pytest.approx(spacing * slope, rel=0.05)  # heights are sampled


@pytest.mark.parametrize("kind", ["cell", "edge", "corner"])
def test_the_roots_of_a_plane_hold_every_part_of_a_layer(get, board, sql, kind):
    found = set()
    for root in get("web_board")["roots"]:
        tile = get("web_board/tiles/{}/{}/{}/{}".format(*root), layer=f"{kind}_id")
        values = array(tile, "values")
        assert len(values) == {"cell": 1, "edge": 3, "corner": 2}[kind]
        found |= set(values[~np.isnan(values)].tolist())
    assert found == {row.id for row in sql(f"SELECT id FROM hexdb_maps.web_board_{kind}s")}


def test_legends_span_the_whole_map(get, earth, board, sql):
    terrain = get("earth/legend")
    assert -8000 < terrain["water"]["low"] < -5000
    assert 4000 < terrain["land"]["high"] < 6000
    [ends] = sql("SELECT min(id), max(id) FROM hexdb_maps.web_board_edges")
    ramp = get("web_board/legend", layer="edge_id")["ramp"]
    assert (ramp["low"], ramp["high"]) == tuple(ends)
    classes = get("web_board/legend", layer="cover")["classes"]
    assert [(entry["value"], entry["name"]) for entry in classes] == [(1, "bog"), (2, "wood")]
    assert get("earth/legend", layer="land_fraction")["ramp"]["high"] == 1


def test_a_scale_ends_at_the_very_values_that_tiles_carry(get, load):
    name = load(hexdb.Grid(2), elevation="etopo5").name
    tiles = [get(f"{name}/tiles/{diamond}/1/0/0", exact=True) for diamond in range(10)]
    heights = np.array([array(tile, "values", "<f8") for tile in tiles])
    ramp = get(f"{name}/legend", layer="elevation_m")["ramp"]
    assert (ramp["low"], ramp["high"]) == (heights.min(), heights.max())


def test_each_of_many_long_codes_has_its_color_its_name_and_its_exact_value(get, board):
    codes = [101900050401 + n for n in range(61)]
    classes = get("web_board/legend", layer="basin")["classes"]
    assert [entry["name"] for entry in classes] == list(map(str, codes))
    assert len({entry["color"] for entry in classes}) == 61
    values = array(get("web_board/tiles/0/1/0/0", layer="basin", exact=True), "values", "<f8")
    assert len(set(values.ravel()) & set(codes)) == 9
    assert len(get("web_board/legend", layer="cell_id", as_classes=True)["classes"]) == 61


def test_a_legend_says_if_its_layer_is_empty(get, board):
    assert get("web_board/legend", layer="empty")["is_empty"]
    assert not get("web_board/legend", layer="cover")["is_empty"]


def test_slices_are_listed_and_share_a_scale(get, board):
    assert get("web_board")["slices"] == {"pressure": [f"2025-03-01T0{h}:00:00Z" for h in "012"]}
    for all_slices, low in (False, 1013.4), (True, 1013.1):
        ramp = get("web_board/legend", layer="pressure", all_slices=all_slices)["ramp"]
        assert (ramp["low"], ramp["high"]) == (low, 1013.4)


@pytest.mark.parametrize(
    ("when", "value"),
    [
        ({}, 1013.4),
        ({"time": "2025-03-01T01:59"}, 1013.2),
        ({"time": "2025-03-01T01:00+01:00"}, 1013.1),
        ({"time": "2025-02-28"}, None),
    ],
)
def test_a_layer_is_read_in_the_slice_in_force(get, board, when, value):
    tile = get("web_board/tiles/0/0/0/0", layer="pressure", exact=True, **when)
    assert np.array_equal(array(tile, "values", "<f8")[0, 0, 0], value or np.nan, equal_nan=True)
    values = get("web_board/part", at="0,0", **when)["values"]
    assert (values["pressure"], values["cover"]) == (value, "bog")


@pytest.mark.parametrize(
    ("at", "kind", "line_count"),
    [("0.1,0.1", "cell", 6), ("0,0.8", "edge", 1), ("1,0", "corner", 0)],
)
def test_the_nearest_part_is_picked(get, board, at, kind, line_count):
    part = get("web_board/part", at=at)
    assert (part["kind"], len(part["lines"])) == (kind, line_count)
    assert part["values"][f"{kind}_id"] == part["id"]
    assert part["center"] == pytest.approx(board.grid.center(part["id"]))


def test_a_part_comes_with_its_classes_and_marks(get, board):
    cell = board.grid.cell_at(3, 0)
    board.add_marks(cell, "camp", value=float("inf"), label="<b>Base</b>")
    part = get("web_board/part", at="3,0.8", kind="cell")
    assert (part["id"], part["values"]["cover"]) == (cell, "wood")
    assert [(mark["kind"], mark["label"]) for mark in part["marks"]] == [("camp", "<b>Base</b>")]
    assert get("web_board/part", at="50,50") is None


def test_only_marks_that_are_near_and_count_are_sent(get, board, monkeypatch):
    edges = board.grid.cell_edges(board.grid.cell_at(0, 0))
    board.add_marks(edges[:3], "wall")
    board.add_marks(edges[0], "door")
    board.add_marks(edges[3], "wall", profile="walk")
    board.add_marks(edges[4], "wall", scenario="flood")
    board.block(board.grid.cell_at(6, 0))

    def counts(radius_m=1, **scope):
        found = get("web_board/marks", at="0,0", radius_m=radius_m, **scope)["marks"]
        return {group["kind"]: len(group["lines"] + group["points"]) for group in found}

    assert counts() == {"wall": 2, "door": 1}
    assert counts(10, profile="walk", scenario="flood") == {"wall": 4, "door": 1, "blocked": 1}
    monkeypatch.setattr(overlays, "MOST_MARKS", 1)
    assert counts() == {"wall": 1, "door": 1}
    assert not get("web_board/marks", at="0,0", radius_m=1)["is_complete"]


def test_a_wall_comes_on_its_own_line_where_it_still_stands(get, board):
    board.add_wall([(0.3, -4), (0.3, 4)])
    board.add_door(shapely.Point(0.3, 0.4))
    bare = board.grid.edge_at(-3, 0.8)
    board.add_marks(bare, "wall")
    found = get("web_board/marks", at="0,0", radius_m=10, own_lines=True)["marks"]
    side, *own = map(shapely.LineString, next(g for g in found if g["kind"] == "wall")["lines"])
    assert side.equals(board.grid.boundary(bare))
    own = shapely.MultiLineString(own)
    assert own.bounds == pytest.approx((0.3, -4, 0.3, 4), abs=0.01)
    assert 5 < own.length < 7.5
    assert len(own.geoms) == 2


def test_a_wall_that_a_scenario_lifts_shows_until_that_is_on(get, board):
    board.add_wall([(0.3, -4), (0.3, 4)], scenario="unless:arctic")
    assert get("web_board")["scenarios"] == ["arctic"]
    for scenario, count in ("other", 1), ("arctic", 0):
        assert (
            len(get("web_board/marks", at="0,0", radius_m=9, scenario=scenario)["marks"]) == count
        )


def test_walls_and_roads_cross_180_and_show_from_either_side(get, earth):
    line = [(178, 60.2), (-178, 60.2)]
    marks = earth.add_wall(line, scenario="web_seam")
    roads = earth.add_road(line, "ship", cost_per_m=1, scenario="web_seam", label="Ferry")
    scope = {"scenario": ["other", "web_seam"], "profile": "ship"}
    try:
        [walls] = get("earth/marks", at="180,60", radius_m=5e5, own_lines=True, **scope)["marks"]
        lon, lat = np.concatenate(walls["lines"]).T
        assert (np.abs(lon).min(), lat) == (
            pytest.approx(178, abs=0.01),
            pytest.approx(60.2, abs=0.01),
        )
        circles = {("177,60", 1e5): 1, ("-177,60", 1e5): 1, ("0,89", 4e6): 1, ("180,50", 1e5): 0}
        for (at, radius_m), count in circles.items():
            found = get("earth/roads", at=at, radius_m=radius_m, **scope)["roads"]
            assert [road["label"] for road in found] == ["Ferry"] * count
    finally:
        earth.remove_marks(marks)
        earth.remove_roads(roads)


def test_the_roads_that_count_are_sent_the_fastest_first(get, board, monkeypatch):
    line = [(0, 0), (3, 1), (4, 4)]
    board.add_road(line, "walk", speed_kmh=10, label="lane")
    board.add_road(line, "walk", speed_kmh=90, label="bypass", scenario="plan")
    board.add_road(line, "distance", cost_per_m=0.5)

    def roads(**scope):
        return get("web_board/roads", at="0,0", radius_m=1, profile="walk", **scope)

    assert [road["lines"] for road in roads()["roads"]] == [[[[0, 0], [3, 1], [4, 4]]]]
    assert get("web_board")["scenario_profiles"] == {"plan": ["walk"]}
    monkeypatch.setattr(overlays, "MOST_ROADS", 1)
    found = roads(scenario="plan")
    assert ([road["label"] for road in found["roads"]], found["is_complete"]) == (["bypass"], False)


def test_tiles_and_parts_carry_the_costs_of_a_reach(get, board, sql):
    reach = get("web_board/reach", start="0,0", profile="steps", max_cost=2)
    expected = {row.cell: row.cost for row in sql(reach["sql"])}
    assert reach["cell_count"] == len(expected) == 19
    found = {}
    for root in get("web_board")["roots"]:
        tile = get("web_board/tiles/{}/{}/{}/{}".format(*root), layer="cell_id", reach=reach["key"])
        cells, costs = array(tile, "values"), array(tile, "costs")
        found |= dict(zip(cells[costs >= 0].tolist(), costs[costs >= 0].tolist(), strict=True))
    assert found == expected
    assert get("web_board/part", at="0,3.5", reach=reach["key"])["cost"] == 2


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("mars", 404, "mars"),
        ("a%00b", 400, "NUL"),
        ("earth/legend?layer=rain", 404, "elevation_m"),
        ('earth/tiles/0/6/0/0?layer=id" FROM x', 404, "no layer"),
        ("earth/tiles/10/6/0/0", 404, "no tile"),
        ("earth/tiles/0/5/2/0", 404, "no tile"),
        ("earth/tiles/0/-1/0/0", 404, "no tile"),
        ("earth/tiles/0/99999999999/0/0", 404, "no tile"),
        ("earth/part", 400, "at: Field required"),
        ("earth/part?at=nan,0", 400, "not a place"),
        ("earth/part?at=1,2,3", 400, "not a place"),
        ("earth/part?at=47,120", 400, "swapped"),
        ("earth/marks?at=47,120&radius_m=1", 400, "swapped"),
        ("earth/route?start=0,0&end=1,1&profile=fly", 404, "fly"),
        ("earth/reach?start=0,0&max_cost=-1", 400, "max_cost"),
        ("earth/reach?start=10,22&profile=ship", 400, "No cell that ship can use"),
        ("earth/isochrones?start=10,22&profile=ship", 400, "No cell that ship can use"),
        ("earth/isochrones?start=0,0&max_cost=0", 400, "Give a larger one"),
        ("earth/travel?start=0,0&end=1,1&profile=steps", 400, "lattice"),
        ("earth/travel?start=0,0&end=1,1&scenario=", 400, "at least 1 character"),
        ("earth/tiles/0/6/0/0?time=noon", 400, "time"),
        ("earth/roads?at=47,120&radius_m=1", 400, "swapped"),
        ("earth/nothing", 404, "openapi.json"),
    ],
)
def test_bad_requests_are_explained(reader, earth, path, status, words):
    response = reader.get(f"/api/maps/{path}")
    assert response.status_code == status
    assert words in "{message} {hint}".format(**response.json())


def test_other_sites_may_link_to_the_page_but_not_read_or_frame_it(reader):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    page = reader.get("/", headers=foreign)
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert reader.get("/api/maps", headers=foreign).status_code == 403
    assert reader.get("/", headers={"Host": "example.org"}).status_code == 403


def test_a_database_or_a_map_that_is_gone_has_a_remedy(serve, reader, url):
    gone = Link(psycopg.conninfo.make_conninfo(url, dbname="no_such_database"))
    with serve(gone) as client:
        error = client.get("/api/maps").json()
    assert (error["code"], "hexdb server start" in error["hint"]) == ("database_down", True)
    error = reader.get("/api/maps/mars/part?at=0,0").json()
    assert (error["code"], "load it again" in error["hint"]) == ("map_gone", True)


def test_a_slow_query_is_cut_off(serve, db, url, board):
    with serve(db.link, timeout_s=0.2) as client, psycopg.connect(url) as other:
        other.execute("LOCK hexdb.marks")
        response = client.get("/api/maps/web_board/marks?at=0,0&radius_m=1")
    assert (response.status_code, "--timeout" in response.json()["hint"]) == (503, True)


def test_the_manual_names_every_endpoint(reader, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/web.md").read_text()
    paths = reader.get("/api/openapi.json").json()["paths"]
    assert len(paths) == 14
    assert [
        path for path in paths if f"{path.removeprefix('/api/maps/{name}')}`" not in manual
    ] == []


def test_a_packed_region_gives_the_tiles_of_one_in_tables(get, load, monkeypatch):
    region, grid = shapely.box(5, 44, 11, 48), hexdb.Grid(512)
    tables, packed = (
        load(grid, region=region, elevation="etopo5", storage=storage).name
        for storage in ("tables", "packed")
    )
    assert get(packed)["area"] == get(tables)["area"]
    diamond = int(grid.lattice.decode(np.array([grid.cell_at(8, 46)])).diamond[0])
    expected = get(f"{tables}/tiles/{diamond}/9/0/0")
    assert 10 < array(expected, "stored").sum() < 30
    monkeypatch.setattr("hexdb.storage.parts._SCATTERED_BLOCKS", 1)
    assert get(f"{packed}/tiles/{diamond}/9/0/0") == expected
    shares = get(f"{packed}/tiles/{diamond}/9/0/0", layer="land_fraction")["arrays"]
    assert shares["values"] == shares["land"] == expected["arrays"]["land"]
    values = get(f"{tables}/part", at="8,46")["values"]
    assert get(f"{packed}/part", at="8,46")["values"] == pytest.approx(values)
