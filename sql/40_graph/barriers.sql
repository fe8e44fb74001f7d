-- What stands in a search's way over the ground: the segments of walls and of blocked cells, and the
-- ways and roads that they cut. walls.sql makes the segments.

-- Whether the short way from p to q crosses that from a to b: each has an end on either side of
-- the other. A point on a line counts as to its right, so nothing slips through a shared vertex.
CREATE OR REPLACE FUNCTION hexdb._crosses(
    is_plane boolean, p hexdb._vector, q hexdb._vector, a hexdb._vector, b hexdb._vector
) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    up CONSTANT _vector := CASE WHEN is_plane THEN '(0, 0, 1)' ELSE a END;
    left_of _vector := _cross_product(up, _plus(b, a, -1));
BEGIN
    IF (_dot(left_of, _plus(p, a, -1)) > 0) = (_dot(left_of, _plus(q, a, -1)) > 0) THEN
        RETURN false;
    END IF;
    left_of := _cross_product(CASE WHEN is_plane THEN up ELSE p END, _plus(q, p, -1));
    RETURN (_dot(left_of, _plus(a, p, -1)) > 0) <> (_dot(left_of, _plus(b, p, -1)) > 0);
END $$;

-- The effects of walls and blocks that may reach into some cells, on any map.
CREATE OR REPLACE FUNCTION hexdb._effects_near(cells bigint[]) RETURNS SETOF hexdb.mark_effects
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.mark_effects e WHERE e.cells && $1 AND e.cells IS NOT NULL OFFSET 0
$$;

