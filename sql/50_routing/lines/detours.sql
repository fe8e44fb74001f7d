-- Where cells are much skewed, the arc between two neighbors' centers can pass through a third
-- cell. If that cell is closed, a line is drawn by way of the middle of the side between the two.

-- Which of some steps need that, by subscript, and the point to pass.
CREATE OR REPLACE FUNCTION hexdb._detours(
    g hexdb._graph, grid hexdb.grid, tails bigint[], heads bigint[]
) RETURNS TABLE (number integer, point hexdb._vector)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1 SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    samples CONSTANT integer := 32;
BEGIN
    IF NOT _is_skewed(grid.shape) THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH closed AS MATERIALIZED (
        SELECT s.cell, s.neighbor FROM _steps_from(g, tails || heads) s WHERE s.cost IS NULL
    ), beside AS MATERIALIZED (
        SELECT s.n, s.tail, s.head, array_agg(c.neighbor) AS closed_cells
        FROM unnest(tails, heads) WITH ORDINALITY AS s (tail, head, n)
        CROSS JOIN unnest(ARRAY[s.tail, s.head]) AS cell JOIN closed c USING (cell)
        WHERE c.neighbor NOT IN (s.tail, s.head)
        GROUP BY s.n, s.tail, s.head
    )
    SELECT n::integer, _part_point(grid, edge)
    FROM beside, _joining_edge(grid, tail, head) AS edge, _part_point(grid, tail) AS a,
        _part_point(grid, head) AS b
    WHERE edge IS NOT NULL AND EXISTS (
        SELECT FROM generate_series(1, samples - 1) AS i
        WHERE _part_under(grid, 'cell', _point_between(false, a, b, i::float8 / samples))
            = ANY (closed_cells))
    ORDER BY n;
END $$;

CREATE OR REPLACE FUNCTION hexdb._is_skewed(shape text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT shape IN ('octahedron', 'tetrahedron') $$;

-- A line's points with any detours put in. `centers` has the cell of each point that is a center.
CREATE OR REPLACE FUNCTION hexdb._with_detours(
    g hexdb._graph, grid hexdb.grid, points geometry[], centers bigint[]
) RETURNS geometry[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    detour record;
BEGIN
    FOR detour IN
        SELECT * FROM _detours(g, grid, trim_array(centers, 1), centers[2:]) ORDER BY number DESC
    LOOP
        points := points[:detour.number] || _to_geometry(grid, detour.point)
            || points[detour.number + 1:];
    END LOOP;
    RETURN points;
END $$;
