-- Opening a graph for a departure, and telling the time of arrival.

-- The seconds in a profile's unit. NULL if that is no time.
CREATE OR REPLACE FUNCTION hexdb._unit_s(unit text) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE unit WHEN 's' THEN 1 WHEN 'min' THEN 60 WHEN 'h' THEN 3600 END::float8
$$;

-- NULL with no departure, or after the year 9999.
CREATE OR REPLACE FUNCTION hexdb._arrival(depart_at timestamptz, cost float8, unit text)
RETURNS timestamptz LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT CASE WHEN cost < extract(epoch FROM '9999-12-31Z' - depart_at) / _unit_s(unit)
                THEN depart_at + make_interval(secs => cost * _unit_s(unit)) END
$$;

-- The graph with each step's least cost, the slices that hold from a time on, and a rate that none
-- of them undercuts.
CREATE OR REPLACE FUNCTION hexdb._departing(g hexdb._graph, p hexdb.profiles, depart_at timestamptz)
RETURNS hexdb._graph
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    first timestamptz;
    problem text;
    remedy text;
BEGIN
    SELECT max(s.slice) INTO first FROM profile_slices s
    WHERE (s.map, s.profile) = (p.map, p.name) AND s.slice <= depart_at;
    IF _unit_s(p.unit) IS NULL THEN
        problem := format('depart_at needs costs that are times, and profile %L has %s.',
                          p.name, coalesce('the unit ' || quote_literal(p.unit), 'no unit'));
        remedy := 'Create a profile with the unit s, min or h that is timed: timed => true in SQL, '
                  'timed=True in Python, --timed on the command line.';
    ELSIF NOT p.timed THEN
        problem := format('Profile %L is not timed, so it takes no depart_at.', p.name);
        remedy := format(
            '%s with timed => true in SQL, timed=True in Python, --timed on the command line.',
            CASE WHEN p.is_built_in THEN 'Create one with that base, and'
                 ELSE 'Create it again' END);
    ELSIF NOT isfinite(depart_at) THEN
        problem := format('depart_at cannot be %s.', depart_at);
        remedy := 'Give a time, or leave it out to read the latest slice.';
    ELSIF first IS NULL THEN
        problem := format('Profile %L has no costs as early as %s.', p.name, depart_at);
        remedy := (
            SELECT format('Depart at %s or later, or give earlier values to: %s.', min(s.slice),
                          string_agg(layer.key, ', ' ORDER BY layer.key))
            FROM (SELECT * FROM profile_slices s WHERE (s.map, s.profile) = (p.map, p.name)
                  ORDER BY s.slice LIMIT 1) s, jsonb_each_text(s.layer_times) layer
            WHERE layer.value::timestamp AT TIME ZONE 'UTC' = s.slice);
    END IF;
    IF problem IS NOT NULL THEN
        RAISE '%', problem USING ERRCODE = 'invalid_parameter_value', HINT = remedy;
    END IF;

    SELECT array_agg(s.slice), least(g.terrain_rate, min(s.min_rate)),
           array_agg(extract(epoch FROM greatest(s.slice, depart_at) - depart_at) / _unit_s(p.unit))
    INTO g.slices, g.terrain_rate, g.slice_starts
    FROM (SELECT * FROM profile_slices s
          WHERE (s.map, s.profile) = (p.map, p.name) AND s.slice >= first ORDER BY s.slice) s;
    g.slice := _least_slice();
    RETURN g;
END $$;

-- The graph as it is in one of those slices, counted from 1. Unchanged if it has no departure.
CREATE OR REPLACE FUNCTION hexdb._in_slice(g hexdb._graph, number integer) RETURNS hexdb._graph
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    g.slice := coalesce(g.slices[number], g.slice);
    g.slices := NULL;
    g.slice_starts := NULL;
    g.met_blocks := NULL;
    g.met_costs := NULL;
    RETURN g;
END $$;

-- A block's costs as a search met them, which the graph holds for its line to be drawn on.
CREATE OR REPLACE FUNCTION hexdb._met_costs(g hexdb._graph, block bigint, size integer)
RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    before CONSTANT integer := 6 * _block_cells() * (array_position(g.met_blocks, block) - 1);
BEGIN
    RETURN coalesce(g.met_costs[before + 1 : before + 6 * size],
                    array_fill('Infinity'::float8, ARRAY[6 * size]));
END $$;
