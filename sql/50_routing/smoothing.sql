-- Any-angle lines. sql/native/smoothing.c overloads the kernel with the same answers.
--
-- A path starts as a string of stations: its centers, and the points halfway between. The string
-- is pulled tight from one end, each stretch replaced by a straight line if that is clear; the
-- new line's stations are where it crosses sides. Pulling again from the other end, and once more
-- from the first, draws the bends in to the capes that cause them.
--
-- A line is clear if every side that it comes near is open both ways, at a rate (cost per meter)
-- under the ceiling of the stretch that it replaces. Only the packed graph is read: a corner is
-- taken as the mean of its three centers, and "near" is wide enough to cover the error in that.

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

CREATE OR REPLACE FUNCTION hexdb._xyz(xyz float8[], place integer) RETURNS hexdb._vector
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(xyz[3 * place - 2], xyz[3 * place - 1], xyz[3 * place])::hexdb._vector
$$;

-- The station a share of the way from a to b.
CREATE OR REPLACE FUNCTION hexdb._station_between(
    is_plane boolean, a hexdb._vector, b hexdb._vector, share float8, cell bigint, ceiling float8
) RETURNS hexdb._station
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    point _vector := _plus(a, _plus(b, a, -1), share);
BEGIN
    IF NOT is_plane THEN
        point := _unit(point);
    END IF;
    RETURN ROW(point.x, point.y, point.z, cell, ceiling)::_station;
END $$;

-- The stations of a path, from `ends[1:3]` in its first cell to `ends[4:6]` in its last; with no
-- ends, from center to center. Where a path's steps are more alike in their costs than in their
-- rates, as with the profile `steps`, dearness is judged `per_step`.
CREATE OR REPLACE FUNCTION hexdb._stations(
    g hexdb._graph, cells bigint[], ends float8[], OUT stations hexdb._station[], OUT per_step boolean
) LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    -- Ground within this of the path's own counts as the same, unless the path has none so dear.
    leeway CONSTANT float8 := 1.05;
    rounding CONSTANT float8 := 1 + 1e-6;
    count CONSTANT integer := cardinality(cells);
    b _block;
    place integer;
    centers _vector[];
    center _vector;
    costs float8[];
    rates float8[];
    lead integer := 0;
    dearest float8;
    ceiling float8;
BEGIN
    FOR n IN 1 .. count LOOP
        IF n = 1 OR _block_of(cells[n]) <> _block_of(cells[n - 1]) THEN
            b := _read_block(g, _block_of(cells[n]));
        END IF;
        place := _place(b, cells[n]);
        IF place IS NULL THEN
            PERFORM _refuse_cell(g.map, cells[n]);
        END IF;
        center := _xyz(b.xyz, place);
        centers[n] := center;
        CONTINUE WHEN n = count;
        costs[n] := _step_cost(b, cells[n], cells[n + 1]);
        rates[n] := costs[n] / _arc_m(g.is_plane, g.scale_m, _chord(
            b.xyz, array_position(b.ids, cells[n + 1]), center.x, center.y, center.z
        ));
        CONTINUE WHEN n = 1;
        lead := lead + (costs[n] = costs[n - 1])::integer
            - (rates[n] <= rates[n - 1] * rounding AND rates[n - 1] <= rates[n] * rounding)::integer;
    END LOOP;
    per_step := lead > 0;
    IF per_step THEN
        rates := costs;
    END IF;
    dearest := (SELECT max(rate) FROM unnest(rates) AS rate) * rounding;

    -- A place may be too near a closed side to see past it, so there are stations on the way in.
    ceiling := least(rates[1] * leeway, dearest);
    stations := '{}';
    IF ends IS NOT NULL THEN
        FOR quarter IN 0 .. 3 LOOP
            stations := stations || _station_between(
                g.is_plane, _xyz(ends, 1), centers[1], quarter / 4::float8, cells[1], ceiling
            );
        END LOOP;
    END IF;
    stations := stations || _station_between(g.is_plane, centers[1], centers[1], 0, cells[1], ceiling);
    FOR n IN 2 .. count LOOP
        ceiling := least(rates[n - 1] * leeway, dearest);
        stations := stations || ARRAY[
            _station_between(g.is_plane, centers[n], centers[n - 1], 0.5, cells[n], ceiling),
            _station_between(g.is_plane, centers[n], centers[n - 1], 0, cells[n], ceiling)
        ];
    END LOOP;
    IF ends IS NOT NULL THEN
        FOR quarter IN REVERSE 3 .. 0 LOOP
            stations := stations || _station_between(
                g.is_plane, _xyz(ends, 2), centers[count], quarter / 4::float8, cells[count], ceiling
            );
        END LOOP;
    END IF;
END $$;

-- The centers around a cell, three numbers a side. One beyond the map's rim is placed by the two
-- before it. NULL if that cannot be done.
CREATE OR REPLACE FUNCTION hexdb._ring_xyz(
    xyz float8[], place integer, neighbors smallint[], odd_sides integer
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
                xyz[3 * place - 2 + n % 3] + ring[(n + 15) % 18 + 1] - ring[(n + 12) % 18 + 1]
            );
        END LOOP;
    END IF;
    RETURN CASE WHEN array_position(ring, NULL) IS NULL THEN ring END;
END $$;

