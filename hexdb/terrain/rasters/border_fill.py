"""Values for cells that reach into a raster by a sliver, too thin to hold any sample.

A map of a raster's footprint stores every cell that overlaps it, and none should be a hole.
"""

import numpy as np

from hexdb.grid.arrays import Floats, Ints
from hexdb.sources.coordinates import convert
from hexdb.terrain.rasters.aligned import AlignedTiles
from hexdb.terrain.scanning.blocks import Block

_LEEWAY = 0.02  # of the way to the center: regions are chosen by outlines that are not exact


def fill_border(groups: list[AlignedTiles], block: Block, values: Floats) -> Floats:
    """Give empty cells whose center is off the rasters the value of a pixel that they touch."""
    empty = np.flatnonzero(np.isnan(values))
    for group in groups:
        empty = empty[~group.covers(block.x[empty], block.y[empty], block.grid.crs)]
    values = values.copy()
    for group in groups:
        if len(empty) and len(block.boxes(group.pixel_grid)):
            values[empty] = _touched(group, block, empty)
            empty = empty[np.isnan(values[empty])]
    return values


def _touched(group: AlignedTiles, block: Block, cells: Ints) -> Floats:
    """Try the points of the group that are nearest to each cell's center and to its corners."""
    pixel_grid, crs = group.pixel_grid, block.grid.crs
    x, y = (
        np.column_stack([center[cells], corner[block.corners[1][cells]]])
        for center, corner in zip((block.x, block.y), block.corner_points, strict=True)
    )
    pixels = np.array(pixel_grid.to_nearby_pixels(x, y, crs))
    nearest = pixel_grid.clamp(pixels)
    inward = nearest + _LEEWAY * (pixels[..., :1] - nearest)
    x, y = convert(*pixel_grid.to_world(*inward), pixel_grid.crs, crs)
    inside = block.holds(cells[:, None], x, y)

    found = np.full(inside.shape, np.nan)
    found[inside] = group.at(
        *pixel_grid.to_world(*nearest[:, inside]), pixel_grid.crs, smooth=False
    )
    return found[np.arange(len(cells)), np.isnan(found).argmin(axis=1)]
