"""What the server needs of the operating system: locks, folders and an account to run as."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hexdb.errors import DatabaseError

if sys.platform != "win32":
    import fcntl
    import pwd

USE_A_URL = "give the URL of a PostGIS database with --database or $HEXDB_URL"


@dataclass(frozen=True)
class Account:
    """Whom the server runs as: the user, or `nobody` for root, whom PostgreSQL refuses."""

    uid: int
    gid: int

    @classmethod
    def for_server(cls) -> Self:
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        try:
            nobody = pwd.getpwnam("nobody")
        except KeyError:
            raise DatabaseError(
                "PostgreSQL does not run as root, and there is no user 'nobody' to run it as.",
                f"Run hexdb as an ordinary user, or {USE_A_URL}.",
            ) from None
        return cls(nobody.pw_uid, nobody.pw_gid)

    @property
    def is_borrowed(self) -> bool:
        return self.uid != os.geteuid()

    def can_reach(self, folder: Path) -> bool:
        if not self.is_borrowed:
            return True
        return all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents))

    def make_private_folder(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        os.chown(folder, self.uid, self.gid, follow_symlinks=False)

    def has_private_folder(self, folder: Path) -> bool:
        try:
            found = folder.lstat()
        except FileNotFoundError:
            return False
        return found.st_uid == self.uid and found.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700


def make_folder(folder: Path, mode: int = 0o755) -> None:
    """Make a folder and its parents so that `nobody` can pass through, whatever the umask."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        folder.chmod(mode)


def empty_folder(folder: Path) -> None:
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


@contextmanager
def locked(folder: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[int]:
    """Lock a folder, and yield the descriptor that holds the lock.

    A program that is handed the descriptor holds the lock too, as do its children, until the
    last of them ends. So however they were killed, a free lock proves that all are gone.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                while_waiting()
                time.sleep(0.02)
        yield descriptor
    finally:
        os.close(descriptor)


def may_be_postgres(pid: int) -> bool:
    """False if the process is known to be dead, a zombie or some other program."""
    if not Path("/proc/self").exists():
        return True
    try:
        return b"postgres" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return False


def output_tail(output: str) -> str:
    """The end of a failed program's output, on one line."""
    return " ".join(" ".join(output.strip().splitlines()[-8:]).split())
