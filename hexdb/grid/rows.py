"""The rows that grids and maps both return. Asked with arrays, each field is an array."""

from typing import NamedTuple

from hexdb.grid.arrays import OneOrMany

COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Neighbor(NamedTuple):
    cell: OneOrMany
    edge: OneOrMany
    bearing: OneOrMany
    """Degrees clockwise from north."""
    compass: OneOrMany
    distance_m: OneOrMany


class DiskCell(NamedTuple):
    cell: OneOrMany
    steps: OneOrMany


class CellShare(NamedTuple):
    cell: OneOrMany
    share: OneOrMany


class PathStep(NamedTuple):
    """As pgRouting has it: the edge and cost lead to the next row, and are −1 and 0 on the last."""

    seq: int
    cell: int
    edge: int
    cost: float
    agg_cost: float


class Reached(NamedTuple):
    """A cell, the cost from its nearest source, and the cell before it on the way."""

    cell: int
    cost: float
    source: int
    previous: int | None
