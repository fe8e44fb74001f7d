-- Grids as values.

COMMENT ON TYPE hexdb.grid IS
    'Pure geometry: a shape, a frequency and a projection. Get one from make_grid or grid_of.';
COMMENT ON COLUMN hexdb.grid.shape IS 'icosahedron, octahedron, tetrahedron or plane.';
COMMENT ON COLUMN hexdb.grid.frequency IS 'The steps along one edge of the solid. NULL on a plane.';
COMMENT ON COLUMN hexdb.grid.projection IS 'Where the parts lie on the sphere. NULL on a plane.';
COMMENT ON COLUMN hexdb.grid.radius_m IS 'The radius of the body. NULL on a plane.';
COMMENT ON COLUMN hexdb.grid.srid IS 'The SRID of its coordinates: 4326 on a solid, 0 on a board.';
COMMENT ON COLUMN hexdb.grid.side IS 'On a plane, the side of a hexagon, in the units of its SRID.';
COMMENT ON COLUMN hexdb.grid.origin_x IS 'On a plane, the x of the center of cell (0, 0).';
COMMENT ON COLUMN hexdb.grid.origin_y IS 'On a plane, the y of the center of cell (0, 0).';
COMMENT ON COLUMN hexdb.grid.meters_per_unit IS 'On a plane, the meters in one unit of its SRID.';

-- The radius of the sphere with the area of WGS84. A grid of this radius is on the ellipsoid.
CREATE OR REPLACE FUNCTION hexdb._earth_radius_m() RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 6371007.181::float8 $$;

-- The finest grid whose IDs stay below 2^53.
CREATE OR REPLACE FUNCTION hexdb._max_frequency() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 1 << 23 $$;

