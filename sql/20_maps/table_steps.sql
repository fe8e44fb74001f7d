-- The steps between cells, as the rows of a map of tables give them.

-- A query with a row for each edge between two stored cells, in each direction. `more` is further
-- columns, each after a comma, which may read edge, from_cell and to_cell.
CREATE OR REPLACE FUNCTION hexdb._stored_steps_sql(map text, more text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format($query$
        SELECT edge.id AS edge, from_cell.id AS cell, to_cell.id AS neighbor, edge.distance_m %2$s
        FROM hexdb.edges edge
        CROSS JOIN LATERAL (VALUES (edge.cell_a, edge.cell_b), (edge.cell_b, edge.cell_a))
            way (a, b)
        JOIN hexdb.cells from_cell ON from_cell.map = %1$L AND from_cell.id = way.a
        JOIN hexdb.cells to_cell ON to_cell.map = %1$L AND to_cell.id = way.b
        WHERE edge.map = %1$L
    $query$, map, more)
$$;

-- The joins that give rows `s` of edge, cell and neighbor their edge, from_cell and to_cell. With
-- OR for the CASE, the planner would expect one row, and look each cell up by its index.
CREATE OR REPLACE FUNCTION hexdb._step_parts_sql(map text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format($query$
        JOIN hexdb.edges edge ON edge.map = %1$L AND edge.id = s.edge
            AND CASE s.cell WHEN edge.cell_a THEN s.neighbor = edge.cell_b
                            WHEN edge.cell_b THEN s.neighbor = edge.cell_a END
        JOIN hexdb.cells from_cell ON from_cell.map = %1$L AND from_cell.id = s.cell
        JOIN hexdb.cells to_cell ON to_cell.map = %1$L AND to_cell.id = s.neighbor
    $query$, map)
$$;

CREATE OR REPLACE FUNCTION hexdb._stored_steps(map text)
RETURNS TABLE (edge bigint, cell bigint, neighbor bigint, distance_m float8)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1000000 SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY EXECUTE _stored_steps_sql(map, '');
END $$;
