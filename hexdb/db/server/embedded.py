"""The embedded server as its callers see it."""

import logging
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.pq import Ping

from hexdb.db.server import programs
from hexdb.db.server.cluster import PATIENCE_S, Cluster
from hexdb.db.server.home import Home
from hexdb.db.server.sockets import DATABASE, LOOPBACK, SUPERUSER, Socket, require_free_port
from hexdb.db.server.system import USE_A_URL, Account, locked
from hexdb.db.server.upgrade import copy_cluster
from hexdb.errors import DatabaseError

logger = logging.getLogger("hexdb")


@dataclass(frozen=True)
class ServerStatus:
    """`major` is None before the first start, `pid` while stopped, `port` unless one is open."""

    major: int | None = None
    pid: int | None = None
    port: int | None = None

    @property
    def running(self) -> bool:
        return self.pid is not None


class EmbeddedServer:
    """A private PostgreSQL with PostGIS, which outlives the process that starts it.

    It lives in `home`, else in $HEXDB_HOME, else in the user's data folder. Any number of
    processes may call any method at once: those that change something take turns.
    """

    def __init__(self, home: Path | None = None) -> None:
        if sys.platform == "win32":
            raise DatabaseError(
                "The embedded server does not run on Windows.", f"Use WSL, or {USE_A_URL}."
            )
        self._home = Home(home, Account.for_server())

    @property
    def home(self) -> Path:
        return self._home.path

    @property
    def url(self) -> str:
        """The URL of the private socket. It holds no secret, and outlasts restarts."""
        with self._explaining_os_errors():
            return self._socket().url()

    @property
    def loopback_url(self) -> str | None:
        """The URL of the open port, if there is one, password included."""
        if (port := self.status().port) is None:
            return None
        return f"postgresql://{SUPERUSER}:{self._home.password()}@{LOOPBACK}:{port}/{DATABASE}"

    @property
    def prefix(self) -> Path:
        """Where PostgreSQL is installed. Homes share it; it is fetched if need be."""
        return self._programs().folder.parent

    def bin(self, name: str) -> Path:
        """One of the server's programs, such as psql, pg_dump or pg_config."""
        return self._programs().folder / name

    def ensure(self) -> str:
        """Fetch, create and start whatever is missing, and return the URL."""
        with self._explaining_os_errors():
            is_ready = self._ping() is Ping.OK
        if not is_ready:
            self.start()
        return self.url

    def start(self, port: int | None = None) -> None:
        """Start the server unless it runs. With a port, listen on that too, restarting if need be.

        The port stays open until the server stops.
        """
        with self._turn():
            if self._await_recovery() is Ping.OK and port in (None, self.status().port):
                return
            if port is not None:
                require_free_port(port)
            if self._cluster() is None:
                self._create()
            self._launch(port)

    def stop(self) -> None:
        """Stop the server if it runs. Open transactions are rolled back; the data stays."""
        if self.status().major is not None:
            with self._turn():
                self._stop()

    def status(self) -> ServerStatus:
        with self._explaining_os_errors():
            cluster = self._cluster()
            if (
                cluster
                and self._ping() is not Ping.NO_RESPONSE
                and (server := cluster.postmaster())
            ):
                return ServerStatus(self._home.major(), server.pid, server.port)
            return ServerStatus(self._home.major())

    def upgrade(self) -> Path | None:
        """Copy the data to the current PostgreSQL, and leave the server stopped.

        Return the old data's folder, which is kept, or None if there was nothing to upgrade.
        """
        with self._turn():
            if (old := self._cluster()) is None:
                return None
            old_programs = self._programs()
            new_programs = programs.for_new_data(self._home.programs())
            if new_programs.major <= old_programs.major:
                return None
            logger.info("Copying the data to PostgreSQL %d", new_programs.major)
            self._stop()
            with self._staged(new_programs) as new:
                copy_cluster(old, old_programs, new, new_programs)
            return old.folder

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._explaining_os_errors():
            self._home.make()
            with locked(self.home):
                yield

    @contextmanager
    def _explaining_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DatabaseError(
                f"The embedded server cannot work in {self.home} ({error}).",
                f"Set $HEXDB_HOME to a folder of your own with free space, or {USE_A_URL}.",
            ) from error

    def _cluster(self) -> Cluster | None:
        if (major := self._home.major()) is None:
            return None
        folder = self._home.data(major)
        if folder.stat().st_uid != self._home.account.uid:
            raise DatabaseError(
                f"The embedded server in {self.home} belongs to another user.",
                "Run hexdb as the user who made it, or set $HEXDB_HOME to a folder of your own.",
            )
        return Cluster(self._home, folder)

    def _programs(self) -> programs.Programs:
        with self._explaining_os_errors():
            store, major = self._home.programs(), self._home.major()
            return programs.for_major(store, major) if major else programs.for_new_data(store)

    def _socket(self) -> Socket:
        return Socket(self._home.socket_folder())

    def _ping(self) -> Ping:
        if self._cluster() is None:
            return Ping.NO_RESPONSE
        socket = self._socket()
        is_ours = self._home.account.has_private_folder(socket.folder)
        return socket.ping() if is_ours else Ping.NO_RESPONSE

    def _await_recovery(self) -> Ping:
        deadline = time.monotonic() + PATIENCE_S
        while (answer := self._ping()) is Ping.REJECT:
            if time.monotonic() > deadline:
                raise DatabaseError(
                    "The embedded server runs but accepts no connections.",
                    f"See {self._home.log}, and try 'hexdb server stop'.",
                )
            time.sleep(0.05)
        return answer

    @contextmanager
    def _staged(self, new_programs: programs.Programs) -> Iterator[Cluster]:
        """Yield a new cluster to fill. Only when whole does it take its place, in one step."""
        cluster = Cluster(self._home, self._home.staging)
        try:
            cluster.create(new_programs)
            yield cluster
        except DatabaseError:
            shutil.rmtree(cluster.folder, ignore_errors=True)
            raise
        cluster.folder.rename(self._home.data(new_programs.major))

    def _create(self) -> None:
        new_programs = self._programs()
        logger.info("Creating a database in %s", self.home)
        with self._staged(new_programs) as cluster:
            cluster.create_database(new_programs)

    def _launch(self, port: int | None) -> None:
        cluster, its_programs = self._cluster(), self._programs()
        assert cluster
        logger.info("Starting the embedded server; 'hexdb server stop' stops it")
        if its_programs.major < programs.CURRENT_MAJOR:
            logger.info(
                "It stays on PostgreSQL %d until you run 'hexdb server upgrade'", its_programs.major
            )
        self._stop()
        private = Socket(self._home.make_socket_folder())
        actual = Socket(private.folder, port or private.port)
        cluster.start(its_programs, actual, on_loopback=port is not None)
        if port is not None:
            self._set_password(actual)
        if actual != private:  # so that the private URL is the same whatever the port
            private.path.symlink_to(actual.path.name)

    def _stop(self) -> None:
        for cluster in self._cluster(), Cluster(self._home, self._home.staging):
            if cluster and cluster.folder.exists():
                cluster.stop()
        if self._home.account.has_private_folder(folder := self._home.socket_folder()):
            shutil.rmtree(folder)

    def _set_password(self, socket: Socket) -> None:
        with psycopg.connect(socket.url("postgres")) as connection:
            # Hashed here, so that no statement in the server's log can hold the password.
            verifier = connection.pgconn.encrypt_password(
                self._home.password().encode(), SUPERUSER.encode(), b"scram-sha-256"
            )
            statement = sql.SQL("ALTER ROLE CURRENT_USER PASSWORD {}")
            connection.execute(statement.format(verifier.decode()))
