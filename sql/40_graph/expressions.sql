-- A profile's two expressions, from what the user wrote to a query that evaluates them.
--
-- `to_cell.landcover` is rewritten as one column, "to_cell.landcover". That lets PostgreSQL check
-- the expression as a generated column's, and what is kept and run is PostgreSQL's own rendering
-- of what it checked, with every name qualified.

-- The length of the block comment that a text starts with. Such comments nest.
CREATE OR REPLACE FUNCTION hexdb._comment_length(code text) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    depth integer := 0;
    at integer := -1;
BEGIN
    LOOP
        at := regexp_instr(code, '/\*|\*/', at + 2);
        IF at = 0 THEN
            RETURN length(code);
        END IF;
        depth := depth + CASE substr(code, at, 1) WHEN '/' THEN 1 ELSE -1 END;
        EXIT WHEN depth = 0;
    END LOOP;
    RETURN at + 1;
END $$;

-- Each alias.column as one quoted name, except in strings and comments.
CREATE OR REPLACE FUNCTION hexdb._flatten_names(expression text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    pattern CONSTANT text := $pattern$(?ix)(
        (?: \m(edge|from_cell|to_cell) | "(edge|from_cell|to_cell)" ) \s*\.\s* (?: (\w+) | "([^"]+)" )
        | \m(step) \s*\.\s* bearing\M (?!\s*\()         # and not a function in a schema named step
        | '[^']*' | \me'(?:[^'\\]|\\.|'')*' | "[^"]*" | --[^\n\r]*
        | /\* | (?<![\w$]) \$\w*\$                      # these only open what is to be skipped
    )$pattern$;
    rest text := expression;
    flat text := '';
    at integer;
    token text[];
    size integer;
BEGIN
    LOOP
        at := regexp_instr(rest, pattern);
        EXIT WHEN at = 0;
        flat := flat || left(rest, at - 1);
        rest := substr(rest, at);
        token := regexp_match(rest, pattern);
        size := CASE left(rest, 1)
            WHEN '/' THEN _comment_length(rest)
            WHEN '$' THEN strpos(substr(rest, length(token[1]) + 1), token[1])
                + 2 * length(token[1]) - 1
            ELSE length(token[1])
        END;
        flat := flat || coalesce(
            quote_ident(coalesce(lower(token[2]), token[3]) || '.'
                        || coalesce(lower(token[4]), token[5])),
            CASE WHEN token[6] IS NOT NULL THEN '"step.bearing"' END,
            left(rest, size)
        );
        rest := substr(rest, size + 1);
    END LOOP;
    RETURN flat || rest;
END $$;

-- The columns that compiled expressions name, outside their strings.
CREATE OR REPLACE FUNCTION hexdb._named_columns(compiled text)
RETURNS TABLE (alias text, name text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT DISTINCT parts[1], parts[2]
    FROM pg_catalog.regexp_matches(
        compiled, '"(edge|from_cell|to_cell|step)\.([^"]+)"|"[^"]*"|''[^'']*''', 'g') parts
    WHERE parts[1] IS NOT NULL
$$;

-- The columns that they may name.
CREATE OR REPLACE FUNCTION hexdb._step_columns(map text)
RETURNS TABLE (alias text, name text, type text, input text)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    (SELECT part.alias, c.name, c.type, c.origin || '.' || c.name
     FROM (VALUES ('edge', 'edge'), ('from_cell', 'cell'), ('to_cell', 'cell')) part (alias, kind),
     LATERAL (
         SELECT a.attnum, a.attname::text, format_type(a.atttypid, a.atttypmod), part.kind || 's'
         FROM pg_attribute a
         WHERE a.attrelid = format('hexdb.%ss', part.kind)::regclass
           AND a.attnum > 0 AND NOT a.attisdropped
         UNION ALL
         SELECT NULL, l.name, 'double precision', 'layers' FROM hexdb.layers l
         WHERE (l.map, l.kind) = (_step_columns.map, part.kind)
     ) c (number, name, type, origin)
     ORDER BY part.alias, c.number, c.name)
    UNION ALL
    VALUES ('step', 'bearing', 'double precision', 'cells.center')
$$;

CREATE OR REPLACE FUNCTION hexdb._compile(
    map text, argument text, expression text, type text, user_path text
) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
DECLARE
    own_path CONSTANT text := current_setting('search_path');
    scratch CONSTANT text := format('hexdb.%I', '_expression_' || pg_backend_pid());
    flat CONSTANT text := coalesce(hexdb._flatten_names(expression), '');
    trial refcursor;
    compiled text;
    is_parsed boolean := false;
BEGIN
    EXECUTE format('CREATE TABLE %s (%s)', scratch, (
        SELECT string_agg(format('%I %s', c.alias || '.' || c.name, c.type), ', ')
        FROM hexdb._step_columns(map) c));
    BEGIN
        PERFORM set_config('search_path',
                           concat_ws(', ', nullif(nullif(user_path, ''), '""'), own_path), true);
        -- A cursor refuses several statements before it runs any. Text that closes its own
        -- bracket cannot be valid both here and in the ALTER TABLE.
        OPEN trial FOR EXECUTE format(
            E'SELECT FROM %s WHERE CASE WHEN false THEN (%s\n) IS NULL END', scratch, flat);
        CLOSE trial;
        is_parsed := true;
        EXECUTE format(E'ALTER TABLE %s ADD result %s GENERATED ALWAYS AS (%s\n) STORED',
                       scratch, type, flat);
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported
                OR data_exception OR invalid_schema_name THEN
        RAISE 'The % expression % cannot be used: %.', argument, quote_nullable(expression),
            CASE WHEN SQLSTATE = '42P11' THEN 'it is several statements'
                 WHEN SQLSTATE = '42804' AND is_parsed THEN 'its type is not ' || type
                 WHEN SQLSTATE = '42P17' AND is_parsed THEN 'it is not immutable'
                 WHEN SQLSTATE = '0A000' AND is_parsed THEN 'it has a subquery'
                 ELSE SQLERRM
            END USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Write one immutable expression with no subquery, over ' || (
                SELECT string_agg(format('%s.{%s}', part.alias, part.names), ' and ')
                FROM (SELECT replace(c.alias, 'to_cell', 'from_cell or to_cell') AS alias,
                             string_agg(c.name, ', ') AS names
                      FROM hexdb._step_columns(map) c
                      WHERE c.alias <> 'from_cell' GROUP BY 1 ORDER BY 1) part) || '.';
    END;
    PERFORM set_config('search_path', 'pg_catalog, pg_temp', true);
    SELECT pg_get_expr(d.adbin, d.adrelid) INTO STRICT compiled
    FROM pg_attrdef d WHERE d.adrelid = scratch::regclass;
    EXECUTE format('DROP TABLE %s', scratch);
    RETURN compiled;
END $$;

-- What a profile's costs depend on, as cells.<column>, edges.<column> and layers.<layer>.
CREATE OR REPLACE FUNCTION hexdb._inputs(map text, compiled text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ARRAY(
        SELECT unnest('{cells.id,edges.id,edges.cell_a,edges.cell_b}'::text[])
        UNION
        SELECT c.input
        FROM hexdb._named_columns(compiled) JOIN hexdb._step_columns(map) c USING (alias, name)
        ORDER BY 1)
$$;

-- As hexdb.neighbors gives it: at the first center, and from a pole due north or south.
CREATE OR REPLACE FUNCTION hexdb._bearing(grid hexdb.grid, here point, there point)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _bearing_between(grid.shape = 'plane', _from_coordinates(grid, here[0], here[1]),
                            _from_coordinates(grid, there[0], there[1]));
END $$;

-- NULL unless a time is given for the layer.
CREATE OR REPLACE FUNCTION hexdb._layer_time_sql(layer_times jsonb, layer text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format('(%L::timestamp AT TIME ZONE ''UTC'')', layer_times ->> layer)
    WHERE layer_times ? layer
$$;

-- A query with a row for each direction of at least the edges in the array $1, and the columns that
-- the profile names. Each layer is read at its time in `layer_times`, or else at its latest.
CREATE OR REPLACE FUNCTION hexdb._edge_steps_sql(p hexdb.profiles, layer_times jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF hexdb._is_packed(p.map) THEN
        RETURN hexdb._block_steps_sql(p, layer_times, format('hexdb._blocks_beside(%L, $1)', p.map));
    END IF;
    RETURN hexdb._stored_steps_sql(p.map, (
        SELECT string_agg(format(', %s AS %I',
            CASE WHEN c.alias = 'step'
                 THEN format('hexdb._bearing(%L, from_cell.center::point, to_cell.center::point)',
                             hexdb.grid_of(p.map))
                 WHEN (c.alias, c.name) IN (SELECT s.alias, s.name FROM hexdb._step_columns(p.map) s
                                            WHERE s.input = 'layers.' || s.name)
                 THEN hexdb._layer_value_sql(
                     p.map, c.name, c.alias || '.id', hexdb._layer_time_sql(layer_times, c.name))
                 ELSE format('%I.%I', c.alias, c.name) END,
            c.alias || '.' || c.name), '')
        FROM hexdb._named_columns(p.cost_sql || ' ' || p.passable_sql) c
    ));
END $$;

CREATE OR REPLACE FUNCTION hexdb._checked_cost(
    profile text, edge bigint, cell bigint, cost double precision
) RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF cost < 0 OR cost = 'NaN' THEN
        RAISE 'Profile % gives the cost % to edge %, from cell %.',
            quote_literal(profile), cost, edge, cell USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'A cost must be 0 or more, or NULL to close the step. '
                   'greatest(..., 0) puts a floor under it.';
    END IF;
    RETURN cost;
END $$;

-- The rows that cost_blocks should hold for a profile, from the tables as they are now: those of
-- some blocks, by default all.
CREATE OR REPLACE FUNCTION hexdb._computed_costs(
    p hexdb.profiles, layer_times jsonb, blocks bigint[] DEFAULT NULL
) RETURNS TABLE (block bigint, min_rate double precision, costs double precision[])
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET jit = off SET cursor_tuple_fraction = 1 AS $$
DECLARE
    g hexdb._graph := hexdb._bare_graph(p.map);
    narrows CONSTANT bigint[] := hexdb._narrow_edges(p, g.build, blocks);
    by_medium CONSTANT text := format('"edge.by_%s"', p.medium);
    passable_sql CONSTANT text := CASE narrows WHEN '{}' THEN p.passable_sql ELSE replace(
        p.passable_sql, by_medium, format('(%s OR edge IN (SELECT unnest($3)))', by_medium)) END;
    steps integer[];
    prices double precision[];
BEGIN
    FOR block, steps, prices, min_rate IN EXECUTE format($query$
        SELECT hexdb._block_of(cell), array_agg(step),
               array_agg(CASE WHEN cost >= 0 AND cost <> 'NaN' THEN cost
                              ELSE hexdb._checked_cost($1, edge, cell, cost) END),
               min(cost / distance_m)
        FROM (SELECT step, edge, cell, distance_m, CASE WHEN %s THEN (%s)::float8 END AS cost
              FROM (%s) step OFFSET 0) step
        WHERE cost <> 'Infinity'
        GROUP BY 1 ORDER BY 1
    $query$, passable_sql, p.cost_sql, hexdb._block_steps_sql(p, layer_times, '$2'))
    USING p.name, coalesce(blocks, hexdb._block_ids(g)), narrows  -- the planner counts the blocks
    LOOP
        costs := array_fill(
            'Infinity'::float8, ARRAY[6 * cardinality(hexdb._block_cell_ids(g, block))]);
        FOR n IN 1 .. cardinality(steps) LOOP
            costs[steps[n]] := prices[n];
        END LOOP;
        IF narrows <> '{}' THEN
            costs := hexdb._narrows_last(p, g.build, block, costs);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;
