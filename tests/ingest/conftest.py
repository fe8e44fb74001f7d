import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import hexdb
from hexdb.cli import app


@pytest.fixture
def globe(load, tx):
    """A small map, through a transaction that is rolled back."""
    return hexdb.connect(tx).map(load(hexdb.Grid(frequency=8), elevation="etopo5").name)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """The address of a plain web server of the test's folder, which gives no ranges of bytes."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def alps(db):
    """A map of these tests' own, for what has to be committed."""
    yield db.load("layers_alps", hexdb.Grid(frequency=200), region="6,45,11,48")
    db.drop("layers_alps")


@pytest.fixture
def run(url):
    def run(*arguments):
        words = list(map(str, arguments))
        return CliRunner().invoke(app, words, env={"HEXDB_URL": url}, catch_exceptions=False).stdout

    return run
