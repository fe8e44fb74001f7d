-- The search over the ground. sql/native/core/front.c is the twin.
--
-- It is Dijkstra's search over centers and waypoints, with one more move. When a center is settled,
-- the front may also enter it from any point between two settled neighbors, if the triangle of the
-- three is open. Between those two the front is taken to be an arc, whose radius is the length
-- traveled since it last spread from a point.
--
-- Where cost depends on direction, cells are skewed or the arc is tight, such a neighbor may be
-- settled later than the center. There each center is reviewed once, a little later.
--
-- No cost is let fall below the lowest rate times the great circle from its seed's source.
--
-- For one target, A* first finds a way by steps and links alone. The front then spreads only where
-- its own cost, with the great circle to the target at the lowest rate, is no more than that way's.

-- The cheapest entry into a center from between its neighbors a and b, as {cost, share of the way
-- from a to b, the front's new radius}. NULL if that is by a or b itself. The arrays have an element
-- for each: the cost by way of it, its distance, the rise from it, and the front's radius there.
CREATE OR REPLACE FUNCTION hexdb._enter_between(
    is_walk boolean, rate float8, base_m float8, sphere_m float8,
    costs float8[], lengths float8[], rises float8[], radii float8[]
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    a CONSTANT float8 := lengths[1];
    b CONSTANT float8 := lengths[2];
    -- What the triangle's rate does not account for
    fixed CONSTANT float8 := costs[1] - rate * _effort(is_walk, a, rises[1]);
    extra CONSTANT float8 := costs[2] - rate * _effort(is_walk, b, rises[2]) - fixed;
    radius CONSTANT float8 := (radii[1] + radii[2]) / 2;
    gap CONSTANT float8 := radii[2] - radii[1];
    flatness CONSTANT float8 := greatest(1 - 0.4 * (radius / sphere_m) ^ 2, 0);  -- 0 for a great circle
    bulge float8;  -- how far the front stands beyond the base
    straight float8;  -- the radius there, if it did not
    tries float8[] := '{0.5}';
    foot float8;
    slant float8;
    t float8;
    length float8;
    cost float8;
    best float8[] := '{Infinity}';
BEGIN
    IF NOT is_walk THEN
        IF abs(extra) >= rate * base_m THEN
            RETURN NULL;
        END IF;
        foot := (a * a - b * b + base_m ^ 2) / (2 * base_m);
        slant := _flush(extra / (rate * base_m));
        t := (foot - slant * sqrt(greatest(a * a - foot * foot, 0) / greatest(1 - slant ^ 2, 1e-30))) / base_m;
        -- That is for a straight front. A round one draws the way toward its middle.
        tries[1] := (t * radius + 0.5 * a) / (radius + a);
        IF tries[1] NOT BETWEEN 1e-30 AND 1 THEN
            RETURN NULL;
        END IF;
    END IF;
    FOR halving IN 0 .. CASE WHEN is_walk THEN 5 ELSE 0 END LOOP
        FOREACH t IN ARRAY tries LOOP
            length := sqrt(a * a + t * (b * b - a * a) - t * (1 - t) * base_m ^ 2);
            straight := radii[1] + t * gap;
            bulge := flatness * greatest(
                straight - sqrt(greatest(straight ^ 2 - t * (1 - t) * (base_m ^ 2 - gap ^ 2), 0)), 0);
            cost := fixed + t * extra + rate * (1 - bulge / length)
                * _effort(is_walk, length, rises[1] + t * (rises[2] - rises[1]));
            IF cost < best[1] THEN
                best := ARRAY[cost, t, length + CASE
                    WHEN abs(gap) > 1.5 * base_m THEN radii[1 + (t > 0.5)::integer]  -- two arcs meet
                    ELSE straight - bulge END];
            END IF;
        END LOOP;
        tries := ARRAY[best[2] - 0.25 / (1 << halving), best[2] + 0.25 / (1 << halving)];
    END LOOP;
    RETURN best;
END $$;

-- Nodes are numbered from 1, a block at a time as it is read: its centers, then its waypoints.
-- This is the node of a center, whose key is its cell, or of a waypoint. NULL if none has been read.
CREATE OR REPLACE FUNCTION hexdb._node_at(
    block_ids bigint[], firsts integer[], blocks hexdb._ground_block[], stops hexdb._waypoints[],
    cell bigint, key bigint
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := array_position(block_ids, _block_of(cell));
    index integer;
BEGIN
    IF key > 0 THEN
        RETURN firsts[slot] - 1 + CASE (blocks[slot]).size WHEN _block_cells() THEN _index_in_block(cell) + 1
            ELSE array_position((blocks[slot]).ids[:(blocks[slot]).size], cell) END;
    END IF;
    index := width_bucket(key, (stops[slot]).keys);
    RETURN CASE WHEN (stops[slot]).keys[index] = key THEN firsts[slot] - 1 + (blocks[slot]).size + index END;
END $$;

-- Where a node is: its block, the row of its cell, and its subscript if it is a waypoint.
CREATE OR REPLACE FUNCTION hexdb._locate_node(
    firsts integer[], blocks hexdb._ground_block[], stops hexdb._waypoints[], node integer
) RETURNS hexdb._location
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := width_bucket(node, firsts);
    row_no CONSTANT integer := node - firsts[slot] + 1;
    waypoint CONSTANT integer := row_no - (blocks[slot]).size;
BEGIN
    IF waypoint <= 0 THEN
        RETURN ROW(slot, row_no, NULL::integer, (blocks[slot]).ids[row_no], (blocks[slot]).ids[row_no],
                   _xyz((blocks[slot]).xyz, row_no))::_location;
    END IF;
    RETURN ROW(slot, array_position((blocks[slot]).ids, (stops[slot]).cells[waypoint]), waypoint,
               (stops[slot]).cells[waypoint], (stops[slot]).keys[waypoint],
               _xyz((stops[slot]).xyz, waypoint))::_location;
END $$;

-- The links that leave a node, or that lead from a center to the waypoints round it, as four numbers
-- each: the node reached, the cost, the length, and the subscript of the piece followed, if any.
CREATE OR REPLACE FUNCTION hexdb._links_from(
    g hexdb._graph, block_ids bigint[], firsts integer[], blocks hexdb._ground_block[],
    stops hexdb._waypoints[], here hexdb._location, ring integer[], best float8[], spent float8
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := here.slot;
    heads integer[] := '{}';
    pieces integer[];
    far _location;
    side integer;
    index integer;
    length_m float8;
    links float8[] := '{}';
BEGIN
    FOR n IN 1 .. 7 LOOP
        CONTINUE WHEN ring[n] IS NULL;
        IF here.waypoint IS NOT NULL THEN
            heads := heads || CASE (stops[slot]).exits[here.waypoint] >> (n - 1) & 1 WHEN 1 THEN ring[n] END;
            CONTINUE;
        END IF;
        CONTINUE WHEN (stops[width_bucket(ring[n], firsts)]).keys IS NULL;
        far := _locate_node(firsts, blocks, stops, ring[n]);
        FOREACH index IN ARRAY array_positions((stops[far.slot]).cells, far.cell) LOOP
            side := 0;
            WHILE side < 6 AND (blocks[far.slot]).ids[(blocks[far.slot]).neighbors[6 * far.row_no - 5 + side]]
                IS DISTINCT FROM here.cell
            LOOP
                side := side + 1;
            END LOOP;
            CONTINUE WHEN (stops[far.slot]).entries[index] >> side & 1 = 0;
            heads := heads || (firsts[far.slot] - 1 + (blocks[far.slot]).size + index);
        END LOOP;
    END LOOP;
    FOREACH index IN ARRAY _pieces_from(stops, here) LOOP
        heads := heads || _node_at(block_ids, firsts, blocks, stops,
                                   (stops[slot]).head_cells[index], (stops[slot]).heads[index]);
        pieces[cardinality(heads)] := index;
    END LOOP;

    FOR n IN 1 .. cardinality(heads) LOOP
        CONTINUE WHEN heads[n] IS NULL OR best[heads[n]] <= spent;
        far := _locate_node(firsts, blocks, stops, heads[n]);
        length_m := _span_m(g, here.point, far.point);
        links := links || ARRAY[heads[n], coalesce(
            nullif((stops[slot]).rates[pieces[n]], 'NaN') * length_m,
            _link_cost(g, blocks, slot, here.row_no, here.point, far.slot, far.row_no, far.point,
                       _is_place(here.key) OR _is_place(far.key))
        ), length_m, pieces[n]];
    END LOOP;
    RETURN links;
END $$;

CREATE OR REPLACE FUNCTION hexdb._pieces_from(stops hexdb._waypoints[], here hexdb._location)
RETURNS integer[] LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN here.waypoint IS NULL THEN '{}'
        ELSE coalesce(pg_catalog.array_positions((stops[here.slot]).tails, here.waypoint), '{}') END
$$;

-- Spread from the seeds until the targets are reached or, with none, as far as max_cost. A seed is
-- a waypoint, or a center with the nearest point of a line or polygon, in `sources`. Fronts with
-- different labels do not mix. A node beyond max_cost, with the bound to `goal`, is settled but not left.
--
-- By node, it gives the cost and the parent; for a center, any other parent and the share of the
-- way toward it; for a waypoint, any piece followed; the front's radius; and the seed it came from.
CREATE OR REPLACE FUNCTION hexdb._spread_front(
    g hexdb._graph, seed_keys bigint[], seed_cells bigint[], sources float8[], radii_m float8[],
    labels integer[], target_keys bigint[], target_cells bigint[], max_cost float8, goal hexdb._vector,
    OUT block_ids bigint[], OUT firsts integer[], OUT blocks hexdb._ground_block[],
    OUT stops hexdb._waypoints[], OUT targets integer[],
    OUT best float8[], OUT parents integer[], OUT others integer[], OUT shares float8[],
    OUT radii float8[], OUT origins integer[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    worthwhile CONSTANT float8 := 1e-3;  -- the share of a step that takes up a settled node again
    rules _graph := g;  -- without the large fields, which every call would copy
    node_count integer := 0;
    is_settled boolean[];
    is_target boolean[];
    unreached integer;
    is_on_lattice boolean := cardinality(target_keys) = 1;
    origin_points _vector[];
    origin integer;
    bound_rate CONSTANT float8 := g.rate * (1 - 1e-9);  -- so that rounding never lifts a bound too high

    -- In the order of the keys. The review of a center is its negative.
    keys float8[];
    queue integer[];
    key float8;
    spot integer;

    wanted bigint[];  -- cells whose blocks must be read
    offers float8[];  -- four numbers each: a node, the cost and length of the way there, a piece
    cell bigint;
    node integer;
    here _location;
    far _location;
    slot integer;
    ring integer[];  -- the nodes across its sides, then its own center
    step integer;
    next integer;
    a integer;
    b integer;
    entry float8[];
    cost float8;
    before float8;
    is_review boolean;
    is_plain boolean;  -- whether one look at a center is enough
BEGIN
    rules.pieces := NULL;
    rules.avoided_walls := NULL;
    rules.avoided_area := NULL;
    block_ids := '{}';
    firsts := '{}';
    <<pass>> LOOP
        best := '{NULL}';
        parents := '{NULL}';
        others := '{NULL}';
        shares := '{NULL}';
        radii := '{NULL}';
        origins := '{NULL}';
        is_settled := '{NULL}';
        is_target := '{NULL}';
        keys := '{}';
        queue := '{}';
        node := NULL;
        wanted := seed_cells || target_cells;

        <<leaving>> LOOP
            FOREACH cell IN ARRAY wanted LOOP
                CONTINUE WHEN _block_of(cell) = ANY (block_ids);
                slot := cardinality(block_ids) + 1;
                block_ids[slot] := _block_of(cell);
                blocks[slot] := _price_block(g, _block_of(cell));
                stops[slot] := CASE WHEN (blocks[slot]).size > 0 THEN _block_waypoints(g, _block_of(cell)) END;
                firsts[slot] := node_count + 1;
                node_count := node_count + coalesce((blocks[slot]).size, 1)
                    + coalesce(cardinality((stops[slot]).keys), 0);
            END LOOP;

            offers := '{}';
            IF node IS NULL THEN
                targets := '{}';
                unreached := 0;
                FOR n IN 1 .. cardinality(target_keys) LOOP
                    targets[n] := _node_at(block_ids, firsts, blocks, stops, target_cells[n], target_keys[n]);
                    CONTINUE WHEN targets[n] IS NULL OR is_target[targets[n]] IS NOT NULL;
                    is_target[targets[n]] := true;
                    unreached := unreached + 1;
                END LOOP;
                EXIT pass WHEN target_keys <> '{}' AND unreached = 0;
                IF is_on_lattice THEN
                    goal := (_locate_node(firsts, blocks, stops, targets[1])).point;
                END IF;

                FOR n IN 1 .. cardinality(seed_keys) LOOP
                    b := _node_at(block_ids, firsts, blocks, stops, seed_cells[n], seed_keys[n]);
                    CONTINUE WHEN b IS NULL;
                    far := _locate_node(firsts, blocks, stops, b);
                    origin_points[n] := CASE WHEN seed_keys[n] < 0 THEN far.point ELSE _xyz(sources, n) END;
                    cost := _span_m(rules, far.point, origin_points[n]);
                    cost := CASE WHEN cost = 0 THEN 0 ELSE cost * _effort(g.is_walk, 1, 0)
                        * _cell_rate(g.priced_end, blocks, far.slot, far.row_no, '(0, 0, 0)') END;
                    CONTINUE WHEN cost >= coalesce(best[b], closed);
                    best[b] := cost;
                    radii[b] := radii_m[n];
                    origins[b] := n;
                END LOOP;
                SELECT coalesce(array_agg(s.cost), '{}'), coalesce(array_agg(s.n), '{}') INTO keys, queue
                FROM (SELECT * FROM unnest(best) WITH ORDINALITY s (cost, n)
                      WHERE s.cost IS NOT NULL ORDER BY 1, 2) s;
            ELSE
                FOR side IN 1 .. 6 LOOP
                    step := 6 * here.row_no - 6 + side;
                    cell := (blocks[here.slot]).ids[(blocks[here.slot]).neighbors[step]];
                    IF ring[side] IS NULL AND cell IS NOT NULL THEN
                        ring[side] := _node_at(block_ids, firsts, blocks, stops, cell, cell);
                    END IF;
                    CONTINUE WHEN here.waypoint IS NOT NULL OR (blocks[here.slot]).outs[step] >= closed
                        OR best[ring[side]] <= best[node];
                    offers := offers || ARRAY[
                        ring[side], (blocks[here.slot]).outs[step], (blocks[here.slot]).lengths[step], NULL];
                END LOOP;
                IF wanted <> '{}' OR (stops[here.slot]).keys IS NOT NULL THEN
                    offers := offers || _links_from(
                        rules, block_ids, firsts, blocks, stops, here, ring, best, best[node]);
                END IF;
            END IF;

            FOR n IN 1 .. cardinality(offers) BY 4 LOOP
                a := offers[n];
                CONTINUE WHEN a IS NULL OR coalesce(best[a], closed) <= best[node]
                    + offers[n + 1] * CASE WHEN is_settled[a] THEN 1 + worthwhile ELSE 1 END;
                best[a] := best[node] + offers[n + 1];
                parents[a] := node;
                others[a] := offers[n + 3];
                radii[a] := offers[n + 2]
                    + CASE WHEN here.key > 0 OR _is_on_road(here.key) THEN radii[node] ELSE 0 END;
                origins[a] := origins[node];
                is_settled[a] := false;
                far := _locate_node(firsts, blocks, stops, a);
                -- Equal costs are ordered by their rows, and not by rounding, so that both kernels agree.
                key := best[a] + CASE WHEN is_on_lattice THEN bound_rate * _span_m(rules, far.point, goal)
                                      ELSE best[a] * 1e-11 * (far.row_no - 1) END;
                spot := width_bucket(key, keys);
                keys := keys[:spot] || ARRAY[key] || keys[spot + 1:];
                queue := queue[:spot] || ARRAY[a] || queue[spot + 1:];
            END LOOP;

            -- Settle nodes until one is to be left.
            LOOP
                EXIT leaving WHEN queue = '{}';
                node := abs(queue[1]);
                is_review := queue[1] < 0;
                keys := keys[2:];
                queue := queue[2:];
                CONTINUE WHEN is_settled[node] AND NOT is_review;
                IF NOT is_review THEN
                    is_settled[node] := true;
                END IF;
                IF is_target[node] THEN
                    EXIT leaving WHEN is_on_lattice;
                    is_target[node] := false;
                    unreached := unreached - 1;
                    max_cost := CASE unreached WHEN 0 THEN least(max_cost, best[node]) ELSE max_cost END;
                END IF;

                here := _locate_node(firsts, blocks, stops, node);
                slot := here.slot;
                wanted := '{}';
                ring := '{NULL, NULL, NULL, NULL, NULL, NULL}';
                ring[7] := firsts[slot] - 1 + here.row_no;
                FOR side IN 1 .. 6 LOOP
                    a := (blocks[slot]).neighbors[6 * here.row_no - 6 + side];
                    IF a > (blocks[slot]).size THEN
                        cell := (blocks[slot]).ids[a];
                        ring[side] := _node_at(block_ids, firsts, blocks, stops, cell, cell);
                        CONTINUE WHEN (blocks[slot]).out_rates[6 * here.row_no - 6 + side] = closed;
                        wanted := wanted || cell;
                    ELSIF a > 0 THEN
                        ring[side] := firsts[slot] - 1 + a;
                    END IF;
                END LOOP;

                before := best[node];
                step := 6 * here.row_no;
                is_plain := NOT (is_review OR g.needs_review) AND (radii[node]
                    < 4 * (array_remove((blocks[slot]).lengths[step - 5 : step], 0::float8))[1]) IS NOT TRUE;
                FOR side IN 1 .. CASE WHEN is_on_lattice OR here.waypoint IS NOT NULL THEN 0 ELSE 6 END LOOP
                    a := ring[side];
                    CONTINUE WHEN is_settled[a] IS NOT TRUE;
                    step := 6 * here.row_no - 6 + side;
                    next := (blocks[slot]).nexts[step];
                    b := ring[(next - 1) % 6 + 1];
                    CONTINUE WHEN (is_settled[b] AND labels[origins[a]] = labels[origins[b]]) IS NOT TRUE
                        OR least(best[a], best[b]) >= best[node]
                        OR (blocks[slot]).triangle_rates[step] IN (0, closed);
                    entry := ARRAY[best[a] + (blocks[slot]).ins[step], best[b] + (blocks[slot]).ins[next]];
                    CONTINUE WHEN is_plain AND abs(entry[1] - entry[2])  -- the way does not pass between
                        > 0.7 * greatest((blocks[slot]).ins[step], (blocks[slot]).ins[next]);
                    entry := _enter_between(
                        g.is_walk, (blocks[slot]).triangle_rates[step], (blocks[slot]).base_lengths[step],
                        CASE WHEN g.is_plane THEN closed ELSE g.scale_m END, entry,
                        ARRAY[(blocks[slot]).lengths[step], (blocks[slot]).lengths[next]],
                        ARRAY[-(blocks[slot]).rises[step], -(blocks[slot]).rises[next]],
                        ARRAY[radii[a], radii[b]]);
                    CONTINUE WHEN (entry[1] < best[node]) IS NOT TRUE;
                    origin := origins[a];
                    IF origin <> origins[b] AND _span_m(rules, origin_points[origins[b]], here.point)
                        < _span_m(rules, origin_points[origin], here.point)
                    THEN
                        origin := origins[b];
                    END IF;
                    cost := greatest(entry[1], g.rate * _span_m(rules, origin_points[origin], here.point));
                    CONTINUE WHEN cost >= best[node] OR cost <= least(best[a], best[b]);
                    best[node] := cost;
                    parents[node] := CASE WHEN best[a] <= best[b] THEN a ELSE b END;
                    others[node] := a + b - parents[node];
                    shares[node] := CASE parents[node] WHEN a THEN entry[2] ELSE 1 - entry[2] END;
                    radii[node] := entry[3];
                    origins[node] := origin;
                END LOOP;
                CONTINUE WHEN is_review AND best[node] = before;

                step := 6 * here.row_no;
                IF NOT (is_plain OR is_review OR is_on_lattice) AND here.waypoint IS NULL THEN
                    entry := (blocks[slot]).outs[step - 5 : step];
                    key := best[node] + 2 * least(entry[1], entry[2], entry[3], entry[4], entry[5], entry[6]);
                    spot := width_bucket(key, keys);
                    keys := keys[:spot] || ARRAY[key] || keys[spot + 1:];
                    queue := queue[:spot] || ARRAY[-node] || queue[spot + 1:];
                END IF;
                EXIT WHEN best[node] + coalesce(bound_rate * _span_m(rules, here.point, goal), 0) <= max_cost;
            END LOOP;
            FOREACH step IN ARRAY _pieces_from(stops, here) LOOP
                wanted := wanted || (stops[slot]).head_cells[step];
            END LOOP;
        END LOOP leaving;

        EXIT WHEN NOT is_on_lattice OR best[targets[1]] IS NULL;
        is_on_lattice := false;
        max_cost := best[targets[1]] * (1 + 1e-6);
    END LOOP pass;
END $$;

CREATE OR REPLACE FUNCTION hexdb._span_m(g hexdb._graph, p hexdb._vector, q hexdb._vector)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    chord CONSTANT float8 := sqrt((p.x - q.x) ^ 2 + (p.y - q.y) ^ 2 + (p.z - q.z) ^ 2);
BEGIN
    RETURN _arc_m(g.is_plane, g.scale_m, chord);
END $$;

-- The costs and labels of the centers reached, some at a time. With a goal, the waypoints come too,
-- and each node has its key.
CREATE OR REPLACE FUNCTION hexdb._surface_kernel(
    map varchar, graph record, seed_keys bigint[], seed_cells bigint[], sources float8[],
    radii_m float8[], seed_labels integer[], max_cost float8, goal float8[]
) RETURNS TABLE (cells bigint[], costs float8[], labels integer[], keys bigint[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g CONSTANT _graph := graph;
    f record;
    best float8[];
    origins integer[];
BEGIN
    IF seed_keys IS NULL THEN
        RETURN;
    END IF;
    f := _spread_front(g, seed_keys, seed_cells, sources, radii_m, seed_labels, '{}', '{}', max_cost,
                       CASE WHEN goal IS NOT NULL THEN _xyz(goal, 1) END);
    best := f.best;
    origins := f.origins;
    FOR slot IN 1 .. cardinality(f.block_ids) LOOP
        RETURN QUERY
        SELECT array_agg(n.cell), array_agg(best[node]), array_agg(seed_labels[origins[node]]),
               array_agg(n.key) FILTER (WHERE goal IS NOT NULL)
        FROM unnest((f.blocks[slot]).ids[:(f.blocks[slot]).size] || (f.stops[slot]).cells,
                    (f.blocks[slot]).ids[:(f.blocks[slot]).size] || (f.stops[slot]).keys)
                 WITH ORDINALITY AS n (cell, key, number),
             LATERAL (SELECT f.firsts[slot] - 1 + n.number AS node) numbered
        WHERE best[node] IS NOT NULL AND (n.key > 0 OR goal IS NOT NULL);
    END LOOP;
END $$;
