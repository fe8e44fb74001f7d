-- Ways of traveling: what a step costs, and where it cannot go.

COMMENT ON TABLE hexdb.profiles IS
'The profiles of every map. Change them with create_profile and drop_profile.';
COMMENT ON COLUMN hexdb.profiles.map IS 'The name of the map.';
COMMENT ON COLUMN hexdb.profiles.name IS 'The name that searches take as profile.';
COMMENT ON COLUMN hexdb.profiles.cost IS 'The cost of a step, as it was written.';
COMMENT ON COLUMN hexdb.profiles.passable IS 'Whether a step is open, as it was written.';
COMMENT ON COLUMN hexdb.profiles.is_built_in IS 'True for distance, steps, ship and walk.';
COMMENT ON COLUMN hexdb.profiles.inputs IS
'What it reads, as cells.<column>, edges.<column> and layers.<layer>.';
COMMENT ON COLUMN hexdb.profiles.min_rate IS
'The lowest cost per meter of any open step. NULL if none is open.';
COMMENT ON COLUMN hexdb.profiles.cost_sql IS 'Internal: cost, as it is run.';
COMMENT ON COLUMN hexdb.profiles.passable_sql IS 'Internal: passable, as it is run.';
COMMENT ON TABLE hexdb.stale_profiles IS
'Internal: a profile with a row here refuses searches until it is refreshed.';
COMMENT ON TABLE hexdb.graph_blocks IS 'Internal: cells and their links, packed for searches.';
COMMENT ON TABLE hexdb.cost_blocks IS 'Internal: each profile''s costs, packed for searches.';

CREATE OR REPLACE FUNCTION hexdb._profile(map text, name text) RETURNS hexdb.profiles
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    stored hexdb.profiles;
BEGIN
    SELECT * INTO stored FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name);
    IF NOT FOUND THEN
        PERFORM hexdb._map(coalesce(map, ''));
        RAISE 'Map % has no profile named %.', quote_literal(map), quote_nullable(name) USING
            ERRCODE = 'undefined_object',
            HINT = format('Its profiles are: %s.', (
                SELECT string_agg(p.name, ', ' ORDER BY p.name) FROM hexdb.profiles p
                WHERE p.map = map));
    END IF;
    RETURN stored;
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_may_define(map text, name text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    cells regclass := format('hexdb.%I', 'cells_' || (hexdb._map(coalesce(map, ''))).partition);
    owner regrole := (SELECT c.relowner FROM pg_class c WHERE c.oid = cells);
BEGIN
    IF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE 'Only the owner of map % may create or drop its profiles.', quote_literal(map) USING
            ERRCODE = 'insufficient_privilege',
            HINT = format('Connect as %s.', owner);
    END IF;
    IF (SELECT p.is_built_in FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name)) THEN
        RAISE 'Profile % is built in, and cannot be replaced or dropped.', quote_literal(name) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Create one of your own under another name.';
    END IF;
END $$;

-- This has no search_path of its own, so that the expressions can name the caller's functions.
CREATE OR REPLACE FUNCTION hexdb.create_profile(
    map text, name text, cost text, passable text DEFAULT 'true', replace boolean DEFAULT false
) RETURNS void
LANGUAGE sql AS $$
    SELECT hexdb._create_profile(
        map, name, cost, passable, replace, pg_catalog.current_setting('search_path'))
$$;

COMMENT ON FUNCTION hexdb.create_profile IS
'Define a way of traveling, and compute its costs. cost and passable are immutable SQL expressions '
'over edge, from_cell and to_cell, with layers as columns. A NULL in either closes the step.';

CREATE OR REPLACE FUNCTION hexdb._create_profile(
    map text, name text, cost text, passable text, replace boolean, user_path text
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    cost_sql text;
    passable_sql text;
BEGIN
    PERFORM hexdb._check_may_define(map, hexdb._check_name('profile', name));
    PERFORM hexdb._await_writers(map);
    IF replace IS NOT TRUE
        AND EXISTS (SELECT FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name))
    THEN
        RAISE 'Map % already has a profile named %.', quote_literal(map), quote_literal(name) USING
            ERRCODE = 'duplicate_object',
            HINT = 'Choose another name, or replace it: replace => true in SQL, replace=True in '
                   'Python, --replace on the command line.';
    END IF;
    cost_sql := hexdb._compile(map, 'cost', cost, 'double precision', user_path);
    passable_sql := hexdb._compile(map, 'passable', passable, 'boolean', user_path);
    INSERT INTO hexdb.profiles (map, name, cost, passable, inputs, cost_sql, passable_sql)
    VALUES (map, name, cost, passable, hexdb._inputs(map, cost_sql || ' ' || passable_sql),
            cost_sql, passable_sql)
    ON CONFLICT ON CONSTRAINT profiles_pkey DO UPDATE
    SET cost = excluded.cost, passable = excluded.passable, inputs = excluded.inputs,
        cost_sql = excluded.cost_sql, passable_sql = excluded.passable_sql;
    PERFORM hexdb._recompute(map, name);
