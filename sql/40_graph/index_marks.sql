-- The marks that a profile's index allows for, and noticing those that could undercut it.
--
-- No step may cost a search less than it cost the index. So an index counts every mark that could
-- make a step cheaper, in whatever scenario. Of the others it counts only the permanent ones that
-- were there when it was defined. A trigger notes a new mark of the first sort, or the loss of one
-- of the second, in the writer's own transaction: whoever sees the change sees the note.

COMMENT ON TABLE hexdb.profile_indexes IS
'The profiles that have an index. Change them with index_profile and drop_profile_index.';
COMMENT ON COLUMN hexdb.profile_indexes.id IS 'Internal: the key of its other rows.';
COMMENT ON COLUMN hexdb.profile_indexes.map IS 'The name of the map.';
COMMENT ON COLUMN hexdb.profile_indexes.profile IS 'The name of the profile.';
COMMENT ON COLUMN hexdb.profile_indexes.landmarks IS 'How many landmarks each component has.';
COMMENT ON COLUMN hexdb.profile_indexes.last_mark IS 'Internal: the last mark when it was defined.';
COMMENT ON COLUMN hexdb.profile_indexes.quantum IS
'Internal: the cost that its distances are counted in. NULL if they could not be computed.';
COMMENT ON COLUMN hexdb.profile_indexes.is_symmetric IS
'Whether every step costs the same both ways, which halves the index.';
COMMENT ON COLUMN hexdb.profile_indexes.checksum IS 'Internal: of its distances.';
COMMENT ON TABLE hexdb.landmark_blocks IS 'Internal: each cell''s distances to the landmarks.';
COMMENT ON TABLE hexdb.index_undercuts IS
'Internal: an index with a row here does not steer the searches of that scenario.';

CREATE OR REPLACE FUNCTION hexdb._may_cheapen(kind text, value float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT kind = 'door' OR kind = 'factor' AND value < 1
$$;

CREATE OR REPLACE FUNCTION hexdb._is_obstacle(m hexdb.marks) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT m.scenario IS NULL AND m.kind = ANY (hexdb._routing_kinds())
        AND NOT hexdb._may_cheapen(m.kind, m.value)
$$;

-- What stands in for a block's effects while an index is made.
CREATE OR REPLACE FUNCTION hexdb._indexed_effects(g hexdb._graph, block bigint)
RETURNS TABLE (
    part bigint, factor float8, wall bigint, door bigint, closed_sides bigint,
    is_closed_from_a boolean, is_closed_from_b boolean
) LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT m.part, CASE m.kind WHEN 'factor' THEN m.value ELSE 1 END,
           CASE m.kind WHEN 'wall' THEN m.id END, CASE m.kind WHEN 'door' THEN m.id END,
           CASE m.kind WHEN 'blocked' THEN m.id END,
           m.kind = 'one_way' AND m.value < 0, m.kind = 'one_way' AND m.value > 0
    FROM marks m
    WHERE m.map = g.map AND m.part >= _block_start(block) AND m.part < _block_start(block + 1)
      AND coalesce(m.profile, g.profile) = g.profile
      AND (_may_cheapen(m.kind, m.value) OR _is_obstacle(m) AND m.id <= g.last_mark)
$$;

-- A profile's index, if it has one that is right for a search in some scenarios.
CREATE OR REPLACE FUNCTION hexdb._usable_index(map text, profile text, scenarios text[])
RETURNS SETOF hexdb.profile_indexes LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM hexdb.profile_indexes i
    WHERE (i.map, i.profile) = ($1, $2) AND i.quantum IS NOT NULL AND NOT EXISTS (
        SELECT FROM hexdb.index_undercuts u
        WHERE u.index = i.id AND u.scenario = ANY (scenarios || ''::text))
$$;

-- A note names the mark whose removal would settle it, or 0 if none would.
CREATE OR REPLACE FUNCTION hexdb._note_undercuts(removed hexdb.marks[], added hexdb.marks[])
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    gone marks[];
    come marks[];
BEGIN
    WITH change AS (  -- in which a new label is none
        SELECT ROW(id, map, part, kind, value, profile, scenario, NULL)::marks AS m,
               sum(sign) AS sign
        FROM (SELECT *, -1 AS sign FROM unnest(removed) UNION ALL SELECT *, 1 FROM unnest(added)) m
        WHERE _may_cheapen(kind, value) OR removed <> '{}'
        GROUP BY id, map, part, kind, value, profile, scenario
    )
    SELECT array_agg(m) FILTER (WHERE sign < 0),
           array_agg(m) FILTER (WHERE sign > 0 AND _may_cheapen((m).kind, (m).value))
    INTO gone, come FROM change;
    IF gone IS NULL AND come IS NULL THEN
        RETURN;
    END IF;

    -- So as not to miss an index that is being defined. An INSERT has had its turn already.
    PERFORM _lock_map(m.map, 'edit')
    FROM (SELECT map FROM unnest(gone) m WHERE _is_obstacle(m)
          UNION SELECT map FROM unnest(come) WHERE removed <> '{}' ORDER BY 1) m;

    DELETE FROM index_undercuts u USING unnest(gone) m JOIN profile_indexes i USING (map)
    WHERE (u.index, u.scenario, u.mark) = (i.id, coalesce(m.scenario, ''), nullif(m.id, 0));
    INSERT INTO index_undercuts (index, scenario, mark)
    SELECT i.id, coalesce(m.scenario, ''), m.id FROM unnest(come) m
    JOIN profile_indexes i ON i.map = m.map AND i.profile = coalesce(m.profile, i.profile)
    UNION
    SELECT i.id, '', 0 FROM unnest(gone) m
    JOIN profile_indexes i ON i.map = m.map AND i.profile = coalesce(m.profile, i.profile)
    WHERE _is_obstacle(m) AND m.id <= i.last_mark
    ON CONFLICT DO NOTHING;
END $$;

-- When it is not known which marks have changed, on one map or, with NULL, on all.
CREATE OR REPLACE FUNCTION hexdb._undercut_indexes(map text) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO hexdb.index_undercuts (index, scenario, mark)
    SELECT i.id, '', 0 FROM hexdb.profile_indexes i WHERE i.map = coalesce($1, i.map)
    ON CONFLICT DO NOTHING
$$;

CREATE OR REPLACE FUNCTION hexdb._index_checksum(index bigint) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.bit_xor(
        pg_catalog.hash_array_extended(b.distances, 256 * b.block + b.landmark))
    FROM hexdb.landmark_blocks b WHERE b.index = $1
$$;

-- For `hexdb check`.
CREATE OR REPLACE FUNCTION hexdb._check_indexes(map text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT format('The index of profile %L is damaged. Run ''hexdb profiles index %s %1$s''.',
                  i.profile, i.map)
    FROM profile_indexes i
    WHERE i.map = $1 AND i.checksum IS DISTINCT FROM _index_checksum(i.id) ORDER BY i.profile
$$;