-- A quick test, which may say yes where _barriers gives none.
CREATE OR REPLACE FUNCTION hexdb._has_barriers(g hexdb._graph, near bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN g.avoided_walls IS NOT NULL OR EXISTS (
        SELECT FROM _effects_near(near) e
        WHERE e.map = g.map AND e.profile IN ('', g.profile)
          AND e.scenario = ANY (g.scenarios || ''::text));
END $$;

CREATE OR REPLACE FUNCTION hexdb._sides_of(grid hexdb.grid, part bigint, wall bigint)
RETURNS hexdb._segment[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    corners CONSTANT _vector[] := ARRAY(SELECT _part_point(grid, corner) FROM unnest(
        CASE _kind(part) WHEN 'cell' THEN _cell_corners(grid, part)
                         ELSE _edge_corners(grid, part) END
    ) AS corner);
    count CONSTANT integer := cardinality(corners);
BEGIN
    RETURN ARRAY(SELECT ROW(wall, corners[n], corners[n % count + 1])::_segment
                 FROM generate_series(1, CASE count WHEN 2 THEN 1 ELSE count END) n);
END $$;

-- What stands in the six triangles round each of some cells, and so all that stands in the cell.
-- `only_simple` leaves out what is slow to read: sides, and lines of very many vertices.
CREATE OR REPLACE FUNCTION hexdb._barriers(
    g hexdb._graph, near bigint[], only_simple boolean DEFAULT false
) RETURNS TABLE (
    cell bigint, part bigint, wall bigint, is_permanent boolean, a hexdb._vector, b hexdb._vector
)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NOT g.has_marks OR near = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH standing AS MATERIALIZED (
        SELECT e.part, e.cells,
               e.scenario = '' OR starts_with(e.scenario, 'unless:') AS is_permanent,
               (SELECT max(d.door) FROM _effects(g, e.part, e.part) d) AS door,
               e.segments || CASE WHEN NOT only_simple
                   THEN _sides_of((SELECT grid_of(g.map)), e.part, e.closed_sides) END AS segments
        FROM _effects_near(near) e
        WHERE e.map = g.map AND e.profile IN ('', g.profile)
          AND e.scenario = ANY (g.scenarios || ''::text)
        UNION ALL
        SELECT w.edge, w.cells, false, NULL,
               coalesce(w.segments, _sides_of((SELECT grid_of(g.map)), w.edge, _last_id()))
        FROM unnest(g.avoided_walls) w WHERE w.cells && near
    )
    SELECT beside, w.part, s.wall, w.is_permanent, s.a, s.b
    FROM standing w, unnest(w.segments) s, unnest(w.cells) AS beside
    WHERE (s.wall < w.door) IS NOT TRUE AND beside = ANY (near)
      AND NOT (only_simple AND cardinality(w.segments) > 1000);
END $$;

-- What some short ways meet, each in one cell: a barrier that it crosses, or that cell's own block.
CREATE OR REPLACE FUNCTION hexdb._barriers_met(
    g hexdb._graph, cells bigint[], starts hexdb._vector[], ends hexdb._vector[]
) RETURNS TABLE (way integer, wall bigint, is_permanent boolean, is_crossed boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_nestloop = off SET jit = off AS $$
DECLARE
    is_plane CONSTANT boolean := g.is_plane;
BEGIN
    -- The first test of _crosses, made on bare numbers, rules out nearly every pair far sooner.
    RETURN QUERY
    WITH barrier AS MATERIALIZED (
        SELECT w.*, (w.a).*, (left_of).x AS left_x, (left_of).y AS left_y, (left_of).z AS left_z
        FROM (SELECT *, _cross_product(CASE WHEN is_plane THEN '(0, 0, 1)' ELSE a END,
                                       _plus(b, a, -1)) AS left_of
              FROM _barriers(g, ARRAY(SELECT DISTINCT unnest(cells))) OFFSET 0) w
    )
    SELECT s.n::integer, w.wall, w.is_permanent,
           _crosses(is_plane, ROW(px, py, pz), ROW(qx, qy, qz), w.a, w.b)
    FROM unnest(cells, starts, ends) WITH ORDINALITY AS s (cell, px, py, pz, qx, qy, qz, n)
    JOIN barrier w USING (cell)
    WHERE w.part = cell
       OR (left_x * (px - x) + left_y * (py - y) + left_z * (pz - z) > 0)
       <> (left_x * (qx - x) + left_y * (qy - y) + left_z * (qz - z) > 0)
       AND _crosses(is_plane, ROW(px, py, pz), ROW(qx, qy, qz), w.a, w.b);
END $$;

-- The cells that the short way between two points passes, or passes close by.
CREATE OR REPLACE FUNCTION hexdb._cells_between(grid hexdb.grid, p hexdb._vector, q hexdb._vector)
RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT array_agg(DISTINCT _part_under(
        grid, 'cell', _point_between(grid.shape = 'plane', p, q, n / count)))
    FROM ceil(3 * _distance_m(grid, p, q) / _spacing_m(grid) + 1) AS count,
        generate_series(0, count::integer) AS n
$$;

-- Whether a wall near some cells stands between two points, which are three numbers each, or has a
-- vertex within `margin` spacings of the way, but for one that it turns round at either end. Blocked
-- cells do not count: a place may leave them.
CREATE OR REPLACE FUNCTION hexdb._crosses_wall(
    g hexdb._graph, cells bigint[], ends float8[], margin float8 DEFAULT 0.005
) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    p CONSTANT _vector := _xyz(ends, 1);
    q CONSTANT _vector := _xyz(ends, 2);
    room CONSTANT float8 := margin * (_map(g.map)).spacing_m / g.scale_m;
    across CONSTANT _vector :=
        _cross_product(CASE WHEN g.is_plane THEN '(0, 0, 1)' ELSE p END, _plus(q, p, -1));
    length CONSTANT float8 := nullif(sqrt(_dot(across, across)), 0);
    level CONSTANT float8 := _dot(across, p);
    near CONSTANT float8 := length * (room + 1e-9 * sqrt(_dot(p, p)));  -- with room for rounding
BEGIN
    RETURN EXISTS (
        SELECT FROM (
            SELECT DISTINCT w.a, w.b FROM _barriers(g, cells) w, LATERAL (
                SELECT _dot(across, w.a) - level AS a, _dot(across, w.b) - level AS b OFFSET 0) aside
            WHERE _kind(w.part) = 'edge'
              AND least(aside.a, aside.b) <= near AND greatest(aside.a, aside.b) >= -near) w
        WHERE _crosses(g.is_plane, p, q, w.a, w.b) OR EXISTS (
            SELECT FROM (VALUES (w.a), (w.b)) AS vertex (point)
            WHERE abs(_dot(across, _plus(point, p, -1))) < room * length
              AND abs(_nearest_share(point, p, q) - 0.5) < 0.5 - 6 * room / length));
END $$;

CREATE OR REPLACE FUNCTION hexdb._is_behind_wall(
    g hexdb._graph, grid hexdb.grid, p hexdb._vector, q hexdb._vector
) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT g.has_marks THEN
        RETURN false;
    END IF;
    RETURN _crosses_wall(g, _cells_between(grid, p, q), _numbers(p) || _numbers(q), 0);
END $$;

-- How far from a cell's center to its neighbor's the first wall stands, from 0 to 1. NULL if none.
CREATE OR REPLACE FUNCTION hexdb._wall_share(
    g hexdb._graph, cell bigint, edge bigint, neighbor bigint
) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid grid;
    p _vector;
    q _vector;
BEGIN
    IF NOT g.has_marks THEN
        RETURN NULL;
    END IF;
    grid := grid_of(g.map);
    p := _part_point(grid, cell);
    q := _part_point(grid, neighbor);
    RETURN (
        SELECT min(_dot(across, _plus(w.a, p, -1)) / _dot(across, _plus(q, p, -1)))
        FROM _barriers(g, ARRAY[cell]) w, _cross_product(
            _plus(w.b, w.a, -1), CASE WHEN g.is_plane THEN '(0, 0, 1)' ELSE w.a END) AS across
        WHERE w.part = edge AND _crosses(g.is_plane, p, q, w.a, w.b));
END $$;

-- Whether a wall closes a road that it crosses.
CREATE OR REPLACE FUNCTION hexdb._overrules(
    wall bigint, wall_is_permanent boolean, road bigint, road_is_permanent boolean
) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT wall > road OR road_is_permanent AND NOT wall_is_permanent
$$;

-- Which of some pieces, by subscript, are closed, and by which marks.
CREATE OR REPLACE FUNCTION hexdb._cuts(g hexdb._graph, pieces hexdb._piece[])
RETURNS TABLE (piece integer, road bigint, wall bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    IF NOT g.has_marks THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT numbers[w.way], roads[w.way], w.wall
    FROM (
        SELECT array_agg(n) AS numbers, array_agg(p.road) AS roads, array_agg(cell) AS cells,
               array_agg(p.is_permanent) AS are_permanent,
               array_agg((p.a).point) AS starts, array_agg((p.b).point) AS ends
        FROM (SELECT *, ordinality::integer AS n,
                     unnest(ARRAY[(a).cell, nullif((b).cell, (a).cell)]) AS cell
              FROM unnest(pieces) WITH ORDINALITY) p
        WHERE cell IS NOT NULL
    ) ways, _barriers_met(g, cells, starts, ends) w
    WHERE _overrules(w.wall, w.is_permanent, roads[w.way], are_permanent[w.way]);
END $$;

CREATE OR REPLACE FUNCTION hexdb._warn_of_cut_roads(
    map text, profile text, scenario text, walls bigint[]
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    g _graph := _bare_graph(map);
    count bigint := 0;
BEGIN
    g.has_marks := true;
    g.scenarios := ARRAY[coalesce(scenario, '')];
    FOR g.profile IN
        SELECT p.name FROM profiles p WHERE p.map = map AND p.name = coalesce(profile, p.name)
    LOOP
        CONTINUE WHEN _road_rate(g) IS NULL;
        count := count + (
            SELECT count(DISTINCT c.road)
            FROM _blocks_of(ARRAY(
                SELECT unnest(_cells_beside((SELECT grid_of(map)), m.part))
                FROM marks m WHERE m.id = ANY (walls))) AS block,
            _cuts(g, ARRAY(SELECT p FROM _roads_in(g, block) p)) c
            WHERE c.wall IN (SELECT unnest(walls)));
    END LOOP;
    IF count > 0 THEN
        RAISE WARNING 'This cuts %.', count || CASE count WHEN 1 THEN ' road' ELSE ' roads' END USING
            HINT = CASE WHEN scenario IS NULL
                THEN 'Of a road and a permanent wall or block, the later wins: add bridges afterward.'
                ELSE 'It does so only in searches that name its scenario.' END;
    END IF;
END $$;
