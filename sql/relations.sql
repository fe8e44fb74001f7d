-- How cells, edges and corners touch: first on the whole grid, then among a map's stored parts.

-- The parts at so many shortest steps from a part, in each of the given directions.
CREATE OR REPLACE FUNCTION hexdb._around(
    grid hexdb.grid, id bigint, steps integer, VARIADIC directions integer[]
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT _position := _decode(grid, id);
    parts bigint[] := '{}';
    direction integer;
BEGIN
    FOREACH direction IN ARRAY directions LOOP
        parts := parts || _encode(
            grid, place.diamond,
            place.x + steps * _step_x(direction), place.y + steps * _step_y(direction)
        );
    END LOOP;
    RETURN parts;
END $$;

-- One part for each side of a cell, counterclockwise. An odd cell's sides lie in several diamonds.
CREATE OR REPLACE FUNCTION hexdb._around_cell(
    grid hexdb.grid, cell bigint, steps integer, turn integer
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    vertex CONSTANT integer := _vertex_at(grid, cell);
    parts bigint[] := '{}';
    fans integer[];
    direction integer;
BEGIN
    IF vertex IS NULL THEN
        RETURN _around(grid, cell, steps, turn, turn + 2, turn + 4, turn + 6, turn + 8, turn + 10);
    END IF;
    fans := _fans(grid.shape);
    FOR wedge IN 0 .. _odd_sides(grid.shape) - 1 LOOP
        direction := 2 * fans[vertex][wedge][3] + turn;
        parts := parts || _encode(
            grid, fans[vertex][wedge][0],
            6 * grid.frequency * fans[vertex][wedge][1] + steps * _step_x(direction),
            6 * grid.frequency * fans[vertex][wedge][2] + steps * _step_y(direction)
        );
    END LOOP;
    RETURN parts;
END $$;

-- The direction in which an edge's slot runs, whichever of its cells has the lower ID.
CREATE OR REPLACE FUNCTION hexdb._slot_direction(edge bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 2 * (edge & 7)::integer - 2 $$;

-- The direction from an edge's first cell to its second, in the edge's own diamond.
CREATE OR REPLACE FUNCTION hexdb._heading(grid hexdb.grid, edge bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    ahead CONSTANT integer := _slot_direction(edge);
    ends CONSTANT bigint[] := _around(grid, edge, 3, ahead + 6, ahead);
BEGIN
    RETURN CASE WHEN ends[1] < ends[2] THEN ahead ELSE ahead + 6 END;
END $$;

CREATE OR REPLACE FUNCTION hexdb._around_corner(grid hexdb.grid, corner bigint, steps integer)
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    first CONSTANT integer := 2 * (corner & 7) - 7;
BEGIN
    RETURN _around(grid, corner, steps, first, first + 4, first + 8);
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_cells(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_cell(grid, cell, 6, 0) $$;

CREATE OR REPLACE FUNCTION hexdb._cell_edges(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_cell(grid, cell, 3, 0) $$;

CREATE OR REPLACE FUNCTION hexdb._cell_corners(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_cell(grid, cell, 2, 1) $$;

CREATE OR REPLACE FUNCTION hexdb._edge_cells(grid hexdb.grid, edge bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    ahead CONSTANT integer := _slot_direction(edge);
    ends CONSTANT bigint[] := _around(grid, edge, 3, ahead + 6, ahead);
BEGIN
    RETURN ARRAY[least(ends[1], ends[2]), greatest(ends[1], ends[2])];
END $$;

CREATE OR REPLACE FUNCTION hexdb._edge_corners(grid hexdb.grid, edge bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    heading CONSTANT integer := _heading(grid, edge);
BEGIN
    RETURN _around(grid, edge, 1, heading + 9, heading + 3);
END $$;

CREATE OR REPLACE FUNCTION hexdb._edge_edges(grid hexdb.grid, edge bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    heading CONSTANT integer := _heading(grid, edge);
BEGIN
    RETURN _around(grid, edge, 3, heading + 8, heading + 10, heading + 2, heading + 4);
END $$;

CREATE OR REPLACE FUNCTION hexdb._corner_cells(grid hexdb.grid, corner bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_corner(grid, corner, -2) $$;

CREATE OR REPLACE FUNCTION hexdb._corner_edges(grid hexdb.grid, corner bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_corner(grid, corner, 1) $$;

CREATE OR REPLACE FUNCTION hexdb._corner_corners(grid hexdb.grid, corner bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._around_corner(grid, corner, 2) $$;

-- Relations on a map

CREATE OR REPLACE FUNCTION hexdb.cell_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _cell_edges(grid, _check_id(grid, id, 'cell')));
END $$;
COMMENT ON FUNCTION hexdb.cell_edges IS
    'The edges of a cell, counterclockwise, in the order of its neighbors.';

CREATE OR REPLACE FUNCTION hexdb.cell_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _cell_corners(grid, _check_id(grid, id, 'cell')));
END $$;
COMMENT ON FUNCTION hexdb.cell_corners IS
    'The corners of a cell, counterclockwise. Each follows the edge in the same place.';

CREATE OR REPLACE FUNCTION hexdb.edge_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _edge_cells(grid, _check_id(grid, id, 'edge')));
END $$;
COMMENT ON FUNCTION hexdb.edge_cells IS
    'The two cells that share an edge, the lower ID first; one on the border of a map.';

CREATE OR REPLACE FUNCTION hexdb.edge_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _edge_corners(grid, _check_id(grid, id, 'edge')));
END $$;
COMMENT ON FUNCTION hexdb.edge_corners IS
    'The two ends of an edge. From the first to the second, its first cell is on the left.';

CREATE OR REPLACE FUNCTION hexdb.edge_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _edge_edges(grid, _check_id(grid, id, 'edge')));
END $$;
COMMENT ON FUNCTION hexdb.edge_edges IS
    'The edges that meet an edge: two at its first corner, then two at its second.';

CREATE OR REPLACE FUNCTION hexdb.corner_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _corner_cells(grid, _check_id(grid, id, 'corner')));
END $$;
COMMENT ON FUNCTION hexdb.corner_cells IS
    'The three cells that meet at a corner, counterclockwise.';

CREATE OR REPLACE FUNCTION hexdb.corner_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _corner_edges(grid, _check_id(grid, id, 'corner')));
END $$;
COMMENT ON FUNCTION hexdb.corner_edges IS
    'The three edges that meet at a corner, counterclockwise.';

CREATE OR REPLACE FUNCTION hexdb.corner_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, _corner_corners(grid, _check_id(grid, id, 'corner')));
END $$;
COMMENT ON FUNCTION hexdb.corner_corners IS
    'The corners at the far ends of a corner''s edges, in the same order.';
