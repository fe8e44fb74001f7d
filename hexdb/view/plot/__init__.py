"""Pictures of a map, through Matplotlib.

Each pixel looks up its cell, so the work follows the size of the picture, never that of the map.

cameras    from a map's coordinates to the page and back
colors     shaded relief, and the scales of layers
overlays   lines over the cells: outlines, walls, roads, routes, the graticule
figure     the whole picture
"""

from hexdb.view.plot.figure import plot, save

__all__ = ["plot", "save"]
