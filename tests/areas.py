"""Zones that are hard to get right, and their areas by other means than hexdb's."""

import numpy as np
import pyproj
import shapely

ZONES = {
    "city": shapely.Polygon([(103.6, 1.3), (103.85, 1.25), (104.0, 1.37), (103.8, 1.45)]),
    "garden": shapely.box(12.45, 41.9, 12.4501, 41.9001),
    "ring": shapely.Point(20, -10).buffer(30) - shapely.Point(20, -10).buffer(12),
    "across_180": shapely.Point(179.9, -17).buffer(4),
    "cap": shapely.Polygon([(-180, -90), (180, -90), (180, -70), (0, -64), (-180, -70)]),
    "beside_pole": shapely.box(-30, 88, 120, 89.9),
    "octant": shapely.box(0, 0, 90, 90),
    "islands": shapely.MultiPoint([(k * 7.3 - 60, 58.4 - k) for k in range(9)]).buffer(0.4, 2),
}


def true_area_m2(shape):
    """On WGS84, in PROJ's cylindrical equal-area projection."""
    project = pyproj.Proj("+proj=cea +ellps=WGS84 +over")
    dense = shapely.segmentize(shape, 0.02)
    return shapely.transform(dense, lambda xy: np.column_stack(project(*xy.T))).area
