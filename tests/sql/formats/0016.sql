-- More views, over the functions that this revision added.
SET search_path = mine, hexdb, gis;

CREATE VIEW region AS SELECT *, ST_Expand(here, 30) AS area FROM place WHERE ST_Y(here) > 40;

CREATE VIEW by_grid AS
SELECT is_valid(grid, cell), is_valid(map, edge) AS on_map, area_m2(grid, cell),
    area_m2(map, cell) AS on_map_m2, ST_AsText(geodesic(area::geography), 6)
FROM region;

CREATE VIEW without_a_map AS
SELECT ARRAY[
    edge_at(grid, here), edge_at(grid, 8, 47), corner_at(grid, here), corner_at(grid, 8, 47),
    part_at(grid, here), part_at(grid, 8, 47), part_at(grid, '8', '47'), sides(grid, cell),
    steps(grid, cell, far), edge_between(grid, cell, (cell_cells(grid, cell))[1])] AS parts,
    cell_edges(grid, cell) || cell_corners(grid, cell) || edge_cells(grid, edge)
        || edge_edges(grid, edge) || edge_corners(grid, edge) || corner_cells(grid, corner)
        || corner_edges(grid, corner) || corner_corners(grid, corner) AS related,
    ARRAY(SELECT ring(grid, cell, 2) ORDER BY 1) AS ring,
    ARRAY(SELECT line(grid, cell, far)) AS line,
    ARRAY(SELECT cover(grid, area) ORDER BY 1) AS cover, cover_ranges(grid, area),
    (SELECT round(sum(share)) FROM cover_shares(grid, area)) AS shares,
    ARRAY(SELECT edges_of(grid, ARRAY[cell]) ORDER BY 1) AS edges,
    ARRAY(SELECT cells_of(grid, ARRAY[edge]) ORDER BY 1) AS cells,
    ST_AsText(outline(grid, ARRAY[cell]), 6) AS outline, ST_AsText(pipe(grid, edge), 6) AS pipe
FROM region;

CREATE VIEW on_a_plane AS
SELECT axial(plane, cell), sixfold(plane, cell), part_from_sixfold(plane, 3, 0),
    rotate_part(plane, cell, 1, cell_from_axial(plane, 0, 0))
FROM (SELECT grid_of('board') AS plane) board, cell_from_axial(plane, 1, 0) AS cell;

CREATE VIEW nested_by_map AS
SELECT coarser(map, 2), finer(map, 2), parent(map, cell, 2),
    ARRAY(SELECT children(map, cell, 2) ORDER BY 1) AS children,
    ARRAY(SELECT parent_shares(map, cell, 2) ORDER BY 1) AS parent_shares,
    ARRAY(SELECT child_shares(map, cell, 2) ORDER BY 1) AS child_shares
FROM place;

CREATE VIEW nested AS
SELECT coarser(grid, 2), finer(grid, 2), parent(grid, cell, 2),
    ARRAY(SELECT children(grid, cell, 2) ORDER BY 1) AS children,
    ARRAY(SELECT parent_shares(grid, cell, 2) ORDER BY 1) AS parent_shares,
    ARRAY(SELECT child_shares(grid, cell, 2) ORDER BY 1) AS child_shares
FROM place;

CREATE VIEW zones AS
SELECT cover_ranges(map, area), (SELECT round(sum(share)) FROM cover_shares(map, area)) AS shares,
    round((zonal_stats(map, area, 'toll')).mean::numeric, 2) AS mean,
    (SELECT count(*) FROM cells_touching(map, area)) AS touching, layer_value(map, 'toll', cell),
    (SELECT count(*) FROM layer_values(map, 'toll')) AS tolls
FROM region;

CREATE VIEW journeys AS
SELECT round((travel(map, here, there)).cost / 1e6) AS travel,
    round((travel_via(map, ARRAY[here, there, here])).cost / 1e6) AS via,
    (SELECT round(sum(cost) / 1e6) FROM travel_matrix(map, ARRAY[here], ARRAY[there])) AS matrix,
    (SELECT count(*) FROM cost_surface(map, here)) AS surface,
    (SELECT count(*) FROM isochrones(map, here, '{3e6, 6e6}')) AS isochrones,
    (SELECT count(*) > 0 FROM corridor(map, here, there)) AS corridor
FROM region;
