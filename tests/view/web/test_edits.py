"""Editing through the API, undoing, and who may do it."""

import pytest
import shapely

from hexdb.errors import DatabaseError
from hexdb.view.web.maps import Maps

HERE = "http://127.0.0.1:8000"


def toggle(client, edge, kind="wall", headers=None, **scope):
    change = {"edge": edge, "kind": kind, **scope}
    return client.post("/api/maps/web_board/toggle", json=change, headers=headers)


def post(client, path, body):
    response = client.post(f"/api/maps/web_board/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def standing(get, **scope):
    """What the page draws."""
    return get("web_board/marks", at="0,0", radius_m=9, own_lines=True, **scope)["marks"]


def test_a_toggle_adds_and_removes_and_the_route_follows(editor, get, board):
    edge = board.grid.edge_at(0, 0.8)
    costs = []
    for kind in "wall", "door", "door", "wall":
        assert toggle(editor, edge, kind).status_code == 200
        costs.append(get("web_board/route", start="0,0", end="0,2", profile="steps")["cost"])
    assert (costs, board.marks()) == ([2, 1, 2, 1], [])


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
    headers = {"Host": HERE.removeprefix("http://")} | headers
    assert toggle(editor, board.grid.edge_at(0, 0.8), headers=headers).status_code == status
    assert len(board.marks()) == (status == 200)


@pytest.mark.parametrize(
    ("before", "scope", "after"),
    [
        ("wall:flood door:", {"scenario": "flood"}, "door: wall:flood"),
        ("wall: door:", {}, "wall:"),
        ("wall: door:flood", {"scenario": "flood"}, "wall:"),
        ("wall: door:flood", {"scenarios": ["flood"]}, "door:flood wall:"),
        ("wall: door: wall:", {}, "wall: door:"),
        ("wall:flood", {}, "wall:flood wall:"),
        ("wall:", {"scenario": "flood"}, "wall:"),
        ("wall:flood", {"scenarios": ["flood"]}, "wall:flood"),
    ],
)
def test_a_toggle_deletes_nothing_unseen_stores_no_wall_twice_and_can_be_undone(
    editor, board, before, scope, after
):
    edge = board.grid.edge_at(0, 0.8)
    for kind, scenario in (mark.split(":") for mark in before.split()):
        board.add_marks(edge, kind, scenario=scenario or None, label=f"my {kind}")
    marks = board.marks()
    answer = toggle(editor, edge, **scope).json()
    assert " ".join(f"{mark.kind}:{mark.scenario or ''}" for mark in board.marks()) == after
    assert bool(answer["warnings"]) == (before == after)
    post(editor, "undo", answer["undo"])
    assert board.marks() == marks


def test_a_toggle_leaves_other_profiles_alone(editor, board):
    edge = board.grid.edge_at(0, 0.8)
    kept = board.add_marks(edge, "wall", profile="walk") + board.add_marks(edge, "wall")
    assert toggle(editor, edge, profile="ship").json()["removed"] == kept[1:]
    assert [mark.id for mark in board.marks()] == kept[:1]


def test_a_wall_that_is_put_back_has_its_line_again(editor, get, board):
    board.add_wall([(0.3, -4), (0.3, 4)], label="fence")
    whole, edge = standing(get), board.marks()[3].part
    answer = toggle(editor, edge).json()
    assert standing(get) != whole
    post(editor, "undo", answer["undo"])
    assert standing(get) == whole


def test_lines_are_drawn_and_undone(editor, get, board):
    def cost():
        return get("web_board/travel", start="-3,0", end="3,0", scenario="plan")["cost"]

    road = {"kind": "road", "points": [[-3, 0], [3, 0]], "cost_per_m": 0.5, "label": "rail"}
    wall = {"kind": "wall", "points": [[0.2, -4], [0.2, 4]], "scenario": "plan"}
    door = {"kind": "door", "points": [[-1.5, 0.8], [1.5, 0.8]], "scenario": "plan"}
    costs, answers = [cost()], []
    for line in road, wall, door:
        answers.append(post(editor, "draw", line))
        costs.append(cost())
    assert costs[:3] == pytest.approx([6, 3, 10], rel=0.03)
    assert costs[3] < 7
    assert answers[1]["warnings"][0].startswith("This cuts 1 road.")
    for answer in reversed(answers):
        assert cost() == costs.pop()
        post(editor, "undo", answer["undo"])
    assert (board.marks(), board.roads()) == ([], [])


def test_a_line_on_a_globe_follows_the_great_circle(editor, earth):
    road = {"kind": "road", "points": [[150, 60], [-150, 60]], "cost_per_m": 1, "scenario": "web"}
    added = editor.post("/api/maps/earth/draw", json=road).json()["added"]
    [stored] = earth.roads(ids=added)
    earth.remove_roads(added)
    assert shapely.bounds(stored.geom) == pytest.approx([-180, 60, 180, 63.43], abs=0.02)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ({"kind": "wall", "points": [[0, 0], [0, 0]]}, "two different points"),
        ({"kind": "wall", "points": [[50, 50], [60, 60]]}, "no edge"),
        ({"kind": "road", "points": [[0, 0], [3, 3]]}, "a speed or a rate"),
        ({"kind": "moat", "points": [[0, 0], [3, 3]]}, "wall"),
    ],
)
def test_a_bad_line_is_explained(editor, board, line, words):
    response = editor.post("/api/maps/web_board/draw", json=line)
    assert (response.status_code, words in response.json()["message"]) == (400, True)
