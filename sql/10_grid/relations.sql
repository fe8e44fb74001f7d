-- How cells, edges and corners touch on the whole grid.

-- The parts that lie `steps` times (_step_x, _step_y) from a part, in each of the directions.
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

-- The neighbors of a cell well inside a solid's diamond, by counting up and down in the
-- interleaved bits of its ID. NULL for any other number, so an answer proves the ID valid.
CREATE OR REPLACE FUNCTION hexdb._inner_neighbors(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shift CONSTANT integer := 2 * _bits(grid.frequency) + 3;
    i_bits CONSTANT bigint := x'2AAAAAAAAAAAA8'::bigint & ((1::bigint << shift) - 1);
    last_i CONSTANT bigint := _spread(grid.frequency - 1) << 3;
    i CONSTANT bigint := cell & i_bits;
    j CONSTANT bigint := cell & (i_bits << 1);
    next_i CONSTANT bigint := ((i - i_bits) & i_bits) - i;
    next_j CONSTANT bigint := ((j - (i_bits << 1)) & (i_bits << 1)) - j;
    prior_i CONSTANT bigint := ((i - 1) & i_bits) - i;
    prior_j CONSTANT bigint := ((j - 1) & (i_bits << 1)) - j;
BEGIN
    RETURN CASE
        WHEN cell & 7 = 0 AND i > 0 AND i < last_i AND j > 0 AND j < last_i << 1
            AND CASE WHEN cell >> shift BETWEEN 1 AND _diamond_count(grid.shape)
                THEN (_acute(grid.shape))[(cell >> shift) - 1] = 0
            END
        THEN ARRAY[
            cell + next_i, cell + next_i + next_j, cell + next_j,
            cell + prior_i, cell + prior_i + prior_j, cell + prior_j
        ]
    END;
END $$;

-- The edges of a cell that _inner_neighbors answers for: three of its own, and one of each of its
-- last three neighbors.
CREATE OR REPLACE FUNCTION hexdb._inner_edges(cell bigint, around bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY[cell | 1, cell | 2, cell | 3, around[4] | 1, around[5] | 2, around[6] | 3]
$$;

CREATE OR REPLACE FUNCTION hexdb._cell_cells(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN coalesce(_inner_neighbors(grid, cell), _around_cell(grid, cell, 6, 0));
END $$;

CREATE OR REPLACE FUNCTION hexdb._cell_edges(grid hexdb.grid, cell bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    around CONSTANT bigint[] := _inner_neighbors(grid, cell);
BEGIN
    RETURN CASE
        WHEN around IS NULL THEN _around_cell(grid, cell, 3, 0) ELSE _inner_edges(cell, around)
    END;
END $$;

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

-- The parts of the wanted kind that touch one of the given kind.
CREATE OR REPLACE FUNCTION hexdb._related(
    grid hexdb._any_grid, id hexdb._id, given text, wanted text
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    grid := _check_grid(grid);
    IF given = 'cell' AND wanted = 'cell' THEN
        RETURN coalesce(_inner_neighbors(grid, id), _cell_cells(grid, _check_id(grid, id, given)));
    END IF;
    id := _check_id(grid, id, given);
    RETURN CASE given || ' ' || wanted
        WHEN 'cell edge' THEN _cell_edges(grid, id)
        WHEN 'cell corner' THEN _cell_corners(grid, id)
        WHEN 'edge cell' THEN _edge_cells(grid, id)
        WHEN 'edge edge' THEN _edge_edges(grid, id)
        WHEN 'edge corner' THEN _edge_corners(grid, id)
        WHEN 'corner cell' THEN _corner_cells(grid, id)
        WHEN 'corner edge' THEN _corner_edges(grid, id)
        WHEN 'corner corner' THEN _corner_corners(grid, id)
    END;
END $$;
