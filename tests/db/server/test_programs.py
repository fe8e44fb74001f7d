"""Fetching PostgreSQL, doing without a download, and moving to a new major version."""

import os
import platform
import signal
import socket
from pathlib import Path

import pytest
import sqlalchemy

from hexdb.db.server import programs
from hexdb.db.server.sockets import Socket
from hexdb.errors import DatabaseError
from tests.db.server.helpers import query, wait_until

needs_builds = pytest.mark.skipif(
    (platform.system(), platform.machine()) not in programs.PLATFORMS_WITH_BUILDS,
    reason="conda-forge has no PostGIS for this platform",
)


@pytest.fixture
def empty_store(open_folder, monkeypatch, request):
    store = open_folder / request.node.name
    monkeypatch.setenv("HEXDB_PROGRAMS", str(store))
    monkeypatch.delenv("HEXDB_POSTGRES", raising=False)
    return store


@needs_builds
def test_network_that_is_down_is_explained(new_server, empty_store, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "")
        with pytest.raises(DatabaseError, match=r"Could not fetch.*Check the network.*HEXDB_URL"):
            new_server.ensure()


def test_platform_with_no_postgis_is_told_to_give_a_url(new_server, empty_store, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    monkeypatch.setattr(programs, "USUAL_PLACES", ())
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DatabaseError, match=r"riscv64.*HEXDB_URL"):
        new_server.ensure()


def test_platform_with_no_build_uses_what_is_installed(new_server, open_folder, monkeypatch):
    installed = new_server.bin("postgres")
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    monkeypatch.setattr(programs, "USUAL_PLACES", ())
    monkeypatch.setenv("PATH", str(installed.parent))
    monkeypatch.setenv("HEXDB_PROGRAMS", str(open_folder / "unused"))
    assert new_server.bin("postgres") == installed
    assert not (open_folder / "unused").exists()


def test_chosen_folder_must_hold_postgis(new_server, tmp_path, monkeypatch):
    monkeypatch.setenv("HEXDB_POSTGRES", str(tmp_path))
    with pytest.raises(DatabaseError, match="HEXDB_POSTGRES"):
        new_server.ensure()


@needs_builds
def test_from_a_killed_first_install_to_the_next_major(new_server, open_folder, spawn, monkeypatch):
    """One story, so that it pays for one download."""
    server, current, former = new_server, programs.CURRENT_MAJOR, programs.CURRENT_MAJOR - 1
    monkeypatch.delenv("HEXDB_POSTGRES", raising=False)
    current_programs = server.bin("postgres").parent
    store = open_folder / "store"
    monkeypatch.setenv("HEXDB_PROGRAMS", str(store))

    as_before = f"from hexdb.db.server import programs; programs.CURRENT_MAJOR = {former}\n"
    child = spawn(server.home, as_before + "server.ensure()")
    wait_until((store / f"postgresql-{former}/lib").exists)
    os.killpg(child.pid, signal.SIGKILL)
    assert not (store / f"postgresql-{former}/complete").exists()
    child = spawn(server.home, as_before + "import os; os.umask(0o077); server.ensure()")
    output = child.communicate()[0]
    assert not output, output
    url = server.url
    query(url, "CREATE TABLE places AS SELECT 'Zürich' AS name, ST_Point(8.5, 47.4, 4326) AS geom")
    query(url, "CREATE ROLE reader; GRANT SELECT ON places TO reader")
    server.stop()

    monkeypatch.setenv("HEXDB_POSTGRES", str(current_programs))
    assert query(server.ensure(), "SHOW server_version").startswith(f"{former}.")

    # Functions in an extension's library can be missing from the new version.
    library = store / f"postgresql-{former}/lib/only_here.so"
    library.hardlink_to(next(library.parent.glob("fuzzystrmatch.*")))
    query(url, "CREATE FUNCTION soundex(text) RETURNS text LANGUAGE c AS 'only_here.so'")
    with pytest.raises(DatabaseError, match=r"only_here.*unchanged"):
        server.upgrade()
    query(server.ensure(), "DROP FUNCTION soundex")

    socket_folder = Path(sqlalchemy.make_url(url).query["host"])
    child = spawn(server.home, "server.upgrade()")
    wait_until(Socket(socket_folder, port=former).path.exists)
    os.killpg(child.pid, signal.SIGKILL)
    assert query(server.ensure(), "SHOW server_version").startswith(f"{former}.")

    assert server.upgrade() == server.home / f"data-{former}"
    assert server.ensure() == url
    assert query(url, "SHOW server_version").startswith(f"{current}.")
    assert query(url, "SELECT name || ST_AsText(geom) FROM places") == "ZürichPOINT(8.5 47.4)"
    assert query(url, "SELECT has_table_privilege('reader', 'places', 'SELECT')")
    assert server.upgrade() is None
    assert server.status().running
