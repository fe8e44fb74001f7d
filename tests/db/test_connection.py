import pickle
import subprocess
import sys

import psycopg
import pytest
import sqlalchemy
from sqlalchemy.orm import Session

import hexdb
from hexdb.db import urls
from hexdb.db.connection import Link
from tests.databases import engine_for, query


@pytest.fixture
def notes(sql):
    sql("CREATE TABLE public.notes (n integer)")
    yield lambda: [row.n for row in sql("SELECT n FROM public.notes ORDER BY n")]
    sql("DROP TABLE public.notes")


def run(link, *statements):
    with link.transaction() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.fixture(params=["connection", "session", "autocommit"])
def caller(request, engine, notes):
    with engine.connect() as connection, Session(engine) as session:
        if request.param == "autocommit":
            connection.execution_options(isolation_level="AUTOCOMMIT")
        yield session if request.param == "session" else connection


def test_a_failure_undoes_only_its_own_work(caller, notes):
    link = Link(caller)
    run(link, "INSERT INTO public.notes VALUES (1)")
    with pytest.raises(hexdb.InputError, match="Division by zero"):
        run(link, "INSERT INTO public.notes VALUES (2)", "SELECT 1 / 0")
    caller.commit()
    assert notes() == [1]


@pytest.mark.parametrize("opening", [sqlalchemy.Engine.connect, Session])
def test_the_callers_transaction_is_never_committed(engine, notes, opening):
    with opening(engine) as caller, hexdb.connect(caller) as db:
        run(db.link, "INSERT INTO public.notes VALUES (1)")
        assert caller.scalar(sqlalchemy.text("TABLE public.notes")) == 1
    assert notes() == []


def test_urls_engines_and_pickles_commit(url, engine, notes):
    plain = url.replace("postgresql://", "postgres://")
    targets = [plain, engine, engine.url, engine.url.render_as_string(False), Link(url).conninfo]
    for n, target in enumerate(targets):
        run(Link(target), f"INSERT INTO public.notes VALUES ({n})")
        with pickle.loads(pickle.dumps(Link(target))).connect() as connection:
            connection.execute("INSERT INTO public.notes VALUES (%s)", [n + 5])
    assert notes() == list(range(10))


def test_new_connections_come_from_the_callers_engine(url):
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url))
    with Link(engine).connect(autocommit=True) as connection:
        (name,) = connection.execute("SELECT current_database()").fetchone()
    assert name == sqlalchemy.make_url(url).database
    assert connection.closed


def test_the_environment_names_the_database(url, monkeypatch):
    monkeypatch.setenv("HEXDB_URL", url)
    assert Link().label == Link(url).label


FORKING = """
import os, sys
from hexdb.db.connection import Link

def backend():
    with link.transaction() as connection:
        return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

link = Link(sys.argv[1])
parents = backend()
if os.fork() == 0:
    sys.exit(backend() == parents)
assert os.wait()[1] == 0
assert backend() == parents
"""


def test_a_forked_child_leaves_its_parents_connection_alone(url):
    assert subprocess.run([sys.executable, "-c", FORKING, url]).returncode == 0


def test_a_dropped_connection_is_replaced(url):
    link = Link(url)
    with link.transaction() as connection:
        pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    query(url, "SELECT pg_terminate_backend(%s, 10000)", pid)
    with link.transaction() as connection:
        assert connection.exec_driver_sql("SELECT pg_backend_pid()").scalar() != pid


@pytest.mark.parametrize(
    ("condition", "kind"),
    [
        ("invalid_parameter_value", hexdb.InputError),
        ("undefined_object", hexdb.NotFoundError),
        ("object_not_in_prerequisite_state", hexdb.ConflictError),
        ("duplicate_object", hexdb.ConflictError),
        ("dependent_objects_still_exist", hexdb.ConflictError),
        ("disk_full", hexdb.DatabaseError),
    ],
)
def test_errors_keep_their_message_and_hint(db, condition, kind):
    with pytest.raises(kind) as caught:
        run(db.link, f"DO $$ BEGIN RAISE {condition} USING MESSAGE = 'no', HINT = 'Do.'; END $$")
    assert (caught.value.message, caught.value.hint) == ("No.", "Do.")


def test_errors_that_the_server_gives_no_remedy_for_get_one(db):
    audit = "CREATE TABLE public.audit (was hexdb.layers)"
    with pytest.raises(hexdb.ConflictError, match=r"audit\.was.*jsonb"):
        run(db.link, audit, "ALTER TABLE hexdb.layers ADD later integer DEFAULT 0")
    with pytest.raises(hexdb.InputError, match="A Grid cannot be an argument"):
        db.map(hexdb.Grid(1))


def test_warnings_are_passed_on(db):
    with pytest.warns(hexdb.HexdbWarning, match=r"^Repaired\. Look\.$") as heard:
        run(db.link, "DO $$ BEGIN RAISE WARNING 'repaired' USING HINT = 'Look.'; END $$")
    assert heard[0].filename == __file__


def test_a_server_that_is_down(tmp_path):
    link = Link(f"postgresql://me:s3cret@/maps?host={tmp_path}")
    for attempt in link.connect, lambda: run(link):
        with pytest.raises(hexdb.DatabaseError, match="Check that the server is running") as caught:
            attempt()
        assert "s3cret" not in f"{caught.value} {caught.value.__cause__} {link!r}"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@db:5433/maps",
        "postgresql+psycopg2://me@db:5433/maps?password=s3cret&sslpassword=s3cret",
        "host=db port=5433 dbname=maps user=me password='s3cret x'",
        " postgresql://me:s3cret%40%2F@db:5433/maps\n",
    ],
)
def test_labels_hold_no_password(url):
    assert urls.label(urls.parse(url)) == "postgresql://me@db:5433/maps"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:x@s3cret@db/maps",
        "postgresql://me:x/s3cret@db/maps",
        "postgresql://me:12/s3cret@db/maps",
        "postgresql://me:s3cret/maps",
        "postgresql://me:s3cret%zz@db/maps",
        "mysql://me:s3cret@db/maps",
    ],
)
def test_a_mistyped_url_is_refused_without_being_shown(url):
    with pytest.raises(hexdb.InputError, match="percent-encoded") as caught:
        urls.parse(url)
    assert "s3cret" not in str(caught.value)


def test_other_targets_are_refused(url):
    with pytest.raises(hexdb.InputError, match="needs PostgreSQL, not sqlite"):
        hexdb.connect(sqlalchemy.create_engine("sqlite://"))
    with psycopg.connect(url) as raw, pytest.raises(hexdb.InputError, match="SQLAlchemy Engine"):
        hexdb.connect(raw)


def test_closing_leaves_the_callers_engine_open(url):
    engine = engine_for(url, poolclass=sqlalchemy.QueuePool)
    with hexdb.connect(engine) as db:
        db.maps()
    assert engine.pool.checkedin() == 1
    engine.dispose()