CREATE OR REPLACE FUNCTION hexdb._is_positive(value float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT value > 0 AND value < 'Infinity' $$;

-- NaN is not finite: PostgreSQL sorts it above infinity.
CREATE OR REPLACE FUNCTION hexdb._is_finite(value float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT abs(value) < 'Infinity' $$;

CREATE OR REPLACE FUNCTION hexdb._is_recursive(projection text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT projection IN ('midpoint', 'kinked') $$;

CREATE OR REPLACE FUNCTION hexdb._is_power_of_two(value integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT value & (value - 1::bigint) = 0 $$;

-- The distance between the centers of flat regular hexagons of the grid's mean area.
CREATE OR REPLACE FUNCTION hexdb._spacing_m(grid hexdb.grid) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN sqrt(3) * grid.side * grid.meters_per_unit;
    END IF;
    RETURN grid.radius_m * sqrt(8 * pi() / (sqrt(3) * _diamond_count(grid.shape))) / grid.frequency;
END $$;

CREATE OR REPLACE FUNCTION hexdb.make_grid(
    frequency integer DEFAULT NULL,
    shape text DEFAULT 'icosahedron',
    projection text DEFAULT NULL,
    radius_m float8 DEFAULT NULL,
    spacing_m float8 DEFAULT NULL,
    side float8 DEFAULT NULL,
    srid integer DEFAULT NULL,
    origin_x float8 DEFAULT NULL,
    origin_y float8 DEFAULT NULL,
    meters_per_unit float8 DEFAULT NULL
) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF shape = 'plane' THEN
        IF num_nonnulls(frequency, projection, radius_m) > 0 THEN
            RAISE 'A plane has no frequency, projection or radius.' USING
                ERRCODE = 'invalid_parameter_value', HINT = 'Give it a side or a spacing_m.';
        END IF;
        PERFORM _check_plane_srid(srid, meters_per_unit);
        RETURN _make_plane(
            side, spacing_m, coalesce(srid, 0), coalesce(origin_x, 0), coalesce(origin_y, 0),
            coalesce(meters_per_unit, 1)
        );
    ELSIF _diamond_count(shape) IS NULL THEN
        RAISE 'There is no shape named %.', quote_nullable(shape) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Use icosahedron, octahedron, tetrahedron or plane.';
    ELSIF num_nonnulls(side, srid, origin_x, origin_y, meters_per_unit) > 0 THEN
        RAISE 'Only a plane has a side, an SRID, an origin and a unit.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Add shape => ''plane'', or give a frequency or a spacing_m.';
    END IF;
    RETURN _make_solid(
        shape, frequency, spacing_m, coalesce(projection, 'equal_area'),
        coalesce(radius_m, _earth_radius_m())
    );
END $$;
COMMENT ON FUNCTION hexdb.make_grid IS
    'A grid to pass in place of a map''s name, with nothing loaded. A solid takes a frequency, up '
    'to 8,388,608, or a spacing_m; its projection is equal_area (the default) or gnomonic. A plane '
    'takes a side or a spacing_m, and may have an SRID and an origin. It needs meters_per_unit if '
    'its unit is not the meter.';

CREATE OR REPLACE FUNCTION hexdb._make_solid(
    shape text, frequency float8, spacing_m float8, projection text, radius_m float8
) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    made grid := ROW(shape, 1, projection, radius_m, 4326, NULL, NULL, NULL, NULL)::grid;
BEGIN
    IF num_nonnulls(frequency, spacing_m) <> 1 THEN
        RAISE 'A grid needs either a frequency or a spacing_m.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Try make_grid(128) or make_grid(spacing_m => 60000).';
    END IF;
    IF projection NOT IN ('equal_area', 'gnomonic') AND NOT _is_recursive(projection) THEN
        RAISE 'There is no projection named %.', quote_literal(projection) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Use equal_area or gnomonic.';
    END IF;
    made.radius_m := _check_positive('radius_m', radius_m);
    IF frequency IS NULL THEN
        frequency := greatest(1, round(_spacing_m(made) / _check_positive('spacing_m', spacing_m)));
    END IF;
    IF frequency NOT BETWEEN 1 AND _max_frequency() THEN
        RAISE 'There is no grid of frequency %.', frequency USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format(
                'The nearest that works is %s.', least(greatest(frequency, 1), _max_frequency())
            );
    END IF;
    made.frequency := frequency;
    RETURN _check_computable(made);
END $$;

-- spatial_ref_sys can only refuse a grid, never change it, so make_grid stays immutable. An SRID
-- that it lacks is let through: a restore may reach a user's table before their own SRIDs.
CREATE OR REPLACE FUNCTION hexdb._check_plane_srid(srid integer, meters_per_unit float8)
RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    definition CONSTANT text :=
        (SELECT s.proj4text FROM spatial_ref_sys s WHERE s.srid = _check_plane_srid.srid);
BEGIN
    IF srid < 0 OR definition ~ '[+]proj=(longlat|geocent)' THEN
        RAISE 'A plane cannot lie in SRID %.', srid USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give the SRID of a projected CRS, or none for a board.';
    ELSIF meters_per_unit IS NULL AND definition ~ '[+](to_meter=|units=(?!m( |$)))' THEN
        RAISE 'The unit of SRID % is not the meter.', srid USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Add meters_per_unit: 0.3048 for feet, or 1200 / 3937.0 for US survey feet.';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb._make_plane(
    side float8, spacing_m float8, srid integer, origin_x float8, origin_y float8,
    meters_per_unit float8
) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF num_nonnulls(side, spacing_m) <> 1 THEN
        RAISE 'A plane needs either a side or a spacing_m.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Try make_grid(shape => ''plane'', side => 1).';
    ELSIF NOT (_is_finite(origin_x) AND _is_finite(origin_y)) THEN
        RAISE 'The origin (%, %) is not a place.', origin_x, origin_y USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give two finite numbers.';
    END IF;
    PERFORM _check_positive('meters_per_unit', meters_per_unit);
    side := coalesce(
        _check_positive('side', side),
        _check_positive('spacing_m', spacing_m) / meters_per_unit / sqrt(3)
    );
    RETURN ROW('plane', NULL, NULL, NULL, srid, side, origin_x, origin_y, meters_per_unit)::grid;
END $$;
