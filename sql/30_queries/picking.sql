-- The edge, corner or part under a point. This mirrors hexdb/grid/picking.py.
--
-- All is judged on the flat lattice, from the point's three barycentric weights in its triangle.
-- The answer always belongs to the cell that cell_at gives, and a tie goes to the lowest ID.

CREATE OR REPLACE FUNCTION hexdb._lowest(ids bigint[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT least(ids[1], ids[2], ids[3], ids[4], ids[5], ids[6])
$$;

-- A cell's nearest edge and corner to a point in it, and what part_at gives there for `room`.
CREATE OR REPLACE FUNCTION hexdb._pick(
    grid hexdb.grid, cell bigint, spot hexdb._spot, room float8,
    OUT edge bigint, OUT corner bigint, OUT part bigint
) LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    tie CONSTANT float8 := _tie_width(grid);
    i CONSTANT integer := _rhombus_start(grid, spot.x);
    j CONSTANT integer := _rhombus_start(grid, spot.y);
    a CONSTANT float8 := spot.x / 6 - i;
    b CONSTANT float8 := spot.y / 6 - j;
    -- The triangle's vertices and the sum of each coordinate, in sixths from the rhombus's start.
    xs CONSTANT integer[] := ARRAY[0, 6 * (a > b)::integer, 6];
    ys CONSTANT integer[] := ARRAY[0, 6 - xs[2], 6];
    sum_x CONSTANT integer := xs[2] + 6;
    sum_y CONSTANT integer := ys[2] + 6;
    weights CONSTANT float8[] := ARRAY[1 - greatest(a, b), abs(a - b), least(a, b)];
    own integer;
    second float8;
    third float8;
BEGIN
    FOR vertex IN 1 .. 3 LOOP
        IF own IS NULL
            AND _encode(grid, spot.diamond, 6 * i + xs[vertex], 6 * j + ys[vertex]) = cell THEN
            own := vertex;
        ELSE
            second := greatest(second, weights[vertex]);
            third := least(third, weights[vertex]);
        END IF;
    END LOOP;
    IF own IS NULL THEN
        RAISE 'Cell % does not hold this point, though its stored polygon does.', cell USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Run ''hexdb check'' on the map: its geometry has been changed.';
    END IF;

    FOR vertex IN 1 .. 3 LOOP
        CONTINUE WHEN vertex = own OR weights[vertex] > third + tie;
        edge := least(edge, _encode(  -- the side opposite the vertex
            grid, spot.diamond, 6 * i + (sum_x - xs[vertex]) / 2, 6 * j + (sum_y - ys[vertex]) / 2
        ));
    END LOOP;
    -- On a side or a vertex of the triangle, the triangles beyond are as near as this one.
    IF second <= tie THEN
        edge := _lowest(_cell_edges(grid, cell));
        corner := _lowest(_cell_corners(grid, cell));
    ELSIF third <= tie THEN
        corner := _lowest(_edge_corners(grid, edge));
    ELSE
        corner := _encode(grid, spot.diamond, 6 * i + sum_x / 3, 6 * j + sum_y / 3);
    END IF;
    part := CASE
        WHEN greatest(weights[own] - second, 0) >= room - tie THEN cell
        WHEN 3 * third > 1 - room + tie THEN corner
        ELSE edge
    END;
END $$;

-- The edge, corner or part at a point in a cell. `cell` is NULL outside a map.
CREATE OR REPLACE FUNCTION hexdb._pick_in(
    grid hexdb.grid, cell bigint, lon float8, lat float8, room float8, wanted text
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    picked record;
BEGIN
    IF room NOT BETWEEN 0 AND 1 THEN
        RAISE 'The room for edges and corners must be from 0 to 1, not %.', room USING
            ERRCODE = 'invalid_parameter_value',
            HINT = '0 picks only cells, and the default is 0.5.';
    ELSIF cell IS NULL OR room IS NULL THEN
        RETURN NULL;
    END IF;
    picked := _pick(grid, cell, _locate(grid, _from_coordinates(grid, lon, lat)), room);
    RETURN CASE wanted
        WHEN 'edge' THEN picked.edge WHEN 'corner' THEN picked.corner ELSE picked.part
    END;
END $$;

CREATE OR REPLACE FUNCTION hexdb._pick_at(
    grid hexdb.grid, lon float8, lat float8, room float8, wanted text
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _pick_in(grid, cell_at(grid, lon, lat), lon, lat, room, wanted);
END $$;

CREATE OR REPLACE FUNCTION hexdb._pick_at(grid hexdb.grid, geom geometry, room float8, wanted text)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    geom := _in_grid_point(grid, geom);
    RETURN _pick_at(grid, ST_X(geom), ST_Y(geom), room, wanted);
END $$;

CREATE OR REPLACE FUNCTION hexdb._pick_at(
    map text, lon float8, lat float8, room float8, wanted text
) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _pick_in(grid_of(map), cell_at(map, lon, lat), lon, lat, room, wanted);
END $$;

CREATE OR REPLACE FUNCTION hexdb._pick_at(map text, geom geometry, room float8, wanted text)
RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    geom := _in_grid_point(grid_of(map), geom);
    RETURN _pick_at(map, ST_X(geom), ST_Y(geom), room, wanted);
END $$;

CREATE OR REPLACE FUNCTION hexdb.edge_at(grid hexdb.grid, lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, lon, lat, 0, 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_at(hexdb.grid, float8, float8) IS
    'The nearest edge of the cell at a longitude and latitude (on a plane, at x and y).';

CREATE OR REPLACE FUNCTION hexdb.edge_at(map text, lon float8, lat float8) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, lon, lat, 0, 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_at(text, float8, float8) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.edge_at(grid hexdb.grid, geom geometry) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, geom, 0, 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_at(hexdb.grid, geometry) IS
    'The same at a point in any SRID.';

CREATE OR REPLACE FUNCTION hexdb.edge_at(map text, geom geometry) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, geom, 0, 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_at(text, geometry) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.corner_at(grid hexdb.grid, lon float8, lat float8) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, lon, lat, 0, 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_at(hexdb.grid, float8, float8) IS
    'The nearest corner of the cell at a longitude and latitude (on a plane, at x and y).';

CREATE OR REPLACE FUNCTION hexdb.corner_at(map text, lon float8, lat float8) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, lon, lat, 0, 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_at(text, float8, float8) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.corner_at(grid hexdb.grid, geom geometry) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, geom, 0, 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_at(hexdb.grid, geometry) IS
    'The same at a point in any SRID.';

CREATE OR REPLACE FUNCTION hexdb.corner_at(map text, geom geometry) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, geom, 0, 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_at(text, geometry) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.part_at(
    grid hexdb.grid, lon float8, lat float8, room float8 DEFAULT 0.5
) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, lon, lat, room, 'part') $$;
COMMENT ON FUNCTION hexdb.part_at(hexdb.grid, float8, float8, float8) IS
    'The cell, edge or corner at a longitude and latitude (on a plane, at x and y). Edges and '
    'corners get the outer room, from 0 to 1, of the way from a cell''s center to its boundary.';

CREATE OR REPLACE FUNCTION hexdb.part_at(map text, lon float8, lat float8, room float8 DEFAULT 0.5)
RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, lon, lat, room, 'part') $$;
COMMENT ON FUNCTION hexdb.part_at(text, float8, float8, float8) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.part_at(grid hexdb.grid, geom geometry, room float8 DEFAULT 0.5)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(grid, geom, room, 'part') $$;
COMMENT ON FUNCTION hexdb.part_at(hexdb.grid, geometry, float8) IS
    'The same at a point in any SRID.';

CREATE OR REPLACE FUNCTION hexdb.part_at(map text, geom geometry, room float8 DEFAULT 0.5)
RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT hexdb._pick_at(map, geom, room, 'part') $$;
COMMENT ON FUNCTION hexdb.part_at(text, geometry, float8) IS
    'The same on a map. NULL outside it.';

-- Given three parameters with no type, PostgreSQL cannot choose between the two forms above.
CREATE OR REPLACE FUNCTION hexdb.part_at(grid hexdb.grid, lon text, lat text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb.part_at(grid, lon::float8, lat::float8) $$;
COMMENT ON FUNCTION hexdb.part_at(hexdb.grid, text, text) IS
    'The same at a longitude and latitude, for drivers that send parameters with no type.';

CREATE OR REPLACE FUNCTION hexdb.part_at(map text, lon text, lat text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT hexdb.part_at(map, lon::float8, lat::float8) $$;
COMMENT ON FUNCTION hexdb.part_at(text, text, text) IS 'The same on a map. NULL outside it.';
