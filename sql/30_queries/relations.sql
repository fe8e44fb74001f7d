-- How cells, edges and corners touch. Given a map, each leaves out the parts that lie outside it.

CREATE OR REPLACE FUNCTION hexdb._related(map text, id hexdb._id, given text, wanted text)
RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
BEGIN
    RETURN _stored(map, coalesce(
        CASE WHEN given = 'cell' AND wanted = 'cell' THEN _inner_neighbors(grid, id) END,
        _related(grid, id, given, wanted)
    ));
END $$;

CREATE OR REPLACE FUNCTION hexdb.cell_cells(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'cell', 'cell') $$;
COMMENT ON FUNCTION hexdb.cell_cells(hexdb.grid, bigint) IS
    'The IDs alone of a cell''s neighbors, in the same order. It is the quicker of the two.';

CREATE OR REPLACE FUNCTION hexdb.cell_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'cell', 'cell') $$;
COMMENT ON FUNCTION hexdb.cell_cells(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.cell_edges(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'cell', 'edge') $$;
COMMENT ON FUNCTION hexdb.cell_edges(hexdb.grid, bigint) IS
    'The edges of a cell, counterclockwise, in the order of its neighbors.';

CREATE OR REPLACE FUNCTION hexdb.cell_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'cell', 'edge') $$;
COMMENT ON FUNCTION hexdb.cell_edges(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.cell_corners(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'cell', 'corner') $$;
COMMENT ON FUNCTION hexdb.cell_corners(hexdb.grid, bigint) IS
    'The corners of a cell, counterclockwise. Each follows the edge in the same place.';

CREATE OR REPLACE FUNCTION hexdb.cell_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'cell', 'corner') $$;
COMMENT ON FUNCTION hexdb.cell_corners(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.edge_cells(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'edge', 'cell') $$;
COMMENT ON FUNCTION hexdb.edge_cells(hexdb.grid, bigint) IS
    'The two cells that share an edge, the lower ID first.';

CREATE OR REPLACE FUNCTION hexdb.edge_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'edge', 'cell') $$;
COMMENT ON FUNCTION hexdb.edge_cells(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.edge_corners(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'edge', 'corner') $$;
COMMENT ON FUNCTION hexdb.edge_corners(hexdb.grid, bigint) IS
    'The two ends of an edge. From the first to the second, its first cell is on the left.';

CREATE OR REPLACE FUNCTION hexdb.edge_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'edge', 'corner') $$;
COMMENT ON FUNCTION hexdb.edge_corners(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.edge_edges(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'edge', 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_edges(hexdb.grid, bigint) IS
    'The edges that meet an edge: two at its first corner, then two at its second.';

CREATE OR REPLACE FUNCTION hexdb.edge_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'edge', 'edge') $$;
COMMENT ON FUNCTION hexdb.edge_edges(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.corner_cells(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'corner', 'cell') $$;
COMMENT ON FUNCTION hexdb.corner_cells(hexdb.grid, bigint) IS
    'The three cells that meet at a corner, counterclockwise.';

CREATE OR REPLACE FUNCTION hexdb.corner_cells(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'corner', 'cell') $$;
COMMENT ON FUNCTION hexdb.corner_cells(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.corner_edges(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'corner', 'edge') $$;
COMMENT ON FUNCTION hexdb.corner_edges(hexdb.grid, bigint) IS
    'The three edges that meet at a corner, counterclockwise.';

CREATE OR REPLACE FUNCTION hexdb.corner_edges(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'corner', 'edge') $$;
COMMENT ON FUNCTION hexdb.corner_edges(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.corner_corners(grid hexdb.grid, id bigint) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(grid, id, 'corner', 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_corners(hexdb.grid, bigint) IS
    'The corners at the far ends of a corner''s edges, in the same order.';

CREATE OR REPLACE FUNCTION hexdb.corner_corners(map text, id bigint) RETURNS bigint[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE
AS $$ SELECT hexdb._related(map, id, 'corner', 'corner') $$;
COMMENT ON FUNCTION hexdb.corner_corners(text, bigint) IS 'Those of them that are in a map.';

CREATE OR REPLACE FUNCTION hexdb.edge_between(grid hexdb.grid, a bigint, b bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (cell_edges(grid, a))[array_position(cell_cells(grid, a), _check_id(grid, b, 'cell'))];
END $$;
COMMENT ON FUNCTION hexdb.edge_between(hexdb.grid, bigint, bigint) IS
    'The edge that two cells share. NULL if they are not neighbors.';

CREATE OR REPLACE FUNCTION hexdb.edge_between(map text, a bigint, b bigint) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._if_stored(map, hexdb.edge_between(hexdb.grid_of(map), a, b), 'edge')
$$;
COMMENT ON FUNCTION hexdb.edge_between(text, bigint, bigint) IS
    'The same on a map. NULL outside it.';
