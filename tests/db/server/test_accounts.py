"""Tests that take several accounts, which only root can arrange."""

import os
import pwd
from pathlib import Path

import pytest
import sqlalchemy

from hexdb.db.server import EmbeddedServer
from hexdb.errors import DatabaseError
from tests.db.server.helpers import query

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its account")

USER = pwd.getpwnam("daemon")


def as_user(code):
    """Drop root only after the imports: the user may be unable to read Python's own files."""
    return (
        "import os, psycopg\n"
        f"os.setgroups([]); os.setgid({USER.pw_gid}); os.setuid({USER.pw_uid})\n"
        f"server = EmbeddedServer()\n{code}"
    )


def test_root_runs_the_server_as_nobody(server):
    statement = "COPY owner FROM PROGRAM 'id -un'"
    query(server.ensure(), f"CREATE TABLE owner (name text); {statement}")
    assert query(server.url, "SELECT name FROM owner") == "nobody"


def test_another_user_cannot_connect(server, spawn):
    child = spawn(server.home, as_user(f"psycopg.connect({server.ensure()!r})"))
    assert "Permission denied" in child.communicate()[0]


def test_socket_folder_of_another_user_is_refused(server):
    server.stop()
    folder = Path(sqlalchemy.make_url(server.url).query["host"])
    folder.mkdir(0o700)
    os.chown(folder, USER.pw_uid, USER.pw_gid)
    with pytest.raises(DatabaseError, match="not private"):
        server.ensure()
    folder.rmdir()


def test_ordinary_user_has_a_server_of_their_own(server, open_folder, spawn, monkeypatch):
    monkeypatch.setenv("HEXDB_POSTGRES", str(server.bin("postgres").parent))
    home = open_folder / "user"
    home.mkdir(mode=0o700)
    os.chown(home, USER.pw_uid, USER.pw_gid)
    code = """
try:
    print(psycopg.connect(server.ensure()).execute("SELECT ST_X(ST_Point(1, 2))").fetchone())
finally:
    server.stop()
"""
    assert spawn(home, as_user(code)).communicate()[0] == "(1.0,)\n"
    with pytest.raises(DatabaseError, match="belongs to another user"):
        EmbeddedServer(home).ensure()
