-- Making a user's geometry fit to be compared with a map's.

CREATE OR REPLACE FUNCTION hexdb._diagonal(geom geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    box CONSTANT box3d := geom;
BEGIN
    RETURN point(ST_XMin(box), ST_YMin(box)) <-> point(ST_XMax(box), ST_YMax(box));
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_vertex_count(vertices float8) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most CONSTANT integer := 10000000;
BEGIN
    IF vertices > most THEN
        RAISE 'The geometry takes % vertices, and the limit is %.',
            to_char(vertices, 'FM999,999,999,999'), to_char(most, 'FM999,999,999') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Simplify it, or pass it in pieces, such as those of ST_Subdivide.';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_finite(measure float8) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT _is_finite(measure) THEN
        RAISE 'The geometry has a coordinate that is not a finite number.' USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Drop that point.';
    END IF;
END $$;

-- A user's geometry in two dimensions, with no curves, and with the grid's SRID if it had none.
-- This refuses what is too large, or cannot be in the SRID that it claims.
CREATE OR REPLACE FUNCTION hexdb._check_geometry(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_units CONSTANT float8 :=  -- past 1e100, areas overflow
        CASE WHEN ST_SRID(geom) IN (0, grid.srid) THEN 1e100 ELSE _max_projected() END;
    box box3d;
    farthest float8;
BEGIN
    geom := ST_Force2D(CASE WHEN ST_HasArc(geom) THEN ST_CurveToLine(geom) ELSE geom END);
    geom := ST_SetSRID(geom, coalesce(nullif(ST_SRID(geom), 0), grid.srid));
    PERFORM _check_vertex_count(ST_NPoints(geom));
    box := geom;
    farthest := greatest(-ST_XMin(box), -ST_YMin(box), ST_XMax(box), ST_YMax(box));
    PERFORM _check_finite(farthest);
    IF farthest > most_units THEN
        RAISE 'The coordinate % is no place in SRID %, whose limit is ±%.',
            farthest, ST_SRID(geom), most_units USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Check the SRID, or drop that point.';
    ELSIF ST_SRID(geom) = grid.srid THEN
        PERFORM _check_coordinates(grid, ST_XMin(box), ST_YMin(box)),
                _check_coordinates(grid, ST_XMax(box), ST_YMax(box));
    END IF;
    PERFORM _check_finite(ST_Length(geom) + ST_Perimeter(geom));  -- a box may overlook a NaN
    RETURN geom;
END $$;

-- A valid copy of a geometry. When GEOS runs out of memory, PostGIS gives NULL and no error.
CREATE OR REPLACE FUNCTION hexdb._valid(geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF ST_IsValid(geom, 0) THEN
        RETURN geom;
    END IF;
    geom := ST_MakeValid(geom, 'method=structure keepcollapsed=true');
    IF geom IS NULL THEN
        RAISE 'The server could not repair the geometry.' USING ERRCODE = 'out_of_memory',
            HINT = 'It may lack the memory. Simplify the geometry, or pass it in pieces.';
    END IF;
    RETURN geom;
END $$;

-- A valid copy of a user's geometry, in the grid's coordinates and within 180 degrees. On a plane,
-- what lies outside `extent` may be left out.
CREATE OR REPLACE FUNCTION hexdb._clean_geometry(
    grid hexdb.grid, geom geometry, extent geometry DEFAULT NULL
) RETURNS geometry
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    validity valid_detail;
BEGIN
    geom := _check_geometry(grid, geom);
    validity := ST_IsValidDetail(geom);
    IF NOT validity.valid THEN
        PERFORM _check_finite(ST_X(validity.location) + ST_Y(validity.location));
        RAISE WARNING 'Repaired an invalid geometry: %.',
            concat_ws(' at ', validity.reason, ST_AsText(validity.location));
        geom := _valid(geom);
    END IF;

    IF ST_SRID(geom) = grid.srid THEN
        RETURN CASE grid.shape WHEN 'plane' THEN geom ELSE _wrap_around(geom) END;
    ELSIF grid.shape <> 'plane' THEN
        RETURN _wrap_around(_check_geometry(grid, _on_globe(grid, geom)));
    END IF;
    RETURN _check_geometry(grid, _on_plane(grid, geom, extent));
END $$;

-- A geometry in small pieces, so that a long sliver does not visit all of its bounding box.
CREATE OR REPLACE FUNCTION hexdb._small_pieces(grid hexdb.grid, geom geometry)
RETURNS SETOF geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT AS $$
DECLARE
    most_added_vertices CONSTANT integer := 20000;
    step CONSTANT float8 := greatest(
        _spacing(grid), _diagonal(geom) / 2048,
        (ST_Length(geom) + ST_Perimeter(geom)) / most_added_vertices
    );
BEGIN
    RETURN QUERY
    SELECT ST_Subdivide(ST_Segmentize(part.geom, step), 32)
    FROM ST_Dump(_small_pieces.geom) AS part;
END $$;
