"""Fixtures on real PostGIS. Each test process has a database of its own."""

import gc
import os
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.rows import namedtuple_row
from sqlalchemy import QueuePool

import hexdb
from tests.databases import (
    engine_for,
    is_managed,
    managed_server,
    scratch_database,
    throwaway_server,
)
from tests.processes import run_module

# The longest files go first and the shortest last, so that no worker is left to end on one alone.
FIRST = "tests/view/", "tests/test_docs.py", "tests/test_seas.py", "tests/cli/test_demo.py"
LAST = "tests/grid/", "tests/sources/"


def pytest_addoption(parser):
    parser.addoption(
        "--managed",
        metavar="BIN",
        help="test on the PostgreSQL in this bin folder, as a plain database owner",
    )
    parser.addoption("--without-native", action="store_true", help="leave out the C kernels")
    parser.addoption("--packed", action="store_true", help="store every new map packed")


def pytest_configure(config):
    os.environ["HEXDB_STORAGE"] = "packed" if config.getoption("packed") else "tables"
    if config.getoption("without_native"):
        os.environ["HEXDB_NATIVE"] = "0"
    os.environ.update(MPLBACKEND="agg", OPENBLAS_NUM_THREADS="1")  # its idle threads spin
    if hasattr(config, "workerinput"):  # a worker of xdist's inherits its server
        return
    stack = ExitStack()
    config.add_cleanup(stack.close)
    if programs := config.getoption("managed"):
        stack.enter_context(managed_server(programs))
    elif config.getoption("numprocesses", None) and "HEXDB_TEST_URL" not in os.environ:
        stack.enter_context(throwaway_server())


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: (item.nodeid.startswith(LAST), not item.nodeid.startswith(FIRST)))
    for item in items:
        if config.getoption("packed") and item.get_closest_marker("tables"):
            item.add_marker(pytest.mark.skip(reason="a packed map has no such rows"))
        if is_managed() and item.get_closest_marker("superuser"):
            item.add_marker(pytest.mark.skip(reason="needs a superuser"))


def pytest_collection_finish():
    gc.freeze()  # or every full collection would look through all the imported libraries


@pytest.fixture(scope="session")
def is_packed(pytestconfig):
    """Whether maps are packed where a test does not say."""
    return pytestconfig.getoption("packed")


@pytest.fixture(scope="session")
def url():
    """The shared database, with hexdb installed."""
    with scratch_database() as url:
        with hexdb.connect(url) as db:
            db.init()
        yield url


@pytest.fixture
def fresh_url():
    """An empty database."""
    with scratch_database() as url:
        yield url


@pytest.fixture(scope="session")
def db(url):
    with hexdb.connect(url) as db:
        yield db


@pytest.fixture(scope="session")
def search_path(db):
    """Lets the tests' own SQL name PostGIS's functions plainly, wherever they are."""
    return f"SET search_path = public, {db.link.postgis.schema}"


@pytest.fixture(scope="session")
def sql(url, search_path):
    """`sql(query, *parameters)` commits, and returns named tuples. Errors are psycopg's."""
    with psycopg.connect(url, autocommit=True, row_factory=namedtuple_row) as connection:
        connection.execute(search_path)

        def sql(query, *parameters):
            cursor = connection.execute(query, parameters or None, prepare=False)
            return cursor.fetchall() if cursor.description is not None else []

        yield sql


@pytest.fixture(scope="session")
def engine(url):
    engine = engine_for(url, poolclass=QueuePool)
    yield engine
    engine.dispose()


@pytest.fixture
def tx(engine, search_path):
    """An SQLAlchemy connection whose work is rolled back. Try `hexdb.connect(tx).map(name)`."""
    with engine.connect() as connection:
        connection.exec_driver_sql(search_path)
        yield connection


@pytest.fixture(scope="session")
def load(db):
    """`load(grid, **options)` gives a map that other tests share: change it only within `tx`."""
    loaded = []

    def load(grid, **options):
        for key, stored in loaded:
            if key == (grid, options):
                return stored
        loaded.append(((grid, options), db.load(f"shared_{len(loaded)}", grid, **options)))
        return loaded[-1][1]

    return load


@pytest.fixture(scope="session")
def earth(db):
    return db.load("earth", hexdb.Grid(frequency=64), elevation="etopo5")


@pytest.fixture(scope="session")
def cli(url):
    """`cli(*arguments, **environment)` runs the command line on the shared database."""

    def cli(*arguments, cwd=None, **environment):
        return run_module("hexdb", *arguments, cwd=cwd, **{"HEXDB_URL": url} | environment)

    return cli
