-- Checks of public functions' arguments. Each returns what it was given, and lets NULL pass.

CREATE OR REPLACE FUNCTION hexdb._check_positive(name text, value float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT _is_positive(value) THEN
        RAISE '% cannot be %.', name, value USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Give a finite number above 0.';
    END IF;
    RETURN value;
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_choice(name text, value text, VARIADIC choices text[])
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF value <> ALL (choices) THEN
        RAISE 'There is no % named %.', name, quote_literal(value) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format('Use one of: %s.', array_to_string(choices, ', '));
    END IF;
    RETURN value;
END $$;

-- Whether make_grid or grid_of could have given it: a row may also be cast.
CREATE OR REPLACE FUNCTION hexdb._check_grid(grid hexdb.grid) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF grid.shape = 'plane' THEN
        IF _is_positive(grid.side) AND _is_finite(grid.origin_x + grid.origin_y)
            AND _is_positive(grid.meters_per_unit) AND grid.frequency IS NULL
        THEN
            RETURN grid;
        END IF;
    ELSIF _diamond_count(grid.shape) > 0 AND grid.frequency BETWEEN 1 AND _max_frequency()
        AND _is_positive(grid.radius_m) AND (
            grid.projection IN ('equal_area', 'gnomonic')
            OR _is_recursive(grid.projection) AND _is_power_of_two(grid.frequency)
        )
    THEN
        RETURN grid;
    END IF;
    RAISE 'That row is not a grid.' USING
        ERRCODE = 'invalid_parameter_value',
        HINT = 'Get one from hexdb.make_grid or hexdb.grid_of.';
END $$;

-- On a recursive projection, the cell at a point is found among the polygons that a map stores.
CREATE OR REPLACE FUNCTION hexdb._check_computable(grid hexdb.grid) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF _is_recursive(grid.projection) THEN
        RAISE 'The % projection needs a loaded map.', grid.projection USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Pass the name of a map, or use the equal_area or gnomonic projection.';
    END IF;
    RETURN _check_grid(grid);
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_plane(grid hexdb.grid) RETURNS hexdb.grid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF grid.shape <> 'plane' THEN
        RAISE 'Only a plane has such coordinates, and this grid is on the %.', grid.shape USING
            ERRCODE = 'invalid_parameter_value', HINT = 'Use cell_at and center instead.';
    END IF;
    RETURN grid;
END $$;

CREATE OR REPLACE FUNCTION hexdb._check_id(grid hexdb.grid, id bigint, kind text DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    nearest bigint := _nearest_id(grid, id);
    is_part CONSTANT boolean := nearest = id;
BEGIN
    IF nearest IS NULL OR is_part AND (kind IS NULL OR kind = _kind(id)) THEN
        RETURN nearest;
    END IF;
    IF kind <> _kind(nearest) THEN
        nearest := CASE kind
            WHEN 'cell' THEN nearest & ~7
            WHEN 'edge' THEN (_cell_edges(grid, nearest & ~7))[1]
            ELSE (_cell_corners(grid, nearest & ~7))[1]
        END;
    END IF;
    RAISE USING
        ERRCODE = 'invalid_parameter_value',
        MESSAGE = CASE
            WHEN is_part
            THEN format('ID %s is %s, not %s.', id, _with_article(_kind(id)), _with_article(kind))
            ELSE format('ID %s names no part of this grid.', id)
        END,
        HINT = CASE
            WHEN id >> 59 = 1 THEN 'It looks like an H3 index. Give its center to cell_at.'
            ELSE format('The nearest %s is %s.', coalesce(kind, 'ID'), nearest)
        END;
END $$;

CREATE OR REPLACE FUNCTION hexdb._with_article(kind text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE kind WHEN 'edge' THEN 'an ' ELSE 'a ' END || kind
$$;

CREATE OR REPLACE FUNCTION hexdb._check_ids(grid hexdb.grid, ids bigint[], kind text DEFAULT NULL)
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM count(_check_id(grid, id, kind)) FROM unnest(ids) AS id;
    RETURN ids;
END $$;
