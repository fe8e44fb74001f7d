-- Mapbox vector tiles of a map's views, for tile servers.
--
-- A tile holds true parts while it has room for them. Further out it shows cells as a mosaic of
-- squares, each with the values of the cell under its center, so its cost has a bound on any map.

-- The box, in a map's coordinates, in which to look for the parts of a tile; NULL if there are none.
CREATE OR REPLACE FUNCTION hexdb._tile_window(stored hexdb.maps, tile geometry) RETURNS geometry
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    width CONSTANT float8 := ST_XMax(tile) - ST_XMin(tile);
    extent geometry;
BEGIN
    IF stored.shape <> 'plane' THEN
        RETURN ST_Transform(tile, 4326);
    END IF;
    -- A local projection cannot place a tile the size of a continent, nor one on the far side.
    extent := hexdb._map_extent(stored);
    IF width > 2e6 THEN
        RETURN extent;
    END IF;
    IF ST_DistanceSphere(ST_Transform(ST_Centroid(tile), 4326), ST_Transform(ST_Centroid(extent), 4326))
        > 2 * width + ST_Perimeter(extent) / 4 * stored.meters_per_unit
    THEN
        RETURN NULL;
    END IF;
    tile := ST_Envelope(ST_Transform(ST_Segmentize(tile, width / 16), stored.srid));
    RETURN CASE WHEN tile && extent THEN ST_Envelope(ST_Intersection(tile, extent)) END;
END $$;

-- Web Mercator ends short of the poles.
CREATE OR REPLACE FUNCTION hexdb._in_mercator(geom geometry) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF ST_SRID(geom) = 3857 THEN
        RETURN geom;
    ELSIF ST_SRID(geom) <> 4326 THEN
        geom := _to_degrees(geom);
    END IF;
    RETURN ST_Transform(ST_ClipByBox2D(geom, ST_MakeEnvelope(-181, -85.5, 181, 85.5)), 3857);
END $$;

CREATE OR REPLACE FUNCTION hexdb._tile_columns(map text, kind text, layers text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    columns text[] := hexdb._view_columns(kind);
    layer hexdb.layers;
BEGIN
    IF columns IS NULL THEN
        RAISE 'There is no kind of part %.', quote_nullable(kind)
        USING ERRCODE = 'invalid_parameter_value', HINT = 'Choose cell, edge or corner.';
    END IF;
    FOR layer IN
        SELECT l.* FROM hexdb.layers l
        WHERE layers = '*' AND l.map = _tile_columns.map AND l.kind = _tile_columns.kind
        UNION
        SELECT l.* FROM string_to_table(nullif(layers, '*'), ',') wanted, hexdb._layer(map, btrim(wanted)) l
    LOOP
        IF layer.kind <> kind THEN
            RAISE 'The layer % is on %s, not on %s.', quote_literal(layer.name), layer.kind, kind
            USING ERRCODE = 'invalid_parameter_value', HINT = format('Ask for the kind %s.', layer.kind);
        END IF;
        columns := columns || layer.name;
    END LOOP;
    RETURN (SELECT string_agg(format('p.%I', name), ', ') FROM unnest(columns) name);
END $$;

CREATE OR REPLACE FUNCTION hexdb.map_tile(
    z integer, x integer, y integer,
    map text DEFAULT '', kind text DEFAULT 'cell', layers text DEFAULT '*'
) RETURNS bytea
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    most_parts CONSTANT integer := 20000;
    squares_across CONSTANT integer := 96;
    stored hexdb.maps;
    columns text;
    tile geometry;
    area geometry;
    parts text;
    result bytea;
BEGIN
    IF map = '' AND (SELECT count(*) = 1 FROM hexdb.maps) THEN
        map := (SELECT m.name FROM hexdb.maps m);
    END IF;
    stored := hexdb._map(map);
    columns := hexdb._tile_columns(map, kind, layers);
    IF stored.srid = 0 THEN
        RAISE 'The map % is a board, which lies nowhere on a web map.', quote_literal(map)
        USING ERRCODE = 'invalid_parameter_value', HINT = 'Open its views in a GIS, or use hexdb serve.';
    END IF;
    IF z NOT BETWEEN 0 AND 30 OR least(x, y) < 0 OR greatest(x, y) >= 1::bigint << z THEN
        RAISE 'There is no tile %/%/%.', z, x, y
        USING ERRCODE = 'invalid_parameter_value',
            HINT = 'The zoom runs from 0 to 30, and x and y from 0 to 2^zoom - 1.';
    END IF;

    tile := ST_TileEnvelope(z, x, y);
    area := hexdb._tile_window(stored, tile);
    parts := hexdb._few_parts_sql(map, kind, area, most_parts);
    IF parts IS NOT NULL THEN
        parts := format('SELECT %s, p.id AS _feature, p.geom AS _shape FROM (%s) p ORDER BY p.id',
                        columns, parts);
    ELSIF kind = 'cell' THEN
        area := CASE stored.shape WHEN 'plane' THEN area ELSE tile END;
        parts := format(
            'WITH square AS (
                 SELECT row_number() OVER () AS place, square.geom, cell
                 FROM ST_SquareGrid(greatest(ST_XMax($1) - ST_XMin($1), ST_YMax($1) - ST_YMin($1)) / $2,
                                    $1) square,
                      ST_Transform(ST_Centroid(square.geom), $3) middle,
                      hexdb.cell_at($4, ST_X(middle), ST_Y(middle)) cell
             ), p AS MATERIALIZED (SELECT %1$s FROM (%2$s) p)
             SELECT %1$s, p.id AS _feature, square.geom AS _shape
             FROM square FULL JOIN p ON p.id = square.cell  -- which cannot be a nested loop
             WHERE coalesce(p.id, 0) > 0 ORDER BY square.place',
            columns, hexdb._parts_sql(map, kind, 'ARRAY(SELECT DISTINCT cell FROM square)'));
    ELSE
        RETURN '';
    END IF;

    EXECUTE format(
        'SELECT ST_AsMVT(features, $6, 4096, ''geom'', ''_feature'') FROM (
             SELECT %s, p._feature, ST_AsMVTGeom(hexdb._in_mercator(p._shape), $5) AS geom
             FROM (%s) p) features',
        columns, parts)
    INTO result USING area, squares_across, stored.srid, map, tile, kind || 's';
    RETURN coalesce(result, '');
END $$;
COMMENT ON FUNCTION hexdb.map_tile(integer, integer, integer, text, text, text) IS
'A Mapbox vector tile of a map''s cells, edges or corners, as pg_tileserv calls it. '
'layers is a list with commas, or * for all. The map may be left out if there is only one.';

CREATE OR REPLACE FUNCTION hexdb.tile(z integer, x integer, y integer, query_params json)
RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb.map_tile(z, x, y,
        coalesce(query_params ->> 'map', ''),
        coalesce(query_params ->> 'kind', 'cell'),
        coalesce(query_params ->> 'layers', '*'))
$$;
-- Martin reads this comment as the source's TileJSON.
COMMENT ON FUNCTION hexdb.tile(integer, integer, integer, json) IS '{
    "description": "map_tile as Martin calls it, with map, kind and layers in the query string.",
    "vector_layers": [
        {"id": "cells", "fields": {"id": "Number"}},
        {"id": "edges", "fields": {"id": "Number"}},
        {"id": "corners", "fields": {"id": "Number"}}
    ]
}';
