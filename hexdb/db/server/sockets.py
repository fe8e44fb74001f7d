"""How the server is reached: its private socket, and a loopback port on request."""

import socket
import time
from dataclasses import dataclass
from pathlib import Path

from psycopg.pq import PGconn, Ping

from hexdb.errors import InputError

# Not "hexdb": a role of that name would have hexdb's schema first on its search path.
SUPERUSER = "postgres"
DATABASE = "hexdb"
LOOPBACK = "127.0.0.1"
PING_TIMEOUT_S = 10


@dataclass(frozen=True)
class Socket:
    """A Unix socket, which PostgreSQL names after a port even when it opens none."""

    folder: Path
    port: int = 5432

    @property
    def path(self) -> Path:
        return self.folder / f".s.PGSQL.{self.port}"

    def url(self, database: str = DATABASE) -> str:
        return f"postgresql://{SUPERUSER}@/{database}?host={self.folder}&port={self.port}"

    def ping(self) -> Ping:
        """Ask as pg_isready does: OK; REJECT while it starts, stops or stalls; or NO_RESPONSE."""
        # The last two keep libpq's variables in the environment from leading elsewhere.
        options = f"connect_timeout={PING_TIMEOUT_S}&hostaddr=&gssencmode=disable"
        deadline = time.monotonic() + PING_TIMEOUT_S - 1
        answer = Ping(PGconn.ping(f"{self.url('postgres')}&{options}".encode()))
        if answer is Ping.NO_ATTEMPT:
            raise InputError(
                "The PG… variables in the environment do not allow a connection.",
                "Check $PGSERVICE, $PGSSLMODE and the like, or unset them.",
            )
        return Ping.REJECT if time.monotonic() > deadline else answer


def require_free_port(port: int) -> None:
    if not 1024 <= port <= 65535:
        raise InputError(f"The server cannot use port {port}.", "Choose from 1024 to 65535.")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is in use.", "Choose another.") from error
