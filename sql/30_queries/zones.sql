-- How much of each cell a geometry covers, and statistics weighted by that.

-- In proportion to the true area of polygons. Over a few degrees of latitude, the scale at the
-- centroid is the mean scale to 1 part in 10,000.
CREATE OR REPLACE FUNCTION hexdb._relative_area(grid hexdb.grid, area geometry) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    eccentricity_squared CONSTANT float8 := 0.00669438 * (grid.radius_m = _earth_radius_m())::integer;
    box CONSTANT box3d := area;
    lat float8;
BEGIN
    IF grid.shape = 'plane' OR ST_Area(area) = 0 THEN
        RETURN ST_Area(area);
    ELSIF ST_YMax(box) - ST_YMin(box) > 3 THEN
        lat := (ST_YMin(box) + ST_YMax(box)) / 2;
        RETURN (
            SELECT sum(_relative_area(grid, ST_Intersection(
                ST_CollectionExtract(area, 3), ST_MakeEnvelope(-181, lat, 181, beyond, ST_SRID(area))
            )))
            FROM unnest(ARRAY[-91, 91]) AS beyond
        );
    END IF;
    lat := ST_Y(ST_Centroid(area));
    RETURN ST_Area(area) * cosd(lat) / (1 - eccentricity_squared * sind(lat) ^ 2) ^ 2;
END $$;

-- In no order. Given a map, only the cells that it has.
CREATE OR REPLACE FUNCTION hexdb._cover_shares(grid hexdb.grid, map text, shape geometry)
RETURNS SETOF hexdb.cell_share
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    sliver CONSTANT float8 := 1e-9;  -- a share this small is rounding, where shapes only touch
    area CONSTANT geometry := _polygons_of(shape);
    rim CONSTANT bigint[] := _rim(grid, area);
    inside CONSTANT int8multirange := _inside(grid, area, rim);
    ids bigint[];
    polygons geometry[];
    near geometry;
BEGIN
    RETURN QUERY SELECT id, 1::float8
    FROM _cells_in_ranges(grid, coalesce(_stored_ranges(map, inside), inside)) AS id;

    -- Cutting a cell out of a coastline costs as much as the whole coastline has vertices.
    FOR ids, polygons, near IN
        SELECT array_agg(c.id), array_agg(c.geom),
               ST_Expand(ST_Collect(c.geom), _spacing(grid) / 8)
        FROM _polygons(grid, map, rim) c GROUP BY _block_of(c.id)
    LOOP
        near := ST_CollectionExtract(ST_Intersection(area, near), 3);
        RETURN QUERY
        SELECT cut.id, CASE WHEN cut.covered IS NULL THEN 1 ELSE (
            SELECT CASE WHEN share > 1 - sliver THEN 1 ELSE share END
            FROM float8div(_relative_area(grid, cut.covered), _relative_area(grid, cut.geom)) AS share
        ) END
        FROM (
            SELECT c.id, c.geom,
                   CASE WHEN NOT ST_Covers(near, c.geom) THEN ST_Intersection(near, c.geom) END
            FROM unnest(ids, polygons) AS c (id, geom) WHERE ST_Intersects(near, c.geom)
            OFFSET 0
        ) AS cut (id, geom, covered)
        WHERE cut.covered IS NULL
            OR ST_Area(cut.covered) > sliver * least(ST_Area(cut.geom), ST_Area(near));
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION hexdb.cover_shares(grid hexdb.grid, geom geometry)
RETURNS SETOF hexdb.cell_share
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT * FROM _cover_shares(grid, NULL, _clean_geometry(grid, geom)) ORDER BY cell
$$;
COMMENT ON FUNCTION hexdb.cover_shares(hexdb.grid, geometry) IS
    'The cells that polygons cover some of, by ID, and what share of each one''s true area. Points '
    'and lines cover none.';

CREATE OR REPLACE FUNCTION hexdb.cover_shares(map text, geom geometry)
RETURNS SETOF hexdb.cell_share
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT * FROM _cover_shares(grid_of(map), map, _near_map(map, geom)) ORDER BY cell
$$;
COMMENT ON FUNCTION hexdb.cover_shares(text, geometry) IS 'The same, for the cells that a map has.';

