"""For the tests of coasts: masks of land and water, and answers found among their pixels."""

import math
from itertools import product

import numpy as np
import shapely
from pyproj import Transformer
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

from tests.sql.ground import apart_m
from tests.terrain.helpers import pixel_centers, write

MEDIA = {"ship": 1, "walk": 0}


def archipelago(seed, shape=(180, 180), grain=4, water=0.56):
    """Islands, inlets and lakes of many sizes. 1 is water."""
    rng = np.random.default_rng(seed)
    noise = sum(
        scale * ndimage.gaussian_filter(rng.normal(size=shape), scale, mode="wrap")
        for scale in (grain / 2, grain, 2 * grain)
    )
    return (noise < np.quantile(noise, water)).astype(np.uint8)


class Chart:
    """A mask in a file. Places are in the coordinates of a map, whose system is `map_crs`."""

    def __init__(self, path, mask, transform, crs=None, map_crs=None):
        self.mask, self.transform, self.map_crs = mask, transform, map_crs
        self.path = write(path, mask, transform, crs)
        self._convert = crs and Transformer.from_crs(crs, map_crs, always_xy=True).transform
        self.places = np.stack(self.to_map(*pixel_centers(transform, mask.shape)), axis=-1)

    def to_map(self, x, y):
        x, y = self._convert(x, y) if self._convert else (x, y)
        return ((x + 180) % 360 - 180, y) if self.map_crs == "EPSG:4326" else (x, y)

    def pixels_of(self, points):
        x, y = points.T
        if self._convert:
            x, y = self._convert(x, y, direction="INVERSE")
        if abs(self.transform.a) < 1 and self._convert:  # degrees
            x = (x - self.transform.c) % 360 + self.transform.c
        column, row = ~self.transform @ (x, y)
        last = np.subtract(self.mask.shape, 1)
        return tuple(np.clip(np.column_stack([row, column]), 0, last).astype(int).T)

    def apart_m(self, a, b):
        return apart_m(a, b) if self.map_crs == "EPSG:4326" else np.linalg.norm(a - b, axis=-1)

    def pixels_astray(self, line, kind):
        """How far from the nearest pixel of one kind a line ever is."""
        points = shapely.get_coordinates(shapely.segmentize(line, line.length / 4000))
        return ndimage.distance_transform_edt(self.mask != kind)[self.pixels_of(points)].max()

    def main_pixels(self, kind, margin):
        """The flat indexes of the largest body of one kind, but for those near the rim."""
        labels, _ = ndimage.label(self.mask == kind)
        inner = np.zeros_like(labels)
        inner[margin:-margin, margin:-margin] = labels[margin:-margin, margin:-margin]
        return np.flatnonzero(inner == np.bincount(inner.ravel())[1:].argmax() + 1)

    def place(self, pixel):
        return tuple(self.places.reshape(-1, 2)[pixel].tolist())

    def lengths_from(self, pixel, kind, reach=3):
        """Dijkstra from pixel to pixel in 32 directions, which is at most 1.4% too long."""
        height, width = self.mask.shape
        is_open = np.pad(self.mask == kind, reach)
        number = np.arange(height * width).reshape(height, width)
        tails, heads = [], []
        for down, right in product(range(reach + 1), range(-reach, reach + 1)):
            if math.gcd(down, right) != 1 or (down, right) < (0, 0):
                continue
            is_clear = np.ones(self.mask.shape, bool)
            # Water joins at a corner, and land does not.
            for share, nudge in product(np.linspace(0, 1, 13), [0] if kind else [-1e-6, 1e-6]):
                row = reach + math.floor(0.5 + share * down + nudge)
                column = reach + math.floor(0.5 + share * right + 1e-9 * right - nudge * right)
                is_clear &= is_open[row : row + height, column : column + width]
            tails.append(number[is_clear])
            heads.append(tails[-1] + down * width + right)
        ends, places = (np.concatenate(tails), np.concatenate(heads)), self.places.reshape(-1, 2)
        graph = coo_array(
            (self.apart_m(places[ends[0]], places[ends[1]]), ends), (number.size,) * 2
        )
        return csgraph.dijkstra(graph.tocsr(), directed=False, indices=pixel)
