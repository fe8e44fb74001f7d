-- Following a user's lines over the grid.
--
-- Each corner is a triangle of the lattice, between three centers. A line passes from one triangle
-- to the next exactly where it cuts the step between two centers, so the edges between the corners
-- that it visits close every step across it: that is a wall. The edges between the cells that it
-- visits are the steps along it: that is a door.

-- A geometry as _trace reads it: straight, flat, checked, and with an SRID.
CREATE OR REPLACE FUNCTION hexdb._traceable(grid hexdb.grid, geom geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    most_sides CONSTANT float8 := 1e12;  -- on a longer line, a float's digits miss whole cells
    box box3d;
BEGIN
    geom := _check_geometry(grid, geom);
    box := geom;
    IF _in_degrees(ST_SRID(geom)) AND ST_XMax(box) - ST_XMin(box) > 720 THEN
        RAISE 'The geometry spans % degrees of longitude.', ST_XMax(box) - ST_XMin(box) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'If these are not degrees, give the geometry its SRID.';
    ELSIF ST_SRID(geom) = grid.srid AND _diagonal(geom) > most_sides * grid.side THEN
        RAISE 'The geometry is % across, and a line may span % sides of a cell.',
            _diagonal(geom), most_sides USING
            ERRCODE = 'invalid_parameter_value', HINT = 'End it nearer to the map.';
    END IF;
    RETURN geom;
END $$;

-- The straight segments of a geometry's lines and rings, in its own coordinates. One that takes the
-- short way over 180° ends at x2 + turn.
CREATE OR REPLACE FUNCTION hexdb._segments(geom geometry, in_degrees boolean)
RETURNS TABLE (
    x1 float8, y1 float8, x2 float8, y2 float8, turn float8, is_first boolean, member integer
)
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
    WITH segment AS (
        SELECT _flush(ST_X(ST_StartPoint(s.geom))) AS x1, _flush(ST_Y(ST_StartPoint(s.geom))) AS y1,
               _flush(ST_X(ST_EndPoint(s.geom))) AS x2, _flush(ST_Y(ST_EndPoint(s.geom))) AS y2,
               s.path[cardinality(s.path)] = 1 AS is_first, part.is_ring, part.member
        FROM (SELECT d.geom, ST_Dimension(d.geom) = 2 AS is_ring, coalesce(d.path[1], 1) AS member
              FROM ST_Dump(geom) d OFFSET 0) part,
            ST_DumpSegments(part.geom) s
        OFFSET 0
    ), sided AS (
        -- A polygon that spans 360° was cut to lie flat. Where the two sides of the cut meet, they
        -- are no outline. (The subqueries measure the geometry once, not once for each segment.)
        SELECT segment.*, CASE
            WHEN NOT (in_degrees AND is_ring) THEN NULL
            WHEN greatest(x1, x2) < (SELECT ST_XMax(geom)) - 360 + 1e-6 THEN 'west'
            WHEN least(x1, x2) > (SELECT ST_XMin(geom)) + 360 - 1e-6 THEN 'east'
        END AS side
        FROM segment
    ), cut AS (
        SELECT coalesce(range_agg(span) FILTER (WHERE side = 'west'), '{}') AS west,
               coalesce(range_agg(span) FILTER (WHERE side = 'east'), '{}') AS east,
               min(member) AS member
        FROM sided, numrange(least(y1, y2)::numeric, greatest(y1, y2)::numeric) AS span
        WHERE side IS NOT NULL
    )
    -- From 179 to -179 is two degrees. A segment that ends at ±180 is taken as it is drawn.
    SELECT x1, y1, x2, y2, CASE
        WHEN in_degrees AND abs(x2 - x1) > 180 AND greatest(abs(x1), abs(x2)) < 180
        THEN -360 * sign(x2 - x1) ELSE 0
    END, is_first, member
    FROM sided WHERE side IS NULL
    UNION ALL
    SELECT x, lower(span)::float8, x, upper(span)::float8, 0, true, member
    FROM cut, unnest(west + east - west * east) AS span, ST_XMax(geom) AS x
$$;

-- For a caller that needs both a polygon's outline and its inside. A side from 170 to -170 is traced
-- across 180°, while the inside is read flat, and so would lie the other way round the globe.
CREATE OR REPLACE FUNCTION hexdb._refuse_wrapped_polygons(grid hexdb.grid, geom geometry) RETURNS void
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    areas CONSTANT geometry := ST_CollectionExtract(_traceable(grid, geom), 3);
    side record;
BEGIN
    SELECT * INTO side FROM _segments(areas, true)
    WHERE turn <> 0 AND _in_degrees(ST_SRID(areas)) AND ST_XMax(areas) - ST_XMin(areas) > 180 LIMIT 1;
    IF FOUND THEN
        RAISE 'A polygon''s side from longitude % to % may go either way round the globe.',
            side.x1, side.x2 USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'To cross 180°, run on past it, as from 170 to 190, or pass the polygon through '
                   'hexdb.geodesic. For the long way, add a vertex between.';
    END IF;
END $$;

-- The point at coordinates in any SRID.
CREATE OR REPLACE FUNCTION hexdb._vector_at(grid hexdb.grid, srid integer, x float8, y float8)
RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN srid = grid.srid THEN hexdb._from_coordinates(grid, x, y)
                ELSE hexdb._transformed(grid, srid, x, y) END
$$;

CREATE OR REPLACE FUNCTION hexdb._transformed(grid hexdb.grid, srid integer, x float8, y float8)
RETURNS hexdb._vector
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN _vector_of(grid, _in_grid_srid(grid, ST_Point(x, y, srid)));
END $$;

-- A point moved very slightly, in one fixed direction. Lines are often drawn right through centers
-- or along sides, where rounding would put their samples now on one side and now on the other.
CREATE OR REPLACE FUNCTION hexdb._nudged(grid hexdb.grid, point hexdb._vector)
RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE grid.shape
        WHEN 'plane' THEN hexdb._plus(point, '(0.79, 0.61, 0)', 1e-4 * grid.side)
        ELSE hexdb._unit(hexdb._plus(point, '(0.53, 0.41, 0.74)', 1e-4 / grid.frequency))
    END
$$;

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

-- The part under a line's first sample, or NULL outside a disk, where IDs may have run out.
CREATE OR REPLACE FUNCTION hexdb._part_near(
    grid hexdb.grid, kind text, point hexdb._vector, center hexdb._vector, radius_m float8
) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN radius_m IS NULL OR hexdb._distance_m(grid, point, center) <= radius_m
                THEN hexdb._part_under(grid, kind, hexdb._nudged(grid, point)) END
$$;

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

-- The samples of a geometry's lines and rings, in order: every vertex, and points between them that
-- are at most half a spacing apart.
--
--   member     which of a collection's own members, from 1
--   line       which line or ring, from 1. One that 180° or its projection cuts has several.
--   point      where the sample lies; `is_vertex` if it is one of the geometry's own
--   part       the cell, or the corner by its triangle, that holds it, whether stored or not.
--              NULL far from a regional map, where samples are also few and far apart.
--   edge       the edge from the part before, if that differs. A step right through a center passes
--              several corners, and has a row for each edge.
--
-- Each segment is halved until its ends are close, and in the same part or in neighbors.
CREATE OR REPLACE FUNCTION hexdb._trace(map text, geom geometry, kind text)
RETURNS TABLE (
    member integer, line integer, point hexdb._vector, part bigint, edge bigint, is_vertex boolean
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    grid CONSTANT grid := grid_of(map);
    lines CONSTANT geometry := _traceable(grid, geom);
    source_srid CONSTANT integer := ST_SRID(lines);
    close_m CONSTANT float8 := _spacing_m(grid) / 2;
    -- Short enough that no step curls back on itself, as a whole parallel does.
    longest CONSTANT float8 := greatest(
        ST_XMax(lines) - ST_XMin(lines), ST_YMax(lines) - ST_YMin(lines), 1e-30
    ) / 64;
    bounds record;
    segment record;
    last_x float8;
    last_y float8;
    done float8;  -- the share of the segment that is behind
    ahead float8[];  -- a stack of the shares still to come
    depth integer;
    is_far boolean;
    there _vector;
    gap_m float8;
    next_part bigint;
BEGIN
    SELECT * INTO bounds FROM _bounding_disk(map);
    line := 0;
    FOR segment IN
        SELECT s.*, sqrt((s.x2 + s.turn - s.x1) ^ 2 + (s.y2 - s.y1) ^ 2) AS length
        FROM _segments(lines, _in_degrees(source_srid)) s
    LOOP
        -- A short hop can only be meant so. A long one may be the side of a wide box.
        IF segment.turn <> 0 AND abs(segment.x2 + segment.turn - segment.x1) > 60 THEN
            RAISE WARNING 'The line from longitude % to % was taken the short way, over 180°.',
                segment.x1, segment.x2 USING
                HINT = 'For the long way, put a vertex between the two.';
        END IF;
        IF segment.is_first OR segment.x1 IS DISTINCT FROM last_x OR segment.y1 <> last_y THEN
            member := segment.member;
            line := line + 1;
            point := _vector_at(grid, source_srid, segment.x1, segment.y1);
            part := _part_near(grid, kind, point, bounds.center, bounds.radius_m);
            edge := NULL;
            is_vertex := true;
            RETURN NEXT;
        END IF;
        last_x := segment.x2;
        last_y := segment.y2;

        done := 0;
        ahead := '{1}';
        depth := 1;
        WHILE depth > 0 LOOP
            <<step>> BEGIN  -- leaving this block halves the step
                EXIT step WHEN (ahead[depth] - done) * segment.length > longest;
                is_vertex := depth = 1;
                there := _vector_at(
                    grid, source_srid,
                    CASE WHEN is_vertex THEN segment.x2
                         ELSE _between(segment.x1, segment.x2 + segment.turn, ahead[depth]) END,
                    _between(segment.y1, segment.y2, ahead[depth])
                );
                gap_m := _distance_m(grid, point, there);
                is_far := bounds.radius_m IS NOT NULL
                    AND _distance_m(grid, point, bounds.center) > bounds.radius_m + 2 * gap_m;
                edge := NULL;
                IF is_far THEN
                    next_part := NULL;
                ELSIF gap_m > close_m THEN
                    EXIT step WHEN ahead[depth] - done >= 1e-13;
                    line := line + 1;  -- a tear in the projection
                    part := NULL;
                    next_part := _part_near(grid, kind, there, bounds.center, bounds.radius_m);
                ELSE
                    part := coalesce(part, _part_under(grid, kind, _nudged(grid, point)));
                    next_part := _part_under(grid, kind, _nudged(grid, there));
                    IF next_part <> part THEN
                        edge := _joining_edge(grid, part, next_part);
                        EXIT step WHEN edge IS NULL AND gap_m > 1e-6 * close_m
                            AND ahead[depth] - done > 1e-15;
                    END IF;
                END IF;

                point := there;
                IF next_part <> part AND edge IS NULL THEN
                    RETURN QUERY SELECT member, line, point, next_part, around, false
                    FROM _edges_around(grid, part, next_part) AS around;
                END IF;
                part := next_part;
                RETURN NEXT;
                done := ahead[depth];
                depth := depth - 1;
                CONTINUE;
            END;
            ahead[depth + 1] := (done + ahead[depth]) / 2;
            depth := depth + 1;
        END LOOP;
    END LOOP;
END $$;

-- A geometry's own points, not the vertices of its lines.
CREATE OR REPLACE FUNCTION hexdb._points_of(geom geometry) RETURNS SETOF geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT AS $$
    SELECT d.geom FROM ST_Dump(geom) d WHERE ST_Dimension(d.geom) = 0 AND NOT ST_IsEmpty(d.geom)
$$;

-- Each stored edge once: those nearest to a geometry's points, then those that its lines crossed.
CREATE OR REPLACE FUNCTION hexdb._edges_met(map text, geom geometry, crossed bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    edges CONSTANT bigint[] := _stored(map, ARRAY(
        SELECT edge FROM (
            SELECT * FROM unnest(crossed) WITH ORDINALITY
            UNION ALL
            SELECT edge_at(map, point), 0 FROM _points_of(geom) AS point
        ) AS chain (edge, place)
        WHERE edge IS NOT NULL GROUP BY edge ORDER BY min(place), edge
    ));
BEGIN
    IF edges = '{}' THEN
        RAISE 'The geometry meets no edge of the map %.', quote_literal(map) USING
            ERRCODE = 'invalid_parameter_value',
            HINT = format(
                'It lies off the map, or is shorter than a cell (%s m). Check that longitude comes '
                'first, lengthen it, or give a point to mark the nearest edge.',
                round(_spacing_m(grid_of(map))::numeric, 1)
            );
    END IF;
    RETURN edges;
END $$;
