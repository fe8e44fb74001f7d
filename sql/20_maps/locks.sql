-- How the writers of a map take turns. A map has three advisory locks, which no reader takes.
--
--   purpose   for                                  turn     edits    costs
--   edit      your own SQL on parts and values     shared   shared
--   mark      marks and roads                      shared            shared
--   refresh   computing costs                      shared            alone
--   change    ingests and layers                   alone
--   define    profiles, loads and drops            alone    alone
--
-- An edit is noticed by a trigger, when it already holds rows that the turn's holder may need. So
-- it takes the turn only if that is free, and so do the marks and refreshes that follow it. `edits`
-- keeps it from missing a profile that is being made.

-- Call this first in whatever changes a map. The locks last until the transaction ends.
CREATE OR REPLACE FUNCTION hexdb._lock_map(map text, purpose text DEFAULT 'change') RETURNS void
LANGUAGE plpgsql STRICT SET search_path FROM CURRENT AS $$
DECLARE
    own_timeout CONSTANT text := current_setting('lock_timeout');
    other CONSTANT text := CASE WHEN purpose IN ('edit', 'define') THEN 'edits' ELSE 'costs' END;
    shares_turn CONSTANT boolean := purpose IN ('edit', 'mark', 'refresh');
    shares_other CONSTANT boolean := purpose IN ('edit', 'mark');
BEGIN
    IF purpose = 'change' THEN
        PERFORM hexdb._await_lock(map, 'turn', shares_turn);
        RETURN;
    END IF;
    -- Wait for either lock without the other, since its holder may go on to ask for that.
    LOOP
        BEGIN
            IF hexdb._try_lock(map, 'turn', shares_turn) THEN
                NULL;
            ELSIF NOT shares_turn OR purpose <> 'edit'
                AND pg_backend_pid() NOT IN (SELECT pid FROM hexdb._holders(map, 'edits'))
            THEN
                PERFORM hexdb._await_lock(map, 'turn', shares_turn);
            END IF;
            EXIT WHEN hexdb._try_lock(map, other, shares_other);
            RAISE SQLSTATE 'HX001';
        EXCEPTION WHEN SQLSTATE 'HX001' THEN
            NULL;  -- undoing a block frees its locks
        END;
        BEGIN
            PERFORM hexdb._await_lock(map, other, shares_other);
            EXIT WHEN hexdb._try_lock(map, 'turn', shares_turn);
            RAISE SQLSTATE 'HX001';
        EXCEPTION WHEN SQLSTATE 'HX001' THEN
            NULL;
        END;
    END LOOP;

    -- A snapshot from before a new profile cannot see it. These make its edits fail to serialize.
    IF purpose = 'define' THEN
        PERFORM set_config('lock_timeout', extract(epoch FROM hexdb._patience()) || 's', true);
        PERFORM FROM hexdb.maps m WHERE m.name = map FOR UPDATE;
        PERFORM set_config('lock_timeout', own_timeout, true);
        PERFORM hexdb._touch_map(map);
    ELSIF purpose = 'edit' AND hexdb._keeps_snapshot() THEN
        PERFORM FROM hexdb.maps m WHERE m.name = map FOR KEY SHARE;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION hexdb._keeps_snapshot() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
$$;

-- Of two transactions that do this, the later fails if its snapshot does not show the earlier.
CREATE OR REPLACE FUNCTION hexdb._touch_map(map text) RETURNS void
LANGUAGE sql AS $$
    UPDATE hexdb.maps m SET loaded_at = m.loaded_at WHERE m.name = map
$$;

