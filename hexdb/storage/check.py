"""Verifying a stored map. Each problem is one sentence; nothing is changed."""

from collections.abc import Iterator
from typing import Any

from hexdb.grid import Grid
from hexdb.storage.built_in_profiles import BUILT_IN
from hexdb.storage.check_blocks import compare_blocks
from hexdb.storage.check_parts import compare_with_grid
from hexdb.storage.session import PARTS, Session, column

_IS_STORED = " OR ".join(
    f"EXISTS (SELECT FROM hexdb.{parts} p WHERE (p.map, p.id) = (%(map)s, part))" for parts in PARTS
)

# What is wrong, and the rows that it is wrong with.
RULES = {
    "Cells have a height that is not a finite number": """
        SELECT id FROM hexdb.cells WHERE map = %(map)s AND
            greatest(abs(elevation_m), abs(elevation_min_m), abs(elevation_max_m)) >= 'Infinity'""",
    "Corners have a height that is not a finite number": """
        SELECT id FROM hexdb.corners WHERE map = %(map)s AND abs(elevation_m) >= 'Infinity'""",
    "Cells have a mean height outside their least and greatest": """
        SELECT id FROM hexdb.cells WHERE map = %(map)s
          AND (elevation_m NOT BETWEEN elevation_min_m AND elevation_max_m
               OR num_nulls(elevation_m, elevation_min_m, elevation_max_m) IN (1, 2))""",
    "Cells have a land_fraction outside 0 to 1": """
        SELECT id FROM hexdb.cells WHERE map = %(map)s AND land_fraction NOT BETWEEN 0 AND 1""",
    "Layers have values on parts that the map lacks": f"""
        SELECT DISTINCT part FROM hexdb.layer_values WHERE map = %(map)s AND NOT ({_IS_STORED})""",
    "Marks lie on parts that the map lacks": f"""
        SELECT DISTINCT part FROM hexdb.marks WHERE map = %(map)s AND NOT CASE
            WHEN hexdb._is_packed(map) THEN hexdb._is_stored(map, part) ELSE {_IS_STORED} END""",
}

# From the catalog's rows, which keep to the snapshot, as to_regclass does not.
_MISSING_OBJECTS = """
SELECT format('The view hexdb_maps.%%s is missing.', view_name)
FROM unnest('{cells, edges, corners}'::text[]) parts, concat(%(map)s::text, '_', parts) view_name
WHERE NOT EXISTS (
    SELECT FROM pg_class WHERE relnamespace = 'hexdb_maps'::regnamespace AND relname = view_name)
UNION ALL
SELECT format('The index hexdb.%%s is missing or invalid.', index_name)
FROM hexdb.maps, format('srid_%%s', srid) typed,
    unnest('{cells, cells, edges, corners}'::text[], ARRAY['geom', typed, typed, typed])
        AS i (parts, role),
    format('%%s_%%s_%%s', parts, partition, role) index_name
WHERE name = %(map)s AND storage = 'tables' AND NOT EXISTS (
    SELECT FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE relnamespace = 'hexdb'::regnamespace AND relname = index_name AND indisvalid)
"""


def find_problems(session: Session, record: Any, grid: Grid) -> list[str]:
    """`record` is the map's row in `hexdb.maps`. The session must keep one snapshot."""
    name, is_packed = record.name, record.storage == "packed"
    profiles = column(session, "SELECT name FROM hexdb.profiles WHERE map = %s", name)
    return [
        *(compare_blocks if is_packed else compare_with_grid)(session, record, grid),
        *_broken_rules(session, name),
        *(row[0] for row in session.execute(_MISSING_OBJECTS, {"map": name})),
        *(
            f"The built-in profile {p.name!r} is missing."
            for p in BUILT_IN
            if p.name not in profiles
        ),
        *column(session, "SELECT * FROM hexdb._check_graph(%s)", name),
    ]


def _broken_rules(session: Session, name: str) -> Iterator[str]:
    for complaint, query in RULES.items():
        counted = f"SELECT count(*), min(id) FROM ({query}) found (id) HAVING count(*) > 0"
        for count, example in session.execute(counted, {"map": name}):
            yield f"{complaint}: {count:,}, such as {example}."
