-- Adding marks. Each function is an INSERT into hexdb.marks, and a DELETE there undoes it.

-- A wall's `lines` go to the trigger in a setting, since an editor may write to no table but marks.
CREATE OR REPLACE FUNCTION hexdb._add_marks(
    map text, parts bigint[], kind text, value float8, profile text, scenario text, label text,
    lines hexdb._wall[] DEFAULT NULL
) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET extra_float_digits = 1 AS $$
DECLARE
    ids bigint[];
BEGIN
    IF map IS NULL OR parts IS NULL OR kind IS NULL OR array_position(parts, NULL) IS NOT NULL THEN
        RAISE 'A mark needs a map, a place and a kind, and one of them is NULL.' USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'A look-up such as cell_at gives NULL for a point outside the map.';
    END IF;
    PERFORM _lock_map(map, 'mark');
    PERFORM _profile(map, coalesce(profile, 'distance'));
    PERFORM set_config('hexdb.wall_lines', _flat_walls(lines)::text, true);
    WITH added AS (
        INSERT INTO marks AS m (map, part, kind, value, profile, scenario, label)
        SELECT map, given.part, kind, value, profile, scenario, label
        FROM unnest(parts) WITH ORDINALITY AS given (part, place)
        GROUP BY given.part ORDER BY min(given.place)
        RETURNING m.id
    ) SELECT array_agg(id) INTO ids FROM added;
    PERFORM set_config('hexdb.wall_lines', '', true);
    IF kind IN ('wall', 'blocked') THEN
        PERFORM _warn_of_cut_roads(map, profile, scenario, ids);
    END IF;
    RETURN QUERY SELECT unnest(ids);
END $$;

CREATE OR REPLACE FUNCTION hexdb.add_marks(
    map text, parts bigint[], kind text, value float8 DEFAULT NULL,
    profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT * FROM hexdb._add_marks(map, parts, kind, value, profile, scenario, label)
$$;
COMMENT ON FUNCTION hexdb.add_marks IS
    'Marks cells, edges or corners by their IDs, and returns the new marks'' IDs. Routing reads '
    'wall, door and one_way on edges, and blocked and factor on cells; other kinds are your own. '
    'A mark holds for one profile or all, in one scenario or always.';

CREATE OR REPLACE FUNCTION hexdb.add_wall(
    map text, geom geometry,
    profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT id FROM hexdb._walls_along(map, geom) AS lines, hexdb._add_marks(
        map, hexdb._edges_met(map, geom, ARRAY(SELECT w.edge FROM pg_catalog.unnest(lines) w)),
        'wall', NULL, profile, scenario, label, lines
    ) AS id
$$;
COMMENT ON FUNCTION hexdb.add_wall IS
    'Closes every step across a line or a polygon''s outline, and returns the new marks'' IDs. '
    'Lines run straight in their own coordinates, so LINESTRING(-180 66, 180 66) follows the '
    'parallel; from 179 to -179 they take the short way. A point closes the nearest edge.';

CREATE OR REPLACE FUNCTION hexdb.add_door(
    map text, geom geometry,
    profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT * FROM hexdb.add_marks(
        map,
        hexdb._edges_met(map, geom, ARRAY(SELECT t.edge FROM hexdb._trace(map, geom, 'cell') t)
                                    || hexdb._edges_through_walls(map, geom, profile, scenario)),
        'door', NULL, profile, scenario, label
    )
$$;
COMMENT ON FUNCTION hexdb.add_door IS
    'Opens the steps along a line, whatever the terrain and earlier walls say, and returns the new '
    'marks'' IDs. Lines are read as by add_wall. A point opens the nearest edge, and a way through '
    'a wall whose line is within half a spacing.';

CREATE OR REPLACE FUNCTION hexdb.block(
    map text, cells bigint[],
    profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT * FROM hexdb.add_marks(map, cells, 'blocked', NULL, profile, scenario, label)
$$;
COMMENT ON FUNCTION hexdb.block IS
    'Closes every step into and out of these cells, and returns the new marks'' IDs.';

CREATE OR REPLACE FUNCTION hexdb.block_area(
    map text, geom geometry,
    profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    touched CONSTANT bigint[] := ARRAY(SELECT * FROM cover(map, geom, mode => 'overlap'));
BEGIN
    IF touched = '{}' THEN
        RAISE 'The geometry touches no cell of the map %.', quote_nullable(map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Check its SRID, and that longitude comes first.';
    END IF;
    RETURN QUERY SELECT * FROM block(map, touched, profile, scenario, label);
END $$;
COMMENT ON FUNCTION hexdb.block_area IS
    'Blocks the cells that a geometry touches, and returns the new marks'' IDs.';

CREATE OR REPLACE FUNCTION hexdb.block_border(
    map text, profile text DEFAULT NULL, scenario text DEFAULT NULL, label text DEFAULT NULL
) RETURNS SETOF bigint LANGUAGE sql AS $$
    SELECT * FROM hexdb.block(
        map, ARRAY(SELECT c.id FROM hexdb._border_cells(map) c ORDER BY 1), profile, scenario, label
    )
$$;
COMMENT ON FUNCTION hexdb.block_border IS
    'Blocks the cells on the rim of a board or a region, and returns the new marks'' IDs.';
