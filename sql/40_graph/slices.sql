-- The slices of a profile's costs, and how they follow those of its layers.
--
-- A timed profile has a slice for each time at which one of its layers has one, from when they all
-- do. It has one more, at infinity, with each step's least cost in any of those. That tells a search
-- which steps are worth waiting for. Any other profile has a single slice, at -infinity, which
-- reads the latest of each layer.
--
-- A row in profile_slices holds:
--
--   slice        when its costs begin to hold, which they do until the next
--   layer_times  for each layer, the slice that they came from: its time in UTC, or null if timeless
--   min_rate     the lowest cost per meter of any step that is open then, if the profile is timed

COMMENT ON TABLE hexdb.profile_slices IS 'Internal: the slices for which each profile keeps costs.';

CREATE OR REPLACE FUNCTION hexdb._least_slice() RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 'infinity'::timestamptz $$;

-- The slice that a search with no departure reads.
CREATE OR REPLACE FUNCTION hexdb._latest_slice(p hexdb.profiles) RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT p.timed THEN
        RETURN '-infinity';
    END IF;
    RETURN (SELECT max(s.slice) FROM profile_slices s WHERE (s.map, s.profile) = (p.map, p.name));
END $$;

CREATE OR REPLACE FUNCTION hexdb._layer_times(p hexdb.profiles, slice timestamptz) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT s.layer_times FROM hexdb.profile_slices s
    WHERE (s.map, s.profile, s.slice) = (p.map, p.name, $2)
$$;

-- The slices that a profile should have, by its layers as they are now.
CREATE OR REPLACE FUNCTION hexdb._due_slices(p hexdb.profiles)
RETURNS TABLE (slice timestamptz, layer_times jsonb)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    WITH layer AS MATERIALIZED (
        SELECT l.name, times,
               CASE WHEN p.timed THEN array_replace(times, NULL, '-infinity') ELSE '{-infinity}' END
                   AS starts
        FROM hexdb.layers l, LATERAL (
            SELECT CASE WHEN p.timed THEN coalesce(nullif(hexdb._slices(l), '{}'), '{NULL}')
                        ELSE ARRAY[hexdb._latest_time(l.map, l.name)] END AS times OFFSET 0) t
        WHERE l.map = p.map AND 'layers.' || l.name = ANY (p.inputs)
    )
    SELECT start, (
        SELECT coalesce(
            jsonb_object_agg(name, times[width_bucket(start, starts)] AT TIME ZONE 'UTC'), '{}')
        FROM layer)
    FROM (SELECT unnest(starts) FROM layer UNION VALUES ('-infinity'::timestamptz)) due (start)
    WHERE start >= ALL (SELECT starts[1] FROM layer) AND start < hexdb._least_slice()
$$;

-- The rows of cost_blocks with each step's least cost in some slices: in some blocks, or if NULL all.
CREATE OR REPLACE FUNCTION hexdb._least_costs(p hexdb.profiles, among timestamptz[], blocks bigint[])
RETURNS TABLE (block bigint, min_rate double precision, costs double precision[])
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
    SELECT chosen, lowest.*
    FROM hexdb._bare_graph(p.map) g, unnest(coalesce(blocks, hexdb._block_ids(g))) chosen, LATERAL (
        SELECT min(step.min_rate), array_agg(step.cost ORDER BY step.number)
        FROM (SELECT s.number, min(c.min_rate) AS min_rate, min(s.cost) AS cost
              FROM unnest(among) wanted, LATERAL (
                  SELECT * FROM hexdb.cost_blocks c
                  WHERE (c.build, c.profile, c.slice, c.block) = (g.build, p.name, wanted, chosen)
                  OFFSET 0) c,
                  unnest(c.costs) WITH ORDINALITY s (cost, number)
              GROUP BY s.number) step
        HAVING count(*) > 0) lowest
$$;

CREATE OR REPLACE FUNCTION hexdb.drop_slice(map text, layer text, slice timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM hexdb._lock_map(map);
    IF array_position(hexdb._slices(hexdb._layer(map, layer)), slice) IS NULL THEN
        RAISE EXCEPTION 'The layer % has no slice at %.', quote_literal(layer), quote_nullable(slice)
        USING ERRCODE = 'undefined_object', HINT = 'See its slices with hexdb layers list.';
    END IF;
    PERFORM hexdb._clear_slice(map, layer, slice);
    PERFORM hexdb._refresh_profiles(map, layer);
END
$$;
COMMENT ON FUNCTION hexdb.drop_slice(text, text, timestamptz) IS
'Remove a layer''s values at one time (NULL: the timeless ones), and refresh the profiles that read it.';
