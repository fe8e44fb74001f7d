"""The C core stands without PostgreSQL, and its long loops can be cancelled."""

import subprocess

import psycopg
import pytest

from hexdb.db import compiler
from hexdb.db.compiler import Installation
from tests.databases import program


def test_it_is_plain_c_that_asks_only_what_its_host_promises(tmp_path):
    core, linked = compiler.SOURCE / "core", tmp_path / "core.o"
    flags = ["-std=c11", "-pedantic", "-Wall", "-Werror", "-fno-stack-protector", "-r", "-nostdlib"]
    subprocess.run(["cc", *flags, *core.glob("*.c"), "-o", linked], check=True)
    needed = set(subprocess.check_output(["nm", "-uj", linked], text=True).split())
    standard = {"asin", "cos", "exp", "floor", "memcpy", "memset", "sin", "sqrt", "strcmp"}
    standard |= {"atan", "atan2", "bsearch", "copysign", "qsort", "remainder", "tan"}
    promised = (core / "host.h").read_text()
    assert {name for name in needed - standard if f"{name}(" not in promised} <= {
        "_GLOBAL_OFFSET_TABLE_"
    }


def test_on_macos_it_binds_to_the_servers_own_symbols(monkeypatch):
    server = Installation.from_program(program("pg_config"))
    monkeypatch.setattr("sys.platform", "darwin")
    assert compiler._linking(server) == ["-bundle", "-bundle_loader", server.programs / "postgres"]
    assert (server.programs / "postgres").exists()


def test_a_kernel_that_would_run_for_minutes_obeys_the_statement_timeout(earth, url):
    with psycopg.connect(url, autocommit=True) as connection:
        graph = "hexdb._open_graph('earth', 'distance', NULL)"
        ((blocks,),) = connection.execute(f"SELECT hexdb._block_ids({graph})")
        connection.execute(
            "CREATE TEMP TABLE many AS"
            " SELECT ARRAY(SELECT unnest(%s::bigint[]) FROM generate_series(1, 20000)) AS blocks",
            [blocks],
        )
        connection.execute("SET statement_timeout = 300")
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(
                f"SELECT FROM many, hexdb._components_kernel('earth'::text, {graph}, blocks)"
            )
