-- Reading a map's parts. Queries go through these functions, and so need not know whether the map
-- is one of tables, or packed as packed.sql describes.
--
-- cells, edges and corners have a partition for each map, and a plan that is made for any map locks
-- them all. So they are read with plan_cache_mode = force_custom_plan, at 30 µs a call.

-- The next two are inlined, so their callers set plan_cache_mode. A packed map's geometry is filled
-- in above the union, so that it is computed only for the rows and columns that are used.

CREATE OR REPLACE FUNCTION hexdb._cells_by_id(map text, ids bigint[])
RETURNS TABLE (
    id bigint, sides smallint, is_border boolean, area_m2 float8, center geometry, geom geometry,
    elevation_m real, elevation_min_m real, elevation_max_m real, land_fraction real
) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT c.id, coalesce(c.sides, s.sides), c.is_border, coalesce(c.area_m2, s.area_m2),
           coalesce(c.center, s.center), coalesce(c.geom, s.geom),
           c.elevation_m, c.elevation_min_m, c.elevation_max_m, c.land_fraction
    FROM (
        SELECT id, sides, is_border, area_m2, center, geom,
               elevation_m, elevation_min_m, elevation_max_m, land_fraction
        FROM hexdb.cells c WHERE c.map = $1 AND c.id = ANY (ids)
        UNION ALL
        SELECT id, NULL, is_border, NULL, NULL, NULL,
               elevation_m, elevation_min_m, elevation_max_m, land_fraction
        FROM hexdb._packed_cells($1, hexdb._each_once(ids)) WHERE hexdb._is_packed($1) AND id > 0
    ) c, hexdb._cell_shape(hexdb.grid_of($1), c.id) s
$$;

-- The cells whose boxes meet a geometry's, and on a packed map some more. This form of body finds
-- PostGIS when it is installed.
CREATE OR REPLACE FUNCTION hexdb._cells_in_box(map text, box geometry)
RETURNS TABLE (
    id bigint, sides smallint, is_border boolean, area_m2 float8, center geometry, geom geometry,
    elevation_m real, elevation_min_m real, elevation_max_m real, land_fraction real
) LANGUAGE sql STABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT c.id, coalesce(c.sides, s.sides), c.is_border, coalesce(c.area_m2, s.area_m2),
           coalesce(c.center, s.center), coalesce(c.geom, s.geom),
           c.elevation_m, c.elevation_min_m, c.elevation_max_m, c.land_fraction
    FROM (
        SELECT id, sides, is_border, area_m2, center, geom,
               elevation_m, elevation_min_m, elevation_max_m, land_fraction
        FROM hexdb.cells c WHERE c.map = $1 AND c.geom && $2
        UNION ALL
        SELECT id, NULL, is_border, NULL, NULL, NULL,
               elevation_m, elevation_min_m, elevation_max_m, land_fraction
        FROM hexdb._packed_cells_in($1, $2)
    ) c, hexdb._cell_shape(hexdb.grid_of($1), c.id) s;
END;

CREATE OR REPLACE FUNCTION hexdb.cells_touching(map text, geom geometry) RETURNS SETOF hexdb.cells
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    ids CONSTANT bigint[] := ARRAY(
        SELECT DISTINCT c.id
        FROM _small_pieces(grid_of(map), _on_map(map, $2)) piece, _cells_in_box(map, piece) c
        WHERE CASE WHEN ST_Intersects(piece, c.center) THEN true ELSE ST_Intersects(piece, c.geom) END);
    cell cells;  -- with any columns that users have added
BEGIN
    IF NOT _is_packed(map) THEN
        RETURN QUERY SELECT * FROM cells c WHERE c.map = $1 AND c.id = ANY (ids) ORDER BY c.id;
        RETURN;
    END IF;
    cell.map := map;
    FOR cell.id, cell.sides, cell.is_border, cell.area_m2, cell.center, cell.geom,
        cell.elevation_m, cell.elevation_min_m, cell.elevation_max_m, cell.land_fraction
    IN SELECT * FROM _cells_by_id(map, ids) c ORDER BY c.id LOOP
        RETURN NEXT cell;
    END LOOP;
END $$;
COMMENT ON FUNCTION hexdb.cells_touching IS
    'The cells that touch a geometry, as rows of cells and by ID, however the map is stored.';

