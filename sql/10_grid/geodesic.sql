-- Geographies as flat geometry. This mirrors hexdb/grid/arcs.py.

-- A line along great circles, to within a meter, on a sphere that takes latitudes as they are.
CREATE OR REPLACE FUNCTION hexdb._geodesic_line(line geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    start geometry;
BEGIN
    SELECT a INTO start
    FROM ST_DumpSegments(line) AS side, ST_StartPoint(side.geom) AS a, ST_EndPoint(side.geom) AS b
    WHERE abs(ST_Y(a) + ST_Y(b)) < 1e-8
        AND (abs(ST_Y(a)) = 90 OR abs(_wrap_degrees(ST_X(a) - ST_X(b))) > 180 - 1e-8);
    IF FOUND THEN
        RAISE 'A side runs from (%, %) to the opposite point of the globe, so it could go any way.',
            ST_X(start), ST_Y(start) USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Add a point between the two.';
    END IF;
    RETURN _draw(
        make_grid(spacing_m => 200, radius_m => 6371000),
        ARRAY(SELECT p.geom FROM ST_DumpPoints(line) AS p)
    );
END $$;

-- The smaller side of a ring.
CREATE OR REPLACE FUNCTION hexdb._geodesic_area(ring geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    line CONSTANT geometry := _without_jumps(_geodesic_line(ring));
    area geometry;
BEGIN
    IF ST_NPoints(line) < 4 THEN
        RETURN ST_GeomFromText('POLYGON EMPTY', 4326);
    END IF;
    area := ST_CollectionExtract(_wrap_around(_enclosed(line)), 3);
    IF _laps(line) = 0 AND abs(_area_above_equator(line)) > 2 * pi() THEN  -- it holds both poles
        RETURN ST_Difference(ST_MakeEnvelope(-180, -90, 180, 90, 4326), area);
    END IF;
    RETURN area;
END $$;

CREATE OR REPLACE FUNCTION hexdb._geodesic_polygon(polygon geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shell CONSTANT geometry := _geodesic_area(ST_ExteriorRing(polygon));
BEGIN
    RETURN coalesce(ST_Difference(shell, (
        SELECT ST_Union(_geodesic_area(ST_ExteriorRing(ring.geom)))
        FROM ST_DumpRings(polygon) AS ring WHERE ring.path[1] > 0
    )), shell);
END $$;

CREATE OR REPLACE FUNCTION hexdb.geodesic(geog geography) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shape CONSTANT geometry := _check_geometry(make_grid(1), ST_SetSRID(geog::geometry, 4326));
    drawn geometry;
BEGIN
    SELECT ST_Collect(
        array_agg(_geodesic_line(part.geom)) FILTER (WHERE ST_Dimension(part.geom) < 2)
        || ST_Union(_geodesic_polygon(part.geom)) FILTER (WHERE ST_Dimension(part.geom) = 2)
    ) INTO drawn
    FROM ST_Dump(shape) AS part WHERE NOT ST_IsEmpty(part.geom);
    RETURN ST_SetSRID(coalesce(ST_CollectionHomogenize(drawn), shape), ST_SRID(geog));
END $$;
COMMENT ON FUNCTION hexdb.geodesic IS
    'A geography as a geometry of the same shape, for any function: its sides follow great circles '
    'to within a meter, it is cut at 180 degrees, and it is closed over a pole. A ring encloses the '
    'smaller of its two sides.';
