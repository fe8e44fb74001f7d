-- The nodes of the PL/pgSQL search over the ground, and the links between them.
--
-- Each block that is read gets the next slot in four arrays: its ID, its first node, its priced
-- steps and its waypoints. Nodes are numbered from 1: a block's centers, then its waypoints.
-- The arrays are passed whole, since PL/pgSQL copies a row argument but not an array.

-- The node of a center, whose key is its cell, or of a waypoint. NULL if none such has been read.
CREATE OR REPLACE FUNCTION hexdb._node_at(
    block_ids bigint[], firsts integer[], blocks hexdb._ground_block[], stops hexdb._waypoints[],
    cell bigint, key bigint
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := array_position(block_ids, _block_of(cell));
    size CONSTANT integer := (blocks[slot]).size;
    index integer;
BEGIN
    IF key > 0 THEN
        RETURN firsts[slot] - 1 + CASE size WHEN _block_cells() THEN _index_in_block(cell) + 1
                                            ELSE array_position((blocks[slot]).ids[:size], cell) END;
    END IF;
    index := width_bucket(key, (stops[slot]).keys);
    RETURN CASE WHEN (stops[slot]).keys[index] = key THEN firsts[slot] - 1 + size + index END;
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
    cell bigint;
BEGIN
    IF waypoint <= 0 THEN
        cell := (blocks[slot]).ids[row_no];
        RETURN ROW(slot, row_no, NULL, cell, cell, _xyz((blocks[slot]).xyz, row_no))::_location;
    END IF;
    cell := (stops[slot]).cells[waypoint];
    RETURN ROW(slot, array_position((blocks[slot]).ids, cell), waypoint, cell,
               (stops[slot]).keys[waypoint], _xyz((stops[slot]).xyz, waypoint))::_location;
END $$;

-- The centers round a node: those across its cell's six sides, then its cell's own. One is NULL if
-- there is none, or its block has not been read.
CREATE OR REPLACE FUNCTION hexdb._ring_of(
    block_ids bigint[], firsts integer[], blocks hexdb._ground_block[], here hexdb._location
) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := here.slot;
    ring integer[] := ARRAY[NULL, NULL, NULL, NULL, NULL, NULL, firsts[slot] - 1 + here.row_no];
    far_row integer;
    cell bigint;
BEGIN
    FOR side IN 1 .. 6 LOOP
        far_row := (blocks[slot]).neighbors[6 * here.row_no - 6 + side];
        IF far_row > (blocks[slot]).size THEN
            cell := (blocks[slot]).ids[far_row];
            ring[side] := _node_at(block_ids, firsts, blocks, NULL, cell, cell);
        ELSIF far_row > 0 THEN
            ring[side] := firsts[slot] - 1 + far_row;
        END IF;
    END LOOP;
    RETURN ring;
END $$;

-- The subscripts of the pieces that leave a node.
CREATE OR REPLACE FUNCTION hexdb._pieces_from(stops hexdb._waypoints[], here hexdb._location)
RETURNS integer[] LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN here.waypoint IS NULL THEN '{}'
        ELSE coalesce(pg_catalog.array_positions((stops[here.slot]).tails, here.waypoint), '{}') END
$$;

-- The cells in other blocks that a node may lead to.
CREATE OR REPLACE FUNCTION hexdb._cells_ahead(
    blocks hexdb._ground_block[], stops hexdb._waypoints[], here hexdb._location
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := here.slot;
    cells bigint[] := '{}';
    piece integer;
BEGIN
    FOR step IN 6 * here.row_no - 5 .. 6 * here.row_no LOOP
        CONTINUE WHEN (blocks[slot]).neighbors[step] <= (blocks[slot]).size
            OR (blocks[slot]).out_rates[step] = 'Infinity';
        cells := cells || (blocks[slot]).ids[(blocks[slot]).neighbors[step]];
    END LOOP;
    FOREACH piece IN ARRAY _pieces_from(stops, here) LOOP
        cells := cells || (stops[slot]).head_cells[piece];
    END LOOP;
    RETURN cells;
END $$;

-- The waypoints that a center is linked to, given its ring.
CREATE OR REPLACE FUNCTION hexdb._waypoints_round(
    firsts integer[], blocks hexdb._ground_block[], stops hexdb._waypoints[],
    cell bigint, ring integer[]
) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    node integer;
    far _location;
    side integer;
    index integer;
    nodes integer[] := '{}';
BEGIN
    FOREACH node IN ARRAY ring LOOP
        CONTINUE WHEN (stops[width_bucket(node, firsts)]).keys IS NULL;
        far := _locate_node(firsts, blocks, stops, node);
        side := coalesce(_step_toward(blocks, far.slot, far.row_no, cell) - 6 * far.row_no + 5, 6);
        FOREACH index IN ARRAY array_positions((stops[far.slot]).cells, far.cell) LOOP
            CONTINUE WHEN (stops[far.slot]).entries[index] >> side & 1 = 0;
            nodes := nodes || (firsts[far.slot] - 1 + (blocks[far.slot]).size + index);
        END LOOP;
    END LOOP;
    RETURN nodes;
END $$;

-- The links from a node to others that cost more than it so far. Each is four numbers: the node
-- reached, the cost, the length, and the subscript of the piece followed, if any.
CREATE OR REPLACE FUNCTION hexdb._links_from(
    g hexdb._graph, block_ids bigint[], firsts integer[], blocks hexdb._ground_block[],
    stops hexdb._waypoints[], here hexdb._location, ring integer[], best float8[], spent float8
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slot CONSTANT integer := here.slot;
    heads integer[] := '{}';
    pieces integer[];
    piece integer;
    far _location;
    length_m float8;
    links float8[] := '{}';
BEGIN
    IF here.waypoint IS NULL THEN
        heads := _waypoints_round(firsts, blocks, stops, here.cell, ring);
    ELSE
        FOR side IN 0 .. 6 LOOP
            CONTINUE WHEN (stops[slot]).exits[here.waypoint] >> side & 1 = 0;
            heads := heads || ring[side + 1];
        END LOOP;
    END IF;
    FOREACH piece IN ARRAY _pieces_from(stops, here) LOOP
        heads := heads || _node_at(block_ids, firsts, blocks, stops,
                                   (stops[slot]).head_cells[piece], (stops[slot]).heads[piece]);
        pieces[cardinality(heads)] := piece;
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
