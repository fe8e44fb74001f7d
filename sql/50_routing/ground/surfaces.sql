-- Costs over the ground to every cell.

COMMENT ON TYPE hexdb.surface_cell IS
    'A cell, the cost to its center, and which of the places that is from, counted from 1.';
COMMENT ON TYPE hexdb.corridor_cell IS 'A cell, and the cost of the best way through it.';

-- The centers within max_cost, and those next to them. It passes `map` as text, which picks the C
-- kernel if that is installed, and is inlined, so that its rows are not stored on their way.
CREATE OR REPLACE FUNCTION hexdb._surface(
    g hexdb._graph, places geometry, max_cost float8, max_snap_m float8
) RETURNS SETOF hexdb.surface_cell LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.unnest(k.cells), pg_catalog.unnest(k.costs), pg_catalog.unnest(k.labels)
    FROM hexdb._seeds(g, places, max_snap_m) s, hexdb._surface_kernel(
        (s.g).map, s.g, s.keys, s.cells, s.sources, s.radii_m, s.labels,
        hexdb._cost_limit(max_cost), NULL) k
$$;

CREATE OR REPLACE FUNCTION hexdb.cost_surface(
    map text, places geometry, profile text DEFAULT 'distance', max_cost float8 DEFAULT NULL,
    reverse boolean DEFAULT false, scenarios text[] DEFAULT NULL, max_snap_m float8 DEFAULT NULL,
    avoid geometry DEFAULT NULL, depart_at timestamptz DEFAULT NULL
) RETURNS SETOF hexdb.surface_cell LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb._surface(
        hexdb._open_ground(map, profile, scenarios, avoid, reverse, depart_at),
        places, max_cost, max_snap_m) s
    WHERE max_cost IS NULL OR s.cost <= max_cost
$$;
COMMENT ON FUNCTION hexdb.cost_surface IS
    'The cost over the ground to the center of every cell within max_cost, from the nearest of the '
    'places, in no order. Points are snapped as by travel; lines and polygons cost 0 throughout. '
    'With reverse, costs are those of going to the places. With depart_at, all of them are left then.';

-- The nodes that a way between two places may pass, with costs from the first or to the second.
CREATE OR REPLACE FUNCTION hexdb._nodes_between(
    g hexdb._graph, cells bigint[], place integer, goal hexdb._vector, max_cost float8
) RETURNS TABLE (cell bigint, key bigint, cost float8) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.unnest(k.cells), pg_catalog.unnest(k.keys), pg_catalog.unnest(k.costs)
    FROM hexdb._surface_kernel(
        g.map, g, ARRAY[-place::bigint], cells[place:place], '{0, 0, 0}', '{0}', '{1}',
        max_cost, ARRAY[goal.x, goal.y, goal.z]) k
$$;

CREATE OR REPLACE FUNCTION hexdb.corridor(
    map text, from_geom geometry, to_geom geometry, profile text DEFAULT 'distance',
    tolerance float8 DEFAULT 0.05, scenarios text[] DEFAULT NULL, max_snap_m float8 DEFAULT NULL,
    avoid geometry DEFAULT NULL, depart_at timestamptz DEFAULT NULL
) RETURNS SETOF hexdb.corridor_cell
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g _graph := _open_ground(map, profile, scenarios, avoid, false);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    places CONSTANT geometry[] := _grid_points(grid, ARRAY[from_geom, to_geom]);
    ends record;
    best record;
    most float8;
BEGIN
    IF (tolerance BETWEEN 0 AND 1e6) IS NOT TRUE THEN
        RAISE 'tolerance cannot be %.', coalesce(tolerance::text, 'NULL') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give a share of the best cost: 0.05 for 5%.';
    END IF;
    IF depart_at IS NOT NULL THEN
        RAISE 'A corridor takes no depart_at, since it searches back from an unknown arrival.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Leave out depart_at to read the latest slice, or use travel for the best way.';
    END IF;
    IF NOT _has_all_places(places) THEN
        RETURN;
    END IF;
    ends := _join_places(
        g, grid, places, _anchor_places(_without_walls(g), grid, places, limit_m), 1, limit_m);
    IF ends.cells[1] IS NULL OR ends.cells[2] IS NULL THEN
        RAISE 'An end of the corridor lies off map %, or where profile % cannot go.',
            quote_literal(map), quote_literal(profile) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check their SRID, and that longitude comes first, or raise max_snap_m.';
    END IF;
    g := ends.g;
    best := _leg(g, grid, places, ends.cells, ends.snaps_m);
    IF best.cost IS NULL THEN
        RETURN;
    END IF;
    most := best.cost * (1 + tolerance);

    RETURN QUERY
    SELECT node.cell, greatest(min(node.cost), best.cost)
    FROM (
        SELECT way.cell, sum(way.cost) AS cost
        FROM (
            SELECT * FROM _nodes_between(g, ends.cells, 1, _vector_of(grid, places[2]), most)
            UNION ALL
            SELECT * FROM _nodes_between(_turned(g), ends.cells, 2, _vector_of(grid, places[1]), most)
        ) way
        GROUP BY way.cell, way.key HAVING count(*) = 2
        UNION ALL
        SELECT unnest(best.passed), best.cost
    ) node
    WHERE node.cost <= most GROUP BY node.cell ORDER BY node.cell;
END $$;
COMMENT ON FUNCTION hexdb.corridor IS
    'The cells on some way between two points that is dearer than the best by at most tolerance, a '
    'share. There are no rows if there is no way. It refuses depart_at.';
