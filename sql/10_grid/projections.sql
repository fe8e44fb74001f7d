-- Between a solid's flat faces and the unit sphere. It mirrors hexdb/grid/projections.py, which
-- explains the equal-area formulas.
--
-- A point on a flat face is three barycentric weights that sum to 1. A point on the sphere is
-- also a weighted sum of its face's vertices, so a projection only turns weights into weights.

CREATE OR REPLACE FUNCTION hexdb._flatten(grid hexdb.grid, point hexdb._vector) RETURNS hexdb._spot
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    to_weights CONSTANT float8[] := _face_weights(grid.shape);
    x CONSTANT float8 := point.x;
    y CONSTANT float8 := point.y;
    z CONSTANT float8 := point.z;
    face integer := (_face_guesses(grid.shape))[1.99 * x + 1.5][1.99 * y + 1.5][1.99 * z + 1.5];
    a float8;
    b float8;
    c float8;
    flat float8[];
BEGIN
    LOOP  -- A negative weight says that the point lies beyond the side opposite its vertex.
        a := to_weights[face][0][0] * x + to_weights[face][0][1] * y + to_weights[face][0][2] * z;
        b := to_weights[face][1][0] * x + to_weights[face][1][1] * y + to_weights[face][1][2] * z;
        c := to_weights[face][2][0] * x + to_weights[face][2][1] * y + to_weights[face][2][2] * z;
        EXIT WHEN least(a, b, c) > -1e-14 IS NOT FALSE;
        face := (_faces_opposite(grid.shape))[face]
            [CASE least(a, b, c) WHEN a THEN 0 WHEN b THEN 1 ELSE 2 END];
    END LOOP;

    flat := CASE grid.projection
        WHEN 'equal_area' THEN _flatten_equal_area(grid.shape, a, b, c)
        WHEN 'gnomonic' THEN ARRAY[a / (a + b + c), b / (a + b + c), c / (a + b + c)]
        ELSE _flatten_recursive(grid, face, point)
    END;
    RETURN ROW(
        face / 2,
        6 * grid.frequency * (flat[2] + flat[3] * (1 - face % 2)),
        6 * grid.frequency * (flat[3] + flat[2] * (face % 2))
    )::_spot;
END $$;

-- The point on the sphere, of a spot within its diamond.
CREATE OR REPLACE FUNCTION hexdb._inflate(grid hexdb.grid, spot hexdb._spot) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    v CONSTANT float8[] := _face_vertices(grid.shape);
    x CONSTANT float8 := spot.x / (6 * grid.frequency);
    y CONSTANT float8 := spot.y / (6 * grid.frequency);
    face CONSTANT integer := 2 * spot.diamond + (x < y)::integer;
    w float8[] := CASE WHEN x < y THEN ARRAY[1 - y, x, y - x] ELSE ARRAY[1 - x, x - y, y] END;
BEGIN
    IF grid.projection = 'equal_area' THEN
        w := _inflate_equal_area(grid.shape, w[1], w[2], w[3]);
    ELSIF grid.projection <> 'gnomonic' THEN
        RETURN _inflate_recursive(grid, face, w);
    END IF;
    RETURN _unit(ROW(
        w[1] * v[face][0][0] + w[2] * v[face][1][0] + w[3] * v[face][2][0],
        w[1] * v[face][0][1] + w[2] * v[face][1][1] + w[3] * v[face][2][1],
        w[1] * v[face][0][2] + w[2] * v[face][1][2] + w[3] * v[face][2][2]
    )::_vector);
END $$;

CREATE OR REPLACE FUNCTION hexdb._median(a float8, b float8, c float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT least(greatest(a, b), greatest(least(a, b), c))
$$;

-- high, middle and low, arranged so that they rank as a, b and c do.
CREATE OR REPLACE FUNCTION hexdb._in_order_of(
    a float8, b float8, c float8, high float8, middle float8, low float8
) RETURNS float8[] LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN a >= b AND b >= c THEN ARRAY[high, middle, low]
        WHEN a >= b AND a >= c THEN ARRAY[high, low, middle]
        WHEN a >= b THEN ARRAY[middle, low, high]
        WHEN a >= c THEN ARRAY[middle, high, low]
        WHEN b >= c THEN ARRAY[low, high, middle]
        ELSE ARRAY[low, middle, high]
    END
$$;

CREATE OR REPLACE FUNCTION hexdb._flatten_equal_area(shape text, a float8, b float8, c float8)
RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    middle CONSTANT float8 := _median(a, b, c);
    low CONSTANT float8 := least(a, b, c);
    -- A frame with the nearest vertex on the z axis and the next in the plane y = 0.
    x CONSTANT float8 := _sin_edge(shape) * (middle + _cos_angle(shape) * low);
    y CONSTANT float8 := _sin_edge(shape) * _sin_angle(shape) * low;
    z CONSTANT float8 := greatest(a, b, c) + _cos_edge(shape) * (middle + low);
    sin_from_a CONSTANT float8 := sqrt(x * x + y * y) + 1e-100;
    sin_at_d CONSTANT float8 := sqrt(1 - (y / sin_from_a * _cos_half_edge(shape)) ^ 2);
    cap_to_d CONSTANT float8 := 1 - x / sin_from_a * _cos_half_edge(shape) / sin_at_d;
    out CONSTANT float8 := sin_from_a / sqrt((1 + z) * cap_to_d);
    flat_low CONSTANT float8 :=
        out * asin(y / sin_from_a * sin_at_d * cap_to_d) / (3 * _triangle_area(shape));
BEGIN
    RETURN _in_order_of(a, b, c, 1 - (out + flat_low) / 2, (out - flat_low) / 2, flat_low);
END $$;

CREATE OR REPLACE FUNCTION hexdb._inflate_equal_area(shape text, a float8, b float8, c float8)
RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    cos_half_edge CONSTANT float8 := _cos_half_edge(shape);
    out CONSTANT float8 := 2 * _median(a, b, c) + least(a, b, c);
    area CONSTANT float8 := _triangle_area(shape) * 3 * least(a, b, c) / greatest(out, 1e-100);
    turn CONSTANT float8 := atan2(sin(area), cos(area) - cos_half_edge);
    cap CONSTANT float8 := out * out
        * (1 - cos(turn) * cos_half_edge / sqrt(1 - (sin(turn) * cos_half_edge) ^ 2));
    scale CONSTANT float8 := sqrt(cap * (2 - cap)) / (_sin_angle(shape) * _sin_edge(shape));
    middle CONSTANT float8 :=
        scale * (_sin_angle(shape) * cos(turn) - _cos_angle(shape) * sin(turn));
    low CONSTANT float8 := scale * sin(turn);
    high CONSTANT float8 := 1 - cap - _cos_edge(shape) * (middle + low);
BEGIN
    RETURN _in_order_of(a, b, c, high, middle, low);
END $$;
