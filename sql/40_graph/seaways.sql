-- Giving a profile the roads and walls of seaway_lines.sql.

-- The scenarios of the walls that stand until a search lifts them. Doors could not do that: they
-- would also open the land, and the ice, that a profile itself closes.
CREATE OR REPLACE FUNCTION hexdb._unlifted(scenarios text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT 'unless:' || name FROM unnest('{arctic, antarctic, corinth, shallows}'::text[]) name
        WHERE (name = ANY (scenarios)) IS NOT TRUE);
END $$;

-- The line through some longitudes and latitudes, or NULL if it comes nowhere near a regional map,
-- whose projection may not reach that far.
CREATE OR REPLACE FUNCTION hexdb._line_near(
    grid hexdb.grid, points text, center hexdb._vector, radius_m float8
) RETURNS geometry LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ST_SetSRID(line, srid)
    FROM ST_GeomFromText('LINESTRING(' || points || ')', 4326) AS line,
         LATERAL (SELECT CASE grid.shape WHEN 'plane' THEN 4326 ELSE grid.srid END) AS given (srid)
    WHERE radius_m IS NULL OR ST_DWithin(
        ST_Segmentize(line, 1)::geography,
        ST_SetSRID(ST_Transform(_to_geometry(grid, center), srid), 4326)::geography, radius_m)
$$;

-- The rate of a profile's seaways, where neither a speed nor a rate is given.
CREATE OR REPLACE FUNCTION hexdb._seaway_rate(p hexdb.profiles) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF p.unit IN ('s', 'min', 'h') THEN
        RAISE 'Profile % counts time, and so needs a speed for the seaways.',
            quote_literal(p.name) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give speed_kmh (--speed-kmh on the command line), such as 15.';
    ELSIF p.unit = 'm' THEN
        RETURN greatest(round(p.min_rate::numeric, 6), 1);  -- lest seaways draw ships off the sea
    ELSIF (p.min_rate > 0) IS NOT TRUE THEN
        RAISE 'Profile % has no lowest rate to price the seaways by.', quote_literal(p.name) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give cost_per_m (--cost-per-m on the command line), in the profile''s unit.';
    END IF;
    RETURN p.min_rate;
END $$;

