-- The coast inside a cell, for searches over the ground by a profile that keeps to water or to land:
-- its medium. hexdb/terrain/coasts makes all of this at a load.
--
-- A cell is coastal if it has both. Its row in coast_cells holds its mask, as runs of samples:
--
--   frame                where the samples lie: see masks.sql
--   rows, starts, ends   for each run, in reading order. A sample is the unit, and `ends` are exclusive.
--   patches              the run's patch, named by the run at its hub: negative for land, 0 for no data
--   parents              the next run on the way to that hub; 0 for the hub's own
--   center_run           the run that holds the cell's center, which is then its patch's hub. Any
--                        other hub is the middle of its run.
--   near_patches, far_cells, far_patches
--                        which patches touch one of another cell; 0 if that is not coastal
--
-- A block that has a coastal cell, or is beside one, has a row in coast_blocks for each medium:
--
--   shores               bits for each cell, which the functions below read
--   narrows              the steps that the lattice closes, though lesser patches touch across them,
--   narrow_edges         with their edges, and their costs for `ship` or `walk`. Any other profile
--   narrow_costs         has its costs for them in cost_blocks, after those of the block's steps.
--   keys … head_cells    waypoints, as waypoints.sql describes them, whose links keep to the medium

COMMENT ON TABLE hexdb.coast_cells IS 'Internal: the land and water in each cell that has both.';
COMMENT ON TABLE hexdb.coast_blocks IS 'Internal: the ways through those cells, packed for searches.';

-- The sides, from bit 0, whose neighbors are coastal. Bit 6 is for the cell itself.
CREATE OR REPLACE FUNCTION hexdb._coastal_bits(shore integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT coalesce(shore & 127, 0) $$;

CREATE OR REPLACE FUNCTION hexdb._is_coastal(shore integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (shore & 64 <> 0) IS TRUE $$;

-- Whether a step leaves a coastal cell by a side that the medium does not reach across.
CREATE OR REPLACE FUNCTION hexdb._is_sealed(shores integer[], step integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (shores[(step + 5) / 6] & (64 | (256 << (step - 1) % 6)) = 64) IS TRUE
$$;

-- Whether the shore stands between a step's centers, so that only waypoints lead across its side.
CREATE OR REPLACE FUNCTION hexdb._is_hidden(shores integer[], step integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (shores[(step + 5) / 6] & (65536 << (step - 1) % 6) <> 0) IS TRUE
$$;

-- 'water' if no step is passable unless it is by_water, whatever else holds; 'land' likewise.
CREATE OR REPLACE FUNCTION hexdb._kept_medium(p hexdb.profiles) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    media text[];
    medium text;
    plan json;
BEGIN
    FOREACH medium IN ARRAY '{water, land}'::text[] LOOP
        CONTINUE WHEN 'edges.by_' || medium <> ALL (p.inputs);
        -- The planner folds such a condition to a constant.
        EXECUTE format(
            'EXPLAIN (FORMAT json) SELECT FROM (SELECT %s OFFSET 0) step WHERE %s',
            (SELECT string_agg(format('NULL::%s AS %I', c.type, c.alias || '.' || c.name), ', ')
             FROM _named_columns(p.passable_sql) JOIN _step_columns(p.map) c USING (alias, name)),
            replace(p.passable_sql, format('"edge.by_%s"', medium), 'false'))
        INTO plan;
        IF plan #>> '{0, Plan, One-Time Filter}' = 'false' THEN
            media := media || medium;
        END IF;
    END LOOP;
    RETURN CASE cardinality(media) WHEN 1 THEN media[1] END;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;  -- Computing its costs will say what is wrong.
END $$;

-- The medium whose coasts count for a profile. NULL if it has none, or the map has no coasts.
CREATE OR REPLACE FUNCTION hexdb._coast_of(p hexdb.profiles, build bigint) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT c.medium FROM coast_blocks c
            WHERE (c.build, c.medium) = (_coast_of.build, p.medium) LIMIT 1);
END $$;

-- A block as the ground sees it, given the costs that follow those of its steps.
CREATE OR REPLACE FUNCTION hexdb._with_coast(
    g hexdb._graph, block bigint, b hexdb._block, narrow_costs float8[]
) RETURNS hexdb._block
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    narrows smallint[];
    costs float8[] := b.costs;
BEGIN
    SELECT _unpacked(c.shores), _unpacked(c.narrows),
           CASE WHEN g.profile IN ('ship', 'walk') THEN _unpacked(c.narrow_costs) ELSE narrow_costs END
    INTO b.shores, narrows, narrow_costs
    FROM coast_blocks c WHERE (c.build, c.medium, c.block) = (g.build, g.coast, block);
    IF cardinality(b.shores) <> b.size OR NOT (0 < ALL (narrows) AND 6 * b.size >= ALL (narrows)) THEN
        PERFORM _refuse_block(g.map, block);
    END IF;
    FOR n IN 1 .. coalesce(cardinality(narrows), 0) LOOP
        costs[narrows[n]] := coalesce(narrow_costs[n], 'Infinity');
    END LOOP;
    b.costs := costs;
    RETURN b;
END $$;

-- A profile's costs as they are stored, given those that it would have if the narrows were open.
CREATE OR REPLACE FUNCTION hexdb._narrows_last(
    p hexdb.profiles, build bigint, block bigint, costs float8[]
) RETURNS float8[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    step smallint;
BEGIN
    FOR step IN
        SELECT unnest(c.narrows) FROM coast_blocks c
        WHERE (c.build, c.medium, c.block) = (build, p.medium, block)
    LOOP
        costs := costs || costs[step];
        costs[step] := 'Infinity';
    END LOOP;
    RETURN costs;
END $$;

-- The edges that a profile of a user's must price though the lattice closes them, in some blocks or,
-- if those are NULL, in all.
CREATE OR REPLACE FUNCTION hexdb._narrow_edges(p hexdb.profiles, build bigint, blocks bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
BEGIN
    RETURN ARRAY(
        SELECT unnest(c.narrow_edges) FROM coast_blocks c
        WHERE (c.build, c.medium) = (build, p.medium) AND NOT p.is_built_in
          AND (blocks IS NULL OR c.block = ANY (blocks)));
END $$;

-- A door leads from center to center whatever lies between, unless it only undoes a wall.
CREATE OR REPLACE FUNCTION hexdb._opened_shores(g hexdb._graph, b hexdb._block) RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    shores integer[] := b.shores;
    step integer;
BEGIN
    FOR step IN
        SELECT unnest(_steps_across(b.ids, b.edges, e.part))
        FROM _blocks_of(b.ids) block, LATERAL (SELECT * FROM _block_effects(g, block) OFFSET 0) e
        GROUP BY e.part HAVING max(e.door) IS NOT NULL AND max(e.wall) IS NULL
    LOOP
        shores[(step + 5) / 6] := shores[(step + 5) / 6] & ~(65536 << (step - 1) % 6);
    END LOOP;
    RETURN shores;
END $$;
