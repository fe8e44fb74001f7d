-- How a map's cells, edges and corners touch.

CREATE OR REPLACE FUNCTION hexdb.cell_cells(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN coalesce(
        _inner_neighbors(_check_computable(grid), id),
        _cell_cells(grid, _check_id(grid, id, 'cell'))
    );
END $$;
COMMENT ON FUNCTION hexdb.cell_cells(hexdb.grid, bigint) IS
    'The IDs alone of the neighbors of a cell of a grid, computed from the grid alone.';

CREATE OR REPLACE FUNCTION hexdb.cell_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(
        map, coalesce(_inner_neighbors(grid, id), _cell_cells(grid, _check_id(grid, id, 'cell')))
    );
END $$;
COMMENT ON FUNCTION hexdb.cell_cells(text, bigint) IS
    'The IDs alone of a cell''s neighbors, in the same order. It is the quicker of the two.';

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

CREATE OR REPLACE FUNCTION hexdb.edge_between(map text, a bigint, b bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    side CONSTANT integer :=
        array_position(_cell_cells(grid, _check_id(grid, a, 'cell')), _check_id(grid, b, 'cell'));
    edge CONSTANT bigint := (_cell_edges(grid, a))[side];
BEGIN
    RETURN CASE WHEN _is_stored(map, edge) THEN edge END;
END $$;
COMMENT ON FUNCTION hexdb.edge_between IS
    'The edge that two cells share. NULL if they are not neighbors, and outside the map.';