CREATE OR REPLACE FUNCTION hexdb._add_sea_walls(map text, profile text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    wall record;
    lines _wall[];
BEGIN
    FOR wall IN
        SELECT w.label, w.scenario, line
        FROM _bounding_disk(map) disk, _sea_walls() w,
             _line_near(grid_of(map), w.points, disk.center, disk.radius_m) AS line
        WHERE line IS NOT NULL AND (w.label, w.scenario) NOT IN (
            SELECT m.label, m.scenario FROM marks m
            WHERE (m.map, m.profile, m.kind) = (map, profile, 'wall')
              AND (m.label, m.scenario) IS NOT NULL)
          -- The shoreline has that isthmus, and a wall slows every search that comes near it.
          AND (w.scenario, (_map(map)).terrain #>> '{water, 0, source}')
              IS DISTINCT FROM ('unless:corinth', 'shoreline')
    LOOP
        lines := _walls_along(map, wall.line, closes_all => true);
        PERFORM _add_marks(map, _stored(map, ARRAY(SELECT l.edge FROM unnest(lines) l)),
                           'wall', NULL, profile, wall.scenario, wall.label, lines);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb._add_sea_roads(
    map text, profile text, speed_kmh float8, cost_per_m float8
) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    grid CONSTANT grid := grid_of(map);
    added bigint[];
BEGIN
    WITH seaway AS MATERIALIZED (
        SELECT s.label, s.scenario, line, own.id, own.geom
        FROM _bounding_disk(map) disk CROSS JOIN _seaways() s
        CROSS JOIN _line_near(grid, s.points, disk.center, disk.radius_m) AS line
        LEFT JOIN roads own ON (own.map, own.profile, own.label) = (map, profile, s.label)
            AND own.scenario IS NOT DISTINCT FROM s.scenario
        WHERE line IS NOT NULL
    ), repriced AS (
        -- A road with the label but another line is the user's own, and stays as it is.
        UPDATE roads r SET speed_kmh = speed_kmh, cost_per_m = cost_per_m
        FROM seaway s
        WHERE r.id = s.id AND s.geom = _road_line(grid, s.line)
          AND (r.speed_kmh IS DISTINCT FROM speed_kmh OR r.cost_per_m <> cost_per_m)
    ), inserted AS (
        INSERT INTO roads AS r (map, profile, geom, speed_kmh, cost_per_m, scenario, label)
        SELECT map, profile, s.line, speed_kmh, cost_per_m, s.scenario, s.label
        FROM seaway s WHERE s.id IS NULL
        RETURNING r.id
    ) SELECT array_agg(id) INTO added FROM inserted;
    DELETE FROM roads r
    WHERE r.id = ANY (added) AND NOT EXISTS (SELECT FROM road_pieces p WHERE p.road = r.id);

    RETURN QUERY
    SELECT r.id FROM roads r JOIN _seaways() s
        ON s.label = r.label AND s.scenario IS NOT DISTINCT FROM r.scenario
    WHERE (r.map, r.profile) = (map, profile) ORDER BY r.id;
END $$;

-- A profile takes no roads or marks from its base. Unwarned, its ship would sail over the pole.
CREATE OR REPLACE FUNCTION hexdb._warn_of_missing_seaways(p hexdb.profiles) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF p.base IS NOT NULL AND ARRAY[p.base] = ARRAY(
        SELECT DISTINCT r.profile FROM roads r
        WHERE r.map = p.map AND r.profile IN (p.name, p.base)
          AND r.label IN (SELECT s.label FROM _seaways() s))
    THEN
        RAISE WARNING 'Profile % does not get the seaways of its base.', quote_literal(p.name) USING
            HINT = format('Give it its own, with add_seaways or ''hexdb seaways %s --profile %s''.',
                          p.map, p.name);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb.add_seaways(
    map text, profile text DEFAULT 'merchant', speed_kmh float8 DEFAULT NULL,
    cost_per_m float8 DEFAULT NULL
) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    stored CONSTANT maps := _map(coalesce(map, ''));
    ship profiles;
BEGIN
    IF stored.srid = 0 OR abs(stored.radius_m / _earth_radius_m() - 1) > 0.01 THEN
        RAISE 'Map % does not lie on the Earth, where the seaways are.', quote_literal(map) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Draw its canals with add_road.';
    END IF;
    -- Runs take turns, so that none adds what another is adding.
    PERFORM _lock_map(map, 'change');
    IF NOT EXISTS (SELECT FROM profiles p WHERE (p.map, p.name) = (map, profile)) THEN
        ship := _profile(map, 'ship');
        PERFORM create_profile(map, profile, ship.cost, ship.passable, unit => ship.unit);
    END IF;
    IF speed_kmh IS NULL AND cost_per_m IS NULL THEN
        cost_per_m := _seaway_rate(_profile(map, profile));
    END IF;
    PERFORM _checked_rate(_profile(map, profile), speed_kmh, cost_per_m);

    -- Walls come first, or each would warn of the road that it is meant to cut.
    PERFORM _add_sea_walls(map, profile);
    RETURN QUERY SELECT * FROM _add_sea_roads(map, profile, speed_kmh, cost_per_m);
END $$;
COMMENT ON FUNCTION hexdb.add_seaways IS
    'Gives a profile the world''s ship canals, narrow straits and deep rivers as labeled roads, and '
    'walls across polar ice and shallows. Scenarios such as no_suez close one passage, and arctic '
    'lifts the northern walls. A profile that does not exist is made like ship; one whose unit is a '
    'time needs speed_kmh. It returns the roads'' IDs, which a rerun keeps. Not for navigation.';
