-- Whether a straight line may be drawn. sql/native/core/clearance.c is the twin.
--
-- A line is clear if every side that it comes near is open both ways, at a rate (cost per meter)
-- under the ceiling of the stretch that it replaces. Only the graph is read: a corner is
-- taken as the mean of its three centers, and "near" is wide enough to cover the error in that.
--
-- Over the ground a wall may stand anywhere in the triangles beside the steps that it closes. So a
-- `strict` line counts every step round each triangle that it enters. Where one is closed by a wall
-- alone, it is tested against the wall's own line. In a coastal cell the mask says where the shore
-- is, and the sides that it seals do not count.

-- How far a true side may lie from that between the estimated corners, over the length of the step
-- across it. It is greatest beside the odd cells, and where `kinked` is close to folding.
CREATE OR REPLACE FUNCTION hexdb._clearance(grid hexdb.grid) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE grid.shape
        WHEN 'plane' THEN 0.01 WHEN 'icosahedron' THEN 0.075 WHEN 'octahedron' THEN 0.18 ELSE 0.35
    END::float8 * CASE
        WHEN grid.projection = 'kinked' AND grid.shape <> 'icosahedron' AND grid.frequency > 16
        THEN 2.2 ELSE 1
    END
$$;

CREATE OR REPLACE FUNCTION hexdb._odd_cells(grid hexdb.grid) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT _odd_cell(grid, n) FROM generate_series(0, _diamond_count(grid.shape) + 1) n);
END $$;

-- The station a share of the way from a to b.
CREATE OR REPLACE FUNCTION hexdb._station_between(
    is_plane boolean, a hexdb._vector, b hexdb._vector, share float8, cell bigint, ceiling float8
) RETURNS hexdb._station
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point CONSTANT _vector := _point_between(is_plane, a, b, share);
BEGIN
    RETURN ROW(point.x, point.y, point.z, cell, ceiling)::_station;
END $$;

