-- Runs first in the installing transaction: takes turns with other installers, makes sure of
-- PostGIS, and sets the search path that functions keep with SET search_path FROM CURRENT.
SET LOCAL client_min_messages = warning;
SET LOCAL check_function_bodies = off;

DO $$
DECLARE
    postgis record;
BEGIN
    IF current_setting('server_version_num')::integer < 150000 THEN
        RAISE 'hexdb needs PostgreSQL 15 or later, and this is %.', current_setting('server_version')
            USING HINT = 'Upgrade the server, or give no URL to use the embedded one.';
    END IF;
    PERFORM pg_advisory_xact_lock(hashtextextended('hexdb init', 0));

    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'postgis') THEN
        IF NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'postgis') THEN
            RAISE 'This server has no PostGIS.' USING HINT =
                'Install PostGIS 3.3 or later on it, or give no URL to use the embedded server.';
        END IF;
        BEGIN
            EXECUTE format('CREATE EXTENSION postgis SCHEMA %I',
                           coalesce(nullif(current_schema(), 'hexdb'), 'public'));
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE 'The database "%" lacks PostGIS, and the role "%" may not add it.',
                current_database(), current_user USING ERRCODE = 'insufficient_privilege',
                HINT = 'Have an administrator run CREATE EXTENSION postgis in it, and try again.';
        END;
    END IF;

    SELECT extversion AS version, extnamespace AS schema INTO postgis
    FROM pg_extension WHERE extname = 'postgis';
    IF string_to_array(substring(postgis.version FROM '^\d+\.\d+'), '.')::integer[] < '{3,3}' THEN
        RAISE 'hexdb needs PostGIS 3.3 or later, and this is %.', postgis.version
            USING HINT = 'Install a later one, and run SELECT postgis_extensions_upgrade().';
    END IF;
    IF NOT has_schema_privilege(postgis.schema, 'USAGE') THEN
        RAISE 'The role "%" may not use PostGIS''s schema.', current_user
            USING ERRCODE = 'insufficient_privilege', HINT = format(
                'Have an administrator run GRANT USAGE ON SCHEMA %s TO %I.',
                postgis.schema::regnamespace, current_user);
    END IF;

    CREATE SCHEMA IF NOT EXISTS hexdb;
    PERFORM set_config('search_path', format('hexdb, %s, pg_temp', postgis.schema::regnamespace), true);
END $$;
