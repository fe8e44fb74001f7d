"""Copies of maps, between the two kinds of storage."""

import json

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

from hexdb import Grid
from hexdb.cli import app
from hexdb.errors import ConflictError, InputError, NotFoundError
from tests.load.helpers import dunes, fingerprint, hills

GRID = Grid(frequency=12)
VALLEY = shapely.box(150, -20, 215, 40)
START, END = (160, 0), (-160, 20)


def build_on(stored):
    cells = stored.cover(VALLEY).tolist()
    stored.ingest("mud", {cell: 1 + cell % 7 for cell in GRID.cells().tolist()}, time="2024-01-01")
    stored.ingest("mud", {cell: 1 + cell % 5 for cell in cells}, time="2024-02-01")
    stored.ingest("toll", dict.fromkeys(GRID.cell_edges(cells[0]), "high"))
    stored.create_profile("truck", "edge.distance_m * to_cell.mud", unit="s", timed=True)
    stored.create_profile("bus", "2", base="truck")
    stored.add_wall(shapely.LineString([(175, -15), (176, 30)]))
    stored.add_road(shapely.LineString([(165, 3), (179, 8)]), "bus", cost_per_m=0.1, label="near")
    stored.add_road(shapely.LineString([(5, 3), (9, 8)]), "bus", cost_per_m=0.1, label="far")
    stored.add_wall(shapely.LineString([(0, -15), (1, 30)]))
    stored.index_profile("bus", landmarks=2)


def test_a_valley_goes_to_tables_and_back(db, url):
    planet = db.load("planet", GRID, elevation=hills, storage="packed")
    build_on(planet)
    valley = db.copy("planet", "valley", VALLEY, "tables")
    again = db.copy(valley, "again", storage="packed")

    for storage, name in ("tables", "valley"), ("packed", "again"):
        db.load("loaded", GRID, elevation=hills, region=VALLEY, storage=storage)
        copied, loaded = fingerprint(url, name), fingerprint(url, "loaded")
        assert copied | {"cost_blocks": 0} == loaded | {"cost_blocks": 0}
        assert copied["coast_blocks"]
        db.drop("loaded")
    journey = planet.travel(START, END, profile="bus")
    assert journey.roads == ["near"]
    for copy in valley, again:
        assert copy.check() == []
        assert copy.travel(START, END, profile="bus").cost == pytest.approx(journey.cost, rel=1e-6)
        assert (copy.info()["roads"], copy.layer("toll").classes) == (1, ["high"])
        assert 0 < copy.info()["marks"] < planet.info()["marks"]
        assert copy.profile("truck").times == planet.profile("truck").times
        cells, values = copy.layer_values("mud", time="2024-01-01")
        assert np.array_equal(cells, GRID.cells(region=VALLEY))
        assert np.array_equal(values, 1 + cells % 7)
        copy.drop_profile_index("bus")


def test_work_that_misses_the_region_leaves_a_sound_copy(db):
    """Dry land has no step for a ship's index, and no value of a layer at sea."""
    world = db.load("world", Grid(6), elevation=lambda lon, lat: 10 * lat, storage="packed")
    world.ingest("swell", {world.cell_at(0, -40): 2}, time="2024-01-01")
    world.create_profile("ferry", "to_cell.swell", base="ship", timed=True)
    world.index_profile("ship", landmarks=2)
    world.add_road(shapely.LineString([(10, 50), (90, 50)]), "walk", speed_kmh=40, label="east")
    land = db.copy("world", "land", (0, 30, 60, 70))
    assert land.check() == []
    assert land.layer("swell").times == world.layer("swell").times
    assert land.layer_values("swell").values.size == 0
    journeys = [each.travel((10, 50), (40, 50), profile="walk") for each in (land, world)]
    assert journeys[0].cost == pytest.approx(journeys[1].cost)
    assert journeys[0].roads == ["east"]


def test_edits_and_inserted_slices_are_copied(db, sql, url):
    db.load("world", Grid(frequency=2), elevation=hills, storage="tables").create_layer("z")
    sql("UPDATE hexdb.cells SET (elevation_m, elevation_min_m, elevation_max_m) = (7, 7, 7)")
    sql("INSERT INTO hexdb.layer_values SELECT map, 'z', id, '2024-03-01Z', 2 FROM hexdb.cells")
    done = CliRunner().invoke(
        app, ["copy", "world", "flat", "--storage=packed", "--json", f"--database={url}"]
    )
    assert json.loads(done.stdout)["cells"] == 42
    assert sql("SELECT DISTINCT elevation_m, z FROM hexdb_maps.flat_cells") == [(7, 2)]
    assert db.map("flat").layer("z").times == db.map("world").layer("z").times
    assert db.copy("flat", "same").info()["storage"] == "packed"


def test_edges_that_a_user_closed_stay_closed_over_the_ground(db, sql):
    def canal(lon, lat):
        return 100 * (abs(lat) - 1)

    world = db.load("world", GRID, elevation=canal, region=(0, -9, 40, 9), storage="tables")
    assert world.travel((5, 0), (35, 0), profile="ship").status == "ok"
    sql("UPDATE hexdb.edges SET by_water = false WHERE geom && ST_MakeEnvelope(15, -90, 25, 90)")
    world.refresh_profile()
    for each in world, db.copy(world, "copied", storage="packed"):
        assert each.travel((5, 0), (35, 0), profile="ship").status == "unreachable"


def test_columns_that_users_added_go_only_to_tables(db, sql):
    world = db.load("world", Grid(1), storage="tables")
    a, b = world.grid.edge_cells(world.edge_at(0, 0))
    sql(
        "ALTER TABLE hexdb.cells ADD toll real DEFAULT 1,"
        " ADD twice real GENERATED ALWAYS AS (2 * toll) STORED"
    )
    try:
        sql("UPDATE hexdb.cells SET toll = 0.25")
        world.create_profile("paying", "to_cell.twice")
        assert db.copy("world", "same").shortest_path(a, b, profile="paying")[-1].agg_cost == 0.5
        with pytest.raises(InputError, match=r"reads the column cells\.twice.*in a layer"):
            db.copy("world", "packed", storage="packed")
    finally:
        sql("ALTER TABLE hexdb.cells DROP twice, DROP toll")


def test_copies_that_are_refused(db):
    db.load("valley", GRID, region=VALLEY)
    with pytest.raises(ConflictError, match="exists"):
        db.copy("valley", "valley")
    with pytest.raises(NotFoundError, match="The maps are: valley"):
        db.copy("hill", "other")
    with pytest.raises(InputError, match="holds no cell"):
        db.copy("valley", "other", shapely.box(0, 0, 10, 10))
    assert db.maps() == ["valley"]


@pytest.mark.parametrize("region", [None, shapely.box(60, -60, 215, 30)])
def test_new_terrain_changes_as_many_parts_of_either_kind(load, region):
    grid, changes = Grid(frequency=18, shape="tetrahedron"), []
    for storage in "tables", "packed":
        load(storage, grid, elevation=hills, region=region, storage=storage)
        half = lambda lon, lat: np.where(lat > 0, dunes(lon, lat), hills(lon, lat))  # noqa: E731
        changes.append(load(storage, grid, elevation=half, region=region, replace=True))
    assert changes[0].parts_changed == changes[1].parts_changed > 100
