-- The recursive projections, midpoint and kinked. It mirrors hexdb/grid/subdivision.py.
--
-- A triangle is an array of six points: its vertices, then the middle (or kink) of the side
-- opposite each. Child k holds vertex k, and child 4 is the one in the center.

CREATE OR REPLACE FUNCTION hexdb._next(k integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT k % 3 + 1 $$;

CREATE OR REPLACE FUNCTION hexdb._last(k integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (k + 1) % 3 + 1 $$;

CREATE OR REPLACE FUNCTION hexdb._halfway(a hexdb._vector, b hexdb._vector) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._unit(hexdb._plus(a, b)) $$;

-- The sine of the distance by which a point lies left of the great circle from a to b.
CREATE OR REPLACE FUNCTION hexdb._left_of(a hexdb._vector, b hexdb._vector, point hexdb._vector)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    normal CONSTANT _vector := _normal(a, b);
BEGIN
    RETURN _dot(normal, point) / sqrt(_dot(normal, normal));
END $$;

-- The determinant of three points, which may be close together.
CREATE OR REPLACE FUNCTION hexdb._volume(a hexdb._vector, b hexdb._vector, c hexdb._vector)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    normal CONSTANT _vector := _normal(_plus(b, a, -1), _plus(c, a, -1));
BEGIN
    RETURN _dot(a, normal);
END $$;

-- The signed area of a spherical triangle (Van Oosterom and Strackee).
CREATE OR REPLACE FUNCTION hexdb._spherical_area(a hexdb._vector, b hexdb._vector, c hexdb._vector)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 2 * atan2(
        hexdb._volume(a, b, c), 1 + hexdb._dot(a, b) + hexdb._dot(b, c) + hexdb._dot(c, a)
    )
$$;

CREATE OR REPLACE FUNCTION hexdb._face_triangle(shape text, face integer) RETURNS hexdb._vector[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    v CONSTANT float8[] := _face_vertices(shape);
    a CONSTANT _vector := ROW(v[face][0][0], v[face][0][1], v[face][0][2])::_vector;
    b CONSTANT _vector := ROW(v[face][1][0], v[face][1][1], v[face][1][2])::_vector;
    c CONSTANT _vector := ROW(v[face][2][0], v[face][2][1], v[face][2][2])::_vector;
BEGIN
    RETURN ARRAY[a, b, c, _halfway(b, c), _halfway(c, a), _halfway(a, b)];
END $$;

-- The middle of the line that cuts off vertex k, after so many rounds.
CREATE OR REPLACE FUNCTION hexdb._kink(
    grid hexdb.grid, triangle hexdb._vector[], k integer, rounds integer
) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    vertex CONSTANT _vector := triangle[k];
    start CONSTANT _vector := triangle[3 + _last(k)];
    finish CONSTANT _vector := triangle[3 + _next(k)];
    middle CONSTANT _vector := _halfway(start, finish);
    chord _vector;
    aside _vector;
    lacking float8;
    height float8;
BEGIN
    IF grid.projection = 'midpoint' THEN
        RETURN middle;
    END IF;
    chord := _plus(finish, start, -1);
    aside := _unit(_normal(finish, start));
    lacking := pi() / (2 * _diamond_count(grid.shape) * 4::float8 ^ rounds)
        - _spherical_area(vertex, start, finish);
    height := 2 * atan(tan(lacking / 4) / tan(asin(sqrt(_dot(chord, chord)) / 2) / 2));
    RETURN _unit(_plus(middle, aside, tan(height)));
END $$;

CREATE OR REPLACE FUNCTION hexdb._child(
    grid hexdb.grid, triangle hexdb._vector[], k integer, rounds integer
) RETURNS hexdb._vector[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    child _vector[] := triangle;
BEGIN
    IF k = 4 THEN
        RETURN triangle[4:6] || ARRAY[
            _kink(grid, triangle, 1, rounds),
            _kink(grid, triangle, 2, rounds),
            _kink(grid, triangle, 3, rounds)
        ];
    END IF;
    child[_next(k)] := triangle[3 + _last(k)];
    child[_last(k)] := triangle[3 + _next(k)];
    child[3 + k] := _kink(grid, triangle, k, rounds);
    child[3 + _next(k)] := _halfway(triangle[k], triangle[3 + _next(k)]);
    child[3 + _last(k)] := _halfway(triangle[k], triangle[3 + _last(k)]);
    RETURN child;
END $$;

-- The point that, joined to the middles, gives each vertex a third of the triangle.
CREATE OR REPLACE FUNCTION hexdb._triangle_corner(triangle hexdb._vector[]) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    a CONSTANT _vector := triangle[4];
    b CONSTANT _vector := triangle[5];
    c CONSTANT _vector := triangle[6];
    tips CONSTANT float8[] := ARRAY[
        _spherical_area(triangle[1], c, b),
        _spherical_area(triangle[2], a, c),
        _spherical_area(triangle[3], b, a)
    ];
    third CONSTANT float8 := (tips[1] + tips[2] + tips[3] + _spherical_area(a, b, c)) / 3;
    weights float8[] := '{1, 1, 1}';
    corner _vector := _blend(weights, a, b, c);
    former _vector;
    moved _vector;
BEGIN
    FOR attempt IN 1 .. 60 LOOP
        former := corner;
        weights := ARRAY[
            tan((third - tips[1]) / 2) * (1 + _dot(b, c) + _dot(corner, b) + _dot(corner, c)),
            tan((third - tips[2]) / 2) * (1 + _dot(c, a) + _dot(corner, c) + _dot(corner, a)),
            tan((third - tips[3]) / 2) * (1 + _dot(a, b) + _dot(corner, a) + _dot(corner, b))
        ];
        corner := _blend(weights, a, b, c);
        moved := _plus(corner, former, -1);
        EXIT WHEN greatest(abs(moved.x), abs(moved.y), abs(moved.z)) <= 1e-15;
    END LOOP;
    RETURN corner;
END $$;

CREATE OR REPLACE FUNCTION hexdb._inflate_recursive(grid hexdb.grid, face integer, w float8[])
RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    triangle _vector[] := _face_triangle(grid.shape, face);
    k integer;
    high integer;
    low integer;
    corner _vector;
BEGIN
    FOR rounds IN 0 .. _bits(grid.frequency) - 1 LOOP
        k := CASE WHEN w[1] > 0.5 THEN 1 WHEN w[2] > 0.5 THEN 2 WHEN w[3] > 0.5 THEN 3 ELSE 4 END;
        IF k = 4 THEN
            w := ARRAY[1 - 2 * w[1], 1 - 2 * w[2], 1 - 2 * w[3]];
        ELSE
            w := ARRAY[2 * w[1], 2 * w[2], 2 * w[3]];
            w[k] := w[k] - 1;
        END IF;
        triangle := _child(grid, triangle, k, rounds);
    END LOOP;

    -- The sixth that holds the point: the nearest vertex, the nearest middle and the corner.
    high := array_position(w, greatest(w[1], w[2], w[3]));
    low := CASE WHEN w[_next(high)] < w[_last(high)] THEN _next(high) ELSE _last(high) END;
    corner := CASE WHEN w[low] = 0 THEN triangle[high] ELSE _triangle_corner(triangle) END;
    k := 6 - high - low;
    w := ARRAY[w[high] - w[k], 2 * (w[k] - w[low]), 3 * w[low]];
    RETURN _blend(w, triangle[high], triangle[3 + low], corner);
END $$;

CREATE OR REPLACE FUNCTION hexdb._child_holding(
    grid hexdb.grid, triangle hexdb._vector[], point hexdb._vector, rounds integer
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    start _vector;
    finish _vector;
    kink _vector;
    depth float8;
BEGIN
    FOR k IN 1 .. 3 LOOP
        start := triangle[3 + _last(k)];
        finish := triangle[3 + _next(k)];
        IF grid.projection = 'midpoint' THEN
            depth := _left_of(start, finish, point);
        ELSE  -- A child need not be convex, but the two halves either side of its kink are.
            kink := _kink(grid, triangle, k, rounds);
            depth := CASE
                WHEN _left_of(triangle[k], kink, point) < 0
                THEN least(_left_of(triangle[k], start, point), _left_of(start, kink, point))
                ELSE least(_left_of(kink, finish, point), _left_of(finish, triangle[k], point))
            END;
        END IF;
        IF depth > -1e-14 THEN
            RETURN k;
        END IF;
    END LOOP;
    RETURN 4;
END $$;

-- A point's weights in the lattice triangle that holds it, by the sixth that it is deepest in.
CREATE OR REPLACE FUNCTION hexdb._weights_in(triangle hexdb._vector[], point hexdb._vector)
RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    corner CONSTANT _vector := _triangle_corner(triangle);
    deepest float8 := '-Infinity';
    weights float8[] := '{0, 0, 0}';
    low integer;
    turn integer;
    on_vertex float8;
    on_middle float8;
    on_corner float8;
    total float8;
BEGIN
    FOR high IN 1 .. 3 LOOP
        FOREACH turn IN ARRAY '{1, -1}'::integer[] LOOP
            low := CASE turn WHEN 1 THEN _last(high) ELSE _next(high) END;
            on_vertex := turn * _volume(point, triangle[3 + low], corner);
            on_middle := turn * _volume(point, corner, triangle[high]);
            on_corner := turn * _volume(point, triangle[high], triangle[3 + low]);
            total := abs(on_vertex) + abs(on_middle) + abs(on_corner);
            IF least(on_vertex, on_middle, on_corner) / total > deepest THEN
                deepest := least(on_vertex, on_middle, on_corner) / total;
                weights[low] := on_corner / total / 3;
                weights[6 - high - low] := weights[low] + on_middle / total / 2;
                weights[high] := 1 - weights[low] - weights[6 - high - low];
            END IF;
        END LOOP;
    END LOOP;
    RETURN weights;
END $$;

CREATE OR REPLACE FUNCTION hexdb._flatten_recursive(
    grid hexdb.grid, face integer, point hexdb._vector
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    triangle _vector[] := _face_triangle(grid.shape, face);
    -- Weights on the face are `scale` times those in the current triangle, plus `base`.
    scale float8 := 1;
    base float8[] := '{0, 0, 0}';
    w float8[];
    k integer;
BEGIN
    FOR rounds IN 0 .. _bits(grid.frequency) - 1 LOOP
        k := _child_holding(grid, triangle, point, rounds);
        scale := scale / 2;
        IF k = 4 THEN
            base := ARRAY[base[1] + scale, base[2] + scale, base[3] + scale];
            scale := -scale;
        ELSE
            base[k] := base[k] + scale;
        END IF;
        triangle := _child(grid, triangle, k, rounds);
    END LOOP;
    w := _weights_in(triangle, point);
    RETURN ARRAY[base[1] + scale * w[1], base[2] + scale * w[2], base[3] + scale * w[3]];
END $$;
