-- Quicker ways to most cells of the default grid and their centers, for servers without hexdb_native.

-- The frequency of a grid that is the default one in all else; NULL for any other.
CREATE OR REPLACE FUNCTION hexdb._default_frequency(
    shape text, frequency integer, projection text, radius_m float8
) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN shape = 'icosahedron' AND projection = 'equal_area'
            AND radius_m = hexdb._earth_radius_m()
            AND frequency BETWEEN 1 AND hexdb._max_frequency()
        THEN frequency
    END
$$;

-- The weight that a point on the sphere has on one vertex of a face.
CREATE OR REPLACE FUNCTION hexdb._face_weight(
    shape text, face integer, vertex integer, x float8, y float8, z float8
) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (hexdb._face_weights(shape))[face][vertex][0] * x
        + (hexdb._face_weights(shape))[face][vertex][1] * y
        + (hexdb._face_weights(shape))[face][vertex][2] * z
$$;

-- The steps from _from_coordinates to _encode in one function, since calls cost PL/pgSQL more than
-- the arithmetic does. It gives NULL for whatever needs care: a point near a side, a cell on a
-- seam, coordinates out of range.
CREATE OR REPLACE FUNCTION hexdb._quick_cell_at(frequency integer, lon float8, lat float8)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    x float8; y float8; z float8;
    a float8; b float8; c float8;
    middle float8; low float8;
    length float8; sin_at_d float8; cap_to_d float8; out float8;
    face integer; i integer; j integer;
BEGIN
    IF NOT (abs(lon) BETWEEN 1e-30 AND 360 AND abs(lat) BETWEEN 1e-30 AND 90) THEN
        RETURN NULL;
    END IF;
    z := sin(radians(lat));
    z := tan(radians(lat)) * _to_authalic(z * z);
    length := sqrt(1 + z * z);
    x := cos(radians(lon)) / length;
    y := sin(radians(lon)) / length;
    z := z / length;

    face := (_face_guesses('icosahedron'))[1.99 * x + 1.5][1.99 * y + 1.5][1.99 * z + 1.5];
    LOOP
        a := _face_weight('icosahedron', face, 0, x, y, z);
        b := _face_weight('icosahedron', face, 1, x, y, z);
        c := _face_weight('icosahedron', face, 2, x, y, z);
        low := least(a, b, c);
        EXIT WHEN low > -1e-14;
        face := (_faces_opposite('icosahedron'))[face]
            [CASE low WHEN a THEN 0 WHEN b THEN 1 ELSE 2 END];
    END LOOP;

    middle := _median(a, b, c);
    x := _sin_edge('icosahedron') * (middle + _cos_angle('icosahedron') * low);
    y := _sin_edge('icosahedron') * _sin_angle('icosahedron') * low;
    z := greatest(a, b, c) + _cos_edge('icosahedron') * (middle + low);
    length := sqrt(x * x + y * y) + 1e-100;
    y := y / length;
    sin_at_d := sqrt(1 - y * y * _cos_half_edge('icosahedron') ^ 2);
    cap_to_d := 1 - x / length * _cos_half_edge('icosahedron') / sin_at_d;
    out := frequency * length / sqrt((1 + z) * cap_to_d);
    z := out * asin(y * sin_at_d * cap_to_d) / (3 * _triangle_area('icosahedron'));

    -- The flat weights of the face's second and third vertices, in lattice steps.
    -- Equal weights stay equal, so it does not matter which of two is taken for the other.
    b := CASE b WHEN low THEN z WHEN middle THEN (out - z) / 2 ELSE frequency - (out + z) / 2 END;
    c := CASE c WHEN low THEN z WHEN middle THEN (out - z) / 2 ELSE frequency - (out + z) / 2 END;
    x := b + c * (1 - face % 2);
    y := c + b * (face % 2);

    -- A cell is where x + y, 2x - y and 2y - x are each within 1 of its center's.
    i := floor((floor(x + y) + floor(2 * x - y) + 2) / 3);
    j := floor((floor(x + y) + floor(2 * y - x) + 2) / 3);
    x := x - i;
    y := y - j;
    RETURN CASE
        WHEN greatest(abs(x + y), abs(2 * x - y), abs(2 * y - x)) < 0.9999
            AND least(i, j) > 0 AND greatest(i, j) < frequency
        THEN _join(_bits(frequency), face / 2, i, j)
    END;
END $$;

-- One coordinate of the point with these weights on the vertices of a face.
CREATE OR REPLACE FUNCTION hexdb._on_face(
    shape text, face integer, axis integer, a float8, b float8, c float8
) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT a * (hexdb._face_vertices(shape))[face][0][axis]
        + b * (hexdb._face_vertices(shape))[face][1][axis]
        + c * (hexdb._face_vertices(shape))[face][2][axis]
$$;

-- The steps from _check_id to _inflate in the same way. It gives NULL for any number but a cell
-- that lies in a diamond, so an answer proves the ID valid.
CREATE OR REPLACE FUNCTION hexdb._quick_point(frequency integer, cell bigint) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shift CONSTANT integer := 2 * _bits(frequency) + 3;
    curve CONSTANT bigint := (cell & ((1::bigint << shift) - 1)) >> 3;
    i CONSTANT integer := _squeeze(curve);
    j CONSTANT integer := _squeeze(curve >> 1);
    face integer;
    a float8; b float8; c float8;
    high float8; middle float8; low float8;
    flat_middle float8; flat_low float8; x float8; y float8; cap float8;
BEGIN
    IF cell & 7 <> 0 OR cell >> shift NOT BETWEEN 1 AND 10 OR greatest(i, j) >= frequency THEN
        RETURN NULL;
    END IF;
    face := 2 * (cell >> shift)::integer - 1 - (i >= j)::integer;
    a := frequency - greatest(i, j);  -- the flat weights, in lattice steps
    b := CASE WHEN i < j THEN i ELSE i - j END;
    c := frequency - a - b;
    flat_middle := _median(a, b, c);
    flat_low := least(a, b, c);

    y := 3 * _triangle_area('icosahedron') * flat_low / (2 * flat_middle + flat_low + 1e-100);
    x := cos(y) - _cos_half_edge('icosahedron');
    y := sin(y);
    cap := (2 * flat_middle + flat_low) / frequency;
    cap := cap * cap * (1 - x * _cos_half_edge('icosahedron')
        / sqrt(x * x + y * y * (1 - _cos_half_edge('icosahedron') ^ 2)));
    high := sqrt(cap * (2 - cap) / (x * x + y * y))
        / (_sin_angle('icosahedron') * _sin_edge('icosahedron'));
    middle := high * (_sin_angle('icosahedron') * x - _cos_angle('icosahedron') * y);
    low := high * y;
    high := 1 - cap - _cos_edge('icosahedron') * (middle + low);

    a := CASE a WHEN flat_low THEN low WHEN flat_middle THEN middle ELSE high END;
    b := CASE b WHEN flat_low THEN low WHEN flat_middle THEN middle ELSE high END;
    c := CASE c WHEN flat_low THEN low WHEN flat_middle THEN middle ELSE high END;
    RETURN ROW(
        _on_face('icosahedron', face, 0, a, b, c), _on_face('icosahedron', face, 1, a, b, c),
        _on_face('icosahedron', face, 2, a, b, c)
    )::_vector;
END $$;
