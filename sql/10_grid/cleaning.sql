-- Making a user's geometry fit to be compared with a map's.

CREATE OR REPLACE FUNCTION hexdb._diagonal(geom geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    box CONSTANT box3d := geom;
BEGIN
    RETURN point(ST_XMin(box), ST_YMin(box)) <-> point(ST_XMax(box), ST_YMax(box));
END $$;

CREATE OR REPLACE FUNCTION hexdb._in_degrees(srid integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN srid = 4326 OR EXISTS (
        SELECT FROM spatial_ref_sys s WHERE s.srid = _in_degrees.srid AND s.proj4text ~ '=longlat'
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_vertex_count(vertices float8) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most CONSTANT integer := 20000000;
BEGIN
    IF vertices > most THEN
        RAISE 'The geometry takes % vertices, and the limit is %.',
            to_char(vertices, 'FM999,999,999,999'), to_char(most, 'FM999,999,999') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Simplify it, or pass it in pieces, such as those of ST_Subdivide.';
    END IF;
END $$;

-- A user's geometry in two dimensions, with no curves, and with the grid's SRID if it had none.
-- This refuses what is too large, or cannot be in the SRID that it claims.
CREATE OR REPLACE FUNCTION hexdb._check_geometry(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- Past 1e9 no projection is on the Earth, and past 1e100 areas overflow.
    most_units CONSTANT float8 := CASE WHEN ST_SRID(geom) IN (0, grid.srid) THEN 1e100 ELSE 1e9 END;
    box box3d;
    farthest float8;
BEGIN
    geom := ST_Force2D(CASE WHEN ST_HasArc(geom) THEN ST_CurveToLine(geom) ELSE geom END);
    geom := ST_SetSRID(geom, coalesce(nullif(ST_SRID(geom), 0), grid.srid));
    PERFORM _check_vertex_count(ST_NPoints(geom));
    box := geom;
    farthest := greatest(-ST_XMin(box), -ST_YMin(box), ST_XMax(box), ST_YMax(box));
    IF NOT _is_finite(farthest) OR ST_Length(geom) + ST_Perimeter(geom) = 'NaN' THEN
        RAISE 'The geometry has a coordinate that is not a finite number.' USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Drop that point.';
    ELSIF farthest > most_units THEN
        RAISE 'The coordinate % is no place in SRID %, whose limit is ±%.',
            farthest, ST_SRID(geom), most_units USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Check the SRID, or drop that point.';
    ELSIF ST_SRID(geom) = grid.srid THEN
        PERFORM _check_coordinates(grid, ST_XMin(box), ST_YMin(box)),
                _check_coordinates(grid, ST_XMax(box), ST_YMax(box));
    END IF;
    RETURN geom;
END $$;

-- Whatever lies beyond 180 degrees, brought around to the other side.
CREATE OR REPLACE FUNCTION hexdb._wrap_around(geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    world CONSTANT geometry := ST_MakeEnvelope(-180, -90, 180, 90, ST_SRID(geom));
    farthest CONSTANT float8 := greatest(-ST_XMin(geom), ST_XMax(geom), 0);
BEGIN
    IF farthest <= 180 THEN
        RETURN geom;
    ELSIF farthest > 720 THEN
        RAISE 'The geometry reaches from longitude % to %.', ST_XMin(geom), ST_XMax(geom) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'If these are not degrees, set its SRID.';
    END IF;
    RETURN (
        SELECT ST_Union(ST_Intersection(ST_Translate(part.geom, turn, 0), world))
        FROM ST_Dump(_wrap_around.geom) AS part, generate_series(-720, 720, 360) AS turn
    );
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
    RETURN ST_CollectionExtract(
        _wrap_around(ST_MakeValid(ST_MakePolygon(line), 'method=structure')), 3
    );
END $$;

-- A transformed geometry, mended where it crosses 180 degrees or surrounds a pole.
CREATE OR REPLACE FUNCTION hexdb._mend_jumps(geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (
        SELECT ST_Union(CASE ST_Dimension(part.geom)
            WHEN 0 THEN part.geom
            WHEN 1 THEN _wrap_around(_without_jumps(part.geom))
            ELSE (
                SELECT ST_Difference(
                    ST_Union(area) FILTER (WHERE ring.path[1] = 0),
                    coalesce(
                        ST_Union(area) FILTER (WHERE ring.path[1] > 0),
                        ST_GeomFromText('POLYGON EMPTY', ST_SRID(part.geom))
                    )
                )
                FROM ST_DumpRings(part.geom) AS ring, _enclosed(ST_ExteriorRing(ring.geom)) AS area
            )
        END)
        FROM ST_Dump(_mend_jumps.geom) AS part
    );
END $$;

-- A valid copy of a user's geometry, in the grid's coordinates and within 180 degrees.
CREATE OR REPLACE FUNCTION hexdb._clean_geometry(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    is_foreign CONSTANT boolean := ST_SRID(geom) NOT IN (0, grid.srid);
    reason text;
BEGIN
    geom := ST_CurveToLine(ST_Force2D(geom));
    reason := ST_IsValidReason(geom);
    IF reason LIKE 'Invalid Coordinate%' THEN
        RAISE 'The geometry has a coordinate that is not a finite number.' USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Drop that point.';
    ELSIF reason <> 'Valid Geometry' THEN
        RAISE WARNING 'Repaired an invalid geometry: %.', reason;
        geom := ST_MakeValid(geom, 'method=structure keepcollapsed=true');
    END IF;

    IF is_foreign AND _diagonal(geom) > 0 THEN
        geom := ST_Segmentize(geom, _diagonal(geom) / 1024);  -- its straight lines will bend
    END IF;
    geom := _in_grid_srid(grid, geom);
    PERFORM _check_coordinates(grid, ST_XMin(geom), ST_YMin(geom)),
            _check_coordinates(grid, ST_XMax(geom), ST_YMax(geom));
    IF is_foreign AND grid.shape <> 'plane' AND ST_XMax(geom) - ST_XMin(geom) > 180 THEN
        geom := _mend_jumps(geom);
    ELSIF is_foreign THEN
        geom := ST_MakeValid(geom, 'method=structure keepcollapsed=true');
    END IF;
    RETURN CASE grid.shape WHEN 'plane' THEN geom ELSE _wrap_around(geom) END;
END $$;

-- A geometry in small pieces, so that a long sliver does not visit all of its bounding box.
CREATE OR REPLACE FUNCTION hexdb._small_pieces(grid hexdb.grid, geom geometry)
RETURNS SETOF geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT AS $$
DECLARE
    spacing CONSTANT float8 :=
        coalesce(sqrt(3) * grid.side, degrees(_spacing_m(grid) / grid.radius_m));
    step CONSTANT float8 := greatest(spacing, _diagonal(geom) / 2048);
BEGIN
    RETURN QUERY
    SELECT ST_Subdivide(ST_Segmentize(part.geom, step), 32)
    FROM ST_Dump(_small_pieces.geom) AS part;
END $$;

-- Geometry in the grid's own coordinates. That with no SRID is taken to be in them already.
CREATE OR REPLACE FUNCTION hexdb._in_grid_srid(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF ST_SRID(geom) = grid.srid THEN
        RETURN geom;
    ELSIF ST_SRID(geom) = 0 THEN
        RETURN ST_SetSRID(geom, grid.srid);
    ELSIF grid.srid = 0 THEN
        RAISE 'A board is nowhere on Earth, but the geometry is in SRID %.', ST_SRID(geom) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'If it is in the board''s own units, pass ST_SetSRID(geom, 0).';
    END IF;
    RETURN ST_Transform(geom, grid.srid);
END $$;

-- The same for one point. An empty geometry gives NULL.
CREATE OR REPLACE FUNCTION hexdb._in_grid_point(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF ST_IsEmpty(geom) THEN
        RETURN NULL;
    ELSIF ST_GeometryType(geom) <> 'ST_Point' THEN
        IF ST_NPoints(geom) > 1 THEN
            RAISE 'This needs one point, not a %.', GeometryType(geom) USING
                ERRCODE = 'invalid_parameter_value',
                HINT = 'Pass ST_PointOnSurface(geom), or use hexdb.cover for all its cells.';
        END IF;
        geom := ST_GeometryN(ST_Points(geom), 1);
    END IF;
    RETURN _in_grid_srid(grid, geom);
END $$;
