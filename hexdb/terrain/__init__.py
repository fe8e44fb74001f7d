"""Sources and a block of the grid in, values per part out. Knows no file format and no database.

sampling                a map's heights, land and water: the class Terrain
relief, water           the heights of a block, and what says where the water is
slopes                  slope and aspect, from the heights of corners
regions                 a map's area, from a box, a file or geometry
rasters/                any number of rasters as one field of values, and its statistics
scanning/               which pixels lie in which cells, and which of them connect
coasts/                 the land and water inside a cell, and the ways through them
vectors/                points, lines and polygons laid over a grid
parts                   what a layer's sampling asks of a map, and gives back
groups                  totals and maxima by group
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexdb.terrain.sampling import Sampled, Terrain

__all__ = ["Sampled", "Terrain"]


def __getattr__(name: str) -> Any:
    """Import on first use: GDAL takes a noticeable time to load, and tables do without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hexdb.terrain import sampling

    return getattr(sampling, name)
