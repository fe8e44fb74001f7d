"""Which PostgreSQL to run: one fetched from conda-forge, or one that is installed."""

import logging
import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hexdb.db.server.system import USE_A_URL, empty_folder, locked, make_folder, output_tail
from hexdb.errors import DatabaseError

logger = logging.getLogger("hexdb")

CURRENT_MAJOR = 18
OLDEST_MAJOR = 15
PLATFORMS_WITH_BUILDS = {("Linux", "x86_64"), ("Darwin", "x86_64"), ("Darwin", "arm64")}
USUAL_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


@dataclass(frozen=True)
class Programs:
    """The `bin` folder of a PostgreSQL that has PostGIS."""

    folder: Path
    major: int

    @property
    def environment(self) -> dict[str, str]:
        """Unless it is told its own folder, conda-forge's PROJ fails on datums such as NAD83."""
        data = self.folder.parent / "share/proj"
        return {"PROJ_DATA": str(data)} if data.is_dir() else {}

    def psql(self, url: str) -> list[str]:
        """The command for a psql that runs a script and stops at the first error."""
        return [str(self.folder / "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--dbname", url]


def for_new_data(store: Path) -> Programs:
    if chosen := _chosen():
        return chosen
    if _has_builds():
        return _fetched(store, CURRENT_MAJOR) or _fetch(store, CURRENT_MAJOR)
    if installed := _installed():
        return installed[max(installed)]
    raise _no_build(f"{OLDEST_MAJOR} or later")


def for_major(store: Path, major: int) -> Programs:
    """The programs for existing data, which no other major version can read."""
    if (chosen := _chosen()) and chosen.major == major:
        return chosen
    if found := _fetched(store, major) or _installed().get(major):
        return found
    if _has_builds():
        return _fetch(store, major)
    raise _no_build(str(major))


def _has_builds() -> bool:
    return (platform.system(), platform.machine()) in PLATFORMS_WITH_BUILDS


def _no_build(version: str) -> DatabaseError:
    return DatabaseError(
        f"There is no PostGIS to download for {platform.system()} on {platform.machine()}, "
        "and none is installed.",
        f"Install PostgreSQL {version} with PostGIS, or {USE_A_URL}.",
    )


def _chosen() -> Programs | None:
    if not (folder := os.environ.get("HEXDB_POSTGRES")):
        return None
    if programs := _inspect(Path(folder).expanduser().resolve()):
        return programs
    raise DatabaseError(
        f"$HEXDB_POSTGRES is {folder}, which is no PostgreSQL {OLDEST_MAJOR}+ with PostGIS.",
        "Set it to the folder that holds pg_config and postgres, or unset it.",
    )


def _installed() -> dict[int, Programs]:
    folders = [folder for pattern in USUAL_PLACES for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("pg_config"):
        folders.append(Path(on_path).parent)
    return {programs.major: programs for programs in map(_inspect, folders) if programs}


def _inspect(folder: Path) -> Programs | None:
    command = [str(folder / "pg_config"), "--bindir", "--sharedir", "--version"]
    try:
        answer = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        binaries, shared, version = answer.splitlines()
        major = int(version.removeprefix("PostgreSQL ")[:2])
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    needed = Path(binaries, "postgres"), Path(shared, "extension/postgis.control")
    usable = major >= OLDEST_MAJOR and all(file.exists() for file in needed)
    return Programs(Path(binaries), major) if usable else None


def _prefix(store: Path, major: int) -> Path:
    return store / f"postgresql-{major}"


def _fetched(store: Path, major: int) -> Programs | None:
    prefix = _prefix(store, major)
    return Programs(prefix / "bin", major) if (prefix / "complete").exists() else None


def _fetch(store: Path, major: int) -> Programs:
    # The programs have their own path built in, so they cannot be made aside and moved here.
    prefix = _prefix(store, major)
    make_folder(prefix)
    with locked(prefix) as lock:
        if not _fetched(store, major):
            logger.info("Fetching PostgreSQL %d with PostGIS (90 MB, once) into %s", major, prefix)
            cache = store / "downloads"
            try:
                _download(prefix, cache, major, lock)
            except DatabaseError:  # perhaps a hiccup, or what a killed download left in the cache
                shutil.rmtree(cache, ignore_errors=True)
                _download(prefix, cache, major, lock)
            (prefix / "complete").touch()
    return Programs(prefix / "bin", major)


def _download(prefix: Path, cache: Path, major: int, lock: int) -> None:
    empty_folder(prefix)
    # Earlier builds of PostGIS lack vector tiles, but they are all that older majors have.
    postgis = "postgis>=3.6.3" if major >= 18 else "postgis"
    script = Path(__file__).with_name("download.py")
    result = subprocess.run(
        [sys.executable, "-P", script, prefix, cache, f"postgresql={major}", postgis],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        pass_fds=[lock],
        umask=0o022,
    )
    if result.returncode != 0:
        raise DatabaseError(
            f"Could not fetch PostgreSQL {major} from conda-forge ({output_tail(result.stderr)}).",
            "Check the network and try again, set $HEXDB_POSTGRES to the bin folder of an "
            f"installed PostgreSQL with PostGIS, or {USE_A_URL}.",
        )
