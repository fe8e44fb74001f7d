"""A seeded random mix of all that changes or reads a map, on real connections at once.

The tests run a short one. For a long one: python -m tests.load.mix --operations 20000 --faults
"""

import argparse
import random
import threading
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import psycopg

import hexdb
from tests.databases import query, scratch_database
from tests.load.helpers import dunes, hills, leftovers

MAPS = "east", "west"
GRIDS = hexdb.Grid(2), hexdb.Grid(3)
TIMES = None, "2024-01-01", "2024-01-02"
LEVELS = "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"

# What an operation may be told when another came first. No deadlock is among them, and no timeout.
REFUSALS = {
    "22023": "no such cell or column",
    "23503": "no such layer",
    "23505": "the value exists",
    "2BP01": "in use",
    "40001": "old snapshot",
    "42704": "no such name",
    "42710": "the name is taken",
    "42P01": "no such view",
    "55000": "out of date",
}
FAULTS = {"57014", "57P01"}

SOME_CELL = "(SELECT id FROM hexdb.cells WHERE map = '{map}' ORDER BY id OFFSET {n} LIMIT 1)"
STATEMENTS = {
    "profile": "SELECT hexdb.create_profile('{map}', 'muddy', 'coalesce(to_cell.mud, 1)',"
    " replace => true)",
    "based profile": "SELECT hexdb.create_profile('{map}', 'slow', '{n}', base => 'muddy')",
    "drop profile": "SELECT hexdb.drop_profile('{map}', '{profile}')",
    "layer": "SELECT hexdb.create_layer('{map}', 'spare')",
    "drop layer": "SELECT hexdb.drop_layer('{map}', '{layer}')",
    "drop slice": "SELECT hexdb.drop_slice('{map}', 'mud', '2024-01-02Z')",
    "refresh": "SELECT hexdb.refresh_profile('{map}')",
    "refresh walk": "SELECT hexdb.refresh_profile('{map}', 'walk')",
    "door": "SELECT hexdb.add_door('{map}', 'SRID=4326;POINT({n} 0)', scenario => 'open')",
    "road": "SELECT hexdb.add_road('{map}', 'SRID=4326;LINESTRING(0 0, {n} 9)', 'ship',"
    " cost_per_m => 2)",
    "unmark": "DELETE FROM hexdb.marks"
    " WHERE id = (SELECT min(id) FROM hexdb.marks WHERE map = '{map}')",
    "edit value": "UPDATE hexdb.layer_values SET value = {n} WHERE (map, layer) = ('{map}', 'mud')"
    f" AND time IS NOT DISTINCT FROM {{time}} AND part = {SOME_CELL}",
    "edit height": "UPDATE hexdb.cells SET elevation_m = elevation_{end}_m"
    f" WHERE map = '{{map}}' AND id = {SOME_CELL}",
}
TRANSACTIONS = [
    *([name] for name in STATEMENTS),
    *[["edit value", "refresh"]] * 4,
    ["edit height", "refresh"],
    ["edit value", "door"],
    ["door", "edit value"],
    ["refresh walk", "refresh", "door"],
    ["layer", "edit value", "refresh"],
    ["profile", "door", "road", "layer"],
]

# Each is one statement, and so has one snapshot.
COUNTS = """
SELECT (SELECT cell_count FROM hexdb.maps WHERE name = '{map}'),
    (SELECT count(*) FROM hexdb.maps, hexdb._cell_ids(name)
     WHERE name = '{map}' AND storage = 'packed'),
    (SELECT count(*) FROM hexdb.cells WHERE map = '{map}'),
    (SELECT count(*) FROM hexdb.edges WHERE map = '{map}')
"""
WHOLE = {(grid.cell_count, grid.cell_count, 0, 0) for grid in GRIDS}
WHOLE |= {(grid.cell_count, 0, grid.cell_count, grid.edge_count) for grid in GRIDS} | {
    # A snapshot from the end of a first load shows attached tables, though not yet their map.
    (None, 0, cells, edges)
    for grid in GRIDS
    for cells, edges in product((0, grid.cell_count), (0, grid.edge_count))
}
IS_PRICED = """
SELECT bool_and(cost = coalesce(b.value, 1) AND reverse_cost = coalesce(a.value, 1))
FROM hexdb.pgr_edges('{map}', 'muddy')
LEFT JOIN hexdb.layer_values('{map}', 'mud') a ON a.part = source
LEFT JOIN hexdb.layer_values('{map}', 'mud') b ON b.part = target
"""


