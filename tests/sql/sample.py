"""A small database with one of everything, and a call of every function that only reads."""

import numpy as np
from shapely import LineString, Point, box
from sqlalchemy import JSON, Text, literal, select

import hexdb
from hexdb import func

GRID = hexdb.Grid(frequency=4)
PLANE = hexdb.Grid(shape="plane", side=1)
HERE, THERE = Point(8.5, 47.4), Point(-70, -20)
CELL, FAR_CELL = GRID.cell_at(HERE.x, HERE.y), GRID.cell_at(THERE.x, THERE.y)
EDGE, CORNER = GRID.cell_edges(CELL)[0], GRID.cell_corners(CELL)[0]
ROAD = LineString([(8.5, 47.4), (0, 30), (-10, 10)])
SQUARE = PLANE.cell_from_axial(1, 0)


def hills(lon, lat):
    return 900 * np.cos(np.radians(lon)) * np.cos(np.radians(lat)) + 300


def fill(url):
    with hexdb.connect(url) as db:
        db.load("board", PLANE, region=hexdb.hexagon(2), storage="packed", progress=False)
        world = db.load("world", GRID, elevation=hills, storage="tables", progress=False)
        with db.link.transaction() as connection:
            connection.execute(select(func.create_layer("world", "toll")))
            connection.exec_driver_sql(
                "INSERT INTO hexdb.layer_values (map, layer, part, value)"
                " SELECT map, 'toll', id, 1 + mod(id / 8, 3) FROM hexdb.cells WHERE map = 'world'"
            )
        world.create_profile("truck", "edge.distance_m * to_cell.toll")
        world.add_wall(LineString([(-30, -10), (-30, 60)]), label="Großer Wall")
        world.add_door(LineString([(-50, 20), (-10, 20)]), scenario="peace")
        world.add_road(ROAD, "truck", cost_per_m=0.5, scenario="paved")


def calls():
    """Each read-only function's name, and a call of it that gives rows."""
    travel = {"profile": "truck", "scenarios": ["peace"]}
    relations = {"cell": CELL, "edge": EDGE, "corner": CORNER}
    made = [
        func.make_grid(4, shape="octahedron"),
        func.grid_of("world"),
        func.cell_at("world", HERE),
        func.edge_at("world", 8.5, 47.4),
        func.corner_at("world", HERE),
        func.part_at("world", HERE, room=0.25),
        func.part_kind(EDGE),
        func.is_valid("world", EDGE),
        func.center("world", CELL),
        func.boundary("world", CELL),
        func.pipe("world", EDGE),
        func.sides("world", CELL),
        func.area_m2(GRID, CELL),
        func.coarser(GRID, 2),
        func.finer(PLANE, 3),
        func.parent(GRID, CELL, 2),
        func.parent_shares("world", CELL, 2),
        func.children(GRID, CELL, 3),
        func.child_shares(PLANE, SQUARE, 2),
        func.geodesic(LineString([(179.9, 0), (-179.9, 0)])),
        func.neighbors("world", CELL),
        func.edge_between("world", *GRID.edge_cells(EDGE)),
        func.disk(func.make_grid(4), CELL, 2),
        func.ring("world", CELL, 2),
        func.line("world", CELL, FAR_CELL),
        func.steps("world", CELL, FAR_CELL),
        func.cover("world", box(0, 0, 40, 40), mode="overlap"),
        func.cover_ranges("world", box(0, 0, 40, 40), mode="within"),
        func.cover_shares("world", box(0, 0, 40, 40)),
        func.zonal_stats("world", box(0, 0, 40, 40), "toll"),
        func.edges_of("world", np.array([CELL, FAR_CELL]), rule="one"),
        func.cells_of("world", [EDGE]),
        func.outline("world", [CELL, func.cell_at("world", THERE)]),
        func.cell_from_axial("board", 1, 0),
        func.axial("board", SQUARE),
        func.part_from_sixfold("board", 3, 0),
        func.rotate_part("board", SQUARE, 1, PLANE.cell_from_axial(0, 0)),
        func.sixfold("board", SQUARE),
        func.sixfold_anchor(1, 0),
        func.sixfold_orient(0, 0, 1),
        func.sixfold_rotate(6, 0, turns=2),
        func.sixfold_kind(3, 0),
        func.sixfold_orientation(1, 0),
        func.sixfold_hexant(1, 1),
        func.shortest_path("world", CELL, FAR_CELL, **travel),
        func.snap("world", HERE, profile="walk", max_snap_m=None),
        func.route("world", HERE, THERE, smooth=True, **travel),
        func.route_via("world", [HERE, THERE, Point(100, 0)], **travel),
        func.route_legs("world", [HERE, THERE, Point(100, 0)], **travel),
        func.reach("world", [CELL], max_cost=5e6, **travel),
        func.reach_bands("world", [CELL], [3e6, 6e6], scenarios=[]),
        func.cost_matrix("world", [CELL], [CELL, FAR_CELL], smooth=True, **travel),
        func.travel("world", HERE, THERE, avoid=box(-20, -10, -10, 0), **travel),
        func.travel_via("world", [HERE, THERE, Point(100, 0)], **travel),
        func.travel_matrix("world", [HERE], [HERE, THERE], **travel),
        func.cost_surface("world", HERE, max_cost=5e6, **travel),
        func.isochrones("world", HERE, [1e6, 4e6], profile="truck", scenarios=["paved"]),
        func.corridor("world", HERE, THERE, tolerance=0.1, **travel),
        func.components("world", profile="ship"),
        func.pgr_edges("world", **travel),
        func.layer_values("world", "toll"),
        func.layer_value("world", "toll", CELL),
        func.cells_touching("board", box(0, 0, 1, 1)),
        func.map_tile(0, 0, 0, "world"),
        func.tile(0, 0, 0, literal({"map": "world"}, JSON)),
    ]
    for source, part in relations.items():
        for target in relations:
            made.append(getattr(func, f"{source}_{target}s")("world", part))
    return {getattr(call, "element", call).name: call for call in made}


def answers(connection):
    """What every read-only function says, as text: naming no PostGIS function on the way."""
    found = {}
    for name, call in calls().items():
        rows = select(call.element if hasattr(call, "element") else call).subquery()
        found[name] = sorted(connection.scalars(select(rows.c[0].cast(Text))))
    return found
