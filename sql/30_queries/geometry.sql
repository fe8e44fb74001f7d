-- What any part is, and where it lies.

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

CREATE OR REPLACE FUNCTION hexdb.center(grid hexdb.grid, id bigint) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _to_geometry(grid, _part_point(_check_computable(grid), _check_id(grid, id)));
END $$;
COMMENT ON FUNCTION hexdb.center(hexdb.grid, bigint) IS
    'The center of a cell, the middle of an edge, or a corner, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.center(map text, id bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid grid;
    point geometry;
BEGIN
    IF _kind(id) = 'cell' THEN
        SELECT c.center INTO point FROM _stored_centers(map, ARRAY[id]) c;
    ELSIF _kind(id) = 'corner' THEN
        RETURN boundary(map, id);
    END IF;
    IF point IS NULL THEN
        grid := grid_of(map);
        IF _is_stored(map, _check_id(grid, id)) THEN
            point := _to_geometry(grid, _part_point(grid, id));
        END IF;
    END IF;
    RETURN point;
END $$;
COMMENT ON FUNCTION hexdb.center(text, bigint) IS
    'The center of a cell, the middle of an edge, or a corner, as a point. NULL outside the map.';

CREATE OR REPLACE FUNCTION hexdb.boundary(grid hexdb.grid, id bigint) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_id(_check_computable(grid), id);
    RETURN ST_SetSRID(
        CASE _kind(id)
            WHEN 'cell' THEN _cell_polygon(grid, id)
            WHEN 'edge' THEN _path_line(_edge_path(grid, id, false))
            ELSE center(grid, id)
        END,
        grid.srid
    );
END $$;
COMMENT ON FUNCTION hexdb.boundary(hexdb.grid, bigint) IS
    'The geometry that a map of this grid would store for a part, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.boundary(map text, id bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shape CONSTANT geometry := _stored_geometry(map, id);
BEGIN
    IF shape IS NULL THEN
        PERFORM _check_id(grid_of(map), id);
    END IF;
    RETURN shape;
END $$;
COMMENT ON FUNCTION hexdb.boundary(text, bigint) IS
    'A cell''s polygon, an edge drawn as a wall from corner to corner, or a corner''s point. '
    'It is cut at 180 degrees and closed over the poles. NULL outside the map.';

CREATE OR REPLACE FUNCTION hexdb.pipe(map text, edge bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    IF NOT _is_stored(map, _check_id(grid, edge, 'edge')) THEN
        RETURN NULL;
    END IF;
    RETURN ST_SetSRID(_path_line(_edge_path(grid, edge, true)), grid.srid);
END $$;
COMMENT ON FUNCTION hexdb.pipe IS
    'An edge drawn as a pipe: the line from its first cell''s center, through its middle, to its '
    'second''s. NULL outside the map.';

CREATE OR REPLACE FUNCTION hexdb.sides(grid hexdb.grid, cell bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _sides(_check_computable(grid), _check_id(grid, cell, 'cell'));
END $$;
COMMENT ON FUNCTION hexdb.sides(hexdb.grid, bigint) IS 'How many sides a cell of a grid has.';

CREATE OR REPLACE FUNCTION hexdb.sides(map text, cell bigint) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN CASE WHEN _is_stored(map, _check_id(grid, cell, 'cell')) THEN _sides(grid, cell) END;
END $$;
COMMENT ON FUNCTION hexdb.sides(text, bigint) IS
    'How many sides a cell has: 6, but for the odd cells at the solid''s vertices. NULL outside '
    'the map.';
