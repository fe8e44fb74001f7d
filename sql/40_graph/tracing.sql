-- From a user's lines to chains of edges.
--
-- Each corner is a triangle of the lattice, between three centers. A line passes from one triangle
-- to the next exactly where it cuts the step between two centers, so the edges between the corners
-- that it visits close every step across it: that is a wall. The edges between the cells that it
-- visits are the steps along it: that is a door.

-- The straight pieces of a geometry's lines and rings, in its own coordinates.
CREATE OR REPLACE FUNCTION hexdb._segments(geom geometry, in_degrees boolean)
RETURNS TABLE (x1 float8, y1 float8, x2 float8, y2 float8, is_wrapped boolean)
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    WITH piece AS (
        SELECT _flush(ST_X(a)) AS x1, _flush(ST_Y(a)) AS y1,
               _flush(ST_X(b)) AS x2, _flush(ST_Y(b)) AS y2,
               ST_Dimension(part.geom) = 2 AS is_ring
        FROM ST_Dump(geom) part, ST_DumpSegments(part.geom) s,
            ST_StartPoint(s.geom) AS a, ST_EndPoint(s.geom) AS b
    ), sided AS (
        -- Where a polygon was cut to lie flat on the map, the two lips of the cut are no outline.
        SELECT piece.*, CASE
            WHEN NOT (in_degrees AND is_ring) THEN NULL
            WHEN greatest(x1, x2) < ST_XMax(geom) - 360 + 1e-6 THEN 'west'
            WHEN least(x1, x2) > ST_XMin(geom) + 360 - 1e-6 THEN 'east'
        END AS lip
        FROM piece
    ), cut AS (
        SELECT coalesce(range_agg(span) FILTER (WHERE lip = 'west'), '{}') AS west,
               coalesce(range_agg(span) FILTER (WHERE lip = 'east'), '{}') AS east
        FROM sided, numrange(least(y1, y2)::numeric, greatest(y1, y2)::numeric) AS span
        WHERE lip IS NOT NULL
    )
    -- From 179 to -179 is two degrees. A piece that ends on the map's rim is taken as it is drawn.
    SELECT x1, y1, CASE WHEN wraps THEN x2 - 360 * sign(x2 - x1) ELSE x2 END, y2, wraps
    FROM sided, LATERAL (
        SELECT in_degrees AND abs(x2 - x1) > 180 AND greatest(abs(x1), abs(x2)) < 180 AS wraps
    ) AS way
    WHERE lip IS NULL
    UNION ALL
    SELECT ST_XMax(geom), lower(span)::float8, ST_XMax(geom), upper(span)::float8, false
    FROM cut, unnest(west + east - west * east) AS span
$$;

-- The point at coordinates in any SRID, moved a hair in one fixed direction. Lines are often drawn
-- right through centers or along sides, where rounding would flit from one side to the other.
CREATE OR REPLACE FUNCTION hexdb._nudged(grid hexdb.grid, srid integer, x float8, y float8)
RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT geometry := _in_grid_srid(grid, ST_Point(x, y, srid));
    point CONSTANT _vector := _from_coordinates(grid, ST_X(place), ST_Y(place));
BEGIN
    IF grid.shape = 'plane' THEN
        RETURN _plus(point, ROW(0.79, 0.61, 0)::_vector, 1e-4 * grid.side);
    END IF;
    RETURN _unit(_plus(point, ROW(0.53, 0.41, 0.74)::_vector, 1e-4 / grid.frequency));
END $$;

-- The cell that holds a point, or the corner whose triangle does.
CREATE OR REPLACE FUNCTION hexdb._part_under(grid hexdb.grid, kind text, point hexdb._vector)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    spot CONSTANT _spot := _locate(grid, point);
    x integer;
    y integer;
BEGIN
    IF kind = 'cell' THEN
        RETURN _nearest_cell(grid, spot);
    END IF;
    x := 6 * floor(spot.x / 6);
    y := 6 * floor(spot.y / 6);
    IF grid.shape <> 'plane' THEN
        x := least(greatest(x, 0), 6 * (grid.frequency - 1));
        y := least(greatest(y, 0), 6 * (grid.frequency - 1));
    END IF;
    IF spot.x - x > spot.y - y THEN
        RETURN _encode(grid, spot.diamond, x + 4, y + 2);
    END IF;
    RETURN _encode(grid, spot.diamond, x + 2, y + 4);
END $$;

