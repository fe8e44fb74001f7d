"""Run the C kernels' tests under the address and undefined-behavior sanitizers.

    python -m scripts.sanitize_native [pytest's arguments]

It needs Linux and gcc. The tests run on a throwaway server, and any report fails the run.
"""

import dataclasses
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from hexdb.db import compiler
from hexdb.db.compiler import Installation
from hexdb.db.server import EmbeddedServer
from hexdb.db.server.programs import Programs
from hexdb.db.server.sockets import Socket
from hexdb.db.server.system import Account

TESTS = [
    "tests/sql/native",
    "tests/sql/30_queries/test_lookup.py",
    "tests/sql/30_queries/test_nesting.py",
    "--ignore=tests/sql/native/test_extension.py",
]
FLAGS = [
    "-g",
    "-O1",
    "-fno-wrapv",
    "-fno-omit-frame-pointer",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]

# A memory context carves many allocations out of one block, where an overrun would go unseen.
# With a tiny context of its own, each one but the smallest gets a block that ends where it does.
SEPARATE_ALLOCATIONS = """
#include "postgres.h"
#include "utils/memutils.h"
#define APART(parent) AllocSetContextCreate(parent, "sanitized", 0, 1024, 1024)
#define MemoryContextAlloc(context, size) MemoryContextAlloc(APART(context), size)
#define MemoryContextAllocHuge(context, size) MemoryContextAllocHuge(APART(context), size)
#define MemoryContextAllocZero(context, size) MemoryContextAllocZero(APART(context), size)
#define palloc(size) MemoryContextAlloc(CurrentMemoryContext, size)
#define palloc0(size) MemoryContextAllocZero(CurrentMemoryContext, size)
"""


def build(server: EmbeddedServer, folder: Path) -> None:
    installation = Installation.from_program(server.bin("pg_config"))
    compiler.install_files(installation)
    header = folder / "separate.h"
    header.write_text(SEPARATE_ALLOCATIONS)
    sanitized = dataclasses.replace(installation, libraries=folder, extensions=folder)
    compiler.install_files(sanitized, flags=[*FLAGS, "-include", str(header)])


@contextmanager
def sanitized_server(server: EmbeddedServer, folder: Path) -> Iterator[str]:
    """Start the server's data again, with the sanitizers' runtime and the library in `folder`."""
    server.ensure()
    major = server.status().major
    assert major is not None
    data = server.home / f"data-{major}"
    server.stop()

    account, private = Account.for_server(), folder / "private"
    account.make_private_folder(private)
    # The sanitizer follows PostGIS's exceptions only if the C++ library is there from the start.
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    environment = Programs(server.bin("pg_ctl").parent, major).environment | {
        "PATH": os.defpath,
        "LD_PRELOAD": f"{runtime} libstdc++.so.6",
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }

    def pg_ctl(*arguments: str) -> None:
        subprocess.run(
            [server.bin("pg_ctl"), "--silent", "--pgdata", data, *arguments],
            env=environment,
            cwd="/",
            user=account.uid if account.is_borrowed else None,
            check=True,
        )

    options = f"-h '' -k {private} -c 'dynamic_library_path={folder}:$libdir'"
    pg_ctl("start", "--log", str(private / "log"), "--options", options)
    try:
        yield Socket(private).url()
    finally:
        pg_ctl("stop", "--mode=immediate")  # a gentler one hangs if a report has just crashed it


def require_sanitized(url: str, folder: Path) -> None:
    """Silence from the plain library would prove nothing."""
    with psycopg.connect(url) as connection:
        connection.execute(f"LOAD '{compiler.NAME}_{compiler.version()}'")
        [(loaded,)] = connection.execute("SELECT pg_read_file('/proc/self/maps')")
    if f"{folder}/{compiler.NAME}" not in loaded:
        sys.exit("The server did not load the sanitized library.")


def main(arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="hexdb-sanitize-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        server = EmbeddedServer(folder / "home")
        build(server, folder)
        with sanitized_server(server, folder) as url:
            require_sanitized(url, folder)
            path = f"{server.bin('psql').parent}{os.pathsep}{os.environ['PATH']}"
            environment = os.environ | {"HEXDB_TEST_URL": url, "HEXDB_NATIVE": "1", "PATH": path}
            tests = subprocess.run([sys.executable, "-m", "pytest", *arguments], env=environment)
        log = (folder / "private/log").read_text(errors="replace")
    starts = [log.find(sign) for sign in ("ERROR: AddressSanitizer", "runtime error:")]
    if (start := min((at for at in starts if at >= 0), default=None)) is not None:
        print(log[log.rfind("\n", 0, start) + 1 :][:8000])
        return 1
    print("The sanitizers reported nothing.")
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or TESTS))
