"""Python in a process of its own, forked from one that has imported hexdb's libraries already.

Importing them takes longer than most commands do.
"""

import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

PATIENCE_S = 600

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    ["pytest", "alembic.command", "geopandas", "hexdb.api", "hexdb.cli", "hexdb.ingest",
     "hexdb.load", "hexdb.view.plot"]
)  # fmt: skip


def run_module(name, *arguments, cwd=None, **environment):
    """As `python -m name`, with its output captured as text."""
    command = [name, *map(str, arguments)]
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        settings = command, os.environ | environment, cwd or Path.cwd(), outputs
        process = _context.Process(target=_run, args=settings)
        process.start()
        try:
            process.join(PATIENCE_S)
        finally:
            process.kill()
            process.join()
        return CompletedProcess(command, process.exitcode, *(o.read_text() for o in outputs))


def _run(command, environment, cwd, outputs):
    for descriptor, path in enumerate(outputs, 1):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = command
    runpy.run_module(command[0], run_name="__main__")
