"""Building hexdb_native: the same three files that its Makefile makes.

This calls the compiler itself, because make may be missing, and fails on a folder with a space.
"""

import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from hexdb.compiled.library import FLAGS, find_compiler
from hexdb.db.install import ROOT
from hexdb.db.server.system import output_tail
from hexdb.errors import DatabaseError

NAME = "hexdb_native"
SOURCE = ROOT / "sql" / "native"


@dataclass(frozen=True)
class Installation:
    """The folders of one PostgreSQL."""

    programs: Path
    headers: Path
    other_headers: Path
    libraries: Path
    extensions: Path

    @classmethod
    def from_settings(cls, settings: Mapping[str, str]) -> Self:
        """From what the program pg_config, or the view of that name, shows."""
        return cls(
            programs=Path(settings["BINDIR"]),
            headers=Path(settings["INCLUDEDIR-SERVER"]),
            other_headers=Path(settings["INCLUDEDIR"]),
            libraries=Path(settings["PKGLIBDIR"]),
            extensions=Path(settings["SHAREDIR"], "extension"),
        )

    @classmethod
    def from_program(cls, pg_config: Path) -> Self:
        try:
            lines = subprocess.check_output([pg_config], text=True).splitlines()
            return cls.from_settings(
                {k: v for k, _, v in (line.partition(" = ") for line in lines)}
            )
        except (OSError, KeyError, subprocess.CalledProcessError):
            raise DatabaseError(
                f"{pg_config} is not PostgreSQL's pg_config.",
                "Give a path such as /usr/lib/postgresql/17/bin/pg_config.",
            ) from None

    @property
    def library(self) -> Path:
        suffix = ".dylib" if (self.libraries / "plpgsql.dylib").exists() else ".so"
        return self.libraries / f"{NAME}_{version()}{suffix}"

    @property
    def script(self) -> Path:
        return self.extensions / f"{NAME}--{version()}.sql"

    @property
    def control(self) -> Path:
        return self.extensions / f"{NAME}.control"


@cache
def version() -> str:
    """A checksum of the source, so that the kernels always match the SQL they came with."""
    source = b"".join(path.read_bytes() for path in _sources(".c", ".h", ".sql"))
    return hashlib.sha256(source).hexdigest()[:12]


def install_files(target: Installation, *, flags: Sequence[str] = ()) -> None:
    """Put this version beside any others. Each file appears whole, so callers need no lock."""
    if not (target.headers / "postgres.h").exists():
        raise DatabaseError(
            f"PostgreSQL's headers are not in {target.headers}.",
            "Run this on the server's own machine, with its development package installed "
            "(postgresql-server-dev-N on Debian, postgresqlN-devel on Red Hat).",
        )
    script = "".join(path.read_text("utf-8") for path in _sources(".sql"))
    script = script.replace("MODULE_PATHNAME", target.library.stem)
    control = (SOURCE / f"{NAME}.control.in").read_text("utf-8").replace("@VERSION@", version())
    try:
        if not target.library.exists():
            _write(target.library, _compile(target, flags), 0o755)
        _write(target.script, script.encode(), 0o644)
        _write(target.control, control.encode(), 0o644)
    except PermissionError as error:
        raise DatabaseError(
            f"This user may not write to {Path(error.filename).parent}.",
            "Run 'hexdb native install' with sudo.",
        ) from error


def _sources(*suffixes: str) -> list[Path]:
    paths = *SOURCE.glob("core/*"), *SOURCE.glob("pg/*")
    return sorted(path for path in paths if path.suffix in suffixes)


def _compiler() -> list[str]:
    if command := find_compiler():
        return command
    raise DatabaseError(
        "There is no C compiler.",
        "Install one (apt install gcc, dnf install gcc, or xcode-select --install), "
        "then run 'hexdb native install'.",
    )


def _linking(target: Installation) -> list[str | Path]:
    if sys.platform == "darwin":
        # Left to be looked up at run time, hash_create would bind to the system's own.
        return ["-bundle", "-bundle_loader", target.programs / "postgres"]
    return ["-shared", "-Wl,-Bsymbolic", "-lm"]


def _compile(target: Installation, flags: Sequence[str]) -> bytes:
    folders = ["-I", target.headers, "-idirafter", target.other_headers]
    folders += ["-idirafter", SOURCE / "pg/compat"]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, target.library.name)
        command = [
            *_compiler(),
            *FLAGS,
            "-D_GNU_SOURCE",  # PostgreSQL's headers assume it
            *flags,
            *folders,
            *_sources(".c"),
            *_linking(target),
            "-o",
            output,
        ]
        result = subprocess.run(list(map(str, command)), capture_output=True, errors="replace")
        if result.returncode != 0:
            errors = (line for line in result.stderr.splitlines() if "error:" in line)
            raise DatabaseError(
                f"{NAME} did not compile ({next(errors, output_tail(result.stderr))}).",
                "Set $CC to a working gcc or clang, then run 'hexdb native install'.",
            )
        return output.read_bytes()


def _write(path: Path, content: bytes, mode: int) -> None:
    if path.exists() and path.read_bytes() == content:
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{NAME}") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.chmod(mode)
        draft.replace(path)
