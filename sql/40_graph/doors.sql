-- What a door costs.
--
-- The packed costs say nothing of closed steps, where a profile's expression may not even be
-- defined. So a search evaluates it for the doors of each block that it reads. It must also know in
-- advance how cheap a way can be, so door_rates notes any door that undercuts every open step.

COMMENT ON TABLE hexdb.door_rates IS
'Internal: costs per meter of doors that are cheaper than every open step of a profile.';

-- Both steps across each edge. The cost is NULL where the profile's expression is, and in the
-- slice of least costs, which no expression gives.
CREATE OR REPLACE FUNCTION hexdb._door_steps(p hexdb.profiles, slice timestamptz, edges bigint[])
RETURNS TABLE (edge bigint, cell bigint, distance_m float8, cost float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT edge, cell, distance_m, hexdb._checked_cost($2, edge, cell, (%s)::float8) '
        'FROM (%s) step WHERE edge = ANY ($1)',
        CASE slice WHEN _least_slice() THEN 'NULL' ELSE p.cost_sql END,
        _edge_steps_sql(p, _layer_times(p, slice))
    ) USING edges, p.name;
END $$;

CREATE OR REPLACE FUNCTION hexdb._note_doors(p hexdb.profiles, edges bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    lowest float8;
BEGIN
    IF p.passable_sql = 'true' OR edges = '{}' THEN
        RETURN;
    END IF;
    -- This fails if the costs are newer than the snapshot.
    PERFORM FROM profiles q WHERE (q.map, q.name) = (p.map, p.name) FOR SHARE;
    BEGIN
        lowest := (
            SELECT min(s.cost / s.distance_m)
            FROM profile_slices t, _door_steps(p, t.slice, edges) s
            WHERE (t.map, t.profile) = (p.map, p.name));
    EXCEPTION WHEN data_exception OR undefined_column OR undefined_function THEN
        lowest := 0;  -- The search that comes to such a door will raise the error.
    END;
    INSERT INTO door_rates SELECT p.map, p.name, lowest
    WHERE lowest < coalesce(p.min_rate, 1) * (1 - 1e-10)
    ON CONFLICT DO NOTHING;
END $$;

-- After a profile's costs have changed in some blocks or, if those are NULL, in all.
CREATE OR REPLACE FUNCTION hexdb._reprice_doors(
    p hexdb.profiles, blocks bigint[] DEFAULT NULL, old_rate float8 DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF (blocks IS NOT NULL AND p.min_rate <= old_rate) IS NOT TRUE THEN
        DELETE FROM door_rates r WHERE (r.map, r.profile) = (p.map, p.name);
        blocks := NULL;
    END IF;
    PERFORM _note_doors(p, ARRAY(
        SELECT e.part FROM unnest(coalesce(blocks, '{NULL}')) AS block, LATERAL (
            SELECT * FROM mark_effects e
            WHERE e.map = p.map AND e.part >= coalesce(_block_start(block), 0)
              AND e.part < coalesce(_block_start(block + 1), _last_id()) OFFSET 0) e
        WHERE e.profile IN ('', p.name) AND e.door IS NOT NULL));
END $$;

CREATE OR REPLACE FUNCTION hexdb._door_rate(g hexdb._graph) RETURNS float8
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT min(r.rate) FROM door_rates r WHERE (r.map, r.profile) = (g.map, g.profile));
END $$;
