"""The part under the pointer."""

from datetime import datetime
from typing import Any

import numpy as np

from hexdb.grid.ids import SLOT_KINDS, Kind
from hexdb.storage import reading
from hexdb.view import values
from hexdb.view.web.maps import OpenMap, Place, lines
from hexdb.view.web.reaches import Reach

ROOM = 0.35
"""The outer share of a cell that picks its edges and corners. The cell keeps most of the aim."""


def pick(
    stored: OpenMap, at: Place, kind: Kind | None, reach: Reach | None, time: datetime | None
) -> dict[str, Any] | None:
    """The nearest part, of one kind or of any, with all that the map says of it."""
    grid = stored.grid
    finders = {"cell": grid.cell_at, "edge": grid.edge_at, "corner": grid.corner_at}
    part = finders[kind](*at) if kind else grid.part_at(*at, room=ROOM)
    kind = SLOT_KINDS[part & 7]
    with stored.link.transaction() as connection:
        found = reading.part(connection, stored.name, kind, part)
    if found is None:
        return None
    if time is not None:
        layers = [layer.name for layer in stored.layers() if layer.kind == kind]
        then = values.read(stored, kind, layers, np.array([part]), time)[1]
        found |= {name: _or_none(value) for name, [value] in zip(layers, then, strict=True)}
    for field in values.fields(stored).values():
        if field.kind == kind and field.classes:
            names = dict(enumerate(field.classes, 1))
            found[field.name] = names.get(found[field.name], found[field.name])
    sides = grid.cell_edges(part) if kind == "cell" else [part] if kind == "edge" else []
    return {
        "id": part,
        "kind": kind,
        "center": grid.center(part),
        "lines": lines(grid, grid.boundary(np.array(sides, np.int64))),
        "values": found,
        "marks": [mark._asdict() for mark in stored.marks(parts=part)],
        "cost": None if reach is None else _or_none(reach.costs_of(np.array([part]))[0]),
    }


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
