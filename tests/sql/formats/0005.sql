-- A user's views over every released function that only reads, for the sample database.
-- Costs are rounded, and paths left out: of equally cheap ones, a later release may take another.
SET search_path = mine, hexdb, gis;
CREATE SCHEMA mine;

CREATE VIEW place AS
SELECT map, grid_of(map) AS grid, here, there, cell, cell_at(map, there) AS far,
    edge_at(map, here) AS edge, corner_at(map, here) AS corner
FROM (VALUES ('world', ST_Point(8.5, 47.4, 4326), ST_Point(-70, -20, 4326)),
             ('world', ST_Point(179.9, 5, 4326), ST_Point(10, 89, 4326))) v (map, here, there),
    cell_at(map, ST_X(here), ST_Y(here)) AS cell;

CREATE VIEW lookups AS
SELECT cell_at(grid, here), cell_at(make_grid(1000, 'octahedron'), 8, 47) AS fine,
    edge_at(map, 8, 47), corner_at(map, 8, 47), part_at(map, 8, 47),
    part_at(map, here, room => 0.25) AS roomy, part_at(map, '8', '47') AS untyped, part_kind(edge)
FROM place;

CREATE VIEW shapes AS
SELECT ST_AsText(geom, 9) FROM place, unnest(ARRAY[
    center(map, edge), center(grid, cell), boundary(map, cell), boundary(grid, corner),
    pipe(map, edge), ST_Normalize(outline(map, ARRAY[cell, far]))]) AS geom;

CREATE VIEW relations AS
SELECT sides(map, cell), sides(grid, cell) AS on_grid, cell_cells(map, cell),
    cell_cells(grid, far) AS far_cells, cell_edges(map, cell), cell_corners(map, cell),
    edge_cells(map, edge), edge_edges(map, edge), edge_corners(map, edge),
    corner_cells(map, corner), corner_edges(map, corner), corner_corners(map, corner),
    edge_between(map, cell, (cell_cells(map, cell))[1]), steps(map, cell, far)
FROM place;

CREATE VIEW ranges AS
SELECT neighbors(map, cell), neighbors(grid, far) AS far_neighbors, disk(map, cell, 2),
    disk(grid, far, 1) AS far_disk, ring(map, cell, 3), hexdb.line(map, cell, far)
FROM place;

CREATE VIEW sets AS
SELECT cover(map, ST_Buffer(here, 30)), cover(map, ST_MakeLine(here, there), 'overlap') AS touched,
    cover(map, ST_MakeEnvelope(-4e6, -3e6, 5e6, 6e6, 3857), mode => 'within') AS within,
    edges_of(map, ARRAY[cell, far], 'one'), cells_of(map, ARRAY[edge])
FROM place;

CREATE VIEW plane AS
SELECT cell, axial('board', cell), sixfold('board', cell), part_from_sixfold('board', 3, 0),
    rotate_part('board', cell, 1, cell_from_axial('board', 0, 0)), sixfold_anchor(1, 0),
    sixfold_orient(0, 0, 1), sixfold_rotate(6, 0, turns => 2), sixfold_kind(3, 0),
    sixfold_orientation(1, 0), sixfold_hexant(1, 1)
FROM cell_from_axial('board', 1, 0) AS cell;

CREATE VIEW tiles AS
SELECT length(map_tile(0, 0, 0, 'world')) > 0 AS map_tile,
    tile(0, 0, 0, '{"map": "world"}') = map_tile(0, 0, 0, 'world') AS tile;

CREATE VIEW trip AS
SELECT *, ARRAY[scenario] AS scenarios
FROM place, unnest('{distance, walk, ship, truck}'::text[]) profile,
    unnest('{war, peace}'::text[]) scenario;

CREATE VIEW routes AS
SELECT cell, profile, scenario, snap(map, here, profile), r.status, r.cost::real, r.snap_m::real,
    (route_via(map, ARRAY[here, there, here], profile, scenarios => scenarios)).cost::real AS via,
    (SELECT array_agg(cost::real) FROM route_legs(map, ARRAY[there, here, there], profile)) AS legs,
    (SELECT max(agg_cost)::real FROM shortest_path(map, cell, far, profile, scenarios => scenarios)) AS path,
    (SELECT array_agg(cost::real) FROM cost_matrix(map, ARRAY[cell], ARRAY[far], profile)) AS matrix
FROM trip, route(map, here, there, profile, scenarios => scenarios) r;

CREATE VIEW reaches AS
SELECT profile, scenario, r.cell, r.cost::real
FROM trip, reach(map, ARRAY[cell], profile, scenarios => scenarios) r;

CREATE VIEW bands AS
SELECT min_cost, max_cost, cell_count, ST_Area(geom)::real
FROM place, reach_bands(map, ARRAY[cell], ARRAY[3e6, 6e6]);

CREATE VIEW waters AS SELECT * FROM components('world', 'ship');
CREATE VIEW network AS
SELECT id, source, target, cost::real, reverse_cost::real FROM pgr_edges('world', 'truck');
CREATE VIEW tolls AS SELECT * FROM hexdb_maps.world_cells;
