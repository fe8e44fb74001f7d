import pytest
from typer.testing import CliRunner

import hexdb
from hexdb.cli import app


@pytest.fixture
def run(tx, monkeypatch, tmp_path):
    """`run(*arguments)` is a command within the test's own transaction, process and folder."""
    monkeypatch.setattr("hexdb.api.connect", lambda _, connect=hexdb.connect: connect(tx))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(app, words, env={"HEXDB_URL": "tx"}, catch_exceptions=False)

    return run
