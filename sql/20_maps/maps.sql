-- Finding a map by its name, and what may be a name.

CREATE OR REPLACE FUNCTION hexdb._map(map text) RETURNS hexdb.maps
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    stored hexdb.maps;
BEGIN
    SELECT * INTO stored FROM hexdb.maps m WHERE m.name = map;
    IF NOT FOUND THEN
        RAISE 'There is no map named %.', quote_literal(map) USING
            ERRCODE = 'undefined_object',
            HINT = coalesce(
                (SELECT 'The maps are: ' || string_agg(m.name, ', ' ORDER BY m.name) || '.'
                 FROM hexdb.maps m),
                'Load one with ''hexdb load'' or ''hexdb demo''.');
    END IF;
    RETURN stored;
END $$;

-- Names also name views and columns. hexdb.db.names is the same rule in Python.
CREATE OR REPLACE FUNCTION hexdb._check_name(kind text, name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    suggestion text := coalesce(name, '');
BEGIN
    IF name COLLATE "C" ~ '^[a-z][a-z0-9_]{0,39}$' THEN
        RETURN name;
    END IF;
    IF getdatabaseencoding() = 'UTF8' THEN
        suggestion := regexp_replace(normalize(suggestion, NFKD), '[\u0300-\u036f]', '', 'g');
    END IF;
    suggestion := lower(btrim(regexp_replace(suggestion COLLATE "C", '[^A-Za-z0-9]+', '_', 'g'), '_')
                        COLLATE "C");
    IF suggestion !~ '^[a-z]' THEN
        suggestion := kind || '_' || suggestion;
    END IF;
    RAISE '% cannot name a %.', quote_nullable(name), kind USING
        ERRCODE = 'invalid_parameter_value',
        HINT = format('Use up to 40 lowercase letters, digits and underscores, '
                      'starting with a letter, such as %L.', rtrim(left(suggestion, 40), '_'));
END $$;

CREATE OR REPLACE FUNCTION hexdb._grid(map hexdb.maps) RETURNS hexdb.grid
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(
        map.shape, map.frequency, map.projection, map.radius_m, map.srid,
        map.side, map.origin_x, map.origin_y, map.meters_per_unit
    )::hexdb.grid
$$;

-- The C kernel cannot name the type hexdb.grid, so it takes that of its second argument.
CREATE OR REPLACE FUNCTION hexdb._grid_of(map varchar, any_grid hexdb._any_grid) RETURNS hexdb.grid
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    found_grid grid;
BEGIN
    -- Not the whole row, whose region may be a large polygon.
    SELECT m.shape, m.frequency, m.projection, m.radius_m, m.srid,
           m.side, m.origin_x, m.origin_y, m.meters_per_unit
    INTO found_grid FROM maps m WHERE m.name = map;
    IF NOT FOUND THEN
        PERFORM _map(map);
    END IF;
    RETURN found_grid;
END $$;

CREATE OR REPLACE FUNCTION hexdb.grid_of(map text) RETURNS hexdb.grid
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._grid_of(map, '(,,,,,,,,)'::hexdb.grid)
$$;
COMMENT ON FUNCTION hexdb.grid_of IS
    'The grid of a map. Functions given it answer for the whole grid, beyond the map too.';

-- A box around a map on the plane, in its own coordinates.
CREATE OR REPLACE FUNCTION hexdb._map_extent(stored hexdb.maps) RETURNS geometry
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT ST_SetSRID(CASE
        WHEN $1.region ? 'bounds' THEN ST_Expand(
            ST_MakeEnvelope(bounds[1], bounds[2], bounds[3], bounds[4]), 2 * $1.side)
        ELSE ST_Expand(
            ST_Point($1.origin_x + 1.5 * $1.side * anchor[1],
                     $1.origin_y + sqrt(3) * $1.side * (anchor[2] + anchor[1] / 2)),
            2 * $1.side * (1 + size[1] + coalesce(size[2], 0)))
    END, $1.srid)
    FROM jsonb_to_record($1.region) AS region (bounds float8[], anchor float8[], size float8[])
$$;

-- A valid copy of a user's geometry in a map's coordinates, or at least of all that is on the map.
CREATE OR REPLACE FUNCTION hexdb._on_map(map text, geom geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _clean_geometry(
        grid, geom, CASE grid.shape WHEN 'plane' THEN _map_extent(_map(map)) END
    );
END $$;
