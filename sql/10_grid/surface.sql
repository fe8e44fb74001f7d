-- Where things lie. A point is a unit vector on the sphere, or (x, y, 0) on a plane.

CREATE OR REPLACE FUNCTION hexdb._dot(a hexdb._vector, b hexdb._vector) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT a.x * b.x + a.y * b.y + a.z * b.z $$;

-- a + times * b
CREATE OR REPLACE FUNCTION hexdb._plus(a hexdb._vector, b hexdb._vector, times float8 DEFAULT 1)
RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(a.x + times * b.x, a.y + times * b.y, a.z + times * b.z)::hexdb._vector
$$;

CREATE OR REPLACE FUNCTION hexdb._cross_product(a hexdb._vector, b hexdb._vector)
RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)::hexdb._vector
$$;

CREATE OR REPLACE FUNCTION hexdb._unit(a hexdb._vector) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    length CONSTANT float8 := sqrt(_dot(a, a));
BEGIN
    RETURN ROW(a.x / length, a.y / length, a.z / length)::_vector;
END $$;

-- The cross product of a and b, without the cancellation that ruins it for close points.
CREATE OR REPLACE FUNCTION hexdb._normal(a hexdb._vector, b hexdb._vector) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    b := _plus(b, a, -1);
    RETURN ROW(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)::_vector;
END $$;

-- The point a share of the way from a to b.
CREATE OR REPLACE FUNCTION hexdb._point_between(
    is_plane boolean, a hexdb._vector, b hexdb._vector, share float8
) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point CONSTANT hexdb._vector := hexdb._plus(a, hexdb._plus(b, a, -1), share);
BEGIN
    RETURN CASE WHEN is_plane THEN point ELSE hexdb._unit(point) END;
END $$;

-- What share of the way from a to b the point nearest to p lies.
CREATE OR REPLACE FUNCTION hexdb._nearest_share(p hexdb._vector, a hexdb._vector, b hexdb._vector)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    b := hexdb._plus(b, a, -1);
    RETURN least(greatest(hexdb._dot(hexdb._plus(p, a, -1), b) / nullif(hexdb._dot(b, b), 0), 0), 1);
END $$;

CREATE OR REPLACE FUNCTION hexdb._nearest_point(
    is_plane boolean, p hexdb._vector, a hexdb._vector, b hexdb._vector
) RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._point_between(is_plane, a, b, hexdb._nearest_share(p, a, b))
$$;

-- The point with these weights on three others.
CREATE OR REPLACE FUNCTION hexdb._blend(
    weights float8[], a hexdb._vector, b hexdb._vector, c hexdb._vector
) RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._unit(ROW(
        weights[1] * a.x + weights[2] * b.x + weights[3] * c.x,
        weights[1] * a.y + weights[2] * b.y + weights[3] * c.y,
        weights[1] * a.z + weights[2] * b.z + weights[3] * c.z
    )::hexdb._vector)
$$;

