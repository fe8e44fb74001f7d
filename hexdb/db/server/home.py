"""Where the embedded server keeps its files."""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from hexdb.db.server.system import Account, make_folder
from hexdb.errors import DatabaseError

# Short enough for a socket's address, and plain enough to stand in a URL or a list of hosts.
SOCKET_FOLDER_PATTERN = re.compile(r"[\w./-]{1,87}", re.ASCII)


def user_folder() -> Path:
    # Root's own folder is closed to the account that the server runs as.
    return Path("/var/lib/hexdb") if os.geteuid() == 0 else user_data_path("hexdb")


class Home:
    """The folder of one server."""

    def __init__(self, path: Path | None, account: Account) -> None:
        chosen = path or os.environ.get("HEXDB_HOME") or user_folder()
        self.path = Path(chosen).expanduser().resolve()
        self.account = account
        self.log = self.path / "server.log"
        self.staging = self.path / "staging"

    def make(self) -> None:
        make_folder(self.path, 0o711)

    def data(self, major: int) -> Path:
        return self.path / f"data-{major}"

    def major(self) -> int | None:
        """The PostgreSQL that the data needs. Folders of older ones are left by upgrades."""
        suffixes = (folder.name.removeprefix("data-") for folder in self.path.glob("data-*"))
        return max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=None)

    def programs(self) -> Path:
        """Where PostgreSQL itself goes: if possible, in one place for all of a user's homes."""
        if chosen := os.environ.get("HEXDB_PROGRAMS"):
            return Path(chosen).expanduser().resolve()
        shared = user_folder() / "programs"
        nearest = next(step for step in (shared, *shared.parents) if os.access(step, os.F_OK))
        return shared if os.access(nearest, os.W_OK) else self.path / "programs"

    def socket_folder(self) -> Path:
        """A folder that only the server's account can enter: the socket asks for no password."""
        self.make()
        name = f"socket-{self._identity()}"
        folder = self.path / name
        if not (SOCKET_FOLDER_PATTERN.fullmatch(str(folder)) and self.account.can_reach(self.path)):
            folder = Path("/tmp") / f"hexdb-{name}"
        return folder

    def make_socket_folder(self) -> Path:
        folder = self.socket_folder()
        with suppress(FileExistsError):
            self.account.make_private_folder(folder)
        if not self.account.has_private_folder(folder):
            raise DatabaseError(
                f"The folder for the server's socket, {folder}, is not private to this user.",
                "Remove it, or set $HEXDB_HOME to a folder of your own.",
            )
        return folder

    def password(self) -> str:
        """The password for the loopback port, made on first use."""
        file = self.path / "password"
        file.touch(0o600)
        if not file.read_text().strip():
            file.write_text(secrets.token_hex(24))
        return file.read_text().strip()

    def _identity(self) -> str:
        """A name that differs for a copy of this home, and for a new home in its place.

        The server of a deleted home lives on for a minute, then removes its socket.
        """
        link = self.path / "identity"
        if not link.is_symlink():
            with suppress(FileExistsError):  # unlike a file, a link appears whole or not at all
                link.symlink_to(secrets.token_hex(8))
        return hashlib.sha256(bytes(self.path / link.readlink())).hexdigest()[:12]
