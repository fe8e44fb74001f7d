-- Walls as lines, and doors through them. barriers.sql shows those lines to a search.
--
-- A wall closes the steps that its line crosses, so the line lies in the triangles beside those
-- steps. Each mark keeps the stretch of the line round its own crossing, and takes that along when
-- it is deleted. A blocked cell, and a wall that was put on an edge by its ID, have their sides.

COMMENT ON TABLE hexdb.wall_lines IS 'Internal: the stretch of line that each wall was made from.';

-- A geometry's lines and rings, cut up among the edges that they close, in their order. A line
-- that crosses no step closes none, unless `closes_all`: then it takes a side of its triangle.
CREATE OR REPLACE FUNCTION hexdb._walls_along(
    map text, geom geometry, closes_all boolean DEFAULT false
) RETURNS hexdb._wall[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    size CONSTANT float8 := _spacing_m(grid) / 200 / coalesce(grid.radius_m, grid.meters_per_unit);
    keeps_line CONSTANT boolean := ST_NPoints(geom) <= 2000000;  -- more would not fit in one value
BEGIN
    IF NOT keeps_line THEN
        RAISE WARNING 'A wall of over 2,000,000 vertices stands on the sides of cells.' USING
            HINT = 'To keep its own line, simplify it or add it in parts.';
    END IF;
    RETURN ARRAY(
        WITH sample AS MATERIALIZED (
            -- Of a run of samples in one small box, only those at a crossing or an end are kept.
            SELECT n, line, part, edge, _nudged(grid, point) AS point FROM (
                SELECT *, box = lag(box) OVER w AND edge IS NULL
                    AND lead(part) OVER w = part AS is_spare
                FROM _trace(map, geom, 'corner')
                    WITH ORDINALITY AS t (member, line, point, part, edge, is_vertex, n),
                LATERAL (SELECT ARRAY[floor((point).x / size), floor((point).y / size),
                                      floor((point).z / size)] AS box) b
                WINDOW w AS (PARTITION BY line ORDER BY n)
            ) traced WHERE is_spare IS NOT TRUE
        ), segment AS (
            -- The last crossing so far and the next, each as {its sample, its edge}.
            SELECT n, part, edge, lag(point) OVER onward AS a, point AS b, last, next,
                   lag(part) OVER onward IS NOT NULL AS is_near
            FROM (
                SELECT *, max(ARRAY[n, edge]) FILTER (WHERE edge IS NOT NULL) OVER onward AS last,
                       min(ARRAY[n, edge]) FILTER (WHERE edge IS NOT NULL) OVER back AS next
                FROM sample
                WINDOW onward AS (PARTITION BY line ORDER BY n),
                       back AS (PARTITION BY line ORDER BY n DESC)
            ) crossings
            WINDOW onward AS (PARTITION BY line ORDER BY n)
        ), assigned AS (
            SELECT *, CASE WHEN next[1] - n < n - last[1] THEN next[2] ELSE coalesce(
                last[2], next[2], CASE WHEN closes_all THEN (_corner_edges(grid, part))[1] END
            ) END AS owner
            FROM segment WHERE part IS NOT NULL
        )
        SELECT ROW(owner, _cells_beside(grid, owner), CASE WHEN keeps_line THEN coalesce(
            array_agg(ROW(_last_id(), a, b)::_segment)
                FILTER (WHERE keeps_line AND is_near AND a <> b),
            '{}') END)::_wall
        FROM assigned WHERE owner IS NOT NULL
        GROUP BY owner ORDER BY min(n) FILTER (WHERE edge IS NOT NULL)
    );
END $$;

-- Walls as a list of seven numbers a segment, its edge and its ends, which is far more compact as
-- text than rows are. An edge whose line has no length there has NaN for its ends.
CREATE OR REPLACE FUNCTION hexdb._flat_walls(walls hexdb._wall[]) RETURNS float8[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
    SELECT ARRAY(
        SELECT coalesce(number, 'NaN') FROM (
            SELECT unnest(ARRAY[w.edge, (s.a).x, (s.a).y, (s.a).z, (s.b).x, (s.b).y, (s.b).z])
            FROM unnest(walls) w LEFT JOIN unnest(w.segments) s ON true
            WHERE w.segments IS NOT NULL) AS numbers (number))
$$;

CREATE OR REPLACE FUNCTION hexdb._unflat_walls(flat float8[])
RETURNS TABLE (edge bigint, segments hexdb._segment[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
    SELECT flat[n]::bigint, coalesce(array_agg(ROW(
        NULL, ROW(flat[n + 1], flat[n + 2], flat[n + 3]), ROW(flat[n + 4], flat[n + 5], flat[n + 6])
    )::_segment) FILTER (WHERE flat[n + 1] <> 'NaN'), '{}')
    FROM generate_series(1, cardinality(flat), 7) AS n GROUP BY 1
$$;

-- The edges to open so that one can pass a wall that is within half a spacing of one of a
-- geometry's points, or that one of its short lines crosses. One is enough, unless the wall winds
-- to and fro.
CREATE OR REPLACE FUNCTION hexdb._edges_through_walls(
    map text, geom geometry, profile text, scenario text
) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    grid CONSTANT grid := grid_of(map);
    is_plane CONSTANT boolean := grid.shape = 'plane';
BEGIN
    RETURN ARRAY(
        SELECT near.part
        FROM ST_Dump(geom) d,
        _vector_of(grid, _in_grid_point(grid, ST_StartPoint(d.geom))) AS first,
        _vector_of(grid, _in_grid_point(grid,
            coalesce(ST_EndPoint(d.geom), ST_StartPoint(d.geom)))) AS last,
        _point_between(is_plane, first, CASE
            WHEN _distance_m(grid, first, last) <= 1.5 * _spacing_m(grid) THEN last END,
            0.5) AS point,
        _to_geometry(grid, point) AS given, cell_at(map, given) AS cell, LATERAL (
            SELECT e.part, bool_or(line.crossings <> 1) OVER () AS is_winding,
                   min(line.spacings) OVER () AS nearest, bool_or(line.is_met) OVER () AS is_met,
                   rank() OVER (ORDER BY e.part <> edge_at(map, given), line.spacings, e.part)
            FROM _effects_near(cell || _cell_cells(grid, cell)) e,
            _edge_cells(grid, e.part) AS ends, _part_point(grid, ends[1]) AS p,
            _part_point(grid, ends[2]) AS q, LATERAL (
                SELECT min(_distance_m(grid, point, _nearest_point(is_plane, point, s.a, s.b)))
                           / _spacing_m(grid) AS spacings,
                       count(*) FILTER (WHERE _crosses(is_plane, p, q, s.a, s.b)) AS crossings,
                       bool_or(_crosses(is_plane, first, last, s.a, s.b)) AS is_met
                FROM unnest(e.segments) s
            ) line
            WHERE e.map = map AND line.spacings <= 0.75
              AND (e.profile IN ('', profile) AND e.scenario IN ('', scenario)) IS NOT FALSE
        ) near
        WHERE cell IS NOT NULL AND (near.rank = 1 OR near.is_winding)
          AND (near.is_met OR ST_Dimension(d.geom) = 0 AND near.nearest <= 0.5)
    );
END $$;
