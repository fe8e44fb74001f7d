"""How the server is reached: its private socket, and a loopback port on request."""

import socket
import struct
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from hexdb.errors import InputError

# Not "hexdb": a role of that name would have hexdb's schema first on its search path.
SUPERUSER = "postgres"
DATABASE = "hexdb"
LOOPBACK = "127.0.0.1"

PROTOCOL_VERSION = 3 << 16
CANNOT_CONNECT_NOW = b"\0C57P03\0"


class Answer(Enum):
    NONE = auto()
    NOT_YET = auto()
    READY = auto()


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

    def ping(self) -> Answer:
        """Ask as pg_isready does, without the cost of loading a driver."""
        options = f"user\0{SUPERUSER}\0database\0postgres\0\0".encode()
        startup = struct.pack("!ii", 8 + len(options), PROTOCOL_VERSION) + options
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(10)
            try:
                connection.connect(str(self.path))
                connection.sendall(startup)
                reply = connection.recv(4096)
            except (FileNotFoundError, ConnectionRefusedError):
                return Answer.NONE
            except (TimeoutError, BlockingIOError, ConnectionError):
                return Answer.NOT_YET
        return Answer.READY if reply and CANNOT_CONNECT_NOW not in reply else Answer.NOT_YET


def require_free_port(port: int) -> None:
    if not 1024 <= port <= 65535:
        raise InputError(f"The server cannot use port {port}.", "Choose from 1024 to 65535.")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is in use.", "Choose another.") from error
