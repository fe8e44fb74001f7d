"""--replace with a larger region keeps what users built."""

import numpy as np
import pytest
import shapely

import hexdb
from hexdb import ConflictError, Grid, HexdbWarning, InputError
from tests.load.helpers import fingerprint

GRID = Grid(spacing_m=1000)
SMALL, LARGE = (10, 45, 10.15, 45.1), (9.9, 44.95, 10.3, 45.2)
ROAD = shapely.LineString([(10.02, 45.03), (10.12, 45.02), (10.28, 45.18)])
WALL = shapely.LineString([(10.06, 45.05), (10.06, 45.3)])

pytestmark = pytest.mark.parametrize("storage", ["tables", "packed"])


def slope(lon, lat):
    return 300 + 2000 * (lon - 10) + 100 * np.sin(90 * lat)


def build_on(stored):
    stored.ingest("rain", {"lon": [10.05], "lat": [45.05], "rain": [7.0]}, field="rain")
    stored.create_profile("wet", "edge.distance_m * (1 + coalesce(to_cell.rain, 0))", unit="m")
    stored.add_road(ROAD, profile="wet", cost_per_m=0.1)
    stored.add_marks([stored.cell_at(10.1, 45.08)], "factor", value=3)
    stored.index_profile("wet")


@pytest.mark.filterwarnings("ignore:Profile 'wet' has roads")
def test_a_grown_map_is_as_if_it_had_been_large_from_the_start(db, load, url, storage):
    for name, region in ("grown", SMALL), ("large", LARGE):
        load(name, GRID, region=region, elevation=slope, storage=storage)
        build_on(db.map(name))
    grown, large = db.map("grown"), db.map("large")
    with pytest.warns(HexdbWarning, match="no values of rain"):
        report = load("grown", GRID, region=LARGE, elevation=slope, replace=True)

    assert (report.action, report.cells) == ("grown", len(GRID.cells(region=shapely.box(*LARGE))))
    assert fingerprint(url, "grown") == fingerprint(url, "large")
    assert grown.check() == []
    start, end = (10.02, 45.03), (10.28, 45.18)
    journey = grown.travel(start, end, profile="wet")
    assert journey.cost == pytest.approx(0.1 * journey.length_m, 1e-3)  # by the road all the way
    for search in "travel", "route":
        ours, theirs = (
            getattr(m, search)((9.92, 45.19), end, profile="wet") for m in (grown, large)
        )
        assert ours.cost == pytest.approx(theirs.cost, 1e-9)
    assert load("grown", GRID, region=LARGE, elevation=slope).action == "unchanged"


def test_walls_that_end_at_the_old_border_are_reported(db, load, storage):
    load("world", GRID, region=SMALL, storage=storage)
    marks = db.map("world").add_wall(WALL)
    load("world", GRID, region=(10, 45, 10.2, 45.1), replace=True)  # not where the wall is
    with pytest.warns(HexdbWarning, match="reach its old border, and end there"):
        load("world", GRID, region=LARGE, replace=True)
    assert [mark.id for mark in db.map("world").marks()] == list(marks)


def test_no_cell_and_no_height_is_given_up(db, load, url, storage):
    load("world", GRID, region=SMALL, elevation=slope, storage=storage)
    db.map("world").block(GRID.cell_at(10.1, 45.05))
    before = fingerprint(url, "world")
    for region in (10, 45, 10.12, 45.1), (10.02, 44.9, 10.4, 45.2):
        with pytest.raises(ConflictError, match=r"outside that region, as at .*: 1 mark"):
            load("world", GRID, region=region, elevation=slope, replace=True, progress=pytest.fail)
    with pytest.raises(InputError, match="turn flat"):
        load("world", GRID, region=LARGE, replace=True)
    assert fingerprint(url, "world") == before


def test_a_board_grows_under_views_keys_and_older_snapshots(db, load, sql, snapshot, storage):
    board = Grid(shape="plane", side=1)
    load("board", board, region=hexdb.hexagon(2), storage=storage)
    sql("CREATE VIEW rim AS SELECT id FROM hexdb_maps.board_cells WHERE is_border")
    if storage == "tables":
        sql(
            "CREATE TABLE forts (map text, id bigint, FOREIGN KEY (map, id) REFERENCES hexdb.cells)"
        )
        sql("INSERT INTO forts SELECT 'board', id FROM rim")
    with snapshot() as reader:
        assert load("board", board, region=hexdb.hexagon(4), replace=True).cells == 61
        assert reader.execute("SELECT count(*) FROM rim").fetchone() == (12,)
    assert sql("SELECT count(*) FROM rim") == [(24,)]
    assert db.map("board").check() == []
