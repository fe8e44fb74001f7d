-- Carrying users' geometry from its own SRID to a grid's.

CREATE OR REPLACE FUNCTION hexdb._in_degrees(srid integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN srid = 4326 OR EXISTS (
        SELECT FROM spatial_ref_sys s WHERE s.srid = _in_degrees.srid AND s.proj4text ~ '=longlat'
    );
END $$;

-- No projection puts the Earth farther out, but many would give such a point a place all the same.
CREATE OR REPLACE FUNCTION hexdb._max_projected() RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 1e9::float8 $$;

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
    IF ST_SRID(geom) NOT IN (0, grid.srid)
        AND greatest(abs(ST_X(geom)), abs(ST_Y(geom))) > _max_projected()
    THEN
        PERFORM _check_geometry(grid, geom);
    END IF;
    RETURN _in_grid_srid(grid, geom);
END $$;

-- The spacing in the grid's own coordinates: degrees on a globe.
CREATE OR REPLACE FUNCTION hexdb._spacing(grid hexdb.grid) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(sqrt(3) * grid.side, degrees(hexdb._spacing_m(grid) / grid.radius_m))
$$;

-- How far a straight segment strays from the line between its ends, once it is transformed.
CREATE OR REPLACE FUNCTION hexdb._bend(grid hexdb.grid, segment geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    line geometry := _in_grid_srid(grid, ST_Segmentize(segment, ST_Length(segment) / 3.5));
BEGIN
    IF grid.shape <> 'plane' AND ST_XMax(line) - ST_XMin(line) > 180 THEN
        line := _without_jumps(line);
    END IF;
    RETURN ST_HausdorffDistance(line, ST_MakeLine(ST_StartPoint(line), ST_EndPoint(line)));
END $$;

-- A geometry with enough vertices to keep its shape in the grid's SRID.
CREATE OR REPLACE FUNCTION hexdb._densified(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    length CONSTANT float8 := ST_Length(geom) + ST_Perimeter(geom);
    tolerance CONSTANT float8 := 1e-4 * _spacing(grid);
    -- Short enough to tell a step from a jump over 180°.
    longest CONSTANT float8 := CASE WHEN _in_degrees(ST_SRID(geom)) THEN 20 ELSE 2.5e6 END;
    step float8 := _diagonal(geom) / 1024;
BEGIN
    IF length = 0 THEN
        RETURN geom;
    ELSIF length / step > 20000 THEN
        -- That is many vertices, so see how few will do. A bend falls with the square of the step.
        SELECT greatest(step, least(longest, min(
            ST_Length(s.geom) * sqrt(tolerance / nullif(_bend(grid, s.geom), 0))
        ))) INTO step
        FROM ST_Dump(_densified.geom) AS part, ST_DumpSegments(part.geom) AS s
        WHERE ST_Length(s.geom) > step;
    END IF;
    PERFORM _check_vertex_count(length / step);
    RETURN ST_Segmentize(geom, step);
END $$;

-- The middle of a geometry's box, in degrees of some SRID, but labeled as on the Earth.
CREATE OR REPLACE FUNCTION hexdb._middle(geom geometry, srid integer) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    middle CONSTANT geometry := ST_Transform(ST_Centroid(ST_Envelope(geom)), srid);
BEGIN
    RETURN ST_Point(_wrap_degrees(ST_X(middle)), ST_Y(middle), 4326);
END $$;

-- A local projection garbles the far side of the Earth. So of a geometry that is large or far away,
-- this keeps what lies in `extent`, a box on the plane, and gives that in degrees.
CREATE OR REPLACE FUNCTION hexdb._near_extent(grid hexdb.grid, geom geometry, extent geometry)
RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    near_m CONSTANT float8 := 3e6;
    worldwide_m CONSTANT float8 := 1.5e7;
    in_degrees CONSTANT boolean := _in_degrees(ST_SRID(geom));
    degrees_srid CONSTANT integer := CASE WHEN in_degrees THEN ST_SRID(geom) ELSE 4326 END;
    size CONSTANT float8 := _diagonal(extent);
    outline geometry;
BEGIN
    IF in_degrees THEN
        PERFORM _check_coordinates(make_grid(1), 0, ST_YMin(geom)),
                _check_coordinates(make_grid(1), 0, ST_YMax(geom));
    END IF;
    IF size * grid.meters_per_unit > worldwide_m OR ST_IsEmpty(geom) THEN
        RETURN geom;
    ELSIF _diagonal(geom) * (CASE WHEN in_degrees THEN 111e3 ELSE 1 END) < near_m THEN
        IF ST_DistanceSphere(_middle(geom, degrees_srid), _middle(extent, degrees_srid))
            < near_m + size * grid.meters_per_unit / 2
        THEN
            RETURN geom;
        END IF;
    END IF;
    IF NOT in_degrees THEN
        geom := _on_globe(make_grid(spacing_m => greatest(_spacing_m(grid), 1)), geom);
    END IF;
    outline := ST_Segmentize(ST_ExteriorRing(ST_Expand(extent, size / 100)), size / 256);
    RETURN _wrap_into(geom, _enclosed(ST_Transform(outline, degrees_srid)));
END $$;

CREATE OR REPLACE FUNCTION hexdb._on_globe(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb._valid(hexdb._to_degrees(hexdb._densified(grid, geom), grid.srid))
$$;

CREATE OR REPLACE FUNCTION hexdb._on_plane(grid hexdb.grid, geom geometry, extent geometry)
RETURNS geometry
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    jump CONSTANT float8 := 5e6 / grid.meters_per_unit;
    moved geometry;
BEGIN
    IF grid.srid <> 0 THEN
        geom := coalesce(_near_extent(grid, geom, extent), geom);
    END IF;
    moved := _in_grid_srid(grid, _densified(grid, geom));
    -- Segments were short, so a long one jumps from one edge of the projection to the other.
    IF _diagonal(moved) > jump AND EXISTS (
        SELECT FROM ST_Dump(moved) AS part, ST_DumpSegments(part.geom) AS s
        WHERE ST_Length(s.geom) > jump AND s.geom && extent
    ) THEN
        RAISE 'The geometry crosses the edge of the map''s projection, SRID %.', grid.srid USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Cut it there, or give it in the map''s own coordinates.';
    END IF;
    IF ST_XMax(geom) - ST_XMin(geom) > 359.9 AND _in_degrees(ST_SRID(geom)) THEN
        -- Around a pole its two ends meet, and rounding would leave a crack between them.
        moved := ST_SnapToGrid(moved, 2 ^ floor(log(2, grid.side::numeric) - 20)::float8);
    END IF;
    RETURN _valid(moved);
END $$;
