"""Points, lines and polygons laid over a grid.

measures, overlay     which features meet which parts, and by how much
tally                 one statistic for each part, gathered from batches
layer                 a source's rows as layers
"""

from hexdb.sources.features import read_features

__all__ = ["read_features"]
