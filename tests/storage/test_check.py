import re

import pytest

import hexdb
from hexdb import Grid
from hexdb.db.check import check_map
from tests.load.helpers import hills

GRID = Grid(3)
CELL = GRID.cell_at(20, 10)
EDGE, CORNER = GRID.cell_edges(CELL)[0], GRID.cell_corners(CELL)[0]


def change(parts, assignment):
    part = {"cells": CELL, "edges": EDGE, "corners": CORNER}[parts]
    return f"UPDATE hexdb.{parts} SET {assignment} WHERE id = {part}"


# Damage that can be told apart is done together, to spare loads.
DAMAGE = {
    "columns": {
        change("cells", "sides = 5"): f"Cells have the wrong sides: 1, such as {CELL}",
        change("cells", "is_border = true"): "wrong is_border",
        change("cells", "area_m2 = area_m2 * 1.001"): "wrong area_m2",
        change("cells", "center = ST_Translate(center, 1, 0)"): "wrong center",
        change(
            "cells", "geom = ST_MakePolygon(ST_RemovePoint(ST_ExteriorRing(geom), 1))"
        ): "Cells have the wrong geom",
        change("edges", "cell_b = cell_a"): f"wrong cell_b: 1, such as {EDGE}",
        change("edges", "corner_a = corner_b"): "wrong corner_a",
        change("edges", "distance_m = 'NaN'"): "wrong distance_m",
        change("edges", "geom = ST_Reverse(geom)"): "Edges have the wrong geom",
        change("corners", "geom = ST_SetSRID(geom, 0)"): "Corners have the wrong geom",
    },
    "rows": {
        f"INSERT INTO hexdb.marks (map, part, kind) VALUES ('world', {EDGE}, 'wall')": "Marks lie",
        "INSERT INTO hexdb.layers (map, name, kind) VALUES ('world', 'rain', 'cell');"
        "INSERT INTO hexdb.layer_values (map, layer, part, value)"
        f" VALUES ('world', 'rain', {CELL}, 1)": "Layers have values",
        f"DELETE FROM hexdb.cells WHERE id = {CELL}": "has 91 cells, but was loaded with 92",
        f"DELETE FROM hexdb.edges WHERE id = {EDGE}": f"Edges are missing: 1, such as {EDGE}",
        change("corners", "id = 7"): "Corners do not belong to the map: 1, such as 7",
    },
    "terrain": {
        change("cells", "elevation_m = elevation_max_m + 1"): "mean height outside",
        change("cells", "land_fraction = 1.5"): "land_fraction outside",
        change("corners", "elevation_m = 'NaN'"): "Corners have a height that is not",
        change("edges", "by_water = NOT by_water"): "'ship' are out of date",
    },
    "routing": {
        "UPDATE hexdb.cost_blocks SET costs[1] = 3 WHERE profile = 'steps'": "'steps' are wrong",
        "DELETE FROM hexdb.cost_blocks WHERE profile = 'walk'": "'walk' are wrong",
        "DROP VIEW hexdb_maps.world_edges": "view hexdb_maps.world_edges is missing",
        "DO $$ BEGIN EXECUTE (SELECT format('DROP INDEX hexdb.cells_%s_geom', partition)"
        " FROM hexdb.maps); END $$": "_geom is missing",
    },
}


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.tables
def test_damage_is_named(db, load, sql, kind):
    load("world", GRID, elevation=hills)
    assert check_map(db.link, "world") == []
    for statement in DAMAGE[kind]:
        sql(statement)
    problems = "\n".join(check_map(db.link, "world"))
    assert [text for text in DAMAGE[kind].values() if text not in problems] == [], problems
    if kind in ("terrain", "routing"):
        load("world", GRID, elevation=hills, replace=True)
        assert check_map(db.link, "world") == []


def spoil(assignment):
    return f"UPDATE hexdb.graph_blocks SET {assignment} WHERE block = 1"


PACKED_DAMAGE = {
    "terrain": {
        spoil("elevation_min_m[9] = 9999"): "mean height outside",
        spoil("land_fraction[9] = 2"): "land_fraction outside",
        spoil("elevation_m[size + 1] = 0"): "differ from their copies in other blocks: 1",
        spoil("flags[9] = flags[9] # 1"): "open from one side only: 1",
        spoil("corner_elevation_m[1] = 'Infinity'"): "corner whose height",
        "UPDATE hexdb.layer_blocks SET numbers[4000] = 1": "Layers have values",
        "UPDATE hexdb.profiles SET min_rate = 9 WHERE name = 'walk'": "rate of profile 'walk'",
    },
    "blocks": {
        spoil("xyz[40] = 0"): "do not match the grid: 1, such as 1",
        "DELETE FROM hexdb.graph_blocks WHERE block = 3": "Blocks are missing: 1, such as 3",
    },
    "arrays": {spoil("flags[9] = NULL"): "terrain is malformed in block 1"},
}


@pytest.mark.parametrize("kind", PACKED_DAMAGE)
def test_damage_to_a_packed_map_is_named(db, sql, kind):
    world = db.load("world", Grid(9, shape="octahedron"), elevation=hills, storage="packed")
    world.ingest("rain", {world.cell_at(0, 0): 1})
    assert world.check() == []
    for statement in PACKED_DAMAGE[kind]:
        sql(statement)
    problems = "\n".join(world.check())
    assert [text for text in PACKED_DAMAGE[kind].values() if text not in problems] == [], problems


@pytest.mark.parametrize("deleted", ["NOT is_border", "true"])
@pytest.mark.tables
def test_a_hole_in_a_region_is_found(db, load, sql, deleted):
    load("board", Grid(shape="plane", side=1), region=hexdb.hexagon(1))
    sql(f"DELETE FROM hexdb.cells WHERE {deleted}")
    assert re.search("has [06] cells, but was loaded with 7", check_map(db.link, "board")[0])


def test_a_reader_may_check(load, sql, stranger):
    load("world", GRID, elevation=hills)
    role, url = stranger
    with hexdb.connect(url) as db:
        sql(f"GRANT USAGE ON SCHEMA hexdb, hexdb_maps TO {role}")
        sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA hexdb TO {role}")
        assert check_map(db.link, "world") == []
        with pytest.raises(hexdb.DatabaseError, match="Permission denied"):
            db.load("mine", GRID)
        with pytest.raises(hexdb.DatabaseError, match="Permission denied"):
            db.drop("world")
