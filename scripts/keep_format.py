"""Dump the sample database as this release stores it. Every later release must open the dump.

    python -m scripts.keep_format /usr/lib/postgresql/15/bin

Run it once for each release that adds a revision, with the oldest PostgreSQL that hexdb supports.
"""

import json
import lzma
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import hexdb
from hexdb.db.install import this_release
from tests.databases import managed_server, program, query, scratch_database
from tests.sql import sample

FOLDER = Path(__file__).parent.parent / "tests/sql/formats"

FACTS = {
    "maps": "SELECT name, shape, frequency, srid, cell_count FROM hexdb.maps",
    "cells": "SELECT map, count(*), sum(id), round(sum(elevation_m)) FROM hexdb.cells GROUP BY 1",
    "edges": "SELECT map, count(*), sum(by_land::integer) FROM hexdb.edges GROUP BY 1",
    "corners": "SELECT map, count(*), sum(id) FROM hexdb.corners GROUP BY 1",
    "layer": "SELECT toll, count(*), sum(id) FROM hexdb_maps.world_cells GROUP BY 1",
    "marks": "SELECT id, map, part, kind, scenario, label FROM hexdb.marks",
    "profiles": "SELECT map, name, cost FROM hexdb.profiles WHERE NOT is_built_in",
    "routes": """
        SELECT profile, scenario, count(*), round(sum(cost) / 1000)
        FROM unnest(ARRAY['walk', 'ship', 'truck']) profile, unnest(ARRAY['war', 'peace']) scenario,
            hexdb.reach(
                'world', ARRAY[hexdb.cell_at('world', 0, 0), hexdb.cell_at('world', 170, 0)],
                profile, scenarios => ARRAY[scenario])
        GROUP BY 1, 2
    """,
    "roads": "SELECT id, map, profile, speed_kmh, cost_per_m, scenario, label FROM hexdb.roads",
    "packed": """
        SELECT count(*), round(sum(elevation_m)), round(sum(land_fraction)),
               sum(hexdb.layer_value('sea', 'wind', id, '2030-01-01Z'))
        FROM hexdb_maps.sea_cells
    """,
    "indexes": "SELECT map, profile, landmarks FROM hexdb.profile_indexes",
    "voyages": """
        SELECT t.status, round(t.cost), round(t.length_m / 1e5)
        FROM unnest('{2030-01-01Z, 2030-01-05Z}'::timestamptz[]) departure, hexdb.travel(
            'sea', hexdb.center('sea', hexdb.cell_at('sea', -20, 45)),
            hexdb.center('sea', hexdb.cell_at('sea', 70, 0)), 'sailor', depart_at => departure) t
    """,
}


def facts(url: str, names: Iterable[str] = FACTS) -> dict[str, list[str]]:
    """What must read the same after any upgrade. An older dump has only the first few."""
    return {
        name: sorted(row for (row,) in query(url, f"SELECT t::text FROM ({FACTS[name]}) t"))
        for name in names
    }


def add_a_sea(url: str) -> None:
    """What the sample lacks: packed terrain and slices, coasts, a timed profile and an index."""
    with hexdb.connect(url) as db:
        sea = db.load("sea", hexdb.Grid(6), elevation=continent, storage="packed", progress=False)
        cells = sea.grid.cells()
        for time, wind in ("2030-01-01", 1), ("2030-01-10", 2):
            sea.ingest("wind", cells, values=wind + cells // 8 % 2, time=time, progress=False)
        sea.create_profile("sailor", "1e-4 / to_cell.wind", base="ship", unit="h", timed=True)
        sea.index_profile("ship", landmarks=2)


def continent(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    return 35 - np.hypot(lon - 20, lat)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    dump = FOLDER / f"{this_release().revision}.xz"
    with managed_server(sys.argv[1]), scratch_database() as url:
        sample.fill(url)
        add_a_sea(url)
        command = [program("pg_dump"), "-Fc", "-Z0", "--schema=hexdb*", url]
        dump.write_bytes(lzma.compress(subprocess.check_output(command)))
        text = json.dumps(facts(url), indent=1, ensure_ascii=False)
        dump.with_suffix(".json").write_text(f"{text}\n", encoding="utf-8")
