import os
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy

from tests.db.server.helpers import free_port


@pytest.fixture
def hexdb(server):
    def run(*arguments, **variables):
        environment = os.environ | {"HEXDB_HOME": str(server.home), "HEXDB_URL": ""} | variables
        command = [Path(sys.executable).with_name("hexdb"), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    return run


def test_stop_status_and_url(hexdb, server):
    assert "stopped" in hexdb("server", "stop").stdout
    assert hexdb("server", "status").returncode == 3
    assert hexdb("server", "url").stdout == f"{server.url}\n"
    status = hexdb("server", "status")
    assert status.returncode == 0
    assert f"process {server.status().pid}" in status.stdout


def test_psql_passes_arguments_and_exit_status(hexdb):
    assert hexdb("psql", "-XAtc", "SELECT current_database()").stdout == "hexdb\n"
    assert hexdb("psql", "-c", "SELECT 1 / 0").returncode == 1


def test_password_shows_only_in_the_url(hexdb, server, request):
    request.addfinalizer(server.stop)  # which closes the port again
    started = hexdb("server", "start", "--port", str(free_port()))
    url = hexdb("server", "url").stdout.strip()
    password = sqlalchemy.make_url(url).password
    assert password not in started.stdout + started.stderr + hexdb("server", "status").stdout

    url = url.replace("postgresql://", "postgresql+psycopg://")
    show_arguments = r"\! ps -ww -o args= -p $PPID"
    shown = hexdb("psql", "-XAtc", "SELECT system_user", "-c", show_arguments, HEXDB_URL=url).stdout
    assert "scram-sha-256:postgres" in shown
    assert "host=127.0.0.1" in shown
    assert password not in shown


def test_unreadable_url_is_not_echoed(hexdb):
    result = hexdb("psql", "--database", "postgresql://me:s3cret%zz@/name")
    assert result.returncode != 0
    assert "cannot be read" in result.stderr
    assert "s3cret" not in result.stderr
