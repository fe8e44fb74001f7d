"""A map that is loaded again with a larger region. IDs stay, and so does all that names them."""

from typing import Any

import numpy as np

from hexdb.grid.arrays import Ints, distinct
from hexdb.grid.regions import Selection
from hexdb.storage.copy import as_literal
from hexdb.storage.parts import StoredCells, StoredParts
from hexdb.storage.session import Session, column, value

_BARRIERS = """
SELECT count(*) FROM hexdb.marks
WHERE map = %s AND part = ANY (%s::bigint[]) AND kind IN ('wall', 'blocked')
"""


def cell_left_out(session: Session, stored: Any, selection: Selection) -> int | None:
    """A cell of a stored map that a selection of the same grid lacks, if there is one."""
    if selection.describe() is None:
        return None
    held = StoredCells(session.execute, stored)
    for block in held.blocks():
        cells = held.cells(block)
        if len(lost := cells[~selection.contains(cells)]):
            return int(lost[0])
    return None


def loose_ends(session: Session, name: str, former_border: Ints) -> list[str]:
    """A sentence for each kind of users' work that stops short of the grown map's new cells."""
    parts = StoredParts(session, name)
    opened = np.setdiff1d(former_border, parts.border)
    if not len(opened):
        return []
    ends = []
    if layers := column(session, "SELECT name FROM hexdb.layers WHERE map = %s ORDER BY 1", name):
        ends.append(
            f"The new cells of '{name}' have no values of {', '.join(layers)}. Ingest again to "
            "give them some: until then, a profile whose cost needs one does not enter them."
        )
    beside = distinct(np.append(opened, parts.lattice.cell_edges(opened)))
    if count := value(session, _BARRIERS, name, as_literal(beside)):
        ends.append(
            f"Walls or blocks of '{name}' ({count:,} marks) reach its old border, and end there: "
            "routes may now go round them. Add what lies beyond, or delete those of block_border."
        )
    return ends
