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

-- What a transformed ring encloses. One that goes all the way around holds the nearer pole.
CREATE OR REPLACE FUNCTION hexdb._enclosed(ring geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    line geometry := _without_jumps(ring);
    pole CONSTANT float8 := CASE WHEN ST_Y(ST_Centroid(line)) < 0 THEN -90 ELSE 90 END;
BEGIN
    IF NOT ST_IsClosed(line) THEN
        line := ST_MakeLine(ARRAY[
            line,
            ST_Point(ST_X(ST_EndPoint(line)), pole, ST_SRID(line)),
            ST_Point(ST_X(ST_StartPoint(line)), pole, ST_SRID(line)),
            ST_StartPoint(line)
        ]);
    END IF;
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
