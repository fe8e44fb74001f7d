-- The flat geometry of cells and edges: valid, cut at 180 degrees and closed over the poles.
-- It mirrors hexdb/grid/sides.py and polygons.py, and so what a map stores.
--
-- A path is an array of segments, none of which crosses 180 degrees or passes over a pole.

CREATE OR REPLACE FUNCTION hexdb._wrap_degrees(angle float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT angle - 360 * round(angle / 360) $$;

-- How far a point lies from the segment from a to b, in degrees of arc.
CREATE OR REPLACE FUNCTION hexdb._stray(a point, b point, p point) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shrink CONSTANT float8 := cos(radians(p[1]));
    run CONSTANT float8 := _wrap_degrees(b[0] - a[0]) * shrink;
    rise CONSTANT float8 := b[1] - a[1];
    east CONSTANT float8 := _wrap_degrees(p[0] - a[0]) * shrink;
    north CONSTANT float8 := p[1] - a[1];
    share CONSTANT float8 :=
        least(greatest((east * run + north * rise) / (run * run + rise * rise + 1e-100), 0), 1);
BEGIN
    RETURN sqrt((east - share * run) ^ 2 + (north - share * rise) ^ 2);
END $$;

-- A segment as one or two that keep to their side of 180 degrees.
CREATE OR REPLACE FUNCTION hexdb._cut_segment(a point, b point) RETURNS lseg[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    lat float8;
BEGIN
    IF a[0] = 180 AND b[0] < 0 THEN
        a[0] := -180;
    ELSIF b[0] = 180 AND a[0] < 0 THEN
        b[0] := -180;
    ELSIF abs(b[0] - a[0]) > 180 THEN
        lat := a[1] + (b[1] - a[1]) * _wrap_degrees(180 - a[0]) / _wrap_degrees(b[0] - a[0]);
        RETURN _cut_segment(a, point(180, lat)) || _cut_segment(point(180, lat), b);
    END IF;
    RETURN ARRAY[lseg(a, b)];
END $$;

-- The coordinates of the point `steps` times (_step_x, _step_y) from a position.
CREATE OR REPLACE FUNCTION hexdb._coordinates_along(
    grid hexdb.grid, origin hexdb._position, direction integer, steps float8
) RETURNS point
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _to_coordinates(grid, _point(
        grid, origin.diamond,
        origin.x + steps * _step_x(direction), origin.y + steps * _step_y(direction)
    ));
END $$;

-- Halve the stretch from `start` to `finish` steps until it stays within 0.1% of the spacing.
CREATE OR REPLACE FUNCTION hexdb._refine(
    grid hexdb.grid, origin hexdb._position, direction integer,
    start float8, finish float8, a point, b point
) RETURNS lseg[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    tolerance CONSTANT float8 := degrees(0.0009 * _spacing_m(grid) / grid.radius_m);
    half CONSTANT float8 := (start + finish) / 2;
    quarter CONSTANT float8 := (finish - start) / 4;
    middle CONSTANT point := _coordinates_along(grid, origin, direction, half);
BEGIN
    -- A pole has no longitude: come to it along a meridian.
    IF abs(a[1]) = 90 THEN
        a[0] := b[0];
    ELSIF abs(b[1]) = 90 THEN
        b[0] := a[0];
    END IF;
    IF half = 0 AND _is_recursive(grid.projection)  -- their lines bend at the edge's middle
        OR _stray(a, b, middle) > tolerance
        OR _stray(a, b, _coordinates_along(grid, origin, direction, half - quarter)) > tolerance
        OR _stray(a, b, _coordinates_along(grid, origin, direction, half + quarter)) > tolerance
    THEN
        RETURN _refine(grid, origin, direction, start, half, a, middle)
            || _refine(grid, origin, direction, half, finish, middle, b);
    END IF;
    RETURN _cut_segment(a, b);
END $$;

-- The path through an edge's middle: its side, or the pipe between its cells.
CREATE OR REPLACE FUNCTION hexdb._edge_path(grid hexdb.grid, edge bigint, is_pipe boolean)
RETURNS lseg[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    direction CONSTANT integer := _heading(grid, edge) + CASE WHEN is_pipe THEN 0 ELSE 3 END;
    steps CONSTANT integer := CASE WHEN is_pipe THEN 3 ELSE 1 END;
    -- Compute the ends from their IDs, so that paths that share an end agree to the last bit.
    ends CONSTANT bigint[] := _around(grid, edge, steps, direction + 6, direction);
    a CONSTANT point := _to_coordinates(grid, _part_point(grid, ends[1]));
    b CONSTANT point := _to_coordinates(grid, _part_point(grid, ends[2]));
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN ARRAY[lseg(a, b)];
    END IF;
    RETURN _refine(grid, _decode(grid, edge), direction, -steps, steps, a, b);
END $$;

-- Whether two points are exactly equal. The operator ~= has a tolerance.
CREATE OR REPLACE FUNCTION hexdb._is_same_point(a point, b point) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT a[0] = b[0] AND a[1] = b[1] $$;

-- A line, or a multiline where the path leaves the flat map and comes back.
CREATE OR REPLACE FUNCTION hexdb._path_line(path lseg[]) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    lines geometry[];
    points geometry[];
BEGIN
    FOR k IN 1 .. cardinality(path) LOOP
        points := coalesce(points, ARRAY[(path[k])[0]::geometry]) || (path[k])[1]::geometry;
        IF _is_same_point((path[k])[1], (path[k + 1])[0]) IS NOT TRUE THEN
            lines := lines || ST_MakeLine(points);
            points := NULL;
        END IF;
    END LOOP;
    RETURN CASE cardinality(lines) WHEN 1 THEN lines[1] ELSE ST_Collect(lines) END;
END $$;

-- How far a point of the flat map's frame is from its southwest corner, counterclockwise.
CREATE OR REPLACE FUNCTION hexdb._along_frame(p point) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN p[1] = -90 THEN p[0] + 180
        WHEN p[0] = 180 THEN 450 + p[1]
        WHEN p[1] = 90 THEN 720 - p[0]
        ELSE 990 - p[1]
    END
$$;

CREATE OR REPLACE FUNCTION hexdb._ahead_on_frame(start point, finish point) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    ahead CONSTANT float8 := _along_frame(finish) - _along_frame(start);
BEGIN
    RETURN CASE WHEN ahead < 0 THEN ahead + 1080 ELSE ahead END;
END $$;

-- From each exit of a ring, follow the frame counterclockwise to its next entry. This one rule
-- splits a cell at 180 degrees, and closes it over a pole that it holds or touches.
CREATE OR REPLACE FUNCTION hexdb._close_along_frame(ring lseg[]) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    frame CONSTANT point[] := '{"(-180, -90)", "(180, -90)", "(180, 90)", "(-180, 90)"}';
BEGIN
    RETURN (
        WITH joint (exit, entry) AS (
            SELECT (ring[k])[1], (ring[k % cardinality(ring) + 1])[0]
            FROM generate_subscripts(ring, 1) AS k
        ), jump AS (
            SELECT * FROM joint WHERE NOT _is_same_point(joint.exit, joint.entry)
        ), closing AS (
            SELECT ST_MakeLine(jump.exit::geometry || ARRAY(
                SELECT corner::geometry FROM unnest(frame) AS corner
                WHERE _ahead_on_frame(jump.exit, corner) < nearest.ahead
                ORDER BY _ahead_on_frame(jump.exit, corner)
            ) || nearest.entry::geometry) AS line
            FROM jump, LATERAL (
                SELECT other.entry, _ahead_on_frame(jump.exit, other.entry) AS ahead
                FROM jump AS other ORDER BY ahead LIMIT 1
            ) AS nearest
        )
        SELECT ST_ForcePolygonCCW(ST_BuildArea(ST_Collect(_path_line(ring) || array_agg(line))))
        FROM closing
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_polygon(grid hexdb.grid, cell bigint) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    edges CONSTANT bigint[] := _cell_edges(grid, cell);
    neighbors CONSTANT bigint[] := _cell_cells(grid, cell);
    ring lseg[];
    side lseg[];
    segment lseg;
    line geometry;
BEGIN
    FOR k IN 1 .. cardinality(edges) LOOP
        side := NULL;
        FOREACH segment IN ARRAY _edge_path(grid, edges[k], false) LOOP
            IF neighbors[k] < cell THEN
                segment := lseg(segment[1], segment[0]);
            END IF;
            -- The cell is on the left, so a side that runs south along 180 bounds it on the west.
            IF (segment[0])[0] = 180 AND (segment[1])[0] = 180 AND (segment[1])[1] < (segment[0])[1]
                AND grid.shape <> 'plane'
            THEN
                segment := lseg(point(-180, (segment[0])[1]), point(-180, (segment[1])[1]));
            END IF;
            side := CASE WHEN neighbors[k] < cell THEN segment || side ELSE side || segment END;
        END LOOP;
        ring := ring || side;
    END LOOP;

    line := _path_line(ring);
    IF ST_NumGeometries(line) = 1 AND ST_IsClosed(line) THEN
        RETURN ST_MakePolygon(line);
    END IF;
    RETURN _close_along_frame(ring);
END $$;
