-- The two search kernels. sql/native/core/paths.c and components.c are their twins.
--
-- Both number the cells that they meet as nodes: 256 for each block, in the order of the blocks'
-- slots, plus the cell's own eight bits. So state is kept in flat arrays, for those blocks only.

CREATE OR REPLACE FUNCTION hexdb._node(slot integer, cell bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (slot << hexdb._block_bits()) + hexdb._index_in_block(cell)
$$;

CREATE OR REPLACE FUNCTION hexdb._node_cell(block_ids bigint[], node integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT hexdb._block_start(block_ids[node >> hexdb._block_bits()])
        + ((node & (hexdb._block_cells() - 1)) << 3)
$$;

-- Dijkstra's search, or A* if there is one target. With no targets it gives each cell as it is
-- settled; else each target that it reaches, with its path. `reverse` follows steps backward. If
-- the graph has a quantum, costs are counted in that.
--
-- The heap is ordered by (key, node), which is a total order: any heap settles cells in the same
-- sequence. It is written out here because a function could not change the arrays in place.
CREATE OR REPLACE FUNCTION hexdb._search_kernel(
    map varchar, graph record, sources bigint[], targets bigint[],
    max_cost double precision, max_cells integer, reverse boolean
) RETURNS TABLE (
    cell bigint, cost double precision, source bigint, previous bigint, length_m double precision,
    cells bigint[], edges bigint[], costs double precision[], agg_costs double precision[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT double precision := 'Infinity';
    g hexdb._graph := graph;
    is_backward boolean := "reverse";
    is_plain CONSTANT boolean := NOT is_backward AND g.quantum IS NULL;

    -- By slot. A block gets its slot when a step first leads into it, and is read when needed.
    block_ids bigint[] := '{}';
    blocks hexdb._block[] := '{NULL}';
    distances hexdb._distances[] := '{NULL}';

    -- By node. `origins` is set once a node is settled; `steps` count in the block of `parents`.
    best double precision[] := '{NULL}';
    bounds double precision[] := '{NULL}';
    parents integer[] := '{NULL}';
    steps integer[] := '{NULL}';
    origins bigint[] := '{NULL}';
    is_target boolean[] := '{NULL}';

    keys double precision[] := '{}';
    queue integer[] := '{}';
    queued integer := 0;
    hole integer;
    child integer;
    key double precision;

    is_aimed boolean;
    goal double precision[];
    rate CONSTANT double precision := g.rate * (1 - 1e-9);  -- so that rounding never lifts a bound
    guide CONSTANT hexdb._guide := g.guide;
    goals CONSTANT integer[] := guide.goals;
    signs CONSTANT integer[] := guide.signs;
    -- A hair more, so that of equal ways the one that is farthest along is followed.
    per_quantum CONSTANT double precision := guide.quantum * (1 + 2e-10);
    place integer;
    quanta integer;
    chord double precision;
    unreached integer := 0;
    settled integer := 0;

    b hexdb._block;
    slot integer;
    node integer;
    row_no integer;
    far_cell bigint;
    far_slot integer;
    far_node integer;
    far_row integer;
    far_cost double precision;
BEGIN
    FOR n IN 1 .. cardinality(sources || targets) LOOP
        cell := CASE WHEN n <= cardinality(sources) THEN sources[n]
                     ELSE targets[n - cardinality(sources)] END;
        slot := array_position(block_ids, hexdb._block_of(cell));
        IF slot IS NULL THEN
            slot := cardinality(block_ids) + 1;
            block_ids[slot] := hexdb._block_of(cell);
            blocks[slot] := hexdb._read_block(g, hexdb._block_of(cell));
        END IF;
        b := blocks[slot];
        row_no := hexdb._row_in(b, cell);
        IF row_no IS NULL THEN
            PERFORM hexdb._refuse_cell(map, cell);
        END IF;
        node := hexdb._node(slot, cell);
        IF n <= cardinality(sources) THEN
            best[node] := 0;
            queue[n] := node;
        ELSIF is_target[node] IS NULL THEN
            is_target[node] := true;
            unreached := unreached + 1;
            goal := b.xyz[3 * row_no - 2 : 3 * row_no];
        END IF;
    END LOOP;
    IF targets = '{}' THEN
        RETURN;
    END IF;
    is_aimed := unreached = 1;
    queue := ARRAY(SELECT unnest(queue) ORDER BY 1);
    queued := cardinality(queue);
    keys := array_fill(0::float8, ARRAY[queued]);

    WHILE queued > 0 AND settled < max_cells LOOP
        node := queue[1];
        key := keys[queued];
        far_node := queue[queued];
        queued := queued - 1;
        hole := 1;
        WHILE 2 * hole <= queued LOOP
            child := 2 * hole + (2 * hole < queued AND (keys[2 * hole + 1], queue[2 * hole + 1])
                                                     < (keys[2 * hole], queue[2 * hole]))::integer;
            EXIT WHEN (key, far_node) <= (keys[child], queue[child]);
            keys[hole] := keys[child];
            queue[hole] := queue[child];
            hole := child;
        END LOOP;
        keys[hole] := key;
        queue[hole] := far_node;
        CONTINUE WHEN origins[node] IS NOT NULL;

        cell := hexdb._node_cell(block_ids, node);
        cost := best[node];
        origins[node] := coalesce(origins[parents[node]], cell);
        settled := settled + 1;
        IF slot <> node >> hexdb._block_bits() THEN  -- a block is large to copy
            slot := node >> hexdb._block_bits();
            IF (blocks[slot]).size IS NULL THEN
                blocks[slot] := hexdb._read_block(g, block_ids[slot]);
            END IF;
            b := blocks[slot];
        END IF;
        row_no := CASE b.size WHEN hexdb._block_cells() THEN hexdb._index_in_block(cell) + 1
                             ELSE hexdb._row_in(b, cell) END;
        IF b.ids[row_no] IS DISTINCT FROM cell THEN
            PERFORM hexdb._refuse_block(map, block_ids[slot]);
        END IF;

        IF targets IS NULL OR is_target[node] THEN
            source := origins[node];
            previous := hexdb._node_cell(block_ids, parents[node]);
            IF targets IS NOT NULL THEN
                SELECT * INTO length_m, cells, edges, costs, agg_costs
                FROM hexdb._trace_back(
                    g, block_ids, blocks, best, parents, steps, node, is_backward);
                unreached := unreached - 1;
            END IF;
            RETURN NEXT;
            EXIT WHEN targets IS NOT NULL AND unreached = 0;
        END IF;

        FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
            CONTINUE WHEN b.neighbors[step] = 0 OR b.costs[step] >= closed AND NOT is_backward;
            far_row := b.neighbors[step];
            far_cell := b.ids[far_row];
            far_slot := CASE WHEN far_row <= b.size THEN slot
                             ELSE array_position(block_ids, hexdb._block_of(far_cell)) END;
            IF far_slot IS NULL THEN
                far_slot := cardinality(block_ids) + 1;
                block_ids[far_slot] := hexdb._block_of(far_cell);
            END IF;
            far_node := hexdb._node(far_slot, far_cell);
            CONTINUE WHEN origins[far_node] IS NOT NULL;

            IF is_plain THEN
                far_cost := cost + b.costs[step];
            ELSE
                IF is_backward AND (blocks[far_slot]).size IS NULL THEN
                    blocks[far_slot] := hexdb._read_block(g, block_ids[far_slot]);
                END IF;
                far_cost := CASE WHEN NOT is_backward THEN b.costs[step]
                                 ELSE hexdb._step_cost(blocks[far_slot], far_cell, cell) END;
                far_cost := cost + CASE WHEN g.quantum IS NULL THEN far_cost
                                        ELSE hexdb._quanta(far_cost, g.quantum) END;
            END IF;
            CONTINUE WHEN far_cost >= coalesce(best[far_node], closed) OR far_cost > max_cost;
            best[far_node] := far_cost;
            parents[far_node] := node;
            steps[far_node] := step;

            IF is_aimed AND bounds[far_node] IS NULL THEN
                quanta := 0;
                IF goals IS NOT NULL THEN
                    IF (distances[far_slot]).quanta IS NULL THEN
                        distances[far_slot] := _read_distances(map, guide, block_ids[far_slot]);
                    END IF;
                    place := hexdb._index_in_block(far_cell) + 1;
                    FOR n IN 1 .. cardinality(goals) LOOP
                        quanta := greatest(
                            quanta, signs[n] * (goals[n] - (distances[far_slot]).quanta[n][place]));
                    END LOOP;
                END IF;
                chord := hexdb._chord(b.xyz, far_row, goal[1], goal[2], goal[3]);
                bounds[far_node] := greatest(
                    rate * hexdb._arc_m(g.is_plane, g.scale_m, chord), per_quantum * quanta);
            END IF;
            key := far_cost + coalesce(bounds[far_node], 0);
            queued := queued + 1;
            hole := queued;
            WHILE hole > 1 AND (key, far_node) < (keys[hole / 2], queue[hole / 2]) LOOP
                keys[hole] := keys[hole / 2];
                queue[hole] := queue[hole / 2];
                hole := hole / 2;
            END LOOP;
            keys[hole] := key;
            queue[hole] := far_node;
        END LOOP;
    END LOOP;
END $$;

-- The cost from one of a block's own cells to a neighbor; infinite if there is no such step.
CREATE OR REPLACE FUNCTION hexdb._step_cost(b hexdb._block, cell bigint, neighbor bigint)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    row_no integer := coalesce(hexdb._row_in(b, cell), 0);
BEGIN
    FOR step IN 6 * row_no - 5 .. 6 * row_no LOOP
        IF b.ids[b.neighbors[step]] = neighbor THEN
            RETURN b.costs[step];
        END IF;
    END LOOP;
    RETURN 'Infinity';
END $$;

-- The path that led to a node, from its source on. It has one edge and cost fewer than cells.
CREATE OR REPLACE FUNCTION hexdb._trace_back(
    g hexdb._graph, block_ids bigint[], blocks hexdb._block[], best double precision[],
    parents integer[], steps integer[], node integer, is_backward boolean,
    OUT length_m double precision, OUT cells bigint[], OUT edges bigint[],
    OUT costs double precision[], OUT agg_costs double precision[]
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    nodes integer[] := ARRAY[node];
    b hexdb._block;
    step integer;
    row_no integer;
    chord double precision;
BEGIN
    WHILE parents[node] IS NOT NULL LOOP
        node := parents[node];
        nodes := nodes || node;
    END LOOP;
    length_m := 0;
    cells := ARRAY[hexdb._node_cell(block_ids, node)];
    edges := '{}';
    costs := '{}';
    agg_costs := '{0}';
    FOR n IN 1 .. cardinality(nodes) - 1 LOOP
        node := nodes[cardinality(nodes) - n];
        b := blocks[parents[node] >> hexdb._block_bits()];
        step := steps[node];
        row_no := (step + 5) / 6;
        chord := hexdb._chord(b.xyz, b.neighbors[step],
                              b.xyz[3 * row_no - 2], b.xyz[3 * row_no - 1], b.xyz[3 * row_no]);
        length_m := length_m + hexdb._arc_m(g.is_plane, g.scale_m, chord);
        cells[n + 1] := hexdb._node_cell(block_ids, node);
        edges[n] := b.ids[b.edges[step] >> 3] + (b.edges[step] & 7);
        costs[n] := CASE WHEN is_backward
                         THEN hexdb._step_cost(blocks[node >> hexdb._block_bits()],
                                               cells[n + 1], cells[n])
                         ELSE b.costs[step] END;
        agg_costs[n + 1] := best[node];
    END LOOP;
END $$;

-- Union-find over the open steps of the blocks, which are sorted. A root is its set's lowest node.
CREATE OR REPLACE FUNCTION hexdb._components_kernel(map varchar, graph record, block_ids bigint[])
RETURNS TABLE (cell bigint, component bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    g hexdb._graph := graph;
    parents integer[] := '{NULL}';
    b hexdb._block;
    far_cell bigint;
    far_slot integer;
    near integer;
    far integer;
BEGIN
    FOR slot IN 1 .. cardinality(block_ids) LOOP
        b := hexdb._read_block(g, block_ids[slot]);
        FOR step IN 1 .. coalesce(6 * b.size, 0) LOOP
            CONTINUE WHEN b.costs[step] >= 'Infinity' OR b.neighbors[step] = 0;
            far_cell := b.ids[b.neighbors[step]];
            far_slot := CASE WHEN b.neighbors[step] <= b.size THEN slot
                             ELSE array_position(block_ids, hexdb._block_of(far_cell)) END;
            IF far_slot IS NULL THEN
                PERFORM hexdb._refuse_block(map, hexdb._block_of(far_cell));
            END IF;
            near := hexdb._node(slot, b.ids[(step + 5) / 6]);
            far := hexdb._node(far_slot, far_cell);
            CONTINUE WHEN parents[near] = parents[far];
            WHILE parents[near] <> near LOOP
                parents[near] := parents[parents[near]];
                near := parents[near];
            END LOOP;
            WHILE parents[far] <> far LOOP
                parents[far] := parents[parents[far]];
                far := parents[far];
            END LOOP;
            parents[near] := least(near, far);
            parents[far] := least(near, far);
        END LOOP;
    END LOOP;

    -- A parent is never above its child, so in this order it already points at its root.
    FOR node IN 1 .. cardinality(parents) LOOP
        CONTINUE WHEN parents[node] IS NULL;
        parents[node] := parents[parents[node]];
        cell := hexdb._node_cell(block_ids, node);
        component := hexdb._node_cell(block_ids, parents[node]);
        RETURN NEXT;
    END LOOP;
END $$;

-- The way into the search kernel: it passes `map` as text, which picks C if that is installed.
CREATE OR REPLACE FUNCTION hexdb._search(
    g hexdb._graph, sources bigint[], targets bigint[] DEFAULT NULL,
    max_cost double precision DEFAULT NULL, max_cells integer DEFAULT NULL,
    reverse boolean DEFAULT false
) RETURNS TABLE (
    cell bigint, cost double precision, source bigint, previous bigint, length_m double precision,
    cells bigint[], edges bigint[], costs double precision[], agg_costs double precision[]
)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb._search_kernel(
        g.map, g, coalesce(hexdb._listed(sources), '{}'), hexdb._listed(targets),
        coalesce(max_cost, 'Infinity'), coalesce(max_cells, 2147483647), coalesce(reverse, false))
$$;

-- The IDs in an array of any shape, as a plain list without NULLs.
CREATE OR REPLACE FUNCTION hexdb._listed(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF array_ndims(ids) > 1 THEN
        ids := ARRAY(SELECT unnest(ids));
    END IF;
    RETURN (array_remove(ids, NULL))[:];
END $$;

-- The cheapest path, or no row. A target in a lake would cost a search of the whole ocean, so
-- before a long search, a short one backward looks for that. An index knows the lakes, but not
-- those that later marks have made.
CREATE OR REPLACE FUNCTION hexdb._path(g hexdb._graph, from_cell bigint, to_cell bigint)
RETURNS TABLE (
    cell bigint, cost double precision, source bigint, previous bigint, length_m double precision,
    cells bigint[], edges bigint[], costs double precision[], agg_costs double precision[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    few CONSTANT integer := 400;
    steered CONSTANT hexdb._graph := hexdb._steered(g, from_cell, to_cell);
    tries integer[] := ARRAY[few, NULL];
    max_cells integer;
BEGIN
    IF (steered.guide).landmarks = '{}' THEN
        tries := '{1}';  -- only to check the cells, which may be the same
    ELSIF (steered.guide).landmarks IS NOT NULL AND NOT g.has_marks THEN
        tries := '{NULL}';
    END IF;
    FOREACH max_cells IN ARRAY tries LOOP
        RETURN QUERY
        SELECT * FROM hexdb._search(steered, ARRAY[from_cell], ARRAY[to_cell], NULL, max_cells);
        EXIT WHEN FOUND OR max_cells IS DISTINCT FROM few;
        EXIT WHEN (SELECT count(*) < few AND NOT bool_or(s.cell = from_cell)
                   FROM hexdb._search(g, ARRAY[to_cell], NULL, NULL, few, true) s);
    END LOOP;
END $$;
