-- Lines of great-circle arcs, as flat geometry that any GIS draws where they really run.

-- At most how far, in degrees, an arc strays from the straight line between its ends on the map.
CREATE OR REPLACE FUNCTION hexdb._arc_deviation(eastward float8, y1 float8, y2 float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT radians(abs(eastward)) * sin(radians(greatest(abs(y1), abs(y2)))) / 8
        * (abs(eastward) * cos(radians(least(abs(y1), abs(y2)))) + 2 * abs(y2 - y1))
$$;

-- The line through some points: a multiline where 180° cuts it, a point if they are all the same.
CREATE OR REPLACE FUNCTION hexdb._draw(grid hexdb.grid, points geometry[]) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    tolerance float8;
    line CONSTANT geometry := ST_RemoveRepeatedPoints(ST_MakeLine(points));
    pieces geometry[] := '{}';
    piece geometry[] := '{}';
    ahead geometry[];
    depth integer;
    point geometry;
    x float8;
    y float8;
    next_x float8;
    next_y float8;
    eastward float8;
BEGIN
    IF ST_Length(line) = 0 THEN
        RETURN points[1];
    ELSIF grid.shape = 'plane' THEN
        RETURN line;
    END IF;
    tolerance := least(degrees(_spacing_m(grid) / grid.radius_m) / 200, 0.01);

    FOREACH point IN ARRAY points LOOP
        depth := 0;
        LOOP
            next_x := ST_X(point);
            next_y := ST_Y(point);
            IF abs(next_x) >= 180 THEN
                next_x := next_x - 360 * round(next_x / 360);
                IF abs(next_x) = 180 AND x * next_x < 0 THEN
                    next_x := -next_x;
                END IF;
                point := ST_Point(next_x, next_y, grid.srid);
            END IF;
            eastward := next_x - x - 360 * round((next_x - x) / 360);

            IF _arc_deviation(eastward, y, next_y) > tolerance THEN
                depth := depth + 1;
                ahead[depth] := point;
                point := _to_geometry(grid, _unit(_plus(
                    _from_coordinates(grid, x, y), _from_coordinates(grid, next_x, next_y)
                )));
                CONTINUE;
            ELSIF abs(next_x - x) > 180 THEN
                y := _between(y, next_y, (180 - abs(x)) / abs(eastward));
                IF abs(x) < 180 THEN
                    piece := piece || ST_Point(180 * sign(x), y, grid.srid);
                END IF;
                IF cardinality(piece) > 1 THEN
                    pieces := pieces || ST_MakeLine(piece);
                END IF;
                piece := ARRAY[ST_Point(-180 * sign(x), y, grid.srid)];
            END IF;
            IF next_x IS DISTINCT FROM x OR next_y <> y THEN
                piece := array_append(piece, point);
            END IF;
            x := next_x;
            y := next_y;
            EXIT WHEN depth = 0;
            point := ahead[depth];
            depth := depth - 1;
        END LOOP;
    END LOOP;

    IF cardinality(piece) = 1 THEN
        RETURN piece[1];
    ELSIF pieces = '{}' THEN
        RETURN ST_MakeLine(piece);
    END IF;
    RETURN ST_Collect(pieces || ST_MakeLine(piece));
END $$;

CREATE OR REPLACE FUNCTION hexdb._vector_of(grid hexdb.grid, point geometry) RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _from_coordinates(grid, ST_X(point), ST_Y(point));
END $$;

CREATE OR REPLACE FUNCTION hexdb._length_m(grid hexdb.grid, points hexdb._vector[]) RETURNS float8
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT coalesce(sum(hexdb._distance_m(grid, points[i - 1], points[i])), 0)
    FROM generate_series(2, cardinality(points)) AS i
$$;
