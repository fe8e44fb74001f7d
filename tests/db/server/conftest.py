"""Servers in throwaway homes. None of these tests touches the user's own server."""

import os
import subprocess
import sys

import pytest

from hexdb.db.server import EmbeddedServer
from tests import databases


@pytest.fixture(scope="session")
def open_folder():
    with databases.open_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def server(open_folder):
    """One server for many tests, which may find it running or stopped."""
    server = EmbeddedServer(open_folder / "home")
    server.ensure()
    yield server
    server.stop()


@pytest.fixture
def new_server(tmp_path):
    """A server yet to be made, in an awkward home: long, oddly named and in a closed folder."""
    server = EmbeddedServer(tmp_path / ("é $x, 'y' \"z\" 100% " * 8))
    yield server
    server.stop()


@pytest.fixture
def spawn():
    """Run Python code in a process of its own, with `server` at hand."""
    children = []

    def spawn(home, code):
        prelude = "from hexdb.db.server import EmbeddedServer; server = EmbeddedServer()\n"
        child = subprocess.Popen(
            [sys.executable, "-c", prelude + code],
            env=os.environ | {"HEXDB_HOME": str(home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        children.append(child)
        return child

    yield spawn
    for child in children:
        with child:
            child.kill()
