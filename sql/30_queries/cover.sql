-- The cells that a geometry covers, as IDs and as ranges. It mirrors hexdb/grid/rims.py.
--
-- A geometry's rim is the cells along its outline. The rest lie wholly inside it or outside, so
-- work follows the outline and not the area. A `shape` is a clean geometry.

-- The cells that a shape's outline touches, and some beside those.
CREATE OR REPLACE FUNCTION hexdb._rim(grid hexdb.grid, shape geometry) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    longest CONSTANT integer := 1000000;
    spacings CONSTANT float8 := (ST_Length(shape) + ST_Perimeter(shape)) / _spacing(grid);
    -- Under a lattice step, so that the outline stays among the neighbors of the cells it stops in.
    stride CONSTANT float8 := 0.9 * _spacing(grid) / coalesce(_max_stretch(grid.shape), 1);
BEGIN
    IF spacings > longest THEN
        RAISE 'The geometry''s outline is % cells long, over the limit of %.',
            spacings::real, to_char(longest, 'FM9,999,999') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Use a coarser grid, or pass it in pieces, such as those of ST_Subdivide.';
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT unnest(stop.cell || cell_cells(grid, stop.cell))
        FROM (
            SELECT DISTINCT CASE
                WHEN _is_recursive(grid.projection) THEN _nearest_cell(
                    grid, _locate(grid, _from_coordinates(grid, ST_X(p.geom), ST_Y(p.geom))))
                ELSE cell_at(grid, ST_X(p.geom), ST_Y(p.geom))
            END
            FROM ST_DumpPoints(ST_Segmentize(_rim.shape, stride)) AS p
        ) AS stop (cell)
    );
END $$;

-- The cells within a shape that are not of its rim. IDs that share their upper bits make a square.
-- Going up from the rim, each square that holds no cell of it is all in or all out.
CREATE OR REPLACE FUNCTION hexdb._inside(grid hexdb.grid, shape geometry, rim bigint[])
RETURNS int8multirange
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    origin CONSTANT bigint := CASE grid.shape WHEN 'plane' THEN _first_plane_id() ELSE 0 END;
    top CONSTANT integer := coalesce(_bits(grid.frequency), _bits(2 * _plane_reach()));
    squares bigint[] := ARRAY(SELECT (id - origin) >> 3 FROM unnest(rim) AS id);
    parents bigint[];
    width integer;
    size bigint;
    inside int8range[] := '{}';
BEGIN
    FOR level IN 0 .. top LOOP
        width := CASE WHEN level < top THEN 4 ELSE 16 END;  -- the last parent holds every diamond
        size := 8::bigint << 2 * level;
        parents := ARRAY(SELECT DISTINCT square / width FROM unnest(squares) AS square);
        inside := inside || ARRAY(
            SELECT free.ids
            FROM (
                SELECT int8range(origin + square * size, origin + (square + 1) * size) AS ids,
                       _nearest_id(grid, origin + square * size) & ~7 AS cell
                FROM (
                    SELECT parent * width + generate_series(0, width - 1)
                    FROM unnest(parents) AS parent
                    EXCEPT SELECT unnest(squares)
                ) AS sibling (square)
                OFFSET 0
            ) AS free
            WHERE free.cell <@ free.ids AND ST_Intersects(_inside.shape, center(grid, free.cell))
        );
        squares := parents;
    END LOOP;
    RETURN int8multirange(VARIADIC inside);
END $$;

-- The polygons of some cells. Given a map, only of those that it has.
CREATE OR REPLACE FUNCTION hexdb._polygons(grid hexdb.grid, map text, ids bigint[])
RETURNS TABLE (id bigint, geom geometry)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
    IF map IS NULL THEN
        RETURN QUERY SELECT cell, boundary(grid, cell) FROM unnest(ids) AS cell;
    ELSE
        RETURN QUERY SELECT c.id, c.geom FROM _cells_by_id(map, ids) c;
    END IF;
END $$;

-- A shape's area alone, with what several members of a collection cover only once.
CREATE OR REPLACE FUNCTION hexdb._polygons_of(shape geometry) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT CASE ST_GeometryType(shape)
        WHEN 'ST_GeometryCollection' THEN ST_UnaryUnion(ST_CollectionExtract(shape, 3))
        ELSE ST_CollectionExtract(shape, 3)
    END
$$;

-- Given a map, the answer is right only for the cells that it has.
CREATE OR REPLACE FUNCTION hexdb._cover_ranges(
    grid hexdb.grid, map text, shape geometry, mode text
) RETURNS int8multirange
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    rim bigint[];
    chosen bigint[];
