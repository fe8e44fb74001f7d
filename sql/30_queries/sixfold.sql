-- Sixfold coordinates: one skewed integer lattice that names every part of the plane.
-- This mirrors hexdb/grid/sixfold.py.
--
-- Cell (q, r) is at 6 * (q + r, r), an edge is halfway between its two cells, and a corner is at
-- the mean of its three. The coordinates next to a part name that part with an orientation.

COMMENT ON TYPE hexdb.sixfold_coordinates IS
    'A place on the skewed lattice that names every cell, edge and corner of a plane.';
COMMENT ON COLUMN hexdb.sixfold_coordinates.x IS 'For the cell (q, r), 6 * (q + r).';
COMMENT ON COLUMN hexdb.sixfold_coordinates.y IS 'For the cell (q, r), 6 * r.';

CREATE OR REPLACE FUNCTION hexdb._modulo(value integer, base integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (value % base + base) % base $$;

CREATE OR REPLACE FUNCTION hexdb.sixfold_orientation(x integer, y integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ('[0:5][0:5]={
        {NULL,    4,   10, NULL,    4,   10},
        {   0,    2,    3,    8, NULL,   11},
        {   6,    1,    8, NULL, NULL,    4},
        {NULL, NULL,    6, NULL,    0, NULL},
        {   0,   10, NULL, NULL,    2,    7},
        {   6,    5, NULL,    2,    9,    8}
    }'::integer[])[hexdb._modulo(x, 6)][hexdb._modulo(y, 6)]
$$;
COMMENT ON FUNCTION hexdb.sixfold_orientation IS
    'Which way an oriented part faces, in 30-degree turns counterclockwise from (1, 0): 0 to 11. '
    'NULL for any other coordinates.';

-- The slot of the part that coordinates name, or -1.
CREATE OR REPLACE FUNCTION hexdb._sixfold_slot(x integer, y integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (hexdb._slots())
        [hexdb._modulo(x - coalesce(hexdb._step_x(hexdb.sixfold_orientation(x, y)), 0), 6)]
        [hexdb._modulo(y - coalesce(hexdb._step_y(hexdb.sixfold_orientation(x, y)), 0), 6)]
$$;

CREATE OR REPLACE FUNCTION hexdb.sixfold_kind(x integer, y integer) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT hexdb._kind(hexdb._sixfold_slot(x, y)) $$;
COMMENT ON FUNCTION hexdb.sixfold_kind IS
    'What sixfold coordinates name, with an orientation or without: cell, edge, corner or NULL.';

CREATE OR REPLACE FUNCTION hexdb.sixfold_anchor(x integer, y integer)
RETURNS hexdb.sixfold_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    way CONSTANT integer := sixfold_orientation(x, y);
BEGIN
    IF _sixfold_slot(x, y) < 0 THEN
        RAISE '(%, %) names no part.', x, y USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Cells are at multiples of 6, edges at the other multiples of 3, '
                'and corners at (4, 2) and (2, 4) modulo 6.';
    END IF;
    RETURN ROW(x - coalesce(_step_x(way), 0), y - coalesce(_step_y(way), 0))::sixfold_coordinates;
END $$;
COMMENT ON FUNCTION hexdb.sixfold_anchor IS
    'The sixfold coordinates of the same part with no orientation.';

CREATE OR REPLACE FUNCTION hexdb.sixfold_orient(x integer, y integer, orientation integer)
RETURNS hexdb.sixfold_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    part CONSTANT sixfold_coordinates := sixfold_anchor(x, y);
    way CONSTANT integer := _modulo(orientation, 12);
    ways CONSTANT integer[] := ARRAY(
        SELECT w FROM generate_series(0, 11) w
        WHERE sixfold_orientation(part.x + _step_x(w), part.y + _step_y(w)) = w
    );
BEGIN
    IF way <> ALL (ways) THEN
        RAISE 'This % cannot have the orientation %.', sixfold_kind(x, y), orientation USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format('It can face its cells: %s.', array_to_string(ways, ', '));
    END IF;
    RETURN ROW(part.x + _step_x(way), part.y + _step_y(way))::sixfold_coordinates;
END $$;
COMMENT ON FUNCTION hexdb.sixfold_orient IS
    'The sixfold coordinates of the same part, facing a given way in 30-degree turns. A cell can '
    'face any of the 12; an edge or a corner faces one of its cells.';

CREATE OR REPLACE FUNCTION hexdb._from_pivot(x integer, y integer, about_x integer, about_y integer)
RETURNS hexdb.sixfold_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF about_x % 6 <> 0 OR about_y % 6 <> 0 THEN
        RAISE '(%, %) is not the center of a cell.', about_x, about_y USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Cell (q, r) is at 6 * (q + r, r).';
    END IF;
    RETURN ROW(x - about_x, y - about_y)::sixfold_coordinates;
END $$;

CREATE OR REPLACE FUNCTION hexdb.sixfold_rotate(
    x integer, y integer, turns integer DEFAULT 1,
    about_x integer DEFAULT 0, about_y integer DEFAULT 0
) RETURNS hexdb.sixfold_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    arm CONSTANT sixfold_coordinates := _from_pivot(x, y, about_x, about_y);
    turn CONSTANT integer := _modulo(turns, 6);
BEGIN
    RETURN ROW(
        about_x + _turned_x(turn, arm.x, arm.y), about_y + _turned_y(turn, arm.x, arm.y)
    )::sixfold_coordinates;
END $$;
COMMENT ON FUNCTION hexdb.sixfold_rotate IS
    'Sixfold coordinates after so many 60-degree turns counterclockwise about a cell.';

CREATE OR REPLACE FUNCTION hexdb.sixfold_hexant(
    x integer, y integer, about_x integer DEFAULT 0, about_y integer DEFAULT 0
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    arm CONSTANT sixfold_coordinates := _from_pivot(x, y, about_x, about_y);
BEGIN
    RETURN CASE
        WHEN arm.y >= 0 AND arm.y < arm.x THEN 0
        WHEN arm.y >= arm.x AND arm.x > 0 THEN 1
        WHEN arm.x <= 0 AND arm.y > 0 THEN 2
        WHEN arm.y <= 0 AND arm.y > arm.x THEN 3
        WHEN arm.y <= arm.x AND arm.x < 0 THEN 4
        WHEN arm.x >= 0 AND arm.y < 0 THEN 5
    END;
END $$;
COMMENT ON FUNCTION hexdb.sixfold_hexant IS
    'Which sixth of the plane around a cell holds sixfold coordinates, from 0 to 5. Each holds its '
    'first axis: (1, 0) is in 0 and (1, 1) in 1. NULL at the cell itself.';

CREATE OR REPLACE FUNCTION hexdb.sixfold(grid hexdb.grid, id bigint)
RETURNS hexdb.sixfold_coordinates
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT _position := _decode(_check_plane(_check_grid(grid)), _check_id(grid, id));
BEGIN
    RETURN ROW(place.x, place.y)::sixfold_coordinates;
END $$;
COMMENT ON FUNCTION hexdb.sixfold(hexdb.grid, bigint) IS
    'The sixfold coordinates of a cell, an edge or a corner of a plane.';

CREATE OR REPLACE FUNCTION hexdb.sixfold(map text, id bigint) RETURNS hexdb.sixfold_coordinates
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb.sixfold(hexdb.grid_of(map), id) $$;
COMMENT ON FUNCTION hexdb.sixfold(text, bigint) IS 'The same on a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.part_from_sixfold(grid hexdb.grid, x integer, y integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    plane CONSTANT grid := _check_plane(_check_grid(grid));
    place CONSTANT sixfold_coordinates := sixfold_anchor(x, y);
BEGIN
    IF greatest(abs(place.x::bigint), abs(place.y::bigint)) > 6 * _plane_reach() THEN
        RETURN NULL;
    END IF;
    RETURN _encode(plane, 0, place.x, place.y);
END $$;
COMMENT ON FUNCTION hexdb.part_from_sixfold(hexdb.grid, integer, integer) IS
    'The part of a plane that sixfold coordinates name, with an orientation or without.';

CREATE OR REPLACE FUNCTION hexdb.part_from_sixfold(map text, x integer, y integer) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._if_stored(map, hexdb.part_from_sixfold(hexdb.grid_of(map), x, y), NULL)
$$;
COMMENT ON FUNCTION hexdb.part_from_sixfold(text, integer, integer) IS
    'The same on a map. NULL outside it.';

CREATE OR REPLACE FUNCTION hexdb.rotate_part(
    grid hexdb.grid, id bigint, turns integer, about bigint
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place sixfold_coordinates := sixfold(grid, id);
    pivot CONSTANT sixfold_coordinates := sixfold(grid, _check_id(grid, about, 'cell'));
BEGIN
    place := sixfold_rotate(place.x, place.y, turns, pivot.x, pivot.y);
    RETURN part_from_sixfold(grid, place.x, place.y);
END $$;
COMMENT ON FUNCTION hexdb.rotate_part(hexdb.grid, bigint, integer, bigint) IS
    'The part of a plane that another lands on after so many 60-degree turns counterclockwise '
    'about a cell.';

CREATE OR REPLACE FUNCTION hexdb.rotate_part(map text, id bigint, turns integer, about bigint)
RETURNS bigint LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._if_stored(map, hexdb.rotate_part(hexdb.grid_of(map), id, turns, about), NULL)
$$;
COMMENT ON FUNCTION hexdb.rotate_part(text, bigint, integer, bigint) IS
    'The same on a map. NULL outside it.';
