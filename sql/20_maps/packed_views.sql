-- A packed map's parts as whole rows, for its views and its tiles.

-- The parts of one kind that some cells have, in order.
CREATE OR REPLACE FUNCTION hexdb._parts_of(grid hexdb.grid, kind text, cells bigint[])
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT unnest(CASE kind WHEN 'cell' THEN ARRAY[cell]
                               ELSE _related(grid, cell, 'cell', kind) END)
        FROM unnest(cells) cell ORDER BY 1);
END $$;

-- For views: a block's cells, or the parts whose lowest stored cell is among those.
CREATE OR REPLACE FUNCTION hexdb._block_parts(map text, kind text, block bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    cells CONSTANT bigint[] := (
        SELECT s.ids[:s.size] FROM maps m JOIN graph_blocks s USING (build)
        WHERE m.name = map AND s.block = $3);
BEGIN
    IF kind = 'cell' THEN
        RETURN cells;
    END IF;
    RETURN ARRAY(
        WITH pair AS (
            SELECT part, cell
            FROM unnest(_parts_of(grid, kind, cells)) part, unnest(_related(grid, part, kind, 'cell')) cell
        )
        SELECT part FROM pair GROUP BY part
        HAVING NOT array_agg(cell) && (SELECT _stored(map, ARRAY(
            SELECT DISTINCT cell FROM pair WHERE cell < _block_start(block) ORDER BY 1)))
        ORDER BY part);
END $$;

-- No condition on a view reaches the blocks, so each query of it reads them all.
CREATE OR REPLACE FUNCTION hexdb._blocks_to_view(map text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_cells CONSTANT integer := 1000000;
    stored CONSTANT maps := _map(map);
BEGIN
    IF stored.cell_count > most_cells THEN
        RAISE 'The packed map % has % cells, and its views show at most %.',
            quote_literal(map), stored.cell_count, most_cells USING
            ERRCODE = 'program_limit_exceeded',
            HINT = format('Ask hexdb.cells_touching and hexdb.layer_value, or copy a region of it: '
                          'hexdb copy %s NAME --region W,S,E,N --storage tables.', map);
    END IF;
    RETURN QUERY SELECT s.block FROM graph_blocks s WHERE s.build = stored.build ORDER BY 1;
END $$;

-- A query for parts, with the columns of their table and the latest values of some layers.
-- `batches_sql` is a query whose rows are each an array of their IDs.
CREATE OR REPLACE FUNCTION hexdb._packed_parts_sql(
    map text, kind text, layers text[], batches_sql text
) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT format(
        'SELECT %s, shape.geom %s '
        'FROM (%s OFFSET 0) batch (ids), LATERAL (SELECT %s OFFSET 0) layers, '
        'hexdb._packed_%5$ss(%6$L, batch.ids) WITH ORDINALITY part, '
        'hexdb._%5$s_shape(hexdb.grid_of(%6$L), part.id) shape WHERE part.id IS NOT NULL',
        array_to_string(_view_columns(kind), ', '),
        string_agg(format(', layers.layer_%s[part.ordinality] AS %I', place, name), ''),
        batches_sql,
        string_agg(format(
            'hexdb._values_of(%1$L, %2$L, hexdb._latest_time(%1$L, %2$L), batch.ids) AS layer_%3$s',
            map, name, place), ', '),
        kind, map)
    FROM unnest(layers) WITH ORDINALITY AS l (name, place)
$$;
