"""Users' files and objects in; rasters, features and tables out. Knows no grid.

files, open_files       the files that a user names, and those that stay open between reads
rasters/                pixels of rasters and cubes, read a window at a time
tables/                 rows from files, frames and queries, read a batch at a time
features                geometry held whole, for regions, water, marks and roads
masks, roads            a raster as features; features as roads
h3_cells                H3's IDs, and the shapes of its cells
coordinates, shapes     points and geometry carried between coordinate systems
times, notices          moments and intervals; warnings
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexdb.sources.features import Features, read_features

__all__ = ["Features", "read_features"]


def __getattr__(name: str) -> Any:
    """Import on first use, as a query of the database needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hexdb.sources import features

    return getattr(features, name)
