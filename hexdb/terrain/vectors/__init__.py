"""Points, lines and polygons laid over a grid.

measures, overlay     which features meet which parts, and by how much
layer                 one statistic of a table's rows as a layer
"""

from hexdb.sources.features import read_features

__all__ = ["read_features"]
