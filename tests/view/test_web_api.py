"""The JSON API, against SQL and against the grid."""

import base64
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import psycopg
import pytest
import shapely
import uvicorn

import hexdb
from hexdb.errors import DatabaseError
from hexdb.view.web import create_app, listen, parts, travel
from hexdb.view.web.maps import Maps

HERE = "http://127.0.0.1:8000"
ROTTERDAM, LISBON = "3.9,52.05", "-9.6,38.6"


@contextmanager
def client_of(app):
    """A client of a real server, which it calls by the name in HERE whatever its port."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with listen(0) as listener:
        address = "http://{}:{}".format(*listener.getsockname())
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        options = {"headers": {"Host": HERE.removeprefix("http://")}, "trust_env": False}
        try:
            with httpx.Client(base_url=address, timeout=120, **options) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def reader(db):
    with client_of(create_app(db.link)) as client:
        yield client


@pytest.fixture(scope="module")
def editor(db):
    with client_of(create_app(db.link, edit=True)) as client:
        yield client


@pytest.fixture(scope="module")
def get(reader):
    def get(path, **parameters):
        response = reader.get(f"/api/maps/{path}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    return get


@pytest.fixture(scope="module")
def loaded_board(db, sql):
    """Each layer holds the IDs of its parts, but for `cover`, which has two classes."""
    board = db.load("web_board", hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(4))
    for kind in "cell", "edge", "corner":
        sql("SELECT hexdb.create_layer('web_board', %s, %s)", f"{kind}_id", kind)
        sql(
            f"INSERT INTO hexdb.layer_values SELECT map, '{kind}_id', id, NULL, id"
            f" FROM hexdb.{kind}s WHERE map = 'web_board'"
        )
    sql(
        "INSERT INTO hexdb.layers (map, name, classes) VALUES ('web_board', 'cover', '{bog,wood}');"
        "INSERT INTO hexdb.layer_values SELECT map, 'cover', id, NULL, 1 + (ST_X(center) > 0)::int"
        " FROM hexdb.cells WHERE map = 'web_board';"
        "SELECT hexdb._create_views('web_board')"
    )
    yield board
    db.drop("web_board")


@pytest.fixture
def board(loaded_board):
    yield loaded_board
    loaded_board.remove_marks(everything=True)


def array(tile, name):
    numbers = np.frombuffer(base64.b64decode(tile["arrays"][name]), "<f4")
    shape = (33, 33, 3) if name == "mesh" else (-1, tile["rows"], tile["columns"])
    return numbers.reshape(shape)


def toggle(client, edge, kind="wall", headers=None, **scope):
    change = {"edge": edge, "kind": kind, **scope}
    return client.post("/api/maps/web_board/toggle", json=change, headers=headers)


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
        " JOIN hexdb.cells USING (id) WHERE map = 'earth' ORDER BY n",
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
    assert found == {row.id for row in sql(f"SELECT id FROM hexdb.{kind}s WHERE map = 'web_board'")}


def test_legends_span_the_whole_map(get, earth, board, sql):
    terrain = get("earth/legend")
    assert -8000 < terrain["water"]["low"] < -5000
    assert 4000 < terrain["land"]["high"] < 6000
    [ends] = sql("SELECT min(id), max(id) FROM hexdb.edges WHERE map = 'web_board'")
    ramp = get("web_board/legend", layer="edge_id")["ramp"]
    assert (ramp["low"], ramp["high"]) == tuple(ends)
    classes = get("web_board/legend", layer="cover")["classes"]
    assert [(entry["value"], entry["name"]) for entry in classes] == [(1, "bog"), (2, "wood")]
    assert get("earth/legend", layer="land_fraction")["ramp"]["high"] == 1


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
    monkeypatch.setattr(parts, "MOST_MARKS", 1)
    assert counts() == {"wall": 1, "door": 1}
    assert not get("web_board/marks", at="0,0", radius_m=1)["is_complete"]


@pytest.mark.parametrize("smooth", [False, True])
def test_the_sql_of_a_route_gives_that_route(get, earth, sql, smooth):
    route = get("earth/route", start=ROTTERDAM, end=LISBON, profile="ship", smooth=smooth)
    [row] = sql(route["sql"])
    assert (route["status"], route["cost"], route["length_m"]) == ("ok", row.cost, row.length_m)
    assert 1_800_000 < route["length_m"] < 2_500_000
    assert route["lines"][0][-1] == pytest.approx([-9.6, 38.6], abs=1.5)


def test_a_route_that_fails_says_why(get, earth):
    route = get("earth/route", start=ROTTERDAM, end="10,22", profile="ship")
    assert (route["status"], route["lines"]) == ("off_map", [])


def test_a_scenario_stays_text_in_the_sql(get, board, sql):
    scenario = "o'clock \\ 100%s"
    board.block(board.grid.cell_at(0, 0), scenario=scenario)
    route = get("web_board/route", start="0,-2", end="0,2", profile="steps", scenario=scenario)
    assert route["cost"] == sql(route["sql"])[0].cost == 3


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


def test_a_reach_with_no_limit_gets_a_round_one(get, earth):
    reach = get("earth/reach", start="8.54,47.37", profile="walk")
    assert reach["max_cost"] % 360_000 == 0
    assert 1 / 12 < reach["cell_count"] / earth.grid.cell_count < 1 / 4


def test_old_reaches_are_let_go(reader, get, board):
    keys = [get("web_board/reach", start="0,0")["key"] for _ in range(travel.KEPT_REACHES + 1)]
    asked = [reader.get(f"/api/maps/web_board/part?at=0,0&reach={key}") for key in keys[:2]]
    assert [response.status_code for response in asked] == [404, 200]


def test_a_toggle_adds_and_removes_and_the_route_follows(editor, get, board):
    edge = board.grid.edge_at(0, 0.8)
    costs = []
    for kind in "wall", "door", "door", "wall":
        assert toggle(editor, edge, kind).status_code == 200
        costs.append(get("web_board/route", start="0,0", end="0,2", profile="steps")["cost"])
    assert (costs, board.marks()) == ([2, 1, 2, 1], [])


def test_a_toggle_leaves_other_scenarios_and_profiles_alone(editor, board):
    edge = board.grid.edge_at(0, 0.8)
    kept = board.add_marks(edge, "wall", profile="walk") + board.add_marks(edge, "wall")
    added = toggle(editor, edge, scenario="flood").json()["added"]
    assert toggle(editor, edge, scenario="flood").json()["removed"] == added
    assert toggle(editor, edge, profile="ship").json()["removed"] == kept[1:]
    assert [mark.id for mark in board.marks()] == kept[:1]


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
        ("earth/nothing", 404, "openapi.json"),
    ],
)
def test_bad_requests_are_explained(reader, earth, path, status, words):
    response = reader.get(f"/api/maps/{path}")
    assert response.status_code == status
    assert words in "{message} {hint}".format(**response.json())


def test_only_an_edge_of_the_map_can_be_toggled(editor, board):
    for part in board.grid.cell_at(0, 0), board.grid.edge_at(50, 50), 2**63:
        assert toggle(editor, part).status_code == 400
    assert board.marks() == []


def test_a_server_is_read_only_unless_asked(reader, db, board):
    response = toggle(reader, board.grid.edge_at(0, 0.8))
    assert (response.status_code, "--edit" in response.json()["hint"]) == (403, True)
    with (
        pytest.raises(DatabaseError, match="read-only"),
        Maps(db.link, 5).open(board.name) as opened,
    ):
        opened.block_border()
    assert board.marks() == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": HERE, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "example.org:8000", "Origin": "http://example.org:8000"}, 403),
        ({"Host": "localhost.example.org"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_the_page_itself_may_edit(editor, board, headers, status):
    assert toggle(editor, board.grid.edge_at(0, 0.8), headers=headers).status_code == status
    assert len(board.marks()) == (status == 200)


def test_other_sites_may_link_to_the_page_but_not_read_or_frame_it(reader):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    page = reader.get("/", headers=foreign)
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert reader.get("/api/maps", headers=foreign).status_code == 403
    assert reader.get("/", headers={"Host": "example.org"}).status_code == 403


def test_a_slow_query_is_cut_off(db, url, board):
    with client_of(create_app(db.link, timeout_s=0.2)) as client, psycopg.connect(url) as other:
        other.execute("LOCK hexdb.marks")
        response = client.get("/api/maps/web_board/marks?at=0,0&radius_m=1")
    assert (response.status_code, "--timeout" in response.json()["hint"]) == (503, True)


def test_the_manual_names_every_endpoint(reader, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/web.md").read_text()
    paths = reader.get("/api/openapi.json").json()["paths"]
    assert len(paths) == 9
    assert [
        path for path in paths if f"{path.removeprefix('/api/maps/{name}')}`" not in manual
    ] == []
