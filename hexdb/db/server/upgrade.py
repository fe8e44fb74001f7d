"""Copy a cluster's roles and databases to a newer PostgreSQL.

A dump is slower than pg_upgrade, but it only reads the old cluster and brings PostGIS up to date.
"""

import tempfile
from collections.abc import Iterable, Iterator
from subprocess import DEVNULL, PIPE, Popen

from hexdb.db.server.cluster import Cluster
from hexdb.db.server.programs import Programs
from hexdb.db.server.sockets import SUPERUSER, Socket
from hexdb.db.server.system import output_tail
from hexdb.errors import DatabaseError

LEFT_OUT = (
    f"CREATE ROLE {SUPERUSER};".encode(),  # initdb has made it
    b"CREATE EXTENSION IF NOT EXISTS hexdb_native ",  # `hexdb init` builds it for the new server
    b"COMMENT ON EXTENSION hexdb_native ",
)


def copy_cluster(old: Cluster, old_programs: Programs, new: Cluster, programs: Programs) -> None:
    # Both run aside, so nothing is written behind the dump's back.
    with old.running_aside(old_programs) as source, new.running_aside(programs) as target:
        complaint = _dump_and_restore(programs, source, target)
    if complaint is not None:
        raise DatabaseError(
            f"The upgrade to PostgreSQL {programs.major} failed ({complaint}).",
            f"The data is unchanged, on PostgreSQL {old_programs.major}. If the new one lacks "
            "an extension, drop that and try again.",
        )


def _dump_and_restore(programs: Programs, source: Socket, target: Socket) -> str | None:
    """Pipe pg_dumpall into psql, and return what went wrong, if anything."""
    dump = [str(programs.folder / "pg_dumpall"), "--dbname", source.url("postgres")]
    restore = programs.psql(target.url("postgres"))
    with tempfile.TemporaryFile() as errors:
        try:
            with (
                Popen(dump, stdout=PIPE, stderr=errors, env={}) as dumper,
                Popen(restore, stdin=PIPE, stdout=DEVNULL, stderr=errors, env={}) as psql,
            ):
                assert dumper.stdout
                assert psql.stdin
                psql.stdin.writelines(_to_restore(dumper.stdout))
            if dumper.returncode == psql.returncode == 0:
                return None
        except BrokenPipeError:
            pass  # psql has stopped, and has said why
        errors.seek(0)
        return output_tail(errors.read().decode(errors="replace"))


def _to_restore(dump: Iterable[bytes]) -> Iterator[bytes]:
    in_data = False
    for line in dump:
        if in_data or not line.startswith(LEFT_OUT):
            yield line
        in_data = line != b"\\.\n" if in_data else line.endswith(b" FROM stdin;\n")