-- The edge between two cells or two corners, or NULL.
CREATE OR REPLACE FUNCTION hexdb._joining_edge(grid hexdb.grid, a bigint, b bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE hexdb._kind(a)
        WHEN 'cell' THEN (hexdb._cell_edges(grid, a))[array_position(hexdb._cell_cells(grid, a), b)]
        ELSE (hexdb._corner_edges(grid, a))[array_position(hexdb._corner_corners(grid, a), b)]
    END
$$;

-- The edges from one corner of a cell counterclockwise to another.
CREATE OR REPLACE FUNCTION hexdb._edges_around(grid hexdb.grid, a bigint, b bigint)
RETURNS SETOF bigint LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT edges[(first + step - 1) % cardinality(edges) + 1]
    FROM unnest(hexdb._corner_cells(grid, a)) AS cell,
        hexdb._cell_edges(grid, cell) AS edges,
        hexdb._cell_corners(grid, cell) AS corners,
        array_position(corners, a) AS first,
        generate_series(
            1, (array_position(corners, b) - first + cardinality(edges)) % cardinality(edges)
        ) AS step
$$;

-- The edges between the cells, or the corners, that a geometry's lines visit. An edge may repeat.
-- Each piece is halved until its ends are close, and in the same part or in neighbors.
CREATE OR REPLACE FUNCTION hexdb._trace(map text, geom geometry, kind text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    source_srid CONSTANT integer := coalesce(nullif(ST_SRID(geom), 0), grid.srid);
    in_degrees CONSTANT boolean := EXISTS (
        SELECT FROM spatial_ref_sys s WHERE s.srid = source_srid AND s.proj4text ~ '=longlat'
    );
    close_m CONSTANT float8 := _spacing_m(grid) / 2;
    -- Short enough that no piece curls back on itself, as a whole parallel does.
    longest CONSTANT float8 := greatest(
        ST_XMax(geom) - ST_XMin(geom), ST_YMax(geom) - ST_YMin(geom), 1e-30
    ) / 64;
    bounds record;
    piece record;
    done float8;
    ahead float8[];
    depth integer;
    here _vector;
    there _vector;
    gap_m float8;
    part bigint;
    next_part bigint;
    edge bigint;
BEGIN
    SELECT * INTO bounds FROM _bounding_disk(map);
    FOR piece IN
        SELECT s.*, sqrt((s.x2 - s.x1) ^ 2 + (s.y2 - s.y1) ^ 2) AS length
        FROM _segments(geom, in_degrees) s
    LOOP
        -- A short hop can only be meant so. A long one may be the side of a wide box.
        IF piece.is_wrapped AND abs(piece.x2 - piece.x1) > 60 THEN
            RAISE WARNING 'The line from longitude % to % was taken the short way, over 180°.',
                piece.x1, piece.x2 - 360 * sign(piece.x2) USING
                HINT = 'For the long way, put a vertex between the two.';
        END IF;
        here := _nudged(grid, source_srid, piece.x1, piece.y1);
        part := NULL;
        done := 0;
        ahead := '{1}';
        depth := 1;
        WHILE depth > 0 LOOP
            there := _nudged(
                grid, source_srid, _between(piece.x1, piece.x2, ahead[depth]),
                _between(piece.y1, piece.y2, ahead[depth])
            );
            gap_m := _distance_m(grid, here, there);
            <<judge>> BEGIN
                IF (ahead[depth] - done) * piece.length > longest THEN
                    EXIT judge;
                ELSIF _distance_m(grid, here, bounds.center) > bounds.radius_m + 2 * gap_m
                    OR gap_m > close_m AND ahead[depth] - done < 1e-13  -- a tear in the projection
                THEN
                    next_part := NULL;
                ELSIF gap_m > close_m THEN
                    EXIT judge;
                ELSE
                    part := coalesce(part, _part_under(grid, kind, here));
                    next_part := _part_under(grid, kind, there);
                    edge := CASE WHEN part <> next_part THEN _joining_edge(grid, part, next_part) END;
                    IF edge IS NOT NULL THEN
                        RETURN NEXT edge;
                    ELSIF part <> next_part THEN
                        EXIT judge WHEN gap_m > 1e-6 * close_m;
                        RETURN QUERY SELECT * FROM _edges_around(grid, part, next_part);
                    END IF;
                END IF;
                here := there;
                part := next_part;
                done := ahead[depth];
                depth := depth - 1;
                CONTINUE;
            END;
            ahead[depth + 1] := (done + ahead[depth]) / 2;
            depth := depth + 1;
        END LOOP;
    END LOOP;
END $$;

-- The stored edges for a wall (by corners) or a door (by cells), in order along the geometry.
CREATE OR REPLACE FUNCTION hexdb._edges_along(map text, geom geometry, kind text) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    edges bigint[];
BEGIN
    IF grid IS NULL OR geom IS NULL THEN
        RETURN NULL;
    END IF;
    geom := ST_Force2D(CASE WHEN ST_HasArc(geom) THEN ST_CurveToLine(geom) ELSE geom END);
    PERFORM _check_coordinates(grid, ST_X(point), ST_Y(point))
    FROM ST_DumpPoints(geom) vertex, _in_grid_srid(grid, vertex.geom) AS point;
    IF ST_XMax(geom) - ST_XMin(geom) > 720 AND grid.srid = 4326 AND ST_SRID(geom) IN (0, 4326) THEN
        RAISE 'The geometry spans % degrees of longitude.', ST_XMax(geom) - ST_XMin(geom) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'If these are not degrees, give the geometry its SRID.';
    END IF;

    edges := _stored(map, ARRAY(
        SELECT edge FROM (
            SELECT * FROM _trace(map, geom, kind) WITH ORDINALITY
            UNION ALL
            SELECT edge_at(map, point.geom), 0 FROM ST_Dump(ST_CollectionExtract(geom, 1)) point
        ) AS chain (edge, place)
        WHERE edge IS NOT NULL GROUP BY edge ORDER BY min(place), edge
    ));
    IF edges = '{}' THEN
        RAISE 'The geometry meets no edge of the map %.', quote_literal(map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format(
                'It lies off the map, or is shorter than a cell (%s m). Check that longitude comes '
                'first, lengthen it, or give a point to mark the nearest edge.',
                round(_spacing_m(grid)::numeric, 1)
            );
    END IF;
    RETURN edges;
END $$;
