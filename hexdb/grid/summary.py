"""How even a grid is."""

from typing import NamedTuple

import numpy as np

from hexdb.grid.lattice import Lattice, Position
from hexdb.grid.surfaces import Globe, Surface

_MOST_ROWS = 256


class Summary(NamedTuple):
    cells: int | None
    edges: int | None
    corners: int | None
    """Counts are None on the endless plane."""
    odd_cells: int
    odd_sides: int | None
    spacing_m: float
    min_spacing_m: float
    max_spacing_m: float
    area_m2: float
    min_area_m2: float
    max_area_m2: float
    """Areas are those of hexagons, unless the grid has none."""


def summarize(surface: Surface[Lattice]) -> Summary:
    """Exact up to frequency 512; above that, the extremes are those of an even sample."""
    spacing, area = surface.spacing_m, surface.hexagon_area_m2
    if not isinstance(surface, Globe):
        return Summary(None, None, None, 0, None, spacing, spacing, spacing, area, area, area)

    # By symmetry, a sixth of one face has every shape of cell.
    lattice, f = surface.lattice, surface.lattice.frequency
    spread = np.linspace(0, (f + 1) // 2, _MOST_ROWS + 1).round().astype(np.int64)
    rows = np.union1d(spread, [1, f // 3])
    second, third = (weights.ravel() for weights in np.meshgrid(rows, rows))
    in_sixth = (third <= second) & (2 * second + third <= f)
    x, y = 6 * (second + third)[in_sixth], 6 * third[in_sixth]
    cells = lattice.encode(Position(np.zeros_like(x), x, y))

    neighbors = lattice.cell_cells(cells)
    centers = surface.centers(cells)[:, np.nonzero(neighbors)[0]]
    distances = surface.distance_m(centers, surface.centers(neighbors[neighbors != 0]))
    areas = surface.area_m2(cells[lattice.sides(cells) == 6] if f > 1 else cells)
    return Summary(
        *lattice.counts,
        len(lattice.solid.vertices),
        lattice.solid.odd_sides,
        spacing,
        float(distances.min()),
        float(distances.max()),
        area,
        float(areas.min()),
        float(areas.max()),
    )
