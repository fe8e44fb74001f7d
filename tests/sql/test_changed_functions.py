"""An upgrade in which functions gain arguments, change or go: see migrations/tools.sql."""

import subprocess

import pytest
from sqlalchemy import make_url

import hexdb
from hexdb.db import install
from tests.databases import other_role, program, query, scratch_database

FUNCTIONS = """
CREATE OR REPLACE FUNCTION hexdb.twice(n integer, plus integer DEFAULT 0{more}) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 2 * n + plus + {offset} $$;
COMMENT ON FUNCTION hexdb.twice IS 'Needs a name with no other overload.';
CREATE OR REPLACE FUNCTION hexdb.rows_of(n integer{more}) RETURNS SETOF hexdb.disk_cell
LANGUAGE sql STABLE AS $$ SELECT i, {offset} FROM generate_series(1, n) i $$;
CREATE OR REPLACE FUNCTION hexdb.row_of(n integer{more}) RETURNS hexdb.disk_cell
LANGUAGE sql STABLE STRICT AS $$ SELECT n, {offset} $$;
CREATE OR REPLACE FUNCTION hexdb.unused(n integer{more}) RETURNS void LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION hexdb._helper_{offset}() RETURNS void LANGUAGE sql AS '';
CREATE OR REPLACE FUNCTION hexdb._reshaped(OUT field_{offset} integer, OUT other integer)
LANGUAGE sql AS 'SELECT 1, 2';
"""
FIRST, SECOND, THIRD = (
    FUNCTIONS.format(
        more="".join(f", more_{n} text DEFAULT ''" for n in range(offset)), offset=offset
    )
    for offset in range(3)
)
USERS_OBJECTS = """
CREATE VIEW public.mine AS SELECT hexdb.twice(1) AS a, hexdb.twice(plus => 1, n => 2) AS b,
    hexdb.row_of(NULL)::text AS c, (hexdb.row_of(1)).steps AS d, r.* FROM hexdb.rows_of(1) r;
CREATE FUNCTION hexdb.users_own() RETURNS integer LANGUAGE sql AS 'SELECT 7';
REVOKE EXECUTE ON FUNCTION hexdb.twice, hexdb.unused FROM PUBLIC;
GRANT EXECUTE ON FUNCTION hexdb.twice TO {role};
GRANT USAGE ON SCHEMA hexdb TO {role};
GRANT SELECT ON public.mine TO {role};
"""
NAMES = """
SELECT string_agg(proname, ' ' ORDER BY proname) FROM pg_proc
WHERE pronamespace = 'hexdb'::regnamespace AND proname ~ 'twice|rows?_of|unused$|helper_|reshaped'
  AND proname !~ '^_check'
"""


def by_init(url):
    with hexdb.connect(url) as db:
        db.init()


def by_script(url):
    command = [program("psql"), "-Xq", "--set=ON_ERROR_STOP=1", url]
    script = install.script(since=install.this_release().revision)
    subprocess.run(command, input=script, text=True, check=True)


@pytest.mark.parametrize("upgrade", [by_init, by_script])
def test_views_and_grants_outlive_new_arguments(upgrade, monkeypatch):
    scripts = install._function_scripts()
    install.this_release()  # cached before the scripts change

    def release(functions):
        monkeypatch.setattr(install, "_function_scripts", lambda: [*scripts, functions])

    with scratch_database(managed=True) as url:
        release(FIRST)
        by_init(url)
        reader = other_role(url)
        query(url, USERS_OBJECTS.format(role=make_url(reader).username))
        for offset, functions in (1, SECOND), (2, THIRD):
            release(functions)
            upgrade(url)
            expected = [(2 + offset, 5 + offset, None, offset, 1, offset)]
            assert query(reader, "TABLE public.mine") == expected
            assert query(reader, "SELECT hexdb.twice(1), hexdb.twice('1', 1, more_0 => 'x')") == [
                (2 + offset, 3 + offset)
            ]
        allowed = "SELECT has_function_privilege('hexdb.unused'::regproc, 'EXECUTE')"
        assert query(reader, allowed) == [(False,)]
        assert query(url, "SELECT hexdb.users_own()") == [(7,)]
        assert query(url, NAMES) == [
            ("_helper_2 _reshaped _row_of_v1 _rows_of_v1 _twice_v1 row_of rows_of twice unused",)
        ]

        dump = subprocess.check_output([program("pg_dump"), "-Fc", url])
        with scratch_database(managed=False) as copy:
            command = [program("pg_restore"), "--exit-on-error", "--no-owner", "-d", copy]
            subprocess.run(command, input=dump, check=True)
            assert query(copy, "TABLE public.mine") == expected

        query(url, "DROP VIEW public.mine")
        upgrade(url)
        assert query(url, NAMES) == [("_helper_2 _reshaped row_of rows_of twice unused",)]


def test_a_revision_can_pass_grants_to_a_new_table():
    with scratch_database(managed=True) as url:
        by_init(url)
        editor = other_role(url)
        query(
            url,
            f"""
            GRANT USAGE ON SCHEMA hexdb TO {make_url(editor).username};
            GRANT SELECT, INSERT ON hexdb.marks TO {make_url(editor).username};
            {(install.ROOT / "migrations/tools.sql").read_text(encoding="utf-8")}
            CREATE TABLE hexdb.later (id integer);
            SELECT _hexdb_install.copy_grants('hexdb.marks', 'hexdb.later');
            """,
        )
        assert query(editor, "INSERT INTO hexdb.later VALUES (1) RETURNING id") == [(1,)]
        may_delete = "SELECT has_table_privilege('hexdb.later', 'DELETE')"
        assert query(editor, may_delete) == [(False,)]
