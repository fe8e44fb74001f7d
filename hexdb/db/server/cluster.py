"""One PostgreSQL data folder, and the processes that work on it.

Every such process inherits a lock on the folder. That, and no process ID, is what tells whether
any is left: IDs are reused, and a killed server's children can outlive it.
"""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hexdb.db.server.home import Home
from hexdb.db.server.programs import Programs
from hexdb.db.server.sockets import DATABASE, LOOPBACK, SUPERUSER, Socket
from hexdb.db.server.system import empty_folder, locked, may_be_postgres, output_tail
from hexdb.errors import DatabaseError

PATIENCE_S = 300

SETTINGS = {
    "cluster_name": "hexdb",
    "max_connections": "200",
    "shared_buffers": "512MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "4GB",
    "checkpoint_timeout": "15min",
    "log_checkpoints": "off",
    "random_page_cost": "1.1",
    "jit": "off",  # PostGIS's high cost estimates would have short queries compiled
    "max_locks_per_transaction": "256",  # each map is several partitions with their indexes
    "client_connection_check_interval": "2s",  # a killed loader's query lets go of its locks
}


@dataclass(frozen=True)
class Postmaster:
    """What a server wrote of itself when it started. It may have died since."""

    pid: int
    port: int | None


@dataclass(frozen=True)
class Cluster:
    home: Home
    folder: Path

    def create(self, programs: Programs) -> None:
        """Make a cluster with no databases of its own, in place of any half-made one."""
        if self.folder.exists():
            with self._claimed():
                empty_folder(self.folder)
            self.folder.rmdir()
        self.home.account.make_private_folder(self.folder)
        options = [f"--username={SUPERUSER}", "--auth-local=trust", "--auth-host=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale=C"]
        if programs.major >= 17:  # Unicode's upper and lower case, whatever the system has
            options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run(programs, "initdb", *options)
        settings = [f"ALTER SYSTEM SET {name} = '{value}'" for name, value in SETTINGS.items()]
        self._execute(programs, *settings)

    def create_database(self, programs: Programs) -> None:
        steps = f"CREATE DATABASE {DATABASE}", rf"\connect {DATABASE}", "CREATE EXTENSION postgis"
        self._execute(programs, *steps)

    @contextmanager
    def running_aside(self, programs: Programs) -> Iterator[Socket]:
        """Run a server for a while, on a socket that no client knows."""
        socket = Socket(self.home.make_socket_folder(), port=programs.major)
        try:
            self.start(programs, socket)
            yield socket
        finally:
            self.stop()

    def start(self, programs: Programs, socket: Socket, *, on_loopback: bool = False) -> None:
        """Start a server, in place of any that is left on this folder."""
        self.stop()
        # PostgreSQL would take a zombie, or a new process with the old ID, for a rival.
        if (former := self.postmaster()) and not may_be_postgres(former.pid):
            (self.folder / "postmaster.pid").unlink()
        Path(f"{socket.path}.lock").unlink(missing_ok=True)
        address = LOOPBACK if on_loopback else ""
        options = shlex.join(["-k", str(socket.folder), "-p", str(socket.port), "-h", address])
        self._run(programs, "pg_ctl", "start", "-s", f"--timeout={PATIENCE_S}", "-o", options)

    def stop(self) -> None:
        """Return once no process works on the folder."""
        with self._claimed():
            pass

    def postmaster(self) -> Postmaster | None:
        try:
            lines = (self.folder / "postmaster.pid").read_bytes().splitlines()
            pid, _, _, port, _, address, *_ = lines
            return Postmaster(int(pid), int(port) if address else None)
        except (FileNotFoundError, ValueError):
            return None

    @contextmanager
    def _claimed(self) -> Iterator[int]:
        deadline = time.monotonic() + PATIENCE_S

        def ask_to_stop() -> None:
            if time.monotonic() > deadline:
                raise DatabaseError(
                    f"A PostgreSQL process on {self.folder} does not stop.",
                    "End the processes named 'postgres: hexdb' and try again.",
                )
            # A negative ID is one of initdb's sessions, which ends by itself.
            if (server := self.postmaster()) and server.pid > 0 and may_be_postgres(server.pid):
                with suppress(ProcessLookupError):
                    os.kill(server.pid, signal.SIGINT)

        with locked(self.folder, ask_to_stop) as lock:
            yield lock

    def _execute(self, programs: Programs, *commands: str) -> None:
        # Single-user mode would need no server, but pg_dump skips what it makes as built in.
        with self.running_aside(programs) as socket:
            psql = [*programs.psql(socket.url("postgres")), *(f"-c{each}" for each in commands)]
            result = subprocess.run(psql, capture_output=True, errors="replace", env={})
        if result.returncode != 0:
            raise self._failure("psql", result.stderr)

    def _run(self, programs: Programs, name: str, *arguments: str) -> None:
        """Run a program on the folder, with none of the caller's terminal, pipes or settings."""
        account = self.home.account
        if not account.can_reach(programs.folder):
            raise DatabaseError(
                f"Under root the server runs as 'nobody', who cannot reach {programs.folder}.",
                "Keep PostgreSQL in a folder that is open to all: see $HEXDB_PROGRAMS.",
            )
        self.home.log.touch(0o600)
        with self._claimed() as lock, self.home.log.open("a+b") as log:
            start = log.tell()
            result = subprocess.run(
                [programs.folder / name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PGDATA": self._path_for_server(lock), "PATH": os.defpath, "LC_ALL": "C"}
                | programs.environment,
                pass_fds=[lock],
                start_new_session=True,
                user=account.uid if account.is_borrowed else None,
                group=account.gid if account.is_borrowed else None,
                extra_groups=[] if account.is_borrowed else None,
            )
            if result.returncode != 0:
                log.seek(start)
                raise self._failure(name, log.read().decode(errors="replace"))

    def _failure(self, program: str, output: str) -> DatabaseError:
        return DatabaseError(
            f"The embedded server's {program} failed ({output_tail(output)}).",
            f"The whole log is in {self.home.log}.",
        )

    def _path_for_server(self, descriptor: int) -> str:
        if self.home.account.can_reach(self.home.path):
            return str(self.folder)
        # Root chose a home inside a closed folder. Linux can name it by the inherited descriptor.
        if Path("/proc/self/fd").exists():
            return f"/proc/self/fd/{descriptor}"
        raise DatabaseError(
            f"Under root the server runs as 'nobody', who cannot reach {self.home.path}.",
            "Set $HEXDB_HOME to a folder that is open to all, or run hexdb as an ordinary user.",
        )
