"""Values for cells that reach into a raster by a sliver, too thin to hold any sample.

A map of a raster's footprint stores every cell that overlaps it, and none should be a hole.
"""

import numpy as np

from hexdb.grid.arrays import Floats, Ints
from hexdb.terrain.coordinates import convert
from hexdb.terrain.rasters.sheets import Sheet
from hexdb.terrain.scanning.blocks import Block

_LEEWAY = 0.02  # of the way to the center: regions are chosen by outlines that are not exact


def fill_rim(sheets: list[Sheet], block: Block, values: Floats) -> Floats:
    """Give empty cells whose center is off the rasters the value of a pixel that they touch."""
    empty = np.flatnonzero(np.isnan(values))
    for sheet in sheets:
        empty = empty[~sheet.covers(block.x[empty], block.y[empty], block.grid.crs)]
    values = values.copy()
    for sheet in sheets:
        if len(empty) and len(block.boxes(sheet.canvas)):
            values[empty] = _touched(sheet, block, empty)
            empty = empty[np.isnan(values[empty])]
    return values


def _touched(sheet: Sheet, block: Block, cells: Ints) -> Floats:
    """Try the points of the sheet that are nearest to each cell's center and to its corners."""
    canvas, crs = sheet.canvas, block.grid.crs
    x, y = (
        np.column_stack([center[cells], corner[block.corners[1][cells]]])
        for center, corner in zip((block.x, block.y), block.corner_points, strict=True)
    )
    pixels = np.array(canvas.to_nearby_pixels(x, y, crs))
    nearest = canvas.clamp(pixels)
    inward = nearest + _LEEWAY * (pixels[..., :1] - nearest)
    x, y = convert(*canvas.to_world(*inward), canvas.crs, crs)
    inside = block.holds(cells[:, None], x, y)

    found = np.full(inside.shape, np.nan)
    found[inside] = sheet.at(*canvas.to_world(*nearest[:, inside]), canvas.crs, smooth=False)
    return found[np.arange(len(cells)), np.isnan(found).argmin(axis=1)]
