"""The grids that tests run over."""

import numpy as np

from hexdb.grid import Grid

SOLIDS = ["icosahedron", "octahedron", "tetrahedron"]
PROJECTIONS = ["equal_area", "gnomonic", "midpoint", "kinked"]


def globes(closed_form, recursive):
    """Every shape and projection, at the frequencies given for its kind of projection."""
    return [
        Grid(frequency, shape=shape, projection=projection)
        for shape in SOLIDS
        for projection in PROJECTIONS
        for frequency in (closed_form if projection in PROJECTIONS[:2] else recursive)
    ]


def name(grid):
    return f"{grid.shape}-{grid.projection}-{grid.frequency}"


def random_points(count, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform(-180, 180, count), np.degrees(np.arcsin(random.uniform(-1, 1, count)))
