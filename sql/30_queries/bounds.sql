-- Keeping geometry, and ranges of IDs, to a regional map.

-- A box that holds all of a regional map, cut at 180 degrees. NULL for the whole globe.
CREATE OR REPLACE FUNCTION hexdb._surroundings(map text) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    middle point;
    up float8;
    across float8;
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN _map_extent(_map(map));
    END IF;
    SELECT _to_coordinates(grid, disk.center), 1.01 * degrees(disk.radius_m / grid.radius_m)
    INTO middle, up FROM _bounding_disk(map) AS disk;
    IF abs(middle[1]) + up >= 90 THEN
        middle[0] := 0;
        across := 180;
    ELSE
        across := asind(sind(up) / cosd(middle[1]));
    END IF;
    RETURN _wrap_around(ST_MakeEnvelope(
        middle[0] - across, greatest(middle[1] - up, -90),
        middle[0] + across, least(middle[1] + up, 90), grid.srid
    ));
END $$;

-- As _on_map, and cut down to the map if its outline would take long to follow.
CREATE OR REPLACE FUNCTION hexdb._near_map(map text, geom geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    shape CONSTANT geometry := _on_map(map, geom);
    box CONSTANT geometry := CASE
        WHEN grid.shape = 'plane' OR ST_Length(shape) + ST_Perimeter(shape) > 1000 * _spacing(grid)
        THEN _surroundings(map)
    END;
BEGIN
    IF box IS NULL OR ST_IsEmpty(shape) OR ST_Covers(box, ST_Envelope(shape)) THEN
        RETURN shape;
    END IF;
    RETURN (SELECT ST_Union(ST_Intersection(part.geom, box)) FROM ST_Dump(shape) AS part);
END $$;

-- What of some ranges of IDs is a map's cells, with the edges and corners that they own.
CREATE OR REPLACE FUNCTION hexdb._stored_ranges(map text, ranges int8multirange)
RETURNS int8multirange
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    own_build bigint;
BEGIN
    SELECT m.build INTO own_build FROM maps m WHERE m.name = map AND m.region IS NOT NULL;
    IF NOT FOUND THEN  -- the whole globe
        RETURN ranges;
    END IF;
    RETURN ranges * (
        SELECT coalesce(range_agg(CASE b.size
            WHEN _block_cells() THEN int8range(_block_start(b.block), _block_start(b.block + 1))
            ELSE int8range(id, id + 8)
        END), '{}')
        FROM unnest((
            SELECT range_agg(int8range(_block_of(lower(run)), _block_of(upper(run) - 1), '[]'))
            FROM unnest(ranges) AS run
        )) AS blocks
        JOIN graph_blocks b
            ON b.build = own_build AND b.block >= lower(blocks) AND b.block < upper(blocks)
        LEFT JOIN unnest(CASE WHEN b.size < _block_cells() THEN b.ids[:b.size] END) AS id ON true
    );
END $$;
