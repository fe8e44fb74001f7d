-- The steps of whole blocks, as rows for a profile's expressions to read.

-- A query with a row for each step of the blocks in the array that `blocks_sql` gives. It has the
-- step's number, its length between the packed centers, and the columns of _edge_steps_sql. Layers,
-- bearings and a packed map's terrain come as one array for each block.
CREATE OR REPLACE FUNCTION hexdb._block_steps_sql(
    p hexdb.profiles, layer_times jsonb, blocks_sql text
) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_packed CONSTANT boolean := _is_packed(p.map);
    arrays text;
    elements text;
    columns text;
BEGIN
    IF is_packed THEN
        PERFORM _refuse_added_columns(p);
    END IF;
    SELECT string_agg(DISTINCT ', ' || source.array_sql || format(' AS %I', c.input), ''),
        string_agg(format(', %s AS %I', CASE
            WHEN c.input IN ('edges.by_land', 'edges.by_water') THEN format(
                'hexdb._is_%s_side(a.%I[(s.step + 5) / 6], (s.step - 1) %% 6 + 1)',
                substr(c.name, 4), c.input)
            ELSE format('a.%I[%s]', c.input, part.place_sql) END, c.alias || '.' || c.name), ''
        ) FILTER (WHERE source.array_sql IS NOT NULL),
        string_agg(format(', %s AS %I', CASE
            WHEN NOT is_packed THEN format('%I.%I', c.alias, c.name)
            WHEN c.name = 'id' THEN part.id_sql
            WHEN c.name = 'map' THEN format('%L::text', p.map)
            WHEN c.input = 'edges.distance_m' THEN 's.distance_m'
            ELSE format('%I.%I', c.alias, c.name) END, c.alias || '.' || c.name), ''
        ) FILTER (WHERE source.array_sql IS NULL)
    INTO arrays, elements, columns
    FROM _named_columns(p.cost_sql || ' ' || p.passable_sql)
    JOIN _step_columns(p.map) c USING (alias, name)
    JOIN (VALUES
        ('step', NULL, 's.step', NULL),
        ('edge', 's.edge', 's.step', 'hexdb._step_edges(b)'),
        ('from_cell', 's.cell', '(s.step + 5) / 6', '(b).ids'),
        ('to_cell', 's.neighbor', 'a.neighbors[s.step]', '(b).ids')
    ) part (alias, id_sql, place_sql, ids_sql) USING (alias),
    LATERAL (SELECT CASE
        WHEN c.alias = 'step' THEN 'hexdb._step_bearings((g).is_plane, b)'
        WHEN c.input = 'layers.' || c.name THEN format(
            'hexdb._values_of(%L, %L, %s, %s)', p.map, c.name,
            coalesce(_layer_time_sql(layer_times, c.name),
                     format('(SELECT hexdb._latest_time(%L, %L))', p.map, c.name)),
            part.ids_sql)
        WHEN NOT is_packed THEN NULL
        WHEN c.input IN ('edges.by_land', 'edges.by_water') THEN format(
            'ARRAY(SELECT flags FROM hexdb._packed_cells(%L, (b).ids[:(b).size]))', p.map)
        WHEN c.input IN ('cells.is_border', 'cells.elevation_m', 'cells.elevation_min_m',
                         'cells.elevation_max_m', 'cells.land_fraction') THEN format(
            'ARRAY(SELECT %I FROM hexdb._packed_cells(%L, (b).ids))', c.name, p.map)
    END AS array_sql) source;

    RETURN format($query$
        SELECT s.* %1$s
        FROM (SELECT s.step, s.edge, s.cell, s.neighbor, s.distance_m %2$s
              FROM (SELECT g, hexdb._read_block(g, block) AS b
                    FROM (SELECT hexdb._bare_graph(%4$L) AS g OFFSET 0) graph,
                        unnest(%5$s) block OFFSET 0) blocks,
                  LATERAL (SELECT g, (b).neighbors %3$s OFFSET 0) a,
                  hexdb._block_steps(a.g, b) s
              OFFSET 0) s
    $query$, columns, elements, arrays, p.map, blocks_sql) || CASE WHEN is_packed THEN format($query$,
        hexdb._edge_shape(%1$L, s.edge) edge,
        hexdb._cell_shape(%1$L, s.cell) from_cell, hexdb._cell_shape(%1$L, s.neighbor) to_cell
    $query$, grid_of(p.map)) ELSE _step_parts_sql(p.map) END;
END $$;

CREATE OR REPLACE FUNCTION hexdb._refuse_added_columns(p hexdb.profiles) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    added CONSTANT text := (
        SELECT min(input) FROM unnest('{cell, edge}'::text[]) kind, _added_columns(kind),
            format('%ss.%s', kind, name) input
        WHERE input = ANY (p.inputs));
BEGIN
    IF added IS NOT NULL THEN
        RAISE 'Profile % reads the column %, and the packed map % has no rows there.',
            quote_literal(p.name), added, quote_literal(p.map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Keep those values in a layer, or store the map as tables.';
    END IF;
END $$;

-- The direction of each step of a block, or NULL.
CREATE OR REPLACE FUNCTION hexdb._step_bearings(is_plane boolean, b hexdb._block) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    points CONSTANT _vector[] := _points_in(b.xyz);
    bearings float8[] := array_fill(NULL::float8, ARRAY[6 * b.size]);
BEGIN
    FOR step IN 1 .. 6 * b.size LOOP
        CONTINUE WHEN b.neighbors[step] = 0;
        bearings[step] := _bearing_between(is_plane, points[(step + 5) / 6], points[b.neighbors[step]]);
    END LOOP;
    RETURN bearings;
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
