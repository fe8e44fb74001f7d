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
'The lowest cost per meter of any open step, in the latest slice. NULL if none is open.';
COMMENT ON COLUMN hexdb.profiles.cost_sql IS 'Internal: cost, times the base''s, as it is run.';
COMMENT ON COLUMN hexdb.profiles.passable_sql IS 'Internal: passable, with the base''s, as it is run.';
COMMENT ON COLUMN hexdb.profiles.unit IS
'What costs are counted in: m, s, min, h or a word of your own. NULL if none was given.';
COMMENT ON COLUMN hexdb.profiles.base IS
'The profile on whose costs its cost is a factor. NULL if there is none.';
COMMENT ON COLUMN hexdb.profiles.factor_sql IS 'Internal: cost alone, if there is a base.';
COMMENT ON COLUMN hexdb.profiles.own_passable_sql IS 'Internal: passable alone, if there is a base.';
COMMENT ON COLUMN hexdb.profiles.timed IS
'Whether it keeps costs for every slice of the layers that it reads, for searches with depart_at.';
COMMENT ON COLUMN hexdb.profiles.medium IS
'water or land, if only steps by that are passable. Over the ground it then keeps to the coast.';
COMMENT ON TABLE hexdb.stale_profiles IS
'Internal: a profile with a row here refuses searches until it is refreshed.';
COMMENT ON TABLE hexdb.graph_blocks IS 'Internal: cells and their links, in blocks for searches.';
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
    cells regclass := coalesce(
        hexdb._partition('cells', (hexdb._map(coalesce(map, ''))).partition), 'hexdb.graph_blocks');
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
    map text, name text, cost text, passable text DEFAULT 'true', replace boolean DEFAULT false,
    unit text DEFAULT NULL, base text DEFAULT NULL, timed boolean DEFAULT false
) RETURNS void
LANGUAGE sql AS $$
    SELECT hexdb._create_profile(
        map, name, cost, passable, replace, unit, base, timed,
        pg_catalog.current_setting('search_path'))
$$;

COMMENT ON FUNCTION hexdb.create_profile IS
'Define a way of traveling, and compute its costs. cost and passable are immutable SQL expressions '
'over edge, from_cell, to_cell and step.bearing, with layers as columns. A NULL in either closes '
'the step. With a base, cost is a factor on that profile''s, whose unit is the default. '
'A timed profile, and any that is based on one, keeps costs for every slice of those layers.';

CREATE OR REPLACE FUNCTION hexdb._create_profile(
    map text, name text, cost text, passable text, replace boolean, unit text, base text,
    timed boolean, user_path text
) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    former hexdb.profiles;
    new hexdb.profiles;
    dependent hexdb.profiles;