-- A query with the columns of a map's view, for the parts in the array that `ids_sql` gives.
CREATE OR REPLACE FUNCTION hexdb._parts_sql(map text, kind text, ids_sql text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT CASE WHEN _is_packed(map)
        THEN _packed_parts_sql(
            map, kind, ARRAY(SELECT l.name FROM layers l WHERE (l.map, l.kind) = ($1, $2)),
            'SELECT ' || ids_sql)
        ELSE format('SELECT * FROM %s WHERE id = ANY (%s)', _view(map, kind), ids_sql) END
$$;

-- The same, for the parts whose boxes meet `area`, which the query takes as $1. NULL if they are
-- more than so many.
CREATE OR REPLACE FUNCTION hexdb._few_parts_sql(map text, kind text, area geometry, most integer)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    plenty CONSTANT integer := 3 * most / _slot_count(kind);
    near bigint[];
    parts text := format('SELECT * FROM %s WHERE geom && $1', _view(map, kind));
    is_few boolean;
BEGIN
    IF _is_packed(map) THEN  -- where outlines are dear, so count cells and centers first
        near := ARRAY(SELECT unnest(cells) FROM _packed_cells_near(map, area::box) cells LIMIT plenty);
        IF cardinality(near) = plenty THEN
            RETURN NULL;
        END IF;
        near := _parts_of(grid, kind, near);
        parts := format('SELECT * FROM (%s) p WHERE geom && $1',
                        _parts_sql(map, kind, format('%L::bigint[]', near)));
        IF cardinality(near) <= most THEN
            RETURN parts;
        ELSIF EXISTS (SELECT FROM unnest(near) id WHERE center(grid, id) && area OFFSET most) THEN
            RETURN NULL;
        END IF;
    END IF;
    EXECUTE format('SELECT count(*) <= $2 FROM (SELECT FROM (%s) p LIMIT $2 + 1) few', parts)
    INTO is_few USING area, most;
    RETURN CASE WHEN is_few THEN parts END;
END $$;

-- The centers of many cells, in their order. A full join cannot be a nested loop, which is slow here.
CREATE OR REPLACE FUNCTION hexdb._centers(map text, ids bigint[]) RETURNS geometry[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        SELECT stored.center
        FROM unnest(ids) WITH ORDINALITY AS asked (id, place)
        FULL JOIN _stored_centers(map, ids) AS stored USING (id)
        ORDER BY asked.place
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._stored_centers(map text, ids bigint[])
RETURNS TABLE (id bigint, center geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET enable_bitmapscan = off AS $$
BEGIN
    IF _is_packed(map) THEN
        RETURN QUERY SELECT * FROM _packed_centers(map, ids);
    ELSE
        RETURN QUERY SELECT c.id, c.center FROM cells c WHERE c.map = $1 AND c.id = ANY (ids);
    END IF;
END $$;

-- The heights of some cells, in their order; NaN where there is none.
CREATE OR REPLACE FUNCTION hexdb._heights(map text, ids bigint[]) RETURNS float8[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    heights float8[];
BEGIN
    IF _is_packed(map) THEN
        SELECT array_agg(coalesce(c.elevation_m, 'NaN')) INTO heights FROM _packed_cells(map, ids) c;
    ELSE
        SELECT array_agg(coalesce(c.elevation_m, 'NaN') ORDER BY asked.place) INTO heights
        FROM unnest(ids) WITH ORDINALITY AS asked (id, place)
        FULL JOIN (SELECT * FROM cells c WHERE c.map = $1 AND c.id = ANY (ids)) c USING (id);
    END IF;
    RETURN heights;
END $$;

CREATE OR REPLACE FUNCTION hexdb._border_cells(map text) RETURNS TABLE (id bigint, center geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF _is_packed(map) THEN
        RETURN QUERY SELECT * FROM _packed_centers(map, ARRAY(SELECT _packed_border(map)));
    ELSE
        RETURN QUERY SELECT c.id, c.center FROM cells c WHERE c.map = $1 AND c.is_border;
    END IF;
END $$;

-- The least of many numbers that is no part of a map, or NULL.
CREATE OR REPLACE FUNCTION hexdb._first_missing(map text, ids bigint[]) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
    IF _is_packed(map) THEN
        RETURN (SELECT min(part) FROM unnest(ids) AS part WHERE NOT _is_stored(map, part));
    END IF;
    RETURN (
        SELECT min(part) FROM unnest(ids) AS part
        WHERE NOT EXISTS (SELECT FROM cells p WHERE p.map = $1 AND p.id = part)
            AND NOT EXISTS (SELECT FROM edges p WHERE p.map = $1 AND p.id = part)
            AND NOT EXISTS (SELECT FROM corners p WHERE p.map = $1 AND p.id = part)
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._stored_geometry(map text, part bigint) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF _is_packed(map) THEN
        RETURN CASE WHEN _is_stored(map, part) THEN boundary(grid_of(map), part) END;
    END IF;
    CASE _kind(part)
        WHEN 'cell' THEN
            RETURN (SELECT p.geom FROM cells p WHERE p.map = _stored_geometry.map AND p.id = part);
        WHEN 'edge' THEN
            RETURN (SELECT p.geom FROM edges p WHERE p.map = _stored_geometry.map AND p.id = part);
        ELSE
            RETURN (SELECT p.geom FROM corners p WHERE p.map = _stored_geometry.map AND p.id = part);
    END CASE;
END $$;

-- For the C kernel, which keeps a plan of it: the same for parts of one kind, of one map in tables.
CREATE OR REPLACE FUNCTION hexdb._stored_geometry_sql(map text, part bigint) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.format(
        'SELECT geom::pg_catalog.bytea FROM hexdb.%ss '
        'WHERE map OPERATOR(pg_catalog.=) %L AND id OPERATOR(pg_catalog.=) $2', hexdb._kind(part), map)
$$;
