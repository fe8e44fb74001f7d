-- Searches from cell to cell.

CREATE OR REPLACE FUNCTION hexdb._open_lattice(map text, profile text, scenarios text[])
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT hexdb._graph := hexdb._open_graph(map, profile, scenarios);
BEGIN
    IF hexdb._road_rate(g) IS NOT NULL THEN
        RAISE WARNING 'Profile % has roads, which a search of the lattice does not use.',
            quote_literal(profile) USING
            HINT = 'travel, travel_matrix, cost_surface and isochrones do.';
    END IF;
    RETURN g;
END $$;

CREATE OR REPLACE FUNCTION hexdb._cost_limit(max_cost float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF max_cost < 0 OR max_cost = 'NaN' THEN
        RAISE 'max_cost cannot be %.', max_cost USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give 0 or more, in the units of the profile, or NULL for no limit.';
    END IF;
    RETURN coalesce(max_cost, 'Infinity');
END $$;

CREATE OR REPLACE FUNCTION hexdb.shortest_path(
    map text, from_cell bigint, to_cell bigint,
    profile text DEFAULT 'distance', scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.path_step
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    g hexdb._graph := hexdb._open_lattice(map, profile, scenarios);
BEGIN
    RETURN QUERY
    SELECT generate_series(1, cardinality(p.cells)), unnest(p.cells), unnest(p.edges || -1::bigint),
           unnest(p.costs || 0::float8), unnest(p.agg_costs)
    FROM hexdb._path(g, from_cell, to_cell) p;
END $$;

COMMENT ON FUNCTION hexdb.shortest_path IS
'The cheapest path between two cells, a row for each cell on it, as pgRouting gives them. '
'There are no rows if there is no way, or if either cell is NULL.';
COMMENT ON TYPE hexdb.path_step IS
'A cell on a path: seq counts from 1; edge and cost are those of the step to the next cell '
'(-1 and 0 at the end); agg_cost is the cost so far.';

CREATE OR REPLACE FUNCTION hexdb.reach(
    map text, sources bigint[], profile text DEFAULT 'distance',
    max_cost double precision DEFAULT NULL, reverse boolean DEFAULT false,
    scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.reached_cell
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    g hexdb._graph := hexdb._open_lattice(map, profile, scenarios);
BEGIN
    RETURN QUERY
    SELECT s.cell, s.cost, s.source, s.previous
    FROM hexdb._search(g, sources, NULL, hexdb._cost_limit(max_cost), NULL, "reverse") s;
END $$;

COMMENT ON FUNCTION hexdb.reach IS
'Every cell within max_cost of the nearest source, cheapest first. With reverse, costs are those '
'of going to the source rather than from it. NULL sources are passed over.';
COMMENT ON TYPE hexdb.reached_cell IS
'A cell, its cost, its nearest source, and its neighbor on the way back to that source '
'(NULL at a source).';

CREATE OR REPLACE FUNCTION hexdb.cost_matrix(
    map text, sources bigint[], targets bigint[], profile text DEFAULT 'distance',
    smooth boolean DEFAULT false, scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.matrix_entry
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g hexdb._graph := hexdb._open_lattice(map, profile, scenarios);
    source bigint;
BEGIN
    FOREACH source IN ARRAY coalesce(sources, '{}') LOOP
        RETURN QUERY
        WITH reached AS MATERIALIZED (
            SELECT s.cell, s.cost,
                   CASE WHEN smooth THEN hexdb._smooth_length(g, s.cells) ELSE s.length_m END
                       AS length_m
            FROM hexdb._search(g, ARRAY[source], coalesce(targets, '{}')) s
        )
        SELECT source, t.cell, r.cost, r.length_m
        FROM unnest(targets) WITH ORDINALITY t (cell, n) LEFT JOIN reached r USING (cell)
        ORDER BY t.n;
    END LOOP;
END $$;

COMMENT ON FUNCTION hexdb.cost_matrix IS
'The cost and length of the cheapest path from each source to each target, in the order given, by '
'one search a source. With smooth, length_m is that of the any-angle line between the centers.';
COMMENT ON TYPE hexdb.matrix_entry IS
'A source and a target, with cost and length_m NULL if there is no way.';

CREATE OR REPLACE FUNCTION hexdb.components(
    map text, profile text DEFAULT 'distance', scenarios text[] DEFAULT NULL,
    kind text DEFAULT NULL
) RETURNS SETOF hexdb.component_cell
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000 SET search_path FROM CURRENT AS $$
DECLARE
    g hexdb._graph := CASE WHEN kind IS NULL THEN hexdb._open_graph(map, profile, scenarios)
                           ELSE hexdb._open_network(map, profile, scenarios, kind) END;
BEGIN
    RETURN QUERY SELECT * FROM hexdb._components_kernel(map, g, hexdb._block_ids(g));
END $$;

COMMENT ON FUNCTION hexdb.components IS
'The groups of cells that are joined by steps open in either direction; with kind, by edges that '
'have a mark of that kind, whatever the terrain. A cell that is joined to none has no row.';
COMMENT ON TYPE hexdb.component_cell IS 'A cell, and the lowest cell of its group.';

CREATE OR REPLACE FUNCTION hexdb.pgr_edges(
    map text, profile text DEFAULT 'distance', scenarios text[] DEFAULT NULL
) RETURNS SETOF hexdb.pgr_edge
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g hexdb._graph := hexdb._open_graph(map, profile, scenarios);
BEGIN
    RETURN QUERY
    SELECT s.edge, min(least(s.cell, s.neighbor)), min(greatest(s.cell, s.neighbor)),
           coalesce(min(s.cost) FILTER (WHERE s.cell < s.neighbor), -1),
           coalesce(min(s.cost) FILTER (WHERE s.cell > s.neighbor), -1)
    FROM unnest(hexdb._block_ids(g)) block, hexdb._block_steps(g, hexdb._read_block(g, block)) s
    WHERE s.cost IS NOT NULL
    GROUP BY s.edge ORDER BY s.edge;
END $$;

COMMENT ON FUNCTION hexdb.pgr_edges IS
'The open edges, with marks laid over, as pgRouting''s functions take them.';
COMMENT ON TYPE hexdb.pgr_edge IS
'An edge from its cell_a (source) to its cell_b (target). A closed direction costs -1.';
