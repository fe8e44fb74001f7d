"""Install PostgreSQL from conda-forge: download.py PREFIX CACHE SPEC...

This runs as a process of its own, so that its umask, event loop and threads are not the caller's.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

CHANNELS = ["conda-forge"]


async def solve(specs: list[str], cache: Path) -> list[rattler.RepoDataRecord]:
    gateway = rattler.Gateway(cache_dir=cache / "index")
    machine = rattler.VirtualPackage.detect()
    needed = await rattler.solve(CHANNELS, specs, gateway, virtual_packages=machine)
    try:
        with_routing = await rattler.solve(
            CHANNELS,
            [*specs, "pgrouting"],
            gateway,
            virtual_packages=machine,
            pinned_packages=needed,
        )
    except SolverError:
        return needed  # hexdb itself routes without it
    # pgRouting is 1 MB. Its package asks for 110 MB of Python, Perl and CGAL that it never loads.
    return needed + [record for record in with_routing if record.name.normalized == "pgrouting"]


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    records = await solve(specs, cache)
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    prefix, cache, *specs = sys.argv[1:]
    try:
        asyncio.run(install(Path(prefix), Path(cache), specs))
    except Exception as error:  # rattler's errors have no base of their own
        sys.exit(str(error))
    os._exit(0)  # rattler's threads can crash the interpreter while it shuts down
