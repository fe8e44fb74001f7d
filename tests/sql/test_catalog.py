"""Rules that hold for every function, checked in the catalog."""

import psycopg
import pytest

import hexdb
from scripts import catalog
from tests.databases import as_superuser, query, scratch_database

FUNCTIONS = """
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE pronamespace = 'hexdb'::regnamespace
"""


def functions_where(sql, condition):
    return " ".join(name for (name,) in sql(f"SELECT proname {FUNCTIONS} AND {condition}"))


def test_every_public_object_has_a_comment(url):
    public = catalog.functions(url) + catalog.relations(url)
    public += [
        column for table in catalog.relations(url) if table.is_table for column in table.columns
    ]
    assert [each.name for each in public if not each.comment] == []


def test_functions_that_only_read_are_parallel_safe(sql):
    assert functions_where(sql, "provolatile <> 'v' AND proparallel <> 's'") == ""


def test_no_strict_function_has_a_default_of_null(sql):
    """It would answer NULL to every call that leaves the argument out."""
    assert functions_where(sql, "proisstrict AND pg_get_expr(proargdefaults, 0) ~ 'NULL'") == ""


def test_only_triggers_run_with_their_owners_rights(sql):
    assert functions_where(sql, "prosecdef AND prorettype <> 'trigger'::regtype") == ""


def test_plpgsql_functions_fix_their_search_path(sql):
    unfixed = "lanname = 'plpgsql' AND coalesce(proconfig::text, '') !~ 'search_path='"
    assert functions_where(sql, unfixed) == ""


def test_sql_functions_compile_under_an_empty_search_path(url):
    faults = []
    with psycopg.connect(url) as connection, connection.transaction(force_rollback=True):
        connection.execute("SET LOCAL search_path = ''")
        found = connection.execute(f"SELECT proname, p.oid {FUNCTIONS} AND lanname = 'sql'")
        for name, oid in found.fetchall():
            try:
                with connection.transaction():
                    (source,) = connection.execute(
                        "SELECT pg_get_functiondef(%s)", [oid]
                    ).fetchone()
                    connection.execute(source)
            except psycopg.Error as error:
                faults.append(f"{name}: {error.diag.message_primary}")
    assert faults == []


def test_plpgsql_check_finds_nothing(sql):
    if not sql("SELECT FROM pg_available_extensions WHERE name = 'plpgsql_check'"):
        pytest.skip("plpgsql_check is not installed on this server")
    with scratch_database() as url, hexdb.connect(url) as db:
        db.load("globe", hexdb.Grid(frequency=1))  # some triggers come with a map
        query(as_superuser(url), "CREATE EXTENSION plpgsql_check SCHEMA public")
        faults = query(
            as_superuser(url),
            f"""
            SELECT DISTINCT format('%s, line %s: %s %s', p.proname, lineno, message, detail)
            FROM (SELECT p.oid, proname, prorettype {FUNCTIONS} AND lanname = 'plpgsql') p
            LEFT JOIN pg_trigger t ON tgfoid = p.oid,
            LATERAL public.plpgsql_check_function_tb(
                p.oid, coalesce(tgrelid, 0), fatal_errors => false, extra_warnings => false,
                oldtable => tgoldtable, newtable => tgnewtable)
            WHERE (prorettype <> 'trigger'::regtype OR tgrelid IS NOT NULL)
              -- The checker takes a quoted constant, such as 'Infinity' or '{{}}', for text.
              AND (statement IN ('statement block', 'RETURN')
                   AND detail ~ '^cast "text" value') IS NOT TRUE
            ORDER BY 1
            """,
        )
    if faults:
        pytest.fail("\n".join(fault for (fault,) in faults))
