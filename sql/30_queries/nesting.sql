-- How the cells of a grid lie in those of a coarser one. hexdb/grid/nesting.py explains it.

COMMENT ON TYPE hexdb.cell_share IS 'A cell, and how much of it or of another counts.';
COMMENT ON COLUMN hexdb.cell_share.cell IS 'The cell.';
COMMENT ON COLUMN hexdb.cell_share.share IS 'A share of a cell''s area: above 0, and at most 1.';

CREATE OR REPLACE FUNCTION hexdb._check_factor(factor integer) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF factor < 1 THEN
        RAISE 'The factor cannot be %.', factor USING
            ERRCODE = 'invalid_parameter_value', HINT = 'The nearest that works is 1.';
    END IF;
    RETURN factor;
END $$;

CREATE OR REPLACE FUNCTION hexdb.coarser(grid hexdb.grid, factor integer) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF (_check_grid(grid)).frequency % _check_factor(factor) <> 0 THEN
        RAISE 'The factor % does not divide the frequency %.', factor, grid.frequency USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format('Use one that does: %s. Or use a grid of frequency %s.', (
                SELECT string_agg(k::text, ', ' ORDER BY k) FROM (
                    SELECT k FROM generate_series(1, sqrt(grid.frequency)::integer) AS small,
                        unnest(ARRAY[small, grid.frequency / small]) AS k
                    WHERE grid.frequency % small = 0
                    GROUP BY k ORDER BY abs(k - factor), k LIMIT 12
                ) AS nearest
            ), greatest(grid.frequency / factor, 1) * factor);
    END IF;
    grid.frequency := grid.frequency / factor;
    grid.side := grid.side * factor;
    RETURN grid;
END $$;
COMMENT ON FUNCTION hexdb.coarser(hexdb.grid, integer) IS
    'The grid that parent and parent_shares answer in: its cells are a factor farther apart. On a '
    'solid, the factor must divide the frequency.';

CREATE OR REPLACE FUNCTION hexdb.finer(grid hexdb.grid, factor integer) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most CONSTANT integer := CASE grid.projection
        WHEN 'kinked' THEN _max_kinked_frequency(grid.shape) ELSE _max_frequency()
    END / (_check_grid(grid)).frequency;
BEGIN
    IF _check_factor(factor) > most THEN
        RAISE 'A grid of frequency % cannot be % times as fine.', grid.frequency, factor USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format('The largest factor that works is %s.', most);
    ELSIF _is_recursive(grid.projection) AND NOT _is_power_of_two(factor) THEN
        RAISE 'The % projection needs a power of two, not the factor %.', grid.projection, factor
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Use 2, 4, 8 and so on.';
    END IF;
    grid.frequency := grid.frequency * factor;
    grid.side := grid.side / factor;
    RETURN grid;
END $$;
COMMENT ON FUNCTION hexdb.finer(hexdb.grid, integer) IS
    'The grid that children and child_shares answer in: its cells are a factor closer together.';

