-- Bringing a profile's stored costs up to date.

CREATE OR REPLACE FUNCTION hexdb.refresh_profile(map text, name text DEFAULT NULL)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._map(coalesce(map, ''));
    IF name IS NULL THEN
        RETURN QUERY SELECT * FROM hexdb._refresh_profiles(map, NULL);
    ELSE
        PERFORM hexdb._recompute(map, name);
        RETURN NEXT name;
    END IF;
END $$;

COMMENT ON FUNCTION hexdb.refresh_profile IS
'Bring the profiles that are out of date up to date, in the blocks that changed. With a name, '
'compute all of that profile''s costs again, in any case. Returns the names.';

-- Refresh the stale profiles that read a layer, or with NULL all the stale ones, and name them.
CREATE OR REPLACE FUNCTION hexdb._refresh_profiles(map text, layer text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    name text;
BEGIN
    IF NOT EXISTS (SELECT FROM hexdb.stale_profiles s WHERE s.map = map) THEN
        RETURN;  -- and so waits for nobody
    END IF;
    PERFORM hexdb._lock_map(map, 'refresh');
    FOR name IN
        SELECT DISTINCT p.name
        FROM hexdb.profiles p JOIN hexdb.stale_profiles s ON (s.map, s.profile) = (p.map, p.name)
        WHERE p.map = map AND (layer IS NULL OR 'layers.' || layer = ANY (p.inputs))
        ORDER BY 1
    LOOP
        PERFORM hexdb._recompute(map, name, is_whole => false);
        RETURN NEXT name;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._recompute(map text, name text, is_whole boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    everywhere CONSTANT int8multirange := '{(,)}';
    profile hexdb.profiles;
    stored hexdb.maps;
    notes hexdb.stale_profiles[];
    due record;
    changed int8multirange;
    all_changed int8multirange := '{}';
    slices timestamptz[] := '{}';
    added timestamptz[] := '{}';
    may_rise boolean := is_whole;  -- whether a step's least cost may
BEGIN
    PERFORM hexdb._lock_map(map, 'refresh');
    profile := hexdb._profile(map, name);
    stored := hexdb._map(map);
    -- First, so that a change which commits from here on still counts against the new costs.
    WITH noted AS (
        DELETE FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (map, name) RETURNING s
    )
    SELECT array_agg(noted.s) INTO notes FROM noted;
    IF hexdb._is_derived(profile) THEN
        PERFORM hexdb._update_rate(map, name, derived_rate => hexdb._derived_rate(profile));
        RETURN;
    END IF;

    FOR due IN
        SELECT d.*, hexdb._layer_times(profile, d.slice) AS former FROM hexdb._due_slices(profile) d
    LOOP
        slices := slices || due.slice;
        changed := CASE WHEN due.layer_times = due.former AND NOT is_whole THEN (
            SELECT range_agg(n.blocks) FROM unnest(notes) n WHERE due.layer_times @> n.layer_times
        ) ELSE everywhere END;
        CONTINUE WHEN changed IS NULL OR isempty(changed);
        PERFORM hexdb._store_costs(
            profile, due.slice, hexdb._listed_blocks(stored, changed), due.layer_times);
        all_changed := all_changed + changed;
        added := added || due.slice;
        may_rise := may_rise OR due.former IS NOT NULL;
    END LOOP;
    IF hexdb._drop_other_slices(profile, stored.build, slices) THEN
        all_changed := everywhere;
        may_rise := true;
    END IF;

    IF profile.timed AND NOT isempty(all_changed) THEN
        PERFORM hexdb._store_costs(
            profile, hexdb._least_slice(), hexdb._listed_blocks(stored, all_changed),
            least_of => CASE WHEN may_rise THEN slices ELSE added || hexdb._least_slice() END);
    END IF;
    PERFORM hexdb._update_rate(map, name, hexdb._listed_blocks(stored, all_changed));
END $$;

-- NULL, for all, if they are many: picking out blocks costs more, for each, than a scan of them all.
CREATE OR REPLACE FUNCTION hexdb._listed_blocks(stored hexdb.maps, blocks int8multirange)
RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT coalesce(array_agg(block), '{}')
    FROM unnest(blocks) run, generate_series(lower(run), upper(run) - 1) block
    HAVING NOT upper_inf(blocks)
       AND count(*) <= least(4 + stored.cell_count / hexdb._block_cells() / 4, 4096)
$$;

-- Write a slice's costs in some blocks, or if NULL in all: from the layers at some times, or else
-- as the least of other slices.
CREATE OR REPLACE FUNCTION hexdb._store_costs(
    p hexdb.profiles, slice timestamptz, blocks bigint[],
    layer_times jsonb DEFAULT NULL, least_of timestamptz[] DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    g CONSTANT hexdb._graph := hexdb._bare_graph(p.map);
    hint text;
BEGIN
    WITH fresh AS MATERIALIZED (
        SELECT * FROM hexdb._computed_costs(p, layer_times, blocks) WHERE least_of IS NULL
        UNION ALL
        SELECT * FROM hexdb._least_costs(p, least_of, blocks) WHERE least_of IS NOT NULL
    ), closed AS (
        DELETE FROM hexdb.cost_blocks c
        WHERE (c.build, c.profile, c.slice) = (g.build, p.name, slice) AND c.block = ANY (ARRAY(
            SELECT unnest(coalesce(blocks, hexdb._block_ids(g))) EXCEPT SELECT fresh.block FROM fresh))
    )
    INSERT INTO hexdb.cost_blocks AS c (build, profile, slice, block, min_rate, costs)
    SELECT g.build, p.name, slice, fresh.* FROM fresh
    ON CONFLICT ON CONSTRAINT cost_blocks_pkey DO UPDATE
    SET min_rate = excluded.min_rate, costs = excluded.costs
    WHERE (c.min_rate, c.costs) <> (excluded.min_rate, excluded.costs);

    INSERT INTO hexdb.profile_slices
    SELECT p.map, p.name, slice, layer_times, (
        SELECT min(c.min_rate) FROM hexdb.cost_blocks c
        WHERE (c.build, c.profile, c.slice) = (g.build, p.name, slice) AND p.timed)
    WHERE least_of IS NULL
    ON CONFLICT ON CONSTRAINT profile_slices_pkey DO UPDATE
    SET layer_times = excluded.layer_times, min_rate = excluded.min_rate;
EXCEPTION WHEN data_exception OR undefined_column OR undefined_function THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    IF SQLSTATE = '22023' AND hint <> '' THEN  -- it gives its own remedy
        RAISE;
    END IF;
    RAISE 'Profile % cannot be computed on map %: %.', quote_literal(p.name),
        quote_literal(p.map) || CASE WHEN isfinite(slice) THEN ' for ' || slice ELSE '' END, SQLERRM
    USING
        ERRCODE = 'invalid_parameter_value',
        HINT = 'Its cost is evaluated for every passable step. Leave such steps out in '
               'passable, or guard the cost with CASE or nullif.';
END $$;

-- Returns whether the profile had any.
CREATE OR REPLACE FUNCTION hexdb._drop_other_slices(p hexdb.profiles, build bigint, kept timestamptz[])
RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    dropped timestamptz[];
BEGIN
    WITH gone AS (
        DELETE FROM hexdb.profile_slices s
        WHERE (s.map, s.profile) = (p.map, p.name) AND s.slice NOT IN (SELECT unnest(kept))
        RETURNING s.slice
    )
    SELECT array_agg(gone.slice) INTO dropped FROM gone;
    DELETE FROM hexdb.cost_blocks c
    WHERE (c.build, c.profile) = (build, p.name)
      AND c.slice = ANY (CASE WHEN p.timed THEN dropped ELSE dropped || hexdb._least_slice() END);
    RETURN dropped IS NOT NULL;
END $$;

-- After a profile's costs have changed in some blocks, by default all. One whose costs are not
-- stored brings its lowest rate.
CREATE OR REPLACE FUNCTION hexdb._update_rate(
    map text, name text, blocks bigint[] DEFAULT NULL, derived_rate float8 DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    latest CONSTANT timestamptz := hexdb._latest_slice(hexdb._profile(map, name));
    old_rate CONSTANT float8 := (hexdb._profile(map, name)).min_rate;
BEGIN
    UPDATE hexdb.profiles p
    SET min_rate = coalesce(derived_rate, (
        SELECT min(c.min_rate) FROM hexdb.cost_blocks c
        WHERE (c.build, c.profile, c.slice) = (m.build, p.name, latest)))
    FROM hexdb.maps m
    WHERE m.name = p.map AND (p.map, p.name) = (_update_rate.map, _update_rate.name);
    PERFORM hexdb._reprice_doors(hexdb._profile(map, name), blocks, old_rate);
END $$;
