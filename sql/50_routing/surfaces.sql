-- Costs over the ground to every cell.

COMMENT ON TYPE hexdb.surface_cell IS
    'A cell, the cost to its center, and which of the places that is from, counted from 1.';
COMMENT ON TYPE hexdb.corridor_cell IS 'A cell, and the cost of the best way through it.';

-- The centers in a geometry's polygons and beside its lines, each with the nearest point that it
-- sees of any member, and the radius of the front there. That is taken on the large side, which
-- errs toward higher costs, except off the end of a long line.
CREATE OR REPLACE FUNCTION hexdb._centers_near(g hexdb._graph, grid hexdb.grid, geom geometry)
RETURNS TABLE (member integer, cell bigint, point hexdb._vector, radius_m float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_column
DECLARE
    spacing_m CONSTANT float8 := _spacing_m(grid);
    berth_m CONSTANT float8 := 0.01 * spacing_m;  -- so that a line that is a wall serves both sides
BEGIN
    RETURN QUERY
    WITH segment AS MATERIALIZED (
        SELECT t.member, t.line, coalesce(lag(t.point) OVER w, t.point) AS a, t.point AS b, t.part,
               first_value(t.point) OVER w AS first, last_value(t.point) OVER w AS last
        FROM _trace(g.map, geom, 'cell') WITH ORDINALITY t
        WINDOW w AS (PARTITION BY t.line ORDER BY t.ordinality
                     ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    ), extent AS MATERIALIZED (
        SELECT line, max(_distance_m(grid, first, b)) AS extent_m FROM segment GROUP BY line
    ), step AS MATERIALIZED (
        SELECT s.cell, s.neighbor, s.cost, max(s.cost) OVER (PARTITION BY s.cell) IS NULL AS is_shut
        FROM _steps_from(
            _without_walls(g), _stored(g.map, ARRAY(SELECT DISTINCT part FROM segment))) s
    ), around AS MATERIALIZED (
        SELECT part, cell, _part_point(grid, cell) AS center
        FROM (SELECT cell, cell FROM step
              UNION SELECT cell, neighbor FROM step
              WHERE cost IS NOT NULL OR is_shut) AS near (part, cell)
    ), foot AS MATERIALIZED (
        SELECT s.member, c.cell, c.center, point, distance_m, distance_m + CASE
            WHEN point IN (first, last) AND first <> last AND extent_m > 2 * spacing_m
            THEN 0 ELSE extent_m
        END AS radius_m
        FROM segment s JOIN around c USING (part) JOIN extent USING (line),
            _nearest_share(c.center, a, b) AS share,
            LATERAL (
                SELECT CASE share WHEN 0 THEN a WHEN 1 THEN b
                                  ELSE _point_between(g.is_plane, a, b, share) END AS point
                OFFSET 0) p,
            _distance_m(grid, c.center, point) AS distance_m
    ), hidden AS (
        SELECT DISTINCT f.cell, f.point
        FROM foot f JOIN _barriers(g, ARRAY(SELECT DISTINCT cell FROM around)) w USING (cell)
        WHERE f.distance_m > berth_m AND _crosses(g.is_plane, f.center, _point_between(
            g.is_plane, f.point, f.center, berth_m / greatest(f.distance_m, berth_m)), w.a, w.b)
    ), near AS (
        SELECT member, cell, point, distance_m, radius_m FROM foot f
        WHERE NOT EXISTS (SELECT FROM hidden h WHERE h.cell = f.cell AND h.point = f.point)
        UNION ALL
        SELECT coalesce(d.path[1], 1), inside, _part_point(grid, inside), 0, 1e3 * spacing_m
        FROM ST_Dump(geom) d, cover(g.map, d.geom) AS inside WHERE ST_Dimension(d.geom) = 2
    )
    SELECT DISTINCT ON (cell) member, cell, point, radius_m FROM near
    WHERE g.avoided_area IS NULL OR NOT _is_avoided(g, grid, _part_point(grid, cell))
    ORDER BY cell, distance_m, member;
END $$;

-- The arguments of _surface_kernel for any geometry. The arrays are NULL if that is.
CREATE OR REPLACE FUNCTION hexdb._seeds(
    INOUT g hexdb._graph, places geometry, max_snap_m float8,
    OUT keys bigint[], OUT cells bigint[], OUT sources float8[], OUT radii_m float8[],
    OUT labels integer[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(g.map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    checked CONSTANT geometry := _check_geometry(grid, places);
    points geometry[];
    members integer[];
    joined record;
    strays bigint;
BEGIN
    IF places IS NULL THEN
        RETURN;
    END IF;
    SELECT _grid_points(grid, array_agg(d.geom)), array_agg(coalesce(d.path[1], 1))
    INTO points, members
    FROM ST_Dump(checked) d WHERE ST_Dimension(d.geom) = 0 AND NOT ST_IsEmpty(d.geom);
    joined := _join_places(
        g, grid, points, _lone_anchors(g, grid, points, limit_m, NOT g.is_backward),
        CASE WHEN g.is_backward THEN 0 ELSE cardinality(points) END, limit_m);
    g := joined.g;

    SELECT array_agg(key), array_agg(cell), array_agg(ARRAY[(point).x, (point).y, (point).z]),
           array_agg(radius_m), array_agg(member)
    INTO keys, cells, sources, radii_m, labels
    FROM (
        SELECT -p.n AS key, p.cell, '(0, 0, 0)'::_vector AS point, 0::float8 AS radius_m, p.member
        FROM unnest(joined.cells, members) WITH ORDINALITY AS p (cell, member, n)
        WHERE p.cell IS NOT NULL
        UNION ALL
        SELECT c.cell, c.cell, c.point, c.radius_m, c.member
        FROM _centers_near(g, grid, checked) c WHERE ST_Dimension(checked) > 0
        ORDER BY member, key
    ) seed;
    sources := ARRAY(SELECT unnest(sources));

    IF keys IS NULL THEN
        RAISE 'None of the places lies where profile % can go on map %.',
            quote_literal(g.profile), quote_literal(g.map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check their SRID, and that longitude comes first, or raise max_snap_m.';
    END IF;
    strays := (SELECT count(*) FROM unnest(joined.cells) AS cell WHERE cell IS NULL);
    IF strays > 0 THEN
        RAISE WARNING 'Left out % of % points, which lie off the map or where profile % cannot go.',
            strays, cardinality(points), quote_literal(g.profile) USING
            HINT = 'A higher max_snap_m moves them farther.';
    END IF;
END $$;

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
    avoid geometry DEFAULT NULL
) RETURNS SETOF hexdb.surface_cell LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb._surface(
        hexdb._open_ground(map, profile, scenarios, avoid, reverse), places, max_cost, max_snap_m) s
    WHERE max_cost IS NULL OR s.cost <= max_cost
$$;
COMMENT ON FUNCTION hexdb.cost_surface IS
    'The cost over the ground to the center of every cell within max_cost, from the nearest of the '
    'places, in no order. Points are snapped as by travel; lines and polygons cost 0 throughout. '
    'With reverse, costs are those of going to the places.';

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
    avoid geometry DEFAULT NULL
) RETURNS SETOF hexdb.corridor_cell
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    onward _graph := _open_ground(map, profile, scenarios, avoid, false);
    back _graph := _open_ground(map, profile, scenarios, avoid, true);
    grid CONSTANT grid := grid_of(map);
    limit_m CONSTANT float8 := _snap_limit_m(grid, max_snap_m);
    places CONSTANT geometry[] := _grid_points(grid, ARRAY[from_geom, to_geom]);
    best journey;
    ends record;
    most float8;
BEGIN
    IF (tolerance BETWEEN 0 AND 1e6) IS NOT TRUE THEN
        RAISE 'tolerance cannot be %.', coalesce(tolerance::text, 'NULL') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give a share of the best cost: 0.05 for 5%.';
    END IF;
    best := travel(map, from_geom, to_geom, profile, scenarios, max_snap_m, avoid);
    IF best.status = 'off_map' THEN
        RAISE 'An end of the corridor lies off map %, or where profile % cannot go.',
            quote_literal(map), quote_literal(profile) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check their SRID, and that longitude comes first, or raise max_snap_m.';
    ELSIF best.cost IS NULL THEN
        RETURN;
    END IF;
    most := best.cost * (1 + tolerance);
    ends := _join_places(
        onward, grid, places, _anchor_places(_without_walls(onward), grid, places, limit_m),
        1, limit_m);
    onward := ends.g;
    back.pieces := onward.pieces;
    back.piece_blocks := onward.piece_blocks;

    RETURN QUERY
    SELECT node.cell, greatest(min(node.cost), best.cost)
    FROM (
        SELECT way.cell, sum(way.cost) AS cost
        FROM (
            SELECT * FROM _nodes_between(onward, ends.cells, 1, _vector_of(grid, places[2]), most)
            UNION ALL
            SELECT * FROM _nodes_between(back, ends.cells, 2, _vector_of(grid, places[1]), most)
        ) way
        GROUP BY way.cell, way.key HAVING count(*) = 2
        UNION ALL
        SELECT unnest(best.cells), best.cost
    ) node
    WHERE node.cost <= most GROUP BY node.cell ORDER BY node.cell;
END $$;
COMMENT ON FUNCTION hexdb.corridor IS
    'The cells on some way between two points that is dearer than the best by at most tolerance, a '
    'share. There are no rows if there is no way.';
