import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

from hexdb import Grid, HexdbError, InputError, parallelogram
from hexdb.load.blocks import BlockWriter
from hexdb.load.plan import make_plan
from hexdb.terrain import Terrain
from tests.db.server.helpers import wait_until
from tests.load.helpers import STRIP, fingerprint, hills, leftovers


@pytest.fixture
def expected(load, url):
    load("local", **STRIP, elevation=hills, workers=1)
    return fingerprint(url, "local")


def test_a_script_with_no_main_guard_and_a_lambda(url, expected, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "import hexdb, os\n"
        "from tests.load.helpers import STRIP, hills\n"
        "print('once')\n"
        "note = lambda: open(f'{os.path.dirname(__file__)}/{os.getpid()}.pid', 'w').close()\n"
        "hexdb.connect().load('pooled', **STRIP, workers=2,\n"
        "                     elevation=lambda lon, lat: note() or hills(lon, lat))\n"
    )
    environment = os.environ | {"HEXDB_URL": url, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")
    assert len(list(tmp_path.glob("*.pid"))) > 1
    assert fingerprint(url, "pooled") == expected


def test_a_function_that_cannot_be_sent_runs_here(load, url, expected):
    lock = threading.Lock()

    def guarded(lon, lat):
        with lock:
            return hills(lon, lat)

    load("here", **STRIP, elevation=guarded, workers=2)
    assert fingerprint(url, "here") == expected


def test_a_daemon_loads_by_itself(load, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert load("here", **STRIP, workers=2).cells == 512


def test_a_block_written_twice_counts_once(load, url, expected, monkeypatch):
    write = BlockWriter.__call__

    def write_twice(writer, batch):
        write(pickle.loads(pickle.dumps(writer)), batch)
        write(writer, batch)

    monkeypatch.setattr(BlockWriter, "__call__", write_twice)
    load("twice", **STRIP, elevation=hills, workers=1)
    assert fingerprint(url, "twice") == expected


@pytest.mark.parametrize(
    ("grid", "region"), [(Grid(256), None), (STRIP["grid"], parallelogram(400, 400))]
)
def test_a_batch_is_a_square_of_blocks(grid, region):
    plan = make_plan(grid, Terrain(), region, "packed", 10**6)
    batches = plan.batches()
    assert [block for batch in batches for block in batch] == plan.selection.blocks().tolist()
    assert max(map(len, batches)) == 4
    for batch in batches:
        firsts = np.array([plan.selection.cells(block)[0] for block in batch])
        assert np.ptp(grid.lattice.decode(firsts), axis=1).max() < 6 * 128


@pytest.mark.parametrize("storage", ["tables", "packed"])
def test_blocks_written_together_pass_a_check_one_by_one(db, load, storage):
    """On the tetrahedron, a corner's owner may lie two steps from its cells."""
    region = (-180, -2, 180, 2)
    load("belt", Grid(70, shape="tetrahedron"), region=region, elevation=hills, storage=storage)
    assert db.map("belt").check() == []


def test_a_block_that_never_arrives_stops_the_load(db, load, monkeypatch):
    write = BlockWriter.__call__
    monkeypatch.setattr(
        BlockWriter, "__call__", lambda writer, batch: batch[0] % 3 or write(writer, batch)
    )
    with pytest.raises(HexdbError, match="blocks reached the database"):
        load("holes", **STRIP, workers=1)
    assert db.maps() == []


def test_a_worker_that_dies_is_reported(db, load, url):
    parent = os.getpid()

    def fatal(lon, lat):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return lon

    with pytest.raises(HexdbError, match=r"worker process died.*--workers"):
        load("doomed", **STRIP, elevation=fatal, workers=2)
    assert db.maps() == []
    assert leftovers(url) == []


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", processes=True, dashboard_address="127.0.0.1:0"
    ) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--host=127.0.0.1", "--no-dashboard", "--nthreads=4"]
        processes = [
            subprocess.Popen(command, env=environment, cwd=tmp_path, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            wait_until(lambda: len(scheduler.scheduler.workers) == 2)
            yield address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_dask_with_a_worker_killed_midway_equals_a_local_load(
    load, url, sql, cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr("hexdb.load.cluster.WORKER_PATIENCE_S", 1)
    address, processes = cluster
    parent, trap = os.getpid(), tmp_path / "trap"

    def hills_with_a_trap(lon, lat):
        # The first worker to get here once the trap is set dies in the middle of its block.
        if os.getpid() != parent:
            try:
                trap.unlink()
            except FileNotFoundError:
                return hills(lon, lat)
            os.kill(os.getpid(), signal.SIGKILL)
        return hills(lon, lat)

    def set_the_trap(stage, done, total):
        if (stage, done) == ("write", 0):
            trap.touch()

    ((started,),) = sql("SELECT now()")
    options = {"grid": Grid(spacing_m=10_000), "region": (160, 20, -160, 20.2)}
    load("dask", **options, elevation=hills_with_a_trap, scheduler=address, progress=set_the_trap)

    assert {process.poll() for process in processes} == {None, -signal.SIGKILL}
    load("local", **options, elevation=hills, workers=1)
    assert fingerprint(url, "dask") == fingerprint(url, "local")
    writers = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query = 'COMMIT'"
    wait_until(lambda: sql(f"{writers} AND backend_start > %s", started) == [])  # none is leaked


def test_a_scheduler_that_is_not_there(db, load, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("hexdb.load.cluster.SCHEDULER_PATIENCE_S", 0.2)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            load("nowhere", **STRIP, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert db.maps() == []
