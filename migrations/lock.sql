-- Take at the start every lock that an installation needs. Others queue behind a lock that is waited
-- for, so wait only a moment at a time. A new revision alters tables, and so keeps readers out too.
DO $$
DECLARE
    deadline CONSTANT timestamptz := clock_timestamp()
        + coalesce(nullif(current_setting('lock_timeout'), '0'), '30s')::interval;
    tables CONSTANT text := (
        SELECT string_agg('ONLY ' || oid::regclass, ', ' ORDER BY oid) FROM pg_class
        WHERE relnamespace = 'hexdb'::regnamespace AND relkind IN ('r', 'p') AND relname !~ '_\d+$'
          AND pg_has_role(relowner, 'USAGE'));
BEGIN
    WHILE tables IS NOT NULL LOOP
        BEGIN
            -- This one holds up nobody, and autovacuum makes way for it after a second.
            SET LOCAL lock_timeout = '3s';
            EXECUTE 'LOCK ' || tables || ' IN SHARE UPDATE EXCLUSIVE MODE';
            SET LOCAL lock_timeout = '200ms';
            EXECUTE 'LOCK ' || tables || ' IN {mode} MODE';
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.3);
        END;
        IF clock_timestamp() >= deadline THEN
            RAISE 'An open transaction keeps hexdb''s tables busy.' USING
                ERRCODE = 'lock_not_available',
                HINT = 'Nothing was changed. End that transaction, which may be your own, and try again.';
        END IF;
    END LOOP;
END $$;
