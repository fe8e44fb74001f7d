"""Choosing a file's format, and writing it so that a failure leaves the older file whole."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hexdb.errors import ConflictError, InputError

PathLike = str | os.PathLike[str]


def choose_format(path: PathLike, given: str | None, suffixes: Mapping[str, str]) -> str:
    """The format that was named, or that the suffix stands for."""
    name = (given or Path(path).suffix).lower().removeprefix(".")
    if name in suffixes.values():
        return name
    if name in suffixes:
        return suffixes[name]
    raise InputError(
        f"There is no format {given!r}."
        if given
        else f"Cannot tell a format from the name {path}.",
        f"{'Use' if given else 'End it in'} one of: {', '.join(suffixes)}.",
    )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A draft to write, which takes the file's place once it is complete."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file.", "Give the name of a file to write.")
    if Path(f"{target}-wal").exists():  # SQLite would replay the old file's log into the new one
        raise ConflictError(f"{path} is open in another program.", "Close it, or use another name.")
    try:
        # A folder, since some libraries write journals beside the file.
        with TemporaryDirectory(dir=target.parent, prefix=".hexdb-") as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise cannot_write(path, error.strerror or error) from error


def cannot_write(path: PathLike, cause: object) -> InputError:
    return InputError(
        f"Cannot write {path}: {str(cause).rstrip('. ')}.",
        "Check that its folder exists, is writable and has room. An older file is unchanged.",
    )
