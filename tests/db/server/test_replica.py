import subprocess

import pytest

import hexdb
from hexdb.db.server import EmbeddedServer
from tests.databases import engine_for
from tests.db.server.helpers import query, wait_until
from tests.sql import sample


@pytest.fixture
def replica(server, open_folder):
    sample.fill(server.ensure())
    replica = EmbeddedServer(open_folder / "replica")
    replica.home.mkdir(0o711)
    data, original = (each.home / f"data-{server.status().major}" for each in (replica, server))
    copy = [server.bin("pg_basebackup"), "-d", server.url, "-D", data, "-R", "-N", "-c", "fast"]
    subprocess.run(copy, check=True)
    subprocess.run(["chown", "-R", str(original.stat().st_uid), data], check=True)
    yield replica.ensure()
    replica.stop()


def test_queries_work_on_a_streaming_replica(server, replica):
    with hexdb.connect(server.url) as primary, hexdb.connect(replica) as standby:
        before = standby.map("world").route(sample.HERE, sample.THERE)
        primary.map("world").block([before.cells[2]], label="streamed")
        wait_until(lambda: query(replica, "SELECT bool_or(label = 'streamed') FROM hexdb.marks"))
        assert before.cells[2] not in standby.map("world").route(sample.HERE, sample.THERE).cells
        with engine_for(server.url).connect() as here, engine_for(replica).connect() as there:
            assert sample.answers(there) == sample.answers(here)
        with pytest.raises(hexdb.DatabaseError, match="Connect to the primary"):
            standby.map("world").block([sample.CELL])