BEGIN
    IF _check_choice('mode', mode, 'center', 'overlap', 'within') = 'within' THEN
        shape := _polygons_of(shape);
    END IF;
    rim := _rim(grid, shape);
    chosen := ARRAY(SELECT id FROM unnest(rim) AS id WHERE ST_Intersects(shape, center(grid, id)));
    IF mode = 'within' THEN
        chosen := ARRAY(SELECT id FROM _polygons(grid, map, chosen) WHERE ST_Covers(shape, geom));
    ELSIF mode = 'overlap' THEN
        chosen := chosen || ARRAY(
            SELECT id FROM _polygons(grid, map, ARRAY(SELECT unnest(rim) EXCEPT SELECT unnest(chosen)))
            WHERE ST_Intersects(shape, geom)
        );
    END IF;
    RETURN _inside(grid, shape, rim)
        + int8multirange(VARIADIC ARRAY(SELECT int8range(id, id + 8) FROM unnest(chosen) AS id));
END $$;

-- The cells in ranges that start at cells' IDs, in order.
CREATE OR REPLACE FUNCTION hexdb._cells_in_ranges(grid hexdb.grid, ranges int8multirange)
RETURNS SETOF bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    most CONSTANT integer := 200000000;
    -- Where the frequency is no power of 2, a square may reach past its diamond's last cells.
    last_i CONSTANT bigint := _spread(grid.frequency - 1) << 3;
    i_bits CONSTANT bigint := _spread((1 << _bits(grid.frequency)) - 1) << 3;
    ownerless CONSTANT bigint := _join(_bits(grid.frequency), _diamond_count(grid.shape), 0, 0);
BEGIN
    IF (SELECT sum(upper(run) - lower(run)) / 8 FROM unnest(ranges) AS run) > most THEN
        RAISE 'The geometry covers more than % cells.', to_char(most, 'FM999,999,999') USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Use cover_ranges, a coarser grid or a smaller geometry.';
    END IF;
    RETURN QUERY
    SELECT id
    FROM (SELECT generate_series(lower(run), upper(run) - 1, 8) FROM unnest(ranges) AS run) AS ids (id)
    WHERE grid.shape = 'plane'
        OR greatest(id & i_bits, (id >> 1) & i_bits) <= CASE WHEN id < ownerless THEN last_i ELSE 0 END;
END $$;

CREATE OR REPLACE FUNCTION hexdb.cover_ranges(
    grid hexdb.grid, geom geometry, mode text DEFAULT 'center'
) RETURNS int8multirange
LANGUAGE sql STABLE STRICT PARALLEL SAFE COST 10000 SET search_path FROM CURRENT AS $$
    SELECT _cover_ranges(grid, NULL, _clean_geometry(grid, geom), mode)
$$;
COMMENT ON FUNCTION hexdb.cover_ranges(hexdb.grid, geometry, text) IS
    'The cells of cover as ranges of IDs, whose number follows the outline and not the area. Test '
    'a cell with id <@ ranges, or unnest them and join on lower and upper to use a B-tree.';

CREATE OR REPLACE FUNCTION hexdb.cover_ranges(map text, geom geometry, mode text DEFAULT 'center')
RETURNS int8multirange
LANGUAGE sql STABLE STRICT PARALLEL SAFE COST 10000 SET search_path FROM CURRENT AS $$
    SELECT _stored_ranges(map, _cover_ranges(grid_of(map), map, _near_map(map, geom), mode))
$$;
COMMENT ON FUNCTION hexdb.cover_ranges(text, geometry, text) IS
    'The same, for the cells that a map has.';

CREATE OR REPLACE FUNCTION hexdb.cover(map text, geom geometry, mode text DEFAULT 'center')
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    shape CONSTANT geometry := _on_map(map, geom);
    area CONSTANT geometry := _polygons_of(shape);
BEGIN
    PERFORM _check_choice('mode', mode, 'center', 'overlap', 'within');
    RETURN QUERY
    SELECT DISTINCT c.id
    FROM _small_pieces(grid, shape) AS piece, _cells_in_box(map, piece) AS c
    WHERE CASE
        WHEN ST_Intersects(piece, c.center)
        THEN mode <> 'within' OR ST_Covers(piece, c.geom) OR ST_Covers(area, c.geom)
        ELSE mode = 'overlap' AND ST_Intersects(piece, c.geom)
    END
    ORDER BY c.id;
END $$;
COMMENT ON FUNCTION hexdb.cover(text, geometry, text) IS
    'The cells whose center is in a geometry (mode center), that touch it (overlap: the one for '
    'points and lines), or that lie wholly in it (within). Lines are straight in the geometry''s '
    'own SRID, and longitudes may run past 180. An invalid polygon is repaired, with a warning.';

CREATE OR REPLACE FUNCTION hexdb.cover(grid hexdb.grid, geom geometry, mode text DEFAULT 'center')
RETURNS SETOF bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT _cells_in_ranges(grid, cover_ranges(grid, geom, mode))
$$;
COMMENT ON FUNCTION hexdb.cover(hexdb.grid, geometry, text) IS 'The same, from the grid alone.';
