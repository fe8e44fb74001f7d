"""A map's coasts, read back as the records that coasts.py makes rows of."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hexdb.grid.arrays import Ints
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT
from hexdb.storage.copy import as_literal
from hexdb.storage.parts import StoredParts
from hexdb.terrain.coasts.links import Coast, Table
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER

_OF_CELLS = "build = %(build)s AND cell = ANY (%(cells)s::bigint[])"
_BLOCKS = f"""(
    SELECT *, CASE medium WHEN 'land' THEN {LAND} ELSE {WATER} END AS kind FROM hexdb.coast_blocks
    WHERE build = %(build)s AND medium IN ('land', 'water') AND block = ANY (%(blocks)s::bigint[])
) b"""

_CELLS = f"SELECT cell, frame, center_run FROM hexdb.coast_cells WHERE {_OF_CELLS}"

_RUNS = f"""
SELECT cell, r.row, r.start, r.end, r.parent, r.patch
FROM hexdb.coast_cells, unnest(rows, starts, ends, parents, patches)
    WITH ORDINALITY r ("row", start, "end", parent, patch, place)
WHERE {_OF_CELLS} ORDER BY cell, place
"""

# Which patches touch is kept with the cells, and which sides each medium crosses with the blocks.
_CONTACTS = f"""
SELECT cell, {UNKNOWN} AS kind, c.patch, c.far_cell, c.far_patch, false AS is_clear, place
FROM hexdb.coast_cells, unnest(near_patches, far_cells, far_patches)
    WITH ORDINALITY c (patch, far_cell, far_patch, place)
WHERE {_OF_CELLS}
UNION ALL
SELECT cell, kind, 0, far_cell, 0, NOT hexdb._is_hidden(ARRAY[shore], side::integer), 0
FROM {_BLOCKS} JOIN hexdb.graph_blocks s USING (build, block),
    LATERAL (SELECT * FROM unnest(s.ids, shores) c (cell, shore) WHERE shore > 0 OFFSET 0) c,
    unnest(hexdb.cell_cells(hexdb.grid_of(%(map)s), cell)) WITH ORDINALITY far (far_cell, side)
WHERE NOT hexdb._is_sealed(ARRAY[shore | 64], side::integer)
ORDER BY cell, place
"""

_LINKS = f"""
SELECT cells[tail] AS cell, kind, keys[tail] AS key, xyz[3 * tail - 2 : 3 * tail] AS point,
    far_cell, far_key
FROM (SELECT block, kind, keys[:], cells[:], xyz[:], exits, tails, heads, head_cells
      FROM {_BLOCKS} OFFSET 0) b,
    LATERAL (
        SELECT * FROM unnest(tails, heads, head_cells) WITH ORDINALITY
        UNION ALL
        SELECT tail::integer, far_cell, far_cell, 0
        FROM unnest(cells, exits) WITH ORDINALITY w (cell, bits, tail),
            unnest((hexdb.cell_cells(hexdb.grid_of(%(map)s), cell) || '{{0, 0, 0}}'::bigint[])[:6]
                   || cell) WITH ORDINALITY far (far_cell, bit)
        WHERE bits >> bit::integer - 1 & 1 = 1
    ) link (tail, far_key, far_cell, place)
ORDER BY block, kind, tail, place
"""


def stored_coasts(parts: StoredParts, cells: Ints) -> Iterator[Coast]:
    """Those in and beside some cells, if there are any."""
    asked = {
        "map": parts.record.name,
        "build": parts.record.build,
        "cells": as_literal(cells),
        "blocks": as_literal(np.unique(cells >> GRAPH_BLOCK_SHIFT)),
    }

    def table(query: str, **types: Any) -> Table:
        found = parts.execute(query, asked)
        names = [column.name for column in found.description]
        return np.array(list(map(tuple, found)), [(n, types.get(n, np.int64)) for n in names])

    if first := parts.execute(f"{_CELLS} LIMIT 1", asked).fetchone():
        yield Coast(
            table(_CELLS, frame=(float, len(first.frame))),
            table(_RUNS),
            table(_CONTACTS, is_clear=bool),
            table(_LINKS, point=(float, 3)),
        )