-- The stations where the straight line from a to b crosses sides, or NULL if it is not clear.
-- It spreads from cell to cell over every side that is near the line.
CREATE OR REPLACE FUNCTION hexdb._sight(
    g hexdb._graph, a hexdb._station, b hexdb._station, ceiling float8, per_step boolean,
    clearance float8, odd_cells bigint[], odd_sides integer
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
    cell bigint;
    block_ids bigint[] := '{}';
    blocks _block[] := '{}';
    block _block;
    slot integer;
    place integer;
    step integer;
    sides integer;
    ring float8[];
    center _vector;
    corner _vector;
    corners _vector[];
    lefts float8[];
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
        place := CASE block.size WHEN _block_cells() THEN _index_in_block(cell) + 1
                                 ELSE _place(block, cell) END;
        IF place IS NULL THEN
            PERFORM _refuse_block(g.map, _block_of(cell));
        END IF;
        ring := _ring_xyz(
            block.xyz, place, block.neighbors[6 * place - 5 : 6 * place],
            CASE WHEN cell = ANY (odd_cells) THEN odd_sides END
        );
        IF ring IS NULL THEN
            RETURN NULL;
        END IF;
        sides := cardinality(ring) / 3;
        center := _xyz(block.xyz, place);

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
        END LOOP;

        FOR side IN 1 .. sides LOOP
            before := (side + sides - 2) % sides + 1;
            chord := _chord(ring, side, center.x, center.y, center.z);
            room := clearance * chord;
            CONTINUE WHEN least(lefts[before], lefts[side]) > room
                OR greatest(lefts[before], lefts[side]) < -room
                OR greatest(_dot(leaving, corners[before]), _dot(leaving, corners[side])) < -room
                OR least(_dot(arriving, corners[before]), _dot(arriving, corners[side]))
                    > _dot(arriving, span) + room;

            step := 6 * place - 6 + side;
            IF block.neighbors[step] = 0 OR block.costs[step] = 'Infinity' OR block.costs[step]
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
    IF b.cell <> ALL (queue) THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT ROW(s.x, s.y, s.z, s.cell, s.ceiling)::_station
        FROM unnest(crossings) WITH ORDINALITY s
        ORDER BY _dot(span, ROW(s.x - a.x, s.y - a.y, s.z - a.z)::_vector), s.ordinality
    );
END $$;

CREATE OR REPLACE FUNCTION hexdb._cross_product(a hexdb._vector, b hexdb._vector)
RETURNS hexdb._vector LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)::hexdb._vector
$$;

-- The bends of the any-angle line along a path of two or more cells, three numbers each.
CREATE OR REPLACE FUNCTION hexdb._smooth_kernel(
    map varchar, graph record, cells bigint[], ends float8[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT _graph := graph;
    stations _station[];
    per_step boolean;
    ceilings float8[];
    ceiling float8;
    pulled _station[];
    bends _station[];
    bend _station;
    crossings _station[];
    sighted _station[];
    here integer;
    clear integer;
    hidden integer;
    probe integer;
BEGIN
    SELECT * INTO stations, per_step FROM _stations(g, cells, ends);
    FOR pass IN 1 .. 3 LOOP
        ceilings := ARRAY(SELECT s.ceiling FROM unnest(stations) s);
        pulled := stations[:1];
        bends := pulled;
        here := 1;
        WHILE here < cardinality(stations) LOOP
            -- Try the far end first, then bisect. The next station needs no line of sight.
            clear := here + 1;
            crossings := '{}';
            bend := stations[clear];
            hidden := cardinality(stations) + 1;
            probe := hidden - 1;
            WHILE probe > clear LOOP
                SELECT min(c) INTO ceiling FROM unnest(ceilings[here + 1 : probe]) AS c;
                sighted := _sight(
                    g, stations[here], stations[probe], ceiling, per_step,
                    clearance, odd_cells, odd_sides
                );
                IF sighted IS NULL THEN
                    hidden := probe;
                ELSE
                    clear := probe;
                    crossings := sighted;
                    bend := stations[clear];
                    bend.ceiling := ceiling;
                END IF;
                probe := (clear + hidden) / 2;
            END LOOP;
            pulled := pulled || crossings || bend;
            bends := bends || bend;
            here := clear;
        END LOOP;
        EXIT WHEN pass = 3 OR pass = 1 AND cardinality(bends) = 2;

        stations := ARRAY(
            SELECT ROW(s.x, s.y, s.z, s.cell, lead(s.ceiling) OVER (ORDER BY s.ordinality))::_station
            FROM unnest(pulled) WITH ORDINALITY s ORDER BY s.ordinality DESC
        );
    END LOOP;
    RETURN ARRAY(SELECT unnest(ARRAY[s.x, s.y, s.z]) FROM unnest(bends) s);
END $$;

-- The way into the kernel: it passes `map` as text, which picks C if that is installed.
CREATE OR REPLACE FUNCTION hexdb._smooth(
    g hexdb._graph, grid hexdb.grid, cells bigint[],
    first hexdb._vector DEFAULT NULL, last hexdb._vector DEFAULT NULL
) RETURNS hexdb._vector[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    xyz float8[];
BEGIN
    IF cardinality(cells) = 1 THEN
        RETURN ARRAY[first, last];
    END IF;
    xyz := _smooth_kernel(
        g.map, g, cells,
        CASE WHEN first.x IS NOT NULL
             THEN ARRAY[first.x, first.y, first.z, last.x, last.y, last.z] END,
        _clearance(grid),
        ARRAY(SELECT _odd_cell(grid, n) FROM generate_series(0, _diamond_count(grid.shape) + 1) n),
        coalesce(_odd_sides(grid.shape), 6)
    );
    RETURN ARRAY(SELECT _xyz(xyz, n) FROM generate_series(1, cardinality(xyz) / 3) AS n);
END $$;

-- The length of the any-angle line from a path's first center to its last.
CREATE OR REPLACE FUNCTION hexdb._smooth_length(g hexdb._graph, cells bigint[]) RETURNS float8
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._length_m(grid, hexdb._smooth(g, grid, cells)) FROM hexdb.grid_of(g.map) AS grid
$$;
