-- What any part is, and where a map's parts lie. sql/10_grid/geometry.sql does so for a grid.

CREATE OR REPLACE FUNCTION hexdb.part_kind(id bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF id < 8 OR _kind(id) IS NULL THEN
        RAISE 'ID % names no part of any grid.', id USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'An ID is at least 8, and its low three bits are 0 to 5.';
    END IF;
    RETURN _kind(id);
END $$;
COMMENT ON FUNCTION hexdb.part_kind IS 'Whether an ID is that of a cell, an edge or a corner.';

-- An ID of this kind, or of any if that is NULL; but NULL if the part is outside the map.
CREATE OR REPLACE FUNCTION hexdb._if_stored(map text, id bigint, kind text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN _is_stored(map, _check_id(grid_of(map), id, kind)) THEN id END;
END $$;

-- Computing a center is quicker than planning how to read it, but not on a recursive projection.
-- A corner is read too, so that it lies exactly on the stored outlines of its cells.
CREATE OR REPLACE FUNCTION hexdb._center(map text, id hexdb._id) RETURNS bytea
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid grid;
    is_whole boolean;
    center geometry;
BEGIN
    IF _kind(id) = 'corner' THEN
        RETURN _boundary(map, id);
    END IF;
    SELECT (_grid(m)).* INTO grid FROM maps m WHERE m.name = map AND m.region IS NULL;
    is_whole := FOUND;
    IF NOT is_whole THEN
        grid := grid_of(map);
    END IF;
    IF _is_recursive(grid.projection) AND _kind(id) = 'cell' THEN
        SELECT c.center INTO center FROM _stored_centers(map, ARRAY[id::bigint]) c;
    END IF;
    center := coalesce(center, _to_geometry(grid, _checked_point(grid, id)));
    RETURN CASE WHEN is_whole OR _is_stored(map, id) THEN center::bytea END;
END $$;

CREATE OR REPLACE FUNCTION hexdb.center(map text, id bigint) RETURNS geometry
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._center(map, id) $$;
COMMENT ON FUNCTION hexdb.center(text, bigint) IS
    'The center of a cell, the middle of an edge, or a corner, as a point. NULL outside the map.';

-- As it is stored, since a computed one would not meet its stored neighbors to the last bit.
CREATE OR REPLACE FUNCTION hexdb._boundary(map text, id hexdb._id) RETURNS bytea
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shape CONSTANT geometry := _stored_geometry(map, id);
BEGIN
    IF shape IS NULL THEN
        PERFORM _check_id(grid_of(map), id);
    END IF;
    RETURN shape::bytea;
END $$;

CREATE OR REPLACE FUNCTION hexdb.boundary(map text, id bigint) RETURNS geometry
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._boundary(map, id) $$;
COMMENT ON FUNCTION hexdb.boundary(text, bigint) IS
    'A cell''s polygon, an edge drawn as a wall from corner to corner, or a corner''s point. '
    'It is cut at 180 degrees and closed over the poles. NULL outside the map.';

CREATE OR REPLACE FUNCTION hexdb.pipe(map text, edge bigint) RETURNS geometry
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.pipe(hexdb.grid_of(map), hexdb._if_stored(map, edge, 'edge'))
$$;
COMMENT ON FUNCTION hexdb.pipe(text, bigint) IS 'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.sides(map text, cell bigint) RETURNS integer
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.sides(hexdb.grid_of(map), hexdb._if_stored(map, cell, 'cell'))
$$;
COMMENT ON FUNCTION hexdb.sides(text, bigint) IS 'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.area_m2(map text, cell bigint) RETURNS float8
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb.area_m2(hexdb.grid_of(map), cell) $$;
COMMENT ON FUNCTION hexdb.area_m2(text, bigint) IS 'The same on a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.is_valid(map text, id bigint) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.is_valid(hexdb.grid_of(map), id) AND hexdb._is_stored(map, id)
$$;
COMMENT ON FUNCTION hexdb.is_valid(text, bigint) IS 'Whether it is that of a part in the map.';
