-- The search over the ground. sql/native/core/front.c is the twin.
--
-- It is Dijkstra's search over centers and waypoints, with one more move. When a center is settled,
-- the front may also enter it from any point between two settled neighbors, if the triangle of the
-- three is open. Between those two the front is taken to be an arc, whose radius is the length
-- traveled since it last spread from a point. No cost is let fall below the lowest rate times the
-- great circle from its source.
--
-- Where cost depends on direction, cells are skewed or the arc is tight, such a neighbor may be
-- settled later than the center. There each center is reviewed once, a little later.
--
-- For one target, A* first finds a way by steps and links alone. The front then spreads only where
-- its own cost, with the great circle to the target at the lowest rate, is no more than that way's.

-- The cheapest entry into a center from between its neighbors a and b, as {cost, share of the way
-- from a to b, the front's new radius}. NULL if that is by a or b itself. The arrays have an
-- element for each: the cost by way of it, its distance, the rise from it, and the front's radius
-- there.
CREATE OR REPLACE FUNCTION hexdb._enter_between(
    is_walk boolean, rate float8, base_m float8, sphere_m float8,
    costs float8[], lengths float8[], rises float8[], radii float8[]
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    a CONSTANT float8 := lengths[1];
    b CONSTANT float8 := lengths[2];
    -- The cost by way of a that the triangle's rate does not account for, and how much more b's is.
    fixed CONSTANT float8 := costs[1] - rate * _effort(is_walk, a, rises[1]);
    extra CONSTANT float8 := costs[2] - rate * _effort(is_walk, b, rises[2]) - fixed;
    radius CONSTANT float8 := (radii[1] + radii[2]) / 2;
    gap CONSTANT float8 := radii[2] - radii[1];
    -- On a sphere an arc straightens as it grows, until it is a great circle.
    roundness CONSTANT float8 := greatest(1 - 0.4 * (radius / sphere_m) ^ 2, 0);
    tries float8[] := '{0.5}';
    foot float8;
    slant float8;
    t float8;
    length float8;
    straight float8;  -- the radius at t, if the front were straight
    bulge float8;  -- how far it stands beyond the base there
    cost float8;
    best float8[] := '{Infinity}';
BEGIN
    IF NOT is_walk THEN
        IF abs(extra) >= rate * base_m THEN
            RETURN NULL;
        END IF;
        foot := (a * a - b * b + base_m ^ 2) / (2 * base_m);
        slant := _flush(extra / (rate * base_m));
        t := foot - slant * sqrt(greatest(a * a - foot * foot, 0) / greatest(1 - slant ^ 2, 1e-30));
        -- That is for a straight front. A round one draws the way toward its middle.
        tries[1] := (t / base_m * radius + 0.5 * a) / (radius + a);
        IF tries[1] NOT BETWEEN 1e-30 AND 1 THEN
            RETURN NULL;
        END IF;
    END IF;
    -- A walker's best share has no formula, and is found by halving.
    FOR halving IN 0 .. CASE WHEN is_walk THEN 5 ELSE 0 END LOOP
        FOREACH t IN ARRAY tries LOOP
            length := sqrt(a * a + t * (b * b - a * a) - t * (1 - t) * base_m ^ 2);
            straight := radii[1] + t * gap;
            bulge := roundness * greatest(0, straight
                - sqrt(greatest(straight ^ 2 - t * (1 - t) * (base_m ^ 2 - gap ^ 2), 0)));
            cost := fixed + t * extra + rate * (1 - bulge / length)
                * _effort(is_walk, length, rises[1] + t * (rises[2] - rises[1]));
            CONTINUE WHEN cost >= best[1];
            best := ARRAY[cost, t, length + CASE
                WHEN abs(gap) > 1.5 * base_m THEN radii[1 + (t > 0.5)::integer]  -- two arcs meet
                ELSE straight - bulge END];
        END LOOP;
        tries := ARRAY[best[2] - 0.25 / (1 << halving), best[2] + 0.25 / (1 << halving)];
    END LOOP;
    RETURN best;
END $$;

-- A cheaper entry than `cost` into a center by its triangles, as {cost, parent, other parent, share
-- of the way toward that, radius, seed}, or NULL. `is_plain` skips those that the way cannot pass
-- on regular cells.
CREATE OR REPLACE FUNCTION hexdb._best_entry(
    g hexdb._graph, blocks hexdb._ground_block[], here hexdb._location, ring integer[],
    cost float8, is_plain boolean, is_settled boolean[], best float8[], radii float8[],
    origins integer[], labels integer[], sources hexdb._vector[],
    starts float8[], sliced hexdb._ground_block[], sliced_keys bigint[]
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := here.slot;
    step integer;
    next integer;
    a integer;
    b integer;
    ins float8[];
    entry float8[];
    origin integer;
    cheapest float8[];
BEGIN
    FOR side IN 1 .. 6 LOOP
        a := ring[side];
        CONTINUE WHEN is_settled[a] IS NOT TRUE;
        step := 6 * here.row_no - 6 + side;
        next := (blocks[slot]).nexts[step];
        b := ring[(next - 1) % 6 + 1];
        CONTINUE WHEN (is_settled[b] AND labels[origins[a]] = labels[origins[b]]) IS NOT TRUE
            OR least(best[a], best[b]) >= cost
            OR (blocks[slot]).triangle_rates[step] IN (0, 'Infinity');
        ins := ARRAY[(blocks[slot]).ins[step], (blocks[slot]).ins[next]];
        CONTINUE WHEN is_plain AND starts IS NULL
            AND abs(best[a] + ins[1] - best[b] - ins[2]) > 0.7 * greatest(ins[1], ins[2]);
        IF starts IS NULL THEN
            entry := _enter_between(
                g.is_walk, (blocks[slot]).triangle_rates[step], (blocks[slot]).base_lengths[step],
                CASE WHEN g.is_plane THEN 'Infinity' ELSE g.scale_m END,
                ARRAY[best[a] + ins[1], best[b] + ins[2]],
                ARRAY[(blocks[slot]).lengths[step], (blocks[slot]).lengths[next]],
                ARRAY[-(blocks[slot]).rises[step], -(blocks[slot]).rises[next]],
                ARRAY[radii[a], radii[b]]);
        ELSE
            entry := _enter_in_time(g, starts, sliced, sliced_keys, slot, step, next,
                                    ARRAY[best[a], best[b]], ARRAY[radii[a], radii[b]], cost);
        END IF;
        CONTINUE WHEN (entry[1] < cost) IS NOT TRUE;

        origin := origins[a];
        IF origin <> origins[b] AND _span_m(g, sources[origins[b]], here.point)
                                  < _span_m(g, sources[origin], here.point) THEN
            origin := origins[b];
        END IF;
        entry[1] := greatest(entry[1], g.rate * _span_m(g, sources[origin], here.point));
        CONTINUE WHEN entry[1] >= cost OR entry[1] <= least(best[a], best[b]);
        cost := entry[1];
        cheapest := CASE WHEN best[a] <= best[b] THEN ARRAY[cost, a, b, entry[2], entry[3], origin]
                         ELSE ARRAY[cost, b, a, 1 - entry[2], entry[3], origin] END;
    END LOOP;
    RETURN cheapest;
END $$;

-- Spread from the seeds until the targets are reached or, with none, as far as max_cost. A seed is
-- a place, or a node with the nearest point of a line or polygon in `source_xyz`. Fronts with
-- different labels do not mix. A node beyond max_cost, with the bound to `goal`, is settled but not
-- left.
--
-- By node, it gives the cost and the parent; for a center, any other parent and the share of the
-- way toward it; for a waypoint, any piece followed; the front's radius; and the seed it came from.
CREATE OR REPLACE FUNCTION hexdb._spread_front(
    g hexdb._graph, seed_keys bigint[], seed_cells bigint[], source_xyz float8[], radii_m float8[],
    labels integer[], target_keys bigint[], target_cells bigint[], max_cost float8,
    goal hexdb._vector,
    OUT block_ids bigint[], OUT firsts integer[], OUT blocks hexdb._ground_block[],
    OUT stops hexdb._waypoints[], OUT targets integer[],
    OUT best float8[], OUT parents integer[], OUT others integer[], OUT shares float8[],
    OUT radii float8[], OUT origins integer[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    worthwhile CONSTANT float8 := 1e-3;  -- the gain, in steps, that takes up a settled node again
    bound_rate CONSTANT float8 := g.rate * (1 - 1e-9);  -- so that rounding never lifts a bound
    rules _graph := g;  -- without the large fields, which every call would copy
    node_count integer := 0;
    sources _vector[];
    is_settled boolean[];
    is_target boolean[];
    unreached integer;
    is_on_lattice boolean := cardinality(target_keys) = 1;

    -- With a departure: see clock.sql.
    starts CONSTANT float8[] := g.slice_starts;
    sliced _ground_block[];
    sliced_keys bigint[] := '{}';
    sliced_key bigint;
    looked integer[];  -- by node: the last slice that it was left with
    horizon float8;
    timed record;

    -- In the order of the keys. A node's review is its negative, and its waking that less `woken`.
    woken CONSTANT integer := 1 << 30;
    keys float8[];
    queue integer[];
    key float8;
    spot integer;

    node integer;
    here _location;
    ring integer[];
    is_review boolean;
    is_woken boolean;
    is_plain boolean;  -- whether one look at a center is enough
    wanted bigint[];  -- cells whose blocks must be read
    offers float8[];  -- as _links_from gives them
    cell bigint;
    slot integer;
    step integer;
    far_node integer;
    far _location;
    numbers float8[];
BEGIN
    rules := _in_slice(rules, NULL);
    rules.pieces := NULL;
    rules.avoided_walls := NULL;
    rules.avoided_area := NULL;
    block_ids := '{}';
    firsts := '{}';
    <<pass>> LOOP
        best := '{NULL}';
        parents := '{NULL}';
        others := '{NULL}';
        is_settled := '{NULL}';
        is_target := '{NULL}';
        node := NULL;
        wanted := seed_cells || target_cells;

        <<leaving>> LOOP
            FOREACH cell IN ARRAY wanted LOOP
                CONTINUE WHEN _block_of(cell) = ANY (block_ids);
                slot := cardinality(block_ids) + 1;
                block_ids[slot] := _block_of(cell);
                blocks[slot] := _price_block(g, _block_of(cell));
                stops[slot] := _block_waypoints(g, _block_of(cell));
                firsts[slot] := node_count + 1;
                node_count := node_count + coalesce((blocks[slot]).size, 1)
                    + coalesce(cardinality((stops[slot]).keys), 0);
            END LOOP;

            offers := '{}';
            IF node IS NOT NULL THEN
                IF wanted <> '{}' THEN
                    ring := _ring_of(block_ids, firsts, blocks, here);
                END IF;
                FOR side IN 1 .. CASE WHEN here.waypoint IS NULL THEN 6 ELSE 0 END LOOP
                    CONTINUE WHEN ring[side] IS NULL OR best[ring[side]] <= best[node];
                    step := 6 * here.row_no - 6 + side;
                    CONTINUE WHEN _is_hidden((blocks[here.slot]).shores, step);
                    offers := offers || ARRAY[ring[side], (blocks[here.slot]).outs[step],
                                              (blocks[here.slot]).lengths[step], NULL];
                END LOOP;
                IF wanted <> '{}' OR (stops[here.slot]).keys IS NOT NULL THEN
                    offers := offers || _links_from(
                        rules, block_ids, firsts, blocks, stops, here, ring, best, best[node]);
                END IF;
                IF starts IS NOT NULL THEN
                    looked[node] := _look_ahead(starts, blocks, here, best[node],
                                                CASE WHEN is_woken THEN looked[node] END);
                    FOREACH sliced_key IN ARRAY _unpriced(
                        sliced_keys, firsts, here.slot, offers,
                        width_bucket(best[node], starts), looked[node])
                    LOOP
                        sliced_keys := sliced_keys || sliced_key;
                        sliced[cardinality(sliced_keys)] := _price_slice(g, block_ids, sliced_key);
                    END LOOP;
                    horizon := starts[looked[node] + 1];
                    timed := _timed_offers(
                        rules, starts, sliced, sliced_keys, firsts, blocks, stops, here, best,
                        best[node], looked[node], CASE WHEN horizon <= max_cost THEN horizon END, offers);
                    offers := timed.offers;
                    IF timed.is_unfinished THEN
                        key := horizon + CASE
                            WHEN is_on_lattice THEN bound_rate * _span_m(rules, here.point, goal)
                            ELSE 0 END;
                        spot := width_bucket(key, keys);
                        keys := keys[:spot] || ARRAY[key] || keys[spot + 1:];
                        queue := queue[:spot] || ARRAY[-node - woken] || queue[spot + 1:];
                    END IF;
                END IF;
            ELSE  -- the start of a pass
                targets := ARRAY(SELECT _node_at(block_ids, firsts, blocks, stops, t.cell, t.key)
                                 FROM unnest(target_cells, target_keys) AS t (cell, key));
                unreached := 0;
                FOREACH far_node IN ARRAY targets LOOP
                    CONTINUE WHEN far_node IS NULL OR is_target[far_node];
                    is_target[far_node] := true;
                    unreached := unreached + 1;
                END LOOP;
                EXIT pass WHEN targets <> '{}' AND unreached = 0;
                IF is_on_lattice THEN
                    goal := (_locate_node(firsts, blocks, stops, targets[1])).point;
                END IF;

                FOR n IN 1 .. cardinality(seed_keys) LOOP
                    far_node := _node_at(
                        block_ids, firsts, blocks, stops, seed_cells[n], seed_keys[n]);
                    CONTINUE WHEN far_node IS NULL;
                    far := _locate_node(firsts, blocks, stops, far_node);
                    sources[n] :=
                        CASE WHEN _is_place(far.key) THEN far.point ELSE _xyz(source_xyz, n) END;
                    key := coalesce(nullif(_span_m(rules, far.point, sources[n]), 0) * CASE
                        WHEN _is_on_road(far.key) THEN g.rate
                        ELSE _effort(g.is_walk, 1, 0)
                            * _cell_rate(rules, blocks, far.slot, far.row_no, '(0, 0, 0)')
                    END, 0);
                    IF starts IS NOT NULL AND key < closed AND far.point <> sources[n]
                        AND NOT _is_on_road(far.key)
                    THEN
                        numbers := NULL;
                        FOR number IN 1 .. cardinality(starts) LOOP
                            sliced_key := _slice_key(far.slot, number);
                            IF sliced_key <> ALL (sliced_keys) THEN
                                sliced_keys := sliced_keys || sliced_key;
                                sliced[cardinality(sliced_keys)] := _price_slice(g, block_ids, sliced_key);
                            END IF;
                            numbers[number] := _effort(g.is_walk, 1, 0) * _cell_rate(
                                rules, sliced, array_position(sliced_keys, sliced_key), far.row_no,
                                '(0, 0, 0)');
                            key := _finish(starts, numbers, 0, _span_m(rules, far.point, sources[n]));
                            EXIT WHEN least(key, max_cost) <= starts[number + 1];
                        END LOOP;
                    END IF;
                    CONTINUE WHEN key >= coalesce(best[far_node], closed);
                    best[far_node] := key;
                    radii[far_node] := radii_m[n];
                    origins[far_node] := n;
                END LOOP;
                SELECT coalesce(array_agg(s.cost), '{}'), coalesce(array_agg(s.n), '{}')
                INTO keys, queue
                FROM (SELECT * FROM unnest(best) WITH ORDINALITY s (cost, n)
                      WHERE s.cost IS NOT NULL ORDER BY 1, 2) s;
            END IF;

            FOR n IN 1 .. cardinality(offers) BY 4 LOOP
                far_node := offers[n];
                CONTINUE WHEN coalesce(best[far_node], closed) <= best[node]
                    + offers[n + 1] * CASE WHEN is_settled[far_node] THEN 1 + worthwhile ELSE 1 END;
                best[far_node] := best[node] + offers[n + 1];
                parents[far_node] := node;
                others[far_node] := offers[n + 3];
                radii[far_node] := offers[n + 2]
                    + CASE WHEN here.key > 0 OR _is_on_road(here.key) THEN radii[node] ELSE 0 END;
                origins[far_node] := origins[node];
                is_settled[far_node] := false;
                far := _locate_node(firsts, blocks, stops, far_node);
                -- Equal costs are ordered by their rows, not by rounding, so that the kernels agree.
                key := best[far_node] + CASE
                    WHEN is_on_lattice THEN bound_rate * _span_m(rules, far.point, goal)
                    ELSE best[far_node] * 1e-11 * (far.row_no - 1) END;
                spot := width_bucket(key, keys);
                keys := keys[:spot] || ARRAY[key] || keys[spot + 1:];
                queue := queue[:spot] || ARRAY[far_node] || queue[spot + 1:];
            END LOOP;

            -- Settle nodes until one is to be left.
            LOOP
                EXIT leaving WHEN queue = '{}';
                node := abs(queue[1]) % woken;
                is_review := queue[1] < 0;
                is_woken := queue[1] < -woken;
                keys := keys[2:];
                queue := queue[2:];
                IF NOT is_review THEN
                    CONTINUE WHEN is_settled[node];
                    is_settled[node] := true;
                END IF;
                IF is_target[node] AND NOT is_woken THEN
                    EXIT leaving WHEN is_on_lattice;
                    is_target[node] := false;
                    unreached := unreached - 1;
                    max_cost := least(max_cost, CASE unreached WHEN 0 THEN best[node] END);
                END IF;
                here := _locate_node(firsts, blocks, stops, node);
                ring := _ring_of(block_ids, firsts, blocks, here);

                IF here.waypoint IS NULL AND NOT (is_on_lattice OR is_woken) THEN
                    IF starts IS NOT NULL THEN
                        FOREACH sliced_key IN ARRAY _unpriced(
                            sliced_keys, firsts, here.slot, '{}',
                            width_bucket(_earliest_round(blocks, here, ring, is_settled, best), starts),
                            width_bucket(best[node], starts))
                        LOOP
                            sliced_keys := sliced_keys || sliced_key;
                            sliced[cardinality(sliced_keys)] := _price_slice(g, block_ids, sliced_key);
                        END LOOP;
                    END IF;
                    step := 6 * here.row_no;
                    numbers := array_remove((blocks[here.slot]).lengths[step - 5 : step], 0::float8);
                    is_plain := NOT (is_review OR g.needs_review)
                        AND (radii[node] < 4 * numbers[1]) IS NOT TRUE;
                    numbers := _best_entry(rules, blocks, here, ring, best[node], is_plain,
                                           is_settled, best, radii, origins, labels, sources,
                                           starts, sliced, sliced_keys);
                    CONTINUE WHEN is_review AND numbers IS NULL;
                    IF numbers IS NOT NULL THEN
                        best[node] := numbers[1];
                        parents[node] := numbers[2];
                        others[node] := numbers[3];
                        shares[node] := numbers[4];
                        radii[node] := numbers[5];
                        origins[node] := numbers[6];
                    END IF;
                    IF NOT (is_plain OR is_review) THEN
                        key := best[node] + 2 * _least_of(coalesce(
                            (sliced[array_position(sliced_keys, _slice_key(
                                here.slot, width_bucket(best[node], starts)))]).outs[step - 5 : step],
                            (blocks[here.slot]).outs[step - 5 : step]));
                        spot := width_bucket(key, keys);
                        keys := keys[:spot] || ARRAY[key] || keys[spot + 1:];
                        queue := queue[:spot] || ARRAY[-node] || queue[spot + 1:];
                    END IF;
                END IF;
                EXIT WHEN best[node] + coalesce(bound_rate * _span_m(rules, here.point, goal), 0)
                    <= max_cost;
            END LOOP;
            wanted := _cells_ahead(blocks, stops, here);
        END LOOP leaving;

        EXIT WHEN NOT is_on_lattice OR best[targets[1]] IS NULL;
        is_on_lattice := false;
        max_cost := best[targets[1]] * (1 + 1e-6);
    END LOOP pass;
END $$;

-- The costs and labels of the centers reached, a block at a time. With a goal, the waypoints come
-- too, and each node has its key.
CREATE OR REPLACE FUNCTION hexdb._surface_kernel(
    map varchar, graph record, seed_keys bigint[], seed_cells bigint[], sources float8[],
    radii_m float8[], seed_labels integer[], max_cost float8, goal float8[]
) RETURNS TABLE (cells bigint[], costs float8[], labels integer[], keys bigint[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    g CONSTANT _graph := graph;
    firsts integer[];
    blocks _ground_block[];
    stops _waypoints[];
    best float8[];
    origins integer[];
    own bigint[];
BEGIN
    IF seed_keys IS NULL THEN
        RETURN;
    END IF;
    SELECT f.firsts, f.blocks, f.stops, f.best, f.origins INTO firsts, blocks, stops, best, origins
    FROM _spread_front(g, seed_keys, seed_cells, sources, radii_m, seed_labels, '{}', '{}', max_cost,
                       CASE WHEN goal IS NOT NULL THEN _xyz(goal, 1) END) f;
    FOR slot IN 1 .. cardinality(firsts) LOOP
        own := (blocks[slot]).ids[:(blocks[slot]).size];
        RETURN QUERY
        SELECT array_agg(n.cell), array_agg(best[node]), array_agg(seed_labels[origins[node]]),
               array_agg(n.key) FILTER (WHERE goal IS NOT NULL)
        FROM unnest(own || (stops[slot]).cells, own || (stops[slot]).keys)
                 WITH ORDINALITY AS n (cell, key, number),
             LATERAL (SELECT firsts[slot] - 1 + n.number AS node) numbered
        WHERE best[node] IS NOT NULL AND (n.key > 0 OR goal IS NOT NULL);
    END LOOP;
END $$;
