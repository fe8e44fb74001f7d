"""Dump the sample database as this release stores it. Every later release must open the dump.

    python -m scripts.keep_format /usr/lib/postgresql/15/bin

Run it once for each release that adds a revision, with the oldest PostgreSQL that hexdb supports.
"""

import json
import lzma
import subprocess
import sys
from pathlib import Path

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
}


def facts(url: str) -> dict[str, list[str]]:
    """What must read the same after any upgrade."""
    return {
        name: sorted(row for (row,) in query(url, f"SELECT t::text FROM ({statement}) t"))
        for name, statement in FACTS.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    dump = FOLDER / f"{this_release().revision}.xz"
    with managed_server(sys.argv[1]), scratch_database() as url:
        sample.fill(url)
        command = [program("pg_dump"), "-Fc", "-Z0", "--schema=hexdb*", url]
        dump.write_bytes(lzma.compress(subprocess.check_output(command)))
        text = json.dumps(facts(url), indent=1, ensure_ascii=False)
        dump.with_suffix(".json").write_text(f"{text}\n", encoding="utf-8")
