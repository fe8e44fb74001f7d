"""Real servers, in threads of this process, and a board with layers of every kind."""

import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

import hexdb
from hexdb.view.web import create_app, listen


@pytest.fixture(scope="session")
def serve():
    """`with serve(link, **options) as client` runs a server, and gives a client of it."""

    @contextmanager
    def serve(link, **options):
        config = uvicorn.Config(create_app(link, **options), log_config=None, ws="none")
        server = uvicorn.Server(config)
        with listen(0) as listener:
            address = "http://{}:{}".format(*listener.getsockname())
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            try:
                with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture(scope="module")
def reader(serve, db):
    with serve(db.link) as client:
        yield client


@pytest.fixture(scope="module")
def editor(serve, db):
    with serve(db.link, edit=True) as client:
        yield client


@pytest.fixture(scope="module")
def get(reader):
    def get(path, **parameters):
        response = reader.get(f"/api/maps/{path}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    return get


@pytest.fixture(scope="session")
def loaded_board(db, sql):
    """Cells are √3 apart, in columns. `cell_id`, `edge_id` and `corner_id` hold their parts' IDs.

    `cover` has two classes, and `basin` 61 long codes. `pressure` is 1013.1, .2 and .4 at three
    times, and `empty` has no values. The profile `drift` takes 100, 200 and 400 s a meter then.
    """
    board = db.load("web_board", hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(4))
    for kind in "corner", "edge", "cell":
        ids = [row.id for row in sql(f"SELECT id FROM hexdb_maps.web_board_{kind}s ORDER BY id")]
        board.ingest(f"{kind}_id", ids, values=ids, kind=kind)
    sides = ["wood" if x > 0 else "bog" for x in board.grid.center(ids)[0]]
    board.ingest("cover", ids, values=sides)
    board.ingest("basin", ids, values=[101900050401 + n for n in range(61)], stat="mode")
    for hour, value in enumerate([1013.1, 1013.2, 1013.4]):
        board.ingest("pressure", ids, values=[value] * 61, time=f"2025-03-01T0{hour}:00")
    board.create_layer("empty")
    drift = "edge.distance_m * 1000 * (to_cell.pressure - 1013)"
    board.create_profile("drift", drift, unit="s", timed=True)
    yield board
    db.drop("web_board")


@pytest.fixture
def board(loaded_board):
    yield loaded_board
    loaded_board.remove_marks(everything=True)
    loaded_board.remove_roads(everything=True)