class Client:
    """Each public method is an operation."""

    def __init__(self, db, url, seed):
        self.db, self.url, self.random = db, url, random.Random(seed)

    def load(self, name):
        grid = self.random.choices(GRIDS, (4, 1))[0]
        elevation = self.random.choice([hills, dunes])
        self.db.load(name, grid, elevation=elevation, replace=True, progress=False)

    def drop(self, name):
        self.db.drop(name)
        self.load(name)

    def init(self, name):
        self.db.init()

    def ingest(self, name):
        cells = GRIDS[0].cell_at([self.random.uniform(-180, 180) for _ in range(30)], 20).tolist()
        values = [self.random.randint(1, 3) for _ in cells]
        self.db.map(name).ingest("mud", cells, values=values, time=self.random.choice(TIMES))

    def write(self, name):
        time = self.random.choice(TIMES)
        blanks = {
            "map": name,
            "n": self.random.randint(1, 41),
            "layer": self.random.choice(["spare", "spare", "mud"]),
            "profile": self.random.choice(["slow", "slow", "muddy"]),
            "time": f"'{time}Z'" if time else "NULL",
            "end": self.random.choice(["min", "max"]),
        }
        with self._begin(self.random.choices(LEVELS, (4, 1, 1))[0]) as connection:
            for statement in self.random.choice(TRANSACTIONS):
                connection.execute(STATEMENTS[statement].format(**blanks))
                self._pause(connection)

    def read(self, name):
        with self._begin(self.random.choice(LEVELS)) as connection:
            self._pause(connection)
            counts = connection.execute(COUNTS.format(map=name)).fetchone()
            assert counts in WHOLE, counts
            connection.execute(f"SELECT count(*) FROM hexdb_maps.{name}_cells")
            self._pause(connection)
            assert connection.execute(IS_PRICED.format(map=name)).fetchone() == (True,)

    def check(self, name):
        problems = self.db.map(name).check()
        assert all("out of date" in problem for problem in problems), problems

    def _begin(self, level):
        connection = psycopg.connect(self.url, application_name="hexdb")
        connection.isolation_level = psycopg.IsolationLevel[level.replace(" ", "_")]
        return connection

    def _pause(self, connection):
        connection.execute("SELECT pg_sleep(%s)", [self.random.choice([0, 0.002, 0.02])])


WEIGHTS = {"write": 100, "read": 50, "ingest": 25, "load": 6, "check": 4, "drop": 1, "init": 0.5}


def run(url, operations, *, seed=0, clients=4, faults=False):
    """Returns how often each operation had each outcome. Any other outcome is raised."""
    outcomes, is_over = Counter(), threading.Event()

    def work(db, number):
        client = Client(db, url, f"{seed} {number}")
        for _ in range(operations // clients):
            if is_over.is_set():
                return
            (operation,) = client.random.choices(list(WEIGHTS), WEIGHTS.values())
            try:
                getattr(client, operation)(client.random.choice(MAPS))
                outcomes[operation, "done"] += 1
            except BaseException as error:
                if (outcome := _excuse(error, faults)) is None:
                    is_over.set()
                    raise
                outcomes[operation, outcome] += 1

    def strike():
        chance = random.Random(seed)
        while not is_over.wait(chance.uniform(0, 0.5)):
            how = chance.choice(["cancel", "terminate"])
            victim = (
                "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
                " AND application_name = 'hexdb' AND state = 'active' ORDER BY random() LIMIT 1"
            )
            outcomes["fault", how] += len(
                query(url, f"SELECT pg_{how}_backend(pid) FROM ({victim}) victim")
            )

    with hexdb.connect(url) as db, warnings.catch_warnings(action="ignore"):
        _begin_with_maps(db)
        with ThreadPoolExecutor(clients + 1) as pool:
            workers = [pool.submit(work, db, number) for number in range(clients)]
            striker = pool.submit(strike if faults else bool)
            try:
                for worker in workers:
                    worker.result()
            finally:
                is_over.set()
            striker.result()
        for name in db.maps():
            db.map(name).refresh_profile()
            assert db.map(name).check() == []
            db.drop(name)
        assert leftovers(url) == []
    return outcomes


def _begin_with_maps(db):
    for name in MAPS:
        stored = db.load(name, GRIDS[0], elevation=hills, progress=False)
        stored.create_layer("mud")
        stored.create_profile("muddy", "coalesce(to_cell.mud, 1)")


def _excuse(error, faults):
    cause = error if isinstance(error, psycopg.Error) else error.__cause__
    state = getattr(cause, "sqlstate", None)
    if faults and (state in FAULTS or (state is None and isinstance(cause, psycopg.Error))):
        return "struck"
    if isinstance(error, hexdb.ConflictError | hexdb.InputError) and cause is None:
        return "refused"
    return REFUSALS.get(state)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clients", type=int, default=6)
    parser.add_argument("--faults", action="store_true", help="cancel and kill sessions too")
    with scratch_database() as scratch:
        for key, count in sorted(run(scratch, **vars(parser.parse_args())).items()):
            print(f"{count:7,}", *key, sep="  ")
