-- The triangular lattice under every grid, in integers alone. It mirrors hexdb/grid/lattice.py.
--
-- A part lies at (diamond, x, y), counted in sixths of a lattice step so that cells, edges and
-- corners all have whole coordinates. Every relation is then the same three moves: decode an ID,
-- add an offset, encode again. Nothing here checks its arguments: see checks.sql.

-- Directions are twelfths of a turn: even ones lead to neighbors, odd ones to corners.

CREATE OR REPLACE FUNCTION hexdb._step_x(direction integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (hexdb._shortest_steps())[direction % 12][0] $$;

CREATE OR REPLACE FUNCTION hexdb._step_y(direction integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (hexdb._shortest_steps())[direction % 12][1] $$;

-- Seams

-- The same point in the diamond beyond a side: 0 to 3 are y = 0, x = 1, y = 1 and x = 0.
CREATE OR REPLACE FUNCTION hexdb._cross(
    grid hexdb.grid, diamond integer, side integer, x float8, y float8
) RETURNS hexdb._spot
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    seams CONSTANT integer[] := _seams(grid.shape);
    turn CONSTANT integer := seams[diamond][side][1];
    size CONSTANT integer := 6 * grid.frequency;
BEGIN
    RETURN ROW(
        seams[diamond][side][0],
        x * _step_x(2 * turn) + y * _step_x(2 * turn + 4) + size * seams[diamond][side][2],
        x * _step_y(2 * turn) + y * _step_y(2 * turn + 4) + size * seams[diamond][side][3]
    )::_spot;
END $$;

-- Carry a point that lies just over a seam into the diamond there.
CREATE OR REPLACE FUNCTION hexdb._fold(grid hexdb.grid, diamond integer, x float8, y float8)
RETURNS hexdb._spot
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    size CONSTANT integer := 6 * grid.frequency;
    side CONSTANT integer :=
        CASE WHEN y < 0 THEN 0 WHEN x > size THEN 1 WHEN y > size THEN 2 WHEN x < 0 THEN 3 END;
BEGIN
    IF side IS NULL OR grid.shape = 'plane' THEN
        RETURN ROW(diamond, x, y)::_spot;
    END IF;
    RETURN _cross(grid, diamond, side, x, y);
END $$;

-- IDs to positions and back

CREATE OR REPLACE FUNCTION hexdb._decode(grid hexdb.grid, id bigint) RETURNS hexdb._position
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := id & 7;
    x integer := (_slot_offsets())[slot][0];
    y integer := (_slot_offsets())[slot][1];
    curve bigint;
    bits integer;
    diamond integer;
    vertex integer;
    fans integer[];
BEGIN
    IF grid.shape = 'plane' THEN
        curve := (id - _first_plane_id()) >> 3;
        x := x + 6 * ((_squeeze(curve) # _negative_digits()) - _negative_digits());
        y := y + 6 * ((_squeeze(curve >> 1) # _negative_digits()) - _negative_digits());
        RETURN ROW(0, x, y)::_position;
    END IF;

    bits := _bits(grid.frequency);
    diamond := (id >> 2 * bits + 3) - 1;
    IF diamond >= _diamond_count(grid.shape) THEN  -- one of the two vertices with no rhombus
        vertex := (_ranked_vertices(grid.shape))[diamond];
        fans := _fans(grid.shape);
        RETURN ROW(
            fans[vertex][0][0],
            6 * grid.frequency * fans[vertex][0][1],
            6 * grid.frequency * fans[vertex][0][2]
        )::_position;
    END IF;
    IF x = 0 THEN
        x := 6 * (_acute(grid.shape))[diamond];
    END IF;
    curve := (id >> 3) & ((1::bigint << 2 * bits) - 1);
    RETURN ROW(diamond, x + 6 * _squeeze(curve), y + 6 * _squeeze(curve >> 1))::_position;
END $$;

-- The ID at a position in its diamond, or in a face that shares a side with it.
CREATE OR REPLACE FUNCTION hexdb._encode(grid hexdb.grid, diamond integer, x integer, y integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    size CONSTANT integer := 6 * grid.frequency;
    owner _spot;
    side integer;
    corner integer;
    vertex integer;
    i integer;
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN _encode_plane(x, y);
    END IF;

    IF least(x, y) <= 0 OR greatest(x, y) >= size THEN
        owner := _fold(grid, diamond, x, y);
        IF owner.x IN (0, size) AND owner.y IN (0, size) THEN
            corner := CASE owner.y WHEN 0 THEN owner.x / size ELSE 3 - owner.x / size END;
            vertex := (_diamonds(grid.shape))[owner.diamond][corner];
            RETURN _odd_cell(grid, (_vertex_ranks(grid.shape))[vertex]);
        END IF;
        side := CASE
            WHEN owner.y = size THEN 2
            WHEN owner.x = size AND (_acute(grid.shape))[owner.diamond] = 0 THEN 1
            WHEN owner.x = 0 AND (_acute(grid.shape))[owner.diamond] = 1 THEN 3
        END;
        IF side IS NOT NULL THEN  -- the diamond beyond owns this side
            owner := _cross(grid, owner.diamond, side, owner.x, owner.y);
        END IF;
        diamond := owner.diamond;
        x := owner.x;
        y := owner.y;
    END IF;

    i := (x - (_acute(grid.shape))[diamond]) / 6;
    RETURN _join(_bits(grid.frequency), diamond, i, y / 6) | (_slots())[x % 6][y % 6];
END $$;

CREATE OR REPLACE FUNCTION hexdb._encode_plane(x integer, y integer) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF least(x, y) < -6 * _plane_reach() OR greatest(x, y) > 6 * _plane_reach() THEN
        RAISE 'That place is over 11,000,000 cells from the plane''s origin.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check the coordinates, or give the grid an origin nearer to them.';
    END IF;
    x := x + 6 * _negative_digits();
    y := y + 6 * _negative_digits();
    RETURN _first_plane_id() + (_slots())[x % 6][y % 6]
        + (_spread((x / 6) # _negative_digits()) << 3)
        + (_spread((y / 6) # _negative_digits()) << 4);
END $$;

-- The odd cell whose ID has this diamond's number. Two vertices lie in no diamond, and take the two
-- numbers after the last.
CREATE OR REPLACE FUNCTION hexdb._odd_cell(grid hexdb.grid, diamond integer) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    i CONSTANT integer := coalesce((_acute(grid.shape))[diamond], 0) * (grid.frequency - 1);
BEGIN
    RETURN _join(_bits(grid.frequency), diamond, i, 0);
END $$;

-- The solid's vertex that an odd cell lies on; NULL for a hexagon.
CREATE OR REPLACE FUNCTION hexdb._vertex_at(grid hexdb.grid, cell bigint) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shift CONSTANT integer := 2 * _bits(grid.frequency) + 3;
    diamond CONSTANT integer := (cell >> shift) - 1;
    is_odd CONSTANT boolean := CASE (_acute(grid.shape))[diamond]
        WHEN 1 THEN cell = _odd_cell(grid, diamond)
        ELSE cell = (cell >> shift) << shift
    END;
BEGIN
    RETURN CASE WHEN is_odd THEN (_ranked_vertices(grid.shape))[diamond] END;
END $$;

CREATE OR REPLACE FUNCTION hexdb._sides(grid hexdb.grid, cell bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN hexdb._vertex_at(grid, cell) IS NULL THEN 6 ELSE hexdb._odd_sides(grid.shape)
    END
$$;

-- The ID itself if it names a part, else a close one that does.
CREATE OR REPLACE FUNCTION hexdb._nearest_id(grid hexdb.grid, id bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    bits CONSTANT integer := _bits(grid.frequency);
    slot CONSTANT integer := least(id & 7, 5);
    place _position;
    diamond integer;
    curve bigint;
    i integer;
    j integer;
BEGIN
    IF grid.shape = 'plane' THEN
        id := least(greatest(id, _first_plane_id()), (1::bigint << 53) - 1);
        place := _decode(grid, id - greatest((id & 7) - 5, 0));
        IF greatest(abs(place.x), abs(place.y)) > 6 * _plane_reach() THEN
            place.x := 6 * least(greatest(floor(place.x / 6.0), -_plane_reach()), _plane_reach());
            place.y := 6 * least(greatest(floor(place.y / 6.0), -_plane_reach()), _plane_reach());
        END IF;
        RETURN _encode_plane(place.x, place.y);
    END IF;

    id := greatest(id, 1::bigint << 2 * bits + 3);
    diamond := least((id >> 2 * bits + 3) - 1, _diamond_count(grid.shape) + 1);
    IF diamond >= _diamond_count(grid.shape) THEN
        RETURN _odd_cell(grid, diamond);
    END IF;
    curve := (id >> 3) & ((1::bigint << 2 * bits) - 1);
    i := least(_squeeze(curve), grid.frequency - 1);
    j := least(_squeeze(curve >> 1), grid.frequency - 1);
    RETURN _join(bits, diamond, i, j) | slot;
END $$;

-- The i or j of the rhombus that holds an x or y, which is in sixths of a step.
CREATE OR REPLACE FUNCTION hexdb._rhombus_start(grid hexdb.grid, sixths float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT least(
        greatest(
            floor(sixths / 6),
            CASE grid.shape WHEN 'plane' THEN -2 * hexdb._plane_reach() ELSE 0 END
        ),
        coalesce(grid.frequency - 1, 2 * hexdb._plane_reach())
    )::integer
$$;

-- Barycentric weights this close count as equal.
CREATE OR REPLACE FUNCTION hexdb._tie_width(grid hexdb.grid) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT coalesce(grid.frequency * 1e-12::float8, 1e-7) $$;

-- The cell at a point. Of a triangle's three cells, the one with the largest barycentric weight
-- is nearest. A tie goes to the lowest ID, a rule that does not depend on the diamond at hand.
CREATE OR REPLACE FUNCTION hexdb._nearest_cell(grid hexdb.grid, spot hexdb._spot) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    i CONSTANT integer := _rhombus_start(grid, spot.x);
    j CONSTANT integer := _rhombus_start(grid, spot.y);
    a CONSTANT float8 := spot.x / 6 - i;
    b CONSTANT float8 := spot.y / 6 - j;
    enough CONSTANT float8 :=
        greatest(1 - greatest(a, b), abs(a - b), least(a, b)) - _tie_width(grid);
BEGIN
    RETURN least(
        CASE WHEN 1 - greatest(a, b) >= enough THEN _encode(grid, spot.diamond, 6 * i, 6 * j) END,
        CASE
            WHEN abs(a - b) < enough THEN NULL
            WHEN a > b THEN _encode(grid, spot.diamond, 6 * i + 6, 6 * j)
            ELSE _encode(grid, spot.diamond, 6 * i, 6 * j + 6)
        END,
        CASE WHEN least(a, b) >= enough THEN _encode(grid, spot.diamond, 6 * i + 6, 6 * j + 6) END
    );
END $$;
