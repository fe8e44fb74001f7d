"""The way to a database: a URL, or the caller's own Engine, Connection or Session."""

import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import make_conninfo
from sqlalchemy import Connection, Engine, create_engine
from sqlalchemy.engine import URL
from sqlalchemy.orm import Session, scoped_session

from hexdb.db import urls
from hexdb.db.messages import relaying_warnings, translating_errors
from hexdb.errors import DatabaseError, InputError
from hexdb.storage.session import CHANGE_SETTINGS

Target = str | URL | Engine | Connection | Session | scoped_session[Any] | None

DEFAULTS = {"fallback_application_name": "hexdb", "client_encoding": "UTF8"}
CONNECT_TIMEOUT_S = "10"

SETTINGS = {
    "extra_float_digits": "1",  # below 1, the server rounds the floats that it sends
    "DateStyle": "ISO, MDY",  # drivers read no other
    "jit": "off",  # PostGIS's high cost estimates would have short queries compiled
}
NO_TIMEOUTS = dict.fromkeys(
    ("statement_timeout", "idle_in_transaction_session_timeout", "transaction_timeout"), "0"
)


class Postgis(NamedTuple):
    """Where PostGIS is. The schema is quoted, ready for SQL."""

    schema: str
    geometry_oid: int


class Link:
    """A database. With no target: $HEXDB_URL, else the embedded server, started if need be.

    A pickled link holds the address and the login, and opens connections of its own.
    """

    def __init__(self, target: Target = None) -> None:
        if isinstance(target, scoped_session):
            target = target()
        elif isinstance(target, URL):
            target = target.render_as_string(hide_password=False)
        self._borrowed = target if isinstance(target, Connection | Session) else None
        self._process = os.getpid()
        self._owns_engine = target is None or isinstance(target, str)
        if target is None or isinstance(target, str):
            self._parameters = urls.parse(target or os.environ.get("HEXDB_URL") or _embedded_url())
            self.engine = create_engine(
                "postgresql+psycopg://",
                creator=partial(_open, self._parameters),
                pool_pre_ping=True,
                max_overflow=-1,
            )
            weakref.finalize(self, _dispose, self.engine, self._process)
        else:
            self.engine = _engine_of(target)
            self._parameters = urls.parse(self.engine.url.render_as_string(hide_password=False))

    def __repr__(self) -> str:
        return f"Link({self.label!r})"

    def __reduce__(self) -> tuple[type["Link"], tuple[str]]:
        return Link, (self.conninfo,)

    @property
    def label(self) -> str:
        """The URL without its password, for messages."""
        return urls.label(self._parameters)

    @property
    def conninfo(self) -> str:
        """What libpq needs to connect, password included. Never show it."""
        return make_conninfo("", **self._parameters)

    @property
    def is_borrowed(self) -> bool:
        """Whether `transaction` runs in the caller's own."""
        return self._borrowed is not None

    @cached_property
    def postgis(self) -> Postgis:
        with self.transaction() as connection:
            found = connection.exec_driver_sql(
                "SELECT extnamespace::regnamespace::text, t.oid::bigint"
                " FROM pg_catalog.pg_extension JOIN pg_catalog.pg_type t"
                " ON typnamespace = extnamespace AND typname = 'geometry' WHERE extname = 'postgis'"
            ).first()
        if found is None:
            raise DatabaseError(f"The database {self.label} lacks PostGIS.", "Run 'hexdb init'.")
        return Postgis(*found)

    def transaction(self) -> AbstractContextManager[Connection]:
        """Do all or nothing. The caller's transaction is not committed, and outlives an error."""
        return self._transaction(SETTINGS)

    def long_transaction(
        self, isolation: str = "READ COMMITTED"
    ) -> AbstractContextManager[Connection]:
        """The same for work that grows with the map, and so lifts the server's timeouts.

        The caller's own transaction keeps its timeouts and its isolation level.
        """
        if self.is_borrowed:
            return self.transaction()
        return self._transaction(SETTINGS | NO_TIMEOUTS, isolation)

    def connect(self, *, autocommit: bool = False) -> psycopg.Connection[Any]:
        """A new psycopg connection, for COPY and session locks. Close it when done."""
        with self.translating_errors():
            dialect = self.engine.dialect
            if self._owns_engine or dialect.driver != "psycopg" or dialect.is_async:
                connection = _open(self._parameters)
            else:  # the engine may know more than its URL: a token, a tunnel, a certificate
                pooled = self.engine.pool.recreate().connect()
                pooled.detach()
                assert isinstance(pooled.dbapi_connection, psycopg.Connection)
                connection = pooled.dbapi_connection
            connection.autocommit = autocommit
            return connection

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Raise database errors as HexdbErrors, as `transaction` does."""
        with translating_errors(self.label):
            yield

    def close(self) -> None:
        """Close the connections that hexdb opened. The caller's own stay open."""
        if self._owns_engine:
            _dispose(self.engine, self._process)

    @contextmanager
    def _transaction(
        self, settings: dict[str, str], isolation: str | None = None
    ) -> Iterator[Connection]:
        with (
            self.translating_errors(),
            self._connection() as connection,
            relaying_warnings(connection.connection.driver_connection),
            _atomically(connection, nested=self.is_borrowed),
        ):
            if isolation:
                connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
            former = _set_locally(connection, settings)
            yield connection
            if self.is_borrowed and former:
                _set_locally(connection, former)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        if isinstance(self._borrowed, Session):
            if self._borrowed.autoflush:
                self._borrowed.flush()
            yield self._borrowed.connection()
        elif self._borrowed is not None:
            yield self._borrowed
        else:
            if self._owns_engine and self._process != os.getpid():
                self.engine.dispose(close=False)  # a forked child must not share sockets
                self._process = os.getpid()
            with self.engine.connect() as connection:
                yield connection


