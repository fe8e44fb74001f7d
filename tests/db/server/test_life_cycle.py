import os
import shutil
import signal
import socket
import subprocess

import psycopg
import pytest
import sqlalchemy

from hexdb.db.server import EmbeddedServer
from hexdb.errors import DatabaseError, InputError
from tests.db.server.helpers import free_port, query, wait_until


def test_url_serves_libpq_and_sqlalchemy(server):
    url = server.ensure()
    assert query(url, "SELECT current_database()") == "hexdb"
    assert query(url, "SHOW is_superuser") == "on"
    assert query(url, "SHOW listen_addresses") == ""
    assert query(url, "SHOW server_encoding") == "UTF8"
    assert query(url, "SHOW jit") == "off"
    engine = sqlalchemy.create_engine(
        sqlalchemy.make_url(url).set(drivername="postgresql+psycopg"), poolclass=sqlalchemy.NullPool
    )
    with engine.connect() as connection:
        easting = sqlalchemy.text("SELECT ST_X(ST_Transform(ST_Point(9, 47, 4326), 32632))")
        assert connection.scalar(easting) == pytest.approx(500_000)


def test_dump_brings_postgis_along(server):
    dump = subprocess.check_output([server.bin("pg_dump"), server.ensure()], text=True)
    assert "CREATE EXTENSION IF NOT EXISTS postgis" in dump


def test_data_and_url_outlast_a_stop(server):
    url = server.ensure()
    query(url, "CREATE TABLE kept AS SELECT 42 AS answer")
    server.stop()
    server.stop()
    assert not server.status().running
    with pytest.raises(psycopg.OperationalError):
        query(url, "SELECT 1")
    assert server.ensure() == url
    assert query(url, "SELECT answer FROM kept") == 42


def test_killed_server_comes_back_with_what_was_committed(server):
    url = server.ensure()
    query(url, "CREATE TABLE survivors AS SELECT 1")
    pid = server.status().pid
    connection = psycopg.connect(url)
    connection.execute("INSERT INTO survivors VALUES (2)")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not server.status().running)
    assert query(server.ensure(), "SELECT count(*) FROM survivors") == 1
    assert server.status().pid != pid
    connection.close()


def test_ensure_waits_for_recovery_from_a_killed_backend(server):
    connection = psycopg.connect(server.ensure())
    pid, log = server.status().pid, server.home / "server.log"
    os.kill(connection.info.backend_pid, signal.SIGKILL)
    wait_until(lambda: "terminated by signal 9" in log.read_text())
    assert query(server.ensure(), "SELECT 1") == 1
    assert server.status().pid == pid
    connection.close()


def test_lost_socket_is_made_again(server):
    shutil.rmtree(sqlalchemy.make_url(server.ensure()).query["host"])
    assert query(server.ensure(), "SELECT 1") == 1


def test_running_server_is_found_without_heavy_imports(server, spawn):
    url = server.ensure()
    code = "import sys; print(server.ensure(), {'rattler', 'sqlalchemy'} & set(sys.modules))"
    assert spawn(server.home, code).communicate()[0] == f"{url} set()\n"


def test_port_asks_for_a_password_that_no_log_shows(server, caplog):
    caplog.set_level("INFO")
    url, port = server.ensure(), free_port()
    assert server.loopback_url is None
    server.start(port)
    pid, login = server.status().pid, sqlalchemy.make_url(server.loopback_url)
    assert query(server.loopback_url, "SELECT system_user") == "scram-sha-256:postgres"
    assert query(url, "SHOW listen_addresses") == "127.0.0.1"
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        query(server.loopback_url.replace(login.password, "guess"), "SELECT 1")
    assert login.password not in (server.home / "server.log").read_text() + caplog.text
    assert (server.home / "password").stat().st_mode & 0o077 == 0

    server.start()
    server.start(port)
    assert (server.status().pid, server.status().port) == (pid, port)
    server.stop()
    assert server.ensure() == url
    assert server.status().port is None


def test_unusable_port_leaves_the_server_alone(server):
    server.ensure()
    before = server.status()
    with socket.create_server(("127.0.0.1", 0)) as rival, pytest.raises(InputError, match="in use"):
        server.start(rival.getsockname()[1])
    with pytest.raises(InputError, match="1024 to 65535"):
        server.start(70_000)
    assert server.status() == before


def test_failure_to_start_gives_the_cause(server):
    server.stop()
    settings = server.home / f"data-{server.status().major}/postgresql.conf"
    sound = settings.read_text()
    settings.write_text(sound + "no_such_setting = 1\n")
    with pytest.raises(DatabaseError, match=r"no_such_setting.*server\.log"):
        server.ensure()
    settings.write_text(sound)


def test_status_and_stop_make_nothing(new_server):
    new_server.stop()
    assert new_server.status().major is None
    assert not new_server.home.exists()


def test_home_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseError, match="HEXDB_HOME"):
        EmbeddedServer(tmp_path / "file").ensure()


def test_commands_at_once_share_a_server_that_outlives_them(new_server, spawn):
    code = "print(server.ensure(), server.status().pid)"
    children = [spawn(new_server.home, code) for _ in range(4)]
    # communicate() would hang if the server held a pipe.
    answers = {child.communicate(timeout=120)[0] for child in children}
    assert answers == {f"{new_server.url} {new_server.status().pid}\n"}
    assert query(new_server.url, "SELECT 1") == 1


def test_kill_during_initdb_is_mended(new_server, spawn):
    child = spawn(new_server.home, "server.ensure()")
    wait_until((new_server.home / "staging/global/pg_control").exists)
    child.kill()
    child.wait()
    assert new_server.status().major is None
    assert query(new_server.ensure(), "SELECT ST_X(ST_Point(1, 2))") == 1
    assert not (new_server.home / "staging").exists()