-- The tangent of the authalic latitude over that of the geodetic, by the latter's squared sine.
CREATE OR REPLACE FUNCTION hexdb._to_authalic(s float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (((1.7906353222353157e-13 * s + 4.251642121410944e-11) * s + 1.0801494961503602e-08) * s
        + 2.985081774983443e-06) * s + 0.9955300884366168
$$;

CREATE OR REPLACE FUNCTION hexdb._from_authalic(s float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (((8.071283478007871e-13 * s - 1.0928184047756555e-10) * s + 1.6283682131045453e-08) * s
        - 3.039055777123156e-06) * s + 1.0044899813830868
$$;

-- PostgreSQL raises an error where a product underflows, so the tiniest numbers must become 0.
CREATE OR REPLACE FUNCTION hexdb._flush(value float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT value + 1e-30 - 1e-30 $$;

-- A hundred turns, for tracks whose longitudes run on.
CREATE OR REPLACE FUNCTION hexdb._max_longitude() RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 36000::float8 $$;

CREATE OR REPLACE FUNCTION hexdb._check_coordinates(grid hexdb.grid, x float8, y float8)
RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT (_is_finite(x) AND _is_finite(y)) THEN
        RAISE '(%, %) is not a place.', x, y USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give finite numbers, or NULL for none.';
    ELSIF grid.shape <> 'plane' AND abs(y) > 90 THEN
        RAISE 'Latitude % is outside -90 to 90.', y USING
            ERRCODE = 'invalid_parameter_value',
            HINT = CASE
                WHEN abs(y) > 360 THEN 'If these are not degrees, pass a geometry with its SRID.'
                ELSE 'Longitude comes first: is the pair swapped?'
            END;
    ELSIF grid.shape <> 'plane' AND abs(x) > _max_longitude() THEN
        RAISE 'Longitude % is outside -% to %.', x, _max_longitude(), _max_longitude() USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'If these are not degrees, pass a geometry with its SRID.';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb._from_coordinates(grid hexdb.grid, x float8, y float8)
RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    up float8;
    out float8;
    length float8;
BEGIN
    IF NOT (_is_finite(x) AND _is_finite(y))
        OR (abs(y) > 90 OR abs(x) > _max_longitude()) AND grid.shape <> 'plane'
    THEN
        PERFORM _check_coordinates(grid, x, y);
    ELSIF grid.shape = 'plane' THEN
        RETURN ROW(_flush(x), _flush(y), 0)::_vector;
    END IF;
    x := radians(_flush(x));
    y := radians(_flush(y));
    up := sin(y);
    out := cos(y);
    IF grid.radius_m = _earth_radius_m() THEN
        up := up * _to_authalic(up * up);
    END IF;
    length := sqrt(up * up + out * out);
    RETURN ROW(cos(x) * out / length, sin(x) * out / length, up / length)::_vector;
END $$;

-- A unit vector this near a pole or the antimeridian was meant to be on it.
CREATE OR REPLACE FUNCTION hexdb._snap_to_zero(value float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN abs(value) < 2e-14 THEN 0 ELSE value END
$$;

-- Longitudes are above -180 and at most 180; that of a pole is 0.
CREATE OR REPLACE FUNCTION hexdb._to_coordinates(grid hexdb.grid, point hexdb._vector) RETURNS point
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    x CONSTANT float8 := _snap_to_zero(point.x);
    y CONSTANT float8 := _snap_to_zero(point.y);
    z float8 := _snap_to_zero(point.z);
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN point(point.x, point.y);
    ELSIF grid.radius_m = _earth_radius_m() THEN
        z := z * _from_authalic(z * z);
    END IF;
    RETURN point(degrees(atan2(y, x)), degrees(atan2(z, sqrt(x * x + y * y))));
END $$;

CREATE OR REPLACE FUNCTION hexdb._to_geometry(grid hexdb.grid, point hexdb._vector)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ST_SetSRID(_to_coordinates(grid, point)::geometry, grid.srid);
END $$;

CREATE OR REPLACE FUNCTION hexdb._locate(grid hexdb.grid, point hexdb._vector) RETURNS hexdb._spot
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    difference float8;
    total float8;
BEGIN
    IF grid.shape <> 'plane' THEN
        RETURN _flatten(grid, point);
    END IF;
    difference := 4 * (point.x - grid.origin_x) / grid.side;
    total := 12 * (point.y - grid.origin_y) / (grid.side * sqrt(3));
    RETURN ROW(0, (total + difference) / 2, (total - difference) / 2)::_spot;
END $$;

-- The point at a position, which may lie just over a seam.
CREATE OR REPLACE FUNCTION hexdb._point(grid hexdb.grid, diamond integer, x float8, y float8)
RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN ROW(
            grid.origin_x + grid.side * (x - y) / 4,
            grid.origin_y + grid.side * sqrt(3) * (x + y) / 12,
            0
        )::_vector;
    ELSIF least(x, y) < 0 OR greatest(x, y) > 6 * grid.frequency THEN
        RETURN _inflate(grid, _fold(grid, diamond, x, y));
    END IF;
    RETURN _inflate(grid, ROW(diamond, x, y)::_spot);
END $$;

CREATE OR REPLACE FUNCTION hexdb._part_point(grid hexdb.grid, id bigint) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT _position := _decode(grid, id);
BEGIN
    RETURN _point(grid, place.diamond, place.x, place.y);
END $$;

CREATE OR REPLACE FUNCTION hexdb._distance_m(grid hexdb.grid, p hexdb._vector, q hexdb._vector)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    chord CONSTANT float8 := sqrt((p.x - q.x) ^ 2 + (p.y - q.y) ^ 2 + (p.z - q.z) ^ 2);
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN grid.meters_per_unit * chord;
    END IF;
    RETURN 2 * grid.radius_m
        * atan2(chord, sqrt((p.x + q.x) ^ 2 + (p.y + q.y) ^ 2 + (p.z + q.z) ^ 2));
END $$;

-- The spacing in the grid's own coordinates: on a globe, in degrees of latitude.
CREATE OR REPLACE FUNCTION hexdb._spacing_in_units(grid hexdb.grid) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(sqrt(3) * grid.side, degrees(hexdb._spacing_m(grid) / grid.radius_m))
$$;

-- A share of the way from a to b, and never beyond them: a latitude must not round to over 90.
CREATE OR REPLACE FUNCTION hexdb._between(a float8, b float8, share float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT least(greatest((1 - share) * a + share * b, least(a, b)), greatest(a, b))
$$;