BEGIN
    PERFORM hexdb._check_may_define(map, hexdb._check_name('profile', name));
    IF hexdb._keeps_snapshot() THEN
        RAISE 'A profile created under % could miss changes made since the transaction began.',
            upper(current_setting('transaction_isolation')) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Create it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM hexdb._lock_map(map, 'define');
    PERFORM hexdb._map(map);  -- it may have been dropped meanwhile
    SELECT * INTO former FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name);
    IF FOUND AND replace IS NOT TRUE THEN
        RAISE 'Map % already has a profile named %.', quote_literal(map), quote_literal(name) USING
            ERRCODE = 'duplicate_object',
            HINT = 'Choose another name, or replace it: replace => true in SQL, replace=True in '
                   'Python, --replace on the command line.';
    END IF;
    IF unit !~ '^\S([^[:cntrl:]]{0,38}\S)?$' THEN
        RAISE '% cannot be a unit.', quote_literal(unit) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give m, s, min, h, or a word of your own of up to 40 characters.';
    END IF;
    SELECT map, name, cost, passable, false
    INTO new.map, new.name, new.cost, new.passable, new.is_built_in;
    new.unit := unit;
    new.timed := timed IS TRUE;
    new.cost_sql := hexdb._compile(map, 'cost', cost, 'double precision', user_path);
    new.passable_sql := hexdb._compile(map, 'passable', passable, 'boolean', user_path);
    IF base IS NOT NULL THEN
        PERFORM hexdb._check_base(map, name, base);
        new.factor_sql := new.cost_sql;
        new.own_passable_sql := new.passable_sql;
        new := hexdb._based_on(new, hexdb._profile(map, base));
    END IF;
    PERFORM hexdb._store_profile(new);
    PERFORM hexdb._warn_of_missing_seaways(new);

    FOR dependent IN
        SELECT * FROM hexdb.profiles p WHERE (p.map, p.base) = (map, name) ORDER BY p.name
    LOOP
        dependent.unit := nullif(dependent.unit, former.unit);  -- one that they shared follows
        PERFORM hexdb._store_profile(hexdb._based_on(dependent, new));
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._store_profile(p hexdb.profiles) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    p.inputs := hexdb._inputs(p.map, p.cost_sql || ' ' || p.passable_sql);
    p.medium := hexdb._kept_medium(p);
    INSERT INTO hexdb.profiles SELECT p.*
    ON CONFLICT ON CONSTRAINT profiles_pkey DO UPDATE
    SET (cost, passable, inputs, cost_sql, passable_sql, unit, base, factor_sql, own_passable_sql,
         timed, medium)
      = (p.cost, p.passable, p.inputs, p.cost_sql, p.passable_sql, p.unit, p.base, p.factor_sql,
         p.own_passable_sql, p.timed, p.medium);
    PERFORM hexdb._recompute(p.map, p.name);
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_base(map text, name text, base text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF base = name OR (hexdb._profile(map, base)).base IS NOT NULL THEN
        RAISE 'Profile % cannot be a base, since it has one itself.', quote_literal(base) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Name a profile with no base, and multiply the two factors in cost.';
    END IF;
    PERFORM hexdb._check_not_base(map, name);
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_not_base(map text, name text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    dependents CONSTANT text := (
        SELECT string_agg(p.name, ', ' ORDER BY p.name) FROM hexdb.profiles p
        WHERE (p.map, p.base) = (map, name));
BEGIN
    IF dependents IS NOT NULL THEN
        RAISE 'Profile % is the base of: %.', quote_literal(name), dependents USING
            ERRCODE = 'dependent_objects_still_exist',
            HINT = 'Drop those first, or replace them with another base.';
    END IF;
END $$;

-- The base's expressions become part of the profile's, so nothing else need know that it has one.
CREATE OR REPLACE FUNCTION hexdb._based_on(p hexdb.profiles, base hexdb.profiles)
RETURNS hexdb.profiles
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    p.base := base.name;
    p.unit := coalesce(p.unit, base.unit);
    p.timed := p.timed OR base.timed;
    p.cost_sql := format('hexdb._times(%s, %s)', base.cost_sql, p.factor_sql);
    p.passable_sql := format('CASE WHEN %s THEN %s END', base.passable_sql, p.own_passable_sql);
    RETURN p;
END $$;

-- A closed step stays closed, where 0 times infinity would be NaN.
CREATE OR REPLACE FUNCTION hexdb._times(cost double precision, factor double precision)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN 'Infinity' IN (cost, factor) THEN 'Infinity' ELSE cost * factor END
$$;

CREATE OR REPLACE FUNCTION hexdb.drop_profile(map text, name text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    relation text;
    count bigint;
BEGIN
    PERFORM hexdb._check_may_define(map, name), hexdb._lock_map(map, 'define');
    PERFORM hexdb._profile(map, name);
    PERFORM hexdb._check_not_base(map, name);
    FOREACH relation IN ARRAY '{marks, roads}'::text[] LOOP
        EXECUTE format('SELECT count(*) FROM hexdb.%I WHERE (map, profile) = ($1, $2)', relation)
        INTO count USING map, name;
        CONTINUE WHEN count = 0;
        RAISE 'Profile % has % of its own (%), which would be lost.',
            quote_literal(name), relation, count USING
            ERRCODE = 'dependent_objects_still_exist',
            HINT = format('Remove them first: DELETE FROM hexdb.%I WHERE map = %L AND '
                          'profile = %L.', relation, map, name);
    END LOOP;
    DELETE FROM hexdb.profiles p WHERE (p.map, p.name) = (map, name);
    DELETE FROM hexdb.cost_blocks c USING hexdb.maps m
    WHERE m.name = map AND (c.build, c.profile) = (m.build, name);
END $$;

COMMENT ON FUNCTION hexdb.drop_profile IS
'Remove a profile of your own, with its costs. It is refused while marks or roads name it, '
'or another has it as its base.';

CREATE OR REPLACE FUNCTION hexdb._list_profiles(map text)
RETURNS TABLE (name text, cost text, passable text, is_built_in boolean, is_stale boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT p.name, p.cost, p.passable, p.is_built_in,
           EXISTS (SELECT FROM hexdb.stale_profiles s WHERE (s.map, s.profile) = (p.map, p.name))
    FROM hexdb.profiles p
    WHERE p.map = (hexdb._map(_list_profiles.map)).name
    ORDER BY NOT p.is_built_in, p.name
$$;

CREATE OR REPLACE FUNCTION hexdb._describe_profile(map text, name text)
RETURNS TABLE (
    name text, cost text, passable text, is_built_in boolean, unit text, base text, timed boolean,
    times timestamptz[]
)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT p.name, p.cost, p.passable, p.is_built_in, p.unit, p.base, p.timed, ARRAY(
        SELECT nullif(s.slice, '-infinity') FROM hexdb.profile_slices s
        WHERE (s.map, s.profile) = (p.map, p.name) AND p.timed ORDER BY s.slice)
    FROM hexdb._profile($1, $2) p
$$;