CREATE OR REPLACE FUNCTION hexdb._lock_class(lock text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT pg_catalog.hashtext('hexdb ' || lock)
$$;

CREATE OR REPLACE FUNCTION hexdb._try_lock(map text, lock text, is_shared boolean) RETURNS boolean
LANGUAGE sql AS $$
    SELECT CASE WHEN is_shared
        THEN pg_catalog.pg_try_advisory_xact_lock_shared(hexdb._lock_class(lock), pg_catalog.hashtext(map))
        ELSE pg_catalog.pg_try_advisory_xact_lock(hexdb._lock_class(lock), pg_catalog.hashtext(map)) END
$$;

CREATE OR REPLACE FUNCTION hexdb._holders(map text, lock text)
RETURNS TABLE (pid integer, shares boolean)
LANGUAGE sql SET search_path FROM CURRENT AS $$
    SELECT l.pid, l.mode = 'ShareLock' FROM pg_locks l JOIN pg_database d ON d.oid = l.database
    WHERE d.datname = current_database() AND l.locktype = 'advisory' AND l.granted
      AND (l.classid, l.objid) = (hexdb._lock_class(lock)::oid, hashtext(map)::oid)
$$;

-- How long a writer waits: the session's lock_timeout, or else a minute.
CREATE OR REPLACE FUNCTION hexdb._patience() RETURNS interval
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(nullif(pg_catalog.current_setting('lock_timeout'), '0'), '1min')::interval
$$;

CREATE OR REPLACE FUNCTION hexdb._give_up(map text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'An open transaction keeps the map % busy.', quote_literal(map) USING
        ERRCODE = 'lock_not_available',
        HINT = 'Nothing was changed. End that transaction, which may be your own, and try again.';
END $$;

-- With no lock_timeout, this waits as long as the holders are at work, but not for an idle one.
-- Others queue behind a wait to be alone, so that pauses, once a deadlock would have been found.
CREATE OR REPLACE FUNCTION hexdb._await_lock(map text, lock text, is_shared boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    own_timeout CONSTANT text := current_setting('lock_timeout');
    patience CONSTANT interval := hexdb._patience();
    deadline CONSTANT timestamptz := clock_timestamp() + patience;
    one_wait CONSTANT interval := CASE WHEN is_shared THEN patience
        ELSE least(patience, 2 * current_setting('deadlock_timeout')::interval) END;
BEGIN
    LOOP
        BEGIN
            PERFORM set_config('lock_timeout', extract(epoch FROM one_wait) || 's', true);
            IF is_shared THEN
                PERFORM pg_advisory_xact_lock_shared(hexdb._lock_class(lock), hashtext(map));
            ELSE
                PERFORM pg_advisory_xact_lock(hexdb._lock_class(lock), hashtext(map));
            END IF;
            PERFORM set_config('lock_timeout', own_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_stat_clear_snapshot();
        END;
        IF clock_timestamp() >= deadline AND (own_timeout <> '0' OR EXISTS (
            SELECT FROM hexdb._holders(map, lock) holder JOIN pg_stat_activity a USING (pid)
            WHERE NOT (holder.shares AND is_shared)
              AND a.state <> 'active' AND a.state_change < clock_timestamp() - patience / 2))
        THEN
            PERFORM hexdb._give_up(map);
        END IF;
    END LOOP;
END $$;

-- Run a statement that locks a map's views. New readers queue behind it while it waits for the
-- present ones, so it waits only a moment at a time.
CREATE OR REPLACE FUNCTION hexdb._alter_views(map text, statement text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    own_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + hexdb._patience();
    views CONSTANT oid[] :=
        ARRAY(SELECT hexdb._view(map, kind) FROM unnest('{cell, edge, corner}'::text[]) kind);
BEGIN
    LOOP
        BEGIN
            PERFORM set_config('lock_timeout', '200ms', true);
            EXECUTE statement USING map;
            PERFORM set_config('lock_timeout', own_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_sleep(0.2);
        END;
        -- A reader that has gone on to write, and waits for this transaction, will never end.
        IF clock_timestamp() >= deadline OR EXISTS (
            SELECT FROM pg_locks l
            WHERE l.relation = ANY (views) AND pg_backend_pid() = ANY (pg_blocking_pids(l.pid)))
        THEN
            PERFORM hexdb._give_up(map);
        END IF;
    END LOOP;
END $$;