-- Whether a field of cells is a layer, and not one of their columns. Anything else is refused.
CREATE OR REPLACE FUNCTION hexdb._is_cell_layer(map text, field text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    columns CONSTANT text[] :=
        '{elevation_m, elevation_min_m, elevation_max_m, land_fraction, area_m2}';
    names CONSTANT text[] := ARRAY(
        SELECT l.name FROM layers l WHERE l.map = _is_cell_layer.map AND l.kind = 'cell' ORDER BY 1);
BEGIN
    IF field = ANY (names || columns) THEN
        RETURN field = ANY (names);
    END IF;
    PERFORM grid_of(map);
    RAISE 'The cells of the map % have no field %.', quote_literal(map), quote_nullable(field) USING
        ERRCODE = 'undefined_object',
        HINT = format('Use one of: %s.', array_to_string(names || columns, ', '));
END $$;

-- A column's values for some stored cells, in their order.
CREATE OR REPLACE FUNCTION hexdb._column_of(map text, name text, ids bigint[]) RETURNS float8[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    numbers float8[];
BEGIN
    EXECUTE format(
        'SELECT array_agg(c.%I::float8 ORDER BY asked.place) FROM unnest($2) WITH ORDINALITY'
        ' AS asked (id, place) FULL JOIN _cells_by_id($1, $2) c USING (id)', name)
    INTO numbers USING map, ids;
    RETURN numbers;
END $$;

-- Degrees clockwise from north of a sum of vectors. NULL where they cancel out.
CREATE OR REPLACE FUNCTION hexdb._direction(east float8, north float8, weight float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN sqrt(east ^ 2 + north ^ 2) > 1e-9 * weight
        THEN (round(atan2d(east, north)::numeric + 360, 9) % 360)::float8
    END
$$;

COMMENT ON TYPE hexdb.zonal_result IS
    'A field within a zone. Cells with no value count only in area_m2; with none, the rest is NULL.';
COMMENT ON COLUMN hexdb.zonal_result.area_m2 IS 'The true area of what of the zone is on the map.';
COMMENT ON COLUMN hexdb.zonal_result.sum IS 'Each value times the share of its cell that is covered.';
COMMENT ON COLUMN hexdb.zonal_result.mean IS
    'The mean, weighted by covered area; of directions, such as aspect, the mean direction.';
COMMENT ON COLUMN hexdb.zonal_result.min IS 'The least value of any cell that is covered at all.';
COMMENT ON COLUMN hexdb.zonal_result.max IS 'The greatest.';
COMMENT ON COLUMN hexdb.zonal_result.majority IS 'The value that covers the most; of several, the least.';

CREATE OR REPLACE FUNCTION hexdb.zonal_stats(
    map text, geom geometry, field text, as_of timestamptz DEFAULT NULL
) RETURNS hexdb.zonal_result
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    is_layer CONSTANT boolean := _is_cell_layer(map, field);
    slice CONSTANT timestamptz := CASE WHEN is_layer THEN _slice_at(map, field, as_of) END;
    is_direction CONSTANT boolean := is_layer AND EXISTS (
        SELECT FROM layers l WHERE (l.map, l.name, l.options ->> 'stat') = ($1, field, 'direction'));
    grid CONSTANT grid := grid_of(map);
    result zonal_result;
BEGIN
    IF map IS NULL OR geom IS NULL THEN
        RETURN NULL;
    END IF;
    WITH batch AS (
        SELECT array_agg(cell) AS ids, array_agg(share) AS shares
        FROM _cover_shares(grid, map, _near_map(map, geom)) GROUP BY cell >> 18
    ), valued AS (
        SELECT c.value, sum(c.share) AS cells, sum(c.share * _area_m2(grid, c.id)) AS area
        FROM batch, unnest(batch.ids, batch.shares, CASE
            WHEN is_layer THEN _values_of(map, field, slice, batch.ids)
            ELSE _column_of(map, field, batch.ids)
        END) AS c (id, share, value)
        GROUP BY c.value
    )
    SELECT coalesce(sum(area), 0), sum(value * cells),
           CASE WHEN is_direction
               THEN _direction(sum(sind(value) * area) FILTER (WHERE is_direction),
                               sum(cosd(value) * area) FILTER (WHERE is_direction), sum(area))
               ELSE least(max(value), greatest(
                   min(value), sum(value * area) / sum(area) FILTER (WHERE value IS NOT NULL)))
           END,
           min(value), max(value),
           -- As reals, areas that differ only by the rounding of their sums are equal.
           (SELECT value FROM valued WHERE value IS NOT NULL ORDER BY area::real DESC, value LIMIT 1)
    INTO result FROM valued;
    RETURN result;
END $$;
COMMENT ON FUNCTION hexdb.zonal_stats IS
    'Statistics of a layer or a column of cells within polygons, each cell weighted by the share '
    'of it that they cover. A layer is read in the slice in force as_of a time, or in its latest.';