END $$;

CREATE OR REPLACE FUNCTION hexdb._recompute(map text, name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    profile hexdb.profiles;
    build bigint;
BEGIN
    PERFORM FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name) FOR NO KEY UPDATE;
    profile := hexdb._profile(map, name);
    build := (hexdb._map(map)).build;
    -- First, so that a change which commits from here on still counts against the new costs.
    DELETE FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (map, name);
    DELETE FROM hexdb.cost_blocks c WHERE (c.build, c.profile) = (build, name);
    BEGIN
        INSERT INTO hexdb.cost_blocks (build, profile, block, min_rate, costs)
        SELECT build, name, c.block, c.min_rate, c.costs FROM hexdb._computed_costs(profile) c;
    EXCEPTION WHEN data_exception OR undefined_column OR undefined_function THEN
        IF SQLERRM LIKE 'Profile %' THEN
            RAISE;
        END IF;
        RAISE 'Profile % cannot be computed on map %: %.',
            quote_literal(name), quote_literal(map), SQLERRM USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Its cost is evaluated for every passable step. Leave such steps out in '
                   'passable, or guard the cost with CASE or nullif.';
    END;
    PERFORM hexdb._update_rate(map, name);
END $$;

CREATE OR REPLACE FUNCTION hexdb._update_rate(map text, name text) RETURNS void
LANGUAGE sql SET search_path FROM CURRENT AS $$
    UPDATE hexdb.profiles p
    SET min_rate = (SELECT min(c.min_rate) FROM hexdb.cost_blocks c
                    WHERE (c.build, c.profile) = (m.build, p.name))
    FROM hexdb.maps m
    WHERE m.name = p.map AND (p.map, p.name) = (_update_rate.map, _update_rate.name)
$$;

CREATE OR REPLACE FUNCTION hexdb.refresh_profile(map text, name text DEFAULT NULL)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    profile text;
BEGIN
    PERFORM hexdb._map(coalesce(map, ''));
    FOR profile IN
        SELECT name WHERE name IS NOT NULL
        UNION SELECT s.profile FROM hexdb.stale_profiles s WHERE s.map = map AND name IS NULL
        ORDER BY 1
    LOOP
        PERFORM hexdb._recompute(map, profile);
        RETURN NEXT profile;
    END LOOP;
END $$;

COMMENT ON FUNCTION hexdb.refresh_profile IS
'Compute a profile''s costs again from the tables; with no name, those of every profile that is '
'out of date. Returns the names.';

-- For ingest: refresh the profiles that read a layer.
CREATE OR REPLACE FUNCTION hexdb._refresh_profiles(map text, layer text) RETURNS SETOF text
LANGUAGE sql SET search_path FROM CURRENT AS $$
    SELECT hexdb.refresh_profile(reader.map, reader.name)
    FROM (SELECT p.map, p.name FROM hexdb.profiles p
          WHERE p.map = _refresh_profiles.map AND 'layers.' || layer = ANY (p.inputs)
          ORDER BY p.name) reader
$$;

CREATE OR REPLACE FUNCTION hexdb.drop_profile(map text, name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    marks bigint;
BEGIN
    PERFORM hexdb._check_may_define(map, name), hexdb._profile(map, name);
    SELECT count(*) INTO marks FROM hexdb.marks m WHERE (m.map, m.profile) = (map, name);
    IF marks > 0 THEN
        RAISE 'Profile % has marks of its own (%), which would be lost.',
            quote_literal(name), marks USING
            ERRCODE = 'dependent_objects_still_exist',
            HINT = format('Remove them first: DELETE FROM hexdb.marks WHERE map = %L AND '
                          'profile = %L.', map, name);
    END IF;
    DELETE FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name);
    DELETE FROM hexdb.cost_blocks c USING hexdb.maps m
    WHERE m.name = map AND (c.build, c.profile) = (m.build, name);
END $$;

COMMENT ON FUNCTION hexdb.drop_profile IS
'Remove a profile of your own, with its costs. It is refused while marks name that profile.';

CREATE OR REPLACE FUNCTION hexdb._list_profiles(map text)
RETURNS TABLE (name text, cost text, passable text, is_built_in boolean, is_stale boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT p.name, p.cost, p.passable, p.is_built_in,
           EXISTS (SELECT FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (p.map, p.name))
    FROM hexdb.profiles p
    WHERE p.map = (hexdb._map(_list_profiles.map)).name
    ORDER BY NOT p.is_built_in, p.name
$$;
