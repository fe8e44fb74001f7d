-- The line of a journey over the ground. sql/native/core/journey.c is the twin.
--
-- It is traced back from node to node, and passes each center a little to one side, so that it
-- keeps the direction in which the front came. By a coast or anything closed it goes through the
-- node itself, though along a coast it skips a few if its cost is the front's anyway. Where the
-- ground is even it is then pulled tight, as a smooth route is. If all of it is so, the cost is that
-- of the line. If not, it is the front's, which agrees best with cost surfaces, but is held within
-- 2% of the line's.

-- The rate of all the open steps out of a cell, or -1 if they differ, and the highest. And how far
-- from the center a line may pass without leaving open triangles, or straying into much dearer ground.
CREATE OR REPLACE FUNCTION hexdb._evenness(
    blocks hexdb._ground_block[], slot integer, row_no integer,
    OUT even_rate float8, OUT highest float8, OUT room float8
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rate float8;
    lowest float8;
    stride _vector;
    base _vector;
    area _vector;
    sides integer := 0;
BEGIN
    FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
        CONTINUE WHEN (blocks[slot]).neighbors[step] = 0;
        sides := sides + 1;
        IF (blocks[slot]).costs[step] < 'Infinity' THEN
            rate := (blocks[slot]).costs[step] / (blocks[slot]).lengths[step];
            lowest := least(lowest, rate);
            highest := greatest(highest, rate);
        END IF;
        IF (blocks[slot]).triangle_rates[step] = 'Infinity' THEN
            room := 0;
            CONTINUE;
        END IF;
        stride := _stride(blocks[slot], step);
        base := _plus(_stride(blocks[slot], (blocks[slot]).nexts[step]), stride, -1);
        area := _cross_product(stride, base);
        room := least(room, 0.7 * sqrt(_dot(area, area) / _dot(base, base)));
    END LOOP;
    room := CASE WHEN sides < 3 OR _coastal_bits((blocks[slot]).shores[row_no]) <> 0 THEN 0
                 WHEN highest > 1.3 * lowest THEN room / 2 ELSE room END;
    even_rate := CASE WHEN highest <= lowest * (1 + 1e-6) THEN highest ELSE -1 END;
END $$;

-- From the first place to each of the others that can be reached, which are numbered from 1. The
-- bends of the line, three numbers each, and the roads used both run backward from the target.
CREATE OR REPLACE FUNCTION hexdb._journeys_kernel(
    map varchar, graph record, keys bigint[], cells bigint[],
    clearance float8, odd_cells bigint[], odd_sides integer
) RETURNS TABLE (target integer, cost float8, length_m float8, xyz float8[], roads bigint[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 10 SET search_path FROM CURRENT AS $$
DECLARE
    fixed CONSTANT float8 := -1;
    rounding CONSTANT float8 := 1 + 1e-6;
    most_skipped CONSTANT integer := 3;
    g _graph := graph;
    grid CONSTANT grid := grid_of(g.map);
    targets integer[];
    firsts integer[];
    blocks _ground_block[];
    stops _waypoints[];
    best float8[];
    parents integer[];
    others integer[];
    shares float8[];
    radii float8[];

    node integer;
    back integer;
    here _location;
    there _location;
    other _location;
    met record;
    evenness record;
    last_evenness record;
    is_slack boolean;  -- whether the line may be straightened at no change in cost
    skipped integer;  -- since the last but one station
    station _station;
    last_point _vector;
    point _vector;
    ceiling float8;
    leeway float8;
    road bigint;
    foot _vector;
    aim _vector;
    drift _vector;
    room float8;
    stations _station[];
    passed _station[];  -- these two for a timetable
    times float8[];
BEGIN
    SELECT f.targets, f.firsts, f.blocks, f.stops, f.best, f.parents, f.others, f.shares, f.radii
    INTO targets, firsts, blocks, stops, best, parents, others, shares, radii
    FROM _spread_front(
        g, keys[:1], cells[:1], NULL, '{0}', '{1}', keys[2:], cells[2:], 'Infinity', NULL) f;
    IF g.slices IS NOT NULL THEN
        met := _as_met(g, firsts, blocks, stops, best, cells[1]);
        g := met.g;
        blocks := met.blocks;
    END IF;

    FOR n IN 1 .. cardinality(targets) LOOP
        node := targets[n];
        CONTINUE WHEN best[node] IS NULL;
        here := _locate_node(firsts, blocks, stops, node);
        last_evenness := _evenness(blocks, here.slot, here.row_no);
        skipped := most_skipped;
        stations := ARRAY[_station_between(g.is_plane, here.point, here.point, 0, here.cell, fixed)];
        passed := stations;
        times := ARRAY[best[node]];
        drift := '(0, 0, 0)';
        last_point := here.point;
        cost := 0;
        leeway := 0;
        roads := '{}';

        WHILE parents[node] IS NOT NULL LOOP
            back := parents[node];
            there := _locate_node(firsts, blocks, stops, back);
            foot := there.point;
            road := -1;
            IF here.waypoint IS NOT NULL THEN
                road := coalesce((stops[there.slot]).roads[others[node]], road);
            ELSIF others[node] IS NOT NULL THEN
                other := _locate_node(firsts, blocks, stops, others[node]);
                foot := _plus(foot, _plus(other.point, foot, -1), shares[node]);
            END IF;
            -- Rays draw together toward the point that they spread from.
            aim := _plus(foot, drift, greatest(
                1 - _distance_m(grid, foot, here.point) / nullif(radii[node], 0), 0));
            IF here.waypoint IS NULL AND best[others[node]] < best[node]
                AND _distance_m(grid, aim, other.point) < _distance_m(grid, aim, there.point)
            THEN
                back := others[node];
                there := other;
            END IF;

            evenness := _evenness(blocks, there.slot, there.row_no);
            room := CASE WHEN there.waypoint IS NULL AND parents[back] IS NOT NULL
                         THEN evenness.room ELSE 0 END;
            IF room > 0 THEN
                other := _locate_node(firsts, blocks, stops, parents[back]);
                IF other.waypoint IS NOT NULL
                    AND (_evenness(blocks, other.slot, other.row_no)).room = 0
                THEN
                    room := 0;
                END IF;
            END IF;
            drift := _plus(aim, there.point, -1);
            drift := _plus('(0, 0, 0)', drift, least(room / nullif(sqrt(_dot(drift, drift)), 0), 1));

            point := _point_between(g.is_plane, there.point, _plus(there.point, drift), 1);

            ceiling := fixed;
            is_slack := false;
            IF road <> -1 THEN
                cost := cost + best[node] - best[back];
                IF road > 0 AND here.point <> there.point
                    AND road IS DISTINCT FROM roads[cardinality(roads)]
                THEN
                    roads := roads || road;
                END IF;
            ELSIF abs(evenness.even_rate - last_evenness.even_rate) <= 1e-6 * evenness.even_rate THEN
                ceiling := evenness.even_rate * rounding;
            ELSE
                is_slack := NOT (_has_own_rate(g, blocks, there.slot, there.row_no)
                    AND _has_own_rate(g, blocks, here.slot, here.row_no));
                cost := cost + CASE WHEN is_slack THEN best[node] - best[back] ELSE _link_cost(
                    g, blocks, there.slot, there.row_no, point, here.slot, here.row_no, last_point, true
                ) END;
                leeway := 0.02;
            END IF;
            station := ROW(point.x, point.y, point.z, there.cell, ceiling);
            IF is_slack AND skipped < most_skipped
                AND _coastal_bits((blocks[here.slot]).shores[here.row_no]) <> 0
                AND _clear_crossings(
                    g, stations[cardinality(stations) - 1], station,
                    1.1 * greatest(evenness.highest, last_evenness.highest, 0), false, true,
                    clearance, odd_cells, odd_sides) IS NOT NULL
            THEN
                stations[cardinality(stations)] := station;
                skipped := skipped + 1;
            ELSE
                stations := array_append(stations, station);
                skipped := CASE WHEN is_slack THEN 0 ELSE most_skipped END;
            END IF;
            passed := array_append(passed, ROW(
                (there.point).x, (there.point).y, (there.point).z, there.cell,
                CASE WHEN road = -1 THEN ceiling END)::_station);
            times := array_append(times, best[back]);
            node := back;
            here := there;
            last_evenness := evenness;
            last_point := point;
        END LOOP;

        target := n;
        stations := _pulled(g, stations, false, true, clearance, odd_cells, odd_sides);
        xyz := _stations_xyz(stations);
        SELECT sum(piece_m), cost + sum(piece_m * greatest((stations[i]).ceiling, 0) / rounding)
        INTO length_m, cost
        FROM generate_series(2, cardinality(stations)) i,
            _distance_m(grid, _xyz(xyz, i - 1), _xyz(xyz, i)) AS piece_m;
        cost := least(greatest(best[targets[n]], cost * (1 - leeway)), cost * (1 + leeway));
        IF g.slices IS NOT NULL THEN
            cost := _timetable_cost(g, passed, times, xyz);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- The way into the kernel: it passes `map` as text, which picks C if that is installed. The places
-- are those of _join_places, by their numbers.
CREATE OR REPLACE FUNCTION hexdb._journeys(
    g hexdb._graph, grid hexdb.grid, cells bigint[], source integer, targets integer[]
) RETURNS TABLE (target integer, cost float8, length_m float8, xyz float8[], roads bigint[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    places CONSTANT integer[] := ARRAY(
        SELECT n FROM unnest(source || targets) AS n WHERE cells[n] IS NOT NULL);
BEGIN
    IF places[1] = source AND cardinality(places) > 1 THEN
        RETURN QUERY
        SELECT places[j.target + 1], j.cost, j.length_m, j.xyz, j.roads
        FROM _journeys_kernel(
            g.map, g, ARRAY(SELECT -n::bigint FROM unnest(places) n),
            ARRAY(SELECT cells[n] FROM unnest(places) n),
            _clearance(grid), _odd_cells(grid), coalesce(_odd_sides(grid.shape), 6)) j;
    END IF;
END $$;
