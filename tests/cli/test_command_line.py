import subprocess
import sys

import pytest
from typer.main import get_command

import hexdb
from hexdb.cli import app

DATABASE_LIBRARIES = {"sqlalchemy", "psycopg", "geoalchemy2", "alembic"}
FILE_LIBRARIES = {"rasterio", "pyogrio", "pandas", "matplotlib"}


def modules_loaded_by(code):
    listing = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return set(result.stderr.split())


def test_help_loads_nothing_heavy():
    loaded = modules_loaded_by("from hexdb.cli import app; app(['--help'], standalone_mode=False)")
    assert not loaded & (DATABASE_LIBRARIES | FILE_LIBRARIES | {"numpy", "shapely", "scipy"})


def test_a_grid_loads_no_database_or_file_library():
    loaded = modules_loaded_by("import hexdb; hexdb.Grid(frequency=4).cell_at(0, 0)")
    assert not loaded & (DATABASE_LIBRARIES | FILE_LIBRARIES)


def test_queries_load_no_file_library():
    assert not modules_loaded_by("import hexdb.api") & (FILE_LIBRARIES | {"alembic", "scipy"})


@pytest.mark.parametrize("name", hexdb.__all__)
def test_every_export_exists(name):
    assert getattr(hexdb, name)


def test_every_command_has_help():
    for name, command in get_command(app).commands.items():
        assert command.help, name


def test_version(cli):
    assert cli("--version").stdout == f"hexdb {hexdb.__version__}\n"


def test_an_error_is_one_message_with_a_remedy(cli, tmp_path):
    result = cli("init", "--database", f"postgresql://me:s3cret@/maps?host={tmp_path}")
    where, cause, remedy = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert where == f"Writing to postgresql://me@/maps?host={tmp_path}"
    assert cause.startswith("Error: Cannot use the database")
    assert remedy.startswith("Check that the server is running")
    assert "s3cret" not in result.stderr
