-- Travel through slices of time. sql/native/core/clock.c is the twin.
--
-- With a departure, a cost is a time. A move goes at the pace of the slice that holds, and stands
-- still while it is closed. So one that begins later never ends sooner, and the search stays exact.
--
-- The graph has each step's least cost in any slice, which says what is ever open. `slices` are
-- those from the departure on, and `slice_starts` when each begins, as a cost. A block is priced for
-- a slice only when the front gets there at that time. Such blocks are kept in `sliced`, beside their
-- keys.
--
-- A node is left with the slices of the next two steps or so. If a move is not done by the end of
-- those, the node is woken then, and looks twice as far. So a long wait reads no more than twice
-- the slices that the search lives to see.
--
-- A move's `costs` are subscripted by slice, and the last goes on for ever.

-- When so much of a move is done. One that ends as its slice does is not held up by rounding.
CREATE OR REPLACE FUNCTION hexdb._finish(starts float8[], costs float8[], since float8, share float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    last CONSTANT integer := array_upper(costs, 1);
BEGIN
    FOR number IN array_lower(costs, 1) .. last - 1 LOOP
        CONTINUE WHEN starts[number + 1] <= since OR share <= 0;
        IF since + share * costs[number] <= starts[number + 1] * (1 + 1e-9) THEN
            RETURN since + share * costs[number];
        END IF;
        share := share - (starts[number + 1] - since) / costs[number];
        since := starts[number + 1];
    END LOOP;
    RETURN CASE WHEN share > 0 THEN since + share * costs[last] ELSE since END;
END $$;

-- How much of a move is done between two times. NULL if it costs nothing.
CREATE OR REPLACE FUNCTION hexdb._progress(starts float8[], costs float8[], since float8, until float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    last CONSTANT integer := array_upper(costs, 1);
    finish float8;
    share float8 := 0;
BEGIN
    FOR number IN array_lower(costs, 1) .. last LOOP
        finish := least(CASE WHEN number < last THEN starts[number + 1] END, until);
        CONTINUE WHEN finish <= since;
        share := share + (finish - since) / nullif(costs[number], 0);
        since := finish;
    END LOOP;
    RETURN share;
END $$;

CREATE OR REPLACE FUNCTION hexdb._slice_key(slot integer, slice integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT slot::bigint << 32 | slice $$;

CREATE OR REPLACE FUNCTION hexdb._price_slice(g hexdb._graph, block_ids bigint[], key bigint)
RETURNS hexdb._ground_block LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT hexdb._price_block(hexdb._in_slice(g, key::bit(32)::integer), block_ids[key >> 32])
$$;

-- The keys that are missing for a node's block, and those of any offers, in a run of slices.
CREATE OR REPLACE FUNCTION hexdb._unpriced(
    sliced_keys bigint[], firsts integer[], slot integer, offers float8[], first integer, last integer
) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    slots integer[] := ARRAY[slot];
    missing bigint[] := '{}';
BEGIN
    FOR n IN 1 .. cardinality(offers) BY 4 LOOP
        slot := width_bucket(offers[n]::integer, firsts);
        IF offers[n + 1] < 'Infinity' AND slot <> ALL (slots) THEN
            slots := slots || slot;
        END IF;
    END LOOP;
    FOREACH slot IN ARRAY slots LOOP
        FOR number IN first .. last LOOP
            IF array_position(sliced_keys, _slice_key(slot, number)) IS NULL THEN
                missing := missing || _slice_key(slot, number);
            END IF;
        END LOOP;
    END LOOP;
    RETURN missing;
END $$;

-- The last slice to leave a node with, given any that it was left with before.
CREATE OR REPLACE FUNCTION hexdb._look_ahead(
    starts float8[], blocks hexdb._ground_block[], here hexdb._location, now float8, looked integer
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shortest CONSTANT float8 :=
        _least_of((blocks[here.slot]).outs[6 * here.row_no - 5 : 6 * here.row_no]);
BEGIN
    RETURN least(cardinality(starts), greatest(
        width_bucket(now + 2 * coalesce(nullif(shortest, 'Infinity'), 0), starts),
        2 * looked - width_bucket(now, starts) + 1));
END $$;

-- The offers from a node that is left at `now`, with the time that each takes as its cost. That is
-- infinite if it is not done by any horizon, and then it is unfinished if it may yet be of use.
CREATE OR REPLACE FUNCTION hexdb._timed_offers(
    g hexdb._graph, starts float8[], sliced hexdb._ground_block[], sliced_keys bigint[],
    firsts integer[], blocks hexdb._ground_block[], stops hexdb._waypoints[], here hexdb._location,
    best float8[], now float8, last integer, horizon float8,
    INOUT offers float8[], OUT is_unfinished boolean
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    far _location;
    step integer;
    spot integer;
    costs float8[];
    finish float8;
BEGIN
    is_unfinished := false;
    FOR n IN 1 .. cardinality(offers) BY 4 LOOP
        -- A road keeps its rate.
        CONTINUE WHEN offers[n + 1] >= closed OR offers[n + 2] = 0
            OR (stops[here.slot]).rates[offers[n + 3]] <> 'NaN';
        far := _locate_node(firsts, blocks, stops, offers[n]::integer);
        step := NULL;
        IF here.waypoint IS NULL AND far.waypoint IS NULL THEN
            step := _step_toward(blocks, here.slot, here.row_no, far.cell);
        ELSE  -- So does the way to a place on ground that never opens.
            CONTINUE WHEN _link_cost(g, blocks, here.slot, here.row_no, here.point,
                                     far.slot, far.row_no, far.point, false) = closed;
        END IF;
        costs := NULL;
        FOR number IN width_bucket(now, starts) .. last LOOP
            spot := array_position(sliced_keys, _slice_key(here.slot, number));
            costs[number] := least(closed, coalesce((sliced[spot]).outs[step], _link_cost(
                g, sliced, spot, here.row_no, here.point,
                array_position(sliced_keys, _slice_key(far.slot, number)), far.row_no, far.point,
                false)));
        END LOOP;
        finish := _finish(starts, costs, now, 1);
        IF finish > horizon * (1 + 1e-9) THEN
            is_unfinished := is_unfinished OR horizon < coalesce(best[offers[n]], closed);
            finish := closed;
        END IF;
        offers[n + 1] := finish - now;
    END LOOP;
END $$;

-- As _enter_between, for the triangle between two of a block's steps, whose far ends were reached at
-- `times`. It looks no further than the slice of `to_beat`.
--
-- Times are not interpolated, but the efforts that could be made in them at the triangle's rate. None
-- is made while any of its sides is closed, so a wait is paid in full at any angle.
CREATE OR REPLACE FUNCTION hexdb._enter_in_time(
    g hexdb._graph, starts float8[], sliced hexdb._ground_block[], sliced_keys bigint[],
    slot integer, step integer, next integer, times float8[], radii float8[], to_beat float8
) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    closed CONSTANT float8 := 'Infinity';
    since CONSTANT float8 := least(times[1], times[2]);
    spot integer;
    last integer;
    rates float8[];
    ins_a float8[];
    ins_b float8[];
    entry float8[];
BEGIN
    FOR number IN width_bucket(since, starts) .. width_bucket(to_beat, starts) LOOP
        spot := array_position(sliced_keys, _slice_key(slot, number));
        rates[number] := (sliced[spot]).triangle_rates[step];
        ins_a[number] := closed;
        ins_b[number] := closed;
        CONTINUE WHEN rates[number] = closed;
        ins_a[number] := (sliced[spot]).ins[step];
        ins_b[number] := (sliced[spot]).ins[next];
        last := number;
    END LOOP;
    IF last IS NULL OR 0 = ANY (rates) THEN
        RETURN NULL;
    END IF;
    FOR number IN last + 1 .. array_upper(rates, 1) LOOP
        rates[number] := rates[last];
        ins_a[number] := ins_a[last];
        ins_b[number] := ins_b[last];
    END LOOP;

    entry := _enter_between(
        g.is_walk, 1, (sliced[spot]).base_lengths[step],
        CASE WHEN g.is_plane THEN 'Infinity' ELSE g.scale_m END,
        ARRAY[_progress(starts, rates, since, _finish(starts, ins_a, times[1], 1)),
              _progress(starts, rates, since, _finish(starts, ins_b, times[2], 1))],
        ARRAY[(sliced[spot]).lengths[step], (sliced[spot]).lengths[next]],
        ARRAY[-(sliced[spot]).rises[step], -(sliced[spot]).rises[next]], radii);
    IF entry IS NULL THEN
        RETURN NULL;
    END IF;
    entry[1] := _finish(starts, rates, since, entry[1]);
    RETURN CASE WHEN entry[1] <= coalesce(starts[last + 1], closed) * (1 + 1e-9) THEN entry END;
END $$;

-- When the front first reached a center or any settled neighbor that may lead to it.
CREATE OR REPLACE FUNCTION hexdb._earliest_round(
    blocks hexdb._ground_block[], here hexdb._location, ring integer[], is_settled boolean[],
    best float8[]
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    earliest float8 := best[ring[7]];
BEGIN
    FOR side IN 1 .. 6 LOOP
        IF is_settled[ring[side]]
            AND (blocks[here.slot]).ins[6 * here.row_no - 6 + side] < 'Infinity'
        THEN
            earliest := least(earliest, best[ring[side]]);
        END IF;
    END LOOP;
    RETURN earliest;
END $$;
