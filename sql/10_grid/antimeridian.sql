-- Geometry in degrees that crosses 180° or surrounds a pole.

-- What of a geometry falls in an area, where longitudes that differ by 360° are the same.
CREATE OR REPLACE FUNCTION hexdb._wrap_into(geom geometry, area geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    box CONSTANT box3d := geom;
BEGIN
    IF greatest(-ST_XMin(box), ST_XMax(box)) > 720 THEN
        RAISE 'The geometry reaches from longitude % to %.', ST_XMin(box), ST_XMax(box) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'If these are not degrees, set its SRID.';
    END IF;
    RETURN coalesce((
        SELECT ST_Union(ST_Intersection(ST_Translate(part.geom, 360 * turn, 0), area))
        FROM ST_Dump(_wrap_into.geom) AS part, generate_series(
            ceil((ST_XMin(area) - ST_XMax(part.geom)) / 360)::integer,
            floor((ST_XMax(area) - ST_XMin(part.geom)) / 360)::integer
        ) AS turn
    ), ST_GeomFromText('POLYGON EMPTY', ST_SRID(geom)));
END $$;

-- Whatever lies beyond 180°, brought around to the other side.
CREATE OR REPLACE FUNCTION hexdb._wrap_around(geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF greatest(-ST_XMin(geom), ST_XMax(geom), 0) <= 180 THEN
        RETURN geom;
    END IF;
    RETURN _wrap_into(geom, ST_MakeEnvelope(-180, -90, 180, 90, ST_SRID(geom)));
END $$;

-- A line of short steps, with its longitudes running on where a transformation made them jump.
CREATE OR REPLACE FUNCTION hexdb._without_jumps(line geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (
        WITH step AS (
            SELECT p.path, p.geom, lag(ST_X(p.geom)) OVER (ORDER BY p.path) - ST_X(p.geom) AS jump
            FROM ST_DumpPoints(line) AS p
        ), turned AS (
            SELECT path, geom, sum(round(jump / 360)) OVER (ORDER BY path) AS turns FROM step
        )
        SELECT ST_MakeLine(ST_Translate(geom, 360 * coalesce(turns, 0), 0) ORDER BY path)
        FROM turned
    );
END $$;

-- How many times a ring without jumps goes round the globe, eastward.
CREATE OR REPLACE FUNCTION hexdb._laps(line geometry) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (ST_X(ST_EndPoint(line)) - ST_X(ST_StartPoint(line))) / 360;
END $$;

-- The area between such a line and the equator on the unit sphere: positive north of it, going east.
CREATE OR REPLACE FUNCTION hexdb._area_above_equator(line geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (
        SELECT sum(radians(ST_X(b) - ST_X(a)) * sind((ST_Y(a) + ST_Y(b)) / 2))
        FROM ST_DumpSegments(line) AS s, ST_StartPoint(s.geom) AS a, ST_EndPoint(s.geom) AS b
    );
END $$;

-- A ring that goes round the globe, closed over the pole that leaves the smaller area. It starts
-- from its point nearest that pole, so that none of it lies in the way there.
CREATE OR REPLACE FUNCTION hexdb._closed_over_pole(line geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    eastward CONSTANT float8 := 360 * _laps(line);
    pole CONSTANT float8 := CASE WHEN _area_above_equator(line) * eastward < 0 THEN -90 ELSE 90 END;
BEGIN
    -- Rounding lets its ends meet exactly, once they are wrapped onto each other.
    WITH point AS (
        SELECT path[1] AS n, geom FROM ST_DumpPoints(ST_SnapToGrid(line, 2 ^ -32))
    ), top AS (
        SELECT n, round(ST_X(geom) / 360) AS turns FROM point ORDER BY -pole * ST_Y(geom) LIMIT 1
    )
    SELECT ST_MakeLine(
        ST_Translate(point.geom, lap * eastward - 360 * top.turns, 0) ORDER BY lap, point.n
    ) INTO line
    FROM point, top, generate_series(0, 1) AS lap
    WHERE CASE lap WHEN 0 THEN point.n >= top.n ELSE point.n <= top.n END;
    RETURN ST_MakeLine(ARRAY[
        line,
        ST_Point(ST_X(ST_EndPoint(line)), pole, ST_SRID(line)),
        ST_Point(ST_X(ST_StartPoint(line)), pole, ST_SRID(line)),
        ST_StartPoint(line)
    ]);
END $$;

-- What a ring of short steps encloses. Its longitudes may run on past 180°.
CREATE OR REPLACE FUNCTION hexdb._enclosed(ring geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    line geometry := _without_jumps(ring);
BEGIN
    line := CASE _laps(line)
        WHEN 0 THEN ST_SetPoint(line, -1, ST_StartPoint(line)) ELSE _closed_over_pole(line)
    END;
    RETURN ST_CollectionExtract(_valid(ST_MakePolygon(line)), 3);
END $$;

-- A geometry of short segments in degrees: cut at 180°, and closed over a pole.
CREATE OR REPLACE FUNCTION hexdb._to_degrees(geom geometry, srid integer DEFAULT 4326)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    geom := ST_Transform(geom, srid);
    IF ST_IsEmpty(geom) OR ST_XMax(geom) - ST_XMin(geom) <= 180 THEN
        RETURN geom;
    END IF;
    RETURN (
        SELECT ST_Union(CASE ST_Dimension(part.geom)
            WHEN 0 THEN part.geom
            WHEN 1 THEN ST_CollectionExtract(_wrap_around(_without_jumps(part.geom)), 2)
            ELSE (
                SELECT ST_Difference(
                    ST_Union(area) FILTER (WHERE ring.path[1] = 0),
                    coalesce(
                        ST_Union(area) FILTER (WHERE ring.path[1] > 0),
                        ST_GeomFromText('POLYGON EMPTY', ST_SRID(part.geom))
                    )
                )
                FROM ST_DumpRings(part.geom) AS ring, ST_CollectionExtract(
                    _wrap_around(_enclosed(ST_ExteriorRing(ring.geom))), 3
                ) AS area
            )
        END)
        FROM ST_Dump(_to_degrees.geom) AS part
    );
END $$;
