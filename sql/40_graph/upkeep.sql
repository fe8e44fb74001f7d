-- What the loader and `hexdb check` call to keep the graph in step with the maps.

-- Put the blocks of the map's current build to use, after a first load or after new terrain.
-- `built_in` lists the profiles whose costs the loader wrote or, on a packed map, whose min_rate it
-- found.
CREATE OR REPLACE FUNCTION hexdb._attach_graph(map text, built_in jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    stored hexdb.maps := hexdb._map(map);
    profile hexdb.profiles;
BEGIN
    PERFORM hexdb._watch_parts(stored);

    INSERT INTO hexdb.profiles
        (map, name, cost, passable, unit, is_built_in, inputs, cost_sql, passable_sql)
    SELECT map, b.name, b.cost, b.passable, b.unit, true,
           hexdb._inputs(map, hexdb._flatten_names(b.cost || ' ' || b.passable)),
           hexdb._flatten_names(b.cost), hexdb._flatten_names(b.passable)
    FROM jsonb_populate_recordset(NULL::hexdb.profiles, built_in) b
    ON CONFLICT DO NOTHING;
    UPDATE hexdb.profiles p SET medium = hexdb._kept_medium(p) WHERE p.map = map AND p.medium IS NULL;
    INSERT INTO hexdb.profile_slices
    SELECT map, p.name, '-infinity', '{}' FROM hexdb.profiles p WHERE p.map = map AND p.is_built_in
    ON CONFLICT DO NOTHING;

    -- The loader has computed the built-in costs, but not from any edits made by others.
    DELETE FROM hexdb.stale_profiles s WHERE s.map = map AND s.changed_by = pg_current_xact_id();
    FOR profile IN SELECT * FROM hexdb.profiles p WHERE p.map = map ORDER BY p.name LOOP
        IF profile.is_built_in AND NOT EXISTS (
            SELECT FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (map, profile.name))
        THEN
            PERFORM hexdb._update_rate(map, profile.name, derived_rate => b.min_rate)
            FROM jsonb_populate_recordset(NULL::hexdb.profiles, built_in) b WHERE b.name = profile.name;
        ELSE
            PERFORM hexdb._recompute(map, profile.name);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._graph_builds() RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT s.build FROM hexdb.graph_blocks s UNION SELECT c.build FROM hexdb.cost_blocks c
$$;

CREATE OR REPLACE FUNCTION hexdb._drop_graph(build bigint) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM hexdb.graph_blocks s WHERE s.build = _drop_graph.build;
    DELETE FROM hexdb.cost_blocks c WHERE c.build = _drop_graph.build;
    DELETE FROM hexdb.coast_blocks c WHERE c.build = _drop_graph.build;
    DELETE FROM hexdb.coast_cells c WHERE c.build = _drop_graph.build;
$$;

CREATE OR REPLACE FUNCTION hexdb._drop_old_graph() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NEW.build IS DISTINCT FROM OLD.build THEN
        PERFORM hexdb._drop_graph(OLD.build);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER drop_old_graph AFTER DELETE OR UPDATE OF build ON hexdb.maps
FOR EACH ROW EXECUTE FUNCTION hexdb._drop_old_graph();

-- A sentence for each way in which the graph differs from what it was made of.
CREATE OR REPLACE FUNCTION hexdb._check_graph(map text) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    g hexdb._graph := hexdb._bare_graph(map);
    profile hexdb.profiles;
BEGIN
    RETURN QUERY
    SELECT format('The routing data is malformed in %s blocks, such as %s.', count(*), min(s.block))
    FROM hexdb.graph_blocks s
    LEFT JOIN LATERAL hexdb._links(s.build, coalesce(s.links_of, s.block)) l ON true
    WHERE s.build = g.build AND NOT (
        hexdb._is_sound(ROW(s.size, s.ids, l.neighbors, l.edges, hexdb._block_xyz(map, s.xyz, s.ids),
                            array_fill(0::float8, ARRAY[coalesce(cardinality(l.edges), 0)]), NULL))
        AND cardinality(s.patches) = 4 * s.size::bigint)
    HAVING count(*) > 0;
    IF FOUND THEN
        RETURN;
    END IF;

    IF NOT hexdb._is_packed(map) THEN
        RETURN QUERY SELECT * FROM hexdb._check_against_tables(g);
    END IF;
    FOR profile IN SELECT * FROM hexdb.profiles p WHERE p.map = map ORDER BY p.name LOOP
        RETURN QUERY SELECT * FROM hexdb._check_costs(profile, g.build);
    END LOOP;
    RETURN QUERY SELECT * FROM hexdb._check_effects(map);
    RETURN QUERY SELECT * FROM hexdb._check_indexes(map);
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_against_tables(g hexdb._graph) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    SELECT format('The routing data and the table disagree on %s cells, such as %s.',
                  count(*), min(id))
    FROM (SELECT unnest(s.ids[:s.size]) AS id
          FROM hexdb.graph_blocks s WHERE s.build = g.build) packed
    FULL JOIN (SELECT c.id FROM hexdb.cells c WHERE c.map = g.map) stored USING (id)
    WHERE packed.id IS NULL OR stored.id IS NULL
    HAVING count(*) > 0;

    RETURN QUERY
    SELECT format('The routing data and the table disagree on %s edges, such as %s.',
                  count(DISTINCT edge), min(edge))
    FROM (SELECT s.* FROM unnest(hexdb._block_ids(g)) block,
                          hexdb._block_steps(g, hexdb._read_block(g, block)) s) packed
    FULL JOIN hexdb._stored_steps(g.map) stored USING (edge, cell, neighbor)
    WHERE NOT hexdb._nearly_equal(packed.distance_m, stored.distance_m)
    HAVING count(*) > 0;
END $$;

CREATE OR REPLACE FUNCTION hexdb._nearly_equal(a double precision, b double precision)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (a = b OR a BETWEEN b * (1 - 1e-6) AND b * (1 + 1e-6)) IS TRUE
$$;

CREATE OR REPLACE FUNCTION hexdb._check_costs(p hexdb.profiles, build bigint) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    remedy CONSTANT text := format('Run SELECT hexdb.refresh_profile(%L, %L).', p.map, p.name);
    wrong_rate CONSTANT text := format('The lowest rate of profile %L is wrong. %s', p.name, remedy);
    slices timestamptz[];
    wrong bigint;
    is_rate_wrong boolean;
BEGIN
    IF EXISTS (SELECT FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (p.map, p.name)) THEN
        RETURN NEXT format('The costs of profile %L are out of date. %s', p.name, remedy);
        RETURN;
    END IF;
    IF hexdb._is_derived(p) THEN
        RETURN QUERY SELECT wrong_rate
        WHERE NOT hexdb._nearly_equal(coalesce(hexdb._derived_rate(p), -1), coalesce(p.min_rate, -1));
        RETURN;
    END IF;
    slices := ARRAY(SELECT d.slice FROM hexdb._due_slices(p) d ORDER BY 1);
    IF slices <> ARRAY(SELECT s.slice FROM hexdb.profile_slices s
                       WHERE (s.map, s.profile) = (p.map, p.name) ORDER BY 1) THEN
        RETURN NEXT format('The slices of profile %L are not its layers''. %s', p.name, remedy);
        RETURN;
    END IF;

    WITH fresh AS (
        SELECT d.slice, c.* FROM hexdb._due_slices(p) d, hexdb._computed_costs(p, d.layer_times) c
        UNION ALL
        SELECT hexdb._least_slice(), * FROM hexdb._least_costs(p, slices, NULL) WHERE p.timed
    ), compared AS (
        SELECT slice, min(fresh.min_rate) AS min_rate, count(*) FILTER (
            WHERE fresh.costs IS DISTINCT FROM packed.costs AND EXISTS (
                SELECT FROM unnest(fresh.costs, packed.costs) pair (a, b)
                WHERE NOT hexdb._nearly_equal(a, b))) AS blocks
        FROM fresh
        FULL JOIN (SELECT c.slice, c.block, c.costs FROM hexdb.cost_blocks c
                   WHERE (c.build, c.profile) = (build, p.name)) packed USING (slice, block)
        GROUP BY slice
    ), rate AS (
        SELECT hexdb._latest_slice(p) AS slice, p.min_rate
        UNION ALL
        SELECT s.slice, s.min_rate FROM hexdb.profile_slices s
        WHERE (s.map, s.profile) = (p.map, p.name) AND p.timed
    )
    SELECT (SELECT sum(blocks) FROM compared), bool_or(
        NOT hexdb._nearly_equal(coalesce(compared.min_rate, -1), coalesce(rate.min_rate, -1)))
    INTO wrong, is_rate_wrong
    FROM rate LEFT JOIN compared USING (slice);
    IF wrong > 0 THEN
        RETURN NEXT format('The costs of profile %L are wrong in %s blocks. %s',
                           p.name, wrong, remedy);
    ELSIF is_rate_wrong THEN
        RETURN NEXT wrong_rate;
    END IF;
END $$;
