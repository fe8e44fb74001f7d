-- Where the front of a cost surface starts, for points, lines and polygons.

-- The centers in a geometry's polygons and beside its lines, each with the nearest point that it
-- sees of any member, and the radius of the front there. That is taken on the large side, which
-- errs toward higher costs, except off the end of a long line.
CREATE OR REPLACE FUNCTION hexdb._centers_near(g hexdb._graph, grid hexdb.grid, geom geometry)
RETURNS TABLE (member integer, cell bigint, point hexdb._vector, radius_m float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_column
DECLARE
    spacing_m CONSTANT float8 := _spacing_m(grid);
    margin_m CONSTANT float8 := 0.01 * spacing_m;  -- so that a line that is a wall serves both sides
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
        WHERE f.distance_m > margin_m AND _crosses(g.is_plane, f.center, _point_between(
            g.is_plane, f.point, f.center, margin_m / greatest(f.distance_m, margin_m)), w.a, w.b)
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

-- Where roads meet a geometry's lines and polygons, in some cells that each belong to a member: the
-- nearer end of each piece that does, with the nearest point of the member.
CREATE OR REPLACE FUNCTION hexdb._road_nodes_near(
    g hexdb._graph, grid hexdb.grid, geom geometry, members integer[], cells bigint[]
) RETURNS TABLE (member integer, key bigint, cell bigint, point hexdb._vector)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    slack CONSTANT float8 := _spacing_in_units(grid) / 100;
BEGIN
    RETURN QUERY
    WITH shape AS MATERIALIZED (
        SELECT coalesce(d.path[1], 1) AS member, _on_map(g.map, d.geom) AS geom
        FROM ST_Dump(_road_nodes_near.geom) d WHERE ST_Dimension(d.geom) > 0 AND cells IS NOT NULL
    ), piece AS MATERIALIZED (
        SELECT p.a, p.b, _to_geometry(grid, (p.a).point) AS tail,
            _to_geometry(grid, (p.b).point) AS head
        FROM _blocks_of(cells) AS block,
            unnest(_uncut(g, ARRAY(SELECT r FROM _roads_in(g, block) r))) p
        WHERE (p.a).cell IN (SELECT unnest(cells))
    ), met AS (
        SELECT s.member, s.geom, p.*
        FROM shape s JOIN unnest(members, cells) AS near (member, cell) USING (member)
        JOIN piece p ON (p.a).cell = near.cell
        WHERE ST_Intersects(s.geom, ST_Buffer(_draw(grid, ARRAY[tail, head]), slack, 1))
    )
    SELECT member, (nearer.node).key, (nearer.node).cell, _vector_of(grid, nearer.foot)
    FROM met, LATERAL (
        SELECT node, foot
        FROM (VALUES (a, tail), (b, head)) AS way (node, spot), LATERAL (
            SELECT CASE WHEN ST_Intersects(met.geom, spot) THEN spot
                        ELSE ST_ClosestPoint(met.geom, spot) END AS foot OFFSET 0) f
        WHERE (node).may_enter AND NOT _is_avoided(g, grid, (node).point)
        ORDER BY ST_Distance(foot, spot) LIMIT 1
    ) nearer;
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
    count integer;
    anchors record;
    landings _anchor[];
    joined record;
    strays bigint;
BEGIN
    IF places IS NULL THEN
        RETURN;
    END IF;
    PERFORM _refuse_wrapped_polygons(grid, checked);
    SELECT _grid_points(grid, array_agg(d.geom)), array_agg(coalesce(d.path[1], 1))
    INTO points, members
    FROM ST_Dump(checked) d WHERE ST_Dimension(d.geom) = 0 AND NOT ST_IsEmpty(d.geom);
    count := cardinality(points);
    anchors := _lone_anchors(g, grid, points, limit_m, NOT g.is_backward);
    -- A place on a pond is a source there, as well as where it is snapped to.
    SELECT points || array_agg(points[n]), members || array_agg(members[n]),
           anchors.mains || array_agg(anchors.nearbys[n])
    INTO points, members, landings
    FROM generate_series(1, count) AS n WHERE anchors.ponds[n] IS NOT NULL;
    joined := _join_places(g, grid, points, landings,
                           CASE WHEN g.is_backward THEN 0 ELSE cardinality(points) END, limit_m);
    g := joined.g;

    WITH center AS MATERIALIZED (
        SELECT * FROM _centers_near(g, grid, checked) WHERE ST_Dimension(checked) > 0
    )
    SELECT array_agg(key), array_agg(cell), array_agg(ARRAY[(point).x, (point).y, (point).z]),
           array_agg(radius_m), array_agg(member)
    INTO keys, cells, sources, radii_m, labels
    FROM (
        SELECT -p.n AS key, p.cell, '(0, 0, 0)'::_vector AS point, 0::float8 AS radius_m, p.member
        FROM unnest(joined.cells, members) WITH ORDINALITY AS p (cell, member, n)
        WHERE p.cell IS NOT NULL
        UNION ALL
        SELECT c.cell, c.cell, c.point, c.radius_m, c.member FROM center c
        UNION ALL
        SELECT r.key, r.cell, r.point, 0, r.member
        FROM (SELECT array_agg(c.member) AS members, array_agg(c.cell) AS cells FROM center c) near,
            _road_nodes_near(g, grid, checked, near.members, near.cells) r
        WHERE g.has_roads
        ORDER BY member, key
    ) seed;
    sources := ARRAY(SELECT unnest(sources));

    IF keys IS NULL THEN
        RAISE 'None of the places lies where profile % can go on map %.',
            quote_literal(g.profile), quote_literal(g.map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check their SRID, and that longitude comes first, or raise max_snap_m.';
    END IF;
    strays := (SELECT count(*) FROM generate_series(1, count) AS n
               WHERE joined.cells[n] IS NULL AND anchors.ponds[n] IS NULL);
    IF strays > 0 THEN
        RAISE WARNING 'Left out % of % points, which lie off the map or where profile % cannot go.',
            strays, count, quote_literal(g.profile) USING
            HINT = 'A higher max_snap_m moves them farther.';
    END IF;
END $$;
