-- Tools for one installation, in a schema that is dropped at its end.
--
-- PostgreSQL cannot change a function's arguments or result in place. So before an upgrade runs
-- sql/, it declares each function of sql/ in this schema, with no body, and renames to _name_v1
-- every installed one that does not match. Afterward those are dropped. One that has gained
-- optional arguments passes its grants on, and stays if a user's view or index depends on it: its
-- body then calls the new function.
CREATE SCHEMA _hexdb_install;

CREATE TABLE _hexdb_install.renamed (function oid);

CREATE FUNCTION _hexdb_install.grant_all(privileges aclitem[], object text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    given record;
BEGIN
    FOR given IN SELECT * FROM aclexplode(privileges) LOOP
        EXECUTE format(
            'GRANT %s ON %s TO %s %s', given.privilege_type, object,
            CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END,
            CASE WHEN given.is_grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
END $$;

-- For revisions: whoever may do something to one table may do the same to a new one.
CREATE FUNCTION _hexdb_install.copy_grants(source regclass, target regclass) RETURNS void
LANGUAGE sql AS $$
    SELECT _hexdb_install.grant_all(coalesce(relacl, acldefault('r', relowner)), 'TABLE ' || target)
    FROM pg_class WHERE oid = source
$$;

-- hexdb's own functions, installed or declared. `renamed_from` is NULL unless it was renamed.
CREATE VIEW _hexdb_install.functions AS
SELECT p.oid, pronamespace = 'hexdb'::regnamespace AS is_installed, proname AS name,
    substring(proname FROM '^_(.*)_v\d+$') AS renamed_from,
    pg_get_function_identity_arguments(p.oid) AS arguments, pg_get_function_result(p.oid) AS result,
    pronargs AS argument_count, pronargs - pronargdefaults AS required_count,
    coalesce(proacl, acldefault('f', proowner)) AS privileges
FROM pg_proc p
WHERE pronamespace IN ('hexdb'::regnamespace, '_hexdb_install'::regnamespace) AND prokind = 'f'
    AND proname <> '_release'
    AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'));

CREATE FUNCTION _hexdb_install.rename_outdated_functions() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    old record;
BEGIN
    FOR old IN
        WITH functions AS MATERIALIZED (TABLE _hexdb_install.functions)
        SELECT f.oid, f.name
        FROM functions f LEFT JOIN functions new ON NOT new.is_installed AND new.name = f.name
        WHERE f.is_installed AND f.renamed_from IS NULL
            AND (f.name ~ '^_' OR new.oid IS NOT NULL)  -- any other is a user's own
        GROUP BY f.oid, f.name
        HAVING bool_or((new.arguments, new.result) = (f.arguments, f.result)
                       AND new.required_count <= f.required_count) IS NOT TRUE
    LOOP
        EXECUTE format('ALTER FUNCTION %s RENAME TO %I', old.oid::regprocedure, (
            SELECT format('_%s_v%s', old.name, coalesce(max(substring(name FROM '\d+$')::int), 0) + 1)
            FROM _hexdb_install.functions WHERE renamed_from = old.name));
        INSERT INTO _hexdb_install.renamed VALUES (old.oid);
    END LOOP;
END $$;

CREATE FUNCTION _hexdb_install.forward(old oid, name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (
        SELECT format(
            'CREATE OR REPLACE FUNCTION hexdb.%I(%s) RETURNS %s LANGUAGE sql %s PARALLEL %s AS %L',
            proname, pg_get_function_arguments(old), pg_get_function_result(old),
            CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END,
            CASE proparallel WHEN 's' THEN 'SAFE' ELSE 'UNSAFE' END,
            format('SELECT %shexdb.%I(%s)', CASE WHEN proretset THEN '* FROM ' END, name,
                   (SELECT string_agg('$' || n, ', ') FROM generate_series(1, pronargs) n)))
        FROM pg_proc WHERE oid = old);
END $$;

CREATE FUNCTION _hexdb_install.drop_outdated_functions() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    old record;
BEGIN
    FOR old IN
        WITH functions AS MATERIALIZED (TABLE _hexdb_install.functions)
        SELECT f.*, new.oid::regprocedure AS successor
        FROM functions f LEFT JOIN functions new
            ON new.is_installed AND (new.name, new.result) = (f.renamed_from, f.result)
            AND (f.arguments = '' OR starts_with(new.arguments || ',', f.arguments || ','))
            AND new.required_count <= f.argument_count
        WHERE f.is_installed AND f.renamed_from IS NOT NULL
    LOOP
        IF old.successor IS NOT NULL AND old.oid IN (TABLE _hexdb_install.renamed) THEN
            EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', old.successor);
            PERFORM _hexdb_install.grant_all(old.privileges, 'FUNCTION ' || old.successor);
        END IF;
        BEGIN
            EXECUTE format('DROP FUNCTION %s', old.oid::regprocedure);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            IF old.successor IS NULL THEN
                RAISE;
            END IF;
            PERFORM _hexdb_install.forward(old.oid, old.renamed_from);
        END;
    END LOOP;
END $$;