-- The centers around a cell, three numbers a side. One beyond the map's rim is placed by the two
-- before it. NULL if that cannot be done.
CREATE OR REPLACE FUNCTION hexdb._ring_xyz(
    xyz float8[], row_no integer, neighbors smallint[], odd_sides integer
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    sides CONSTANT integer := coalesce(odd_sides, 6);
    ring float8[] := array_fill(NULL::float8, ARRAY[3 * sides]);
BEGIN
    FOR side IN 1 .. sides LOOP
        CONTINUE WHEN neighbors[side] = 0;
        ring[3 * side - 2 : 3 * side] := xyz[3 * neighbors[side] - 2 : 3 * neighbors[side]];
    END LOOP;
    IF sides = 6 AND 0 = ANY (neighbors) THEN
        FOR n IN 0 .. 35 LOOP
            ring[n % 18 + 1] := coalesce(
                ring[n % 18 + 1],
                xyz[3 * row_no - 2 + n % 3] + ring[(n + 15) % 18 + 1] - ring[(n + 12) % 18 + 1]
            );
        END LOOP;
    END IF;
    RETURN CASE WHEN array_position(ring, NULL) IS NULL THEN ring END;
END $$;

-- Whether a line enters a triangle, whose corners are offsets from the line's start.
CREATE OR REPLACE FUNCTION hexdb._enters(
    across hexdb._vector, leaving hexdb._vector, arriving hexdb._vector, span hexdb._vector,
    a hexdb._vector, b hexdb._vector, c hexdb._vector
) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    hair CONSTANT float8 := 1e-6 * sqrt(_dot(_plus(a, b, -1), _plus(a, b, -1)));
BEGIN
    RETURN least(_dot(across, a), _dot(across, b), _dot(across, c)) < -hair
        AND greatest(_dot(across, a), _dot(across, b), _dot(across, c)) > hair
        AND greatest(_dot(leaving, a), _dot(leaving, b), _dot(leaving, c)) > hair
        AND least(_dot(arriving, a), _dot(arriving, b), _dot(arriving, c))
            < _dot(arriving, span) - hair;
END $$;

-- The stations where the straight line from a to b crosses sides, or NULL if it is not clear.
-- It spreads from cell to cell over every side that is near the line.
CREATE OR REPLACE FUNCTION hexdb._clear_crossings(
    g hexdb._graph, a hexdb._station, b hexdb._station, ceiling float8, per_step boolean,
    is_strict boolean, clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS hexdb._station[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    origin CONSTANT _vector := ROW(a.x, a.y, a.z);
    span CONSTANT _vector := ROW(b.x - a.x, b.y - a.y, b.z - a.z);
    -- Unit vectors: to the line's left, and along it at either end.
    across _vector;
    leaving _vector;
    arriving _vector;

    queue bigint[] := ARRAY[a.cell];
    head integer := 0;
    walled bigint[] := '{}';
    cell bigint;
    block_ids bigint[] := '{}';
    blocks _block[] := '{}';
    block _block;
    slot integer;
    row_no integer;
    step integer;
    sides integer;
    ring float8[];
    center _vector;
    corner _vector;
    corners _vector[];
    lefts float8[];
    is_entered boolean[];  -- the triangle round each corner
    before integer;
    after integer;
    chord float8;
    room float8;
    crossing _station;
    crossings _station[] := '{}';
BEGIN
    across := CASE WHEN g.is_plane THEN ROW(-span.y, span.x, 0)::_vector
                   ELSE _cross_product(origin, span) END;
    IF _dot(across, across) <= 1e-12 * _dot(span, span) THEN  -- one point, or antipodes
        RETURN CASE WHEN _dot(span, span) = 0 AND a.cell = b.cell THEN crossings END;
    END IF;
    across := _unit(across);
    IF g.is_plane THEN
        leaving := ROW(across.y, -across.x, 0);
        arriving := leaving;
    ELSE
        leaving := _cross_product(across, origin);
        arriving := _cross_product(across, ROW(b.x, b.y, b.z)::_vector);
    END IF;

    WHILE head < cardinality(queue) LOOP
        head := head + 1;
        cell := queue[head];
        IF _block_of(cell) IS DISTINCT FROM block_ids[slot] THEN
            slot := array_position(block_ids, _block_of(cell));
            IF slot IS NULL THEN
                slot := cardinality(block_ids) + 1;
                block_ids[slot] := _block_of(cell);
                blocks[slot] := _read_block(g, _block_of(cell));
            END IF;
            block := blocks[slot];
        END IF;
        row_no := CASE block.size WHEN _block_cells() THEN _index_in_block(cell) + 1
                                 ELSE _row_in(block, cell) END;
        IF row_no IS NULL THEN
            PERFORM _refuse_block(g.map, _block_of(cell));
        END IF;
        ring := _ring_xyz(
            block.xyz, row_no, block.neighbors[6 * row_no - 5 : 6 * row_no],
            CASE WHEN cell = ANY (odd_cells) THEN odd_sides END
        );
        IF ring IS NULL THEN
            RETURN NULL;
        END IF;
        sides := cardinality(ring) / 3;
        center := _xyz(block.xyz, row_no);
        IF _is_coastal(block.shores[row_no]) THEN
            IF NOT _is_in_sight(g, _mask(g, cell), origin, ROW(b.x, b.y, b.z)) THEN
                RETURN NULL;
            ELSIF g.has_marks THEN
                walled := walled || cell;
            END IF;
        END IF;

        -- Corner k follows side k. Corners are kept as offsets from a.
        FOR side IN 1 .. sides LOOP
            after := side % sides + 1;
            corner := ROW(
                (center.x + ring[3 * side - 2] + ring[3 * after - 2]) / 3 - a.x,
                (center.y + ring[3 * side - 1] + ring[3 * after - 1]) / 3 - a.y,
                (center.z + ring[3 * side] + ring[3 * after]) / 3 - a.z
            );
            corners[side] := corner;
            lefts[side] := _dot(across, corner);
            is_entered[side] := is_strict AND _enters(
                across, leaving, arriving, span, _plus(center, origin, -1),
                _plus(_xyz(ring, side), origin, -1), _plus(_xyz(ring, after), origin, -1));
        END LOOP;

        FOR side IN 1 .. sides LOOP
            before := (side + sides - 2) % sides + 1;
            chord := _chord(ring, side, center.x, center.y, center.z);
            room := clearance * chord;
            CONTINUE WHEN NOT (is_entered[before] OR is_entered[side]) AND (
                least(lefts[before], lefts[side]) > room
                OR greatest(lefts[before], lefts[side]) < -room
                OR greatest(_dot(leaving, corners[before]), _dot(leaving, corners[side])) < -room
                OR least(_dot(arriving, corners[before]), _dot(arriving, corners[side]))
                    > _dot(arriving, span) + room);

            step := 6 * row_no - 6 + side;
            CONTINUE WHEN block.costs[step] = 'Infinity' AND block.neighbors[step] <> 0
                AND _is_sealed(block.shores, step);
            IF block.costs[step] = 'NaN' THEN
                walled := walled || cell;
            ELSIF block.neighbors[step] = 0 OR block.costs[step] = 'Infinity' OR block.costs[step]
                > ceiling * (CASE WHEN per_step THEN 1 ELSE _arc_m(g.is_plane, g.scale_m, chord) END)
            THEN
                RETURN NULL;
            END IF;
            IF block.ids[block.neighbors[step]] <> ALL (queue) THEN
                queue := queue || block.ids[block.neighbors[step]];
            END IF;

            CONTINUE WHEN lefts[before] > 0 OR lefts[side] <= 0;  -- unless the line leaves here
            crossing := _station_between(
                g.is_plane, _plus(origin, corners[before]), _plus(origin, corners[side]),
                lefts[before] / (lefts[before] - lefts[side]), cell, ceiling
            );
            corner := ROW(crossing.x - a.x, crossing.y - a.y, crossing.z - a.z);
            IF _dot(leaving, corner) > room AND _dot(arriving, corner) < _dot(arriving, span) - room
            THEN
                crossings := crossings || crossing;
            END IF;
        END LOOP;
    END LOOP;
    IF b.cell <> ALL (queue) OR walled <> '{}' AND _crosses_wall(
        g, walled, ARRAY[a.x, a.y, a.z, b.x, b.y, b.z]
    ) THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT ROW(s.x, s.y, s.z, s.cell, s.ceiling)::_station
        FROM unnest(crossings) WITH ORDINALITY s
        ORDER BY _dot(span, ROW(s.x - a.x, s.y - a.y, s.z - a.z)::_vector), s.ordinality
    );
END $$;