-- The coarse part at a fine cell's center: the mean of the nearest vertices of its triangle.
CREATE OR REPLACE FUNCTION hexdb._coarse_part(
    fine hexdb.grid, coarse hexdb.grid, cell bigint, factor integer
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT _position := _decode(fine, cell);
    i CONSTANT integer := floor(place.x / 6 / factor::float8);
    j CONSTANT integer := floor(place.y / 6 / factor::float8);
    a CONSTANT bigint := place.x / 6 - i::bigint * factor;
    b CONSTANT bigint := place.y / 6 - j::bigint * factor;
    most CONSTANT bigint := greatest(factor - greatest(a, b), abs(a - b), least(a, b));
    middle CONSTANT integer := (abs(a - b) = most)::integer;
    last CONSTANT integer := (least(a, b) = most)::integer;
    sixths CONSTANT integer := 6 / ((factor - greatest(a, b) = most)::integer + middle + last);
BEGIN
    RETURN _encode(
        coarse, place.diamond,
        6 * i + sixths * (last + middle * (a > b)::integer),
        6 * j + sixths * (last + middle * (a <= b)::integer)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._parent(grid hexdb._any_grid, id hexdb._id, factor integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    coarse CONSTANT grid := coarser(grid, factor);
    part CONSTANT bigint := _coarse_part(grid, coarse, _check_id(grid, id, 'cell'), factor);
    place _position;
BEGIN
    IF grid.shape <> 'tetrahedron' THEN
        RETURN part & ~7;
    END IF;
    -- There a part may take its ID from a cell that it does not touch.
    place := _decode(coarse, part);
    RETURN _encode(
        coarse, place.diamond, 6 * (place.x / 6 + (part & 7 IN (1, 4))::integer), 6 * (place.y / 6)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb.parent(grid hexdb.grid, cell bigint, factor integer) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$ SELECT hexdb._parent(grid, cell, factor) $$;
COMMENT ON FUNCTION hexdb.parent(hexdb.grid, bigint, integer) IS
    'The cell of coarser(grid, factor) that holds a cell. One that lies across a coarse side goes '
    'to one of the cells there, by a fixed rule that gives every hexagon factor² children.';

-- All the coarse cells that a cell lies in, by ID.
CREATE OR REPLACE FUNCTION hexdb._parents(grid hexdb._any_grid, id hexdb._id, factor integer)
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    coarse CONSTANT grid := coarser(grid, factor);
    part CONSTANT bigint := _coarse_part(grid, coarse, _check_id(grid, id, 'cell'), factor);
BEGIN
    IF _kind(part) = 'corner' THEN
        RETURN ARRAY(SELECT unnest(_corner_cells(coarse, part)) ORDER BY 1);
    END IF;
    RETURN CASE _kind(part) WHEN 'cell' THEN ARRAY[part] ELSE _edge_cells(coarse, part) END;
END $$;

CREATE OR REPLACE FUNCTION hexdb.parent_shares(grid hexdb.grid, cell bigint, factor integer)
RETURNS SETOF hexdb.cell_share LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 2 AS $$
    SELECT unnest(parents), 1::float8 / cardinality(parents)
    FROM (SELECT hexdb._parents(grid, cell, factor) OFFSET 0) AS once (parents)
$$;
COMMENT ON FUNCTION hexdb.parent_shares(hexdb.grid, bigint, integer) IS
    'The one, two or three cells of coarser(grid, factor) that a cell lies in, by ID, each with its '
    'share of that cell. On equal_area and on the plane, these are exact shares of true area.';

-- The fine cells as far out as a cell's corners.
CREATE OR REPLACE FUNCTION hexdb._fine_cells_near(grid hexdb.grid, cell bigint, factor integer)
RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 20 SET search_path FROM CURRENT AS $$
DECLARE
    max_factor CONSTANT integer := 5000;
    beyond_plane CONSTANT bigint := 7 * _plane_reach();
    fine CONSTANT grid := finer(grid, factor);
    place CONSTANT _position := _decode(grid, _check_id(grid, cell, 'cell'));
    x CONSTANT integer := least(greatest(place.x::bigint * factor, -beyond_plane), beyond_plane);
    y CONSTANT integer := least(greatest(place.y::bigint * factor, -beyond_plane), beyond_plane);
BEGIN
    IF factor > max_factor THEN
        RAISE 'A factor of % gives too many children.', factor USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format('The most that works is %s.', max_factor);
    END IF;
    RETURN QUERY SELECT near.cell
    FROM _rings_around(fine, _encode(fine, place.diamond, x, y), 2 * factor / 3, true) AS near;
END $$;

CREATE OR REPLACE FUNCTION hexdb.children(grid hexdb.grid, cell bigint, factor integer)
RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    fine CONSTANT grid := finer(grid, factor);
BEGIN
    RETURN QUERY
    SELECT near FROM _fine_cells_near(grid, cell, factor) AS near
    WHERE parent(fine, near, factor) = cell ORDER BY near;
END $$;
COMMENT ON FUNCTION hexdb.children(hexdb.grid, bigint, integer) IS
    'The cells of finer(grid, factor) whose parent is this cell, by ID. A hexagon has factor².';

CREATE OR REPLACE FUNCTION hexdb.child_shares(grid hexdb.grid, cell bigint, factor integer)
RETURNS SETOF hexdb.cell_share
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    fine CONSTANT grid := finer(grid, factor);
BEGIN
    RETURN QUERY
    SELECT near, holder.share
    FROM _fine_cells_near(grid, child_shares.cell, factor) AS near,
        parent_shares(fine, near, factor) AS holder
    WHERE holder.cell = child_shares.cell ORDER BY near;
END $$;
COMMENT ON FUNCTION hexdb.child_shares(hexdb.grid, bigint, integer) IS
    'The cells of finer(grid, factor) that lie in this cell, by ID, each with how much of it does: '
    'all, a half or a third.';

-- By a map's name

CREATE OR REPLACE FUNCTION hexdb.coarser(map text, factor integer)
RETURNS hexdb.grid LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.coarser(hexdb.grid_of(map), factor)
$$;
COMMENT ON FUNCTION hexdb.coarser(text, integer) IS
    'The same for a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.finer(map text, factor integer)
RETURNS hexdb.grid LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.finer(hexdb.grid_of(map), factor)
$$;
COMMENT ON FUNCTION hexdb.finer(text, integer) IS
    'The same for a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.parent(map text, cell bigint, factor integer)
RETURNS bigint LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb.parent(hexdb.grid_of(map), cell, factor)
$$;
COMMENT ON FUNCTION hexdb.parent(text, bigint, integer) IS
    'The same for a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.parent_shares(map text, cell bigint, factor integer)
RETURNS SETOF hexdb.cell_share LANGUAGE sql STABLE PARALLEL SAFE ROWS 2 AS $$
    SELECT * FROM hexdb.parent_shares(hexdb.grid_of(map), cell, factor)
$$;
COMMENT ON FUNCTION hexdb.parent_shares(text, bigint, integer) IS
    'The same for a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.children(map text, cell bigint, factor integer)
RETURNS SETOF bigint LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT * FROM hexdb.children(hexdb.grid_of(map), cell, factor)
$$;
COMMENT ON FUNCTION hexdb.children(text, bigint, integer) IS
    'The same for a map''s whole grid.';

CREATE OR REPLACE FUNCTION hexdb.child_shares(map text, cell bigint, factor integer)
RETURNS SETOF hexdb.cell_share LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 AS $$
    SELECT * FROM hexdb.child_shares(hexdb.grid_of(map), cell, factor)
$$;
COMMENT ON FUNCTION hexdb.child_shares(text, bigint, integer) IS
    'The same for a map''s whole grid.';
