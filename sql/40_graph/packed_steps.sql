-- The steps of a packed map, as rows for a profile's expressions to read.

-- As _steps_sql, of the blocks in the array that `blocks_sql` gives, or if that is NULL of all.
-- Whatever is stored is fetched as one array for each block.
CREATE OR REPLACE FUNCTION hexdb._packed_steps_sql(
    p hexdb.profiles, layer_times jsonb, blocks_sql text
) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    arrays text;
    columns text;
BEGIN
    SELECT string_agg(DISTINCT ', ' || source.array_sql || format(' AS %I', source.name), ''),
        string_agg(format(', %s AS %I', CASE
            WHEN c.alias = 'step' THEN _bearing_sql(p.map)
            WHEN c.input IN ('edges.by_land', 'edges.by_water') THEN format(
                'hexdb._is_%s_side(a.%I[(s.step + 5) / 6], (s.step - 1) %% 6 + 1)',
                substr(c.name, 4), source.name)
            WHEN source.array_sql IS NOT NULL THEN format('a.%I[%s]', source.name, part.place_sql)
            WHEN c.name = 'id' THEN part.id_sql
            WHEN c.name = 'map' THEN format('%L::text', p.map)
            WHEN c.input = 'edges.distance_m' THEN 's.distance_m'
            ELSE format('%I.%I', c.alias, c.name) END, c.alias || '.' || c.name), '')
    INTO arrays, columns
    FROM _named_columns(p.cost_sql || ' ' || p.passable_sql)
    JOIN _step_columns(p.map) c USING (alias, name)
    LEFT JOIN (VALUES
        ('edge', 's.edge', 's.step', 'hexdb._step_edges(b)'),
        ('from_cell', 's.cell', '(s.step + 5) / 6', '(b).ids'),
        ('to_cell', 's.neighbor', 'a.neighbors[s.step]', '(b).ids')
    ) part (alias, id_sql, place_sql, ids_sql) USING (alias),
    LATERAL (SELECT c.input AS name, CASE
        WHEN c.input = 'layers.' || c.name THEN format(
            'hexdb._values_of(%L, %L, %s, %s)', p.map, c.name,
            coalesce(_layer_time_sql(layer_times, c.name),
                     format('(SELECT hexdb._latest_time(%L, %L))', p.map, c.name)),
            part.ids_sql)
        WHEN c.input IN ('edges.by_land', 'edges.by_water') THEN format(
            'ARRAY(SELECT flags FROM hexdb._packed_cells(%L, (b).ids[:(b).size]))', p.map)
        WHEN c.input IN ('cells.is_border', 'cells.elevation_m', 'cells.elevation_min_m',
                         'cells.elevation_max_m', 'cells.land_fraction') THEN format(
            'ARRAY(SELECT %I FROM hexdb._packed_cells(%L, (b).ids))', c.name, p.map)
    END AS array_sql) source;

    RETURN format($query$
        SELECT s.edge, s.cell, s.neighbor, s.distance_m %1$s
        FROM (SELECT g, hexdb._read_block(g, block) AS b
              FROM (SELECT hexdb._bare_graph(%3$L) AS g OFFSET 0) graph,
                  unnest(coalesce(%5$s, hexdb._block_ids(g))) block OFFSET 0) blocks,
            LATERAL (SELECT g, (b).neighbors %2$s OFFSET 0) a,
            hexdb._block_steps(a.g, b) s,
            hexdb._edge_shape(%4$L, s.edge) edge,
            hexdb._cell_shape(%4$L, s.cell) from_cell, hexdb._cell_shape(%4$L, s.neighbor) to_cell
    $query$, columns, arrays, p.map, grid_of(p.map), blocks_sql);
END $$;

-- The edge that each step of a block crosses, or NULL.
CREATE OR REPLACE FUNCTION hexdb._step_edges(b hexdb._block) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(SELECT b.ids[code >> 3] + (code & 7) FROM unnest(b.edges) code);
END $$;

-- The blocks with a step across any of some edges.
CREATE OR REPLACE FUNCTION hexdb._blocks_beside(map text, edges bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT _block_of(cell)
        FROM unnest(edges) edge, unnest(edge_cells(grid, edge)) cell);
END $$;
