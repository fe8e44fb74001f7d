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

-- For the fine cell (a, b) of a coarse rhombus: how many sixths along the first axis the coarse part
-- there lies. The fine cell is inside the rhombus's own cell, outside it, or on its boundary.
CREATE OR REPLACE FUNCTION hexdb._sixths_along(a bigint, b bigint, factor integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN greatest(2 * a - b, 2 * b - a, a + b) < factor THEN 0
        WHEN greatest(2 * a - b, 2 * b - a, a + b) > factor
            THEN CASE WHEN b < 2 * a THEN 6 WHEN b = 2 * a THEN 3 ELSE 0 END
        WHEN a = 2 * b THEN 4
        WHEN b = 2 * a THEN 2
        WHEN b < 2 * a THEN 3
        ELSE 0
    END
$$;

-- The coarse part at the center of a cell of the default grid, in one call. NULL for whatever needs
-- care, as in quick_lookup.sql.
CREATE OR REPLACE FUNCTION hexdb._quick_coarse_part(frequency integer, cell bigint, factor integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shift CONSTANT integer := 2 * _bits(frequency) + 3;
    curve CONSTANT bigint := (cell & ((1::bigint << shift) - 1)) >> 3;
    i integer := _squeeze(curve);
    j integer := _squeeze(curve >> 1);
    x integer;
    y integer;
BEGIN
    IF factor < 1 OR frequency % greatest(factor, 1) <> 0 OR cell & 7 <> 0
        OR cell >> shift NOT BETWEEN 1 AND 10 OR greatest(i, j) >= frequency::bigint - factor
    THEN
        RETURN NULL;
    END IF;
    x := _sixths_along(i % factor, j % factor, factor);
    y := _sixths_along(j % factor, i % factor, factor);
    i := i / factor + x / 6;
    j := j / factor + y / 6;
    RETURN _join(_bits(frequency / factor), (cell >> shift)::integer - 1, i, j)
        | (_slots())[x % 6][y % 6];
END $$;

CREATE OR REPLACE FUNCTION hexdb._careful_coarse_part(grid hexdb.grid, cell bigint, factor integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    coarse CONSTANT grid := coarser(grid, factor);
    place CONSTANT _position := _decode(grid, _check_id(grid, cell, 'cell'));
    i CONSTANT integer := floor(place.x / 6 / factor::float8);
    j CONSTANT integer := floor(place.y / 6 / factor::float8);
    a CONSTANT bigint := place.x / 6 - i::bigint * factor;
    b CONSTANT bigint := place.y / 6 - j::bigint * factor;
BEGIN
    RETURN _encode(
        coarse, place.diamond,
        6 * i + _sixths_along(a, b, factor), 6 * j + _sixths_along(b, a, factor)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._coarse_part(grid hexdb.grid, cell bigint, factor integer)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(
        hexdb._quick_coarse_part(
            hexdb._default_frequency(grid.shape, grid.frequency, grid.projection, grid.radius_m),
            cell, factor
        ),
        hexdb._careful_coarse_part(grid, cell, factor)
    )
$$;

CREATE OR REPLACE FUNCTION hexdb._parent(grid hexdb._any_grid, id hexdb._id, factor integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    part CONSTANT bigint := _coarse_part(grid, id, factor);
    place _position;
BEGIN
    IF grid.shape <> 'tetrahedron' THEN
        RETURN part & ~7;
    END IF;
    -- There a part may take its ID from a cell that it does not touch.
    grid := coarser(grid, factor);
    place := _decode(grid, part);
    RETURN _encode(
        grid, place.diamond, 6 * (place.x / 6 + (part & 7 IN (1, 4))::integer), 6 * (place.y / 6)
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
    part CONSTANT bigint := _coarse_part(grid, id, factor);
BEGIN
    CASE _kind(part)
        WHEN 'cell' THEN
            RETURN ARRAY[part];
        WHEN 'edge' THEN
            RETURN _edge_cells(coarser(grid, factor), part);
        ELSE
            RETURN ARRAY(SELECT unnest(_corner_cells(coarser(grid, factor), part)) ORDER BY 1);
    END CASE;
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
