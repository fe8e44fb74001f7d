-- Any-angle lines. sql/native/core/smoothing.c overloads the kernel with the same answers.
--
-- A path starts as a string of stations: its centers, and the points halfway between. The string
-- is pulled tight from one end, each stretch replaced by a straight line if that is clear; the
-- new line's stations are where it crosses sides. Pulling again from the other end, and once more
-- from the first, draws the bends in to the capes that cause them. A true coast takes more pulls.
--
-- A stretch whose ceiling is -1 is left as it is.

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
    row_no integer;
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
        row_no := _row_in(b, cells[n]);
        IF row_no IS NULL THEN
            PERFORM _refuse_cell(g.map, cells[n]);
        END IF;
        center := _xyz(b.xyz, row_no);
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

-- Stations in order after one, with more between them in coastal cells, where a cape may stand anywhere.
CREATE OR REPLACE FUNCTION hexdb._with_shore_stations(
    g hexdb._graph, last hexdb._station, stations hexdb._station[]
) RETURNS hexdb._station[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    next _station;
    a _vector;
    b _vector;
    count integer;
    more _station[] := '{}';
BEGIN
    IF g.coast IS NULL THEN
        RETURN stations;
    END IF;
    FOREACH next IN ARRAY stations LOOP
        a := ROW(last.x, last.y, last.z);
        b := ROW(next.x, next.y, next.z);
        count := least(floor(8 * sqrt(_dot(_plus(b, a, -1), _plus(b, a, -1)))
                             / coalesce((_mask(g, next.cell)).frame[13], 'Infinity')), 16);
        FOR n IN 1 .. count - 1 LOOP
            more := more || _station_between(g.is_plane, a, b, n::float8 / count, next.cell, next.ceiling);
        END LOOP;
        more := more || next;
        last := next;
    END LOOP;
    RETURN more;
END $$;

-- Where a string of stations bends once it is pulled tight, with both its ends.
CREATE OR REPLACE FUNCTION hexdb._pulled(
    g hexdb._graph, stations hexdb._station[], per_step boolean, is_strict boolean,
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS hexdb._station[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    passes CONSTANT integer := CASE WHEN g.coast IS NULL THEN 3 ELSE 7 END;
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
    FOR pass IN 1 .. passes LOOP
        ceilings := ARRAY(SELECT s.ceiling FROM unnest(stations) s);
        pulled := stations[:1];
        bends := pulled;
        here := 1;
        WHILE here < cardinality(stations) LOOP
            -- Try the far end first, then bisect. The next station needs no line of sight.
            clear := here + 1;
            crossings := NULL;
            bend := stations[clear];
            hidden := coalesce(array_position(ceilings, -1, clear), cardinality(stations) + 1);
            probe := hidden - 1;
            WHILE probe > clear LOOP
                SELECT min(c) INTO ceiling FROM unnest(ceilings[here + 1 : probe]) AS c;
                sighted := _clear_crossings(
                    g, stations[here], stations[probe], ceiling, per_step, is_strict,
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
            IF crossings IS NULL AND g.coast IS NOT NULL AND bend.ceiling <> -1 THEN
                crossings := _clear_crossings(
                    g, stations[here], bend, bend.ceiling, per_step, is_strict,
                    clearance, odd_cells, odd_sides
                );
            END IF;
            pulled := pulled || CASE
                WHEN crossings IS NOT NULL OR bend.ceiling <> -1 AND bend.cell = (stations[here]).cell
                THEN _with_shore_stations(g, stations[here], crossings || bend) ELSE ARRAY[bend] END;
            bends := bends || bend;
            here := clear;
        END LOOP;
        EXIT WHEN pass = passes OR pass = 1 AND cardinality(bends) = 2;

        stations := ARRAY(
            SELECT ROW(s.x, s.y, s.z, s.cell, lead(s.ceiling) OVER (ORDER BY s.ordinality))::_station
            FROM unnest(pulled) WITH ORDINALITY s ORDER BY s.ordinality DESC
        );
    END LOOP;
    RETURN bends;
END $$;

CREATE OR REPLACE FUNCTION hexdb._stations_xyz(stations hexdb._station[]) RETURNS float8[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT unnest(ARRAY[s.x, s.y, s.z]) FROM unnest(stations) s)
$$;

-- The bends of the any-angle line along a path of two or more cells, three numbers each.
CREATE OR REPLACE FUNCTION hexdb._smooth_kernel(
    map varchar, graph record, cells bigint[], ends float8[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g CONSTANT _graph := graph;
BEGIN
    RETURN (SELECT _stations_xyz(
                _pulled(g, s.stations, s.per_step, false, clearance, odd_cells, odd_sides))
            FROM _stations(g, cells, ends) s);
END $$;

-- The way into the kernel: it passes `map` as text, which picks C if that is installed.
CREATE OR REPLACE FUNCTION hexdb._smooth(
    g hexdb._graph, grid hexdb.grid, cells bigint[],
    first hexdb._vector DEFAULT NULL, last hexdb._vector DEFAULT NULL
) RETURNS hexdb._vector[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    detour record;
BEGIN
    IF cardinality(cells) = 1 THEN
        RETURN ARRAY[first, last];
    END IF;
    SELECT * INTO detour FROM _detours(g, grid, trim_array(cells, 1), cells[2:]) LIMIT 1;
    IF FOUND THEN
        first := coalesce(first, _part_point(grid, cells[1]));
        last := coalesce(last, _part_point(grid, cells[cardinality(cells)]));
        RETURN _smooth(g, grid, cells[:detour.number], first, detour.point)
            || (_smooth(g, grid, cells[detour.number + 1:], detour.point, last))[2:];
    END IF;
    RETURN _points_in(_smooth_kernel(
        g.map, g, cells,
        CASE WHEN first.x IS NOT NULL
             THEN ARRAY[first.x, first.y, first.z, last.x, last.y, last.z] END,
        _clearance(grid), _odd_cells(grid), coalesce(_odd_sides(grid.shape), 6)
    ));
END $$;

-- The length of the any-angle line from a path's first center to its last.
CREATE OR REPLACE FUNCTION hexdb._smooth_length(g hexdb._graph, cells bigint[]) RETURNS float8
LANGUAGE sql STABLE STRICT PARALLEL SAFE AS $$
    SELECT hexdb._length_m(grid, hexdb._smooth(g, grid, cells)) FROM hexdb.grid_of(g.map) AS grid
$$;
