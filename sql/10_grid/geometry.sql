-- Where a part of a grid lies. The kernels give EWKB, since those in C cannot name PostGIS's types.

CREATE OR REPLACE FUNCTION hexdb._checked_point(grid hexdb.grid, id bigint) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(
        hexdb._quick_point(
            hexdb._default_frequency(grid.shape, grid.frequency, grid.projection, grid.radius_m), id
        ),
        hexdb._part_point(hexdb._check_grid(grid), hexdb._check_id(grid, id))
    )
$$;

CREATE OR REPLACE FUNCTION hexdb._center(grid hexdb._any_grid, id hexdb._id) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _to_geometry(grid, _checked_point(grid, id))::bytea;
END $$;

CREATE OR REPLACE FUNCTION hexdb.center(grid hexdb.grid, id bigint) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._center(grid, id) $$;
COMMENT ON FUNCTION hexdb.center(hexdb.grid, bigint) IS
    'The center of a cell, the middle of an edge, or a corner, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb._boundary(grid hexdb._any_grid, id hexdb._id) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_id(_check_grid(grid), id);
    RETURN ST_SetSRID(
        CASE _kind(id)
            WHEN 'cell' THEN _cell_polygon(grid, id)
            WHEN 'edge' THEN _path_line(_edge_path(grid, id, false))
            ELSE _to_geometry(grid, _part_point(grid, id))
        END,
        grid.srid
    )::bytea;
END $$;

CREATE OR REPLACE FUNCTION hexdb.boundary(grid hexdb.grid, id bigint) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._boundary(grid, id) $$;
COMMENT ON FUNCTION hexdb.boundary(hexdb.grid, bigint) IS
    'The geometry that a map of this grid would store for a part, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.pipe(grid hexdb.grid, edge bigint) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM _check_id(_check_grid(grid), edge, 'edge');
    RETURN ST_SetSRID(_path_line(_edge_path(grid, edge, true)), grid.srid);
END $$;
COMMENT ON FUNCTION hexdb.pipe(hexdb.grid, bigint) IS
    'An edge drawn as a pipe: the line from its first cell''s center, through its middle, to its '
    'second''s.';

CREATE OR REPLACE FUNCTION hexdb.sides(grid hexdb.grid, cell bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _sides(_check_grid(grid), _check_id(grid, cell, 'cell'));
END $$;
COMMENT ON FUNCTION hexdb.sides(hexdb.grid, bigint) IS
    'How many sides a cell has: 6, but for the odd cells at the solid''s vertices.';

CREATE OR REPLACE FUNCTION hexdb.area_m2(grid hexdb.grid, cell bigint) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _area_m2(_check_grid(grid), _check_id(grid, cell, 'cell'));
END $$;
COMMENT ON FUNCTION hexdb.area_m2(hexdb.grid, bigint) IS 'The true area of a cell.';

CREATE OR REPLACE FUNCTION hexdb.is_valid(grid hexdb.grid, id bigint) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _nearest_id(_check_grid(grid), id) = id;
END $$;
COMMENT ON FUNCTION hexdb.is_valid(hexdb.grid, bigint) IS
    'Whether a number is the ID of a cell, an edge or a corner of the grid.';