@contextmanager
def _atomically(connection: Connection, *, nested: bool) -> Iterator[None]:
    driver: Any = connection.connection.driver_connection
    if isinstance(driver, psycopg.Connection) and driver.autocommit:
        with driver.transaction():
            yield
    elif getattr(driver, "autocommit", False):  # psycopg2's
        if driver.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            yield  # in a transaction that the caller began by hand
            return
        driver.autocommit = False
        try:
            with driver:
                yield
        finally:
            driver.autocommit = True
    else:
        with connection.begin_nested() if nested else connection.begin():
            yield


def _set_locally(connection: Connection, settings: dict[str, str]) -> dict[str, str]:
    """Returns the former values of those that changed."""
    changed = connection.exec_driver_sql(
        CHANGE_SETTINGS, (True, list(settings), list(settings.values()))
    )
    return {row.name: row.before for row in changed}


def _open(parameters: urls.Parameters) -> psycopg.Connection[Any]:
    timeout = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", CONNECT_TIMEOUT_S)}
    conninfo = make_conninfo("", **DEFAULTS | timeout | parameters)
    return psycopg.connect(conninfo, prepare_threshold=None)  # poolers lose prepared statements


def _dispose(engine: Engine, process: int) -> None:
    engine.dispose(close=process == os.getpid())


def _embedded_url() -> str:
    from hexdb.db.server import EmbeddedServer

    return EmbeddedServer().ensure()


def _engine_of(target: object) -> Engine:
    bind = target.get_bind() if isinstance(target, Session) else target
    if not isinstance(bind, Engine | Connection):
        raise InputError(
            f"Cannot connect through a {type(target).__name__}.",
            "Give a URL, or an SQLAlchemy Engine, Connection or Session. "
            "With asyncio, use hexdb.func, or connect inside run_sync().",
        )
    if bind.dialect.name != "postgresql":
        raise InputError(f"hexdb needs PostgreSQL, not {bind.dialect.name}.")
    if bind.dialect.driver not in ("psycopg", "psycopg2"):
        raise InputError(
            f"hexdb.connect() cannot work through {bind.dialect.driver}.",
            "Give it a URL or a psycopg engine. hexdb.func and hexdb.orm work with any driver.",
        )
    return bind.engine
