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

-- For each layer that a profile reads, the time of its latest slice in seconds.
CREATE OR REPLACE FUNCTION hexdb._slices_read(p hexdb.profiles) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT coalesce(jsonb_object_agg(l.name, extract(epoch FROM hexdb._latest_time(l.map, l.name))), '{}')
    FROM hexdb.layers l WHERE l.map = p.map AND 'layers.' || l.name = ANY (p.inputs)
$$;

CREATE OR REPLACE FUNCTION hexdb._recompute(map text, name text, is_whole boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    profile hexdb.profiles;
    stored hexdb.maps;
    changed int8multirange;
    blocks bigint[];
    hint text;
BEGIN
    PERFORM hexdb._lock_map(map, 'refresh');
    profile := hexdb._profile(map, name);
    stored := hexdb._map(map);
    -- First, so that a change which commits from here on still counts against the new costs.
    WITH noted AS (
        DELETE FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (map, name) RETURNING s.blocks
    )
    SELECT coalesce(range_agg(noted.blocks), '{}') INTO changed FROM noted;
    IF NOT is_whole AND NOT upper_inf(changed) THEN
        blocks := ARRAY(SELECT generate_series(lower(run), upper(run) - 1) FROM unnest(changed) run);
        -- Picking out blocks costs more, for each, than a scan of them all.
        IF cardinality(blocks) > least(4 + stored.cell_count / hexdb._block_cells() / 4, 4096) THEN
            blocks := NULL;
        END IF;
    END IF;

    -- One statement, so that the slices recorded are those that the costs came from.
    BEGIN
        WITH scope AS MATERIALIZED (
            SELECT slices, CASE WHEN slices = profile.slices THEN blocks END AS chosen
            FROM hexdb._slices_read(profile) slices
        ), fresh AS MATERIALIZED (
            SELECT c.* FROM scope, hexdb._computed_costs(profile, scope.chosen) c
        ), closed AS (
            DELETE FROM hexdb.cost_blocks c
            WHERE (c.build, c.profile) = (stored.build, name) AND c.block = ANY (ARRAY(
                SELECT unnest(coalesce(scope.chosen, hexdb._block_ids(hexdb._bare_graph(map)))) FROM scope
                EXCEPT SELECT fresh.block FROM fresh))
        ), written AS (
            INSERT INTO hexdb.cost_blocks AS c (build, profile, block, min_rate, costs)
            SELECT stored.build, name, fresh.* FROM fresh
            ON CONFLICT ON CONSTRAINT cost_blocks_pkey DO UPDATE
            SET min_rate = excluded.min_rate, costs = excluded.costs
            WHERE (c.min_rate, c.costs) <> (excluded.min_rate, excluded.costs)
        )
        UPDATE hexdb.profiles p SET slices = scope.slices
        FROM scope WHERE (p.map, p.name) = (map, name)
        RETURNING scope.chosen INTO blocks;
    EXCEPTION WHEN data_exception OR undefined_column OR undefined_function THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        IF SQLSTATE = '22023' AND hint <> '' THEN  -- it gives its own remedy
            RAISE;
        END IF;
        RAISE 'Profile % cannot be computed on map %: %.',
            quote_literal(name), quote_literal(map), SQLERRM USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Its cost is evaluated for every passable step. Leave such steps out in '
                   'passable, or guard the cost with CASE or nullif.';
    END;
    PERFORM hexdb._update_rate(map, name, blocks);
END $$;

-- After a profile's costs have changed in some blocks, by default all.
CREATE OR REPLACE FUNCTION hexdb._update_rate(map text, name text, blocks bigint[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    old_rate CONSTANT float8 := (hexdb._profile(map, name)).min_rate;
BEGIN
    UPDATE hexdb.profiles p
    SET min_rate = (SELECT min(c.min_rate) FROM hexdb.cost_blocks c
                    WHERE (c.build, c.profile) = (m.build, p.name))
    FROM hexdb.maps m
    WHERE m.name = p.map AND (p.map, p.name) = (_update_rate.map, _update_rate.name);
    PERFORM hexdb._reprice_doors(hexdb._profile(map, name), blocks, old_rate);
END $$;
